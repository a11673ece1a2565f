/* The Julia process that `audit` talks to. Its source is under julia/, and is built into the library. */
#ifndef FOIBLE_JULIA_HELPER_H
#define FOIBLE_JULIA_HELPER_H

#include "base/job.h"
#include "base/json.h"

/* Seconds of silence that are borne: loading a package may mean precompiling it. */
#define HELPER_PATIENCE 900.0

typedef struct {
  Job *job;
  const char *program;
  Child *child;
  const char *failure; /* why it no longer answers, to follow "Julia", or NULL */
  const char *running; /* the function that it was last asked to run */
} Helper;

/* Starts $JULIA, or else `julia` from PATH. `cache_dir` may be NULL. False after reporting that there is none. */
bool helper_start(Job *job, const char *cache_dir, Helper *helper);

void helper_tell(const Helper *helper, const char *string);
void helper_tell_list(const Helper *helper, Strings strings);
/* Its next message, or NULL if it has ended or stays silent for `seconds`. */
json_object *helper_hear(Helper *helper, double seconds);

/* Members of a message. One that is absent or null reads as NULL, false, or empty. */
const char *helper_string(json_object *message, const char *key);
bool helper_truth(json_object *message, const char *key);
Place helper_place(json_object *message);
/* NULL past the last item. */
json_object *helper_item(json_object *message, const char *key, size_t index);

#endif
