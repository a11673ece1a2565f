/* What other threads can see of a side, and do to it. This matters only if the host has an atomic or a fence: without
 * one, another thread that used the same memory would be a race, and then the host is undefined. An unknown function
 * that may use memory is treated like another thread, and each call of it is an event.
 *
 * Each access to the caller's memory is then an event, and so is returning. An event has a strength: a set of bits, for
 * how it is ordered among which threads, and for the fences since the last event. The judge wants the same events from
 * both sides, in the same order, with the device's at least as strong. Other threads may have put anything in place of
 * what a load would read, and the sides meet the same. */
#include "prove/semantics/translate.h"
#include "llvm/extract.h"

/* LLVM numbers the scopes that a target names from 2. */
enum { SCOPE_THREAD = 0, SCOPE_SYSTEM = 1, SCOPE_COUNT = 9 };
enum { WHOLE = 1, COHERENT = 2, ACQUIRES = 4, RELEASES = 8, SEQUENTIAL = 16, ORDER_BITS = 5 };
enum { FIRST_SCOPE_BIT = 3, FIRST_FENCE_BIT = STRENGTH_BITS - STRENGTH_FENCE_BITS };
_Static_assert(STRENGTH_FENCE_BITS == SCOPE_COUNT * ORDER_BITS, "a strength has the fences of each scope");
_Static_assert(FIRST_SCOPE_BIT + SCOPE_COUNT * ORDER_BITS <= FIRST_FENCE_BIT, "and room for all the rest");

static unsigned bits_of(LLVMAtomicOrdering ordering) {
  static const unsigned BITS[] = {[LLVMAtomicOrderingUnordered] = WHOLE,
                                  [LLVMAtomicOrderingMonotonic] = WHOLE | COHERENT,
                                  [LLVMAtomicOrderingAcquire] = WHOLE | COHERENT | ACQUIRES,
                                  [LLVMAtomicOrderingRelease] = WHOLE | COHERENT | RELEASES,
                                  [LLVMAtomicOrderingAcquireRelease] = WHOLE | COHERENT | ACQUIRES | RELEASES,
                                  [LLVMAtomicOrderingSequentiallyConsistent] =
                                      WHOLE | COHERENT | ACQUIRES | RELEASES | SEQUENTIAL};
  return BITS[ordering];
}

/* The system's scope takes in all the others. How a target's own scopes nest is not known. */
static Bits in_scope(unsigned scope, unsigned order) {
  Bits bits = 0;
  for (unsigned each = SCOPE_SYSTEM; each < SCOPE_COUNT; each++)
    if (scope == each || scope == SCOPE_SYSTEM)
      bits |= (Bits)order << each * ORDER_BITS;
  return bits;
}

static Bits within_scope(Translator *t, LLVMValueRef instruction, LLVMAtomicOrdering ordering) {
  const unsigned scope = ordering == LLVMAtomicOrderingNotAtomic ? SCOPE_THREAD : LLVMGetAtomicSyncScopeID(instruction);
  if (scope >= SCOPE_COUNT)
    emit_inexact(t, "uses more scopes of atomics than can be told apart");
  return in_scope(scope, bits_of(ordering));
}

void order_survey(Arena *arena, LLVMValueRef host, Model *model) {
  const Instructions instructions = extract_instructions(arena, host);
  EACH (at, instructions) {
    const unsigned scope = LLVMIsAtomic(*at) ? LLVMGetAtomicSyncScopeID(*at) : SCOPE_THREAD;
    model->is_concurrent |= scope != SCOPE_THREAD;
    model->coherence |= in_scope(scope < SCOPE_COUNT ? scope : SCOPE_SYSTEM, COHERENT);
  }
}

void order_begin(Translator *t) {
  if (!model_has_events(t->model) || t->side == SIDE_ASSUME)
    return;
  t->fences = emit_register(t, STRENGTH_BITS);
  emit_move(t, t->fences, term_like(t->fences, 0));
}

Term *order_strength(Translator *t, LLVMValueRef instruction, LLVMAtomicOrdering ordering) {
  if (!t->fences)
    return NULL;
  const bool updates = LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
  const Bits order = within_scope(t, instruction, ordering);
  const bool is_safe = !(t->model->coherence & ~order);
  return term_like(t->fences,
                   order << FIRST_SCOPE_BIT | (updates ? STRENGTH_UPDATES : 0) | (is_safe ? STRENGTH_SAFE : 0));
}

void order_fence(Translator *t, LLVMValueRef fence) {
  if (!t->fences)
    return;
  const Bits strength = within_scope(t, fence, LLVMGetOrdering(fence)) << FIRST_FENCE_BIT;
  emit_move(t, t->fences, term_or(t->fences, term_like(t->fences, strength)));
}

static Term *emit_event(Translator *t, Step step, Term *when, Term *address, Term *value) {
  Term *none = term_like(t->fences, 0);
  Term *fences = emit_step(t, (Step){.kind = STEP_MOVE}, STRENGTH_BITS, t->fences, NULL, NULL);
  Term *strength = term_or(term_or(fences, t->strength ? t->strength : none), term_like(none, STRENGTH_HAPPENS));
  step.kind = STEP_EVENT;
  Term *out =
      emit_step(t, step, step.variant == EVENT_LOAD ? step.size : 0, term_ite(when, strength, none), address, value);
  emit_move(t, t->fences, term_ite(when, none, fences));
  return out;
}

Term *order_load(Translator *t, Term *pointer, Leaf leaf, Term *bits) {
  if (!t->fences || term_is(pointer_is_outside(pointer), 0))
    return bits;
  const Step step = {.variant = EVENT_LOAD, .size = term_width(bits)};
  Term *address = term_plus(pointer_address(pointer), leaf.offset);
  return emit_event(t, step, pointer_is_outside(pointer), address, bits);
}

void order_store(Translator *t, Term *pointer, Leaf leaf, Scalar scalar) {
  if (!t->fences || term_is(pointer_is_outside(pointer), 0))
    return;
  Term *when = pointer_is_outside(pointer);
  emit_stuck(t, term_and(when, term_or(scalar.poison, term_nonzero(scalar.undef))),
             "shows other threads a value that is not set");
  if (leaf.kind == LEAF_POINTER && t->model->has_effects)
    emit_stuck(t, term_unless(when, pointer_is_outside(scalar.bits)),
               "leaves a local or a constant where an unknown function finds it");
  /* A callee that finds a pointer may use it, and then it matters which argument that came from. */
  Term *value = leaf.kind == LEAF_POINTER && !t->model->has_effects ? pointer_address(scalar.bits) : scalar.bits;
  const Step step = {.variant = EVENT_STORE, .size = term_width(value)};
  emit_event(t, step, when, term_plus(pointer_address(pointer), leaf.offset), value);
}

void order_call(Translator *t, unsigned number) {
  if (t->fences)
    emit_event(t, (Step){.variant = EVENT_CALL}, t->yes, term_constant(t->terms, ADDRESS_BITS, number), NULL);
}

void order_return(Translator *t) {
  if (t->fences)
    emit_event(t, (Step){.variant = EVENT_RETURN}, t->yes, NULL, NULL);
}
