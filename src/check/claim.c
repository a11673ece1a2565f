#include "check/claim.h"

#include "body/body.h"
#include "check/lemma.h"
#include "ir/import.h"
#include "ir/lower.h"
#include "llvm/edit.h"
#include "llvm/module.h"

static const char *publish(LLVMValueRef function, const char *name) {
  LLVMSetLinkage(function, LLVMExternalLinkage);
  LLVMSetValueName2(function, name, strlen(name));
  return name;
}

/* A quirk with no signature fits any function: gives it the parameters of this one. */
static LLVMValueRef adapt(LLVMValueRef thrower, LLVMValueRef model) {
  LLVMModuleRef module = LLVMGetGlobalParent(thrower);
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMValueRef adapted = LLVMAddFunction(module, "foible.f", LLVMGlobalGetValueType(model));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, adapted, ""));
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(thrower), thrower, NULL, 0, "");
  LLVMBuildUnreachable(builder);
  LLVMDisposeBuilder(builder);
  return adapted;
}

static void describe_values(Arena *arena, const Quirk *quirk, const Impl *device, Claim *claim) {
  const Signature *signature = quirk->signature;
  const Function *sides[] = {quirk->host ? quirk->host->typed : NULL, device->typed};
  const Function *allows = quirk->allows ? quirk->allows->typed : NULL;
  Strings names = {0};
  Text signs = {.arena = arena};
  for (size_t i = 0; i < signature->params.count; i++) {
    const char *name = arena_printf(arena, "arg%zu", i + 1);
    if (allows && i + 1 < allows->locals.count && !string_equal(allows->locals.items[i + 1]->name, "_"))
      name = allows->locals.items[i + 1]->name;
    for (size_t side = COUNT(sides); side-- > 0;)
      if (sides[side] && !string_equal(sides[side]->locals.items[i]->name, "_"))
        name = sides[side]->locals.items[i]->name;
    PUSH(arena, names, name);
    text_puts(&signs, signature->params.items[i]->is_signed ? "s" : "u");
  }
  EACH (result, signature->results)
    text_puts(&signs, (*result)->is_signed ? "s" : "u");
  claim->param_names = strings_terminated(arena, names);
  claim->signs = text_string(&signs);
}

static bool fits(Job *job, const Check *check, LLVMValueRef host, LLVMValueRef device) {
  if (LLVMGlobalGetValueType(host) == LLVMGlobalGetValueType(device))
    return true;
  const Quirk *quirk = check->quirk;
  Diagnostic *error = diag_error(
      job->diags, "stale", quirk->place, "`%s` is %s, but the function that it replaces is `%s`", quirk->name,
      quirk->signature->text, module_take_string(job->arena, LLVMPrintTypeToString(LLVMGlobalGetValueType(host))));
  diag_notes(job->diags, error, quirk->trace);
  error->help = "make `sig` agree with it";
  return false;
}

/* A bound with `allows` claims that this is true. With no `device`, it is the function that always is. */
static LLVMValueRef build_admission(Arena *arena, LLVMValueRef allows, LLVMValueRef like, LLVMValueRef device) {
  LLVMModuleRef module = LLVMGetGlobalParent(like);
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef truth = LLVMInt1TypeInContext(context);
  LLVMValueRef function =
      LLVMAddFunction(module, "foible.f", edit_function_type(arena, truth, edit_params(arena, like)));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  edit_new_block(builder, function, "");
  LLVMValueRef result = LLVMConstInt(truth, 1, false);
  if (device) {
    const Values params = edit_params(arena, function);
    Values arguments = {0};
    PUSH(arena, arguments, edit_call(builder, device, params));
    EACH (param, params)
      PUSH(arena, arguments, *param);
    result = edit_call(builder, allows, arguments);
  }
  LLVMBuildRet(builder, result);
  LLVMDisposeBuilder(builder);
  return function;
}

static bool add_host(Job *job, Lowering *lowering, const Check *check, LLVMValueRef device, Claim *claim) {
  const Quirk *quirk = check->quirk;
  LLVMValueRef host = NULL;
  if (quirk->allows) {
    LLVMValueRef allows = lower_allows(lowering, quirk);
    if (!allows)
      return false;
    host = build_admission(job->arena, allows, device, NULL);
    device = build_admission(job->arena, allows, device, device);
  } else {
    host = check->host ? import_function(job, claim->module, check->host, NULL) : lower_host(lowering, quirk);
  }
  LLVMValueRef assume = quirk->assume ? lower_assume(lowering, quirk) : NULL;
  if (!host || (quirk->assume && !assume))
    return false;
  if (!quirk->signature && LLVMGlobalGetValueType(host) != LLVMGlobalGetValueType(device))
    device = adapt(device, host);
  if (!fits(job, check, host, device))
    return false;
  claim->host = publish(host, "foible.host");
  claim->device = publish(device, "foible.device");
  claim->assume = assume ? publish(assume, "foible.assume") : NULL;
  if (quirk->signature)
    describe_values(job->arena, quirk, select_device(quirk, check->selection->backend), claim);
  return true;
}

/* With no claim, nothing else would find it misspelt. An intrinsic may have operands that only a real call can give. */
static bool instruction_exists(Lowering *lowering, const Quirk *quirk) {
  const Impl *host = quirk->host;
  return !host || host->kind != IMPL_INSTRUCTION || LLVMLookupIntrinsicID(host->name, strlen(host->name)) ||
         lower_host(lowering, quirk);
}

bool claim_build(Job *job, const Program *program, LLVMContextRef context, const Check *check, Closure *closure,
                 Claim *claim) {
  const Quirk *quirk = check->quirk;
  *claim = (Claim){.label = quirk_lowered_name(quirk, job->arena),
                   .module = LLVMModuleCreateWithNameInContext("claim", context),
                   .unroll = quirk->unroll,
                   .has_ulp = quirk->has_ulp,
                   .ulp = quirk->ulp};
  LLVMSetDataLayout(claim->module, PROOF_LAYOUT);
  /* Intrinsics may be bound to address spaces, so code that is only being checked for errors keeps the real ones. */
  LowerOptions options = {.cpu = closure->cpu, .for_proof = quirk_claims(quirk)};
  memcpy(options.spaces, check->selection->backend->spaces, sizeof options.spaces);
  Lowering *lowering = lower_begin(job, program, check->selection, claim->module, options);
  LLVMValueRef device = lower_device(lowering, quirk);
  if (!device)
    return false;
  closure->called = lower_reached(lowering);
  const Values stand_ins = lemma_cut_out(job->arena, lowering, closure->lemmas);
  const bool is_built = quirk_claims(quirk) ? close_device(job, program, lowering, check->selection->backend, device,
                                                           quirk->place, closure) &&
                                                  lemma_fill_in(job->arena, lowering, closure->lemmas, stand_ins) &&
                                                  add_host(job, lowering, check, device, claim)
                                            : instruction_exists(lowering, quirk);
  if (!is_built)
    return false;
  claim->flushes = closure->flushes;
  const char *complaint = module_verify(job->arena, claim->module);
  if (complaint)
    diag_error(job->diags, "type", quirk->place, "LLVM's verifier rejects the code of `%s`", quirk->name)->detail =
        complaint;
  return !complaint;
}

bool claim_build_trivial(Job *job, const Program *program, LLVMContextRef context, const Check *check, Claim *claim) {
  *claim = (Claim){.label = quirk_lowered_name(check->quirk, job->arena),
                   .module = LLVMModuleCreateWithNameInContext("claim", context),
                   .unroll = check->quirk->unroll};
  LLVMSetDataLayout(claim->module, PROOF_LAYOUT);
  Lowering *lowering = lower_begin(job, program, check->selection, claim->module, (LowerOptions){.for_proof = true});
  LLVMValueRef assume = lower_assume(lowering, check->quirk);
  if (assume)
    claim->host = claim->device = claim->assume = publish(assume, "foible.assume");
  return assume;
}
