/* The questions of a proof by induction. Each is made anew with its equations put in, which mostly settles it. */
#include "prove/algebra/algebra.h"
#include "prove/induction/induction.h"
#include "prove/sat/blast.h"

enum { FEW_CONFLICTS = 5000, CONFLICTS = 30000, EFFORT = 2000000, MOST_PATHS = 600, MOST_NODES = 3000000 };

Query query_copy(const Induction *induction, Query query) {
  Query copy = {query.goal, {0}};
  EACH (equation, query.equations)
    PUSH(induction->arena, copy.equations, *equation);
  return copy;
}

Query query_fixing(const Induction *induction, Query query, Term *part, Term *value) {
  Query more = query_copy(induction, query_with(query, term_eq(part, value)));
  PUSH(induction->arena, more.equations, {part, value});
  return more;
}

static Term *restated(Restater *restater, Term *goal) {
  goal = restate(restater, goal);
  return term_and(goal, restater->kept);
}

static Answer search_bits(Arena *arena, Term *goal, unsigned conflicts, Bits *variables) {
  if (term_count_uses(arena, goal, PRIM_PRODUCT))
    goal = algebra_settle_equalities(arena, goal);
  if (term_is(goal, 0))
    return ANSWER_NONE;
  if (term_count_uses(arena, goal, PRIM_FLOAT_SUM) &&
      blast_search(blast_start(arena, HIDES_SUMS), goal, conflicts, NULL) == ANSWER_NONE)
    return ANSWER_NONE;
  return blast_search(blast_start(arena, HIDES_PRODUCTS), goal, conflicts, variables);
}

static Bits *room_for(Arena *arena, const Term *goal) { return NEW_ARRAY(arena, Bits, goal->owner->variables); }

static bool has_no_integers(Arena *arena, Term *goal) {
  const bool suits = term_count_uses(arena, goal, PRIM_PRODUCT | PRIM_DIVISION) &&
                     !term_count_uses(arena, goal, PRIM_SCALED | PRIM_FLOAT);
  return suits && linear_search(arena, goal, EFFORT, room_for(arena, goal)) == ANSWER_NONE;
}

static Term *forget(const Term *old, Term *term, void *data) {
  const LongHand *hand = data;
  const bool is_operand = hand->divisor && (old == hand->operand || old == hand->divisor);
  return is_operand || prim_is(old->prim.op, PRIM_UNSIGNED_DIVISION | PRIM_ZERO_COUNT)
             ? term_unknown_like(term->owner, term)
             : term;
}

typedef struct {
  const Induction *induction;
  unsigned conflicts;
  bool tries_integers;
  Search search;   /* or NULL */
  Bits *variables; /* or NULL */
} Asker;

static Answer ask(Asker asker, Query query) {
  Arena scratch = arena_make(asker.induction->arena->heap);
  Restater restater = restate_anew(&scratch, query.goal->owner, query.equations);
  Term *goal = restated(&restater, query.goal);
  Bits *found = room_for(&scratch, goal);
  Answer answer = search_bits(&scratch, goal, asker.conflicts, found);
  if (answer != ANSWER_NONE && asker.tries_integers && has_no_integers(&scratch, goal))
    answer = ANSWER_NONE;
  if (answer == ANSWER_UNKNOWN && asker.search)
    answer = asker.search(asker.induction->trial, goal, found = room_for(&scratch, goal));
  if (asker.variables)
    memcpy(asker.variables, found, asker.induction->terms->variables * sizeof *found);
  arena_free(&scratch);
  return answer;
}

Answer query_ask_briefly(const Induction *induction, Query query, Bits *variables) {
  return ask((Asker){induction, CONFLICTS, .variables = variables}, query);
}

/* A slice of the padded term is made from this, and never mentions the padded one. */
static Term *without_padding(Term *term) {
  const bool is_padded = term->prim.op == P_ZEXT || (term->prim.op == P_CONCAT && term_is_constant(term->in[1]));
  return is_padded ? without_padding(term->in[0]) : term;
}

/* The conjuncts that have a variable from `first` on, which is where those that stand for what was forgotten begin. */
static Term *near_part(Arena *arena, Term *goal, size_t first) {
  const TermList conjuncts = term_conjuncts(arena, goal);
  Term *near = term_bool(goal->owner, true);
  EACH (conjunct, conjuncts) {
    const TermList parts = term_closure(arena, conjunct, 1);
    bool is_near = term_is_constant(*conjunct);
    EACH (part, parts)
      is_near |= (*part)->prim.op == P_VARIABLE && (*part)->prim.detail >= first;
    near = is_near ? term_and(near, *conjunct) : near;
  }
  return near;
}

/* Two chains of carries over the same bits are a small diagram, and a long search. */
bool query_is_impossible_locally(const Induction *induction, Query query, LongHand hand, bool may_search) {
  Arena scratch = arena_make(induction->arena->heap);
  Restater restater = restate_anew(&scratch, induction->terms, query.equations);
  Term *goal = restate(&restater, query.goal);
  const size_t first = goal->owner->variables;
  if (hand.divisor)
    hand = (LongHand){without_padding(restate(&restater, hand.operand)),
                      without_padding(restate(&restater, hand.divisor))};
  goal = near_part(&scratch, term_rewrite(&scratch, goal, forget, &hand), first);
  Blaster *blaster = blast_start(&scratch, HIDES_SUMS);
  Answer answer = blast_search_by_diagram(blaster, goal, (Weighting){0}, MOST_NODES, room_for(&scratch, goal));
  answer = answer == ANSWER_UNKNOWN && may_search ? blast_search(blaster, goal, CONFLICTS, NULL) : answer;
  arena_free(&scratch);
  return answer == ANSWER_NONE;
}

bool query_is_plainly_impossible(const Induction *induction, Query query) {
  return ask((Asker){induction, .conflicts = FEW_CONFLICTS}, query) == ANSWER_NONE;
}

bool query_is_impossible(const Induction *induction, Query query) {
  return ask((Asker){induction, CONFLICTS, .tries_integers = true}, query) == ANSWER_NONE;
}

/* Whether it compares counters and addresses, rather than data. */
static bool is_of_counting(Arena *arena, const Induction *induction, Term *condition) {
  const TermList parts = term_closure(arena, &condition, 1);
  EACH (part, parts) {
    const Prim op = (*part)->prim.op;
    if (prim_is(op, PRIM_FLOAT | PRIM_NONLINEAR | PRIM_COUNT) || (op == P_XOR && term_width(*part) > 1))
      return false;
    for (size_t i = 0; op == P_VARIABLE && i < induction->question->world.reads.count; i++)
      if (induction->question->world.reads.items[i].value->prim.detail == (*part)->prim.detail)
        return false;
  }
  return true;
}

static Branches counting_branches(Restater *restater, const Induction *induction) {
  Branches branches = {0};
  EACH (branch, induction->plan->branches) {
    Term *when = restate(restater, branch->when);
    Term *condition = term_is(when, 0) ? when : restate(restater, branch->condition);
    condition = condition->prim.op == P_NOT ? condition->in[0] : condition;
    if (!term_is_constant(condition) && is_of_counting(restater->arena, induction, condition))
      PUSH(restater->arena, branches, {when, condition});
  }
  return branches;
}

/* The outcomes of the branches that these values come to. */
static Query path_of(Arena *arena, Branches branches, const Evaluator *evaluator, const Bits *variables) {
  Query path = {.goal = term_bool(branches.items[0].when->owner, true)};
  states_evaluate(evaluator, variables);
  EACH (branch, branches)
    if (evaluator->values[branch->when->id]) {
      Term *outcome = term_like(branch->condition, evaluator->values[branch->condition->id]);
      path.goal = term_and(path.goal, term_eq(branch->condition, outcome));
      PUSH(arena, path.equations, {branch->condition, outcome});
    }
  return path;
}

/* Along one path the two sides of a pair are mostly the same terms. What no path has covered is asked last. */
Answer query_ask_by_paths(const Induction *induction, Query query, Term *more, Search search, Bits *variables) {
  const Asker asker = {induction, FEW_CONFLICTS, true, search, variables};
  Arena arena = arena_make(induction->arena->heap);
  Restater restater = restate_anew(&arena, induction->terms, query.equations);
  const Branches branches =
      cut_is_pair(induction->plan->cuts.items) ? counting_branches(&restater, induction) : (Branches){0};
  Term *wanted = restate(&restater, more), *rest = restated(&restater, query.goal), *given = rest, *uncovered = rest;
  TermList roots = {0};
  EACH (branch, branches) {
    PUSH(&arena, roots, branch->when);
    PUSH(&arena, roots, branch->condition);
  }
  const Evaluator evaluator = states_evaluator(&arena, roots);
  Blaster *blaster = blast_start(&arena, HIDES_SUMS);
  Bits *found = room_for(&arena, rest);
  Answer answer = ANSWER_NONE, left = term_is(wanted, 0) ? ANSWER_NONE : ANSWER_UNKNOWN;
  for (size_t paths = 0; branches.count && paths < MOST_PATHS && answer == ANSWER_NONE && left != ANSWER_NONE;
       paths++) {
    left = blast_narrow(blaster, rest, found);
    const Query path = left == ANSWER_FOUND ? path_of(&arena, branches, &evaluator, found) : (Query){0};
    if (!path.goal)
      break;
    answer = ask(asker, query_with(path, term_and(given, wanted)));
    rest = term_not(path.goal);
    uncovered = term_and(uncovered, rest);
  }
  if (answer == ANSWER_NONE && left != ANSWER_NONE)
    answer = ask(asker, (Query){term_and(uncovered, wanted), {0}});
  arena_free(&arena);
  return answer;
}
