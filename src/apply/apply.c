/* The walk over what the entries reach. */
#include "apply/apply.h"
#include "apply/cut/catch.h"
#include "apply/cut/cut.h"
#include "apply/cut/guard.h"
#include "apply/fold.h"
#include "apply/frontend/frontend.h"
#include "apply/parts.h"
#include "apply/walk/known.h"
#include "apply/walk/site.h"
#include "check/needs.h"
#include "device/quirks/outside.h"
#include "ir/instruction.h"
#include "llvm/bridge.h"
#include "llvm/origin.h"

static bool is_replaced(void *walk, LLVMValueRef function) {
  return match_all(((Walk *)walk)->matcher, function).count;
}

/* The module's own definition of a replaced function, under a name that no quirk matches and with the quirk's
 * signature. NULL if the device cannot run it: then it is not walked, and nothing in it is an error. */
static LLVMValueRef keep_definition(Walk *walk, LLVMValueRef function, const Quirk *quirk) {
  Device *device = walk->device;
  Prospect prospect = {.early = true, .is_replaced = is_replaced, .asker = walk};
  LLVMValueRef constructors = LLVMGetNamedGlobal(device->module, "llvm.global_ctors");
  if (constructors)
    prospect.unset = graph_reach(walk->arena, (Values){&constructors, 1, 0});
  if (!outside_can_run(device, function, &prospect))
    return NULL;
  const char *name = arena_strdup(walk->arena, module_name_of(function));
  LLVMValueRef kept = edit_move_body(walk->arena, function, LLVMGlobalGetValueType(function),
                                     arena_printf(walk->arena, "%s.own", name));
  edit_set_string(kept, ORIGIN_NAME, name);
  if (LLVMHasPersonalityFn(function))
    LLVMSetPersonalityFn(kept, LLVMGetPersonalityFn(function));
  *walk_symbol(walk, kept) = (Symbol){.from_module = true, .matched = true};
  /* It stays a definition, since an alias or a q.extern may name it. */
  edit_define_as_call(walk->arena, device->builder, function, kept);
  return fit_wrap(walk->arena, device->builder, kept, lower_signature(device->lowering, quirk->signature));
}

/* Outside a quirk's `assume` the replaced code runs. For a function that is only declared, that is the quirk's host. */
static LLVMValueRef lower_replacement(Walk *walk, LLVMValueRef function, const Quirk *quirk) {
  Lowering *lowering = walk->device->lowering;
  if (!quirk_is_checked(quirk) || LLVMIsDeclaration(function))
    return lower_checked(lowering, quirk);
  return lower_checked_over(lowering, quirk, keep_definition(walk, function, quirk));
}

/* An error in the library's own code would otherwise show nothing of the user's. */
static void note_need(Walk *walk, LLVMValueRef function, size_t first) {
  Diags *diags = walk->device->job->diags;
  const Values calls = edit_calls(walk->arena, function);
  const Place place = calls.count ? origin_place(diags->arena, calls.items[0]) : (Place){0};
  for (size_t i = first; i < diags->list.count; i++)
    diag_note(diags, diags->list.items[i], place, "it is needed for the module's `%s`",
              origin_name(walk->arena, function));
}

static Symbol *match(Walk *walk, LLVMValueRef function) {
  Symbol *symbol = walk_symbol(walk, function);
  if (symbol->matched || !symbol->from_module)
    return symbol;
  symbol->matched = true;
  symbol->quirk = match_choose(walk->matcher, function);
  walk_tell(walk, (ApplyEvent){.step = APPLY_MATCHED, .value = function, .quirk = symbol->quirk});
  const size_t reported = walk->device->job->diags->list.count;
  symbol->replacement = symbol->quirk ? lower_replacement(walk, function, symbol->quirk) : NULL;
  if (symbol->quirk && symbol->quirk->layer == LAYER_LIBRARY && !symbol->replacement)
    note_need(walk, function, reported);
  Site *only = symbol->replacement ? site_of_quirk(walk, symbol->quirk) : NULL;
  const Runtime *runtime = symbol->replacement ? known_runtime(walk, function) : NULL;
  if (only && runtime) {
    only->role = runtime->role;
    only->runtime = runtime;
    only->fatal = runtime->role == ROLE_EXIT || runtime->role == ROLE_TERMINATE;
  }
  /* The library's `strcpy` is as harmless as the host's. A script's may do anything. */
  if (runtime && symbol->quirk->layer == LAYER_LIBRARY)
    walk_symbol(walk, symbol->replacement)->runtime = runtime;
  symbol->only = only;
  symbol->throws = symbol->only;
  if (!symbol->quirk)
    retarget_declaration(walk, function);
  return symbol;
}

static void replace_call(Walk *walk, LLVMValueRef call, const Symbol *callee) {
  LLVMValueRef function = module_callee(call);
  bool same = LLVMGetNumArgOperands(call) >= LLVMCountParams(function) &&
              LLVMTypeOf(call) == LLVMGetReturnType(LLVMGlobalGetValueType(function));
  for (unsigned i = 0; same && i < LLVMCountParams(function); i++)
    same = LLVMTypeOf(LLVMGetOperand(call, i)) == LLVMTypeOf(LLVMGetParam(function, i));
  if (!same) {
    diag_error(walk->device->job->diags, "stale", callee->quirk->place,
               "`%s` does not fit a call in `%s`, which gives `%s` other types than it is declared with",
               callee->quirk->name, origin_name(walk->arena, edit_function_of(call)),
               origin_name(walk->arena, function));
    return;
  }
  const Unwinding unwinding = guard_detach(walk, call);
  const char *tag = edit_get_string(&walk->scratch, call, APPLY_TAG);
  LLVMValueRef made = fit_replace_call(&walk->scratch, walk->device->builder, call, callee->replacement);
  guard_attach(walk, made, unwinding);
  if (tag)
    edit_set_string(made, APPLY_TAG, tag);
}

/* A call through an alias, as C++ has for constructors, is a call of the function. */
static LLVMValueRef resolve_callee(LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  while (LLVMIsAGlobalAlias(callee))
    callee = LLVMAliasGetAliasee(callee);
  if (LLVMIsAFunction(callee) && callee != LLVMGetCalledValue(call))
    LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, callee);
  return LLVMIsAFunction(callee);
}

/* Whether a quirk may give the instruction another meaning. The library's throws stand for throws. */
static bool is_altered(Walk *walk, LLVMValueRef instruction, const Symbol *callee) {
  if (callee && callee->quirk)
    return !callee->only || callee->quirk->layer == LAYER_USER;
  const char *name = walk->overlays_instructions ? instruction_describe(&walk->scratch, instruction, NULL) : NULL;
  for (size_t i = 0; name && i < walk->device->selection->winners.count; i++) {
    const Quirk *quirk = walk->device->selection->winners.items[i];
    if (quirk->instruction && quirk->layer == LAYER_USER && !quirk->consistent && quirk->signature &&
        instruction_matches(name, quirk->instruction) &&
        instruction_fits(&walk->scratch, instruction, lower_signature(walk->device->lowering, quirk->signature)))
      return true;
  }
  return false;
}

/* Retargeting splits a host's `llvm.fmuladd`, which a model may take for fused. */
static bool is_unfused(Walk *walk, LLVMValueRef function) {
  const Device *device = walk->device;
  if (!device->foreign || edit_get_string(&walk->scratch, function, RETARGET_NATIVE))
    return false;
  EACH_INSTRUCTION (at, function)
    if (string_starts(edit_callee_name(at), "llvm.fmuladd."))
      return select_models(&walk->scratch, device->program, device->backend, edit_callee_name(at), NULL).count;
  return false;
}

static void enter_function(Walk *walk, LLVMValueRef function) {
  LLVMBuilderRef builder = walk->device->builder;
  Values *callees = &walk_symbol(walk, function)->callees;
  walk_add_function(walk, function);
  bool has_changed = is_unfused(walk, function);
  retarget_function(walk, function);
  processor_adapt(walk, function);
  catch_convert(walk, function);
  implied_add_throws(walk, function);
  bridge_prune(function);
  if (walk->julia)
    julia_clean(&walk->scratch, builder, function);
  Values replaced = {0};
  EACH_INSTRUCTION (call, function) {
    LLVMValueRef callee = LLVMIsACallInst(call) ? resolve_callee(call) : NULL;
    const Symbol *symbol = callee ? match(walk, callee) : NULL;
    if (symbol && (symbol->quirk || !LLVMIsDeclaration(callee)))
      PUSH(walk->arena, *callees, callee);
    if (symbol && symbol->replacement && !symbol->only)
      PUSH(&walk->scratch, replaced, call);
    has_changed |= is_altered(walk, call, symbol);
  }
  const char *former = edit_get_string(&walk->scratch, function, ORIGIN_NAME);
  if (has_changed)
    table_put(walk->arena, &walk->device->altered, former ? former : module_name_of(function), walk);
  EACH (call, replaced)
    replace_call(walk, *call, walk_symbol(walk, module_callee(*call)));
}

typedef struct {
  LLVMValueRef value;
  bool entered;
} Visit;

typedef VEC(Visit) Visits;

/* Whether the reference may be more than a direct call. Asking the function would mean a look at all its uses. */
static bool names_address(const Reference *reference) {
  LLVMValueRef call = reference->instruction;
  bool named = !call || module_callee(call) != reference->symbol;
  for (unsigned i = 0; !named && i < LLVMGetNumArgOperands(call); i++)
    named = edit_base(LLVMGetOperand(call, i)) == reference->symbol;
  return named;
}

static void enter(Walk *walk, LLVMValueRef value, Visits *stack) {
  const bool own = walk_symbol(walk, value)->from_module;
  if (LLVMIsAGlobalVariable(value))
    PUSH(walk->arena, walk->variables, value);
  else if (own && LLVMIsAFunction(value) && !LLVMIsDeclaration(value))
    enter_function(walk, value);
  References references = {0};
  graph_references(&walk->scratch, value, &references);
  for (size_t i = references.count; i-- > 0;) {
    LLVMValueRef target = references.items[i].symbol;
    if (own && LLVMIsAFunction(target) && match(walk, target)->replacement) {
      if (!names_address(&references.items[i]) || !edit_address_taken(target))
        continue;
      target = walk_stand_in(walk, target);
    }
    if (!walk_symbol(walk, target)->visited)
      PUSH(walk->arena, *stack, {target, false});
  }
}

static void leave(Walk *walk, LLVMValueRef value) {
  if (LLVMIsAFunction(value) && !LLVMIsDeclaration(value)) {
    outside_settle(walk->device, value, true);
    throws_finish(walk, value);
  }
  walk_symbol(walk, value)->summary = NULL; /* one from before it was visited is of other code */
  walk_symbol(walk, value)->left = true;
}

static void walk_from(Walk *walk, LLVMValueRef root, Visits *stack) {
  PUSH(walk->arena, *stack, {root, false});
  while (stack->count) {
    const Visit visit = stack->items[--stack->count];
    Symbol *symbol = walk_symbol(walk, visit.value);
    if (visit.entered) {
      leave(walk, visit.value);
    } else if (!symbol->visited) {
      symbol->visited = true;
      PUSH(walk->arena, *stack, {visit.value, true});
      enter(walk, visit.value, stack);
    }
    arena_free(&walk->scratch);
  }
}

/* What the front end worked out about callers no longer holds where a callee is now something else. */
static void forget_replaced(Walk *walk) {
  ValueSet changed = {0};
  const Quirks reached = lower_reached(walk->device->lowering);
  EACH (quirk, reached)
    if (!(*quirk)->consistent && lower_device(walk->device->lowering, *quirk))
      graph_add(walk->arena, &changed, lower_device(walk->device->lowering, *quirk));
  graph_add_callers(walk->arena, &changed);
  device_forget_effects(&changed);
  static const char *const of_params[] = {"readnone", "readonly",    "writeonly", "captures",
                                          "returned", "initializes", NULL};
  static const char *const of_results[] = {"range", "nofpclass", NULL};
  EACH (function, changed.list) {
    edit_drop_attributes(*function, LLVMAttributeReturnIndex, of_results);
    for (unsigned i = 1; i <= LLVMCountParams(*function); i++)
      edit_drop_attributes(*function, i, of_params);
  }
}

/* A throw in a system header is reported at the line that called into it, so each such call gets its own copy. */
static bool inline_system_throwers(Walk *walk) {
  bool any = false;
  EACH (function, walk->functions) {
    const Place place =
        walk_symbol(walk, *function)->throws ? origin_function_place(walk->arena, *function) : (Place){0};
    if (!place.file || !origin_is_system(place.file))
      continue;
    edit_force_inline(*function);
    any = true;
  }
  return !any || device_run_passes(walk->device, "always-inline");
}

/* Whether a function that the walk has reached uses this intrinsic. Any other instruction is taken to be used. */
static bool is_used(Walk *walk, const char *instruction) {
  if (!string_starts(instruction, "llvm."))
    return true;
  EACH_FUNCTION (function, walk->device->module)
    if (walk_symbol(walk, function)->visited && instruction_matches(module_name_of(function), instruction))
      return true;
  return false;
}

/* Instructions are replaced after the walk, so nothing calls yet what their quirks need from a linked library. */
static void hold_libraries(Walk *walk, Visits *stack) {
  Device *device = walk->device;
  for (size_t before = SIZE_MAX; before != device->held.count;) {
    before = device->held.count;
    /* One that is outranked still runs outside the `assume` of the winner. */
    EACH (quirk, device->program->quirks) {
      if (!(*quirk)->instruction || !select_device(*quirk, device->backend) || !is_used(walk, (*quirk)->instruction))
        continue;
      const Strings externals = needs_of(device->job, device->program, device->selection, *quirk).externals;
      EACH (name, externals) {
        LLVMValueRef function = LLVMGetNamedFunction(device->module, *name);
        if (!function || LLVMIsDeclaration(function) || walk_symbol(walk, function)->visited)
          continue;
        PUSH(walk->arena, device->held, function);
        walk_from(walk, function, stack);
      }
    }
  }
}

bool apply_module(Device *device, const ApplyRequest *request) {
  Job *job = device->job;
  const size_t errors = job->diags->errors;
  Walk *walk = NEW(job->arena, Walk);
  *walk = (Walk){.device = device, .request = request, .arena = job->arena, .scratch = arena_make(job->arena->heap)};
  if (!load_module(walk, request))
    return false;
  walk_tell(walk, (ApplyEvent){.step = APPLY_LOADED});
  operators_forward(walk);
  walk->matcher = match_begin(job, device->backend, device->lowering, parts_for_walk(walk));
  EACH (quirk, device->selection->winners)
    walk->overlays_instructions |= (*quirk)->instruction && (*quirk)->layer == LAYER_USER;
  Visits stack = {0};
  EACH (entry, device->entries) {
    LLVMValueRef function = device_function(device, entry);
    if (match(walk, function)->replacement) {
      LLVMValueRef stand_in = walk_stand_in(walk, function);
      edit_rename(function, arena_printf(job->arena, "%s.host", entry->name));
      edit_rename(stand_in, entry->name);
      function = stand_in;
    }
    walk_from(walk, function, &stack);
  }
  const Values called = parts_will_call(walk);
  EACH (function, called)
    walk_from(walk, *function, &stack);
  if (request->links.count)
    hold_libraries(walk, &stack);
  if (job->diags->errors != errors || !processor_follow(walk))
    return false;
  fold_calls(walk, request->checking);
  walk_tell(walk, (ApplyEvent){.step = APPLY_WALKED});
  catch_report(walk);
  cut_report(walk);
  if (!unwind_lower(walk))
    return false;
  parts_bind_late(walk);
  forget_replaced(walk);
  load_close(walk);
  EACH (function, device->held)
    LLVMSetLinkage(*function, LLVMExternalLinkage);
  return inline_system_throwers(walk);
}

bool apply_validate(Device *device, const CheckOptions *checking, Verdicts *verdicts) {
  const size_t errors = device->job->diags->errors;
  walk_decide(device, checking, device->used);
  EACH (verdict, device->verdicts)
    PUSH(device->job->arena, *verdicts, *verdict);
  return device->job->diags->errors == errors;
}
