/* What a device cannot run among some blocks of a function, and all that depends on it. */
#ifndef FOIBLE_APPLY_TAINT_H
#define FOIBLE_APPLY_TAINT_H

#include "apply/walk.h"

typedef struct {
  Walk *walk;
  Blocks blocks;    /* each before its successors but for loops */
  ValueSet tainted; /* instructions that go, plain variables that they would have set, and parameters that are lost */
  ValueSet spoiled; /* the variables and parameters behind which they would have written */
  ValueSet dirty;   /* the blocks and the calls that come after such a write */
  ValueSet weighed; /* the instructions that go and have been searched for writes that `spoiled` cannot name */
} Taint;

/* Whether a function or variable needs what the device lacks. */
bool taint_is_host_only(Walk *walk, LLVMValueRef root);
/* The variable, parameter or constant through which a pointer is reached; NULL if that cannot be told. */
LLVMValueRef taint_root(LLVMValueRef pointer);
/* Whether nothing can be written behind such a root. */
bool taint_is_fixed(LLVMValueRef root);
bool taint_may_write(LLVMValueRef instruction, unsigned operand);

void taint_spread(Taint *taint);
/* Whether the device will not have this operand. */
bool taint_is_lost(const Taint *taint, LLVMValueRef value);
/* Whether memory behind the pointer may lack a write, in code that is dirty. */
bool taint_is_stale(const Taint *taint, LLVMValueRef pointer);

#endif
