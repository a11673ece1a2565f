/* Strings: slices, a growing buffer, lists, `*` patterns and spelling suggestions. */
#ifndef FOIBLE_BASE_TEXT_H
#define FOIBLE_BASE_TEXT_H

#include "base/arena.h"

typedef struct {
  const char *data;
  size_t size;
} Bytes;

static inline Bytes bytes_of(const char *string) { return (Bytes){string, strlen(string)}; }

/* Start with `Text text = {.arena = arena}`. */
typedef struct {
  Arena *arena;
  char *data;
  size_t size, capacity;
} Text;

/* Makes room for `size` more bytes. Room that is never filled costs no memory, but what was outgrown does. */
void text_reserve(Text *text, size_t size);
void text_add(Text *text, const void *data, size_t size);
void text_puts(Text *text, const char *string);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
static inline const char *text_string(const Text *text) { return text->data ? text->data : ""; }
static inline Bytes text_bytes(const Text *text) { return (Bytes){text_string(text), text->size}; }

/* NULL equals NULL alone. */
static inline bool string_equal(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }
static inline bool string_starts(const char *string, const char *start) {
  return strncmp(string, start, strlen(start)) == 0;
}
bool string_ends(const char *string, const char *end);
/* Whether it is one of these words, which spaces separate. */
bool string_has_word(const char *words, const char *word);
/* `*` in the pattern matches any run of characters. */
bool string_matches(const char *string, const char *pattern);
/* The bytes of the well-formed UTF-8 character at `at`, or 0 if there is none. */
size_t string_character_size(const char *at, size_t room);
/* Valid UTF-8: each stray byte becomes U+FFFD. */
const char *string_valid_utf8(Arena *arena, const char *string);
/* Safe on a terminal: control characters other than tab and newline are spelled as escapes. */
const char *string_printable(Arena *arena, const char *string);

typedef VEC(const char *) Strings;

/* Copies a list that ends with NULL, or is NULL. */
Strings strings_copy(Arena *arena, const char *const *list);
/* The same items, with a NULL after them. */
const char *const *strings_terminated(Arena *arena, Strings strings);
bool strings_contain(Strings strings, const char *string);
/* Appends it, unless it is NULL or there already. */
void strings_add_once(Arena *arena, Strings *strings, const char *string);
/* Whether any of the `*` patterns matches. */
bool strings_match(Strings patterns, const char *string);
const char *strings_join(Arena *arena, Strings strings, const char *separator);
void strings_sort(Strings strings);
/* The candidate that `word` is most likely a misspelling of, or NULL. */
const char *strings_nearest(Strings candidates, const char *word);

/* With a space for each control character, so that it can stand in a comment that ends with the line. */
char *string_on_one_line(Arena *arena, const char *string);

#endif
