/* The instructions that move leaves about: select, bitcast, and the parts of structs, arrays and vectors. */
#include "prove/semantics/translate.h"

static Scalars operand(Translator *t, LLVMValueRef instruction, unsigned index) {
  return scalars_of(t, LLVMGetOperand(instruction, index));
}

static Scalar poisoned(Scalar scalar, Term *condition) {
  scalar.poison = term_or(scalar.poison, condition);
  return scalar;
}

/* A value that was picked by `by`, and is no better defined than that. */
static Scalar picked(Translator *t, Scalar scalar, Scalar by) {
  const Scalar taint = scalar_derive(t, by.bits, &by, 1);
  scalar.undef = term_ite(term_extract(by.undef, 0, 1), taint.undef, scalar.undef);
  return poisoned(scalar, taint.poison);
}

static size_t count_leaves(Translator *t, LLVMTypeRef type) {
  Leaves leaves = {0};
  scalar_leaves(t, type, &leaves);
  return leaves.count;
}

static size_t first_leaf(Translator *t, LLVMValueRef instruction) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
  size_t first = 0;
  for (unsigned i = 0; i < LLVMGetNumIndices(instruction); i++) {
    const unsigned index = LLVMGetIndices(instruction)[i];
    const bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    for (unsigned j = 0; j < index; j++)
      first += count_leaves(t, is_struct ? LLVMStructGetTypeAtIndex(type, j) : LLVMGetElementType(type));
    type = is_struct ? LLVMStructGetTypeAtIndex(type, index) : LLVMGetElementType(type);
  }
  return first;
}

static Term *names_lane(Scalar index, size_t lane) {
  return term_and(term_equals(index.bits, lane),
                  term_bool(index.bits->owner, lane <= bits_mask(term_width(index.bits))));
}

static Term *past_lanes(Scalar index, size_t count) {
  return term_not(term_below(term_resize(index.bits, WIDEST, false), count));
}

/* Lane 0 is lowest. */
static Scalar recast(Translator *t, Scalars from, size_t lowest, unsigned width) {
  const unsigned lane = term_width(from.items[0].bits);
  const size_t first = lowest / lane;
  const size_t end = (lowest + width + lane - 1) / lane;
  Term *bits = NULL;
  Term *wholly = t->yes;
  for (size_t i = first; i < end; i++) {
    const size_t start = i == first ? lowest - i * lane : 0;
    const size_t stop = i + 1 == end ? lowest + width - i * lane : lane;
    Term *part = term_extract(from.items[i].bits, (unsigned)start, (unsigned)(stop - start));
    bits = bits ? term_concat(part, bits) : part;
    wholly = term_and(wholly, term_extract(from.items[i].undef, 1, 1));
  }
  Scalar result = scalar_derive(t, bits, from.items + first, end - first);
  result.undef = term_ite(wholly, term_like(result.undef, UNDEF_WHOLLY), result.undef);
  return result;
}

static void bitcast(Translator *t, LLVMValueRef instruction, Scalars *result) {
  Scalars from = {0};
  const Scalars operands = operand(t, instruction, 0);
  const Leaves sources = scalar_leaves_of(t, LLVMGetOperand(instruction, 0));
  EACH (scalar, operands)
    PUSH(t->arena, from,
         (Scalar){scalar_observe(t, sources.items[scalar - operands.items], *scalar), scalar->poison, scalar->undef,
                  NULL});
  const Leaves leaves = scalar_leaves_of(t, instruction);
  if (leaves.count != from.count && LLVMByteOrder(t->layout) == LLVMBigEndian)
    emit_stuck(t, t->yes, "casts a vector on a big-endian target");
  for (size_t i = 0; i < leaves.count; i++)
    PUSH(t->arena, *result, recast(t, from, i * leaves.items[i].width, leaves.items[i].width));
}

static void choose(Translator *t, LLVMValueRef instruction, Scalars *result) {
  const Scalars conditions = operand(t, instruction, 0);
  const Scalars a = operand(t, instruction, 1);
  const Scalars b = operand(t, instruction, 2);
  const Leaves leaves = scalar_leaves_of(t, instruction);
  for (size_t i = 0; i < a.count; i++) {
    const Scalar condition = conditions.items[conditions.count > 1 ? i : 0];
    const Scalar chosen = picked(t, scalar_select(condition.bits, a.items[i], b.items[i]), condition);
    PUSH(t->arena, *result, arithmetic_relax(t, instruction, leaves.items[i], chosen));
  }
}

static void move_parts(Translator *t, LLVMValueRef instruction, bool inserts, Scalars *result) {
  const Scalars whole = operand(t, instruction, 0);
  const Scalars part = inserts ? operand(t, instruction, 1) : (Scalars){0};
  const size_t first = first_leaf(t, instruction);
  const size_t count = count_leaves(t, LLVMTypeOf(instruction));
  for (size_t i = 0; i < count; i++)
    PUSH(t->arena, *result, i - first < part.count ? part.items[i - first] : whole.items[inserts ? i : first + i]);
}

static void move_lane(Translator *t, LLVMValueRef instruction, bool inserts, Scalars *result) {
  const Scalars lanes = operand(t, instruction, 0);
  const Scalar index = operand(t, instruction, inserts ? 2 : 1).items[0];
  Scalar lane = inserts ? operand(t, instruction, 1).items[0] : lanes.items[0];
  Term *past = past_lanes(index, lanes.count);
  for (size_t i = 0; i < lanes.count; i++)
    if (inserts)
      PUSH(t->arena, *result,
           poisoned(picked(t, scalar_select(names_lane(index, i), lane, lanes.items[i]), index), past));
    else
      lane = scalar_select(names_lane(index, i), lanes.items[i], lane);
  if (!inserts)
    PUSH(t->arena, *result, poisoned(picked(t, lane, index), past));
}

static void shuffle(Translator *t, LLVMValueRef instruction, Scalars *result) {
  const Scalars halves[] = {operand(t, instruction, 0), operand(t, instruction, 1)};
  const size_t count = halves[0].count;
  for (unsigned i = 0; i < LLVMGetNumMaskElements(instruction); i++) {
    const int lane = LLVMGetMaskValue(instruction, i);
    PUSH(t->arena, *result,
         lane < 0 ? poisoned(halves[0].items[0], t->yes) : halves[(size_t)lane / count].items[(size_t)lane % count]);
  }
}

bool aggregate_instruction(Translator *t, LLVMValueRef instruction, Scalars *result) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if (opcode == LLVMSelect)
    choose(t, instruction, result);
  else if (opcode == LLVMBitCast)
    bitcast(t, instruction, result);
  else if (opcode == LLVMExtractValue || opcode == LLVMInsertValue)
    move_parts(t, instruction, opcode == LLVMInsertValue, result);
  else if (opcode == LLVMExtractElement || opcode == LLVMInsertElement)
    move_lane(t, instruction, opcode == LLVMInsertElement, result);
  else if (opcode == LLVMShuffleVector)
    shuffle(t, instruction, result);
  else
    return false;
  return true;
}
