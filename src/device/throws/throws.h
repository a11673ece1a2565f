/* What a throw becomes: a report through the protocol, and then the end of its thread. */
#ifndef FOIBLE_DEVICE_THROWS_THROWS_H
#define FOIBLE_DEVICE_THROWS_THROWS_H

#include "device/target/state.h"

/* barrier.c */
/* Marks the kernels that have to regroup, and reports the barriers that are beyond that. */
void barrier_check(Device *device);
/* Brings the barriers of those kernels into the kernels themselves. False after an error. */
bool barrier_gather(Device *device);
bool barrier_is_gathered(const Device *device);
/* Whether it is a call of one of the back end's `group_barriers`, with constant arguments. */
bool barrier_is_of_group(const Device *device, LLVMValueRef instruction);
void barrier_mark_convergent(Device *device);

/* regroup.c: once throws have become returns. */
void regroup_kernel(Device *device, LLVMValueRef kernel);

/* sites.c: markers become calls of the protocol. */
void sites_number(Device *device);
bool sites_define_protocol(Device *device);
/* Makes the markers in the functions after `last` return zero, for code that has no way to report. */
void sites_silence_after(Device *device, LLVMValueRef last);

/* promises.c: drops the attributes that a throw makes untrue, from all that can reach one. */
void promises_forget_for_throws(Device *device);
/* The same for a function, or a call of one, that now returns where it threw. */
void promises_forget_finishing(LLVMValueRef target);

/* returning.c: where a thread stops by returning, passes each throw up to the entries. */
bool returning_propagate(Device *device);
void returning_build_zero(LLVMBuilderRef builder);

#endif
