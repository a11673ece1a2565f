/* foible_export */
#include "api/operation.h"

#include "julia/export.h"

static const char *to_julia(Operation *operation, const foible_export_options *options) {
  return export_julia(&operation->job, operation->program, options->target.backend, &operation->checking,
                      &operation->results.verdicts);
}

static const struct {
  const char *name;
  const char *(*write)(Operation *operation, const foible_export_options *options);
} formats[] = {{"julia", to_julia}};

static void export(Operation *operation, const void *data) {
  const foible_export_options *options = data;
  Job *job = &operation->job;
  Strings names = {0};
  operation->checking.require_proved = options->require_proved;
  for (size_t i = 0; i < COUNT(formats); i++) {
    if (string_equal(options->to, formats[i].name)) {
      operation->results.output = bytes_of(formats[i].write(operation, options));
      return;
    }
    PUSH(job->arena, names, formats[i].name);
  }
  Diagnostic *error = options->to ? diag_misuse(job->diags, "usage", NULL, "there is no format `%s`", options->to)
                                  : diag_misuse(job->diags, "usage", NULL, "`export` needs a format, given with --to");
  diag_suggest(job->diags, error, options->to ? options->to : "", names);
}

foible_status foible_export(foible_context *context, const foible_export_options *options, foible_report **out) {
  return operation_run(context, export, options, out);
}
