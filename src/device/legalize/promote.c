/* An intrinsic on integers of an odd width becomes that of the next whole width, between casts that widen.c removes.
 * One that overflows or saturates works on operands that are shifted to the top, where it does so at the same values.
 */
#include "device/legalize/legalize.h"
#include "llvm/expand.h"

typedef struct {
  Device *device;
  LLVMBuilderRef builder;
  LLVMValueRef call;
  LLVMTypeRef odd, whole;
  LLVMValueRef spare; /* how many bits were added */
  bool is_signed;
} Promotion;

static LLVMValueRef extended(const Promotion *p, unsigned operand) {
  return LLVMBuildIntCast2(p->builder, LLVMGetOperand(p->call, operand), p->whole, p->is_signed, "");
}

static LLVMValueRef at_top(const Promotion *p, unsigned operand) {
  return LLVMBuildShl(p->builder, extended(p, operand), p->spare, "");
}

static LLVMValueRef from_top(const Promotion *p, LLVMValueRef value) {
  return LLVMBuildLShr(p->builder, value, p->spare, "");
}

/* `y` may be NULL. */
static LLVMValueRef call_named(const Promotion *p, const char *name, LLVMTypeRef result, LLVMValueRef x,
                               LLVMValueRef y) {
  return device_call_intrinsic(p->device, name, result, y ? VALUES(x, y) : VALUES(x));
}

static const char *base_name(LLVMValueRef call) {
  return LLVMIntrinsicGetName(LLVMGetIntrinsicID(module_callee(call)), &(size_t){0});
}

static LLVMValueRef call_whole(const Promotion *p, LLVMValueRef x, LLVMValueRef y) {
  return call_named(p, base_name(p->call), p->whole, x, y);
}

static LLVMValueRef promote_choice(const Promotion *p) { return call_whole(p, extended(p, 0), extended(p, 1)); }

/* Its operands keep their type, which may be whole where only the result's is odd. */
static LLVMValueRef promote_comparison(const Promotion *p) { return expand_intrinsic(p->builder, p->call); }

static LLVMValueRef promote_abs(const Promotion *p) {
  return call_whole(p, extended(p, 0), LLVMGetOperand(p->call, 1));
}
static LLVMValueRef promote_ones(const Promotion *p) { return call_whole(p, extended(p, 0), NULL); }
static LLVMValueRef promote_reversal(const Promotion *p) { return call_whole(p, at_top(p, 0), NULL); }

static LLVMValueRef promote_leading_zeros(const Promotion *p) {
  return LLVMBuildSub(p->builder, call_whole(p, extended(p, 0), LLVMGetOperand(p->call, 1)), p->spare, "");
}

static LLVMValueRef promote_trailing_zeros(const Promotion *p) {
  return LLVMBuildSub(p->builder, call_whole(p, at_top(p, 0), LLVMGetOperand(p->call, 1)), p->spare, "");
}

static LLVMValueRef promote_saturation(const Promotion *p) {
  LLVMValueRef x = at_top(p, 0);
  return from_top(p, call_whole(p, x, strstr(base_name(p->call), "shl") ? extended(p, 1) : at_top(p, 1)));
}

/* Neither shift reaches the whole width, which is more than the odd one. */
static LLVMValueRef promote_funnel(const Promotion *p) {
  LLVMValueRef width = LLVMConstInt(p->whole, edit_width(p->odd), false);
  LLVMValueRef count = LLVMBuildURem(p->builder, extended(p, 2), width, "");
  LLVMValueRef rest = LLVMBuildSub(p->builder, width, count, "");
  const bool left = string_equal(base_name(p->call), "llvm.fshl");
  LLVMValueRef high = LLVMBuildShl(p->builder, extended(p, 0), left ? count : rest, "");
  return LLVMBuildOr(p->builder, high, LLVMBuildLShr(p->builder, extended(p, 1), left ? rest : count, ""), "");
}

static LLVMValueRef promote_conversion(const Promotion *p) {
  LLVMValueRef value = call_whole(p, LLVMGetOperand(p->call, 0), NULL);
  LLVMValueRef most = LLVMBuildZExt(p->builder, LLVMConstAllOnes(p->odd), p->whole, "");
  if (!p->is_signed)
    return call_named(p, "llvm.umin", p->whole, value, most);
  most = LLVMBuildLShr(p->builder, most, LLVMConstInt(p->whole, 1, false), "");
  return call_named(p, "llvm.smax", p->whole, call_named(p, "llvm.smin", p->whole, value, most), LLVMConstNot(most));
}

static LLVMValueRef promote_overflow(const Promotion *p) {
  LLVMTypeRef parts[] = {p->whole, LLVMInt1TypeInContext(p->device->context)};
  LLVMValueRef x = at_top(p, 0), y = strstr(base_name(p->call), "mul") ? extended(p, 1) : at_top(p, 1);
  LLVMValueRef pair =
      call_named(p, base_name(p->call), LLVMStructTypeInContext(p->device->context, parts, 2, false), x, y);
  LLVMValueRef value =
      LLVMBuildTrunc(p->builder, from_top(p, LLVMBuildExtractValue(p->builder, pair, 0, "")), p->odd, "");
  LLVMValueRef made = LLVMBuildInsertValue(p->builder, LLVMGetPoison(LLVMTypeOf(p->call)), value, 0, "");
  return LLVMBuildInsertValue(p->builder, made, LLVMBuildExtractValue(p->builder, pair, 1, ""), 1, "");
}

static const struct {
  const char *pattern;
  LLVMValueRef (*promote)(const Promotion *);
} RULES[] = {{"llvm.*min", promote_choice},
             {"llvm.*max", promote_choice},
             {"llvm.*cmp", promote_comparison},
             {"llvm.abs", promote_abs},
             {"llvm.ctpop", promote_ones},
             {"llvm.bswap", promote_reversal},
             {"llvm.bitreverse", promote_reversal},
             {"llvm.ctlz", promote_leading_zeros},
             {"llvm.cttz", promote_trailing_zeros},
             {"llvm.*add.sat", promote_saturation},
             {"llvm.*sub.sat", promote_saturation},
             {"llvm.*shl.sat", promote_saturation},
             {"llvm.fsh*", promote_funnel},
             {"llvm.fpto*.sat", promote_conversion},
             {"llvm.*.with.overflow", promote_overflow}};

static bool promote(Device *device, LLVMValueRef call) {
  LLVMValueRef first = LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, 0) : call;
  LLVMValueRef odd = edit_is_odd_integer(first) ? first : call;
  const char *name = base_name(call);
  /* A reduction or a predicated operation has a name like these, and takes vectors. */
  if (!edit_is_odd_integer(odd) || edit_element_count(LLVMTypeOf(first)))
    return false;
  LLVMTypeRef whole = widen_type_of(odd);
  const Promotion p = {
      .device = device,
      .builder = device->builder,
      .call = call,
      .odd = LLVMTypeOf(odd),
      .whole = whole,
      .spare = LLVMConstInt(whole, edit_width(whole) - edit_width(LLVMTypeOf(odd)), false),
      .is_signed = string_starts(name, "llvm.s") || string_equal(name, "llvm.abs") || strstr(name, "fptosi"),
  };
  for (size_t i = 0; i < COUNT(RULES); i++) {
    if (!string_matches(name, RULES[i].pattern))
      continue;
    edit_before(p.builder, call);
    LLVMValueRef made = RULES[i].promote(&p);
    edit_replace(call,
                 edit_width(LLVMTypeOf(call)) ? LLVMBuildIntCast2(p.builder, made, LLVMTypeOf(call), true, "") : made);
    return true;
  }
  return false;
}

bool promote_intrinsics(Device *device) {
  bool changed = false;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      changed |= LLVMIsAIntrinsicInst(at) && promote(device, at);
  return changed;
}
