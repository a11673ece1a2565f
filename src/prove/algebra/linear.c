/* A question in linear integer arithmetic, where a division by a constant or a carry is easy. Terms become
 * polynomials. Each product of atoms is then an unknown of its own, tied to its factors by facts that hold of all
 * integers. So this is an abstraction: a model may be spurious.
 *
 * Only "no solution" is believed. That relies on each fact below being true of all integers in the ranges of the
 * atoms, and on no coefficient having overflowed. */
#include "prove/algebra/algebra.h"
#include "prove/sat/smt.h"

enum { MOST_STARTS = 5, MOST_PRODUCTS = 200, MOST_RELATED = 4, NEAR = 2 };

typedef struct {
  Arena *arena;
  Z3_context z3;
  Z3_solver solver;
  Algebra algebra;
  Table unknowns; /* for each atom and monomial */
  Z3_ast *truths;
  VEC(const Polynomial *) tested; /* each is compared with 0 */
} Encoder;

static Z3_ast encode(Encoder *e, const Polynomial *polynomial);
static Z3_ast truth_of(Encoder *e, Term *term);

static Z3_ast numeral(const Encoder *e, Wide value) {
  return Z3_mk_numeral(e->z3, wide_decimal(e->arena, value), Z3_mk_int_sort(e->z3));
}
static Z3_ast small(const Encoder *e, int value) { return Z3_mk_int(e->z3, value, Z3_mk_int_sort(e->z3)); }
static Z3_ast fresh(const Encoder *e) { return Z3_mk_fresh_const(e->z3, "n", Z3_mk_int_sort(e->z3)); }
static Z3_ast both(const Encoder *e, Z3_ast a, Z3_ast b) { return Z3_mk_and(e->z3, 2, (Z3_ast[]){a, b}); }
static Z3_ast minus(const Encoder *e, Z3_ast a, Z3_ast b) { return Z3_mk_sub(e->z3, 2, (Z3_ast[]){a, b}); }
static Z3_ast scaled(const Encoder *e, Wide factor, Z3_ast a) {
  return Z3_mk_mul(e->z3, 2, (Z3_ast[]){numeral(e, factor), a});
}
static Z3_ast at_least(const Encoder *e, Z3_ast a, int least) { return Z3_mk_ge(e->z3, a, small(e, least)); }
static Z3_ast equals(const Encoder *e, Z3_ast a, int value) { return Z3_mk_eq(e->z3, a, small(e, value)); }
static void know(const Encoder *e, Z3_ast fact) { Z3_solver_assert(e->z3, e->solver, fact); }
static void know_if(const Encoder *e, Z3_ast condition, Z3_ast fact) { know(e, Z3_mk_implies(e->z3, condition, fact)); }

static Z3_ast within(const Encoder *e, Z3_ast a, Range range) {
  return range.known ? both(e, Z3_mk_ge(e->z3, a, numeral(e, range.least)), Z3_mk_le(e->z3, a, numeral(e, range.most)))
                     : Z3_mk_true(e->z3);
}

/* A product is at least as far from 0 as either factor, unless the other is 0. */
static void know_product(Encoder *e, const Polynomial *first, const Polynomial *second) {
  const Polynomial *product = polynomial_multiply(&e->algebra.ring, first, second);
  const Polynomial *factors[] = {first, second};
  Z3_ast whole = encode(e, product);
  know(e, within(e, whole, product->range));
  for (size_t i = 0; i < 2; i++) {
    Z3_ast a = encode(e, factors[i]);
    Z3_ast b = encode(e, factors[1 - i]);
    know_if(e, equals(e, a, 0), equals(e, whole, 0));
    const bool is_natural = factors[i]->range.known && wide_sign(factors[i]->range.least) >= 0;
    for (int sign = 1; sign >= (is_natural ? 1 : -1); sign -= 2) {
      Z3_ast beyond = minus(e, scaled(e, wide_of(sign), whole), b);
      Z3_ast has_sign = at_least(e, scaled(e, wide_of(sign), a), 1);
      know_if(e, equals(e, a, sign), equals(e, beyond, 0));
      know_if(e, both(e, has_sign, at_least(e, b, 0)), at_least(e, beyond, 0));
      know_if(e, both(e, has_sign, Z3_mk_le(e->z3, b, small(e, 0))), Z3_mk_le(e->z3, beyond, small(e, 0)));
    }
    if (factors[i]->range.known)
      know_if(e, at_least(e, b, 0), Z3_mk_le(e->z3, whole, scaled(e, factors[i]->range.most, b)));
  }
}

/* Division truncates: the rest has the sign of the dividend, and is smaller than the divisor. By zero it is as SMT-LIB
 * has it. */
static void know_quotient(Encoder *e, const Atom *atom, Z3_ast quotient) {
  Ring *ring = &e->algebra.ring;
  Z3_context z3 = e->z3;
  Z3_ast a = encode(e, atom->a);
  Z3_ast b = encode(e, atom->b);
  Z3_ast rest = minus(e, a, encode(e, polynomial_multiply(ring, polynomial_of_atom(ring, atom), atom->b)));
  const bool is_signed = wide_sign(atom->range.least) < 0;
  Z3_ast size = is_signed ? Z3_mk_ite(z3, at_least(e, a, 0), rest, Z3_mk_unary_minus(z3, rest)) : rest;
  know(e, at_least(e, size, 0));
  know_if(e, at_least(e, b, 1), Z3_mk_lt(z3, size, b));
  know_if(e, Z3_mk_not(z3, at_least(e, b, 0)), Z3_mk_lt(z3, size, Z3_mk_unary_minus(z3, b)));
  Z3_ast by_zero = is_signed ? Z3_mk_ite(z3, at_least(e, a, 0), small(e, -1), small(e, 1))
                             : numeral(e, wide_of_bits(bits_mask(term_width(atom->term))));
  know_if(e, equals(e, b, 0), Z3_mk_eq(z3, quotient, by_zero));
  Z3_ast whole = minus(e, a, rest);
  know(e, Z3_mk_ite(z3, at_least(e, a, 0), at_least(e, whole, 0), Z3_mk_le(z3, whole, small(e, 0))));
}

/* Of the powers of two that divide all its coefficients, the exponent of the greatest. */
static unsigned low_zeros(const Polynomial *polynomial) {
  unsigned zeros = WIDEST;
  EACH (summand, polynomial->summands)
    zeros = wide_trailing_zeros(summand->coefficient) < zeros ? wide_trailing_zeros(summand->coefficient) : zeros;
  return zeros;
}

/* a & b is at most either operand, a | b fits the width, and their top bits follow from those of the operands. */
static void know_and(Encoder *e, const Atom *atom, Z3_ast common) {
  Z3_ast in[] = {encode(e, atom->a), encode(e, atom->b)};
  Z3_ast top = numeral(e, wide_power(atom->shift - 1));
  Z3_ast either = minus(e, Z3_mk_add(e->z3, 2, in), common);
  know(e, both(e, Z3_mk_le(e->z3, common, in[0]), Z3_mk_le(e->z3, common, in[1])));
  know(e, within(e, either, range_of_bits(bits_mask(atom->shift))));
  know_if(e, Z3_mk_xor(e->z3, Z3_mk_ge(e->z3, in[0], top), Z3_mk_ge(e->z3, in[1], top)),
          Z3_mk_ge(e->z3, minus(e, either, common), top));
  for (size_t i = 0; i < 2; i++) /* a field that fits below another */
    know_if(e, Z3_mk_lt(e->z3, in[i], numeral(e, wide_power(low_zeros(i ? atom->a : atom->b)))), equals(e, common, 0));
  know_if(e, both(e, Z3_mk_ge(e->z3, in[0], top), Z3_mk_ge(e->z3, in[1], top)), Z3_mk_ge(e->z3, common, top));
  know_if(e, both(e, Z3_mk_lt(e->z3, in[0], top), Z3_mk_lt(e->z3, in[1], top)), Z3_mk_lt(e->z3, either, top));
}

static Z3_ast encode_atom(Encoder *e, const Atom *atom) {
  Z3_ast value = table_get_at(&e->unknowns, atom);
  if (value)
    return value;
  if (atom->kind == ATOM_REACHES)
    value = Z3_mk_ite(e->z3, at_least(e, encode(e, atom->a), 0), small(e, 1), small(e, 0));
  else if (atom->kind == ATOM_TRUTH)
    value = Z3_mk_ite(e->z3, truth_of(e, atom->term), small(e, 1), small(e, 0));
  else if (atom->kind == ATOM_CHOICE)
    value = Z3_mk_ite(e->z3, truth_of(e, atom->term), encode(e, atom->a), encode(e, atom->b));
  else
    value = fresh(e);
  table_put_at(e->arena, &e->unknowns, atom, value);
  know(e, within(e, value, atom->range));
  if (atom->kind == ATOM_FLOOR)
    know(e, within(e, minus(e, encode(e, atom->a), scaled(e, wide_power(atom->shift), value)),
                   range_of(wide_of(0), wide_add(wide_power(atom->shift), wide_of(-1)))));
  else if (atom->kind == ATOM_QUOTIENT)
    know_quotient(e, atom, value);
  else if (atom->kind == ATOM_AND)
    know_and(e, atom, value);
  return value;
}

static Z3_ast encode_monomial(Encoder *e, const Monomial *monomial) {
  Ring *ring = &e->algebra.ring;
  if (monomial->degree < 2)
    return monomial->degree ? encode_atom(e, monomial->atoms[0]) : small(e, 1);
  Z3_ast value = table_get_at(&e->unknowns, monomial);
  if (value)
    return value;
  size_t chosen = 0;
  for (size_t i = 0; i < monomial->degree; i++)
    chosen = atom_is_bit(monomial->atoms[i]) ? i : chosen;
  const Atom *factor = monomial->atoms[chosen];
  const Atom **others = arena_copy(e->arena, (const void *)monomial->atoms, monomial->degree * sizeof *others);
  memmove((void *)(others + chosen), (const void *)(others + chosen + 1),
          (monomial->degree - chosen - 1) * sizeof *others);
  const Polynomial *rest = polynomial_of_atoms(ring, others, monomial->degree - 1);
  value = atom_is_bit(factor) ? Z3_mk_ite(e->z3, at_least(e, encode_atom(e, factor), 1), encode(e, rest), small(e, 0))
                              : fresh(e);
  table_put_at(e->arena, &e->unknowns, monomial, value);
  if (!atom_is_bit(factor))
    know_product(e, polynomial_of_atom(ring, factor), rest);
  return value;
}

static Z3_ast encode(Encoder *e, const Polynomial *polynomial) {
  VEC(Z3_ast) parts = {0};
  PUSH(e->arena, parts, small(e, 0));
  EACH (summand, polynomial->summands)
    PUSH(e->arena, parts, scaled(e, summand->coefficient, encode_monomial(e, summand->monomial)));
  return Z3_mk_add(e->z3, (unsigned)parts.count, parts.items);
}

static Z3_ast tested(Encoder *e, const Polynomial *polynomial) {
  PUSH(e->arena, e->tested, polynomial);
  return encode(e, polynomial);
}

static Z3_ast encode_test(Encoder *e, Term *term) {
  Algebra *algebra = &e->algebra;
  const Prim op = term->prim.op;
  if (op == P_EQ)
    return equals(e, tested(e, algebra_difference(algebra, term)), 0);
  const bool is_signed = op == P_SLT || op == P_SMULO;
  const Polynomial *a = algebra_exact(algebra, term->in[0], is_signed);
  const Polynomial *b = algebra_exact(algebra, term->in[1], is_signed);
  if (op == P_ULT || op == P_SLT)
    return at_least(e, tested(e, polynomial_subtract(&algebra->ring, b, a)), 1);
  const Wide least = is_signed ? wide_negate(wide_power(term->prim.from - 1)) : wide_of(0);
  PUSH(e->arena, algebra->products, (Factors){a, b});
  return Z3_mk_not(e->z3, within(e, encode(e, polynomial_multiply(&algebra->ring, a, b)),
                                 range_of(least, wide_add(least, wide_of_bits(bits_mask(term->prim.from))))));
}

static Z3_ast encode_truth(Encoder *e, Term *term) {
  Z3_context z3 = e->z3;
  Term *const *in = term->in;
  switch (term->prim.op) {
  case P_NOT:
    return Z3_mk_not(z3, truth_of(e, in[0]));
  case P_AND:
  case P_OR:
    return (term->prim.op == P_AND ? Z3_mk_and : Z3_mk_or)(z3, 2, (Z3_ast[]){truth_of(e, in[0]), truth_of(e, in[1])});
  case P_XOR:
    return Z3_mk_xor(z3, truth_of(e, in[0]), truth_of(e, in[1]));
  case P_ITE:
    return Z3_mk_ite(z3, truth_of(e, in[0]), truth_of(e, in[1]), truth_of(e, in[2]));
  case P_EQ:
  case P_ULT:
  case P_SLT:
  case P_UMULO:
  case P_SMULO:
    return encode_test(e, term);
  case P_CONSTANT:
  case P_VARIABLE:
  case P_EXTRACT:
    return at_least(e, encode(e, algebra_exact(&e->algebra, term, false)), 1);
  default:
    return Z3_mk_fresh_const(z3, "c", Z3_mk_bool_sort(z3));
  }
}

static Z3_ast truth_of(Encoder *e, Term *term) {
  if (!e->truths[term->id])
    e->truths[term->id] = encode_truth(e, term);
  return e->truths[term->id];
}

static bool mentions(const Polynomial *polynomial, const Atom *atom) {
  EACH (summand, polynomial->summands)
    for (size_t i = 0; i < summand->monomial->degree; i++)
      if (summand->monomial->atoms[i] == atom)
        return true;
  return false;
}

static bool is_linear_in_wide_atoms(const Polynomial *polynomial) {
  EACH (summand, polynomial->summands) {
    size_t wide = 0;
    for (size_t i = 0; i < summand->monomial->degree; i++)
      wide += !atom_is_bit(summand->monomial->atoms[i]);
    if (wide > 1)
      return false;
  }
  return true;
}

/* A multiple of `b` by what is near 0 is known exactly, and by what is not, is far from 0. */
static void know_multiple(Encoder *e, const Polynomial *factor, const Polynomial *b) {
  Z3_ast times = encode(e, factor);
  Z3_ast unit = encode(e, b);
  Z3_ast whole = encode(e, polynomial_multiply(&e->algebra.ring, factor, b));
  for (int near = -NEAR; near <= NEAR; near++) {
    Z3_ast beyond = minus(e, whole, scaled(e, wide_of(near), unit));
    know_if(e, equals(e, times, near), equals(e, beyond, 0));
    if (near != NEAR && near != -NEAR)
      continue;
    beyond = scaled(e, wide_of(near / NEAR), beyond);
    know_if(e, at_least(e, scaled(e, wide_of(near / NEAR), times), NEAR),
            Z3_mk_ite(e->z3, at_least(e, unit, 0), at_least(e, beyond, 0), Z3_mk_le(e->z3, beyond, small(e, 0))));
  }
}

/* Quotients by divisors of one size, of dividends that are near in size, are near in size themselves. */
static void relate_quotients(Encoder *e) {
  Ring *ring = &e->algebra.ring;
  VEC(const Atom *) quotients = {0};
  EACH (at, e->algebra.all_atoms)
    if ((*at)->kind == ATOM_QUOTIENT && !polynomial_is_constant((*at)->b))
      PUSH(e->arena, quotients, *at);
  for (size_t i = 0; quotients.count <= MOST_RELATED && i < quotients.count; i++) {
    const Polynomial *own = polynomial_of_atom(ring, quotients.items[i]);
    know_multiple(e, own, quotients.items[i]->b);
    for (size_t j = 0; j < 2 * i; j++) {
      const Atom *other = quotients.items[j / 2];
      if (j % 2 || wide_sign(other->range.least) < 0 || wide_sign(own->range.least) < 0)
        know_multiple(e, polynomial_add(ring, own, wide_of(j % 2 ? -1 : 1), polynomial_of_atom(ring, other)), other->b);
    }
  }
}

/* A quotient is compared with something by multiplying both with the divisor. */
static void know_products(Encoder *e) {
  const size_t tests = e->tested.count;
  for (size_t i = 0; i < e->algebra.all_atoms.count; i++) {
    const Atom *atom = e->algebra.all_atoms.items[i];
    for (size_t j = 0; atom->kind == ATOM_QUOTIENT && !polynomial_is_constant(atom->b) && j < tests; j++)
      if (mentions(e->tested.items[j], atom) && is_linear_in_wide_atoms(e->tested.items[j]))
        PUSH(e->arena, e->algebra.products, (Factors){e->tested.items[j], atom->b});
  }
  for (size_t i = 0; i < e->algebra.products.count && i < MOST_PRODUCTS; i++)
    know_product(e, e->algebra.products.items[i].a, e->algebra.products.items[i].b);
}

static void read_variables(const Encoder *e, Bits *variables) {
  Z3_model model = Z3_solver_get_model(e->z3, e->solver);
  Z3_model_inc_ref(e->z3, model);
  EACH (at, e->algebra.all_atoms) {
    Z3_ast unknown = table_get_at(&e->unknowns, *at);
    if ((*at)->kind == ATOM_SLICE && unknown)
      variables[(*at)->term->prim.detail] |= smt_value(e->z3, model, unknown) << (*at)->shift;
  }
}

static void limit_effort(Z3_context z3, Z3_solver solver, unsigned effort) {
  Z3_params params = Z3_mk_params(z3);
  Z3_params_inc_ref(z3, params);
  Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "rlimit"), effort);
  Z3_solver_set_params(z3, solver, params);
}

Answer linear_search(Arena *arena, Term *goal, unsigned effort, Bits *variables) {
  Z3_context z3 = smt_context(arena);
  Bits *cuts = NEW_ARRAY(arena, Bits, goal->owner->variables);
  for (unsigned start = 1;; start++) {
    Encoder e = {arena, z3, Z3_mk_simple_solver(z3), algebra_start(arena, cuts),
                 .truths = NEW_ARRAY(arena, Z3_ast, goal->owner->count)};
    Z3_solver_inc_ref(z3, e.solver);
    limit_effort(z3, e.solver, effort);
    Z3_ast formula = truth_of(&e, goal);
    if (e.algebra.wants_cuts && start < MOST_STARTS)
      continue;
    if (!e.algebra.ring.overflowed && Z3_get_bool_value(z3, Z3_simplify(z3, formula)) == Z3_L_FALSE)
      return ANSWER_NONE;
    know(&e, formula);
    know_products(&e);
    relate_quotients(&e);
    const Z3_lbool result = e.algebra.ring.overflowed ? Z3_L_UNDEF : Z3_solver_check(z3, e.solver);
    if (result != Z3_L_TRUE)
      return result == Z3_L_FALSE ? ANSWER_NONE : ANSWER_UNKNOWN;
    read_variables(&e, variables);
    return ANSWER_FOUND;
  }
}
