/* Intrinsics on scalars, spelled out in instructions that every version of LLVM has. */
#ifndef FOIBLE_LLVM_EXPAND_H
#define FOIBLE_LLVM_EXPAND_H

#include "llvm/edit.h"

/* Builds what a call of an intrinsic gives, without a branch. It may call more basic intrinsics. NULL, with nothing
 * built, if there is no rule for it. */
LLVMValueRef expand_intrinsic(LLVMBuilderRef builder, LLVMValueRef call);
/* The lesser or greater float. Of two zeros -0 is the lesser, and a NaN either wins or loses against a number. */
LLVMValueRef expand_extreme(LLVMBuilderRef builder, LLVMValueRef x, LLVMValueRef y, bool lesser, bool nan_wins);

#endif
