/* The rewrites of float arithmetic. As in simplify.c each is an identity, but for which NaN comes out. */
#include "prove/term/term.h"

#include <math.h>

static bool is(const Term *term, Prim op) { return term->prim.op == op; }
static bool is_real(const Term *term, double value) { return term_is(term, real_bits(value, term_width(term))); }
static Term *negated(Term *a) { return term_op(P_FNEG, a, NULL); }

/* The narrower float that a wider one is exactly, or NULL. */
static Term *narrowed(Term *wide, unsigned width) {
  if (!term_is_constant(wide))
    return is(wide, P_FCONVERT) && wide->prim.from == width ? wide->in[0] : NULL;
  Term *narrow = term_convert(P_FCONVERT, wide, width);
  return term_convert(P_FCONVERT, narrow, term_width(wide)) == wide ? narrow : NULL;
}

/* Each format has more than twice the digits of the one below, plus two, so a basic operation on narrow values may be
 * done wide and rounded again. The other operations here are exact. */
static Term *simplify_conversion(Term *a, unsigned width) {
  /* Widening is exact, so it leaves only the one rounding that follows. */
  if (is(a, P_FCONVERT) && a->prim.from < term_width(a))
    return a->prim.from == width ? a->in[0] : term_convert(P_FCONVERT, a->in[0], width);
  const bool basic = prim_is(a->prim.op, PRIM_BASIC) || is(a, P_FSQRT) || is(a, P_FROUND);
  if (!basic || width > term_width(a))
    return NULL;
  Term *x = narrowed(a->in[0], width);
  Term *y = a->in[1] ? narrowed(a->in[1], width) : NULL;
  if (!x || (a->in[1] && !y))
    return NULL;
  return term_make((Primitive){.op = a->prim.op, .width = width, .detail = a->prim.detail}, x, y, NULL);
}

/* A remainder is exact, so that of two narrower floats is one too. */
static Term *simplify_remainder(Term *a, Term *b) {
  const unsigned width = term_width(a), from = is(a, P_FCONVERT) ? a->prim.from : width;
  Term *y = from < width ? narrowed(b, from) : NULL;
  return y ? term_convert(P_FCONVERT, term_op(P_FREM, a->in[0], y), width) : NULL;
}

/* Dividing by a power of two is multiplying by its reciprocal, if that is a float too. */
static Term *simplify_quotient(Term *a, Term *b) {
  const unsigned width = term_width(a);
  if (!term_is_constant(b) || (b->ones & bits_mask(real_fraction_bits(width))))
    return NULL;
  const double divisor = real_value(b->ones, width);
  const Bits reciprocal = real_bits(1 / divisor, width);
  /* Both then round the same real number. This also rules out a zero or an infinity. */
  return real_value(reciprocal, width) * divisor == 1 ? term_op(P_FMUL, a, term_like(a, reciprocal)) : NULL;
}

/* ---- Floats that hold integers ----
 * Arithmetic on them is exact arithmetic on the integers, and one rounding. */

enum { LONGEST_INTEGER = WIDEST - 2 };

typedef struct {
  Term *value;             /* signed, of WIDEST bits; NULL unless the float is exactly this, and is not -0 */
  unsigned length, digits; /* its size is at most 2^length, and at most 2^digits times a power of two */
} Integer;

static Integer integer_in(Term *real) {
  const unsigned width = term_width(real);
  Integer n = {0};
  if (term_is_constant(real)) {
    const double value = real_value(real->ones, width);
    if (!signbit(value) && value < 0x1p100 && value == trunc(value))
      n = (Integer){term_constant(real->owner, WIDEST, (Bits)value), bits_length((Bits)value),
                    value ? bits_length(((Bits)value >> bits_trailing_zeros((Bits)value)) - 1) : 0};
  } else if (is(real, P_UITOFP) || is(real, P_SITOFP)) {
    Term *from = real->in[0];
    const unsigned length = bits_length(term_most(from));
    n = (Integer){term_resize(from, WIDEST, is(real, P_SITOFP)), length, length - bits_trailing_zeros(term_most(from))};
  } else if (is(real, P_FMUL) && term_is_constant(real->in[1]) && real->in[1]->ones) {
    const Integer a = integer_in(real->in[0]);
    const Integer b = integer_in(real->in[1]);
    if (a.value && b.value)
      n = (Integer){term_op(P_MUL, a.value, b.value), a.length + b.length, a.digits + b.digits};
  }
  /* The float is the integer only if that has no more digits than the format, and is below its largest value. */
  const bool exact = n.digits <= real_fraction_bits(width) + 1 && n.length <= (width == 16 ? 15 : LONGEST_INTEGER);
  return exact ? n : (Integer){0};
}

static Term *simplify_sum(Prim op, Term *a, Term *b) {
  /* IEEE 754 defines a - b as a + -b, zeros included. */
  if (is(b, P_FNEG))
    return term_op(op == P_FADD ? P_FSUB : P_FADD, a, b->in[0]);
  if (is(a, P_FNEG) && op == P_FADD)
    return term_op(P_FSUB, b, a->in[0]);
  const Integer x = integer_in(a);
  const Integer y = x.value ? integer_in(b) : x;
  if (!y.value)
    return NULL;
  /* One bit for the carry and one for the sign. Neither operand is -0, so an exact zero is +0, as a conversion gives.
   */
  const unsigned width = (x.length > y.length ? x.length : y.length) + 2;
  Term *exact = term_op(op == P_FADD ? P_ADD : P_SUB, x.value, y.value);
  return term_convert(P_SITOFP, term_extract(exact, 0, width), term_width(a));
}

/* Signs move outwards, so that products which differ only in those are one. */
static Term *simplify_product(Prim op, Term *a, Term *b) {
  if (is(a, P_FNEG) || is(b, P_FNEG))
    return negated(is(a, P_FNEG) ? term_op(op, a->in[0], b) : term_op(op, a, b->in[0]));
  if (is_real(b, 1))
    return a;
  return op == P_FDIV ? simplify_quotient(a, b) : NULL;
}

/* Fusing makes no difference where the product is exact, as one of two narrower floats is. */
static Term *simplify_fused(Term *a, Term *b, Term *c) {
  Term *product = is_real(b, -1) ? negated(a) : term_op(P_FMUL, a, b);
  const bool narrow =
      is(a, P_FCONVERT) && is(b, P_FCONVERT) && a->prim.from < term_width(a) && b->prim.from < term_width(a);
  /* Adding -0 changes no value and no sign, so the product is rounded once either way. */
  if (is_real(c, -0.0))
    return product;
  const bool whole = is(product, P_FMUL) && integer_in(product).value;
  return narrow || whole || is_real(b, 1) || is_real(b, -1) ? term_op(P_FADD, product, c) : NULL;
}

Term *term_simplify_real(const Term *term) {
  Term *a = term->in[0];
  Term *b = term->in[1];
  const Prim op = term->prim.op;
  switch (op) {
  case P_FNEG:
    return is(a, op) ? a->in[0] : NULL;
  case P_FABS:
    return is(a, P_FABS) || is(a, P_FNEG) ? term_op(P_FABS, a->in[0], NULL) : NULL;
  case P_FADD:
  case P_FSUB:
    return simplify_sum(op, a, b);
  case P_FMUL:
  case P_FDIV:
    return simplify_product(op, a, b);
  case P_FREM:
    return simplify_remainder(a, b);
  case P_FMA:
    return simplify_fused(a, b, term->in[2]);
  case P_FCONVERT:
    return simplify_conversion(a, term_width(term));
  case P_FISNAN:
    return is(a, P_FABS) || is(a, P_FNEG) || is(a, P_FROUND) || is(a, P_FCONVERT) ? term_is_nan(a->in[0]) : NULL;
  case P_FEQ:
    return a == b ? term_not(term_is_nan(a)) : NULL;
  default:
    return NULL;
  }
}
