/* Tuples of metadata. Their operands are constants, or metadata as values, or NULL.
 *
 * As a value, LLVM turns a tuple of one constant into metadata for just that constant. Here that still counts as the
 * tuple. */
#include "llvm/edit.h"

#include <llvm-c/DebugInfo.h>

LLVMValueRef edit_text(LLVMContextRef context, const char *text) {
  return LLVMMetadataAsValue(context, LLVMMDStringInContext2(context, text, strlen(text)));
}

static bool is_single(LLVMValueRef value) {
  return !LLVMIsConstant(value) &&
         LLVMGetMetadataKind(LLVMValueAsMetadata(value)) == LLVMConstantAsMetadataMetadataKind;
}

LLVMValueRef edit_node(Arena *arena, LLVMContextRef context, Values operands) {
  LLVMMetadataRef *parts = NEW_ARRAY(arena, LLVMMetadataRef, operands.count);
  for (size_t i = 0; i < operands.count; i++) {
    parts[i] = operands.items[i] ? LLVMValueAsMetadata(operands.items[i]) : NULL;
    if (parts[i] && is_single(operands.items[i]))
      parts[i] = LLVMMDNodeInContext2(context, &parts[i], 1);
  }
  return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts, operands.count));
}

Values edit_node_operands(Arena *arena, LLVMValueRef node) {
  const bool is_tuple =
      node && (is_single(node) || LLVMGetMetadataKind(LLVMValueAsMetadata(node)) == LLVMMDTupleMetadataKind);
  const unsigned count = is_tuple ? LLVMGetMDNodeNumOperands(node) : 0;
  const Values operands = {NEW_ARRAY(arena, LLVMValueRef, count), count, count};
  if (count)
    LLVMGetMDNodeOperands(node, operands.items);
  return operands;
}

const char *edit_node_text(Arena *arena, LLVMValueRef operand) {
  unsigned size = 0;
  const char *text = operand ? LLVMGetMDString(operand, &size) : NULL;
  return text ? arena_copy(arena, text, size) : NULL;
}

Values edit_named_nodes(Arena *arena, LLVMModuleRef module, const char *name) {
  const unsigned count = LLVMGetNamedMetadataNumOperands(module, name);
  const Values nodes = {NEW_ARRAY(arena, LLVMValueRef, count), count, count};
  LLVMGetNamedMetadataOperands(module, name, nodes.items);
  return nodes;
}

int64_t edit_module_flag(LLVMModuleRef module, const char *name) {
  LLVMMetadataRef flag = LLVMGetModuleFlag(module, name, strlen(name));
  LLVMValueRef number = NULL;
  if (flag && LLVMGetMetadataKind(flag) == LLVMConstantAsMetadataMetadataKind)
    LLVMGetMDNodeOperands(LLVMMetadataAsValue(LLVMGetModuleContext(module), flag), &number);
  return LLVMIsAConstantInt(number) ? LLVMConstIntGetSExtValue(number) : 0;
}
