#include "script/forms/julia.h"

#include "script/forms/handle.h"

/* Julia source, which may have many lines. */
static const char *read_source(Form *form, const char *field) {
  if (!form_push(form, field))
    return NULL;
  size_t size = 0;
  const char *text = lua_type(form->L, -1) == LUA_TSTRING ? lua_tolstring(form->L, -1, &size) : NULL;
  text = text && strlen(text) == size ? arena_strdup(form->program->arena, text) : NULL;
  if (!text)
    form_wrong(form, field, "Julia source, as a string");
  lua_pop(form->L, 1);
  return text;
}

static void read_fields(Form *form, JuliaMethod *julia) {
  static const char *const fields[] = {"method",    "body", "helpers", "macros", "import",
                                       "condition", "why",  "lacks",   NULL};
  form_check_fields(form, fields);
  julia->methods = form_strings(form, "method", julia->methods);
  julia->body = read_source(form, "body");
  julia->helpers = read_source(form, "helpers");
  julia->macros = form_string(form, "macros", NULL);
  julia->import = form_string(form, "import", NULL);
  julia->condition = form_string(form, "condition", NULL);
  julia->lacks = form_lacks(form, "lacks", julia->lacks);
  julia->why = form_string(form, "why", NULL);
}

const JuliaMethod *julia_read_method(Form *form) {
  if (!form_push(form, "julia"))
    return NULL;
  JuliaMethod *julia = NEW(form->program->arena, JuliaMethod);
  if (lua_istable(form->L, -1) && state_keys(form->L, -1, form->diags->arena).count) {
    Form fields = *form;
    fields.table = lua_gettop(form->L);
    read_fields(&fields, julia);
    form->failed |= fields.failed;
  } else {
    julia->methods = form_strings(form, "julia", julia->methods);
  }
  lua_pop(form->L, 1);
  if (!form->failed && !julia->methods.count)
    diag_help(form->diags, form_error(form, "type", "julia", "`julia` names no method"),
              "write julia = \"Base.abs\", or julia = { method = \"Base.abs(x::Real)\", body = \"...\" }");
  return julia;
}

static JuliaPackage inherited(Form *form) {
  const char *parent = form_string(form, "extends", NULL);
  for (size_t i = form->program->julia_packages.count; parent && i-- > 0;)
    if (string_equal(form->program->julia_packages.items[i]->backend, parent))
      return *form->program->julia_packages.items[i];
  if (parent)
    form_error(form, "unknown-field", "extends", "back end `%s` has no Julia package", parent);
  return (JuliaPackage){.name = form->name, .table = "method_table"};
}

static const char *source_or(Form *form, const char *field, const char *otherwise) {
  const char *source = read_source(form, field);
  return source ? source : otherwise;
}

static void read_reasons(Form *form, JuliaPackage *package) {
  Form reasons;
  if (!form_open_table(form, "reasons", "a table such as { throw_boundserror = \"Out of bounds\" }", &reasons))
    return;
  const Strings keys = state_keys(form->L, reasons.table, form->program->arena);
  package->reasons.capacity = package->reasons.count; /* so that the parent's list is copied before it grows */
  EACH (key, keys)
    PUSH(form->program->arena, package->reasons, {*key, form_string(&reasons, *key, "")});
  form_close_table(form, &reasons);
}

int julia_define_package(lua_State *L) {
  static const char *const fields[] = {"extends",    "name",        "table",   "consistent", "throw_macro", "gputhrow",
                                       "stand_ins",  "lacks",       "omits",   "reasons",    "local_id",    "group_id",
                                       "group_size", "group_count", "barrier", NULL};
  Form form;
  if (!form_open(&form, L, "a Julia package"))
    return handle_push_poison(L);
  Program *program = form.program;
  form_check_fields(&form, fields);
  JuliaPackage *package = NEW(program->arena, JuliaPackage);
  *package = inherited(&form);
  package->backend = form.name;
  package->place = form.place;
  package->name = form_string(&form, "name", package->name);
  package->table = form_string(&form, "table", package->table);
  package->consistent = form_boolean(&form, "consistent", package->consistent);
  package->throw_macro = form_string(&form, "throw_macro", package->throw_macro);
  package->gputhrow = source_or(&form, "gputhrow", package->gputhrow);
  package->stand_ins = source_or(&form, "stand_ins", package->stand_ins);
  package->lacks = form_strings(&form, "lacks", package->lacks);
  package->omits = form_strings(&form, "omits", package->omits);
  read_reasons(&form, package);
  for (Hook hook = 0; hook < HOOK_STOP; hook++)
    package->hooks[hook] = form_string(&form, program_hook_names[hook], package->hooks[hook]);
  if (program->script->layer == LAYER_USER && !program_backend(program, form.name))
    diag_suggest(form.diags, form_error(&form, "unknown-field", NULL, "there is no back end `%s`", form.name),
                 form.name, program_backend_names(program, form.diags->arena));
  if (!form.failed)
    PUSH(program->arena, program->julia_packages, package);
  lua_settop(L, 1);
  return 1;
}
