/* One operation, as the stages see it. A job runs in a child of the embedding program (see api/operation.h), so it
 * may call LLVM freely and need free nothing. */
#ifndef FOIBLE_BASE_JOB_H
#define FOIBLE_BASE_JOB_H

#include "base/child.h"
#include "base/diag.h"

typedef struct {
  Arena *arena;
  Diags *diags;
  const Caller *caller;
  Strings dependencies; /* the files that were read */
  /* An input that the caller holds in memory, and the path that stands for it. */
  const char *held_path;
  Bytes held;
} Job;

enum { JOB_PROGRESS, JOB_RESULTS }; /* the tags of a job's messages */

void job_progress(const Job *job, size_t done, size_t total, const char *label);
/* Reads an input and records it as a dependency. A failure is reported as misuse. */
bool job_read(Job *job, Arena *arena, const char *path, Bytes *content);

#endif
