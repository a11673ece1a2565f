#include "base/json.h"

#include <errno.h>

static void release(void *value) { json_object_put(value); }

static json_object *made(Arena *arena, json_object *value) {
  if (!value)
    heap_fail(arena->heap);
  return value;
}

static Json root(Arena *arena, json_object *value) {
  arena_defer(arena, release, made(arena, value));
  return (Json){arena, value};
}

Json json_root(Arena *arena) { return root(arena, json_object_new_object()); }
Json json_root_array(Arena *arena) { return root(arena, json_object_new_array()); }

/* json-c would leak its copy of a key when an object cannot grow. */
static void add(Json into, const char *key, json_object *value) {
  if (key ? json_object_object_add_ex(into.value, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT)
          : json_object_array_add(into.value, value)) {
    json_object_put(value);
    heap_fail(into.arena->heap);
  }
}

static Json put(Json into, const char *key, json_object *value) {
  add(into, key, made(into.arena, value));
  return (Json){into.arena, value};
}

Json json_put_object(Json into, const char *key) { return put(into, key, json_object_new_object()); }
Json json_put_array(Json into, const char *key) { return put(into, key, json_object_new_array()); }
void json_put_integer(Json into, const char *key, int64_t integer) { put(into, key, json_object_new_int64(integer)); }
void json_put_count(Json into, const char *key, uint64_t count) { put(into, key, json_object_new_uint64(count)); }
void json_put_boolean(Json into, const char *key, bool truth) { put(into, key, json_object_new_boolean(truth)); }
void json_put_text(Json into, const char *key, const char *text) { add(into, key, json_tokener_parse(text)); }

void json_put_verbatim(Json into, const char *key, const char *text) {
  put(into, key, json_object_new_double_s(0, text));
}

void json_put_string(Json into, const char *key, const char *string) {
  if (string)
    put(into, key, json_object_new_string(string_valid_utf8(into.arena, string)));
  else
    add(into, key, NULL);
}

void json_put_optional(Json into, const char *key, const char *string) {
  if (string)
    json_put_string(into, key, string);
}

void json_put_list(Json into, const char *key, const char *const *list) {
  const Json array = json_put_array(into, key);
  for (; list && *list; list++)
    json_put_string(array, NULL, *list);
}

void json_put_place(Json into, Place place) {
  json_put_string(into, "file", place.file);
  add(into, "line", place.line > 0 ? made(into.arena, json_object_new_int(place.line)) : NULL);
  add(into, "column", place.column > 0 ? made(into.arena, json_object_new_int(place.column)) : NULL);
}

/* When its buffer cannot grow, json-c leaves a piece out and goes on, so only errno tells. A malloc that succeeds may
 * set that too, but then the buffer is large enough the second time. */
static const char *serialize(Json json, int flags) {
  for (int attempt = 0; attempt < 2; attempt++) {
    errno = 0;
    const char *text = json_object_to_json_string_ext(json.value, flags | JSON_C_TO_STRING_NOSLASHESCAPE);
    if (text && errno != ENOMEM)
      return text;
  }
  heap_fail(json.arena->heap);
}

char *json_quote(Arena *arena, const char *string) {
  if (!string)
    return arena_strdup(arena, "null");
  return arena_strdup(arena, serialize(root(arena, json_object_new_string(string_valid_utf8(arena, string))), 0));
}

const char *json_text(Json json) {
  return arena_printf(json.arena, "%s\n", serialize(json, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED));
}
