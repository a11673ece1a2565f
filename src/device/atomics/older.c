/* Atomics for earlier versions of LLVM, which have fewer operations. Their generator for NVIDIA also has no fence, no
 * atomic load or store and nothing narrower than 32 bits, and ignores the orderings of the rest. */
#include "device/atomics/atomics.h"
#include "device/target/target.h"

#include <llvm-c/Target.h>

static unsigned first_version(LLVMAtomicRMWBinOp operation) {
  switch (operation) {
  case LLVMAtomicRMWBinOpFAdd:
  case LLVMAtomicRMWBinOpFSub:
    return 9;
  case LLVMAtomicRMWBinOpFMax:
  case LLVMAtomicRMWBinOpFMin:
    return 15;
  case LLVMAtomicRMWBinOpUIncWrap:
  case LLVMAtomicRMWBinOpUDecWrap:
    return 17; /* 16 reads them, but not all of its generators take them */
  case LLVMAtomicRMWBinOpUSubCond:
  case LLVMAtomicRMWBinOpUSubSat:
    return 20;
  case LLVMAtomicRMWBinOpFMaximum:
  case LLVMAtomicRMWBinOpFMinimum:
    return 21;
  default:
    return 0;
  }
}

static bool keeps(const Device *device, LLVMValueRef at) {
  if (LLVMIsAFenceInst(at))
    return true;
  LLVMTypeRef type = capability_atomic_type(at);
  const bool is_number = !edit_element_count(type) && !edit_is_pointer(type);
  /* AMD's generator cannot always select these. */
  if (device_is(device, "amdgcn") &&
      LLVMStoreSizeOfType(LLVMGetModuleDataLayout(device->module), type) < sizeof(uint32_t))
    return false;
  if (!LLVMIsAAtomicRMWInst(at))
    return !edit_element_count(type);
  return is_number && first_version(LLVMGetAtomicRMWBinOp(at)) <= device->dialect;
}

static LLVMValueRef in_scope(const Atomic *a, LLVMValueRef made) {
  LLVMSetAtomicSyncScopeID(made, LLVMGetAtomicSyncScopeID(a->at));
  LLVMSetVolatile(made, LLVMGetVolatile(a->at));
  return made;
}

static LLVMValueRef make_ordered(const Atomic *a, LLVMValueRef made, LLVMAtomicOrdering ordering) {
  LLVMSetAlignment(made, (unsigned)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(a->device->module), a->word));
  if (a->set->is_relaxed) {
    LLVMSetVolatile(made, true); /* which in PTX is a relaxed access of the system's scope */
    return made;
  }
  LLVMSetOrdering(made, ordering);
  return in_scope(a, made);
}

static LLVMValueRef load(const Atomic *a, LLVMAtomicOrdering ordering) {
  return make_ordered(a, LLVMBuildLoad2(a->b, a->word, a->pointer, ""), ordering);
}

static void store(const Atomic *a, LLVMValueRef word, LLVMAtomicOrdering ordering) {
  make_ordered(a, LLVMBuildStore(a->b, word, a->pointer), ordering);
}

static LLVMAtomicOrdering order_for(const Atomic *a, LLVMAtomicOrdering ordering) {
  return a->set->is_relaxed ? LLVMAtomicOrderingMonotonic : ordering;
}

static LLVMValueRef swap(const Atomic *a, LLVMValueRef expected, LLVMValueRef desired, LLVMAtomicOrdering success,
                         LLVMAtomicOrdering failure) {
  LLVMValueRef pair =
      LLVMBuildAtomicCmpXchg(a->b, a->pointer, expected, desired, order_for(a, success), order_for(a, failure), false);
  return LLVMBuildExtractValue(a->b, a->set->is_relaxed ? pair : in_scope(a, pair), 0, "");
}

static LLVMValueRef modify(const Atomic *a, LLVMAtomicRMWBinOp operation, LLVMValueRef word,
                           LLVMAtomicOrdering ordering) {
  if (first_version(operation) || operation == LLVMAtomicRMWBinOpNand)
    return NULL;
  LLVMValueRef made = LLVMBuildAtomicRMW(a->b, operation, a->pointer, word, order_for(a, ordering), false);
  return a->set->is_relaxed ? made : in_scope(a, made);
}

static void membar(const Atomic *a, LLVMAtomicOrdering ordering) {
  (void)ordering;
  const char *name = atomics_has_scope(a, "")                                                ? "llvm.nvvm.membar.sys"
                     : atomics_has_scope(a, "block") || atomics_has_scope(a, "singlethread") ? "llvm.nvvm.membar.cta"
                                                                                             : "llvm.nvvm.membar.gl";
  device_call_intrinsic(a->device, name, LLVMVoidTypeInContext(a->device->context), (Values){0});
}

/* One instruction is far faster than a loop, where threads contend. */
static bool is_float_sum(const Device *device, LLVMValueRef at) {
  return LLVMIsAAtomicRMWInst(at) && LLVMGetAtomicRMWBinOp(at) == LLVMAtomicRMWBinOpFAdd && keeps(device, at) &&
         LLVMGetOrdering(at) == LLVMAtomicOrderingMonotonic && LLVMGetTypeKind(LLVMTypeOf(at)) != LLVMHalfTypeKind &&
         LLVMGetTypeKind(LLVMTypeOf(at)) != LLVMBFloatTypeKind;
}

const AtomicSet atomics_older = {keeps, load, store, swap, modify, NULL, false};
const AtomicSet atomics_older_ptx = {is_float_sum, load, store, swap, modify, membar, true};
