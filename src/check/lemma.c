#include "check/lemma.h"

#include "llvm/marker.h"
#include "llvm/module.h"

static bool is_plain(const Type *type, const Backend *backend) {
  if (type->kind == TYPE_FLOAT)
    return !strings_contain(backend->inexact, "contraction");
  return type->kind == TYPE_BOOL || type->kind == TYPE_INT;
}

/* A claim leaves open what is in memory after a throw, and says nothing outside an `assume`. Nor does it cover a
 * product that is fused with a sum across the call. */
bool lemma_suits(const Quirk *quirk, const Backend *backend) {
  const Signature *signature = quirk->signature;
  if (!quirk->consistent || quirk->has_ulp || quirk->allows || quirk->assume || !quirk->host || !signature)
    return false;
  bool suits = signature->results.count && quirk->host->kind != IMPL_EXACT;
  EACH (param, signature->params)
    suits &= is_plain(*param, backend);
  EACH (result, signature->results)
    suits &= is_plain(*result, backend);
  return suits;
}

Values lemma_cut_out(Arena *arena, Lowering *lowering, Quirks lemmas) {
  Values declarations = {0};
  EACH (lemma, lemmas) {
    LLVMValueRef device = lower_device(lowering, *lemma);
    PUSH(arena, declarations,
         LLVMAddFunction(LLVMGetGlobalParent(device), "foible.lemma", LLVMGlobalGetValueType(device)));
    LLVMReplaceAllUsesWith(device, declarations.items[declarations.count - 1]);
  }
  return declarations;
}

/* To a claim all NaNs are one, so the device's may have any bits, which its caller can read. */
static LLVMValueRef with_any_nan(Arena *arena, LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef value,
                                 const Type *type) {
  if (type->kind != TYPE_FLOAT)
    return value;
  const char *name = arena_printf(arena, MARKER_CHOICE "i%u", type->bits);
  LLVMTypeRef choosing =
      LLVMFunctionType(LLVMIntTypeInContext(LLVMGetModuleContext(module), type->bits), NULL, 0, false);
  LLVMValueRef bits = edit_call(builder, LLVMGetOrInsertFunction(module, name, strlen(name), choosing), (Values){0});
  LLVMValueRef any = LLVMBuildBitCast(builder, bits, LLVMTypeOf(value), "");
  LLVMValueRef is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, value, value, "");
  LLVMValueRef are_nans = LLVMBuildAnd(builder, is_nan, LLVMBuildFCmp(builder, LLVMRealUNO, any, any, ""), "");
  return LLVMBuildSelect(builder, are_nans, any, value, "");
}

static void define(Arena *arena, LLVMValueRef function, LLVMValueRef host, Types results) {
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  /* A claim says nothing of an argument that is poison or `undef`, nor of where the host's result is. */
  for (unsigned i = LLVMAttributeReturnIndex; i <= LLVMCountParams(function); i++)
    module_add_attribute(function, i, "noundef");
  edit_new_block(builder, function, "");
  LLVMValueRef result = edit_call(builder, host, edit_params(arena, function));
  for (unsigned i = 0; i < results.count; i++) {
    LLVMValueRef part = results.count > 1 ? LLVMBuildExtractValue(builder, result, i, "") : result;
    part = with_any_nan(arena, builder, module, part, results.items[i]);
    result = results.count > 1 ? LLVMBuildInsertValue(builder, result, part, i, "") : part;
  }
  LLVMBuildRet(builder, result);
  LLVMDisposeBuilder(builder);
  LLVMSetLinkage(function, LLVMInternalLinkage);
}

bool lemma_fill_in(Arena *arena, Lowering *lowering, Quirks lemmas, Values declarations) {
  for (size_t i = 0; i < lemmas.count; i++) {
    LLVMValueRef host = lower_host(lowering, lemmas.items[i]);
    if (!host)
      return false;
    define(arena, declarations.items[i], host, lemmas.items[i]->signature->results);
  }
  return true;
}
