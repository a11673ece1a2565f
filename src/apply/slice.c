/* Cutting the code that only builds an exception. Once a thread is in a doomed block it will throw, and its effects on
 * the way may differ from the host's; but which throw it comes to should not change, nor its stores be lost for
 * nothing.
 *
 * So first, only what the device cannot run is removed, with all that depends on it. A branch that depends on it
 * skips ahead, towards the throw that the code was building up to, and a helper that needs it gives way to a copy that
 * is cut in the same manner. Then each throw moves back over whatever has no effect outside the function, which takes
 * away the rest of the formatting. */
#include "apply/slice.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_NESTED_HELPERS = 8, MOST_JOINED_BLOCKS = 256 };

/* The throw at the end of the longest way on. Those that building a message can itself come to branch off early. */
typedef struct {
  LLVMValueRef throw;
  size_t distance;
  LLVMBasicBlockRef next; /* on that way; NULL at its end */
} Goal;

LLVMValueRef slice_throw_of(LLVMBasicBlockRef block) {
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
  return LLVMIsAUnreachableInst(terminator) ? LLVMGetPreviousInstruction(terminator) : NULL;
}

static Goal goal_of(const Slice *s, LLVMBasicBlockRef block) {
  Goal goal = {slice_throw_of(block), 0, NULL};
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
    const Goal *next = table_get_at(&s->goals, LLVMGetSuccessor(terminator, i));
    if (next && (!goal.throw || next->distance > goal.distance))
      goal = (Goal){next->throw, next->distance, LLVMGetSuccessor(terminator, i)};
  }
  EACH_IN_BLOCK (at, block)
    goal.distance++;
  return goal;
}

/* A block whose only way on is around a loop gets its goal in a later round. */
static void find_goals(Slice *s) {
  while (s->goals.count < s->blocks.count)
    for (size_t i = s->blocks.count; i-- > 0;) {
      const Goal goal = table_get_at(&s->goals, s->blocks.items[i]) ? (Goal){0} : goal_of(s, s->blocks.items[i]);
      if (goal.throw)
        table_put_at(s->arena, &s->goals, s->blocks.items[i], arena_copy(s->arena, &goal, sizeof goal));
    }
}

/* Builds what stands for a throw without its arguments. A function that nothing defines is still called, so that it is
 * reported. */
static void build_bare(Walk *walk, LLVMValueRef throw) {
  LLVMBuilderRef builder = walk->device->builder;
  LLVMValueRef inner = walk_symbol(walk, module_callee(throw))->last_throw;
  if (inner) {
    catch_inherit(walk, throw, cut_build_marker(walk, cut_site_of(walk, inner)));
  } else if (throw_is_marker(throw)) {
    LLVMInsertIntoBuilder(builder, LLVMInstructionClone(throw));
  } else {
    Values arguments = edit_arguments(&walk->scratch, throw);
    EACH (argument, arguments)
      *argument = LLVMConstNull(LLVMTypeOf(*argument));
    edit_before(builder, edit_call_like(&walk->scratch, builder, throw, NULL, arguments));
  }
}

void slice_end_with(Walk *walk, LLVMBasicBlockRef block, LLVMValueRef throw) {
  LLVMBuilderRef builder = walk->device->builder;
  edit_erase_from(builder, LLVMGetBasicBlockTerminator(block));
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(throw));
  build_bare(walk, throw);
  LLVMPositionBuilderAtEnd(builder, block);
  LLVMBuildUnreachable(builder);
}

static void keep_helpers(const Taint *t, int depth);

/* The blocks whose way on depends on what goes. */
static Blocks find_stranded(const Taint *t) {
  Blocks stranded = {0};
  EACH (block, t->blocks)
    if (graph_has(&t->tainted, slice_throw_of(*block) ? slice_throw_of(*block) : LLVMGetBasicBlockTerminator(*block)))
      PUSH(&t->walk->scratch, stranded, *block);
  return stranded;
}

static Values find_going(const Taint *t) {
  Values going = {0};
  EACH (at, t->tainted.list)
    if (LLVMIsAInstruction(*at) && !LLVMIsAAllocaInst(*at) && !LLVMIsATerminatorInst(*at))
      PUSH(&t->walk->scratch, going, *at);
  return going;
}

/* What is known of an argument of a helper. */
enum { ARGUMENT_WHOLE = 'w', ARGUMENT_STALE = 's', ARGUMENT_LOST = 'l' };

/* A copy of a helper for callers that will throw: where it cannot go on, it returns to them. */
static LLVMValueRef cut_helper(Walk *walk, LLVMValueRef helper, const char *arguments, int depth) {
  LLVMBuilderRef builder = walk->device->builder;
  LLVMValueRef copy = copy_function(walk, helper, false);
  Taint t = {.walk = walk, .blocks = graph_reverse_postorder(&walk->scratch, copy)};
  for (unsigned i = 0; arguments[i]; i++) {
    if (arguments[i] == ARGUMENT_STALE)
      graph_add(&walk->scratch, &t.dirty, LLVMBasicBlockAsValue(LLVMGetEntryBasicBlock(copy)));
    if (arguments[i] != ARGUMENT_WHOLE)
      graph_add(&walk->scratch, arguments[i] == ARGUMENT_LOST ? &t.tainted : &t.spoiled, LLVMGetParam(copy, i));
    if (arguments[i] == ARGUMENT_LOST)
      edit_drop_attributes(copy, i + 1, (const char *[]){"byval", NULL});
  }
  taint_spread(&t);
  keep_helpers(&t, depth + 1);
  const Values going = find_going(&t);
  const Blocks stranded = find_stranded(&t);
  EACH (block, stranded)
    if (slice_throw_of(*block) && walk_symbol(walk, module_callee(slice_throw_of(*block)))->last_throw) {
      slice_end_with(walk, *block, slice_throw_of(*block));
    } else {
      edit_erase_from(builder, LLVMGetBasicBlockTerminator(*block));
      LLVMBuildRetVoid(builder);
    }
  EACH (at, going)
    edit_replace(*at, NULL);
  edit_prune(&walk->scratch, builder, copy);
  cut_note_throws(walk, copy);
  return copy;
}

/* The copy to call in place of a call that goes, or NULL. A language's own library is only building the exception. */
static LLVMValueRef helper_for(const Taint *t, LLVMValueRef call, int depth) {
  Walk *walk = t->walk;
  LLVMValueRef helper = module_callee(call);
  const Symbol *symbol = walk_symbol(walk, helper);
  if (!helper || LLVMIsDeclaration(helper) || !symbol->from_module || !symbol->left || walk->julia ||
      depth == MOST_NESTED_HELPERS || LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(helper) ||
      !copy_is_possible(helper) || walk_is_library(walk, helper))
    return NULL;
  Text key = {.arena = &walk->scratch};
  for (unsigned i = 0; i < LLVMCountParams(helper); i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    text_printf(&key, "%c",
                taint_is_lost(t, argument)                                  ? ARGUMENT_LOST
                : graph_has(&t->dirty, call) && taint_is_stale(t, argument) ? ARGUMENT_STALE
                                                                            : ARGUMENT_WHOLE);
  }
  const char *arguments = text_string(&key), *name = arena_printf(walk->arena, "%p %s", (void *)helper, arguments);
  LLVMValueRef copy = table_get(&walk->copies, name);
  if (!copy)
    table_put(walk->arena, &walk->copies, name, copy = cut_helper(walk, helper, arguments, depth));
  return copy;
}

static void keep_helpers(const Taint *t, int depth) {
  Walk *walk = t->walk;
  EACH (call, t->tainted.list) {
    LLVMValueRef copy = LLVMIsACallInst(*call) ? helper_for(t, *call, depth) : NULL;
    if (!copy)
      continue;
    Values arguments = edit_arguments(&walk->scratch, *call);
    EACH (argument, arguments)
      if (taint_is_lost(t, *argument))
        *argument = LLVMConstNull(LLVMTypeOf(*argument));
    LLVMValueRef made = copy_call(walk, *call, copy, arguments);
    if (!hoist_has_effect(walk, made))
      LLVMInstructionEraseFromParent(made);
  }
}

static const Goal *goal_at(const Slice *s, LLVMBasicBlockRef block) { return table_get_at(&s->goals, block); }

/* The blocks that can follow `from` before `stop` does. */
static ValueSet blocks_between(const Slice *s, LLVMBasicBlockRef from, LLVMBasicBlockRef stop) {
  ValueSet between = {0};
  for (size_t next = 0; from;
       from = next < between.list.count ? LLVMValueAsBasicBlock(between.list.items[next++]) : NULL) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(from);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
      if (LLVMGetSuccessor(terminator, i) != stop)
        graph_add(s->arena, &between, LLVMBasicBlockAsValue(LLVMGetSuccessor(terminator, i)));
  }
  return between;
}

/* A branch that cannot be decided goes to where its ways to the goal meet again, and all between is tainted. */
static LLVMBasicBlockRef find_join(const Slice *s, Taint *t, LLVMBasicBlockRef block) {
  LLVMBasicBlockRef end = LLVMGetInstructionParent(goal_at(s, block)->throw), join = goal_at(s, block)->next;
  ValueSet between = blocks_between(s, block, join);
  for (; graph_has(&between, end); between = blocks_between(s, block, join))
    join = goal_at(s, join)->next;
  EACH (skipped, between.list)
    EACH_IN_BLOCK (at, LLVMValueAsBasicBlock(*skipped))
      if (!LLVMIsAAllocaInst(at))
        graph_add(s->arena, &t->tainted, at);
  for (LLVMValueRef phi = LLVMGetFirstInstruction(join); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
    graph_add(s->arena, &t->tainted, phi);
  return join;
}

/* Spreads the taint, and gives the joins by block. They are sought only where the blocks are few. */
static Table find_joins(const Slice *s, Taint *t) {
  Table joins = {0};
  for (size_t before = SIZE_MAX; before != joins.count;) {
    before = joins.count;
    taint_spread(t);
    const Blocks stranded = s->blocks.count <= MOST_JOINED_BLOCKS ? find_stranded(t) : (Blocks){0};
    EACH (block, stranded)
      if (!slice_throw_of(*block) && !table_get_at(&joins, *block))
        table_put_at(s->arena, &joins, *block, find_join(s, t, *block));
  }
  return joins;
}

static void remove_tainted(Slice *s) {
  LLVMBuilderRef builder = s->walk->device->builder;
  Taint t = {.walk = s->walk, .blocks = s->blocks};
  find_goals(s);
  const Table joins = find_joins(s, &t);
  keep_helpers(&t, 0);
  const Values going = find_going(&t);
  const Blocks stranded = find_stranded(&t);
  EACH (block, stranded)
    if (table_get_at(&joins, *block)) {
      edit_erase_from(builder, LLVMGetBasicBlockTerminator(*block));
      LLVMBuildBr(builder, table_get_at(&joins, *block));
    } else {
      slice_end_with(s->walk, *block, goal_at(s, *block)->throw);
    }
  EACH (at, going)
    edit_replace(*at, NULL);
}

/* The block that follows if this one only checks an operand of `goal`, as in `throw E(a.at(i))`; or else NULL. */
static LLVMBasicBlockRef past_check(const Slice *s, LLVMBasicBlockRef block, LLVMValueRef goal) {
  EACH_IN_BLOCK (at, block)
    if (module_callee(at) && !catch_is_new_exception(at) && taint_is_host_only(s->walk, module_callee(at)))
      return NULL;
  LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block));
  for (unsigned i = 0; branch && LLVMIsConditional(branch) && i < 2; i++) {
    LLVMValueRef throw = slice_throw_of(LLVMGetSuccessor(branch, i));
    LLVMBasicBlockRef next = LLVMGetSuccessor(branch, 1 - i);
    if (throw && throw != goal && !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(next))))
      return next;
  }
  return NULL;
}

/* C++ allocates the exception first, so all from there to the throw that takes it is known to serve nothing else. */
static void skip_exception_objects(Slice *s) {
  EACH (block, s->blocks)
    EACH_IN_BLOCK (at, *block) {
      LLVMValueRef goal = catch_is_new_exception(at) ? table_get_at(&s->walk->thrown_objects, at) : NULL;
      if (!goal)
        continue;
      LLVMBasicBlockRef last = *block;
      for (LLVMBasicBlockRef next; (next = past_check(s, last, goal));)
        last = next;
      if (!slice_throw_of(last))
        slice_end_with(s->walk, last, goal);
      break;
    }
}

void slice_doomed(Walk *walk, LLVMValueRef function, const ValueSet *doomed) {
  Slice s = {.walk = walk, .arena = &walk->scratch};
  bool trivial = true;
  EACH (block, doomed->list)
    trivial &= throw_is_marker(LLVMGetFirstInstruction(LLVMValueAsBasicBlock(*block)));
  if (trivial)
    return;
  const Blocks order = graph_reverse_postorder(s.arena, function);
  EACH (block, order)
    if (graph_has(doomed, *block))
      PUSH(s.arena, s.blocks, *block);
  skip_exception_objects(&s);
  remove_tainted(&s);
  hoist_throws(&s);
  edit_prune(s.arena, walk->device->builder, function);
}
