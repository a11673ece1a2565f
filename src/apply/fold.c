/* Folding: a call of a proved override with constant arguments becomes what the host function gives. Nothing else is
 * folded, since nothing else is known to do what the host does. A result can be the next call's argument, so this goes
 * in rounds. */
#include "apply/walk.h"
#include "device/origin.h"
#include "prove/evaluate.h"

enum { WORD = 64, MOST_ROUNDS = 64 };

typedef VEC(Uint128) Words;

/* Unoptimised code keeps a constant in a variable that is set once. */
static LLVMValueRef value_of(LLVMValueRef value) {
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

/* The builder folds constants, so it builds nothing here. */
static bool read_constant(Walk *walk, LLVMValueRef value, Words *words) {
  LLVMBuilderRef builder = walk->device->builder;
  NumberFormat format;
  value = value_of(value);
  if (!(LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value)) || !evaluate_format_of(LLVMTypeOf(value), true, &format))
    return false;
  LLVMContextRef context = walk->device->context;
  LLVMTypeRef wide = LLVMInt128TypeInContext(context), word = LLVMInt64TypeInContext(context);
  value = LLVMBuildZExt(builder, LLVMConstBitCast(value, LLVMIntTypeInContext(context, format.width)), wide, "");
  LLVMValueRef high = LLVMBuildLShr(builder, value, LLVMConstInt(wide, WORD, false), "");
  PUSH(walk->arena, *words,
       (Uint128)LLVMConstIntGetZExtValue(LLVMConstTrunc(high, word)) << WORD |
           LLVMConstIntGetZExtValue(LLVMConstTrunc(value, word)));
  return true;
}

/* Takes its scalars from `*words`. */
static LLVMValueRef make_constant(Walk *walk, LLVMTypeRef type, const Uint128 **words) {
  NumberFormat format;
  if (evaluate_format_of(type, true, &format)) {
    const uint64_t halves[] = {(uint64_t)**words, (uint64_t)(**words >> WORD)};
    ++*words;
    LLVMTypeRef integer = LLVMIntTypeInContext(walk->device->context, format.width);
    return LLVMConstBitCast(LLVMConstIntOfArbitraryPrecision(integer, COUNT(halves), halves), type);
  }
  LLVMValueRef whole = LLVMGetPoison(type);
  for (unsigned i = 0; i < edit_element_count(type); i++)
    whole = LLVMBuildInsertValue(walk->device->builder, whole, make_constant(walk, edit_element_type(type, i), words),
                                 i, "");
  return whole;
}

typedef struct {
  const Quirk *quirk;
  LLVMValueRef device;
  LLVMModuleRef module; /* with its host side, once that is needed */
  Table tried;
} Foldable;

static LLVMModuleRef lower_reference(Walk *walk, const Quirk *quirk, bool for_proof) {
  Device *device = walk->device;
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("fold", device->context);
  Lowering *lowering =
      lower_begin(device->job, device->program, device->selection, module, (LowerOptions){.for_proof = for_proof});
  LLVMValueRef sides[] = {lower_host(lowering, quirk), quirk->assume ? lower_assume(lowering, quirk) : NULL};
  for (size_t i = 0; i < COUNT(sides); i++)
    if (sides[i]) {
      LLVMSetLinkage(sides[i], LLVMExternalLinkage);
      edit_rename(sides[i], i ? "foible.assume" : "foible.host");
    }
  return sides[0] ? module : NULL;
}

/* An evaluation gives only the type, so the reason is known where the host has just one for that type. */
static const char *reason_for(Walk *walk, const Quirk *quirk, const char *type) {
  Strings reasons = {0};
  LLVMModuleRef module = lower_reference(walk, quirk, false);
  EACH_FUNCTION (function, module)
    EACH_INSTRUCTION (at, function) {
      Throw site;
      if (throw_read(walk->arena, at, &site) && string_equal(site.type, type) && !strings_contain(reasons, site.reason))
        PUSH(walk->arena, reasons, site.reason);
    }
  return reasons.count == 1 ? reasons.items[0] : "the host's function throws for these constant arguments";
}

static void fold_to_throw(Walk *walk, const Quirk *quirk, LLVMValueRef call, const char *type) {
  LLVMBuilderRef builder = walk->device->builder;
  const Place place = origin_place(walk->arena, call);
  const char *catches = edit_get_string(walk->arena, call, CATCH_TYPES);
  const Site site = {.throw = {type, reason_for(walk, quirk, type), quirk->name, place.file ? place : quirk->place}};
  /* What follows is left unreachable, and pruned only after the round, which may still hold its calls. */
  edit_split_before(builder, call);
  LLVMValueRef marker = cut_build_marker(walk, site);
  if (catches)
    edit_set_string(marker, CATCH_TYPES, catches);
  LLVMBuildUnreachable(builder);
}

static void fold_to_value(Walk *walk, LLVMValueRef call, const Uint128 *words) {
  if (edit_is_void(LLVMTypeOf(call))) {
    edit_replace(call, NULL);
    return;
  }
  LLVMValueRef value = make_constant(walk, LLVMTypeOf(call), &words);
  const Values users = edit_users(walk->arena, call);
  edit_replace(call, value);
  EACH (user, users)
    if (LLVMIsAExtractValueInst(*user) && LLVMGetNumIndices(*user) == 1)
      edit_replace(*user, LLVMGetAggregateElement(value, LLVMGetIndices(*user)[0]));
}

static Values constant_calls(Walk *walk, Foldable *foldable, Words *arguments) {
  const Values all = edit_calls(walk->arena, foldable->device);
  Values calls = {0};
  for (size_t i = all.count; i-- > 0;) {
    LLVMValueRef call = all.items[i];
    const size_t before = arguments->count;
    bool constant = walk_symbol(walk, edit_function_of(call))->from_module && !table_get_at(&foldable->tried, call);
    for (unsigned j = 0; constant && j < LLVMGetNumArgOperands(call); j++)
      constant = read_constant(walk, LLVMGetOperand(call, j), arguments);
    if (constant)
      PUSH(walk->arena, calls, call);
    else
      arguments->count = before;
  }
  return calls;
}

/* True if any call was folded. */
static bool fold_quirk(Walk *walk, Foldable *foldable, ValueSet *to_prune) {
  Job *job = walk->device->job;
  Words arguments = {0};
  const Values calls = constant_calls(walk, foldable, &arguments);
  const Quirk *quirk = foldable->quirk;
  const Verdict *verdict = table_get_at(&walk->device->decided, quirk);
  if (!calls.count || !verdict || verdict->kind != VERDICT_PROVED)
    return false;
  foldable->module = foldable->module ? foldable->module : lower_reference(walk, quirk, true);
  if (!foldable->module)
    return false;
  const Evaluation *results = evaluate_calls(job, foldable->module, "foible.host", arguments.items, calls.count);
  const Evaluation *holds =
      quirk->assume ? evaluate_calls(job, foldable->module, "foible.assume", arguments.items, calls.count) : NULL;
  bool any = false;
  for (size_t i = 0; i < calls.count; i++) {
    const bool known = !results[i].open && (!holds || (holds[i].kind == EVALUATION_RETURNS && holds[i].results[0]));
    table_put_at(walk->arena, &foldable->tried, calls.items[i], walk);
    if (known && results[i].kind <= EVALUATION_THROWS)
      walk_tell(walk, (ApplyEvent){APPLY_FOLDED, calls.items[i], quirk,
                                   results[i].kind == EVALUATION_THROWS ? results[i].text : NULL, results[i].results});
    if (known && results[i].kind == EVALUATION_THROWS) {
      graph_add(walk->arena, to_prune, edit_function_of(calls.items[i]));
      fold_to_throw(walk, quirk, calls.items[i], results[i].text);
    } else if (known && results[i].kind == EVALUATION_RETURNS) {
      fold_to_value(walk, calls.items[i], results[i].results);
      any = true;
    }
  }
  return any;
}

static bool is_number(const Type *type) {
  bool all = type->kind != TYPE_POINTER && type->kind != TYPE_CSTRING && (!type->element || is_number(type->element));
  EACH (field, type->fields)
    all &= is_number(field->type);
  return all;
}

static bool may_fold(const Quirk *quirk) {
  const Signature *signature = quirk->signature;
  return quirk->consistent && !quirk->has_ulp && !quirk->device_only && signature && !signature->never &&
         (!signature->result || is_number(signature->result));
}

void fold_calls(Walk *walk, const CheckOptions *checking) {
  VEC(Foldable) foldables = {0};
  const Quirks reached = lower_reached(walk->device->lowering);
  EACH (quirk, reached)
    if (may_fold(*quirk))
      PUSH(walk->arena, foldables, {.quirk = *quirk, .device = lower_device(walk->device->lowering, *quirk)});
  ValueSet to_prune = {0};
  for (int round = 0, changed = true; changed && round < MOST_ROUNDS; round++) {
    /* The claims that this round needs are decided together, and so in parallel. */
    Quirks wanted = {0};
    EACH (foldable, foldables)
      if (constant_calls(walk, foldable, &(Words){0}).count)
        PUSH(walk->arena, wanted, foldable->quirk);
    apply_decide(walk->device, checking, wanted);
    changed = false;
    EACH (foldable, foldables)
      changed |= wanted.count && fold_quirk(walk, foldable, &to_prune);
  }
  EACH (function, to_prune.list)
    edit_prune(walk->arena, walk->device->builder, *function);
}
