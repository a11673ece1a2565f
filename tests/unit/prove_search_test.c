/* Each way to search for values reads the primitives anew. On random terms it must agree with prim_apply: above all, it
 * may never say that there are no values where there are some. */
#include "../prover/forest.h"

#include "prove/algebra/algebra.h"
#include "prove/compiled/filter.h"
#include "prove/sat/blast.h"
#include "prove/sat/smt.h"

typedef struct {
  Fixture *f;
  const char *(*check)(Trial *trial, Forest *forest); /* gives what is wrong, or NULL */
  size_t rounds;
  enum { NARROW, FLOATS, ANY } terms; /* narrow ones are of a few bits, on which no solver takes long */
} Batch;

static void run_batch(const Caller *caller, void *data) {
  const Batch *batch = data;
  Fixture *f = batch->f;
  for (size_t round = 0; round < batch->rounds * setting("PROVE_ROUNDS", 1); round++) {
    const unsigned width = batch->terms == FLOATS ? 16U << round % 3 : 2 + round % 3;
    Forest *forest = batch->terms == ANY ? forest_plant_any(f, round) : forest_plant(f, width, batch->terms == FLOATS);
    const char *problem = batch->check(&(Trial){.arena = &f->arena, .model = forest->model}, forest);
    if (problem) {
      child_send(caller, 0, bytes_of(arena_printf(&f->arena, "round %zu: %s", round, problem)));
      return;
    }
    arena_free(&f->arena);
  }
}

/* In a child, since solvers and compiled code are never freed. */
static void check_all(Batch batch) {
  Bytes problem;
  const Child *child = child_run(&batch.f->arena, &batch.f->caller, run_batch, &batch, (ChildLimits){0}, &problem);
  if (problem.size || child_state(child) != CHILD_DONE)
    fail_msg("%s", problem.size ? problem.data : child_failure(child));
}

static Term *is_at(Forest *forest, size_t point) { return forest_agrees_at(forest, point, 0, VARIABLES); }
static Term *is_right(Forest *forest, size_t point) {
  return forest_agrees_at(forest, point, VARIABLES, forest->count);
}

static Term *is_wrong_somewhere(Forest *forest, size_t points) {
  Term *wrong = term_bool(&forest->terms, false);
  for (size_t point = 0; point < points; point++)
    wrong = term_or(wrong, term_unless(is_at(forest, point), is_right(forest, point)));
  return wrong;
}

CALLS_JIT static const char *check_vector_code(Trial *trial, Forest *forest) {
  enum { USED = 16, MARKED = 11 };
  Bits args[USED * VARIABLES];
  for (size_t point = 0; point < USED; point++)
    forest_variables_at(forest, point, args + point * VARIABLES);
  Term *marked = is_at(forest, MARKED);
  const Filter filter = filter_compile(trial->arena, &(Question){.world.model = &trial->model},
                                       term_or(marked, is_wrong_somewhere(forest, USED)), false);
  for (uint64_t at = 0; filter.run && at < USED; at += filter.lanes) {
    uint32_t lanes = 0, expected = 0;
    for (unsigned lane = 0; lane < filter.lanes; lane++)
      expected |= (uint32_t)term_evaluate(trial->arena, &marked, 1, args + (at + lane) * VARIABLES)[marked->id] << lane;
    if ((filter.run(args, at, at + filter.lanes, 0, &lanes) == at ? lanes : 0) != expected)
      return "the vector code picks other inputs";
  }
  return filter.run ? NULL : "there is no vector code";
}

static void vector_code_agrees(void **state) {
  check_all((Batch){*state, check_vector_code, 24, ANY});
  check_all((Batch){*state, check_vector_code, 60, FLOATS});
}

/* On runs of neighbouring floats, some of which straddle an edge of a domain, the filter must compute each result. */
CALLS_JIT static const char *check_exact_function(Arena *arena, Fixture *f, const char *name) {
  enum { RUN = 8 };
  static const uint32_t EDGES[] = {0, 0x3f000000, 0x3f800000, 0x41a00000, 0x43480000, 0x7f800000};
  const ExactFunction *exact = exact_find(name);
  const LibmFunction libm = {NULL, exact, exact_vector_form(arena, exact), LIBM_X, 32};
  const Primitive prim = {.op = P_LIBM, .width = 32, .libm = &libm};
  if (!libm.vector.address)
    return NULL;
  Terms terms = {.arena = arena};
  Term *x = term_variable(&terms, 32), *right = term_variable(&terms, 32);
  const Model model = {&(Claim){0}, .params = {(Leaf[]){{LEAF_FLOAT, .width = 32}, {LEAF_FLOAT, .width = 32}}, 2, 2}};
  Term *is_wrong = term_not(term_op(P_FSAME, term_make(prim, x, x, NULL), right));
  const Filter filter = filter_compile(arena, &(Question){.world.model = &model}, is_wrong, false);
  for (uint32_t i = 0; i < 4000; i++) {
    const uint32_t near_edge = (EDGES[i / 16 % COUNT(EDGES)] - i % RUN) ^ (i & RUN ? 1U << 31 : 0);
    const uint32_t first = i < 16 * COUNT(EDGES) ? near_edge : (uint32_t)draw(f);
    Bits rows[RUN][2];
    for (uint32_t j = 0; j < RUN; j++) {
      rows[j][0] = first + j;
      rows[j][1] = prim_apply(&prim, first + j, first + j, 0);
    }
    if (filter.run(rows[0], 0, RUN, 0, &(uint32_t){0}) != RUN)
      return arena_printf(arena, "%s from %#x", name, first);
  }
  return NULL;
}

static const char *check_exact_functions(Trial *trial, Forest *forest) {
  const Strings names = exact_names(trial->arena);
  const char *problem = NULL;
  EACH (name, names)
    problem = problem ? problem : check_exact_function(trial->arena, forest->f, *name);
  return problem;
}

static void vector_code_has_the_exact_functions(void **state) {
  check_all((Batch){*state, check_exact_functions, 1, FLOATS});
}

static const char *check_gates(Trial *trial, Forest *forest) {
  Blaster *exact = blast_start(trial->arena, HIDES_LEAST), *abstract = blast_start(trial->arena, HIDES_PRODUCTS);
  for (size_t point = 0; point < 6; point++) {
    if (!blast_is_possible(exact, is_at(forest, point), is_right(forest, point)))
      return "the gates deny a value";
    if (blast_is_possible(exact, is_at(forest, point), term_not(is_right(forest, point))))
      return "the gates allow a wrong value";
    if (!blast_is_possible(abstract, is_at(forest, point), is_right(forest, point)))
      return "the abstraction denies a value";
  }
  return NULL;
}

static void gates_agree(void **state) { check_all((Batch){*state, check_gates, 600, NARROW}); }

/* The variables are pinned by a pair of bounds, which no simplifier takes for an equation. */
static Term *pinned(Forest *forest, size_t point) {
  Term *all = term_bool(&forest->terms, true);
  for (size_t i = 0; i < VARIABLES; i++) {
    Term *value = term_like(forest->nodes[i].term, forest->nodes[i].values[point]);
    all = term_and(all, term_and(term_ule(forest->nodes[i].term, value), term_ule(value, forest->nodes[i].term)));
  }
  return all;
}

/* An exact search finds the one input that there is, and none with a wrong value. */
static const char *check_exactly(Trial *trial, Forest *forest, Search search) {
  Bits found[VARIABLES] = {0}, expected[VARIABLES];
  forest_variables_at(forest, 0, expected);
  if (search(trial, term_and(pinned(forest, 0), is_right(forest, 0)), found) != ANSWER_FOUND)
    return "it denies a value";
  if (memcmp(found, expected, sizeof found) != 0)
    return "it finds another input";
  return search(trial, is_wrong_somewhere(forest, 8), found) == ANSWER_NONE ? NULL : "it allows a wrong value";
}

static Answer by_diagram(Trial *trial, Term *goal, Bits *variables) {
  return blast_search_by_diagram(blast_start(trial->arena, HIDES_LEAST), goal, (Weighting){0}, 1 << 20, variables);
}

static Answer by_z3(Trial *trial, Term *goal, Bits *variables) {
  return smt_search(trial->arena, goal, (TermList){0}, variables);
}

static const char *check_diagram(Trial *trial, Forest *forest) {
  Bits found[VARIABLES] = {0};
  const Answer cramped = blast_search_by_diagram(blast_start(trial->arena, HIDES_LEAST), is_right(forest, 0),
                                                 (Weighting){0}, 10 + draw_below(forest->f, 60), found);
  return cramped == ANSWER_NONE ? "out of room, it denies a value" : check_exactly(trial, forest, by_diagram);
}

static const char *check_z3(Trial *trial, Forest *forest) { return check_exactly(trial, forest, by_z3); }
static const char *check_cases(Trial *trial, Forest *forest) { return check_exactly(trial, forest, cases_search); }

static void diagrams_agree(void **state) { check_all((Batch){*state, check_diagram, 300, NARROW}); }
static void z3_agrees(void **state) { check_all((Batch){*state, check_z3, 40, NARROW}); }
static void cases_agree(void **state) { check_all((Batch){*state, check_cases, 100, NARROW}); }

/* At a point that its samples are unlikely to meet, so that they suggest equalities which do not hold. */
static const char *check_merging(Trial *trial, Forest *forest) {
  trial->question = &(Question){.passes = draw_below(forest->f, 2)};
  const Answer answer = merging_search(trial, term_and(pinned(forest, 0), is_right(forest, 0)), (Bits[1024]){0});
  return answer == ANSWER_NONE ? "merging denies a value" : NULL;
}

static void merging_denies_nothing(void **state) { check_all((Batch){*state, check_merging, 150, NARROW}); }

static const char *check_replacements(Trial *trial, Forest *forest) {
  for (size_t i = 0; i < 8; i++) {
    const Node *a = &forest->nodes[draw_below(forest->f, forest->count)],
               *b = &forest->nodes[draw_below(forest->f, forest->count)];
    if (memcmp(a->values, b->values, sizeof a->values) != 0 && merging_may_replace(trial->arena, a->term, b->term))
      return "a term may be replaced by another of other values";
  }
  return NULL;
}

static void only_equal_terms_are_merged(void **state) { check_all((Batch){*state, check_replacements, 200, NARROW}); }

/* Which NaN a sum gives is open, though its circuit gives the usual one. */
static const char *check_open_nan(Trial *trial, Forest *forest) {
  Term *x = term_variable(&forest->terms, 16);
  Term *sum = term_op(P_FADD, x, term_like(x, real_bits(-0.0, 16)));
  Term *usual = term_ite(term_is_nan(x), term_like(x, real_nan(16)), x);
  if (merging_may_replace(trial->arena, usual, sum))
    return "a NaN that is open stands for one whose bits count";
  return merging_may_replace(trial->arena, sum, x) ? NULL : "a NaN that is open is not replaced by another";
}

static void no_merge_rests_on_a_nan(void **state) { check_all((Batch){*state, check_open_nan, 1, NARROW}); }

static const char *check_linear(Trial *trial, Forest *forest) {
  /* A few of the nodes, as all of them would take long. */
  const size_t first = VARIABLES + draw_below(forest->f, forest->count - VARIABLES - 6);
  Term *goal = term_and(pinned(forest, 0), forest_agrees_at(forest, 0, first, first + 6));
  return linear_search(trial->arena, goal, 0, (Bits[VARIABLES]){0}) == ANSWER_NONE ? "the integers deny a value" : NULL;
}

static void linear_arithmetic_denies_nothing(void **state) { check_all((Batch){*state, check_linear, 250, NARROW}); }

/* ---- Polynomials, evaluated ---- */

typedef struct {
  const Bits *values; /* of terms, by id */
  Int128 *atoms;
} Point;

static Int128 narrow(Wide wide) { return (Int128)((Uint128)wide.words[1] << 64 | wide.words[0]); }

static bool is_within(Int128 value, Range range) {
  return range_within(range_of(wide_of(value), wide_of(value)), range) || !range.known;
}

/* The sum may wrap on its way, which does no harm to a total that fits. */
static Int128 value_of(const Point *point, const Polynomial *polynomial) {
  Uint128 sum = 0;
  EACH (summand, polynomial->summands) {
    Uint128 product = (Uint128)narrow(summand->coefficient);
    for (size_t i = 0; i < summand->monomial->degree; i++)
      product *= (Uint128)point->atoms[summand->monomial->atoms[i]->id];
    sum += product;
  }
  return (Int128)sum;
}

static Int128 atom_value(const Point *point, const Atom *atom) {
  const Int128 a = atom->a ? value_of(point, atom->a) : 0, b = atom->b ? value_of(point, atom->b) : 0;
  const Bits own = atom->term ? point->values[atom->term->id] : 0;
  switch (atom->kind) {
  case ATOM_SLICE:
    return (Int128)(own >> atom->shift) & narrow(atom->range.most);
  case ATOM_FLOOR:
    return a >> atom->shift;
  case ATOM_REACHES:
    return a >= 0;
  case ATOM_CHOICE:
    return own ? a : b;
  case ATOM_QUOTIENT:
    if (!b && wide_sign(atom->range.least) < 0)
      return a < 0 ? 1 : -1;
    return b ? a / b : (Int128)bits_mask(term_width(atom->term));
  case ATOM_AND:
    return a & b;
  default:
    return (Int128)own;
  }
}

static const char *check_forms(Algebra *algebra, Term *term, const Point *point) {
  const Bits value = point->values[term->id];
  const Polynomial *forms[] = {algebra_congruent(algebra, term), algebra_exact(algebra, term, false),
                               algebra_exact(algebra, term, true)};
  for (size_t i = 0; i < COUNT(forms); i++)
    if (!is_within(value_of(point, forms[i]), forms[i]->range))
      return "a polynomial is outside its range";
  const bool equal = ((Bits)value_of(point, forms[0]) & bits_mask(term_width(term))) == value &&
                     value_of(point, forms[1]) == (Int128)value &&
                     value_of(point, forms[2]) == bits_signed(value, term_width(term));
  if (term->prim.op == P_EQ && (value_of(point, algebra_difference(algebra, term)) == 0) != value)
    return "a difference is zero at other places than its equality holds";
  return equal ? NULL : "a polynomial has another value than its term";
}

static const char *check_polynomials(Trial *trial, Forest *forest) {
  Term *root = is_right(forest, 0);
  const TermList terms = term_closure(trial->arena, &root, 1);
  Bits cuts[VARIABLES] = {draw(forest->f), 0, 0};
  Algebra algebra = algebra_start(trial->arena, cuts);
  EACH (term, terms) {
    if (term_width(*term) > 16) /* its products might not fit the integers here */
      return NULL;
    algebra_exact(&algebra, *term, false);
    algebra_exact(&algebra, *term, true);
    if ((*term)->prim.op == P_EQ)
      algebra_difference(&algebra, *term);
  }
  for (size_t at = 0; at < 8 && !algebra.ring.overflowed; at++) {
    Bits variables[VARIABLES];
    forest_variables_at(forest, at, variables);
    const Point point = {term_evaluate(trial->arena, &root, 1, variables),
                         NEW_ARRAY(trial->arena, Int128, algebra.all_atoms.count)};
    EACH (atom, algebra.all_atoms) {
      point.atoms[(*atom)->id] = atom_value(&point, *atom);
      if (!is_within(point.atoms[(*atom)->id], (*atom)->range))
        return "an atom is outside its range";
    }
    EACH (term, terms)
      if (check_forms(&algebra, *term, &point))
        return check_forms(&algebra, *term, &point);
  }
  return NULL;
}

static void polynomials_equal_their_terms(void **state) { check_all((Batch){*state, check_polynomials, 1500, NARROW}); }

int main(int count, char **words) {
  const struct CMUnitTest tests[] = {PROVE_TEST(gates_agree),
                                     PROVE_TEST(diagrams_agree),
                                     PROVE_TEST(cases_agree),
                                     PROVE_TEST(merging_denies_nothing),
                                     PROVE_TEST(only_equal_terms_are_merged),
                                     PROVE_TEST(no_merge_rests_on_a_nan),
                                     PROVE_TEST(polynomials_equal_their_terms),
                                     PROVE_TEST(z3_agrees),
                                     PROVE_TEST(linear_arithmetic_denies_nothing),
                                     PROVE_TEST(vector_code_agrees),
                                     PROVE_TEST(vector_code_has_the_exact_functions)};
  if (count > 1)
    cmocka_set_test_filter(words[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
