/* Address spaces for a module that was compiled for a host, where one kind of pointer reaches everything.
 *
 * Variables move to the spaces that the back end keeps them in, and are cast back to space 0. Where space 0 is generic
 * that is all. Elsewhere it holds only a thread's own variables, so the casts must go: LLVM infers what it can, and
 * flow.c follows pointers through memory for it. What is left becomes generic if the back end has such a space, and is
 * an error if not. */
#include "device/steps.h"

#include <llvm-c/Target.h>
#include <stdlib.h>

enum { MOST_ROUNDS = 16, SPARE_SPACE = 999, MOST_ALIGNMENT = 16 };

static bool is_flat(LLVMValueRef value) {
  return edit_is_pointer(LLVMTypeOf(value)) && !LLVMGetPointerAddressSpace(LLVMTypeOf(value));
}

/* The builder puts a new alloca where the data layout says. */
static void move_allocas(Device *device) {
  Arena *arena = device->job->arena;
  EACH_FUNCTION (function, device->module) {
    Values allocas = {0};
    EACH_INSTRUCTION (instruction, function)
      if (LLVMIsAAllocaInst(instruction) && is_flat(instruction))
        PUSH(arena, allocas, instruction);
    EACH (old, allocas) {
      edit_before(device->builder, *old);
      LLVMValueRef moved =
          LLVMBuildArrayAlloca(device->builder, LLVMGetAllocatedType(*old), LLVMGetOperand(*old, 0), "");
      LLVMSetAlignment(moved, LLVMGetAlignment(*old));
      const Values users = edit_users(arena, *old);
      EACH (user, users)
        if (string_starts(edit_callee_name(*user), "llvm.lifetime."))
          LLVMInstructionEraseFromParent(*user);
      edit_replace(*old, LLVMBuildPointerCast(device->builder, moved, LLVMTypeOf(*old), ""));
    }
  }
}

static void move_global(Device *device, LLVMValueRef old) {
  const Backend *backend = device->backend;
  /* A generic pointer cannot reach the constant space. */
  const Space space = backend->generic < 0 && LLVMIsGlobalConstant(old) ? SPACE_CONSTANT : SPACE_GLOBAL;
  if (backend->spaces[space])
    edit_move_global(device->job->arena, old, LLVMGetInitializer(old), backend->spaces[space]);
}

bool spaces_has_pointers(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) == LLVMFunctionTypeKind || LLVMGetTypeKind(type) == LLVMStructTypeKind) {
    LLVMTypeRef parts[LLVMGetNumContainedTypes(type) + 1];
    LLVMGetSubtypes(type, parts);
    for (unsigned i = 0; i < LLVMGetNumContainedTypes(type); i++)
      if (spaces_has_pointers(parts[i]))
        return true;
    return false;
  }
  return edit_element_count(type) ? spaces_has_pointers(LLVMGetElementType(type))
                                  : edit_is_pointer(type) && !LLVMGetPointerAddressSpace(type);
}

/* A `byval` pointer must be in the space of allocas, so the callee makes its own copy instead. */
static void copy_in_callee(Device *device, LLVMValueRef function) {
  static const char *const by_value[] = {"byval", NULL};
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMTypeRef type = edit_param_type_attribute(function, i, "byval");
    LLVMValueRef param = LLVMGetParam(function, i);
    if (!type || !is_flat(param) || target_is_kernel(function))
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
      if (module_has_attribute(call, i + 1, "byval") && is_flat(LLVMGetOperand(call, i))) {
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
    if (is_flat(global) && !LLVMIsThreadLocal(global) && !string_starts(module_name_of(global), "llvm."))
      move_global(device, global);
  /* Inference does not cross calls. */
  EACH_FUNCTION (function, device->module)
    if (device->backend->generic && LLVMGetLinkage(function) != LLVMExternalLinkage &&
        spaces_has_pointers(LLVMGlobalGetValueType(function)))
      edit_force_inline(function);
}

static bool is_cast(LLVMValueRef value) {
  return LLVMIsAAddrSpaceCastInst(value) ||
         (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast);
}

/* Whether the value is, or is a constant that holds, a cast between two spaces of which neither is generic. */
static bool has_illegal_cast(const Device *device, LLVMValueRef value) {
  if (is_cast(value) && LLVMGetPointerAddressSpace(LLVMTypeOf(value)) != device->backend->generic &&
      LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(value, 0))) != device->backend->generic)
    return true;
  for (int i = 0; i < LLVMGetNumOperands(value); i++) {
    LLVMValueRef operand = LLVMGetOperand(value, (unsigned)i);
    if (LLVMIsAConstant(operand) && !LLVMIsAGlobalValue(operand) && has_illegal_cast(device, operand))
      return true;
  }
  return false;
}

/* A pointer that comes from memory or from an integer, where inference cannot follow it. */
static bool is_opaque(LLVMValueRef instruction) {
  return (LLVMIsALoadInst(instruction) || LLVMIsAIntToPtrInst(instruction) || LLVMIsAExtractValueInst(instruction)) &&
         is_flat(instruction);
}

bool spaces_is_illegal(const Device *device, LLVMValueRef instruction) {
  return device->backend->generic && device->inferred &&
         (has_illegal_cast(device, instruction) ||
          (device->foreign && is_opaque(instruction) && !flow_is_private(instruction)));
}

/* The pointer that `value` is a cast of, or else itself. */
static LLVMValueRef uncast(LLVMValueRef value) {
  return is_cast(value) && is_flat(value) ? LLVMGetOperand(value, 0) : value;
}

/* An array of addresses becomes a struct, as their types may now differ. */
LLVMValueRef spaces_uncast_constant(Arena *arena, LLVMValueRef constant) {
  const bool aggregate = LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant);
  if (!(aggregate || LLVMIsAConstantExpr(constant)) || is_cast(constant))
    return uncast(constant);
  Values parts = {0};
  for (int i = 0; i < LLVMGetNumOperands(constant); i++)
    PUSH(arena, parts, spaces_uncast_constant(arena, LLVMGetOperand(constant, (unsigned)i)));
  if (aggregate)
    return LLVMConstStructInContext(LLVMGetValueContext(constant), parts.items, (unsigned)parts.count,
                                    LLVMIsAConstantStruct(constant) && LLVMIsPackedStruct(LLVMTypeOf(constant)));
  switch (LLVMGetConstOpcode(constant)) {
  case LLVMPtrToInt:
    return LLVMConstPtrToInt(parts.items[0], LLVMTypeOf(constant));
  case LLVMGetElementPtr:
    return LLVMConstGEP2(LLVMGetGEPSourceElementType(constant), parts.items[0], parts.items + 1,
                         (unsigned)parts.count - 1);
  case LLVMAdd:
    return LLVMConstAdd(parts.items[0], parts.items[1]);
  case LLVMSub:
    return LLVMConstSub(parts.items[0], parts.items[1]);
  default:
    return constant;
  }
}

/* The one space that a pointer can be in, or -1. One that comes from no address at all is taken for a buffer's. */
static int space_of(const Device *device, const Flow *flow, LLVMValueRef pointer) {
  const unsigned spaces = flow_spaces(flow, pointer);
  return !spaces ? (int)device->backend->spaces[SPACE_GLOBAL] : spaces & (spaces - 1) ? -1 : __builtin_ctz(spaces);
}

/* The same load or conversion, giving a pointer in `space`; NULL if it cannot. */
static LLVMValueRef build_in_space(Device *device, LLVMValueRef opaque, unsigned space) {
  LLVMBuilderRef builder = device->builder;
  LLVMTypeRef type = LLVMPointerTypeInContext(device->context, space);
  LLVMValueRef source = LLVMGetOperand(opaque, 0);
  edit_before(builder, opaque);
  if (LLVMIsAIntToPtrInst(opaque))
    return LLVMBuildIntToPtr(builder, source, type, "");
  if (LLVMIsAExtractValueInst(opaque))
    return NULL;
  LLVMValueRef load = LLVMBuildLoad2(builder, type, source, "");
  LLVMSetAlignment(load, LLVMGetAlignment(opaque));
  LLVMSetVolatile(load, LLVMGetVolatile(opaque));
  LLVMSetOrdering(load, LLVMGetOrdering(opaque));
  return load;
}

/* Takes the casts off the operands that inference leaves alone, since any space will do for them. */
static bool bypass_casts(Device *device, LLVMValueRef at) {
  for (int i = 0; i < LLVMGetNumOperands(at); i++) {
    LLVMValueRef operand = LLVMGetOperand(at, (unsigned)i);
    if (LLVMIsAConstantExpr(operand) && edit_width(LLVMTypeOf(operand)))
      LLVMSetOperand(at, (unsigned)i, spaces_uncast_constant(device->job->arena, operand));
  }
  LLVMValueRef first = LLVMGetNumOperands(at) ? LLVMGetOperand(at, 0) : NULL;
  LLVMValueRef bare = !LLVMIsAPtrToIntInst(at) && !LLVMIsAStoreInst(at) ? first
                      : LLVMIsAConstantExpr(first) ? spaces_uncast_constant(device->job->arena, first)
                                                   : uncast(first);
  if (bare != first) {
    LLVMSetOperand(at, 0, bare);
    return true;
  }
  if (!LLVMIsAICmpInst(at) || (uncast(first) == first && uncast(LLVMGetOperand(at, 1)) == LLVMGetOperand(at, 1)))
    return false;
  edit_before(device->builder, at);
  for (unsigned i = 0; i < 2; i++)
    LLVMSetOperand(
        at, i,
        LLVMBuildPtrToInt(device->builder, uncast(LLVMGetOperand(at, i)), LLVMInt64TypeInContext(device->context), ""));
  return true;
}

static bool bypass_in_variables(Device *device) {
  Values holding = {0};
  EACH_GLOBAL (global, device->module)
    if (has_illegal_cast(device, global))
      PUSH(device->job->arena, holding, global);
  EACH (global, holding)
    edit_move_global(device->job->arena, *global,
                     spaces_uncast_constant(device->job->arena, LLVMGetInitializer(*global)),
                     LLVMGetPointerAddressSpace(LLVMTypeOf(*global)));
  return holding.count;
}

/* Generic pointers need not look like the others in memory, so where there are any, all that goes there is generic
 * unless all of it points to buffers. */
static bool prefers_generic(const Device *device, const Flow *flow) {
  bool mixed = false;
  EACH_GLOBAL (global, device->module)
    mixed |= has_illegal_cast(device, global);
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function) {
      LLVMValueRef pointer = LLVMIsAStoreInst(at) ? LLVMGetOperand(at, 0) : is_opaque(at) ? at : NULL;
      mixed |= pointer && edit_is_pointer(LLVMTypeOf(pointer)) &&
               space_of(device, flow, pointer) != (int)device->backend->spaces[SPACE_GLOBAL];
    }
  return mixed && device->backend->generic > 0;
}

/* Inference works back from accesses and casts, so a pointer that is only kept or compared is given a cast. */
static bool cast_operands(Device *device, const Flow *flow, LLVMValueRef at) {
  const unsigned count = LLVMIsAICmpInst(at) ? 2 : LLVMIsAPtrToIntInst(at) || LLVMIsAStoreInst(at);
  bool changed = false;
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef pointer = LLVMGetOperand(at, i);
    const int space = LLVMIsAInstruction(pointer) && is_flat(pointer) && !is_cast(pointer) && flow_spaces(flow, pointer)
                          ? space_of(device, flow, pointer)
                          : -1;
    if (space <= 0)
      continue;
    edit_before(device->builder, at);
    LLVMValueRef narrow = LLVMBuildAddrSpaceCast(device->builder, pointer,
                                                 LLVMPointerTypeInContext(device->context, (unsigned)space), "");
    LLVMSetOperand(at, i, LLVMBuildAddrSpaceCast(device->builder, narrow, LLVMTypeOf(pointer), ""));
    changed = true;
  }
  return changed;
}

/* Gives each opaque pointer its space, where it can have only one. True if anything changed. */
static bool settle_opaque(Device *device) {
  const Flow *flow = flow_trace(device);
  if (prefers_generic(device, flow))
    return false;
  Values settled = {0}, made = {0};
  bool changed = false;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function) {
      changed |= cast_operands(device, flow, at);
      const int space = is_opaque(at) ? space_of(device, flow, at) : -1;
      LLVMValueRef pointer = space > 0 ? build_in_space(device, at, (unsigned)space) : NULL;
      if (!space)
        flow_mark_private(at);
      if (pointer) {
        PUSH(device->job->arena, settled, at);
        PUSH(device->job->arena, made, LLVMBuildAddrSpaceCast(device->builder, pointer, LLVMTypeOf(at), ""));
      }
    }
  for (size_t i = 0; i < settled.count; i++)
    edit_replace(settled.items[i], made.items[i]);
  changed |= bypass_in_variables(device) || settled.count;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      changed |= bypass_casts(device, at);
  return changed;
}

/* Inference leaves casts of constants: of null, which is null in every space, and of addresses back to their own. */
static void uncast_operands(const Device *device) {
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
        LLVMValueRef cast = LLVMGetOperand(at, i);
        if (!is_cast(cast) || !LLVMIsAConstant(LLVMGetOperand(cast, 0)))
          continue;
        LLVMValueRef bare = spaces_uncast_constant(device->job->arena, LLVMGetOperand(cast, 0));
        if (LLVMIsNull(bare) || LLVMTypeOf(bare) == LLVMTypeOf(cast))
          LLVMSetOperand(at, i, LLVMIsNull(bare) ? LLVMConstNull(LLVMTypeOf(cast)) : bare);
      }
}

static bool any_left(const Device *device) {
  EACH_GLOBAL (global, device->module)
    if (has_illegal_cast(device, global))
      return true;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (instruction, function)
      if (spaces_is_illegal(device, instruction))
        return true;
  return false;
}

static bool make_generic(Device *device) {
  Arena *arena = device->job->arena;
  LLVMSetDataLayout(device->module, arena_printf(arena, "%s-A%d", device->layout, SPARE_SPACE));
  move_allocas(device);
  LLVMSetDataLayout(device->module, device->layout);
  const SpaceChange changes[] = {{0, (unsigned)device->backend->generic}, {SPARE_SPACE, 0}};
  device->module = respace_module(device->job, device->module, changes, COUNT(changes));
  device->foreign = false;
  return device->module && device_run_passes(device, "function(instsimplify,infer-address-spaces,dce)");
}

static void assume_flat(const Device *device, bool flat) {
  const char *flag = flat ? "-assume-default-is-flat-addrspace=true" : "-assume-default-is-flat-addrspace=false";
  target_set_flags(device, (Strings){&flag, 1, 0});
}

bool spaces_infer(Device *device) {
  device->inferred = true;
  if (!device->foreign || !device->backend->generic)
    return true;
  assume_flat(device, true);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    /* With no machine, so that no target's own idea of the flat space is used. */
    module_run_passes(device->job->arena, device->module, "function(infer-address-spaces,instsimplify,adce),globaldce",
                      NULL);
    uncast_operands(device);
    if (!any_left(device) || !(settle_opaque(device) || (device->backend->generic < 0 && tags_choose(device))))
      break;
  }
  assume_flat(device, false);
  /* A pointer to a function has no generic form. */
  EACH_FUNCTION (function, device->module)
    if (edit_address_taken(function))
      return true;
  return device->backend->generic < 0 || !any_left(device) || make_generic(device);
}
