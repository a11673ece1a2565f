#include "device/target/state.h"

#include "device/target/target.h"

#include <llvm-c/Transforms/PassBuilder.h>

#include <stdlib.h>

bool device_is_native(const Device *device, const char *triple) {
  const size_t length = strcspn(device->triple, "-");
  return (strcspn(triple, "-") == length && !strncmp(triple, device->triple, length)) ||
         strings_match(device->backend->accepts, triple);
}

const char *device_dialect_name(const Device *device) {
  return device->dialect == DIALECT_NVVM ? "libNVVM" : arena_printf(device->job->arena, "LLVM %u", device->dialect);
}

/* In place, since lowerings hold it. Any tie was reported when the device was opened. */
void device_select(Device *device) {
  Arena *arena = device->job->arena;
  *device->selection = *select_all(device->program, device->backend, arena, &(Diags){.arena = arena});
}

Lowering *device_lowering(Device *device) {
  LowerOptions options = {.cpu = device->cpu};
  memcpy(options.spaces, device->backend->spaces, sizeof options.spaces);
  if (device->foreign)
    options.spaces[SPACE_DEFAULT] = 0;
  return lower_begin(device->job, device->program, device->selection, device->module, options);
}

void device_use(Device *device, Quirks quirks) {
  EACH (quirk, quirks)
    if (!table_get_at(&device->used_at, *quirk)) {
      table_put_at(device->job->arena, &device->used_at, *quirk, device);
      PUSH(device->job->arena, device->used, *quirk);
    }
}

Values device_entry_functions(const Device *device) {
  Values functions = {0};
  EACH (entry, device->entries)
    PUSH(device->job->arena, functions, device_function(device, entry));
  return functions;
}

bool device_exports_functions(const Device *device) {
  EACH (entry, device->entries)
    if (entry->kind == ENTRY_FUNCTION)
      return true;
  return false;
}

bool device_run_passes(Device *device, const char *pipeline) {
  if (!inline_limit_holds(device))
    return false;
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  /* A grid's lanes are its threads. */
  LLVMPassBuilderOptionsSetLoopVectorization(options, !device_has_grid(device));
  LLVMPassBuilderOptionsSetLoopInterleaving(options, !device_has_grid(device));
  LLVMErrorRef error = LLVMRunPasses(device->module, pipeline, device->machine, options);
  LLVMDisposePassBuilderOptions(options);
  if (error)
    diag_error(device->job->diags, "unsupported", device->backend->place, "LLVM cannot run the passes of `%s`: %s",
               device->backend->name, LLVMGetErrorMessage(error));
  return !error;
}

LLVMValueRef device_call(Device *device, const char *name, LLVMTypeRef result, Values arguments) {
  LLVMTypeRef type = edit_function_type(device->job->arena, result, arguments);
  LLVMValueRef function = LLVMGetOrInsertFunction(device->module, name, strlen(name), type);
  LLVMSetFunctionCallConv(function, target_convention(device->backend->convention));
  return edit_call(device->builder, function, arguments);
}

LLVMValueRef device_call_intrinsic(Device *device, const char *name, LLVMTypeRef result, Values arguments) {
  LLVMTypeRef type = edit_function_type(device->job->arena, result, arguments);
  return edit_call(device->builder, module_intrinsic(device->module, name, type), arguments);
}

LLVMValueRef device_build_marker(Device *device, const Throw *throw) {
  LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(device->context), device->throws.count, false);
  LLVMValueRef marker = LLVMGetNamedFunction(device->module, THROW_PREFIX);
  if (!marker) {
    LLVMTypeRef word = LLVMTypeOf(index);
    marker = LLVMAddFunction(device->module, THROW_PREFIX,
                             LLVMFunctionType(LLVMVoidTypeInContext(device->context), &word, 1, false));
    module_add_attribute(marker, MODULE_FUNCTION_INDEX, "noreturn");
  }
  PUSH(device->job->arena, device->throws, throw);
  return edit_call(device->builder, marker, (Values){&index, 1, 0});
}

const Throw *device_marked_throw(const Device *device, LLVMValueRef marker) {
  LLVMValueRef index = LLVMGetNumArgOperands(marker) ? LLVMIsAConstantInt(LLVMGetOperand(marker, 0)) : NULL;
  return index && LLVMConstIntGetZExtValue(index) < device->throws.count
             ? device->throws.items[LLVMConstIntGetZExtValue(index)]
             : NULL;
}

ValueSet device_throwers(const Device *device) {
  ValueSet throwers = {0};
  EACH_FUNCTION (marker, device->module)
    if (string_starts(module_name_of(marker), THROW_PREFIX))
      for (LLVMUseRef use = LLVMGetFirstUse(marker); use; use = LLVMGetNextUse(use))
        graph_add(device->job->arena, &throwers, edit_function_of(LLVMGetUser(use)));
  return throwers;
}

bool device_verify(Device *device, const char *when) {
  const char *complaint = module_verify(device->job->arena, device->module);
  if (complaint)
    diag_error(device->job->diags, "internal", (Place){0}, "Foible made a module that fails LLVM's verifier %s", when)
        ->detail = complaint;
  return !complaint;
}

void device_forget_effects(const ValueSet *functions) {
  static const char *const promises[] = {"memory", "willreturn", "speculatable", "nosync", NULL};
  EACH (function, functions->list) {
    edit_drop_attributes(*function, MODULE_FUNCTION_INDEX, promises);
    for (LLVMUseRef use = LLVMGetFirstUse(*function); use; use = LLVMGetNextUse(use))
      if (module_callee(LLVMGetUser(use)) == *function)
        edit_drop_attributes(LLVMGetUser(use), MODULE_FUNCTION_INDEX, promises);
  }
}

unsigned device_sm(const Device *device) {
  return device->cpu && string_starts(device->cpu, "sm_") ? (unsigned)strtoul(device->cpu + strlen("sm_"), NULL, 10)
                                                          : 0;
}
