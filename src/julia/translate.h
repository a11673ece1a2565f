/* Typed bodies become Julia with the same meaning. */
#ifndef FOIBLE_JULIA_TRANSLATE_H
#define FOIBLE_JULIA_TRANSLATE_H

#include "base/job.h"
#include "script/program/select.h"

/* Start with the first five members. */
typedef struct {
  Job *job;
  const Program *program;
  const Selection *selection;
  const JuliaPackage *package;
  Strings overlaid; /* the functions that this file replaces, which its own code must not rest on */
  Table names;      /* of the helpers, by what they stand for */
  Table taken;
  VEC(struct PendingHelper) pending;
} Translation;

typedef struct {
  Strings params; /* the names of the signature's parameters */
  const char *statements;
} Translated;

/* A device side. Its lines are indented by one step. What cannot be translated is reported as `unsupported`. */
Translated translate_device(Translation *translation, Impl *device);
/* The name of a function that has the device side as its body. */
const char *translate_as_helper(Translation *translation, const Quirk *quirk, Impl *device);
/* The definitions of the functions that the bodies call. */
const char *translate_helpers(Translation *translation);

#endif
