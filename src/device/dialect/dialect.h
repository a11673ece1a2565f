/* The last steps to IR that other tools read: earlier versions of LLVM, NVIDIA's libNVVM and Apple's compiler. They
 * replace what those lack, and keep the meaning. device/print then leaves out what they merely do not know. */
#ifndef FOIBLE_DEVICE_DIALECT_DIALECT_H
#define FOIBLE_DEVICE_DIALECT_DIALECT_H

#include "device/target/state.h"

/* dialect.c: runs the steps. False after an error. */
bool dialect_adapt(Device *device);

/* intrinsics.c: false after an error. */
bool intrinsics_replace(Device *device);

/* limits.c: each gives false after an error. */
bool limits_check(Device *device);
/* Before LLVM 15, NVIDIA's generator cannot pass an integer of an odd width. */
bool limits_inline_odd(Device *device);

/* layout.c: gives the module the data layout of the reader. False after an error. */
bool layout_adapt(Device *device);

/* flags.c: adds the back end's `module_flags`, before its hooks ask for them. False after an error. */
bool flags_settle(Device *device);
/* Gives them the names and values that the reader knows. */
void flags_adapt(Device *device);

/* nvvm.c */
/* Says in metadata what NVIDIA's generator now reads from attributes, and gives symbols names that PTX has. */
void nvvm_for_older(Device *device);
/* What only libNVVM needs. */
void nvvm_adapt(Device *device);

/* apple.c: what only Apple's compiler needs. */
void apple_adapt(Device *device);

#endif
