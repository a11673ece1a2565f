/* LLVM's pointers have no types and SPIR-V's do, so its generator guesses them from how each is used. It guesses wrong
 * where pointers are kept in memory or compared, and SPIR-V gives a truth value no size. So memory is made to hold only
 * numbers, which leaves it little to guess. */
#include "device/spaces/variables.h"
#include "device/spirv/spirv.h"

#include <llvm-c/Target.h>

static LLVMTypeRef word_type(const Device *device) { return LLVMInt64TypeInContext(device->context); }

/* The integer that stands for a pointer or a truth value in memory, or else the type itself. */
static LLVMTypeRef stored_type(const Device *device, LLVMTypeRef type) {
  if (edit_is_pointer(type))
    return word_type(device);
  return edit_width(type) == 1 ? LLVMInt8TypeInContext(device->context) : type;
}

static void untype_operand(Device *device, LLVMValueRef at, unsigned index) {
  LLVMValueRef value = LLVMGetOperand(at, index);
  const LLVMOpcode cast = edit_is_pointer(LLVMTypeOf(value)) ? LLVMPtrToInt : LLVMZExt;
  LLVMSetOperand(at, index, LLVMBuildCast(device->builder, cast, value, stored_type(device, LLVMTypeOf(value)), ""));
}

static void untype_load(Device *device, LLVMValueRef load) {
  LLVMBuilderRef builder = device->builder;
  LLVMTypeRef type = LLVMTypeOf(load);
  if (stored_type(device, type) == type)
    return;
  LLVMValueRef number = LLVMBuildLoad2(builder, stored_type(device, type), LLVMGetOperand(load, 0), "");
  LLVMSetAlignment(number, LLVMGetAlignment(load));
  LLVMSetVolatile(number, LLVMGetVolatile(load));
  LLVMSetOrdering(number, LLVMGetOrdering(load));
  if (LLVMIsAtomic(load))
    LLVMSetAtomicSyncScopeID(number, LLVMGetAtomicSyncScopeID(load));
  edit_replace(load, LLVMBuildCast(builder, edit_is_pointer(type) ? LLVMIntToPtr : LLVMTrunc, number, type, ""));
}

static void untype_alloca(Device *device, LLVMValueRef slot) {
  LLVMTypeRef type = LLVMGetAllocatedType(slot);
  if (variables_is_plain(type))
    return;
  LLVMValueRef words = LLVMBuildArrayAlloca(device->builder, variables_words(device, type, LLVMGetAlignment(slot)),
                                            LLVMGetOperand(slot, 0), "");
  LLVMSetAlignment(words, LLVMGetAlignment(slot));
  edit_replace(slot, words);
}

static void untype_offset(Device *device, LLVMValueRef at) {
  LLVMBuilderRef builder = device->builder;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(device->module);
  LLVMTypeRef type = LLVMGetGEPSourceElementType(at), word = word_type(device);
  if (variables_is_plain(type) || !edit_is_pointer(LLVMTypeOf(at)))
    return;
  LLVMValueRef offset = LLVMConstNull(word);
  for (unsigned i = 1; i <= LLVMGetNumIndices(at); i++) {
    LLVMValueRef index = LLVMBuildIntCast2(builder, LLVMGetOperand(at, i), word, true, ""), step = NULL;
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      const unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
      step = LLVMConstInt(word, LLVMOffsetOfElement(layout, type, member), false);
      type = edit_element_type(type, member);
    } else {
      type = i > 1 ? LLVMGetElementType(type) : type;
      step = LLVMBuildMul(builder, index, LLVMConstInt(word, LLVMABISizeOfType(layout, type), false), "");
    }
    offset = LLVMBuildAdd(builder, offset, step, "");
  }
  edit_replace(at, LLVMBuildGEPWithNoWrapFlags(builder, LLVMInt8TypeInContext(device->context), LLVMGetOperand(at, 0),
                                               &offset, 1, "", LLVMGEPGetNoWrapFlags(at)));
}

static void untype(Device *device, LLVMValueRef at) {
  edit_before(device->builder, at);
  if (LLVMIsALoadInst(at)) {
    untype_load(device, at);
  } else if (LLVMIsAStoreInst(at)) {
    untype_operand(device, at, 0);
  } else if (LLVMIsAAllocaInst(at)) {
    untype_alloca(device, at);
  } else if (LLVMIsAGetElementPtrInst(at)) {
    untype_offset(device, at);
  }
}

void untype_memory(Device *device) {
  /* An offset that is a constant expression may step through a struct too. */
  untype_expand_constants(device);
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      untype(device, at);
}

/* Only an offset other than 0 makes such a pointer of an array, so the text is copied to just after a space. */
static LLVMValueRef shifted_text(Device *device, LLVMValueRef variable) {
  size_t size = 0;
  const char *text = LLVMGetAsString(LLVMGetInitializer(variable), &size);
  Text padded = {.arena = device->job->arena};
  text_puts(&padded, " ");
  text_add(&padded, text, size);
  LLVMValueRef value = LLVMConstStringInContext2(device->context, padded.data, size + 1, true);
  LLVMValueRef copy = LLVMAddGlobalInAddressSpace(device->module, LLVMTypeOf(value), "foible_format",
                                                  LLVMGetPointerAddressSpace(LLVMTypeOf(variable)));
  LLVMSetInitializer(copy, value);
  LLVMSetGlobalConstant(copy, true);
  LLVMSetLinkage(copy, LLVMPrivateLinkage);
  LLVMValueRef one = LLVMConstInt(word_type(device), 1, false);
  return LLVMConstInBoundsGEP2(LLVMInt8TypeInContext(device->context), copy, &one, 1);
}

void untype_formats(Device *device) {
  LLVMValueRef print = LLVMGetNamedFunction(device->module, "printf");
  const Values calls = print ? edit_calls(device->job->arena, print) : (Values){0};
  EACH (call, calls) {
    LLVMValueRef variable = LLVMGetNumArgOperands(*call) ? LLVMIsAGlobalVariable(LLVMGetOperand(*call, 0)) : NULL;
    LLVMValueRef value = variable && LLVMIsGlobalConstant(variable) ? LLVMGetInitializer(variable) : NULL;
    if (LLVMIsAConstantDataArray(value) && LLVMIsConstantString(value))
      LLVMSetOperand(*call, 0, shifted_text(device, variable));
  }
}

/* The builder folds what has only constant operands, so the first is hidden from it until the instruction exists. */
static LLVMValueRef instruction_of(Device *device, LLVMValueRef expression) {
  LLVMBuilderRef builder = device->builder;
  const LLVMOpcode opcode = LLVMGetConstOpcode(expression);
  Values rest = {0};
  for (int i = 1; i < LLVMGetNumOperands(expression); i++)
    PUSH(device->job->arena, rest, LLVMGetOperand(expression, (unsigned)i));
  LLVMValueRef first = LLVMGetOperand(expression, 0), hidden = LLVMBuildFreeze(builder, first, ""), made = NULL;
  if (opcode == LLVMGetElementPtr)
    made =
        LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(expression), hidden, rest.items, (unsigned)rest.count, "");
  else if (rest.count)
    made = LLVMBuildBinOp(builder, opcode, hidden, rest.items[0], "");
  else
    made = LLVMBuildCast(builder, opcode, hidden, LLVMTypeOf(expression), "");
  edit_replace(hidden, first);
  return made;
}

static void expand_operands(Device *device, LLVMValueRef at) {
  const unsigned count = (unsigned)LLVMGetNumOperands(at);
  /* The generator takes a format to be in the constant space only if its address is a constant. */
  const unsigned first = string_equal(edit_callee_name(at), "printf");
  for (unsigned i = first; i < count; i++) {
    LLVMValueRef operand = LLVMGetOperand(at, i);
    if (!LLVMIsAConstantExpr(operand))
      continue;
    LLVMBasicBlockRef from = LLVMIsAPHINode(at) ? LLVMGetIncomingBlock(at, i) : NULL;
    edit_before(device->builder, from ? LLVMGetBasicBlockTerminator(from) : at);
    LLVMValueRef made = instruction_of(device, operand);
    LLVMSetOperand(at, i, made);
    /* A phi that names one block twice must have one value for it. */
    for (unsigned j = i; from && j < count; j++)
      if (LLVMGetIncomingBlock(at, j) == from)
        LLVMSetOperand(at, j, made);
    expand_operands(device, made);
  }
}

void untype_expand_constants(Device *device) {
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function) {
      /* Pointers are compared as numbers, since SPIR-V compares only those of one type. */
      for (unsigned i = 0; LLVMIsAICmpInst(at) && i < 2; i++)
        if (edit_is_pointer(LLVMTypeOf(LLVMGetOperand(at, i)))) {
          edit_before(device->builder, at);
          untype_operand(device, at, i);
        }
      expand_operands(device, at);
    }
}
