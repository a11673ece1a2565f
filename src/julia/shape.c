#include "julia/shape.h"

#include "julia/spell.h"

#include <stdlib.h>

enum { MOST_PARTS = 256, DEEPEST = 16 };

const char *shape_outermost(const char *at, const char *end, const char *wanted) {
  for (int depth = 0; at < end && (depth || !string_starts(at, wanted)); at++)
    depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
  return at;
}

const char *shape_trim(Arena *arena, const char *from, const char *to) {
  while (from < to && *from == ' ')
    from++;
  while (to > from && to[-1] == ' ')
    to--;
  return arena_copy(arena, from, (size_t)(to - from));
}

Strings shape_split(Arena *arena, const char *from, const char *to) {
  Strings parts = {0};
  for (const char *next = NULL; from < to; from = next + 1) {
    next = shape_outermost(from, to, ",");
    const char *part = shape_trim(arena, from, next);
    if (*part)
      PUSH(arena, parts, part);
  }
  return parts;
}

const ValueShape *shape_of_type(Arena *arena, const Backend *backend, const Type *type) {
  ValueShape *shape = NEW(arena, ValueShape);
  if (type->kind != TYPE_STRUCT && (type->kind != TYPE_ARRAY || type->length > MOST_PARTS)) {
    shape->leaf = spell_type(arena, backend, type);
    return shape;
  }
  *shape = (ValueShape){.open = "(", .close = ",)"};
  for (size_t i = 0; type->kind == TYPE_ARRAY && i < type->length; i++)
    PUSH(arena, shape->parts, shape_of_type(arena, backend, type->element));
  EACH (field, type->fields) {
    PUSH(arena, shape->parts, shape_of_type(arena, backend, field->type));
    if (field->name)
      PUSH(arena, shape->names, spell_name(arena, field->name));
  }
  return shape;
}

static const char *unaliased(const char *text) {
  static const char *const aliases[][2] = {{"Int", "Int64"},
                                           {"UInt", "UInt64"},
                                           {"ComplexF16", "Complex{Float16}"},
                                           {"ComplexF32", "Complex{Float32}"},
                                           {"ComplexF64", "Complex{Float64}"},
                                           {"Cint", "Int32"},
                                           {"Cuint", "UInt32"},
                                           {"Cfloat", "Float32"},
                                           {"Cdouble", "Float64"}};
  text += string_starts(text, "Base.") ? strlen("Base.") : 0;
  for (size_t i = 0; i < COUNT(aliases); i++)
    if (string_equal(text, aliases[i][0]))
      return aliases[i][1];
  return text;
}

static const ValueShape *read_shape(Arena *arena, const char *given, unsigned depth) {
  const char *text = unaliased(given), *brace = strchr(text, '{');
  const bool has_parts = brace && string_ends(text, "}") && depth < DEEPEST;
  const Strings inner = has_parts ? shape_split(arena, brace + 1, text + strlen(text) - 1) : (Strings){0};
  ValueShape *shape = NEW(arena, ValueShape);
  *shape = (ValueShape){.open = "(", .close = ",)"};
  size_t copies = 0;
  if (string_starts(text, "Complex{") && inner.count == 1) {
    *shape = (ValueShape){.open = arena_printf(arena, "%s(", text), .close = ")"};
    copies = 2;
  } else if (string_starts(text, "NTuple{") && inner.count == 2 && depth < 2) {
    copies = strtoul(inner.items[0], NULL, 10);
  }
  const ValueShape *element =
      copies && copies <= MOST_PARTS ? read_shape(arena, inner.items[inner.count - 1], depth + 1) : NULL;
  for (size_t i = 0; element && i < copies; i++)
    PUSH(arena, shape->parts, element);
  for (size_t i = 0; string_starts(text, "Tuple{") && i < inner.count; i++)
    PUSH(arena, shape->parts, read_shape(arena, inner.items[i], depth + 1));
  if (!shape->parts.count)
    *shape = (ValueShape){.leaf = string_equal(text, "Char") ? "UInt32" : text, .is_char = string_equal(text, "Char")};
  return shape;
}

const ValueShape *shape_of_text(Arena *arena, const char *text) { return read_shape(arena, text, 0); }

/* With builtins alone, which no overlay can replace. */
void shape_take_apart(Arena *arena, const ValueShape *shape, const char *value, Leaves *leaves) {
  if (shape->leaf)
    PUSH(arena, *leaves,
         {shape->leaf, shape->is_char ? arena_printf(arena, "Core.bitcast(UInt32, %s)", value) : value});
  for (size_t i = 0; i < shape->parts.count; i++)
    shape_take_apart(arena, shape->parts.items[i], arena_printf(arena, "getfield(%s, %zu)", value, i + 1), leaves);
}

const char *shape_put_together(Arena *arena, const ValueShape *shape, Leaves *leaves) {
  if (shape->leaf) {
    if (!leaves->count || !string_equal(leaves->items[0].type, shape->leaf))
      return NULL;
    leaves->count--;
    const char *text = (leaves->items++)->text;
    return shape->is_char ? arena_printf(arena, "Core.bitcast(Char, %s)", text) : text;
  }
  Strings parts = {0};
  for (size_t i = 0; i < shape->parts.count; i++) {
    const char *part = shape_put_together(arena, shape->parts.items[i], leaves);
    if (!part)
      return NULL;
    PUSH(arena, parts, shape->names.count ? arena_printf(arena, "%s = %s", shape->names.items[i], part) : part);
  }
  return arena_printf(arena, "%s%s%s", shape->open, strings_join(arena, parts, ", "), shape->close);
}

const char *shape_substitute(Arena *arena, const char *text, const char *name, const char *with) {
  static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
  Text made = {.arena = arena};
  while (*text) {
    const size_t word = strspn(text, LETTERS), length = word ? word : 1;
    if (word == strlen(name) && string_starts(text, name))
      text_puts(&made, with);
    else
      text_add(&made, text, length);
    text += length;
  }
  return text_string(&made);
}
