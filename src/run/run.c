#include "run/run.h"

#include "apply/apply.h"
#include "device/emulate/emulate.h"
#include "run/decode/decoder.h"
#include "run/parameters.h"
#include "script/script.h"

enum { USUAL_GROUP = 256, LARGEST_GROUP = 4096, USUAL_SECONDS = 20, MOST_REPEATS = 1000000 };
#define MOST_THREADS ((uint64_t)1 << 40)

/* The largest groups that tile the launch exactly, so that no thread has to skip a barrier. */
static void choose_groups(const uint64_t *threads, uint32_t *group_size) {
  uint32_t room = USUAL_GROUP;
  for (int d = 0; d < DIMENSIONS; room /= group_size[d++])
    for (group_size[d] = room; threads[d] % group_size[d];)
      group_size[d]--;
}

/* Gives what is wrong, or NULL. Sets `*ragged` if the last group has threads to spare. */
static const char *lay_out(const foible_run_options *options, Launch *launch, bool *ragged) {
  Grid *grid = &launch->grid;
  uint64_t threads[DIMENSIONS];
  uint64_t group_threads = 1;
  launch->threads = 1;
  for (int d = 0; d < DIMENSIONS; d++) {
    threads[d] = options->threads[d] || !d ? options->threads[d] : 1;
    grid->group_size[d] = options->group_size[d] ? options->group_size[d] : 1;
    if (!threads[d] || threads[d] > MOST_THREADS / launch->threads)
      return "a launch has from 1 to 2^40 threads";
    launch->threads *= threads[d];
    group_threads *= grid->group_size[d];
    if (group_threads > LARGEST_GROUP)
      return "a group has at most 4096 threads";
  }
  if (!options->group_size[0] && !options->group_size[1] && !options->group_size[2])
    choose_groups(threads, grid->group_size);
  for (int d = 0; d < DIMENSIONS; d++) {
    const uint64_t count = (threads[d] + grid->group_size[d] - 1) / grid->group_size[d];
    if (count > INT32_MAX)
      return "a launch has fewer than 2^31 groups in each dimension; give a larger --group-size";
    grid->group_count[d] = (uint32_t)count;
    *ragged |= threads[d] % grid->group_size[d] != 0;
  }
  const bool is_a_row = launch->threads == threads[0] && group_threads == grid->group_size[0];
  return *ragged && !(options->each && is_a_row)
             ? "--group-size must divide --threads, except for --each in one dimension"
             : NULL;
}

static const Driver *choose_driver(Job *job, const Backend *backend, bool simulate) {
  static const Driver *const drivers[] = {&driver_jit, &driver_opencl, &driver_cuda};
  for (size_t i = 0; i < COUNT(drivers); i++)
    if (string_equal(drivers[i]->name, simulate ? driver_jit.name : backend->driver))
      return drivers[i];
  diag_misuse(job->diags, "driver", NULL, "cannot run on %s: Foible has no driver for it", backend->name)->help =
      "add --simulate to run this back end's code on the CPU";
  return NULL;
}

static bool read_options(Job *job, const foible_run_options *options, Launch *launch, bool *ragged) {
  const char *problem = !options->module                     ? "no module was given"
                        : !options->kernel == !options->each ? "`run` needs one of --kernel and --each"
                        : options->repeat > MOST_REPEATS     ? "a run has at most a million launches"
                        : !options->target.backend           ? "no back end is named"
                                                             : lay_out(options, launch, ragged);
  if (problem)
    diag_misuse(job->diags, "usage", NULL, "%s", problem);
  for (const char *const *text = options->args; text && *text; text++) {
    Argument argument;
    if (argument_parse(job, *text, &argument))
      PUSH(job->arena, launch->arguments, argument);
  }
  return !job->diags->misused;
}

static const char *fetched_text(void *outcome, uint64_t address) {
  const __typeof__(((Outcome *)0)->texts[0]) *texts = ((const Outcome *)outcome)->texts;
  return texts[texts[0].address != address].text;
}

/* A manifest has scripts by their short names, which lead nowhere from here. */
static void restore_path(const Device *device, Place *place) {
  EACH (site, device->sites)
    if (site->place.line == place->line &&
        string_equal(script_short_name(device->program, site->place.file), place->file)) {
      place->file = site->place.file;
      return;
    }
}

static bool decode_all(const Launch *launch, const Outcomes *outcomes, Run *run) {
  Job *job = launch->device->job;
  Decoder decoder;
  const char *problem = decoder_open(job->arena, bytes_of(device_manifest(launch->device)), &decoder);
  if (problem) {
    diag_error(job->diags, "internal", (Place){0}, "Foible cannot read its own manifest: %s", problem);
    return false;
  }
  EACH (outcome, outcomes->list) {
    foible_launch known = {.text_at = fetched_text, .user = outcome, .printed = outcome->printed};
    memcpy(known.group_size, launch->grid.group_size, sizeof known.group_size);
    memcpy(known.group_count, launch->grid.group_count, sizeof known.group_count);
    foible_thrown *thrown = NEW(job->arena, foible_thrown);
    const int read = decoder_read(&decoder, outcome->mailbox.data, &known, thrown);
    if (read < 0) {
      const Protocol *protocol = launch->device->protocol;
      diag_error(job->diags, "crash", protocol->place, "the mailbox names a throw site that the module does not have")
          ->help = "the kernel wrote over it, or the protocol's `read` does not say where its `report` puts the site";
      return false;
    }
    restore_path(launch->device, &thrown->place);
    PUSH(job->arena, run->launches, {outcome->seconds, outcome->cpu_seconds, read ? thrown : NULL});
  }
  return true;
}

static bool compile(Launch *launch, const foible_run_options *options, const CheckOptions *checking,
                    Verdicts *verdicts) {
  Device *device = launch->device;
  Job *job = device->job;
  const Strings named = {&launch->kernel, 1, 0};
  const ApplyRequest request = {.module = options->module,
                                .kernels = options->kernel ? named : (Strings){0},
                                .each = options->each ? named : (Strings){0},
                                .links = strings_copy(job->arena, options->links),
                                .checking = checking};
  if (!apply_module(device, &request) || !device_prepare(device))
    return false;
  if (device->entries.count != 1) {
    diag_misuse(job->diags, "usage", NULL, "`%s` names %zu functions, and a run has one kernel", launch->kernel,
                device->entries.count);
    return false;
  }
  const bool compiled = parameters_check(launch) && launch->driver->compile(launch);
  return apply_validate(device, checking, verdicts) && compiled && !job->diags->errors;
}

static bool configure(Device *device, const foible_run_options *options) {
  return device_configure(device, options->llvm, options->mailbox) &&
         device_configure_runtime(device, options->emulate, options->heap);
}

bool run_module(Job *job, const Program *program, const foible_run_options *options, const CheckOptions *checking,
                Verdicts *verdicts, Run *run) {
  const double seconds = options->seconds > 0 ? options->seconds : checking->prove.timeout;
  Launch launch = {.kernel = options->each ? options->each : options->kernel,
                   .device_name = options->device,
                   .repeat = options->repeat ? options->repeat : 1,
                   .jobs = checking->prove.jobs ? checking->prove.jobs : child_processors(),
                   .seconds = seconds > 0 ? seconds : USUAL_SECONDS};
  bool ragged = false;
  if (!read_options(job, options, &launch, &ragged))
    return false;
  const Backend *backend = program_require_backend(program, options->target.backend, job->diags);
  launch.driver = backend ? choose_driver(job, backend, options->simulate) : NULL;
  run->device = launch.device =
      launch.driver ? device_open(job, program, &options->target, launch.driver->format) : NULL;
  if (!launch.device || (options->version >= 2 && !configure(launch.device, options)))
    return false;
  /* This machine's own code for a bfloat is not a device's: see the host's `emulates`. */
  if (launch.driver == &driver_jit && !strings_contain(backend->emulates, type_bf16.name))
    emulate_add(launch.device, &type_bf16);
  launch_follow_device(&launch);
  launch.device->bounded = ragged;
  launch.device->optimize = launch.device->decodes = true;
  if (!compile(&launch, options, checking, verdicts))
    return false;
  Outcomes outcomes = {0};
  const bool ended = launch_all(&launch, &outcomes);
  run->device_name = outcomes.device;
  run->printed = outcomes.printed;
  if (!ended || !decode_all(&launch, &outcomes, run))
    return false;
  EACH (array, launch.arguments)
    if (array->is_array && !array->is_shared)
      PUSH(job->arena, run->buffers, {array->type->name, array->data, array->count, argument_size(array)});
  return true;
}
