/* The lowering column of body/ops.h. Where LLVM leaves a case undefined (a zero divisor, T.min / -1, a long shift, the
 * lesser of two zeros), the code here defines it, and never makes poison on the way. */
#include "ir/emitter.h"

#include <math.h>

typedef struct {
  Lowering *lowering;
  LLVMBuilderRef builder;
  const Expr *expr;
  const Type *type; /* of the first operand, or of its lanes */
  LLVMValueRef a, b;
} Operation;

/* The reciprocal of a constant power of two, or NULL. It spares a loose division, and shows a product that may be
 * fused. */
static LLVMValueRef exact_reciprocal(const Operation *op, LLVMValueRef divisor) {
  int exponent = 0;
  const double value =
      LLVMIsAConstantFP(divisor) && op->type->bits <= 64 ? LLVMConstRealGetDouble(divisor, &(LLVMBool){0}) : 0;
  const bool is_power = fabs(frexp(value, &exponent)) == 0.5;
  const int most = op->type->bits == 16 ? 14 : 126;
  return is_power && exponent > -most && exponent <= most ? LLVMConstReal(LLVMTypeOf(divisor), 1 / value) : NULL;
}

static LLVMValueRef binary(const Operation *op, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
  const Strings inexact = op->lowering->selection->backend->inexact;
  const bool matters =
      opcode == LLVMFDiv && (strings_contain(inexact, "division") || strings_contain(inexact, "contraction"));
  LLVMValueRef reciprocal = matters ? exact_reciprocal(op, b) : NULL;
  return reciprocal ? LLVMBuildFMul(op->builder, a, reciprocal, "") : LLVMBuildBinOp(op->builder, opcode, a, b, "");
}

static LLVMValueRef choose(const Operation *op, LLVMValueRef condition, LLVMValueRef then, LLVMValueRef otherwise) {
  if (LLVMIsAConstantInt(condition))
    return LLVMIsNull(condition) ? otherwise : then;
  return LLVMBuildSelect(op->builder, condition, then, otherwise, "");
}

static LLVMValueRef compare(const Operation *op, LLVMIntPredicate predicate, LLVMValueRef value, Int128 constant) {
  return LLVMBuildICmp(op->builder, predicate, value, emit_integer(LLVMTypeOf(value), (Uint128)constant), "");
}

static LLVMValueRef compare_real(const Operation *op, LLVMRealPredicate predicate, LLVMValueRef value,
                                 double constant) {
  return LLVMBuildFCmp(op->builder, predicate, value, LLVMConstReal(LLVMTypeOf(value), constant), "");
}

static LLVMValueRef call(const Operation *op, const char *name, LLVMValueRef a, LLVMValueRef b) {
  return emit_intrinsic(op->lowering, name, (LLVMValueRef[]){a, b}, b ? 2 : 1);
}

static LLVMValueRef no_poison(const Operation *op) { return LLVMConstNull(lower_type(op->lowering, &type_bool)); }

static LLVMValueRef lower_identity(const Operation *op) { return op->a; }
static LLVMValueRef lower_invert(const Operation *op) { return LLVMBuildNot(op->builder, op->a, ""); }
static LLVMValueRef lower_magnitude(const Operation *op) { return call(op, "abs", op->a, no_poison(op)); }
static LLVMValueRef lower_leading_zeros(const Operation *op) { return call(op, "ctlz", op->a, no_poison(op)); }
static LLVMValueRef lower_trailing_zeros(const Operation *op) { return call(op, "cttz", op->a, no_poison(op)); }

static LLVMValueRef lower_negate(const Operation *op) {
  return (op->type->kind == TYPE_FLOAT ? LLVMBuildFNeg : LLVMBuildNeg)(op->builder, op->a, "");
}

/* Throws if the divisor is 0. Gives one that is safe to divide by: 1 in place of -1. */
static LLVMValueRef safe_divisor(const Operation *op) {
  Lowering *lowering = op->lowering;
  LLVMValueRef one = emit_integer(LLVMTypeOf(op->b), 1);
  LLVMValueRef is_zero = compare(op, LLVMIntEQ, op->b, 0);
  if (!LLVMIsNull(is_zero)) {
    LLVMBasicBlockRef fail = emit_block(lowering);
    LLVMBasicBlockRef proceed = emit_block(lowering);
    LLVMBuildCondBr(op->builder, is_zero, fail, proceed);
    LLVMPositionBuilderAtEnd(op->builder, fail);
    emit_throw(lowering, "DivideError", "integer division by zero", emit_place(lowering, op->expr->at));
    LLVMDeleteBasicBlock(LLVMGetInsertBlock(op->builder));
    LLVMPositionBuilderAtEnd(op->builder, proceed);
  }
  if (LLVMIsNull(op->b))
    return one;
  return op->type->is_signed ? choose(op, compare(op, LLVMIntEQ, op->b, -1), one, op->b) : op->b;
}

static LLVMValueRef quotient_by(const Operation *op, LLVMValueRef divisor) {
  if (!op->type->is_signed)
    return binary(op, LLVMUDiv, op->a, divisor);
  LLVMValueRef quotient = binary(op, LLVMSDiv, op->a, divisor);
  LLVMValueRef negating = compare(op, LLVMIntEQ, op->b, -1);
  return LLVMIsNull(negating) ? quotient : choose(op, negating, lower_negate(op), quotient);
}

static LLVMValueRef lower_quotient(const Operation *op) { return quotient_by(op, safe_divisor(op)); }

static LLVMValueRef lower_remainder(const Operation *op) {
  return binary(op, op->type->is_signed ? LLVMSRem : LLVMURem, op->a, safe_divisor(op));
}

/* Whether a truncated division with this remainder rounded up. */
static LLVMValueRef rounded_up(const Operation *op, LLVMValueRef remainder) {
  LLVMValueRef inexact = compare(op, LLVMIntNE, remainder, 0);
  return binary(op, LLVMAnd, inexact, compare(op, LLVMIntSLT, binary(op, LLVMXor, remainder, op->b), 0));
}

static LLVMValueRef lower_floor_div(const Operation *op) {
  LLVMValueRef divisor = safe_divisor(op);
  LLVMValueRef quotient = quotient_by(op, divisor);
  LLVMValueRef excess = rounded_up(op, binary(op, LLVMSRem, op->a, divisor));
  return binary(op, LLVMSub, quotient, LLVMBuildZExt(op->builder, excess, LLVMTypeOf(quotient), ""));
}

static LLVMValueRef lower_floor_mod(const Operation *op) {
  LLVMValueRef remainder = lower_remainder(op);
  LLVMValueRef wrong_sign = rounded_up(op, remainder);
  return choose(op, wrong_sign, binary(op, LLVMAdd, remainder, op->b), remainder);
}

static LLVMValueRef lower_float_div(const Operation *op) {
  return call(op, "trunc", binary(op, LLVMFDiv, op->a, op->b), NULL);
}

static LLVMValueRef lower_float_floor_div(const Operation *op) {
  return call(op, "floor", binary(op, LLVMFDiv, op->a, op->b), NULL);
}

static LLVMValueRef lower_float_floor_mod(const Operation *op) {
  LLVMValueRef remainder = binary(op, LLVMFRem, op->a, op->b);
  LLVMValueRef opposed[2];
  for (size_t i = 0; i < 2; i++) {
    LLVMValueRef positive = compare_real(op, LLVMRealOGT, i ? op->b : remainder, 0);
    opposed[i] = binary(op, LLVMAnd, positive, compare_real(op, LLVMRealOLT, i ? remainder : op->b, 0));
  }
  LLVMValueRef wrong_sign = binary(op, LLVMOr, opposed[0], opposed[1]);
  return choose(op, wrong_sign, binary(op, LLVMFAdd, remainder, op->b), remainder);
}

/* Lua squares by multiplying. */
static LLVMValueRef lower_power(const Operation *op) {
  LLVMValueRef squaring = compare_real(op, LLVMRealOEQ, op->b, 2);
  LLVMValueRef square = LLVMIsNull(squaring) ? NULL : binary(op, LLVMFMul, op->a, op->a);
  if (square && LLVMIsAConstantInt(squaring))
    return square;
  return choose(op, squaring, square, call(op, "pow", op->a, op->b));
}

/* Shifts by a count that is taken as unsigned. */
static LLVMValueRef shift_by(const Operation *op, LLVMOpcode opcode, LLVMValueRef count) {
  LLVMTypeRef type = LLVMTypeOf(op->a);
  LLVMValueRef last = emit_integer(type, op->type->bits - 1);
  LLVMValueRef within = compare(op, LLVMIntULE, count, op->type->bits - 1);
  LLVMValueRef narrowed = binary(op, LLVMAnd, LLVMBuildIntCast2(op->builder, count, type, false, ""), last);
  if (opcode == LLVMAShr)
    return binary(op, opcode, op->a, choose(op, within, narrowed, last));
  return choose(op, within, binary(op, opcode, op->a, narrowed), LLVMConstNull(type));
}

/* As in Lua, a negative count shifts the other way. */
static LLVMValueRef shift(const Operation *op, LLVMOpcode forward, LLVMOpcode backward) {
  LLVMValueRef negative =
      op->expr->operands.items[1]->type->is_signed ? compare(op, LLVMIntSLT, op->b, 0) : no_poison(op);
  LLVMValueRef ahead = shift_by(op, forward, op->b);
  return LLVMIsNull(negative)
             ? ahead
             : choose(op, negative, shift_by(op, backward, LLVMBuildNeg(op->builder, op->b, "")), ahead);
}

static LLVMValueRef lower_shift_left(const Operation *op) { return shift(op, LLVMShl, LLVMLShr); }
static LLVMValueRef lower_shift_right(const Operation *op) { return shift(op, LLVMLShr, LLVMShl); }
static LLVMValueRef lower_shift_signed(const Operation *op) { return shift(op, LLVMAShr, LLVMShl); }

static LLVMValueRef lower_is_nan(const Operation *op) { return compare_real(op, LLVMRealUNO, op->a, 0); }

static LLVMValueRef lower_is_infinite(const Operation *op) {
  return compare_real(op, LLVMRealOEQ, call(op, "fabs", op->a, NULL), INFINITY);
}

/* llvm.minnum may give either zero, and treats signalling NaNs apart; llvm.minimum is exact. */
static LLVMValueRef ignoring_nan(const Operation *op, const char *name) {
  LLVMValueRef a = choose(op, lower_is_nan(op), op->b, op->a);
  return call(op, name, a, choose(op, compare_real(op, LLVMRealUNO, op->b, 0), op->a, op->b));
}

static LLVMValueRef lower_least_number(const Operation *op) { return ignoring_nan(op, "minimum"); }
static LLVMValueRef lower_greatest_number(const Operation *op) { return ignoring_nan(op, "maximum"); }

typedef struct {
  LLVMOpcode opcode;
  int predicate;
  const char *intrinsic;
  LLVMValueRef (*code)(const Operation *op);
} Recipe;

// clang-format off
#define NONE {0}
#define INSTRUCTION(name) {.opcode = LLVM##name}
#define COMPARE(name) {.predicate = LLVM##name}
#define INTRINSIC(name) {.intrinsic = (name)}
#define CODE(name) {.code = lower_##name}
#define X(id, name, arity, shape, for_signed, for_unsigned, for_float, alternative) {for_signed, for_unsigned, for_float},
// clang-format on
static const Recipe recipes[OP_COUNT][3] = {BODY_OPS(X)};

static LLVMValueRef lane_of(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef index) {
  const bool has_lanes = value && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
  return has_lanes ? LLVMBuildExtractElement(builder, value, index, "") : value;
}

static LLVMValueRef lane_by_lane(const Operation *op, const Recipe *recipe) {
  LLVMValueRef vector = LLVMConstNull(lower_type(op->lowering, op->expr->type));
  for (size_t i = 0; i < op->expr->type->length; i++) {
    LLVMValueRef index = emit_integer(lower_type(op->lowering, &type_u32), i);
    Operation one = *op;
    one.a = lane_of(op->builder, op->a, index);
    one.b = lane_of(op->builder, op->b, index);
    vector = LLVMBuildInsertElement(op->builder, vector, recipe->code(&one), index, "");
  }
  return vector;
}

LLVMValueRef emit_op(Lowering *lowering, const Expr *expr, LLVMValueRef *operands) {
  const Type *type = type_scalar(expr->operands.items[0]->type);
  const Operation op = {lowering, lowering->builder, expr, type, operands[0], operands[1]};
  const Recipe *recipe = &recipes[expr->op][type->kind == TYPE_FLOAT ? 2 : !type->is_signed];
  if (recipe->code)
    return expr->type->lane ? lane_by_lane(&op, recipe) : recipe->code(&op);
  if (recipe->intrinsic)
    return emit_intrinsic(lowering, recipe->intrinsic, operands, expr->operands.count);
  if (recipe->opcode)
    return binary(&op, recipe->opcode, op.a, op.b);
  return type->kind == TYPE_FLOAT ? LLVMBuildFCmp(op.builder, (LLVMRealPredicate)recipe->predicate, op.a, op.b, "")
                                  : LLVMBuildICmp(op.builder, (LLVMIntPredicate)recipe->predicate, op.a, op.b, "");
}
