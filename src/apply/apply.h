/* `apply`: a front end's module becomes neutral IR with the quirks in it, ready for device_prepare.
 *
 * Only what the entries reach is touched. Each function is visited on the way down, to put quirks in place of what it
 * calls, and on the way back up, when it is known which of its callees only throw and which cannot run on a device, to
 * cut what only builds an exception. */
#ifndef FOIBLE_APPLY_APPLY_H
#define FOIBLE_APPLY_APPLY_H

#include "check/check.h"
#include "device/device.h"

/* An attribute that an observer may give a call, and that a call of a quirk in its place inherits. */
#define APPLY_TAG "foible-tag"

typedef enum {
  APPLY_LOADED,   /* the device has the module, as it was written */
  APPLY_MATCHED,  /* `quirk` replaces the function `value` */
  APPLY_THROWS,   /* the call `value` is about to become a throw of `thrown` */
  APPLY_FOLDED,   /* the call `value`, which reaches `quirk`, is about to become a throw of `thrown`, or `results` */
  APPLY_UNFOLDED, /* the call `value` has constant arguments, but reaches `quirk`, which is no proved override */
  APPLY_WALKED    /* all calls have met their fate */
} ApplyStep;

typedef struct {
  ApplyStep step;
  LLVMValueRef value;
  const Quirk *quirk;
  const char *thrown;
  const Uint128 *results;
} ApplyEvent;

typedef struct {
  const char *module;           /* a path */
  Strings kernels, each, links; /* with no kernel named, all that the module exports is kept */
  const CheckOptions *checking;
  void (*observe)(void *observer, const ApplyEvent *event); /* or NULL */
  void *observer;
} ApplyRequest;

/* Reads the module into a device that was just opened. False after an error. */
bool apply_module(Device *device, const ApplyRequest *request);

/* Decides the claims of the quirks that the device has used. False if one fails. */
bool apply_validate(Device *device, const CheckOptions *checking, Verdicts *verdicts);

/* For `check --against`: reports the stale and dead quirks among `checks`, and adds a check against each body that the
 * modules have for a claim. */
void apply_against(Job *job, const Program *program, Strings modules, Checks *checks);

#endif
