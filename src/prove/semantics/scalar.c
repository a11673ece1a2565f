/* LLVM's values as lists of scalars. Structs, arrays and vectors are flattened, since each leaf is poison or `undef`
 * on its own. */
#include "prove/semantics/translate.h"
#include "llvm/bridge.h"
#include "llvm/edit.h"

enum { MOST_LEAVES = 1024 };

static bool add_limbs(Translator *t, unsigned width, uint64_t offset, Leaves *leaves) {
  for (unsigned at = 0; at < width && width <= WIDEST_INTEGER; at += LIMB_BITS)
    PUSH(t->arena, *leaves,
         {LEAF_INTEGER, width - at < LIMB_BITS ? width - at : LIMB_BITS, offset + at / 8, .limb = at / LIMB_BITS + 1});
  return width <= WIDEST_INTEGER && leaves->count <= MOST_LEAVES;
}

static bool add_leaves(Translator *t, LLVMTypeRef type, uint64_t offset, Leaves *leaves) {
  Leaf leaf = {.kind = LEAF_FLOAT, .offset = offset};
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  switch (kind) {
  case LLVMVoidTypeKind:
    return true;
  case LLVMIntegerTypeKind:
    if (LLVMGetIntTypeWidth(type) > WIDEST)
      return add_limbs(t, LLVMGetIntTypeWidth(type), offset, leaves);
    leaf.kind = LEAF_INTEGER;
    /* fall through */
  case LLVMHalfTypeKind:
  case LLVMFloatTypeKind:
  case LLVMDoubleTypeKind:
  case LLVMBFloatTypeKind:
  case LLVMX86_FP80TypeKind:
  case LLVMFP128TypeKind:
    leaf.is_brain = kind == LLVMBFloatTypeKind;
    leaf.width = (unsigned)LLVMSizeOfTypeInBits(t->layout, type);
    PUSH(t->arena, *leaves, leaf);
    return leaves->count <= MOST_LEAVES;
  case LLVMPointerTypeKind:
    PUSH(t->arena, *leaves, (Leaf){.kind = LEAF_POINTER, .width = POINTER_BITS, .offset = offset});
    return LLVMSizeOfTypeInBits(t->layout, type) == ADDRESS_BITS && leaves->count <= MOST_LEAVES;
  case LLVMStructTypeKind:
    for (unsigned i = 0; LLVMTypeIsSized(type) && i < LLVMCountStructElementTypes(type); i++)
      if (!add_leaves(t, LLVMStructGetTypeAtIndex(type, i), offset + LLVMOffsetOfElement(t->layout, type, i), leaves))
        return false;
    return LLVMTypeIsSized(type);
  case LLVMArrayTypeKind:
  case LLVMVectorTypeKind: {
    LLVMTypeRef element = LLVMGetElementType(type);
    const bool packed = kind == LLVMVectorTypeKind;
    const uint64_t count = packed ? LLVMGetVectorSize(type) : LLVMGetArrayLength2(type);
    const uint64_t stride = (packed ? LLVMStoreSizeOfType : LLVMABISizeOfType)(t->layout, element);
    for (uint64_t i = 0; i < count; i++)
      if (count > MOST_LEAVES || (packed && edit_width(element) > WIDEST) ||
          !add_leaves(t, element, offset + i * stride, leaves))
        return false;
    return true;
  }
  default:
    return false;
  }
}

bool scalar_leaves(Translator *t, LLVMTypeRef type, Leaves *leaves) { return add_leaves(t, type, 0, leaves); }

Leaves scalar_leaves_of(Translator *t, LLVMValueRef value) {
  Leaves leaves = {0};
  return scalar_leaves(t, LLVMTypeOf(value), &leaves) ? leaves : (Leaves){0};
}

Scalar scalar_plain(Translator *t, Term *bits) {
  return (Scalar){bits, t->no, term_constant(t->terms, UNDEF_BITS, 0), term_constant(t->terms, LOOSE_BITS, 0)};
}

Scalar scalar_undef(Translator *t, unsigned width) {
  Scalar scalar = scalar_plain(t, term_constant(t->terms, width, 0));
  scalar.undef = term_like(scalar.undef, UNDEF_WHOLLY);
  return scalar;
}

Scalar scalar_derive(Translator *t, Term *bits, const Scalar *operands, size_t count) {
  Scalar result = scalar_plain(t, bits);
  for (size_t i = 0; i < count; i++) {
    result.poison = term_or(result.poison, operands[i].poison);
    result.undef = term_or(result.undef, term_and(operands[i].undef, term_like(result.undef, UNDEF_PARTLY)));
  }
  return result;
}

Scalar scalar_select(Term *condition, Scalar a, Scalar b) {
  return (Scalar){term_ite(condition, a.bits, b.bits), term_ite(condition, a.poison, b.poison),
                  term_ite(condition, a.undef, b.undef), term_ite(condition, a.loose, b.loose)};
}

Term *scalar_require(Translator *t, Scalar scalar, const char *use) {
  if (!term_is(scalar.poison, 0))
    emit_undefined(t, scalar.poison, arena_printf(t->arena, "%s poison", use));
  if (!term_is(scalar.undef, 0)) {
    emit_undefined(t, term_extract(scalar.undef, 1, 1), arena_printf(t->arena, "%s undef", use));
    emit_stuck(t, term_extract(scalar.undef, 0, 1), arena_printf(t->arena, "%s a value made from undef", use));
  }
  return scalar.bits;
}

Term *scalar_observe(Translator *t, Leaf leaf, Scalar scalar) {
  if (term_is(scalar.loose, 0))
    return scalar.bits;
  Term *bits = rare_enter(leaf, scalar).bits;
  const unsigned width = term_width(bits), fraction = real_fraction_bits(width);
  const Bits least = leaf.is_brain ? 2 : 1; /* a bfloat does not keep the last bit */
  Term *open = term_and(term_extract(scalar.loose, 0, 1), term_is_nan(bits));
  Term *choice = emit_choice(t, CHOICE_LATITUDE, "reads the bits of a NaN that it computed", width, open, NULL, NULL);
  /* Flipping the quiet bit makes the choice 0 the usual NaN. */
  Term *payload = term_and(term_xor(choice, term_like(choice, bits_sign(fraction))),
                           term_like(choice, bits_mask(fraction) & -least));
  payload = term_ite(term_equals(payload, 0), term_like(choice, least), payload);
  Term *sign = term_and(term_ite(term_extract(scalar.loose, 1, 1), choice, bits), term_like(choice, bits_sign(width)));
  Scalar nan = scalar;
  nan.bits = term_or(term_or(sign, payload), term_like(choice, real_infinity(width)));
  return term_ite(open, rare_leave(leaf, nan).bits, scalar.bits);
}

Scalars scalars_one(Translator *t, Scalar scalar) {
  return (Scalars){arena_copy(t->arena, &scalar, sizeof scalar), 1, 1};
}

static Term *number_of(Translator *t, LLVMValueRef constant, Leaf leaf) {
  if (LLVMIsAConstantFP(constant))
    constant = LLVMConstBitCast(constant, LLVMIntTypeInContext(LLVMGetValueContext(constant), leaf.width));
  return term_constant(t->terms, leaf.width, bridge_integer(constant, 8 * (unsigned)leaf.offset));
}

static Scalar constant_leaf(Translator *t, LLVMValueRef constant, Leaf leaf) {
  Scalar zero = scalar_plain(t, term_constant(t->terms, leaf.width, 0));
  t->flow->sees_null |= leaf.kind == LEAF_POINTER && LLVMIsNull(constant);
  if (LLVMIsPoison(constant)) {
    zero.poison = t->yes;
    return zero;
  }
  if (LLVMIsUndef(constant))
    return scalar_undef(t, leaf.width);
  if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant))
    return scalar_plain(t, number_of(t, constant, leaf));
  if (LLVMIsAGlobalVariable(constant))
    return memory_global(t, constant);
  if (LLVMIsAConstantExpr(constant) && LLVMGetConstOpcode(constant) == LLVMGetElementPtr)
    return memory_element(t, constant);
  if (LLVMIsAConstantExpr(constant) && LLVMGetConstOpcode(constant) == LLVMAddrSpaceCast &&
      LLVMIsAGlobalVariable(LLVMGetOperand(constant, 0))) {
    /* The address of a constant is never known, so it cannot show that the cast changes it. */
    if (!LLVMIsGlobalConstant(LLVMGetOperand(constant, 0)) && !throws_doom(t))
      emit_inexact(t, "casts a pointer to another address space");
    return memory_global(t, LLVMGetOperand(constant, 0));
  }
  if (LLVMIsAGlobalValue(constant))
    emit_stuck(t, t->yes, arena_printf(t->arena, "takes the address of `%s`", module_name_of(constant)));
  else if (!LLVMIsNull(constant))
    emit_stuck(t, t->yes, "uses a constant expression");
  return zero;
}

static void add_constant(Translator *t, LLVMValueRef constant, Scalars *scalars) {
  const Leaves leaves = scalar_leaves_of(t, constant);
  const LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(constant));
  const bool composite = kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind;
  if (!composite) {
    EACH (leaf, leaves)
      PUSH(t->arena, *scalars, constant_leaf(t, constant, *leaf));
  } else if (LLVMIsAConstantExpr(constant)) {
    emit_stuck(t, t->yes, "uses a constant expression");
    EACH (leaf, leaves)
      PUSH(t->arena, *scalars, scalar_undef(t, leaf->width));
  } else {
    const size_t end = scalars->count + leaves.count;
    for (unsigned i = 0; scalars->count < end; i++)
      add_constant(t, LLVMGetAggregateElement(constant, i), scalars);
  }
}

Scalars scalars_of(Translator *t, LLVMValueRef value) {
  Scalars scalars = {0};
  const Scalars *known = table_get_at(&t->frame->values, value);
  if (known)
    return *known;
  if (LLVMIsAConstant(value))
    add_constant(t, value, &scalars);
  return scalars;
}

Scalars scalars_registers(Translator *t, Leaves leaves) {
  Scalars scalars = {0};
  EACH (leaf, leaves) {
    Scalar scalar = scalar_plain(t, emit_register(t, leaf->width));
    scalar.poison = emit_register(t, 1);
    scalar.undef = emit_register(t, UNDEF_BITS);
    if (leaf->kind == LEAF_FLOAT)
      scalar.loose = emit_register(t, LOOSE_BITS);
    PUSH(t->arena, scalars, scalar);
  }
  return scalars;
}

void scalars_move(Translator *t, Scalars to, Scalars from) {
  for (size_t i = 0; i < to.count; i++) {
    emit_move(t, to.items[i].bits, from.items[i].bits);
    emit_move(t, to.items[i].poison, from.items[i].poison);
    emit_move(t, to.items[i].undef, from.items[i].undef);
    if (!term_is_constant(to.items[i].loose))
      emit_move(t, to.items[i].loose, from.items[i].loose);
  }
}

static Term *snapshot(Translator *t, Term *term) {
  return term_is_constant(term) ? term : emit_step(t, (Step){.kind = STEP_MOVE}, term_width(term), term, NULL, NULL);
}

static Scalars map(Translator *t, Scalars from, Term *(*change)(Translator *, Term *)) {
  Scalars to = {0};
  EACH (old, from) {
    Scalar scalar = {.bits = change(t, old->bits)};
    scalar.poison = change(t, old->poison);
    scalar.undef = change(t, old->undef);
    scalar.loose = change(t, old->loose);
    PUSH(t->arena, to, scalar);
  }
  return to;
}

Scalars scalars_copy(Translator *t, Scalars from) { return map(t, from, snapshot); }

void scalars_bind(Translator *t, LLVMValueRef value, Scalars scalars) {
  const Scalars kept = map(t, scalars, emit_keep);
  table_put_at(t->arena, &t->frame->values, value, arena_copy(t->arena, &kept, sizeof kept));
}
