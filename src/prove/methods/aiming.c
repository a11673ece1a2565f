/* The method that asks the solver for an input to each arm of a branch that no sample has taken on the device. An arm
 * that no input can take is of no interest; the first that is left is the verdict's `spot`.
 *
 * It can only refute. */
#include "prove/execute/sample.h"
#include "prove/methods/methods.h"
#include "prove/sat/blast.h"
#include "llvm/origin.h"

enum { SAMPLES = 4000, STEPS = 4000000, CONFLICTS = 20000 };

static bool is_same_arm(const FlowBlock *a, const FlowBlock *b) { return a->branch == b->branch && a->arm == b->arm; }

/* A call that is inlined several times has a block for each. In a script, only the user's own branches have places. */
static bool is_unrun(Trial *trial, const FlowBlock *arm) {
  const Machine *device = trial->machines[SIDE_DEVICE];
  if (!arm->branch || device->has_run[arm - device->flow->blocks.items])
    return false;
  EACH (block, device->flow->blocks)
    if (is_same_arm(block, arm) && device->has_run[block - device->flow->blocks.items])
      return false;
  return !trial->claim->param_names || origin_place(trial->arena, arm->branch).file;
}

static const FlowBlock *next_unrun(Trial *trial, const FlowBlock *from) {
  const Flow *flow = trial->model.flows[SIDE_DEVICE];
  for (; from < flow->blocks.items + flow->blocks.count; from++)
    if (is_unrun(trial, from))
      return from;
  return NULL;
}

static Answer search(Trial *trial, Term *goal, Bits *variables) {
  Arena scratch = arena_make(trial->arena->heap);
  const Answer answer = blast_search(blast_start(&scratch, HIDES_LEAST), goal, CONFLICTS, variables);
  arena_free(&scratch);
  return answer;
}

/* True if the arm has now been run, or cannot be. */
static bool aim_at(Trial *trial, const Question *question, const FlowBlock *arm) {
  const Flow *flow = trial->model.flows[SIDE_DEVICE];
  const Summary *device = question->sides[SIDE_DEVICE];
  Term *reached = term_bool(question->world.terms, false);
  EACH (block, flow->blocks)
    if (is_same_arm(block, arm))
      reached = term_or(reached, device->reaches[block - flow->blocks.items]);
  Bits *variables = NEW_ARRAY(trial->arena, Bits, question->world.terms->variables);
  const Answer answer = search(trial, term_and(reached, question->judgement.binds), variables);
  if (answer == ANSWER_FOUND) {
    const Input input = question_input(trial, question, variables);
    trial_try(trial, &input);
    return !is_unrun(trial, arm);
  }
  Term *unseen = term_or(device->ends[END_BEYOND], device->ends[END_STUCK]);
  return answer == ANSWER_NONE && search(trial, term_and(unseen, question->judgement.binds), NULL) == ANSWER_NONE;
}

static void report(Trial *trial, const FlowBlock *arm) {
  if (trial_is_decided(trial))
    return;
  trial->verdict.spot = arm ? prove_spot_of(trial->arena, trial->claim, arm->branch) : 0;
  trial_report(trial, &trial->verdict);
}

static void aim(Trial *trial) {
  const FlowBlock *first = trial->model.flows[SIDE_DEVICE]->blocks.items, *missed = NULL;
  Sampler sampler = sample_start(trial->arena, &trial->model, 5);
  trial->fuel = TRIAL_FIRST_FUEL;
  for (uint64_t i = 0, steps = 0; i < SAMPLES && steps < STEPS && !trial_is_decided(trial); i++) {
    trial_try(trial,
              i % 2 && model_has_loops(&trial->model) ? sample_with_length(&sampler, i % 80) : sample_next(&sampler));
    steps += trial_last_cost(trial);
  }
  const Question *question = NULL;
  for (const FlowBlock *arm = next_unrun(trial, first); arm && !trial_is_decided(trial);
       arm = next_unrun(trial, arm + 1)) {
    report(trial, missed ? missed : arm);
    question = question ? question : question_with_reaches(trial);
    if (!aim_at(trial, question, arm) && !missed)
      missed = arm;
  }
  report(trial, missed && is_unrun(trial, missed) ? missed : NULL);
}

static bool has_unrun(Trial *trial) { return next_unrun(trial, trial->model.flows[SIDE_DEVICE]->blocks.items); }

const Method METHOD_AIMING = {"aiming", .applies = has_unrun, aim, .delay = 0.2, .share = 1, .finds_unrun = true};
