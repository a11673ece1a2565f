/* The Julia process that `audit` talks to. Its source is under julia/, and is built into the library. */
#ifndef FOIBLE_JULIA_HELPER_H
#define FOIBLE_JULIA_HELPER_H

#include "base/job.h"
#include "base/json_value.h"
#include "script/program/program.h"

/* Seconds of silence that are borne: loading a package may mean precompiling it. */
#define HELPER_PATIENCE 900.0

typedef struct {
  Job *job;
  const char *program;
  Child *child;
  const char *failure; /* why it no longer answers, to follow "Julia", or NULL */
  const char *running; /* the function that it was last asked to run */
} Helper;

/* What Julia sends, or a part of that. */
typedef struct Message Message;

/* Starts $JULIA, or else `julia` from PATH. `cache_dir` may be NULL. False after reporting that there is none. */
bool helper_start(Job *job, const char *cache_dir, Helper *helper);

void helper_tell(const Helper *helper, const char *string);
void helper_tell_list(const Helper *helper, Strings strings);
/* Its next message, or NULL if it has ended or stays silent for `seconds`. */
const Message *helper_hear(Helper *helper, double seconds);

/* What an audit is to do. */
typedef struct {
  Strings files, tables, reach, types, only;
  const char *descend, *emit;  /* a call, or NULL */
  const JuliaPackage *package; /* or NULL */
} HelperTask;

void helper_assign(const Helper *helper, const Program *program, const HelperTask *task);

/* Members of a message. One that is absent or null reads as NULL, false, or empty. A NULL key reads an item
 * that is itself a string. */
const char *helper_string(const Message *message, const char *key);
bool helper_truth(const Message *message, const char *key);
Place helper_place(const Message *message);
/* NULL past the last item. */
const Message *helper_item(const Message *message, const char *key, size_t index);
/* Reports a message of the kind "diagnostic". */
void helper_report(Diags *diags, const Message *message);

#endif
