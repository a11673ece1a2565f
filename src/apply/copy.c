/* LLVM's C API copies only single instructions. A copy of a function is built from those, and is then known to the walk
 * as if it had been visited. */
#include "apply/walk.h"
#include "device/origin.h"

#include <llvm-c/DebugInfo.h>

bool copy_is_possible(LLVMValueRef function) {
  EACH_INSTRUCTION (at, function)
    if (LLVMIsAIndirectBrInst(at) || LLVMIsACallBrInst(at))
      return false;
  return !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
}

static LLVMValueRef copy_of(const Table *copies, LLVMValueRef value) {
  LLVMValueRef copy = table_get_at(copies, value);
  return copy ? copy : value;
}

static LLVMValueRef copy_instruction(Walk *walk, LLVMValueRef at, bool exact) {
  LLVMBuilderRef builder = walk->device->builder;
  if (LLVMIsAPHINode(at))
    return LLVMBuildPhi(builder, LLVMTypeOf(at), "");
  if (LLVMIsAReturnInst(at) && !exact)
    return LLVMBuildRetVoid(builder);
  LLVMValueRef copy = LLVMInstructionClone(at);
  LLVMInsertIntoBuilder(builder, copy);
  LLVMInstructionSetDebugLoc(copy, NULL);
  /* These hold places too. */
  static const char *const kinds[] = {"llvm.loop", "DIAssignID"};
  for (size_t i = 0; i < COUNT(kinds); i++)
    LLVMSetMetadata(copy, LLVMGetMDKindIDInContext(walk->device->context, kinds[i], (unsigned)strlen(kinds[i])), NULL);
  if (LLVMIsACallInst(copy))
    LLVMSetTailCallKind(copy, LLVMTailCallKindNone);
  return copy;
}

static void connect(const Table *copies, LLVMValueRef at) {
  LLVMValueRef copy = copy_of(copies, at);
  if (!LLVMIsAPHINode(at)) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++)
      LLVMSetOperand(copy, i, copy_of(copies, LLVMGetOperand(at, i)));
    return;
  }
  for (unsigned i = 0; i < LLVMCountIncoming(at); i++) {
    LLVMValueRef value = copy_of(copies, LLVMGetIncomingValue(at, i));
    LLVMBasicBlockRef from = table_get_at(copies, LLVMGetIncomingBlock(at, i));
    LLVMAddIncoming(copy, &value, &from, 1);
  }
}

/* What the original promises of its parameters need not hold of the copy's, but they are passed in the same way. */
static void pass_alike(LLVMValueRef from, LLVMValueRef to) {
  static const char *const names[] = {"byval", "align"};
  for (unsigned i = 1; i <= LLVMCountParams(from); i++)
    for (size_t j = 0; j < COUNT(names) && module_has_attribute(from, i, "byval"); j++) {
      LLVMAttributeRef attribute =
          LLVMGetEnumAttributeAtIndex(from, i, LLVMGetEnumAttributeKindForName(names[j], strlen(names[j])));
      if (attribute)
        (LLVMIsAFunction(to) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(to, i, attribute);
    }
}

LLVMValueRef copy_function(Walk *walk, LLVMValueRef function, bool exact) {
  Device *device = walk->device;
  Arena *arena = &walk->scratch;
  const Values params = edit_params(arena, function);
  LLVMTypeRef type = exact ? LLVMGlobalGetValueType(function)
                           : edit_function_type(arena, LLVMVoidTypeInContext(device->context), params);
  LLVMValueRef copy = LLVMAddFunction(device->module, arena_printf(arena, "%s.copy", module_name_of(function)), type);
  LLVMSetLinkage(copy, LLVMInternalLinkage);
  edit_set_string(copy, ORIGIN_NAME, origin_name(arena, function));
  pass_alike(function, copy);
  LLVMSetFunctionCallConv(copy, LLVMGetFunctionCallConv(function));
  for (unsigned i = 0; exact && i <= params.count + 1; i++) /* from MODULE_FUNCTION_INDEX, which is -1 */
    edit_copy_attributes(arena, function, i - 1, copy, i - 1);
  Table copies = {0};
  for (unsigned i = 0; i < params.count; i++)
    table_put_at(arena, &copies, params.items[i], LLVMGetParam(copy, i));
  EACH_BLOCK (block, function) {
    table_put_at(arena, &copies, block, edit_new_block(device->builder, copy, ""));
    EACH_IN_BLOCK (at, block)
      table_put_at(arena, &copies, at, copy_instruction(walk, at, exact));
  }
  EACH_INSTRUCTION (at, function)
    connect(&copies, at);
  const Values callees = walk_symbol(walk, function)->callees;
  *walk_symbol(walk, copy) =
      (Symbol){.from_module = true, .matched = true, .visited = true, .left = true, .callees = callees};
  walk_add_function(walk, copy);
  return copy;
}

LLVMValueRef copy_call(Walk *walk, LLVMValueRef call, LLVMValueRef copy, Values arguments) {
  edit_before(walk->device->builder, call);
  LLVMValueRef made = edit_call(walk->device->builder, copy, arguments);
  pass_alike(copy, made);
  catch_inherit(walk, call, made);
  return made;
}
