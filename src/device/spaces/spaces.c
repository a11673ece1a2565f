/* Address spaces for a module that was compiled for a host, where one kind of pointer reaches everything.
 *
 * Variables move to the spaces that the back end keeps them in, and are cast back to space 0. Where space 0 is generic
 * that is all. Elsewhere it holds only a thread's own variables, so these flat pointers must go. LLVM infers the space
 * of those that it can follow. If all the rest point into one space, they move there. If not, they become generic: by
 * the back end's own space for that, or else by the tags of tags.c. */
#include "device/spaces/spaces.h"
#include "device/calls/calls.h"
#include "device/target/target.h"
#include "llvm/bridge.h"

#include <llvm-c/Target.h>

enum { MOST_ALIGNMENT = 16 };

/* The builder puts a new alloca where the data layout says. */
static void move_allocas(Device *device) {
  Arena *arena = device->job->arena;
  EACH_FUNCTION (function, device->module) {
    Values allocas = {0};
    EACH_INSTRUCTION (instruction, function)
      if (LLVMIsAAllocaInst(instruction) && flat_is_pointer(instruction))
        PUSH(arena, allocas, instruction);
    EACH (old, allocas) {
      edit_before(device->builder, *old);
      LLVMValueRef moved =
          LLVMBuildArrayAlloca(device->builder, LLVMGetAllocatedType(*old), LLVMGetOperand(*old, 0), "");
      LLVMSetAlignment(moved, LLVMGetAlignment(*old));
      edit_replace_alloca(arena, device->builder, *old, moved);
    }
  }
}

static void move_global(Device *device, LLVMValueRef old) {
  const Backend *backend = device->backend;
  /* A generic pointer cannot reach the constant space. Where a program has no variables, no host can set one by its
   * name, and find_constants will see whether the program does. */
  const bool is_fixed = LLVMIsGlobalConstant(old) || !backend->has_variables;
  const Space space = backend->generic < 0 && is_fixed ? SPACE_CONSTANT : SPACE_GLOBAL;
  if (!backend->has_variables && !LLVMIsGlobalConstant(old) && !LLVMIsDeclaration(old))
    LLVMSetLinkage(old, LLVMInternalLinkage);
  if (backend->spaces[space])
    edit_move_global(device->job->arena, old, LLVMGetInitializer(old), backend->spaces[space]);
}

/* A `byval` pointer must be in the space of allocas, so the callee makes its own copy instead. */
static void copy_in_callee(Device *device, LLVMValueRef function) {
  static const char *const by_value[] = {"byval", NULL};
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMTypeRef type = edit_param_type_attribute(function, i, "byval");
    LLVMValueRef param = LLVMGetParam(function, i);
    if (!type || !flat_is_pointer(param) || target_is_kernel(function))
      continue;
    edit_before(device->builder, edit_first(function));
    LLVMValueRef slot = LLVMBuildAlloca(device->builder, type, "");
    LLVMAttributeRef align =
        LLVMGetEnumAttributeAtIndex(function, i + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    const unsigned promised = align ? (unsigned)LLVMGetEnumAttributeValue(align) : 0;
    LLVMSetAlignment(slot, promised > MOST_ALIGNMENT ? promised : MOST_ALIGNMENT);
    LLVMValueRef copy = LLVMBuildPointerCast(device->builder, slot, LLVMTypeOf(param), "");
    LLVMReplaceAllUsesWith(param, copy);
    LLVMBuildMemCpy(device->builder, copy, 1, param, 1,
                    LLVMConstInt(LLVMInt64TypeInContext(device->context),
                                 LLVMABISizeOfType(LLVMGetModuleDataLayout(device->module), type), false));
    edit_drop_attributes(function, i + 1, (const char *[]){"byval", "readnone", "writeonly", NULL});
    edit_drop_attributes(function, MODULE_FUNCTION_INDEX, (const char *[]){"memory", NULL});
  }
  EACH_INSTRUCTION (call, function)
    for (unsigned i = 0; LLVMIsACallInst(call) && i < LLVMGetNumArgOperands(call); i++)
      if (module_has_attribute(call, i + 1, "byval") && flat_is_pointer(LLVMGetOperand(call, i))) {
        edit_drop_attributes(call, i + 1, by_value);
        LLVMSetTailCall(call, false);
      } else if (LLVMIsAAllocaInst(edit_base(LLVMGetOperand(call, i)))) {
        LLVMSetTailCall(call, false);
      }
}

void spaces_place(Device *device) {
  if (!device->foreign)
    return;
  EACH_FUNCTION (function, device->module)
    if (device_has_grid(device) && !LLVMIsDeclaration(function))
      copy_in_callee(device, function);
  if (strstr(device->layout, "-A"))
    move_allocas(device);
  EACH_GLOBAL (global, device->module)
    if (flat_is_pointer(global) && !LLVMIsThreadLocal(global) && !string_starts(module_name_of(global), "llvm."))
      move_global(device, global);
  Values inner = {0};
  EACH_FUNCTION (function, device->module)
    if (device->backend->generic && LLVMGetLinkage(function) != LLVMExternalLinkage)
      PUSH(device->job->arena, inner, function);
  inline_pointer_passers(device, inner);
}

/* Whether the value is, or is a constant that holds, a cast between two spaces of which neither is generic. */
static bool has_illegal_cast(const Device *device, LLVMValueRef value) {
  if (edit_is_space_cast(value) && LLVMGetPointerAddressSpace(LLVMTypeOf(value)) != device->backend->generic &&
      LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(value, 0))) != device->backend->generic)
    return true;
  for (int i = 0; i < LLVMGetNumOperands(value); i++) {
    LLVMValueRef operand = LLVMGetOperand(value, (unsigned)i);
    if (LLVMIsAConstant(operand) && !LLVMIsAGlobalValue(operand) && has_illegal_cast(device, operand))
      return true;
  }
  return false;
}

bool spaces_is_illegal(const Device *device, LLVMValueRef instruction) {
  if (!device->backend->generic || !device->inferred)
    return false;
  /* The layout has allocas in a space of their own while pointers are flat. If they had to stay so, the casts are no
   * more than a consequence. */
  if (device->foreign && !string_equal(LLVMGetDataLayoutStr(device->module), device->layout))
    return tags_are_refused(instruction);
  return has_illegal_cast(device, instruction);
}

/* The flat pointers that come from memory or from an integer, where inference cannot follow them. */
static Values opaque_pointers(const Device *device) {
  Values pointers = {0};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function) {
      const bool opaque =
          LLVMIsALoadInst(at) || LLVMIsAAtomicRMWInst(at) || LLVMIsAIntToPtrInst(at) || LLVMIsAExtractValueInst(at);
      if (opaque && edit_has_plain_pointer(LLVMTypeOf(at)))
        PUSH(device->job->arena, pointers, at);
    }
  return pointers;
}

/* Inference would move a made-up pointer such as `(void *)1` to the space of those beside it, and its bits would change
 * when it became generic again. It crashes on an offset from null, which is where an empty std::vector ends. It leaves
 * alone a pointer that an instruction makes. */
static void hide_made_up_pointers(Device *device, LLVMValueRef function) {
  EACH_INSTRUCTION (at, function)
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
      LLVMValueRef pointer = LLVMGetOperand(at, i);
      const bool merges = LLVMIsAPHINode(at) || LLVMIsASelectInst(at) || LLVMIsAICmpInst(at);
      const bool is_made_up = merges && LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMIntToPtr;
      if (!is_made_up && !(LLVMIsAGetElementPtrInst(at) && LLVMIsAConstantPointerNull(pointer)))
        continue;
      edit_before(device->builder, edit_first(function));
      LLVMValueRef hidden = LLVMBuildFreeze(device->builder, pointer, "");
      /* A phi that names one block twice must have one value for it. */
      for (unsigned j = i; j < (unsigned)LLVMGetNumOperands(at); j++)
        if (LLVMGetOperand(at, j) == pointer)
          LLVMSetOperand(at, j, hidden);
    }
}

/* A constant address without the cast that made it flat. */
static LLVMValueRef in_own_space(Arena *arena, LLVMValueRef pointer) {
  if (!LLVMIsAConstantExpr(pointer) || !flat_is_pointer(pointer))
    return pointer;
  if (edit_is_space_cast(pointer))
    return LLVMGetOperand(pointer, 0);
  if (LLVMGetConstOpcode(pointer) != LLVMGetElementPtr)
    return pointer;
  Values indices = {0};
  for (unsigned i = 1; i <= LLVMGetNumIndices(pointer); i++)
    PUSH(arena, indices, LLVMGetOperand(pointer, i));
  return LLVMConstGEP2(LLVMGetGEPSourceElementType(pointer), in_own_space(arena, LLVMGetOperand(pointer, 0)),
                       indices.items, (unsigned)indices.count);
}

/* Inference leaves casts of null, which is null in every space, of constant addresses back to their own space, and
 * before volatile accesses. */
static void bypass_casts(Arena *arena, LLVMValueRef at) {
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
    LLVMValueRef cast = LLVMGetOperand(at, i);
    if (!edit_is_space_cast(cast))
      continue;
    LLVMValueRef source = in_own_space(arena, LLVMGetOperand(cast, 0));
    const bool accessed = flat_is_pointer(cast) && edit_accesses(at, i) && !LLVMIsACallInst(at);
    if (LLVMIsNull(source))
      LLVMSetOperand(at, i, LLVMConstNull(LLVMTypeOf(cast)));
    else if (accessed || LLVMTypeOf(source) == LLVMTypeOf(cast))
      LLVMSetOperand(at, i, source);
  }
}

static void assume_flat(const Device *device, bool flat) {
  const char *flag = flat ? "-assume-default-is-flat-addrspace=true" : "-assume-default-is-flat-addrspace=false";
  target_set_flags(device, (Strings){&flag, 1, 0});
}

static void infer(Device *device) {
  Arena *arena = device->job->arena;
  EACH_FUNCTION (function, device->module)
    hide_made_up_pointers(device, function);
  assume_flat(device, true);
  /* With no machine, so that no target's own idea of the flat space is used. */
  module_run_passes(arena, device->module, "function(infer-address-spaces)", NULL);
  assume_flat(device, false);
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      bypass_casts(arena, at);
  module_run_passes(arena, device->module, "function(instsimplify,adce),globaldce", NULL);
}

/* The spaces that flat pointers may point into. */
static unsigned flat_sources(const Device *device, const SpaceFlow *flow) {
  const unsigned buffers = 1U << device->backend->spaces[SPACE_GLOBAL];
  const Values casts = flat_casts(device), opaque = opaque_pointers(device);
  unsigned sources = 0;
  EACH (cast, casts)
    sources |= 1U << spaces_of_pointer(LLVMGetOperand(*cast, 0)) % SPACES_MOST;
  EACH (pointer, opaque)
    sources |= flow_spaces(flow, *pointer) & buffers;
  return sources ? sources : buffers;
}

/* Without a flow, flat pointers point only to a thread's own variables. */
static bool may_write_constants(const Device *device, const SpaceFlow *flow, LLVMValueRef at) {
  if (LLVMIsALoadInst(at))
    return false;
  const unsigned operand = LLVMIsAStoreInst(at) != NULL, constant = device->backend->spaces[SPACE_CONSTANT];
  if (!edit_accesses(at, operand))
    return false;
  LLVMValueRef pointer = LLVMGetOperand(at, operand);
  return flow ? flow_spaces(flow, pointer) >> constant & 1 : spaces_of_pointer(pointer) == constant;
}

/* The variables that were put among the constants are such, if nothing can write there. If not, they are reported. */
static void find_constants(Device *device, const SpaceFlow *flow) {
  bool is_written = device->backend->has_variables;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      is_written = is_written || may_write_constants(device, flow, at);
  EACH_GLOBAL (global, device->module)
    if (!is_written && spaces_of_pointer(global) == device->backend->spaces[SPACE_CONSTANT])
      LLVMSetGlobalConstant(global, true);
}

/* Gives a space to the flat pointers that inference left. */
static bool settle(Device *device) {
  const Backend *backend = device->backend;
  const SpaceFlow *flow = flow_trace(device);
  const unsigned sources = flat_sources(device, flow);
  find_constants(device, flow);
  unsigned space = (unsigned)__builtin_ctz(sources);
  if (sources & (sources - 1)) {
    if (backend->generic < 0 && !tags_encode(device, flow, sources))
      return true; /* the legality check reports what it has marked */
    space = backend->generic < 0 ? backend->spaces[SPACE_GLOBAL] : (unsigned)backend->generic;
  }
  LLVMSetDataLayout(device->module, device->layout);
  const SpaceChange changes[] = {{0, space == SPACES_PRIVATE ? 0 : space}, {SPACES_PRIVATE, 0}};
  bridge_respace(device->module, changes, COUNT(changes));
  return device_verify(device, "when its pointers were given address spaces") &&
         device_run_passes(device, "function(instsimplify,dce),globaldce");
}

static bool points_to_functions(const Device *device) {
  EACH_FUNCTION (function, device->module)
    if (edit_address_taken(function))
      return true;
  return indirect_calls(device).count;
}

bool spaces_infer(Device *device) {
  device->inferred = true;
  if (!device->foreign || !device->backend->generic)
    return true;
  infer(device);
  /* Then what is still flat points to a thread's own variables, which is what space 0 holds. */
  if (!flat_casts(device).count && !opaque_pointers(device).count) {
    find_constants(device, NULL);
    return true;
  }
  LLVMSetDataLayout(device->module, arena_printf(device->job->arena, "%s-A%d", device->layout, SPACES_PRIVATE));
  move_allocas(device);
  /* A pointer to a function has no space to go to, and is reported. */
  if (capability_rejects(device, CONSTRUCT_INDIRECT) && points_to_functions(device))
    return true;
  infer(device);
  return settle(device);
}
