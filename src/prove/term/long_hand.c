#include "prove/term/long_hand.h"

static Term *wide(Term *term) { return term_resize(term, WIDEST, false); }
static Term *shifted_down(Term *term, unsigned count) { return term_op(P_LSHR, term, term_like(term, count)); }
static Term *low_bits(Term *term, unsigned count) { return term_and(term, term_like(term, bits_mask(count))); }

/* Each rest is the remainder of the operand's upper bits, and is not spelled out. */
static Digit digit_of_quotient(LongHand hand, unsigned place, const Digit *before) {
  Term *upper = shifted_down(hand.operand, place), *divisor = wide(hand.divisor);
  Digit digit = {.digits = shifted_down(wide(term_op(P_UDIV, hand.operand, hand.divisor)), place),
                 .rest = wide(term_op(P_UREM, upper, hand.divisor)),
                 .low = low_bits(wide(hand.operand), place)};
  /* A rest is no more than the bits that it is made of, so doubling it cannot wrap. */
  digit.tried =
      before ? term_or(term_op(P_SHL, before->rest, term_like(divisor, 1)), low_bits(wide(upper), 1)) : digit.rest;
  Term *fits = term_ule(divisor, digit.tried);
  Term *follows = term_and(term_eq(term_extract(digit.digits, 0, 1), fits),
                           term_eq(digit.rest, term_ite(fits, term_sub(digit.tried, divisor), digit.tried)));
  digit.fact = term_implies(term_nonzero(divisor), term_and(follows, term_ult(digit.rest, divisor)));
  digit.start = term_implies(term_ult(upper, hand.divisor),
                             term_and(term_eq(digit.rest, wide(upper)), term_equals(digit.digits, 0)));
  return digit;
}

/* From two bits of the operand at a time. */
static Digit digit_of_root(LongHand hand, unsigned place, const Digit *before) {
  Term *none = term_like(wide(hand.operand), 0), *yes = term_bool(none->owner, true);
  if (!before)
    return (Digit){none, none, none, wide(hand.operand), .fact = yes, .start = yes};
  const unsigned found = term_width(hand.operand) / 2 - place;
  Term *digits = term_extract(before->digits, 0, found);
  Term *tried = term_concat(term_extract(before->rest, 0, found + 1), term_extract(hand.operand, 2 * place, 2));
  Term *trial = term_resize(term_concat(digits, term_constant(none->owner, 2, 1)), term_width(tried), false);
  Term *fits = term_ule(trial, tried);
  Digit digit = {wide(term_concat(digits, fits)), wide(tried), wide(term_ite(fits, term_sub(tried, trial), tried)),
                 .low = low_bits(wide(hand.operand), 2 * place), .start = yes};
  digit.fact = term_ule(digit.rest, term_op(P_SHL, digit.digits, term_like(none, 1)));
  return digit;
}

Digits long_hand_digits(Arena *arena, LongHand hand) {
  const unsigned count = term_width(hand.operand) / (hand.divisor ? 1 : 2) + 1;
  Digit *all = NEW_ARRAY(arena, Digit, count);
  for (unsigned place = count; place-- > 0;)
    all[place] =
        (hand.divisor ? digit_of_quotient : digit_of_root)(hand, place, place + 1 < count ? &all[place + 1] : NULL);
  Term *divides = hand.divisor ? term_nonzero(hand.divisor) : term_bool(hand.operand->owner, true);
  for (unsigned place = 0; place < count; place++) {
    Term *ends_now = term_equals(term_or(all[place].rest, all[place].low), 0);
    Term *ends_in_zeros = term_equals(term_or(all[0].rest, low_bits(all[0].digits, place)), 0);
    all[place].exactness = term_implies(divides, term_eq(ends_now, ends_in_zeros));
  }
  return (Digits){all, count, count};
}

Term *term_scaled_remainder(Term *number, Term *doublings, Term *divisor) {
  return term_make((Primitive){.op = P_UREM_SCALED, .width = 64}, term_resize(number, 64, false),
                   term_resize(doublings, 64, false), term_resize(divisor, 64, false));
}
