/* Which instructions a quirk's `instruction` names. */
#ifndef FOIBLE_IR_INSTRUCTION_H
#define FOIBLE_IR_INSTRUCTION_H

#include "llvm/edit.h"

/* Every opcode that a quirk can name is less than this. */
enum { INSTRUCTION_OPCODES = LLVMFNeg + 1 };

typedef struct {
  const char *name; /* "frem", "fcmp olt", "atomicrmw add" */
  LLVMOpcode opcode;
  unsigned operands;
  unsigned variant; /* the predicate of a comparison, or the operation of an `atomicrmw` */
} Instruction;

/* Of those that are not intrinsics. With no name if there is none. */
Instruction instruction_named(const char *name);
Strings instruction_names(Arena *arena);
static inline bool instruction_is_atomic(LLVMOpcode opcode) {
  return opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg || opcode == LLVMLoad || opcode == LLVMStore;
}
/* An atomic gets the strongest order and scope, so that what stands for it can stand for any. */
LLVMValueRef instruction_build(LLVMBuilderRef builder, Instruction instruction, LLVMValueRef *operands,
                               LLVMTypeRef result);

/* "frem" or "llvm.powi.f32.i32", and the type of a function that would stand for it; NULL for one that none can. */
const char *instruction_describe(Arena *arena, LLVMValueRef instruction, LLVMTypeRef *type);
bool instruction_matches(const char *described, const char *wanted);
bool instruction_fits(Arena *arena, LLVMValueRef instruction, LLVMTypeRef type);
/* The pointer of an atomic comes first. */
Values instruction_operands(Arena *arena, LLVMValueRef instruction);
/* Builds what stands for the instruction: a call of a function that fits it, for each element if it is on vectors. */
LLVMValueRef instruction_build_calls(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function, Values operands,
                                     LLVMTypeRef result);

#endif
