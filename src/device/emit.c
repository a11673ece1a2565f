/* Output. Code generation runs in a child, since LLVM ends the process on input that a target cannot select. */
#include "device/atomics/atomics.h"
#include "device/device.h"
#include "device/emulate/emulate.h"
#include "device/legalize/legalize.h"
#include "device/print/printer.h"
#include "device/spirv/spirv.h"
#include "device/spirv/validate.h"
#include "device/target/target.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <stdio.h>
#include <unistd.h>

static Bytes bytes_of_buffer(LLVMMemoryBufferRef buffer) {
  return (Bytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

/* ---- IR ---- */

static bool assemble(Device *device, Bytes *output) {
  Job *job = device->job;
  const unsigned version = device->dialect;
  const ToolOutcome outcome = module_assemble(job, version, version < PRINT_FIRST_OPAQUE, *output, output);
  if (outcome == TOOL_MISSING)
    diag_help(job->diags,
              diag_misuse(job->diags, "usage", NULL, "a .bc for %s needs `llvm-as-%u`, which is not installed",
                          device_dialect_name(device), version),
              "install LLVM %u, or write a .ll, which it reads too", version);
  else if (outcome == TOOL_FAILED)
    diag_error(job->diags, "unsupported", (Place){0}, "`llvm-as-%u` does not take the module", version)->detail =
        output->data;
  return outcome == TOOL_DONE;
}

static bool emit_ir(Device *device, Bytes *output) {
  const bool is_text = device->format == FOIBLE_FORMAT_LL;
  if (device_has_older_dialect(device))
    return print_module(device, output) && (is_text || assemble(device, output));
  *output = is_text ? bytes_of(LLVMPrintModuleToString(device->module))
                    : bytes_of_buffer(LLVMWriteBitcodeToMemoryBuffer(device->module));
  return true;
}

bool device_read_back(Device *device) {
  Bytes text;
  if (!device_has_older_dialect(device))
    return true;
  device->module = print_module(device, &text) ? module_parse(device->job, device->context, "(output)", text) : NULL;
  return device->module;
}

/* ---- Machine code ---- */

static void fail_in_child(const char *message) {
  dprintf(STDERR_FILENO, "%s\n", message);
  _exit(1);
}

/* LLVM can report an error here and still return success. */
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *data) {
  (void)data;
  if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
    fail_in_child(LLVMGetDiagInfoDescription(info));
}

/* One version of the target's language. */
typedef struct {
  Device *device;
  const char *triple, *features; /* NULL for the device's own */
} Attempt;

typedef VEC(Attempt) Attempts;

static void generate(const Caller *caller, void *data) {
  const Attempt *attempt = data;
  Device *device = attempt->device;
  LLVMInstallFatalErrorHandler(fail_in_child);
  LLVMContextSetDiagnosticHandler(device->context, on_diagnostic, NULL);
  if (attempt->triple)
    LLVMSetTarget(device->module, device->triple = attempt->triple);
  if (attempt->features)
    device->features = attempt->features;
  if (extension_allow(device) || attempt->triple || attempt->features)
    device->machine = target_make_machine(device);
  const LLVMCodeGenFileType kind =
      device->assembly || device->format == FOIBLE_FORMAT_PTX ? LLVMAssemblyFile : LLVMObjectFile;
  LLVMMemoryBufferRef buffer = NULL;
  char *message = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(device->machine, device->module, kind, &message, &buffer))
    fail_in_child(message);
  child_send(caller, 0, bytes_of_buffer(buffer));
}

/* LLVM writes one version, whatever the module needs, and an old driver takes only early ones. So they are tried from
 * the earliest, unless the back end has chosen. These of PTX are the ones that brought instructions which LLVM uses. */
static Attempts plan_attempts(Device *device) {
  static const unsigned of_ptx[] = {63, 70, 73, 78, 80, 83, 86, 88, 90};
  enum { FIRST_SPIRV = 2, LAST_SPIRV = 6 }; /* LLVM refuses 1.0 and 1.1 for what they do have */
  Arena *arena = device->job->arena;
  const char *triple = LLVMGetTarget(device->module);
  Attempts attempts = {0};
  for (unsigned minor = FIRST_SPIRV; string_starts(triple, "spirv64-") && minor <= LAST_SPIRV; minor++)
    PUSH(arena, attempts, {device, arena_printf(arena, "spirv64v1.%u%s", minor, strchr(triple, '-')), NULL});
  const bool is_ptx = string_starts(triple, "nvptx") && !strstr(device->features, "+ptx");
  const unsigned least = is_ptx ? ptx_least_version(device) : 0;
  const char *before = arena_printf(arena, "%s%s+ptx", device->features, *device->features ? "," : "");
  if (!attempts.count)
    PUSH(arena, attempts, {device, NULL, least ? arena_printf(arena, "%s%u", before, least) : NULL});
  for (size_t i = 0; is_ptx && i < COUNT(of_ptx); i++)
    if (of_ptx[i] > least)
      PUSH(arena, attempts, {device, NULL, arena_printf(arena, "%s%u", before, of_ptx[i])});
  return attempts;
}

/* Gives what went wrong, or NULL. */
static const char *try_generating(Attempt *attempt, Bytes *output, bool *is_invalid) {
  Device *device = attempt->device;
  Arena *arena = device->job->arena;
  /* Inline assembly could read any file with `.incbin`. */
  const Child *child =
      child_run(arena, device->job->caller, generate, attempt, (ChildLimits){.opens_no_files = true}, output);
  *is_invalid = child_state(child) == CHILD_DONE;
  if (child_state(child) != CHILD_DONE)
    return arena_printf(arena, "its code generator %s", child_failure(child));
  *output = extension_strip(device, *output);
  const char *complaint =
      device->format == FOIBLE_FORMAT_SPV && !device->assembly ? validate_spirv(arena, *output) : NULL;
  return complaint ? arena_printf(arena, "SPIRV-Tools says: %s", complaint) : NULL;
}

static bool link_code_object(Job *job, Bytes *output) {
  static const char *const linkers[] = {FOIBLE_LLVM_BIN "/ld.lld", "ld.lld-22", "ld.lld", NULL};
  static const char *const arguments[] = {"-shared", "--no-undefined", "--threads=1", "/dev/stdin", "-o", "-", NULL};
  const ToolOutcome outcome = tool_run(job, linkers, arguments, *output, output);
  if (outcome == TOOL_MISSING)
    diag_help(job->diags, diag_misuse(job->diags, "usage", NULL, "a .hsaco needs `ld.lld`, which is not installed"),
              "install lld, or write a .o and link it elsewhere");
  else if (outcome == TOOL_FAILED)
    diag_error(job->diags, strstr(output->data, "undefined") ? "unresolved" : "unsupported", (Place){0},
               "`ld.lld` cannot link the code object")
        ->detail = output->data;
  return outcome == TOOL_DONE;
}

static bool finish_spirv(Device *device, const Attempt *attempt, Bytes *output) {
  if (attempt->triple)
    *output = validate_lowest(device->job->arena, *output);
  return extension_check(device, validate_needs(device->job->arena, *output));
}

bool device_emit(Device *device, Bytes *output) {
  Job *job = device->job;
  if (!device->assembly && !device_writes_machine_code(device))
    return emit_ir(device, output);
  if (string_starts(LLVMGetTarget(device->module), "spirv") && !spirv_prepare(device))
    return false;
  if (string_starts(LLVMGetTarget(device->module), "nvptx")) {
    if (!ptx_prepare(device))
      return false;
    atomics_scope_for_ptx(device);
  }
  if (string_starts(LLVMGetTarget(device->module), "x86_64"))
    emulate_carry_bfloats(device);
  const Attempts attempts = plan_attempts(device);
  const char *problem = NULL;
  bool is_invalid = false;
  EACH (attempt, attempts) {
    problem = try_generating(attempt, output, &is_invalid);
    if (problem)
      continue;
    if (device->format == FOIBLE_FORMAT_HSACO)
      return link_code_object(job, output);
    return device->format != FOIBLE_FORMAT_SPV || device->assembly || finish_spirv(device, attempt, output);
  }
  Diagnostic *error =
      diag_error(job->diags, "unsupported", (Place){0}, "LLVM %s for %s from this module",
                 is_invalid ? "generates invalid SPIR-V" : "cannot generate code", device->backend->name);
  error->detail = problem;
  error->help = "write a .ll to see what it was given; a quirk with `instruction` can replace an operation";
  return false;
}
