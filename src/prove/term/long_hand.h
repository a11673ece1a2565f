/* Division and square roots by long hand: one binary digit at a time, as software does them. */
#ifndef FOIBLE_PROVE_TERM_LONG_HAND_H
#define FOIBLE_PROVE_TERM_LONG_HAND_H

#include "prove/term/term.h"

typedef struct {
  Term *operand, *divisor; /* unsigned, and of one width. A root has no divisor, and an operand of even width */
} LongHand;

typedef VEC(LongHand) LongHands;

/* The state once the digit at some place has been found. The numbers are WIDEST. */
typedef struct {
  Term *digits; /* from there up */
  Term *tried;  /* the rest before it, with the operand's next bits brought down */
  Term *rest;
  Term *low; /* the operand's bits that are still to come */
  /* These are true of any operands. */
  Term *fact;      /* how it follows from the state before, and its bounds */
  Term *start;     /* what it is while the divisor has not yet gone in */
  Term *exactness; /* that nothing is left here just if the digits below are zeros, and nothing is left after them */
} Digit;

typedef VEC(Digit) Digits;

/* By place, from the lowest; the last is the state before any digit. */
Digits long_hand_digits(Arena *arena, LongHand hand);
/* P_UREM_SCALED, of numbers of up to 64 bits. */
Term *term_scaled_remainder(Term *number, Term *doublings, Term *divisor);

#endif
