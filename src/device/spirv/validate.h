/* SPIR-V is checked against its specification before it is written or run, since LLVM's generator checks nothing. */
#ifndef FOIBLE_DEVICE_SPIRV_VALIDATE_H
#define FOIBLE_DEVICE_SPIRV_VALIDATE_H

#include "base/text.h"

/* What SPIRV-Tools finds wrong with the binary module, or NULL. */
const char *validate_spirv(Arena *arena, Bytes module);
/* A valid module, under the earliest version by whose rules it still is. */
Bytes validate_lowest(Arena *arena, Bytes module);
/* The names of the capabilities and extensions that a valid module declares. */
Strings validate_needs(Arena *arena, Bytes module);

#endif
