/* The order of the device stage's steps. */
#include "device/device.h"
#include "device/atomics/atomics.h"
#include "device/calls/calls.h"
#include "device/dialect/dialect.h"
#include "device/emulate/emulate.h"
#include "device/kernels/kernels.h"
#include "device/kernels/reader.h"
#include "device/legalize/legal.h"
#include "device/legalize/legalize.h"
#include "device/printf/printf.h"
#include "device/quirks/instruction.h"
#include "device/spaces/spaces.h"
#include "device/target/target.h"
#include "device/throws/throws.h"
#include "ir/settings.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { SMALLEST_HEAP = 1 << 10, USUAL_HEAP = 8 << 20, LARGEST_HEAP = 1 << 30 };

static const char *const format_names[] = {[FOIBLE_FORMAT_LL] = "ll",   [FOIBLE_FORMAT_BC] = "bc",
                                           [FOIBLE_FORMAT_PTX] = "ptx", [FOIBLE_FORMAT_HSACO] = "hsaco",
                                           [FOIBLE_FORMAT_SPV] = "spv", [FOIBLE_FORMAT_OBJECT] = "o"};

static bool check_format(const Device *device) {
  Diags *diags = device->job->diags;
  if ((size_t)device->format >= COUNT(format_names)) {
    diag_misuse(diags, "usage", NULL, "there is no output format %d", (int)device->format);
    return false;
  }
  const Strings formats = device->machine ? device->backend->formats : (Strings){0};
  if (!device_writes_machine_code(device) || strings_contain(formats, format_names[device->format]))
    return true;
  diag_help(diags,
            diag_misuse(diags, "usage", NULL, "back end `%s` cannot write a .%s file", device->backend->name,
                        format_names[device->format]),
            "it writes .ll, .bc%s%s", formats.count ? ", ." : "", strings_join(device->job->arena, formats, ", ."));
  return false;
}

/* 0 if it names none. */
static unsigned dialect_named(const char *name) {
  char *end = NULL;
  const unsigned long version = strtoul(name, &end, 10);
  if (string_equal(name, "nvvm"))
    return DIALECT_NVVM;
  return !*end && version >= MODULE_OLDEST && version <= LLVM_VERSION_MAJOR ? (unsigned)version : 0;
}

static bool choose_dialect(Device *device, const char *name) {
  Diags *diags = device->job->diags;
  const unsigned dialect = dialect_named(name);
  if (!dialect)
    diag_misuse(diags, "usage", NULL, "--llvm takes a version from %d to %d, or `nvvm`, not `%s`", MODULE_OLDEST,
                LLVM_VERSION_MAJOR, name);
  else if (device_writes_machine_code(device))
    diag_misuse(diags, "usage", NULL, "--llvm is for .ll and .bc, and has no say in a .%s",
                format_names[device->format]);
  else if (dialect == DIALECT_NVVM && !device_is(device, "nvptx"))
    diag_misuse(diags, "usage", NULL, "libNVVM cannot compile for back end `%s`", device->backend->name)->help =
        "use -b cuda";
  else
    return (device->dialect = dialect);
  return false;
}

bool device_configure(Device *device, const char *llvm, const char *mailbox) {
  Diags *diags = device->job->diags;
  if (mailbox && !string_has_word("global argument", mailbox)) {
    diag_misuse(diags, "usage", NULL, "--mailbox takes `global` or `argument`, not `%s`", mailbox);
    return false;
  }
  if (string_equal(mailbox, "global") && !device->backend->has_variables) {
    diag_misuse(diags, "usage", NULL, "back end `%s` has no global variables, so its mailbox is an argument",
                device->backend->name)
        ->help = "leave out --mailbox";
    return false;
  }
  device->passes_mailbox |= string_equal(mailbox, "argument");
  return !llvm || choose_dialect(device, llvm);
}

bool device_configure_runtime(Device *device, const char *emulate, uint64_t heap) {
  Diags *diags = device->job->diags;
  if (emulate && !string_equal(emulate, type_f64.name))
    diag_misuse(diags, "usage", NULL, "--emulate takes `f64`, not `%s`", emulate)->help =
        "bfloat, fp128 and x86_fp80 need no flag";
  else if (heap && (heap < SMALLEST_HEAP || heap > LARGEST_HEAP))
    diag_misuse(diags, "usage", NULL, "--heap takes from %d to %d bytes", SMALLEST_HEAP, LARGEST_HEAP);
  else if (emulate && strings_contain(device->backend->lacks, emulate))
    emulate_add(device, &type_f64);
  device->heap_size = heap ? heap : device->heap_size;
  return !diags->misused;
}

Device *device_open(Job *job, const Program *program, const foible_target *target, foible_format format) {
  const Backend *backend = program_require_backend(program, target->backend, job->diags);
  if (!backend)
    return NULL;
  const char *protocol = target->protocol ? target->protocol : backend->protocol;
  Device *device = NEW(job->arena, Device);
  *device = (Device){.job = job,
                     .program = program,
                     .backend = backend,
                     .protocol = program_require_protocol(program, protocol ? protocol : "site", job->diags),
                     .format = format,
                     .cpu = target->cpu ? target->cpu : backend->cpu,
                     .features = backend->features,
                     .is_cpu_chosen = target->cpu,
                     .dialect = LLVM_VERSION_MAJOR,
                     .heap_size = USUAL_HEAP,
                     .passes_mailbox = !backend->has_variables};
  device->optimize = device_writes_machine_code(device);
  if (!device->protocol || !target_open(device) || !check_format(device))
    return NULL;
  if (backend->llvm && !device_writes_machine_code(device) && !choose_dialect(device, backend->llvm))
    return NULL;
  device->selection = select_all(program, backend, job->arena, job->diags);
  device->context = module_context(job);
  device->builder = LLVMCreateBuilderInContext(device->context);
  return device;
}

void device_adopt(Device *device, LLVMModuleRef module) {
  device->module = module ? module : LLVMModuleCreateWithNameInContext("foible", device->context);
  if (!module || device->foreign || device->machine) {
    LLVMSetTarget(device->module, device->triple);
    LLVMSetDataLayout(device->module, device->layout);
  }
  device->lowering = device_lowering(device);
}

bool device_prepare(Device *device) {
  const size_t errors = device->job->diags->errors;
  device_use(device, lower_reached(device->lowering));
  if (!device_run_passes(device, "globaldce") || !printf_adapt_all(device))
    return false;
  emulate_for_processor(device);
  instruction_replace_all(device, false);
  if (device_is(device, "nvptx"))
    atomics_order_for_ptx(device);
  EACH (function, device->held)
    LLVMSetLinkage(*function, LLVMInternalLinkage);
  if (device->held.count && !device_run_passes(device, "globaldce"))
    return false;
  heap_define(device);
  if (!flags_settle(device) || !kernel_wrap_entries(device) || !emulate_retype(device))
    return false;
  cast_redirect_all(device);
  const Values unmatched = indirect_choose(device);
  /* Before the throws of calls that no program may make, which are no reason to refuse a barrier. */
  barrier_check(device);
  indirect_throw(device, unmatched);
  if (capability_rejects(device, CONSTRUCT_INDIRECT) && indirect_remove(device) &&
      !device_run_passes(device, "globaldce"))
    return false;
  device->suspected = legal_scan(device);
  if (!barrier_gather(device))
    return false;
  sites_number(device);
  return device->job->diags->errors == errors || device->suspected;
}

/* Hooks may call each other, so this goes on until no call is left. */
static bool define_hooks(Device *device) {
  for (Hook hook = 0; hook < HOOK_COUNT; hook++) {
    LLVMValueRef declared = lower_hook(device->module, hook);
    Impl *impl = device->backend->hooks[hook];
    if (!LLVMGetFirstUse(declared) && !(hook == HOOK_BARRIER && !device->barrier && barrier_is_gathered(device)))
      continue;
    if (!impl) {
      diag_error(device->job->diags, "unsupported", device->backend->place,
                 "back end `%s` has no `%s`, which this code needs", device->backend->name, program_hook_names[hook]);
      return false;
    }
    LLVMValueRef defined = lower_impl(device->lowering, impl);
    if (!defined)
      return false;
    LLVMReplaceAllUsesWith(declared, defined);
    device->barrier = hook == HOOK_BARRIER ? defined : device->barrier;
    hook = (Hook)-1;
  }
  return true;
}

static bool define_runtime(Device *device) {
  LLVMValueRef last = LLVMGetLastFunction(device->module);
  device->lowering = device_lowering(device);
  if (!sites_define_protocol(device) || !define_hooks(device))
    return false;
  sites_silence_after(device, last);
  for (LLVMValueRef added = last; added && (added = LLVMGetNextFunction(added));)
    settings_answer(device->job->arena, &(Settings){device->backend, .cpu = device->cpu}, added);
  edit_inline_after(last);
  device_use(device, lower_reached(device->lowering));
  kernel_define_thread(device);
  barrier_mark_convergent(device);
  return true;
}

/* The markers and hooks that are no longer called. It costs far less than LLVM's pass. */
static void remove_unused(Device *device) {
  for (bool changed = true; changed;) {
    changed = false;
    EACH_FUNCTION (function, device->module)
      if (!LLVMGetFirstUse(function) &&
          (LLVMIsDeclaration(function) || LLVMGetLinkage(function) == LLVMInternalLinkage)) {
        changed |= !LLVMIsDeclaration(function);
        LLVMDeleteFunction(function);
      }
  }
}

bool device_complete(Device *device) {
  const size_t errors = device->job->diags->errors;
  promises_forget_for_throws(device);
  if (!define_runtime(device) || (device_throws_return(device) && !returning_propagate(device)))
    return false;
  EACH (entry, device->entries)
    if (entry->regroups)
      regroup_kernel(device, device_function(device, entry));
  if (!inputs_thread(device))
    return false;
  spaces_place(device);
  kernel_set_conventions(device);
  if (device->optimize || device->suspected || (device->foreign && device->backend->generic)) {
    if (!legalize_module(device))
      return false;
    legal_report(device, device->suspected, legal_scan(device));
    kernel_set_conventions(device);
  } else {
    remove_unused(device);
  }
  if (device->has_reader)
    reader_define(device);
  if (device->job->diags->errors != errors || !dialect_adapt(device))
    return false;
  air_describe(device);
  /* Debug information describes the machine that the module was compiled for. */
  if (device->foreign && device_has_grid(device))
    LLVMStripModuleDebugInfo(device->module);
  return device->job->diags->errors == errors && device_verify(device, "at the end");
}
