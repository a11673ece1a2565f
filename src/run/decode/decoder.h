/* A manifest says all that decoding needs, so a run, the C API and the generated header share one way to decode. */
#ifndef FOIBLE_RUN_DECODE_DECODER_H
#define FOIBLE_RUN_DECODE_DECODER_H

#include "base/text.h"
#include "run/decode/decoding.h"

typedef struct {
  const char *backend, *protocol;
  bool is_argument; /* the mailbox is, rather than a global */
  decoding_tables tables;
} Decoder;

/* Gives what is wrong with the manifest, as static text, or NULL. */
const char *decoder_open(Arena *arena, Bytes manifest, Decoder *decoder);
/* As decoding_read, in the public types. `launch` may be NULL. */
int decoder_read(const Decoder *decoder, const void *mailbox, const foible_launch *launch, foible_thrown *thrown);

/* header.c: a C header whose names start with `prefix`, which is an identifier. */
const char *header_text(Arena *arena, const Decoder *decoder, const char *prefix);

#endif
