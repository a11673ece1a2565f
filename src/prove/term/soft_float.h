#ifndef FOIBLE_PROVE_TERM_SOFT_FLOAT_H
#define FOIBLE_PROVE_TERM_SOFT_FLOAT_H

#include "prove/term/float_parts.h"

typedef struct {
  Term *term, *facts;
  LongHands long_hands;
  /* Of the first fused multiply-add, as circuit_fused_sum gives them. `gap` is NULL if there is none. */
  Parts sum;
  Term *gap;
  Term *only_multiplies; /* it adds a zero to the product of finite numbers that are not */
  unsigned width;
} Softened;

/* The same value, with products, quotients, remainders and roots of floats computed from those of integers. Unless
 * `own_sum` is NULL, the first fused multiply-add rounds that instead of its own. */
Softened term_soften(Arena *arena, Term *root, const Parts *own_sum);

#endif
