/* The prover's answer to a claim, and that as bytes: between processes, and in the cache. */
#ifndef FOIBLE_PROVE_VERDICT_H
#define FOIBLE_PROVE_VERDICT_H

#include "base/job.h"

typedef enum {
  VERDICT_UNVERIFIABLE, /* neither proved nor run */
  VERDICT_VACUOUS,      /* nothing satisfies `assume` */
  VERDICT_MISLED,       /* a hint is false, on the input of `counterexample` */
  VERDICT_REFUTED,
  VERDICT_TESTED,
  VERDICT_PROVED
} VerdictKind;

/* One input, and what each side does with it. */
typedef struct {
  foible_counterexample bits;
  const char *detail; /* for people: the lines "for    x = 1.0 (0x3f800000)", "host   ..." and "device ..." */
} Witness;

typedef struct {
  VerdictKind kind;
  const char *method; /* "identical", "sampling", "exhaustive", "solver", ... */
  const char *reason; /* why it is tested or unverifiable */
  uint64_t inputs;
  bool cached;
  bool is_slow;                  /* it was shipped, and took long to prove */
  bool unfinished;               /* a proof ran out of time or memory, or crashed: another run might find it */
  const Witness *counterexample; /* replayed */
  const Witness *worst;          /* of a ulp claim */
  uint64_t worst_ulp;
  /* The false hint, or the branch of a tested device side that has an arm which never ran. As prove_spot_of gives it.
   */
  uint64_t spot;
  Place place;                   /* of that, if it has one; */
  const char *block;             /* and its name in a module */
  const char *smt;               /* if exported: a script that is unsatisfiable only if the claim holds */
  Strings calls;                 /* the unknown functions that are taken to be the same on both sides */
  Strings proved_by, refuted_by; /* of a cross-check: the methods that do so alone. One of these should be empty */
} Verdict;

void verdict_put(Text *wire, const Verdict *verdict);
Verdict verdict_get(WireReader *reader);
/* NULL reads back as NULL. */
void verdict_put_example(Text *wire, const foible_counterexample *example);
const foible_counterexample *verdict_get_example(WireReader *reader);

#endif
