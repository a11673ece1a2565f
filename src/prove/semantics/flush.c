/* A device that may flush subnormals. Each of its operations on floats of up to 32 bits may take a subnormal operand or
 * result for a zero of either sign, as OpenCL and Metal allow. An input on which the host itself meets a subnormal is
 * excused, since no code for such a device could keep to the host there. */
#include "prove/semantics/translate.h"

const char FLUSH_NOTE[] = "flushes a subnormal to zero";

/* A device may decide before it rounds to the subnormals' spacing, and so flush what would become the least normal. */
static Term *is_subnormal(const Translator *t, Leaf leaf, Term *bits, Term *is_rounded) {
  if (!t->model->claim->flushes || leaf.kind != LEAF_FLOAT || leaf.width > 32)
    return t->no;
  Term *size = term_op(P_FABS, bits, NULL);
  const Bits least = (Bits)1 << real_fraction_bits(leaf.width);
  return term_or(term_and(term_nonzero(size), term_below(size, least)), term_and(is_rounded, term_equals(size, least)));
}

static Term *fraction_of(Term *bits) { return term_extract(bits, 0, real_fraction_bits(term_width(bits))); }

Term *flush_is_rounded(const Translator *t, LLVMOpcode opcode, const Scalar *in) {
  if (opcode == LLVMFMul)
    return term_nonzero(term_or(fraction_of(in[0].bits), fraction_of(in[1].bits)));
  if (opcode == LLVMFDiv)
    return term_ne(fraction_of(in[0].bits), fraction_of(in[1].bits));
  return opcode == LLVMFPTrunc ? term_nonzero(fraction_of(in[0].bits)) : t->no;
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
