#include "script/forms/define.h"

#include "script/forms/bounds.h"
#include "script/forms/guard.h"
#include "script/forms/handle.h"
#include "script/forms/julia.h"
#include "script/forms/redefine.h"
#include "script/forms/target.h"
#include "script/program/runtime.h"
#include "script/program/select.h"
#include "script/sandbox/sandbox.h"

enum { MOST_UNROLLING = 1 << 16, USUAL_FIELDS = 8 };

static const Signature *read_signature(Form *form) {
  if (!form_push(form, "sig"))
    return NULL;
  const Signature *signature = handle_target(form->L, -1, HANDLE_SIGNATURE);
  if (!signature)
    form_wrong(form, "sig", "a signature, as in q.fn({ q.i32 }, q.i32)");
  lua_pop(form->L, 1);
  return signature;
}

static void pop_device(Form *form, Quirk *quirk, const char *backend) {
  Impl *impl =
      form_pop_side(form, quirk, backend ? backend : "device", FORM_DEVICE_KINDS | 1U << IMPL_LLVM, quirk->signature);
  if (impl)
    PUSH(form->program->arena, quirk->devices, {string_equal(backend, "default") ? NULL : backend, impl});
}

static void read_devices(Form *form, Quirk *quirk) {
  lua_State *L = form->L;
  if (!form_push(form, "device"))
    return;
  const Strings backends = lua_istable(L, -1) ? state_keys(L, -1, form->program->arena) : (Strings){0};
  if (!backends.count || lua_rawlen(L, -1)) {
    pop_device(form, quirk, NULL);
    return;
  }
  EACH (backend, backends) {
    lua_getfield(L, -1, *backend);
    pop_device(form, quirk, *backend);
  }
  lua_pop(L, 1);
}

static void read_sides(Form *form, Quirk *quirk) {
  Arena *arena = form->program->arena;
  if (form_push(form, "host"))
    quirk->host = form_pop_side(form, quirk, "host", FORM_HOST_KINDS, quirk->signature);
  if (!quirk->host && quirk->instruction && !quirk->device_only) {
    quirk->host = NEW(arena, Impl);
    *quirk->host = (Impl){.kind = IMPL_INSTRUCTION,
                          .place = quirk->place,
                          .signature = quirk->signature,
                          .name = quirk->instruction,
                          .quirk = quirk};
  }
  read_devices(form, quirk);
  quirk->trust = form_boolean(form, "trust", false);
  quirk->assume = form_condition(form, quirk, "assume", quirk->signature ? quirk->signature->params : (Types){0});
}

static void read_matching(Form *form, Quirk *quirk) {
  quirk->instruction = form_string(form, "instruction", NULL);
  quirk->symbols = form_strings(form, "symbol", quirk->symbols);
  quirk->has_symbol = quirk->symbols.count > 0;
  if (!quirk->has_symbol && !quirk->instruction)
    PUSH(form->program->arena, quirk->symbols, quirk->name);
  quirk->noreturn = form_boolean(form, "noreturn", false);
  quirk->fallback = form_boolean(form, "fallback", false);
  quirk->when = guard_read(form);
}

static void read_claim(Form *form, Quirk *quirk) {
  form_read_ulp(form, quirk);
  quirk->consistent = form_boolean(form, "consistent", false) && !quirk->has_ulp;
  quirk->device_only = form_boolean(form, "device_only", false);
  quirk->unroll = (unsigned)form_integer(form, "unroll", 1, MOST_UNROLLING, 0);
}

static Inlining read_inlining(Form *form) {
  const char *choice = form_string(form, "inline", NULL);
  if (string_equal(choice, "always"))
    return INLINE_ALWAYS;
  if (string_equal(choice, "never"))
    return INLINE_NEVER;
  if (choice)
    diag_help(form->diags, form_error(form, "type", "inline", "`inline` cannot be \"%s\"", choice),
              "give \"always\" or \"never\", or leave it out");
  return INLINE_DEFAULT;
}

static bool needs_signature(const Quirk *quirk) {
  EACH (device, quirk->devices)
    if (device->impl->kind != IMPL_LUA)
      return true;
  const ImplKind host = quirk->host ? quirk->host->kind : IMPL_THROWS;
  return quirk->assume || quirk->instruction || host == IMPL_LIBM || host == IMPL_EXACT;
}

static bool gives_float(const Signature *signature) {
  for (const Type *const *type = type_primitives; *type && signature && signature->result; type++)
    if ((*type)->kind == TYPE_FLOAT && type_mentions(signature->result, (*type)->name))
      return true;
  return false;
}

/* Fields that are each well formed, but do not go together. */
static void check_whole(Form *form, const Quirk *quirk) {
  Diags *diags = form->diags;
  const char *name = quirk->name;
  if (!quirk->devices.count && quirk->julia && quirk->julia->body)
    return;
  if (!quirk->devices.count)
    diag_help(diags, form_error(form, "type", NULL, "`%s` has no `device`", name),
              "give the replacement as `device = function(...) ... end`");
  if (quirk->device_only && quirk_claims(quirk))
    diag_help(diags,
              form_error(form, "inconsistent", NULL,
                         "the device function `%s` cannot claim to match its host side, which only throws", name),
              "remove the claim, or use q.override with a `host` to compare with");
  else if (quirk->device_only && quirk->host && quirk->host->kind != IMPL_THROWS)
    diag_help(diags, form_error(form, "type", "host", "the device function `%s` cannot have a `host`", name),
              "remove it, or use q.override or q.overlay");
  else if (quirk_claims(quirk) && !quirk->host)
    diag_help(diags, form_error(form, "unverifiable", NULL, "`%s` makes a claim, but has no `host`", name),
              "give the reference as `host`, or use q.overlay, which claims nothing");
  if (quirk->trust && !quirk->assume)
    diag_help(diags, form_error(form, "type", "trust", "`%s` has no `assume` to trust", name),
              "remove `trust`, or give the precondition as `assume`");
  if (!quirk->signature && needs_signature(quirk))
    diag_help(diags, form_error(form, "type", NULL, "`%s` needs a `sig`", name),
              "only a quirk that just throws may leave it out; write sig = q.fn({ PARAMETER, ... }, RESULT)");
  else if (quirk->has_ulp && !gives_float(quirk->signature))
    diag_help(diags, form_error(form, "type", "ulp", "`ulp` needs a float result, which `%s` does not have", name),
              "remove it, and use q.override to claim equal results");
}

static int define_overlay(lua_State *L) {
  static const char *const fields[] = {"sig",         "host",     "device",   "symbol", "instruction", "when",
                                       "assume",      "ulp",      "inline",   "unroll", "consistent",  "julia",
                                       "device_only", "noreturn", "fallback", "trust",  "bounds",      NULL};
  Form form;
  if (!form_open(&form, L, "a quirk"))
    return handle_push_poison(L);
  Program *program = form.program;
  Quirk *quirk = NEW(program->arena, Quirk);
  *quirk = (Quirk){.name = form.name,
                   .layer = program->script->layer,
                   .part = program->script->part,
                   .place = form.place,
                   .trace = form.trace};
  quirk->signature = read_signature(&form);
  const bool bodies_can_be_typed = !form.failed;
  form_check_fields(&form, fields);
  read_matching(&form, quirk);
  read_claim(&form, quirk);
  quirk->inlining = read_inlining(&form);
  read_sides(&form, quirk);
  quirk->julia = julia_read_method(&form);
  if (!form.failed)
    check_whole(&form, quirk);
  if (!form.failed)
    bounds_read(&form, quirk);
  quirk->broken = form.failed;
  PUSH(program->arena, program->quirks, quirk);
  if (bodies_can_be_typed && (quirk->signature || !form.failed)) {
    form_compile(&form, quirk->host);
    EACH (device, quirk->devices)
      form_compile(&form, device->impl);
    form_compile(&form, quirk->assume);
  }
  if (quirk->broken)
    return handle_push_poison(L);
  handle_push(L, HANDLE_QUIRK, quirk);
  return 1;
}

static int define_exception(lua_State *L) {
  static const char *const fields[] = {"like", NULL};
  if (lua_isnoneornil(L, 2)) {
    lua_settop(L, 1);
    lua_newtable(L);
  }
  Form form;
  if (!form_open(&form, L, "an exception type"))
    return handle_push_poison(L);
  Program *program = form.program;
  form_check_fields(&form, fields);
  const char *like = form_string(&form, "like", NULL);
  Exception *exception = NEW(program->arena, Exception);
  *exception = (Exception){form.name, form.place, program_exception(program, like)};
  if (like && !exception->like) {
    Strings known = {0};
    EACH (other, program->exceptions)
      PUSH(program->arena, known, (*other)->name);
    Diagnostic *error = form_error(&form, "unknown-exception", "like", "there is no exception type `%s`", like);
    diag_help(form.diags, error, "declare it first, with q.exception(\"%s\")", like);
    diag_suggest(form.diags, error, like, known);
  }
  /* Declaring a type again does not take its code away. */
  if (exception->like || !program_exception(program, form.name))
    PUSH(program->arena, program->exceptions, exception);
  lua_settop(L, 1);
  return 1;
}

static int define_redefine(lua_State *L) {
  Script *script = state_of(L);
  sandbox_count_definition(L);
  PUSH(script->program->arena, script->redefinitions, script->program->quirks.count);
  return 0;
}

/* with(def, field): a copy of a definition in which the field is true, unless it is given. Every shipped override
 * passes through here at each start, and Lua's `next` would sort the keys. */
static int copy_with(lua_State *L) {
  lua_settop(L, 2);
  if (!lua_istable(L, 1)) { /* left for q.overlay to report */
    lua_settop(L, 1);
    return 1;
  }
  lua_createtable(L, 0, USUAL_FIELDS);
  lua_insert(L, 2);
  lua_pushboolean(L, true);
  lua_rawset(L, 2);
  for (lua_pushnil(L); lua_next(L, 1); lua_rawset(L, 2)) {
    sandbox_charge(L, 1);
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  if (lua_getmetatable(L, 1))
    lua_setmetatable(L, 2);
  return 1;
}

void define_open(lua_State *L) {
  static const luaL_Reg forms[] = {{"overlay", define_overlay},
                                   {"exception", define_exception},
                                   {"macro", state_macro},
                                   {"with", copy_with},
                                   {"backend", backend_define},
                                   {"protocol", protocol_define},
                                   {"redefine", define_redefine},
                                   {"julia_package", julia_define_package},
                                   {"runtime", runtime_define},
                                   {"model", model_define},
                                   {0}};
  luaL_setfuncs(L, forms, 0);
  lua_newtable(L);
  EACH (definition, state_of(L)->options.definitions) {
    const size_t key_length = strcspn(*definition, "=");
    lua_pushlstring(L, *definition, key_length);
    lua_pushstring(L, (*definition)[key_length] ? *definition + key_length + 1 : "");
    lua_settable(L, -3);
  }
  lua_setfield(L, -2, "definitions");
}

static void check_backend_name(const Script *script, Quirk *quirk, const char *name, const char *field) {
  if (!name || program_backend(script->program, name))
    return;
  Form form = {.program = script->program,
               .diags = script->diags,
               .name = quirk->name,
               .place = quirk->place,
               .trace = quirk->trace};
  diag_suggest(script->diags, form_error(&form, "unknown-field", field, "there is no back end `%s`", name), name,
               program_backend_names(script->program, script->diags->arena));
  quirk->broken = true;
}

static void check_protocol_name(const Script *script, const Backend *backend) {
  const bool inherited = backend->extends && backend->extends->protocol == backend->protocol;
  if (!backend->protocol || inherited || program_protocol(script->program, backend->protocol))
    return;
  Form form = {.program = script->program, .diags = script->diags, .name = backend->name, .place = backend->place};
  diag_suggest(script->diags,
               form_error(&form, "unknown-field", "protocol", "there is no protocol `%s`", backend->protocol),
               backend->protocol, program_protocol_names(script->program, script->diags->arena));
}

/* A conversion that is generic in its result would give each instance the same lowered name. */
static void tell_names_apart(const Program *program, const Backend *backend) {
  Table by_name = {0};
  EACH (item, program->quirks) {
    Quirk *quirk = *item;
    if (quirk->layer != LAYER_USER || !quirk->signature || !select_device(quirk, backend))
      continue;
    Text key = {.arena = program->arena};
    wire_put_string(&key, quirk->name);
    EACH (param, quirk->signature->params)
      wire_put(&key, (uintptr_t)*param);
    void **slot = table_slot(program->arena, &by_name, text_bytes(&key));
    Quirk *first = *slot = *slot ? *slot : quirk;
    if (first->signature != quirk->signature)
      first->named_by_results = true;
    quirk->named_by_results |= first->named_by_results;
  }
}

void define_finish(Script *script, bool reached) {
  Program *program = script->program;
  script->cut_short = !reached;
  EACH (impl, script->postponed)
    if (!sandbox_stopped(script))
      script->options.compile(program, *impl, script->diags, true);
  script->postponed.count = 0;
  script->cut_short = false;
  for (; script->quirks_checked < program->quirks.count; script->quirks_checked++) {
    Quirk *quirk = program->quirks.items[script->quirks_checked];
    if (!reached || quirk->layer != LAYER_USER)
      continue;
    EACH (name, quirk->when.backends)
      check_backend_name(script, quirk, *name, "backend");
    EACH (device, quirk->devices)
      check_backend_name(script, quirk, device->backend, device->backend);
    EACH (bound, quirk->bounds) {
      check_backend_name(script, quirk, bound->backend, bound->backend);
      bounds_check_applies(script, quirk, bound);
    }
  }
  for (; script->backends_checked < program->backends.count; script->backends_checked++)
    if (reached)
      check_protocol_name(script, program->backends.items[script->backends_checked]);
  redefine_settle(script);
  if (script->layer == LAYER_USER && reached)
    EACH (backend, program->backends)
      tell_names_apart(program, *backend);
}
