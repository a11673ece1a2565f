#include "julia/spell.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

static const char *spell_struct(Arena *arena, const Backend *backend, const Type *type) {
  Strings members = {0};
  EACH (field, type->fields) {
    const char *member = spell_type(arena, backend, field->type);
    PUSH(arena, members, field->name ? arena_printf(arena, "%s::%s", spell_name(arena, field->name), member) : member);
  }
  const bool named = type->fields.count && type->fields.items[0].name;
  return arena_printf(arena, "%s{%s}", named ? "@NamedTuple" : "Tuple", strings_join(arena, members, ", "));
}

const char *spell_type(Arena *arena, const Backend *backend, const Type *type) {
  const char *element = type && type->element ? spell_type(arena, backend, type->element) : NULL;
  switch (type ? type->kind : TYPE_ERROR) {
  case TYPE_BOOL:
    return "Bool";
  case TYPE_INT:
    return arena_printf(arena, "%sInt%u", type->is_signed ? "" : "U", type->bits);
  case TYPE_FLOAT:
    return type == &type_bf16 ? "Core.BFloat16" : arena_printf(arena, "Float%u", type->bits);
  case TYPE_VECTOR:
    return arena_printf(arena, "NTuple{%zu,Core.VecElement{%s}}", type->length, spell_type(arena, backend, type->lane));
  case TYPE_POINTER:
  case TYPE_CSTRING:
    if (type->space == SPACE_DEFAULT)
      return arena_printf(arena, "Ptr{%s}", element);
    return arena_printf(arena, "Core.LLVMPtr{%s,%u}", element, backend_space(backend, type->space));
  case TYPE_ARRAY:
    return arena_printf(arena, "NTuple{%zu,%s}", type->length, element);
  case TYPE_STRUCT:
    return spell_struct(arena, backend, type);
  default:
    return "Cvoid";
  }
}

/* The number of a hexadecimal literal's digits gives its type. */
static const char *hexadecimal(Arena *arena, Uint128 bits, unsigned width) {
  const char *all = arena_printf(arena, "%016llx%016llx", (unsigned long long)(bits >> 64), (unsigned long long)bits);
  return arena_printf(arena, "0x%s", all + (128 - width) / 4);
}

static const char *spell_integer(Arena *arena, Uint128 bits, const Type *type) {
  const unsigned spare = 128 - type->bits;
  const Int128 value = (Int128)(bits << spare) >> spare;
  if (!type->is_signed)
    return hexadecimal(arena, bits, type->bits);
  if (value != (int64_t)value)
    return arena_printf(arena, "reinterpret(Int128, %s)", hexadecimal(arena, bits, type->bits));
  if (type->bits != 64)
    return arena_printf(arena, "Int%u(%lld)", type->bits, (long long)value);
  return arena_printf(arena, value < 0 ? "(%lld)" : "%lld", (long long)value);
}

/* With the fewest digits that read back as the same number. */
static const char *spell_magnitude(Arena *arena, double real, bool single) {
  if (!isfinite(real))
    return arena_printf(arena, "%s%s", isnan(real) ? "NaN" : "Inf", single ? "32" : "");
  char *text = NULL;
  for (int digits = real >= 1 && real < 1e6 ? FLT_DIG : 1; digits <= DBL_DECIMAL_DIG; digits++) {
    text = arena_printf(arena, "%.*g", digits, real);
    if ((single ? strtof(text, NULL) : strtod(text, NULL)) == real)
      break;
  }
  char *exponent = strchr(text, 'e');
  if (exponent && single)
    *exponent = 'f';
  return exponent ? text : arena_printf(arena, "%s%s%s", text, strchr(text, '.') ? "" : ".0", single ? "f0" : "");
}

static const char *spell_float(Arena *arena, double real, unsigned width) {
  const double rounded = width == 32 ? (float)real : real;
  const char *sign = signbit(rounded) ? "-" : "";
  const char *magnitude = spell_magnitude(arena, fabs(rounded), width == 32);
  return width == 16 || *sign ? arena_printf(arena, "%s(%s%s)", width == 16 ? "Float16" : "", sign, magnitude)
                              : magnitude;
}

const char *spell_number(Arena *arena, const Expr *number) {
  if (number->type == &type_bool)
    return number->bits ? "true" : "false";
  if (number->type == &type_bf16) /* Julia itself has no constructor for it */
    return arena_printf(arena, "foible_convert(Core.BFloat16, %s)", spell_float(arena, number->literal.real, 64));
  return number->type->kind == TYPE_FLOAT ? spell_float(arena, number->literal.real, number->type->bits)
                                          : spell_integer(arena, number->bits, number->type);
}

const char *spell_zero(Arena *arena, const Backend *backend, const Type *type) {
  if (type->lane)
    return arena_printf(arena, "foible_splat(%s, Base.Val(%zu))", spell_zero(arena, backend, type->lane), type->length);
  if (type->kind == TYPE_ARRAY)
    return arena_printf(arena, "Base.ntuple(_ -> %s, Base.Val(%zu))", spell_zero(arena, backend, type->element),
                        type->length);
  if (type->element)
    return arena_printf(arena, "reinterpret(%s, UInt(0))", spell_type(arena, backend, type));
  if (type->kind != TYPE_STRUCT)
    return spell_number(arena, &(Expr){.type = type});
  Strings members = {0};
  EACH (field, type->fields)
    PUSH(arena, members,
         arena_printf(arena, "%s = %s", spell_name(arena, field->name), spell_zero(arena, backend, field->type)));
  return arena_printf(arena, "(; %s)", strings_join(arena, members, ", "));
}

const char *spell_string(Arena *arena, const char *text) {
  Text literal = {.arena = arena};
  text_puts(&literal, "\"");
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    if (*at < ' ' || *at > '~')
      text_printf(&literal, "\\x%02x", *at);
    else
      text_printf(&literal, "%s%c", strchr("\"\\$", *at) ? "\\" : "", *at);
  text_puts(&literal, "\"");
  return text_string(&literal);
}

const char *spell_name(Arena *arena, const char *name) {
  static const char taken[] =
      " baremodule begin break catch ccall cglobal const continue do else elseif end export false"
      " finally for function global if import in isa let llvmcall local macro merge module"
      " nothing public quote reinterpret return struct throw true try unsafe_load using where"
      " while Base Bool Core Cvoid NTuple Ptr Tuple ";
  static const char *const families[] = {"Int", "UInt", "Float", "Inf", "NaN", "foible"};
  char *word = arena_strdup(arena, name);
  for (char *at = word; *at; at++)
    if (!isascii(*at) || !isalnum(*at))
      *at = '_';
  bool usable = !isdigit(*word) && word[strspn(word, "_")] && !strstr(taken, arena_printf(arena, " %s ", word));
  for (size_t i = 0; i < COUNT(families); i++)
    usable &= !string_starts(word, families[i]);
  return usable ? word : arena_printf(arena, "a_%s", word);
}

/* A guard compares only the parts that its bound has, and so do these tuples. */
const char *spell_version_test(Arena *arena, const char *range) {
  static const char *const parts[] = {"VERSION.major", "VERSION.minor", "VERSION.patch"};
  Strings tests = {0};
  while (*(range += strspn(range, ", "))) {
    const size_t length = strspn(range, "<>=~");
    const char *relation = *range == '~' ? "!=" : strchr("<>", *range) ? arena_copy(arena, range, length) : "==";
    range += length + strspn(range + length, " ");
    Strings have = {0};
    Strings want = {0};
    for (char *end = NULL; !end || *end == '.'; range = *end == '.' ? end + 1 : end) {
      PUSH(arena, have, have.count < COUNT(parts) ? parts[have.count] : "0");
      PUSH(arena, want, arena_printf(arena, "%lu", strtoul(range, &end, 10)));
    }
    PUSH(arena, tests,
         arena_printf(arena, "(%s) %s (%s)", strings_join(arena, have, ", "), relation,
                      strings_join(arena, want, ", ")));
  }
  return strings_join(arena, tests, " && ");
}
