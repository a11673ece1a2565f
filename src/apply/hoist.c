/* Moving each throw back over whatever has no effect outside the function, which takes away what is left of building
 * its message. */
#include "apply/slice.h"

/* The parameters of a callee count as local, since what it is passed is judged at the call. */
static bool is_local(LLVMValueRef pointer, bool in_callee) {
  return LLVMIsAAllocaInst(edit_base(pointer)) || (in_callee && LLVMIsAArgument(fold_value_of(edit_base(pointer))));
}

static bool acts_outside(Walk *walk, LLVMValueRef at, bool in_callee) {
  if (LLVMIsAStoreInst(at))
    return !is_local(LLVMGetOperand(at, 1), in_callee);
  if (LLVMIsAMemIntrinsic(at))
    return !is_local(LLVMGetOperand(at, 0), in_callee);
  if (!LLVMIsACallInst(at))
    return LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at);
  LLVMValueRef callee = module_callee(at);
  if (!callee || walk_symbol(walk, callee)->throws || module_has_attribute(callee, MODULE_FUNCTION_INDEX, "convergent"))
    return true;
  if (LLVMIsDeclaration(callee))
    return !LLVMGetIntrinsicID(callee);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(at); i++) {
    LLVMValueRef base = edit_base(LLVMGetOperand(at, i));
    if (edit_is_pointer(LLVMTypeOf(base)) && !is_local(base, in_callee) && !taint_is_fixed(base))
      return true;
  }
  return !walk_symbol(walk, callee)->from_module || !walk_symbol(walk, callee)->left;
}

bool hoist_has_effect(Walk *walk, LLVMValueRef at) {
  if (acts_outside(walk, at, false))
    return true;
  ValueSet callees = {0};
  if (module_callee(at))
    graph_add(&walk->scratch, &callees, module_callee(at));
  for (size_t next = 0; next < callees.list.count; next++)
    EACH_INSTRUCTION (inner, callees.list.items[next]) {
      if (acts_outside(walk, inner, true))
        return true;
      if (module_callee(inner))
        graph_add(&walk->scratch, &callees, module_callee(inner));
    }
  return false;
}

static bool same_site(const Slice *s, LLVMValueRef a, LLVMValueRef b) {
  return device_marked_throw(s->walk->device, a) == device_marked_throw(s->walk->device, b);
}

/* Values of `sole`: the marker that a block comes to with no effect on the way, or MIXED. None yet means either. */
#define MIXED(s) ((LLVMValueRef)(s))

static LLVMValueRef sole_after(Slice *s, const Table *sole, LLVMBasicBlockRef block) {
  LLVMValueRef result = slice_throw_of(block), terminator = LLVMGetBasicBlockTerminator(block);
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
      if (!throw_is_marker(at) && hoist_has_effect(s->walk, at))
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

void hoist_throws(Slice *s) {
  const Table sole = find_sole_sites(s);
  EACH (block, s->blocks) {
    LLVMValueRef marker = slice_throw_of(*block) ? NULL : sole_after(s, &sole, *block);
    if (marker && marker != MIXED(s))
      slice_end_with(s->walk, *block, marker);
  }
  EACH (block, s->blocks) {
    LLVMValueRef marker = slice_throw_of(*block);
    for (LLVMValueRef at; marker && throw_is_marker(marker) && (at = LLVMGetPreviousInstruction(marker)) &&
                          !hoist_has_effect(s->walk, at);)
      edit_replace(at, NULL);
  }
}
