/* States for guesses to fit. They come from the question's own terms, run a round at a time. */
#include "prove/execute/sample.h"
#include "prove/induction/induction.h"

enum { INPUTS = 400, MOST_ROUNDS = 300, MOST_STATES = 1500, WORK = 12000000, FIRST_STATES = 16 };

Evaluator states_evaluator(Arena *arena, TermList roots) {
  const TermList terms = term_closure(arena, roots.items, roots.count);
  return (Evaluator){terms, NEW_ARRAY(arena, Bits, terms.count ? terms.items[terms.count - 1]->id + 1 : 0)};
}

void states_evaluate(const Evaluator *evaluator, const Bits *state) {
  term_evaluate_all(evaluator->terms, evaluator->values, state);
}

typedef struct {
  Induction *induction;
  Sampler sampler;
  Bits *state;
  size_t work;
} Run;

/* Choices stay 0. What is loaded is noise, which is sometimes 0, so that a search through it ends. */
static void fill_memory(Run *run, size_t first_variable) {
  const Question *question = run->induction->question;
  const bool is_zero = !(sample_random(&run->sampler) % 32);
  TermList loaded = {0};
  Arena scratch = arena_make(run->induction->arena->heap);
  EACH (read, question->world.reads)
    PUSH(&scratch, loaded, read->value);
  EACH (event, question->sides[SIDE_DEVICE]->events)
    if (event->step->variant == EVENT_LOAD && event->value->prim.op == P_VARIABLE)
      PUSH(&scratch, loaded, event->value);
  EACH (variable, loaded)
    if ((*variable)->prim.detail >= first_variable)
      run->state[(*variable)->prim.detail] = is_zero ? 0
                                                     : sample_random(&run->sampler) & term_most(*variable) &
                                                           (term_width(*variable) == 9 ? 0xff : ~(Bits)0);
  arena_free(&scratch);
}

static void keep(const Run *run, States *states) {
  const Induction *induction = run->induction;
  if (states->count < MOST_STATES)
    PUSH(induction->arena, *states,
         arena_copy(induction->arena, run->state, induction->terms->variables * sizeof(Bits)));
}

static Evaluator evaluator_of(const Induction *induction, const Loop *loop) {
  TermList roots = {0};
  PUSH(induction->arena, roots, loop->makes[0]);
  PUSH(induction->arena, roots, loop->makes[1]);
  EACH (slot, loop->slots) {
    PUSH(induction->arena, roots, slot->first);
    PUSH(induction->arena, roots, slot->next);
  }
  return states_evaluator(induction->arena, roots);
}

/* Leaves the state a round from the loop's end, if it gets there. */
static void run_loop(Run *run, Loop *loop, const Evaluator *evaluator, size_t most_rounds) {
  const Bits *values = evaluator->values;
  const size_t moved = loop->stretch->moved->prim.detail;
  states_evaluate(evaluator, run->state);
  run->work += evaluator->terms.count;
  for (size_t round = 0; round < most_rounds && values[loop->makes[round > 0]->id]; round++) {
    EACH (slot, loop->slots)
      run->state[slot->any->prim.detail] = values[(round ? slot->next : slot->first)->id];
    run->state[moved] = 1;
    if (round)
      fill_memory(run, moved);
    states_evaluate(evaluator, run->state);
    run->work += evaluator->terms.count;
    if (!values[loop->makes[0]->id])
      return;
    const bool is_last = !values[loop->makes[1]->id];
    if (is_last)
      keep(run, &loop->lasts);
    if (is_last || !round || !(sample_random(&run->sampler) % (round < 4 ? 2 : 16)))
      keep(run, &loop->states);
  }
}

void states_collect(Induction *induction) {
  Arena *arena = induction->arena;
  const Model *model = &induction->trial->model;
  Run run = {induction, sample_start(arena, model, 7), .state = NEW_ARRAY(arena, Bits, induction->terms->variables)};
  Term *binds = induction->question->judgement.binds;
  const Evaluator binding = states_evaluator(arena, (TermList){&binds, 1, 1});
  Evaluator *evaluators = NEW_ARRAY(arena, Evaluator, induction->loops.count);
  for (size_t i = 0; i < induction->loops.count; i++)
    evaluators[i] = evaluator_of(induction, &induction->loops.items[i]);
  for (size_t input = 0; input < INPUTS && run.work < WORK; input++) {
    const Input *sample = input % 3 ? sample_next(&run.sampler) : sample_with_length(&run.sampler, input % 150);
    memset(run.state, 0, induction->terms->variables * sizeof(Bits));
    memcpy(run.state, sample->args, model->params.count * sizeof(Bits));
    fill_memory(&run, 0);
    states_evaluate(&binding, run.state);
    run.work += binding.terms.count;
    for (size_t i = 0; binding.values[binds->id] && i < induction->loops.count; i++) {
      const size_t affordable = WORK / 60 / evaluators[i].terms.count + 4;
      run_loop(&run, &induction->loops.items[i], &evaluators[i], affordable < MOST_ROUNDS ? affordable : MOST_ROUNDS);
    }
  }
}

/* Most guesses fail at once, so the rest of the states are tried on fewer terms. */
Guesses states_filter(Arena *arena, Guesses guesses, States states) {
  for (size_t stride = states.count / FIRST_STATES + 1;; stride = 1) {
    Arena scratch = arena_make(arena->heap);
    TermList roots = {0};
    EACH (guess, guesses)
      PUSH(&scratch, roots, guess->holds);
    const Evaluator evaluator = states_evaluator(&scratch, roots);
    for (size_t i = 0; i < states.count && guesses.count; i += stride) {
      size_t kept = 0;
      states_evaluate(&evaluator, states.items[i]);
      EACH (guess, guesses)
        if (evaluator.values[guess->holds->id])
          guesses.items[kept++] = *guess;
      guesses.count = kept;
    }
    arena_free(&scratch);
    if (stride == 1)
      return guesses;
  }
}
