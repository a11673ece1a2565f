/* The helper reports what dispatch alone decides, and sends each live overlay with its trials. An overlay draws one
 * diagnostic at most, however many of its trials fail. */
#include "julia/audit.h"

#include "julia/descent.h"

typedef struct {
  Job *job;
  bool require_proved;
  Helper helper;
  VEC(JuliaOverlay) overlays;
  JuliaTrials trials;
  const Message *descent;
  Audited result;
} Audit;

static void take_overlay(Audit *audit, const Message *message) {
  Arena *arena = audit->job->arena;
  JuliaOverlay overlay = {.message = message};
  const Message *posed = NULL;
  for (size_t i = 0; (posed = helper_item(message, "trials", i)); i++) {
    JuliaTrial *trial = NEW(arena, JuliaTrial);
    *trial = (JuliaTrial){.message = posed,
                          .overlay = audit->overlays.count,
                          .name = helper_string(message, "name"),
                          .claims = helper_truth(message, "claims")};
    PUSH(arena, overlay.trials, trial);
    PUSH(arena, audit->trials, trial);
  }
  PUSH(arena, audit->overlays, overlay);
}

static void take_summary(Audit *audit, const Message *message) {
  Job *job = audit->job;
  const Message *item = NULL;
  audit->result.version = helper_string(message, "version");
  for (size_t i = 0; (item = helper_item(message, "types", i)); i++)
    PUSH(job->arena, audit->result.types, helper_string(item, NULL));
  for (size_t i = 0; (item = helper_item(message, "read", i)); i++)
    if (!strings_contain(job->dependencies, helper_string(item, NULL)))
      PUSH(job->arena, job->dependencies, helper_string(item, NULL));
}

static void hear_all(Audit *audit) {
  const Message *message = NULL;
  while (!audit->result.version && (message = helper_hear(&audit->helper, HELPER_PATIENCE))) {
    const char *kind = helper_string(message, "kind");
    if (string_equal(kind, "diagnostic"))
      helper_report(audit->job->diags, message);
    else if (string_equal(kind, "overlay"))
      take_overlay(audit, message);
    else if (string_equal(kind, "descent"))
      audit->descent = message;
    else if (string_equal(kind, "module"))
      audit->result.module = helper_string(message, "text");
    else
      take_summary(audit, message);
  }
  if (!message)
    diag_error(audit->job->diags, "script", (Place){0}, "the audit is incomplete: Julia %s", audit->helper.failure);
}

/* ---- Reporting ---- */

static const char *title(const Audit *audit, const JuliaTrial *trial) {
  return arena_printf(audit->job->arena, "`%s%s`", trial->name, helper_string(trial->message, "signature"));
}

static void report_difference(const Audit *audit, Place place, const JuliaTrial *trial) {
  Diags *diags = audit->job->diags;
  const char *subject = title(audit, trial);
  Diagnostic *diagnostic = NULL;
  if (!trial->claims) {
    diagnostic =
        diag_add(diags, FOIBLE_NOTE, "inconsistent", place,
                 "the plain overlay %s differs from the host's, so it must never be declared consistent", subject);
  } else if (trial_returns_where_host_throws(trial)) {
    diagnostic = diag_error(diags, "inconsistent", place,
                            "the consistent overlay %s returns, but its host side only throws", subject);
    diagnostic->help = "a call with constant arguments is folded into that throw: use @overlay or @device_function";
  } else {
    diagnostic = diag_error(diags, "inconsistent", place, "the consistent overlay %s differs from the host's", subject);
    diagnostic->help = "make the methods agree, or use @overlay, which claims nothing and is never folded";
  }
  diagnostic->detail = trial->verdict.counterexample ? trial->verdict.counterexample->detail : NULL;
}

static void report_no_proof(const Audit *audit, Place place, const JuliaTrial *trial) {
  Diagnostic *error = diag_error(audit->job->diags, "unverifiable", place, "%s is %s, but a proof is required",
                                 title(audit, trial), trial->verdict.kind == VERDICT_TESTED ? "tested" : "undecided");
  error->detail = trial->verdict.reason;
  error->help = "raise --timeout, or use @overlay, which claims nothing and is never folded";
}

static foible_verdict entry_for(const Audit *audit, Place place, const JuliaTrial *trial) {
  const Verdict *verdict = &trial->verdict;
  foible_verdict entry = {.name = trial->name,
                          .signature = helper_string(trial->message, "signature"),
                          .backends = strings_terminated(audit->job->arena, (Strings){0}),
                          .place = place,
                          .verdict = "unclaimed",
                          .counterexample = verdict->counterexample ? &verdict->counterexample->bits : NULL};
  entry.worst = trial->worst ? &trial->worst->bits : NULL;
  entry.worst_ulp = trial->worst_ulp;
  if (!trial->claims) {
    entry.reason = trial_finding(audit->job->arena, trial);
    return entry;
  }
  const bool inferred = trial_differs(trial) && verdict->kind != VERDICT_REFUTED;
  entry.verdict = trial_verdict_word(trial);
  entry.method = inferred ? "inference" : verdict->method;
  entry.reason = trial_differs(trial) || verdict->kind == VERDICT_PROVED ? NULL : verdict->reason;
  entry.inputs = verdict->inputs;
  entry.cached = verdict->cached;
  entry.given = trial->given.items;
  entry.given_count = trial->given.count;
  return entry;
}

/* A consistent overlay has an entry for each trial, and a plain one a single entry. */
static void report(Audit *audit, const JuliaOverlay *overlay) {
  Arena *arena = audit->job->arena;
  const Place place = helper_place(overlay->message);
  const JuliaTrial *different = NULL;
  const JuliaTrial *unproved = NULL;
  EACH (item, overlay->trials) {
    const JuliaTrial *trial = *item;
    /* A device function is meant to differ. */
    if (!different && trial_differs(trial) && (trial->claims || !trial_returns_where_host_throws(trial)))
      different = trial;
    if (!unproved && trial->claims && trial->verdict.kind != VERDICT_PROVED)
      unproved = trial;
    if (trial->claims)
      PUSH(arena, audit->result.verdicts, entry_for(audit, place, trial));
  }
  if (different)
    report_difference(audit, place, different);
  else if (unproved && audit->require_proved)
    report_no_proof(audit, place, unproved);
  if (helper_truth(overlay->message, "claims"))
    return;
  foible_verdict entry = entry_for(audit, place, different ? different : trial_weakest(overlay));
  entry.signature = different ? entry.signature : helper_string(overlay->message, "signature");
  entry.counterexample = different ? entry.counterexample : NULL;
  PUSH(arena, audit->result.verdicts, entry);
}

static bool inputs_are_usable(Job *job, const HelperTask *task) {
  Bytes content;
  EACH (file, task->files)
    job_read(job, job->arena, *file, &content);
  if (!task->files.count && !task->tables.count)
    diag_misuse(job->diags, "usage", NULL, "`audit` needs a Julia file, or a package's table given with --table");
  else if (task->descend && task->files.count > 1)
    diag_misuse(job->diags, "usage", NULL, "--descend takes one file, which may `include` others");
  return !job->diags->misused;
}

Audited audit_julia(Job *job, const Program *program, const CheckOptions *checking, const HelperTask *task,
                    const char *backend_name) {
  Audit audit = {.job = job, .require_proved = checking->require_proved};
  if (!inputs_are_usable(job, task) || !helper_start(job, checking->prove.cache_dir, &audit.helper))
    return audit.result;
  job_progress(job, 0, 1, "Julia compiles the overlays");
  helper_assign(&audit.helper, program, task);
  hear_all(&audit);
  job_progress(job, 1, 1, "Julia compiles the overlays");
  const bool heard_all = !audit.helper.failure;
  Diags unheard = {.arena = job->arena};
  const Backend *backend = program_backend(program, backend_name ? backend_name : "host");
  TrialDevice device = {program, select_all(program, backend, job->arena, &unheard),
                        .libraries.paths = checking->links};
  trials_decide(&audit.helper, &checking->prove, &device, audit.trials);
  if (heard_all && audit.helper.failure)
    diag_add(job->diags, FOIBLE_WARNING, "script", (Place){0}, "findings may be missing: while it ran `%s`, Julia %s",
             audit.helper.running, audit.helper.failure);
  child_kill(audit.helper.child);
  if (audit.descent) {
    audit.result.descent_text = descent_text(job->arena, audit.descent, audit.overlays.items, audit.overlays.count);
    audit.result.descent_json = descent_json(job->arena, audit.descent, audit.overlays.items, audit.overlays.count);
    return audit.result;
  }
  EACH (overlay, audit.overlays)
    report(&audit, overlay);
  return audit.result;
}
