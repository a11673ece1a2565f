#include "script/forms/bounds.h"

#include "script/program/select.h"

static const Quirk *read_bound(Form *form, const Quirk *quirk) {
  static const char *const fields[] = {"host", "ulp", "allows", "assume", NULL};
  Arena *arena = form->program->arena;
  const Signature *signature = quirk->signature;
  form_check_fields(form, fields);
  Quirk *claim = arena_copy(arena, quirk, sizeof *quirk);
  claim->bounds.count = 0;
  claim->is_bound = true;
  claim->host = form_push(form, "host") ? form_pop_side(form, claim, "host", FORM_HOST_KINDS, signature) : NULL;
  form_read_ulp(form, claim);
  claim->assume = form_condition(form, claim, "assume", signature->params);
  Types params = {0};
  PUSH(arena, params, signature->result);
  EACH (param, signature->params)
    PUSH(arena, params, *param);
  claim->allows = form_condition(form, claim, "allows", params);
  if (!form->failed && (claim->allows ? claim->host || claim->has_ulp : !claim->host || !claim->has_ulp))
    form_error(form, "type", "bounds", "a bound of `%s` needs either `host` and `ulp`, or `allows`", quirk->name);
  form_compile(form, claim->host);
  form_compile(form, claim->assume);
  form_compile(form, claim->allows);
  return claim;
}

static bool is_numeric(const Signature *signature) {
  if (!signature || signature->results.count != 1 || signature->result->kind != TYPE_FLOAT)
    return false;
  EACH (param, signature->params)
    if ((*param)->kind != TYPE_FLOAT && (*param)->kind != TYPE_INT)
      return false;
  return true;
}

void bounds_read(Form *form, Quirk *quirk) {
  Form bounds, bound;
  if (!form_open_table(form, "bounds", "a table with back ends as keys", &bounds))
    return;
  if (lua_rawlen(form->L, bounds.table))
    form_error(&bounds, "type", "bounds", "`bounds` needs a back end as the key of each bound");
  else if (quirk_claims(quirk) || quirk->assume || !is_numeric(quirk->signature))
    form_error(&bounds, "type", "bounds",
               "`bounds` is for a quirk from numbers to one float, with no other claim and no `assume`");
  const Strings backends = bounds.failed ? (Strings){0} : state_keys(form->L, bounds.table, form->program->arena);
  EACH (backend, backends)
    if (form_open_table(&bounds, *backend, "a table such as { host = q.exact(\"log\"), ulp = 1 }", &bound)) {
      const Quirk *claim = read_bound(&bound, quirk);
      PUSH(form->program->arena, quirk->bounds, {*backend, claim});
      form_close_table(&bounds, &bound);
    }
  form_close_table(form, &bounds);
}

void bounds_check_applies(const Script *script, const Quirk *quirk, const Bound *bound) {
  EACH (backend, script->program->backends)
    if (select_bound(quirk, *backend) == bound->claim && (*backend)->libraries.count && select_device(quirk, *backend))
      return;
  if (!quirk->broken && quirk->when.versions_hold)
    diag_warning(script->diags, "dead", quirk->place, "the bound of `%s` on %s can never be decided", quirk->name,
                 bound->backend)
        ->help = "it needs a back end that has `libraries`, and on which the quirk applies";
}
