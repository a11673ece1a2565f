#include "julia/method.h"

#include "julia/shape.h"
#include "julia/spell.h"

MethodText method_parse(Arena *arena, const char *text) {
  const char *end = shape_outermost(text, text + strlen(text), " where ");
  /* Parentheses also quote an operator, as in Base.:(^), and enclose a callable's type. */
  const char *open = shape_outermost(text, end, "(");
  while (open < end && (open == text || open[-1] == ':')) {
    const char *close = shape_outermost(open + 1, end, ")");
    open = close < end ? shape_outermost(close + 1, end, "(") : end;
  }
  MethodText method = {.text = text, .function = shape_trim(arena, text, open), .has_params = open < end, .where = end};
  const char *close = method.has_params ? shape_outermost(open + 1, end, ")") : end;
  method.params = method.has_params ? shape_split(arena, open + 1, close) : (Strings){0};
  if (close < end && string_starts(close, ")::"))
    method.result = shape_trim(arena, close + strlen(")::"), end);
  const char *dot = strrchr(method.function, '.');
  const char *name = dot ? dot + 1 : method.function;
  name += strspn(name, ":(");
  method.name = arena_copy(arena, name, strcspn(name, ")"));
  return method;
}

/* One of the method's `where`. */
typedef struct {
  const char *text, *name, *bound;
  const char *value; /* the type that the signature gives it, or NULL */
} TypeVariable;

typedef struct {
  Arena *arena;
  const Backend *backend;
  const MethodText *method;
  Types types;
  size_t next; /* of `types` */
  Strings params, arguments;
  VEC(TypeVariable) variables;
  bool converts, takes_char;
} Binding;

static void read_variables(Binding *b) {
  for (const char *at = b->method->where; (at = strstr(at, "where "));) {
    at += strlen("where ");
    const char *end = shape_outermost(at, at + strlen(at), " where ");
    const Strings variables =
        *at == '{' ? shape_split(b->arena, at + 1, shape_outermost(at + 1, end, "}")) : shape_split(b->arena, at, end);
    EACH (variable, variables) {
      const char *below = strstr(*variable, "<:"), *last = *variable + strlen(*variable);
      PUSH(b->arena, b->variables,
           {*variable, shape_trim(b->arena, *variable, below ? below : last),
            below ? shape_trim(b->arena, below + strlen("<:"), last) : "Any", NULL});
    }
  }
}

static TypeVariable *variable_named(const Binding *b, const char *name) {
  EACH (variable, b->variables)
    if (string_equal(variable->name, name))
      return variable;
  return NULL;
}

/* The head with each variable's value in its place, and a `where` of those that it still uses. */
static const char *close_head(const Binding *b, const char *head) {
  Strings left = {0};
  EACH (variable, b->variables)
    if (!variable->value && !string_equal(head, shape_substitute(b->arena, head, variable->name, "")))
      PUSH(b->arena, left, variable->text);
  if (left.count)
    head = arena_printf(b->arena, "%s where {%s}", head, strings_join(b->arena, left, ", "));
  EACH (variable, b->variables)
    if (variable->value)
      head = shape_substitute(b->arena, head, variable->name, variable->value);
  return head;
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

/* Whether the type is the declared one, or one of those that it covers. A variable takes it as its value. */
static bool covers(const Binding *b, const char *declared, const Type *type, bool may_be_variable) {
  const char *own = spell_type(b->arena, b->backend, type), *leaf = shape_of_text(b->arena, declared)->leaf;
  TypeVariable *variable = may_be_variable ? variable_named(b, declared) : NULL;
  if (variable && !variable->value && covers(b, variable->bound, type, false))
    variable->value = own;
  if (variable)
    return string_equal(variable->value, own);
  const Strings members = string_starts(declared, "Union{")
                              ? shape_split(b->arena, declared + strlen("Union{"), declared + strlen(declared) - 1)
                              : (Strings){0};
  EACH (member, members)
    if (covers(b, *member, type, false))
      return true;
  return is_spelled(declared, own) || (leaf && !string_equal(declared, "Char") &&
                                       (is_spelled(leaf, own) || string_has_word(supertypes_of(type), leaf)));
}

/* The parameter stands for one of the signature's or, by its leaves, for several. False if their types differ. */
static bool bind(Binding *b, const char *written, Strings names) {
  Arena *arena = b->arena;
  const char *colons = strstr(written, "::");
  const char *declared =
      colons ? shape_trim(arena, colons + strlen("::"), shape_outermost(colons, colons + strlen(colons), "=")) : "Any";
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
  b->takes_char |= strstr(declared, "Char") != NULL;
  while (leaves.count && b->next < b->types.count) {
    const char *argument =
        shape_put_together(arena, shape_of_type(arena, b->backend, b->types.items[b->next++]), &leaves);
    if (!argument)
      return false;
    PUSH(arena, b->arguments, argument);
  }
  return !leaves.count;
}

/* A struct or 32 bits may stand for one of Julia's types in the result, as in a parameter, and only the script knows.
 */
static bool needs_result(const Binding *b, const Type *result) {
  if (b->method->result || !b->converts || !result)
    return false;
  return result->kind == TYPE_STRUCT ||
         (b->takes_char && string_equal(spell_type(b->arena, b->backend, result), "UInt32"));
}

static bool takes_type(const char *param) {
  return strstr(param, "::") && string_starts(strstr(param, "::"), "::Type{");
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

static MethodHead refuse(Diags *diags, const char *code, const Quirk *quirk, const MethodText *method,
                         const char *help) {
  Diagnostic *error = diag_error(diags, code, quirk->place, "`%s` is %s, but its Julia method is `%s`", quirk->name,
                                 quirk->signature->text, method->text);
  diag_notes(diags, error, quirk->trace);
  error->help =
      help ? help : "make the two agree, or give the function's name alone, and its parameters come from `sig`";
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
  size_t values = count;
  EACH (param, method->params)
    values -= takes_type(*param);
  read_variables(&b);
  for (size_t i = 0; i < count; i++) {
    const char *written = method->has_params ? method->params.items[i] : "";
    const bool is_spare = string_starts(written, "::") && (values > b.types.count || b.next == b.types.count);
    if (strchr(written, ';'))
      return refuse(diags, "type", quirk, method, "a method with keywords needs a `body` in Julia");
    if (is_spare || takes_type(written))
      PUSH(arena, b.params, strstr(written, "::"));
    else if (b.next == b.types.count)
      return refuse(diags, "stale", quirk, method, NULL);
    else if (!bind(&b, written, names))
      return refuse(diags, "type", quirk, method, NULL);
  }
  if (needs_result(&b, quirk->signature->result))
    return refuse(diags, "type", quirk, method, "give the result's type too, as in `f(z::ComplexF32)::ComplexF32`");
  const char *returned = bind_result(&b, quirk->signature->result);
  if (b.next < b.types.count || !returned)
    return refuse(diags, returned ? "stale" : "type", quirk, method, NULL);
  return (MethodHead){
      close_head(&b, arena_printf(arena, "%s(%s)", method->function, strings_join(arena, b.params, ", "))),
      b.converts ? strings_join(arena, b.arguments, ", ") : NULL, b.converts ? returned : NULL};
}
