/* Validation: turns what quirks claim into questions for the prover, and its answers into verdicts and diagnostics. */
#ifndef FOIBLE_CHECK_CHECK_H
#define FOIBLE_CHECK_CHECK_H

#include "prove/prove.h"
#include "script/program/select.h"

/* A quirk on a back end. */
typedef struct {
  const Quirk *quirk;
  const Selection *selection;
  /* If not NULL, a function of a front end's module that stands as the host side, in place of the quirk's own. */
  LLVMValueRef host;
  const Verdict *verdict; /* the answer; NULL if the quirk claims nothing, or has an error */
  size_t entry;           /* its place in `verdicts`, counted from 1; 0 if it has none */
} Check;

typedef VEC(Check) Checks;
typedef VEC(foible_verdict) Verdicts;

typedef struct {
  ProveOptions prove;
  bool require_proved;
  struct SmtFolder *smt_folder; /* where exported claims go, or NULL */
  Strings links;                /* modules that define what a device side only declares */
  const Table *altered;         /* in `apply`: as for Libraries */
  const char *cpu;              /* NULL for each back end's own */
  unsigned shard, shard_count;  /* from 1, of the inputs of each claim that check_is_split; 0 for all */
  bool decides_bounds;          /* of the quirks that have them, where `links` has a vendor's library */
  bool trust_library;           /* take the shipped verdicts for the library's claims */
} CheckOptions;

/* Decides the claims and reports the failed ones. Adds an entry to `verdicts` for each quirk and group of back ends
 * that share its code and its verdict. */
void check_quirks(Job *job, const Program *program, const CheckOptions *options, Checks checks, Verdicts *verdicts);

/* Whether the claim is one that a long sweep proves, and so is divided among shards by its inputs. */
bool check_is_split(const Quirk *quirk);

/* For output that a proof would have changed: warns of the `consequence` at `place`, if all that kept the quirk's claim
 * from being proved may be its budget. `verdict` may be NULL. */
void check_warn_unfinished(Job *job, const Quirk *quirk, const Verdict *verdict, Place place, const char *consequence);

/* What a verdict rests on beside the quirk's own `assume`, for people: "claim udiv, subnormals metal". NULL if nothing.
 */
const char *check_spell_given(Arena *arena, const foible_verdict *verdict);

/* Whether the quirk's device side, with all that it calls, is free of errors and of types that the back end lacks.
 * If not, and `report` is set, says why as `unsupported`. */
bool check_supported(Job *job, const Program *program, const Selection *selection, const Quirk *quirk, bool report);

#endif
