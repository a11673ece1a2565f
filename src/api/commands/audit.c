/* foible_audit and foible_emit */
#include "api/core/operation.h"

#include "base/json.h"
#include "julia/accept.h"
#include "julia/audit.h"
#include "julia/package.h"

static void audit(Operation *operation, const void *data) {
  const foible_audit_options *options = data;
  Job *job = &operation->job;
  Arena *arena = job->arena;
  Results *results = &operation->results;
  const bool is_second = options->version >= 2;
  const HelperTask task = {
      strings_copy(arena, options->files),
      strings_copy(arena, options->tables),
      strings_copy(arena, options->reach),
      strings_copy(arena, options->types),
      strings_copy(arena, options->only),
      .descend = is_second ? options->descend : NULL,
      .package = options->backend ? package_require(operation->program, options->backend, job->diags) : NULL};
  operation_link(operation, is_second ? options->links : NULL);
  operation->checking.require_proved = options->require_proved;
  const Table baseline = accept_read_baseline(job, is_second ? options->baseline : NULL);
  if (job->diags->misused)
    return;
  Diags findings = {.arena = arena}, *diags = job->diags;
  job->diags = &findings;
  const Audited audited = audit_julia(job, operation->program, &operation->checking, &task, options->backend);
  job->diags = diags;
  accept_findings(job, &findings, &baseline);
  results->verdicts = audited.verdicts;
  results->lists_verdicts = !task.descend;
  results->text = audited.descent_text;
  if (audited.descent_json)
    PUSH(arena, results->members, {"descend", audited.descent_json});
  if (!audited.version)
    return;
  const Json julia = json_root(arena);
  json_put_string(julia, "version", audited.version);
  json_put_list(julia, "types", strings_terminated(arena, audited.types));
  PUSH(arena, results->members, {"julia", json_text(julia)});
}

foible_status foible_audit(foible_context *context, const foible_audit_options *options, foible_report **out) {
  return operation_run(context, audit, options, out);
}

static void emit(Operation *operation, const void *data) {
  const foible_emit_options *options = data;
  Job *job = &operation->job;
  if (!options->file || !options->call) {
    diag_misuse(job->diags, "usage", NULL, "`emit` needs a Julia file and a call");
    return;
  }
  const HelperTask task = {.files = strings_copy(job->arena, (const char *[]){options->file, NULL}),
                           .tables = strings_copy(job->arena, (const char *[]){options->table, NULL}),
                           .emit = options->call};
  const Audited audited = audit_julia(job, operation->program, &operation->checking, &task, NULL);
  if (audited.module)
    operation->results.output = bytes_of(audited.module);
}

foible_status foible_emit(foible_context *context, const foible_emit_options *options, foible_report **out) {
  return operation_run(context, emit, options, out);
}
