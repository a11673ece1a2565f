/* Terms with values put in for their parts, and their sums in one order, so that equal addresses are one term. */
#ifndef FOIBLE_PROVE_TERM_RESTATE_H
#define FOIBLE_PROVE_TERM_RESTATE_H

#include "base/table.h"
#include "prove/term/term.h"

typedef struct {
  Term *part, *value;
} Equation;

typedef VEC(Equation) Equations;

typedef struct {
  Arena *arena;
  Terms *into;
  bool is_once; /* nothing is put into the values themselves */
  Table values, done;
  Term *kept; /* the equations of the parts that are not variables, which would be lost */
} Restater;

/* Puts in all at once, as a step from one state to the next does. The terms keep their owner. */
Restater restate_once(Arena *arena, Terms *terms, Equations equations);
/* Puts in until nothing is left to, and gives terms of a new owner, with the same variables. Of two equations for one
 * part, the first counts. Where the equations hold, a term keeps its value. */
Restater restate_anew(Arena *arena, const Terms *from, Equations equations);
Term *restate(Restater *restater, Term *term);

#endif
