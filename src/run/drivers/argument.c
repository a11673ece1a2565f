/* argument = scalar | struct | TYPE "[]=" value {"," value} | TYPE "[]=@" path | TYPE "[" count "]" ["=" value]
 *          | "shared:" TYPE "[" count "]"
 * scalar   = TYPE "=" value
 * struct   = "{" (scalar | struct) {"," (scalar | struct)} "}" */
#include "run/drivers/argument.h"

#include "prove/execute/real_text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_ARRAY = 1 << 30, LONGEST_QUOTE = 60, DEEPEST_STRUCT = 16 };

static const char *quoted(Arena *arena, const char *text) {
  return strlen(text) > LONGEST_QUOTE ? arena_printf(arena, "%.*s...", LONGEST_QUOTE, text) : text;
}

const char *argument_quote(Arena *arena, const Argument *argument) { return quoted(arena, argument->text); }

static bool reject(Job *job, const Argument *argument, const char *problem) {
  diag_help(job->diags,
            diag_misuse(job->diags, "usage", NULL, "--arg `%s`: %s", quoted(job->arena, argument->text), problem),
            "write a scalar as i32=5, an array as f32[]=1,2.5,3, and one of zeros as f32[8]");
  return false;
}

static Bits real_at(const Type *type, const char *at) {
  Bits stored = 0;
  memcpy(&stored, at, type->bits / 8);
  return real_from_stored(stored, real_format_of(type));
}

static bool is_finite(const Type *type, Bits bits) { return ~bits & real_infinity(real_format_of(type)); }

typedef enum { VALUE_READ, VALUE_MALFORMED, VALUE_TOO_LARGE } ValueOutcome;

/* The C library is the faster, where it has the format. */
static ValueOutcome read_real(const Type *type, const char *word, char *into) {
  char *end = NULL;
  const unsigned format = real_format_of(type);
  const Bits bits = format == 32   ? real_bits(strtof(word, &end), format)
                    : format == 64 ? real_bits(strtod(word, &end), format)
                                   : real_text_read(word, &end, format);
  const Bits stored = real_to_stored(bits, format);
  memcpy(into, &stored, type->size);
  if (end == word || *end)
    return VALUE_MALFORMED;
  return is_finite(type, bits) || strpbrk(word, "nN") ? VALUE_READ : VALUE_TOO_LARGE;
}

static ValueOutcome read_integer(const Type *type, const char *word, char *into) {
  if (type->kind == TYPE_BOOL)
    word = string_equal(word, "true") ? "1" : string_equal(word, "false") ? "0" : word;
  const bool negative = *word == '-';
  word += negative || *word == '+';
  const unsigned base = word[0] == '0' && (word[1] == 'x' || word[1] == 'X') ? 16 : 10;
  word += base == 16 ? 2 : 0;
  if (!*word || strspn(word, base == 16 ? "0123456789abcdefABCDEF" : "0123456789") != strlen(word))
    return VALUE_MALFORMED;
  const Uint128 ones = ~(Uint128)0 >> (128 - (type->kind == TYPE_BOOL ? 1 : type->bits));
  const Uint128 most = type->is_signed ? (ones >> 1) + negative : negative ? 0 : ones;
  Uint128 value = 0;
  for (; *word; word++) {
    const unsigned digit = (unsigned)(*word <= '9' ? *word - '0' : tolower((unsigned char)*word) - 'a' + 10);
    if (digit > most || value > (most - digit) / base)
      return VALUE_TOO_LARGE;
    value = value * base + digit;
  }
  value = negative ? -value : value;
  memcpy(into, &value, type->size);
  return VALUE_READ;
}

static bool read_value(Job *job, const Argument *argument, const char *word, size_t index) {
  const Type *type = argument->type;
  word += strspn(word, " ");
  const ValueOutcome outcome =
      (type->kind == TYPE_FLOAT ? read_real : read_integer)(type, word, argument->data + index * type->size);
  return outcome == VALUE_READ ||
         reject(job, argument,
                arena_printf(job->arena,
                             outcome == VALUE_MALFORMED ? "`%s` is no value of %s" : "%s does not fit in %s",
                             quoted(job->arena, word), type->name));
}

static bool read_file(Job *job, Argument *argument, const char *path) {
  Bytes content;
  if (!job_read(job, job->arena, path, &content))
    return false;
  argument->count = content.size / argument->type->size;
  argument->data = arena_copy(job->arena, content.data, content.size);
  return argument_size(argument) == content.size ||
         reject(job, argument, arena_printf(job->arena, "%zu bytes are not a whole number of elements", content.size));
}

static bool read_list(Job *job, Argument *argument, const char *list) {
  argument->count = *list != '\0';
  for (const char *at = list; *at; at++)
    argument->count += *at == ',';
  argument->data = arena_alloc(job->arena, argument->count, argument->type->size);
  char *words = arena_strdup(job->arena, list);
  for (size_t i = 0; i < argument->count; i++)
    if (!read_value(job, argument, strsep(&words, ","), i))
      return false;
  return true;
}

static bool read_filled(Job *job, Argument *argument, const char *rest) {
  char *end = NULL;
  const size_t size = argument->type->size;
  argument->count = strtoull(rest, &end, 10);
  if (!isdigit((unsigned char)*rest) || end[0] != ']' || (end[1] && end[1] != '='))
    return reject(job, argument, "an array needs its length, or `[]=` and its elements");
  if (argument->count > LARGEST_ARRAY / size)
    return reject(job, argument, "an array can have at most 2^30 bytes");
  if (end[1] && strchr(end, ','))
    return reject(job, argument, "an array with a length takes one value, which fills it");
  argument->data = arena_alloc(job->arena, argument->count + 1, size);
  if (end[1] && !read_value(job, argument, end + 2, 0))
    return false;
  for (size_t i = 1; end[1] && i < argument->count; i++)
    memcpy(argument->data + i * size, argument->data, size);
  return true;
}

/* A scalar or an array. Errors quote `whole`. */
static bool read_typed(Job *job, const char *whole, const char *text, Argument *argument) {
  const char *rest = text + strcspn(text, "[=");
  const char *name = arena_copy(job->arena, text, (size_t)(rest - text));
  *argument = (Argument){.text = whole, .is_array = *rest == '[', .count = 1};
  Strings names = {0};
  for (const Type *const *type = type_primitives; *type; type++)
    if ((*type)->kind == TYPE_BOOL || (*type)->kind == TYPE_INT || (*type)->kind == TYPE_FLOAT) {
      PUSH(job->arena, names, (*type)->name);
      argument->type = string_equal((*type)->name, name) ? *type : argument->type;
    }
  if (!argument->type)
    return reject(job, argument,
                  arena_printf(job->arena, "it must start with a type: %s", strings_join(job->arena, names, ", ")));
  if (string_starts(rest, "[]=@"))
    return read_file(job, argument, rest + strlen("[]=@"));
  if (string_starts(rest, "[]="))
    return read_list(job, argument, rest + strlen("[]="));
  if (argument->is_array)
    return read_filled(job, argument, rest + 1);
  argument->data = arena_alloc(job->arena, 1, argument->type->size);
  return *rest ? read_value(job, argument, rest + 1, 0) : reject(job, argument, "a scalar needs `=` and a value");
}

static size_t alignment_of(const Argument *member) {
  size_t alignment = member->type->size;
  EACH (field, member->fields)
    alignment = field->type->size > alignment ? field->type->size : alignment;
  return alignment;
}

static void pad(Text *bytes, size_t alignment) {
  while (bytes->size % alignment)
    text_add(bytes, "", 1);
}

/* Lays it out as C does. `*at` is at its brace, and is left after the closing one. */
static bool read_struct(Job *job, const char *whole, const char **at, unsigned depth, Argument *argument) {
  *argument = (Argument){.text = whole, .type = &type_u8};
  Text bytes = {.arena = job->arena};
  do {
    *at += 1 + strspn(*at + 1, " ");
    Argument member;
    const char *scalar = arena_copy(job->arena, *at, strcspn(*at, ",}"));
    const bool is_nested = **at == '{';
    if (is_nested ? depth == DEEPEST_STRUCT : strchr(scalar, '[') != NULL)
      return reject(job, argument,
                    is_nested ? "structs nest at most 16 deep" : "a struct holds only scalars and structs");
    if (is_nested ? !read_struct(job, whole, at, depth + 1, &member) : !read_typed(job, whole, scalar, &member))
      return false;
    *at += is_nested ? strspn(*at, " ") : strlen(scalar);
    if (!is_nested)
      PUSH(job->arena, member.fields, {member.type, 0});
    pad(&bytes, alignment_of(&member));
    EACH (field, member.fields)
      PUSH(job->arena, argument->fields, {field->type, bytes.size + field->offset});
    text_add(&bytes, member.data, argument_size(&member));
  } while (**at == ',');
  if (**at != '}')
    return reject(job, argument, "a struct needs its closing `}`");
  ++*at;
  pad(&bytes, alignment_of(argument));
  argument->count = bytes.size;
  /* A kernel may ask for any alignment up to the size. */
  const size_t alignment = bytes.size & -bytes.size;
  char *room = arena_alloc(job->arena, bytes.size + alignment, 1);
  argument->data = memcpy(room + -(uintptr_t)room % alignment, bytes.data, bytes.size);
  return true;
}

bool argument_parse(Job *job, const char *text, Argument *argument) {
  static const char SHARED[] = "shared:";
  const char *at = text;
  if (*text == '{')
    return read_struct(job, text, &at, 1, argument) && (!*at || reject(job, argument, "nothing may follow a struct"));
  if (!string_starts(text, SHARED))
    return read_typed(job, text, text, argument);
  if (!read_typed(job, text, text + strlen(SHARED), argument))
    return false;
  argument->is_shared = true;
  return (argument->count && !strchr(text, '=')) ||
         reject(job, argument, "shared memory takes a length, and no values");
}

static void format_integer(Text *text, const Type *type, const char *at) {
  const bool negative = type->is_signed && at[type->size - 1] & 0x80;
  Uint128 value = negative ? ~(Uint128)0 : 0;
  memcpy(&value, at, type->size);
  value = negative ? -value : value;
  char digits[48];
  char *first = digits + sizeof digits;
  for (; value > UINT64_MAX; value /= 10)
    *--first = (char)('0' + value % 10);
  uint64_t rest = (uint64_t)value;
  do
    *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (negative)
    *--first = '-';
  text_add(text, first, (size_t)(digits + sizeof digits - first));
}

static void format_real(Text *text, const Type *type, const char *at) {
  const Bits bits = real_at(type, at);
  if (!is_finite(type, bits) || type->bits > 64) {
    text_printf(text, is_finite(type, bits) ? "%s" : "\"%s\"",
                real_text_write(text->arena, bits, real_format_of(type)));
    return;
  }
  const double real = real_value(bits, real_format_of(type));
  /* %g drops trailing zeros, so the search can start at as many digits as the type always keeps. */
  char digits[32];
  char again[sizeof real];
  int precision = type->bits == 64 ? 15 : type->bits == 32 ? 6 : 3;
  do
    (void)snprintf(digits, sizeof digits, "%.*g", precision++, real);
  while (read_real(type, digits, again) != VALUE_READ || memcmp(again, at, type->size) != 0);
  /* The point is that of the caller's locale. */
  const size_t whole = strspn(digits, "-+e0123456789");
  text_add(text, digits, whole);
  if (digits[whole])
    text_printf(text, ".%s", digits + whole + strcspn(digits + whole, "0123456789"));
  else if (string_equal(digits, "-0"))
    text_puts(text, ".0");
}

const char *argument_list(Arena *arena, const foible_buffer *buffer, size_t most) {
  const Type *const *type = type_primitives;
  while (!string_equal((*type)->name, buffer->type))
    type++;
  Text text = {.arena = arena};
  text_puts(&text, "[");
  for (size_t i = 0; i < buffer->count && i < most; i++) {
    text_puts(&text, i ? ", " : "");
    ((*type)->kind == TYPE_FLOAT ? format_real : format_integer)(&text, *type,
                                                                 (const char *)buffer->data + i * (*type)->size);
  }
  text_puts(&text, buffer->count > most ? ", ...]" : "]");
  return text_string(&text);
}
