#include "llvm/edit.h"

#include <llvm-c/DebugInfo.h>

static LLVMValueRef first_from(LLVMBasicBlockRef block) {
  while (block && !LLVMGetFirstInstruction(block))
    block = LLVMGetNextBasicBlock(block);
  return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef edit_first(LLVMValueRef function) { return first_from(LLVMGetFirstBasicBlock(function)); }

LLVMValueRef edit_next(LLVMValueRef instruction) {
  LLVMValueRef next = LLVMGetNextInstruction(instruction);
  return next ? next : first_from(LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction)));
}

LLVMValueRef edit_skip_phis(LLVMValueRef instruction) {
  while (LLVMIsAPHINode(instruction))
    instruction = LLVMGetNextInstruction(instruction);
  return instruction;
}

unsigned edit_element_count(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMStructTypeKind:
    return LLVMCountStructElementTypes(type);
  case LLVMArrayTypeKind:
    return LLVMGetArrayLength(type);
  case LLVMVectorTypeKind:
    return LLVMGetVectorSize(type);
  default:
    return 0;
  }
}

LLVMTypeRef edit_element_type(LLVMTypeRef type, unsigned index) {
  return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index) : LLVMGetElementType(type);
}

LLVMTypeRef edit_param_type(LLVMTypeRef function, unsigned index) {
  LLVMTypeRef params[LLVMCountParamTypes(function) + 1];
  LLVMGetParamTypes(function, params);
  return params[index];
}

const char *edit_callee_name(LLVMValueRef instruction) {
  LLVMValueRef callee = module_callee(instruction);
  return callee ? module_name_of(callee) : "";
}

Values edit_users(Arena *arena, LLVMValueRef value) {
  Values users = {0};
  Table seen = {0};
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
    if (!table_get_at(&seen, LLVMGetUser(use))) {
      table_put_at(arena, &seen, LLVMGetUser(use), value);
      PUSH(arena, users, LLVMGetUser(use));
    }
  return users;
}

static bool is_callee(LLVMUseRef use) {
  LLVMValueRef user = LLVMGetUser(use);
  return edit_is_call(user) && LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) == use;
}

Values edit_calls(Arena *arena, LLVMValueRef function) {
  Values calls = {0};
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    if (is_callee(use))
      PUSH(arena, calls, LLVMGetUser(use));
  return calls;
}

bool edit_address_taken(LLVMValueRef function) {
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    if (!is_callee(use))
      return true;
  return false;
}

LLVMValueRef edit_base(LLVMValueRef pointer) {
  for (;;) {
    const LLVMOpcode opcode =
        LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer) : LLVMGetInstructionOpcode(pointer);
    if (opcode != LLVMGetElementPtr && opcode != LLVMAddrSpaceCast && opcode != LLVMBitCast)
      return pointer;
    pointer = LLVMGetOperand(pointer, 0);
  }
}

Values edit_arguments(Arena *arena, LLVMValueRef call) {
  Values arguments = {0};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    PUSH(arena, arguments, LLVMGetOperand(call, i));
  return arguments;
}

Values edit_params(Arena *arena, LLVMValueRef function) {
  Values params = {0};
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    PUSH(arena, params, LLVMGetParam(function, i));
  return params;
}

LLVMTypeRef edit_function_type(Arena *arena, LLVMTypeRef result, Values params) {
  LLVMTypeRef *types = NEW_ARRAY(arena, LLVMTypeRef, params.count);
  for (size_t i = 0; i < params.count; i++)
    types[i] = LLVMTypeOf(params.items[i]);
  return LLVMFunctionType(result, types, (unsigned)params.count, false);
}

void edit_rename(LLVMValueRef value, const char *name) { LLVMSetValueName2(value, name, strlen(name)); }

void edit_before(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMPositionBuilderBefore(builder, instruction);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
}

LLVMBasicBlockRef edit_new_block(LLVMBuilderRef builder, LLVMValueRef function, const char *name) {
  LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(LLVMGetValueContext(function), function, name);
  LLVMPositionBuilderAtEnd(builder, block);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  return block;
}

void edit_replace(LLVMValueRef instruction, LLVMValueRef value) {
  if (value || LLVMGetFirstUse(instruction))
    LLVMReplaceAllUsesWith(instruction, value ? value : LLVMGetPoison(LLVMTypeOf(instruction)));
  LLVMInstructionEraseFromParent(instruction);
}

void edit_erase_from(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
  edit_before(builder, instruction);
  EACH_OF (LLVMValueRef, rest, instruction, LLVMGetNextInstruction)
    edit_replace(rest, NULL);
  LLVMPositionBuilderAtEnd(builder, block);
}

void edit_split_before(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
  const bool entry = !LLVMGetPreviousBasicBlock(tail);
  LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(LLVMGetValueContext(instruction), tail, "");
  /* The phis of the tail's successors name the tail, and cannot be changed, so it is the head that moves. */
  EACH_OF (LLVMUseRef, use, LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)), LLVMGetNextUse) {
    LLVMValueRef user = LLVMGetUser(use);
    for (int i = 0; LLVMIsAInstruction(user) && i < LLVMGetNumOperands(user); i++)
      if (LLVMGetOperandUse(user, (unsigned)i) == use)
        LLVMSetOperand(user, (unsigned)i, LLVMBasicBlockAsValue(head));
  }
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  bool before = true;
  EACH_IN_BLOCK (moved, tail) {
    before &= moved != instruction;
    if (!before && !entry)
      break;
    if (before || (LLVMIsAAllocaInst(moved) && LLVMIsConstant(LLVMGetOperand(moved, 0)))) {
      LLVMInstructionRemoveFromParent(moved);
      LLVMInsertIntoBuilder(builder, moved);
    }
  }
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
}

static bool branches_to(LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(from);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
    if (LLVMGetSuccessor(terminator, i) == to)
      return true;
  return false;
}

static void prune_phi(LLVMBuilderRef builder, LLVMValueRef phi, const Table *reached) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(phi);
  unsigned live = 0;
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
    live += table_get_at(reached, LLVMGetIncomingBlock(phi, i)) && branches_to(LLVMGetIncomingBlock(phi, i), block);
  if (live == LLVMCountIncoming(phi))
    return;
  edit_before(builder, phi);
  LLVMValueRef pruned = LLVMBuildPhi(builder, LLVMTypeOf(phi), "");
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMValueRef value = LLVMGetIncomingValue(phi, i);
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
    if (table_get_at(reached, from) && branches_to(from, block))
      LLVMAddIncoming(pruned, &value, &from, 1);
  }
  edit_replace(phi, pruned);
}

void edit_prune(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function) {
  Table reached = {0};
  Blocks live = {0}, dead = {0};
  PUSH(arena, live, LLVMGetEntryBasicBlock(function));
  table_put_at(arena, &reached, live.items[0], function);
  for (size_t next = 0; next < live.count; next++) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(live.items[next]);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
      if (!table_get_at(&reached, LLVMGetSuccessor(terminator, i))) {
        table_put_at(arena, &reached, LLVMGetSuccessor(terminator, i), function);
        PUSH(arena, live, LLVMGetSuccessor(terminator, i));
      }
  }
  EACH (block, live)
    EACH_IN_BLOCK (phi, *block) {
      if (!LLVMIsAPHINode(phi))
        break;
      prune_phi(builder, phi, &reached);
    }
  EACH_BLOCK (block, function)
    if (!table_get_at(&reached, block)) {
      edit_erase_from(builder, LLVMGetFirstInstruction(block));
      /* Without a terminator its debug records would outlive it, and turn up in the next block at its address. */
      LLVMBuildUnreachable(builder);
      PUSH(arena, dead, block);
    }
  EACH (block, dead)
    LLVMDeleteBasicBlock(*block);
}

LLVMValueRef edit_alloca(LLVMBuilderRef builder, LLVMTypeRef type) {
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
  LLVMBuilderRef top = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
  LLVMPositionBuilder(top, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef slot = LLVMBuildAlloca(top, type, "");
  LLVMDisposeBuilder(top);
  return slot;
}

LLVMValueRef edit_call(LLVMBuilderRef builder, LLVMValueRef function, Values arguments) {
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments.items,
                                     (unsigned)arguments.count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return call;
}

void edit_copy_attributes(Arena *arena, LLVMValueRef from, LLVMAttributeIndex from_index, LLVMValueRef to,
                          LLVMAttributeIndex to_index) {
  const bool function = LLVMIsAFunction(from);
  const unsigned count = (function ? LLVMGetAttributeCountAtIndex : LLVMGetCallSiteAttributeCount)(from, from_index);
  if (!count)
    return;
  LLVMAttributeRef *attributes = NEW_ARRAY(arena, LLVMAttributeRef, count);
  (function ? LLVMGetAttributesAtIndex : LLVMGetCallSiteAttributes)(from, from_index, attributes);
  for (unsigned i = 0; i < count; i++)
    (LLVMIsAFunction(to) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(to, to_index, attributes[i]);
}

/* Those of the result are copied only where its type stays. */
static void copy_all_attributes(Arena *arena, LLVMValueRef from, LLVMValueRef to, unsigned params, bool same_result) {
  edit_copy_attributes(arena, from, MODULE_FUNCTION_INDEX, to, MODULE_FUNCTION_INDEX);
  for (unsigned i = !same_result; i <= params; i++) {
    edit_copy_attributes(arena, from, i, to, i);
    if (!same_result)
      edit_drop_attributes(to, i, (const char *[]){"sret", "returned", NULL});
  }
}

LLVMValueRef edit_call_like(Arena *arena, LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef function,
                            Values arguments) {
  LLVMValueRef made =
      LLVMBuildCall2(builder, function ? LLVMGlobalGetValueType(function) : LLVMGetCalledFunctionType(call),
                     function ? function : LLVMGetCalledValue(call), arguments.items, (unsigned)arguments.count, "");
  LLVMSetInstructionCallConv(made, LLVMGetInstructionCallConv(call));
  copy_all_attributes(arena, call, made, LLVMGetNumArgOperands(call), LLVMTypeOf(made) == LLVMTypeOf(call));
  return made;
}

void edit_define_as_call(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef callee) {
  edit_new_block(builder, function, "");
  LLVMValueRef call = edit_call(builder, callee, edit_params(arena, function));
  for (unsigned i = 0; i <= LLVMCountParams(callee); i++)
    edit_copy_attributes(arena, callee, i, call, i);
  if (edit_is_void(LLVMTypeOf(call)))
    LLVMBuildRetVoid(builder);
  else
    LLVMBuildRet(builder, call);
}

LLVMValueRef edit_forward(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function) {
  LLVMValueRef outer = LLVMAddFunction(LLVMGetGlobalParent(function), "", LLVMGlobalGetValueType(function));
  LLVMSetFunctionCallConv(outer, LLVMGetFunctionCallConv(function));
  for (unsigned i = 0; i <= LLVMCountParams(function); i++)
    edit_copy_attributes(arena, function, i, outer, i);
  edit_define_as_call(arena, builder, outer, function);
  return outer;
}

void edit_force_inline(LLVMValueRef function) {
  static const char *const hindrances[] = {"noinline", "optnone", NULL};
  edit_drop_attributes(function, MODULE_FUNCTION_INDEX, hindrances);
  module_add_attribute(function, MODULE_FUNCTION_INDEX, "alwaysinline");
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    if (is_callee(use))
      edit_drop_attributes(LLVMGetUser(use), MODULE_FUNCTION_INDEX, hindrances);
}

void edit_inline_after(LLVMValueRef last) {
  for (LLVMValueRef function = last; function && (function = LLVMGetNextFunction(function));)
    if (!LLVMIsDeclaration(function) && !module_has_attribute(function, MODULE_FUNCTION_INDEX, "noinline"))
      module_add_attribute(function, MODULE_FUNCTION_INDEX, "alwaysinline");
}

LLVMValueRef edit_move_body(Arena *arena, LLVMValueRef function, LLVMTypeRef type, const char *name) {
  LLVMValueRef moved = LLVMAddFunction(LLVMGetGlobalParent(function), name, type);
  LLVMSetLinkage(moved, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(moved, LLVMGetFunctionCallConv(function));
  copy_all_attributes(arena, function, moved, LLVMCountParams(function),
                      LLVMGetReturnType(type) == LLVMGetReturnType(LLVMGlobalGetValueType(function)));
  EACH_BLOCK (block, function) {
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(moved, block);
  }
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    edit_rename(LLVMGetParam(moved, i), module_name_of(LLVMGetParam(function, i)));
    LLVMReplaceAllUsesWith(LLVMGetParam(function, i), LLVMGetParam(moved, i));
  }
  LLVMSetSubprogram(moved, LLVMGetSubprogram(function));
  LLVMSetSubprogram(function, NULL);
  return moved;
}

void edit_copy_metadata(LLVMValueRef from, LLVMValueRef to) {
  const unsigned debug = LLVMGetMDKindIDInContext(LLVMGetValueContext(from), "dbg", strlen("dbg"));
  size_t count = 0;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(from, &count);
  for (unsigned i = 0; i < count; i++)
    if (LLVMValueMetadataEntriesGetKind(entries, i) != debug)
      LLVMGlobalSetMetadata(to, LLVMValueMetadataEntriesGetKind(entries, i),
                            LLVMValueMetadataEntriesGetMetadata(entries, i));
  LLVMDisposeValueMetadataEntries(entries);
}

void edit_replace_alloca(Arena *arena, LLVMBuilderRef builder, LLVMValueRef old, LLVMValueRef made) {
  const Values users = edit_users(arena, old);
  EACH (user, users)
    if (LLVMTypeOf(made) != LLVMTypeOf(old) && string_starts(edit_callee_name(*user), "llvm.lifetime."))
      LLVMInstructionEraseFromParent(*user);
  edit_replace(old, LLVMBuildPointerCast(builder, made, LLVMTypeOf(old), ""));
}

LLVMValueRef edit_add_constant(LLVMModuleRef module, const char *name, LLVMValueRef content, unsigned space,
                               unsigned alignment) {
  LLVMValueRef global = LLVMAddGlobalInAddressSpace(module, LLVMTypeOf(content), name, space);
  LLVMSetInitializer(global, content);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
  LLVMSetAlignment(global, alignment);
  return global;
}

void edit_move_global(Arena *arena, LLVMValueRef global, LLVMValueRef value, unsigned space) {
  LLVMValueRef moved = LLVMAddGlobalInAddressSpace(
      LLVMGetGlobalParent(global), value ? LLVMTypeOf(value) : LLVMGlobalGetValueType(global), "", space);
  LLVMSetInitializer(moved, value);
  LLVMSetGlobalConstant(moved, LLVMIsGlobalConstant(global));
  LLVMSetExternallyInitialized(moved, LLVMIsExternallyInitialized(global));
  LLVMSetLinkage(moved, LLVMGetLinkage(global));
  LLVMSetUnnamedAddress(moved, LLVMGetUnnamedAddress(global));
  LLVMSetThreadLocalMode(moved, LLVMGetThreadLocalMode(global));
  LLVMSetAlignment(moved, LLVMGetAlignment(global));
  const char *name = arena_strdup(arena, module_name_of(global));
  LLVMReplaceAllUsesWith(global, LLVMConstPointerCast(moved, LLVMTypeOf(global)));
  LLVMDeleteGlobal(global);
  edit_rename(moved, name);
}

void edit_drop_attributes(LLVMValueRef target, LLVMAttributeIndex index, const char *const *names) {
  const bool function = LLVMIsAFunction(target);
  if (!(function ? LLVMGetAttributeCountAtIndex : LLVMGetCallSiteAttributeCount)(target, index))
    return;
  for (; *names; names++) {
    const unsigned length = (unsigned)strlen(*names);
    if (strchr(*names, '-'))
      (function ? LLVMRemoveStringAttributeAtIndex : LLVMRemoveCallSiteStringAttribute)(target, index, *names, length);
    else
      (function ? LLVMRemoveEnumAttributeAtIndex
                : LLVMRemoveCallSiteEnumAttribute)(target, index, LLVMGetEnumAttributeKindForName(*names, length));
  }
}

void edit_set_string(LLVMValueRef target, const char *key, const char *value) {
  (LLVMIsAFunction(target) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(
      target, MODULE_FUNCTION_INDEX,
      LLVMCreateStringAttribute(LLVMGetValueContext(target), key, (unsigned)strlen(key), value,
                                (unsigned)strlen(value)));
}

const char *edit_get_string(Arena *arena, LLVMValueRef target, const char *key) {
  LLVMAttributeRef attribute =
      (LLVMIsAFunction(target) ? LLVMGetStringAttributeAtIndex : LLVMGetCallSiteStringAttribute)(
          target, MODULE_FUNCTION_INDEX, key, (unsigned)strlen(key));
  if (!attribute)
    return NULL;
  unsigned size = 0;
  const char *value = LLVMGetStringAttributeValue(attribute, &size);
  return size ? arena_copy(arena, value, size) : "";
}

LLVMTypeRef edit_param_type_attribute(LLVMValueRef function, unsigned index, const char *name) {
  LLVMAttributeRef attribute =
      LLVMGetEnumAttributeAtIndex(function, index + 1, LLVMGetEnumAttributeKindForName(name, strlen(name)));
  return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

bool edit_accesses(LLVMValueRef at, unsigned operand) {
  if (LLVMIsAStoreInst(at))
    return operand == 1;
  if (LLVMIsAMemIntrinsic(at))
    return operand < 2 && edit_is_pointer(LLVMTypeOf(LLVMGetOperand(at, operand)));
  return !operand && (LLVMIsALoadInst(at) || LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at));
}

bool edit_is_space_cast(LLVMValueRef value) {
  return LLVMIsAAddrSpaceCastInst(value) ||
         (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast);
}

/* Unoptimised code keeps constants and parameters in such variables. */
LLVMValueRef edit_stored_value(LLVMValueRef value) {
  LLVMValueRef slot = LLVMIsALoadInst(value) ? LLVMIsAAllocaInst(LLVMGetOperand(value, 0)) : NULL, stored = NULL;
  if (!slot || LLVMGetVolatile(value))
    return value;
  for (LLVMUseRef use = LLVMGetFirstUse(slot); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAStoreInst(user) && !stored && LLVMTypeOf(LLVMGetOperand(user, 0)) == LLVMTypeOf(value))
      stored = LLVMGetOperand(user, 0);
    else if (!LLVMIsALoadInst(user) && !string_starts(edit_callee_name(user), "llvm.lifetime."))
      return value;
  }
  return stored ? stored : value;
}

bool edit_has_plain_pointer(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) == LLVMFunctionTypeKind || LLVMGetTypeKind(type) == LLVMStructTypeKind) {
    LLVMTypeRef parts[LLVMGetNumContainedTypes(type) + 1];
    LLVMGetSubtypes(type, parts);
    for (unsigned i = 0; i < LLVMGetNumContainedTypes(type); i++)
      if (edit_has_plain_pointer(parts[i]))
        return true;
    return false;
  }
  return edit_element_count(type) ? edit_has_plain_pointer(LLVMGetElementType(type))
                                  : edit_is_pointer(type) && !LLVMGetPointerAddressSpace(type);
}

void edit_make_unknown(Arena *arena, LLVMValueRef function, const char *name) {
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  LLVMDeleteFunction(edit_move_body(arena, function, type, ""));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  LLVMValueRef unknown = LLVMAddFunction(module, name, type);
  module_add_attribute(unknown, MODULE_FUNCTION_INDEX, "convergent"); /* not even two calls of it are known to agree */
  edit_define_as_call(arena, builder, function, unknown);
  LLVMDisposeBuilder(builder);
}

const char *edit_constant_string(LLVMValueRef pointer) {
  LLVMValueRef variable = LLVMIsAGlobalVariable(edit_base(pointer));
  LLVMValueRef text = variable ? LLVMGetInitializer(variable) : NULL;
  if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text))
    return NULL;
  size_t size = 0;
  const char *bytes = LLVMGetAsString(text, &size);
  return memchr(bytes, 0, size) ? bytes : NULL;
}
