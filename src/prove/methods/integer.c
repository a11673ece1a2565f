/* The method that asks the question in linear integer arithmetic, where a division by a constant or a carry is easy.
 *
 * Its proofs rely on Z3, and on algebra/ saying only what is true of the integers that the terms stand for. */
#include "prove/methods/methods.h"

#include "prove/algebra/algebra.h"

enum { MOST_TERMS = 8000 };

static bool has_arithmetic(Trial *trial) {
  const unsigned arithmetic = PRIM_SUM | PRIM_PRODUCT | PRIM_DIVISION | PRIM_OVERFLOW | PRIM_POPULATION;
  return trial_is_provable(trial) && question_uses(trial, arithmetic) &&
         term_closure(trial->arena, &question_of(trial)->fails, 1).count < MOST_TERMS;
}

static Answer search(Trial *trial, Term *goal, Bits *variables) {
  return linear_search(trial->arena, goal, 0, variables);
}
static void solve(Trial *trial) { question_pursue(trial, search); }

const Method METHOD_INTEGER = {"integer", .applies = has_arithmetic, solve, .delay = 0.005, .share = 4};
