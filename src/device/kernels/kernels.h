/* Entries as the back end launches them. */
#ifndef FOIBLE_DEVICE_KERNELS_KERNELS_H
#define FOIBLE_DEVICE_KERNELS_KERNELS_H

#include "device/target/state.h"

/* kernel.c: gives the entries the signatures and conventions of the back end. */
bool kernel_wrap_entries(Device *device);
LLVMValueRef kernel_build_thread_index(Device *device);
void kernel_set_conventions(Device *device);
void kernel_define_thread(Device *device);

/* heap.c: decides where the heap is, if anything allocates. */
void heap_define(Device *device);

/* inputs.c: false after an error. */
bool inputs_thread(Device *device);
LLVMValueRef inputs_declare_mailbox(Device *device);
/* Builds the vector of what a DEVICE_INPUT function gives for each dimension. */
LLVMValueRef inputs_build_ids(Device *device, LLVMValueRef input);

/* air.c: Metal's kernels are described by metadata. */
#define AIR_FENCE "air.atomic.fence"
/* The attribute of a parameter that such a kernel has gained. It holds the input's name. */
#define AIR_INPUT "foible-input"
bool air_is_used(const Device *device);
bool air_is_described(const Device *device, LLVMValueRef function);
/* That name for a parameter, counted from 0; or NULL. */
const char *air_input_name(Arena *arena, LLVMValueRef kernel, unsigned index);
/* The parameter in which a described kernel already takes this input, or NULL. */
LLVMValueRef air_own_input(const Device *device, LLVMValueRef kernel, const char *name);
void air_describe(Device *device);

#endif
