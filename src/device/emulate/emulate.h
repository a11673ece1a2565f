/* Floats that are computed in software. Once quirks have replaced what computes with one, it is only moved about, and
 * where the back end lacks its type it becomes the integer of its size. */
#ifndef FOIBLE_DEVICE_EMULATE_EMULATE_H
#define FOIBLE_DEVICE_EMULATE_EMULATE_H

#include "device/target/state.h"

/* Has the device's back end compute in software with one more type. */
void emulate_add(Device *device, const Type *type);
/* Adds bf16 for NVIDIA's processors before sm_80, whose fused multiply-add LLVM rounds twice. */
void emulate_for_processor(Device *device);
/* Replaces the module's functions and variables if it has such a type. False after an error. */
bool emulate_retype(Device *device);
/* x86's code generator takes a bfloat from one block to the next as an f32, and rounds it back by a routine that libgcc
 * may lack, or by an instruction that flushes. A half is passed in the same way and left alone, so it carries the bits.
 */
void emulate_carry_bfloats(Device *device);

#endif
