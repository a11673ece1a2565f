/* LLVM's target for a back end, and what that back end can and cannot compile. */
#ifndef FOIBLE_DEVICE_TARGET_TARGET_H
#define FOIBLE_DEVICE_TARGET_TARGET_H

#include "device/target/state.h"

/* target.c */
bool target_open(Device *device);
/* Changes the processor of an open target. */
bool target_choose(Device *device, const char *cpu, const char *features);
/* The same if LLVM knows it, and else nothing. */
void target_prefer(Device *device, const char *cpu);
void target_set_flags(const Device *device, Strings flags);
/* A new machine, under the flags that are set by now. NULL if LLVM has no such target. */
LLVMTargetMachineRef target_make_machine(const Device *device);
/* LLVM's number for a calling convention that a back end names. NULL is C's. */
unsigned target_convention(const char *name);
bool target_is_kernel(LLVMValueRef function);

/* capability.c */
/* What has no type or instruction to name it. A back end lists these in `rejects`. */
#define CONSTRUCT_INDIRECT "indirect calls"
#define CONSTRUCT_THREAD_LOCAL "thread-local variables"
/* Whether the back end lists this intrinsic, type or construct in `rejects`. */
bool capability_rejects(const Device *device, const char *name);
/* Whether the device itself defines this declared symbol. */
bool capability_provides(const Device *device, const char *name);
/* The name of a type that the instruction takes or gives, and that the back end does not have; or NULL. */
const char *capability_missing_from(const Device *device, LLVMValueRef instruction);
/* The type that an atomic instruction, other than a fence, reads or writes. */
LLVMTypeRef capability_atomic_type(LLVMValueRef access);
/* The construct that the instruction is, such as "dynamic allocas", if the back end rejects it; or NULL. */
const char *capability_rejected_construct(const Device *device, LLVMValueRef instruction);
/* Whether the instruction uses an address in the process that compiled it. */
bool capability_uses_host_address(const Device *device, LLVMValueRef instruction);
/* Whether the instruction needs what the back end lacks, whatever is done to it. */
bool capability_rules_out(const Device *device, LLVMValueRef instruction);

/* relayout.c: prepares the module for this data layout, which the caller then gives it. A function that cannot be
 * prepared gets the attribute DEVICE_HOST_LAYOUT. */
void relayout_module(Device *device, LLVMModuleRef module, const char *layout);
/* Likewise for floats of more than 64 bits to become integers, which may be aligned otherwise. */
void relayout_wide_floats(Device *device);

/* inline.c: inference of address spaces does not cross calls, so this forces those of the functions that pass flat
 * pointers inline. If that would make a function large it does nothing, and the pointers become generic. */
void inline_pointer_passers(Device *device, Values functions);
/* False, after an error, if forced inlining would make a function far too large. */
bool inline_limit_holds(Device *device);

#endif
