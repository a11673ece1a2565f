/* LLVM 22 writes an `atomicrmw` that NVIDIA has as a bare `atom`: relaxed, within the device, and for an f32 sum with
 * subnormals flushed. A module from a CUDA compiler means just that. Any other code means what the IR says. */
#include "device/atomics/atomics.h"

static void fence_like(Device *device, LLVMValueRef at, LLVMValueRef before, LLVMAtomicOrdering ordering) {
  edit_before(device->builder, before);
  LLVMSetAtomicSyncScopeID(LLVMBuildFence(device->builder, ordering, false, ""), LLVMGetAtomicSyncScopeID(at));
}

static void order_by_fences(Device *device, LLVMValueRef at) {
  const LLVMAtomicOrdering ordering = LLVMGetOrdering(at);
  const bool is_total = ordering == LLVMAtomicOrderingSequentiallyConsistent;
  if (ordering >= LLVMAtomicOrderingRelease)
    fence_like(device, at, at, is_total ? ordering : LLVMAtomicOrderingAcquireRelease);
  if (ordering != LLVMAtomicOrderingMonotonic && ordering != LLVMAtomicOrderingRelease)
    fence_like(device, at, LLVMGetNextInstruction(at), LLVMAtomicOrderingAcquireRelease);
  LLVMSetOrdering(at, LLVMAtomicOrderingMonotonic);
}

/* Flushing changes no sum with a term of 2^-100 or more: a subnormal is far below its last place, and what is left of a
 * cancellation is zero or normal. Only a smaller term takes a loop. */
static void keep_subnormals(Device *device, LLVMValueRef at) {
  enum { LEAST_SAFE = (127 - 100) << 23 };
  LLVMBuilderRef b = device->builder;
  LLVMValueRef function = edit_function_of(at), term = LLVMGetOperand(at, 1);
  edit_before(b, at);
  LLVMValueRef bits = LLVMBuildBitCast(b, term, LLVMInt32TypeInContext(device->context), "");
  LLVMValueRef size = LLVMBuildAnd(b, bits, device_i32(device, INT32_MAX), "");
  LLVMValueRef is_safe = LLVMBuildICmp(b, LLVMIntUGE, size, device_i32(device, LEAST_SAFE), "");
  if (LLVMIsAConstantInt(is_safe) && !LLVMIsNull(is_safe))
    return;
  edit_split_before(b, at);
  LLVMBasicBlockRef ways[] = {LLVMAppendBasicBlockInContext(device->context, function, ""),
                              LLVMAppendBasicBlockInContext(device->context, function, "")};
  LLVMBuildCondBr(b, is_safe, ways[0], ways[1]);
  LLVMValueRef copies[COUNT(ways)];
  for (size_t i = 0; i < COUNT(ways); i++) {
    LLVMPositionBuilderAtEnd(b, ways[i]);
    LLVMInsertIntoBuilder(b, copies[i] = LLVMInstructionClone(at));
    LLVMBuildBr(b, LLVMGetInstructionParent(at));
  }
  LLVMPositionBuilderBeforeInstrAndDbgRecords(b, at); /* a phi may have no debug records before it */
  LLVMValueRef old = LLVMBuildPhi(b, LLVMTypeOf(at), "");
  LLVMAddIncoming(old, copies, ways, COUNT(ways));
  edit_replace(at, old);
  atomics_make_loop(device, copies[1]);
}

static bool is_from_cuda(const Device *device, LLVMValueRef function) {
  return !device->foreign && table_get(&device->front_end, module_name_of(function));
}

void atomics_order_for_ptx(Device *device) {
  Values updates = {0};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      if (LLVMIsAAtomicRMWInst(at) && !is_from_cuda(device, function))
        PUSH(device->job->arena, updates, at);
  EACH (at, updates) {
    order_by_fences(device, *at);
    if (LLVMGetAtomicRMWBinOp(*at) == LLVMAtomicRMWBinOpFAdd && LLVMGetTypeKind(LLVMTypeOf(*at)) == LLVMFloatTypeKind)
      keep_subnormals(device, *at);
  }
}

/* PTX's name for the operation and the kind of its type, or NULL if LLVM makes a loop, which keeps its scope. */
static const char *operation_in_ptx(LLVMValueRef at, unsigned bits) {
  static const char *const NAMES[] = {
      [LLVMAtomicRMWBinOpXchg] = "exch.b",   [LLVMAtomicRMWBinOpAdd] = "add.u",  [LLVMAtomicRMWBinOpSub] = "add.u",
      [LLVMAtomicRMWBinOpAnd] = "and.b",     [LLVMAtomicRMWBinOpOr] = "or.b",    [LLVMAtomicRMWBinOpXor] = "xor.b",
      [LLVMAtomicRMWBinOpMax] = "max.s",     [LLVMAtomicRMWBinOpMin] = "min.s",  [LLVMAtomicRMWBinOpUMax] = "max.u",
      [LLVMAtomicRMWBinOpUMin] = "min.u",    [LLVMAtomicRMWBinOpFAdd] = "add.f", [LLVMAtomicRMWBinOpUIncWrap] = "inc.u",
      [LLVMAtomicRMWBinOpUDecWrap] = "dec.u"};
  const LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(at);
  const bool has_width = bits == 32 || (bits == 64 && operation < LLVMAtomicRMWBinOpUIncWrap);
  return has_width && operation < COUNT(NAMES) && !edit_element_count(LLVMTypeOf(at)) ? NAMES[operation] : NULL;
}

static void widen_scope(Device *device, LLVMValueRef at) {
  Arena *arena = device->job->arena;
  LLVMBuilderRef b = device->builder;
  LLVMValueRef pointer = LLVMGetOperand(at, 0), value = LLVMGetOperand(at, 1);
  LLVMTypeRef type = LLVMTypeOf(at);
  const unsigned bits = (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(device->module), type);
  const unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
  const char *operation = operation_in_ptx(at, bits);
  const bool is_system = LLVMGetAtomicSyncScopeID(at) == LLVMGetSyncScopeID(device->context, "", 0);
  if (!operation || !is_system || LLVMIsAAllocaInst(edit_base(pointer)) ||
      (space && space != device->backend->spaces[SPACE_GLOBAL]))
    return;
  edit_before(b, at);
  value = LLVMGetAtomicRMWBinOp(at) == LLVMAtomicRMWBinOpSub ? LLVMBuildNeg(b, value, "") : value;
  const char *text = arena_printf(arena, "atom.sys%s.%s%u $0, [$1], $2;", space ? ".global" : "", operation, bits);
  const char *constraints = bits == 32 ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}";
  LLVMTypeRef called = edit_function_type(arena, type, VALUES(pointer, value));
  LLVMValueRef code = LLVMGetInlineAsm(called, text, strlen(text), constraints, strlen(constraints), true, false,
                                       LLVMInlineAsmDialectATT, false);
  edit_replace(at, LLVMBuildCall2(b, called, code, (LLVMValueRef[]){pointer, value}, 2, ""));
}

void atomics_scope_for_ptx(Device *device) {
  enum { FIRST_WITH_SCOPES = 60 };
  if ((!device->foreign && device->front_end.count) || device_sm(device) < FIRST_WITH_SCOPES)
    return;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      if (LLVMIsAAtomicRMWInst(at))
        widen_scope(device, at);
}
