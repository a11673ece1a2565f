/* The identities of tests/cases/rules/terms.txt, and the long integers of the algebra. */
#include "../prover/forest.h"

#include "base/file.h"
#include "prove/algebra/algebra.h"
#include "prove/sat/blast.h"
#include "prove/sat/smt.h"

#define AS_NAME(name, operands, traits) #name,
static const char *const NAMES[] = {PRIMITIVES(AS_NAME)};

typedef struct {
  Forest *forest;
  const char *rest;
} Reader;

static const char *next_word(Reader *reader) {
  reader->rest += strspn(reader->rest, " ()");
  const size_t length = strcspn(reader->rest, " ()");
  reader->rest += length;
  return arena_copy(&reader->forest->f->arena, reader->rest - length, length);
}

static unsigned number_after(const char *word, char mark, unsigned otherwise) {
  return strchr(word, mark) ? (unsigned)strtoul(strchr(word, mark) + 1, NULL, 10) : otherwise;
}

static Prim primitive_named(const char *word) {
  Prim op = 0;
  while (op < COUNT(NAMES) && !(string_starts(word, NAMES[op]) && strlen(NAMES[op]) == strcspn(word, ":@")))
    op++;
  assert_true(op < COUNT(NAMES));
  return op;
}

static const Node *read_term(Reader *reader, unsigned width) {
  Forest *forest = reader->forest;
  const char *word = next_word(reader);
  width = number_after(word, ':', width);
  if (*word >= 'x')
    return &forest->nodes[*word - 'x'];
  if (*word >= 'c')
    return forest_add(forest, (Primitive){.op = P_EXTRACT, .width = 1, .detail = *word - 'c'}, &forest->nodes[2], NULL,
                      NULL);
  if (*word < 'A')
    return forest_constant(forest, width,
                           strpbrk(word, ".p") ? real_bits(strtod(word, NULL), width) : strtoull(word, NULL, 0));
  Primitive prim = {.op = primitive_named(word), .detail = number_after(word, '@', 0)};
  const Node *in[3] = {0};
  const size_t first = prim.op == P_ITE;
  for (size_t i = 0; i < prim_operands(prim.op); i++)
    in[i] = read_term(reader, term_width(i > first ? in[i - 1]->term : forest->nodes[0].term));
  prim.width = term_width(in[first]->term) + (prim.op == P_CONCAT ? term_width(in[1]->term) : 0);
  prim.width = prim_is(prim.op, PRIM_TEST) ? 1 : number_after(word, ':', prim.width);
  return forest_add(forest, prim, in[0], in[1], in[2]);
}

static bool keeps_its_value(Forest *forest, const Node *node, bool is_float) {
  Term *const roots[] = {term_prune(node->term), term_in_fixed_point(&forest->f->arena, node->term)};
  for (size_t i = 0; i < COUNT(roots) * POINTS; i++) {
    Term *root = roots[i / POINTS];
    const size_t point = i % POINTS;
    Bits variables[VARIABLES];
    forest_variables_at(forest, point, variables);
    const Bits value = term_evaluate(&forest->f->arena, &root, 1, variables)[root->id];
    const unsigned width = term_width(root);
    const Primitive same = {.op = is_float && width >= 16 ? P_FSAME : P_EQ, .width = 1, .from = width};
    if (!prim_apply(&same, value, node->values[point], 0))
      return false;
  }
  return true;
}

static bool always_holds(Arena *arena, const char *search, Term *condition) {
  Term *fails = term_not(condition);
  if (string_equal(search, "algebra"))
    return term_is(algebra_settle_equalities(arena, fails), 0);
  if (string_equal(search, "integer"))
    return linear_search(arena, fails, 0, (Bits[VARIABLES]){0}) == ANSWER_NONE;
  if (string_equal(search, "z3"))
    return smt_search(arena, fails, (TermList){0}, (Bits[VARIABLES]){0}) == ANSWER_NONE;
  if (string_equal(search, "pruning"))
    return term_is(term_prune(fails), 0);
  const Hiding hides = string_equal(search, "gates") ? HIDES_LEAST : HIDES_PRODUCTS;
  return blast_solve(arena, hides, fails, (Bits[VARIABLES]){0}) == ANSWER_NONE;
}

static bool holds(Fixture *f, const char *line) {
  const bool is_float = *line == 'f';
  const unsigned width = (unsigned)strtoul(line + is_float, NULL, 10);
  Reader reader = {forest_plant(f, width, is_float), strchr(line, ' ')};
  reader.forest->count = VARIABLES;
  const Node *left = read_term(&reader, width);
  const char *word = next_word(&reader);
  if (!keeps_its_value(reader.forest, left, is_float))
    return false;
  if (string_equal(word, "by"))
    return always_holds(&f->arena, next_word(&reader), left->term);
  if (string_equal(word, "fails")) {
    static const char *const SEARCHES[] = {"algebra", "integer", "z3", "abstraction"};
    bool is_shown = false;
    for (size_t i = 0; i < COUNT(SEARCHES); i++)
      is_shown |= always_holds(&f->arena, SEARCHES[i], left->term);
    return !is_shown;
  }
  return !*word || read_term(&reader, width)->term == left->term;
}

static void each_identity_holds(void **state) {
  Fixture *f = *state;
  Bytes file;
  assert_int_equal(file_read(&f->arena, "tests/cases/rules/terms.txt", SIZE_MAX / 2, &file), 0);
  size_t count = 0, failures = 0;
  for (const char *at = file.data; *at; at += strcspn(at, "\n") + 1) {
    const char *line = arena_copy(&f->arena, at, strcspn(at, "\n"));
    count += *line && *line != ';';
    if (*line && *line != ';' && !holds(f, line)) {
      print_error("%s\n", line);
      failures++;
    }
  }
  assert_true(count > 100);
  assert_int_equal(failures, 0);
}

static Wide some_wide(Fixture *f, unsigned most_bits) {
  Wide all = {{0}};
  for (size_t i = 0; i < WIDE_WORDS; i++)
    all.words[i] = draw_below(f, 3) ? draw(f) : -(uint64_t)draw_below(f, 2);
  return wide_shift_right(all, 64 * WIDE_WORDS - draw_below(f, most_bits));
}

static Wide product_of(Wide a, Wide b) {
  Wide product;
  assert_true(wide_multiply(a, b, &product));
  return product;
}

static Wide from_decimal(const char *digits) {
  Wide value = wide_of(0);
  for (const char *at = digits + (*digits == '-'); *at; at++)
    value = wide_add(product_of(value, wide_of(10)), wide_of(*at - '0'));
  return *digits == '-' ? wide_negate(value) : value;
}

static void assert_same(Wide a, Wide b) { assert_memory_equal(&a, &b, sizeof a); }

static void long_integers_obey_the_laws(void **state) {
  Fixture *f = *state;
  for (size_t round = 0; round < 2000; round++) {
    const Wide a = some_wide(f, 190), b = some_wide(f, 190), c = some_wide(f, 190);
    const unsigned count = draw_below(f, 190);
    assert_same(product_of(a, wide_add(b, c)), wide_add(product_of(b, a), product_of(c, a)));
    const Wide shifted = product_of(a, wide_power(count));
    assert_same(wide_shift_right(shifted, count), a);
    assert_same(wide_shift_right(wide_add(shifted, wide_of(-1)), count), wide_add(a, wide_of(-1)));
    assert_same(from_decimal(wide_decimal(&f->arena, shifted)), shifted);
    if (!wide_sign(a))
      continue;
    assert_int_equal(wide_length(shifted), wide_length(a) + count);
    assert_int_equal(wide_trailing_zeros(shifted), wide_trailing_zeros(a) + count);
    const Wide low = wide_low(a, count);
    assert_true(wide_length(low) <= count && wide_sign(low) != -wide_sign(a));
    assert_true(wide_trailing_zeros(wide_subtract(a, low)) >= count);
  }
  assert_string_equal(wide_decimal(&f->arena, wide_of(0)), "0");
  assert_false(wide_multiply(wide_power(WIDE_LIMIT / 2), wide_power(WIDE_LIMIT / 2), &(Wide){{0}}));
}

/* A polynomial that outgrows the ring reads as 0, which must not be taken for an identity. */
static void an_overflow_proves_nothing(void **state) {
  Fixture *f = *state;
  Terms terms = {.arena = &f->arena};
  Term *many = term_constant(&terms, 64, 1), *high = term_variable(&terms, 64);
  for (size_t i = 0; i < 13; i++) {
    many = term_op(P_MUL, many, term_add(term_variable(&terms, 64), term_variable(&terms, 64)));
    high = term_op(P_MUL, high, high);
  }
  Term *const roots[] = {many, high};
  for (size_t i = 0; i < COUNT(roots); i++) {
    Term *fails = term_nonzero(roots[i]);
    assert_false(term_is(algebra_settle_equalities(&f->arena, fails), 0));
    assert_int_equal(linear_search(&f->arena, fails, 0, NEW_ARRAY(&f->arena, Bits, terms.variables)), ANSWER_UNKNOWN);
  }
}

/* Products and choices of x, 1 and y, compared as powers, which must change no value. */
static void powers_keep_their_values(void **state) {
  Fixture *f = *state;
  size_t changed = 0;
  for (size_t round = 0; round < 1500; round++) {
    Forest *forest = forest_plant(f, 2 + round % 3, false);
    forest->count = VARIABLES;
    const Node *x = forest->nodes, *parts[12] = {x, forest_constant(forest, term_width(x->term), 1), x + round % 2};
    for (size_t i = 3; i < COUNT(parts); i++) {
      const Node *a = parts[draw_below(f, i)], *b = draw_below(f, 3) ? parts[draw_below(f, i)] : a;
      const Primitive bit = {.op = P_EXTRACT, .width = 1, .detail = draw_below(f, 2)};
      const Node *test = forest_add(forest, bit, x + 2, NULL, NULL);
      parts[i] = draw_below(f, 2)
                     ? forest_add(forest, (Primitive){.op = P_MUL, .width = term_width(a->term)}, a, b, NULL)
                     : forest_add(forest, (Primitive){.op = P_ITE, .width = term_width(a->term)}, test, a, b);
    }
    Node equal = *forest_add(forest, (Primitive){.op = P_EQ, .width = 1}, parts[10], parts[11], NULL);
    Term *before = equal.term;
    equal.term = power_compare_exponents(&f->arena, before, true);
    changed += equal.term != before;
    assert_true(keeps_its_value(forest, &equal, false));
    arena_free(&f->arena);
  }
  assert_true(changed > 100);
}

int main(int count, char **words) {
  const struct CMUnitTest tests[] = {PROVE_TEST(long_integers_obey_the_laws), PROVE_TEST(powers_keep_their_values),
                                     PROVE_TEST(each_identity_holds), PROVE_TEST(an_overflow_proves_nothing)};
  if (count > 1)
    cmocka_set_test_filter(words[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
