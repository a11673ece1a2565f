/* Lets the command link until the prover and the device stage are in the tree. Real definitions override these. */
#include "api/operation.h"

__attribute__((weak)) Verdict *prove_claims(Job *job, const ProveOptions *options, const Claim *claims, size_t count) {
  (void)options;
  (void)claims;
  Verdict *verdicts = NEW_ARRAY(job->arena, Verdict, count);
  for (size_t i = 0; i < count; i++)
    verdicts[i] = (Verdict){.kind = VERDICT_UNVERIFIABLE, .reason = "this build has no prover"};
  return verdicts;
}

static void refuse(Operation *operation, const void *options) {
  (void)options;
  diag_misuse(operation->job.diags, "usage", NULL, "this build cannot do that");
}

__attribute__((weak)) foible_status foible_lower(foible_context *context, const foible_lower_options *options,
                                                 foible_report **out) {
  return operation_run(context, refuse, options, out);
}

__attribute__((weak)) foible_status foible_prove(foible_context *context, const foible_prove_options *options,
                                                 foible_report **out) {
  return operation_run(context, refuse, options, out);
}
