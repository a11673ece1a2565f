/* Which loops to leap over, and which go in step. A loop that stays short is unrolled, as a tail is. Any plan is sound.
 */
#include "prove/execute/sample.h"
#include "prove/induction/induction.h"

enum { LONG = 20, SHORT = 6, SAMPLES = 200, STEPS = 3000000, MOST_RATIO = 64, MOST_UNROLLED = 65, MOST_LOOPS = 8 };

typedef VEC(size_t) Heads;

typedef struct {
  Trial *trial;
  size_t most_short; /* the passes of a loop that is unrolled */
  bool *is_long[SIDE_ASSUME];
  VEC(Cut) pairs; /* with the passes of their longest run, at first */
} Survey;

/* Those of the last run, but for any within another. */
static Heads long_loops(Survey *survey, Side side) {
  const Machine *machine = survey->trial->machines[side];
  Heads heads = {0};
  for (size_t at = 0; at < machine->flow->blocks.count; at++)
    if (machine->most_passes[at] > survey->most_short) {
      PUSH(survey->trial->arena, heads, at);
      survey->is_long[side][at] = true;
      at = machine->flow->blocks.items[at].loop_end - 1;
    }
  return heads;
}

static void note_pair(Survey *survey, size_t host, size_t device) {
  Machine *const *machines = survey->trial->machines;
  const Cut pair = {{host, device},
                    .passes = {machines[SIDE_HOST]->most_passes[host], machines[SIDE_DEVICE]->most_passes[device]}};
  EACH (old, survey->pairs)
    if (old->heads[SIDE_HOST] == host && old->heads[SIDE_DEVICE] == device) {
      *old = pair.passes[SIDE_DEVICE] > old->passes[SIDE_DEVICE] ? pair : *old;
      return;
    }
  PUSH(survey->trial->arena, survey->pairs, pair);
}

static void survey_input(Survey *survey, const Input *input) {
  Machine *const *machines = survey->trial->machines;
  if (trial_observe(survey->trial, input) == FINDING_EXCLUDED || machines[SIDE_HOST]->end == END_UNDEFINED)
    return;
  const Heads hosts = long_loops(survey, SIDE_HOST), devices = long_loops(survey, SIDE_DEVICE);
  const bool ended = end_is_known(machines[SIDE_HOST]->end) && end_is_known(machines[SIDE_DEVICE]->end);
  for (size_t i = 0; ended && hosts.count == devices.count && i < hosts.count; i++)
    note_pair(survey, hosts.items[i], devices.items[i]);
}

static Survey survey_runs(Trial *trial, size_t most_short) {
  Survey survey = {trial, .most_short = most_short};
  for (Side side = 0; side < SIDE_ASSUME; side++)
    survey.is_long[side] = NEW_ARRAY(trial->arena, bool, trial->model.flows[side]->blocks.count);
  Sampler sampler = sample_start(trial->arena, &trial->model, 6);
  const uint64_t fuel = trial->fuel;
  trial->fuel = 4 * (uint64_t)TRIAL_FIRST_FUEL;
  for (uint64_t i = 0, steps = 0; i < SAMPLES && steps < STEPS; i++) {
    survey_input(&survey, i % 8 == 7 ? sample_next(&sampler) : sample_with_length(&sampler, 100U << i % 4));
    steps += trial_last_cost(trial);
  }
  trial->fuel = fuel;
  for (Side side = 0; side < SIDE_ASSUME; side++)
    for (size_t at = 0; at < trial->model.flows[side]->blocks.count; at++) {
      const Flow *flow = trial->model.flows[side];
      /* A retry is short in a run, where no other thread acts. */
      const bool retries =
          side == SIDE_DEVICE && flow->blocks.items[at].loop_end && loop_has_step(flow, at, STEP_EVENT, EVENT_LOAD);
      survey.is_long[side][at] |= trial->machines[side]->trips[at] > most_short || retries;
    }
  return survey;
}

/* The side that does more in a pass makes one in a round. False if the runs show no whole ratio. */
static bool find_ratio(const Model *model, Cut *pair) {
  const Side slower = pair->passes[SIDE_HOST] >= pair->passes[SIDE_DEVICE] ? SIDE_HOST : SIDE_DEVICE;
  const size_t more = pair->passes[slower], fewer = pair->passes[!slower];
  const size_t ratio = (more + fewer / 2) / fewer;
  const size_t power = (size_t)1 << (bits_length(ratio + ratio / 3) - 1);
  /* A long tail makes sixteen look like fifteen. */
  pair->passes[slower] = ratio > 8 ? power : ratio;
  pair->passes[!slower] = 1;
  for (Side side = 0; side < SIDE_ASSUME; side++) {
    pair->writes |= loop_has_step(model->flows[side], pair->heads[side], STEP_TOUCH, TOUCH_WRITE);
    pair->reads |= loop_has_step(model->flows[side], pair->heads[side], STEP_TOUCH, TOUCH_READ);
  }
  return ratio <= MOST_RATIO;
}

static bool has_loop(const Plan *plan, Side side, size_t head) {
  EACH (cut, plan->cuts)
    if (cut->heads[side] == head)
      return true;
  return false;
}

static void add_single_loops(const Survey *survey, Plan *plan) {
  for (Side side = 0; side < SIDE_ASSUME; side++)
    for (size_t at = 0; at < survey->trial->model.flows[side]->blocks.count; at++)
      if (survey->is_long[side][at] && !has_loop(plan, side, at)) {
        Cut cut = {0};
        cut.heads[side] = at;
        cut.passes[side] = 1;
        PUSH(survey->trial->arena, plan->cuts, cut);
      }
}

static Plan plan_in_step(const Survey *survey) {
  Plan plan = {.leader = SIDE_DEVICE};
  EACH (found, survey->pairs) {
    Cut pair = *found;
    if (!find_ratio(&survey->trial->model, &pair))
      continue;
    if (pair.passes[SIDE_DEVICE] > 1 || has_loop(&plan, SIDE_DEVICE, pair.heads[SIDE_DEVICE]))
      plan.leader = SIDE_HOST;
    PUSH(survey->trial->arena, plan.cuts, pair);
  }
  return plan;
}

/* Short loops that make the operands ready for a long one have invariants that no guess finds, and can be unrolled. */
static Plan longest_alone(const Trial *trial, const Plan *singles) {
  const Cut *longest = NULL;
  size_t most = 0, others = 0;
  EACH (cut, singles->cuts) {
    const Side side = cut->heads[SIDE_HOST] ? SIDE_HOST : SIDE_DEVICE;
    const size_t trips = trial->machines[side]->trips[cut->heads[side]];
    const size_t lesser = trips >= most ? most : trips;
    others = lesser > others ? lesser : others;
    longest = trips >= most ? cut : longest;
    most = trips >= most ? trips : most;
  }
  Plan plan = {.leader = SIDE_DEVICE};
  if (others && others <= MOST_UNROLLED)
    PUSH(trial->arena, plan.cuts, *longest);
  return plan;
}

static Plans plans_for(Trial *trial, size_t most_short) {
  const Survey survey = survey_runs(trial, most_short);
  Plan both[] = {plan_in_step(&survey), {.leader = SIDE_DEVICE}};
  Plans plans = {0};
  for (size_t i = !both[0].cuts.count; i < COUNT(both); i++)
    add_single_loops(&survey, &both[i]);
  const Plan alone = longest_alone(trial, &both[1]);
  if (alone.cuts.count && !both[0].cuts.count)
    PUSH(trial->arena, plans, alone);
  for (size_t peeled = 0; peeled < 2; peeled++)
    for (size_t i = 0; i < COUNT(both); i++) {
      both[i].peeled = peeled;
      if (both[i].cuts.count && both[i].cuts.count <= MOST_LOOPS)
        PUSH(trial->arena, plans, both[i]);
    }
  return plans;
}

/* A division of 32 bits that is unrolled four times has only eight passes, and is no easier for that. */
Plans planning_find(Trial *trial) {
  const Plans plans = plans_for(trial, LONG);
  return plans.count ? plans : plans_for(trial, SHORT);
}
