/* The entries of a back end's `simulate` and `substitutes`, as functions. */
#ifndef FOIBLE_DEVICE_QUIRKS_STAND_IN_H
#define FOIBLE_DEVICE_QUIRKS_STAND_IN_H

#include "device/target/state.h"

/* The one for this name under that version of LLVM, or NULL. */
const StandIn *stand_in_find(StandIns stand_ins, const char *name, unsigned version);
/* NULL if a body cannot have this type, or after an error in it. */
LLVMValueRef stand_in_function(Device *device, const StandIn *stand_in, LLVMTypeRef type);

#endif
