/* Files that are built into the library; cmake/Embed.cmake lists them. */
#ifndef FOIBLE_BASE_EMBEDDED_H
#define FOIBLE_BASE_EMBEDDED_H

#include "base/text.h"

typedef struct {
  const char *path; /* in the source tree: "quirks/backends/cuda.lua" */
  Bytes content;    /* a NUL follows it */
} EmbeddedFile;

/* Sorted by path, and ended by a NULL path. */
extern const EmbeddedFile embedded_files[];
/* A hash of the library's source. Caches key on it, so nothing that an older build stored is believed. */
extern const char embedded_build_id[];

static inline const EmbeddedFile *embedded_find(const char *path) {
  for (const EmbeddedFile *file = embedded_files; file->path; file++)
    if (string_equal(file->path, path))
      return file;
  return NULL;
}

#endif
