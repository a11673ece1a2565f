/* Terms as clauses for CaDiCaL. */
#ifndef FOIBLE_PROVE_SAT_BLAST_H
#define FOIBLE_PROVE_SAT_BLAST_H

#include "prove/sat/answer.h"
#include "prove/term/term.h"

typedef struct Blaster Blaster;

Blaster *blast_start(Arena *arena, Hiding hides);
/* Whether both can hold, or the solver gave up. It may be asked again, about terms of the same owner. */
bool blast_is_possible(Blaster *blaster, Term *goal, Term *condition);
/* Looks for values that satisfy this goal and those that were given here before. */
Answer blast_narrow(Blaster *blaster, Term *goal, Bits *variables);
/* The last question. Unless `conflicts` is 0, it gives up after so many, or at once if the question is large for that.
 * `variables` may be NULL. */
Answer blast_search(Blaster *blaster, Term *goal, unsigned conflicts, Bits *variables);
/* The same, once, with no limit. */
static inline Answer blast_solve(Arena *arena, Hiding hides, Term *goal, Bits *variables) {
  return blast_search(blast_start(arena, hides), goal, 0, variables);
}

/* The bits of this variable, which may be NULL, are worth 2^by times those of the others. */
typedef struct {
  const Term *variable;
  int by;
} Weighting;

/* Here a function that is not looked into may give anything. */
Answer blast_search_by_diagram(Blaster *blaster, Term *goal, Weighting weighting, size_t most_nodes, Bits *variables);

/* ---- abstraction.c ---- */

/* The same condition with signed division and overflow spelled in simpler primitives. If `abstracts`, it also says what
 * is known of each product and quotient. */
Term *abstract_arithmetic(Arena *arena, Term *condition, bool abstracts);

#endif
