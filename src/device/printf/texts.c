/* Follows a pointer back through choices, variables, parameters and constant tables. */
#include "device/printf/printf.h"

/* An entry of a table that `llvm.load.relative` reads is the distance from the table to a string. */
static void add_entries(Arena *arena, ValueSet *sources, LLVMValueRef constant) {
  if (edit_is_pointer(LLVMTypeOf(constant)))
    graph_add(arena, sources, constant);
  else if (LLVMIsAConstantExpr(constant))
    add_entries(arena, sources, LLVMGetOperand(constant, 0));
  for (unsigned i = 0; i < edit_element_count(LLVMTypeOf(constant)) && !LLVMIsAConstantDataSequential(constant); i++)
    add_entries(arena, sources, LLVMGetAggregateElement(constant, i));
}

static bool add_loaded(Arena *arena, ValueSet *sources, LLVMValueRef address) {
  LLVMValueRef table = LLVMIsAGlobalVariable(edit_base(address));
  if (table && LLVMIsGlobalConstant(table) && !LLVMIsDeclaration(table) && !LLVMIsExternallyInitialized(table)) {
    add_entries(arena, sources, LLVMGetInitializer(table));
    return true;
  }
  if (!LLVMIsAAllocaInst(address))
    return false;
  const Values users = edit_users(arena, address);
  EACH (user, users)
    if (LLVMIsAStoreInst(*user) && LLVMGetOperand(*user, 0) != address)
      graph_add(arena, sources, LLVMGetOperand(*user, 0));
    else if (!LLVMIsALoadInst(*user) && !string_starts(edit_callee_name(*user), "llvm.lifetime."))
      return false;
  return true;
}

static bool add_passed(Arena *arena, ValueSet *sources, LLVMValueRef param) {
  LLVMValueRef function = LLVMGetParamParent(param);
  if (LLVMGetLinkage(function) != LLVMInternalLinkage || edit_address_taken(function))
    return false;
  unsigned index = 0;
  while (LLVMGetParam(function, index) != param)
    index++;
  const Values calls = edit_calls(arena, function);
  EACH (call, calls) {
    if (index >= LLVMGetNumArgOperands(*call))
      return false;
    graph_add(arena, sources, LLVMGetOperand(*call, index));
  }
  return true;
}

static bool add_returned(Arena *arena, ValueSet *sources, LLVMValueRef function) {
  if (!function || LLVMIsDeclaration(function))
    return false;
  EACH_INSTRUCTION (at, function)
    if (LLVMIsAReturnInst(at) && LLVMGetNumOperands(at))
      graph_add(arena, sources, LLVMGetOperand(at, 0));
  return true;
}

static bool add_sources(Arena *arena, ValueSet *sources, LLVMValueRef value) {
  if (LLVMIsALoadInst(value) || string_starts(edit_callee_name(value), "llvm.load.relative"))
    return add_loaded(arena, sources, LLVMGetOperand(value, 0));
  if (LLVMIsAArgument(value))
    return add_passed(arena, sources, value);
  if (LLVMIsACallInst(value))
    return add_returned(arena, sources, module_callee(value));
  if (!LLVMIsASelectInst(value) && !LLVMIsAPHINode(value))
    return false;
  for (int i = LLVMIsASelectInst(value) != NULL; i < LLVMGetNumOperands(value); i++)
    graph_add(arena, sources, LLVMGetOperand(value, (unsigned)i));
  return true;
}

Values printf_texts_of(Arena *arena, LLVMValueRef pointer) {
  ValueSet sources = {0};
  Values texts = {0};
  graph_add(arena, &sources, pointer);
  for (size_t i = 0; i < sources.list.count; i++) {
    LLVMValueRef value = sources.list.items[i];
    if (LLVMTypeOf(value) != LLVMTypeOf(pointer))
      return (Values){0};
    if (LLVMIsAConstant(value) && (LLVMIsNull(value) || edit_constant_string(value)))
      PUSH(arena, texts, value);
    else if (!LLVMIsUndef(value) && !add_sources(arena, &sources, value))
      return (Values){0};
  }
  return texts;
}
