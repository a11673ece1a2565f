/* Variables as arrays of numbers. The addresses that they start with are stored by code. */
#ifndef FOIBLE_DEVICE_SPACES_VARIABLES_H
#define FOIBLE_DEVICE_SPACES_VARIABLES_H

#include "device/target/state.h"

typedef enum { FLATTEN_ALL, FLATTEN_CYCLES } Flattening;

/* False after an error. */
bool variables_flatten(Device *device, Flattening which);
/* Whether the type is a number of a whole width, an array or vector of such, or one that only the device knows. */
bool variables_is_plain(LLVMTypeRef type);
/* An array of integers with the size of `type`, and no more than that alignment. */
LLVMTypeRef variables_words(const Device *device, LLVMTypeRef type, unsigned alignment);

#endif
