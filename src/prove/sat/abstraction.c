/* What a solver is told of products and quotients when it may not look inside them. Signed division is unsigned
 * division of the magnitudes, so that both kinds are one function.
 *
 * Each fact is true of the real operations for all operands, modulo 2^width, or is guarded by the case in which it
 * is. A false one would hide a counterexample; a missing one only costs a proof. */
#include "prove/sat/blast.h"

enum { MOST_DISTRIBUTED = 3 };

typedef struct {
  bool abstracts;
  Term *facts;
  TermList scaled; /* the uses of P_UREM_SCALED so far */
} Abstraction;

static void know(Abstraction *abstraction, Term *when, Term *fact) {
  abstraction->facts = term_and(abstraction->facts, term_or(term_not(when), fact));
}

static Term *negated_if(Term *condition, Term *value) {
  return term_ite(condition, term_sub(term_like(value, 0), value), value);
}

/* A function knows nothing of (q - 1) * b or of a choice of factors, so those are multiplied out. */
static Term *product(Abstraction *abstraction, Term *a, Term *b, unsigned depth) {
  Term *whole = term_op(P_MUL, a, b);
  if (term_is_constant(a) || term_is_constant(b))
    return term_is(a, ~(Bits)0 & bits_mask(term_width(a))) ? term_sub(term_like(b, 0), b) : whole;
  /* A product that cannot wrap lies between those of the least and of the greatest that its factors can be. */
  if (a->ones && b->ones && bits_length(term_most(a)) + bits_length(term_most(b)) <= term_width(a))
    know(abstraction, term_bool(a->owner, true),
         term_and(term_ule(term_like(a, a->ones * b->ones), whole),
                  term_ule(whole, term_like(a, term_most(a) * term_most(b)))));
  for (size_t turn = 0; turn < 2; turn++) {
    Term *factor = turn ? b : a;
    Term *other = turn ? a : b;
    Term *const *in = factor->in;
    const Prim op = factor->prim.op;
    know(abstraction, term_equals(factor, 0), term_equals(whole, 0));
    know(abstraction, term_equals(factor, 1), term_eq(whole, other));
    if (depth && op == P_ITE)
      know(abstraction, term_bool(a->owner, true),
           term_eq(whole, term_ite(in[0], product(abstraction, in[1], other, depth - 1),
                                   product(abstraction, in[2], other, depth - 1))));
    else if (depth && ((op == P_ADD && term_is_constant(in[1])) || (op == P_SUB && term_is_constant(in[0]))))
      know(abstraction, term_bool(a->owner, true),
           term_eq(whole, term_op(op, product(abstraction, in[0], other, depth - 1),
                                  product(abstraction, in[1], other, depth - 1))));
  }
  return whole;
}

static Term *division(Abstraction *abstraction, const Term *term) {
  const Prim op = term->prim.op;
  Term *negative[2];
  Term *size[2];
  for (size_t i = 0; i < 2; i++) {
    negative[i] = op == P_SDIV || op == P_SREM ? term_negative(term->in[i]) : term_bool(term->owner, false);
    size[i] = negated_if(negative[i], term->in[i]);
  }
  Term *times = term_op(P_UDIV, size[0], size[1]);
  Term *left = term_op(P_UREM, size[0], size[1]);
  /* This is how SMT-LIB defines them, so it holds for a zero divisor and for the least integer too. */
  Term *quotient = negated_if(term_xor(negative[0], negative[1]), times);
  Term *rest = negated_if(negative[0], left);
  Term *divides = term_nonzero(size[1]);
  know(abstraction, divides,
       term_and(term_ult(left, size[1]), term_and(term_ule(times, size[0]), term_ule(left, size[0]))));
  if (abstraction->abstracts) {
    know(abstraction, term_ult(size[0], size[1]), term_and(term_equals(times, 0), term_eq(left, size[0])));
    know(abstraction, term_equals(size[1], 1), term_eq(times, size[0]));
    know(abstraction, term_and(term_ule(size[1], size[0]), term_ult(term_sub(size[0], size[1]), size[1])),
         term_and(term_equals(times, 1), term_eq(left, term_sub(size[0], size[1]))));
    know(abstraction, divides, term_eq(term_sub(term->in[0], rest), product(abstraction, quotient, term->in[1], 0)));
  }
  return op == P_UDIV || op == P_SDIV ? quotient : rest;
}

/* The product of the magnitudes fits if it does not wrap, and is at most 2^(width-1), less one if it is positive. */
static Term *signed_overflow(Term *a, Term *b) {
  Term *x = negated_if(term_negative(a), a);
  Term *y = negated_if(term_negative(b), b);
  Term *most = term_ite(term_xor(term_negative(a), term_negative(b)), term_like(a, bits_sign(term_width(a))),
                        term_like(a, bits_mask(term_width(a) - 1)));
  return term_or(term_op(P_UMULO, x, y), term_ult(most, term_op(P_MUL, x, y)));
}

/* As a product of twice the width where there is one, since that is how the other side is likely to test it. */
static Term *overflow(Term *term) {
  const bool is_signed = term->prim.op == P_SMULO;
  const unsigned width = term->prim.from;
  if (2 * width > WIDEST)
    return is_signed ? signed_overflow(term->in[0], term->in[1]) : term;
  Term *wide =
      term_op(P_MUL, term_resize(term->in[0], 2 * width, is_signed), term_resize(term->in[1], 2 * width, is_signed));
  return term_ne(wide, term_resize(term_extract(wide, 0, width), 2 * width, is_signed));
}

/* Of a number that is less than twice the divisor. */
static Term *reduced(Term *number, Term *divisor) {
  return term_ite(term_ult(number, divisor), number, term_sub(number, divisor));
}

static void relate_scaled(Abstraction *abstraction, Term *a, Term *b) {
  Term *divisor = a->in[2];
  Term *alike =
      term_and(term_and(term_eq(a->in[0], b->in[0]), term_eq(divisor, b->in[2])), term_ult(a->in[1], b->in[1]));
  know(abstraction, term_and(alike, term_equals(a, 0)), term_equals(b, 0));
  know(abstraction, term_and(term_unless(alike, term_negative(divisor)), term_eq(term_plus(a->in[1], 1), b->in[1])),
       term_eq(b, reduced(term_op(P_SHL, a, term_like(a, 1)), divisor)));
}

static void note_scaled(Abstraction *abstraction, Term *term) {
  EACH (other, abstraction->scaled)
    if (*other == term)
      return;
  if (term->prim.op != P_UREM_SCALED)
    return;
  Term *number = term->in[0], *divisor = term->in[2];
  know(abstraction, term_nonzero(divisor), term_ult(term, divisor));
  Term *is_small = term_ult(term_op(P_LSHR, number, term_like(number, 1)), divisor);
  know(abstraction, term_and(is_small, term_equals(term->in[1], 0)), term_eq(term, reduced(number, divisor)));
  EACH (other, abstraction->scaled) {
    relate_scaled(abstraction, term, *other);
    relate_scaled(abstraction, *other, term);
  }
  PUSH(term->owner->arena, abstraction->scaled, term);
}

static Term *change(const Term *old, Term *term, void *data) {
  Abstraction *abstraction = data;
  const Prim op = term->prim.op;
  (void)old;
  /* With its neighbours, by way of which it may be related to another. */
  for (int near = -1; op == P_UREM_SCALED && near <= 1; near++)
    note_scaled(abstraction, term_make(term->prim, term->in[0], term_plus(term->in[1], (Bits)near), term->in[2]));
  if (op == P_MUL && abstraction->abstracts)
    return product(abstraction, term->in[0], term->in[1], MOST_DISTRIBUTED);
  if (op == P_UMULO || op == P_SMULO)
    return overflow(term);
  return prim_is(op, PRIM_DIVISION) ? division(abstraction, term) : term;
}

Term *abstract_arithmetic(Arena *arena, Term *condition, bool abstracts) {
  Abstraction abstraction = {abstracts, term_bool(condition->owner, true), {0}};
  Term *changed = term_rewrite(arena, condition, change, &abstraction);
  return term_and(changed, abstraction.facts);
}
