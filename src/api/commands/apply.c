/* foible_apply */
#include "apply/apply.h"
#include "api/core/output.h"

static void apply(Operation *operation, const void *data) {
  const foible_apply_options *options = data;
  Job *job = &operation->job;
  const char *module = options->module || !options->module_data ? options->module : "(module)";
  job->held_path = module;
  job->held = (Bytes){options->module_data, options->module_size};
  operation->results.rewrites = module;
  if (!module)
    diag_misuse(job->diags, "usage", NULL, "no module was given");
  Device *device = device_open(job, operation->program, &options->target, options->format);
  if (device && options->version >= 2 && device_configure(device, options->llvm, options->mailbox))
    device_configure_runtime(device, options->emulate, options->heap);
  if (!device || job->diags->misused)
    return;
  operation->checking.require_proved = options->require_proved;
  device->bounded = options->bounded;
  device->has_reader = options->reader;
  device->optimize |= options->optimize;
  const ApplyRequest request = {.module = module,
                                .kernels = strings_copy(job->arena, options->kernels),
                                .each = strings_copy(job->arena, options->each),
                                .links = strings_copy(job->arena, options->links),
                                .checking = &operation->checking};
  if (apply_module(device, &request))
    output_finish(operation, device);
}

foible_status foible_apply(foible_context *context, const foible_apply_options *options, foible_report **out) {
  return operation_run(context, apply, options, out);
}
