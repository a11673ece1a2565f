/* What a kernel gets as parameters and any function may ask for: the addresses of the heap and the mailbox, and on
 * Metal the thread's ids. Each is passed down to the functions that ask. An exported function that is no kernel keeps
 * its signature, and so goes on calling the DEVICE_INPUT declaration until it is linked into a kernel. */
#include "device/calls/calls.h"
#include "device/kernels/kernels.h"
#include "llvm/origin.h"

enum { DIMENSIONS = 3 };

typedef struct {
  Device *device;
  Arena *arena;
  LLVMValueRef input; /* the declaration */
  const char *name;
  LLVMTypeRef type; /* of the parameter: an id has all its dimensions in a vector */
  Table kernels, exports;
  Table held; /* by function, its parameter that has the input */
} Threading;

LLVMValueRef inputs_build_ids(Device *device, LLVMValueRef input) {
  LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(LLVMInt32TypeInContext(device->context), DIMENSIONS));
  for (unsigned d = 0; d < DIMENSIONS; d++)
    vector = LLVMBuildInsertElement(device->builder, vector,
                                    edit_call(device->builder, input, VALUES(device_i32(device, d))),
                                    device_i32(device, d), "");
  return vector;
}

/* A kernel of Apple's own may take fewer dimensions. In the others a position is 0, and a size is 1. */
static LLVMValueRef widen(const Threading *t, LLVMValueRef param) {
  LLVMBuilderRef builder = t->device->builder;
  const unsigned count = edit_element_count(LLVMTypeOf(param));
  LLVMValueRef vector = LLVMGetPoison(t->type);
  for (unsigned d = 0; d < DIMENSIONS; d++) {
    LLVMValueRef index = device_i32(t->device, d);
    LLVMValueRef id = d < count ? LLVMBuildExtractElement(builder, param, index, "")
                      : d       ? device_i32(t->device, !strstr(t->name, "position"))
                                : param;
    vector = LLVMBuildInsertElement(builder, vector, LLVMBuildZExt(builder, id, LLVMTypeOf(index), ""), index, "");
  }
  return vector;
}

/* The input as the function that is being built has it. */
static LLVMValueRef build_input(const Threading *t) {
  LLVMValueRef param = table_get_at(&t->held, LLVMGetBasicBlockParent(LLVMGetInsertBlock(t->device->builder)));
  if (param)
    return LLVMTypeOf(param) == t->type ? param : widen(t, param);
  return edit_is_pointer(t->type) ? edit_call(t->device->builder, t->input, (Values){0})
                                  : inputs_build_ids(t->device, t->input);
}

/* OpenCL's front end describes each parameter of a kernel in several lists. */
static void describe_for_opencl(const Threading *t, LLVMValueRef kernel) {
  const char *name = arena_printf(t->arena, "foible_%s", t->name);
  const char *const lists[][2] = {{"kernel_arg_addr_space", NULL}, {"kernel_arg_access_qual", "none"},
                                  {"kernel_arg_type", "uchar*"},   {"kernel_arg_base_type", "uchar*"},
                                  {"kernel_arg_type_qual", ""},    {"kernel_arg_name", name}};
  LLVMContextRef context = t->device->context;
  size_t count = 0;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel, &count);
  for (size_t i = 0; i < COUNT(lists); i++)
    for (unsigned j = 0; j < count; j++) {
      const unsigned kind = LLVMValueMetadataEntriesGetKind(entries, j);
      if (kind != LLVMGetMDKindIDInContext(context, lists[i][0], (unsigned)strlen(lists[i][0])))
        continue;
      Values list =
          edit_node_operands(t->arena, LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, j)));
      PUSH(t->arena, list,
           lists[i][1] ? edit_text(context, lists[i][1]) : device_i32(t->device, LLVMGetPointerAddressSpace(t->type)));
      LLVMGlobalSetMetadata(kernel, kind, LLVMValueAsMetadata(edit_node(t->arena, context, list)));
    }
  LLVMDisposeValueMetadataEntries(entries);
}

/* Gives the function that takes over the body. */
static LLVMValueRef add_parameter(Threading *t, LLVMValueRef function) {
  const unsigned count = LLVMCountParams(function) + 1;
  LLVMTypeRef own = LLVMGlobalGetValueType(function), *types = NEW_ARRAY(t->arena, LLVMTypeRef, count);
  LLVMGetParamTypes(own, types);
  types[count - 1] = t->type;
  LLVMTypeRef type = LLVMFunctionType(LLVMGetReturnType(own), types, count, LLVMIsFunctionVarArg(own));
  LLVMValueRef moved =
      edit_move_body(t->arena, function, type, arena_printf(t->arena, "%s.%s", module_name_of(function), t->name));
  edit_copy_metadata(function, moved);
  edit_rename(LLVMGetLastParam(moved), t->name);
  table_put_at(t->arena, &t->held, moved, LLVMGetLastParam(moved));
  if (!table_get_at(&t->kernels, function))
    return moved;
  if (edit_is_pointer(t->type))
    describe_for_opencl(t, moved);
  if (air_is_used(t->device))
    LLVMAddAttributeAtIndex(moved, count,
                            LLVMCreateStringAttribute(t->device->context, AIR_INPUT, strlen(AIR_INPUT), t->name,
                                                      (unsigned)strlen(t->name)));
  return moved;
}

static void redirect_calls(const Threading *t, LLVMValueRef function, LLVMValueRef moved) {
  const Values calls = edit_calls(t->arena, function);
  EACH (call, calls) {
    if (LLVMGetCalledFunctionType(*call) != LLVMGlobalGetValueType(function))
      continue;
    edit_before(t->device->builder, *call);
    /* It goes after the named arguments, so a variadic call's others move up, with their attributes. */
    const unsigned named = LLVMCountParams(function), count = LLVMGetNumArgOperands(*call);
    Values arguments = {0};
    for (unsigned i = 0; i <= count; i++)
      PUSH(t->arena, arguments, i == named ? build_input(t) : LLVMGetOperand(*call, i - (i > named)));
    LLVMValueRef made = edit_call(t->device->builder, moved, arguments);
    LLVMSetInstructionCallConv(made, LLVMGetInstructionCallConv(*call));
    edit_copy_attributes(t->arena, *call, MODULE_FUNCTION_INDEX, made, MODULE_FUNCTION_INDEX);
    for (unsigned i = 0; i <= count; i++)
      edit_copy_attributes(t->arena, *call, i, made, i + (i > named));
    edit_replace(*call, made);
  }
}

/* What is left of a function that is exported, or whose address is taken. The module's own calls through pointers have
 * become direct ones, so without exports only its address counts. */
static void define_stub(const Threading *t, LLVMValueRef function, LLVMValueRef moved) {
  LLVMBuilderRef builder = t->device->builder;
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  LLVMValueRef value = edit_is_void(result) ? NULL : LLVMConstNull(result);
  edit_new_block(builder, function, "");
  if (t->exports.count && LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function))) {
    diag_error(t->device->job->diags, "unsupported", origin_function_place(t->arena, moved),
               "`%s` is variadic and can be called from outside, so the kernel's %s cannot be passed to it",
               origin_name(t->arena, function), t->name);
  } else if (t->exports.count) {
    Values arguments = edit_params(t->arena, function);
    PUSH(t->arena, arguments, build_input(t));
    value = edit_call(builder, moved, arguments);
    for (unsigned i = 0; i <= arguments.count; i++)
      edit_copy_attributes(t->arena, moved, i, value, i);
  }
  if (edit_is_void(result))
    LLVMBuildRetVoid(builder);
  else
    LLVMBuildRet(builder, value);
}

static void retire(const Threading *t, LLVMValueRef function, LLVMValueRef moved) {
  if (!table_get_at(&t->kernels, function) && (table_get_at(&t->exports, function) || LLVMGetFirstUse(function))) {
    define_stub(t, function, moved);
    return;
  }
  const char *name = arena_strdup(t->arena, module_name_of(function));
  LLVMSetLinkage(moved, LLVMGetLinkage(function));
  LLVMSetVisibility(moved, LLVMGetVisibility(function));
  LLVMReplaceAllUsesWith(function, moved); /* in metadata too */
  LLVMDeleteFunction(function);
  edit_rename(moved, name);
}

/* NULL for a function that stays as it is. */
static LLVMValueRef provide(Threading *t, LLVMValueRef function) {
  LLVMValueRef own = table_get_at(&t->kernels, function) ? air_own_input(t->device, function, t->name) : NULL;
  if (own)
    table_put_at(t->arena, &t->held, function, own);
  if (own || function == t->input || (table_get_at(&t->exports, function) && !LLVMGetFirstUse(function)))
    return NULL;
  return add_parameter(t, function);
}

static void thread(Device *device, LLVMValueRef input) {
  Arena *arena = device->job->arena;
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(input));
  const bool is_buffer = edit_is_pointer(result);
  Threading t = {device, arena, input, module_name_of(input) + strlen(DEVICE_INPUT),
                 .type = is_buffer ? result : LLVMVectorType(result, DIMENSIONS)};
  ValueSet askers = {0};
  graph_add(arena, &askers, input);
  EACH (entry, device->entries) {
    table_put_at(arena, entry->kind == ENTRY_FUNCTION ? &t.exports : &t.kernels, device_function(device, entry),
                 device);
    /* A launch is the same whether the kernel uses it or not. */
    if (is_buffer && entry->kind != ENTRY_FUNCTION)
      graph_add(arena, &askers, device_function(device, entry));
  }
  indirect_promote_callers(device, &askers);
  Values moved = {0};
  EACH (function, askers.list)
    PUSH(arena, moved, provide(&t, *function));
  const Values reads = edit_calls(arena, input);
  EACH (call, reads) {
    if (!table_get_at(&t.held, edit_function_of(*call)))
      continue;
    edit_before(device->builder, *call);
    LLVMValueRef whole = build_input(&t);
    edit_replace(*call,
                 is_buffer ? whole : LLVMBuildExtractElement(device->builder, whole, LLVMGetOperand(*call, 0), ""));
  }
  for (size_t i = 0; i < moved.count; i++)
    if (moved.items[i])
      redirect_calls(&t, askers.list.items[i], moved.items[i]);
  for (size_t i = 0; i < moved.count; i++)
    if (moved.items[i])
      retire(&t, askers.list.items[i], moved.items[i]);
}

LLVMValueRef inputs_declare_mailbox(Device *device) {
  LLVMTypeRef pointer = LLVMPointerTypeInContext(device->context, device->backend->spaces[SPACE_GLOBAL]);
  LLVMValueRef input = LLVMGetOrInsertFunction(device->module, DEVICE_MAILBOX_INPUT, strlen(DEVICE_MAILBOX_INPUT),
                                               LLVMFunctionType(pointer, NULL, 0, false));
  module_add_attribute(input, MODULE_FUNCTION_INDEX, "nounwind");
  return input;
}

/* A device's loader would refuse the whole module for the one symbol that nothing defines. */
static void check_mailbox(Device *device, LLVMValueRef input) {
  if (!LLVMGetFirstUse(input) || device->linkable || !device_has_grid(device) || !device_writes_machine_code(device))
    return;
  Arena *arena = device->job->arena;
  LLVMValueRef function = edit_function_of(LLVMGetUser(LLVMGetFirstUse(input)));
  diag_error(device->job->diags, "unsupported", origin_function_place(arena, function),
             "`%s` can throw and can be called from outside, where no kernel passes it the mailbox",
             origin_name(arena, function))
      ->help = "name the kernels with --kernel, so that nothing else is exported";
}

bool inputs_thread(Device *device) {
  const size_t errors = device->job->diags->errors;
  if (device->heap == HEAP_ARGUMENT)
    thread(device, LLVMGetNamedFunction(device->module, HEAP_INPUT));
  if (device_has_mailbox_parameter(device)) {
    thread(device, inputs_declare_mailbox(device));
    check_mailbox(device, inputs_declare_mailbox(device));
  }
  LLVMTypeRef word = LLVMInt32TypeInContext(device->context);
  Values ids = {0};
  EACH_FUNCTION (function, device->module)
    if (air_is_used(device) && string_starts(module_name_of(function), DEVICE_INPUT) &&
        LLVMGlobalGetValueType(function) == LLVMFunctionType(word, &word, 1, false))
      PUSH(device->job->arena, ids, function);
  EACH (input, ids)
    thread(device, *input);
  return device->job->diags->errors == errors;
}
