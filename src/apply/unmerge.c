/* The optimiser merges blocks that throw, and passes what differed through phis and selects. A site needs its own type,
 * message and place as constants, so the block is copied for each way into it. */
#include "apply/walk.h"

enum { LARGEST_BLOCK = 32 };

/* A block of what follows from `first`, in which the values that `copies` has are replaced. */
static LLVMBasicBlockRef copy_rest(Walk *walk, LLVMValueRef first, Table copies) {
  LLVMBuilderRef builder = walk->device->builder;
  LLVMBasicBlockRef block = edit_new_block(builder, edit_function_of(first), "");
  EACH_OF (LLVMValueRef, at, first, LLVMGetNextInstruction) {
    if (table_get_at(&copies, at))
      continue;
    LLVMValueRef copy = LLVMInstructionClone(at);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++)
      if (table_get_at(&copies, LLVMGetOperand(at, i)))
        LLVMSetOperand(copy, i, table_get_at(&copies, LLVMGetOperand(at, i)));
    LLVMInsertIntoBuilder(builder, copy);
    table_put_at(&walk->scratch, &copies, at, copy);
  }
  return block;
}

static bool is_choice(LLVMValueRef value) {
  return LLVMIsASelectInst(value) && LLVMIsAGlobalValue(LLVMGetOperand(value, 1)) &&
         LLVMIsAGlobalValue(LLVMGetOperand(value, 2));
}

/* The condition of a choice of symbols that `at` is given, or NULL. */
static LLVMValueRef condition_of(LLVMValueRef at) {
  for (unsigned i = 0; LLVMIsACallInst(at) && i < LLVMGetNumArgOperands(at); i++)
    if (is_choice(LLVMGetOperand(at, i)))
      return LLVMGetOperand(LLVMGetOperand(at, i), 0);
  return NULL;
}

static bool split_selects(Walk *walk, LLVMBasicBlockRef block) {
  LLVMValueRef first = LLVMGetFirstInstruction(block);
  while (first && !condition_of(first))
    first = LLVMGetNextInstruction(first);
  if (!first)
    return false;
  LLVMValueRef condition = condition_of(first);
  const Values users = edit_users(&walk->scratch, condition);
  LLVMBasicBlockRef arms[2];
  for (unsigned i = 0; i < COUNT(arms); i++) {
    Table copies = {0};
    EACH (user, users)
      if (is_choice(*user))
        table_put_at(&walk->scratch, &copies, *user, LLVMGetOperand(*user, i + 1));
    arms[i] = copy_rest(walk, first, copies);
  }
  edit_erase_from(walk->device->builder, first);
  LLVMBuildCondBr(walk->device->builder, condition, arms[0], arms[1]);
  return true;
}

static void split_phis(Walk *walk, LLVMBasicBlockRef block) {
  LLVMValueRef leader = LLVMGetFirstInstruction(block), first = edit_skip_phis(leader);
  for (unsigned i = 0; i < LLVMCountIncoming(leader); i++) {
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(leader, i);
    Table copies = {0};
    for (LLVMValueRef phi = leader; phi != first; phi = LLVMGetNextInstruction(phi))
      for (unsigned j = 0; j < LLVMCountIncoming(phi); j++)
        if (LLVMGetIncomingBlock(phi, j) == from)
          table_put_at(&walk->scratch, &copies, phi, LLVMGetIncomingValue(phi, j));
    LLVMBasicBlockRef own = copy_rest(walk, first, copies);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(from);
    for (unsigned j = 0; j < LLVMGetNumSuccessors(terminator); j++)
      if (LLVMGetSuccessor(terminator, j) == block)
        LLVMSetSuccessor(terminator, j, own);
    split_selects(walk, own);
  }
}

bool unmerge_block(Walk *walk, LLVMBasicBlockRef block) {
  size_t size = 0;
  bool merged = false;
  EACH_IN_BLOCK (at, block)
    if (LLVMIsAPHINode(at))
      merged |= edit_is_pointer(LLVMTypeOf(at)) || LLVMIsAUnreachableInst(LLVMGetNextInstruction(edit_skip_phis(at)));
    else
      size++;
  if (size > LARGEST_BLOCK)
    return false;
  if (merged)
    split_phis(walk, block);
  return merged || split_selects(walk, block);
}
