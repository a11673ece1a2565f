/* foible_lower */
#include "api/core/output.h"
#include "check/needs.h"
#include "check/plan.h"

/* In SPIR-V a half takes a capability, for want of which a driver would refuse the whole module. */
static bool needs_extension(const Device *device, const Quirk *quirk) {
  bool has_half = false;
  for (int side = 0; side < 2 && quirk->signature; side++)
    EACH (type, side ? quirk->signature->results : quirk->signature->params)
      has_half |= *type == &type_f16;
  return has_half && quirk->layer == LAYER_LIBRARY && device->backend->capabilities.count;
}

/* What is to be exported, in the order of its throw sites. The whole library makes a module that stands alone, and
 * leaves out the parts that are loaded on demand. */
static Checks exportable(const Device *device, Checks checks, bool by_name) {
  Job *job = device->job;
  const Checks ordered = by_name ? plan_numbering(job, device->program, checks) : checks;
  Checks kept = {0};
  EACH (check, ordered) {
    const Quirk *quirk = check->quirk;
    const char *splits = needs_taking_apart(quirk, device->backend);
    if (splits && (by_name || quirk->layer == LAYER_USER))
      diag_add(job->diags, FOIBLE_NOTE, "unsupported", quirk->place,
               "`%s` replaces its instruction on %s, but is not exported, for want of %s", quirk->name,
               device->backend->name, splits);
    if (!splits && (by_name || !(quirk->part || needs_linking(job, device->program, device->selection, quirk) ||
                                 needs_extension(device, quirk))))
      PUSH(job->arena, kept, *check);
  }
  return kept;
}

/* LLVM compiles some operations to calls of the C library, which a function exported under that name would answer. */
static bool would_call_itself(const Device *device, const char *name) {
  Arena *arena = device->job->arena;
  Device probe = *device;
  probe.module = LLVMCloneModule(device->module);
  probe.assembly = true;
  EACH (entry, device->entries)
    if (!string_equal(entry->name, name))
      LLVMSetLinkage(device_function(&probe, entry), LLVMInternalLinkage);
  LLVMSetValueName2(LLVMGetNamedFunction(probe.module, name), "probe", strlen("probe"));
  Bytes code;
  if (!device_run_passes(&probe, "globaldce") || !device_emit(&probe, &code))
    return false;
  const char *text = arena_copy(arena, code.data, code.size);
  return strstr(text, arena_printf(arena, "\t%s@", name)) || strstr(text, arena_printf(arena, "\t%s\n", name));
}

static void refuse_self_calls(const Device *device, Checks checks) {
  Job *job = device->job;
  EACH (check, checks) {
    const Quirk *quirk = check->quirk;
    const char *name = quirk->layer == LAYER_USER && quirk->has_symbol ? quirk_lowered_name(quirk, job->arena) : NULL;
    if (!name || job->diags->errors || !strings_match(device->backend->provides, name) ||
        !LLVMGetNamedFunction(device->module, name) || !would_call_itself(device, name))
      continue;
    Diagnostic *error =
        diag_error(job->diags, "unsupported", quirk->place,
                   "`%s` would call itself without end: on %s, LLVM compiles its body to a call of `%s`", quirk->name,
                   device->backend->name, name);
    diag_notes(job->diags, error, quirk->trace);
    error->help = "write it without the operation that it replaces, or give it another `symbol`";
  }
}

static const char *const *links_of(const foible_lower_options *options) {
  return options->version >= 2 ? options->links : NULL;
}

/* Names are given last, so that what a quirk calls is what its proof read, and never another quirk of that name. */
static void export_all(Device *device, Checks checks, Strings links) {
  Values functions = {0};
  EACH (check, checks)
    PUSH(device->job->arena, functions, device_lower_export(device, check->quirk));
  Libraries libraries = {links, .backend = device->backend};
  lower_link(device->lowering, &libraries, (Place){.file = links.count ? links.items[0] : NULL});
  for (size_t i = 0; i < checks.count; i++)
    device_export(device, checks.items[i].quirk, functions.items[i]);
}

static void lower(Operation *operation, const void *data) {
  const foible_lower_options *options = data;
  Job *job = &operation->job;
  const Quirks subjects = operation_subjects(operation, options->only);
  Device *device = device_open(job, operation->program, &options->target, options->format);
  if (device && options->version >= 2)
    device_configure(device, options->llvm, options->mailbox);
  if (!device || job->diags->misused)
    return;
  operation->checking.require_proved = options->require_proved;
  operation_link(operation, links_of(options));
  if (job->diags->misused)
    return;
  device->linkable = device->optimize = true;
  device->skipped_sites = options->first_site ? options->first_site - 1 : 0;
  device_adopt(device, NULL);
  const Selection *selection = device->selection;
  const Checks checks = plan_checks(job, operation->program, subjects, (Selections){&selection, 1, 0}, true);
  const Checks exported = exportable(device, checks, options->only && *options->only);
  export_all(device, exported, operation->checking.links);
  output_finish(operation, device);
  if (device->machine)
    refuse_self_calls(device, checks);
}

static bool spell(Text *question, const Program *program, const void *data) {
  const foible_lower_options *options = data;
  const foible_target *target = &options->target;
  wire_put_string(question, "lower");
  wire_put_string(question, target->backend);
  wire_put_string(question, target->cpu);
  wire_put_string(question, target->protocol);
  wire_put(question, options->format);
  wire_put_list(question, options->only);
  wire_put(question, options->require_proved);
  wire_put(question, options->first_site);
  wire_put_string(question, options->version >= 2 ? options->llvm : NULL);
  wire_put_string(question, options->version >= 2 ? options->mailbox : NULL);
  if (links_of(options) && *links_of(options))
    return false;
  if (!program)
    return true;
  /* A cache may be shared with machines of another processor. */
  const Backend *backend = program_backend(program, target->backend);
  return backend && !string_equal(target->cpu ? target->cpu : backend->cpu, "native");
}

foible_status foible_lower(foible_context *context, const foible_lower_options *options, foible_report **out) {
  return operation_run_or_reuse(context, lower, spell, options, out);
}

bool foible_lower_cached(const foible_options *settings, const char *const *scripts,
                         const foible_lower_options *options, foible_report **out) {
  if (out)
    *out = operation_recall(settings, scripts, spell, options);
  return out && *out;
}
