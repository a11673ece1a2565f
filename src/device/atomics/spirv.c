/* Atomics in SPIR-V. LLVM's generator makes plain accesses of atomic loads and stores, and gives the rest orders that
 * name no kind of memory and so order none. Each becomes a call of SPIR-V's own instruction instead, on an integer of
 * 32 or 64 bits, which is all that OpenCL has without an extension. */
#include "device/atomics/atomics.h"
#include "device/spaces/spaces.h"

/* The numbers are those of the SPIR-V specification's tables Scope and Memory Semantics. */
enum { CROSS_DEVICE, DEVICE, WORKGROUP, SUBGROUP };
enum {
  ACQUIRE = 0x2,
  RELEASE = 0x4,
  ACQUIRE_RELEASE = 0x8,
  SEQUENTIALLY_CONSISTENT = 0x10,
  WORKGROUP_MEMORY = 0x100,
  CROSS_WORKGROUP_MEMORY = 0x200
};

static LLVMValueRef scope_of(const Atomic *a) {
  if (atomics_has_scope(a, "subgroup"))
    return atomics_literal(a, SUBGROUP);
  /* OpenCL has no atomics of one thread's scope. */
  if (atomics_has_scope(a, "workgroup") || atomics_has_scope(a, "singlethread"))
    return atomics_literal(a, WORKGROUP);
  /* LLVM's default means all threads. Only OpenCL C can have any beyond the device, and few devices can reach those. */
  static const char opencl[] = "opencl.ocl.version";
  const bool beyond = atomics_has_scope(a, "") && LLVMGetNamedMetadata(a->device->module, opencl, sizeof opencl - 1);
  return atomics_literal(a, beyond ? CROSS_DEVICE : DEVICE);
}

/* An order in LLVM is one on all memory, wherever the atomic itself is. */
static LLVMValueRef semantics(const Atomic *a, LLVMAtomicOrdering ordering) {
  static const unsigned orders[] = {[LLVMAtomicOrderingAcquire] = ACQUIRE,
                                    [LLVMAtomicOrderingRelease] = RELEASE,
                                    [LLVMAtomicOrderingAcquireRelease] = ACQUIRE_RELEASE,
                                    [LLVMAtomicOrderingSequentiallyConsistent] = SEQUENTIALLY_CONSISTENT};
  return atomics_literal(a, orders[ordering] ? orders[ordering] | WORKGROUP_MEMORY | CROSS_WORKGROUP_MEMORY : 0);
}

/* The generator reads the name, and of the parameters only the pointer's, which are mangled as OpenCL C's are. */
static LLVMValueRef call(const Atomic *a, const char *operation, LLVMTypeRef result, Values rest) {
  Arena *arena = a->device->job->arena;
  Values arguments = {0};
  PUSH(arena, arguments, a->pointer);
  PUSH(arena, arguments, scope_of(a));
  const char *name = arena_printf(arena, "__spirv_Atomic%s", operation);
  const char word = edit_width(a->word) == 32 ? 'i' : 'l';
  name = arena_printf(arena, "_Z%zu%sPU3AS%u%ci", strlen(name), name, spaces_of_pointer(a->pointer), word);
  EACH (argument, rest) {
    PUSH(arena, arguments, *argument);
    name = arena_printf(arena, "%s%c", name, edit_width(LLVMTypeOf(*argument)) == 32 ? 'i' : 'l');
  }
  return device_call(a->device, name, result, arguments);
}

static LLVMValueRef load(const Atomic *a, LLVMAtomicOrdering ordering) {
  return call(a, "Load", a->word, VALUES(semantics(a, ordering)));
}

static void store(const Atomic *a, LLVMValueRef word, LLVMAtomicOrdering ordering) {
  call(a, "Store", LLVMVoidTypeInContext(a->device->context), VALUES(semantics(a, ordering), word));
}

static LLVMValueRef swap(const Atomic *a, LLVMValueRef expected, LLVMValueRef desired, LLVMAtomicOrdering success,
                         LLVMAtomicOrdering failure) {
  /* SPIR-V does not let the order of a failure be the stronger one. */
  if (failure == LLVMAtomicOrderingSequentiallyConsistent ||
      (failure == LLVMAtomicOrderingAcquire && success == LLVMAtomicOrderingMonotonic))
    success = failure;
  else if (failure == LLVMAtomicOrderingAcquire && success == LLVMAtomicOrderingRelease)
    success = LLVMAtomicOrderingAcquireRelease;
  return call(a, "CompareExchange", a->word, VALUES(semantics(a, success), semantics(a, failure), desired, expected));
}

static LLVMValueRef modify(const Atomic *a, LLVMAtomicRMWBinOp operation, LLVMValueRef word,
                           LLVMAtomicOrdering ordering) {
  static const char *const own[] = {[LLVMAtomicRMWBinOpXchg] = "Exchange", [LLVMAtomicRMWBinOpAdd] = "IAdd",
                                    [LLVMAtomicRMWBinOpSub] = "ISub",      [LLVMAtomicRMWBinOpAnd] = "And",
                                    [LLVMAtomicRMWBinOpOr] = "Or",         [LLVMAtomicRMWBinOpXor] = "Xor",
                                    [LLVMAtomicRMWBinOpMax] = "SMax",      [LLVMAtomicRMWBinOpMin] = "SMin",
                                    [LLVMAtomicRMWBinOpUMax] = "UMax",     [LLVMAtomicRMWBinOpUMin] = "UMin"};
  const bool has = operation < COUNT(own) && own[operation];
  return has ? call(a, own[operation], a->word, VALUES(semantics(a, ordering), word)) : NULL;
}

static void fence(const Atomic *a, LLVMAtomicOrdering ordering) {
  device_call(a->device, "_Z21__spirv_MemoryBarrierii", LLVMTypeOf(a->at), VALUES(scope_of(a), semantics(a, ordering)));
}

const AtomicSet atomics_spirv = {NULL, load, store, swap, modify, fence, false};
