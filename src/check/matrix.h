/* Quirks by back ends: where each applies, and its verdict there. */
#ifndef FOIBLE_CHECK_MATRIX_H
#define FOIBLE_CHECK_MATRIX_H

#include "check/plan.h"

typedef struct {
  const Quirk *quirk; /* NULL where none of the row's definitions applies */
  /* A verdict or, where there is none, why: "unsupported", "shadowed" or "error". NULL with no quirk. */
  const char *status;
  const char *why;            /* of "unsupported" and "shadowed", in words */
  const char *counterexample; /* of a refuted claim, for people */
  size_t entry;               /* of a verdict: its place among the matrix's `verdicts`, counted from 1 */
} MatrixCell;

/* The definitions of one name and signature share a row, as far as no two are in force on one back end. */
typedef struct MatrixRow {
  const char *name, *signature;
  MatrixCell *cells;       /* one for each selection */
  struct MatrixRow *again; /* the next row of this name and signature, or NULL */
} MatrixRow;

typedef struct {
  Selections selections;
  VEC(MatrixRow *) rows;
  Verdicts verdicts;
  bool whole; /* the only errors, if any, are refuted claims */
} Matrix;

Matrix matrix_build(Job *job, const Program *program, const CheckOptions *options, Quirks quirks,
                    Selections selections);

/* The quirk's device side on that back end as LLVM IR, with what it calls inlined; NULL after an error. */
const char *matrix_lowered(Job *job, const Program *program, const Selection *selection, const Quirk *quirk);

#endif
