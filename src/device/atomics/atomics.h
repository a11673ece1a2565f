/* LLVM's atomic instructions, for a target that has other ones or fewer. */
#ifndef FOIBLE_DEVICE_ATOMICS_ATOMICS_H
#define FOIBLE_DEVICE_ATOMICS_ATOMICS_H

#include "device/target/state.h"

typedef struct {
  Device *device;
  const struct AtomicSet *set;
  LLVMBuilderRef b;
  LLVMValueRef at;
  LLVMValueRef pointer; /* to the word */
  LLVMTypeRef type;     /* of the value, as the program has it */
  LLVMTypeRef bits;     /* the integer of that size */
  LLVMTypeRef word;
  LLVMValueRef shift; /* of the value within the word; NULL if it fills it */
} Atomic;

/* What a target can do to a word. Each that gives a value gives the word that was there. */
typedef struct AtomicSet {
  bool (*keeps)(const Device *device, LLVMValueRef at); /* as it is; may be NULL */
  LLVMValueRef (*load)(const Atomic *a, LLVMAtomicOrdering ordering);
  void (*store)(const Atomic *a, LLVMValueRef word, LLVMAtomicOrdering ordering);
  LLVMValueRef (*swap)(const Atomic *a, LLVMValueRef expected, LLVMValueRef desired, LLVMAtomicOrdering success,
                       LLVMAtomicOrdering failure);
  /* NULL if it has no such operation. */
  LLVMValueRef (*modify)(const Atomic *a, LLVMAtomicRMWBinOp operation, LLVMValueRef word, LLVMAtomicOrdering ordering);
  void (*fence)(const Atomic *a, LLVMAtomicOrdering ordering);
  bool is_relaxed; /* its accesses ignore their orderings, so fences go around them */
} AtomicSet;

/* spirv.c, air.c, and older.c: LLVM's own in earlier versions, for NVIDIA and for the rest. */
extern const AtomicSet atomics_spirv, atomics_air, atomics_older_ptx, atomics_older;

void atomics_lower(Device *device, const AtomicSet *set);
/* Makes an `atomicrmw` a loop of LLVM's own `cmpxchg`, of its size, around plain arithmetic. */
void atomics_make_loop(Device *device, LLVMValueRef at);

/* ptx.c: the first gives an update its order and its subnormals. The second gives it the system's scope, in assembly.
 */
void atomics_order_for_ptx(Device *device);
void atomics_scope_for_ptx(Device *device);

static inline LLVMValueRef atomics_literal(const Atomic *a, unsigned value) { return device_i32(a->device, value); }

static inline bool atomics_has_scope(const Atomic *a, const char *name) {
  return LLVMGetAtomicSyncScopeID(a->at) == LLVMGetSyncScopeID(a->device->context, name, strlen(name));
}

#endif
