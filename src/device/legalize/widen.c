/* Integers of odd widths, such as the i24 of a small struct or the i65 of a loop's closed form, become the next whole
 * width with the spare bits clear. Some code generators widen them without clearing those bits. */
#include "device/legalize/legalize.h"

enum { WIDEST = 128, BYTE = 8 };

typedef struct {
  Arena *arena;
  LLVMBuilderRef builder;
  Table wide; /* by the odd instruction */
  Values phis;
} Widener;

static unsigned whole_width(unsigned width) {
  unsigned whole = BYTE;
  while (whole < width)
    whole *= 2;
  return whole;
}

LLVMTypeRef widen_type_of(LLVMValueRef value) {
  return edit_is_odd_integer(value)
             ? LLVMIntTypeInContext(LLVMGetValueContext(value), whole_width(edit_width(LLVMTypeOf(value))))
             : LLVMTypeOf(value);
}

static LLVMValueRef widened(Widener *w, LLVMValueRef value, bool sign) {
  if (!edit_is_odd_integer(value))
    return value;
  LLVMTypeRef type = widen_type_of(value);
  LLVMValueRef wide = table_get_at(&w->wide, value);
  wide = wide ? wide : LLVMBuildZExt(w->builder, value, type, "");
  LLVMValueRef spare = LLVMConstInt(type, edit_width(type) - edit_width(LLVMTypeOf(value)), false);
  return sign ? LLVMBuildAShr(w->builder, LLVMBuildShl(w->builder, wide, spare, ""), spare, "") : wide;
}

static LLVMValueRef operand(Widener *w, LLVMValueRef at, unsigned index, bool sign) {
  return widened(w, LLVMGetOperand(at, index), sign);
}

static LLVMValueRef byte_address(Widener *w, LLVMValueRef pointer, unsigned offset) {
  LLVMContextRef context = LLVMGetValueContext(pointer);
  LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(context), offset, false);
  return LLVMBuildGEP2(w->builder, LLVMInt8TypeInContext(context), pointer, &index, 1, "");
}

/* Byte by byte, since a wider access would touch what lies beyond. */
static LLVMValueRef load_or_store(Widener *w, LLVMValueRef at) {
  LLVMBuilderRef b = w->builder;
  const bool load = LLVMIsALoadInst(at);
  LLVMValueRef odd = load ? at : LLVMGetOperand(at, 0), pointer = LLVMGetOperand(at, !load), last = NULL;
  LLVMTypeRef type = widen_type_of(odd), byte = LLVMInt8TypeInContext(LLVMGetValueContext(at));
  LLVMValueRef value = load ? LLVMConstNull(type) : widened(w, odd, false);
  for (unsigned bit = 0; bit < edit_width(LLVMTypeOf(odd)); bit += BYTE) {
    LLVMValueRef address = byte_address(w, pointer, bit / BYTE), shift = LLVMConstInt(type, bit, false);
    last = load ? LLVMBuildLoad2(b, byte, address, "")
                : LLVMBuildStore(b, LLVMBuildTrunc(b, LLVMBuildLShr(b, value, shift, ""), byte, ""), address);
    LLVMSetVolatile(last, LLVMGetVolatile(at));
    if (load)
      value = LLVMBuildOr(b, value,
                          LLVMBuildShl(b, LLVMBuildZExt(b, LLVMBuildFreeze(b, last, ""), type, ""), shift, ""), "");
  }
  LLVMSetVolatile(at, false); /* so that it can die */
  return load ? value : last;
}

static bool is_packing(LLVMValueRef at) {
  LLVMTypeRef from = LLVMIsABitCastInst(at) ? LLVMTypeOf(LLVMGetOperand(at, 0)) : NULL;
  if (!from || !edit_width(LLVMTypeOf(at)) || !edit_element_count(from))
    return false;
  return edit_width(LLVMGetElementType(from)) == 1 || edit_is_odd_integer(at) || edit_width(LLVMTypeOf(at)) == WIDEST;
}

static LLVMValueRef pack(Widener *w, LLVMValueRef at) {
  LLVMBuilderRef b = w->builder;
  LLVMValueRef vector = LLVMGetOperand(at, 0), value = LLVMConstNull(widen_type_of(at));
  const unsigned count = edit_element_count(LLVMTypeOf(vector)), each = edit_width(LLVMTypeOf(at)) / count;
  LLVMContextRef context = LLVMGetValueContext(at);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef lane = LLVMBuildExtractElement(b, vector, LLVMConstInt(LLVMInt32TypeInContext(context), i, false), "");
    lane = LLVMBuildZExt(b, LLVMBuildBitCast(b, lane, LLVMIntTypeInContext(context, each), ""), LLVMTypeOf(value), "");
    value = LLVMBuildOr(b, value, LLVMBuildShl(b, lane, LLVMConstInt(LLVMTypeOf(value), (uint64_t)i * each, false), ""),
                        "");
  }
  return value;
}

static bool is_unpacking(LLVMValueRef at) {
  return LLVMIsABitCastInst(at) && edit_is_odd_integer(LLVMGetOperand(at, 0)) && edit_element_count(LLVMTypeOf(at));
}

static LLVMValueRef unpack(Widener *w, LLVMValueRef at) {
  LLVMBuilderRef b = w->builder;
  LLVMValueRef value = operand(w, at, 0, false), vector = LLVMGetPoison(LLVMTypeOf(at));
  const unsigned count = edit_element_count(LLVMTypeOf(at)),
                 each = edit_width(LLVMTypeOf(LLVMGetOperand(at, 0))) / count;
  LLVMContextRef context = LLVMGetValueContext(at);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef lane = LLVMBuildLShr(b, value, LLVMConstInt(LLVMTypeOf(value), (uint64_t)i * each, false), "");
    lane = LLVMBuildTrunc(b, lane, LLVMIntTypeInContext(context, each), "");
    lane = LLVMBuildBitCast(b, lane, LLVMGetElementType(LLVMTypeOf(at)), "");
    vector = LLVMBuildInsertElement(b, vector, lane, LLVMConstInt(LLVMInt32TypeInContext(context), i, false), "");
  }
  return vector;
}

static LLVMValueRef rebuild_switch(Widener *w, LLVMValueRef at) {
  LLVMValueRef made = LLVMBuildSwitch(w->builder, operand(w, at, 0, false), LLVMGetSwitchDefaultDest(at), 0);
  for (unsigned i = 1; i < LLVMGetNumSuccessors(at); i++)
    LLVMAddCase(made, widened(w, LLVMGetSwitchCaseValue(at, i), false), LLVMGetSuccessor(at, i));
  return made;
}

/* NULL for an instruction that is left to the code generator. */
static LLVMValueRef rebuild(Widener *w, LLVMValueRef at) {
  LLVMBuilderRef b = w->builder;
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
  if (LLVMIsABinaryOperator(at)) {
    const bool sign = opcode == LLVMSDiv || opcode == LLVMSRem;
    return LLVMBuildBinOp(b, opcode, operand(w, at, 0, sign || opcode == LLVMAShr), operand(w, at, 1, sign), "");
  }
  switch (opcode) {
  case LLVMICmp: {
    const bool sign = edit_is_signed(LLVMGetICmpPredicate(at));
    return LLVMBuildICmp(b, LLVMGetICmpPredicate(at), operand(w, at, 0, sign), operand(w, at, 1, sign), "");
  }
  case LLVMSelect:
    return LLVMBuildSelect(b, LLVMGetOperand(at, 0), operand(w, at, 1, false), operand(w, at, 2, false), "");
  case LLVMFreeze:
    return LLVMBuildFreeze(b, operand(w, at, 0, false), "");
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMSExt:
    return LLVMBuildIntCast2(b, operand(w, at, 0, opcode == LLVMSExt), widen_type_of(at), opcode == LLVMSExt, "");
  case LLVMUIToFP:
  case LLVMSIToFP:
  case LLVMFPToUI:
  case LLVMFPToSI:
  case LLVMPtrToInt:
  case LLVMIntToPtr:
    return LLVMBuildCast(b, opcode, operand(w, at, 0, opcode == LLVMSIToFP), widen_type_of(at), "");
  case LLVMLoad:
  case LLVMStore:
    return load_or_store(w, at);
  case LLVMSwitch:
    return rebuild_switch(w, at);
  case LLVMPHI:
    PUSH(w->arena, w->phis, at);
    return LLVMBuildPhi(b, widen_type_of(at), "");
  default:
    if (is_unpacking(at))
      return unpack(w, at);
    return is_packing(at) ? pack(w, at) : NULL;
  }
}

/* A call, a return or the like gets the widened value cut to size, so that no odd arithmetic is left to compute it. */
static bool pass_widened(Widener *w, LLVMValueRef at) {
  bool changed = false;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
    LLVMValueRef odd = LLVMGetOperand(at, i), wide = table_get_at(&w->wide, odd);
    if (wide)
      LLVMSetOperand(at, i, LLVMBuildTrunc(w->builder, wide, LLVMTypeOf(odd), ""));
    changed |= wide != NULL;
  }
  return changed;
}

/* An index is extended with its sign. */
static bool widen_indices(Widener *w, LLVMValueRef at) {
  bool changed = false;
  for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(at); i++) {
    changed |= edit_is_odd_integer(LLVMGetOperand(at, i));
    LLVMSetOperand(at, i, operand(w, at, i, true));
  }
  return changed;
}

static bool widen(Widener *w, LLVMValueRef at) {
  const bool is_due = edit_is_odd_integer(at) || is_packing(at) ||
                      (LLVMGetNumOperands(at) && edit_is_odd_integer(LLVMGetOperand(at, 0)));
  edit_before(w->builder, at);
  LLVMValueRef wide = is_due ? rebuild(w, at) : NULL;
  if (!wide)
    return LLVMIsAGetElementPtrInst(at) ? widen_indices(w, at) : pass_widened(w, at);
  if (!edit_is_odd_integer(at)) {
    edit_replace(at, edit_is_void(LLVMTypeOf(at)) ? NULL : wide);
    return true;
  }
  /* The odd instruction dies once its users are done. */
  LLVMValueRef mask = LLVMBuildZExt(w->builder, LLVMConstAllOnes(LLVMTypeOf(at)), LLVMTypeOf(wide), "");
  table_put_at(w->arena, &w->wide, at, LLVMIsAPHINode(at) ? wide : LLVMBuildAnd(w->builder, wide, mask, ""));
  return true;
}

static void fill_phi(Widener *w, LLVMValueRef phi) {
  Table by_block = {0};
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
    edit_before(w->builder, LLVMGetBasicBlockTerminator(from));
    LLVMValueRef value = table_get_at(&by_block, from);
    value = value ? value : widened(w, LLVMGetIncomingValue(phi, i), false);
    table_put_at(w->arena, &by_block, from, value);
    LLVMAddIncoming(table_get_at(&w->wide, phi), &value, &from, 1);
  }
}

bool widen_integers(Device *device) {
  bool changed = false;
  Arena scratch = arena_make(device->job->arena->heap);
  EACH_FUNCTION (function, device->module) {
    Widener w = {.arena = &scratch, .builder = device->builder};
    const Blocks blocks = LLVMIsDeclaration(function) ? (Blocks){0} : graph_reverse_postorder(&scratch, function);
    EACH (block, blocks)
      EACH_IN_BLOCK (instruction, *block)
        changed |= widen(&w, instruction);
    EACH (phi, w.phis)
      fill_phi(&w, *phi);
    arena_free(&scratch);
  }
  return changed;
}
