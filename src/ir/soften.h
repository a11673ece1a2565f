/* Floats that a back end computes in software. The library's quirks replace a few basic instructions on them, and any
 * other is first spelled with those. */
#ifndef FOIBLE_IR_SOFTEN_H
#define FOIBLE_IR_SOFTEN_H

#include "script/program/program.h"
#include "llvm/edit.h"

/* Such a float that a value of the type holds, or NULL. */
const Type *soften_type_in(const Backend *backend, LLVMTypeRef type);
/* Such a float that the instruction computes with, or passes to what is only declared. NULL if it only moves them. */
const Type *soften_needed_by(const Backend *backend, LLVMValueRef instruction);
/* The same, or else bf16 for an instruction that computes one: a device that has that type gets some of them wrong. */
const Type *soften_wanted_by(const Backend *backend, LLVMValueRef instruction);
/* Builds what an instruction on scalars gives from more basic ones, without a branch. NULL, with nothing built, if
 * there is no such way. */
LLVMValueRef soften_expand(Arena *arena, LLVMBuilderRef builder, LLVMValueRef instruction);

#endif
