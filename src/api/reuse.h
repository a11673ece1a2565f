/* Whole results in the cache, so that an operation whose inputs have not changed starts no process and no LLVM. */
#ifndef FOIBLE_API_REUSE_H
#define FOIBLE_API_REUSE_H

#include "api/context.h"
#include "base/digest.h"

typedef struct {
  const char *path; /* of the entry */
  Digest key;
} Reuse;

/* `question` spells the operation and its options. False if the context cannot reuse results. */
bool reuse_open(Arena *arena, const foible_context *context, Bytes question, Reuse *reuse);
/* False if there is no sound entry with this key. */
bool reuse_load(Arena *arena, const Reuse *reuse, Bytes *results);
/* A failure is ignored: the results are then made again. */
void reuse_store(Arena *arena, const Reuse *reuse, Bytes results);

#endif
