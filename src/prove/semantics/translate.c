/* Walks LLVM functions and builds their flows. Calls are inlined; recursion is inlined as deep as the size allows, and
 * stops as END_BEYOND there. A block is translated when an edge first reaches it, so after all that dominates it. */
#include "prove/semantics/translate.h"

#include "llvm/bridge.h"
#include "llvm/edit.h"
#include "llvm/marker.h"

enum { LARGEST_FLOW = 300000, DEEPEST_RECURSION = 132, DEEPEST_CALLS = 400 };
#define USUAL_LAYOUT "e-i64:64-i128:128" /* for a module that names none */

static Scalars call_function(Translator *t, LLVMValueRef function, LLVMValueRef call, const Scalars *args);

/* ---- Calls ---- */

static bool has_no_effect(const char *name) {
  static const char *const NAMES[] = {"llvm.dbg.", "llvm.donothing", "llvm.sideeffect",
                                      "llvm.experimental.noalias.scope.decl", "llvm.prefetch"};
  for (size_t i = 0; i < COUNT(NAMES); i++)
    if (string_starts(name, NAMES[i]))
      return true;
  return false;
}

static Scalars relax_all(Translator *t, LLVMValueRef instruction, Leaves leaves, Scalars value) {
  Scalars result = {0};
  for (size_t i = 0; i < value.count; i++)
    PUSH(t->arena, result,
         leaves.items[i].kind == LEAF_FLOAT ? arithmetic_relax(t, instruction, leaves.items[i], value.items[i])
                                            : value.items[i]);
  return result;
}

/* An argument that breaks `nnan` or `ninf` spoils the call's result, and nothing else: the callee still gets the value,
 * and stores or throws as it would. An intrinsic has only a result, which its poisoned operands spoil lane by lane. */
static Scalars pass_argument(Translator *t, LLVMValueRef call, unsigned index, Scalar *spoiled) {
  const Leaves leaves = scalar_leaves_of(t, LLVMGetOperand(call, index));
  const Scalars given = attribute_apply(t, call, index + 1, leaves, scalars_of(t, LLVMGetOperand(call, index)));
  const Scalars passed = relax_all(t, call, leaves, given);
  if (!arithmetic_forbids_values(call) || LLVMGetIntrinsicID(module_callee(call)))
    return passed;
  for (size_t i = 0; i < passed.count; i++) {
    if (leaves.items[i].kind != LEAF_FLOAT)
      continue;
    if (passed.count > 1)
      emit_stuck(t, passed.items[i].poison, "breaks `nnan` or `ninf` with a part of an argument");
    *spoiled = scalar_derive(t, spoiled->bits, (Scalar[]){*spoiled, passed.items[i]}, 2);
    passed.items[i].poison = given.items[i].poison;
    passed.items[i].undef = given.items[i].undef;
  }
  return passed;
}

static Scalars translate_call(Translator *t, LLVMValueRef call) {
  LLVMValueRef callee = module_callee(call);
  if (!callee || LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee)) {
    emit_stuck(t, t->yes,
               LLVMIsAInlineAsm(LLVMGetCalledValue(call)) ? "uses inline assembly" : "makes an indirect call");
    return (Scalars){0};
  }
  const char *name = module_name_of(callee);
  if (LLVMGetNumOperandBundles(call) && !(string_equal(name, "llvm.assume") && attribute_assume_bundles(t, call)))
    emit_stuck(t, t->yes, arena_printf(t->arena, "calls `%s` with an operand bundle", name));
  const unsigned count = LLVMGetNumArgOperands(call);
  Scalars *args = NEW_ARRAY(t->arena, Scalars, count);
  Scalar spoiled = scalar_plain(t, t->no);
  for (unsigned i = 0; i < count; i++)
    args[i] = pass_argument(t, call, i, &spoiled);
  if (string_equal(name, "llvm.assume"))
    emit_undefined(t, term_not(scalar_require(t, args[0].items[0], "assumes")), "assumes what is false");
  else if (!t->ended && !memory_lifetime(t, name, call)) {
    const Leaves leaves = scalar_leaves_of(t, call);
    const Scalars result = relax_all(t, call, leaves, call_function(t, callee, call, args));
    EACH (scalar, result) {
      scalar->poison = term_or(scalar->poison, spoiled.poison);
      scalar->undef = term_or(scalar->undef, spoiled.undef);
    }
    return attribute_apply(t, call, LLVMAttributeReturnIndex, leaves, result);
  }
  return (Scalars){0};
}

/* ---- Control ---- */

static size_t block_for(Translator *t, LLVMBasicBlockRef block) {
  Frame *frame = t->frame;
  size_t *index = table_get_at(&frame->blocks, block);
  if (index)
    return *index;
  index = NEW(t->arena, size_t);
  *index = emit_new_block(t);
  table_put_at(t->arena, &frame->blocks, block, index);
  PUSH(t->arena, frame->waiting, block);
  for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
    scalars_bind(t, phi, scalars_registers(t, scalar_leaves_of(t, phi)));
  return *index;
}

/* Ends the block in hand with a jump that sets the target's phis, all at once. */
static void jump(Translator *t, LLVMBasicBlockRef target) {
  LLVMBasicBlockRef from = LLVMGetInstructionParent(t->frame->at);
  VEC(Scalars) incoming = {0};
  for (LLVMValueRef phi = LLVMGetFirstInstruction(target); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != from)
      i++;
    const Scalars value = scalars_of(t, LLVMGetIncomingValue(phi, i));
    PUSH(t->arena, incoming, scalars_copy(t, relax_all(t, phi, scalar_leaves_of(t, phi), value)));
  }
  if (t->ended)
    return;
  const size_t block = block_for(t, target);
  LLVMValueRef phi = LLVMGetFirstInstruction(target);
  EACH (value, incoming) {
    scalars_move(t, scalars_of(t, phi), *value);
    phi = LLVMGetNextInstruction(phi);
  }
  emit_branch(t, NULL, block, 0);
}

/* Goes on in a block for when the condition is false. */
static void jump_if(Translator *t, Term *condition, unsigned arm) {
  LLVMBasicBlockRef target = LLVMGetSuccessor(t->frame->at, arm);
  if (t->ended || term_is(condition, 0))
    return;
  if (term_is(condition, 1)) {
    jump(t, target);
    return;
  }
  const size_t taken = emit_new_block(t);
  const size_t rest = emit_new_block(t);
  emit_branch(t, condition, taken, rest);
  t->flow->blocks.items[taken] = (FlowBlock){.branch = t->frame->at, .arm = arm};
  t->flow->blocks.items[rest] = (FlowBlock){.branch = LLVMIsABranchInst(t->frame->at) ? t->frame->at : NULL, .arm = 1};
  emit_enter(t, taken);
  jump(t, target);
  emit_enter(t, rest);
}

static Term *branch_value(Translator *t, LLVMValueRef value) {
  return scalar_require(t, scalars_of(t, value).items[0], "branches on");
}

static bool translate_control(Translator *t, LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMRet:
    if (LLVMGetNumOperands(instruction))
      scalars_move(t, t->frame->result, scalars_of(t, LLVMGetOperand(instruction, 0)));
    emit_branch(t, NULL, t->frame->exit, 0);
    return true;
  case LLVMBr:
    if (LLVMIsConditional(instruction))
      jump_if(t, branch_value(t, LLVMGetCondition(instruction)), 0);
    jump(t, LLVMGetSuccessor(instruction, LLVMIsConditional(instruction) ? 1 : 0));
    return true;
  case LLVMSwitch: {
    Term *value = branch_value(t, LLVMGetOperand(instruction, 0));
    for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++)
      jump_if(t, term_eq(value, scalars_of(t, LLVMGetSwitchCaseValue(instruction, i)).items[0].bits), i);
    jump(t, LLVMGetSwitchDefaultDest(instruction));
    return true;
  }
  case LLVMUnreachable:
    emit_undefined(t, t->yes, "reaches `unreachable`");
    return true;
  default:
    return false;
  }
}

static bool check_type(Translator *t, LLVMValueRef value) {
  Leaves leaves = {0};
  if (LLVMValueIsBasicBlock(value) || scalar_leaves(t, LLVMTypeOf(value), &leaves))
    return true;
  emit_stuck(t, t->yes,
             arena_printf(t->arena, "uses the type `%s`",
                          module_take_string(t->arena, LLVMPrintTypeToString(LLVMTypeOf(value)))));
  return false;
}

static const char *spelling_of(Translator *t, LLVMValueRef instruction) {
  return arena_printf(t->arena, "uses this form of `%s`", bridge_opcode_name(instruction));
}

/* What a throw is told does not matter, but poison where it is promised a value lets LLVM delete the throw. */
static void check_thrown_values(Translator *t, LLVMValueRef call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef arg = LLVMGetOperand(call, i);
    const bool promised =
        module_has_attribute(call, i + 1, "noundef") || module_has_attribute(module_callee(call), i + 1, "noundef");
    const Scalars value = promised && (!LLVMIsAConstant(arg) || LLVMIsUndef(arg)) ? scalars_of(t, arg) : (Scalars){0};
    EACH (scalar, value)
      scalar_require(t, *scalar, "breaks a `noundef` promise with");
  }
}

static void translate_instruction(Translator *t, LLVMValueRef instruction) {
  const bool calls = LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
  if (throws_type_at(t, instruction) && !throws_must_show(t, module_callee(instruction))) {
    check_thrown_values(t, instruction);
    const Frame call = {.caller = t->frame, .function = module_callee(instruction), .call = instruction};
    throws_emit(t, &call, throws_type_at(t, instruction));
    return;
  }
  promise_check_metadata(t, instruction);
  if (module_callee(instruction) && has_no_effect(module_name_of(module_callee(instruction))) &&
      LLVMIsACallInst(instruction))
    return;
  bool modelled = check_type(t, instruction);
  for (int i = 0; modelled && i < LLVMGetNumOperands(instruction); i++)
    modelled = check_type(t, LLVMGetOperand(instruction, (unsigned)i));
  const bool is_wide = wide_computes(instruction);
  if (!modelled || LLVMIsAPHINode(instruction) || (!is_wide && translate_control(t, instruction)))
    return;
  Scalars result = {0};
  if (is_wide)
    modelled = wide_instruction(t, instruction, &result);
  else if (calls)
    result = attribute_apply_metadata(t, instruction, translate_call(t, instruction));
  else if (arithmetic_instruction(t, instruction, &result))
    result = attribute_apply_metadata(t, instruction, result);
  else
    modelled = aggregate_instruction(t, instruction, &result) || memory_instruction(t, instruction, &result);
  if (!modelled)
    emit_stuck(t, t->yes, spelling_of(t, instruction));
  if (LLVMIsALoadInst(instruction) || LLVMIsABitCastInst(instruction))
    result = wide_spread_poison(t, scalar_leaves_of(t, instruction), result);
  scalars_bind(t, instruction, result);
  if (LLVMIsAInvokeInst(instruction) && !t->ended)
    jump(t, LLVMGetNormalDest(instruction));
}

static void translate_body(Translator *t, Frame *frame, Leaves results) {
  frame->result = scalars_registers(t, results);
  frame->exit = emit_new_block(t);
  emit_branch(t, NULL, block_for(t, LLVMGetEntryBasicBlock(frame->function)), 0);
  while (frame->waiting.count) {
    LLVMBasicBlockRef block = frame->waiting.items[--frame->waiting.count];
    emit_enter(t, block_for(t, block));
    for (frame->at = LLVMGetFirstInstruction(block); frame->at && !t->ended;
         frame->at = LLVMGetNextInstruction(frame->at))
      translate_instruction(t, frame->at);
  }
  frame->at = NULL;
  emit_enter(t, frame->exit);
  memory_leave(t, frame);
}

static bool may_inline(Translator *t, LLVMValueRef function) {
  unsigned repeats = 0;
  unsigned depth = 0;
  for (const Frame *frame = t->frame; frame; frame = frame->caller, depth++)
    repeats += frame->function == function;
  t->recursed |= repeats > t->deepest;
  if (repeats > t->deepest || depth > DEEPEST_CALLS)
    emit_stop(t, t->yes, END_BEYOND, "recurses deeper than can be followed");
  else if (t->size > LARGEST_FLOW)
    emit_stop(t, t->yes, END_STUCK, "is too large with its calls inlined");
  return !t->ended;
}

static Scalars flush_all(Translator *t, Leaves leaves, Scalars value) {
  Scalars result = {0};
  for (size_t i = 0; i < value.count; i++)
    PUSH(t->arena, result, flush_scalar(t, leaves.items[i], value.items[i], t->no));
  return result;
}

/* Those that only move bits about flush nothing. */
static bool call_declared(Translator *t, LLVMValueRef function, Scalars *args, Leaves results, Scalars *result) {
  static const char *const MOVERS[] = {"llvm.fabs.", "llvm.copysign.", "llvm.is.fpclass.", MARKER_CHOSEN};
  const unsigned count = LLVMCountParams(function);
  Leaves *params = NEW_ARRAY(t->arena, Leaves, count);
  bool has_limbs = leaves_have_limbs(results), is_rare = leaves_have_rare(results);
  for (unsigned i = 0; i < count; i++) {
    params[i] = scalar_leaves_of(t, LLVMGetParam(function, i));
    has_limbs |= leaves_have_limbs(params[i]);
    is_rare |= leaves_have_rare(params[i]);
  }
  if (is_rare)
    return !has_limbs && LLVMGetIntrinsicID(function) &&
           rare_intrinsic(t, module_name_of(function) + strlen("llvm."), args, params, count, results, result);
  if (has_limbs)
    return LLVMGetIntrinsicID(function) && count && edit_width(LLVMTypeOf(LLVMGetParam(function, 0))) > WIDEST &&
           wide_intrinsic(t, module_name_of(function) + strlen("llvm."), args, count, results, result);
  bool flushes = t->model->claim->flushes;
  for (size_t i = 0; i < COUNT(MOVERS); i++)
    flushes &= !string_starts(module_name_of(function), MOVERS[i]);
  for (unsigned i = 0; flushes && i < count; i++)
    args[i] = flush_all(t, params[i], args[i]);
  if (!bulk_call(t, function, args, result) && !library_call(t, function, args, count, result))
    return false;
  for (size_t i = 0; flushes && i < result->count; i++)
    result->items[i] = flush_scalar(t, results.items[i], result->items[i],
                                    flush_call_is_rounded(t, module_name_of(function), args, i));
  return true;
}

static Scalars call_function(Translator *t, LLVMValueRef function, LLVMValueRef call, const Scalars *args) {
  if (!may_inline(t, function))
    return (Scalars){0};
  Frame frame = {.caller = t->frame, .function = function, .call = call};
  const unsigned count = LLVMCountParams(function);
  for (unsigned i = 0; i < count; i++)
    EACH (scalar, args[i])
      PUSH(t->arena, frame.args, *scalar);
  t->frame = &frame;
  const unsigned passed = call ? LLVMGetNumArgOperands(call) : count;
  Scalars *given = arena_copy(t->arena, args, passed * sizeof *args);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef param = LLVMGetParam(function, i);
    given[i] = attribute_apply(t, function, i + 1, scalar_leaves_of(t, param), args[i]);
    scalars_bind(t, param, given[i]);
  }
  Leaves results = {0};
  scalar_leaves(t, LLVMGetReturnType(LLVMGlobalGetValueType(function)), &results);
  attribute_check_entry(t, &frame);
  promise_check_entry(t, &frame);
  if (!LLVMIsDeclaration(function))
    translate_body(t, &frame, results);
  else if (throws_never_returns(function))
    throws_emit(t, &frame, throws_type_of(function));
  else if (!unknown_call(t, &frame, given, results, &frame.result) &&
           !call_declared(t, function, given, results, &frame.result))
    emit_stuck(t, t->yes, arena_printf(t->arena, "calls `%s`", module_name_of(function)));
  attribute_check_return(t, &frame);
  const Scalars result = attribute_apply(t, function, LLVMAttributeReturnIndex, results, frame.result);
  t->frame = frame.caller;
  return result;
}

/* ---- Claims ---- */

static Scalars *bind_params(Translator *t, LLVMValueRef function) {
  const Leaves params = t->model->params;
  Scalars *args = NEW_ARRAY(t->arena, Scalars, LLVMCountParams(function));
  t->flow->params = NEW_ARRAY(t->arena, Register, params.count + 1);
  t->flow->noalias = NEW_ARRAY(t->arena, bool, params.count);
  for (size_t i = 0; i < params.count; i++) {
    const Leaf leaf = params.items[i];
    Term *bits = emit_register(t, leaf.kind == LEAF_POINTER ? ADDRESS_BITS : leaf.width);
    t->flow->params[i] = (Register)bits->prim.detail;
    t->flow->noalias[i] = !leaf.global && module_has_attribute(function, leaf.owner + 1, "noalias");
    if (leaf.kind == LEAF_POINTER)
      bits = term_concat(term_constant(t->terms, OBJECT_BITS, i + 1), bits);
    flush_excuse(t, leaf, scalar_plain(t, bits), t->no);
    PUSH(t->arena, t->params, bits);
    if (!leaf.global)
      PUSH(t->arena, args[leaf.owner], scalar_plain(t, bits));
  }
  global_place_all(t);
  return args;
}

static void translate_side(Translator *t, LLVMValueRef function) {
  t->flow = NEW(t->arena, Flow);
  t->terms = NEW(t->arena, Terms);
  t->terms->arena = t->arena;
  t->no = term_bool(t->terms, false);
  t->yes = term_bool(t->terms, true);
  emit_register(t, 1);
  t->flow->registers.items[0].is_constant = true;
  emit_enter(t, emit_new_block(t));
  order_begin(t);
  Leaves leaves = {0};
  scalar_leaves(t, LLVMGetReturnType(LLVMGlobalGetValueType(function)), &leaves);
  const Scalars registers = scalars_registers(t, leaves);
  const Scalars result = call_function(t, function, NULL, bind_params(t, function));
  for (size_t i = 0; !t->ended && i < result.count; i++)
    flush_excuse(t, leaves.items[i], result.items[i], t->no);
  if (!t->ended)
    scalars_move(t, registers, result);
  EACH (scalar, registers)
    PUSH(t->arena, t->flow->results,
         (ResultRegisters){(Register)scalar->bits->prim.detail, (Register)scalar->poison->prim.detail,
                           (Register)scalar->undef->prim.detail});
  t->flow->sees_null |= t->exposes || t->forges;
  order_return(t);
  emit_stop(t, t->yes, END_RETURNS, NULL);
}

/* Goes deeper into recursion for as long as the flow stays small enough. */
static Flow *deepest_flow(const Translator *blank, LLVMValueRef function) {
  Flow *flow = NULL;
  const unsigned most =
      blank->model->claim->unroll > DEEPEST_RECURSION ? blank->model->claim->unroll : DEEPEST_RECURSION;
  for (size_t depth = 2, last_size = 0;;) {
    Translator t = *blank;
    t.deepest = (unsigned)depth;
    translate_side(&t, function);
    if (flow && t.size > LARGEST_FLOW)
      return flow;
    flow = t.flow;
    if (!t.recursed || depth == most || t.size > LARGEST_FLOW / 4)
      return flow;
    depth = last_size && t.size < 2 * last_size && depth == 4 ? most : depth + 2;
    depth = depth > most ? most : depth;
    last_size = t.size;
  }
}

static const char *read_signature(Translator *t, LLVMValueRef function) {
  Model *model = t->model;
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  bool modelled = !LLVMIsFunctionVarArg(type) && scalar_leaves(t, LLVMGetReturnType(type), &model->results);
  for (unsigned i = 0; modelled && i < LLVMCountParams(function); i++) {
    const size_t first = model->params.count;
    modelled = scalar_leaves(t, LLVMTypeOf(LLVMGetParam(function, i)), &model->params);
    for (size_t leaf = first; leaf < model->params.count; leaf++)
      model->params.items[leaf].owner = i;
  }
  if (modelled && model->params.count < FIRST_OWN_OBJECT)
    return NULL;
  return arena_printf(t->arena, "the type `%s` is not modelled",
                      module_take_string(t->arena, LLVMPrintTypeToString(type)));
}

/* False if the sides turned out to use more globals or unknown functions than they were translated with. */
static bool translate_sides(Translator t) {
  Model *model = t.model;
  const Claim *claim = model->claim;
  const char *const names[SIDE_COUNT] = {claim->host, claim->device, claim->assume};
  const size_t calls = model->calls.count;
  t.globals = NEW(t.arena, Table);
  t.promises = NEW(t.arena, Table);
  t.new_globals = NEW(t.arena, Leaves);
  model->objects.count = 0;
  for (t.side = 0; t.side < SIDE_COUNT; t.side++)
    model->flows[t.side] = names[t.side] ? deepest_flow(&t, LLVMGetNamedFunction(claim->module, names[t.side])) : NULL;
  EACH (leaf, *t.new_globals)
    PUSH(t.arena, model->params, *leaf);
  return !t.new_globals->count && calls == model->calls.count;
}

const char *model_build(Arena *arena, const Claim *claim, Model *model) {
  *model = (Model){.claim = claim};
  const char *layout = LLVMGetDataLayoutStr(claim->module);
  Translator t = {arena, model, .layout = LLVMCreateTargetData(*layout ? layout : USUAL_LAYOUT)};
  if (claim->device) {
    order_survey(arena, LLVMGetNamedFunction(claim->module, claim->host), model);
    model->has_aliasing = promise_has_aliasing(arena, LLVMGetNamedFunction(claim->module, claim->device));
  }
  const char *problem = read_signature(&t, LLVMGetNamedFunction(claim->module, claim->host));
  while (!problem && !translate_sides(t))
    continue;
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (model->flows[side])
      loops_order(arena, model->flows[side]);
  LLVMDisposeTargetData(t.layout);
  return problem;
}

uint32_t model_initial_cell(const Model *model, unsigned object, uint64_t offset) {
  const size_t index = object % HEADER - (size_t)FIRST_OWN_OBJECT;
  if (index >= model->objects.count)
    return 0;
  const MemoryObject *known = &model->objects.items[index];
  if (object & HEADER)
    return known->header;
  return known->cells && offset < known->size ? known->cells[offset] : UNDEF_WHOLLY << CELL_UNDEF;
}
