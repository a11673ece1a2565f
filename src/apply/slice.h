/* What slice.c and hoist.c share. */
#ifndef FOIBLE_APPLY_SLICE_H
#define FOIBLE_APPLY_SLICE_H

#include "apply/taint.h"

typedef struct {
  Walk *walk;
  Arena *arena;
  Blocks blocks; /* the doomed ones, each before its successors but for loops */
  Table goals;
} Slice;

/* The call that the block ends with, if nothing follows it; or else NULL. */
LLVMValueRef slice_throw_of(LLVMBasicBlockRef block);
/* Puts that throw, without its arguments, in place of the block's terminator. */
void slice_end_with(Walk *walk, LLVMBasicBlockRef block, LLVMValueRef throw);

/* Whether leaving the instruction out could be seen: it, or what it calls, writes outside, waits, or throws. */
bool hoist_has_effect(Walk *walk, LLVMValueRef instruction);
void hoist_throws(Slice *slice);

#endif
