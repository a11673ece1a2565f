/* The method that leaps over the passes of long loops, by induction. It needs no bound on them.
 *
 * Its proofs rely on the argument at the head of induction/proof.c, on both solvers, and on the facts of
 * term/long_hand.c. */
#include "prove/induction/induction.h"
#include "prove/methods/methods.h"

enum { MOST_SURVEYS = 3 };

static size_t passes_seen(const Trial *trial) {
  size_t passes = 0;
  for (Side side = 0; side < SIDE_ASSUME; side++)
    for (size_t i = 0; i < trial->model.flows[side]->blocks.count; i++)
      passes += trial->machines[side]->trips[i];
  return passes;
}

/* An input that a failed proof tries may take some loop further than any before, which calls for new plans. */
static void induce(Trial *trial) {
  for (size_t survey = 0, seen = SIZE_MAX; survey < MOST_SURVEYS && seen != passes_seen(trial); survey++) {
    const Plans plans = planning_find(trial);
    seen = passes_seen(trial);
    EACH (plan, plans) {
      if (trial_is_decided(trial) || !trial_is_inducible(trial))
        return;
      if (proof_by_induction(trial, plan, software_search) == ANSWER_NONE)
        trial->verdict.kind = VERDICT_PROVED;
      else
        trial_expect_proof(trial, false);
    }
  }
}

/* The calls of the rounds that are leapt over could not be paired. */
static bool has_loops(Trial *trial) {
  return model_has_loops(&trial->model) && !trial->model.calls.count && trial_is_inducible(trial);
}

const Method METHOD_INDUCTION = {"induction", .applies = has_loops, induce, .delay = 0.02, .share = 8};
