/* The digits of products, quotients and roots as software finds them in whole words. For floats of more than 64 bits
 * there is no other way: what comes before rounding is too long for one term, so it is a pair of them, or is found a
 * digit at a time. The last digit of each result is sticky. */
#include "prove/term/float_parts.h"

enum { HALF = WIDEST / 2 };

typedef struct {
  Term *high, *low; /* each is a word */
} Pair;

static Term *shifted(Prim op, Term *a, unsigned count) { return term_op(op, a, term_like(a, count)); }
static Term *like(Term *word, Term *a) { return term_resize(a, term_width(word), false); }
static Term *whole(Term *a) { return term_resize(a, WIDEST, false); }
static Term *half_of(Term *a, unsigned which) { return whole(term_extract(a, which * HALF, HALF)); }
static Term *with_sticky(Term *kept, Term *lost) { return term_or(kept, like(kept, term_nonzero(lost))); }
static Pair pick(Term *condition, Pair a, Pair b) {
  return (Pair){term_ite(condition, a.high, b.high), term_ite(condition, a.low, b.low)};
}

/* ---- Pairs ----
 * Counts are unsigned, and no wider than a word. */

static Term *moved(Prim op, Term *word, Term *count) { return term_op(op, word, like(word, count)); }

Term *wide_shift_down(Term *word, Term *count) {
  Term *last = term_like(count, term_width(word) - 1); /* a longer shift too leaves only whether any bit was set */
  count = term_ite(term_ult(count, last), count, last);
  Term *kept = moved(P_LSHR, word, count);
  return with_sticky(kept, term_xor(word, moved(P_SHL, kept, count)));
}

static Pair down(Pair a, Term *count) {
  Term *width = term_like(count, term_width(a.low));
  const Pair near = {moved(P_LSHR, a.high, count),
                     term_or(moved(P_SHL, a.high, term_sub(width, count)), wide_shift_down(a.low, count))};
  const Pair far = {term_like(a.high, 0), with_sticky(wide_shift_down(a.high, term_sub(count, width)), a.low)};
  return pick(term_ult(count, width), near, far);
}

static Pair up(Pair a, Term *count) {
  Term *width = term_like(count, term_width(a.low));
  const Pair near = {term_or(moved(P_SHL, a.high, count), moved(P_LSHR, a.low, term_sub(width, count))),
                     moved(P_SHL, a.low, count)};
  return pick(term_ult(count, width), near, (Pair){moved(P_SHL, a.low, term_sub(count, width)), term_like(a.low, 0)});
}

static Term *leading_zeros(Pair a) {
  return term_ite(term_nonzero(a.high), term_op(P_CTLZ, a.high, NULL),
                  term_plus(term_op(P_CTLZ, a.low, NULL), term_width(a.low)));
}

static Pair add(Pair a, Pair b) {
  Term *low = term_add(a.low, b.low);
  return (Pair){term_add(term_add(a.high, b.high), like(low, term_ult(low, a.low))), low};
}

static Pair subtract(Pair a, Pair b) {
  return (Pair){term_sub(term_sub(a.high, b.high), like(a.low, term_ult(a.low, b.low))), term_sub(a.low, b.low)};
}

static Pair multiply(Term *a, Term *b) {
  const unsigned word = term_width(a);
  if (word <= HALF) {
    Term *product = term_op(P_MUL, term_resize(a, 2 * word, false), term_resize(b, 2 * word, false));
    return (Pair){term_extract(product, word, word), term_extract(product, 0, word)};
  }
  Term *lowest = term_op(P_MUL, half_of(a, 0), half_of(b, 0)), *highest = term_op(P_MUL, half_of(a, 1), half_of(b, 1));
  Term *first = term_add(term_op(P_MUL, half_of(a, 1), half_of(b, 0)), half_of(lowest, 1));
  Term *second = term_add(term_op(P_MUL, half_of(a, 0), half_of(b, 1)), half_of(first, 0));
  return (Pair){term_add(term_add(highest, half_of(first, 1)), half_of(second, 1)),
                term_or(shifted(P_SHL, second, HALF), half_of(lowest, 0))};
}

/* ---- Floats ---- */

static Parts at_top_of_word(Term *x) {
  Parts parts = parts_normalise(parts_unpack(x), NULL);
  parts.digits = widened(parts.digits, word_bits(term_width(x)));
  return parts;
}

/* Gives the sign and the exponent of the pair's top bit. That bit or the next is 1, unless the product is zero. */
static Parts product_of(Term *x, Term *y, Pair *digits) {
  const Parts a = at_top_of_word(x), b = at_top_of_word(y);
  *digits = multiply(a.digits, b.digits);
  return (Parts){term_xor(a.sign, b.sign), term_plus(term_add(a.exponent, b.exponent), 1 - bias(term_width(x))), NULL};
}

Parts wide_product(Term *x, Term *y) {
  Pair digits;
  Parts parts = product_of(x, y, &digits);
  parts.digits = with_sticky(digits.high, digits.low);
  return parts_normalise_once(parts);
}

/* The top bit is left for a carry. The product ends in at least 16 zeros, so a term loses bits only where it is far the
 * smaller, and the sum then has more than enough digits above the sticky one. */
Parts wide_fused_sum(Term *x, Term *y, Term *z) {
  Pair product;
  const Parts a = product_of(x, y, &product);
  Parts b = at_top_of_word(z);
  b.exponent = term_ite(is_zero(z), a.exponent, b.exponent); /* a zero must not push the product down */
  Term *exponent = term_plus(term_ite(term_slt(a.exponent, b.exponent), b.exponent, a.exponent), 1);
  product = down(product, term_sub(exponent, a.exponent));
  const Pair addend = down((Pair){b.digits, term_like(b.digits, 0)}, term_sub(exponent, b.exponent));
  /* Where the high words are equal, the addend has hardly moved, and its low word is zero. */
  Term *subtracts = term_xor(a.sign, b.sign), *swaps = term_ult(product.high, addend.high);
  Pair sum =
      pick(subtracts, subtract(pick(swaps, addend, product), pick(swaps, product, addend)), add(product, addend));
  Term *sign = term_and(term_nonzero(term_or(sum.high, sum.low)), term_ite(swaps, b.sign, a.sign));
  Term *shift = like(exponent, leading_zeros(sum));
  sum = up(sum, shift);
  return (Parts){sign, term_sub(exponent, shift), with_sticky(sum.high, sum.low)};
}

Term *wide_quotient_digits(Term *a, Term *b, unsigned length) {
  Term *rest = whole(a), *divisor = whole(b), *digits = NULL;
  for (unsigned i = 0; i < length; i++) {
    Term *fits = term_ule(divisor, rest);
    rest = shifted(P_SHL, term_ite(fits, term_sub(rest, divisor), rest), 1);
    digits = digits ? term_concat(digits, fits) : fits;
  }
  return with_sticky(widened(digits, WIDEST), rest);
}

/* The rest is kept scaled to the digit in hand, so that neither it nor the trial outgrows the root by more than 2 bits.
 */
Term *wide_root_digits(Term *operand, unsigned length) {
  Term *rest = shifted(P_SHL, whole(operand), length + 1 - term_width(operand)), *root = zeros(operand, WIDEST);
  for (unsigned place = length; place-- > 0;) {
    Term *bit = term_like(root, (Bits)1 << place);
    Term *trial = term_add(shifted(P_SHL, root, 1), bit), *fits = term_ule(trial, rest);
    rest = shifted(P_SHL, term_ite(fits, term_sub(rest, trial), rest), 1);
    root = term_ite(fits, term_add(root, bit), root);
  }
  return with_sticky(shifted(P_SHL, root, WIDEST - length), rest);
}
