#include "julia/method.h"

#include "julia/shape.h"
#include "julia/spell.h"

static const char *trimmed(Arena *arena, const char *from, const char *to) {
  return strings_join(arena, shape_split(arena, from, to), ", ");
}

MethodText method_parse(Arena *arena, const char *text) {
  const char *end = shape_outermost(text, text + strlen(text), " where ");
  /* Parentheses also quote an operator, as in Base.:(^), and enclose a callable's type. */
  const char *open = shape_outermost(text, end, "(");
  while (open < end && (open == text || open[-1] == ':')) {
    const char *close = shape_outermost(open + 1, end, ")");
    open = close < end ? shape_outermost(close + 1, end, "(") : end;
  }
  MethodText method = {.text = text, .function = trimmed(arena, text, open), .has_params = open < end, .where = end};
  const char *close = method.has_params ? shape_outermost(open + 1, end, ")") : end;
  method.params = method.has_params ? shape_split(arena, open + 1, close) : (Strings){0};
  if (close < end && string_starts(close, ")::"))
    method.result = trimmed(arena, close + strlen(")::"), end);
  const char *dot = strrchr(method.function, '.');
  const char *name = dot ? dot + 1 : method.function;
  name += strspn(name, ":(");
  method.name = arena_copy(arena, name, strcspn(name, ")"));
  return method;
}

typedef struct {
  Arena *arena;
  const Backend *backend;
  const MethodText *method;
  Types types;
  size_t next; /* of `types` */
  Strings params, arguments;
  bool converts;
} Binding;

/* The upper bound of a variable of the method's `where`, "Any" if it has none, or NULL if there is no such variable. */
static const char *bound_of(const Binding *b, const char *name) {
  for (const char *at = b->method->where; (at = strstr(at, "where "));) {
    at += strlen("where ");
    const char *end = shape_outermost(at, at + strlen(at), " where ");
    const Strings variables =
        *at == '{' ? shape_split(b->arena, at + 1, shape_outermost(at + 1, end, "}")) : shape_split(b->arena, at, end);
    EACH (variable, variables) {
      const char *below = strstr(*variable, "<:"), *last = *variable + strlen(*variable);
      if (string_equal(trimmed(b->arena, *variable, below ? below : last), name))
        return below ? trimmed(b->arena, below + strlen("<:"), last) : "Any";
    }
  }
  return NULL;
}

static const char *supertypes_of(const Type *type) {
  switch (type->kind) {
  case TYPE_FLOAT:
    return "Any Number Real AbstractFloat IEEEFloat";
  case TYPE_INT:
    return type->is_signed ? "Any Number Real Integer Signed BitInteger BitSigned"
                           : "Any Number Real Integer Unsigned BitInteger BitUnsigned";
  case TYPE_BOOL:
    return "Any Number Real Integer";
  case TYPE_POINTER:
    return type->space == SPACE_DEFAULT ? "Any Ptr" : "Any Core.LLVMPtr LLVMPtr";
  default:
    return type->kind == TYPE_ARRAY ? "Any Tuple NTuple" : "Any NamedTuple";
  }
}

static bool is_spelled(const char *a, const char *b) {
  for (; *a || *b; a++, b++) {
    a += strspn(a, " ");
    b += strspn(b, " ");
    if (*a != *b || !*a)
      return *a == *b;
  }
  return true;
}

/* Whether the type is the declared one, or one of those that it covers. */
static bool covers(const Binding *b, const char *declared, const Type *type, bool may_be_variable) {
  const char *bound = may_be_variable ? bound_of(b, declared) : NULL, *leaf = shape_of_text(b->arena, declared)->leaf;
  if (bound)
    return covers(b, bound, type, false);
  const Strings members = string_starts(declared, "Union{")
                              ? shape_split(b->arena, declared + strlen("Union{"), declared + strlen(declared) - 1)
                              : (Strings){0};
  EACH (member, members)
    if (covers(b, *member, type, false))
      return true;
  const char *own = spell_type(b->arena, b->backend, type);
  return is_spelled(declared, own) || (leaf && !string_equal(declared, "Char") &&
                                       (is_spelled(leaf, own) || string_has_word(supertypes_of(type), leaf)));
}

/* The parameter stands for one of the signature's or, by its leaves, for several. False if their types differ. */
static bool bind(Binding *b, const char *written, Strings names) {
  Arena *arena = b->arena;
  const char *colons = strstr(written, "::");
  const char *declared =
      colons ? trimmed(arena, colons + strlen("::"), shape_outermost(colons, colons + strlen(colons), "=")) : "Any";
  const Type *type = b->types.items[b->next];
  if (covers(b, declared, type, true)) {
    const char *name = b->next < names.count ? names.items[b->next] : "";
    PUSH(arena, b->params, arena_printf(arena, "%s::%s", name, spell_type(arena, b->backend, type)));
    PUSH(arena, b->arguments, name);
    b->next++;
    return true;
  }
  const char *name = names.count ? arena_printf(arena, "foible_%zu", b->params.count + 1) : "";
  PUSH(arena, b->params, arena_printf(arena, "%s::%s", name, declared));
  Leaves leaves = {0};
  shape_take_apart(arena, shape_of_text(arena, declared), name, &leaves);
  b->converts = true;
  while (leaves.count && b->next < b->types.count) {
    const char *argument =
        shape_put_together(arena, shape_of_type(arena, b->backend, b->types.items[b->next++]), &leaves);
    if (!argument)
      return false;
    PUSH(arena, b->arguments, argument);
  }
  return !leaves.count;
}

/* NULL if the declared result has other leaves. */
static const char *bind_result(Binding *b, const Type *result) {
  if (!b->method->result || (result ? covers(b, b->method->result, result, true)
                                    : string_has_word("Nothing Cvoid Any Union{}", b->method->result)))
    return "result";
  Leaves leaves = {0};
  if (result)
    shape_take_apart(b->arena, shape_of_type(b->arena, b->backend, result), "result", &leaves);
  b->converts = true;
  const char *returned = shape_put_together(b->arena, shape_of_text(b->arena, b->method->result), &leaves);
  return leaves.count ? NULL : returned;
}

static MethodHead refuse(Diags *diags, const char *code, const Quirk *quirk, const MethodText *method) {
  Diagnostic *error = diag_error(diags, code, quirk->place, "`%s` is %s, but its Julia method is `%s`", quirk->name,
                                 quirk->signature->text, method->text);
  diag_notes(diags, error, quirk->trace);
  error->help = "make the two agree, or give the function's name alone, and its parameters come from `sig`";
  return (MethodHead){0};
}

MethodHead method_head(Diags *diags, const Backend *backend, const Quirk *quirk, const MethodText *method,
                       Strings names) {
  Arena *arena = diags->arena;
  if (!quirk->signature)
    return (MethodHead){.head = method->has_params
                                    ? method->text
                                    : arena_printf(arena, "%s(::Vararg{Any,N}) where {N}", method->function)};
  Binding b = {arena, backend, method, quirk->signature->params, .next = 0};
  const size_t count = method->has_params ? method->params.count : b.types.count;
  bool steers = false;
  for (size_t i = 0; i < count; i++) {
    const char *written = method->has_params ? method->params.items[i] : "";
    if ((count > b.types.count && string_starts(written, "::")) || string_starts(written, "::Type{")) {
      PUSH(arena, b.params, written);
      steers = true;
    } else if (b.next == b.types.count) {
      return refuse(diags, "stale", quirk, method);
    } else if (!bind(&b, written, names)) {
      return refuse(diags, "type", quirk, method);
    }
  }
  const char *returned = bind_result(&b, quirk->signature->result);
  if (b.next < b.types.count || !returned)
    return refuse(diags, returned ? "stale" : "type", quirk, method);
  return (MethodHead){arena_printf(arena, "%s(%s)%s", method->function, strings_join(arena, b.params, ", "),
                                   steers ? method->where : ""),
                      b.converts ? strings_join(arena, b.arguments, ", ") : NULL, b.converts ? returned : NULL};
}
