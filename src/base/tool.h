/* Another program as a filter. Its input and output are files in memory, so nothing is left behind however it ends. */
#ifndef FOIBLE_BASE_TOOL_H
#define FOIBLE_BASE_TOOL_H

#include "base/job.h"

typedef enum { TOOL_DONE, TOOL_MISSING, TOOL_FAILED } ToolOutcome;

/* Runs the first of `programs` that exists. Both lists end with NULL. `*output` is what it printed or, if it failed,
 * what it complained of; a NUL follows. */
ToolOutcome tool_run(Job *job, const char *const *programs, const char *const *arguments, Bytes input, Bytes *output);

#endif
