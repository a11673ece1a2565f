/* What must be shown of the rounds that are leapt over, since the judge will not see them. */
#include "prove/induction/induction.h"

static Term *no(const Induction *induction) { return term_bool(induction->terms, false); }

/* A side's stores and events up to a visit, and its touches since the leap. */
static Summary up_to(const Induction *induction, const Loop *loop, Side side, size_t visit) {
  const Visit *visits = loop->stretch->visits[side];
  Summary part = *induction->question->sides[side];
  part.stores.count = visits[visit].so_far.stores.count;
  part.events.count = visits[visit].so_far.events.count;
  const size_t first =
      visit == BEFORE_LEAP ? visits[visit].so_far.touches.count : visits[AFTER_LEAP].so_far.touches.count;
  part.touches.items = part.touches.items ? part.touches.items + first : NULL;
  part.touches.count = visits[visit].so_far.touches.count - first;
  return part;
}

static Term *are_out_of_step(const Induction *induction, const Loop *loop, size_t visit) {
  Summary host = up_to(induction, loop, SIDE_HOST, visit), device = up_to(induction, loop, SIDE_DEVICE, visit);
  const Visit *at = &loop->stretch->visits[SIDE_HOST][visit];
  /* Memory that the rounds only read may differ. */
  if (!loop->stretch->cut->writes)
    host.stores.count = device.stores.count = 0;
  Term *events = term_like(at->events, 0);
  EACH (event, device.events)
    events = event_count(events, event->when);
  /* After a leap the host has the device's value for its own poison, which a `freeze` would tell from before, or which
   * may be a subnormal that excuses it. */
  const bool freezes = loop_has_step(induction->trial->model.flows[SIDE_HOST], loop->stretch->cut->heads[SIDE_HOST],
                                     STEP_CHOOSE, CHOICE_FREE);
  return term_or(
      summary_out_of_step(&induction->question->world, &host, &device, !freezes && !induction->trial->claim->flushes),
      term_or(at->looked, term_ne(events, at->events)));
}

Term *rounds_start_wrong(const Induction *induction, const Loop *loop) {
  return cut_is_pair(loop->stretch->cut) ? are_out_of_step(induction, loop, BEFORE_LEAP) : no(induction);
}

/* A leap keeps a side's own objects as they are, and the caller's memory too unless the cut writes. */
static Term *stores_unseen(const Induction *induction, const Loop *loop, Side side) {
  const Visit *visits = loop->stretch->visits[side];
  const StoreTerms *stores = induction->question->sides[side]->stores.items;
  Term *unseen = no(induction);
  for (size_t i = visits[AFTER_LEAP].so_far.stores.count; i < visits[AFTER_ROUND].so_far.stores.count; i++) {
    Term *is_seen = loop->stretch->cut->writes ? term_below(stores[i].object, FIRST_OWN_OBJECT) : no(induction);
    unseen = term_or(unseen, term_unless(stores[i].when, is_seen));
  }
  return unseen;
}

/* On its own, the device may make loads that race with nothing: no other thread can tell. */
static Term *events_unseen(const Induction *induction, const Loop *loop, Side side) {
  const Visit *visits = loop->stretch->visits[side];
  const EventTerms *events = induction->question->sides[side]->events.items;
  Term *unseen = no(induction);
  for (size_t i = visits[AFTER_LEAP].so_far.events.count; i < visits[AFTER_ROUND].so_far.events.count; i++) {
    const bool may_be_idle = side == SIDE_DEVICE && events[i].step->variant == EVENT_LOAD;
    unseen = term_or(unseen, term_unless(events[i].when, may_be_idle ? strength_has(events[i].strength, STRENGTH_SAFE)
                                                                     : no(induction)));
  }
  return unseen;
}

Term *rounds_go_wrong(const Induction *induction, const Loop *loop) {
  const Cut *cut = loop->stretch->cut;
  Term *wrong = cut_is_pair(cut) ? are_out_of_step(induction, loop, AFTER_ROUND) : no(induction);
  for (Side side = 0; side < SIDE_ASSUME; side++)
    if (cut->heads[side])
      wrong = term_or(wrong, term_or(stores_unseen(induction, loop, side),
                                     cut_is_pair(cut) ? no(induction) : events_unseen(induction, loop, side)));
  if (!cut->heads[SIDE_DEVICE])
    return wrong;
  Question *question = induction->question;
  const Summary *so_far = &loop->stretch->visits[SIDE_DEVICE][AFTER_ROUND].so_far;
  Summary device = up_to(induction, loop, SIDE_DEVICE, AFTER_ROUND);
  Summary *const sides[SIDE_COUNT] = {question->sides[SIDE_HOST], &device, question->sides[SIDE_ASSUME]};
  return term_or(term_or(wrong, summary_overreaches(&question->world, sides)),
                 term_or(so_far->ends[END_UNDEFINED], so_far->marks[MARK_FAULT]));
}

Term *rounds_soil(const Loop *loop, size_t visit) {
  const Stretch *stretch = loop->stretch;
  const Summary *so_far = &stretch->visits[SIDE_DEVICE][visit].so_far;
  Term *soils = term_bool(stretch->moved->owner, false);
  for (size_t i = 0; stretch->cut->writes && i < so_far->stores.count; i++) {
    const StoreTerms *store = &so_far->stores.items[i];
    Term *is_poison = store->era ? store->era->soiled : term_extract(store->cell, CELL_POISON, 1);
    soils = term_or(soils, term_and(store->when, is_poison));
  }
  return soils;
}

/* The rounds store nothing, so two loads of one place differ only if another thread has. */
Term *rounds_are_contended(const Induction *induction, const Loop *loop) {
  const Summary *first = &loop->stretch->visits[SIDE_DEVICE][AFTER_LEAP].so_far;
  const Summary *last = &loop->stretch->visits[SIDE_DEVICE][AFTER_TWO_ROUNDS].so_far;
  Term *contended = no(induction);
  for (size_t i = first->events.count; i < last->events.count; i++)
    for (size_t j = first->events.count; j < i; j++) {
      const EventTerms *a = &last->events.items[i], *b = &last->events.items[j];
      if (a->step->variant == EVENT_LOAD && b->step->variant == EVENT_LOAD && a->step->size == b->step->size)
        contended = term_or(contended, term_and(term_and(a->made, b->made), term_and(term_eq(a->address, b->address),
                                                                                     term_ne(a->value, b->value))));
    }
  for (size_t i = first->choices.count; i < last->choices.count; i++)
    if (last->choices.items[i].step->note == WEAK_NOTE)
      contended = term_or(contended, term_and(last->choices.items[i].when, last->choices.items[i].value));
  return contended;
}
