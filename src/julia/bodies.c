#include "julia/bodies.h"

#include "julia/audit.h"
#include "julia/shape.h"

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

/* Why nothing in the file can be decided, or NULL. A body may call whatever has failed to load. */
static const char *find_obstacle(const Decision *decision, Exports exports) {
  EACH (each, decision->findings.list) {
    const Diagnostic *found = *each;
    if (string_equal(found->code, "syntax")) {
      Place place = {0};
      EACH (export, exports)
        place = !place.file || found->place.line >= export->first_line ? export->quirk->place : place;
      diag_error(decision->job->diags, "syntax", place, "in the exported Julia, at or after this definition: %s",
                 found->message);
    }
    if (found->severity == FOIBLE_ERROR &&
        (string_has_word("script syntax", found->code) || !decision->audited.version))
      return found->detail ? found->detail : found->message;
  }
  return NULL;
}

/* Passes a refutation on. Any other error only leaves the claim open: the result is its text, or NULL. */
static const char *pass_on_errors(const Decision *decision, const Exported *export) {
  const char *other = NULL;
  EACH (each, decision->findings.list) {
    const Diagnostic *found = *each;
    if (found->severity != FOIBLE_ERROR || !is_within(export, found->place, decision->path))
      continue;
    if (!string_equal(found->code, "inconsistent")) {
      other = found->message;
      continue;
    }
    Diagnostic *error = diag_error(decision->job->diags, "inconsistent", export->quirk->place, "`%s`: %s",
                                   export->quirk->name, found->message);
    error->detail = found->detail;
    error->help = "correct its `body`, or leave out `consistent`";
  }
  return other;
}

/* Why the verdict does not decide the claim, or NULL. */
static const char *doubt_of(const foible_verdict *found) {
  for (size_t i = 0; i < found->given_count; i++)
    if (string_equal(found->given[i].kind, "subnormals"))
      return "its audit excuses subnormal inputs, which this back end may flush";
  if (string_has_word("proved tested refuted", found->verdict) ||
      (string_equal(found->verdict, "undecided") && found->inputs))
    return NULL;
  return found->reason ? found->reason : "Julia does not see its claim";
}

/* Gives why the claim is still open, or NULL. */
static const char *settle(const Decision *decision, Exported *export, Verdicts *verdicts) {
  const char *doubt = pass_on_errors(decision, export);
  size_t count = 0, proved = 0;
  EACH (found, decision->audited.verdicts) {
    if (!is_within(export, found->place, decision->path))
      continue;
    count++;
    proved += string_equal(found->verdict, "proved");
    doubt = doubt ? doubt : doubt_of(found);
    PUSH(decision->job->arena, *verdicts, *found);
    verdicts->items[verdicts->count - 1].place = export->quirk->place;
  }
  export->is_unproved = proved < count;
  return doubt || count ? doubt : "this version of Julia does not define it, or knows its function by another name";
}

static void leave_plain(const Decision *decision, Exported *export, const char *why) {
  export->plain = "its claim could not be decided";
  export->is_unproved = false;
  diag_add(decision->job->diags, decision->options->require_proved ? FOIBLE_ERROR : FOIBLE_WARNING, "unverifiable",
           export->quirk->place, "the claim of `%s` cannot be decided, so it is not declared consistent",
           export->quirk->name)
      ->detail = why;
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
  text = shape_substitute(arena, text, package->table, "method_table"); /* the stand-in's name */
  const int file = memfd_create("quirks.jl", MFD_CLOEXEC);
  Decision decision = {job, options, arena_printf(arena, "/proc/%d/fd/%d", getpid(), file), .findings.arena = arena};
  PUSH(arena, task.files, decision.path);
  Job quiet = {.arena = arena, .diags = &decision.findings, .caller = job->caller};
  if (write(file, text, strlen(text)) == (ssize_t)strlen(text))
    decision.audited = audit_julia(&quiet, program, options, &task, backend);
  close(file);
  const char *obstacle = find_obstacle(&decision, exports);
  EACH (export, exports) {
    const char *doubt = !is_open(export) ? NULL : obstacle ? obstacle : settle(&decision, export, verdicts);
    if (doubt)
      leave_plain(&decision, export, doubt);
  }
  return true;
}
