/* Valid IR that LLVM 22's SPIR-V generator or a driver translates wrongly, rewritten as IR that they translate well. */
#include "device/legalize/legalize.h"
#include "device/target/target.h"
#include "llvm/expand.h"

/* It takes true for 1 here, not -1. */
static LLVMValueRef expand_signed_truth(LLVMBuilderRef builder, LLVMValueRef at) {
  if (!LLVMIsASIToFPInst(at) || edit_width(LLVMTypeOf(LLVMGetOperand(at, 0))) != 1)
    return NULL;
  edit_before(builder, at);
  return LLVMBuildSelect(builder, LLVMGetOperand(at, 0), LLVMConstReal(LLVMTypeOf(at), -1),
                         LLVMConstNull(LLVMTypeOf(at)), "");
}

/* It makes a mask of a truncation that is extended again, and forgets to narrow what it masks. */
static LLVMValueRef expand_mask(LLVMBuilderRef builder, LLVMValueRef at) {
  LLVMValueRef narrow = LLVMIsAZExtInst(at) ? LLVMIsATruncInst(LLVMGetOperand(at, 0)) : NULL;
  if (!narrow || edit_width(LLVMTypeOf(LLVMGetOperand(narrow, 0))) <= edit_width(LLVMTypeOf(at)))
    return NULL;
  edit_before(builder, at);
  LLVMValueRef mask = LLVMBuildZExt(builder, LLVMConstAllOnes(LLVMTypeOf(narrow)), LLVMTypeOf(at), "");
  return LLVMBuildAnd(builder, LLVMBuildTrunc(builder, LLVMGetOperand(narrow, 0), LLVMTypeOf(at), ""), mask, "");
}

/* It calls OpenCL's `abs`, whose result PoCL takes to have no sign bit, though that of the least integer has. */
static LLVMValueRef expand_abs(LLVMBuilderRef builder, LLVMValueRef at) {
  if (!string_starts(edit_callee_name(at), "llvm.abs."))
    return NULL;
  edit_before(builder, at);
  return expand_intrinsic(builder, at);
}

/* It makes a plain copy of a `memmove`, which is wrong where the two ranges overlap. */
static void expand_move(LLVMBuilderRef builder, LLVMValueRef move) {
  LLVMContextRef context = LLVMGetValueContext(move);
  LLVMTypeRef byte = LLVMInt8TypeInContext(context), word = LLVMInt64TypeInContext(context);
  LLVMValueRef to = LLVMGetOperand(move, 0), from = LLVMGetOperand(move, 1);
  LLVMValueRef zero = LLVMConstNull(word), one = LLVMConstInt(word, 1, false);
  edit_split_before(builder, move);
  LLVMBasicBlockRef done = LLVMGetInstructionParent(move);
  LLVMBasicBlockRef before[] = {LLVMGetInsertBlock(builder), LLVMInsertBasicBlockInContext(context, done, "")};
  LLVMValueRef size = LLVMBuildIntCast2(builder, LLVMGetOperand(move, 2), word, false, "");
  LLVMValueRef backward = LLVMBuildICmp(builder, LLVMIntUGT, LLVMBuildPtrToInt(builder, to, word, ""),
                                        LLVMBuildPtrToInt(builder, from, word, ""), "");
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, size, zero, ""), done, before[1]);
  LLVMPositionBuilderAtEnd(builder, before[1]);
  LLVMValueRef count = LLVMBuildPhi(builder, word, ""), next = LLVMBuildAdd(builder, count, one, "");
  LLVMAddIncoming(count, (LLVMValueRef[]){zero, next}, before, 2);
  LLVMValueRef offset = LLVMBuildSelect(builder, backward, LLVMBuildSub(builder, size, next, ""), count, "");
  LLVMValueRef value = LLVMBuildLoad2(builder, byte, LLVMBuildGEP2(builder, byte, from, &offset, 1, ""), "");
  LLVMBuildStore(builder, value, LLVMBuildGEP2(builder, byte, to, &offset, 1, ""));
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, next, size, ""), done, before[1]);
  LLVMInstructionEraseFromParent(move);
}

static bool is_nested(LLVMTypeRef type) {
  bool nested = false;
  const unsigned count =
      LLVMGetTypeKind(type) == LLVMStructTypeKind ? edit_element_count(type) : edit_element_count(type) > 0;
  for (unsigned i = 0; i < count; i++)
    nested |= edit_element_count(edit_element_type(type, i)) > 0;
  return nested;
}

/* It loses its way in a struct within a struct that is passed or returned. */
void workarounds_inline_nested(Device *device) {
  if (!device->backend->avoids[AVOID_NESTED_STRUCTS])
    return;
  EACH_FUNCTION (function, device->module) {
    bool nested = is_nested(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
      nested |= is_nested(LLVMTypeOf(LLVMGetParam(function, i)));
    if (nested && !LLVMIsDeclaration(function) && !target_is_kernel(function))
      edit_force_inline(function);
  }
}

/* Intel's CPU runtime runs threads as the lanes of a vector. In a function that it has not inlined by then, every lane
 * gets the id of the first, so a throw would be put down to the wrong thread. */
void workarounds_inline_ids(Device *device) {
  if (!device->backend->avoids[AVOID_IDS_IN_CALLS])
    return;
  ValueSet readers = {0};
  EACH_FUNCTION (function, device->module) {
    const char *name = module_name_of(function);
    if (LLVMIsDeclaration(function) && (string_matches(name, "_Z*get_*_id*") || strstr(name, "InvocationId")))
      graph_add(device->job->arena, &readers, function);
  }
  graph_add_callers(device->job->arena, &readers);
  EACH (function, readers.list)
    if (!LLVMIsDeclaration(*function) && !target_is_kernel(*function))
      edit_force_inline(*function);
}

void workarounds_expand(Device *device) {
  static const struct {
    Avoid avoid;
    LLVMValueRef (*expand)(LLVMBuilderRef, LLVMValueRef); /* NULL for another instruction */
  } rules[] = {
      {AVOID_SIGNED_BOOLEANS, expand_signed_truth}, {AVOID_NARROWING_MASKS, expand_mask}, {AVOID_ABS, expand_abs}};
  const bool *avoids = device->backend->avoids;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function) {
      LLVMValueRef expanded = NULL;
      for (size_t i = 0; i < COUNT(rules) && !expanded; i++)
        if (avoids[rules[i].avoid])
          expanded = rules[i].expand(device->builder, at);
      if (expanded)
        edit_replace(at, expanded);
      else if (LLVMIsAMemMoveInst(at) && avoids[AVOID_MEMMOVE])
        expand_move(device->builder, at);
    }
}
