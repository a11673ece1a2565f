/* A module's flags, and above all the version of AMD's code object, which decides where a kernel's hidden arguments
 * are. LLVM heeds that flag from version 17 on. Earlier ones write version 4. */
#include "device/dialect/dialect.h"
#include "llvm/bridge.h"

static const char CODE_OBJECT[] = "amdhsa_code_object_version", CODE_OBJECT_BEFORE_19[] = "amdgpu_code_object_version";
enum { FIRST_TO_HEED = 17, FIFTH = 500 };

static void add_flag(const Device *device, const char *name, int64_t value) {
  LLVMAddModuleFlag(device->module, LLVMModuleFlagBehaviorError, name, strlen(name),
                    LLVMValueAsMetadata(device_i32(device, (uint64_t)value)));
}

static void drop_flag(const Device *device, const char *name) {
  const Values flags = edit_named_nodes(device->job->arena, device->module, "llvm.module.flags");
  bridge_drop_flags(device->module);
  EACH (flag, flags)
    if (!string_equal(edit_node_text(device->job->arena, LLVMGetOperand(*flag, 1)), name))
      LLVMAddNamedMetadataOperand(device->module, "llvm.module.flags", *flag);
}

static bool fall_back_to_fourth(Device *device) {
  LLVMValueRef hidden = LLVMGetNamedFunction(device->module, "llvm.amdgcn.implicitarg.ptr");
  const bool reads_fifth = edit_module_flag(device->module, CODE_OBJECT) >= FIFTH && hidden && LLVMGetFirstUse(hidden);
  if (reads_fifth)
    diag_error(device->job->diags, "unsupported", (Place){0},
               "the module reads the hidden arguments of code object version 5, but %s writes version 4",
               device_dialect_name(device))
        ->help = "compile it with -mcode-object-version=4, or give --llvm 17 or later";
  drop_flag(device, CODE_OBJECT);
  return !reads_fifth;
}

bool flags_settle(Device *device) {
  /* IR that is to be linked takes the flags of the module that it goes into. */
  const bool is_whole = !device->linkable || device_writes_machine_code(device);
  const bool is_old_amd = device_is(device, "amdgcn") && device->dialect < FIRST_TO_HEED;
  for (size_t i = device->backend->module_flags.count; is_whole && i-- > 0;) {
    const ModuleFlag flag = device->backend->module_flags.items[i];
    if (!LLVMGetModuleFlag(device->module, flag.name, strlen(flag.name)) &&
        !(is_old_amd && string_equal(flag.name, CODE_OBJECT)))
      add_flag(device, flag.name, flag.value);
  }
  return !is_old_amd || fall_back_to_fourth(device);
}

/* Version 6 came with LLVM 19, and has the hidden arguments of version 5. */
void flags_adapt(Device *device) {
  const int64_t version = edit_module_flag(device->module, CODE_OBJECT);
  if (!version || device->dialect >= 19)
    return;
  drop_flag(device, CODE_OBJECT);
  add_flag(device, CODE_OBJECT_BEFORE_19, version < FIFTH ? version : FIFTH);
}
