/* Which Julia methods a back end's file has, and how each is declared. */
#ifndef FOIBLE_JULIA_PLAN_H
#define FOIBLE_JULIA_PLAN_H

#include "check/check.h"
#include "julia/method.h"

typedef struct {
  const Quirk *quirk;
  const JuliaMethod *julia; /* the quirk's own, or that of one that it outranks */
  MethodText method;
  const char *key;       /* equal for definitions of one method */
  const char *condition; /* Julia source that says whether to define it, or NULL */
  const char *plain;     /* why it is not declared consistent, or NULL if it is */
  bool is_unproved; /* it is declared so all the same: its body is Julia source, in which no difference was found */
  int first_line, last_line; /* in the file, once that is written */
} Exported;

typedef VEC(Exported) Exports;

/* The scripts' definitions over the library's. Their claims are decided, and a refuted one is an error. */
Exports plan_exports(Job *job, const Program *program, const Selection *selection, const JuliaPackage *package,
                     const CheckOptions *options, Verdicts *verdicts);

/* For `check`: lists each of these quirks whose body is Julia source as unverified. */
void plan_list_unverified(Job *job, const Program *program, const CheckOptions *options, Quirks quirks,
                          const char *const *backends, Verdicts *verdicts);

#endif
