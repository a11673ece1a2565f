/* The events of a side, numbered so that the judge can match them. The host may take any timing, so where the device
 * makes an update, the host may look at the value just before it makes its own, and so succeed at once. */
#include "prove/execute/unroller.h"

/* The host reads what the device does, at a load of the same place after as many events. Gives whether that is an
 * update's. */
static Term *read_as_device(const Unroller *u, EventTerms *load) {
  Term *updates = term_bool(u->world->terms, false);
  for (size_t i = 0; u->device && i < u->device->events.count; i++) {
    const EventTerms *other = &u->device->events.items[i];
    if (other->step->variant != EVENT_LOAD || other->step->size != load->step->size ||
        other->shared_leaps > load->shared_leaps)
      continue;
    Term *matches =
        term_and(other->when, term_and(term_eq(other->index, load->index), term_eq(other->address, load->address)));
    load->value = u->world->has_others ? term_ite(matches, other->value, load->value) : load->value;
    updates = term_or(updates, term_and(matches, other->updates));
  }
  return updates;
}

/* Blocks are visited in an order that each path keeps, so the events so far include all that come before this one. */
Term *events_note(Unroller *u, const Step *step, Term *const *in) {
  Term *happens = term_nonzero(in[0]);
  Term *when = term_and(u->path->whole, happens);
  Term *looks = term_bool(u->world->terms, false);
  /* A fence after a look orders what no fence before the device's update does. So that look counts after all. */
  u->events = event_count(u->events, term_and(when, term_and(u->looked, term_nonzero(strength_fences(in[0])))));
  EventTerms event = {step,           when, u->events, in[0], in[1], in[2], when, strength_has(in[0], STRENGTH_UPDATES),
                      u->shared_leaps};
  if (step->variant == EVENT_LOAD) {
    event.value = u->world->has_others ? term_variable(u->world->terms, step->size) : event.value;
    Term *device_updates = read_as_device(u, &event);
    if (model_has_loops(u->world->model))
      looks = term_unless(device_updates, event.updates);
  }
  PUSH(u->arena, u->summary->events, event);
  u->events = event_count(u->events, term_unless(when, looks));
  u->looked = term_ite(when, looks, u->looked);
  return step->variant == EVENT_LOAD ? term_ite(happens, event.value, in[2]) : NULL;
}
