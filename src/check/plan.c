#include "check/plan.h"

#include "body/body.h"
#include "check/needs.h"

Selections plan_backends(Job *job, const Program *program, const char *const *names) {
  const Strings wanted = names && *names ? strings_copy(job->arena, names) : program_backend_names(program, job->arena);
  Strings done = {0};
  Selections selections = {0};
  EACH (name, wanted) {
    const Backend *backend = strings_contain(done, *name) ? NULL : program_require_backend(program, *name, job->diags);
    PUSH(job->arena, done, *name);
    if (backend)
      PUSH(job->arena, selections, select_all(program, backend, job->arena, job->diags));
  }
  return selections;
}

static bool asks_for(const Quirk *quirk, const Backend *backend, const char *unmet) {
  EACH (device, quirk->devices)
    if (string_equal(device->backend, backend->name))
      return true;
  return strings_contain(quirk->when.backends, backend->name) || strings_contain(quirk->when.lacks, unmet);
}

/* The selections in which the quirk wins. If it wins in none, those where it applies, so that it is still checked. */
static Selections in_force(Job *job, const Quirk *quirk, Selections selections, bool asked) {
  Selections applies = {0};
  Selections wins = {0};
  EACH (selection, selections)
    if (select_device(quirk, (*selection)->backend)) {
      PUSH(job->arena, applies, *selection);
      if (select_winner(*selection, quirk) == quirk)
        PUSH(job->arena, wins, *selection);
    }
  if (!applies.count && !asked && quirk->layer == LAYER_USER && quirk->when.versions_hold && quirk->devices.count) {
    Diagnostic *note =
        diag_add(job->diags, FOIBLE_NOTE, "dead", quirk->place, "`%s` applies on no back end", quirk->name);
    diag_notes(job->diags, note, quirk->trace);
    note->help = "every key of `when` must hold, on a back end that `device` serves";
  }
  if (wins.count || !applies.count || asked)
    return wins;
  const Backend *backend = applies.items[0]->backend;
  const Quirk *winner = select_winner(applies.items[0], quirk);
  if (select_rank(winner, backend) > select_rank(quirk, backend)) {
    Diagnostic *warning =
        diag_warning(job->diags, "shadowed", quirk->place, "`%s` is outranked wherever it applies", quirk->name);
    diag_notes(job->diags, warning, quirk->trace);
    diag_note(job->diags, warning, winner->place, "on %s this definition wins", backend->name);
    warning->help = "remove it, or change one of the guards";
  }
  return applies;
}

static bool reference_is_typed(Job *job, const Program *program, Impl *impl) {
  return !impl || impl->kind != IMPL_LUA || body_of(program, impl, job->diags);
}

static void plan_quirk(Job *job, const Program *program, const Quirk *quirk, Selections selections, bool asked,
                       Checks *checks) {
  const bool is_users = quirk->layer == LAYER_USER;
  if (is_users && (!reference_is_typed(job, program, quirk->host) || !reference_is_typed(job, program, quirk->assume)))
    return;
  Strings skipped = {0};
  Strings lacked = {0};
  const Selections applying = in_force(job, quirk, selections, asked);
  EACH (selection, applying) {
    const Backend *backend = (*selection)->backend;
    const Needs needs = needs_of(job, program, *selection, quirk);
    if (needs.failed || (needs.unmet && !is_users))
      continue;
    if (!needs.unmet) {
      PUSH(job->arena, *checks, {.quirk = quirk, .selection = *selection});
    } else if (asked || asks_for(quirk, backend, needs.unmet)) {
      check_supported(job, program, *selection, quirk, true);
    } else {
      PUSH(job->arena, skipped, backend->name);
      if (!strings_contain(lacked, needs.unmet))
        PUSH(job->arena, lacked, needs.unmet);
    }
  }
  if (skipped.count)
    diag_add(job->diags, FOIBLE_NOTE, "unsupported", quirk->place, "`%s` %s is skipped on %s, for want of %s",
             quirk->name, quirk->signature ? quirk->signature->text : "(...)", strings_join(job->arena, skipped, ", "),
             strings_join(job->arena, lacked, " or "));
}

Checks plan_checks(Job *job, const Program *program, Quirks quirks, Selections selections, bool asked) {
  Checks checks = {0};
  EACH (quirk, quirks)
    plan_quirk(job, program, *quirk, selections, asked, &checks);
  return checks;
}

Checks plan_numbering(Job *job, const Program *program, Checks checks) {
  Checks parts[2] = {0};
  EACH (check, checks) {
    Checks *part = &parts[check->quirk->part || needs_linking(job, program, check->selection, check->quirk)];
    PUSH(job->arena, *part, *check);
  }
  EACH (check, parts[1])
    PUSH(job->arena, parts[0], *check);
  return parts[0];
}
