/* The ways to decide a claim. Each is a file here, and a line in the list in schedule.c.
 *
 * A method proves by setting the trial's verdict, and is believed. It refutes only through trial_try, which is not: the
 * input is run. So each file says what its proofs rely on. */
#ifndef FOIBLE_PROVE_METHODS_METHODS_H
#define FOIBLE_PROVE_METHODS_METHODS_H

#include "prove/trial/trial.h"

typedef struct {
  const char *name;
  /* What it tries first, if anything. That ends soon by itself, and so needs no process. */
  void (*glance)(Trial *trial);
  /* What it does after all the glances, if anything, in a process that takes turns with the others. */
  bool (*applies)(Trial *trial); /* NULL if it always does */
  void (*run)(Trial *trial);
  double delay; /* the seconds that each other method gets before this one starts */
  double share; /* of the time, relative to the others */

  bool needs_no_model; /* it may glance at a claim whose types are not modelled */
  bool counts_inputs;  /* its proof has run as many inputs as it says */
  bool finds_unrun;    /* it keeps the verdict's `spot` up to date */
  bool finds_admitted; /* it looks for an input that satisfies `assume`, without which no proof counts */
} Method;

extern const Method METHOD_IDENTICAL, METHOD_SAMPLING, METHOD_CLIMBING, METHOD_EXHAUSTIVE, METHOD_REWRITING,
    METHOD_VACUITY, METHOD_SOLVER, METHOD_INTEGER, METHOD_POLYNOMIAL, METHOD_DIAGRAM, METHOD_MERGING, METHOD_CASES,
    METHOD_SOFTWARE, METHOD_RECIPROCAL, METHOD_INDUCTION, METHOD_INTERLEAVING, METHOD_AIMING;

/* What tests also ask directly. */
Answer cases_search(Trial *trial, Term *goal, Bits *variables);
Answer merging_search(Trial *trial, Term *goal, Bits *variables);
Answer software_search(Trial *trial, Term *goal, Bits *variables);
/* Whether `b` is shown to be able to stand for `a`. */
bool merging_may_replace(Arena *arena, Term *a, Term *b);

#endif
