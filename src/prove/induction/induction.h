/* Proofs by induction over the rounds of loops, as their parts see each other.
 *
 * The question leaps over each long loop, to a state of variables. Facts about that state are guessed from runs, and
 * those are kept that hold before the first round and after each round that starts from them. The claim is then asked
 * of the states that have those facts, and are one round from the loop's end. So nothing that is guessed is believed.
 */
#ifndef FOIBLE_PROVE_INDUCTION_INDUCTION_H
#define FOIBLE_PROVE_INDUCTION_INDUCTION_H

#include "prove/term/long_hand.h"
#include "prove/term/restate.h"
#include "prove/trial/trial.h"

/* A value for each variable of the question. */
typedef VEC(const Bits *) States;

typedef struct {
  Term *holds;
  Term *holds_next; /* a round later; NULL if that follows from the slots */
  Equation defines; /* if it says that a variable has this value; else zeros */
  bool is_hard;     /* it has products or quotients, and so is tried alone */
} Guess;

typedef VEC(Guess) Guesses;

/* One place of a division or a root by long hand: the value of a counter there, and those of other slots. */
typedef struct {
  Equations state; /* the counter's first */
  Term *holds;     /* with the bounds that go with them */
  /* These are true anyway. */
  Term *facts;       /* of the round */
  Term *first_facts; /* and of a loop that starts here */
  Term *last_facts;  /* and of the few digits after it, and of the result */
} Case;

typedef VEC(Case) Cases;

/* What is known of one stretch. */
typedef struct {
  Stretch *stretch;
  Term *count;          /* a variable: the rounds that were leapt over, modulo 2^64 */
  VEC(Slot) slots;      /* the stretch's, then `count` and `soiled` */
  Term *makes[2];       /* it makes one round after the leap, and two */
  States states, lasts; /* that runs have met; and those that were a round from the end */
  Guesses invariants;
  Cases cases;      /* if there are any, one of them holds too. Each leads to a lower one */
  size_t stride;    /* by so many places */
  LongHand hand;    /* that they are of */
  Equations at_end; /* what the counter is, a round from the end */
} Loop;

typedef struct {
  Trial *trial;
  Arena *arena;
  Plan *plan;
  Question *question;
  Terms *terms;
  Term *fails;          /* the question's, with floats as software has them */
  LongHands long_hands; /* of what the sides compute outside their stretches */
  VEC(Loop) loops;
} Induction;

/* ---- planning.c ---- */

typedef VEC(Plan) Plans;

/* The ways to cut the loops that runs show to be long, the likeliest first. */
Plans planning_find(Trial *trial);

/* ---- states.c ---- */

/* The values of some terms in one state after another. */
typedef struct {
  TermList terms;
  Bits *values; /* by id */
} Evaluator;

Evaluator states_evaluator(Arena *arena, TermList roots);
void states_evaluate(const Evaluator *evaluator, const Bits *state);
/* Fills in each loop's `states` and `lasts`. */
void states_collect(Induction *induction);
/* Those that hold in each of the states. */
Guesses states_filter(Arena *arena, Guesses guesses, States states);

/* ---- lasting.c ---- */

/* On either side. */
bool loop_comes_before(const Loop *a, const Loop *b);
/* Directly or through others. The loops are in order. */
bool loop_leads_to(const Loop *a, const Loop *b);
/* Within the loop of this head, which may be 0 for none. */
bool loop_has_step(const Flow *flow, size_t head, StepKind kind, unsigned variant);
/* Whether a term is made of what no round changes, and perhaps of the loop's state. */
bool loop_keeps(const Induction *induction, const Loop *loop, Term *term, bool may_use_state);

/* ---- guess.c ---- */

Guesses guess_invariants(const Induction *induction, const Loop *loop);
/* Of what the count is, a round from the end. */
Guesses guess_last_count(const Induction *induction, const Loop *loop);
/* Each says that some number falls in a round. */
Guesses guess_measures(const Induction *induction, const Loop *loop);
/* For terms over the state after the leap: gives them over the state a round later. */
Restater guess_advancer(const Induction *induction, const Loop *loop);
/* Whether a term is known before this loop's leap; or with NULL, whether it depends on no loop's state. */
bool guess_is_outside(const Induction *induction, const Loop *loop, Term *term);

/* ---- digits.c ---- */

/* Gives the loop cases, if it seems to divide or to take a root by long hand. */
void digits_guess(const Induction *induction, Loop *loop);

/* ---- rounds.c ---- */

/* Where the sides may be out of step at the leap. */
Term *rounds_start_wrong(const Induction *induction, const Loop *loop);
/* Where a round may do what the claim forbids, or what a leap would lose. */
Term *rounds_go_wrong(const Induction *induction, const Loop *loop);
/* Whether the device has stored poison, by the leap or in the round after it. */
Term *rounds_soil(const Loop *loop, size_t visit);
/* Whether other threads, or a weak exchange, are why the device makes two rounds. */
Term *rounds_are_contended(const Induction *induction, const Loop *loop);

/* ---- query.c ---- */

/* Whether a goal can hold. The equations are put in first, and must hold wherever it does or else not matter there. */
typedef struct {
  Term *goal;
  Equations equations;
} Query;

static inline Query query_with(Query query, Term *more) { return (Query){term_and(query.goal, more), query.equations}; }
/* With equations of its own, which can be added to. */
Query query_copy(const Induction *induction, Query query);
Query query_fixing(const Induction *induction, Query query, Term *part, Term *value);
/* `variables` may be NULL. */
Answer query_ask_briefly(const Induction *induction, Query query, Bits *variables);
/* Knows nothing of the operands and the remainders but what the goal says, and leaves out each conjunct that has
 * nothing to do with them. That is much quicker, where it is enough. */
bool query_is_impossible_locally(const Induction *induction, Query query, LongHand hand, bool may_search);
bool query_is_plainly_impossible(const Induction *induction, Query query);
bool query_is_impossible(const Induction *induction, Query query);
/* Of the goal together with `more`, for each way through the counted loops in turn. `search` has the last word. */
Answer query_ask_by_paths(const Induction *induction, Query query, Term *more, Search search, Bits *variables);

/* ---- proof.c ---- */

/* ANSWER_NONE if the claim holds. `search` is given the hard questions that are left once the loops are gone. Inputs
 * that seem to break the claim are tried. */
Answer proof_by_induction(Trial *trial, Plan *plan, Search search);

#endif
