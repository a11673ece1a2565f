#include "llvm/graph.h"

bool graph_add(Arena *arena, ValueSet *set, LLVMValueRef value) {
  void **slot = table_slot(arena, &set->members, (Bytes){(const char *)&value, sizeof(LLVMValueRef)});
  if (*slot)
    return false;
  *slot = value;
  PUSH(arena, set->list, value);
  return true;
}

static void add_operands(Arena *arena, LLVMValueRef user, Reference reference, References *references) {
  for (int i = 0, count = LLVMGetNumOperands(user); i < count; i++) {
    reference.symbol = LLVMGetOperand(user, (unsigned)i);
    if (LLVMIsAGlobalValue(reference.symbol))
      PUSH(arena, *references, reference);
    else if (LLVMIsAConstant(reference.symbol))
      add_operands(arena, reference.symbol, reference, references);
  }
}

void graph_references(Arena *arena, LLVMValueRef user, References *references) {
  if (LLVMIsAInstruction(user))
    add_operands(arena, user, (Reference){.from = edit_function_of(user), .instruction = user}, references);
  else if (!LLVMIsAFunction(user))
    add_operands(arena, user, (Reference){.from = user}, references);
  else
    EACH_INSTRUCTION (instruction, user)
      add_operands(arena, instruction, (Reference){.from = user, .instruction = instruction}, references);
}

Table graph_reach(Arena *arena, Values roots) {
  Table reached = {0};
  References found = {0};
  Values queue = {0};
  EACH (root, roots)
    PUSH(arena, found, {.symbol = *root});
  for (size_t next = 0;; next++) {
    EACH (reference, found)
      if (!table_get_at(&reached, reference->symbol)) {
        table_put_at(arena, &reached, reference->symbol, arena_copy(arena, reference, sizeof *reference));
        PUSH(arena, queue, reference->symbol);
      }
    if (next == queue.count)
      return reached;
    found.count = 0;
    graph_references(arena, queue.items[next], &found);
  }
}

void graph_add_callers(Arena *arena, ValueSet *functions) {
  for (size_t next = 0; next < functions->list.count; next++) {
    LLVMValueRef function = functions->list.items[next];
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
      if (module_callee(LLVMGetUser(use)) == function)
        graph_add(arena, functions, edit_function_of(LLVMGetUser(use)));
  }
}

LLVMValueRef graph_find_recursion(Arena *arena, LLVMModuleRef module) {
  ValueSet entered = {0}, left = {0};
  Values stack = {0}; /* the instruction that each open function has come to */
  EACH_FUNCTION (root, module) {
    if (!LLVMIsDeclaration(root) && graph_add(arena, &entered, root))
      PUSH(arena, stack, edit_first(root));
    while (stack.count) {
      LLVMValueRef at = stack.items[--stack.count], callee = module_callee(at);
      if (edit_next(at))
        PUSH(arena, stack, edit_next(at));
      else
        graph_add(arena, &left, edit_function_of(at));
      if (!callee || LLVMIsDeclaration(callee) || graph_has(&left, callee))
        continue;
      if (!graph_add(arena, &entered, callee))
        return at;
      PUSH(arena, stack, edit_first(callee));
    }
  }
  return NULL;
}

void graph_add_predecessors(Arena *arena, ValueSet *blocks) {
  for (size_t next = 0; next < blocks->list.count; next++)
    for (LLVMUseRef use = LLVMGetFirstUse(blocks->list.items[next]); use; use = LLVMGetNextUse(use))
      if (LLVMIsAInstruction(LLVMGetUser(use)))
        graph_add(arena, blocks, LLVMBasicBlockAsValue(LLVMGetInstructionParent(LLVMGetUser(use))));
}

void graph_add_next(Arena *arena, ValueSet *blocks, LLVMBasicBlockRef block) {
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
    graph_add(arena, blocks, LLVMBasicBlockAsValue(LLVMGetSuccessor(terminator, i)));
}

void graph_add_successors(Arena *arena, ValueSet *blocks) {
  for (size_t next = 0; next < blocks->list.count; next++)
    graph_add_next(arena, blocks, LLVMValueAsBasicBlock(blocks->list.items[next]));
}

Blocks graph_reverse_postorder(Arena *arena, LLVMValueRef function) {
  typedef struct {
    LLVMBasicBlockRef block;
    unsigned next;
  } Frame;
  VEC(Frame) stack = {0};
  ValueSet seen = {0};
  Blocks postorder = {0}, order = {0};
  PUSH(arena, stack, {LLVMGetEntryBasicBlock(function), 0});
  while (stack.count) {
    Frame *top = &stack.items[stack.count - 1];
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(top->block);
    if (top->next == LLVMGetNumSuccessors(terminator)) {
      PUSH(arena, postorder, top->block);
      stack.count--;
      continue;
    }
    LLVMBasicBlockRef successor = LLVMGetSuccessor(terminator, top->next++);
    if (graph_add(arena, &seen, LLVMBasicBlockAsValue(successor)))
      PUSH(arena, stack, {successor, 0});
  }
  while (postorder.count)
    PUSH(arena, order, postorder.items[--postorder.count]);
  return order;
}

bool graph_is_recursive(Arena *arena, LLVMValueRef function) {
  ValueSet callers = {0};
  const Values calls = edit_calls(arena, function);
  EACH (call, calls)
    graph_add(arena, &callers, edit_function_of(*call));
  graph_add_callers(arena, &callers);
  return graph_has(&callers, function);
}
