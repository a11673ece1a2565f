/* One overlay at one list of types, as the helper poses it, and its way through the prover and back to Julia. */
#ifndef FOIBLE_JULIA_TRIAL_H
#define FOIBLE_JULIA_TRIAL_H

#include "check/close.h"
#include "julia/helper.h"
#include "prove/prove.h"

typedef struct {
  const Message *message;
  const char *name;      /* of the function */
  bool claims;           /* the overlay is declared consistent */
  size_t overlay;        /* the same for all trials of one */
  bool posed;            /* the prover was given it */
  bool had_its_turn;     /* at the whole time-out */
  bool has_outside_code; /* of a library or a model, which Julia cannot run */
  VEC(foible_given) given;
  Verdict verdict;      /* refuted only if Julia has seen the difference too; unverifiable if nothing was decided */
  const Witness *worst; /* of a float that differs: where it was seen to differ most, or NULL */
  uint64_t worst_ulp;
} JuliaTrial;

typedef VEC(JuliaTrial *) JuliaTrials;

typedef struct {
  const Message *message;
  JuliaTrials trials;
} JuliaOverlay;

/* What gives a meaning to the code that overlays only name. */
typedef struct {
  const Program *program;
  const Selection *selection;
  Libraries libraries;
} TrialDevice;

/* Gives each its verdict. Those that claim nothing, or whose overlay is refuted, are only searched briefly. */
void trials_decide(Helper *helper, const ProveOptions *options, TrialDevice *device, JuliaTrials trials);

/* finding.c: what a decided trial comes to. */
/* Inference alone shows this, so it is found in device code that cannot be run here. */
bool trial_returns_where_host_throws(const JuliaTrial *trial);
bool trial_differs(const JuliaTrial *trial);
/* "proved", "tested", "refuted" or "undecided" */
const char *trial_verdict_word(const JuliaTrial *trial);
/* The same as a sentence about the overlay. */
const char *trial_finding(Arena *arena, const JuliaTrial *trial);
/* The first that differs, or else the one of which least is known. */
const JuliaTrial *trial_weakest(const JuliaOverlay *overlay);

#endif
