/* Gives a claim's device side the code that it only names: from libraries, from settings and from models. */
#ifndef FOIBLE_CHECK_CLOSE_H
#define FOIBLE_CHECK_CLOSE_H

#include "check/needs.h"
#include "check/rests.h"

typedef struct {
  Libraries *libraries;
  const char *cpu; /* NULL for the back end's own */
  const Needs *needs;
  Quirks lemmas; /* to be taken for their host sides */
  /* What came of it: */
  Quirks called;             /* by the device's own code, directly or not */
  Replacements replacements; /* of those of the device's own code, which a model's is not */
  Strings models;            /* and the answers to settings, which the claim now rests on */
  bool has_other_code;       /* than bodies: some was imported, or modelled */
  bool flushes;              /* it computes with floats whose subnormals the back end may flush */
  const char *latitude;      /* why its loose arithmetic cannot be proved, or NULL */
  Strings externals;         /* the functions that it calls, and that are still only declared */
} Closure;

/* The module must hold nothing of the host's yet, or a library could define that too. False after an error. */
bool close_device(Job *job, const Program *program, Lowering *lowering, const Backend *backend, LLVMValueRef device,
                  Place place, Closure *closure);
/* Why no proof can speak for the device, or NULL. An unknown function is no reason if `host`, unless NULL, calls it
 * too. */
const char *close_why_open(Arena *arena, const Closure *closure, LLVMValueRef host);

#endif
