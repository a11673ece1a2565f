/* Messages between processes: numbers, and strings with their length before them. */
#ifndef FOIBLE_BASE_WIRE_H
#define FOIBLE_BASE_WIRE_H

#include "base/text.h"

void wire_put(Text *wire, uint64_t number);
/* Data that is NULL reads back as NULL. */
void wire_put_bytes(Text *wire, Bytes bytes);
void wire_put_string(Text *wire, const char *string);
/* A list that ends with NULL, or is NULL. */
void wire_put_list(Text *wire, const char *const *list);

/* Reading past the end gives zeros and sets `damaged`. */
typedef struct {
  Arena *arena; /* owns the strings that are read */
  Bytes rest;
  bool damaged;
} WireReader;

uint64_t wire_get(WireReader *reader);
Bytes wire_get_bytes(WireReader *reader);
const char *wire_get_string(WireReader *reader);
Strings wire_get_list(WireReader *reader);

#endif
