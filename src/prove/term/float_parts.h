/* What the circuits of floats share with their forms in software. */
#ifndef FOIBLE_PROVE_TERM_FLOAT_PARTS_H
#define FOIBLE_PROVE_TERM_FLOAT_PARTS_H

#include "prove/term/long_hand.h"

enum { EXPONENT_BITS = 14, WIDE_EXPONENT_BITS = 18, GUARD_BITS = 3, NO_EXPONENT = -4000 };

typedef struct {
  Term *sign, *exponent, *digits;
} Parts;

static inline unsigned precision(unsigned width) { return real_fraction_bits(width) + 1; }
static inline unsigned exponent_bits(unsigned width) { return width > 64 ? WIDE_EXPONENT_BITS : EXPONENT_BITS; }
/* Of the word that software keeps a float's digits in. */
static inline unsigned word_bits(unsigned width) { return width > 64 ? WIDEST : width > 32 ? 64 : 32; }
static inline Bits bias(unsigned width) { return bits_mask(width - precision(width) - 1); }
static inline Term *size_of(Term *x) { return term_extract(x, 0, term_width(x) - 1); }
static inline Term *sign_of(Term *x) { return term_extract(x, term_width(x) - 1, 1); }
static inline Term *field_of(Term *x) {
  return term_extract(x, real_fraction_bits(term_width(x)), term_width(x) - precision(term_width(x)));
}
static inline Term *fraction_of(Term *x) { return term_extract(x, 0, real_fraction_bits(term_width(x))); }
static inline Term *is_special(Term *x) { return term_equals(field_of(x), ~(Bits)0); }
static inline Term *is_nan(Term *x) { return term_and(is_special(x), term_nonzero(fraction_of(x))); }
static inline Term *is_infinite(Term *x) { return term_and(is_special(x), term_equals(fraction_of(x), 0)); }
static inline Term *is_zero(Term *x) { return term_equals(size_of(x), 0); }
static inline Term *zeros(const Term *like, unsigned width) { return term_constant(like->owner, width, 0); }
static inline Term *signed_constant(Term *sign, unsigned width, Bits size) {
  return term_concat(sign, term_constant(sign->owner, width - 1, size));
}
static inline Term *widened(Term *digits, unsigned width) {
  return width > term_width(digits) ? term_concat(digits, zeros(digits, width - term_width(digits))) : digits;
}

Parts parts_unpack(Term *x);
Parts parts_normalise(Parts parts, Term *mark);
Parts parts_normalise_once(Parts parts);
Parts parts_denormalise(Parts parts);
Term *parts_pack(Parts parts, unsigned width);

Term *circuit_sum(Term *x, Term *y, bool normalises);
/* The first two are given the product of x and y, normalised. The others find `length` digits, and say how. */
Term *circuit_product(Term *x, Term *y, Parts parts);
/* Not yet normalised. `gap` is given the difference of the two exponents. */
Parts circuit_fused_sum(Parts product, Term *z, Term **gap);
/* `sum` is normalised. */
Term *circuit_fused(Term *x, Term *y, Term *z, Parts sum);
Term *circuit_fused_in_pairs(Term *x, Term *y, Term *z);
Term *circuit_quotient(Term *x, Term *y, unsigned length, LongHand *division);
Term *circuit_root(Term *x, unsigned length, LongHand *root);
/* As real_from_stored and real_to_stored. */
Term *circuit_from_stored(Term *stored, unsigned format);
Term *circuit_to_stored(Term *x);

/* ---- wide_float.c ---- */

/* What is shifted out sticks to the lowest bit. */
Term *wide_shift_down(Term *word, Term *count);
/* These two are normalised. The second is for a product that is not zero. */
Parts wide_product(Term *x, Term *y);
Parts wide_fused_sum(Term *x, Term *y, Term *z);
/* These give `length` digits at the top of WIDEST bits. The quotient is of normal digits, and starts with its units.
 * The operand of the root has two bits before its point, and is at least 1. */
Term *wide_quotient_digits(Term *a, Term *b, unsigned length);
Term *wide_root_digits(Term *operand, unsigned length);

#endif
