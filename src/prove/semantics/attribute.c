/* Attributes and metadata. Each is a promise, and a broken one gives poison or undefined behaviour. */
#include "prove/semantics/translate.h"
#include "llvm/bridge.h"

/* These change what a call does in ways that are not modelled. */
static const char *const UNMODELLED[] = {"byval", "inalloca", "preallocated", "swifterror", "dead_on_return"};

static LLVMAttributeRef find(LLVMValueRef holder, LLVMAttributeIndex index, const char *name) {
  const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  if (!holder || !kind)
    return NULL;
  return LLVMIsAFunction(holder) ? LLVMGetEnumAttributeAtIndex(holder, index, kind)
                                 : LLVMGetCallSiteEnumAttribute(holder, index, kind);
}

LLVMAttributeRef attribute_find(const Frame *frame, LLVMAttributeIndex index, const char *name) {
  LLVMAttributeRef attribute = find(frame->call, index, name);
  return attribute ? attribute : find(frame->function, index, name);
}

static Term *within(Term *value, Bits low, Bits high) { return term_below(term_plus(value, -low), high - low); }

/* What is said of a value, wherever that came from. */
typedef struct {
  Term *broken; /* by its range or its class; NULL if nothing is said of those */
  bool noundef, nonnull, or_null;
  bool is_hosts_too; /* and at the same point */
  uint64_t alignment, dereferenceable;
} Promises;

/* `dereferenceable` rules null out, and then the larger of the two sizes holds. */
static void add_or_null(Promises *promises, uint64_t size) {
  promises->or_null = !promises->dereferenceable;
  if (size > promises->dereferenceable)
    promises->dereferenceable = size;
}

static Scalar hold_to(Translator *t, Scalar scalar, Promises promises) {
  Term *broken = promises.broken ? promises.broken : t->no;
  if (promises.nonnull)
    broken = term_or(broken, pointer_is_null(scalar.bits));
  if (promises.alignment)
    broken = term_or(broken, memory_misaligned(t, scalar.bits, promises.alignment));
  /* Some choice of an `undef` may keep the promise, as the zero that stands for it often does, and another break it. */
  if (promises.broken || promises.nonnull || promises.alignment > 1) {
    scalar.poison = term_or(scalar.poison, broken);
    scalar.undef = term_and(scalar.undef, term_like(scalar.undef, UNDEF_PARTLY));
  }
  if (promises.noundef || promises.dereferenceable) {
    scalar_require(t, scalar, "breaks a `noundef` promise with");
    scalar.poison = t->no;
    scalar.undef = term_like(scalar.undef, 0);
  }
  if (promises.dereferenceable && t->side == SIDE_DEVICE && t->model->has_effects && !promises.is_hosts_too)
    emit_inexact(t, "promises `dereferenceable` of memory that an unknown function may make or free");
  if (promises.dereferenceable && promises.or_null) {
    const size_t check = emit_new_block(t);
    const size_t after = emit_new_block(t);
    emit_branch(t, pointer_is_null(scalar.bits), after, check);
    emit_enter(t, check);
    memory_check(t, scalar.bits, promises.dereferenceable, 1, TOUCH_PROMISE);
    emit_branch(t, NULL, after, 0);
    emit_enter(t, after);
  } else if (promises.dereferenceable) {
    memory_check(t, scalar.bits, promises.dereferenceable, 1, TOUCH_PROMISE);
  }
  return scalar;
}

static uint64_t number_in(LLVMAttributeRef attribute) { return attribute ? LLVMGetEnumAttributeValue(attribute) : 0; }

/* Of `dereferenceable`. The calls of an unknown function are paired only if they promise the same. */
static bool is_hosts_too(const Translator *t, LLVMValueRef holder, LLVMAttributeIndex index) {
  LLVMValueRef function = LLVMIsAFunction(holder) ? holder : module_callee(holder);
  LLVMValueRef host = LLVMGetNamedFunction(t->model->claim->module, t->model->claim->host);
  if (LLVMIsDeclaration(function))
    return !LLVMGetIntrinsicID(function);
  return holder == function && t->frame && !t->frame->caller && index != LLVMAttributeReturnIndex &&
         find(holder, index, "dereferenceable") == find(host, index, "dereferenceable") &&
         find(holder, index, "dereferenceable_or_null") == find(host, index, "dereferenceable_or_null");
}

Scalars attribute_apply(Translator *t, LLVMValueRef holder, LLVMAttributeIndex index, Leaves leaves, Scalars value) {
  if (!(LLVMIsAFunction(holder) ? LLVMGetAttributeCountAtIndex : LLVMGetCallSiteAttributeCount)(holder, index))
    return value;
  for (size_t i = 0; i < COUNT(UNMODELLED); i++)
    if (find(holder, index, UNMODELLED[i]))
      emit_stuck(t, t->yes, arena_printf(t->arena, "has a `%s` parameter", UNMODELLED[i]));
  Promises promises = {.noundef = find(holder, index, "noundef"),
                       .nonnull = find(holder, index, "nonnull"),
                       .alignment = number_in(find(holder, index, "align")),
                       .dereferenceable = number_in(find(holder, index, "dereferenceable"))};
  add_or_null(&promises, number_in(find(holder, index, "dereferenceable_or_null")));
  promises.is_hosts_too = is_hosts_too(t, holder, index);
  LLVMAttributeRef range = find(holder, index, "range");
  Bits bounds[2] = {0};
  if (range && leaves_have_limbs(leaves))
    emit_stuck(t, t->yes, "gives a `range` to a wide integer");
  else if (range)
    bridge_range(range, &bounds[0], &bounds[1]);
  const unsigned classes = (unsigned)number_in(find(holder, index, "nofpclass"));
  Scalars result = {0};
  for (size_t i = 0; i < value.count; i++) {
    promises.broken = range ? term_not(within(value.items[i].bits, bounds[0], bounds[1])) : NULL;
    if (classes && leaves.items[i].kind == LEAF_FLOAT)
      promises.broken = arithmetic_in_class(t, rare_enter(leaves.items[i], value.items[i]), classes);
    PUSH(t->arena, result, hold_to(t, value.items[i], promises));
  }
  return result;
}

typedef VEC(Bits) Numbers;

/* False if the instruction has no such metadata. */
static bool metadata(Translator *t, LLVMValueRef instruction, const char *name, Numbers *numbers) {
  const unsigned kind = LLVMGetMDKindIDInContext(LLVMGetValueContext(instruction), name, (unsigned)strlen(name));
  LLVMValueRef node = LLVMGetMetadata(instruction, kind);
  if (!node || !numbers)
    return node;
  const unsigned count = LLVMGetMDNodeNumOperands(node);
  LLVMValueRef *operands = NEW_ARRAY(t->arena, LLVMValueRef, count);
  LLVMGetMDNodeOperands(node, operands);
  for (unsigned i = 0; i < count; i++)
    PUSH(t->arena, *numbers, scalars_of(t, operands[i]).items[0].bits->ones);
  return true;
}

static uint64_t metadata_number(Translator *t, LLVMValueRef instruction, const char *name) {
  Numbers numbers = {0};
  return metadata(t, instruction, name, &numbers) && numbers.count ? (uint64_t)numbers.items[0] : 0;
}

Scalars attribute_apply_metadata(Translator *t, LLVMValueRef instruction, Scalars value) {
  if (!LLVMHasMetadata(instruction))
    return value;
  if (metadata(t, instruction, "fpmath", NULL))
    emit_inexact(t, "allows an approximate result (`!fpmath`)");
  Promises promises = {.noundef = metadata(t, instruction, "noundef", NULL),
                       .nonnull = metadata(t, instruction, "nonnull", NULL),
                       .alignment = metadata_number(t, instruction, "align"),
                       .dereferenceable = metadata_number(t, instruction, "dereferenceable")};
  add_or_null(&promises, metadata_number(t, instruction, "dereferenceable_or_null"));
  if (leaves_have_limbs(scalar_leaves_of(t, instruction)) && metadata(t, instruction, "range", NULL))
    emit_stuck(t, t->yes, "gives a `range` to a wide integer");
  Numbers bounds = {0};
  const bool ranged = metadata(t, instruction, "range", &bounds);
  const unsigned classes = (unsigned)metadata_number(t, instruction, "nofpclass");
  Scalars result = {0};
  EACH (scalar, value) {
    promises.broken = ranged ? t->yes : NULL;
    if (classes)
      promises.broken = arithmetic_in_class(t, *scalar, classes);
    for (size_t i = 0; i < bounds.count; i += 2)
      promises.broken = term_unless(promises.broken, within(scalar->bits, bounds.items[i], bounds.items[i + 1]));
    PUSH(t->arena, result, hold_to(t, *scalar, promises));
  }
  return result;
}

/* ---- The operand bundles of llvm.assume ---- */

/* False if it is not modelled. */
static bool assume_bundle(Translator *t, LLVMOperandBundleRef bundle) {
  size_t length = 0;
  const char *tag = LLVMGetOperandBundleTag(bundle, &length);
  tag = arena_copy(t->arena, tag, length);
  const unsigned count = LLVMGetNumOperandBundleArgs(bundle);
  if (string_equal(tag, "ignore") || string_equal(tag, "cold"))
    return true;
  const Scalars value = count ? scalars_of(t, LLVMGetOperandBundleArgAtIndex(bundle, 0)) : (Scalars){0};
  if (string_equal(tag, "noundef")) {
    EACH (scalar, value)
      hold_to(t, *scalar, (Promises){.noundef = true});
    return true;
  }
  uint64_t numbers[3] = {0};
  for (unsigned i = 1; i < count; i++) {
    LLVMValueRef number = LLVMGetOperandBundleArgAtIndex(bundle, i);
    if (i >= COUNT(numbers) || !LLVMIsAConstantInt(number) || LLVMGetIntTypeWidth(LLVMTypeOf(number)) > 64 ||
        LLVMConstIntGetSExtValue(number) < 0)
      return false;
    numbers[i] = LLVMConstIntGetZExtValue(number);
  }
  const Promises promises = {.noundef = true,
                             .nonnull = string_equal(tag, "nonnull"),
                             .alignment = string_equal(tag, "align") && numbers[1] <= INT32_MAX ? numbers[1] : 0,
                             .dereferenceable = string_equal(tag, "dereferenceable") ? numbers[1] : 0};
  const bool is_known = promises.nonnull || promises.dereferenceable || __builtin_popcountll(promises.alignment) == 1;
  if (!is_known || value.count != 1 || term_width(value.items[0].bits) != POINTER_BITS)
    return false;
  Scalar pointer = value.items[0];
  /* LLVM's reference does not say what these mean of poison. */
  emit_stuck(t, term_or(pointer.poison, term_nonzero(pointer.undef)), "assumes something of a pointer that is not set");
  pointer.bits = term_concat(pointer_object(pointer.bits), term_plus(pointer_address(pointer.bits), -(Bits)numbers[2]));
  hold_to(t, pointer, promises);
  return true;
}

bool attribute_assume_bundles(Translator *t, LLVMValueRef call) {
  bool are_modelled = true;
  for (unsigned i = 0; are_modelled && i < LLVMGetNumOperandBundles(call); i++) {
    LLVMOperandBundleRef bundle = LLVMGetOperandBundleAtIndex(call, i);
    are_modelled = assume_bundle(t, bundle);
    LLVMDisposeOperandBundle(bundle);
  }
  return are_modelled;
}

/* ---- What a function promises ---- */

PointerParams attribute_pointer_params(Translator *t, const Frame *frame) {
  PointerParams params = {0};
  size_t leaf = 0;
  for (unsigned i = 0; i < LLVMCountParams(frame->function); i++) {
    LLVMValueRef param = LLVMGetParam(frame->function, i);
    if (LLVMGetTypeKind(LLVMTypeOf(param)) == LLVMPointerTypeKind)
      PUSH(t->arena, params, (PointerParam){i + 1, frame->args.items[leaf].bits});
    leaf += scalar_leaves_of(t, param).count;
  }
  return params;
}

static Term *same_object(Term *a, Term *b) { return term_eq(pointer_object(a), pointer_object(b)); }

uint64_t attribute_memory(const Frame *frame) {
  LLVMAttributeRef at_call = find(frame->call, MODULE_FUNCTION_INDEX, "memory");
  LLVMAttributeRef own = find(frame->function, MODULE_FUNCTION_INDEX, "memory");
  return (at_call ? number_in(at_call) : UINT64_MAX) & (own ? number_in(own) : UINT64_MAX);
}

/* `tail` promises that the callee uses no variable of its caller's. */
static void check_tail_call(Translator *t, const Frame *frame, Term *pointer) {
  const LLVMTailCallKind kind = LLVMIsACallInst(frame->call) ? LLVMGetTailCallKind(frame->call) : LLVMTailCallKindNone;
  if (t->side != SIDE_DEVICE || (kind != LLVMTailCallKindTail && kind != LLVMTailCallKindMustTail))
    return;
  EACH (object, frame->caller->objects)
    emit_undefined(t, term_equals(pointer_object(pointer), *object),
                   "uses a variable of its caller's in a `tail` call");
}

/* The judge checks `noalias` on the claim's own parameters. */
static Term *is_checked_by_judge(Translator *t, Term *pointer) {
  Term *checked = t->no;
  for (size_t leaf = 0; leaf < t->model->params.count; leaf++)
    checked = t->flow->noalias[leaf] ? term_or(checked, term_equals(pointer_object(pointer), leaf + 1)) : checked;
  return checked;
}

/* Within a callee of the device's, for a pointer that is none of its parameters': a global, or one from memory. */
static void check_other_access(Translator *t, const Frame *frame, PointerParams params, Term *pointer, Term *is_other) {
  if (t->side != SIDE_DEVICE || !frame->caller)
    return;
  EACH (param, params)
    if (attribute_find(frame, param->index, "noalias"))
      emit_stuck(
          t,
          term_unless(term_and(term_and(is_other, pointer_is_outside(pointer)), pointer_is_outside(param->pointer)),
                      is_checked_by_judge(t, param->pointer)),
          "uses memory that may be a `noalias` parameter's");
}

/* An access is told to a parameter by its object, so one that several share is allowed if any of them allows it. */
void attribute_check_access(Translator *t, Term *pointer, bool writes) {
  for (const Frame *frame = t->frame; frame; frame = frame->caller) {
    check_tail_call(t, frame, pointer);
    const uint64_t effects = attribute_memory(frame) >> writes;
    Term *through_param = t->no;
    Term *allowed = t->no;
    const PointerParams params = attribute_pointer_params(t, frame);
    EACH (param, params) {
      through_param = term_or(through_param, same_object(param->pointer, pointer));
      if ((effects & 1) && !attribute_find(frame, param->index, "readnone") &&
          !attribute_find(frame, param->index, writes ? "readonly" : "writeonly"))
        allowed = term_or(allowed, same_object(param->pointer, pointer));
    }
    Term *elsewhere = effects >> 6 & 1 ? t->no : pointer_is_outside(pointer);
    Term *forbidden = term_ite(through_param, term_not(allowed), elsewhere);
    if (!writes && !term_is(forbidden, 0)) /* reading what cannot change is no effect */
      forbidden = term_and(forbidden, pointer_is_outside(pointer));
    check_other_access(t, frame, params, pointer, term_or(term_not(through_param), global_is_origin(t, pointer)));
    if (t->side == SIDE_DEVICE && frame->caller && !(effects >> 6 & 1))
      emit_stuck(t, term_and(through_param, global_is_origin(t, pointer)), "may use a global against its `memory`");
    if (effects >> 4 & 1) /* `errno` may be anywhere */
      emit_stuck(t, term_unless(forbidden, through_param), "uses memory that may be `errno`");
    if (frame->caller && (effects >> 6 & 1)) /* a callee may have reached the parameter's object by another way */
      emit_stuck(t, forbidden, "may use a pointer against its `readonly` or `writeonly`");
    emit_undefined(t, forbidden,
                   writes ? "writes memory that it promised not to" : "reads memory that it promised not to");
  }
}

static bool has_string(LLVMValueRef function, const char *key, const char *harmless) {
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(function, MODULE_FUNCTION_INDEX, key, (unsigned)strlen(key));
  unsigned size = 0;
  const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &size) : NULL;
  return size && (size > strlen(harmless) || strncmp(value, harmless, size) != 0);
}

void attribute_check_null(Translator *t, const Frame *frame) {
  if (find(frame->function, MODULE_FUNCTION_INDEX, "null_pointer_is_valid"))
    emit_inexact(t, "takes null for a valid pointer");
}

void attribute_check_entry(Translator *t, const Frame *frame) {
  static const char *const SETTINGS[][2] = {{"denormal-fp-math", "ieee,ieee"}, {"denormal-fp-math-f32", "ieee,ieee"},
                                            {"unsafe-fp-math", "false"},       {"no-nans-fp-math", "false"},
                                            {"no-infs-fp-math", "false"},      {"no-signed-zeros-fp-math", "false"}};
  for (size_t i = 0; i < COUNT(SETTINGS); i++)
    /* A dynamic mode is the caller's. */
    if (has_string(frame->function, SETTINGS[i][0], SETTINGS[i][1]) &&
        has_string(frame->function, SETTINGS[i][0], "dynamic,dynamic"))
      emit_inexact(t, arena_printf(t->arena, "sets \"%s\"", SETTINGS[i][0]));
  const PointerParams params = attribute_pointer_params(t, frame);
  if (params.count)
    attribute_check_null(t, frame);
  if (frame->call && LLVMGetInstructionCallConv(frame->call) != LLVMGetFunctionCallConv(frame->function))
    emit_undefined(t, t->yes, "makes a call with the wrong calling convention");
  /* Further in than the claim's own parameters, `noalias` holds if the objects are distinct. */
  const bool checks = frame->caller && !string_starts(module_name_of(frame->function), "llvm.memcpy."); /* bulk.c */
  for (size_t i = 0; checks && t->side == SIDE_DEVICE && i < params.count * params.count; i++) {
    const PointerParam a = params.items[i / params.count];
    const PointerParam b = params.items[i % params.count];
    const bool only_read = attribute_find(frame, a.index, "readonly") && attribute_find(frame, b.index, "readonly");
    if (a.index == b.index || only_read || !attribute_find(frame, a.index, "noalias"))
      continue;
    Term *unchecked = term_and(pointer_is_outside(a.pointer), pointer_is_outside(b.pointer));
    unchecked = term_unless(unchecked, is_checked_by_judge(t, a.pointer));
    emit_stuck(t, term_or(unchecked, same_object(a.pointer, b.pointer)), "passes pointers that may alias as `noalias`");
  }
}

void attribute_check_return(Translator *t, const Frame *frame) {
  if (attribute_find(frame, MODULE_FUNCTION_INDEX, "noreturn"))
    emit_undefined(t, t->yes, "returns from a `noreturn` function");
  size_t leaf = 0;
  for (unsigned i = 0; i < LLVMCountParams(frame->function); i++) {
    LLVMValueRef param = LLVMGetParam(frame->function, i);
    const size_t count = scalar_leaves_of(t, param).count;
    const bool is_alike = LLVMTypeOf(param) == LLVMGetReturnType(LLVMGlobalGetValueType(frame->function));
    for (size_t part = 0; is_alike && part < frame->result.count; part++) {
      const Scalar given = frame->args.items[leaf + part], result = frame->result.items[part];
      if (attribute_find(frame, i + 1, "returned"))
        emit_undefined(t, term_unless(term_ne(given.bits, result.bits), given.poison), "breaks a `returned` promise");
      LLVMAttributeRef captures = attribute_find(frame, i + 1, "captures");
      if (captures && (number_in(captures) & CAPTURES_ALL) != CAPTURES_ALL)
        emit_stuck(t, same_object(given.bits, result.bits), "returns a pointer that it promised not to capture");
    }
    leaf += count;
  }
}

bool attribute_needs_origins(const Translator *t) {
  for (const Frame *frame = t->frame; frame; frame = frame->caller)
    if (attribute_memory(frame) & ~(attribute_memory(frame) >> 6) & 3)
      return true;
  return memchr(t->flow->noalias, true, t->model->params.count) != NULL;
}

bool attribute_forbids_throw(const Frame *frame) {
  for (; frame; frame = frame->caller)
    if (attribute_find(frame, MODULE_FUNCTION_INDEX, "willreturn") &&
        attribute_find(frame, MODULE_FUNCTION_INDEX, "nounwind"))
      return true;
  return false;
}
