/* The floats that terms have no primitives for: bfloat, x86_fp80 and fp128. A value is kept as it is stored, and is in
 * the format of term/primitive.h only within an operation. */
#include "prove/semantics/translate.h"
#include "prove/term/float_parts.h"

Scalar rare_enter(Leaf leaf, Scalar scalar) {
  scalar.bits = leaf.kind == LEAF_FLOAT ? circuit_from_stored(scalar.bits, leaf_format(leaf)) : scalar.bits;
  return scalar;
}

Scalar rare_leave(Leaf leaf, Scalar scalar) {
  scalar.bits = leaf.kind == LEAF_FLOAT ? circuit_to_stored(scalar.bits) : scalar.bits;
  return scalar;
}

Leaf rare_within(Leaf leaf) {
  leaf.width = leaf.kind == LEAF_FLOAT ? leaf_format(leaf) : leaf.width;
  return leaf;
}

Leaf rare_stored(unsigned format) {
  const bool is_brain = format == REAL_BRAIN;
  return (Leaf){LEAF_FLOAT, .width = is_brain ? 16 : format == REAL_EXTENDED ? 80 : format, .is_brain = is_brain};
}

bool rare_intrinsic(Translator *t, const char *name, const Scalars *args, const Leaves *params, size_t count,
                    Leaves leaves, Scalars *result) {
  static const char KNOWN[] =
      "fadd fsub sqrt fma fmuladd canonicalize fabs copysign floor ceil trunc round rint nearbyint "
      "roundeven lround llround lrint llrint fptosi fptoui minnum maxnum minimum maximum "
      "minimumnum maximumnum is";
  const char *base = arena_copy(t->arena, name, strcspn(name, "."));
  if (!string_has_word(KNOWN, base))
    return false;
  /* These keep all but the sign of their first operand, even an encoding that arithmetic would not. */
  const bool moves = string_has_word("fabs copysign", base);
  Scalars *entered = NEW_ARRAY(t->arena, Scalars, count);
  for (size_t i = 0; i < count; i++)
    for (size_t lane = 0; lane < args[i].count; lane++)
      PUSH(t->arena, entered[i],
           moves && !i ? args[i].items[lane] : rare_enter(params[i].items[lane], args[i].items[lane]));
  Leaves within = {0};
  EACH (leaf, leaves)
    PUSH(t->arena, within, rare_within(*leaf));
  if (!intrinsic_apply(t, name, entered, count, within, result))
    return false;
  for (size_t i = 0; !moves && i < result->count; i++)
    result->items[i] = rare_leave(leaves.items[i], result->items[i]);
  return true;
}
