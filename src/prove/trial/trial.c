#include "prove/trial/trial.h"

unsigned trial_processors(const Trial *trial) {
  const unsigned claims = atomic_load(&trial->pool->claims);
  return claims && trial->pool->jobs > claims ? trial->pool->jobs / claims : 1;
}

bool trial_is_inducible(const Trial *trial) {
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (trial->model.flows[side] && trial->model.flows[side]->inexact)
      return false;
  return !trial->is_stuck && !trial->claim->unprovable;
}

bool trial_needs_lengths(const Trial *trial) {
  bool has_pointer = false;
  EACH (param, trial->model.params)
    has_pointer |= param->kind == LEAF_POINTER;
  return (has_pointer || trial->has_run_out) && model_has_loops(&trial->model);
}

uint64_t trial_last_cost(const Trial *trial) {
  enum { STEPS_PER_PAIR = 20 }; /* the judge compares the uses of memory pair by pair, but for those of a long run */
  const bool is_long = trial->machines[SIDE_HOST]->is_long || trial->machines[SIDE_DEVICE]->is_long;
  uint64_t cost = 0;
  for (Side side = 0; side < SIDE_ASSUME; side++) {
    const Machine *machine = trial->machines[side];
    cost += machine->steps + STEPS_PER_PAIR * machine->touches.count * (is_long ? 1 : machine->touches.count);
  }
  return cost;
}

void trial_report(const Trial *trial, const Verdict *verdict) {
  Text wire = {.arena = trial->arena};
  verdict_put(&wire, verdict);
  wire_put(&wire, trial->admits_some);
  wire_put(&wire, trial->is_stuck);
  wire_put(&wire, trial->expects_proof);
  wire_put(&wire, (uint64_t)(trial->sweep_seconds * 1e6));
  child_send(trial->caller, TAG_VERDICT, text_bytes(&wire));
}

void trial_doubt(Trial *trial, const char *reason) {
  if (!trial->verdict.reason)
    trial->verdict.reason = reason;
}

void trial_expect_proof(Trial *trial, bool expects) {
  if (trial->expects_proof == expects)
    return;
  trial->expects_proof = expects;
  trial_report(trial, &trial->verdict);
}
