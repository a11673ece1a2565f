/* The fuzzers are one program. FOIBLE_FUZZ names the target that it runs. */
#ifndef FOIBLE_TESTS_FUZZ_H
#define FOIBLE_TESTS_FUZZ_H

#include "base/job.h"

#include <stdio.h>
#include <stdlib.h>

/* A NUL follows the input. The job's arena is freed afterwards. */
void fuzz_script(Job *job, Bytes input);
void fuzz_body(Job *job, Bytes input);
void fuzz_pattern(Job *job, Bytes input);
void fuzz_wire(Job *job, Bytes input);
void fuzz_flags(Job *job, Bytes input);
void fuzz_argument(Job *job, Bytes input);
void fuzz_manifest(Job *job, Bytes input);
void fuzz_words(Job *job, Bytes input);
void fuzz_entry(Job *job, Bytes input);
void fuzz_value(Job *job, Bytes input);
void fuzz_method(Job *job, Bytes input);

static inline void fuzz_require(bool holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "fuzz: %s\n", what);
  abort();
}

/* A context with no library quirks, whose limits end a script within milliseconds. */
foible_context *fuzz_context(void);

#endif
