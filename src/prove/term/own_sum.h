/* Software for a fused multiply-add forms a wide sum, and then rounds it. Its sum is not the circuit's: it is in
 * another place of its word, and has lost other low digits. But if the two are near enough, they round alike, and then
 * the circuit may round the software's own. That parts one hard question into two that are easy. */
#ifndef FOIBLE_PROVE_TERM_OWN_SUM_H
#define FOIBLE_PROVE_TERM_OWN_SUM_H

#include "prove/term/float_parts.h"

typedef VEC(const Bits *) Points; /* each has values for all the variables */

typedef struct {
  Parts parts;   /* normalised; `digits` is NULL if no such sum was found */
  Term *is_near; /* where this holds, they round to the same float as the circuit's sum does */
} OwnSum;

/* Looks among the terms of `root` for what is like `sum` at those points. `width` is that of the floats. */
OwnSum own_sum_find(Arena *arena, Term *root, Parts sum, unsigned width, Points points);

#endif
