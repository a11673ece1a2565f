/* The method that runs every input. Compiled vector code filters them, and the interpreter looks at those that
 * remain. Chunks are taken in a scattered order, so that the first few already tell how long the sweep will take,
 * and a fault in any region is met early.
 *
 * It proves only when every chunk is done and no input left a doubt. That relies on the filter passing over no input
 * on which the question holds, and so on LLVM's code generator and this processor. */
#include "prove/compiled/filter.h"
#include "prove/methods/methods.h"
#include "prove/sat/blast.h"

#include <pthread.h>

enum { ENUMERATED_BITS = 9, SWEPT_BITS = 36, CHUNKS_BITS = 14, SMALLEST_CHUNK_BITS = 6, MOST_THREADS = 256 };
#define REPORT_SECONDS 0.02

typedef struct {
  Trial *trial;
  Filter filter;
  unsigned chunk_bits;
  uint64_t all_chunks, chunks; /* of the second, those in the claim's part */
  atomic_uint_fast64_t taken, done, worst;
  atomic_bool stopped;
  pthread_mutex_t lock; /* of the trial */
  Input input;
} Sweep;

static void look_at(Sweep *sweep, uint64_t number) {
  Trial *trial = sweep->trial;
  pthread_mutex_lock(&sweep->lock);
  for (size_t i = 0; i < trial->model.params.count; i++) {
    sweep->input.args[i] = number & bits_mask(trial->model.params.items[i].width);
    number >>= trial->model.params.items[i].width;
  }
  const uint64_t inputs = trial->verdict.inputs;
  if (!sweep->stopped && trial_try(trial, &sweep->input) >= FINDING_UNSURE)
    sweep->stopped = true;
  trial->verdict.inputs = inputs;
  sweep->worst = trial->verdict.worst_ulp;
  pthread_mutex_unlock(&sweep->lock);
}

/* False when there is none left. */
CALLS_JIT static bool sweep_chunk(Sweep *sweep) {
  const uint64_t index = atomic_fetch_add(&sweep->taken, 1);
  if (index >= sweep->chunks)
    return false;
  const Claim *claim = sweep->trial->claim;
  const uint64_t dealt = claim->parts ? index * claim->parts + claim->part : index;
  const uint64_t first = (dealt * 0x9e3779b1U % sweep->all_chunks) << sweep->chunk_bits; /* odd, so a permutation */
  const uint64_t end = first + ((uint64_t)1 << sweep->chunk_bits);
  for (uint64_t at = first; at < end && !sweep->stopped; at += sweep->filter.lanes) {
    uint32_t lanes = 1;
    at = sweep->filter.run ? sweep->filter.run(NULL, at, end, sweep->worst, &lanes) : at;
    /* The error grows along a chunk as often as not, and then its last input raises the bar for all the others. */
    for (unsigned lane = sweep->filter.lanes; at < end && lane-- > 0;)
      if (lanes >> lane & 1)
        look_at(sweep, at + lane);
  }
  sweep->done += !sweep->stopped;
  return !sweep->stopped;
}

static void *help(void *sweep) {
  while (sweep_chunk(sweep))
    continue;
  return NULL;
}

/* Where some inputs cannot be run, the filter passes over those too, and nothing tells how many it ran. */
static void count_inputs(Sweep *sweep) {
  Verdict *verdict = &sweep->trial->verdict;
  const uint64_t swept = sweep->done << sweep->chunk_bits;
  if (!sweep->trial->unsure && (swept > verdict->inputs || sweep->done == sweep->chunks))
    verdict->inputs = swept;
}

static void report_pace(Sweep *sweep, double spent) {
  Trial *trial = sweep->trial;
  pthread_mutex_lock(&sweep->lock);
  const uint64_t done = sweep->done;
  count_inputs(sweep);
  trial->sweep_seconds = spent / (double)done * (double)(sweep->chunks - done);
  trial_report(trial, &trial->verdict);
  pthread_mutex_unlock(&sweep->lock);
}

static void sweep_all(Trial *trial, Filter filter, bool reports) {
  const unsigned bits = (unsigned)filter_input_bits(&trial->model);
  Sweep sweep = {trial, filter, bits, .lock = PTHREAD_MUTEX_INITIALIZER, .worst = trial->verdict.worst_ulp};
  if (bits > SMALLEST_CHUNK_BITS)
    sweep.chunk_bits = bits > CHUNKS_BITS + SMALLEST_CHUNK_BITS ? bits - CHUNKS_BITS : SMALLEST_CHUNK_BITS;
  sweep.all_chunks = sweep.chunks = (uint64_t)1 << (bits - sweep.chunk_bits);
  if (trial->claim->parts)
    sweep.chunks = (sweep.all_chunks + trial->claim->parts - 1 - trial->claim->part) / trial->claim->parts;
  sweep.input.args = NEW_ARRAY(trial->arena, Bits, trial->model.params.count);
  pthread_t threads[MOST_THREADS];
  size_t helpers = 0;
  const double start = child_processor_seconds(NULL);
  for (double due = REPORT_SECONDS; sweep_chunk(&sweep);) {
    const double spent = reports ? child_processor_seconds(NULL) - start : 0;
    if (spent < due)
      continue;
    due = spent + (spent < 1 ? REPORT_SECONDS : 10 * REPORT_SECONDS);
    report_pace(&sweep, spent);
    while (filter.run && helpers + 1 < trial_processors(trial) && helpers < MOST_THREADS &&
           pthread_create(&threads[helpers], NULL, help, &sweep) == 0)
      helpers++;
  }
  while (helpers)
    pthread_join(threads[--helpers], NULL);
  trial->sweep_seconds = 0;
  count_inputs(&sweep);
  if (sweep.done == sweep.chunks && trial_is_provable(trial))
    trial->verdict.kind = VERDICT_PROVED;
}

static bool is_tiny(Trial *trial) {
  const uint64_t steps = trial->machines[SIDE_HOST]->steps + trial->machines[SIDE_DEVICE]->steps;
  return filter_input_bits(&trial->model) <= ENUMERATED_BITS && !trial->unsure && steps < 10000;
}

static void enumerate(Trial *trial) {
  if (is_tiny(trial))
    sweep_all(trial, (Filter){.lanes = 1}, false);
}

static bool is_countable(Trial *trial) {
  return filter_input_bits(&trial->model) <= SWEPT_BITS && (trial->verdict.inputs || !trial->unsure);
}

/* Inputs on which a side makes a choice are few as a rule, NaNs and zeros, and then easy for the solver. Where it is
 * not easy, the goal counts as possible. */
static bool is_possible(Trial *trial, Term *goal) {
  enum { CONFLICTS = 3000 };
  return blast_search(blast_start(trial->arena, HIDES_PRODUCTS), goal, CONFLICTS, NULL) != ANSWER_NONE &&
         blast_search(blast_start(trial->arena, HIDES_LEAST), goal, CONFLICTS, NULL) != ANSWER_NONE;
}

static void sweep(Trial *trial) {
  const Question *whole = question_of(trial);
  const Question over = question_over_models(trial, whole), *question = &over;
  /* An input that cannot be run ends the sweep, or it would be counted as tested. */
  const Judgement *judgement = &question->judgement;
  Term *wanted = trial_is_provable(trial) ? question->fails : term_or(judgement->differs, judgement->unsure);
  /* The filter takes each choice that is left as 0. That is enough if the solver shows that no input with such a choice
   * fails; if it does not, the interpreter gets those inputs. */
  if (trial_is_provable(trial) && is_possible(trial, term_and(whole->fails, question->chooses)))
    wanted = term_or(wanted, question->chooses);
  const bool fills_vectors = filter_input_bits(&trial->model) >= SMALLEST_CHUNK_BITS;
  sweep_all(trial, fills_vectors ? filter_compile(trial->arena, question, wanted, true) : (Filter){.lanes = 1}, true);
}

const Method METHOD_EXHAUSTIVE = {"exhaustive",  enumerate,  is_countable,         sweep,
                                  .delay = 0.02, .share = 3, .counts_inputs = true};
