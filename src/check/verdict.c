#include "check/verdict.h"

#include "check/smt_folder.h"

enum { FEW_INPUTS = 100 };

static Diagnostic *complain(Job *job, const CheckOptions *options, const Verdict *verdict, const foible_verdict *entry,
                            bool is_users) {
  Diags *diags = job->diags;
  const char *backends = strings_join(job->arena, strings_copy(job->arena, entry->backends), ", ");
  const char *subject =
      arena_printf(job->arena, "`%s` %s%s%s", entry->name, entry->signature, *backends ? " on " : "", backends);
  Diagnostic *error = NULL;
  if (verdict->proved_by.count && verdict->refuted_by.count) {
    error = diag_error(
        diags, "internal", entry->place, "the methods disagree on %s: it is proved by %s, and refuted by %s", subject,
        strings_join(job->arena, verdict->proved_by, ", "), strings_join(job->arena, verdict->refuted_by, ", "));
    error->detail = verdict->counterexample->detail;
    error->help =
        "the counterexample was run, so the claim is false and the proof is a fault in Foible; please report it";
  } else if (verdict->kind == VERDICT_REFUTED) {
    error = diag_error(diags, "inconsistent", entry->place, "%s differs from the host's", subject);
    error->detail = verdict->counterexample ? verdict->counterexample->detail : NULL;
    error->help =
        *backends ? "make the bodies agree, or use q.overlay, which claims nothing and is never folded" : NULL;
  } else if (verdict->kind == VERDICT_MISLED) {
    error = diag_error(diags, "invariant", verdict->place.file ? verdict->place : entry->place,
                       "an invariant of %s does not hold", subject);
    error->detail = verdict->counterexample->detail;
    error->help = "it must be true at the start of each pass, the first too: correct it, or leave it out";
  } else if (verdict->kind == VERDICT_VACUOUS) {
    error = diag_error(diags, "vacuous", entry->place, "no input satisfies the `assume` of %s", subject);
    error->help = "a claim about no input says nothing: loosen the precondition";
  } else if (verdict->kind == VERDICT_UNVERIFIABLE) {
    error = diag_error(diags, "unverifiable", entry->place, "%s can be neither proved nor run", subject);
    error->detail = verdict->reason;
    error->help =
        *backends ? "write it with operations that have a meaning here, or use q.overlay, which claims nothing" : NULL;
  } else if (verdict->kind == VERDICT_TESTED && options->require_proved) {
    error = diag_error(diags, "unverifiable", entry->place, "%s is tested, but a proof is required", subject);
    error->detail = verdict->reason;
    error->help = "raise --timeout or `unroll`, or narrow the claim with `assume`";
  } else if (verdict->kind == VERDICT_TESTED && verdict->inputs < FEW_INPUTS && is_users) {
    error = diag_warning(diags, "unverifiable", entry->place, "%s has no proof, and was tested on only %llu input%s",
                         subject, (unsigned long long)verdict->inputs, verdict->inputs == 1 ? "" : "s");
    error->detail = verdict->reason;
    error->help = "narrow the claim with `assume`, so that it can be proved or run";
  } else if (verdict->kind == VERDICT_TESTED && verdict->spot && is_users) {
    const char *which =
        verdict->place.file ? "this branch" : arena_printf(job->arena, "the branch that ends %s", verdict->block);
    error = diag_warning(diags, "unverifiable", verdict->place.file ? verdict->place : entry->place,
                         "%s has no proof, and its tests left an arm of %s unrun", subject, which);
    error->detail = verdict->reason;
    error->help = "remove it if no input takes it; or else claim it apart, with an `assume` that leads there";
  }
  return error;
}

bool verdict_report(Job *job, const CheckOptions *options, const Verdict *verdict, const Quirk *quirk,
                    foible_verdict *entry) {
  static const char *const words[] = {
      [VERDICT_REFUTED] = "refuted", [VERDICT_TESTED] = "tested", [VERDICT_PROVED] = "proved"};
  Diagnostic *error = complain(job, options, verdict, entry, !quirk || quirk->layer == LAYER_USER);
  if (error && quirk)
    diag_notes(job->diags, error, quirk->trace);
  if (error && quirk && quirk->is_bound && verdict->kind == VERDICT_REFUTED)
    error->help = "loosen the bound, or leave such inputs out with its `assume`";
  entry->verdict = words[verdict->kind];
  entry->method = verdict->method;
  entry->reason = verdict->reason;
  entry->inputs = verdict->inputs;
  entry->cached = verdict->cached;
  entry->counterexample = verdict->counterexample ? &verdict->counterexample->bits : NULL;
  entry->worst = verdict->worst ? &verdict->worst->bits : NULL;
  entry->worst_ulp = verdict->worst_ulp;
  if (options->prove.cross_check)
    entry->decided_by =
        strings_terminated(job->arena, verdict->kind == VERDICT_REFUTED ? verdict->refuted_by : verdict->proved_by);
  if (options->smt_folder && verdict->smt)
    smt_folder_add(job, options->smt_folder, entry, verdict);
  return entry->verdict;
}

void check_warn_unfinished(Job *job, const Quirk *quirk, const Verdict *verdict, Place place, const char *consequence) {
  if (!verdict || verdict->kind != VERDICT_TESTED || !verdict->unfinished)
    return;
  Diagnostic *warning = diag_warning(job->diags, "unverifiable", place.file ? place : quirk->place,
                                     "%s, as the proof of `%s` did not finish", consequence, quirk->name);
  warning->detail = verdict->reason;
  warning->help = "the output may change with a longer --timeout or a faster machine; --require proved refuses it";
}

const char *check_spell_given(Arena *arena, const foible_verdict *verdict) {
  Strings parts = {0};
  for (size_t i = 0; i < verdict->given_count; i++) {
    const foible_given given = verdict->given[i];
    if (!string_equal(given.kind, "assume") || !string_equal(given.name, verdict->assume))
      PUSH(arena, parts, arena_printf(arena, "%s %s", given.kind, given.name));
  }
  return parts.count ? strings_join(arena, parts, ", ") : NULL;
}
