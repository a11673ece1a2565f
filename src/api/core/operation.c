#include "api/core/operation.h"

#include "api/core/context.h"
#include "api/core/report.h"
#include "api/core/reuse.h"
#include "check/smt_folder.h"
#include "device/device.h"
#include "script/script.h"

typedef struct {
  foible_context *context;
  OperationWork work;
  OperationSpelling spell; /* or NULL */
  const void *options;
  foible_report *report;
  Arena scratch;
  bool cancelled;
  Bytes results; /* as the child sent them, if `spell` is set */
} Request;

static void copy_script_diagnostics(const foible_context *context, Diags *diags) {
  EACH (diagnostic, context->diags.list)
    diag_copy(diags, *diagnostic);
  diags->misused |= context->diags.misused;
}

static void work_in_child(const Caller *caller, void *data) {
  const Request *request = data;
  foible_context *context = request->context;
  const foible_options *options = &context->options;
  Arena *arena = &context->arena;
  arena->heap->trap = request->report->heap.trap;
  Diags diags = {.arena = arena};
  copy_script_diagnostics(context, &diags);
  Operation operation = {
      .job = {.arena = arena, .diags = &diags, .caller = caller, .dependencies = script_dependencies(context->program)},
      .program = context->program,
      .with_std = options->with_std,
      .checking = {.prove = {.timeout = options->timeout, .jobs = options->jobs, .cache_dir = options->cache_dir},
                   .trust_library = true}};
  request->work(&operation, request->options);

  Text wire = {.arena = arena};
  wire_put(&wire, diags.misused);
  wire_put(&wire, diags.list.count);
  EACH (diagnostic, diags.list)
    diag_put(&wire, *diagnostic);
  wire_put_list(&wire, strings_terminated(arena, operation.job.dependencies));
  results_put(&wire, &operation.results);
  child_send(caller, JOB_RESULTS, text_bytes(&wire));
}

static void take_results(foible_report *report, Bytes results) {
  WireReader reader = {.arena = &report->arena, .rest = results};
  report->diags.misused = wire_get(&reader);
  for (uint64_t count = wire_get(&reader); count && !reader.damaged; count--)
    diag_get(&reader, &report->diags);
  report->dependencies = wire_get_list(&reader);
  report->results = results_get(&reader);
}

static bool take_kept_results(foible_report *report, Arena *scratch, const Reuse *reuse) {
  Bytes kept;
  if (!reuse_load(scratch, reuse, &kept))
    return false;
  take_results(report, kept);
  EACH (verdict, report->results.verdicts)
    verdict->cached |= verdict->method && !string_equal(verdict->method, "throws");
  return true;
}

static void receive(Request *request, ChildEvent event) {
  foible_report *report = request->report;
  const foible_options *options = &request->context->options;
  WireReader reader = {.arena = &report->arena, .rest = event.payload};
  if (event.tag == JOB_PROGRESS && options->progress) {
    const size_t done = wire_get(&reader);
    const size_t total = wire_get(&reader);
    options->progress(options->progress_user, done, total, wire_get_string(&reader));
  } else if (event.tag == JOB_RESULTS) {
    take_results(report, event.payload);
  }
}

static void supervise(Request *request) {
  foible_context *context = request->context;
  Diags *diags = &request->report->diags;
  const Caller caller = {.socket = -1, .cancel = &context->cancel};
  Child *child = child_start(&request->scratch, work_in_child, request,
                             (ChildLimits){.has_children = true, .stack = context->stack_size});
  ChildEvent event = child_wait(&child, 1, &caller, 0);
  for (; event.kind == CHILD_MESSAGE; event = child_wait(&child, 1, &caller, 0)) {
    receive(request, event);
    if (event.tag == JOB_RESULTS && request->spell)
      request->results =
          (Bytes){arena_copy(&request->scratch, event.payload.data, event.payload.size), event.payload.size};
  }
  request->cancelled = event.kind == CHILD_CANCELLED;
  if (child_state(child) == CHILD_DONE)
    return;
  copy_script_diagnostics(context, diags);
  if (child_state(child) == CHILD_NO_MEMORY)
    diag_error(diags, "limit", (Place){0}, "memory ran out");
  else if (!request->cancelled)
    diag_help(diags,
              diag_error(diags, "unsupported", (Place){0}, "the process that runs LLVM %s", child_failure(child)),
              "LLVM ends its process on code that a target cannot compile; narrow the input to find what it is");
}

static bool open_reuse(Request *request, Reuse *reuse) {
  Text question = {.arena = &request->scratch};
  return request->spell && request->spell(&question, request->context->program, request->options) &&
         reuse_open(&request->scratch, request->context, text_bytes(&question), reuse);
}

/* An undecided claim may owe that to a crash, unless the prover has seen fit to keep it. */
static bool is_worth_keeping(const foible_report *report) {
  EACH (verdict, report->results.verdicts)
    if (string_equal(verdict->verdict, "tested") && !verdict->cached)
      return false;
  return !report->diags.errors && report->results.output.data;
}

static void reuse_or_supervise(Request *request) {
  Reuse before;
  Reuse after;
  const bool reusable = open_reuse(request, &before);
  if (reusable && take_kept_results(request->report, &request->scratch, &before))
    return;
  supervise(request);
  /* A module may have changed while the child was reading it. */
  if (reusable && is_worth_keeping(request->report) && open_reuse(request, &after) &&
      string_equal(before.key.hex, after.key.hex))
    reuse_store(&request->scratch, &after, request->results);
}

/* After a limit, what a script had defined so far is not worth the time. */
static bool scripts_can_be_used(const foible_context *context) {
  EACH (diagnostic, context->diags.list)
    if (string_equal((*diagnostic)->code, "limit"))
      return false;
  return !context->diags.misused;
}

static void fill_report(void *data) {
  Request *request = data;
  foible_context *context = request->context;
  foible_report *report = request->report;
  if (!request->options || !context_knows_version(*(const unsigned *)request->options))
    diag_misuse(&report->diags, "usage", NULL,
                "the options are missing, or their `version` is not one that this library knows");
  else if (atomic_load(&context->cancel))
    request->cancelled = true;
  else if (request->work && scripts_can_be_used(context))
    reuse_or_supervise(request);
  else
    copy_script_diagnostics(context, &report->diags);
  if (request->cancelled) {
    atomic_store(&context->cancel, false);
    diag_error(&report->diags, "limit", (Place){0}, "cancelled");
  }
  EACH (diagnostic, report->diags.list)
    if ((*diagnostic)->severity == FOIBLE_WARNING && context->options.warnings_are_errors) {
      (*diagnostic)->severity = FOIBLE_ERROR;
      report->diags.errors++;
    }
  if (report->diags.errors && !report->results.keeps_output) {
    report->results.output = (Bytes){0};
    report->results.manifest = NULL;
  }
  report_keep_excerpts(report, context->program);
}

foible_status operation_run(foible_context *context, OperationWork work, const void *options, foible_report **out) {
  return operation_run_or_reuse(context, work, NULL, options, out);
}

foible_status operation_run_or_reuse(foible_context *context, OperationWork work, OperationSpelling spell,
                                     const void *options, foible_report **out) {
  if (out)
    *out = NULL;
  if (!context || !out)
    return FOIBLE_USAGE;
  foible_report *report = context->ruined ? NULL : report_new(&context->heap.allocator);
  if (!report)
    return FOIBLE_NO_MEMORY;
  Request request = {context, work, spell, options, report, arena_make(&report->heap), false, {0}};
  const bool filled = heap_try(&report->heap, fill_report, &request);
  arena_free(&request.scratch);
  if (!filled) {
    foible_report_free(report);
    return FOIBLE_NO_MEMORY;
  }
  *out = report;
  if (request.cancelled || report->diags.misused)
    return request.cancelled ? FOIBLE_CANCELLED : FOIBLE_USAGE;
  return report->diags.errors || report->results.finding ? FOIBLE_FINDING : FOIBLE_OK;
}

typedef struct {
  const foible_options *settings;
  const char *const *scripts;
  OperationSpelling spell;
  const void *options;
  foible_report *report;
  bool found;
} Recall;

static void recall(void *data) {
  Recall *wanted = data;
  Arena *arena = &wanted->report->arena;
  Text question = {.arena = arena};
  Reuse reuse;
  wanted->found = wanted->spell(&question, NULL, wanted->options) &&
                  reuse_open_unloaded(arena, wanted->settings, strings_copy(arena, wanted->scripts),
                                      text_bytes(&question), &reuse) &&
                  take_kept_results(wanted->report, arena, &reuse);
  /* A warning is shown with its source line, and may have to become an error. */
  EACH (diagnostic, wanted->report->diags.list)
    wanted->found &= (*diagnostic)->severity == FOIBLE_NOTE;
}

foible_report *operation_recall(const foible_options *settings, const char *const *scripts, OperationSpelling spell,
                                const void *options) {
  if (!settings || !options || !context_knows_version(settings->version) ||
      !context_knows_version(*(const unsigned *)options))
    return NULL;
  const Heap heap = heap_make(&settings->allocator);
  Recall wanted = {settings, scripts, spell, options, report_new(&heap.allocator), false};
  if (wanted.report && heap_try(&wanted.report->heap, recall, &wanted) && wanted.found)
    return wanted.report;
  foible_report_free(wanted.report);
  return NULL;
}

static bool is_named(const Quirk *quirk, const char *pattern, Arena *arena) {
  return string_matches(quirk->name, pattern) || string_matches(quirk_lowered_name(quirk, arena), pattern);
}

Quirks operation_subjects(Operation *operation, const char *const *only) {
  Job *job = &operation->job;
  const Layer layer = operation->program->has_scripts ? LAYER_USER : LAYER_LIBRARY;
  const Strings patterns = strings_copy(job->arena, only);
  Strings matched = {0};
  Strings names = {0};
  Quirks subjects = {0};
  if (layer == LAYER_LIBRARY || operation->with_std)
    script_load_parts(operation->program, NULL, operation->job.diags);
  EACH (quirk, operation->program->quirks) {
    if ((*quirk)->layer != layer && !operation->with_std)
      continue;
    bool wanted = !patterns.count;
    EACH (pattern, patterns)
      if (is_named(*quirk, *pattern, job->arena)) {
        wanted = true;
        PUSH(job->arena, matched, *pattern);
      }
    if (wanted && !(*quirk)->broken)
      PUSH(job->arena, subjects, *quirk);
    if (!names.count || !string_equal(names.items[names.count - 1], (*quirk)->name))
      PUSH(job->arena, names, (*quirk)->name);
  }
  const bool scripts_are_whole = !job->diags->errors;
  EACH (pattern, patterns)
    if (scripts_are_whole && !strings_contain(matched, *pattern))
      diag_suggest(job->diags, diag_misuse(job->diags, "usage", NULL, "no quirk is named `%s`", *pattern), *pattern,
                   names);
  return subjects;
}

void operation_check_target(Operation *operation, const char *const *backends, const char *cpu, const char *protocol) {
  Job *job = &operation->job;
  const Program *program = operation->program;
  if (protocol)
    program_require_protocol(program, protocol, job->diags);
  if (!cpu)
    return;
  const Strings names =
      backends && *backends ? strings_copy(job->arena, backends) : program_backend_names(program, job->arena);
  Strings refusing = {0};
  Job quiet = *job;
  quiet.diags = &(Diags){.arena = job->arena};
  EACH (name, names) {
    const Device *device = device_open(&quiet, program, &(foible_target){*name, cpu, "site"}, FOIBLE_FORMAT_LL);
    if (device && device->machine)
      return;
    if (!device && program_backend(program, *name))
      PUSH(job->arena, refusing, *name);
  }
  if (refusing.count)
    diag_misuse(job->diags, "usage", NULL, "LLVM has no processor `%s` for %s", cpu,
                strings_join(job->arena, refusing, ", "))
        ->help = "name one as LLVM does, such as sm_80 or gfx1100";
}

void operation_check_prover(Operation *operation, bool cross_check, const char *smt_folder) {
  CheckOptions *checking = &operation->checking;
  checking->smt_folder = smt_folder ? smt_folder_open(&operation->job, smt_folder) : NULL;
  checking->prove.exports = checking->smt_folder;
  checking->prove.cross_check = cross_check;
}

void operation_link(Operation *operation, const char *const *links) {
  Job *job = &operation->job;
  operation->checking.links = strings_copy(job->arena, links);
  /* A module is parsed only if a claim needs it, but a wrong path should not wait for that. */
  EACH (path, operation->checking.links)
    job_read(job, job->arena, *path, &(Bytes){0});
}
