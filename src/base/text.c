#include "base/text.h"

#include <stdlib.h>

void text_reserve(Text *text, size_t size) {
  if (text->size + size < text->capacity)
    return;
  const size_t doubled = 2 * text->capacity;
  const size_t needed = text->size + size + 32;
  const size_t capacity = doubled > needed ? doubled : needed;
  text->data = memcpy(arena_reserve(text->arena, capacity), text_string(text), text->size);
  text->data[text->size] = '\0';
  text->capacity = capacity;
}

void text_add(Text *text, const void *data, size_t size) {
  text_reserve(text, size);
  if (size)
    memcpy(text->data + text->size, data, size);
  text->size += size;
  text->data[text->size] = '\0';
}

void text_puts(Text *text, const char *string) { text_add(text, string, strlen(string)); }

void text_printf(Text *text, const char *format, ...) {
  va_list args;
  va_start(args, format);
  char buffer[ARENA_SHORT_STRING];
  text_puts(text, arena_format(text->arena, buffer, sizeof buffer, format, args));
  va_end(args);
}

bool string_has_word(const char *words, const char *word) {
  const size_t length = strlen(word);
  for (const char *at = strstr(words, word); at && length; at = strstr(at + 1, word))
    if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
      return true;
  return false;
}

bool string_ends(const char *string, const char *end) {
  const size_t length = strlen(string);
  const size_t end_length = strlen(end);
  return length >= end_length && strcmp(string + length - end_length, end) == 0;
}

bool string_matches(const char *string, const char *pattern) {
  const char *after_star = NULL;
  const char *retry = NULL;
  while (*string) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = string;
    } else if (*pattern == *string) {
      pattern++;
      string++;
    } else if (after_star) {
      pattern = after_star;
      string = ++retry;
    } else {
      return false;
    }
  }
  return pattern[strspn(pattern, "*")] == '\0';
}

size_t string_character_size(const char *at, size_t room) {
  const unsigned char *bytes = (const unsigned char *)at;
  if (bytes[0] < 0x80)
    return 1;
  const size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
  if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || size > room)
    return 0;
  uint32_t point = bytes[0] & (0x7fU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    point = point << 6 | (bytes[i] & 0x3fU);
  }
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  return point < least[size] || point > 0x10ffff || surrogate ? 0 : size;
}

const char *string_valid_utf8(Arena *arena, const char *string) {
  Text text = {.arena = arena};
  for (const char *end = string + strlen(string); string < end;) {
    const size_t size = string_character_size(string, (size_t)(end - string));
    if (size)
      text_add(&text, string, size);
    else
      text_puts(&text, "\xef\xbf\xbd");
    string += size ? size : 1;
  }
  return text_string(&text);
}

const char *string_printable(Arena *arena, const char *string) {
  Text text = {.arena = arena};
  for (const char *at = string_valid_utf8(arena, string); *at; at++) {
    const unsigned char byte = (unsigned char)*at;
    if ((byte < ' ' && byte != '\t' && byte != '\n') || byte == 0x7f)
      text_printf(&text, "\\x%02x", byte);
    else
      text_add(&text, at, 1);
  }
  return text_string(&text);
}

Strings strings_copy(Arena *arena, const char *const *list) {
  Strings strings = {0};
  for (; list && *list; list++)
    PUSH(arena, strings, arena_strdup(arena, *list));
  return strings;
}

const char *const *strings_terminated(Arena *arena, Strings strings) {
  const char **list = NEW_ARRAY(arena, const char *, strings.count + 1);
  for (size_t i = 0; i < strings.count; i++)
    list[i] = strings.items[i];
  return list;
}

bool strings_contain(Strings strings, const char *string) {
  EACH (item, strings)
    if (string_equal(*item, string))
      return true;
  return false;
}

void strings_add_once(Arena *arena, Strings *strings, const char *string) {
  if (string && !strings_contain(*strings, string))
    PUSH(arena, *strings, string);
}

bool strings_match(Strings patterns, const char *string) {
  EACH (pattern, patterns)
    if (string_matches(string, *pattern))
      return true;
  return false;
}

const char *strings_join(Arena *arena, Strings strings, const char *separator) {
  Text text = {.arena = arena};
  for (size_t i = 0; i < strings.count; i++) {
    text_puts(&text, i ? separator : "");
    text_puts(&text, strings.items[i]);
  }
  return text_string(&text);
}

static int compare_strings(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(Strings strings) {
  if (strings.count)
    qsort((void *)strings.items, strings.count, sizeof *strings.items, compare_strings);
}

enum { LONGEST_WORD = 63 };

static int lower_case(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }
static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Insertions, deletions, replacements and swaps of neighbours, whatever the letter case. */
static size_t edit_distance(const char *a, const char *b) {
  const size_t rows = strlen(a);
  const size_t columns = strlen(b);
  if (rows > LONGEST_WORD || columns > LONGEST_WORD)
    return SIZE_MAX;
  unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (size_t i = 0; i <= rows; i++)
    for (size_t j = 0; j <= columns; j++) {
      size_t best = i + j;
      if (i && j) {
        best = least(cost[i - 1][j], cost[i][j - 1]) + 1;
        best = least(best, (size_t)cost[i - 1][j - 1] + (lower_case(a[i - 1]) != lower_case(b[j - 1])));
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = least(best, (size_t)cost[i - 2][j - 2] + 1);
      cost[i][j] = (unsigned char)best;
    }
  return cost[rows][columns];
}

const char *strings_nearest(Strings candidates, const char *word) {
  const char *nearest = NULL;
  size_t shortest = (strlen(word) + 2) / 3 + 1;
  EACH (candidate, candidates) {
    const size_t distance = edit_distance(word, *candidate);
    if (distance < shortest || (nearest && distance == shortest && strcmp(*candidate, nearest) < 0)) {
      nearest = *candidate;
      shortest = distance;
    }
  }
  return nearest;
}

char *string_on_one_line(Arena *arena, const char *string) {
  char *line = arena_strdup(arena, string_valid_utf8(arena, string));
  for (char *at = line; *at; at++)
    if ((unsigned char)*at < ' ')
      *at = ' ';
  return line;
}
