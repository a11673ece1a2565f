/* foible_inspect */
#include "inspect/inspect.h"

#include "api/core/operation.h"
#include "base/json.h"
#include "script/prompt/prompt.h"
#include "script/script.h"

static void transcribe(Inspection *inspection) {
  inspection->output = bytes_of(prompt_transcript(inspection->program, inspection->job->arena));
  if (!inspection->output.size)
    diag_misuse(inspection->job->diags, "usage", NULL, "nothing has been typed that a script would keep");
}

static void inspect(Operation *operation, const void *data) {
  static void (*const topics[])(Inspection *) = {
      [FOIBLE_INSPECT_LIST] = inspect_list,       [FOIBLE_INSPECT_WHY] = inspect_why,
      [FOIBLE_INSPECT_EXPLAIN] = inspect_explain, [FOIBLE_INSPECT_CALL] = inspect_call,
      [FOIBLE_INSPECT_TRACE] = inspect_trace,     [FOIBLE_INSPECT_PLOT] = inspect_plot,
      [FOIBLE_INSPECT_IR] = inspect_ir,           [FOIBLE_INSPECT_ASM] = inspect_asm,
      [FOIBLE_INSPECT_DESCEND] = inspect_descend, [FOIBLE_INSPECT_TRANSCRIPT] = transcribe};
  const foible_inspect_options *options = data;
  const size_t topic = options->topic;
  Job *job = &operation->job;
  Inspection inspection = {.job = job,
                           .program = operation->program,
                           .checking = &operation->checking,
                           .options = options,
                           .args = strings_copy(job->arena, options->args),
                           .text.arena = job->arena};
  if (topic >= COUNT(topics)) {
    diag_misuse(job->diags, "usage", NULL, "there is no topic %d", (int)options->topic);
    return;
  }
  script_load_parts(operation->program, NULL, job->diags);
  /* A tie between other definitions is no part of the answer, and `:why` tells of its own. */
  Job quiet = *job;
  quiet.diags = &(Diags){.arena = job->arena};
  if (!options->target.backend || program_require_backend(operation->program, options->target.backend, job->diags))
    inspection.selections =
        plan_backends(&quiet, operation->program, (const char *const[]){options->target.backend, NULL});
  const foible_target *target = &options->target;
  operation_check_target(operation, (const char *const[]){target->backend, NULL}, target->cpu, target->protocol);
  if (job->diags->misused)
    return;
  topics[topic](&inspection);
  Results *results = &operation->results;
  results->text = text_string(&inspection.text);
  results->verdicts = inspection.verdicts;
  results->output = inspection.output;
  results->finding = inspection.finding;
  const Json answer = json_root(job->arena);
  json_put_string(answer, "text", results->text);
  PUSH(job->arena, results->members, {"answer", json_text(answer)});
}

foible_status foible_inspect(foible_context *context, const foible_inspect_options *options, foible_report **out) {
  return operation_run(context, inspect, options, out);
}
