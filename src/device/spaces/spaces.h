/* Address spaces for a module that was compiled for a host. Its pointers, in space 0, are flat: they may point
 * anywhere. */
#ifndef FOIBLE_DEVICE_SPACES_SPACES_H
#define FOIBLE_DEVICE_SPACES_SPACES_H

#include "device/target/state.h"

enum {
  SPACES_MOST = 32,
  SPACES_PRIVATE = SPACES_MOST - 1 /* holds a thread's own variables for as long as space 0 is flat */
};

/* flat.c */
static inline unsigned spaces_of_pointer(LLVMValueRef pointer) {
  return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}
bool flat_is_pointer(LLVMValueRef value);
/* The instructions and constants that cast a pointer to a flat one. */
Values flat_casts(const Device *device);

/* flow.c: where flat pointers may point. A set of address spaces has a bit for each. */
typedef struct SpaceFlow SpaceFlow;
SpaceFlow *flow_trace(Device *device);
unsigned flow_spaces(const SpaceFlow *flow, LLVMValueRef value);

/* tags.c: makes flat pointers, which point into the spaces of `sources`, generic on a back end with no space for that.
 * False if it cannot, and then it changes nothing but to mark the instructions that are in the way. */
bool tags_encode(Device *device, const SpaceFlow *flow, unsigned sources);
bool tags_are_refused(LLVMValueRef instruction);

/* spaces.c */
/* Moves variables to the spaces that the back end keeps them in. */
void spaces_place(Device *device);
/* Gives each flat pointer a space, on a back end whose space 0 is not generic. False after an error. */
bool spaces_infer(Device *device);
/* Whether the instruction casts a pointer in a way that the back end cannot. */
bool spaces_is_illegal(const Device *device, LLVMValueRef instruction);

#endif
