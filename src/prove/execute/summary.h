/* What a side does, as terms, and the judge that compares the sides. The terms are over every input if they come from
 * the unroller, and constants if they come from a run, so the rule of consistency is written once. */
#ifndef FOIBLE_PROVE_EXECUTE_SUMMARY_H
#define FOIBLE_PROVE_EXECUTE_SUMMARY_H

#include "prove/execute/interpret.h"

/* The conditions under which a place in a flow is reached, last first. */
typedef struct Path {
  const struct Path *before;
  Term *step, *whole;
  size_t length;
} Path;

typedef struct {
  Term *bits, *poison, *undef;
} ResultTerms;

/* With no address, the whole object is cleared; or with `era`, the caller's memory becomes what that stretch left. */
typedef struct {
  Term *when, *object, *address, *cell;
  const struct Stretch *era;
} StoreTerms;

typedef struct {
  Term *when, *object, *address;
  unsigned size;
  TouchKind kind;
  unsigned promise;
} TouchTerms;

typedef struct {
  const Step *step;
  Term *when, *index; /* how many events come before it */
  Term *strength, *address;
  Term *value;         /* that is stored or loaded */
  Term *made;          /* `when`, but also where it is only an attempt */
  Term *updates;       /* of the device's load: its own store follows */
  size_t shared_leaps; /* as the unroller's. Where it changes, any number of events are left out */
} EventTerms;

enum { EVENT_INDEX_BITS = 20 };

static inline Term *event_count(Term *count, Term *when) {
  return term_add(count, term_resize(when, EVENT_INDEX_BITS, false));
}
static inline Term *strength_has(Term *strength, Bits bit) {
  return term_nonzero(term_and(strength, term_like(strength, bit)));
}
static inline Term *strength_fences(Term *strength) {
  return term_and(strength, term_like(strength, ~bits_mask(STRENGTH_BITS - STRENGTH_FENCE_BITS)));
}

typedef struct {
  Term *when, *value, *about[2];
  const Step *step;
  size_t leaps; /* that its side has made before it */
} ChoiceTerms;

typedef struct {
  Term *bits, *poison;
} PassedTerms;

typedef VEC(PassedTerms) PassedList;

/* Of an unknown function. */
typedef struct {
  const Step *step;
  Term *when, *index; /* how many that are not pure come before it; or 0, if it is pure itself */
  PassedList args;
  TermList answers;
} CallTerms;

/* Whether the first is made, and is the same call as the second. */
Term *call_stands_for(const CallTerms *device, const CallTerms *host, bool forgives_poison);

typedef struct {
  const Step *step;
  Term *broken;
} HintTerms;

/* END_UNDEFINED may hold together with another end, and then overrules it. */
typedef struct {
  Term *ends[END_COUNT], *marks[MARK_COUNT];
  ResultTerms *results;
  VEC(StoreTerms) stores;
  VEC(TouchTerms) touches;
  VEC(ChoiceTerms) choices;
  VEC(EventTerms) events;
  VEC(CallTerms) calls;
  VEC(HintTerms) hints;
  Term **reaches; /* for each block, if the world asks for that */
} Summary;

typedef struct {
  Term *address, *value;
  const struct Stretch *era; /* NULL for what the sides start with */
} MemoryRead;

/* What the sides start from. */
typedef struct {
  const Model *model;
  Terms *terms;
  const Input *input; /* NULL for every input; then the following are variables */
  Term **params;
  VEC(MemoryRead) reads;    /* of two at one address, the first counts */
  TermList free_choices;    /* the host's, where they are left open */
  bool leaves_choices_open; /* else the host copies the device's free choices, or takes 0 */
  bool notes_reaches;
  struct Plan *plan; /* for leaps over the passes of loops; or NULL */
  bool has_others;   /* other threads or unknown functions may change the memory of a claim that has events */
} World;

/* What the device may do that no run of one thread shows, but that other threads or an optimiser can make wrong. */
typedef enum { DOUBT_NULL, DOUBT_CALL, DOUBT_ORDER, DOUBT_WRITE, DOUBT_ALIASING, DOUBT_ORIGIN, DOUBT_COUNT } Doubt;

typedef struct {
  Term *admitted; /* by `assume` */
  Term *binds;    /* and the host leaves the device no freedom there */
  Term *differs;
  Term *unsure;                 /* a side is stuck or past a bound, or the difference is not certain */
  Term *strays, *stray_address; /* the device uses memory that the host does not show to be there */
  Term *distance;               /* of a ulp claim, in 64 bits; else NULL */
  Term *doubts[DOUBT_COUNT];
} Judgement;

/* The claim for every input, with its loops unrolled. It holds if no values of the variables satisfy `fails`. */
typedef struct {
  World world;
  Summary *sides[SIDE_COUNT];
  Judgement judgement;
  Term *fails;
  Term *chooses; /* a side meets a choice */
  size_t passes; /* the sum of the loops' bounds */
} Question;

Summary *summary_blank(World *world, const Flow *flow);
/* The cell after all of a side's stores so far, as seen on `path`, which may be NULL. */
Term *summary_cell(World *world, const Summary *summary, Term *object, Term *address, const Path *path);
void summary_drop_attempts(Terms *terms, Summary *summary);
Summary *summary_of_run(World *world, const Machine *machine);
/* `bounds` has the passes to make for each loop's head. The host may be given the device's summary, to copy choices. */
Summary *summary_unroll(World *world, Side side, const size_t *bounds, const Summary *device);
Judgement summary_judge(World *world, Summary *const sides[SIDE_COUNT]);

/* Whether the sides may leave the caller's memory unlike, or the device leave more than numbers there, or their events
 * differ. This and the next are for summaries that are cut short. */
Term *summary_out_of_step(World *world, Summary *host, Summary *device, bool forgives_poison);
/* Whether the device makes a touch that the host does not vouch for. */
Term *summary_overreaches(World *world, Summary *const sides[SIDE_COUNT]);

#endif
