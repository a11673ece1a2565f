/* Optimises a module, and then rewrites what the back end's code generator cannot take. */
#include "device/legalize/legalize.h"

#include "device/calls/calls.h"
#include "device/quirks/instruction.h"
#include "device/spaces/spaces.h"
#include "device/target/target.h"

static bool optimize(Device *device) {
  /* The optimiser must not invent calls of a C library, or tables in an address space of its own choosing. */
  EACH_FUNCTION (function, device->module)
    if (!LLVMIsDeclaration(function) && (device_has_grid(device) || device->linkable)) {
      edit_set_string(function, "no-builtins", "");
      if (device->backend->avoids[AVOID_JUMP_TABLES])
        edit_set_string(function, "no-jump-tables", "true");
    }
  /* AMD's passes would turn a `printf` that is about to be reported into calls that nobody wrote. */
  LLVMValueRef print = LLVMGetNamedFunction(device->module, "printf");
  if (print && !capability_provides(device, "printf"))
    module_add_attribute(print, MODULE_FUNCTION_INDEX, "nobuiltin");
  if (strings_contain(device->backend->lacks, "i128"))
    halves_inline_passers(device);
  workarounds_inline_nested(device);
  workarounds_inline_ids(device);
  if (!device_verify(device, "before optimisation") || !device_run_passes(device, "default<O2>"))
    return false;
  return !device->backend->passes || device_run_passes(device, device->backend->passes);
}

static bool replace_instructions(Device *device) { return instruction_replace_all(device, true); }

/* No pass here recognises idioms, which would bring back the instructions that are replaced. */
bool legalize_types(Device *device) {
  static const char tidy[] = "always-inline,function(sroa,instsimplify,early-cse,adce),globaldce";
  const bool halves = strings_contain(device->backend->lacks, "i128");
  /* An i80 or an i65 that met a 128-bit integer would keep that from being halved. */
  const bool widens = halves || device->backend->avoids[AVOID_ODD_INTEGERS];
  const bool splits = device->backend->avoids[AVOID_AGGREGATE_VALUES];
  /* The steps for integers do not look into structs, and both promoting and replacing make some. */
  const struct {
    bool (*change)(Device *device);
    bool is_wanted;
  } steps[] = {{promote_intrinsics, widens}, {aggregate_split, splits}, {widen_integers, widens},
               {replace_instructions, true}, {aggregate_split, splits}, {halves_split, halves}};
  for (size_t i = 0; i < COUNT(steps); i++)
    if (steps[i].is_wanted && steps[i].change(device) && !device_run_passes(device, tidy))
      return false;
  return true;
}

/* What the optimiser made, and what is hard to do before it has run. */
static bool rewrite(Device *device) {
  if (capability_rejects(device, CONSTRUCT_INDIRECT) && indirect_remove(device) && !optimize(device))
    return false;
  if (!legalize_types(device) || !spaces_infer(device))
    return false;
  workarounds_expand(device);
  return true;
}

bool legalize_module(Device *device) { return optimize(device) && rewrite(device); }
