/* The rewrites of terms keep their values, as prim_apply gives them. Like forest.c, this draws operations by their
 * places in PRIMITIVES. */
#include "../prover/forest.h"

#include "prove/sat/blast.h"
#include "prove/term/long_hand.h"
#include "prove/term/own_sum.h"
#include "prove/term/restate.h"
#include "prove/term/soft_float.h"

#include <math.h>

static void simplified_terms_keep_their_values(void **state) {
  Fixture *f = *state;
  for (size_t round = 0; round < 24000 * setting("PROVE_ROUNDS", 1); round++) {
    Forest *forest = forest_plant_any(f, round);
    Term *roots[COUNT(forest->nodes)];
    for (size_t i = 0; i < forest->count; i++)
      roots[i] = round % 4 ? forest->nodes[i].term : term_prune(forest->nodes[i].term);
    const TermList terms = term_closure(&f->arena, roots, forest->count);
    for (size_t point = 0; point < POINTS; point += 8) {
      Bits variables[VARIABLES];
      forest_variables_at(forest, point, variables);
      const Bits *values = term_evaluate(&f->arena, roots, forest->count, variables);
      for (size_t i = 0; i < forest->count; i++)
        if (values[roots[i]->id] != forest->nodes[i].values[point])
          fail_msg("round %zu: node %zu has another value", round, i);
      EACH (term, terms)
        if ((values[(*term)->id] & (*term)->zeros) || (~values[(*term)->id] & (*term)->ones))
          fail_msg("round %zu: primitive %d has a bit that it is known not to have", round, (*term)->prim.op);
    }
    arena_free(&f->arena);
  }
}

/* Each function that is left is given its real meaning, and then the facts about it must be true. */
static void circuits_and_abstractions_keep_the_values(void **state) {
  Fixture *f = *state;
  for (size_t round = 0; round < 1800 * setting("PROVE_ROUNDS", 1); round++) {
    Forest *forest = forest_plant_any(f, round);
    for (Hiding hides = HIDES_LEAST; hides <= HIDES_SUMS; hides++) {
      Bits variables[VARIABLES];
      forest_variables_at(forest, hides, variables);
      Term *all = term_without_floats(&f->arena, forest_agrees_at(forest, hides, 0, forest->count), hides);
      all = abstract_arithmetic(&f->arena, all, hides != HIDES_LEAST);
      if (!term_evaluate(&f->arena, &all, 1, variables)[all->id] || !forest_is_well_typed(&f->arena, all))
        fail_msg("round %zu, hiding %d", round, hides);
    }
    arena_free(&f->arena);
  }
}

/* Of factors whose bits are partly known, with the others at their least and their greatest. */
static void the_bounds_of_a_product_hold(void **state) {
  Fixture *f = *state;
  for (size_t round = 0; round < 2000 * setting("PROVE_ROUNDS", 1); round++) {
    Terms terms = {.arena = &f->arena};
    const unsigned width = 8U << round % 5;
    Term *factors[2];
    for (size_t i = 0; i < COUNT(factors); i++) {
      const Bits most = bits_mask(width / 2 - 1 + draw_below(f, 3));
      Term *any = term_variable(&terms, width);
      factors[i] = term_and(term_or(any, term_like(any, draw(f))), term_like(any, most));
    }
    Term *result = term_variable(&terms, width);
    Term *holds = abstract_arithmetic(&f->arena, term_eq(term_op(P_MUL, factors[0], factors[1]), result), true);
    Bits point[] = {draw_below(f, 2) * bits_mask(width), draw_below(f, 2) * bits_mask(width), 0};
    const Bits *values = term_evaluate(&f->arena, factors, COUNT(factors), point);
    point[2] = values[factors[0]->id] * values[factors[1]->id] & bits_mask(width);
    if (!term_evaluate(&f->arena, &holds, 1, point)[holds->id])
      fail_msg("round %zu", round);
    arena_free(&f->arena);
  }
}

/* Sums and multiples of converted integers, at lengths around those that a float holds exactly. */
static void whole_floats_keep_their_values(void **state) {
  Fixture *f = *state;
  for (size_t round = 0; round < 600 * setting("PROVE_ROUNDS", 1); round++) {
    const unsigned width = 16U << round % 3;
    const unsigned digits = real_fraction_bits(width) + 1;
    Forest *forest = forest_plant(f, 64, false);
    forest->count = VARIABLES;
    const Node *reals[VARIABLES + 4];
    for (size_t i = 0; i < VARIABLES; i++) {
      const Primitive part = {.op = P_EXTRACT, .width = digits + 2 - draw_below(f, draw_below(f, 2) ? 4 : digits)};
      reals[i] = forest_add(forest, (Primitive){.op = draw_below(f, 2) ? P_SITOFP : P_UITOFP, .width = width},
                            forest_add(forest, part, &forest->nodes[i], NULL, NULL), NULL, NULL);
    }
    for (size_t i = VARIABLES; i < COUNT(reals); i++) {
      const Prim op = (Prim[]){P_FADD, P_FSUB, P_FMUL, P_FMA}[draw_below(f, 4)];
      const Node *number = forest_constant(
          forest, width, real_bits(ldexp((int)draw_below(f, 7) - 1, (int)draw_below(f, digits)), width));
      reals[i] = forest_add(forest, (Primitive){.op = op, .width = width}, reals[draw_below(f, i)],
                            op >= P_FMUL || !draw_below(f, 4) ? number : reals[draw_below(f, i)],
                            op == P_FMA ? reals[draw_below(f, i)] : NULL);
    }
    for (size_t point = 0; point < POINTS; point++) {
      const Bits variables[] = {forest->nodes[0].values[point], forest->nodes[1].values[point],
                                forest->nodes[2].values[point]};
      for (size_t i = VARIABLES; i < COUNT(reals); i++) {
        Term *same = term_op(P_FSAME, reals[i]->term, term_like(reals[i]->term, reals[i]->values[point]));
        if (!term_evaluate(&f->arena, &same, 1, variables)[same->id])
          fail_msg("round %zu", round);
      }
    }
    arena_free(&f->arena);
  }
}

/* Chains of sums, roundings and choices on floats of known exponents, as the method `cases` meets them. */
static void fixed_point_agrees(void **state) {
  static const Prim OPS[] = {P_FADD, P_FADD, P_FSUB, P_FSUB, P_FNEG, P_FABS, P_FROUND, P_FREM, P_FLT, P_FEQ, P_FSAME};
  Fixture *f = *state;
  size_t changed = 0;
  for (size_t round = 0; round < 3000 * setting("PROVE_ROUNDS", 1); round++) {
    const unsigned width = 32U << round % 2;
    const int fraction = (int)real_fraction_bits(width);
    Forest *forest = forest_plant(f, width, true);
    /* Mostly near 1; else near the limits of an integer, of the integers that are used, or of the format. */
    const int most = width == 32 ? 127 : 1023;
    const int base = round % 3 ? 0 : (int[]){60, 118, -110, most - 1, 2 - most}[draw_below(f, 5)];
    Term *reals[12];
    for (size_t i = 0; i < VARIABLES + 2; i++) {
      const int exponent =
          base + (int)draw_below(f, 5) - 2 + (draw_below(f, 2) ? 0 : (int)draw_below(f, 6) * fraction / 2);
      Term *number = term_constant(&forest->terms, width, real_bits(ldexp((int)draw_below(f, 6) - 2, exponent), width));
      const Bits open = bits_mask(fraction) | (draw_below(f, 2) ? bits_sign(width) : 0);
      reals[i] = i < VARIABLES ? term_or(term_and(forest->nodes[i].term, term_like(number, open)), number) : number;
    }
    for (size_t i = VARIABLES + 2; i < COUNT(reals); i++) {
      const Prim op = OPS[draw_below(f, COUNT(OPS))];
      Term *a = reals[draw_below(f, 2) ? i - 1 : draw_below(f, i)];
      Term *b = reals[draw_below(f, i)];
      reals[i] = op == P_FROUND ? term_round(a, draw_below(f, ROUND_ZERO + 1))
                                : term_op(op, a, prim_operands(op) > 1 ? b : NULL);
      reals[i] = op >= P_FEQ ? term_ite(reals[i], reals[draw_below(f, i)], b) : reals[i];
      if (!draw_below(f, 6)) {
        Term *integer = term_convert(P_FTOSI + draw_below(f, 2), reals[i], 8U << draw_below(f, 5));
        reals[i] = term_convert(P_SITOFP + draw_below(f, 2), draw_below(f, 3) ? integer : forest->nodes[0].term, width);
      }
    }
    Term *roots[] = {reals[COUNT(reals) - 1], term_in_fixed_point(&f->arena, reals[COUNT(reals) - 1])};
    changed += roots[0] != roots[1];
    for (size_t point = 0; point < POINTS; point++) {
      const Bits variables[] = {forest->nodes[0].values[point], forest->nodes[1].values[point],
                                forest->nodes[2].values[point]};
      const Bits *values = term_evaluate(&f->arena, roots, 2, variables);
      if (!prim_apply(&(Primitive){.op = P_FSAME, .width = 1, .from = width}, values[roots[0]->id],
                      values[roots[1]->id], 0))
        fail_msg("round %zu", round);
    }
    arena_free(&f->arena);
  }
  assert_true(changed > 300);
}

/* Each is tried alone too, on values chosen to meet its corners. */
static void float_circuits_agree(void **state) {
  Fixture *f = *state;
  for (size_t round = 0; round < 3 * (P_FISNAN - P_FNEG + 1) * 5 * setting("PROVE_ROUNDS", 1); round++) {
    Forest *forest = forest_plant(f, 16U << round % 3, true);
    Term *in[] = {forest->nodes[0].term, forest->nodes[1].term, forest->nodes[2].term};
    const unsigned from = term_width(in[0]);
    Primitive prim = {.op = P_FNEG + round / 3 % (P_FISNAN - P_FNEG + 1), .width = from};
    prim.detail = prim.op == P_FROUND ? round / 3 / (P_FISNAN - P_FNEG + 1) % (ROUND_ZERO + 1) : 0;
    if (prim.op >= P_FCONVERT)
      prim.width = prim.op >= P_FEQ ? 1 : 16U << (round + 1 + draw_below(f, 2)) % (prim.op >= P_FTOSI ? 4 : 3);
    const unsigned operands = prim_operands(prim.op);
    Term *direct = term_make(prim, in[0], operands > 1 ? in[1] : NULL, operands > 2 ? in[2] : NULL);
    Term *result = term_variable(&forest->terms, prim.width);
    Term *roots[] = {direct, term_without_floats(
                                 &f->arena, term_op(prim.op >= P_FTOSI ? P_EQ : P_FSAME, direct, result), HIDES_LEAST)};
    for (size_t i = 0; i < 300; i++) {
      Arena scratch = arena_make(&f->heap);
      Bits values[VARIABLES + 1];
      memcpy(values, sample_next(&forest->sampler)->args, VARIABLES * sizeof(Bits));
      if (prim.op == P_FMA && i % 2) /* so that most of the product cancels */
        values[2] = prim_apply(&(Primitive){.op = P_FMUL, .width = from, .from = from}, values[0], values[1], 0) ^
                    bits_sign(from) ^ draw_below(f, 4);
      values[VARIABLES] = prim_apply(&direct->prim, values[0], values[1], values[2]);
      if (!term_evaluate(&scratch, roots, 2, values)[roots[1]->id])
        fail_msg("primitive %d from %u to %u bits, on %llx %llx %llx", prim.op, from, prim.width,
                 (unsigned long long)values[0], (unsigned long long)values[1], (unsigned long long)values[2]);
      arena_free(&scratch);
    }
    arena_free(&f->arena);
  }
}

/* Each of their facts must hold too, or the condition would lose a solution. */
static void soft_forms_agree(void **state) {
  static const Prim OPS[] = {P_FADD, P_FSUB, P_FMUL, P_FMA, P_FDIV, P_FREM, P_FSQRT};
  Fixture *f = *state;
  for (size_t round = 0; round < 9 * COUNT(OPS); round++) {
    const Prim op = OPS[round % COUNT(OPS)];
    const unsigned width = 16U << round / COUNT(OPS) % 3;
    /* Software that does the first gets another form of a sum, and that does the second another of a product. */
    const bool counts_zeros = round / (3 * COUNT(OPS)) == 1, fills_words = round / (3 * COUNT(OPS)) == 2;
    if ((counts_zeros && op != P_FADD && op != P_FSUB) || (fills_words && op != P_FMUL && op != P_FMA))
      continue;
    Forest *forest = forest_plant(f, width, true);
    Term *in[VARIABLES + 1], *beside = term_bool(&forest->terms, false);
    const size_t first = forest->terms.variables;
    for (size_t i = 0; i < COUNT(in); i++)
      in[i] = term_variable(&forest->terms, width);
    for (size_t i = 0; counts_zeros && i < VARIABLES; i++)
      beside = term_or(beside, term_eq(term_op(P_CTLZ, in[i], NULL), term_op(P_CTTZ, in[i], NULL)));
    if (fills_words) {
      Term *factor = term_resize(widened(parts_unpack(in[0]).digits, word_bits(width)), WIDEST, false);
      beside = term_equals(term_op(P_MUL, factor, factor), 0);
    }
    Term *direct = term_make((Primitive){.op = op, .width = width, .from = width}, in[0],
                             prim_operands(op) > 1 ? in[1] : NULL, op == P_FMA ? in[2] : NULL);
    const Softened soft = term_soften(&f->arena, term_xor(term_op(P_FSAME, direct, in[VARIABLES]), beside), NULL);
    Term *agrees = term_and(term_xor(soft.term, beside), soft.facts);
    assert_int_equal(term_count_uses(&f->arena, agrees, PRIM_ROUNDS), 0);
    const TermList parts = term_closure(&f->arena, &agrees, 1);
    Bits *values = NEW_ARRAY(&f->arena, Bits, agrees->id + 1), *point = NEW_ARRAY(&f->arena, Bits, first + COUNT(in));
    for (size_t i = 0; i < 10000 * setting("PROVE_ROUNDS", 1); i++) {
      Bits *args = memcpy(point + first, sample_next(&forest->sampler)->args, VARIABLES * sizeof *args);
      if (i % 4 == 1) /* so that most of it cancels */
        args[op == P_FMA ? 2 : 1] =
            (op == P_FMA ? prim_apply(&(Primitive){.op = P_FMUL, .width = width, .from = width}, args[0], args[1], 0)
                         : args[0]) ^
            bits_sign(width) ^ draw_below(f, 4);
      args[VARIABLES] = prim_apply(&direct->prim, args[0], args[1], args[2]);
      term_evaluate_all(parts, values, point);
      if (!values[agrees->id])
        fail_msg("primitive %d of %u bits, on %llx %llx %llx", op, width, (unsigned long long)args[0],
                 (unsigned long long)args[1], (unsigned long long)args[2]);
      args[VARIABLES] = args[VARIABLES] ? 0 : 1;
      term_evaluate_all(parts, values, point);
      assert_false(values[agrees->id]);
    }
    arena_free(&f->arena);
  }
}

/* A proof takes these for true. The numbers are held against plain arithmetic. */
static void the_facts_of_long_hand_hold(void **state) {
  Fixture *f = *state;
  for (size_t round = 0; round < 10; round++) {
    const unsigned width = 8U << round / 2;
    Forest *forest = forest_plant(f, width, false);
    const LongHand hand = {forest->nodes[0].term, round % 2 ? forest->nodes[1].term : NULL};
    const Digits digits = long_hand_digits(&f->arena, hand);
    Term *all = term_bool(&forest->terms, true);
    EACH (digit, digits)
      all = term_and(all, term_and(digit->fact, term_and(digit->start, digit->exactness)));
    Term *roots[] = {all, digits.items[0].digits, digits.items[0].rest};
    const TermList parts = term_closure(&f->arena, roots, COUNT(roots));
    Bits *values = NEW_ARRAY(&f->arena, Bits, forest->terms.count);
    for (size_t i = 0; i < 3000 * setting("PROVE_ROUNDS", 1); i++) {
      const Bits *args = sample_next(&forest->sampler)->args;
      term_evaluate_all(parts, values, args);
      const Bits whole = values[roots[1]->id], rest = values[roots[2]->id], factor = hand.divisor ? args[1] : whole;
      const bool is_right = whole * factor + rest == args[0] && (hand.divisor ? rest < factor : rest <= 2 * whole);
      if (!values[all->id] || (factor && !is_right))
        fail_msg("round %zu, on %llx %llx", round, (unsigned long long)args[0], (unsigned long long)args[1]);
    }
    arena_free(&f->arena);
  }
}

/* Sums, multiples and changes of width are what it has rules for. Each equation holds at the point. */
static void restated_terms_keep_their_values(void **state) {
  static const Prim OPS[] = {P_ADD, P_ADD, P_SUB, P_MUL, P_SHL, P_OR, P_AND, P_EQ};
  Fixture *f = *state;
  for (size_t round = 0; round < 6000 * setting("PROVE_ROUNDS", 1); round++) {
    Forest *forest = forest_plant_any(f, round);
    const size_t point = draw_below(f, POINTS);
    forest->count = round % 2 ? VARIABLES : forest->count;
    for (size_t i = 0; i < 12; i++) {
      const Node *a = &forest->nodes[forest->count - 1 - draw_below(f, 3)],
                 *b = &forest->nodes[draw_below(f, forest->count)];
      const unsigned width = term_width(a->term), other = 2 + draw_below(f, 14);
      const Prim op = OPS[draw_below(f, COUNT(OPS))];
      if (term_width(b->term) != width || op >= P_MUL || !draw_below(f, 3))
        b = op == P_EQ && term_width(b->term) == width
                ? b
                : forest_constant(forest, width, draw_below(f, 8) & bits_mask(width));
      if (other != width && !draw_below(f, 3))
        forest_add(forest,
                   (Primitive){.op = other < width      ? P_EXTRACT
                                     : draw_below(f, 2) ? P_ZEXT
                                                        : P_SEXT,
                               .width = other},
                   a, NULL, NULL);
      else
        forest_add(forest, (Primitive){.op = op, .width = op == P_EQ ? 1 : width}, a, b, NULL);
    }
    const Node *fixed = &forest->nodes[draw_below(f, forest->count)];
    Equation equation = {fixed->term, term_like(fixed->term, fixed->values[point])};
    Restater restater = restate_anew(&f->arena, &forest->terms, (Equations){&equation, round % 3 == 0, 1});
    Bits variables[VARIABLES];
    forest_variables_at(forest, point, variables);
    for (size_t i = 0; i < forest->count; i++) {
      Term *restated = restate(&restater, forest->nodes[i].term);
      Term *same = term_and(term_equals(restated, forest->nodes[i].values[point]), restater.kept);
      if (!term_evaluate(&f->arena, &same, 1, variables)[same->id])
        fail_msg("round %zu: node %zu has another value", round, i);
    }
    arena_free(&f->arena);
  }
}

/* The software's sum is the circuit's, moved by up to three places; and then often with a bit changed. */
static void a_sum_that_is_near_rounds_alike(void **state) {
  enum { DIGITS, EXPONENT, OWN, UNIT };
  enum { SUM_BITS = 26, OWN_BITS = 32, KNOWN = 64, TRIES = 200000 };
  Fixture *f = *state;
  Terms terms = {.arena = &f->arena};
  Term *digits = term_variable(&terms, SUM_BITS), *exponent = term_variable(&terms, EXPONENT_BITS);
  Term *own = term_variable(&terms, OWN_BITS), *unit = term_variable(&terms, 32);
  const Parts sum = {term_bool(&terms, false), exponent, digits};
  Points points = {0};
  for (size_t i = 0; i < KNOWN + TRIES; i++) {
    Bits *point = NEW_ARRAY(&f->arena, Bits, terms.variables);
    const int by = (int)draw_below(f, 7) - 3;
    point[DIGITS] = draw(f) & bits_mask(SUM_BITS - draw_below(f, i < KNOWN || i % 2 ? 3 : SUM_BITS + 1)) &
                    ~bits_mask(draw_below(f, 20));
    point[EXPONENT] = ((Bits)draw_below(f, 60) - 15) & bits_mask(EXPONENT_BITS);
    point[OWN] = (by < 0 ? point[DIGITS] >> -by : point[DIGITS] << by) ^
                 (i >= KNOWN && i % 3 ? (Bits)1 << draw_below(f, 20) : 0);
    point[UNIT] =
        (Bits)(bits_signed(point[EXPONENT], EXPONENT_BITS) - by + 5 + (i >= KNOWN && i % 7 == 0)) & bits_mask(32);
    PUSH(&f->arena, points, point);
  }
  const OwnSum found =
      own_sum_find(&f->arena, term_xor(term_op(P_CTLZ, own, NULL), unit), sum, 16, (Points){points.items, KNOWN, 0});
  assert_non_null(found.parts.digits);
  Term *one = term_constant(&terms, 16, real_bits(1, 16));
  Term *roots[] = {found.is_near, term_eq(circuit_fused(one, one, one, found.parts),
                                          circuit_fused(one, one, one, parts_normalise(sum, NULL)))};
  const TermList parts = term_closure(&f->arena, roots, COUNT(roots));
  Bits *values = NEW_ARRAY(&f->arena, Bits, terms.count);
  size_t near = 0;
  EACH (point, points) {
    term_evaluate_all(parts, values, *point);
    near += values[roots[0]->id];
    assert_true(!values[roots[0]->id] || values[roots[1]->id]);
  }
  assert_in_range(near, TRIES / 3, TRIES * 3 / 4);
}

int main(int count, char **words) {
  const struct CMUnitTest tests[] = {PROVE_TEST(simplified_terms_keep_their_values),
                                     PROVE_TEST(circuits_and_abstractions_keep_the_values),
                                     PROVE_TEST(whole_floats_keep_their_values),
                                     PROVE_TEST(fixed_point_agrees),
                                     PROVE_TEST(the_bounds_of_a_product_hold),
                                     PROVE_TEST(float_circuits_agree),
                                     PROVE_TEST(soft_forms_agree),
                                     PROVE_TEST(a_sum_that_is_near_rounds_alike),
                                     PROVE_TEST(the_facts_of_long_hand_hold),
                                     PROVE_TEST(restated_terms_keep_their_values)};
  if (count > 1)
    cmocka_set_test_filter(words[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
