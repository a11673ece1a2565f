#include "base/job.h"

#include "base/file.h"

#define LARGEST_INPUT ((size_t)2 << 30)

void job_progress(const Job *job, size_t done, size_t total, const char *label) {
  if (job->caller->socket < 0)
    return;
  Text wire = {.arena = job->arena};
  wire_put(&wire, done);
  wire_put(&wire, total);
  wire_put_string(&wire, label);
  child_send(job->caller, JOB_PROGRESS, text_bytes(&wire));
}

bool job_read(Job *job, Arena *arena, const char *path, Bytes *content) {
  if (job->held.data && string_equal(path, job->held_path)) {
    *content = (Bytes){arena_copy(arena, job->held.data, job->held.size), job->held.size};
    return true;
  }
  const int error = file_read(arena, path, LARGEST_INPUT, content);
  if (error)
    diag_misuse(job->diags, "io", path, "cannot read the file: %s", file_error(job->arena, error));
  else if (!strings_contain(job->dependencies, path))
    PUSH(job->arena, job->dependencies, path);
  return !error;
}
