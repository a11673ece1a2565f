/* The rewrites that make a module fit a back end's code generator, by the file that holds each. */
#ifndef FOIBLE_DEVICE_LEGALIZE_LEGALIZE_H
#define FOIBLE_DEVICE_LEGALIZE_LEGALIZE_H

#include "device/target/state.h"

/* legalize.c: optimises the module, and runs the rewrites in their order. False after an error. */
bool legalize_module(Device *device);
/* Of those, the rewrites that leave only types and instructions which the back end has. */
bool legalize_types(Device *device);

/* aggregate.c: structs and arrays are merged, chosen, loaded and stored part by part. */
bool aggregate_split(Device *device);

/* promote.c: intrinsics on integers of odd widths become those of whole widths. */
bool promote_intrinsics(Device *device);

/* widen.c and halves.c: integers of odd widths become the next whole one, and 128-bit ones become pairs. */
LLVMTypeRef widen_type_of(LLVMValueRef value);
bool widen_integers(Device *device);
bool halves_split(Device *device);
/* Halves do not cross calls, so this has each function inlined that takes or gives an i128. */
void halves_inline_passers(Device *device);

/* workarounds.c */
/* Before optimisation. */
void workarounds_inline_nested(Device *device);
void workarounds_inline_ids(Device *device);
void workarounds_expand(Device *device);

/* ptx.c: runs just before code generation. False after an error. */
bool ptx_prepare(Device *device);
/* The version of PTX, times ten, that the module needs without LLVM's knowing; or 0. */
unsigned ptx_least_version(const Device *device);

#endif
