/* Cutting the code that only builds an exception. Once a thread is in a doomed block it will throw, and its effects on
 * the way may differ from the host's; but which throw it comes to should not change, nor its stores be lost for
 * nothing.
 *
 * So first, only what the device cannot run is removed, with all that depends on it. A branch that depends on it
 * becomes the throw that the code was building up to. Then each throw moves back over whatever has no effect outside
 * the function, which takes away the rest of the formatting. */
#include "apply/walk.h"
#include "device/steps.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
  Walk *walk;
  Arena *arena;
  Blocks blocks;    /* the doomed ones, each before its successors but for loops */
  ValueSet tainted; /* instructions that go, and plain variables that they would have set */
  ValueSet dirty;   /* blocks that begin with memory that such instructions would have set */
  Table goals;
  bool spoils_outside; /* some dirty memory may not be a variable of the function */
} Slice;

static bool names_host_only(Walk *walk, LLVMValueRef user) {
  References references = {0};
  graph_references(&walk->scratch, user, &references);
  EACH (reference, references)
    if (slice_is_host_only(walk, reference->symbol))
      return true;
  return false;
}

/* Worked out only when doomed code asks, since most functions are never called from any. */
bool slice_is_host_only(Walk *walk, LLVMValueRef root) {
  if (LLVMIsDeclaration(root))
    return !string_starts(module_name_of(root), "llvm.") && !legal_provides(walk->device, module_name_of(root));
  ValueSet reached = {0};
  graph_add(&walk->scratch, &reached, root);
  bool found = false;
  for (size_t next = 0; next < reached.list.count && !found; next++) {
    LLVMValueRef value = reached.list.items[next];
    const Symbol *symbol = walk_symbol(walk, value);
    if (symbol->weighed || LLVMIsDeclaration(value)) {
      found = symbol->weighed ? symbol->host_only : !symbol->replacement && slice_is_host_only(walk, value);
      continue;
    }
    References references = {0};
    graph_references(&walk->scratch, value, &references);
    EACH (reference, references)
      graph_add(&walk->scratch, &reached, reference->symbol);
    EACH_OF (LLVMValueRef, at, LLVMIsAFunction(value) ? edit_first(value) : NULL, edit_next)
      found |= legal_rejects(walk->device, at);
  }
  for (size_t i = 0; i < (found ? 1 : reached.list.count); i++) {
    Symbol *symbol = walk_symbol(walk, reached.list.items[i]);
    symbol->weighed = symbol->left;
    symbol->host_only = found;
  }
  return found;
}

/* A variable that is only ever loaded and stored, as unoptimised code has many of. No call can change it. */
static bool is_plain(LLVMValueRef pointer) {
  if (!LLVMIsAAllocaInst(pointer))
    return false;
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsALoadInst(user) && !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer) &&
        !string_starts(edit_callee_name(user), "llvm.lifetime."))
      return false;
  }
  return true;
}

static bool is_from_parameter(LLVMValueRef pointer) { return LLVMIsAArgument(fold_value_of(edit_base(pointer))); }

static bool may_read(LLVMValueRef at) {
  if (LLVMIsALoadInst(at))
    return !is_plain(LLVMGetOperand(at, 0));
  if (!LLVMIsAIntrinsicInst(at))
    return (LLVMIsACallInst(at) && !throw_is_marker(at)) || LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at);
  return LLVMIsAMemCpyInst(at) || LLVMIsAMemMoveInst(at);
}

static bool is_tainted(Slice *s, LLVMValueRef at, bool dirty) {
  const bool apart = !s->spoils_outside && LLVMIsALoadInst(at) && is_from_parameter(LLVMGetOperand(at, 0));
  if (graph_has(&s->tainted, at) || (dirty && may_read(at) && !apart))
    return true;
  for (int i = 0; i < LLVMGetNumOperands(at); i++)
    if (graph_has(&s->tainted, LLVMGetOperand(at, (unsigned)i)))
      return true;
  return legal_rejects(s->walk->device, at) || names_host_only(s->walk, at);
}

/* Whether memory that other code can reach would have been written. */
static bool spoils_memory(Slice *s, LLVMValueRef at) {
  if (LLVMIsAStoreInst(at) && is_plain(LLVMGetOperand(at, 1))) {
    graph_add(s->arena, &s->tainted, LLVMGetOperand(at, 1));
    return false;
  }
  bool spoils = false;
  for (int i = 0; !LLVMIsALoadInst(at) && (may_read(at) || LLVMIsAStoreInst(at) || LLVMIsAMemIntrinsic(at)) &&
                  i < LLVMGetNumOperands(at);
       i++) {
    LLVMValueRef operand = LLVMGetOperand(at, (unsigned)i);
    if (edit_is_pointer(LLVMTypeOf(operand)) && !LLVMIsAConstant(operand) &&
        (!graph_has(&s->tainted, operand) || LLVMIsAAllocaInst(edit_base(operand)))) {
      spoils = true;
      s->spoils_outside |= !LLVMIsAAllocaInst(edit_base(operand));
    }
  }
  return spoils;
}

static void spread_taint(Slice *s) {
  for (size_t before = SIZE_MAX; before != s->tainted.list.count + s->dirty.list.count + s->spoils_outside;) {
    before = s->tainted.list.count + s->dirty.list.count + s->spoils_outside;
    EACH (block, s->blocks) {
      bool dirty = graph_has(&s->dirty, *block);
      EACH_IN_BLOCK (at, *block)
        if (is_tainted(s, at, dirty)) {
          graph_add(s->arena, &s->tainted, at);
          dirty |= spoils_memory(s, at);
        }
      LLVMValueRef terminator = LLVMGetBasicBlockTerminator(*block);
      for (unsigned i = 0; dirty && i < LLVMGetNumSuccessors(terminator); i++)
        graph_add(s->arena, &s->dirty, LLVMBasicBlockAsValue(LLVMGetSuccessor(terminator, i)));
    }
  }
}

/* The throw at the end of the longest way on. Those that building a message can itself come to branch off early. */
typedef struct {
  LLVMValueRef throw;
  size_t distance;
} Goal;

static LLVMValueRef throw_of(LLVMBasicBlockRef block) {
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
  return LLVMGetNumSuccessors(terminator) ? NULL : LLVMGetPreviousInstruction(terminator);
}

static Goal goal_of(const Slice *s, LLVMBasicBlockRef block) {
  Goal goal = {throw_of(block), 0};
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
    const Goal *next = table_get_at(&s->goals, LLVMGetSuccessor(terminator, i));
    if (next && (!goal.throw || next->distance > goal.distance))
      goal = *next;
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
static void build_bare(Slice *s, LLVMValueRef throw) {
  LLVMBuilderRef builder = s->walk->device->builder;
  LLVMValueRef callee = module_callee(throw), inner = walk_symbol(s->walk, callee)->last_throw;
  if (inner) {
    cut_build_marker(s->walk, cut_site_of(s->walk, inner));
  } else if (throw_is_marker(throw)) {
    LLVMInsertIntoBuilder(builder, LLVMInstructionClone(throw));
  } else {
    Values arguments = edit_arguments(s->arena, throw);
    EACH (argument, arguments)
      *argument = LLVMConstNull(LLVMTypeOf(*argument));
    edit_before(builder, edit_call_like(s->arena, builder, throw, NULL, arguments));
  }
}

static void end_with(Slice *s, LLVMBasicBlockRef block, LLVMValueRef throw) {
  LLVMBuilderRef builder = s->walk->device->builder;
  edit_erase_from(builder, LLVMGetBasicBlockTerminator(block));
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(throw));
  build_bare(s, throw);
  LLVMPositionBuilderAtEnd(builder, block);
  LLVMBuildUnreachable(builder);
}

static void remove_tainted(Slice *s) {
  find_goals(s);
  Values going = {0};
  EACH (at, s->tainted.list)
    if (!LLVMIsAAllocaInst(*at) && !LLVMIsATerminatorInst(*at))
      PUSH(s->arena, going, *at);
  Blocks ending = {0};
  EACH (block, s->blocks)
    if (graph_has(&s->tainted, throw_of(*block) ? throw_of(*block) : LLVMGetBasicBlockTerminator(*block)))
      PUSH(s->arena, ending, *block);
  EACH (block, ending)
    end_with(s, *block, ((const Goal *)table_get_at(&s->goals, *block))->throw);
  EACH (at, going)
    edit_replace(*at, NULL);
}

/* The parameters of a callee count as local, since what it is passed is judged at the call. */
static bool is_local(LLVMValueRef pointer, bool in_callee) {
  return LLVMIsAAllocaInst(edit_base(pointer)) || (in_callee && is_from_parameter(pointer));
}

static bool acts_outside(Slice *s, LLVMValueRef at, bool in_callee) {
  if (LLVMIsAStoreInst(at))
    return !is_local(LLVMGetOperand(at, 1), in_callee);
  if (LLVMIsAMemIntrinsic(at))
    return !is_local(LLVMGetOperand(at, 0), in_callee);
  if (!LLVMIsACallInst(at))
    return LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at);
  LLVMValueRef callee = module_callee(at);
  if (!callee || walk_symbol(s->walk, callee)->throws ||
      module_has_attribute(callee, MODULE_FUNCTION_INDEX, "convergent"))
    return true;
  if (LLVMIsDeclaration(callee))
    return !LLVMGetIntrinsicID(callee);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(at); i++) {
    LLVMValueRef base = edit_base(LLVMGetOperand(at, i));
    const bool fixed = LLVMIsAGlobalVariable(base) ? LLVMIsGlobalConstant(base) : LLVMIsAConstant(base) != NULL;
    if (edit_is_pointer(LLVMTypeOf(base)) && !is_local(base, in_callee) && !fixed)
      return true;
  }
  return !walk_symbol(s->walk, callee)->from_module || !walk_symbol(s->walk, callee)->left;
}

/* Whether leaving the instruction out could be seen: it, or what it calls, writes outside, waits, or throws. */
static bool has_effect(Slice *s, LLVMValueRef at) {
  if (acts_outside(s, at, false))
    return true;
  ValueSet callees = {0};
  if (module_callee(at))
    graph_add(s->arena, &callees, module_callee(at));
  for (size_t next = 0; next < callees.list.count; next++)
    EACH_INSTRUCTION (inner, callees.list.items[next]) {
      if (acts_outside(s, inner, true))
        return true;
      if (module_callee(inner))
        graph_add(s->arena, &callees, module_callee(inner));
    }
  return false;
}

static bool same_site(const Slice *s, LLVMValueRef a, LLVMValueRef b) {
  return device_marked_throw(s->walk->device, a) == device_marked_throw(s->walk->device, b);
}

/* Values of `sole`: the marker that a block comes to with no effect on the way, or MIXED. None yet means either. */
#define MIXED(s) ((LLVMValueRef)(s))

static LLVMValueRef sole_after(Slice *s, const Table *sole, LLVMBasicBlockRef block) {
  LLVMValueRef result = throw_of(block), terminator = LLVMGetBasicBlockTerminator(block);
  if (result)
    return throw_is_marker(result) ? result : MIXED(s);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
    LLVMValueRef next = table_get_at(sole, LLVMGetSuccessor(terminator, i));
    if (next == MIXED(s) || (next && result && !same_site(s, next, result)))
      return MIXED(s);
    result = result ? result : next;
  }
  return result;
}

static Table find_sole_sites(Slice *s) {
  Table sole = {0};
  EACH (block, s->blocks)
    EACH_IN_BLOCK (at, *block)
      if (!throw_is_marker(at) && has_effect(s, at))
        table_put_at(s->arena, &sole, *block, MIXED(s));
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = s->blocks.count; i-- > 0;) {
      LLVMValueRef old = table_get_at(&sole, s->blocks.items[i]);
      LLVMValueRef now = old == MIXED(s) ? old : sole_after(s, &sole, s->blocks.items[i]);
      if (now && (!old || (now == MIXED(s) && old != now))) {
        table_put_at(s->arena, &sole, s->blocks.items[i], now);
        changed = true;
      }
    }
  }
  return sole;
}

static void hoist_throws(Slice *s) {
  const Table sole = find_sole_sites(s);
  EACH (block, s->blocks) {
    LLVMValueRef marker = throw_of(*block) ? NULL : sole_after(s, &sole, *block);
    if (marker && marker != MIXED(s))
      end_with(s, *block, marker);
  }
  EACH (block, s->blocks) {
    LLVMValueRef marker = throw_of(*block);
    for (LLVMValueRef at;
         marker && throw_is_marker(marker) && (at = LLVMGetPreviousInstruction(marker)) && !has_effect(s, at);)
      edit_replace(at, NULL);
  }
}

/* C++ allocates the exception first, so all from there to the throw that takes it is known to serve nothing else. */
static void skip_exception_objects(Slice *s) {
  EACH (block, s->blocks)
    EACH_IN_BLOCK (at, *block)
      if (string_equal(edit_callee_name(at), "__cxa_allocate_exception") &&
          table_get_at(&s->walk->thrown_objects, at) && !throw_of(*block)) {
        end_with(s, *block, table_get_at(&s->walk->thrown_objects, at));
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
  spread_taint(&s);
  remove_tainted(&s);
  hoist_throws(&s);
  edit_prune(s.arena, walk->device->builder, function);
}
