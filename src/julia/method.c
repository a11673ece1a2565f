#include "julia/method.h"

#include "julia/spell.h"

static const char *trimmed(Arena *arena, const char *from, const char *to) {
  while (from < to && *from == ' ')
    from++;
  while (to > from && to[-1] == ' ')
    to--;
  return arena_copy(arena, from, (size_t)(to - from));
}

/* The first `wanted` that no bracket encloses, or else `end`. */
static const char *outermost(const char *at, const char *end, const char *wanted) {
  for (int depth = 0; at < end && (depth || !string_starts(at, wanted)); at++)
    depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
  return at;
}

MethodText method_parse(Arena *arena, const char *text) {
  const char *end = outermost(text, text + strlen(text), " where ");
  /* Parentheses also quote an operator, as in Base.:(^), and enclose a callable's type. */
  const char *open = outermost(text, end, "(");
  while (open < end && (open == text || open[-1] == ':')) {
    const char *close = outermost(open + 1, end, ")");
    open = close < end ? outermost(close + 1, end, "(") : end;
  }
  MethodText method = {.text = text, .function = trimmed(arena, text, open), .has_params = open < end, .where = end};
  const char *close = method.has_params ? outermost(open + 1, end, ")") : end;
  for (const char *at = open; at < close;) {
    const char *next = outermost(at + 1, close, ",");
    const char *param = trimmed(arena, at + 1, next);
    if (*param)
      PUSH(arena, method.params, param);
    at = next;
  }
  const char *dot = strrchr(method.function, '.');
  const char *name = dot ? dot + 1 : method.function;
  name += strspn(name, ":(");
  method.name = arena_copy(arena, name, strcspn(name, ")"));
  return method;
}

/* An abstract type or a variable is narrowed to the signature's. Another scalar would be another method. */
static bool contradicts(Arena *arena, const Backend *backend, const char *param, const char *type) {
  const char *colons = strstr(param, "::");
  const char *declared = colons ? trimmed(arena, colons + strlen("::"), param + strlen(param)) : type;
  if (string_equal(declared, "Int") || string_equal(declared, "UInt"))
    declared = arena_printf(arena, "%s64", declared);
  for (const Type *const *scalar = type_primitives; *scalar; scalar++)
    if (string_equal(declared, spell_type(arena, backend, *scalar)))
      return !string_equal(declared, type);
  return false;
}

const char *method_head(Diags *diags, const Backend *backend, const Quirk *quirk, const MethodText *method,
                        Strings names) {
  Arena *arena = diags->arena;
  if (!quirk->signature)
    return method->has_params ? method->text : arena_printf(arena, "%s(::Vararg{Any,N}) where {N}", method->function);
  const Types types = quirk->signature->params;
  const size_t count = method->has_params ? method->params.count : types.count;
  Strings params = {0};
  size_t next = 0;
  bool agree = true;
  for (size_t i = 0; i < count && agree; i++) {
    const char *written = method->has_params ? method->params.items[i] : "";
    if (count > types.count && string_starts(written, "::")) {
      PUSH(arena, params, written);
    } else if (next == types.count) {
      agree = false;
    } else {
      const char *type = spell_type(arena, backend, types.items[next]);
      agree = !contradicts(arena, backend, written, type);
      PUSH(arena, params, arena_printf(arena, "%s::%s", next < names.count ? names.items[next] : "", type));
      next++;
    }
  }
  if (agree && next == types.count)
    return arena_printf(arena, "%s(%s)%s", method->function, strings_join(arena, params, ", "),
                        count > types.count ? method->where : "");
  Diagnostic *error = diag_error(diags, "stale", quirk->place, "`%s` is %s, but its Julia method is `%s`", quirk->name,
                                 quirk->signature->text, method->text);
  diag_notes(diags, error, quirk->trace);
  error->help = "give the function's name alone, and its parameters come from `sig`";
  return NULL;
}
