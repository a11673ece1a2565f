/* Names for content: BLAKE3 over a sequence of parts. */
#ifndef FOIBLE_BASE_DIGEST_H
#define FOIBLE_BASE_DIGEST_H

#include "base/text.h"

typedef struct {
  char hex[33];
} Digest;

/* Where one part ends and the next begins counts. */
Digest digest_of(const Bytes *parts, size_t count);

#endif
