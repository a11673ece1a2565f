/* LLVM's side of a back end. Only the target in use is initialised, since each costs start-up time. */
#include "device/target/target.h"

#include <llvm-c/Support.h>

#define INITIALIZER(Name, has_parser)                                                                                  \
  static void initialize_##Name(void) {                                                                                \
    LLVMInitialize##Name##TargetInfo();                                                                                \
    LLVMInitialize##Name##Target();                                                                                    \
    LLVMInitialize##Name##TargetMC();                                                                                  \
    LLVMInitialize##Name##AsmPrinter();                                                                                \
    has_parser;                                                                                                        \
  }
INITIALIZER(NVPTX, )
INITIALIZER(AMDGPU, LLVMInitializeAMDGPUAsmParser())
INITIALIZER(SPIRV, )

static void initialize_native(void) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMInitializeNativeAsmParser();
}

static void initialize(const char *triple) {
  (string_starts(triple, "nvptx")    ? initialize_NVPTX
   : string_starts(triple, "amdgcn") ? initialize_AMDGPU
   : string_starts(triple, "spirv")  ? initialize_SPIRV
                                     : initialize_native)();
}

static const struct {
  const char *name;
  LLVMCallConv number;
  bool kernel;
} conventions[] = {{"ptx_kernel", LLVMPTXKernelCallConv, true},
                   {"amdgpu_kernel", LLVMAMDGPUKERNELCallConv, true},
                   {"spir_kernel", LLVMSPIRKERNELCallConv, true},
                   {"spir_func", LLVMSPIRFUNCCallConv, false}};

unsigned target_convention(const char *name) {
  for (size_t i = 0; i < COUNT(conventions); i++)
    if (string_equal(conventions[i].name, name))
      return conventions[i].number;
  return LLVMCCallConv;
}

bool target_is_kernel(LLVMValueRef function) {
  for (size_t i = 0; i < COUNT(conventions); i++)
    if (conventions[i].number == LLVMGetFunctionCallConv(function))
      return conventions[i].kernel;
  return false;
}

void target_set_flags(const Device *device, Strings flags) {
  const char **words = NEW_ARRAY(device->job->arena, const char *, flags.count + 1);
  words[0] = "foible";
  for (size_t i = 0; i < flags.count; i++)
    words[i + 1] = flags.items[i];
  if (flags.count)
    LLVMParseCommandLineOptions((int)flags.count + 1, words, NULL);
}

LLVMTargetMachineRef target_make_machine(const Device *device) {
  LLVMTargetRef target = NULL;
  char *message = NULL;
  if (LLVMGetTargetFromTriple(device->triple, &target, &message)) {
    LLVMDisposeMessage(message);
    return NULL;
  }
  /* Under the small model, the optimiser turns a table of pointers into one of 32-bit distances between symbols, which
   * no GPU's code can hold. Their generators pay the model no other heed. */
  const LLVMCodeModel model = device_has_grid(device) ? LLVMCodeModelMedium : LLVMCodeModelDefault;
  return LLVMCreateTargetMachine(target, device->triple, device->cpu, device->features,
                                 (LLVMCodeGenOptLevel)device->backend->level, LLVMRelocPIC, model);
}

static void try_machine(const Caller *caller, void *device) {
  (void)caller;
  target_make_machine(device);
}

/* LLVM only prints that it does not know a processor, and goes on with its oldest. */
static bool is_known(Device *device) {
  Bytes reply;
  const Child *child =
      child_run(device->job->arena, device->job->caller, try_machine, device, (ChildLimits){0}, &reply);
  return child_state(child) == CHILD_DONE && !child_output(child).size;
}

static bool check_processor(Device *device) {
  if (is_known(device))
    return true;
  diag_help(
      device->job->diags,
      diag_misuse(device->job->diags, "usage", NULL, "LLVM has no processor `%s` for %s", device->cpu, device->triple),
      "`llc -mtriple=%s -mcpu=help` lists those that it has", device->triple);
  return false;
}

bool target_choose(Device *device, const char *cpu, const char *features) {
  if (string_equal(cpu, device->cpu) && string_equal(features, device->features))
    return true;
  device->cpu = cpu;
  device->features = features;
  if (!check_processor(device))
    return false;
  device->machine = target_make_machine(device);
  return true;
}

void target_prefer(Device *device, const char *cpu) {
  Device other = *device;
  other.cpu = cpu;
  if (!is_known(&other))
    return;
  device->cpu = cpu;
  device->machine = target_make_machine(device);
}

bool target_open(Device *device) {
  Arena *arena = device->job->arena;
  const Backend *backend = device->backend;
  const bool native = string_equal(backend->triple, "native");
  device->triple = native ? module_take_string(arena, LLVMGetDefaultTargetTriple()) : backend->triple;
  if (native && string_equal(device->cpu, "native"))
    device->cpu = module_take_string(arena, LLVMGetHostCPUName());
  initialize(device->triple);
  if (!string_equal(device->cpu, backend->cpu) && !check_processor(device))
    return false;
  target_set_flags(device, backend->flags);
  device->machine = target_make_machine(device);
  device->layout = backend->layout ? backend->layout : "";
  if (device->machine)
    device->layout =
        module_take_string(arena, LLVMCopyStringRepOfTargetData(LLVMCreateTargetDataLayout(device->machine)));
  return true;
}
