#include "julia/bodies.h"

#include "julia/audit.h"

#include <sys/mman.h>
#include <unistd.h>

static bool is_open(const Exported *export) { return export->is_unproved && export->quirk->layer == LAYER_USER; }

static bool is_within(const Exported *export, Place place, const char *path) {
  return string_equal(place.file, path) && place.line >= export->first_line && place.line <= export->last_line;
}

typedef struct {
  Job *job;
  const CheckOptions *options;
  const char *path; /* of the file that was audited */
  Diags findings;
  Audited audited;
} Decision;

/* Passes a refutation on. Any other error may come of Julia's not having the package, so it only leaves the claim open:
   the result is its text, or NULL. */
static const char *pass_on_errors(const Decision *decision, const Exported *export) {
  const char *obstacle = NULL;
  EACH (each, decision->findings.list) {
    const Diagnostic *found = *each;
    if (found->severity != FOIBLE_ERROR || !is_within(export, found->place, decision->path))
      continue;
    if (!string_equal(found->code, "inconsistent")) {
      obstacle = string_equal(found->code, "script") && found->detail ? found->detail : found->message;
      continue;
    }
    Diagnostic *error = diag_error(decision->job->diags, "inconsistent", export->quirk->place, "`%s`: %s",
                                   export->quirk->name, found->message);
    error->detail = found->detail;
    error->help = "correct its `body`, or leave out `consistent`";
  }
  return obstacle;
}

static void settle(const Decision *decision, Exported *export, Verdicts *verdicts) {
  Job *job = decision->job;
  const char *unknown = NULL;
  size_t count = 0, proved = 0;
  EACH (found, decision->audited.verdicts) {
    if (!is_within(export, found->place, decision->path))
      continue;
    count++;
    proved += string_equal(found->verdict, "proved");
    if (string_equal(found->verdict, "undecided") && !found->inputs)
      unknown = found->reason;
    PUSH(job->arena, *verdicts, *found);
    verdicts->items[verdicts->count - 1].place = export->quirk->place;
  }
  const Diagnostic *first = decision->findings.list.count ? decision->findings.list.items[0] : NULL;
  if (!count)
    unknown = first && !decision->audited.version ? first->message : "this version of Julia does not define it";
  const char *obstacle = pass_on_errors(decision, export);
  unknown = obstacle ? obstacle : unknown;
  export->is_unproved = proved < count && !unknown;
  if (!unknown)
    return;
  export->plain = "its claim could not be decided";
  Diagnostic *said =
      diag_add(job->diags, decision->options->require_proved ? FOIBLE_ERROR : FOIBLE_WARNING, "unverifiable",
               export->quirk->place, "the claim of `%s` cannot be decided, so it is not declared consistent",
               export->quirk->name);
  said->detail = unknown;
}

bool bodies_decide(Job *job, const Program *program, const CheckOptions *options, const JuliaPackage *package,
                   const char *backend, const char *text, Exports exports, Verdicts *verdicts) {
  Arena *arena = job->arena;
  HelperTask task = {.package = package};
  EACH (export, exports)
    if (is_open(export))
      PUSH(arena, task.only, arena_printf(arena, "%.*s", (int)strcspn(export->method.name, "{"), export->method.name));
  if (!task.only.count)
    return false;
  const int file = memfd_create("quirks.jl", MFD_CLOEXEC);
  Decision decision = {job, options, arena_printf(arena, "/proc/%d/fd/%d", getpid(), file), .findings.arena = arena};
  PUSH(arena, task.files, decision.path);
  Job quiet = {.arena = arena, .diags = &decision.findings, .caller = job->caller};
  if (write(file, text, strlen(text)) == (ssize_t)strlen(text))
    decision.audited = audit_julia(&quiet, program, options, &task, backend);
  close(file);
  EACH (export, exports)
    if (is_open(export))
      settle(&decision, export, verdicts);
  return true;
}
