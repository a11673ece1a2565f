/* Which terms an invariant may be made of. It is proved with the loops that do not lead to its own left unmoved, and is
 * advanced by putting in the next state. So whatever else it speaks of must be the same in each round, and wherever
 * those loops are.
 *
 * The variables that were made before any of them are so. So is the value that a slot starts with, but only as a whole:
 * a load before the loop is written with the loads that the other side makes within it. */
#include "prove/induction/induction.h"

bool loop_comes_before(const Loop *a, const Loop *b) {
  bool comes_before = false;
  for (Side side = 0; side < SIDE_ASSUME; side++)
    comes_before |= a->stretch->ranks[side] && a->stretch->ranks[side] < b->stretch->ranks[side];
  return comes_before;
}

bool loop_leads_to(const Loop *a, const Loop *b) {
  for (const Loop *next = a + 1; next <= b; next++)
    if (loop_comes_before(a, next) && (next == b || loop_leads_to(next, b)))
      return true;
  return false;
}

bool loop_has_step(const Flow *flow, size_t head, StepKind kind, unsigned variant) {
  for (size_t at = head; head && at < flow->blocks.items[head].loop_end; at++)
    EACH (step, flow->blocks.items[at].steps)
      if (step->kind == kind && step->variant == variant)
        return true;
  return false;
}

static bool is_made_of(Arena *arena, Table *allowed, size_t variables, Term *term) {
  if (!term || table_get_at(allowed, term))
    return true;
  if (term->prim.op == P_VARIABLE)
    return term->prim.detail < variables;
  for (size_t i = 0; i < COUNT(term->in); i++)
    if (!is_made_of(arena, allowed, variables, term->in[i]))
      return false;
  table_put_at(arena, allowed, term, term);
  return true;
}

bool loop_keeps(const Induction *induction, const Loop *loop, Term *term, bool may_use_state) {
  Arena scratch = arena_make(induction->arena->heap);
  Table allowed = {0};
  size_t variables = SIZE_MAX;
  EACH (each, induction->loops) {
    Term *moved = each->stretch->moved;
    const bool is_past = loop_leads_to(each, loop);
    if (is_past)
      table_put_at(&scratch, &allowed, moved, moved);
    else if (moved->prim.detail < variables)
      variables = moved->prim.detail;
    EACH (slot, each->slots) {
      if (is_past || (each == loop && may_use_state))
        table_put_at(&scratch, &allowed, slot->any, slot);
      if (each == loop)
        table_put_at(&scratch, &allowed, slot->first, slot);
    }
  }
  const bool keeps = is_made_of(&scratch, &allowed, variables, term);
  arena_free(&scratch);
  return keeps;
}
