/* foible_check */
#include "api/core/operation.h"

#include "apply/apply.h"
#include "check/plan.h"
#include "julia/plan.h"

static bool has_long_sweep(const Quirk *quirk, bool is_linked) {
  EACH (bound, quirk->bounds)
    if (is_linked && check_is_split(bound->claim))
      return true;
  return check_is_split(quirk);
}

/* Quirks are dealt out in turn, so the widths of one generic, which cost alike, go to different shards. Each
 * shard has a part of each long sweep. */
static Quirks take_shard(Job *job, Quirks quirks, unsigned shard, unsigned count, bool is_linked) {
  Quirks taken = {0};
  if (shard < 1 || shard > count)
    diag_misuse(job->diags, "usage", NULL, "there is no shard %u of %u: they count from 1", shard, count);
  for (size_t i = 0; i < quirks.count; i++)
    if (i % count + 1 == shard || has_long_sweep(quirks.items[i], is_linked))
      PUSH(job->arena, taken, quirks.items[i]);
  return taken;
}

static void check(Operation *operation, const void *data) {
  const foible_check_options *options = data;
  Job *job = &operation->job;
  const Program *program = operation->program;
  Quirks quirks = operation_subjects(operation, options->only);
  if (options->shard_count)
    quirks = take_shard(job, quirks, options->shard, options->shard_count,
                        options->version >= 2 && options->links && *options->links);
  operation_check_target(operation, options->backends, options->cpu, options->protocol);
  const Selections selections = plan_backends(job, program, options->backends);
  if (job->diags->misused)
    return;
  Checks checks = plan_checks(job, program, quirks, selections, options->backends && *options->backends);
  operation->checking.cpu = options->cpu;
  operation->checking.shard = options->shard;
  operation->checking.shard_count = options->shard_count;
  if (options->version >= 2) {
    operation_check_prover(operation, options->cross_check, options->emit_smt);
    operation_link(operation, options->links);
  }
  apply_against(job, program, strings_copy(job->arena, options->against), &checks);
  if (job->diags->misused)
    return;
  operation->checking.require_proved = options->require_proved;
  operation->checking.trust_library = false;
  operation->results.lists_verdicts = true;
  CheckOptions with_bounds = operation->checking;
  with_bounds.decides_bounds = true;
  check_quirks(job, program, &with_bounds, checks, &operation->results.verdicts);
  plan_list_unverified(job, program, &operation->checking, quirks, options->backends, &operation->results.verdicts);
}

foible_status foible_check(foible_context *context, const foible_check_options *options, foible_report **out) {
  static const foible_check_options defaults = {.version = FOIBLE_OPTIONS_VERSION};
  return operation_run(context, check, options ? options : &defaults, out);
}
