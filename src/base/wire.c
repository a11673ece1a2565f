#include "base/wire.h"

#define NO_STRING UINT64_MAX

void wire_put(Text *wire, uint64_t number) { text_add(wire, &number, sizeof number); }

void wire_put_bytes(Text *wire, Bytes bytes) {
  wire_put(wire, bytes.data ? bytes.size : NO_STRING);
  if (bytes.data)
    text_add(wire, bytes.data, bytes.size);
}

void wire_put_string(Text *wire, const char *string) { wire_put_bytes(wire, string ? bytes_of(string) : (Bytes){0}); }

void wire_put_list(Text *wire, const char *const *list) {
  for (; list && *list; list++)
    wire_put_string(wire, *list);
  wire_put_string(wire, NULL);
}

static const char *take(WireReader *reader, uint64_t size) {
  reader->damaged |= size > reader->rest.size;
  if (reader->damaged)
    return NULL;
  const char *taken = reader->rest.data;
  reader->rest = (Bytes){taken + size, reader->rest.size - size};
  return taken;
}

uint64_t wire_get(WireReader *reader) {
  uint64_t number = 0;
  const char *bytes = take(reader, sizeof number);
  if (bytes)
    memcpy(&number, bytes, sizeof number);
  return number;
}

Bytes wire_get_bytes(WireReader *reader) {
  const uint64_t size = wire_get(reader);
  const char *data = size == NO_STRING ? NULL : take(reader, size);
  return data ? (Bytes){arena_copy(reader->arena, data, size), size} : (Bytes){0};
}

const char *wire_get_string(WireReader *reader) { return wire_get_bytes(reader).data; }

Strings wire_get_list(WireReader *reader) {
  Strings strings = {0};
  for (const char *string = wire_get_string(reader); string; string = wire_get_string(reader))
    PUSH(reader->arena, strings, string);
  return strings;
}
