#include "llvm/extract.h"
#include "llvm/origin.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>

/* A definition that another may replace keeps saying so. */
static void hide(LLVMValueRef global, bool is_root) {
  const LLVMLinkage linkage = LLVMGetLinkage(global);
  if (LLVMIsDeclaration(global) || linkage == LLVMAppendingLinkage)
    return;
  if (!LLVMIsAGlobalAlias(global))
    LLVMSetComdat(global, NULL);
  LLVMSetVisibility(global, LLVMDefaultVisibility);
  LLVMSetDLLStorageClass(global, LLVMDefaultStorageClass);
  const bool replaceable = linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage;
  LLVMSetLinkage(global, replaceable && !is_root ? LLVMLinkOnceAnyLinkage : LLVMInternalLinkage);
}

LLVMModuleRef extract_functions(Arena *arena, LLVMModuleRef module, const char *const *names, size_t count) {
  LLVMModuleRef copy = LLVMCloneModule(module);
  LLVMStripModuleDebugInfo(copy);
  for (LLVMValueRef function = LLVMGetFirstFunction(copy); function; function = LLVMGetNextFunction(function))
    hide(function, false);
  for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(copy); alias; alias = LLVMGetNextGlobalAlias(alias))
    hide(alias, false);
  for (LLVMValueRef global = LLVMGetFirstGlobal(copy), next = NULL; global; global = next) {
    next = LLVMGetNextGlobal(global);
    if (LLVMGetLinkage(global) == LLVMAppendingLinkage)
      LLVMDeleteGlobal(global);
    else
      hide(global, false);
  }
  /* The roots are held by a list of them, which keeps declarations too, and says which is which. */
  LLVMTypeRef pointer = LLVMPointerTypeInContext(LLVMGetModuleContext(copy), 0);
  LLVMValueRef *roots = NEW_ARRAY(arena, LLVMValueRef, count);
  for (size_t i = 0; i < count; i++) {
    roots[i] = names[i] ? LLVMGetNamedFunction(copy, names[i]) : LLVMConstNull(pointer);
    if (names[i])
      hide(roots[i], true);
  }
  LLVMValueRef list = LLVMConstStructInContext(LLVMGetModuleContext(copy), roots, (unsigned)count, false);
  LLVMSetInitializer(LLVMAddGlobal(copy, LLVMTypeOf(list), "foible.roots"), list);
  module_run_passes(arena, copy, "globaldce", NULL);
  return copy;
}

Instructions extract_instructions(Arena *arena, LLVMValueRef function) {
  Instructions instructions = {0};
  VEC(LLVMValueRef) functions = {0};
  Table seen = {0};
  PUSH(arena, functions, function);
  table_put_at(arena, &seen, function, function);
  for (size_t i = 0; i < functions.count; i++)
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(functions.items[i]); block;
         block = LLVMGetNextBasicBlock(block))
      for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        PUSH(arena, instructions, at);
        LLVMValueRef callee = module_callee(at);
        if (callee && !table_get_at(&seen, callee)) {
          table_put_at(arena, &seen, callee, callee);
          PUSH(arena, functions, callee);
        }
      }
  return instructions;
}

/* Where a throw stands and why is no part of what the function does. */
static void forget_sites(LLVMValueRef instruction) {
  origin_set_place(instruction, (Place){0});
  static const char *const KEYS[] = {"foible-reason", "foible-quirk", "foible-file", "foible-position"};
  for (size_t i = 0; module_callee(instruction) && i < COUNT(KEYS); i++)
    LLVMRemoveCallSiteStringAttribute(instruction, MODULE_FUNCTION_INDEX, KEYS[i], (unsigned)strlen(KEYS[i]));
}

static void forget_name(LLVMValueRef value) { LLVMSetValueName2(value, "", 0); }

/* A function that never returns keeps its name, which is the type that it throws. */
static void forget_names(LLVMValueRef function) {
  if (!LLVMIsDeclaration(function) && !module_has_attribute(function, MODULE_FUNCTION_INDEX, "noreturn"))
    forget_name(function);
  for (LLVMValueRef param = LLVMGetFirstParam(function); param; param = LLVMGetNextParam(param))
    forget_name(param);
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
    forget_name(LLVMBasicBlockAsValue(block));
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      forget_name(at);
      forget_sites(at);
    }
  }
}

const char *extract_canonical_text(Arena *arena, LLVMModuleRef module, const char *const *names, size_t count) {
  LLVMModuleRef copy = extract_functions(arena, module, names, count);
  LLVMSetModuleIdentifier(copy, "", 0);
  LLVMSetSourceFileName(copy, "", 0);
  LLVMSetTarget(copy, "");
  for (LLVMValueRef function = LLVMGetFirstFunction(copy); function; function = LLVMGetNextFunction(function))
    forget_names(function);
  for (LLVMValueRef global = LLVMGetFirstGlobal(copy); global; global = LLVMGetNextGlobal(global))
    if (LLVMIsGlobalConstant(global) && LLVMGetLinkage(global) == LLVMInternalLinkage)
      forget_name(global);
  const char *text = module_take_string(arena, LLVMPrintModuleToString(copy));
  LLVMDisposeModule(copy);
  return text;
}
