/* Calls through a pointer, and calls by another type than the function's. */
#ifndef FOIBLE_DEVICE_CALLS_CALLS_H
#define FOIBLE_DEVICE_CALLS_CALLS_H

#include "device/target/state.h"

/* cast.c */
/* Whether the call gives all that the function reads, and the function all that is read of the call. */
bool cast_fits(LLVMValueRef call, LLVMValueRef function);
/* Makes a call that fits the function a direct one, by the function's own type, and gives that. */
LLVMValueRef cast_redirect(Device *device, LLVMValueRef call, LLVMValueRef function);
/* Does so for each direct call by another type. */
void cast_redirect_all(Device *device);

/* indirect.c */
Values indirect_calls(const Device *device);
/* Has a call through a pointer first ask whether that points to `target`, and if so call it directly. Gives that
 * direct call. */
LLVMValueRef indirect_promote(Device *device, LLVMValueRef call, LLVMValueRef target);
/* As graph_add_callers, but through pointers too. Gives the calls that may reach one of the functions. */
ValueSet indirect_add_callers(const Device *device, ValueSet *functions);
/* As graph_add_callers, after each call through a pointer that may reach one of them is promoted to it. */
void indirect_promote_callers(Device *device, ValueSet *functions);
/* Promotes each call through a pointer to those functions that the back end could not call so. Gives what is left of
 * the calls, if the back end has none. */
Values indirect_choose(Device *device);
/* Makes throws of what indirect_choose left. */
void indirect_throw(Device *device, Values left);
/* Once no call through a pointer is left, makes numbers of the addresses of functions. False if it changed nothing. */
bool indirect_remove(Device *device);

#endif
