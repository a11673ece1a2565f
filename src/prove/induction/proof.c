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
#include "prove/algebra/algebra.h"
#include "prove/induction/induction.h"
#include "prove/sat/blast.h"

enum { CONFLICTS = 30000, EFFORT = 2000000, MOST_SPLIT = 3, MOST_LOOPS = 8, FEW_ROUNDINGS = 6 };

/* A question of its own, with what is known put in. */
typedef struct {
  Term *goal;
  Equations equations;
} Query;

static Term *truth(const Induction *induction, bool value) { return term_bool(induction->terms, value); }
static Term *implies(Term *a, Term *b) { return term_or(term_not(a), b); }

static Query query_copy(const Induction *induction, Query query) {
  Query copy = {query.goal, {0}};
  EACH (equation, query.equations)
    PUSH(induction->arena, copy.equations, *equation);
  return copy;
}

static Query with_goal(Query query, Term *more) { return (Query){term_and(query.goal, more), query.equations}; }

static Query with_equation(const Induction *induction, Query query, Term *part, Term *value) {
  Query more = query_copy(induction, with_goal(query, term_eq(part, value)));
  PUSH(induction->arena, more.equations, {part, value});
  return more;
}

static Answer search_briefly(Arena *arena, Term *goal, Bits *variables) {
  if (term_count_uses(arena, goal, PRIM_PRODUCT))
    goal = algebra_settle_equalities(arena, goal);
  if (term_is(goal, 0))
    return ANSWER_NONE;
  if (term_count_uses(arena, goal, PRIM_FLOAT_SUM) &&
      blast_search(blast_start(arena, HIDES_SUMS), goal, CONFLICTS, NULL) == ANSWER_NONE)
    return ANSWER_NONE;
  return blast_search(blast_start(arena, HIDES_PRODUCTS), goal, CONFLICTS, variables);
}

typedef enum { TRY_BRIEFLY, TRY_INTEGERS_TOO } Effort;

/* `variables` has room for those of the question, and may be NULL. With `search`, that has the last word. */
static Answer ask(const Induction *induction, Query query, Effort effort, Search search, Bits *variables) {
  Arena scratch = arena_make(induction->arena->heap);
  Restater restater = restate_anew(&scratch, induction->terms, query.equations);
  Term *goal = restate(&restater, query.goal);
  goal = term_and(goal, restater.kept);
  Bits *found = NEW_ARRAY(&scratch, Bits, restater.into->variables);
  Answer answer = search_briefly(&scratch, goal, found);
  if (answer != ANSWER_NONE && effort == TRY_INTEGERS_TOO &&
      term_count_uses(&scratch, goal, PRIM_PRODUCT | PRIM_DIVISION) &&
      !term_count_uses(&scratch, goal, PRIM_SCALED | PRIM_FLOAT))
    answer = linear_search(&scratch, goal, EFFORT, NEW_ARRAY(&scratch, Bits, restater.into->variables)) == ANSWER_NONE
                 ? ANSWER_NONE
                 : answer;
  if (answer == ANSWER_UNKNOWN && search)
    answer = search(induction->trial, goal, found = NEW_ARRAY(&scratch, Bits, restater.into->variables));
  if (variables)
    memcpy(variables, found, induction->terms->variables * sizeof *found);
  arena_free(&scratch);
  return answer;
}

static bool is_impossible(const Induction *induction, Query query) {
  return ask(induction, query, TRY_INTEGERS_TOO, NULL, NULL) == ANSWER_NONE;
}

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
  query = query_copy(
      induction, with_goal(query, implies(loop->stretch->moved, term_and(loop->makes[0], all_of(induction, guesses)))));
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
  return with_goal(assuming(induction, query, loop, loop->invariants),
                   term_not(term_and(loop->makes[0], loop->makes[1])));
}

static bool comes_before(const Loop *a, const Loop *b, Side side) {
  return a->stretch->ranks[side] && a->stretch->ranks[side] < b->stretch->ranks[side];
}

/* On either side, directly or through others. The loops are in order. */
static bool leads_to(const Loop *a, const Loop *b) {
  bool leads = false;
  for (const Loop *next = a + 1; next <= b && !leads; next++)
    leads =
        (comes_before(a, next, SIDE_HOST) || comes_before(a, next, SIDE_DEVICE)) && (next == b || leads_to(next, b));
  return leads;
}

static Query context_of(const Induction *induction, const Loop *loop) {
  Query query = {.goal = induction->question->judgement.binds};
  EACH (other, induction->loops)
    if (leads_to(other, loop))
      query = assuming_last(induction, query, other);
    else if (other != loop) /* the run is then cut short there, after all that matters here */
      query = with_equation(induction, query, other->stretch->moved, truth(induction, false));
  return query;
}

static Query at_start(const Induction *induction, const Loop *loop) {
  Query query = with_equation(induction, with_goal(context_of(induction, loop), loop->makes[0]), loop->stretch->moved,
                              truth(induction, false));
  EACH (slot, loop->slots)
    PUSH(induction->arena, query.equations, {slot->any, slot->first});
  return query;
}

static Query in_round(const Induction *induction, const Loop *loop, Guesses guesses) {
  return assuming(induction,
                  with_equation(induction, context_of(induction, loop), loop->stretch->moved, truth(induction, true)),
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
  if (is_impossible(induction, query))
    return true;
  EACH (each, loop->cases)
    if (!is_impossible(induction, in_case(induction, query, each)))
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
      are_hard ? ANSWER_UNKNOWN : ask(induction, with_goal(query, term_and(some, told)), TRY_BRIEFLY, NULL, variables);
  size_t kept = first;
  for (size_t i = first; answer != ANSWER_NONE && i < guesses->count; i++) {
    const Guess guess = guesses->items[i];
    if (answer == ANSWER_FOUND
            ? variables[flags.items[i - first]->prim.detail] != 0
            : is_impossible(induction, with_goal(query, term_not(is_next ? guess.holds_next : guess.holds))))
      guesses->items[kept++] = guess;
  }
  const bool all_hold = answer == ANSWER_NONE || (kept == guesses->count && answer == ANSWER_UNKNOWN);
  /* A solution always has one that fails. If it seems to have none, none is kept. */
  guesses->count = all_hold ? guesses->count : kept < guesses->count ? kept : first;
  return all_hold;
}

/* Adds the guesses of one kind that are inductive, given the invariants so far. */
static void add_invariants(const Induction *induction, Loop *loop, Guesses guesses, bool are_hard) {
  Guesses *all = &loop->invariants;
  const size_t first = all->count;
  Restater advancer = guess_advancer(induction, loop);
  Table seen = {0};
  EACH (guess, guesses)
    if (guess->is_hard == are_hard && !table_get_at(&seen, guess->holds)) {
      table_put_at(induction->arena, &seen, guess->holds, guess);
      guess->holds_next = guess->holds_next ? guess->holds_next : restate(&advancer, guess->holds);
      PUSH(induction->arena, *all, *guess);
    }
  while (!drop_failing(induction, at_start(induction, loop), all, first, false) && !are_hard)
    continue;
  while (!drop_failing(induction, with_goal(in_round(induction, loop, *all), loop->makes[1]), all, first, true))
    continue;
}

/* Fixing a sum to a constant fixes what it is a constant more than, which is the term that others share. */
static Query with_value(const Induction *induction, Query query, Term *term, Term *value) {
  const bool has_offset = term->prim.op == P_ADD && term_is_constant(term->in[1]);
  if (term_is_constant(term))
    return with_goal(query, term_eq(term, value));
  return with_equation(induction, query, has_offset ? term->in[0] : term,
                       has_offset ? term_sub(value, term->in[1]) : value);
}

static bool cases_are_inductive(const Induction *induction, const Loop *loop) {
  const Query start = at_start(induction, loop);
  const Query round = with_goal(in_round(induction, loop, loop->invariants), loop->makes[1]);
  Restater advancer = guess_advancer(induction, loop);
  Term *counter = loop->cases.items[0].state.items[0].part, *first = NULL, *elsewhere = truth(induction, true);
  EACH (slot, loop->slots)
    first = slot->any == counter ? slot->first : first;
  EACH (each, loop->cases) {
    Term *value = each->state.items[0].value;
    Term *goes_on = each > loop->cases.items ? restate(&advancer, each[-1].holds) : truth(induction, false);
    elsewhere = term_unless(elsewhere, term_eq(counter, value));
    if (!is_impossible(induction, with_goal(in_case(induction, round, each), term_not(goes_on))))
      return false;
    if (!is_impossible(induction,
                       with_goal(with_value(induction, start, first, value), term_unless(each->facts, each->holds))))
      return false;
  }
  return is_impossible(induction, with_goal(start, elsewhere));
}

/* In step with the host's, the device's rounds end if those do. Each case leads to a lower one. */
static bool rounds_end(const Induction *induction, const Loop *loop) {
  if (loop->stretch->cut->heads[SIDE_HOST] || loop->cases.count)
    return true;
  const Query round = with_goal(in_round(induction, loop, loop->invariants), loop->makes[1]);
  const Guesses measures = guess_measures(induction, loop);
  if (induction->trial->model.is_concurrent &&
      is_impossible(induction, with_goal(round, term_not(rounds_are_contended(induction, loop)))))
    return true;
  EACH (measure, measures)
    if (is_impossible(induction, with_goal(round, term_not(measure->holds))))
      return true;
  return false;
}

static void find_last_count(const Induction *induction, Loop *loop) {
  const Guesses guesses = guess_last_count(induction, loop);
  const Query last = with_goal(in_round(induction, loop, loop->invariants), term_not(loop->makes[1]));
  for (size_t i = 0; i < guesses.count && !loop->at_end.count; i++)
    if (ask(induction, with_goal(last, term_not(guesses.items[i].holds)), TRY_BRIEFLY, NULL, NULL) == ANSWER_NONE)
      PUSH(induction->arena, loop->at_end, guesses.items[i].defines);
}

static bool settle(const Induction *induction, Loop *loop) {
  const Guesses guesses = guess_invariants(induction, loop);
  add_invariants(induction, loop, guesses, false);
  loop->cases = digits_guess(induction, loop);
  if (loop->cases.count && !cases_are_inductive(induction, loop))
    loop->cases.count = 0;
  if (!loop->cases.count)
    add_invariants(induction, loop, guesses, true);
  if (!loop->cases.count && term_count_uses(induction->arena, induction->fails, PRIM_NONLINEAR | PRIM_SCALED))
    find_last_count(induction, loop);
  const Query round = in_round(induction, loop, loop->invariants);
  if (!is_impossible(induction, with_goal(at_start(induction, loop), rounds_start_wrong(induction, loop))))
    return false;
  if (!is_impossible_in_each_case(induction, loop, with_goal(round, rounds_go_wrong(induction, loop))))
    return false;
  return rounds_end(induction, loop);
}

/* ---- The claim ---- */

static Answer ask_claim(const Induction *induction, Query query, Search search) {
  Bits *variables = NEW_ARRAY(induction->arena, Bits, induction->terms->variables);
  const Answer answer = ask(induction, query, TRY_INTEGERS_TOO, search, variables);
  if (answer == ANSWER_FOUND) {
    const Input input = question_input(induction->trial, induction->question, variables);
    trial_try(induction->trial, &input);
  }
  return answer;
}

/* Takes apart whether each loop from this one on has moved, and if so its cases. */
static Answer ask_from(const Induction *induction, Query query, size_t index, Search search) {
  if (index == induction->loops.count || index == MOST_SPLIT)
    return ask_claim(induction, query, search);
  const Loop *loop = &induction->loops.items[index];
  Answer answer = ask_from(induction, with_equation(induction, query, loop->stretch->moved, truth(induction, false)),
                           index + 1, search);
  query = with_equation(induction, query, loop->stretch->moved, truth(induction, true));
  EACH (equation, loop->at_end)
    query = with_equation(induction, query, equation->part, equation->value);
  if (answer == ANSWER_NONE && !loop->cases.count)
    return ask_from(induction, query, index + 1, search);
  for (size_t i = 0; answer == ANSWER_NONE && i < loop->cases.count; i++) {
    Query last = with_goal(in_round(induction, loop, loop->invariants), term_not(loop->makes[1]));
    if (!is_impossible(induction, in_case(induction, last, &loop->cases.items[i])))
      answer = ask_from(induction, in_case(induction, query, &loop->cases.items[i]), index + 1, search);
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
        waits += comes_before(&loops[other], &loops[next], SIDE_HOST) ||
                 comes_before(&loops[other], &loops[next], SIDE_DEVICE);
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
    const Softened soft = term_soften(arena, induction->fails);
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
  find_long_hands(&induction);
  states_collect(&induction);
  Query claim = {.goal = induction.fails};
  EACH (loop, induction.loops) {
    if (!term_is(loop->makes[0], 0) && !settle(&induction, loop))
      return ANSWER_UNKNOWN;
    claim = assuming_last(&induction, claim, loop);
  }
  return ask_from(&induction, claim, 0, search);
}
