/* The method that runs inputs which are likely to show a difference: a few at once, and then a long stream.
 *
 * It can only refute. What it has run is the evidence for `tested`. */
#include "prove/methods/methods.h"

#include "prove/compiled/filter.h"
#include "prove/execute/sample.h"

enum { BATCH = 1024 };
#define MOST_SAMPLES 50e6
#define REPORT_SECONDS 0.02

static void sample_briefly(Trial *trial) { trial_survey(trial, trial_try); }

CALLS_JIT static void sample_batch(Trial *trial, Sampler *sampler, Filter filter, Bits *args) {
  const size_t count = trial->model.params.count;
  if (!filter.run) {
    for (size_t i = 0; i < BATCH / 16 && !trial_is_decided(trial); i++) {
      trial->fuel = i + 1 < BATCH / 16 || sampler->state % 8 ? TRIAL_FIRST_FUEL : TRIAL_FUEL; /* few may take long */
      const bool is_short = trial_needs_lengths(trial) && i % 16;
      trial_try(trial, is_short ? sample_with_length(sampler, sample_random(sampler) % 24) : sample_next(sampler));
    }
    trial->fuel = TRIAL_FIRST_FUEL;
    return;
  }
  for (size_t i = 0; i < BATCH; i++)
    memcpy(args + i * count, sample_next(sampler)->args, count * sizeof *args);
  const uint64_t inputs = trial->verdict.inputs;
  for (uint64_t at = 0; at < BATCH; at += filter.lanes) {
    uint32_t lanes = 0;
    at = filter.run(args, at, BATCH, trial->verdict.worst_ulp, &lanes);
    for (unsigned lane = 0; lanes >> lane && !trial_is_decided(trial); lane++)
      if (lanes >> lane & 1)
        trial_try(trial, &(Input){.args = args + (at + lane) * count});
  }
  trial->verdict.inputs = inputs + BATCH;
}

/* Each length gets about as much time as all that are shorter, and the longest have a few inputs whatever they take. */
static void sample_lengths(Trial *trial, Sampler *sampler) {
  enum { LONGEST_POWER = 16, STEPS = 1500000, FEWEST = 4, MOST = 400, STEPS_PER_ELEMENT = 400 };
  for (unsigned power = 0; power <= LONGEST_POWER; power += power < 8 ? 1 : 4) {
    uint64_t steps = 0, ended = 0;
    trial->fuel = TRIAL_FIRST_FUEL + ((uint64_t)STEPS_PER_ELEMENT << power);
    for (size_t i = 0; i < MOST && (steps < STEPS || (ended < FEWEST && i < 8 * FEWEST)) && !trial_is_decided(trial);
         i++) {
      trial_try(trial, sample_with_length(sampler, (uint64_t)1 << power));
      steps += trial_last_cost(trial);
      const Machine *host = trial->machines[SIDE_HOST], *device = trial->machines[SIDE_DEVICE];
      ended += end_is_known(host->end) && !host->marks[MARK_FAULT] && (host->steps + device->steps) >> power;
    }
    trial_report(trial, &trial->verdict);
  }
}

/* The interpreter goes first, as most faults that sampling finds at all are found before code could be compiled. It
 * also keeps on where the filter would count inputs that are not run. */
static void sample_at_length(Trial *trial) {
  Sampler sampler = sample_start(trial->arena, &trial->model, 2);
  Bits *args = NEW_ARRAY(trial->arena, Bits, BATCH * trial->model.params.count);
  Filter filter = {.lanes = 1};
  bool compiled = false;
  if (trial_needs_lengths(trial)) {
    sample_lengths(trial, &sampler);
    buffers_try(trial, trial->timeout / 20);
  }
  const double start = child_processor_seconds(NULL);
  const double budget = (trial->timeout - trial->spent) / 8;
  for (double due = 0; !trial_is_decided(trial) && (double)trial->verdict.inputs < MOST_SAMPLES;) {
    sample_batch(trial, &sampler, filter, args);
    const double spent = child_processor_seconds(NULL) - start;
    if (spent > (trial->verdict.inputs || !trial->unsure ? budget : REPORT_SECONDS))
      return;
    if (spent < due)
      continue;
    trial_report(trial, &trial->verdict);
    if (due > 0 && !compiled && !trial->unsure) {
      const Question question = question_over_models(trial, question_of(trial));
      filter = filter_compile(trial->arena, &question, term_or(question.fails, question.chooses), false);
      compiled = true;
    }
    due = spent + REPORT_SECONDS;
  }
}

static bool has_many_inputs(Trial *trial) { return filter_input_bits(&trial->model) > 20; }

const Method METHOD_SAMPLING = {"sampling",       sample_briefly, has_many_inputs,
                                sample_at_length, .delay = 0.03,  .share = 0.5};
