/* A loop that retries an update looks at the value, and fails to exchange it, any number of times before it succeeds.
 * No other thread can tell such attempts from none, so they are no events. */
#include "prove/execute/summary.h"

/* For each event, whether it is a safe load of what the next event but for such loads updates. */
static Term **find_attempts(Terms *terms, Summary *summary) {
  Term **attempts = NEW_ARRAY(terms->arena, Term *, summary->events.count);
  Term *no = term_bool(terms, false);
  Term *is_stored = no, *is_updated = no;
  Term *target = term_constant(terms, ADDRESS_BITS + 8, 0);
  for (size_t i = summary->events.count; i-- > 0;) {
    EventTerms *event = &summary->events.items[i];
    if (i + 1 < summary->events.count && event[1].shared_leaps != event->shared_leaps)
      is_updated = no;
    const bool loads = event->step->variant == EVENT_LOAD, stores = event->step->variant == EVENT_STORE;
    Term *own = loads ? term_concat(term_constant(terms, 8, event->step->size), event->address) : target;
    Term *stores_update = stores ? strength_has(event->strength, STRENGTH_UPDATES) : no;
    event->updates = loads ? term_and(strength_has(event->strength, STRENGTH_UPDATES), is_stored) : no;
    attempts[i] = loads ? term_and(term_unless(strength_has(event->strength, STRENGTH_SAFE), event->updates),
                                   term_and(is_updated, term_eq(own, target)))
                        : no;
    is_stored = term_ite(event->when, stores_update, is_stored);
    is_updated = term_ite(event->when, term_or(event->updates, attempts[i]), is_updated);
    target = term_ite(event->when, own, target);
  }
  return attempts;
}

/* An exchange's load is noted with the order of a failure. Where a store follows, it has that one's too. */
static void order_updates(Terms *terms, Summary *summary) {
  Term *none = term_constant(terms, STRENGTH_BITS, 0), *next = none;
  for (size_t i = summary->events.count; i-- > 0;) {
    EventTerms *event = &summary->events.items[i];
    event->strength = term_or(event->strength, term_ite(event->updates, next, none));
    next = event->step->variant == EVENT_STORE ? term_ite(event->when, event->strength, next) : next;
  }
}

/* The fences before an attempt are before the update too. */
void summary_drop_attempts(Terms *terms, Summary *summary) {
  Term **attempts = find_attempts(terms, summary);
  order_updates(terms, summary);
  Term *count = term_constant(terms, EVENT_INDEX_BITS, 0);
  Term *none = term_constant(terms, STRENGTH_BITS, 0), *fences = none;
  EACH (event, summary->events) {
    Term *is_attempt = *attempts++;
    event->strength = term_or(event->strength, fences);
    fences = term_ite(event->when, term_ite(is_attempt, strength_fences(event->strength), none), fences);
    event->when = term_unless(event->when, is_attempt);
    event->index = count;
    count = event_count(count, event->when);
  }
}
