/* Lets the command link until the prover and the device stage are in the tree. Real definitions override these. */
#include "api/operation.h"

static void refuse(Operation *operation, const void *options) {
  (void)options;
  diag_misuse(operation->job.diags, "usage", NULL, "this build cannot do that");
}

__attribute__((weak)) foible_status foible_lower(foible_context *context, const foible_lower_options *options,
                                                 foible_report **out) {
  return operation_run(context, refuse, options, out);
}
