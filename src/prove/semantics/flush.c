/* A device that may flush subnormals. Each of its operations on floats of up to 32 bits may take a subnormal operand or
 * result for a zero of either sign, as OpenCL and Metal allow. An input on which the host itself meets a subnormal is
 * excused, since no code for such a device could keep to the host there. */
#include "prove/semantics/translate.h"

const char FLUSH_NOTE[] = "flushes a subnormal to zero";

/* A device may decide before it rounds to the subnormals' spacing, and so flush what would become the least normal. */
static Term *is_subnormal(const Translator *t, Leaf leaf, Term *bits, Term *is_rounded) {
  if (!t->model->claim->flushes || leaf.kind != LEAF_FLOAT || leaf.width > 32 || leaf.is_brain)
    return t->no;
  Term *size = term_op(P_FABS, bits, NULL);
  const Bits least = (Bits)1 << real_fraction_bits(leaf.width);
  return term_or(term_and(term_nonzero(size), term_below(size, least)), term_and(is_rounded, term_equals(size, least)));
}

static Term *fraction_of(Term *bits) { return term_extract(bits, 0, real_fraction_bits(term_width(bits))); }

static Term *is_nonzero(Scalar real) { return term_nonzero(term_op(P_FABS, real.bits, NULL)); }

/* Zero, or a power of two from 1 up. A product with it has no bits below the subnormals', so a small sum is exact. */
static Term *keeps_spacing(Scalar factor) {
  Term *is_small = term_below(term_op(P_FABS, factor.bits, NULL), real_bits(1, term_width(factor.bits)));
  return term_unless(term_equals(fraction_of(factor.bits), 0), term_and(is_small, is_nonzero(factor)));
}

Term *flush_is_rounded(const Translator *t, LLVMOpcode opcode, const Scalar *in) {
  if (opcode == LLVMFMul)
    return term_nonzero(term_or(fraction_of(in[0].bits), fraction_of(in[1].bits)));
  if (opcode == LLVMFDiv)
    return term_ne(fraction_of(in[0].bits), fraction_of(in[1].bits));
  return opcode == LLVMFPTrunc ? term_nonzero(fraction_of(in[0].bits)) : t->no;
}

/* The other functions that a proof knows give a result this small only where it is exact. */
Term *flush_call_is_rounded(const Translator *t, const char *name, const Scalars *args, size_t lane) {
  static const char *const FUSED[] = {"llvm.fma.*", "llvm.fmuladd.*", "fmaf", NULL};
  static const char *const SCALING[] = {"llvm.ldexp.*", "ldexpf", "scalbnf", "scalblnf", NULL};
  if (strings_match(strings_copy(t->arena, SCALING), name))
    return term_nonzero(fraction_of(args[0].items[lane].bits));
  if (!strings_match(strings_copy(t->arena, FUSED), name))
    return string_starts(name, "llvm.powi.") ? t->yes : t->no;
  const Scalar in[] = {args[0].items[lane], args[1].items[lane], args[2].items[lane]};
  return term_ite(is_nonzero(in[2]), term_not(term_or(keeps_spacing(in[0]), keeps_spacing(in[1]))),
                  flush_is_rounded(t, LLVMFMul, in));
}

void flush_excuse(Translator *t, Leaf leaf, Scalar scalar, Term *is_rounded) {
  /* A constant is met on every input, and would excuse them all. */
  if (t->side != SIDE_HOST || !t->model->claim->flushes || term_is_constant(scalar.bits))
    return;
  /* The bits of poison or `undef` mean nothing. */
  Term *is_set = term_unless(term_equals(scalar.undef, 0), scalar.poison);
  emit_mark(t, term_and(is_set, is_subnormal(t, leaf, scalar.bits, is_rounded)), MARK_EXCUSED, "meets a subnormal");
}

Scalar flush_scalar(Translator *t, Leaf leaf, Scalar scalar, Term *is_rounded) {
  flush_excuse(t, leaf, scalar, is_rounded);
  Term *may = t->side == SIDE_DEVICE ? is_subnormal(t, leaf, scalar.bits, is_rounded) : t->no;
  if (term_is(may, 0))
    return scalar;
  Term *choice = emit_choice(t, CHOICE_FREE, FLUSH_NOTE, 2, may, NULL, NULL);
  Term *sign = term_xor(term_negative(scalar.bits), term_extract(choice, 1, 1));
  Term *zero = term_concat(sign, term_constant(t->terms, leaf.width - 1, 0));
  scalar.bits = term_ite(term_and(may, term_extract(choice, 0, 1)), zero, scalar.bits);
  return scalar;
}
