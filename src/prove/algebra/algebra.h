/* Terms as polynomials over the integers, in a normal form in which multiplications that were split, reordered or
 * carried in different ways come out the same. */
#ifndef FOIBLE_PROVE_ALGEBRA_ALGEBRA_H
#define FOIBLE_PROVE_ALGEBRA_ALGEBRA_H

#include "prove/algebra/polynomial.h"
#include "prove/sat/answer.h"

typedef struct {
  const Polynomial *a, *b;
} Factors;

typedef struct {
  Ring ring;
  Table atoms, forms;
  VEC(const Atom *) all_atoms;
  VEC(Factors) products; /* those made of two that are not constant */
  Bits *cuts;            /* for each variable, the bits at which a slice starts */
  bool wants_cuts;       /* `cuts` has grown: starting again would give a better form */
} Algebra;

/* `cuts` is kept up to date, and can be given to the next start. */
Algebra algebra_start(Arena *arena, Bits *cuts);
/* Equal to the term modulo 2 to its width. */
const Polynomial *algebra_congruent(Algebra *algebra, Term *term);
const Polynomial *algebra_exact(Algebra *algebra, Term *term, bool is_signed);
/* For an equality: a polynomial that is 0 just when it holds. */
const Polynomial *algebra_difference(Algebra *algebra, Term *equality);

/* The same condition, with each equality of equal polynomials made true. */
Term *algebra_settle_equalities(Arena *arena, Term *goal);

/* ---- power.c ---- */

/* A condition that can hold if this one can, and says when powers are equal. Unless it `keeps_products`, that is all
 * that it says of them. */
Term *power_compare_exponents(Arena *arena, Term *condition, bool keeps_products);

/* linear.c: looks for values that satisfy `goal`, in linear integer arithmetic. Unless `effort` is 0, it gives up
 * after so much work, as Z3 counts it. */
Answer linear_search(Arena *arena, Term *goal, unsigned effort, Bits *variables);

#endif
