/* The helper's modules are Julia's unoptimised IR, with foible.host, foible.device and foible.assume around it. They
 * are reduced to what those three reach, which must then be free of Julia's runtime. */
#include "julia/trial.h"

#include "ir/throw.h"
#include "llvm/extract.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

#define SEARCH_SECONDS 1.0
#define RUN_SECONDS 120.0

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
  return NULL;
}

/* The name of something that this side calls, and that is neither Julia code nor an operation of LLVM's; or NULL. */
static const char *outside_call(Arena *arena, const Program *program, LLVMValueRef side) {
  const Instructions instructions = extract_instructions(arena, side);
  EACH (at, instructions) {
    if (LLVMIsACallInst(*at) && LLVMIsAInlineAsm(LLVMGetCalledValue(*at)))
      return "inline assembly";
    const char *name = edit_callee_name(*at);
    const bool is_known =
        string_starts(name, "llvm.") ? !program_provides(program, name) : string_starts(name, "foible.");
    if (*name && LLVMIsDeclaration(module_callee(*at)) && !is_known)
      return name;
  }
  return NULL;
}

/* Gives the device side the code of the libraries and the models. Gives why the claim cannot be decided, or NULL. */
static const char *close_overlay(Job *job, TrialDevice *device, JuliaTrial *trial, Claim *claim) {
  Arena *arena = job->arena;
  LLVMValueRef overlay = LLVMGetNamedFunction(claim->module, claim->device);
  const char *const references[] = {claim->host, claim->assume};
  const char *left = NULL;
  for (size_t i = 0; i < COUNT(references) && references[i] && !left; i++)
    left = outside_call(arena, device->program, LLVMGetNamedFunction(claim->module, references[i]));
  trial->has_outside_code = outside_call(arena, device->program, overlay);
  const Backend *backend = device->selection->backend;
  if ((trial->has_outside_code || backend->inexact.count) && !left) {
    Lowering *lowering =
        lower_begin(job, device->program, device->selection, claim->module, (LowerOptions){.for_proof = true});
    Closure closure = {&device->libraries, .needs = &(Needs){.imports = true}};
    if (!close_device(job, device->program, lowering, backend, overlay, (Place){0}, &closure))
      return "the code that it calls has an error";
    claim->flushes = closure.flushes;
    claim->unprovable = claim->unprovable ? claim->unprovable : close_why_open(job->arena, &closure, NULL);
    trial->given.count = 0;
    EACH (model, closure.models)
      PUSH(arena, trial->given, {"model", *model});
    if (closure.flushes)
      PUSH(arena, trial->given, {"subnormals", backend->name});
    left = outside_call(arena, device->program, overlay);
  }
  return left ? arena_printf(arena, "it calls `%s`, which is not Julia code", left) : NULL;
}

/* False if the trial has its verdict without the prover. */
static bool pose(Job *job, LLVMContextRef context, TrialDevice *device, JuliaTrial *trial, Claim *claim) {
  const Message *message = trial->message;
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
                   .unprovable = helper_string(message, "unprovable"),
                   .signs = helper_string(message, "signs")};
  trial->verdict.reason = close_overlay(job, device, trial, claim);
  return !trial->verdict.reason;
}

static const Message *ask_to_run(Helper *helper, const JuliaTrial *trial, const char *const *args, const char *wanted) {
  helper->running = helper->failure ? helper->running : trial->name;
  helper_tell(helper, helper_string(trial->message, "id"));
  helper_tell_list(helper, strings_copy(helper->job->arena, args));
  helper_tell(helper, wanted);
  return helper_hear(helper, RUN_SECONDS);
}

/* `device` is NULL unless that side was not run. */
static Witness *witness_of(Arena *arena, const Message *answer, const char *const *args, const char *device) {
  Witness *witness = NEW(arena, Witness);
  witness->bits = (foible_counterexample){args, helper_string(answer, "host_bits"),
                                          device ? device : helper_string(answer, "device_bits")};
  witness->detail = arena_printf(arena, "for    %s\nhost   %s\ndevice %s", helper_string(answer, "call"),
                                 helper_string(answer, "host"), device ? device : helper_string(answer, "device"));
  return witness;
}

/* Whether Julia's own method does what the prover saw the host side do. */
static bool is_confirmed(const Message *answer, const foible_counterexample *found) {
  const char *host = helper_string(answer, "host_bits");
  return host &&
         (string_equal(host, found->host) || (string_starts(host, "throws") && string_starts(found->host, "throws")));
}

/* Puts the counterexample in Julia's terms, or takes it back. */
static void replay(Helper *helper, JuliaTrial *trial) {
  Arena *arena = helper->job->arena;
  const foible_counterexample *found = &trial->verdict.counterexample->bits;
  const bool host_only = trial->has_outside_code || string_equal(found->device, "never ends");
  const Message *answer = ask_to_run(helper, trial, found->args, host_only ? "host" : "both");
  /* Julia can neither run a device's code nor round as a device may. */
  const bool is_seen = !trial->has_outside_code && helper_truth(answer, "differs");
  if (is_seen || ((trial->has_outside_code || trial->given.count) && is_confirmed(answer, found))) {
    const char *choices = strstr(trial->verdict.counterexample->detail, "\nwhere ");
    Witness *witness = witness_of(arena, answer, found->args, host_only || !is_seen ? found->device : NULL);
    if (choices)
      witness->detail = arena_printf(arena, "%s%.*s", witness->detail, 1 + (int)strcspn(choices + 1, "\n"), choices);
    trial->verdict.counterexample = witness;
    return;
  }
  const char *call = helper_string(answer, "call");
  const char *failure = answer ? helper_string(answer, "failure") : arena_printf(arena, "Julia %s", helper->failure);
  trial->verdict = (Verdict){
      .kind = VERDICT_UNVERIFIABLE,
      .reason = call ? arena_printf(arena, "the IR allows a difference at %s, but Julia shows none there", call)
                     : arena_printf(arena, "a difference could not be replayed: %s", failure)};
}

/* So few inputs that agree leave the verdict as it is. */
static void sample(Helper *helper, JuliaTrial *trial) {
  Arena *arena = helper->job->arena;
  const Message *answer = ask_to_run(helper, trial, NULL, "samples");
  const char *inputs = helper_string(answer, "inputs");
  if (inputs && !string_equal(inputs, "0") && trial->verdict.kind == VERDICT_UNVERIFIABLE) {
    trial->verdict.reason = arena_printf(arena, "%s; %s small inputs agree in Julia", trial->verdict.reason, inputs);
    trial->verdict.inputs = strtoull(inputs, NULL, 10);
  }
  if (!helper_truth(answer, "differs"))
    return;
  Strings args = {0};
  const Message *item = NULL;
  for (size_t i = 0; (item = helper_item(answer, "args", i)); i++)
    PUSH(arena, args, helper_string(item, NULL));
  trial->verdict = (Verdict){.kind = VERDICT_REFUTED,
                             .method = "sampling",
                             .counterexample = witness_of(arena, answer, strings_terminated(arena, args), NULL)};
}

/* Whether one of the first `count` trials has refuted the overlay of `trial`. */
static bool is_settled(JuliaTrials trials, size_t count, const JuliaTrial *trial) {
  for (size_t i = 0; i < count; i++)
    if (trials.items[i]->overlay == trial->overlay && trials.items[i]->verdict.kind == VERDICT_REFUTED)
      return true;
  return false;
}

static void prove(Helper *helper, const ProveOptions *options, TrialDevice *device, JuliaTrials trials) {
  Job *job = helper->job;
  LLVMContextRef context = module_context(job);
  VEC(Claim) posed = {0};
  JuliaTrials asked = {0};
  EACH (trial, trials) {
    Claim claim;
    if (pose(job, context, device, *trial, &claim)) {
      PUSH(job->arena, posed, claim);
      PUSH(job->arena, asked, *trial);
    }
  }
  const Verdict *verdicts = posed.count ? prove_claims(job, options, posed.items, posed.count) : NULL;
  for (size_t i = 0; verdicts && i < asked.count; i++) {
    asked.items[i]->verdict = verdicts[i];
    asked.items[i]->posed = true;
    if (verdicts[i].kind == VERDICT_REFUTED)
      replay(helper, asked.items[i]);
    if (verdicts[i].kind == VERDICT_VACUOUS)
      asked.items[i]->verdict = (Verdict){.kind = VERDICT_UNVERIFIABLE, .reason = "no valid arguments were found"};
  }
}

/* The first difference is the one shown, and the earlier trials have the more usual types. An overlay that
 * claims nothing is worth one trial. */
static void sample_all(Helper *helper, JuliaTrials trials, VerdictKind kind) {
  for (size_t i = 0; i < trials.count; i++) {
    JuliaTrial *trial = trials.items[i];
    const bool is_first = !i || trials.items[i - 1]->overlay != trial->overlay;
    if (trial->verdict.kind == kind && helper_string(trial->message, "id") && (trial->claims || is_first) &&
        !is_settled(trials, i, trial))
      sample(helper, trial);
  }
}

static void show_worst(Helper *helper, JuliaTrial *trial, const Verdict *measured) {
  Arena *arena = helper->job->arena;
  const char *call = helper_string(ask_to_run(helper, trial, measured->worst->bits.args, "host"), "call");
  if (!call)
    return;
  Witness *witness = arena_copy(arena, trial->verdict.counterexample, sizeof *witness);
  witness->detail = arena_printf(arena, "%s\nthe largest error found is %llu ulp, for %s", witness->detail,
                                 (unsigned long long)measured->worst_ulp, call);
  trial->verdict.counterexample = witness;
  trial->worst = measured->worst;
  trial->worst_ulp = measured->worst_ulp;
}

/* For the first trial that refutes an overlay, if it gives a float: a claim that any error is allowed finds the
 * largest.
 */
static void measure_all(Helper *helper, const ProveOptions *options, TrialDevice *device, JuliaTrials trials) {
  Job *job = helper->job;
  LLVMContextRef context = module_context(job);
  VEC(Claim) posed = {0};
  JuliaTrials asked = {0};
  for (size_t i = 0; i < trials.count; i++) {
    JuliaTrial *trial = trials.items[i], copy = *trial;
    copy.given.capacity = copy.given.count = 0;
    Claim claim;
    if (trial->verdict.kind != VERDICT_REFUTED || !trial->posed || helper_truth(trial->message, "host_throws") ||
        is_settled(trials, i, trial) || !pose(job, context, device, &copy, &claim) ||
        !LLVMGetNamedFunction(claim.module, "foible.near"))
      continue;
    claim.device = "foible.near";
    claim.has_ulp = true;
    claim.ulp = UINT64_MAX - 1;
    claim.unprovable = "it is only measured";
    PUSH(job->arena, posed, claim);
    PUSH(job->arena, asked, trial);
  }
  const Verdict *verdicts = posed.count ? prove_claims(job, options, posed.items, posed.count) : NULL;
  for (size_t i = 0; verdicts && i < asked.count; i++)
    if (verdicts[i].kind == VERDICT_TESTED && verdicts[i].worst && verdicts[i].worst_ulp)
      show_worst(helper, asked.items[i], &verdicts[i]);
}

/* Gives the whole time-out to one open trial of each consistent overlay at a time. Once a trial has used it in vain,
 * its overlay cannot be proved, and the rest are not worth as much each. */
static void prove_in_turn(Helper *helper, const ProveOptions *options, TrialDevice *device, JuliaTrials trials) {
  for (;;) {
    JuliaTrials turn = {0};
    const JuliaTrial *last = NULL; /* the first open trial of the latest overlay that has one */
    EACH (each, trials) {
      JuliaTrial *trial = *each;
      if (!trial->claims || !trial->posed || trial->verdict.kind == VERDICT_PROVED ||
          (last && last->overlay == trial->overlay))
        continue;
      last = trial;
      if (!trial->had_its_turn && !is_settled(trials, trials.count, trial))
        PUSH(helper->job->arena, turn, trial);
      trial->had_its_turn = true;
    }
    if (!turn.count)
      return;
    prove(helper, options, device, turn);
  }
}

/* One difference settles an overlay, so the quick searches come first. What the prover could not read comes last, as
 * running it may end Julia. */
void trials_decide(Helper *helper, const ProveOptions *options, TrialDevice *device, JuliaTrials trials) {
  const bool is_brief = options->timeout > 0 && options->timeout <= SEARCH_SECONDS;
  ProveOptions brief = *options;
  brief.timeout = is_brief ? options->timeout : SEARCH_SECONDS;
  prove(helper, &brief, device, trials);
  sample_all(helper, trials, VERDICT_TESTED);
  if (!is_brief)
    prove_in_turn(helper, options, device, trials);
  measure_all(helper, &brief, device, trials);
  sample_all(helper, trials, VERDICT_UNVERIFIABLE);
}
