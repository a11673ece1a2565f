/* Expressions. */
#include "ir/emitter.h"
#include "llvm/edit.h"

#include <math.h>

LLVMValueRef emit_integer(LLVMTypeRef type, Uint128 bits) {
  const uint64_t words[] = {(uint64_t)bits, (uint64_t)(bits >> 64)};
  return LLVMConstIntOfArbitraryPrecision(type, COUNT(words), words);
}

LLVMValueRef emit_call(Lowering *lowering, LLVMValueRef function, LLVMValueRef *arguments, size_t count) {
  LLVMValueRef call =
      LLVMBuildCall2(lowering->builder, LLVMGlobalGetValueType(function), function, arguments, (unsigned)count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return emit_result(lowering, call);
}

static LLVMValueRef intrinsic(Lowering *lowering, const char *name, LLVMTypeRef *overloads, size_t count) {
  name = arena_printf(lowering->arena, "llvm.%s", name);
  return LLVMGetIntrinsicDeclaration(lowering->module, LLVMLookupIntrinsicID(name, strlen(name)), overloads, count);
}

LLVMValueRef emit_intrinsic(Lowering *lowering, const char *name, LLVMValueRef *arguments, size_t count) {
  LLVMTypeRef type = LLVMTypeOf(arguments[0]);
  return emit_call(lowering, intrinsic(lowering, name, &type, 1), arguments, count);
}

/* Stands for a value on a path that has already ended. */
static LLVMValueRef placeholder(const Lowering *lowering, const Type *type) {
  return type && type != &type_never ? LLVMConstNull(lower_type(lowering, type)) : NULL;
}

static LLVMValueRef add_constant(Lowering *lowering, const char *name, LLVMValueRef content, size_t alignment) {
  const unsigned space = LLVMGetPointerAddressSpace(lower_type(lowering, &type_cstring));
  return edit_add_constant(lowering->module, name, content, space, (unsigned)alignment);
}

static LLVMValueRef string(Lowering *lowering, const char *text) {
  LLVMValueRef global = table_get(&lowering->strings, text);
  if (global)
    return global;
  LLVMValueRef bytes = LLVMConstStringInContext2(lowering->context, text, strlen(text), false);
  global = add_constant(lowering, "foible.string", bytes, 1);
  table_put(lowering->arena, &lowering->strings, text, global);
  return global;
}

static LLVMValueRef look_up(Lowering *lowering, const ConstantTable *table, LLVMValueRef index) {
  LLVMTypeRef type = lower_type(lowering, table->element);
  LLVMValueRef global = table_get_at(&lowering->tables, table);
  if (!global) {
    LLVMValueRef *items = NEW_ARRAY(lowering->arena, LLVMValueRef, table->length);
    for (size_t i = 0; i < table->length; i++)
      items[i] = table->reals ? LLVMConstReal(type, table->reals[i]) : emit_integer(type, table->integers[i]);
    global =
        add_constant(lowering, "foible.table", LLVMConstArray2(type, items, table->length), table->element->alignment);
    table_put_at(lowering->arena, &lowering->tables, table, global);
  }
  return LLVMBuildLoad2(lowering->builder, type, LLVMBuildGEP2(lowering->builder, type, global, &index, 1, ""), "");
}

static LLVMValueRef build_vector(Lowering *lowering, const Type *type, LLVMValueRef *lanes, size_t count) {
  LLVMValueRef vector = LLVMConstNull(lower_type(lowering, type));
  for (size_t i = 0; i < type->length && count; i++)
    vector = LLVMBuildInsertElement(lowering->builder, vector, lanes[i % count],
                                    emit_integer(lower_type(lowering, &type_u32), i), "");
  return vector;
}

/* Done here so that q.i32(2.5) leaves no double in the code. */
static Uint128 saturate(double real, const Type *type) {
  const Uint128 most = ~(Uint128)0 >> (128 - type->bits + type->is_signed);
  const double beyond = ldexp(1, (int)(type->bits - type->is_signed));
  if (isnan(real) || (real < 0 && !type->is_signed))
    return 0;
  if (fabs(real) >= beyond)
    return real < 0 ? ~most : most;
  return real < 0 ? -(Uint128)-real : (Uint128)real;
}

static LLVMValueRef convert(Lowering *lowering, LLVMValueRef value, const Type *from, const Type *to) {
  LLVMBuilderRef builder = lowering->builder;
  if (from == &type_never)
    return placeholder(lowering, to);
  if (to->lane && !from->lane)
    return build_vector(lowering, to, &value, 1);
  LLVMTypeRef types[] = {lower_type(lowering, to), LLVMTypeOf(value)};
  const bool is_known = LLVMIsAConstantFP(value) && !from->lane && from->bits <= 64;
  from = type_scalar(from);
  to = type_scalar(to);
  if (from->kind != TYPE_FLOAT && to->kind != TYPE_FLOAT)
    return LLVMBuildIntCast2(builder, value, types[0], from->is_signed, "");
  if (from->kind != TYPE_FLOAT)
    return LLVMBuildCast(builder, from->is_signed ? LLVMSIToFP : LLVMUIToFP, value, types[0], "");
  if (to->kind == TYPE_FLOAT)
    return LLVMBuildFPCast(builder, value, types[0], "");
  if (is_known)
    return emit_integer(types[0], saturate(LLVMConstRealGetDouble(value, &(LLVMBool){0}), to));
  return emit_call(lowering, intrinsic(lowering, to->is_signed ? "fptosi.sat" : "fptoui.sat", types, 2), &value, 1);
}

static LLVMValueRef bitcast(Lowering *lowering, LLVMValueRef value, const Type *from, const Type *to) {
  LLVMTypeRef type = lower_type(lowering, to);
  if (from != to && (from == &type_f80 || to == &type_f80)) {
    LLVMTypeRef bits = LLVMIntTypeInContext(lowering->context, type_f80.bits);
    value = LLVMBuildTruncOrBitCast(lowering->builder, value, bits, "");
    return LLVMBuildZExtOrBitCast(lowering->builder, value, type, "");
  }
  if (from->element && to->element)
    return LLVMBuildPointerCast(lowering->builder, value, type, "");
  return LLVMBuildCast(lowering->builder,
                       from->element ? LLVMPtrToInt
                       : to->element ? LLVMIntToPtr
                                     : LLVMBitCast,
                       value, type, "");
}

static LLVMValueRef to_stored(Lowering *lowering, LLVMValueRef value, const Type *type) {
  return type_scalar(type) == &type_bool ? LLVMBuildZExt(lowering->builder, value, emit_stored_type(lowering, type), "")
                                         : value;
}

static LLVMValueRef from_stored(Lowering *lowering, LLVMValueRef value, const Type *type) {
  return type_scalar(type) == &type_bool ? LLVMBuildIsNotNull(lowering->builder, value, "") : value;
}

static LLVMValueRef with_field(Lowering *lowering, LLVMValueRef whole, const Type *type, size_t index,
                               LLVMValueRef value) {
  return LLVMBuildInsertValue(lowering->builder, whole, to_stored(lowering, value, type->fields.items[index].type),
                              (unsigned)index, "");
}

static LLVMValueRef build(Lowering *lowering, const Type *type, LLVMValueRef *fields, size_t count) {
  LLVMValueRef whole = LLVMConstNull(lower_type(lowering, type));
  for (size_t i = 0; i < count; i++)
    whole = with_field(lowering, whole, type, i, fields[i]);
  return whole;
}

static LLVMValueRef extract(Lowering *lowering, LLVMValueRef whole, const Type *type, size_t index) {
  const Field *field = &type->fields.items[index];
  LLVMValueRef value = LLVMBuildExtractValue(lowering->builder, whole, (unsigned)index, "");
  return field->name ? from_stored(lowering, value, field->type) : value;
}

static LLVMValueRef choose(Lowering *lowering, const Expr *expr) {
  LLVMBuilderRef builder = lowering->builder;
  const Expr *const *arms = expr->operands.items + 1;
  LLVMValueRef condition = emit_expr(lowering, expr->operands.items[0]);
  const bool eager = !arms[0]->effects && !arms[1]->effects;
  LLVMValueRef values[2];
  LLVMBasicBlockRef blocks[3] = {0};
  for (size_t i = 0; i < COUNT(blocks) && !eager; i++)
    blocks[i] = emit_block(lowering);
  if (!eager)
    LLVMBuildCondBr(builder, condition, blocks[0], blocks[1]);
  for (size_t i = 0; i < 2; i++) {
    if (!eager)
      LLVMPositionBuilderAtEnd(builder, blocks[i]);
    values[i] = emit_expr(lowering, arms[i]);
    blocks[i] = LLVMGetInsertBlock(builder);
    if (!eager)
      LLVMBuildBr(builder, blocks[2]);
  }
  if (eager)
    return LLVMBuildSelect(builder, condition, values[0], values[1], "");
  LLVMPositionBuilderAtEnd(builder, blocks[2]);
  if (expr->type == &type_never)
    return NULL;
  LLVMValueRef phi = LLVMBuildPhi(builder, lower_type(lowering, expr->type), "");
  LLVMAddIncoming(phi, values, blocks, 2);
  return phi;
}

static LLVMValueRef address(Lowering *lowering, const Expr *expr, LLVMValueRef *operands) {
  LLVMTypeRef pointee = emit_stored_type(lowering, expr->operands.items[0]->type->element);
  if (expr->kind == EXPR_OFFSET)
    return LLVMBuildGEP2(lowering->builder, pointee, operands[0], operands + 1, 1, "");
  LLVMTypeRef word = LLVMInt32TypeInContext(lowering->context);
  LLVMValueRef path[] = {LLVMConstNull(word), expr->operands.count > 1 ? operands[1] : emit_integer(word, expr->index)};
  return LLVMBuildGEP2(lowering->builder, pointee, operands[0], path, 2, "");
}

static const LLVMAtomicOrdering orderings[] = {
    LLVMAtomicOrderingNotAtomic, LLVMAtomicOrderingMonotonic,      LLVMAtomicOrderingAcquire,
    LLVMAtomicOrderingRelease,   LLVMAtomicOrderingAcquireRelease, LLVMAtomicOrderingSequentiallyConsistent};

static LLVMValueRef in_scope(const Lowering *lowering, const Expr *expr, LLVMValueRef atomic) {
  const char *name = expr->ordering ? lowering->selection->backend->scopes[expr->reach] : NULL;
  if (name)
    LLVMSetAtomicSyncScopeID(atomic, LLVMGetSyncScopeID(lowering->context, name, strlen(name)));
  return atomic;
}

static LLVMValueRef load_or_store(Lowering *lowering, const Expr *expr, LLVMValueRef *operands) {
  const Type *type = expr->operands.items[0]->type->element;
  const bool loads = expr->kind == EXPR_LOAD;
  LLVMValueRef instruction =
      loads ? LLVMBuildLoad2(lowering->builder, emit_stored_type(lowering, type), operands[0], "")
            : LLVMBuildStore(lowering->builder, to_stored(lowering, operands[1], type), operands[0]);
  LLVMSetAlignment(instruction, (unsigned)type->alignment);
  LLVMSetOrdering(instruction, orderings[expr->ordering]);
  in_scope(lowering, expr, instruction);
  return loads ? from_stored(lowering, instruction, type) : NULL;
}

static LLVMAtomicRMWBinOp update_of(const Expr *expr) {
  enum { LLVMAtomicRMWBinOpNone }; /* the typer has refused those */
#define X(id, name, for_signed, for_unsigned, for_float)                                                               \
  {LLVMAtomicRMWBinOp##for_signed, LLVMAtomicRMWBinOp##for_unsigned, LLVMAtomicRMWBinOp##for_float},
  static const unsigned updates[][3] = {BODY_ATOMICS(X)};
#undef X
  return updates[expr->index][expr->type->kind == TYPE_FLOAT ? 2 : !expr->type->is_signed];
}

static LLVMValueRef atomic(Lowering *lowering, const Expr *expr, LLVMValueRef *operands) {
  LLVMBuilderRef builder = lowering->builder;
  const LLVMAtomicOrdering ordering = orderings[expr->ordering];
  if (expr->index == ATOMIC_FENCE)
    return in_scope(lowering, expr, LLVMBuildFence(builder, ordering, false, ""));
  if (expr->index != ATOMIC_CAS)
    return in_scope(lowering, expr,
                    LLVMBuildAtomicRMW(builder, update_of(expr), operands[0], operands[1], ordering, false));
  /* Floats are compared by their bits. */
  LLVMTypeRef word = LLVMIntTypeInContext(lowering->context, expr->type->bits);
  LLVMValueRef expected = LLVMBuildBitCast(builder, operands[1], word, "");
  LLVMValueRef desired = LLVMBuildBitCast(builder, operands[2], word, "");
  const Ordering failing = body_failing_order(expr->ordering);
  LLVMValueRef pair =
      LLVMBuildAtomicCmpXchg(builder, operands[0], expected, desired, ordering, orderings[failing], false);
  LLVMValueRef found = LLVMBuildExtractValue(builder, in_scope(lowering, expr, pair), 0, "");
  return LLVMBuildBitCast(builder, found, lower_type(lowering, expr->type), "");
}

/* What is left of a call whose callee gave `result`, or does not return. */
static LLVMValueRef after_call(Lowering *lowering, const Expr *expr, LLVMValueRef result, bool returns) {
  if (!returns)
    emit_dead_end(lowering);
  return returns && result ? result : placeholder(lowering, expr->type);
}

static LLVMValueRef call_quirk(Lowering *lowering, const Expr *expr, LLVMValueRef *operands) {
  const Signature *signature = NULL;
  LLVMValueRef callee = emit_callee(lowering, expr->quirk, emit_place(lowering, expr->at), &signature);
  LLVMValueRef result = callee ? emit_call(lowering, callee, operands, LLVMCountParams(callee)) : NULL;
  return after_call(lowering, expr, result, signature && !signature->never);
}

static LLVMValueRef call_hook(Lowering *lowering, const Expr *expr, LLVMValueRef *operands) {
  if (lowering->current.side == SIDE_DEVICE)
    return emit_call(lowering, lower_hook(lowering->module, (Hook)expr->index), operands, expr->operands.count);
  emit_throw(lowering, "ErrorException", "this exists on devices alone", emit_place(lowering, expr->at));
  return placeholder(lowering, expr->type);
}

static LLVMValueRef apply(Lowering *lowering, const Expr *expr, LLVMValueRef *operands) {
  const Type *first = expr->operands.count ? expr->operands.items[0]->type : &type_error;
  switch (expr->kind) {
  case EXPR_NUMBER:
    return expr->type->kind == TYPE_FLOAT ? LLVMConstReal(lower_type(lowering, expr->type), expr->literal.real)
                                          : emit_integer(lower_type(lowering, expr->type), expr->bits);
  case EXPR_STRING:
    return string(lowering, expr->text);
  case EXPR_LOCAL:
    return LLVMBuildLoad2(lowering->builder, lower_type(lowering, expr->type), lowering->locals[expr->local->index],
                          "");
  case EXPR_BIND:
    LLVMBuildStore(lowering->builder, operands[0], lowering->locals[expr->local->index]);
    if (expr->local->name)
      emit_observation(lowering,
                       (Observation){.at = expr->at, .local = expr->local->name, .type = first, .value = operands[0]});
    return operands[0];
  case EXPR_OP:
    return emit_op(lowering, expr, operands);
  case EXPR_CONVERT:
    return convert(lowering, operands[0], first, expr->type);
  case EXPR_BITCAST:
    return bitcast(lowering, operands[0], first, expr->type);
  case EXPR_BUILD:
    return (expr->type->lane ? build_vector : build)(lowering, expr->type, operands, expr->operands.count);
  case EXPR_EXTRACT:
    return first->lane ? LLVMBuildExtractElement(lowering->builder, operands[0], operands[1], "")
                       : extract(lowering, operands[0], first, expr->index);
  case EXPR_INSERT:
    return first->lane ? LLVMBuildInsertElement(lowering->builder, operands[0], operands[1], operands[2], "")
                       : with_field(lowering, operands[0], first, expr->index, operands[1]);
  case EXPR_LOOKUP:
    return look_up(lowering, expr->table, operands[0]);
  case EXPR_OFFSET:
  case EXPR_MEMBER:
    return address(lowering, expr, operands);
  case EXPR_LOAD:
  case EXPR_STORE:
    return load_or_store(lowering, expr, operands);
  case EXPR_ATOMIC:
    return atomic(lowering, expr, operands);
  case EXPR_CALL:
    return after_call(lowering, expr,
                      emit_call(lowering, emit_helper(lowering, expr->function), operands, expr->operands.count),
                      !expr->function->signature->never);
  case EXPR_QUIRK:
    return call_quirk(lowering, expr, operands);
  case EXPR_OUTSIDE:
    return after_call(lowering, expr, emit_outside(lowering, expr->impl, operands), !expr->impl->signature->never);
  case EXPR_HOOK:
    return call_hook(lowering, expr, operands);
  default:
    emit_observation(lowering, (Observation){.at = expr->at, .thrown = expr->text});
    emit_throw(lowering, expr->text, expr->reason, emit_place(lowering, expr->at));
    return NULL;
  }
}

LLVMValueRef emit_expr(Lowering *lowering, const Expr *expr) {
  if (expr->kind == EXPR_SELECT)
    return choose(lowering, expr);
  if (expr->kind == EXPR_INVARIANT) {
    emit_invariant(lowering, expr);
    return NULL;
  }
  LLVMValueRef few[OP_MOST_OPERANDS] = {0};
  const size_t count = expr->operands.count;
  LLVMValueRef *operands = count <= COUNT(few) ? few : NEW_ARRAY(lowering->arena, LLVMValueRef, count);
  for (size_t i = 0; i < count; i++) {
    operands[i] = emit_expr(lowering, expr->operands.items[i]);
    if (expr->operands.items[i]->type == &type_never)
      return placeholder(lowering, expr->type);
  }
  return apply(lowering, expr, operands);
}
