/* q.model */
#include "script/forms/guard.h"
#include "script/forms/handle.h"
#include "script/forms/target.h"
#include "script/program/select.h"

enum { MOST_ULPS = 1000 };

static const char *const INSTRUCTIONS[] = {"fadd", "fsub", "fmul", "fdiv", "frem", NULL};

static const Impl *read_instruction(lua_State *L) {
  Arena *arena = state_of(L)->program->arena;
  const bool has_field = lua_istable(L, 2) && lua_getfield(L, 2, "sig") != LUA_TNIL;
  const Signature *signature = has_field ? handle_target(L, -1, HANDLE_SIGNATURE) : NULL;
  lua_settop(L, 2);
  const Impl code = {.kind = IMPL_INSTRUCTION, .signature = signature, .name = arena_strdup(arena, lua_tostring(L, 1))};
  const Type *type = signature ? signature->result : NULL;
  if (type && type->kind == TYPE_FLOAT && signature->params.count == 2 && signature->params.items[0] == type &&
      signature->params.items[1] == type)
    return arena_copy(arena, &code, sizeof code);
  state_error(L, "type", "a model of an instruction needs a `sig` that takes two floats of its result's type");
  return NULL;
}

/* NULL after an error. */
static const Impl *read_code(lua_State *L) {
  Diags *diags = state_of(L)->diags;
  if (lua_type(L, 1) == LUA_TSTRING && strings_contain(strings_copy(diags->arena, INSTRUCTIONS), lua_tostring(L, 1)))
    return read_instruction(L);
  const Impl *code = handle_target(L, 1, HANDLE_IMPL);
  const bool is_outside = code && (code->kind == IMPL_INTRINSIC || code->kind == IMPL_EXTERN || code->kind == IMPL_ASM);
  if (is_outside && code->signature)
    return code;
  if (is_outside)
    diag_help(diags, state_error(L, "type", "a model needs code that has a signature"),
              "give one as its last argument, as in q.extern(\"f\", q.fn({ q.f32 }, q.f32))");
  else if (!handle_is_poison(L, 1))
    diag_help(diags, state_error(L, "type", "a model cannot be of %s", handle_describe(L, 1, diags->arena)),
              "give q.intrinsic(...), q.extern(...), q.asm(...) or a float instruction first, and the fields second");
  return NULL;
}

static void read_bounds(Form *form, CodeModel *model) {
  const Signature *signature = model->code->signature;
  const Type *result = signature->results.count == 1 ? signature->result : NULL;
  const bool is_float = result && result->kind == TYPE_FLOAT && !type_is_rare_float(result);
  const bool is_number = is_float || result == &type_bool || (result && result->kind == TYPE_INT && result->bits <= 64);
  model->ulp = (unsigned)form_integer(form, "ulp", 0, MOST_ULPS, 0);
  if (model->ulp && !is_float)
    form_error(form, "type", "ulp", "`ulp` needs a result that is one float, and `%s` is %s", model->name,
               signature->text);
  if (!form_push(form, "allows"))
    return;
  Types params = {0};
  PUSH(form->program->arena, params, is_number ? result : &type_bool);
  EACH (param, signature->params)
    PUSH(form->program->arena, params, *param);
  const Type *truth = &type_bool;
  model->allows =
      form_pop_impl(form, "allows", 0, type_signature(&form->program->types, params, (Types){&truth, 1, 1}));
  if (!is_number)
    form_error(form, "type", "allows", "`allows` needs a result that is one number of up to 64 bits, and `%s` is %s",
               model->name, signature->text);
}

int model_define(lua_State *L) {
  static const char *const fields[] = {"means", "ulp", "allows", "source", "when", "processors", "sig", NULL};
  lua_settop(L, 2);
  const Impl *code = read_code(L);
  if (!code)
    return handle_push_poison(L);
  Program *program = state_of(L)->program;
  const char *name = select_code_name(program->arena, code->kind, code->name);
  lua_pushstring(L, name);
  lua_replace(L, 1);
  Form form;
  if (!form_open(&form, L, "a model"))
    return handle_push_poison(L);
  form_check_fields(&form, fields);
  CodeModel *model = NEW(program->arena, CodeModel);
  *model = (CodeModel){code,
                       name,
                       form_string(&form, "source", NULL),
                       .when = guard_read(&form),
                       .processors = form_strings(&form, "processors", (Strings){0}),
                       .is_shipped = state_of(L)->layer == LAYER_LIBRARY,
                       .number = program->models.count};
  if (code->kind != IMPL_INSTRUCTION && lua_getfield(L, form.table, "sig") != LUA_TNIL)
    form_error(&form, "unknown-field", "sig", "only the model of an instruction has a `sig`");
  if (form_push(&form, "means"))
    model->means = form_pop_impl(&form, "means", 1U << IMPL_EXACT, code->signature);
  else if (!form.failed)
    diag_help(form.diags, form_error(&form, "type", NULL, "the model of `%s` has no `means`", name),
              "give its result as `means = function(...) ... end`");
  read_bounds(&form, model);
  if (form.failed)
    return handle_push_poison(L);
  EACH (backend, model->when.backends)
    if (!program_backend(program, *backend))
      diag_suggest(form.diags, form_error(&form, "unknown-field", "backend", "there is no back end `%s`", *backend),
                   *backend, program_backend_names(program, form.diags->arena));
  form_compile(&form, model->means);
  form_compile(&form, model->allows);
  PUSH(program->arena, program->models, model);
  handle_push(L, HANDLE_IMPL, code);
  return 1;
}
