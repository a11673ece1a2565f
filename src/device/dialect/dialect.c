#include "device/dialect/dialect.h"
#include "device/atomics/atomics.h"
#include "device/kernels/kernels.h"
#include "device/legalize/legalize.h"

#include <llvm-c/DebugInfo.h>

enum { ORDERED_PTX = 21 }; /* the version from which NVIDIA's generator heeds each ordering, and reads attributes */

bool dialect_adapt(Device *device) {
  const bool is_air = air_is_used(device), is_older = device_has_older_dialect(device);
  const bool is_older_ptx = device_is(device, "nvptx") && device->dialect < ORDERED_PTX;
  if (!is_older && !device->backend->intrinsics.count && !device->backend->substitutes.count && !is_air)
    return true;
  if (is_older)
    LLVMStripModuleDebugInfo(device->module);
  if (is_older && !limits_check(device))
    return false;
  if (is_older_ptx && device->dialect < 15 && !limits_inline_odd(device))
    return false;
  /* This one adds atomics. */
  if (is_older && device_is(device, "nvptx") && !ptx_prepare(device))
    return false;
  if (!intrinsics_replace(device))
    return false;
  if (is_air || is_older)
    atomics_lower(device, is_air ? &atomics_air : is_older_ptx ? &atomics_older_ptx : &atomics_older);
  if (is_air)
    apple_adapt(device);
  if (is_older_ptx)
    nvvm_for_older(device);
  if (device->dialect == DIALECT_NVVM)
    nvvm_adapt(device);
  if (is_older)
    flags_adapt(device);
  return !is_older || layout_adapt(device);
}
