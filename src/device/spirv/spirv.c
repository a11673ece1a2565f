#include "device/spirv/spirv.h"
#include "device/atomics/atomics.h"
#include "device/spaces/variables.h"

bool spirv_prepare(Device *device) {
  if (!variables_flatten(device, FLATTEN_ALL))
    return false;
  untype_memory(device);
  if (device->backend->avoids[AVOID_ARRAY_FORMATS])
    untype_formats(device);
  atomics_lower(device, &atomics_spirv);
  if (strings_contain(device->backend->rejects, "uniform loops"))
    diverge_loops(device);
  if (!device_run_passes(device, "function(instsimplify,dce)"))
    return false;
  /* Last, since any pass would fold them again. */
  untype_expand_constants(device);
  return device_verify(device, "as it is given to SPIR-V's generator");
}
