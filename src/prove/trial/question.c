/* A claim as one condition over all its inputs, and the loop that every symbolic method runs on it. A loop is unrolled
 * as far as any input tried so far has taken it. The condition includes going further, so a bound that is too low
 * gives an input that shows it, never a proof. */
#include "prove/trial/trial.h"

#include "prove/sat/blast.h"

enum { MOST_PASSES = 2200 };

static size_t *bounds_of(const Trial *trial, Side side, size_t *passes) {
  const Flow *flow = trial->model.flows[side];
  size_t *bounds = NEW_ARRAY(trial->arena, size_t, flow->blocks.count);
  const size_t given = trial->claim->unroll ? (size_t)trial->claim->unroll + 1 : 0;
  for (size_t i = 0; i < flow->blocks.count; i++) {
    if (!flow->blocks.items[i].loop_end)
      continue;
    const size_t seen = trial->machines[side]->trips[i];
    bounds[i] = seen < MOST_PASSES ? seen + 1 : MOST_PASSES;
    bounds[i] = given > bounds[i] ? given : bounds[i];
    *passes += bounds[i];
  }
  return bounds;
}

static Term *keep_subnormals(const Term *old, Term *term, void *choices) {
  return table_get_at(choices, old) ? term_like(term, 0) : term;
}

/* Up to the first subnormal that it meets, the device computes as if it kept them all. So if it then meets none on any
 * input that binds it, flushing changes nothing. That is the usual case, and its choices would hide what the two sides
 * have in common. */
static void drop_idle_flushes(Trial *trial, Question *question) {
  enum { CONFLICTS = 3000 };
  Arena *arena = trial->arena;
  Table flushes = {0};
  Term *meets = term_bool(question->world.terms, false), *others = meets;
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; question->sides[side] && i < question->sides[side]->choices.count; i++) {
      const ChoiceTerms *choice = &question->sides[side]->choices.items[i];
      Term **kind = choice->step->note == FLUSH_NOTE ? &meets : &others;
      *kind = term_or(*kind, choice->when);
      if (kind == &meets)
        table_put_at(arena, &flushes, choice->value, &flushes);
    }
  Term *matters = term_rewrite(arena, term_and(meets, question->judgement.binds), keep_subnormals, &flushes);
  if (term_is(meets, 0) || blast_search(blast_start(arena, HIDES_SUMS), matters, CONFLICTS, NULL) != ANSWER_NONE)
    return;
  Judgement *judgement = &question->judgement;
  question->chooses = others;
  Term **const parts[] = {&question->chooses, &judgement->differs, &judgement->unsure, &judgement->distance};
  for (size_t i = 0; i < COUNT(parts) && *parts[i]; i++)
    *parts[i] = term_rewrite(arena, *parts[i], keep_subnormals, &flushes);
}

/* `wanted` has the world's settings. */
static Question *ask(Trial *trial, World wanted) {
  size_t passes = 0;
  const size_t *bounds[SIDE_COUNT] = {0};
  for (Side side = 0; side < SIDE_COUNT; side++)
    bounds[side] = trial->machines[side] ? bounds_of(trial, side, &passes) : NULL;
  const bool is_usual = !wanted.leaves_choices_open && !wanted.notes_reaches && !wanted.plan;
  if (is_usual && trial->question && trial->question->passes == passes &&
      trial->question->world.has_others == wanted.has_others)
    return trial->question;
  Question *question = NEW(trial->arena, Question);
  const Leaves params = trial->model.params;
  World *world = &question->world;
  *world = wanted;
  world->model = &trial->model;
  world->params = NEW_ARRAY(trial->arena, Term *, params.count);
  world->terms = NEW(trial->arena, Terms);
  world->terms->arena = trial->arena;
  for (size_t i = 0; i < params.count; i++)
    world->params[i] =
        term_variable(world->terms, params.items[i].kind == LEAF_POINTER ? ADDRESS_BITS : params.items[i].width);
  question->chooses = term_bool(world->terms, false);
  const Side leader = wanted.plan ? wanted.plan->leader : SIDE_DEVICE;
  const Side order[] = {SIDE_ASSUME, leader, leader == SIDE_HOST ? SIDE_DEVICE : SIDE_HOST};
  for (size_t i = 0; i < COUNT(order); i++) {
    const Side side = order[i];
    if (!bounds[side])
      continue;
    question->sides[side] =
        summary_unroll(world, side, bounds[side], side == SIDE_HOST ? question->sides[SIDE_DEVICE] : NULL);
    EACH (choice, question->sides[side]->choices)
      question->chooses = term_or(question->chooses, choice->when);
  }
  question->judgement = summary_judge(world, question->sides);
  if (trial->claim->flushes && !wanted.plan)
    drop_idle_flushes(trial, question);
  question->fails = term_or(question->judgement.differs, question->judgement.unsure);
  if (passes && !wanted.plan)
    question->fails = term_prune(question->fails);
  question->passes = passes;
  return question;
}

/* What a solver finds has to show in a run, where no other thread acts. */
static bool has_others(const Trial *trial) { return model_has_events(&trial->model) && trial_is_provable(trial); }

Question *question_of(Trial *trial) { return trial->question = ask(trial, (World){.has_others = has_others(trial)}); }
Question *question_with_reaches(Trial *trial) { return ask(trial, (World){.notes_reaches = true}); }

Question *question_with_open_choices(Trial *trial) {
  return ask(trial, (World){.leaves_choices_open = true, .has_others = has_others(trial)});
}

Question *question_with_leaps(Trial *trial, Plan *plan) {
  plan->leap = leap_loop;
  return ask(trial, (World){.plan = plan, .has_others = trial->model.is_concurrent});
}

Question question_over_models(Trial *trial, const Question *question) {
  Question over = *question;
  unsigned bits = 0;
  over.chooses = term_bool(question->world.terms, false);
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; question->sides[side] && i < question->sides[side]->choices.count; i++) {
      const ChoiceTerms *choice = &question->sides[side]->choices.items[i];
      if (choice->step->variant == CHOICE_MODEL)
        bits += term_width(choice->value);
      else
        over.chooses = term_or(over.chooses, choice->when);
    }
  if (!bits || bits > TRIAL_MODEL_BITS)
    return *question;
  Judgement *judgement = &over.judgement;
  Term **const parts[] = {&over.fails, &over.chooses, &judgement->differs, &judgement->unsure, &judgement->distance};
  EACH (choice, question->sides[SIDE_DEVICE]->choices)
    for (size_t i = 0; choice->step->variant == CHOICE_MODEL && i < COUNT(parts) && *parts[i]; i++)
      *parts[i] = term_greatest_over(trial->arena, *parts[i], choice->value);
  return over;
}

Input question_input(Trial *trial, const Question *question, const Bits *variables) {
  Arena *arena = trial->arena;
  Input input = {.args = arena_copy(arena, variables, trial->model.params.count * sizeof(Bits))};
  TermList roots = {0};
  PUSH(arena, roots, question->chooses);
  EACH (read, question->world.reads)
    PUSH(arena, roots, read->address);
  EACH (choice, question->sides[SIDE_DEVICE]->choices)
    PUSH(arena, roots, choice->when);
  EACH (call, question->sides[SIDE_DEVICE]->calls) {
    PUSH(arena, roots, call->when);
    EACH (answer, call->answers)
      PUSH(arena, roots, *answer);
  }
  const Bits *values = term_evaluate(arena, roots.items, roots.count, variables);
  for (size_t i = question->world.reads.count; i-- > 0;) {
    const MemoryRead *read = &question->world.reads.items[i];
    if (!read->era)
      PUSH(arena, input.memory,
           (MemoryByte){(uint64_t)values[read->address->id], (uint8_t)variables[read->value->prim.detail]});
  }
  EACH (choice, question->sides[SIDE_DEVICE]->choices)
    if (values[choice->when->id])
      PUSH(arena, input.choices, variables[choice->value->prim.detail]);
  EACH (call, question->sides[SIDE_DEVICE]->calls)
    for (size_t i = 0; values[call->when->id] && i < call->answers.count; i++)
      PUSH(arena, input.answers, values[call->answers.items[i]->id]);
  return input;
}

static void explain_choice(Trial *trial, const Input *input) {
  const Finding finding = compare_input(trial, input);
  if (finding.by_choice)
    trial_doubt(trial, arena_printf(trial->arena, "%s %s", finding.side, finding.why));
}

/* Stepping a bound up one pass at a time would take a search for each. */
static void leave_room(Trial *trial) {
  for (Side side = 0; side < SIDE_COUNT; side++)
    for (size_t i = 0; trial->machines[side] && i < trial->model.flows[side]->blocks.count; i++)
      trial->machines[side]->trips[i] += trial->machines[side]->trips[i] / 4;
}

bool question_pursue(Trial *trial, Search search) {
  for (unsigned round = 0;; round++) {
    const Question *question = question_of(trial);
    const bool proving = trial_is_provable(trial);
    Bits *variables = NEW_ARRAY(trial->arena, Bits, question->world.terms->variables);
    const Answer answer = search(trial, proving ? question->fails : question->judgement.differs, variables);
    /* `fails` has every input that differs or is in doubt. Without `proving` the search was for less, and shows
     * nothing. */
    if (answer == ANSWER_NONE && proving)
      trial->verdict.kind = VERDICT_PROVED;
    if (answer != ANSWER_FOUND)
      return false;
    const Input input = question_input(trial, question, variables);
    if (trial_try(trial, &input) == FINDING_DIFFERS)
      return false;
    if (round > 1)
      leave_room(trial);
    if (question_of(trial) != question || proving != trial_is_provable(trial))
      continue;
    if (!term_is(question->chooses, 0))
      explain_choice(trial, &input);
    if (trial->model.calls.count)
      trial_doubt(trial, "the sides may differ for some of what their unknown functions can do");
    if (question->world.has_others)
      trial_doubt(trial, "the sides may differ where another thread acts between their accesses");
    return true;
  }
}

bool question_uses(Trial *trial, unsigned traits) {
  return term_count_uses(trial->arena, question_of(trial)->fails, traits) > 0;
}
