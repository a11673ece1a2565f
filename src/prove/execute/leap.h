/* Leaps over any number of a loop's passes, for proofs by induction.
 *
 * A round is some passes of one loop, or of a loop on each side. A stretch is any number of rounds. Where the unroller
 * comes to one, it goes on from a state of variables if `moved` holds, and else from where it is. Its next two rounds
 * are noted. Such a summary shows what the sides do from any state; whoever uses it must say which states can be. */
#ifndef FOIBLE_PROVE_EXECUTE_LEAP_H
#define FOIBLE_PROVE_EXECUTE_LEAP_H

#include "prove/execute/summary.h"

typedef struct {
  size_t heads[SIDE_ASSUME];  /* 0 for a side that stands still */
  size_t passes[SIDE_ASSUME]; /* of a round */
  bool writes;                /* to the caller's memory, which then becomes unknown too, but alike on both sides */
  bool reads;
} Cut;

static inline bool cut_is_pair(const Cut *cut) { return cut->heads[SIDE_HOST] && cut->heads[SIDE_DEVICE]; }

/* A side at the head of a loop. */
typedef struct {
  Term *when;
  Summary so_far; /* its lists may have grown since */
  Term *events;   /* how many there have been */
  Term *looked;   /* as the unroller's */
} Visit;

/* A live register, or a part of one. */
typedef struct {
  Side side;
  Term *any;          /* the variable that it is after the leap */
  Term *first, *next; /* before the leap, and a round after it */
} Slot;

enum { BEFORE_LEAP, AFTER_LEAP, AFTER_ROUND, AFTER_TWO_ROUNDS, VISIT_COUNT };

typedef struct Stretch {
  const Cut *cut;
  Term *moved;
  Term *soiled; /* a variable: whether the memory may hold poison after the leap */
  Term *progress;
  Visit visits[SIDE_ASSUME][VISIT_COUNT];
  size_t ranks[SIDE_ASSUME]; /* among that side's leaps, from 1; 0 if it has none here */
  VEC(Slot) slots;
} Stretch;

typedef struct {
  Term *when, *condition;
} Branch;

typedef VEC(Branch) Branches;

struct Unroller;
struct Arrival;
/* Runs the loop if the plan cuts it, and gives what has not left it by the end. */
bool leap_loop(struct Unroller *u, size_t head, struct Arrival *arrival);

/* No cut's loop lies within another's. The leader is unrolled first, and its loop of a pair is in no other cut. */
typedef struct Plan {
  VEC(Cut) cuts;
  Side leader;
  size_t peeled;                                             /* the rounds that are made before a leap */
  bool (*leap)(struct Unroller *, size_t, struct Arrival *); /* leap_loop, which itself unrolls */
  /* The unroller adds these. */
  VEC(Stretch *) stretches;
  Branches branches;
} Plan;

#endif
