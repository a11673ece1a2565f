/* The answers of unknown functions, as terms. Each is a variable, unless an earlier call is the same one. */
#include "prove/execute/unroller.h"

/* Any value may stand for the host's poison. Two of the device's calls are the same only with none. */
Term *call_stands_for(const CallTerms *device, const CallTerms *host, bool forgives_poison) {
  if (device->step->promise != host->step->promise)
    return term_like(device->when, 0);
  Term *same = term_and(device->when, term_eq(device->index, host->index));
  for (size_t i = 0; i < host->args.count; i++) {
    const PassedTerms own = device->args.items[i], other = host->args.items[i];
    Term *equal = term_unless(term_eq(own.bits, other.bits), own.poison);
    same = term_and(same, forgives_poison ? term_or(other.poison, equal) : term_unless(equal, other.poison));
  }
  return same;
}

Term *calls_ask(Unroller *u, const Step *step) {
  Summary *summary = u->summary;
  if (!step->variant) {
    Term *index = step->is_pure ? term_like(u->calls, 0) : u->calls;
    PUSH(u->arena, summary->calls, {step, u->path->whole, index, .args = u->passed});
    u->calls = step->is_pure ? u->calls : event_count(u->calls, u->path->whole);
    u->passed = (PassedList){0};
  }
  CallTerms *call = &summary->calls.items[summary->calls.count - 1];
  Term *answer = term_variable(u->world->terms, u->flow->registers.items[step->out].width);
  for (const CallTerms *earlier = summary->calls.items; step->is_pure && earlier < call; earlier++)
    if (earlier->step->promise == step->promise)
      answer = term_ite(call_stands_for(earlier, call, false), earlier->answers.items[step->variant], answer);
  for (size_t i = 0; u->device && i < u->device->calls.count; i++) {
    const CallTerms *other = &u->device->calls.items[i];
    if (other->step->promise == step->promise)
      answer = term_ite(call_stands_for(other, call, true), other->answers.items[step->variant], answer);
  }
  PUSH(u->arena, call->answers, answer);
  return answer;
}
