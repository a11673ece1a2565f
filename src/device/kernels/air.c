/* Apple's AIR knows a kernel by metadata that describes each of its parameters, and needs more for the module. */
#include "device/kernels/kernels.h"

#include <llvm-c/Target.h>

enum { MOST_BUFFERS = 31, DESCRIBED_PARAMS = 2 /* the operand of a kernel's node */ };

bool air_is_used(const Device *device) { return string_equal(device->backend->kernels, "air"); }

static LLVMValueRef description_of(const Device *device, LLVMValueRef function) {
  const Values kernels = edit_named_nodes(device->job->arena, device->module, "air.kernel");
  EACH (kernel, kernels)
    if (LLVMGetMDNodeNumOperands(*kernel) > DESCRIBED_PARAMS && LLVMGetOperand(*kernel, 0) == function)
      return *kernel;
  return NULL;
}

bool air_is_described(const Device *device, LLVMValueRef function) { return description_of(device, function); }

static Values described_params(const Device *device, LLVMValueRef function) {
  LLVMValueRef kernel = description_of(device, function);
  return edit_node_operands(device->job->arena, kernel ? LLVMGetOperand(kernel, DESCRIBED_PARAMS) : NULL);
}

/* The operand of a parameter's node that is `offset` from this key, or NULL. Its index comes just before its kind. */
static LLVMValueRef beside_key(const Device *device, LLVMValueRef node, const char *key, int offset) {
  const Values parts = edit_node_operands(device->job->arena, node);
  for (size_t i = 1; i < parts.count && i + (size_t)offset < parts.count; i++)
    if (string_equal(edit_node_text(device->job->arena, parts.items[i]), key))
      return LLVMIsAConstantInt(parts.items[i + (size_t)offset]);
  return NULL;
}

const char *air_input_name(Arena *arena, LLVMValueRef kernel, unsigned index) {
  LLVMAttributeRef mark = LLVMGetStringAttributeAtIndex(kernel, index + 1, AIR_INPUT, strlen(AIR_INPUT));
  return mark ? arena_strdup(arena, LLVMGetStringAttributeValue(mark, &(unsigned){0})) : NULL;
}

LLVMValueRef air_own_input(const Device *device, LLVMValueRef kernel, const char *name) {
  const Values params = described_params(device, kernel);
  EACH (node, params) {
    LLVMValueRef index = beside_key(device, *node, arena_printf(device->job->arena, "air.%s", name), -1);
    if (index && LLVMConstIntGetZExtValue(index) < LLVMCountParams(kernel))
      return LLVMGetParam(kernel, (unsigned)LLVMConstIntGetZExtValue(index));
  }
  return NULL;
}

static LLVMValueRef text(const Device *device, const char *string) { return edit_text(device->context, string); }
static LLVMValueRef node(const Device *device, Values parts) {
  return edit_node(device->job->arena, device->context, parts);
}

/* What the host puts in the buffer. */
static LLVMTypeRef held_in(const Device *device, const Entry *entry, unsigned index, const char *input) {
  if (input)
    return string_equal(input, "heap") ? LLVMInt8TypeInContext(device->context)
                                       : lower_type(device->lowering, device->protocol->layout);
  if (index >= LLVMCountParamTypes(entry->launch))
    return LLVMInt64TypeInContext(device->context); /* the count of threads */
  LLVMTypeRef given = edit_param_type(entry->launch, index);
  return edit_is_pointer(given) ? LLVMInt8TypeInContext(device->context) : given;
}

static const char *type_name(const Device *device, LLVMTypeRef type) {
  static const char *const integers[] = {[1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};
  const unsigned bytes = edit_width(type) / 8;
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (bytes < COUNT(integers) && integers[bytes])
    return integers[bytes];
  if (kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind)
    return kind == LLVMHalfTypeKind ? "half" : "float";
  return arena_printf(device->job->arena, "bytes%llu",
                      LLVMABISizeOfType(LLVMGetModuleDataLayout(device->module), type));
}

static LLVMValueRef describe_param(const Device *d, const Entry *entry, unsigned index, unsigned *location) {
  Arena *arena = d->job->arena;
  LLVMValueRef param = LLVMGetParam(device_function(d, entry), index);
  const char *input = air_input_name(arena, device_function(d, entry), index);
  const char *name = input                    ? input
                     : *module_name_of(param) ? module_name_of(param)
                                              : arena_printf(arena, "arg%u", index);
  if (!edit_is_pointer(LLVMTypeOf(param)))
    return node(d, VALUES(device_i32(d, index), text(d, arena_printf(arena, "air.%s", name)),
                          text(d, "air.arg_type_name"), text(d, "uint3"), text(d, "air.arg_name"), text(d, name)));
  const unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(param)), own = (*location)++;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(d->module);
  LLVMTypeRef held = held_in(d, entry, index, input);
  return node(d, VALUES(device_i32(d, index), text(d, "air.buffer"), text(d, "air.location_index"), device_i32(d, own),
                        device_i32(d, 1),
                        text(d, space == d->backend->spaces[SPACE_CONSTANT] ? "air.read" : "air.read_write"),
                        text(d, "air.address_space"), device_i32(d, space), text(d, "air.arg_type_size"),
                        device_i32(d, LLVMABISizeOfType(layout, held)), text(d, "air.arg_type_align_size"),
                        device_i32(d, LLVMABIAlignmentOfType(layout, held)), text(d, "air.arg_type_name"),
                        text(d, type_name(d, held)), text(d, "air.arg_name"), text(d, name)));
}

/* A kernel that came with a description has it extended by the parameters that it has gained. */
static void describe_kernel(const Device *device, const Entry *entry) {
  LLVMValueRef function = device_function(device, entry), described = description_of(device, function);
  Values params = described_params(device, function);
  unsigned location = 0;
  EACH (param, params) {
    LLVMValueRef taken =
        beside_key(device, *param, "air.buffer", -1) ? beside_key(device, *param, "air.location_index", 1) : NULL;
    if (taken && LLVMConstIntGetZExtValue(taken) >= location)
      location = (unsigned)LLVMConstIntGetZExtValue(taken) + 1;
  }
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (!described || air_input_name(device->job->arena, function, i))
      PUSH(device->job->arena, params, describe_param(device, entry, i, &location));
  /* A simulation still has to tell them. */
  for (unsigned i = 0; i < LLVMCountParams(function) && !device->decodes; i++)
    edit_drop_attributes(function, i + 1, (const char *[]){AIR_INPUT, NULL});
  if (location > MOST_BUFFERS)
    diag_error(device->job->diags, "unsupported", entry->place, "`%s` takes %u buffers, and %s has %d", entry->name,
               location, device->backend->name, MOST_BUFFERS)
        ->help = "pass several of its arguments in one struct";
  if (described)
    LLVMReplaceMDNodeOperandWith(described, DESCRIBED_PARAMS, LLVMValueAsMetadata(node(device, params)));
  else
    LLVMAddNamedMetadataOperand(device->module, "air.kernel",
                                node(device, VALUES(function, node(device, (Values){0}), node(device, params))));
}

static void add_flag(const Device *device, unsigned behaviour, const char *name, LLVMValueRef value) {
  if (!LLVMGetModuleFlag(device->module, name, strlen(name)))
    LLVMAddNamedMetadataOperand(device->module, "llvm.module.flags",
                                node(device, VALUES(device_i32(device, behaviour), text(device, name), value)));
}

static void add_named(const Device *device, const char *name, Values parts) {
  LLVMAddNamedMetadataOperand(device->module, name, node(device, parts));
}

/* It asks for macOS 13, or for 15 if it has a fence, which came with Metal 3.2. */
static void describe_module(const Device *d) {
  enum { MUST_AGREE = 1, SHOULD_AGREE = 2, GREATEST = 7 };
  static const struct {
    const char *name;
    unsigned most;
  } limits[] = {{"air.max_device_buffers", MOST_BUFFERS},
                {"air.max_constant_buffers", MOST_BUFFERS},
                {"air.max_threadgroup_buffers", MOST_BUFFERS},
                {"air.max_textures", 128},
                {"air.max_read_write_textures", 8},
                {"air.max_samplers", 16}};
  static const char *const options[] = {"air.compile.denorms_disable", "air.compile.fast_math_disable",
                                        "air.compile.framebuffer_fetch_enable"};
  const bool has_fence = LLVMGetNamedFunction(d->module, AIR_FENCE);
  if (has_fence)
    LLVMSetTarget(d->module, "air64_v27-apple-macosx15.0.0");
  add_flag(d, SHOULD_AGREE, "SDK Version",
           LLVMConstArray2(LLVMTypeOf(device_i32(d, 0)),
                           VALUES(device_i32(d, has_fence ? 15 : 13), device_i32(d, 0)).items, 2));
  add_flag(d, MUST_AGREE, "wchar_size", device_i32(d, sizeof(int32_t)));
  for (size_t i = 0; i < COUNT(limits); i++)
    add_flag(d, GREATEST, limits[i].name, device_i32(d, limits[i].most));
  add_named(d, "llvm.ident", VALUES(text(d, "Foible " FOIBLE_VERSION)));
  add_named(d, "air.version", VALUES(device_i32(d, 2), device_i32(d, has_fence ? 7 : 5), device_i32(d, 0)));
  add_named(d, "air.language_version",
            VALUES(text(d, "Metal"), device_i32(d, 3), device_i32(d, has_fence ? 2 : 0), device_i32(d, 0)));
  for (size_t i = 0; i < COUNT(options); i++)
    add_named(d, "air.compile_options", VALUES(text(d, options[i])));
}

void air_describe(Device *device) {
  if (!air_is_used(device))
    return;
  if (!LLVMGetNamedMetadataNumOperands(device->module, "air.version"))
    describe_module(device);
  EACH (entry, device->entries)
    if (entry->kind != ENTRY_FUNCTION)
      describe_kernel(device, entry);
}
