/* `:ir` and `:asm`: a quirk's code at each stage of the pipeline. */
#include "inspect/sides.h"

#include "check/claim.h"
#include "device/device.h"

/* In the order of the pipeline: up to STAGE_CLAIM the code is neutral. */
typedef enum { STAGE_HOST, STAGE_DEVICE, STAGE_CLAIM, STAGE_LOWERED, STAGE_OPTIMIZED, STAGE_ASSEMBLY } Stage;

static const char *const stage_names[] = {"host", "device", "claim", "lowered", "optimized", NULL};

static const char *text_of(Arena *arena, LLVMModuleRef module) {
  const char *text = module_take_string(arena, LLVMPrintModuleToString(module));
  while (string_starts(text, "; ModuleID") || string_starts(text, "source_filename"))
    text = strchr(text, '\n') + 1;
  return text;
}

/* Locals go to registers, which changes no meaning and halves the length. */
static const char *neutral_code(const Inspection *inspection, const Check *check, Stage stage) {
  Job *job = inspection->job;
  const Quirk *quirk = check->quirk;
  if (stage == STAGE_HOST ? !sides_has_host(quirk) : stage == STAGE_CLAIM && !quirk_claims(quirk))
    return stage == STAGE_HOST ? "; it has no `host`\n" : "; it claims nothing\n";
  Claim claim;
  if (stage == STAGE_CLAIM) {
    const Needs needs = needs_of(job, inspection->program, check->selection, check->quirk);
    Closure closure = {&(Libraries){.paths = inspection->checking->links}, .needs = &needs};
    return claim_build(job, inspection->program, module_context(job), check, &closure, &claim)
               ? text_of(job->arena, claim.module)
               : NULL;
  }
  const Lowered side = sides_lower(inspection, check, stage == STAGE_HOST ? PART_HOST : PART_DEVICE, (LowerOptions){0});
  if (!side.function)
    return NULL;
  module_run_passes(job->arena, side.module, "function(mem2reg)", NULL);
  return text_of(job->arena, side.module);
}

static bool has_assembly(const Backend *backend) { return backend->formats.count; }

static const char *device_code(const Inspection *inspection, const Check *check, Stage stage) {
  Job *job = inspection->job;
  foible_target target = inspection->options->target;
  target.backend = check->selection->backend->name;
  Device *device = device_open(job, inspection->program, &target, FOIBLE_FORMAT_LL);
  if (!device)
    return NULL;
  if (stage == STAGE_ASSEMBLY && (!device->machine || !has_assembly(device->backend))) {
    diag_help(job->diags, diag_misuse(job->diags, "usage", NULL, "LLVM writes no assembly for %s", target.backend),
              "`:ir %s` shows what its own compiler is given", check->quirk->name);
    return NULL;
  }
  device->linkable = true;
  device->optimize = stage != STAGE_LOWERED;
  device->assembly = stage == STAGE_ASSEMBLY;
  device->dialect = LLVM_VERSION_MAJOR;
  device_adopt(device, NULL);
  Bytes code;
  LLVMValueRef function = device_lower_export(device, check->quirk);
  if (!device_export(device, check->quirk, function) || !device_prepare(device) || !device_complete(device))
    return NULL;
  if (!device->assembly)
    return text_of(job->arena, device->module);
  return device_emit(device, &code) ? arena_copy(job->arena, code.data, code.size) : NULL;
}

static void show(Inspection *inspection, Stage stage) {
  Text *text = &inspection->text;
  const Checks subjects = inspect_subjects(inspection, false);
  EACH (check, subjects) {
    const char *code = (stage <= STAGE_CLAIM ? neutral_code : device_code)(inspection, check, stage);
    if (code)
      text_printf(text, "%s; %s: %s\n%s", text->size ? "\n" : "", inspect_title(text->arena, check),
                  stage == STAGE_ASSEMBLY ? "assembly" : stage_names[stage], code);
  }
}

void inspect_ir(Inspection *inspection) {
  Job *job = inspection->job;
  const char *name = inspection->args.count ? inspection->args.items[0] : stage_names[STAGE_OPTIMIZED];
  for (Stage stage = STAGE_HOST; stage_names[stage]; stage++)
    if (string_equal(stage_names[stage], name)) {
      show(inspection, stage);
      return;
    }
  diag_suggest(job->diags, diag_misuse(job->diags, "usage", NULL, "there is no stage `%s`", name), name,
               strings_copy(job->arena, stage_names));
}

void inspect_asm(Inspection *inspection) {
  Selections able = {0};
  EACH (selection, inspection->selections)
    if (has_assembly((*selection)->backend))
      PUSH(inspection->job->arena, able, *selection);
  inspection->selections = able.count ? able : inspection->selections;
  show(inspection, STAGE_ASSEMBLY);
}
