/* Integers that are wider than a term. Each is a leaf for each 64 bits, lowest first, and is computed as by hand. An
 * operation takes its operands extended to as many limbs as its exact result needs, which then tells of any overflow.
 */
#include "prove/semantics/translate.h"
#include "llvm/edit.h"

typedef TermList Limbs;

static size_t limbs_for(unsigned width) { return (width + LIMB_BITS - 1) / LIMB_BITS; }
static Term *zero_limb(const Translator *t) { return term_constant(t->terms, LIMB_BITS, 0); }
static Term *top(Limbs a) { return a.items[a.count - 1]; }

static Limbs limbs_like(Translator *t, size_t count, Term *lowest) {
  Limbs limbs = {0};
  for (size_t i = 0; i < count; i++)
    PUSH(t->arena, limbs, i ? zero_limb(t) : term_resize(lowest, LIMB_BITS, false));
  return limbs;
}

/* Its low `width` bits, in `count` limbs. */
static Limbs extend(Translator *t, Limbs a, unsigned width, size_t count, bool is_signed) {
  const size_t last = limbs_for(width) - 1;
  Term *highest = term_resize(term_extract(a.items[last], 0, width - (unsigned)last * LIMB_BITS), LIMB_BITS, is_signed);
  Term *fill = is_signed ? term_op(P_ASHR, highest, term_like(highest, LIMB_BITS - 1)) : zero_limb(t);
  Limbs longer = {0};
  for (size_t i = 0; i < count; i++)
    PUSH(t->arena, longer, i < last ? a.items[i] : i == last ? highest : fill);
  return longer;
}

static unsigned width_of(Scalars value) {
  return (unsigned)(value.count - 1) * LIMB_BITS + term_width(value.items[value.count - 1].bits);
}

/* The value may be a narrow integer too. */
static Limbs limbs_of(Translator *t, Scalars value, size_t count, bool is_signed) {
  Limbs limbs = {0};
  EACH (part, value)
    for (unsigned at = 0; at < term_width(part->bits); at += LIMB_BITS)
      PUSH(t->arena, limbs, term_extract(term_resize(part->bits, WIDEST, false), at, LIMB_BITS));
  return extend(t, limbs, width_of(value), count, is_signed);
}

static Term *are_equal(Translator *t, Limbs a, Limbs b) {
  Term *equal = t->yes;
  for (size_t i = 0; i < a.count; i++)
    equal = term_and(equal, term_eq(a.items[i], b.items[i]));
  return equal;
}

static Term *is_zero(Translator *t, Limbs a) { return are_equal(t, a, limbs_like(t, a.count, t->no)); }

static Term *overflows(Translator *t, Limbs exact, unsigned width, bool is_signed) {
  return term_not(are_equal(t, exact, extend(t, exact, width, exact.count, is_signed)));
}

static Term *is_less(Translator *t, Limbs a, Limbs b, bool is_signed) {
  Term *less = t->no;
  for (size_t i = 0; i < a.count; i++)
    less = term_ite(term_eq(a.items[i], b.items[i]), less,
                    term_op(is_signed && i + 1 == a.count ? P_SLT : P_ULT, a.items[i], b.items[i]));
  return less;
}

static Limbs choose(Translator *t, Term *condition, Limbs a, Limbs b) {
  Limbs chosen = {0};
  for (size_t i = 0; i < a.count; i++)
    PUSH(t->arena, chosen, term_ite(condition, a.items[i], b.items[i]));
  return chosen;
}

static Limbs limb_by_limb(Translator *t, Prim op, Limbs a, Limbs b) {
  Limbs result = {0};
  for (size_t i = 0; i < a.count; i++)
    PUSH(t->arena, result, term_op(op, a.items[i], b.items[i]));
  return result;
}

static Term *doubled(Term *limb) { return term_resize(limb, WIDEST, false); }

/* `op` adds or subtracts. */
static Limbs sum(Translator *t, Prim op, Limbs a, Limbs b) {
  Limbs result = {0};
  Term *carry = t->no;
  for (size_t i = 0; i < a.count; i++) {
    Term *both = term_op(op, term_op(op, doubled(a.items[i]), doubled(b.items[i])), doubled(carry));
    PUSH(t->arena, result, term_extract(both, 0, LIMB_BITS));
    carry = term_extract(both, LIMB_BITS, 1);
  }
  return result;
}

static Limbs negate_if(Translator *t, Term *condition, Limbs a) {
  return choose(t, condition, sum(t, P_SUB, limbs_like(t, a.count, t->no), a), a);
}

static Limbs product(Translator *t, Limbs a, Limbs b) {
  Limbs result = limbs_like(t, a.count, t->no);
  for (size_t i = 0; i < a.count; i++) {
    Term *carry = zero_limb(t);
    for (size_t j = 0; i + j < a.count; j++) {
      Term *part = term_op(P_MUL, doubled(a.items[i]), doubled(b.items[j]));
      part = term_add(term_add(part, doubled(result.items[i + j])), doubled(carry));
      result.items[i + j] = term_extract(part, 0, LIMB_BITS);
      carry = term_extract(part, LIMB_BITS, LIMB_BITS);
    }
  }
  return result;
}

/* Whole limbs are moved first, by each bit of the count in turn. */
static Limbs shift(Translator *t, Prim op, Limbs a, Term *count) {
  const bool left = op == P_SHL;
  Term *fill = op == P_ASHR ? term_op(P_ASHR, top(a), term_like(count, LIMB_BITS - 1)) : zero_limb(t);
  for (size_t step = 1; step < a.count; step *= 2) {
    Limbs moved = {0};
    for (size_t i = 0; i < a.count; i++) {
      const size_t from = left ? i - step : i + step;
      PUSH(t->arena, moved, from < a.count ? a.items[from] : fill);
    }
    a = choose(t, term_extract(count, bits_trailing_zeros(step * LIMB_BITS), 1), moved, a);
  }
  Term *within = doubled(term_and(count, term_like(count, LIMB_BITS - 1)));
  Limbs result = {0};
  for (size_t i = 0; i < a.count; i++) {
    const size_t beside = left ? i - 1 : i + 1;
    Term *other = beside < a.count ? a.items[beside] : fill;
    Term *pair = left ? term_concat(a.items[i], other) : term_concat(other, a.items[i]);
    PUSH(t->arena, result, term_extract(term_op(left ? P_SHL : P_LSHR, pair, within), left ? LIMB_BITS : 0, LIMB_BITS));
  }
  return result;
}

typedef struct {
  Limbs quotient, rest;
} Division;

static Limbs doubled_plus(Translator *t, Limbs a, Term *bit) {
  Limbs result = {0};
  for (size_t i = 0; i < a.count; i++)
    PUSH(t->arena, result,
         emit_keep(t, term_concat(term_extract(a.items[i], 0, LIMB_BITS - 1),
                                  i ? term_extract(a.items[i - 1], LIMB_BITS - 1, 1) : bit)));
  return result;
}

/* A rest is no more than the digits that have been brought down, so it never outgrows its limbs. */
static Division divide(Translator *t, Limbs a, Limbs b, unsigned width) {
  Division by_hand = {limbs_like(t, a.count, t->no), limbs_like(t, a.count, t->no)};
  for (unsigned bit = width; bit-- > 0;) {
    const Limbs rest = doubled_plus(t, by_hand.rest, term_extract(a.items[bit / LIMB_BITS], bit % LIMB_BITS, 1));
    Term *goes = term_not(is_less(t, rest, b, false));
    by_hand = (Division){doubled_plus(t, by_hand.quotient, goes), choose(t, goes, sum(t, P_SUB, rest, b), rest)};
  }
  /* Operands that were only extended are divided as they were, which the methods know more of. */
  Term *is_long = term_or(overflows(t, a, WIDEST, false), overflows(t, b, WIDEST, false));
  Limbs *const results[] = {&by_hand.quotient, &by_hand.rest};
  for (size_t i = 0; i < COUNT(results); i++) {
    Term *at_once =
        term_op(i ? P_UREM : P_UDIV, term_concat(a.items[1], a.items[0]), term_concat(b.items[1], b.items[0]));
    const Scalars narrow = scalars_one(t, scalar_plain(t, at_once));
    *results[i] = choose(t, is_long, *results[i], limbs_of(t, narrow, a.count, false));
  }
  return by_hand;
}

/* ---- Operations ---- */

typedef struct {
  Translator *t;
  Scalars a, b; /* the same, where there is one operand */
  unsigned width;
  size_t count;
  Term *poison; /* of the result, whatever the operands' */
} Operation;

static Operation operation_on(Translator *t, Scalars a, Scalars b) {
  return (Operation){t, a, b, width_of(a), limbs_for(width_of(a)), t->no};
}

static Scalars result_of(const Operation *o, Limbs limbs, Leaves leaves) {
  Translator *t = o->t;
  const Scalar operands[] = {scalar_derive(t, NULL, o->a.items, o->a.count),
                             scalar_derive(t, NULL, o->b.items, o->b.count)};
  Scalars result = {0};
  for (size_t i = 0; i < leaves.count; i++) {
    const unsigned width = leaves.items[i].width;
    Term *bits = width > LIMB_BITS ? term_concat(limbs.items[1], limbs.items[0]) : limbs.items[i];
    Scalar part = scalar_derive(t, term_extract(bits, 0, width), operands, COUNT(operands));
    part.poison = term_or(part.poison, o->poison);
    PUSH(t->arena, result, part);
  }
  return result;
}

/* Of a sum, a difference, a product or a shift to the left. */
static Limbs compute(const Operation *o, Prim op, size_t count, bool is_signed) {
  const Limbs a = limbs_of(o->t, o->a, count, is_signed), b = limbs_of(o->t, o->b, count, is_signed);
  if (op == P_SHL)
    return shift(o->t, op, a, b.items[0]);
  return op == P_MUL ? product(o->t, a, b) : sum(o->t, op, a, b);
}

static Term *would_overflow(const Operation *o, Prim op, bool is_signed) {
  const size_t count = op == P_ADD || op == P_SUB ? limbs_for(o->width + 1) : 2 * o->count;
  return overflows(o->t, compute(o, op, count, is_signed), o->width, is_signed);
}

static Limbs quotient(Operation *o, Prim op, bool is_exact) {
  Translator *t = o->t;
  const bool is_signed = op == P_SDIV || op == P_SREM;
  scalar_require(t, scalar_derive(t, NULL, o->b.items, o->b.count), "divides by");
  /* Sizes are unsigned, so that of the least integer fits too. */
  const Limbs a = limbs_of(t, o->a, o->count, is_signed), b = limbs_of(t, o->b, o->count, is_signed);
  Term *signs[] = {is_signed ? term_negative(top(a)) : t->no, is_signed ? term_negative(top(b)) : t->no};
  const Limbs sizes[] = {negate_if(t, signs[0], a), negate_if(t, signs[1], b)};
  emit_undefined(t, is_zero(t, b), "divides by zero");
  const Scalar dividend = scalar_derive(t, NULL, o->a.items, o->a.count);
  Term *by_minus_one = term_and(signs[1], are_equal(t, sizes[1], limbs_like(t, o->count, t->yes)));
  Term *is_least = term_extract(top(sizes[0]), (o->width - 1) % LIMB_BITS, 1);
  emit_undefined(t, term_and(by_minus_one, term_or(dividend.poison, is_least)), "divides the least integer by -1");
  emit_stuck(t, term_and(by_minus_one, term_extract(dividend.undef, 0, 1)), "divides a value made from undef");
  const Division division = divide(t, sizes[0], sizes[1], o->width);
  o->poison = is_exact ? term_not(is_zero(t, division.rest)) : t->no;
  if (op == P_UREM || op == P_SREM)
    return negate_if(t, signs[0], division.rest);
  return negate_if(t, term_xor(signs[0], signs[1]), division.quotient);
}

static Limbs binary(Operation *o, Prim op, LLVMValueRef flags) {
  Translator *t = o->t;
  if (prim_is(op, PRIM_DIVISION))
    return quotient(o, op, (op == P_UDIV || op == P_SDIV) && LLVMGetExact(flags));
  const Limbs a = limbs_of(t, o->a, o->count, op == P_ASHR), b = limbs_of(t, o->b, o->count, false);
  if (op == P_OR && LLVMGetIsDisjoint(flags))
    o->poison = term_not(is_zero(t, limb_by_limb(t, P_AND, a, b)));
  if (op == P_AND || op == P_OR || op == P_XOR)
    return limb_by_limb(t, op, a, b);
  if (prim_is(op, PRIM_SHIFT))
    o->poison = term_not(is_less(t, b, limbs_like(t, o->count, term_like(b.items[0], o->width)), false));
  if (op == P_LSHR || op == P_ASHR) {
    const Limbs result = shift(t, op, a, b.items[0]);
    if (LLVMGetExact(flags))
      o->poison = term_or(o->poison, term_not(are_equal(t, a, shift(t, P_SHL, result, b.items[0]))));
    return result;
  }
  for (int is_signed = 0; is_signed < 2; is_signed++)
    if ((is_signed ? LLVMGetNSW : LLVMGetNUW)(flags))
      o->poison = term_or(o->poison, would_overflow(o, op, is_signed));
  return compute(o, op, o->count, false);
}

static Term *compare(Operation *o, LLVMValueRef instruction) {
  const LLVMIntPredicate predicate = LLVMGetICmpPredicate(instruction);
  /* Extending with the sign keeps both orders. */
  const Limbs a = limbs_of(o->t, o->a, o->count, true), b = limbs_of(o->t, o->b, o->count, true);
  if (LLVMGetICmpSameSign(instruction))
    o->poison = term_xor(term_negative(top(a)), term_negative(top(b)));
  const bool is_signed = edit_is_signed(predicate);
  Term *less = is_less(o->t, a, b, is_signed), *greater = is_less(o->t, b, a, is_signed);
  /* Two numbers of two bits that stand in the same order. */
  return arithmetic_compare(predicate, term_resize(greater, 2, false), term_resize(less, 2, false));
}

static Limbs resize(Operation *o, LLVMValueRef instruction) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  const unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(instruction));
  if (opcode == LLVMZExt && LLVMGetNNeg(instruction))
    o->poison = term_negative(o->a.items[o->a.count - 1].bits);
  for (int is_signed = 0; is_signed < 2 && opcode == LLVMTrunc; is_signed++)
    if ((is_signed ? LLVMGetNSW : LLVMGetNUW)(instruction))
      o->poison = term_or(o->poison, overflows(o->t, limbs_of(o->t, o->a, o->count, is_signed), width, is_signed));
  return limbs_of(o->t, o->a, limbs_for(width), opcode == LLVMSExt);
}

static bool is_wide(LLVMValueRef value) { return edit_width(LLVMTypeOf(value)) > WIDEST; }

bool wide_computes(LLVMValueRef instruction) {
  bool has_wide = is_wide(instruction);
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    has_wide |= is_wide(LLVMGetOperand(instruction, (unsigned)i));
  if (!has_wide)
    return false;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMPHI:
  case LLVMRet:
  case LLVMCall:
  case LLVMInvoke:
  case LLVMSelect:
  case LLVMFreeze:
  case LLVMExtractValue:
  case LLVMInsertValue:
    return false;
  case LLVMLoad:
  case LLVMStore:
    return LLVMIsAtomic(instruction);
  case LLVMBitCast:
    return (edit_width(LLVMTypeOf(instruction)) | edit_width(LLVMTypeOf(LLVMGetOperand(instruction, 0)))) % LIMB_BITS;
  default:
    return true;
  }
}

bool wide_instruction(Translator *t, LLVMValueRef instruction, Scalars *result) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  const bool resizes = opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt;
  if (!resizes && opcode != LLVMICmp && !LLVMIsABinaryOperator(instruction))
    return false;
  Operation o = operation_on(t, scalars_of(t, LLVMGetOperand(instruction, 0)),
                             scalars_of(t, LLVMGetOperand(instruction, !resizes)));
  Limbs limbs;
  if (resizes)
    limbs = resize(&o, instruction);
  else if (opcode == LLVMICmp)
    limbs = limbs_like(t, 1, compare(&o, instruction));
  else
    limbs = binary(&o, arithmetic_primitive(opcode), instruction);
  *result = result_of(&o, limbs, scalar_leaves_of(t, instruction));
  return true;
}

static Term *count_bits(const Operation *o, Prim op) {
  Term *count = zero_limb(o->t);
  /* The limb that decides is met last. */
  for (size_t i = 0; i < o->count; i++) {
    Term *limb = o->a.items[op == P_CTTZ ? o->count - 1 - i : i].bits;
    Term *own = term_resize(term_op(op, limb, NULL), LIMB_BITS, false);
    count = op == P_CTPOP ? term_add(count, own) : term_ite(term_equals(limb, 0), term_add(count, own), own);
  }
  return count;
}

bool wide_intrinsic(Translator *t, const char *name, const Scalars *args, size_t count, Leaves leaves,
                    Scalars *result) {
  const bool is_signed = string_starts(name, "s") || string_starts(name, "abs.");
  Operation o = operation_on(t, args[0], count > 1 && args[1].count > 1 ? args[1] : args[0]);
  const Limbs a = limbs_of(t, o.a, o.count, is_signed), b = limbs_of(t, o.b, o.count, is_signed);
  Term *flag = count > 1 ? args[1].items[0].bits : t->no;
  const char *unsigned_name = name + 1;
  Limbs limbs;
  if (string_matches(unsigned_name, "*.with.overflow.*")) {
    const Prim op = string_starts(unsigned_name, "mul") ? P_MUL : string_starts(unsigned_name, "add") ? P_ADD : P_SUB;
    limbs = compute(&o, op, o.count, false);
    PUSH(t->arena, limbs, term_resize(would_overflow(&o, op, is_signed), LIMB_BITS, false));
  } else if (string_starts(unsigned_name, "min.") || string_starts(unsigned_name, "max.")) {
    limbs = string_starts(unsigned_name, "min.") ? choose(t, is_less(t, a, b, is_signed), a, b)
                                                 : choose(t, is_less(t, a, b, is_signed), b, a);
  } else if (string_starts(name, "abs.")) {
    limbs = negate_if(t, term_negative(top(a)), a);
    o.poison = term_and(flag, term_extract(top(limbs), (o.width - 1) % LIMB_BITS, 1));
  } else if (string_starts(name, "ctpop.")) {
    limbs = limbs_like(t, o.count, count_bits(&o, P_CTPOP));
  } else if (string_starts(name, "ctlz.") || string_starts(name, "cttz.")) {
    limbs = limbs_like(t, o.count, count_bits(&o, string_starts(name, "ctlz.") ? P_CTLZ : P_CTTZ));
    o.poison = term_and(flag, is_zero(t, a));
  } else {
    return false;
  }
  *result = result_of(&o, limbs, leaves);
  return true;
}

Scalars wide_spread_poison(Translator *t, Leaves leaves, Scalars value) {
  if (!leaves_have_limbs(leaves))
    return value;
  Scalars whole = {0};
  for (size_t i = 0; i < value.count; i++) {
    PUSH(t->arena, whole, value.items[i]);
    for (size_t below = 1; below < leaves.items[i].limb; below++)
      whole.items[i].poison = whole.items[i - below].poison =
          term_or(whole.items[i].poison, whole.items[i - below].poison);
  }
  return whole;
}
