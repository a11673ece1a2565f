/* One claim while it is being decided: what is known so far, and the services that methods share. Most methods
 * run in a process of their own, on a copy of the trial. */
#ifndef FOIBLE_PROVE_TRIAL_TRIAL_H
#define FOIBLE_PROVE_TRIAL_TRIAL_H

#include "prove/execute/leap.h"
#include "prove/sat/answer.h"
#include "prove/verdict.h"

/* The steps that the interpreter may take for one input, at first and in the end. */
enum { TRIAL_FIRST_FUEL = 100000, TRIAL_FUEL = 50000000 };

/* Where the choices that models leave come to no more bits than this, each of them is run. */
enum { TRIAL_MODEL_BITS = 9 };

/* A process of the prover that gets no work done for this long hangs. Nothing else goes by the time of day. */
#define TRIAL_IDLE_SECONDS 60.0

/* A runner sends verdicts and the percentage that a sweep has done, and then the number of its next task. */
enum { TAG_VERDICT, TAG_SWEPT, TAG_NEXT };

/* Shared by all the processes of one run of the prover. */
typedef struct {
  unsigned jobs;
  atomic_uint claims;  /* being decided now */
  atomic_size_t taken; /* of all the claims */
} Pool;

typedef struct {
  Arena *arena;
  const Caller *caller;
  const Claim *claim;
  const Pool *pool;
  double timeout, spent; /* in processor time, as schedule.c counts it */
  Model model;
  Machine *machines[SIDE_COUNT];
  uint64_t fuel;
  Verdict verdict;      /* so far */
  bool admits_some;     /* an input is known to satisfy `assume`, and not to be excused for a subnormal */
  bool unsure;          /* some input cannot be settled, so only a counterexample can still be found */
  bool is_stuck;        /* and it is not that loops are too long, so induction would not help */
  bool has_run_out;     /* of fuel, on some input */
  bool expects_proof;   /* the method in hand has found the structure that it needs */
  double sweep_seconds; /* of processor time that a sweep still needs, or 0 */
  unsigned replays;
  Question *question;
} Trial;

/* ---- trial.c ---- */

/* Tells the parent what is known so far. */
void trial_report(const Trial *trial, const Verdict *verdict);
/* Asks for most of the time that is left, or gives that up. */
void trial_expect_proof(Trial *trial, bool expects);
/* Gives the reason why there is no proof, unless there is one already. */
void trial_doubt(Trial *trial, const char *reason);
/* The processors that this claim may use now. */
unsigned trial_processors(const Trial *trial);
static inline bool trial_is_decided(const Trial *trial) { return trial->verdict.kind != VERDICT_TESTED; }
/* Whether a method that can only prove has anything to gain, if it need not unroll loops; and if it must. */
bool trial_is_inducible(const Trial *trial);
static inline bool trial_is_provable(const Trial *trial) { return !trial->unsure && trial_is_inducible(trial); }
/* Whether most values of an integer would make a loop too long to run. */
bool trial_needs_lengths(const Trial *trial);
/* What running one input cost, in the interpreter's steps. */
uint64_t trial_last_cost(const Trial *trial);

/* ---- compare.c and try.c ---- */

/* From the least news to the worst: of several runs, the greatest counts. */
typedef enum { FINDING_EXCLUDED, FINDING_AGREES, FINDING_UNSURE, FINDING_DIFFERS } FindingKind;

typedef struct {
  FindingKind kind;
  const char *side, *why; /* of FINDING_UNSURE */
  bool by_choice;         /* it is unsure only because choices were not all tried, or not alike on both sides */
  bool some_agree;        /* those of the device's choices that were tried agree, within `distance` */
  bool strays;
  uint64_t stray_address, distance;
} Finding;

/* Runs both sides, under the choices that they may make. If they differ, the machines are left showing how. */
Finding compare_input(Trial *trial, const Input *input);
/* Judges what the machines show. */
Finding compare_machines(Trial *trial, const Input *input);
/* Examines an input and takes the consequences: counts it, notes a doubt or the worst error, or refutes the claim.
 * A difference that compiled code does not confirm is FINDING_UNSURE. */
FindingKind trial_try(Trial *trial, const Input *input);
/* Learns from an input only how far the loops go, and whether `assume` admits it. */
FindingKind trial_observe(Trial *trial, const Input *input);
/* Gives one of those two a first few samples. An input that takes long is left to later. */
void trial_survey(Trial *trial, FindingKind (*look)(Trial *trial, const Input *input));

/* ---- buffers.c ---- */

/* Runs the compiled functions on many lengths of real memory, counts those inputs, and tries any on which they differ.
 */
void buffers_try(Trial *trial, double seconds);

/* ---- shrink.c, replay.c and witness.c ---- */

/* An input with simpler values, on which the sides differ too. */
Input shrink_input(Trial *trial, const Input *input);
/* Runs the compiled functions, and has the machines show what those did. Gives NULL, or why it could not. */
const char *replay_input(Trial *trial, const Input *input);
/* Describes an input; and what the machines show of it too. */
const Witness *witness_of_input(Trial *trial, const Input *input);
const Witness *witness_of(Trial *trial, const Input *input, const Finding *finding);

/* ---- question.c ---- */

/* With the loops' bounds as the inputs tried so far suggest. */
Question *question_of(Trial *trial);
Question *question_with_open_choices(Trial *trial);
Question *question_with_reaches(Trial *trial);
Question *question_with_leaps(Trial *trial, Plan *plan);
/* The same question with no choices of a model left in it, if they are few: it fails, and errs most, where some choice
 * does. This is for compiled code, which takes any other choice as 0. */
Question question_over_models(Trial *trial, const Question *question);
/* The input that these values of the variables stand for. */
Input question_input(Trial *trial, const Question *question, const Bits *variables);

/* Looks for values of the variables that satisfy `goal`. Only ANSWER_NONE is believed. */
typedef Answer (*Search)(Trial *trial, Term *goal, Bits *variables);
/* Searches, tries what is found, and widens the loops' bounds, until the claim is decided or the search is of no more
 * use. True if it stopped at an input on which the sides turned out to agree. */
bool question_pursue(Trial *trial, Search search);
/* Whether the question has a primitive with one of these traits. */
bool question_uses(Trial *trial, unsigned traits);

/* ---- export.c ---- */

/* Puts the question into the verdict's `smt`, and reports that again whenever it has found a better one. */
void trial_export(Trial *trial);

#endif
