/* The consequences of running one input. This is the only place that refutes a claim, and it does so only once the
 * compiled functions have shown the difference too. So no fault in a method or in the model can refute a true claim. */
#include "prove/trial/trial.h"

#include "prove/execute/sample.h"

enum { MOST_REPLAYS = 6, FIRST_SAMPLES = 400, FIRST_STEPS = 1500000, SHORT_LENGTHS = 40 };

static bool confirm(Trial *trial, const Input *input) {
  if (compare_input(trial, input).kind != FINDING_DIFFERS)
    return false;
  const Machine *device = trial->machines[SIDE_DEVICE];
  const char *problem = replay_input(trial, input);
  const Finding finding = problem ? (Finding){0} : compare_machines(trial, input);
  if (finding.kind == FINDING_DIFFERS) {
    trial->verdict.kind = VERDICT_REFUTED;
    trial->verdict.counterexample = witness_of(trial, input, &finding);
    return true;
  }
  if (problem)
    trial_doubt(trial, arena_printf(trial->arena, "a difference could not be replayed: %s", problem));
  else if (device->chose[CHOICE_LATITUDE])
    trial_doubt(trial, arena_printf(trial->arena, "the device %s", device->chose[CHOICE_LATITUDE]));
  else
    trial_doubt(trial, "LLVM allows a difference that the compiled functions do not show");
  return false;
}

static bool refute(Trial *trial, const Input *input) {
  if (trial->replays++ >= MOST_REPLAYS)
    return false;
  const Input simple = shrink_input(trial, input);
  return confirm(trial, &simple) || confirm(trial, input);
}

static void note_doubt(Trial *trial, const Finding *finding) {
  const Machine *const *machines = (const Machine *const *)trial->machines;
  bool stuck = false;
  for (Side side = 0; side < SIDE_COUNT; side++)
    stuck |= machines[side] && machines[side]->end == END_STUCK && machines[side]->note == finding->why;
  bool may_end = false;
  for (Side side = 0; side < SIDE_COUNT; side++)
    may_end |= machines[side] && machines[side]->steps > trial->fuel && trial->fuel < TRIAL_FUEL;
  bool is_too_long = false;
  for (Side side = 0; side < SIDE_ASSUME; side++)
    is_too_long |= machines[side]->end == END_BEYOND && machines[side]->flow->has_loops;
  trial->has_run_out |= is_too_long;
  trial->unsure |= !finding->by_choice && !may_end;
  trial->is_stuck |= !finding->by_choice && !may_end && !is_too_long;
  if (!trial->verdict.reason && !finding->by_choice && !may_end)
    trial_doubt(trial, arena_printf(trial->arena, "%s %s%s", finding->side, finding->why,
                                    stuck ? ", which is not modelled" : ""));
}

static bool note_admitted(Trial *trial, const Finding *finding) {
  const Machine *assume = trial->machines[SIDE_ASSUME];
  const bool admitted = finding->kind != FINDING_EXCLUDED && (!assume || assume->end == END_RETURNS);
  trial->admits_some |= admitted && !trial->machines[SIDE_HOST]->marks[MARK_EXCUSED];
  return admitted;
}

static void note_length(Trial *trial) {
  trial->unsure |= trial->machines[SIDE_HOST]->is_long || trial->machines[SIDE_DEVICE]->is_long;
}

/* A hint need hold only on the inputs that the claim is about. */
static bool is_misled(Trial *trial, const Input *input) {
  const Machine *host = trial->machines[SIDE_HOST], *device = trial->machines[SIDE_DEVICE];
  const bool binds = host->end != END_UNDEFINED && !host->marks[MARK_FAULT] && !host->marks[MARK_EXCUSED];
  if (!binds || (!host->misled && !device->misled))
    return false;
  trial->verdict.kind = VERDICT_MISLED;
  trial->verdict.spot = prove_spot_of(trial->arena, trial->claim, device->misled ? device->misled : host->misled);
  trial->verdict.counterexample = witness_of_input(trial, input);
  return true;
}

FindingKind trial_observe(Trial *trial, const Input *input) {
  const Finding finding = compare_input(trial, input);
  note_length(trial);
  note_admitted(trial, &finding);
  return finding.kind;
}

FindingKind trial_try(Trial *trial, const Input *input) {
  const Finding finding = compare_input(trial, input);
  const bool ran = end_is_known(trial->machines[SIDE_HOST]->end) && end_is_known(trial->machines[SIDE_DEVICE]->end);
  const bool is_admitted = note_admitted(trial, &finding);
  /* Made-up answers are evidence only if both sides asked for the same. */
  trial->verdict.inputs += is_admitted && ran && (finding.kind != FINDING_UNSURE || !trial->model.calls.count);
  if (finding.kind == FINDING_UNSURE)
    note_doubt(trial, &finding);
  if (is_admitted && is_misled(trial, input))
    return FINDING_DIFFERS;
  note_length(trial);
  if (finding.kind == FINDING_DIFFERS && !refute(trial, input)) {
    trial->unsure = trial->is_stuck = true;
    return FINDING_UNSURE;
  }
  if (trial->claim->has_ulp && trial->verdict.kind == VERDICT_REFUTED) {
    trial->verdict.worst_ulp = compare_machines(trial, input).distance;
    trial->verdict.worst = trial->verdict.counterexample;
  } else if (trial->claim->has_ulp && (finding.kind == FINDING_AGREES || finding.some_agree) &&
             (finding.distance > trial->verdict.worst_ulp || !trial->verdict.worst)) {
    trial->verdict.worst_ulp = finding.distance;
    trial->verdict.worst = witness_of(trial, input, &finding);
  }
  return finding.kind;
}

void trial_survey(Trial *trial, FindingKind (*look)(Trial *trial, const Input *input)) {
  Sampler sampler = sample_start(trial->arena, &trial->model, 1);
  const size_t count = trial->model.params.count || trial->model.calls.count ? FIRST_SAMPLES : 1;
  uint64_t steps = 0;
  for (size_t i = 0; i < count && steps < FIRST_STEPS && !trial_is_decided(trial); i++) {
    /* The input of all zeros goes first: a loop is likeliest to end on it. */
    const bool is_short = i % 2 && i < SHORT_LENGTHS && trial_needs_lengths(trial);
    look(trial, is_short ? sample_with_length(&sampler, i / 4) : i ? sample_next(&sampler) : &sampler.input);
    steps += trial_last_cost(trial);
  }
}
