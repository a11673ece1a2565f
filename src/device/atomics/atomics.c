/* What a set lacks becomes a loop of compare-and-swap, on the aligned word that holds the value. */
#include "device/atomics/atomics.h"
#include "device/spaces/spaces.h"
#include "device/target/target.h"
#include "llvm/expand.h"

#include <llvm-c/Target.h>

enum { BYTE = 8, NARROWEST = 32 };

static LLVMValueRef bits_of(const Atomic *a, LLVMValueRef value) {
  return LLVMBuildCast(a->b, edit_is_pointer(a->type) ? LLVMPtrToInt : LLVMBitCast, value, a->bits, "");
}

static LLVMValueRef bits_in(const Atomic *a, LLVMValueRef word) {
  return a->shift ? LLVMBuildTrunc(a->b, LLVMBuildLShr(a->b, word, a->shift, ""), a->bits, "") : word;
}

static LLVMValueRef value_in(const Atomic *a, LLVMValueRef word) {
  return LLVMBuildCast(a->b, edit_is_pointer(a->type) ? LLVMIntToPtr : LLVMBitCast, bits_in(a, word), a->type, "");
}

/* The word with `value` in its place. */
static LLVMValueRef word_with(const Atomic *a, LLVMValueRef word, LLVMValueRef value) {
  if (!a->shift)
    return bits_of(a, value);
  LLVMValueRef change = LLVMBuildXor(a->b, bits_in(a, word), bits_of(a, value), "");
  return LLVMBuildXor(a->b, word, LLVMBuildShl(a->b, LLVMBuildZExt(a->b, change, a->word, ""), a->shift, ""), "");
}

static LLVMValueRef choose(const Atomic *a, LLVMIntPredicate predicate, LLVMValueRef x, LLVMValueRef y,
                           LLVMValueRef then, LLVMValueRef otherwise) {
  return LLVMBuildSelect(a->b, LLVMBuildICmp(a->b, predicate, x, y, ""), then, otherwise, "");
}

/* What an `atomicrmw` of `y` leaves where it finds `x`. */
static LLVMValueRef combine(const Atomic *a, LLVMAtomicRMWBinOp operation, LLVMValueRef x, LLVMValueRef y) {
  LLVMBuilderRef b = a->b;
  LLVMValueRef zero = LLVMConstNull(a->bits), one = LLVMConstInt(a->bits, 1, false);
  switch (operation) {
  case LLVMAtomicRMWBinOpXchg:
    return y;
  case LLVMAtomicRMWBinOpAdd:
    return LLVMBuildAdd(b, x, y, "");
  case LLVMAtomicRMWBinOpSub:
    return LLVMBuildSub(b, x, y, "");
  case LLVMAtomicRMWBinOpAnd:
    return LLVMBuildAnd(b, x, y, "");
  case LLVMAtomicRMWBinOpNand:
    return LLVMBuildNot(b, LLVMBuildAnd(b, x, y, ""), "");
  case LLVMAtomicRMWBinOpOr:
    return LLVMBuildOr(b, x, y, "");
  case LLVMAtomicRMWBinOpXor:
    return LLVMBuildXor(b, x, y, "");
  case LLVMAtomicRMWBinOpMax:
    return choose(a, LLVMIntSGT, x, y, x, y);
  case LLVMAtomicRMWBinOpMin:
    return choose(a, LLVMIntSLT, x, y, x, y);
  case LLVMAtomicRMWBinOpUMax:
    return choose(a, LLVMIntUGT, x, y, x, y);
  case LLVMAtomicRMWBinOpUMin:
    return choose(a, LLVMIntULT, x, y, x, y);
  case LLVMAtomicRMWBinOpFAdd:
    return LLVMBuildFAdd(b, x, y, "");
  case LLVMAtomicRMWBinOpFSub:
    return LLVMBuildFSub(b, x, y, "");
  case LLVMAtomicRMWBinOpFMax:
  case LLVMAtomicRMWBinOpFMaximum:
    return expand_extreme(b, x, y, false, operation == LLVMAtomicRMWBinOpFMaximum);
  case LLVMAtomicRMWBinOpFMin:
  case LLVMAtomicRMWBinOpFMinimum:
    return expand_extreme(b, x, y, true, operation == LLVMAtomicRMWBinOpFMinimum);
  case LLVMAtomicRMWBinOpUIncWrap:
    return choose(a, LLVMIntUGE, x, y, zero, LLVMBuildAdd(b, x, one, ""));
  case LLVMAtomicRMWBinOpUDecWrap: {
    LLVMValueRef less = LLVMBuildSub(b, x, one, ""); /* which for 0 is the greatest number */
    return choose(a, LLVMIntUGE, less, y, y, less);
  }
  case LLVMAtomicRMWBinOpUSubCond:
    return choose(a, LLVMIntUGE, x, y, LLVMBuildSub(b, x, y, ""), x);
  case LLVMAtomicRMWBinOpUSubSat:
    return choose(a, LLVMIntUGE, x, y, LLVMBuildSub(b, x, y, ""), zero);
  }
  return y;
}

/* Starts a loop before the instruction. Gives the word that this turn expects to find. */
static LLVMValueRef begin_retrying(const Atomic *a) {
  LLVMValueRef first = a->set->load(a, LLVMAtomicOrderingMonotonic);
  edit_split_before(a->b, a->at);
  LLVMBasicBlockRef before = LLVMGetInsertBlock(a->b);
  LLVMBasicBlockRef loop = LLVMInsertBasicBlockInContext(a->device->context, LLVMGetInstructionParent(a->at), "");
  LLVMBuildBr(a->b, loop);
  LLVMPositionBuilderAtEnd(a->b, loop);
  LLVMValueRef expected = LLVMBuildPhi(a->b, a->word, "");
  LLVMAddIncoming(expected, &first, &before, 1);
  return expected;
}

static void end_retrying(const Atomic *a, LLVMValueRef expected, LLVMValueRef found, LLVMValueRef done) {
  LLVMBasicBlockRef loop = LLVMGetInsertBlock(a->b);
  LLVMAddIncoming(expected, &found, &loop, 1);
  LLVMBuildCondBr(a->b, done, LLVMGetInstructionParent(a->at), loop);
  edit_before(a->b, a->at);
}

/* Gives the value that was there. */
static LLVMValueRef modify(const Atomic *a, LLVMAtomicRMWBinOp operation, LLVMValueRef value) {
  const LLVMAtomicOrdering given = LLVMGetOrdering(a->at);
  const LLVMAtomicOrdering ordering = given == LLVMAtomicOrderingUnordered ? LLVMAtomicOrderingMonotonic : given;
  LLVMValueRef old = a->shift ? NULL : a->set->modify(a, operation, bits_of(a, value), ordering);
  if (old)
    return value_in(a, old);
  LLVMValueRef expected = begin_retrying(a);
  LLVMValueRef desired = word_with(a, expected, combine(a, operation, value_in(a, expected), value));
  LLVMValueRef found = a->set->swap(a, expected, desired, ordering, LLVMAtomicOrderingMonotonic);
  end_retrying(a, expected, found, LLVMBuildICmp(a->b, LLVMIntEQ, found, expected, ""));
  return value_in(a, found);
}

static LLVMValueRef pair(const Atomic *a, LLVMValueRef found, LLVMValueRef swapped) {
  LLVMValueRef half = LLVMBuildInsertValue(a->b, LLVMGetPoison(LLVMTypeOf(a->at)), found, 0, "");
  return LLVMBuildInsertValue(a->b, half, swapped, 1, "");
}

static LLVMValueRef compare_and_swap(const Atomic *a) {
  LLVMBuilderRef b = a->b;
  LLVMValueRef compared = LLVMGetOperand(a->at, 1), around = a->shift ? begin_retrying(a) : NULL;
  LLVMValueRef expected = word_with(a, around, compared), desired = word_with(a, around, LLVMGetOperand(a->at, 2));
  LLVMValueRef found =
      a->set->swap(a, expected, desired, LLVMGetCmpXchgSuccessOrdering(a->at), LLVMGetCmpXchgFailureOrdering(a->at));
  LLVMValueRef swapped = LLVMBuildICmp(b, LLVMIntEQ, found, expected, "");
  if (around) {
    /* It has not failed if only its neighbours in the word have changed. */
    LLVMValueRef differs = LLVMBuildICmp(b, LLVMIntNE, bits_in(a, found), bits_of(a, compared), "");
    end_retrying(a, around, found, LLVMBuildOr(b, swapped, differs, ""));
  }
  return pair(a, value_in(a, found), swapped);
}

static void store(const Atomic *a) {
  LLVMValueRef value = LLVMGetOperand(a->at, 0);
  if (a->shift)
    modify(a, LLVMAtomicRMWBinOpXchg, value);
  else
    a->set->store(a, bits_of(a, value), LLVMGetOrdering(a->at));
}

/* For memory that no other thread can change, where OpenCL has no atomics. */
static LLVMValueRef access_plainly(const Atomic *a) {
  LLVMBuilderRef b = a->b;
  LLVMValueRef at = a->at;
  if (LLVMIsAStoreInst(at)) {
    LLVMBuildStore(b, bits_of(a, LLVMGetOperand(at, 0)), a->pointer);
    return NULL;
  }
  LLVMValueRef bits = LLVMBuildLoad2(b, a->bits, a->pointer, ""), found = value_in(a, bits);
  if (LLVMIsAAtomicRMWInst(at))
    LLVMBuildStore(b, bits_of(a, combine(a, LLVMGetAtomicRMWBinOp(at), found, LLVMGetOperand(at, 1))), a->pointer);
  if (!LLVMIsAAtomicCmpXchgInst(at))
    return found;
  LLVMValueRef swapped = LLVMBuildICmp(b, LLVMIntEQ, bits, bits_of(a, LLVMGetOperand(at, 1)), "");
  LLVMBuildStore(b, LLVMBuildSelect(b, swapped, bits_of(a, LLVMGetOperand(at, 2)), bits, ""), a->pointer);
  return pair(a, found, swapped);
}

static void find_word(Atomic *a) {
  LLVMContextRef context = a->device->context;
  LLVMTypeRef offsets = LLVMInt64TypeInContext(context);
  LLVMValueRef address = LLVMBuildPtrToInt(a->b, a->pointer, offsets, "");
  LLVMValueRef within = LLVMBuildAnd(a->b, address, LLVMConstInt(offsets, NARROWEST / BYTE - 1, false), "");
  LLVMValueRef back = LLVMBuildNeg(a->b, within, "");
  a->word = LLVMIntTypeInContext(context, NARROWEST);
  a->pointer = LLVMBuildGEP2(a->b, LLVMInt8TypeInContext(context), a->pointer, &back, 1, "");
  a->shift = LLVMBuildMul(a->b, LLVMBuildTrunc(a->b, within, a->word, ""), atomics_literal(a, BYTE), "");
}

static LLVMValueRef access(Atomic *a) {
  if (edit_width(a->bits) < NARROWEST)
    find_word(a);
  if (LLVMIsALoadInst(a->at))
    return value_in(a, a->set->load(a, LLVMGetOrdering(a->at)));
  if (LLVMIsAAtomicRMWInst(a->at))
    return modify(a, LLVMGetAtomicRMWBinOp(a->at), LLVMGetOperand(a->at, 1));
  if (LLVMIsAAtomicCmpXchgInst(a->at))
    return compare_and_swap(a);
  store(a);
  return NULL;
}

static bool is_at_least(LLVMValueRef at, LLVMAtomicOrdering one_way) {
  const bool swaps = LLVMIsAAtomicCmpXchgInst(at);
  const LLVMAtomicOrdering orders[] = {(swaps ? LLVMGetCmpXchgSuccessOrdering : LLVMGetOrdering)(at),
                                       (swaps ? LLVMGetCmpXchgFailureOrdering : LLVMGetOrdering)(at)};
  return orders[0] == one_way || orders[1] == one_way || orders[0] >= LLVMAtomicOrderingAcquireRelease ||
         orders[1] >= LLVMAtomicOrderingAcquireRelease;
}

static bool is_unshared(const Device *device, LLVMValueRef pointer) {
  const unsigned *spaces = device->backend->spaces, space = spaces_of_pointer(pointer);
  return space != spaces[SPACE_GLOBAL] && (space == spaces[SPACE_PRIVATE] || space == spaces[SPACE_CONSTANT]);
}

/* Gives its result, if it has one. */
static LLVMValueRef lower(Device *device, const AtomicSet *set, LLVMValueRef at) {
  Atomic a = {.device = device, .set = set, .b = device->builder, .at = at};
  if (LLVMIsAFenceInst(at)) {
    set->fence(&a, LLVMGetOrdering(at));
    return NULL;
  }
  a.pointer = LLVMGetOperand(at, LLVMIsAStoreInst(at) != NULL);
  a.type = capability_atomic_type(at);
  const unsigned width = (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(device->module), a.type);
  a.word = a.bits = LLVMIntTypeInContext(device->context, width);
  if (is_unshared(device, a.pointer))
    return access_plainly(&a);
  if (set->is_relaxed && is_at_least(at, LLVMAtomicOrderingRelease))
    set->fence(&a, LLVMAtomicOrderingSequentiallyConsistent);
  LLVMValueRef result = access(&a);
  if (set->is_relaxed && is_at_least(at, LLVMAtomicOrderingAcquire))
    set->fence(&a, LLVMAtomicOrderingSequentiallyConsistent);
  return result;
}

void atomics_lower(Device *device, const AtomicSet *set) {
  Values atomics = {0};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      if (LLVMIsAtomic(at) && !(set->keeps && set->keeps(device, at)))
        PUSH(device->job->arena, atomics, at);
  EACH (at, atomics) {
    edit_before(device->builder, *at);
    edit_replace(*at, lower(device, set, *at));
  }
}

void atomics_make_loop(Device *device, LLVMValueRef at) {
  Atomic a = {device, &atomics_older, device->builder, at, LLVMGetOperand(at, 0), LLVMTypeOf(at), .shift = NULL};
  a.word = a.bits = LLVMIntTypeInContext(
      device->context, (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(device->module), a.type));
  edit_before(device->builder, at);
  edit_replace(at, modify(&a, LLVMGetAtomicRMWBinOp(at), LLVMGetOperand(at, 1)));
}
