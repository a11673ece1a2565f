#include "ir/settings.h"

#include "llvm/bridge.h"

#include <stdlib.h>

/* The setting that the call asks for, or NULL. One of `settings` beats any default. */
static const Setting *asked_by(const Settings *settings, LLVMValueRef call) {
  if (!LLVMIsACallInst(call) || !module_callee(call) || LLVMGetNumArgOperands(call) != 1 ||
      !edit_width(LLVMTypeOf(call)))
    return NULL;
  const char *name = edit_constant_string(LLVMGetOperand(call, 0));
  if (!name)
    return NULL;
  const Setting *found = NULL;
  EACH (setting, settings->backend->settings) {
    const bool is_asked = string_equal(setting->function, edit_callee_name(call)) && string_equal(setting->name, name);
    const bool may_answer = !setting->is_default || (settings->gives_defaults && (!found || found->is_default));
    found = is_asked && may_answer ? setting : found;
  }
  return found;
}

static int64_t value_of(const Settings *settings, const Setting *setting, LLVMModuleRef module) {
  if (!setting->source)
    return setting->value;
  if (string_equal(setting->source, "cpu")) {
    const char *digits = settings->cpu ? strpbrk(settings->cpu, "0123456789") : NULL;
    return digits ? 10 * strtoll(digits, NULL, 10) : 0;
  }
  return edit_module_flag(module, setting->source);
}

/* A builder folds a comparison of constants, and nothing else is touched: a proof must see the code as it is. */
static void fold_tests(LLVMValueRef function) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetValueContext(function));
  EACH_INSTRUCTION (at, function)
    if (LLVMIsAICmpInst(at) && !LLVMGetICmpSameSign(at) && LLVMIsAConstantInt(LLVMGetOperand(at, 0)) &&
        LLVMIsAConstantInt(LLVMGetOperand(at, 1)))
      edit_replace(at,
                   LLVMBuildICmp(builder, LLVMGetICmpPredicate(at), LLVMGetOperand(at, 0), LLVMGetOperand(at, 1), ""));
  LLVMDisposeBuilder(builder);
  EACH_BLOCK (block, function) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsABranchInst(last) && LLVMIsConditional(last) && LLVMIsAConstantInt(LLVMGetCondition(last)))
      bridge_jump(last, LLVMGetSuccessor(last, LLVMIsNull(LLVMGetCondition(last)) ? 1 : 0));
  }
  bridge_prune(function);
}

void settings_answer(Arena *arena, Settings *settings, LLVMValueRef function) {
  bool answered = false;
  if (!settings->backend->settings.count)
    return;
  EACH_INSTRUCTION (at, function) {
    const Setting *setting = asked_by(settings, at);
    if (!setting)
      continue;
    const int64_t value = value_of(settings, setting, LLVMGetGlobalParent(function));
    const char *answer = arena_printf(arena, "%s(%s) = %lld", setting->function, setting->name, (long long)value);
    if (!strings_contain(settings->given, answer))
      PUSH(arena, settings->given, answer);
    edit_replace(at, LLVMConstInt(LLVMTypeOf(at), (uint64_t)value, true));
    answered = true;
  }
  if (answered)
    fold_tests(function);
}
