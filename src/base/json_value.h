/* Reading JSON into an arena, with jsmn, which allocates nothing itself. json-c's parser does not survive a failed
 * malloc. Each function takes NULL for a value that is missing. */
#ifndef FOIBLE_BASE_JSON_VALUE_H
#define FOIBLE_BASE_JSON_VALUE_H

#include "base/text.h"

typedef enum { JSON_VALUE_OBJECT, JSON_VALUE_ARRAY, JSON_VALUE_STRING, JSON_VALUE_WORD } JsonValueKind;

/* An object holds its keys, and each key its value. */
typedef struct JsonValue {
  JsonValueKind kind;
  Bytes text; /* as it is written, less a string's quotes */
  size_t count;
  const struct JsonValue *first, *next;
} JsonValue;

/* NULL if it is not JSON. The values point into `text`. */
const JsonValue *json_value_parse(Arena *arena, Bytes text);
/* NULL unless the object has this key, with a value of this kind. */
const JsonValue *json_value_member(const JsonValue *object, const char *key, JsonValueKind kind);
/* Likewise, and without its escapes. */
const char *json_value_string(Arena *arena, const JsonValue *object, const char *key);
/* `otherwise` unless it is a whole number from 0 to `most`. */
int64_t json_value_count(const JsonValue *object, const char *key, uint32_t most, int64_t otherwise);

#endif
