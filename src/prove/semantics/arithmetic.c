/* The instructions that compute leaf by leaf, with the poison and the undefined behaviour that LLVM's language
 * reference gives each. */
#include "prove/semantics/translate.h"
#include "llvm/edit.h"

#include <math.h>

Term *arithmetic_overflows(Prim op, bool is_signed, Term *a, Term *b) {
  if (op == P_MUL)
    return term_op(is_signed ? P_SMULO : P_UMULO, a, b);
  Term *result = term_op(op, a, b);
  if (op == P_SHL)
    return term_ne(term_op(is_signed ? P_ASHR : P_LSHR, result, b), a);
  if (!is_signed)
    return op == P_ADD ? term_ult(result, a) : term_ult(a, b);
  return term_xor(term_slt(result, a), op == P_ADD ? term_negative(b) : term_slt(term_like(b, 0), b));
}

static void check_division(Translator *t, const Scalar *in, bool is_signed) {
  Term *divisor = scalar_require(t, in[1], "divides by");
  emit_undefined(t, term_equals(divisor, 0), "divides by zero");
  if (!is_signed)
    return;
  Term *by_minus_one = term_equals(divisor, ~(Bits)0);
  Term *least = term_or(in[0].poison, term_equals(in[0].bits, bits_sign(term_width(divisor))));
  emit_undefined(t, term_and(by_minus_one, least), "divides the least integer by -1");
  emit_stuck(t, term_and(by_minus_one, term_extract(in[0].undef, 0, 1)), "divides a value made from undef");
}

static Term *broken_promise(Translator *t, Prim op, Term *a, Term *b, LLVMValueRef flags) {
  Term *broken = t->no;
  if (op == P_ADD || op == P_SUB || op == P_MUL || op == P_SHL) {
    if (LLVMGetNSW(flags))
      broken = arithmetic_overflows(op, true, a, b);
    if (LLVMGetNUW(flags))
      broken = term_or(broken, arithmetic_overflows(op, false, a, b));
  } else if ((op == P_LSHR || op == P_ASHR) && LLVMGetExact(flags)) {
    broken = term_ne(term_op(P_SHL, term_op(op, a, b), b), a);
  } else if ((op == P_UDIV || op == P_SDIV) && LLVMGetExact(flags)) {
    broken = term_nonzero(term_op(op == P_UDIV ? P_UREM : P_SREM, a, b));
  } else if (op == P_OR && LLVMGetIsDisjoint(flags)) {
    broken = term_nonzero(term_and(a, b));
  }
  return broken;
}

Scalar arithmetic_integer(Translator *t, Prim op, const Scalar *in, LLVMValueRef flags) {
  Term *a = in[0].bits;
  Term *b = in[1].bits;
  if (op == P_UDIV || op == P_UREM || op == P_SDIV || op == P_SREM)
    check_division(t, in, op == P_SDIV || op == P_SREM);
  Scalar result = scalar_derive(t, term_op(op, a, b), in, 2);
  if (op == P_SHL || op == P_LSHR || op == P_ASHR)
    result.poison = term_or(result.poison, term_ult(term_like(b, term_width(b) - 1), b));
  if (flags)
    result.poison = term_or(result.poison, broken_promise(t, op, a, b, flags));
  return result;
}

Scalar arithmetic_float(Translator *t, Term *bits, const Scalar *in, size_t count) {
  Scalar result = scalar_derive(t, bits, in, count);
  result.loose = term_like(result.loose, LOOSE_PAYLOAD | LOOSE_SIGN);
  return result;
}

Scalar arithmetic_to_integer(Translator *t, Scalar in, unsigned width, bool is_signed) {
  Scalar result = scalar_derive(t, term_convert(is_signed ? P_FTOSI : P_FTOUI, in.bits, width), &in, 1);
  const unsigned from = term_width(in.bits);
  const double limit = ldexp(1, (int)width - is_signed);
  /* The greatest float that truncates to less than the least integer. */
  const unsigned power = is_signed ? width - 1 : 0, fraction = real_fraction_bits(from);
  Bits under = real_bits(is_signed ? -limit : -1, from);
  if (is_signed && (under & real_infinity(from)) != real_infinity(from))
    under += power < fraction ? (Bits)1 << (fraction - power) : 1;
  Term *fits = term_and(term_op(P_FLT, term_like(in.bits, under), in.bits),
                        term_op(P_FLT, in.bits, term_like(in.bits, real_bits(limit, from))));
  result.poison = term_or(result.poison, term_not(fits));
  return result;
}

static Term *has_magnitude(Term *value, Bits magnitude) {
  return term_op(P_FEQ, term_op(P_FABS, value, NULL), term_like(value, magnitude));
}

static LLVMFastMathFlags flags_of(LLVMValueRef instruction) {
  return LLVMCanValueUseFastMathFlags(instruction) ? LLVMGetFastMathFlags(instruction) : 0;
}

bool arithmetic_forbids_values(LLVMValueRef instruction) {
  return flags_of(instruction) & (LLVMFastMathNoNaNs | LLVMFastMathNoInfs);
}

Scalar arithmetic_relax(Translator *t, LLVMValueRef instruction, Leaf leaf, Scalar scalar) {
  const LLVMFastMathFlags flags = flags_of(instruction);
  Term *value = rare_enter(leaf, scalar).bits;
  if (flags & LLVMFastMathNoNaNs)
    scalar.poison = term_or(scalar.poison, term_is_nan(value));
  if (flags & LLVMFastMathNoInfs)
    scalar.poison = term_or(scalar.poison, has_magnitude(value, real_infinity(term_width(value))));
  if (arithmetic_forbids_values(instruction)) /* some choices of an `undef` are poison */
    scalar.undef = term_and(scalar.undef, term_like(scalar.undef, UNDEF_PARTLY));
  if (flags & LLVMFastMathNoSignedZeros) {
    Term *flips =
        emit_choice(t, CHOICE_FREE, "may change the sign of a zero (`nsz`)", 1, has_magnitude(value, 0), value, NULL);
    scalar.bits = term_ite(flips, term_op(P_FNEG, scalar.bits, NULL), scalar.bits);
  }
  if (flags &
      (LLVMFastMathAllowReassoc | LLVMFastMathAllowReciprocal | LLVMFastMathAllowContract | LLVMFastMathApproxFunc))
    emit_inexact(t, "has fast-math flags that leave its result open");
  return scalar;
}

/* `classes` is a mask as llvm.is.fpclass takes it: two kinds of NaN, then from -inf up to +inf. */
Term *arithmetic_in_class(Translator *t, Scalar scalar, unsigned classes) {
  const unsigned width = term_width(scalar.bits);
  const Bits normal = (Bits)1 << real_fraction_bits(width);
  const Bits starts[] = {0, 1, normal, real_infinity(width), real_infinity(width) + 1};
  Term *magnitude = term_op(P_FABS, scalar.bits, NULL);
  Term *found = classes & 3 ? term_is_nan(scalar.bits) : t->no;
  if ((classes & 3) == 1 || (classes & 3) == 2) {
    const Leaf leaf = rare_stored(width);
    Scalar seen = scalar;
    seen.bits = scalar_observe(t, leaf, rare_leave(leaf, scalar));
    Term *quiet = term_extract(rare_enter(leaf, seen).bits, real_fraction_bits(width) - 1, 1);
    found = term_and(found, term_equals(quiet, (classes & 3) == 2));
  }
  /* Compilers class the encodings that x86 refuses in several ways. */
  if (width == REAL_EXTENDED && classes != 3)
    emit_stuck(t, term_is_nan(scalar.bits), "asks for the class of a NaN of x86's long format");
  for (unsigned i = 0; i < 4; i++) {
    Term *sign = term_ite(term_negative(scalar.bits), term_bool(t->terms, classes >> (5 - i) & 1),
                          term_bool(t->terms, classes >> (6 + i) & 1));
    found = term_or(
        found, term_and(sign, term_unless(term_below(magnitude, starts[i + 1]), term_below(magnitude, starts[i]))));
  }
  return found;
}

/* A predicate is a mask of the relations that satisfy it: equal, greater, less, unordered. */
static Term *compare_floats(Translator *t, unsigned predicate, Term *a, Term *b) {
  if (predicate & 8)
    return term_not(compare_floats(t, predicate ^ 15, a, b));
  if (predicate == LLVMRealORD)
    return term_not(term_or(term_is_nan(a), term_is_nan(b)));
  Term *holds = predicate & 1 ? term_op(P_FEQ, a, b) : t->no;
  holds = predicate & 2 ? term_or(holds, term_op(P_FLT, b, a)) : holds;
  return predicate & 4 ? term_or(holds, term_op(P_FLT, a, b)) : holds;
}

Term *arithmetic_compare(LLVMIntPredicate predicate, Term *a, Term *b) {
  if (predicate == LLVMIntEQ || predicate == LLVMIntNE)
    return predicate == LLVMIntEQ ? term_eq(a, b) : term_ne(a, b);
  const Prim less = edit_is_signed(predicate) ? P_SLT : P_ULT;
  switch ((predicate - LLVMIntUGT) % 4) {
  case 0:
    return term_op(less, b, a);
  case 1:
    return term_not(term_op(less, a, b));
  case 2:
    return term_op(less, a, b);
  default:
    return term_not(term_op(less, b, a));
  }
}

/* Where an alloca or a constant lies is not known, so only its own offsets can be compared, and its start with null. */
static Term *compare_pointers(Translator *t, LLVMIntPredicate predicate, Term *a, Term *b) {
  Term *outside = term_and(pointer_is_outside(a), pointer_is_outside(b));
  Term *together = term_or(outside, term_eq(pointer_object(a), pointer_object(b)));
  Term *near = term_and(term_below(pointer_address(a), 1 << HEADER_SIZE_BITS),
                        term_below(pointer_address(b), 1 << HEADER_SIZE_BITS));
  const bool equality = predicate == LLVMIntEQ || predicate == LLVMIntNE;
  Term *known = term_or(outside, !edit_is_signed(predicate) ? term_and(together, near) : t->no);
  if (equality)
    known = term_or(together, term_and(near, term_or(pointer_is_null(a), pointer_is_null(b))));
  emit_stuck(t, term_not(known), "compares the address of a local or a constant");
  return term_ite(together, arithmetic_compare(predicate, pointer_address(a), pointer_address(b)),
                  term_bool(t->terms, predicate == LLVMIntNE));
}

static Scalar compare(Translator *t, LLVMValueRef instruction, const Scalar *in, bool pointers) {
  const LLVMIntPredicate predicate = LLVMGetICmpPredicate(instruction);
  Term *a = in[0].bits;
  Term *b = in[1].bits;
  Scalar result =
      scalar_derive(t, pointers ? compare_pointers(t, predicate, a, b) : arithmetic_compare(predicate, a, b), in, 2);
  if (LLVMGetICmpSameSign(instruction))
    result.poison = term_or(result.poison, term_xor(term_negative(pointers ? pointer_address(a) : a),
                                                    term_negative(pointers ? pointer_address(b) : b)));
  return result;
}

static Scalar resize(Translator *t, LLVMValueRef instruction, Scalar in, unsigned width) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  Scalar result = scalar_derive(t, term_resize(in.bits, width, opcode == LLVMSExt), &in, 1);
  for (int is_signed = 0; is_signed < 2 && opcode == LLVMTrunc; is_signed++)
    if ((is_signed ? LLVMGetNSW : LLVMGetNUW)(instruction))
      result.poison =
          term_or(result.poison, term_ne(term_resize(result.bits, term_width(in.bits), is_signed), in.bits));
  return result;
}

static Scalar freeze(Translator *t, Scalar in, Leaf leaf) {
  Term *open = term_or(in.poison, term_extract(in.undef, 1, 1));
  Term *partly = term_unless(term_extract(in.undef, 0, 1), open);
  if (t->side == SIDE_HOST)
    emit_mark(t, partly, MARK_VAGUE, "freezes a value made from undef");
  else
    emit_stuck(t, partly, "freezes a value made from undef");
  const unsigned width = leaf.kind == LEAF_POINTER ? ADDRESS_BITS : leaf.width;
  Term *choice = emit_choice(t, CHOICE_FREE, "freezes poison or undef", width, open, in.bits, NULL);
  return scalar_select(open, scalar_plain(t, term_resize(choice, leaf.width, false)),
                       (Scalar){in.bits, t->no, term_like(in.undef, 0), in.loose});
}

static const Prim PRIMITIVE_OF[] = {
    [LLVMAdd] = P_ADD,   [LLVMSub] = P_SUB,   [LLVMMul] = P_MUL,   [LLVMUDiv] = P_UDIV, [LLVMSDiv] = P_SDIV,
    [LLVMURem] = P_UREM, [LLVMSRem] = P_SREM, [LLVMShl] = P_SHL,   [LLVMLShr] = P_LSHR, [LLVMAShr] = P_ASHR,
    [LLVMAnd] = P_AND,   [LLVMOr] = P_OR,     [LLVMXor] = P_XOR,   [LLVMFAdd] = P_FADD, [LLVMFSub] = P_FSUB,
    [LLVMFMul] = P_FMUL, [LLVMFDiv] = P_FDIV, [LLVMFRem] = P_FREM,
};

Prim arithmetic_primitive(LLVMOpcode opcode) { return PRIMITIVE_OF[opcode]; }

static Scalar convert(Translator *t, LLVMValueRef instruction, Scalar in, unsigned width) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if ((opcode == LLVMZExt || opcode == LLVMUIToFP) && LLVMGetNNeg(instruction))
    in.poison = term_or(in.poison, term_negative(in.bits));
  /* An integer does not say which parameter it came from, and an unknown function may give one for any. */
  t->exposes |= opcode == LLVMPtrToInt;
  t->forges |= opcode == LLVMIntToPtr;
  if ((opcode == LLVMPtrToInt || opcode == LLVMIntToPtr) && (t->exposes || t->model->calls.count) && t->forges &&
      attribute_needs_origins(t))
    emit_stuck(t, t->yes, "turns a pointer into an integer and back under `noalias` or `memory`");
  switch (opcode) {
  case LLVMFPExt:
  case LLVMFPTrunc:
    return arithmetic_float(t, term_convert(P_FCONVERT, in.bits, width), &in, 1);
  case LLVMSIToFP:
  case LLVMUIToFP:
    return scalar_derive(t, term_convert(opcode == LLVMSIToFP ? P_SITOFP : P_UITOFP, in.bits, width), &in, 1);
  case LLVMFPToSI:
  case LLVMFPToUI:
    return arithmetic_to_integer(t, in, width, opcode == LLVMFPToSI);
  case LLVMPtrToInt:
    emit_stuck(t, term_not(pointer_is_outside(in.bits)), "takes the address of a local or a constant as an integer");
    promise_check_capture(t, in.bits);
    return scalar_derive(t, term_resize(pointer_address(in.bits), width, false), &in, 1);
  case LLVMIntToPtr:
    return scalar_derive(
        t, term_concat(term_constant(t->terms, OBJECT_BITS, 0), term_resize(in.bits, ADDRESS_BITS, false)), &in, 1);
  case LLVMAddrSpaceCast:
    emit_inexact(t, "casts a pointer to another address space");
    return in;
  default:
    return resize(t, instruction, in, width);
  }
}

static Scalar compute(Translator *t, LLVMValueRef instruction, const Scalar *in, Leaf from, Leaf leaf) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  Scalar result = in[0];
  switch (opcode) {
  case LLVMICmp:
    return compare(t, instruction, in, from.kind == LEAF_POINTER);
  case LLVMFCmp:
    return scalar_derive(t, compare_floats(t, LLVMGetFCmpPredicate(instruction), in[0].bits, in[1].bits), in, 2);
  case LLVMFNeg:
    result.bits = term_op(P_FNEG, result.bits, NULL);
    return result;
  case LLVMFreeze:
    return freeze(t, in[0], leaf);
  default:
    if (LLVMIsACastInst(instruction))
      return convert(t, instruction, in[0], leaf.width);
    if (leaf.kind == LEAF_FLOAT)
      return arithmetic_float(t, term_op(PRIMITIVE_OF[opcode], in[0].bits, in[1].bits), in, 2);
    return arithmetic_integer(t, PRIMITIVE_OF[opcode], in, instruction);
  }
}

bool arithmetic_instruction(Translator *t, LLVMValueRef instruction, Scalars *result) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  const bool binary = LLVMIsABinaryOperator(instruction) || LLVMIsACmpInst(instruction);
  const bool casts = LLVMIsACastInst(instruction) && opcode != LLVMBitCast && opcode != LLVMPtrToAddr;
  if (!binary && !casts && opcode != LLVMFNeg && opcode != LLVMFreeze)
    return false;
  const bool rounds = opcode != LLVMFNeg && opcode != LLVMFreeze;
  const Leaves from = scalar_leaves_of(t, LLVMGetOperand(instruction, 0));
  const Leaves leaves = scalar_leaves_of(t, instruction);
  const Scalars a = scalars_of(t, LLVMGetOperand(instruction, 0));
  const Scalars b = binary ? scalars_of(t, LLVMGetOperand(instruction, 1)) : a;
  for (size_t i = 0; i < leaves.count; i++) {
    Scalar in[] = {a.items[i], b.items[i]};
    const Leaf source = from.items[i], leaf = leaves.items[i];
    if (opcode == LLVMFRem && leaf.width > 64) {
      emit_stuck(t, t->yes, "takes the remainder of floats of more than 64 bits");
      PUSH(t->arena, *result, in[0]);
      continue;
    }
    for (size_t j = 0; j <= binary && source.kind == LEAF_FLOAT; j++) {
      in[j] = arithmetic_relax(t, instruction, source, rounds ? flush_scalar(t, source, in[j], t->no) : in[j]);
      in[j] = rounds ? rare_enter(source, in[j]) : in[j];
    }
    Scalar out = compute(t, instruction, in, source, rounds ? rare_within(leaf) : leaf);
    out = rounds ? flush_scalar(t, leaf, rare_leave(leaf, out), flush_is_rounded(t, opcode, in)) : out;
    PUSH(t->arena, *result, leaf.kind == LEAF_FLOAT ? arithmetic_relax(t, instruction, leaf, out) : out);
  }
  return true;
}
