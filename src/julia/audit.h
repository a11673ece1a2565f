/* Checks the overlays that Julia code defines. This runs that code. */
#ifndef FOIBLE_JULIA_AUDIT_H
#define FOIBLE_JULIA_AUDIT_H

#include "check/check.h"
#include "julia/helper.h"

typedef struct {
  Verdicts verdicts;
  const char *version;                              /* of Julia; NULL if the audit did not get to its end */
  Strings types;                                    /* that generic methods were tried at */
  const char *descent_text, *descent_json, *module; /* where the task asks for them, and all went well */
} Audited;

/* The back end, which may be NULL, gives the models. */
Audited audit_julia(Job *job, const Program *program, const CheckOptions *checking, const HelperTask *task,
                    const char *backend);

#endif
