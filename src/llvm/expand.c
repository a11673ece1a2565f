#include "llvm/expand.h"

typedef struct {
  LLVMBuilderRef b;
  LLVMValueRef call, x, y; /* its first operands */
  const char *name;        /* without "llvm." and types */
  LLVMTypeRef type;        /* of `x` */
  bool is_signed;
} Call;

/* The bits of a float type, and how many of them hold its fraction. 0 for any other. */
static unsigned float_width(LLVMTypeRef type, unsigned *fraction) {
  static const struct {
    LLVMTypeKind kind;
    unsigned width, fraction;
  } formats[] = {{LLVMHalfTypeKind, 16, 10},   {LLVMBFloatTypeKind, 16, 7},   {LLVMFloatTypeKind, 32, 23},
                 {LLVMDoubleTypeKind, 64, 52}, {LLVMFP128TypeKind, 128, 112}, {LLVMX86_FP80TypeKind, 80, 64}};
  for (size_t i = 0; i < COUNT(formats); i++)
    if (formats[i].kind == LLVMGetTypeKind(type)) {
      *fraction = formats[i].fraction;
      return formats[i].width;
    }
  return 0;
}

static LLVMValueRef bits_of(LLVMBuilderRef b, LLVMValueRef x) {
  return LLVMBuildBitCast(b, x,
                          LLVMIntTypeInContext(LLVMGetValueContext(x), float_width(LLVMTypeOf(x), &(unsigned){0})), "");
}

static LLVMValueRef like(LLVMValueRef integer, uint64_t number) {
  return LLVMConstInt(LLVMTypeOf(integer), number, false);
}

static LLVMValueRef bit(LLVMBuilderRef b, LLVMTypeRef type, unsigned index) {
  return LLVMBuildShl(b, LLVMConstInt(type, 1, false), LLVMConstInt(type, index, false), "");
}

static LLVMValueRef top_bit(LLVMBuilderRef b, LLVMTypeRef type) { return bit(b, type, edit_width(type) - 1); }

static LLVMValueRef is_below(const Call *c, LLVMValueRef x, LLVMValueRef y) {
  return LLVMBuildICmp(c->b, c->is_signed ? LLVMIntSLT : LLVMIntULT, x, y, "");
}

static LLVMValueRef is_negative(LLVMBuilderRef b, LLVMValueRef x) {
  return LLVMBuildICmp(b, LLVMIntSLT, x, like(x, 0), "");
}

static LLVMValueRef call_unary(const Call *c, const char *name, LLVMValueRef x) {
  LLVMTypeRef type = LLVMTypeOf(x);
  LLVMModuleRef module = LLVMGetGlobalParent(module_callee(c->call));
  return edit_call(c->b, module_intrinsic(module, name, LLVMFunctionType(type, &type, 1, false)), VALUES(x));
}

static LLVMValueRef pair(const Call *c, LLVMValueRef first, LLVMValueRef second) {
  LLVMValueRef half = LLVMBuildInsertValue(c->b, LLVMGetPoison(LLVMTypeOf(c->call)), first, 0, "");
  return LLVMBuildInsertValue(c->b, half, second, 1, "");
}

/* ---- Integers ---- */

static LLVMValueRef absolute(const Call *c) {
  return LLVMBuildSelect(c->b, is_negative(c->b, c->x), LLVMBuildNeg(c->b, c->x, ""), c->x, "");
}

static LLVMValueRef choice(const Call *c) {
  const bool lesser = string_ends(c->name, "min");
  return LLVMBuildSelect(c->b, is_below(c, c->x, c->y), lesser ? c->x : c->y, lesser ? c->y : c->x, "");
}

static LLVMValueRef comparison(const Call *c) {
  LLVMValueRef above = LLVMBuildZExt(c->b, is_below(c, c->y, c->x), LLVMTypeOf(c->call), "");
  return LLVMBuildSub(c->b, above, LLVMBuildZExt(c->b, is_below(c, c->x, c->y), LLVMTypeOf(c->call), ""), "");
}

/* The other operand's shift is split in two, so that neither part reaches the width. */
static LLVMValueRef funnel(const Call *c) {
  LLVMBuilderRef b = c->b;
  const unsigned width = edit_width(c->type);
  LLVMValueRef count = LLVMBuildURem(b, LLVMGetOperand(c->call, 2), like(c->x, width), "");
  LLVMValueRef rest = LLVMBuildSub(b, like(c->x, width - 1), count, ""), one = like(c->x, 1);
  const bool left = string_equal(c->name, "fshl");
  LLVMValueRef high = LLVMBuildShl(b, left ? c->x : LLVMBuildShl(b, c->x, one, ""), left ? count : rest, "");
  return LLVMBuildOr(b, high, LLVMBuildLShr(b, left ? LLVMBuildLShr(b, c->y, one, "") : c->y, left ? rest : count, ""),
                     "");
}

static LLVMValueRef reversal(const Call *c) {
  const unsigned unit = string_equal(c->name, "bswap") ? 8 : 1, width = edit_width(c->type);
  LLVMValueRef result = like(c->x, 0);
  for (unsigned at = 0; at < width; at += unit) {
    LLVMValueRef part =
        LLVMBuildAnd(c->b, LLVMBuildLShr(c->b, c->x, like(c->x, at), ""), like(c->x, (1U << unit) - 1), "");
    result = LLVMBuildOr(c->b, LLVMBuildShl(c->b, part, like(c->x, width - unit - at), ""), result, "");
  }
  return result;
}

/* By words of 64 bits, which a target has an instruction for. */
static LLVMValueRef ones(const Call *c) {
  enum { WORD = 64 };
  if (edit_width(c->type) == WORD)
    return NULL;
  LLVMTypeRef word = LLVMIntTypeInContext(LLVMGetTypeContext(c->type), WORD);
  LLVMValueRef sum = LLVMConstNull(word);
  for (unsigned at = 0; at < edit_width(c->type); at += WORD) {
    LLVMValueRef part = LLVMBuildIntCast2(c->b, LLVMBuildLShr(c->b, c->x, like(c->x, at), ""), word, false, "");
    sum = LLVMBuildAdd(c->b, call_unary(c, "llvm.ctpop", part), sum, "");
  }
  return LLVMBuildIntCast2(c->b, sum, c->type, false, "");
}

static LLVMValueRef zeros(const Call *c) {
  LLVMValueRef covered = c->x; /* with a one from the first that is counted to, onwards */
  if (string_equal(c->name, "cttz"))
    covered = LLVMBuildOr(c->b, c->x, LLVMBuildNeg(c->b, c->x, ""), "");
  for (unsigned step = 1; string_equal(c->name, "ctlz") && step < edit_width(c->type); step *= 2)
    covered = LLVMBuildOr(c->b, covered, LLVMBuildLShr(c->b, covered, like(c->x, step), ""), "");
  return call_unary(c, "llvm.ctpop", LLVMBuildNot(c->b, covered, ""));
}

/* By halves, so that no wider type is needed: of an unsigned product, the bits above the width. */
static LLVMValueRef high_product(const Call *c) {
  LLVMBuilderRef b = c->b;
  LLVMValueRef half = like(c->x, edit_width(c->type) / 2), mask = LLVMBuildLShr(b, LLVMConstAllOnes(c->type), half, "");
  LLVMValueRef x0 = LLVMBuildAnd(b, c->x, mask, ""), x1 = LLVMBuildLShr(b, c->x, half, "");
  LLVMValueRef y0 = LLVMBuildAnd(b, c->y, mask, ""), y1 = LLVMBuildLShr(b, c->y, half, "");
  LLVMValueRef carry = LLVMBuildLShr(b, LLVMBuildMul(b, x0, y0, ""), half, "");
  LLVMValueRef middle = LLVMBuildAdd(b, LLVMBuildMul(b, x1, y0, ""), carry, "");
  LLVMValueRef low = LLVMBuildAnd(b, middle, mask, ""), other = LLVMBuildAdd(b, LLVMBuildMul(b, x0, y1, ""), low, "");
  carry = LLVMBuildLShr(b, middle, half, "");
  carry = LLVMBuildAdd(b, carry, LLVMBuildLShr(b, other, half, ""), "");
  return LLVMBuildAdd(b, LLVMBuildMul(b, x1, y1, ""), carry, "");
}

static LLVMValueRef product_overflows(const Call *c, LLVMValueRef product) {
  LLVMBuilderRef b = c->b;
  if (edit_width(c->type) % 2) {
    LLVMTypeRef wide = LLVMIntTypeInContext(LLVMGetTypeContext(c->type), 2 * edit_width(c->type));
    LLVMValueRef x = LLVMBuildIntCast2(b, c->x, wide, c->is_signed, "");
    LLVMValueRef whole = LLVMBuildMul(b, x, LLVMBuildIntCast2(b, c->y, wide, c->is_signed, ""), "");
    return LLVMBuildICmp(b, LLVMIntNE, whole, LLVMBuildIntCast2(b, product, wide, c->is_signed, ""), "");
  }
  LLVMValueRef high = high_product(c), last = like(c->x, edit_width(c->type) - 1);
  if (!c->is_signed)
    return LLVMBuildIsNotNull(b, high, "");
  high = LLVMBuildSub(b, high, LLVMBuildAnd(b, LLVMBuildAShr(b, c->x, last, ""), c->y, ""), "");
  high = LLVMBuildSub(b, high, LLVMBuildAnd(b, LLVMBuildAShr(b, c->y, last, ""), c->x, ""), "");
  return LLVMBuildICmp(b, LLVMIntNE, high, LLVMBuildAShr(b, product, last, ""), "");
}

/* Of the operation that the name has after its sign. Sets `*wrapped`. */
static LLVMValueRef overflows(const Call *c, LLVMValueRef *wrapped) {
  LLVMBuilderRef b = c->b;
  if (string_starts(c->name + 1, "mul"))
    return product_overflows(c, *wrapped = LLVMBuildMul(b, c->x, c->y, ""));
  if (string_starts(c->name + 1, "shl")) {
    *wrapped = LLVMBuildShl(b, c->x, c->y, "");
    return LLVMBuildICmp(b, LLVMIntNE, LLVMBuildBinOp(b, c->is_signed ? LLVMAShr : LLVMLShr, *wrapped, c->y, ""), c->x,
                         "");
  }
  const bool adds = string_starts(c->name + 1, "add");
  *wrapped = LLVMBuildBinOp(b, adds ? LLVMAdd : LLVMSub, c->x, c->y, "");
  LLVMValueRef went_back = adds ? is_below(c, *wrapped, c->x) : is_below(c, c->x, *wrapped);
  return c->is_signed ? LLVMBuildXor(b, went_back, is_negative(b, c->y), "") : went_back;
}

static LLVMValueRef with_overflow(const Call *c) {
  LLVMValueRef wrapped = NULL, flag = overflows(c, &wrapped);
  return pair(c, wrapped, flag);
}

/* A signed result can only overflow on the side of its first operand's sign. */
static LLVMValueRef saturation(const Call *c) {
  LLVMValueRef wrapped = NULL, flag = overflows(c, &wrapped), least = top_bit(c->b, c->type);
  LLVMValueRef limit = c->is_signed ? LLVMBuildSelect(c->b, is_negative(c->b, c->x), least, LLVMConstNot(least), "")
                       : string_starts(c->name, "usub") ? like(c->x, 0)
                                                        : LLVMConstAllOnes(c->type);
  return LLVMBuildSelect(c->b, flag, limit, wrapped, "");
}

/* ---- Floats ---- */

LLVMValueRef expand_extreme(LLVMBuilderRef b, LLVMValueRef x, LLVMValueRef y, bool lesser, bool nan_wins) {
  LLVMValueRef x_bits = bits_of(b, x), tie = LLVMBuildBinOp(b, lesser ? LLVMOr : LLVMAnd, x_bits, bits_of(b, y), "");
  tie = LLVMBuildBitCast(b, tie, LLVMTypeOf(x), "");
  LLVMValueRef result = LLVMBuildSelect(b, LLVMBuildFCmp(b, lesser ? LLVMRealOLT : LLVMRealOGT, x, y, ""), x, y, "");
  result = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOEQ, x, y, ""), tie, result, "");
  LLVMValueRef nan = nan_wins ? x : y;
  return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, nan, nan, ""), x, result, "");
}

static LLVMValueRef extreme(const Call *c) {
  return expand_extreme(c->b, c->x, c->y, string_starts(c->name, "min"), !string_ends(c->name, "num"));
}

static LLVMValueRef magnitude(const Call *c) {
  LLVMValueRef bits = bits_of(c->b, c->x);
  return LLVMBuildAnd(c->b, bits, LLVMConstNot(top_bit(c->b, LLVMTypeOf(bits))), "");
}

static LLVMValueRef with_sign(const Call *c) {
  LLVMValueRef bits = magnitude(c);
  if (c->y)
    bits = LLVMBuildOr(c->b, bits, LLVMBuildAnd(c->b, bits_of(c->b, c->y), top_bit(c->b, LLVMTypeOf(bits)), ""), "");
  return LLVMBuildBitCast(c->b, bits, c->type, "");
}

/* Each class is a range of magnitudes. The mask has the two kinds of NaN, and then the rest from -inf to inf. */
static LLVMValueRef class_test(const Call *c) {
  enum { ZERO, SUBNORMAL, NORMAL, INFINITE, SIGNALLING, QUIET, CLASSES };
  enum { MINUS_ZERO_BIT = 5 };
  LLVMBuilderRef b = c->b;
  unsigned fraction = 0;
  float_width(c->type, &fraction);
  LLVMValueRef size = magnitude(c), minus = is_negative(b, bits_of(b, c->x));
  LLVMValueRef infinity = bits_of(b, LLVMConstReal(c->type, __builtin_inf()));
  /* x86's long format spells out its leading bit, just above the one that makes a NaN quiet. */
  LLVMValueRef quiet = bit(b, LLVMTypeOf(size), fraction - 1 - (LLVMGetTypeKind(c->type) == LLVMX86_FP80TypeKind));
  LLVMValueRef from[CLASSES + 1] = {like(size, 0),
                                    like(size, 1),
                                    bit(b, LLVMTypeOf(size), fraction),
                                    infinity,
                                    LLVMConstAdd(infinity, like(size, 1)),
                                    LLVMConstAdd(infinity, quiet),
                                    top_bit(b, LLVMTypeOf(size))};
  const uint64_t mask = LLVMConstIntGetZExtValue(c->y);
  LLVMValueRef result = NULL;
  for (unsigned class = 0; class < CLASSES; class++) {
    const bool positive = mask >> (class < SIGNALLING ? MINUS_ZERO_BIT + 1 + class : class - SIGNALLING) & 1;
    const bool negative = mask >> (class < SIGNALLING ? MINUS_ZERO_BIT - class : class - SIGNALLING) & 1;
    if (!positive && !negative)
      continue;
    LLVMValueRef within = LLVMBuildICmp(b, LLVMIntULT, LLVMBuildSub(b, size, from[class], ""),
                                        LLVMConstSub(from[class + 1], from[class]), "");
    if (positive != negative)
      within = LLVMBuildAnd(b, within, negative ? minus : LLVMBuildNot(b, minus, ""), "");
    result = result ? LLVMBuildOr(b, result, within, "") : within;
  }
  return result ? result : LLVMConstNull(LLVMTypeOf(c->call));
}

/* The bounds are powers of two, which a float holds exactly or else as an infinity. */
static LLVMValueRef saturating_conversion(const Call *c) {
  LLVMBuilderRef b = c->b;
  LLVMTypeRef result = LLVMTypeOf(c->call);
  const bool is_signed = string_starts(c->name, "fptosi");
  const double bound = __builtin_ldexp(1, (int)edit_width(result) - is_signed);
  LLVMValueRef least = is_signed ? top_bit(b, result) : LLVMConstNull(result);
  LLVMValueRef low = LLVMBuildFCmp(b, LLVMRealOLE, c->x, LLVMConstReal(c->type, is_signed ? -bound : 0), "");
  LLVMValueRef high = LLVMBuildFCmp(b, LLVMRealOGE, c->x, LLVMConstReal(c->type, bound), "");
  LLVMValueRef value = LLVMBuildCast(b, is_signed ? LLVMFPToSI : LLVMFPToUI, c->x, result, "");
  value = LLVMBuildSelect(b, high, LLVMConstNot(least), LLVMBuildSelect(b, low, least, value, ""), "");
  return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, c->x, c->x, ""), LLVMConstNull(result), value, "");
}

static LLVMValueRef to_even(const Call *c) { return call_unary(c, "llvm.rint", c->x); }

static LLVMValueRef to_integer(const Call *c) {
  LLVMValueRef whole = call_unary(c, string_ends(c->name, "rint") ? "llvm.rint" : "llvm.round", c->x);
  return LLVMBuildFPToSI(c->b, whole, LLVMTypeOf(c->call), "");
}

static LLVMValueRef multiply_add(const Call *c) {
  return LLVMBuildFAdd(c->b, LLVMBuildFMul(c->b, c->x, c->y, ""), LLVMGetOperand(c->call, 2), "");
}

static LLVMValueRef canonical(const Call *c) { return LLVMBuildFMul(c->b, c->x, LLVMConstReal(c->type, 1), ""); }

static LLVMValueRef sine_and_cosine(const Call *c) {
  LLVMValueRef sine = call_unary(c, "llvm.sin", c->x);
  return pair(c, sine, call_unary(c, "llvm.cos", c->x));
}

/* An infinity is all whole, and the fraction has the number's sign even where it is zero. */
static LLVMValueRef fraction_and_whole(const Call *c) {
  LLVMValueRef whole = call_unary(c, "llvm.trunc", c->x), rest = LLVMBuildFSub(c->b, c->x, whole, "");
  Call signing = *c;
  signing.x =
      LLVMBuildSelect(c->b, LLVMBuildFCmp(c->b, LLVMRealOEQ, c->x, whole, ""), LLVMConstNull(c->type), rest, "");
  signing.y = c->x;
  return pair(c, with_sign(&signing), whole);
}

/* ---- The rest ---- */

static LLVMValueRef masked_pointer(const Call *c) {
  LLVMValueRef address = LLVMBuildPtrToInt(c->b, c->x, LLVMTypeOf(c->y), "");
  LLVMValueRef step = LLVMBuildSub(c->b, LLVMBuildAnd(c->b, address, c->y, ""), address, "");
  return LLVMBuildGEP2(c->b, LLVMInt8TypeInContext(LLVMGetTypeContext(c->type)), c->x, &step, 1, "");
}

static LLVMValueRef same(const Call *c) { return c->x; }
static LLVMValueRef nothing_known(const Call *c) { return LLVMConstNull(LLVMTypeOf(c->call)); }

static LLVMValueRef unknown_size(const Call *c) {
  return (LLVMIsNull(c->y) ? LLVMConstAllOnes : LLVMConstNull)(LLVMTypeOf(c->call));
}

static const struct {
  const char *names; /* separated by spaces */
  LLVMValueRef (*expand)(const Call *);
} RULES[] = {
    {"abs", absolute},
    {"smin smax umin umax", choice},
    {"scmp ucmp", comparison},
    {"fshl fshr", funnel},
    {"bswap bitreverse", reversal},
    {"ctpop", ones},
    {"ctlz cttz", zeros},
    {"sadd.with.overflow ssub.with.overflow smul.with.overflow", with_overflow},
    {"uadd.with.overflow usub.with.overflow umul.with.overflow", with_overflow},
    {"sadd.sat ssub.sat sshl.sat uadd.sat usub.sat ushl.sat", saturation},
    {"minnum maxnum minimum maximum minimumnum maximumnum", extreme},
    {"fabs copysign", with_sign},
    {"is.fpclass", class_test},
    {"fptosi.sat fptoui.sat", saturating_conversion},
    {"roundeven nearbyint", to_even},
    {"lrint llrint lround llround", to_integer},
    {"fmuladd", multiply_add},
    {"canonicalize", canonical},
    {"sincos", sine_and_cosine},
    {"modf", fraction_and_whole},
    {"ptrmask", masked_pointer},
    {"expect expect.with.probability ssa.copy arithmetic.fence threadlocal.address", same},
    {"launder.invariant.group strip.invariant.group annotation ptr.annotation", same},
    {"is.constant invariant.start", nothing_known},
    {"objectsize", unknown_size},
};

LLVMValueRef expand_intrinsic(LLVMBuilderRef builder, LLVMValueRef call) {
  const char *name = LLVMIntrinsicGetName(LLVMGetIntrinsicID(module_callee(call)), &(size_t){0}) + strlen("llvm.");
  for (size_t i = 0; i < COUNT(RULES); i++) {
    if (!string_has_word(RULES[i].names, name))
      continue;
    LLVMValueRef x = LLVMGetOperand(call, 0), y = LLVMGetNumArgOperands(call) > 1 ? LLVMGetOperand(call, 1) : NULL;
    return RULES[i].expand(&(Call){builder, call, x, y, name, LLVMTypeOf(x), name[0] == 's'});
  }
  return NULL;
}
