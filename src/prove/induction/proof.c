/* The steps of a proof by induction. It rests on this.
 *
 * Take any real run. At each stretch, either it makes no round, and `moved` is false; or else set the variables to its
 * state before some round that it makes. Then the question's terms show the real run from there. The invariants hold of
 * the first such state, and of each that follows one of which they hold, so they hold of all. No round goes wrong. The
 * rounds end, or else the host's do not, which frees the device. So some state is the last, and the claim is asked of
 * it.
 *
 * A stretch is taken after those that come before it on its sides, and may assume that they are at their last states.
 */
#include "prove/induction/induction.h"
#include "prove/sat/blast.h"
#include "prove/term/soft_float.h"

enum { MOST_SPLIT = 3, MOST_LOOPS = 8, FEW_ROUNDINGS = 6 };

static Term *truth(const Induction *induction, bool value) { return term_bool(induction->terms, value); }

/* ---- What may be assumed ---- */

static Term *all_of(const Induction *induction, Guesses guesses) {
  Term *all = truth(induction, true);
  EACH (guess, guesses)
    all = term_and(all, guess->holds);
  return all;
}

/* Where it has not moved, nothing depends on a loop's variables, so its equations may be put in all the same. A product
 * would hide from a quotient what it is taken of. */
static Query assuming(const Induction *induction, Query query, const Loop *loop, Guesses guesses) {
  query = query_copy(induction, query_with(query, term_implies(loop->stretch->moved,
                                                               term_and(loop->makes[0], all_of(induction, guesses)))));
  const Term *counter = loop->cases.count ? loop->cases.items[0].state.items[0].part : NULL;
  EACH (guess, guesses) {
    const bool hides = guess->is_hard && term_count_uses(induction->arena, induction->fails, PRIM_DIVISION) &&
                       !term_count_uses(induction->arena, guess->holds, PRIM_SCALED);
    if (guess->defines.part && guess->defines.part != counter && !hides)
      PUSH(induction->arena, query.equations, guess->defines);
  }
  return query;
}

static Query assuming_last(const Induction *induction, Query query, const Loop *loop) {
  return query_with(assuming(induction, query, loop, loop->invariants),
                    term_not(term_and(loop->makes[0], loop->makes[1])));
}

static Query context_of(const Induction *induction, const Loop *loop) {
  Query query = {.goal = induction->question->judgement.binds};
  const Summary *assume = induction->question->sides[SIDE_ASSUME];
  if (assume) /* such an input may be admitted too, so no invariant may rule it out */
    query.goal = term_or(query.goal, term_or(assume->ends[END_STUCK], assume->ends[END_BEYOND]));
  EACH (other, induction->loops)
    if (loop_leads_to(other, loop))
      query = assuming_last(induction, query, other);
    else if (other != loop) /* the run is then cut short there, after all that matters here */
      query = query_fixing(induction, query, other->stretch->moved, truth(induction, false));
  return query;
}

static Query at_first(const Induction *induction, const Loop *loop) {
  Query query = query_fixing(induction, context_of(induction, loop), loop->stretch->moved, truth(induction, false));
  EACH (slot, loop->slots)
    PUSH(induction->arena, query.equations, {slot->any, slot->first});
  return query;
}

static Term *is_reached(const Induction *induction, const Loop *loop) {
  Term *reached = truth(induction, true);
  for (Side side = 0; side < SIDE_ASSUME; side++)
    reached = loop->stretch->ranks[side] ? term_and(reached, loop->stretch->visits[side][BEFORE_LEAP].when) : reached;
  return reached;
}

/* Where the loop is reached. The way there is left out, since it is mostly of no interest to a round. */
static bool is_impossible_there(const Induction *induction, const Loop *loop, Query query, bool may_search) {
  const TermList path = term_conjuncts(induction->arena, is_reached(induction, loop));
  query = query_copy(induction, query);
  EACH (step, path) {
    const bool is_negated = (*step)->prim.op == P_NOT;
    PUSH(induction->arena, query.equations, {is_negated ? (*step)->in[0] : *step, truth(induction, !is_negated)});
  }
  return query_is_impossible_locally(induction, query, loop->hand, may_search);
}

static Query at_start(const Induction *induction, const Loop *loop) {
  return query_with(at_first(induction, loop), loop->makes[0]);
}

static Query in_round(const Induction *induction, const Loop *loop, Guesses guesses) {
  return assuming(induction,
                  query_fixing(induction, context_of(induction, loop), loop->stretch->moved, truth(induction, true)),
                  loop, guesses);
}

/* The case's equations come first, so that they count. */
static Query in_case(const Induction *induction, Query query, const Case *each) {
  Query within = query_copy(induction, (Query){term_and(query.goal, term_and(each->holds, each->facts)), each->state});
  EACH (equation, query.equations)
    PUSH(induction->arena, within.equations, *equation);
  return within;
}

static bool is_impossible_in_each_case(const Induction *induction, const Loop *loop, Query query) {
  if (query_is_impossible(induction, query))
    return true;
  EACH (each, loop->cases)
    if (!query_is_impossible(induction, in_case(induction, query, each)))
      return false;
  return loop->cases.count;
}

/* ---- Keeping what is inductive ---- */

/* Drops some of the guesses from `first` on that can fail. True if none can. */
static bool drop_failing(const Induction *induction, Query query, Guesses *guesses, size_t first, bool is_next) {
  Arena *arena = induction->arena;
  Term *some = truth(induction, false), *told = truth(induction, true);
  TermList flags = {0};
  for (size_t i = first; i < guesses->count; i++) {
    Term *holds = is_next ? guesses->items[i].holds_next : guesses->items[i].holds;
    PUSH(arena, flags, term_variable(induction->terms, 1));
    some = term_or(some, term_not(holds));
    told = term_and(told, term_eq(flags.items[i - first], holds));
  }
  Bits *variables = NEW_ARRAY(arena, Bits, induction->terms->variables);
  const bool are_hard = first < guesses->count && guesses->items[first].is_hard;
  const Answer answer =
      are_hard ? ANSWER_UNKNOWN : query_ask_briefly(induction, query_with(query, term_and(some, told)), variables);
  size_t kept = first;
  for (size_t i = first; answer != ANSWER_NONE && i < guesses->count; i++) {
    const Guess guess = guesses->items[i];
    if (answer == ANSWER_FOUND
            ? variables[flags.items[i - first]->prim.detail] != 0
            : query_is_impossible(induction, query_with(query, term_not(is_next ? guess.holds_next : guess.holds))))
      guesses->items[kept++] = guess;
  }
  const bool all_hold = answer == ANSWER_NONE || (kept == guesses->count && answer == ANSWER_UNKNOWN);
  /* A solution always has one that fails. If it seems to have none, none is kept. */
  guesses->count = all_hold ? guesses->count : kept < guesses->count ? kept : first;
  return all_hold;
}

/* Equations are quick to show, and with them put in, many of the others come to the same. */
typedef enum { STAGE_EQUATIONS, STAGE_OTHERS, STAGE_HARD } Stage;

/* Adds the guesses of a stage that are inductive, given the invariants so far. */
static void add_invariants(const Induction *induction, Loop *loop, Guesses guesses, Stage stage) {
  Guesses *all = &loop->invariants;
  const size_t first = all->count;
  const bool are_hard = stage == STAGE_HARD;
  Restater advancer = guess_advancer(induction, loop);
  Arena scratch = arena_make(induction->arena->heap);
  Restater known = restate_anew(&scratch, induction->terms, in_round(induction, loop, *all).equations);
  Table seen = {0};
  EACH (guess, guesses) {
    Term *form = guess->is_hard == are_hard && (stage != STAGE_EQUATIONS || guess->defines.part)
                     ? restate(&known, guess->holds)
                     : NULL;
    if (!form || term_is(form, 1) || table_get_at(&seen, form))
      continue;
    if (!guess->holds_next && !loop_keeps(induction, loop, guess->holds, true))
      continue;
    table_put_at(&scratch, &seen, form, guess);
    guess->holds_next = guess->holds_next ? guess->holds_next : restate(&advancer, guess->holds);
    PUSH(induction->arena, *all, *guess);
  }
  arena_free(&scratch);
  while (!drop_failing(induction, at_start(induction, loop), all, first, false) && !are_hard)
    continue;
  while (!drop_failing(induction, query_with(in_round(induction, loop, *all), loop->makes[1]), all, first, true))
    continue;
}

/* Fixing a sum to a constant fixes what it is a constant more than, which is the term that others share. */
static Query with_value(const Induction *induction, Query query, Term *term, Term *value) {
  const bool has_offset = term->prim.op == P_ADD && term_is_constant(term->in[1]);
  if (term_is_constant(term) == term_is_constant(value))
    return query_with(query, term_eq(term, value));
  if (term_is_constant(term))
    return with_value(induction, query, value, term);
  return query_fixing(induction, query, has_offset ? term->in[0] : term,
                      has_offset ? term_sub(value, term->in[1]) : value);
}

static const Slot *counter_slot(const Loop *loop) {
  const Slot *slot = loop->slots.items;
  while (slot->any != loop->cases.items[0].state.items[0].part)
    slot++;
  return slot;
}

/* Those above any at which the loop can start. */
static void drop_unmet_cases(const Induction *induction, Loop *loop) {
  while (loop->cases.count) {
    const Case *top = &loop->cases.items[loop->cases.count - 1];
    if (query_ask_briefly(
            induction,
            with_value(induction, at_start(induction, loop), counter_slot(loop)->first, top->state.items[0].value),
            NULL) != ANSWER_NONE)
      return;
    loop->cases.count--;
  }
}

/* NULL if no round follows it. */
static const Case *case_after(const Loop *loop, const Case *each) {
  return (size_t)(each - loop->cases.items) >= loop->stride ? each - loop->stride : NULL;
}

static bool is_lasting(const Induction *induction, const Loop *loop, const Case *each) {
  bool lasts = loop_keeps(induction, loop, each->holds, true);
  EACH (equation, each->state)
    lasts = lasts && loop_keeps(induction, loop, equation->value, false);
  return lasts;
}

static bool cases_are_inductive(const Induction *induction, const Loop *loop) {
  const Query start = at_start(induction, loop);
  const Query round = query_with(in_round(induction, loop, loop->invariants), loop->makes[1]);
  /* A case says all that matters, and the bounds would only be in the way. */
  const Query bare = {loop->makes[1], round.equations};
  Restater advancer = guess_advancer(induction, loop);
  Term *counter = loop->cases.items[0].state.items[0].part, *first = counter_slot(loop)->first,
       *elsewhere = truth(induction, true);
  EACH (each, loop->cases) {
    if (!is_lasting(induction, loop, each))
      return false;
    Term *value = each->state.items[0].value;
    Term *goes_on =
        case_after(loop, each) ? restate(&advancer, case_after(loop, each)->holds) : truth(induction, false);
    elsewhere = term_unless(elsewhere, term_eq(counter, value));
    if (!is_impossible_there(induction, loop, query_with(in_case(induction, bare, each), term_not(goes_on)), true) &&
        !query_is_impossible(induction, query_with(in_case(induction, round, each), term_not(goes_on))))
      return false;
    const Query starts_wrong =
        query_with(with_value(induction, start, first, value), term_unless(each->first_facts, each->holds));
    if (!query_is_impossible(induction, starts_wrong))
      return false;
  }
  return query_is_impossible(induction, query_with(start, elsewhere));
}

/* In step with the host's, the device's rounds end if those do. Each case leads to a lower one. */
static bool rounds_end(const Induction *induction, const Loop *loop) {
  if (loop->stretch->cut->heads[SIDE_HOST] || loop->cases.count)
    return true;
  const Query round = query_with(in_round(induction, loop, loop->invariants), loop->makes[1]);
  if (induction->trial->model.is_concurrent &&
      query_is_impossible(induction, query_with(round, term_not(rounds_are_contended(induction, loop)))))
    return true;
  const Guesses measures = guess_measures(induction, loop);
  EACH (measure, measures)
    if (query_is_impossible(induction, query_with(round, term_not(measure->holds))))
      return true;
  return false;
}

static void find_last_count(const Induction *induction, Loop *loop) {
  const Guesses guesses = guess_last_count(induction, loop);
  const Query last = query_with(in_round(induction, loop, loop->invariants), term_not(loop->makes[1]));
  for (size_t i = 0; i < guesses.count && !loop->at_end.count; i++)
    if (query_ask_briefly(induction, query_with(last, term_not(guesses.items[i].holds)), NULL) == ANSWER_NONE)
      PUSH(induction->arena, loop->at_end, guesses.items[i].defines);
}

static bool settle(const Induction *induction, Loop *loop) {
  const Guesses guesses = guess_invariants(induction, loop);
  add_invariants(induction, loop, guesses, STAGE_EQUATIONS);
  add_invariants(induction, loop, guesses, STAGE_OTHERS);
  digits_guess(induction, loop);
  drop_unmet_cases(induction, loop);
  if (loop->cases.count)
    trial_expect_proof(induction->trial, true);
  if (loop->cases.count && !cases_are_inductive(induction, loop))
    loop->cases.count = 0;
  if (!loop->cases.count && term_count_uses(induction->arena, induction->fails, PRIM_NONLINEAR | PRIM_SCALED))
    find_last_count(induction, loop);
  if (!loop->cases.count)
    add_invariants(induction, loop, guesses, STAGE_HARD);
  const Query round = in_round(induction, loop, loop->invariants);
  if (!query_is_impossible(induction, query_with(at_start(induction, loop), rounds_start_wrong(induction, loop))))
    return false;
  if (!is_impossible_in_each_case(induction, loop, query_with(round, rounds_go_wrong(induction, loop))))
    return false;
  return rounds_end(induction, loop);
}

/* ---- The claim ---- */

static Answer ask_claim(const Induction *induction, Query query, Search search) {
  Bits *variables = NEW_ARRAY(induction->arena, Bits, induction->terms->variables);
  const Answer answer = query_ask_by_paths(induction, query, induction->fails, search, variables);
  if (answer == ANSWER_FOUND) {
    const Input input = question_input(induction->trial, induction->question, variables);
    trial_try(induction->trial, &input);
  }
  return answer;
}

static Answer ask_from(const Induction *induction, Query query, size_t index, Search search);

/* The claim, with the round after this case taken as done, if that is sure to lead to the next case. */
static Term *fails_after_round(const Induction *induction, const Loop *loop, Query bare, const Case *each) {
  const Case *next = case_after(loop, each);
  Restater advancer = guess_advancer(induction, loop);
  if (!next || !is_impossible_there(induction, loop, query_with(bare, term_not(restate(&advancer, next->holds))), true))
    return NULL;
  Equations after = {0};
  EACH (equation, next->state)
    PUSH(induction->arena, after, {restate(&advancer, equation->part), equation->value});
  Restater restater = restate_once(induction->arena, induction->terms, after);
  return term_and(restate(&restater, induction->fails), next->facts);
}

/* The query says that the loop has moved. What led to it is mostly of no more interest. */
static Answer ask_case(const Induction *induction, Query query, size_t index, const Case *each, Search search) {
  const Loop *loop = &induction->loops.items[index];
  query = query_with(in_case(induction, query, each), is_reached(induction, loop));
  const Query whole = query_with(query, term_and(induction->fails, each->last_facts));
  if (query_is_plainly_impossible(induction, whole))
    return ANSWER_NONE;
  const Query bare = {term_and(each->holds, each->facts), query.equations};
  Term *later = fails_after_round(induction, loop, bare, each);
  if ((later && is_impossible_there(induction, loop, query_with(bare, later), false)) ||
      is_impossible_there(induction, loop, whole, false))
    return ANSWER_NONE;
  return ask_from(induction, query_with(query, each->last_facts), index + 1, search);
}

/* A loop that ends at once may be at one of its cases too. It is then asked about as if it had moved to where it is. */
static Answer ask_unmoved(const Induction *induction, Query query, size_t index, Search search) {
  const Loop *loop = &induction->loops.items[index];
  Term *moved = loop->stretch->moved, *ends = term_not(term_and(loop->makes[0], loop->makes[1]));
  Query in_place = query_fixing(induction, query_with(query, ends), moved, truth(induction, true));
  EACH (slot, loop->slots)
    PUSH(induction->arena, in_place.equations, {slot->any, slot->first});
  const Query ending = query_with(at_first(induction, loop), term_and(is_reached(induction, loop), ends));
  query = query_fixing(induction, query_with(query, ends), moved, truth(induction, false));
  Answer answer = ANSWER_NONE;
  for (size_t i = 0; answer == ANSWER_NONE && !cut_is_pair(loop->stretch->cut) && i < loop->cases.count; i++) {
    const Case *each = &loop->cases.items[i];
    Term *first = counter_slot(loop)->first, *value = each->state.items[0].value;
    const Query there = with_value(induction, ending, first, value);
    if (query_ask_briefly(induction, there, NULL) == ANSWER_NONE ||
        !query_is_impossible(induction, query_with(there, term_unless(each->first_facts, each->holds))))
      continue;
    answer = ask_case(induction, with_value(induction, in_place, first, value), index, each, search);
    query = query_with(query, term_not(term_and(is_reached(induction, loop), term_eq(first, value))));
  }
  return answer == ANSWER_NONE ? ask_from(induction, query, index + 1, search) : answer;
}

/* Takes apart whether each loop from this one on has moved, and if so its cases. */
static Answer ask_from(const Induction *induction, Query query, size_t index, Search search) {
  if (index == induction->loops.count)
    return ask_claim(induction, query, search);
  const Loop *loop = &induction->loops.items[index];
  if (index >= MOST_SPLIT)
    return ask_from(induction, assuming_last(induction, query, loop), index + 1, search);
  Answer answer = ask_unmoved(induction, query, index, search);
  query = query_fixing(induction, assuming_last(induction, query, loop), loop->stretch->moved, truth(induction, true));
  EACH (equation, loop->at_end)
    query = query_fixing(induction, query, equation->part, equation->value);
  if (answer == ANSWER_NONE && !loop->cases.count)
    return ask_from(induction, query, index + 1, search);
  const Query last = query_with(in_round(induction, loop, loop->invariants), term_not(loop->makes[1]));
  for (size_t i = 0; answer == ANSWER_NONE && i < loop->cases.count; i++) {
    const Equation counter = loop->cases.items[i].state.items[0];
    if (query_ask_briefly(induction, query_fixing(induction, last, counter.part, counter.value), NULL) != ANSWER_NONE)
      answer = ask_case(induction, query, index, &loop->cases.items[i], search);
  }
  return answer;
}

/* ---- Setting out ---- */

static void add_loop(Induction *induction, Stretch *stretch) {
  Loop loop = {stretch, .count = term_variable(induction->terms, 64)};
  for (size_t rounds = 0; rounds < COUNT(loop.makes); rounds++) {
    loop.makes[rounds] = truth(induction, true);
    for (Side side = 0; side < SIDE_ASSUME; side++)
      if (stretch->cut->heads[side])
        loop.makes[rounds] = stretch->ranks[side]
                                 ? term_and(loop.makes[rounds], stretch->visits[side][AFTER_ROUND + rounds].when)
                                 : truth(induction, false);
  }
  EACH (slot, stretch->slots)
    PUSH(induction->arena, loop.slots, *slot);
  PUSH(induction->arena, loop.slots, {SIDE_COUNT, loop.count, term_like(loop.count, 0), term_plus(loop.count, 1)});
  PUSH(induction->arena, loop.slots,
       {SIDE_COUNT, stretch->soiled, rounds_soil(&loop, BEFORE_LEAP), rounds_soil(&loop, AFTER_ROUND)});
  PUSH(induction->arena, induction->loops, loop);
}

/* Puts each loop after those that come before it. False if the sides do not agree on that. */
static bool put_in_order(Induction *induction) {
  Loop *loops = induction->loops.items;
  for (size_t placed = 0; placed < induction->loops.count; placed++) {
    size_t next = placed, waits = 1;
    for (; waits && next < induction->loops.count; next++) {
      waits = 0;
      for (size_t other = placed; other < induction->loops.count; other++)
        waits += loop_comes_before(&loops[other], &loops[next]);
    }
    if (waits)
      return false;
    const Loop first = loops[next - 1];
    loops[next - 1] = loops[placed];
    loops[placed] = first;
  }
  return true;
}

static void find_long_hands(Induction *induction) {
  Arena *arena = induction->arena;
  induction->fails = induction->question->fails;
  if (term_count_uses(arena, induction->fails, PRIM_ROUNDS) <= FEW_ROUNDINGS &&
      !cut_is_pair(induction->plan->cuts.items)) {
    const Softened soft = term_soften(arena, induction->fails, NULL);
    induction->fails = term_and(soft.term, soft.facts);
    induction->long_hands = soft.long_hands;
  }
  Term *unsigned_form = abstract_arithmetic(arena, induction->fails, false);
  const TermList parts = term_closure(arena, &unsigned_form, 1);
  EACH (part, parts) {
    bool is_new = (*part)->prim.op == P_UDIV && guess_is_outside(induction, NULL, *part);
    EACH (hand, induction->long_hands)
      is_new &= hand->operand != (*part)->in[0] || hand->divisor != (*part)->in[1];
    if (is_new)
      PUSH(arena, induction->long_hands, {(*part)->in[0], (*part)->in[1]});
  }
}

Answer proof_by_induction(Trial *trial, Plan *plan, Search search) {
  Question *question = question_with_leaps(trial, plan);
  Induction induction = {trial, trial->arena, plan, question, .terms = question->world.terms};
  EACH (stretch, plan->stretches)
    add_loop(&induction, *stretch);
  if (induction.loops.count > MOST_LOOPS || !put_in_order(&induction))
    return ANSWER_UNKNOWN;
  /* What the host loads before a loop of its own may be what the device loads in a round of another. */
  EACH (loop, induction.loops)
    if (trial->model.is_concurrent && induction.loops.count > 1 && !loop->stretch->cut->heads[SIDE_DEVICE])
      return ANSWER_UNKNOWN;
  find_long_hands(&induction);
  states_collect(&induction);
  EACH (loop, induction.loops)
    if (!term_is(loop->makes[0], 0) && !settle(&induction, loop))
      return ANSWER_UNKNOWN;
  trial_expect_proof(trial, true);
  return ask_from(&induction, (Query){.goal = truth(&induction, true)}, 0, search);
}
