/* Terms as clauses for CaDiCaL. */
#ifndef FOIBLE_PROVE_BLAST_H
#define FOIBLE_PROVE_BLAST_H

#include "prove/trial.h"

typedef struct Blaster Blaster;

/* If it `abstracts`, products and quotients are functions of which only a few facts are known. */
Blaster *blast_start(Arena *arena, bool abstracts);
/* Whether both can hold, or the solver gave up. It may be asked again, about terms of the same owner. */
bool blast_is_possible(Blaster *blaster, Term *goal, Term *condition);
/* The last question. */
Answer blast_search(Blaster *blaster, Term *goal, Bits *variables);

/* ---- abstract.c ---- */

/* The same condition with signed division and overflow spelled in simpler primitives. If `abstracts`, it also says what
 * is known of each product and quotient. */
Term *abstract_arithmetic(Arena *arena, Term *condition, bool abstracts);

#endif
