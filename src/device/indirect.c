/* Calls through pointers. A device can point only to functions of the module, so where it has no such calls, each
 * becomes a choice among those of its type whose addresses are taken, and the addresses become numbers. */
#include "device/steps.h"

void indirect_promote(Device *device, LLVMValueRef call, LLVMValueRef target) {
  LLVMBuilderRef builder = device->builder;
  LLVMValueRef after = LLVMGetNextInstruction(call), pointer = LLVMGetCalledValue(call);
  edit_split_before(builder, call);
  LLVMBasicBlockRef head = LLVMGetInsertBlock(builder), join = LLVMGetInstructionParent(after);
  edit_split_before(builder, after);
  LLVMBuildBr(builder, join);
  LLVMBasicBlockRef from[] = {LLVMGetInstructionParent(call), edit_new_block(builder, edit_function_of(call), "")};
  LLVMSetTailCallKind(call, LLVMTailCallKindNone);
  LLVMValueRef results[] = {call, LLVMInstructionClone(call)};
  LLVMSetOperand(results[1], (unsigned)LLVMGetNumOperands(call) - 1, target);
  LLVMInsertIntoBuilder(builder, results[1]);
  LLVMBuildBr(builder, join);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMBuildCondBr(builder,
                  LLVMBuildICmp(builder, LLVMIntEQ, pointer, LLVMConstPointerCast(target, LLVMTypeOf(pointer)), ""),
                  from[1], from[0]);
  if (edit_is_void(LLVMTypeOf(call)))
    return;
  LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, after);
  LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(call), "");
  LLVMReplaceAllUsesWith(call, phi);
  LLVMAddIncoming(phi, results, from, 2);
}

Values indirect_calls(const Device *device) {
  Values calls = {0};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (call, function)
      if (LLVMIsACallInst(call) && !LLVMIsAConstant(LLVMGetCalledValue(call)) &&
          !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        PUSH(device->job->arena, calls, call);
  return calls;
}

static Values targets_of(Arena *arena, Values taken, LLVMValueRef call) {
  Values targets = {0};
  EACH (function, taken)
    if (LLVMGlobalGetValueType(*function) == LLVMGetCalledFunctionType(call))
      PUSH(arena, targets, *function);
  return targets;
}

static void number(Device *device, LLVMValueRef function, size_t number) {
  /* C++ tells a virtual member function from a plain one by the lowest bit. */
  enum { STEP = 16 };
  const Values calls = edit_calls(device->job->arena, function);
  LLVMValueRef word = LLVMConstInt(LLVMInt64TypeInContext(device->context), number * STEP, false);
  const Values users = edit_users(device->job->arena, function);
  EACH (user, users)
    if (LLVMIsAConstantExpr(*user) && LLVMGetConstOpcode(*user) == LLVMAddrSpaceCast)
      LLVMReplaceAllUsesWith(*user, LLVMConstIntToPtr(word, LLVMTypeOf(*user)));
  LLVMReplaceAllUsesWith(function, LLVMConstIntToPtr(word, LLVMTypeOf(function)));
  EACH (call, calls) {
    LLVMSetOperand(*call, (unsigned)LLVMGetNumOperands(*call) - 1, function);
    LLVMSetInstructionCallConv(*call, LLVMGetFunctionCallConv(function));
  }
  /* Inference does not cross calls. */
  if (spaces_has_pointers(LLVMGlobalGetValueType(function)))
    edit_force_inline(function);
}

bool indirect_remove(Device *device) {
  Arena *arena = device->job->arena;
  Values taken = {0};
  EACH_FUNCTION (function, device->module)
    if (edit_address_taken(function)) {
      /* Code outside the module may call it, or it may be outside itself. */
      if (device->linkable || LLVMIsDeclaration(function) || target_is_kernel(function))
        return false;
      PUSH(arena, taken, function);
    }
  EACH (entry, device->entries)
    if (entry->kind == ENTRY_FUNCTION)
      return false;
  const Values calls = taken.count ? indirect_calls(device) : (Values){0};
  EACH (call, calls)
    if (!targets_of(arena, taken, *call).count)
      return false;
  EACH (call, calls) {
    const Values targets = targets_of(arena, taken, *call);
    for (size_t i = 1; i < targets.count; i++)
      indirect_promote(device, *call, targets.items[i]);
    LLVMSetOperand(*call, (unsigned)LLVMGetNumOperands(*call) - 1, targets.items[0]);
  }
  for (size_t i = 0; i < taken.count; i++)
    number(device, taken.items[i], i + 1);
  return taken.count;
}
