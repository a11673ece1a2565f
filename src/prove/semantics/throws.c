/* Which calls throw, and which code is doomed: sure to end in a throw. What only builds an exception need not be
 * modelled, so a side that gets stuck in doomed code counts as throwing. */
#include "prove/semantics/translate.h"

#include "ir/throw.h"
#include "llvm/edit.h"
#include "llvm/extract.h"

enum { LONGEST_CLEANUP = 1000 };

bool throws_never_returns(LLVMValueRef holder) {
  return module_has_attribute(holder, MODULE_FUNCTION_INDEX, "noreturn");
}

const char *throws_type_of(LLVMValueRef function) {
  const char *name = module_name_of(function);
  if (string_starts(name, THROW_PREFIX))
    return name + strlen(THROW_PREFIX);
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
      if (module_callee(at) && string_starts(module_name_of(module_callee(at)), THROW_PREFIX))
        return throws_type_of(module_callee(at));
  return name;
}

static const char *doom_of(Translator *t, LLVMBasicBlockRef block);

/* The device's own word is not taken for it: a function of its that never returns might spin, or be undefined. */
bool throws_must_show(const Translator *t, LLVMValueRef callee) {
  return t->side == SIDE_DEVICE && callee && !LLVMIsDeclaration(callee);
}

const char *throws_type_at(Translator *t, LLVMValueRef instruction) {
  LLVMValueRef callee = module_callee(instruction);
  if (!callee || (!throws_never_returns(callee) && !throws_never_returns(instruction)))
    return NULL;
  return throws_must_show(t, callee) ? doom_of(t, LLVMGetEntryBasicBlock(callee)) : throws_type_of(callee);
}

/* True also if that takes too long to tell. */
static bool may_return_from(LLVMBasicBlockRef block, unsigned *budget) {
  LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
  if (!*budget || LLVMIsAReturnInst(last))
    return true;
  --*budget;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
    if (may_return_from(LLVMGetSuccessor(last, i), budget))
      return true;
  return false;
}

static bool may_catch(LLVMValueRef instruction) {
  if (!instruction || !LLVMIsAInvokeInst(instruction))
    return false;
  LLVMValueRef pad = LLVMGetFirstInstruction(LLVMGetUnwindDest(instruction));
  while (LLVMIsAPHINode(pad))
    pad = LLVMGetNextInstruction(pad);
  return !LLVMIsALandingPadInst(pad) || LLVMGetNumClauses(pad) > 0 ||
         may_return_from(LLVMGetInstructionParent(pad), &(unsigned){LONGEST_CLEANUP});
}

/* A block that is being asked about counts as not doomed, so no loop is. */
static const char *doom_of(Translator *t, LLVMBasicBlockRef block) {
  const char *doom = table_get_at(&t->dooms, block);
  if (doom)
    return *doom ? doom : NULL;
  table_put_at(t->arena, &t->dooms, block, "");
  LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
  if (may_catch(last))
    return NULL;
  for (LLVMValueRef at = LLVMGetFirstInstruction(block); at && !doom; at = LLVMGetNextInstruction(at))
    doom = throws_type_at(t, at);
  const unsigned successors = LLVMIsAInvokeInst(last) ? 1 : LLVMGetNumSuccessors(last);
  for (unsigned i = 0, count = doom ? 0 : successors; i < count && (doom || !i); i++)
    doom = doom_of(t, LLVMGetSuccessor(last, i));
  if (doom)
    table_put_at(t->arena, &t->dooms, block, arena_strdup(t->arena, doom));
  return doom;
}

static bool may_miss_throw(Translator *t, LLVMValueRef at, Table *seen);

/* Or, on the device, lost in code that cleans up. */
static bool is_caught(Translator *t) {
  for (const Frame *frame = t->frame; frame; frame = frame->caller) {
    const bool cleans_up = t->side == SIDE_DEVICE && frame->at && LLVMIsAInvokeInst(frame->at);
    if (may_catch(frame->at) ||
        (cleans_up && may_miss_throw(t, LLVMGetFirstInstruction(LLVMGetUnwindDest(frame->at)), &(Table){0})))
      return true;
  }
  return false;
}

const char *throws_doom(Translator *t) {
  for (const Frame *frame = is_caught(t) ? NULL : t->frame; frame; frame = frame->caller) {
    const char *doom = frame->at ? doom_of(t, LLVMGetInstructionParent(frame->at)) : NULL;
    if (doom)
      return attribute_forbids_throw(frame) ? NULL : doom;
  }
  return NULL;
}

/* Whether the function may go round in a loop or a recursion, by its own code or that of its callees. */
static bool may_repeat(Translator *t, LLVMValueRef function) {
  const Instructions instructions = extract_instructions(t->arena, function);
  Table begun = {0};
  EACH (at, instructions) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(*at);
    table_put_at(t->arena, &begun, block, block);
    table_put_at(t->arena, &begun, LLVMGetBasicBlockParent(block), block);
    /* Any cycle has an edge to something that was listed earlier. */
    bool goes_back = module_callee(*at) && table_get_at(&begun, module_callee(*at));
    for (unsigned i = 0; LLVMIsATerminatorInst(*at) && i < LLVMGetNumSuccessors(*at); i++)
      goes_back |= table_get_at(&begun, LLVMGetSuccessor(*at, i)) != NULL;
    if (goes_back)
      return true;
  }
  return false;
}

static bool is_no_address(LLVMValueRef pointer) {
  LLVMValueRef base = edit_base(pointer);
  return LLVMIsAConstant(base) && !LLVMIsAGlobalValue(base);
}

/* Whether the instruction may be undefined, as far as that shows without running it. An optimiser that sees so deletes
 * all that leads there, and the throw with it. */
static bool may_be_undefined(LLVMValueRef at) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
  if (opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem) {
    LLVMValueRef divisor = LLVMIsAConstantInt(LLVMGetOperand(at, 1));
    return !divisor || LLVMIsNull(divisor) || divisor == LLVMConstAllOnes(LLVMTypeOf(divisor));
  }
  if (opcode == LLVMUnreachable) {
    LLVMValueRef before = LLVMGetPreviousInstruction(at);
    return !before || !module_callee(before) ||
           !(throws_never_returns(before) || throws_never_returns(module_callee(before)));
  }
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
    LLVMValueRef operand = LLVMGetOperand(at, i);
    const bool is_needed = LLVMIsATerminatorInst(at) || (edit_is_call(at) && LLVMIsPoison(operand));
    if ((is_needed && LLVMIsUndef(operand)) || (edit_accesses(at, i) && is_no_address(operand)))
      return true;
  }
  LLVMValueRef callee = module_callee(at);
  if (callee && (throws_never_returns(at) || throws_never_returns(callee)))
    return attribute_forbids_throw(&(Frame){.function = callee, .call = at});
  return string_equal(edit_callee_name(at), "llvm.assume");
}

static bool may_go_astray(Translator *t, LLVMValueRef at) {
  LLVMValueRef callee = module_callee(at);
  if (!callee || LLVMIsDeclaration(callee))
    return may_be_undefined(at);
  const Instructions instructions = extract_instructions(t->arena, callee);
  EACH (inner, instructions)
    if (may_be_undefined(*inner))
      return true;
  return may_be_undefined(at) || may_repeat(t, callee);
}

/* From `at` on, in doomed code, which has no loop of its own. */
static bool may_miss_throw(Translator *t, LLVMValueRef at, Table *seen) {
  for (; at; at = LLVMGetNextInstruction(at)) {
    if (may_go_astray(t, at))
      return true;
    if (throws_type_at(t, at))
      return false;
    for (unsigned i = 0; LLVMIsATerminatorInst(at) && i < (LLVMIsAInvokeInst(at) ? 1 : LLVMGetNumSuccessors(at)); i++) {
      LLVMBasicBlockRef next = LLVMGetSuccessor(at, i);
      const bool is_new = !table_get_at(seen, next);
      table_put_at(t->arena, seen, next, next);
      if (is_new && may_miss_throw(t, LLVMGetFirstInstruction(next), seen))
        return true;
    }
  }
  return false;
}

const char *throws_unseen_doom(Translator *t) {
  const char *doom = throws_doom(t);
  const Frame *frame = t->frame;
  while (doom && !(frame->at && doom_of(t, LLVMGetInstructionParent(frame->at))))
    frame = frame->caller;
  return doom && t->side == SIDE_DEVICE && may_miss_throw(t, frame->at, &(Table){0}) ? NULL : doom;
}

/* `frame` is that of the call which throws. */
void throws_emit(Translator *t, const Frame *frame, const char *type) {
  if (is_caught(t))
    emit_stuck(t, t->yes, "may catch an exception");
  else if (attribute_forbids_throw(frame))
    emit_undefined(t, t->yes, "throws though it is `willreturn` and `nounwind`");
  else
    emit_stop(t, t->yes, END_THROWS, type);
}
