/* The intrinsics whose result LLVM specifies: a row for each, and a rule for each family. */
#include "prove/semantics/translate.h"

#include <math.h>

typedef struct {
  Translator *t;
  Scalar in[3];
  size_t count;
  unsigned width; /* of the result */
  unsigned variant;
  bool is_second; /* of the two parts of a result that is a struct */
} Use;

/* Flags for variants, above the primitive or the rounding that the low byte may hold. */
enum { SIGNED = 1 << 8, GREATER = 1 << 9, SKIPS_NAN = 1 << 10, ORDERS_ZEROS = 1 << 11 };

/* Classes of floats, as llvm.is.fpclass names them. */
enum { NANS = 0x3, INFINITIES = 0x204, ZEROS = 0x60 };

static Prim prim_of(const Use *use) { return (Prim)(use->variant & 0xff); }
static Scalar exact(const Use *use, Term *bits) { return scalar_derive(use->t, bits, use->in, use->count); }
static Scalar rounded(const Use *use, Term *bits) { return arithmetic_float(use->t, bits, use->in, use->count); }
static Term *less(const Use *use, Term *a, Term *b) { return term_op(use->variant & SIGNED ? P_SLT : P_ULT, a, b); }

static Scalar same_value(const Use *use) { return use->in[0]; }

static Scalar canonical(const Use *use) { return rounded(use, use->in[0].bits); }

static Scalar first_one(const Use *use) {
  Term *a = use->in[0].bits;
  return exact(use,
               term_resize(term_ite(term_equals(a, 0), a, term_plus(term_op(P_CTTZ, a, NULL), 1)), use->width, false));
}

static Scalar count_bits(const Use *use) {
  Scalar result = exact(use, term_op(prim_of(use), use->in[0].bits, NULL));
  if (use->count > 1)
    result.poison = term_or(result.poison, term_and(use->in[1].bits, term_equals(use->in[0].bits, 0)));
  return result;
}

static Scalar absolute(const Use *use) {
  Term *a = use->in[0].bits;
  Scalar result = exact(use, term_ite(term_negative(a), term_sub(term_like(a, 0), a), a));
  Term *forbidden = use->count > 1 ? use->in[1].bits : use->t->yes;
  result.poison = term_or(result.poison, term_and(forbidden, term_equals(a, bits_sign(use->width))));
  return result;
}

static Scalar extreme(const Use *use) {
  Term *a = use->in[0].bits;
  Term *b = use->in[1].bits;
  return exact(use, use->variant & GREATER ? term_ite(less(use, a, b), b, a) : term_ite(less(use, a, b), a, b));
}

static Scalar three_way(const Use *use) {
  Term *a = use->in[0].bits;
  Term *b = use->in[1].bits;
  return exact(
      use, term_sub(term_resize(less(use, b, a), use->width, false), term_resize(less(use, a, b), use->width, false)));
}

static Scalar reverse(const Use *use) {
  Term *bits = term_extract(use->in[0].bits, 0, use->variant);
  for (unsigned at = use->variant; at < use->width; at += use->variant)
    bits = term_concat(bits, term_extract(use->in[0].bits, at, use->variant));
  return exact(use, bits);
}

static Scalar funnel(const Use *use) {
  Term *width = term_like(use->in[2].bits, use->width);
  Term *count = term_op(P_UREM, use->in[2].bits, width);
  Term *left = prim_of(use) == P_SHL ? count : term_sub(width, count);
  return exact(use,
               term_or(term_op(P_SHL, use->in[0].bits, left), term_op(P_LSHR, use->in[1].bits, term_sub(width, left))));
}

static Scalar overflow_flag(const Use *use) {
  return exact(use, arithmetic_overflows(prim_of(use), use->variant & SIGNED, use->in[0].bits, use->in[1].bits));
}

static Scalar wrapped(const Use *use) { return arithmetic_integer(use->t, prim_of(use), use->in, NULL); }

static Scalar with_overflow(const Use *use) { return use->is_second ? overflow_flag(use) : wrapped(use); }

static Scalar saturated(const Use *use) {
  Term *a = use->in[0].bits;
  Term *limit = term_like(a, prim_of(use) == P_SUB ? 0 : ~(Bits)0);
  if (use->variant & SIGNED)
    limit = term_ite(term_negative(a), term_like(a, bits_sign(use->width)), term_like(a, bits_mask(use->width - 1)));
  Scalar result = wrapped(use);
  result.bits = term_ite(overflow_flag(use).bits, limit, result.bits);
  return result;
}

/* The atomics that count up to a limit, down from one, and down where that does not wrap. */
static Scalar count_up(const Use *use) {
  Term *a = use->in[0].bits;
  return exact(use, term_ite(term_ult(a, use->in[1].bits), term_plus(a, 1), term_like(a, 0)));
}

static Scalar count_down(const Use *use) {
  Term *a = use->in[0].bits, *limit = use->in[1].bits;
  return exact(use, term_ite(term_or(term_equals(a, 0), term_ult(limit, a)), limit, term_plus(a, ~(Bits)0)));
}

static Scalar subtract_if_able(const Use *use) {
  Term *a = use->in[0].bits, *b = use->in[1].bits;
  return exact(use, term_ite(term_ult(a, b), a, term_sub(a, b)));
}

static Scalar float_primitive(const Use *use) {
  return rounded(use, term_make((Primitive){.op = prim_of(use), .width = use->width}, use->in[0].bits, use->in[1].bits,
                                use->in[2].bits));
}

static Scalar multiply_add(const Use *use) {
  Term *product = term_op(P_FMUL, use->in[0].bits, use->in[1].bits);
  Term *apart = term_op(P_FADD, product, use->in[2].bits);
  Term *fused = float_primitive(use).bits;
  Term *fuses = emit_choice(use->t, CHOICE_LATITUDE, "may or may not fuse a multiplication with an addition", 1,
                            term_not(term_op(P_FSAME, apart, fused)), fused, apart);
  return rounded(use, term_ite(fuses, fused, apart));
}

static Scalar whole(const Use *use) { return rounded(use, term_round(use->in[0].bits, (Rounding)use->variant)); }

static Scalar whole_integer(const Use *use) { return arithmetic_to_integer(use->t, whole(use), use->width, true); }

/* Out of range, lround and its kin give some integer, but not poison. */
static Scalar whole_or_any(const Use *use) {
  Use clean = *use;
  clean.in[0].poison = use->t->no;
  const Scalar result = whole_integer(&clean);
  Term *any = emit_choice(use->t, CHOICE_FREE, "rounds to an integer that is out of range", use->width, result.poison,
                          use->in[0].bits, NULL);
  return exact(use, term_ite(result.poison, any, result.bits));
}

static Scalar to_integer(const Use *use) { return exact(use, term_convert(prim_of(use), use->in[0].bits, use->width)); }

static Scalar magnitude(const Use *use) {
  Scalar result = scalar_derive(use->t, term_op(P_FABS, use->in[0].bits, NULL), use->in, use->count);
  result.loose = term_and(use->in[0].loose, term_like(result.loose, LOOSE_PAYLOAD));
  return result;
}

static Scalar copy_sign(const Use *use) {
  const Scalar from = use->in[1];
  Term *open = term_and(term_extract(from.loose, 1, 1), term_is_nan(from.bits));
  Term *choice = emit_choice(use->t, CHOICE_LATITUDE, "reads the sign of a NaN that it computed", 1, open, NULL, NULL);
  Scalar result = magnitude(use);
  result.bits =
      term_ite(term_ite(open, choice, term_negative(from.bits)), term_op(P_FNEG, result.bits, NULL), result.bits);
  return result;
}

static Scalar float_extreme(const Use *use) {
  Term *a = use->in[0].bits;
  Term *b = use->in[1].bits;
  const bool greater = use->variant & GREATER;
  Term *equal = term_op(P_FEQ, a, b);
  Term *first = greater ? term_negative(b) : term_negative(a);
  if (!(use->variant & ORDERS_ZEROS)) {
    Term *zeros = term_and(equal, term_ne(a, b));
    first = term_xor(first,
                     emit_choice(use->t, CHOICE_LATITUDE,
                                 greater ? "may take either zero as the greater" : "may take either zero as the lesser",
                                 1, zeros, NULL, NULL));
  }
  first = term_ite(equal, first, greater ? term_op(P_FLT, b, a) : term_op(P_FLT, a, b));
  return rounded(use, term_ite(term_or(first, term_is_nan(use->variant & SKIPS_NAN ? b : a)), a, b));
}

static Scalar in_class(const Use *use) {
  return exact(use, arithmetic_in_class(use->t, use->in[0], (unsigned)use->in[1].bits->ones));
}

static Term *real_like(Term *like, double value) { return term_like(like, real_bits(value, term_width(like))); }
static Term *is_kind(const Use *use, unsigned classes) { return arithmetic_in_class(use->t, use->in[0], classes); }
static Term *with_sign_of(Term *size, Term *from) {
  return term_concat(term_negative(from), term_extract(size, 0, term_width(size) - 1));
}

/* Of a float that is finite and not zero, in 32 bits. */
static Term *exponent_of(Term *a) {
  const unsigned width = term_width(a);
  const unsigned fraction = real_fraction_bits(width);
  Term *field = term_resize(term_extract(a, fraction, width - fraction - 1), 32, false);
  Term *below =
      term_sub(term_like(field, 0), term_resize(term_op(P_CTLZ, term_extract(a, 0, fraction), NULL), 32, false));
  return term_plus(term_ite(term_equals(field, 0), below, field), -bits_mask(width - fraction - 2));
}

static Term *scaled_by(Term *a, Term *count) {
  Term *narrow = term_resize(count, term_width(a), true);
  Term *far = term_ite(term_negative(count), term_like(a, bits_sign(term_width(a))),
                       term_like(a, bits_mask(term_width(a) - 1)));
  Term *fits = term_eq(term_resize(narrow, term_width(count), true), count);
  return term_op(P_FSCALE, a, term_ite(fits, narrow, far));
}

static Scalar scale(const Use *use) { return rounded(use, scaled_by(use->in[0].bits, use->in[1].bits)); }

static Scalar split_exponent(const Use *use) {
  Term *a = use->in[0].bits;
  Term *exponent = term_plus(exponent_of(a), 1);
  if (!use->is_second)
    return rounded(use, scaled_by(a, term_sub(term_like(exponent, 0), exponent)));
  Term *any = emit_choice(use->t, CHOICE_FREE, "takes the exponent of what is not finite", use->width,
                          is_kind(use, NANS | INFINITIES), a, NULL);
  return exact(use, term_ite(is_kind(use, NANS | INFINITIES | ZEROS), any, term_resize(exponent, use->width, true)));
}

static Scalar split_fraction(const Use *use) {
  Term *a = use->in[0].bits;
  Term *integer = term_round(a, ROUND_ZERO);
  Term *fraction = term_ite(is_kind(use, INFINITIES), term_like(a, 0), term_op(P_FSUB, a, integer));
  return rounded(use, use->is_second ? integer : with_sign_of(fraction, a));
}

static Scalar integer_exponent(const Use *use) {
  Term *exponent = exponent_of(use->in[0].bits);
  exponent = term_ite(is_kind(use, ZEROS), term_like(exponent, (Bits)FP_ILOGB0), exponent);
  exponent = term_ite(is_kind(use, NANS), term_like(exponent, (Bits)FP_ILOGBNAN), exponent);
  return exact(use, term_ite(is_kind(use, INFINITIES), term_like(exponent, INT32_MAX), exponent));
}

static Scalar float_exponent(const Use *use) {
  Term *a = use->in[0].bits;
  Term *exponent =
      term_ite(is_kind(use, ZEROS), real_like(a, -INFINITY), term_convert(P_SITOFP, exponent_of(a), use->width));
  return rounded(use, term_ite(is_kind(use, NANS | INFINITIES), term_op(P_FABS, a, NULL), exponent));
}

static Scalar neighbour(const Use *use) {
  Term *a = use->in[0].bits;
  Term *b = use->in[1].bits;
  Term *next = term_ite(term_xor(term_op(P_FLT, a, b), term_negative(a)), term_plus(a, 1), term_plus(a, ~(Bits)0));
  next = term_ite(term_op(P_FEQ, a, b), b, term_ite(is_kind(use, ZEROS), with_sign_of(term_like(a, 1), b), next));
  return rounded(use, term_ite(term_or(term_is_nan(a), term_is_nan(b)), real_like(a, NAN), next));
}

static Scalar excess(const Use *use) {
  Term *a = use->in[0].bits;
  Term *b = use->in[1].bits;
  return rounded(use,
                 term_ite(term_or(term_op(P_FLT, a, b), term_op(P_FEQ, a, b)), term_like(a, 0), term_op(P_FSUB, a, b)));
}

/* LLVM leaves the order of the products open. On the host it is that of compiler-rt, which is what runs there. */
static Scalar integer_power(const Use *use) {
  if (use->t->side == SIDE_DEVICE)
    emit_inexact(use->t, "calls `llvm.powi`, whose rounding each target chooses");
  Term *count = use->in[1].bits;
  Term *size = term_ite(term_negative(count), term_sub(term_like(count, 0), count), count);
  Term *base = use->width == 16 ? term_convert(P_FCONVERT, use->in[0].bits, 32) : use->in[0].bits;
  Term *one = term_like(base, real_bits(1, term_width(base)));
  Term *power = one;
  const Leaf step = {LEAF_FLOAT, .width = term_width(base)};
  for (unsigned bit = 0; bit < term_width(size); bit++) {
    power = term_ite(term_extract(size, bit, 1), term_op(P_FMUL, power, base), power);
    Term *is_reached = term_nonzero(term_extract(size, bit, term_width(size) - bit));
    flush_excuse(use->t, step, exact(use, term_ite(is_reached, base, one)), use->t->yes);
    flush_excuse(use->t, step, exact(use, power), use->t->yes);
    base = term_op(P_FMUL, base, base);
  }
  power = term_ite(term_negative(count), term_op(P_FDIV, one, power), power);
  return rounded(use, use->width == 16 ? term_convert(P_FCONVERT, power, 16) : power);
}

static const struct {
  const char *name;
  Scalar (*rule)(const Use *use);
  unsigned variant;
} INTRINSICS[] = {
    {"expect", same_value, 0},
    {"expect.with.probability", same_value, 0},
    {"ssa.copy", same_value, 0},
    {"arithmetic.fence", same_value, 0},
    {"ctpop", count_bits, P_CTPOP},
    {"ctlz", count_bits, P_CTLZ},
    {"cttz", count_bits, P_CTTZ},
    {"abs", absolute, 0},
    {"umin", extreme, 0},
    {"umax", extreme, GREATER},
    {"smin", extreme, SIGNED},
    {"smax", extreme, SIGNED | GREATER},
    {"ucmp", three_way, 0},
    {"scmp", three_way, SIGNED},
    {"bswap", reverse, 8},
    {"bitreverse", reverse, 1},
    {"fshl", funnel, P_SHL},
    {"fshr", funnel, P_LSHR},
    {"uadd.with.overflow", with_overflow, P_ADD},
    {"usub.with.overflow", with_overflow, P_SUB},
    {"umul.with.overflow", with_overflow, P_MUL},
    {"sadd.with.overflow", with_overflow, P_ADD | SIGNED},
    {"ssub.with.overflow", with_overflow, P_SUB | SIGNED},
    {"smul.with.overflow", with_overflow, P_MUL | SIGNED},
    {"uadd.sat", saturated, P_ADD},
    {"usub.sat", saturated, P_SUB},
    {"ushl.sat", saturated, P_SHL},
    {"sadd.sat", saturated, P_ADD | SIGNED},
    {"ssub.sat", saturated, P_SUB | SIGNED},
    {"sshl.sat", saturated, P_SHL | SIGNED},
    {"sqrt", float_primitive, P_FSQRT},
    {"fma", float_primitive, P_FMA},
    {"fmuladd", multiply_add, P_FMA},
    {"canonicalize", canonical, 0},
    {"convert.from.fp16", float_primitive, P_FCONVERT},
    {"fabs", magnitude, 0},
    {"copysign", copy_sign, 0},
    {"floor", whole, ROUND_DOWN},
    {"ceil", whole, ROUND_UP},
    {"trunc", whole, ROUND_ZERO},
    {"round", whole, ROUND_AWAY},
    {"rint", whole, ROUND_EVEN},
    {"nearbyint", whole, ROUND_EVEN},
    {"roundeven", whole, ROUND_EVEN},
    {"lround", whole_or_any, ROUND_AWAY},
    {"llround", whole_or_any, ROUND_AWAY},
    {"lrint", whole_or_any, ROUND_EVEN},
    {"llrint", whole_or_any, ROUND_EVEN},
    {"fptosi.sat", to_integer, P_FTOSI},
    {"fptoui.sat", to_integer, P_FTOUI},
    {"minnum", float_extreme, SKIPS_NAN},
    {"maxnum", float_extreme, SKIPS_NAN | GREATER},
    {"minimum", float_extreme, ORDERS_ZEROS},
    {"maximum", float_extreme, ORDERS_ZEROS | GREATER},
    {"minimumnum", float_extreme, ORDERS_ZEROS | SKIPS_NAN},
    {"maximumnum", float_extreme, ORDERS_ZEROS | SKIPS_NAN | GREATER},
    {"is.fpclass", in_class, 0},
    {"powi", integer_power, 0},
    {"ldexp", scale, 0},
    {"frexp", split_exponent, 0},
    {"modf", split_fraction, 0},
    /* Not LLVM's: what libm, compiler-rt, atomics and reductions need beside those. */
    {"ffs", first_one, 0},
    {"uinc_wrap", count_up, 0},
    {"udec_wrap", count_down, 0},
    {"usub_cond", subtract_if_able, 0},
    {"ilogb", integer_exponent, 0},
    {"logb", float_exponent, 0},
    {"nextafter", neighbour, 0},
    {"fdim", excess, 0},
    {"frem", float_primitive, P_FREM},
    {"fadd", float_primitive, P_FADD},
    {"fsub", float_primitive, P_FSUB},
    {"sitofp", float_primitive, P_SITOFP},
    {"uitofp", float_primitive, P_UITOFP},
    {"add", wrapped, P_ADD},
    {"sub", wrapped, P_SUB},
    {"mul", wrapped, P_MUL},
    {"and", wrapped, P_AND},
    {"or", wrapped, P_OR},
    {"xor", wrapped, P_XOR},
    {"udiv", wrapped, P_UDIV},
    {"urem", wrapped, P_UREM},
    {"sdiv", wrapped, P_SDIV},
    {"srem", wrapped, P_SREM},
};

/* What follows an intrinsic's name is types, and each of those has a digit. */
static bool is_named(const char *full, const char *name) {
  if (!string_starts(full, name))
    return false;
  const char *rest = full + strlen(name);
  return !*rest || (*rest == '.' && strcspn(rest + 1, "0123456789") < strcspn(rest + 1, "."));
}

static size_t row_of(const char *name) {
  size_t row = 0;
  while (row < COUNT(INTRINSICS) && !is_named(name, INTRINSICS[row].name))
    row++;
  return row;
}

bool intrinsic_is_known(const char *name) { return row_of(name) < COUNT(INTRINSICS); }

static bool reduce(Translator *t, const char *name, Scalars lanes, Leaves leaves, Scalars *result) {
  *result = scalars_one(t, lanes.items[0]);
  for (size_t i = 1; i < lanes.count; i++) {
    const Scalars pair[] = {*result, scalars_one(t, lanes.items[i])};
    *result = (Scalars){0};
    if (!intrinsic_apply(t, name, pair, 2, leaves, result))
      return false;
  }
  return true;
}

bool intrinsic_apply(Translator *t, const char *name, const Scalars *args, size_t count, Leaves leaves,
                     Scalars *result) {
  if (string_starts(name, "vector.reduce."))
    return count == 1 && reduce(t, name + strlen("vector.reduce."), args[0], leaves, result);
  const size_t row = row_of(name);
  if (row == COUNT(INTRINSICS) || count < 1 || count > 3)
    return false;
  const size_t lanes = args[0].count;
  for (size_t i = 0; i < leaves.count; i++) {
    Use use = {t, .count = count, .width = leaves.items[i].width, .variant = INTRINSICS[row].variant,
               .is_second = i >= lanes};
    for (size_t j = 0; j < count; j++) /* a scalar serves every lane, and the lanes serve both parts of a struct */
      use.in[j] = args[j].items[args[j].count > 1 ? i - use.is_second * lanes : 0];
    PUSH(t->arena, *result, INTRINSICS[row].rule(&use));
  }
  return true;
}
