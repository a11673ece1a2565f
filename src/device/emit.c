/* Output. Code generation runs in a child, since LLVM ends the process on input that a target cannot select. */
#include "base/file.h"
#include "device/device.h"
#include "device/legalize/legalize.h"
#include "device/spirv/spirv.h"
#include "device/spirv/validate.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char SEE_THE_INPUT[] =
    "write a .ll to see what it was given; a quirk with `instruction` can replace an operation";

static Bytes bytes_of_buffer(LLVMMemoryBufferRef buffer) {
  return (Bytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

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

static void generate(const Caller *caller, void *data) {
  const Device *device = data;
  LLVMInstallFatalErrorHandler(fail_in_child);
  LLVMContextSetDiagnosticHandler(device->context, on_diagnostic, NULL);
  LLVMMemoryBufferRef buffer = NULL;
  char *message = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(extension_allow(device), device->module,
                                          device->assembly || device->format == FOIBLE_FORMAT_PTX ? LLVMAssemblyFile
                                                                                                  : LLVMObjectFile,
                                          &message, &buffer))
    fail_in_child(message);
  child_send(caller, 0, bytes_of_buffer(buffer));
}

/* The files are in memory, so nothing is left behind however the run ends. */
typedef struct {
  int object, linked;
} LinkFiles;

enum { LARGEST_OUTPUT = 1 << 30, PATH_ROOM = 32 };

static void run_linker(const Caller *caller, void *data) {
  (void)caller;
  const LinkFiles *files = data;
  char object[PATH_ROOM];
  snprintf(object, sizeof object, "/proc/%d/fd/%d", (int)getppid(), files->object);
  char linked[PATH_ROOM];
  snprintf(linked, sizeof linked, "/proc/%d/fd/%d", (int)getppid(), files->linked);
  if (!freopen(linked, "wb", stdout))
    fail_in_child("cannot open the linker's output");
  static const char *const linkers[] = {FOIBLE_LLVM_BIN "/ld.lld", "ld.lld-22", "ld.lld"};
  char *const words[] = {"ld.lld", "-shared", "--no-undefined", "--threads=1", object, "-o", "-", NULL};
  pid_t linker = 0;
  for (size_t i = 0; i < COUNT(linkers); i++)
    if (!posix_spawnp(&linker, linkers[i], NULL, NULL, words, environ)) {
      int status = 0;
      if (waitpid(linker, &status, 0) < 0 || status)
        _exit(1);
      return;
    }
  fail_in_child("no linker");
}

static bool link_code_object(Device *device, Bytes *output) {
  Job *job = device->job;
  LinkFiles files = {memfd_create("object", MFD_CLOEXEC), memfd_create("linked", MFD_CLOEXEC)};
  if (files.object < 0 || files.linked < 0 ||
      write(files.object, output->data, output->size) != (ssize_t)output->size) {
    diag_misuse(job->diags, "io", NULL, "cannot make the linker's files");
    return false;
  }
  Bytes reply;
  const Child *child = child_run(job->arena, job->caller, run_linker, &files, (ChildLimits){0}, &reply);
  const int error =
      file_read(job->arena, arena_printf(job->arena, "/proc/self/fd/%d", files.linked), LARGEST_OUTPUT, output);
  close(files.object);
  close(files.linked);
  if (!error && child_state(child) == CHILD_DONE)
    return true;
  const char *said = arena_copy(job->arena, child_output(child).data, child_output(child).size);
  if (string_starts(said, "no linker"))
    diag_help(job->diags, diag_misuse(job->diags, "usage", NULL, "a .hsaco needs `ld.lld`, which is not installed"),
              "install lld, or write a .o and link it elsewhere");
  else
    diag_error(job->diags, strstr(said, "undefined") ? "unresolved" : "unsupported", (Place){0},
               "`ld.lld` cannot link the code object")
        ->detail = said;
  return false;
}

static bool check_spirv(Device *device, Bytes output) {
  const char *complaint = validate_spirv(device->job->arena, output);
  if (!complaint)
    return true;
  Diagnostic *error = diag_error(device->job->diags, "unsupported", (Place){0},
                                 "LLVM generates invalid SPIR-V for %s from this module", device->backend->name);
  error->detail = arena_printf(device->job->arena, "SPIRV-Tools says: %s", complaint);
  diag_help(device->job->diags, error, "%s", SEE_THE_INPUT);
  return false;
}

/* What follows code generation. */
static bool finish(Device *device, Bytes *output) {
  *output = extension_strip(device, *output);
  if (device->format == FOIBLE_FORMAT_HSACO)
    return link_code_object(device, output);
  if (device->format == FOIBLE_FORMAT_SPV && !device->assembly)
    return check_spirv(device, *output);
  return true;
}

bool device_emit(Device *device, Bytes *output) {
  Job *job = device->job;
  if (!device->assembly && (device->format == FOIBLE_FORMAT_LL || device->format == FOIBLE_FORMAT_BC)) {
    *output = device->format == FOIBLE_FORMAT_LL ? bytes_of(LLVMPrintModuleToString(device->module))
                                                 : bytes_of_buffer(LLVMWriteBitcodeToMemoryBuffer(device->module));
    return true;
  }
  if (string_starts(LLVMGetTarget(device->module), "spirv") && !spirv_prepare(device))
    return false;
  if (string_starts(LLVMGetTarget(device->module), "nvptx") && !ptx_prepare(device))
    return false;
  /* Inline assembly could read any file with `.incbin`. */
  const Child *child =
      child_run(job->arena, job->caller, generate, device, (ChildLimits){.opens_no_files = true}, output);
  if (child_state(child) == CHILD_DONE)
    return finish(device, output);
  Diagnostic *error = diag_error(job->diags, "unsupported", (Place){0},
                                 "LLVM cannot generate code for %s from this module", device->backend->name);
  error->detail = arena_printf(job->arena, "its code generator %s", child_failure(child));
  diag_help(job->diags, error, "%s", SEE_THE_INPUT);
  return false;
}
