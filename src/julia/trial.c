/* The helper's modules are Julia's unoptimised IR, with foible.host, foible.device and foible.assume around it. They
 * are reduced to what those three reach, which must then be free of Julia's runtime. */
#include "julia/trial.h"

#include "ir/module.h"
#include "ir/throw.h"

#include <llvm-c/DebugInfo.h>

#define SEARCH_SECONDS 1.0
#define REPLAY_SECONDS 120.0

static void remove_attribute(LLVMValueRef function, const char *name) {
  LLVMRemoveEnumAttributeAtIndex(function, MODULE_FUNCTION_INDEX, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

/* Julia's code generator throws by itself for a zero divisor or a tuple's bounds. The arguments are objects. */
static void mark_throws(LLVMValueRef thrower, LLVMValueRef marker) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetValueContext(marker));
  for (LLVMUseRef use = LLVMGetFirstUse(thrower), next = NULL; use; use = next) {
    next = LLVMGetNextUse(use);
    LLVMValueRef call = LLVMGetUser(use);
    if (!LLVMIsACallInst(call) || LLVMGetFirstUse(call))
      continue;
    LLVMPositionBuilderBefore(builder, call);
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(marker), marker, NULL, 0, "");
    LLVMInstructionEraseFromParent(call);
  }
  LLVMDisposeBuilder(builder);
}

static LLVMValueRef throw_marker(LLVMModuleRef module) {
  static const char name[] = THROW_PREFIX "Exception";
  LLVMValueRef marker = LLVMGetNamedFunction(module, name);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(LLVMGetModuleContext(module)), NULL, 0, false);
  marker = marker ? marker : LLVMAddFunction(module, name, type);
  module_add_attribute(marker, MODULE_FUNCTION_INDEX, "noreturn");
  return marker;
}

static void prepare(LLVMValueRef function, LLVMValueRef marker) {
  static const char *const removable[] = {"nounwind", "willreturn", "memory"}; /* a `memory` of 0 is none */
  const char *name = module_name_of(function);
  if (string_starts(name, "foible.") || string_starts(name, "llvm."))
    return;
  if (!LLVMIsDeclaration(function)) {
    LLVMSetLinkage(function, LLVMInternalLinkage);
    remove_attribute(function, "noinline");
    remove_attribute(function, "optnone");
    module_add_attribute(function, MODULE_FUNCTION_INDEX, "alwaysinline");
  } else if (module_has_attribute(function, MODULE_FUNCTION_INDEX, "noreturn")) {
    mark_throws(function, marker);
  } else if (string_equal(name, "julia.get_pgcstack")) { /* every function asks for its task, and few use it */
    for (size_t i = 0; i < COUNT(removable); i++)
      module_add_attribute(function, MODULE_FUNCTION_INDEX, removable[i]);
  }
}

/* Gives why the module cannot be decided, or NULL. */
static const char *reduce(Arena *arena, LLVMModuleRef module) {
  LLVMStripModuleDebugInfo(module);
  LLVMValueRef marker = throw_marker(module);
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
    prepare(function, marker);
  const char *error = module_run_passes(
      arena, module, "globaldce,always-inline,function(sroa,early-cse,simplifycfg,sroa,adce),globaldce", NULL);
  if (error)
    return error;
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
    if (LLVMGetFirstUse(global) && (LLVMIsDeclaration(global) || !LLVMIsGlobalConstant(global)))
      return "it uses an object on Julia's heap";
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
    const char *name = module_name_of(function);
    if (LLVMGetFirstUse(function) && LLVMIsDeclaration(function) && function != marker && !string_starts(name, "llvm."))
      return arena_printf(arena, "it calls `%s`, which is not Julia code", name);
  }
  return NULL;
}

/* False if the trial has its verdict without the prover. */
static bool pose(Job *job, LLVMContextRef context, JuliaTrial *trial, Claim *claim) {
  json_object *message = trial->message;
  const char *text = helper_string(message, "module");
  trial->verdict = (Verdict){.kind = VERDICT_UNVERIFIABLE, .reason = helper_string(message, "reason")};
  if (helper_truth(message, "both_throw"))
    trial->verdict = (Verdict){.kind = VERDICT_PROVED, .method = "throws"};
  if (!text)
    return false;
  Diags unheard = {.arena = job->arena};
  Job quiet = {.arena = job->arena, .diags = &unheard};
  LLVMModuleRef module = module_parse(&quiet, context, trial->name, bytes_of(text));
  trial->verdict.reason = module
                              ? reduce(job->arena, module)
                              : arena_printf(job->arena, "its IR cannot be read: %s", unheard.list.items[0]->message);
  if (trial->verdict.reason)
    return false;
  *claim = (Claim){.label = trial->name,
                   .module = module,
                   .host = "foible.host",
                   .device = "foible.device",
                   .assume = LLVMGetNamedFunction(module, "foible.assume") ? "foible.assume" : NULL,
                   .unprovable = trial->claims ? helper_string(message, "unprovable") : "it claims nothing",
                   .signs = helper_string(message, "signs")};
  return true;
}

/* Puts the counterexample in Julia's terms, or takes it back. */
static void replay(Helper *helper, JuliaTrial *trial) {
  Arena *arena = helper->job->arena;
  const foible_counterexample *found = &trial->verdict.counterexample->bits;
  const bool endless = string_equal(found->device, "never ends");
  helper_tell(helper, helper_string(trial->message, "id"));
  helper_tell_list(helper, strings_copy(arena, found->args));
  helper_tell(helper, endless ? "host" : "both");
  json_object *answer = helper_hear(helper, REPLAY_SECONDS);
  const char *call = helper_string(answer, "call");
  if (!helper_truth(answer, "differs")) {
    trial->verdict = (Verdict){
        .kind = VERDICT_UNVERIFIABLE,
        .reason = call ? arena_printf(arena, "the IR allows a difference at %s, but Julia shows none there", call)
                       : arena_printf(arena, "a difference could not be replayed: Julia %s", helper->failure)};
    return;
  }
  Witness *witness = NEW(arena, Witness);
  witness->bits = (foible_counterexample){found->args, helper_string(answer, "host_bits"),
                                          endless ? found->device : helper_string(answer, "device_bits")};
  witness->detail = arena_printf(arena, "for    %s\nhost   %s\ndevice %s", call, helper_string(answer, "host"),
                                 endless ? found->device : helper_string(answer, "device"));
  trial->verdict.counterexample = witness;
}

static void decide_kind(Helper *helper, const ProveOptions *options, JuliaTrials trials, bool claims) {
  Job *job = helper->job;
  LLVMContextRef context = module_context(job);
  VEC(Claim) posed = {0};
  JuliaTrials asked = {0};
  EACH (trial, trials) {
    Claim claim;
    if ((*trial)->claims == claims && pose(job, context, *trial, &claim)) {
      PUSH(job->arena, posed, claim);
      PUSH(job->arena, asked, *trial);
    }
  }
  const Verdict *verdicts = posed.count ? prove_claims(job, options, posed.items, posed.count) : NULL;
  for (size_t i = 0; verdicts && i < asked.count; i++) {
    asked.items[i]->verdict = verdicts[i];
    if (verdicts[i].kind == VERDICT_REFUTED)
      replay(helper, asked.items[i]);
    if (verdicts[i].kind == VERDICT_VACUOUS)
      asked.items[i]->verdict = (Verdict){.kind = VERDICT_UNVERIFIABLE, .reason = "no valid arguments were found"};
  }
}

void trials_decide(Helper *helper, const ProveOptions *options, JuliaTrials trials) {
  ProveOptions brief = *options;
  brief.timeout = options->timeout > 0 && options->timeout < SEARCH_SECONDS ? options->timeout : SEARCH_SECONDS;
  decide_kind(helper, options, trials, true);
  decide_kind(helper, &brief, trials, false);
}
