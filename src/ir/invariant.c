/* q.invariant, in a lowering for a proof. It changes nothing that its side does: where its condition would throw, it is
 * false. */
#include "ir/emitter.h"
#include "llvm/marker.h"
#include "llvm/origin.h"

static bool may_use_floats(const Expr *expr) {
  bool uses = expr->kind == EXPR_CALL || (expr->type && type_scalar(expr->type)->kind == TYPE_FLOAT);
  EACH (operand, expr->operands)
    uses |= may_use_floats(*operand);
  return uses;
}

/* A subnormal on the host's side would excuse the input. */
static bool is_harmless(const Lowering *lowering, const Expr *condition) {
  const bool flushes = strings_contain(lowering->selection->backend->inexact, "subnormals");
  const Side side = lowering->current.side;
  return side == SIDE_DEVICE || (side == SIDE_HOST && !(flushes && may_use_floats(condition)));
}

void emit_invariant(Lowering *lowering, const Expr *hint) {
  if (!lowering->options.for_proof || !is_harmless(lowering, hint->operands.items[0]))
    return;
  LLVMBuilderRef builder = lowering->builder;
  LLVMTypeRef truth = lower_type(lowering, &type_bool);
  const Side side = lowering->current.side;
  LLVMBasicBlockRef from[] = {NULL, emit_block(lowering)}, after = emit_block(lowering);
  lowering->current.side = SIDE_CHECK;
  lowering->on_throw = from[1];
  LLVMValueRef values[] = {emit_expr(lowering, hint->operands.items[0]), LLVMConstNull(truth)};
  lowering->current.side = side;
  lowering->on_throw = NULL;
  from[0] = LLVMGetInsertBlock(builder);
  LLVMBuildBr(builder, after);
  LLVMPositionBuilderAtEnd(builder, from[1]);
  LLVMBuildBr(builder, after);
  LLVMPositionBuilderAtEnd(builder, after);
  LLVMValueRef holds = LLVMBuildPhi(builder, truth, "");
  LLVMAddIncoming(holds, values, from, 2);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(lowering->context), &truth, 1, false);
  LLVMValueRef marker = LLVMGetOrInsertFunction(lowering->module, MARKER_INVARIANT, strlen(MARKER_INVARIANT), type);
  origin_set_place(emit_call(lowering, marker, &holds, 1), emit_place(lowering, hint->at));
}
