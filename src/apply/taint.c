/* A call that is cut leaves its result unknown, and also the memory that it was given. That is told apart by the
 * variable or parameter through which it is reached, so formatting a message does not spoil a kernel's buffers. */
#include "apply/taint.h"

#include "device/steps.h"

/* Whether an instruction names such a symbol. */
static bool names_host_only(Walk *walk, LLVMValueRef user) {
  References references = {0};
  graph_references(&walk->scratch, user, &references);
  EACH (reference, references)
    if (taint_is_host_only(walk, reference->symbol))
      return true;
  return false;
}

/* Worked out only when doomed code asks, since most functions are never called from any. */
bool taint_is_host_only(Walk *walk, LLVMValueRef root) {
  if (LLVMIsDeclaration(root))
    return !string_starts(module_name_of(root), "llvm.") && !legal_provides(walk->device, module_name_of(root));
  ValueSet reached = {0};
  graph_add(&walk->scratch, &reached, root);
  bool found = false;
  for (size_t next = 0; next < reached.list.count && !found; next++) {
    LLVMValueRef value = reached.list.items[next];
    const Symbol *symbol = walk_symbol(walk, value);
    if (symbol->weighed || LLVMIsDeclaration(value)) {
      found = symbol->weighed ? symbol->host_only : !symbol->replacement && taint_is_host_only(walk, value);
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

bool taint_is_lost(const Taint *t, LLVMValueRef value) {
  LLVMValueRef symbol = LLVMIsAConstant(value) ? LLVMIsAGlobalValue(edit_base(value)) : NULL;
  return symbol ? taint_is_host_only(t->walk, symbol) : graph_has(&t->tainted, value);
}

/* Whether all that is done with the address is to load and store through it: at any offset, or only `whole`. */
static bool is_only_accessed(LLVMValueRef pointer, bool whole) {
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer) ||
        string_starts(edit_callee_name(user), "llvm.lifetime."))
      continue;
    if (whole || !(LLVMIsAMemIntrinsic(user) || (edit_base(user) != user && is_only_accessed(user, false))))
      return false;
  }
  return true;
}

/* A variable that is only ever loaded and stored, as unoptimised code has many of. No call can change it. */
static bool is_plain(LLVMValueRef pointer) { return LLVMIsAAllocaInst(pointer) && is_only_accessed(pointer, true); }

LLVMValueRef taint_root(LLVMValueRef pointer) {
  enum { MOST_STEPS = 16 };
  bool loaded = false;
  for (int steps = 0; steps < MOST_STEPS; steps++) {
    pointer = edit_base(pointer);
    if (!LLVMIsALoadInst(pointer))
      return LLVMIsAArgument(pointer) || LLVMIsAConstant(pointer) || (LLVMIsAAllocaInst(pointer) && !loaded) ? pointer
                                                                                                             : NULL;
    LLVMValueRef stored = fold_value_of(pointer);
    loaded |= stored == pointer;
    pointer = stored == pointer ? LLVMGetOperand(pointer, 0) : stored;
  }
  return NULL;
}

bool taint_is_fixed(LLVMValueRef root) {
  return LLVMIsAGlobalVariable(root) ? LLVMIsGlobalConstant(root) : LLVMIsAConstant(root) != NULL;
}

bool taint_is_stale(const Taint *t, LLVMValueRef pointer) {
  if (!edit_is_pointer(LLVMTypeOf(pointer)))
    return false;
  LLVMValueRef root = taint_root(pointer);
  if (!root || graph_has(&t->spoiled, root))
    return true;
  return LLVMIsAAllocaInst(root) && !is_only_accessed(root, false);
}

static bool is_atomic(LLVMValueRef at) { return LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at); }

static bool is_real_call(LLVMValueRef at) { return LLVMIsACallInst(at) && !LLVMIsAIntrinsicInst(at); }

static bool reads_stale(const Taint *t, LLVMValueRef at) {
  if (LLVMIsALoadInst(at) || is_atomic(at))
    return taint_is_stale(t, LLVMGetOperand(at, 0));
  if (LLVMIsAMemCpyInst(at) || LLVMIsAMemMoveInst(at))
    return taint_is_stale(t, LLVMGetOperand(at, 1));
  for (unsigned i = 0; is_real_call(at) && i < LLVMGetNumArgOperands(at); i++)
    if (taint_is_stale(t, LLVMGetOperand(at, i)))
      return true;
  return false;
}

static bool is_tainted(Taint *t, LLVMValueRef at, bool dirty) {
  if (graph_has(&t->tainted, at) || (dirty && reads_stale(t, at)))
    return true;
  for (int i = 0; i < LLVMGetNumOperands(at); i++)
    if (graph_has(&t->tainted, LLVMGetOperand(at, (unsigned)i)))
      return true;
  return legal_rejects(t->walk->device, at) || names_host_only(t->walk, at);
}

bool taint_may_write(LLVMValueRef at, unsigned operand) {
  if (!edit_is_pointer(LLVMTypeOf(LLVMGetOperand(at, operand))))
    return false;
  if (LLVMIsAStoreInst(at))
    return operand == 1;
  if (LLVMIsAMemIntrinsic(at) || is_atomic(at))
    return operand == 0;
  if (!edit_is_call(at) || LLVMIsAIntrinsicInst(at) || operand >= LLVMGetNumArgOperands(at))
    return false;
  /* What follows a format is there to be printed, unless it is a variable for `sscanf` to fill. */
  if (operand >= LLVMCountParamTypes(LLVMGetCalledFunctionType(at)))
    return LLVMIsAAllocaInst(edit_base(LLVMGetOperand(at, operand)));
  LLVMValueRef callee = module_callee(at);
  return !module_has_attribute(at, operand + 1, "readonly") &&
         !(callee && module_has_attribute(callee, operand + 1, "readonly"));
}

/* Records what an instruction that goes would have written. False if no other code can see that. */
static bool spoil(Taint *t, LLVMValueRef at) {
  Arena *arena = &t->walk->scratch;
  if (LLVMIsAStoreInst(at) && is_plain(LLVMGetOperand(at, 1))) {
    graph_add(arena, &t->tainted, LLVMGetOperand(at, 1));
    return false;
  }
  bool spoils = false;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
    LLVMValueRef operand = LLVMGetOperand(at, i), root = taint_may_write(at, i) ? taint_root(operand) : NULL;
    if (!taint_may_write(at, i) || taint_is_fixed(root) ||
        (graph_has(&t->tainted, operand) && !LLVMIsAAllocaInst(root)))
      continue;
    spoils = true;
    if (root)
      graph_add(arena, &t->spoiled, root);
  }
  return spoils;
}

/* Whether a callee writes behind this pointer only its own variables, or the very memory that it was given. */
static bool is_in_sight(LLVMValueRef pointer) {
  LLVMValueRef base = edit_base(fold_value_of(edit_base(pointer)));
  return LLVMIsAAllocaInst(base) || LLVMIsAArgument(base);
}

/* Whether an instruction that goes may have written memory that `spoil` does not record. */
static bool hides_write(Taint *t, LLVMValueRef at) {
  Walk *walk = t->walk;
  for (unsigned i = 0; !is_real_call(at) && i < (unsigned)LLVMGetNumOperands(at); i++)
    if (taint_may_write(at, i) && !taint_root(LLVMGetOperand(at, i)) && !graph_has(&t->tainted, LLVMGetOperand(at, i)))
      return true;
  ValueSet callees = {0};
  if (module_callee(at))
    graph_add(&walk->scratch, &callees, module_callee(at));
  for (size_t next = 0; next < callees.list.count; next++) {
    LLVMValueRef callee = callees.list.items[next];
    if (LLVMIsDeclaration(callee) || walk_is_library(walk, callee))
      continue;
    EACH_INSTRUCTION (inner, callee) {
      if (module_callee(inner))
        graph_add(&walk->scratch, &callees, module_callee(inner));
      for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inner); i++) {
        LLVMValueRef pointer = LLVMGetOperand(inner, i);
        if (!taint_may_write(inner, i) || is_in_sight(pointer))
          continue;
        LLVMValueRef root = taint_root(pointer);
        /* Printing is given constants, and streams that the module only declares. */
        if (!root || !(taint_is_fixed(root) || (LLVMIsAGlobalVariable(root) && LLVMIsDeclaration(root))))
          return true;
      }
    }
  }
  return false;
}

/* A loop might wait for ever for such a write, so no branch of one through this block is trusted. */
static void taint_loop(Taint *t, LLVMBasicBlockRef block) {
  Arena *arena = &t->walk->scratch;
  ValueSet before = {0}, after = {0};
  graph_add_next(arena, &after, block);
  graph_add_successors(arena, &after);
  if (!graph_has(&after, block))
    return;
  graph_add(arena, &before, LLVMBasicBlockAsValue(block));
  graph_add_predecessors(arena, &before);
  EACH (other, after.list)
    if (graph_has(&before, *other))
      graph_add(arena, &t->tainted, LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(*other)));
}

static size_t progress(const Taint *t) { return t->tainted.list.count + t->spoiled.list.count + t->dirty.list.count; }

void taint_spread(Taint *t) {
  Arena *arena = &t->walk->scratch;
  for (size_t before = SIZE_MAX; before != progress(t);) {
    before = progress(t);
    EACH (block, t->blocks) {
      bool dirty = graph_has(&t->dirty, *block);
      EACH_IN_BLOCK (at, *block) {
        if (!is_tainted(t, at, dirty))
          continue;
        graph_add(arena, &t->tainted, at);
        if (dirty && LLVMIsACallInst(at))
          graph_add(arena, &t->dirty, at);
        dirty |= spoil(t, at);
        if (graph_add(arena, &t->weighed, at) && hides_write(t, at))
          taint_loop(t, *block);
      }
      if (dirty)
        graph_add_next(arena, &t->dirty, *block);
    }
  }
}
