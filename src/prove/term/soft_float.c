/* Operations on floats as software does them: the operands are normalised, and one operation on wide integers gives the
 * digits. Each form has the value of its primitive, and comes with facts that hold of any operands. */
#include "prove/term/soft_float.h"

/* Software may find a few digits of a root more than rounding needs. */
enum { SPARE_DIGITS = 4 };

typedef struct {
  Arena *arena;
  Softened soft;
  const Parts *own_sum;
  bool normalises; /* the operands of a sum, which some software does and some does not */
  TermList terms;  /* that the root is made of */
} Softener;

static void know(Softener *s, Term *when, Term *fact) {
  s->soft.facts = term_and(s->soft.facts, term_implies(when, fact));
}

/* As software multiplies: the factors are normalised first. The product is as wide as any, so that it tells all the
 * bits of a narrower one with the same factors. The facts hold of any product, and are what a solver that does not look
 * inside it lacks. */
static Parts multiply_normal(Softener *s, Term *x, Term *y) {
  const Parts a = parts_normalise(parts_unpack(x), NULL);
  const Parts b = parts_normalise(parts_unpack(y), NULL);
  const unsigned length = 2 * term_width(a.digits);
  Term *factors[] = {term_resize(a.digits, WIDEST, false), term_resize(b.digits, WIDEST, false)};
  Term *whole = term_op(P_MUL, factors[0], factors[1]);
  Term *are_normal = term_and(sign_of(a.digits), sign_of(b.digits));
  know(s, are_normal, term_nonzero(term_extract(whole, length - 2, 2)));
  /* A factor is often moved to the top of its word, so that the high half of the product has the result's digits. */
  Term *spare = term_like(whole, term_width(x) - term_width(a.digits));
  for (size_t i = 0; i < COUNT(factors); i++) {
    Term *moved = term_op(P_MUL, factors[!i], term_op(P_SHL, factors[i], spare));
    s->soft.facts = term_and(s->soft.facts, term_eq(moved, term_op(P_SHL, whole, spare)));
  }
  Term *exponent = term_plus(term_add(a.exponent, b.exponent), 1 - bias(term_width(x)));
  return parts_normalise_once((Parts){term_xor(a.sign, b.sign), exponent, term_extract(whole, 0, length)});
}

/* Whether the software multiplies two significands that are both at the top of their words. */
static bool fills_words(const Softener *s, unsigned width) {
  const unsigned word = word_bits(width);
  const Bits digits = bits_mask(precision(width)) << (word - precision(width));
  EACH (term, s->terms)
    if ((*term)->prim.op == P_MUL && term_most((*term)->in[0]) == digits && term_most((*term)->in[1]) == digits)
      return true;
  return false;
}

/* And whether it then keeps the sum in two words, since it counts the zeros of nothing longer than one. */
static bool sums_in_pairs(const Softener *s, unsigned width) {
  EACH (term, s->terms)
    if ((*term)->prim.op == P_CTLZ && term_width(*term) > word_bits(width))
      return false;
  return fills_words(s, width);
}

/* The dividend fills its word, so that the quotient has all the digits that software can find. */
static Term *quotient(Softener *s, Term *x, Term *y) {
  const unsigned digits = precision(term_width(x)), word = term_width(x) < 64 ? 64 : WIDEST;
  const unsigned length = word - digits + 1;
  LongHand division;
  Term *result = circuit_quotient(x, y, length, &division);
  PUSH(s->arena, s->soft.long_hands, division);
  Term *a = term_extract(division.operand, length - 1, digits), *b = term_extract(division.divisor, 0, digits);
  Term *whole = term_op(P_UDIV, division.operand, division.divisor);
  Term *first = term_extract(whole, length - 2, digits + 1);
  Term *are_normal = term_and(sign_of(a), sign_of(b));
  know(s, are_normal, term_ite(term_ult(a, b), term_equals(first, 1), term_equals(term_extract(first, 1, digits), 1)));
  return result;
}

static Term *remainder_of(Term *x, Term *y) {
  const unsigned width = term_width(x);
  const Parts a = parts_normalise(parts_unpack(x), NULL);
  const Parts b = parts_normalise(parts_unpack(y), NULL);
  Term *rest = term_scaled_remainder(a.digits, term_sub(a.exponent, b.exponent), b.digits);
  Parts parts = parts_normalise((Parts){a.sign, b.exponent, term_extract(rest, 0, precision(width))}, NULL);
  /* A remainder is exact, so a subnormal one loses only zeros. Software counts on that, and does not round. */
  Term *one = term_like(parts.exponent, 1), *is_tiny = term_slt(parts.exponent, one);
  Term *lost = term_resize(term_ite(is_tiny, term_sub(one, parts.exponent), term_like(one, 0)), 64, false);
  parts.digits = term_extract(term_op(P_LSHR, term_resize(parts.digits, 64, false), lost), 0, precision(width));
  Term *exact = parts_pack(parts, width);
  return term_ite(term_or(is_special(x), term_or(is_nan(y), is_zero(y))), term_like(x, real_nan(width)),
                  term_ite(term_ult(size_of(x), size_of(y)), x, exact));
}

static Term *fused(Softener *s, Term *x, Term *y, Term *z) {
  Term *gap = NULL;
  const Parts sum = circuit_fused_sum(multiply_normal(s, x, y), z, &gap);
  if (s->soft.gap)
    return circuit_fused(x, y, z, parts_normalise(sum, NULL));
  s->soft.gap = gap;
  s->soft.only_multiplies =
      term_unless(is_zero(z), term_or(term_or(is_zero(x), is_zero(y)), term_or(is_special(x), is_special(y))));
  s->soft.sum = sum;
  s->soft.width = term_width(x);
  return circuit_fused(x, y, z, s->own_sum ? *s->own_sum : parts_normalise(sum, NULL));
}

static Term *soften(const Term *old, Term *term, void *data) {
  Softener *s = data;
  Term *x = term->in[0], *y = term->in[1];
  (void)old;
  switch (term->prim.op) {
  case P_FADD:
  case P_FSUB:
    return circuit_sum(x, term->prim.op == P_FADD ? y : term_xor(y, term_like(y, bits_sign(term_width(y)))),
                       s->normalises);
  case P_FMUL:
    return circuit_product(x, y, fills_words(s, term_width(x)) ? wide_product(x, y) : multiply_normal(s, x, y));
  case P_FMA:
    if (sums_in_pairs(s, term_width(x)))
      return circuit_fused_in_pairs(x, y, term->in[2]);
    return fused(s, x, y, term->in[2]);
  case P_FDIV:
    return quotient(s, x, y);
  case P_FREM:
    return remainder_of(x, y);
  case P_FSQRT: {
    LongHand root;
    Term *result = circuit_root(x, precision(term_width(x)) + SPARE_DIGITS, &root);
    PUSH(s->arena, s->soft.long_hands, root);
    return result;
  }
  default:
    return term;
  }
}

/* One count of leading zeros is for the result. */
Softened term_soften(Arena *arena, Term *root, const Parts *own_sum) {
  Softener softener = {arena,
                       {.facts = term_bool(root->owner, true)},
                       own_sum,
                       term_count_uses(arena, root, PRIM_ZERO_COUNT) > 2,
                       term_closure(arena, &root, 1)};
  softener.soft.term = term_rewrite(arena, root, soften, &softener);
  return softener.soft;
}
