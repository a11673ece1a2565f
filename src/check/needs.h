/* What a quirk's device side needs from a back end, found by walking its typed body and all that this calls. */
#ifndef FOIBLE_CHECK_NEEDS_H
#define FOIBLE_CHECK_NEEDS_H

#include "base/job.h"
#include "script/program/select.h"

typedef struct {
  bool failed; /* a body has an error, which has been reported */
  /* The first thing that the back end lacks, as in "needs f64", or NULL; where it is; and the calls that lead there. */
  const char *unmet;
  bool unmet_is_type;
  Place unmet_at;
  Notes unmet_calls;
  const char *opaque; /* why no proof could speak for the device, whatever is linked; or NULL */
  Strings inexact;    /* of what the back end cannot promise, what is relied on */
  bool must_throw;    /* every path ends in a throw, after a bounded number of steps */
  bool uses_outside;  /* an intrinsic, an external function or assembly */
  bool imports;       /* code from q.llvm */
  bool has_checks;    /* it calls a quirk through the check of its `assume`, whose code the walk leaves out */
  bool has_models;    /* some of its outside code may have one */
  Strings externals;  /* the external functions that it calls */
  Text identity;      /* equal on back ends that share the code */
} Needs;

Needs needs_of(Job *job, const Program *program, const Selection *selection, const Quirk *quirk);

/* The lacked type of the instruction that the quirk replaces, if that is i128 or one that its guard names; or NULL. The
 * quirk applies there, since the device stage takes apart what is left of that type, but it cannot be exported. */
const char *needs_taking_apart(const Quirk *quirk, const Backend *backend);
/* Whether it is a shipped quirk that passes its work on to a vendor's library, which would have to be linked. */
bool needs_linking(Job *job, const Program *program, const Selection *selection, const Quirk *quirk);

#endif
