/* One file serves every version of Julia. So where no version was given, a guard on one does not leave its definition
 * out, as it does elsewhere: it becomes a condition in the file. */
#include "julia/plan.h"

#include "check/needs.h"
#include "julia/shape.h"
#include "julia/spell.h"
#include "script/forms/guard.h"

#define UNVERIFIED "its body is Julia source, which only `foible export` and `foible audit` can check"

typedef struct {
  Job *job;
  const Program *program;
  const Selection *selection;
  const JuliaPackage *package;
  Exports exports;
  Strings omitted; /* the package's patterns that have matched */
} Plan;

static Quirk with_versions_open(const Quirk *quirk) {
  Quirk open = *quirk;
  open.when.versions_hold |= open.when.awaits_julia;
  return open;
}

/* The job has its own copy of the program. A note that such a definition is left out is no longer true. */
static void open_versions(const Plan *plan) {
  Diags *diags = plan->job->diags;
  EACH (item, plan->program->quirks) {
    Quirk *quirk = *item;
    if (!quirk->when.awaits_julia || !(quirk->julia || quirk->device_only))
      continue;
    *quirk = with_versions_open(quirk);
    size_t kept = 0;
    EACH (said, diags->list)
      if ((*said)->severity != FOIBLE_NOTE || !string_equal((*said)->code, "dead") ||
          (*said)->place.line != quirk->place.line || !string_equal((*said)->place.file, quirk->place.file))
        diags->list.items[kept++] = *said;
    diags->list.count = kept;
  }
}

static const char *both(Arena *arena, const char *a, const char *b) {
  return a && b ? arena_printf(arena, "(%s) && (%s)", a, b) : a ? a : b;
}

static const char *julia_range(const Quirk *quirk) {
  EACH (range, quirk->when.versions)
    if (string_starts(*range, "julia "))
      return *range + strlen("julia ");
  return NULL;
}

static const char *condition_of(Arena *arena, const Quirk *quirk, const JuliaMethod *julia) {
  const char *range = julia_range(quirk);
  return both(arena, range ? spell_version_test(arena, range) : NULL, julia->condition);
}

/* Conditions in Julia source that differ are taken to exclude each other. */
static bool conditions_meet(Arena *arena, const Exported *a, const Exported *b) {
  if (!a->condition || !b->condition || string_equal(a->condition, b->condition))
    return true;
  return a->quirk != b->quirk && !a->julia->condition && !b->julia->condition && julia_range(a->quirk) &&
         julia_range(b->quirk) && guard_ranges_meet(arena, julia_range(a->quirk), julia_range(b->quirk));
}

/* A method whose own parameters have a type that the device lacks costs nothing until it is called. */
static bool is_supported(const Plan *plan, const Quirk *quirk) {
  const Needs needs = needs_of(plan->job, plan->program, plan->selection, quirk);
  if (needs.unmet && needs.unmet_is_type && !needs.failed && quirk->signature)
    EACH (param, quirk->signature->params)
      if (type_mentions(*param, needs.unmet))
        return true;
  return check_supported(plan->job, plan->program, plan->selection, quirk, quirk->layer == LAYER_USER);
}

/* Whose code the methods of `quirk` get, if they are to be exported at all. */
static const Quirk *source_of(const Plan *plan, const Quirk *quirk, const JuliaMethod *julia) {
  const Backend *backend = plan->selection->backend;
  if (!select_allows(quirk, backend) || strings_contain(plan->package->lacks, julia->import))
    return NULL;
  EACH (type, julia->lacks)
    if (!strings_contain(backend->lacks, *type))
      return NULL;
  if (julia->body)
    return quirk;
  if (!select_device(quirk, backend))
    return NULL;
  const Quirk *winner = quirk->when.awaits_julia ? quirk : select_winner(plan->selection, quirk);
  const bool inherits = winner && !winner->julia && winner->signature == quirk->signature;
  winner = inherits ? winner : quirk;
  return is_supported(plan, winner) ? winner : NULL;
}

/* The head with no parameter names, spaces or braces, and one name for `Int`. */
static const char *key_of(const Plan *plan, const Exported *export) {
  Arena *arena = plan->job->arena;
  const char *head =
      export->julia->body
          ? export->method.text
          : method_head(plan->job->diags, plan->selection->backend, export->quirk, &export->method, (Strings){0}).head;
  if (!head)
    return NULL;
  const MethodText parts = method_parse(arena, head);
  Text key = {.arena = arena};
  const char *function = parts.function;
  text_printf(&key, "%s(",
              string_starts(function, "Base.") || string_starts(function, "Core.") ? parts.name : function);
  EACH (param, parts.params)
    text_printf(&key, "%s%s,", strstr(*param, "::") ? strstr(*param, "::") : "::Any",
                string_ends(*param, "...") ? "*" : "");
  text_puts(&key, parts.where);
  Text bare = {.arena = arena};
  for (const char *at =
           shape_substitute(arena, shape_substitute(arena, text_string(&key), "Int", "Int64"), "UInt", "UInt64");
       *at; at++)
    text_add(&bare, at, !strchr(" {}", *at));
  return text_string(&bare);
}

static bool is_omitted(Plan *plan, const Quirk *quirk, const MethodText *method) {
  const size_t before = plan->omitted.count;
  EACH (pattern, plan->package->omits)
    if (string_matches(quirk->name, *pattern) || string_matches(method->name, *pattern) ||
        string_matches(method->function, *pattern))
      PUSH(plan->job->arena, plan->omitted, *pattern);
  return plan->omitted.count > before;
}

static void add_methods(Plan *plan, const Quirk *quirk) {
  Arena *arena = plan->job->arena;
  const JuliaMethod *julia = quirk->julia;
  if (!julia && quirk->device_only && quirk->layer == LAYER_USER) {
    JuliaMethod *own_name = NEW(arena, JuliaMethod);
    PUSH(arena, own_name->methods, spell_name(arena, quirk->name));
    julia = own_name;
  }
  const Quirk *source = julia ? source_of(plan, quirk, julia) : NULL;
  if (!source)
    return;
  EACH (text, julia->methods) {
    Exported export = {source, julia, method_parse(arena, *text), .condition = condition_of(arena, quirk, julia)};
    if (quirk->layer == LAYER_LIBRARY && is_omitted(plan, quirk, &export.method))
      continue;
    export.key = key_of(plan, &export);
    if (export.key)
      PUSH(arena, plan->exports, export);
  }
}

/* Julia does not let a package define one method twice. False if `export` never has the method. */
static bool yield_to_rivals(const Plan *plan, Exported *export) {
  Job *job = plan->job;
  const Backend *backend = plan->selection->backend;
  const char *condition = export->condition;
  EACH (rival, plan->exports) {
    const long lead = select_rank(rival->quirk, backend) - select_rank(export->quirk, backend);
    const bool takes_any_arguments = !rival->quirk->signature && !rival->method.has_params;
    if (rival == export ||
        !(string_equal(rival->key, export->key) ||
          (lead > 0 && takes_any_arguments && string_equal(rival->method.name, export->method.name))))
      continue;
    if (lead < 0 || (!lead && (rival > export || !conditions_meet(job->arena, rival, export))))
      continue;
    if (!lead && rival->quirk != export->quirk) {
      Diagnostic *error = diag_error(job->diags, "ambiguous", export->quirk->place,
                                     "`%s` and an earlier `%s` both define the Julia method `%s`", export->quirk->name,
                                     rival->quirk->name, export->method.text);
      diag_note(job->diags, error, rival->quirk->place, "the earlier definition is here");
      error->help = "remove one, or narrow its `when`";
    }
    if (!lead || !rival->condition || string_equal(rival->condition, export->condition))
      return false;
    condition = both(job->arena, condition, arena_printf(job->arena, "!(%s)", rival->condition));
  }
  export->condition = condition;
  return true;
}

static const char *why_plain(const Plan *plan, const Exported *export, const CheckOptions *options,
                             const Verdict *verdict) {
  const Quirk *quirk = export->quirk;
  if (quirk->device_only)
    return "it exists on devices alone";
  if (!quirk->consistent)
    return quirk->has_ulp ? "it is only close to the host's" : "it claims nothing";
  if (export->julia != quirk->julia && quirk->signature)
    return "it outranks the definition that names this method, and its reference may not be Julia's";
  if (quirk->assume)
    return "its claim holds only where its `assume` does";
  /* The tests audit the library's, and export.c audits a script's. */
  if (export->julia->body)
    return quirk->layer == LAYER_LIBRARY && options->require_proved ? "it is tested, but not proved" : NULL;
  check_warn_unfinished(plan->job, quirk, verdict, quirk->place, "this is exported as a plain overlay");
  if (!verdict || verdict->kind != VERDICT_PROVED)
    return "its claim is tested, but not proved";
  /* The proof covers loose division and fused products, but excuses the inputs that are subnormal. */
  const Strings inexact = needs_of(plan->job, plan->program, plan->selection, quirk).inexact;
  return strings_contain(inexact, "subnormals") ? "its proof needs what this back end does not promise (subnormals)"
                                                : NULL;
}

static void note_left_out(const Plan *plan, Exports exports) {
  EACH (winner, plan->selection->winners) {
    bool exported = (*winner)->layer != LAYER_USER || (*winner)->julia;
    EACH (export, exports)
      exported |= export->quirk == *winner;
    if (!exported)
      diag_add(plan->job->diags, FOIBLE_NOTE, "dead", (*winner)->place,
               "`%s` becomes no method: it has no `julia` field", (*winner)->name);
  }
}

Exports plan_exports(Job *job, const Program *program, const Selection *selection, const JuliaPackage *package,
                     const CheckOptions *options, Verdicts *verdicts) {
  Plan plan = {.job = job, .program = program, .selection = selection, .package = package};
  open_versions(&plan);
  EACH (quirk, program->quirks)
    add_methods(&plan, *quirk);
  Exports exports = {0};
  Checks checks = {0};
  EACH (export, plan.exports)
    if (yield_to_rivals(&plan, export)) {
      PUSH(job->arena, exports, *export);
      if (!export->julia->body)
        PUSH(job->arena, checks, {.quirk = export->quirk, .selection = selection});
    }
  check_quirks(job, program, options, checks, verdicts);
  size_t next = 0;
  EACH (export, exports) {
    export->plain =
        why_plain(&plan, export, options, export->julia->body || !checks.items ? NULL : checks.items[next++].verdict);
    export->is_unproved = export->julia->body && !export->plain;
  }
  EACH (pattern, package->omits)
    if (!strings_contain(plan.omitted, *pattern))
      diag_warning(job->diags, "dead", package->place, "`omits` has `%s`, which names nothing that the library exports",
                   *pattern);
  note_left_out(&plan, exports);
  return exports;
}

void plan_list_unverified(Job *job, const Program *program, const CheckOptions *options, Quirks quirks,
                          const char *const *backends, Verdicts *verdicts) {
  Arena *arena = job->arena;
  const Strings names = backends && *backends ? strings_copy(arena, backends) : program_backend_names(program, arena);
  EACH (item, quirks) {
    const Quirk quirk = with_versions_open(*item);
    Strings where = {0};
    EACH (name, names)
      if (quirk.julia && quirk.julia->body && select_allows(&quirk, program_backend(program, *name)))
        PUSH(arena, where, *name);
    if (!where.count)
      continue;
    PUSH(arena, *verdicts,
         {.name = quirk.name,
          .signature = quirk.julia->methods.items[0],
          .backends = strings_terminated(arena, where),
          .place = quirk.place,
          .verdict = "unclaimed",
          .reason = "unverified: " UNVERIFIED});
    if (quirk_claims(&quirk) && quirk.layer == LAYER_USER)
      diag_add(job->diags, options->require_proved ? FOIBLE_ERROR : FOIBLE_NOTE, "unverifiable", quirk.place,
               "`%s` is unverified: " UNVERIFIED, quirk.name);
  }
}
