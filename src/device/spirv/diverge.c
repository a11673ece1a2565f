/* PoCL 7.1 puts barriers of its own into a loop that it takes all of a group's threads to leave together, and then
 * compiles the kernel wrongly in two ways. It takes a block for one that all threads reach if any one branch to it is
 * such. And where a barrier is conditional and a group is one thread wide, it runs that thread's code twice. So each
 * loop's exit is made to depend on the thread's id, by a test that is always true and that the driver folds later. */
#include "device/spirv/spirv.h"

static LLVMValueRef build_truth(Device *device, LLVMValueRef function) {
  LLVMTypeRef word = LLVMInt64TypeInContext(device->context);
  LLVMValueRef first = edit_first(function), dimension = LLVMConstNull(LLVMInt32TypeInContext(device->context));
  while (LLVMIsAAllocaInst(first))
    first = LLVMGetNextInstruction(first);
  edit_before(device->builder, first);
  LLVMValueRef id = device_call(device, "_Z12get_local_idj", word, (Values){&dimension, 1, 0});
  return LLVMBuildICmp(device->builder, LLVMIntULT, id, LLVMConstInt(word, UINT32_MAX, false), "");
}

/* The blocks of the loop that the edge from `latch` back to `header` closes. */
static ValueSet loop_of(Arena *arena, LLVMBasicBlockRef header, LLVMBasicBlockRef latch) {
  ValueSet loop = {0};
  /* The header is a member but is not listed, so the search stops there. */
  table_put_at(arena, &loop.members, header, header);
  graph_add(arena, &loop, LLVMBasicBlockAsValue(latch));
  graph_add_predecessors(arena, &loop);
  PUSH(arena, loop.list, LLVMBasicBlockAsValue(header));
  return loop;
}

static bool waits(const ValueSet *loop, const ValueSet *waiters) {
  EACH (block, loop->list)
    EACH_IN_BLOCK (at, LLVMValueAsBasicBlock(*block))
      if (graph_has(waiters, module_callee(at)))
        return true;
  return false;
}

static void diverge_exits(Device *device, const ValueSet *loop, LLVMValueRef *truth) {
  EACH (block, loop->list) {
    LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(*block)));
    if (!branch || !LLVMIsConditional(branch))
      continue;
    const bool stays_if_true = graph_has(loop, LLVMGetSuccessor(branch, 0));
    if (stays_if_true == graph_has(loop, LLVMGetSuccessor(branch, 1)))
      continue;
    if (!*truth)
      *truth = build_truth(device, edit_function_of(branch));
    edit_before(device->builder, branch);
    LLVMValueRef leaves = LLVMConstInt(LLVMTypeOf(*truth), !stays_if_true, false);
    LLVMSetCondition(branch, LLVMBuildSelect(device->builder, *truth, LLVMGetCondition(branch), leaves, ""));
  }
}

static void diverge_function(Device *device, LLVMValueRef function, const ValueSet *waiters) {
  Arena scratch = arena_make(device->job->arena->heap);
  const Blocks blocks = graph_reverse_postorder(&scratch, function);
  ValueSet earlier = {0};
  LLVMValueRef truth = NULL;
  EACH (block, blocks) {
    graph_add(&scratch, &earlier, LLVMBasicBlockAsValue(*block));
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(*block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
      if (!graph_has(&earlier, LLVMGetSuccessor(terminator, i)))
        continue;
      const ValueSet loop = loop_of(&scratch, LLVMGetSuccessor(terminator, i), *block);
      /* The threads do leave a loop with a barrier together, and the driver has to know it. */
      if (!waits(&loop, waiters))
        diverge_exits(device, &loop, &truth);
    }
  }
  arena_free(&scratch);
}

void diverge_loops(Device *device) {
  Arena *arena = device->job->arena;
  ValueSet waiters = {0};
  EACH_FUNCTION (function, device->module)
    if (LLVMIsDeclaration(function) && strings_match(device->backend->barriers, module_name_of(function)))
      graph_add(arena, &waiters, function);
  graph_add_callers(arena, &waiters);
  EACH_FUNCTION (function, device->module)
    if (!LLVMIsDeclaration(function))
      diverge_function(device, function, &waiters);
}
