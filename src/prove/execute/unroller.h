/* The unroller, as its parts see each other. */
#ifndef FOIBLE_PROVE_EXECUTE_UNROLLER_H
#define FOIBLE_PROVE_EXECUTE_UNROLLER_H

#include "prove/execute/summary.h"

/* The bytes that a path has written, over those that it has read. */
enum { PROGRESS_BITS = 16 };

typedef struct Arrival {
  const Path *path; /* NULL if nothing arrives */
  Term **values;    /* of the block's live registers */
  Term *progress;   /* NULL unless there is a plan */
} Arrival;

typedef VEC(Arrival) Arrivals;

typedef struct Unroller {
  World *world;
  Arena *arena;
  Side side;
  const Flow *flow;
  const size_t *bounds;
  const Summary *device;
  Summary *summary;
  Arrivals *arrivals;
  Term **registers;
  const Path *path;
  Term *progress;
  size_t most_terms;
  Term *events;                  /* how many there have been, on whichever path is taken */
  Term *calls;                   /* the same for the calls of unknown functions that are not pure */
  PassedList passed;             /* to the next call */
  Term *looked;                  /* the last was a look, as events.c tells */
  const struct Stretch *stretch; /* within one of the two rounds after its leap; else NULL */
  size_t round;
  size_t leaps;
  size_t shared_leaps; /* the device's, up to the last that both sides make */
  bool is_in_cut;
} Unroller;

/* ---- unroll.c ---- */

/* The part of an arrival on which a condition holds. */
Arrival unroll_restrict(const Unroller *u, Arrival arrival, Term *condition);
/* No input takes both paths. */
Arrival unroll_merge(const Unroller *u, size_t block, Arrival a, Arrival b);
/* Gives what comes back to the head. */
Arrival unroll_pass(Unroller *u, size_t head, Arrival arrival);

/* ---- events.c ---- */

/* Gives what a load reads. */
Term *events_note(Unroller *u, const Step *step, Term *const *in);

/* ---- calls.c ---- */

/* Takes a STEP_ASK. */
Term *calls_ask(Unroller *u, const Step *step);

#endif
