#include "script/forms/form.h"

#include "script/forms/handle.h"
#include "script/sandbox/chunk.h"
#include "script/sandbox/sandbox.h"

enum { LONGEST_NAME = 4096 };

/* A copy of the string at `index`, if it is one line of text. */
static const char *line_of_text(const Form *form, int index) {
  if (lua_type(form->L, index) != LUA_TSTRING || lua_rawlen(form->L, index) > LONGEST_NAME)
    return NULL;
  size_t size = 0;
  const char *text = lua_tolstring(form->L, index, &size);
  return strcspn(text, "\n\r") == size ? arena_strdup(form->program->arena, text) : NULL;
}

bool form_open(Form *form, lua_State *L, const char *kind) {
  const Script *script = state_of(L);
  sandbox_count_definition(L);
  lua_settop(L, 2);
  *form = (Form){.L = L, .program = script->program, .diags = script->diags, .table = 2};
  form->place = state_caller(L, &form->trace);
  form->name = line_of_text(form, 1);
  const int wrong = !form->name || !form->name[0] ? 1 : !lua_istable(L, 2) ? 2 : 0;
  if (wrong)
    diag_help(form->diags,
              form_error(form, "type", NULL, "%s needs %s, not %s", kind,
                         wrong == 1 ? "a name on one line" : "a table of fields",
                         handle_describe(L, wrong, form->diags->arena)),
              "write the name first and the fields second: (\"name\", { ... })");
  return !wrong;
}

Diagnostic *form_error(Form *form, const char *code, const char *field, const char *format, ...) {
  va_list args;
  va_start(args, format);
  const char *message = arena_vprintf(form->diags->arena, format, args);
  va_end(args);
  const Source *source = script_source(form->program, form->place.file);
  const Place place = field && source ? source_find_field(source, form->place, field) : form->place;
  Diagnostic *error = diag_error(form->diags, code, place, "%s", message);
  if (place.line != form->place.line)
    diag_note(form->diags, error, form->place, "in the definition of `%s`", form->name);
  diag_notes(form->diags, error, form->trace);
  form->failed = true;
  return error;
}

void form_wrong(Form *form, const char *field, const char *wanted) {
  form->failed = true;
  if (!handle_is_poison(form->L, -1))
    diag_help(
        form->diags,
        form_error(form, "type", field, "`%s` cannot be %s", field, handle_describe(form->L, -1, form->diags->arena)),
        "give %s", wanted);
}

void form_check_fields(Form *form, const char *const *known) {
  const Strings keys = state_keys(form->L, form->table, form->diags->arena);
  EACH (key, keys) {
    const char *const *field = known;
    while (*field && !string_equal(*field, *key))
      field++;
    if (!*field)
      diag_suggest(form->diags, form_error(form, "unknown-field", *key, "there is no field `%s`", *key), *key,
                   strings_copy(form->diags->arena, known));
  }
  if (lua_rawlen(form->L, form->table))
    diag_help(form->diags, form_error(form, "unknown-field", NULL, "a value in `%s` has no field name", form->name),
              "write each as `field = value`");
}

bool form_push(Form *form, const char *field) {
  lua_getfield(form->L, form->table, field);
  state_of(form->L);
  const bool poison = handle_is_poison(form->L, -1);
  form->failed |= poison;
  if (!poison && !lua_isnil(form->L, -1))
    return true;
  lua_pop(form->L, 1);
  return false;
}

const char *form_string(Form *form, const char *field, const char *otherwise) {
  if (!form_push(form, field))
    return otherwise;
  const char *string = line_of_text(form, -1);
  if (!string)
    form_wrong(form, field, "a string on one line");
  lua_pop(form->L, 1);
  return string ? string : otherwise;
}

bool form_boolean(Form *form, const char *field, bool otherwise) {
  if (!form_push(form, field))
    return otherwise;
  if (lua_isboolean(form->L, -1))
    otherwise = lua_toboolean(form->L, -1);
  else
    form_wrong(form, field, "true or false");
  lua_pop(form->L, 1);
  return otherwise;
}

int64_t form_integer(Form *form, const char *field, int64_t least, int64_t most, int64_t otherwise) {
  if (!form_push(form, field))
    return otherwise;
  int whole = 0;
  const int64_t value = lua_type(form->L, -1) == LUA_TNUMBER ? lua_tointegerx(form->L, -1, &whole) : 0;
  if (whole && value >= least && value <= most)
    otherwise = value;
  else
    form_wrong(form, field,
               arena_printf(form->diags->arena, "a whole number from %lld to %lld", (long long)least, (long long)most));
  lua_pop(form->L, 1);
  return otherwise;
}

static void pop_name(Form *form, const char *field, Strings *names) {
  const Type *type = handle_target(form->L, -1, HANDLE_TYPE);
  const char *name = type && type != &type_error ? type->name : line_of_text(form, -1);
  if (name && name[0])
    PUSH(form->program->arena, *names, name);
  else
    form_wrong(form, field, "a name, or a list of names");
  lua_pop(form->L, 1);
}

Strings form_strings(Form *form, const char *field, Strings otherwise) {
  lua_State *L = form->L;
  if (!form_push(form, field))
    return otherwise;
  Strings names = {0};
  if (!lua_istable(L, -1) || state_keys(L, -1, form->diags->arena).count) {
    pop_name(form, field, &names);
    return names;
  }
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++)
    pop_name(form, field, &names);
  lua_pop(L, 2);
  return names;
}

Strings form_lacks(Form *form, const char *field, Strings otherwise) {
  static const char *const optional[] = {"f16", "bf16", "f32", "f64", "f80", "f128", "i8", "i16", "i64", "i128", NULL};
  const Strings names = form_strings(form, field, otherwise);
  const Strings known = names.count ? strings_copy(form->diags->arena, optional) : (Strings){0};
  EACH (name, names)
    if (!strings_contain(known, *name))
      diag_suggest(form->diags, form_error(form, "type", field, "`%s` is not a type that a back end can lack", *name),
                   *name, known);
  return names;
}

static Impl *lua_impl(Form *form, const char *field) {
  ChunkOrigin origin;
  if (!chunk_origin(form->L, -1, &origin)) {
    diag_help(form->diags,
              form_error(form, "unsupported", field, "`%s` is a function that %s", field,
                         lua_iscfunction(form->L, -1) ? "is not written in Lua" : "is a whole chunk"),
              "write `function(...) ... end` in Lua; Foible compiles it from its source");
    return NULL;
  }
  Impl *impl = NEW(form->program->arena, Impl);
  *impl = (Impl){.kind = IMPL_LUA, .place = source_place(origin.source, origin.keyword)};
  lua_pushvalue(form->L, -1);
  impl->closure = luaL_ref(form->L, LUA_REGISTRYINDEX);
  return impl;
}

static const char *spell_kinds(Arena *arena, unsigned kinds) {
  static const char *const spellings[] = {
      [IMPL_THROWS] = "q.always_throws", [IMPL_LLVM] = "q.llvm(...)",           [IMPL_LIBM] = "q.libm(...)",
      [IMPL_EXACT] = "q.exact(...)",     [IMPL_INTRINSIC] = "q.intrinsic(...)", [IMPL_EXTERN] = "q.extern(...)",
      [IMPL_ASM] = "q.asm(...)"};
  Text text = {.arena = arena};
  text_puts(&text, "a Lua function");
  for (unsigned kind = 0; kind < COUNT(spellings); kind++)
    if (kinds >> kind & 1)
      text_printf(&text, "%s%s", kinds >> kind > 1 ? ", " : " or ", spellings[kind]);
  return text_string(&text);
}

static Impl *outside_impl(Form *form, const char *field, unsigned kinds, const Signature *signature) {
  const Impl *given = handle_target(form->L, -1, HANDLE_IMPL);
  const Handle *handle = handle_at(form->L, -1);
  const bool is_callable = handle && (handle->kind == HANDLE_QUIRK || handle->kind == HANDLE_BUILTIN);
  if (!given || !(kinds & 1U << given->kind)) {
    form_wrong(form, field,
               is_callable ? "a Lua function that calls it, as in function(x) return f(x) end"
                           : spell_kinds(form->diags->arena, kinds));
    return NULL;
  }
  if (given->signature && signature && given->signature != signature)
    diag_help(form->diags,
              form_error(form, "type", field, "`%s` has the signature %s, where %s is needed", field,
                         given->signature->text, signature->text),
              "leave its own signature out");
  Impl *impl = arena_copy(form->program->arena, given, sizeof *given);
  impl->place = given->place.file ? given->place : form->place;
  return impl;
}

bool form_open_table(Form *form, const char *field, const char *wanted, Form *inner) {
  if (!form_push(form, field))
    return false;
  *inner = *form;
  inner->table = lua_gettop(form->L);
  if (lua_istable(form->L, -1))
    return true;
  form_wrong(form, field, wanted);
  lua_pop(form->L, 1);
  return false;
}

void form_close_table(Form *form, const Form *inner) {
  form->failed |= inner->failed;
  lua_pop(form->L, 1);
}

Impl *form_pop_impl(Form *form, const char *field, unsigned kinds, const Signature *signature) {
  Impl *impl = lua_isfunction(form->L, -1) ? lua_impl(form, field) : outside_impl(form, field, kinds, signature);
  lua_pop(form->L, 1);
  if (impl)
    impl->signature = signature;
  return impl;
}

Impl *form_pop_side(Form *form, Quirk *quirk, const char *field, unsigned kinds, const Signature *signature) {
  Impl *impl = form_pop_impl(form, field, kinds, signature);
  if (impl)
    impl->quirk = quirk;
  return impl;
}

Impl *form_condition(Form *form, Quirk *quirk, const char *field, Types params) {
  const Type *truth = &type_bool;
  if (!form_push(form, field))
    return NULL;
  return form_pop_side(form, quirk, field, 0, type_signature(&form->program->types, params, (Types){&truth, 1, 1}));
}

void form_read_ulp(Form *form, Quirk *quirk) {
  const int64_t ulp = form_integer(form, "ulp", 0, INT64_MAX, -1);
  quirk->has_ulp = ulp >= 0;
  quirk->ulp = quirk->has_ulp ? (uint64_t)ulp : 0;
}

void form_compile(Form *form, Impl *impl) {
  Script *script = form->program->script;
  if (impl && impl->kind == IMPL_LUA && script->layer == LAYER_USER &&
      !script->options.compile(form->program, impl, form->diags, false))
    PUSH(form->program->arena, script->postponed, impl);
}
