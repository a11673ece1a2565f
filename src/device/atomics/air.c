/* Atomics in AIR: functions on 32 bits, all relaxed, and a fence. */
#include "device/atomics/atomics.h"
#include "device/kernels/kernels.h"
#include "device/spaces/spaces.h"

enum { RELAXED = 0, SEQUENTIALLY_CONSISTENT = 5 };
enum { THREADGROUP_SCOPE = 1, DEVICE_SCOPE = 2 };
enum { DEVICE_AND_THREADGROUP_MEMORY = 3 };

static LLVMValueRef call(const Atomic *a, const char *operation, LLVMTypeRef result, Values rest) {
  Device *device = a->device;
  Arena *arena = device->job->arena;
  const bool is_local = spaces_of_pointer(a->pointer) == device->backend->spaces[SPACE_SHARED];
  Values arguments = {0};
  PUSH(arena, arguments, a->pointer);
  EACH (argument, rest)
    PUSH(arena, arguments, *argument);
  PUSH(arena, arguments, atomics_literal(a, RELAXED));
  PUSH(arena, arguments, atomics_literal(a, is_local ? THREADGROUP_SCOPE : DEVICE_SCOPE));
  PUSH(arena, arguments, LLVMConstAllOnes(LLVMInt1TypeInContext(device->context))); /* volatile */
  const char *name = arena_printf(arena, "air.atomic.%s.%s.i32", is_local ? "local" : "global", operation);
  LLVMValueRef made = device_call(device, name, result, arguments);
  module_add_attribute(module_callee(made), MODULE_FUNCTION_INDEX, "nounwind");
  return made;
}

static LLVMValueRef load(const Atomic *a, LLVMAtomicOrdering ordering) {
  (void)ordering;
  return call(a, "load", a->word, (Values){0});
}

static void store(const Atomic *a, LLVMValueRef word, LLVMAtomicOrdering ordering) {
  (void)ordering;
  call(a, "store", LLVMVoidTypeInContext(a->device->context), VALUES(word));
}

/* It leaves the word that it found in place of the one that was expected, and has no other way to tell of a failure. */
static LLVMValueRef swap(const Atomic *a, LLVMValueRef expected, LLVMValueRef desired, LLVMAtomicOrdering success,
                         LLVMAtomicOrdering failure) {
  (void)success;
  (void)failure;
  LLVMValueRef slot = edit_alloca(a->b, a->word);
  LLVMBuildStore(a->b, expected, slot);
  call(a, "cmpxchg.weak", a->word, VALUES(slot, desired, atomics_literal(a, RELAXED)));
  return LLVMBuildLoad2(a->b, a->word, slot, "");
}

static LLVMValueRef modify(const Atomic *a, LLVMAtomicRMWBinOp operation, LLVMValueRef word,
                           LLVMAtomicOrdering ordering) {
  static const char *const own[] = {[LLVMAtomicRMWBinOpXchg] = "xchg",  [LLVMAtomicRMWBinOpAdd] = "add.s",
                                    [LLVMAtomicRMWBinOpSub] = "sub.s",  [LLVMAtomicRMWBinOpAnd] = "and.s",
                                    [LLVMAtomicRMWBinOpOr] = "or.s",    [LLVMAtomicRMWBinOpXor] = "xor.s",
                                    [LLVMAtomicRMWBinOpMax] = "max.s",  [LLVMAtomicRMWBinOpMin] = "min.s",
                                    [LLVMAtomicRMWBinOpUMax] = "max.u", [LLVMAtomicRMWBinOpUMin] = "min.u"};
  (void)ordering;
  return operation < COUNT(own) && own[operation] ? call(a, own[operation], a->word, VALUES(word)) : NULL;
}

static void fence(const Atomic *a, LLVMAtomicOrdering ordering) {
  (void)ordering;
  const unsigned scope =
      atomics_has_scope(a, "workgroup") || atomics_has_scope(a, "singlethread") ? THREADGROUP_SCOPE : DEVICE_SCOPE;
  device_call(a->device, AIR_FENCE, LLVMVoidTypeInContext(a->device->context),
              VALUES(atomics_literal(a, DEVICE_AND_THREADGROUP_MEMORY), atomics_literal(a, SEQUENTIALLY_CONSISTENT),
                     atomics_literal(a, scope)));
}

const AtomicSet atomics_air = {NULL, load, store, swap, modify, fence, true};
