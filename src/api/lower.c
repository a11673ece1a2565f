/* foible_lower */
#include "api/output.h"
#include "check/plan.h"

static void lower(Operation *operation, const void *data) {
  const foible_lower_options *options = data;
  Job *job = &operation->job;
  Device *device = device_open(job, operation->program, &options->target, options->format);
  const Quirks subjects = operation_subjects(operation, options->only);
  if (!device || job->diags->misused)
    return;
  operation->checking.require_proved = options->require_proved;
  device->linkable = device->optimize = true;
  device_adopt(device, NULL);
  const Checks checks = plan_checks(job, operation->program, subjects, (Selections){&device->selection, 1, 0}, true);
  EACH (check, checks)
    device_export(device, check->quirk);
  output_finish(operation, device);
}

foible_status foible_lower(foible_context *context, const foible_lower_options *options, foible_report **out) {
  return operation_run(context, lower, options, out);
}
