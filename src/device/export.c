/* A quirk as a function that other code can link with. */
#include "device/device.h"

static bool check_name(Device *device, const Quirk *quirk, const char *name) {
  Diags *diags = device->job->diags;
  if (!LLVMGetNamedFunction(device->module, name) && !string_starts(name, "llvm.") && !string_starts(name, "foible_"))
    return true;
  Diagnostic *error = diag_error(diags, "ambiguous", quirk->place, "`%s` cannot be lowered as `%s`: that name is taken",
                                 quirk->name, name);
  diag_notes(diags, error, quirk->trace);
  EACH (entry, device->entries)
    if (string_equal(entry->name, name))
      diag_note(diags, error, entry->place, "this definition has it too");
  diag_help(diags, error, "give it a `symbol` of its own; a pattern, or none, names it by its types");
  return false;
}

bool device_export(Device *device, const Quirk *quirk) {
  LLVMValueRef function = lower_device(device->lowering, quirk);
  const char *name = quirk_lowered_name(quirk, device->job->arena);
  if (!function || !check_name(device, quirk, name))
    return false;
  edit_rename(function, name);
  LLVMSetLinkage(function, LLVMExternalLinkage);
  /* C's callers may rely on a narrow result being widened. */
  const Type *result = quirk->signature ? quirk->signature->result : NULL;
  if (result && (result->kind == TYPE_BOOL || result->kind == TYPE_INT) && result->bits < type_i32.bits &&
      !device_has_grid(device))
    module_add_attribute(function, LLVMAttributeReturnIndex, result->is_signed ? "signext" : "zeroext");
  PUSH(device->job->arena, device->entries, {.name = name, .kind = ENTRY_FUNCTION, .place = quirk->place});
  return true;
}
