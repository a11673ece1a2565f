#include "ir/soften.h"

#include "ir/floats.h"
#include "llvm/expand.h"

const Type *soften_type_in(const Backend *backend, LLVMTypeRef type) {
  const Type *found = floats_type_of(type);
  if (found)
    return strings_contain(backend->emulates, found->name) ? found : NULL;
  const unsigned count = edit_element_count(type);
  const bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
  for (unsigned i = 0; !found && i < (is_struct ? count : count > 0); i++)
    found = soften_type_in(backend, edit_element_type(type, i));
  return found;
}

static bool computes(LLVMValueRef at) {
  if (LLVMIsACallInst(at))
    return LLVMIsAInlineAsm(LLVMGetCalledValue(at)) || (module_callee(at) && LLVMIsDeclaration(module_callee(at)));
  if (LLVMIsAAtomicRMWInst(at))
    return LLVMGetAtomicRMWBinOp(at) != LLVMAtomicRMWBinOpXchg;
  return LLVMIsABinaryOperator(at) || LLVMIsAFCmpInst(at) || LLVMGetInstructionOpcode(at) == LLVMFNeg ||
         (LLVMIsACastInst(at) && !LLVMIsABitCastInst(at));
}

const Type *soften_needed_by(const Backend *backend, LLVMValueRef instruction) {
  if (!computes(instruction))
    return NULL;
  const Type *found = soften_type_in(backend, LLVMTypeOf(instruction));
  for (int i = 0; !found && i < LLVMGetNumOperands(instruction); i++)
    found = soften_type_in(backend, LLVMTypeOf(LLVMGetOperand(instruction, (unsigned)i)));
  return found;
}

const Type *soften_wanted_by(const Backend *backend, LLVMValueRef instruction) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  type = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
  const Type *needed = soften_needed_by(backend, instruction);
  return !needed && LLVMGetTypeKind(type) == LLVMBFloatTypeKind && computes(instruction) ? &type_bf16 : needed;
}

static LLVMValueRef negation(LLVMBuilderRef b, LLVMValueRef x) {
  const unsigned bits = floats_type_of(LLVMTypeOf(x))->bits;
  LLVMTypeRef word = LLVMIntTypeInContext(LLVMGetValueContext(x), bits);
  LLVMValueRef sign = LLVMConstBitCast(LLVMConstReal(LLVMTypeOf(x), -0.0), word);
  return LLVMBuildBitCast(b, LLVMBuildXor(b, LLVMBuildBitCast(b, x, word, ""), sign, ""), LLVMTypeOf(x), "");
}

/* The basic ones are oeq, olt, ole and uno. A predicate is a mask of equal, greater, less and unordered, so its
 * complement is its negation. */
static LLVMValueRef comparison(LLVMBuilderRef b, LLVMRealPredicate predicate, LLVMValueRef x, LLVMValueRef y) {
  switch (predicate) {
  case LLVMRealOEQ:
  case LLVMRealOLT:
  case LLVMRealOLE:
  case LLVMRealUNO:
    return NULL;
  case LLVMRealPredicateFalse:
    return LLVMConstNull(LLVMInt1TypeInContext(LLVMGetValueContext(x)));
  case LLVMRealOGT:
  case LLVMRealOGE:
    return LLVMBuildFCmp(b, predicate == LLVMRealOGT ? LLVMRealOLT : LLVMRealOLE, y, x, "");
  case LLVMRealONE: {
    LLVMValueRef is_less = LLVMBuildFCmp(b, LLVMRealOLT, x, y, "");
    return LLVMBuildOr(b, is_less, LLVMBuildFCmp(b, LLVMRealOLT, y, x, ""), "");
  }
  default:
    return LLVMBuildNot(b, LLVMBuildFCmp(b, predicate ^ LLVMRealPredicateTrue, x, y, ""), "");
  }
}

/* The basic ones are from and to integers of 64 and 128 bits. */
static LLVMValueRef conversion(LLVMBuilderRef b, LLVMValueRef at) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
  LLVMValueRef x = LLVMGetOperand(at, 0);
  const bool from_integer = opcode == LLVMSIToFP || opcode == LLVMUIToFP;
  const unsigned width = edit_width(LLVMTypeOf(from_integer ? x : at));
  if (width == 64 || width >= 128)
    return NULL;
  LLVMTypeRef word = LLVMIntTypeInContext(LLVMGetValueContext(at), width < 64 ? 64 : 128);
  if (from_integer)
    return LLVMBuildCast(b, opcode, LLVMBuildIntCast2(b, x, word, opcode == LLVMSIToFP, ""), LLVMTypeOf(at), "");
  return LLVMBuildTrunc(b, LLVMBuildCast(b, opcode, x, word, ""), LLVMTypeOf(at), "");
}

static bool is_bfloat(LLVMValueRef value) { return floats_type_of(LLVMTypeOf(value)) == &type_bf16; }

/* As LLVM's own code generators do it. A remainder is exact, and the other functions have no one right result. */
static LLVMValueRef through_f32(Arena *arena, LLVMBuilderRef b, LLVMValueRef at) {
  LLVMTypeRef single = LLVMFloatTypeInContext(LLVMGetValueContext(at));
  LLVMValueRef callee = module_callee(at);
  if (!is_bfloat(at))
    return NULL;
  const Values operands = callee ? edit_arguments(arena, at) : VALUES(LLVMGetOperand(at, 0), LLVMGetOperand(at, 1));
  Values widened = {0};
  EACH (operand, operands)
    PUSH(arena, widened, is_bfloat(*operand) ? LLVMConstNull(single) : *operand);
  const char *name = callee ? LLVMIntrinsicGetName(LLVMGetIntrinsicID(callee), &(size_t){0}) : NULL;
  LLVMValueRef wide =
      callee ? module_intrinsic(LLVMGetGlobalParent(callee), name, edit_function_type(arena, single, widened)) : NULL;
  if (callee && !wide)
    return NULL;
  for (size_t i = 0; i < operands.count; i++)
    widened.items[i] =
        is_bfloat(operands.items[i]) ? LLVMBuildFPExt(b, operands.items[i], single, "") : operands.items[i];
  LLVMValueRef result = wide ? edit_call(b, wide, widened) : LLVMBuildFRem(b, widened.items[0], widened.items[1], "");
  return LLVMBuildFPTrunc(b, result, LLVMTypeOf(at), "");
}

static LLVMValueRef intrinsic(Arena *arena, LLVMBuilderRef b, LLVMValueRef call) {
  static const char INEXACT[] =
      "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow powi ldexp";
  LLVMValueRef made = expand_intrinsic(b, call);
  const char *name = edit_callee_name(call) + strlen("llvm.");
  return !made && string_has_word(INEXACT, arena_copy(arena, name, strcspn(name, "."))) ? through_f32(arena, b, call)
                                                                                        : made;
}

LLVMValueRef soften_expand(Arena *arena, LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMValueRef x = LLVMGetOperand(instruction, 0);
  if (edit_element_count(LLVMTypeOf(x)))
    return NULL;
  edit_before(builder, instruction);
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMFNeg:
    return negation(builder, x);
  case LLVMFSub: /* IEEE 754 defines it so */
    return LLVMBuildFAdd(builder, x, negation(builder, LLVMGetOperand(instruction, 1)), "");
  case LLVMFCmp:
    return comparison(builder, LLVMGetFCmpPredicate(instruction), x, LLVMGetOperand(instruction, 1));
  case LLVMSIToFP:
  case LLVMUIToFP:
  case LLVMFPToSI:
  case LLVMFPToUI:
    return conversion(builder, instruction);
  case LLVMFRem:
    return through_f32(arena, builder, instruction);
  default:
    return LLVMIsAIntrinsicInst(instruction) ? intrinsic(arena, builder, instruction) : NULL;
  }
}
