/* Calls of a function that is only declared, where both sides call it. It may be any function: it may throw, give any
 * result, and read or change any of the caller's memory. All that is known is that it is the same one for both.
 *
 * So a call passes its arguments, and asks for its answer in parts. Where the function may use memory the call is an
 * event too, like each access then: what is read after it is unknown, and what is stored before it must be the same. */
#include "prove/semantics/translate.h"
#include "llvm/edit.h"
#include "llvm/extract.h"

static Term *with_one_nan(Leaf leaf, Scalar real) {
  const Bits nan = real_to_stored(real_nan(leaf_format(leaf)), leaf_format(leaf));
  return term_ite(term_is_nan(rare_enter(leaf, real).bits), term_like(real.bits, nan), real.bits);
}

static bool side_calls(Translator *t, const char *side, LLVMValueRef function) {
  const Instructions instructions = extract_instructions(t->arena, LLVMGetNamedFunction(t->model->claim->module, side));
  EACH (at, instructions)
    if (module_callee(*at) == function)
      return true;
  return false;
}

/* What a `convergent` function does depends on the other threads that call it. */
static bool is_shared(Translator *t, const Frame *frame) {
  const Claim *claim = t->model->claim;
  const char *name = module_name_of(frame->function);
  if (!claim->device || t->side == SIDE_ASSUME || !frame->call || !*name || string_starts(name, "llvm.") ||
      string_starts(name, "foible.") || attribute_find(frame, MODULE_FUNCTION_INDEX, "convergent") ||
      attribute_find(frame, MODULE_FUNCTION_INDEX, "returns_twice"))
    return false;
  return strings_contain(t->model->calls, name) ||
         (!model_knows_function(t->arena, name) &&
          side_calls(t, t->side == SIDE_HOST ? claim->device : claim->host, frame->function));
}

/* Those that attribute.c holds a value to, and those that promise nothing. */
static bool is_accounted_for(unsigned kind) {
  static const char *const NAMES[] = {"noundef",   "range", "nonnull",  "align",
                                      "nofpclass", "cold",  "noinline", "nobuiltin"};
  for (size_t i = 0; i < COUNT(NAMES); i++)
    if (kind == LLVMGetEnumAttributeKindForName(NAMES[i], strlen(NAMES[i])))
      return true;
  return false;
}

/* Two calls have one number if they are of one function, pass the same types, and promise the same of it. */
static unsigned number_of(Translator *t, const Frame *frame) {
  VEC(const void *) key = {0};
  PUSH(t->arena, key, frame->function);
  const unsigned count = LLVMGetNumArgOperands(frame->call);
  for (LLVMAttributeIndex index = MODULE_FUNCTION_INDEX; index != count + 1; index++) {
    const unsigned own = LLVMGetCallSiteAttributeCount(frame->call, index);
    LLVMAttributeRef *attributes = NEW_ARRAY(t->arena, LLVMAttributeRef, own);
    LLVMGetCallSiteAttributes(frame->call, index, attributes);
    for (unsigned i = 0; i < own; i++) {
      const unsigned kind = LLVMIsStringAttribute(attributes[i]) ? 0 : LLVMGetEnumAttributeKind(attributes[i]);
      if (kind && !is_accounted_for(kind) && attributes[i] != LLVMGetEnumAttributeAtIndex(frame->function, index, kind))
        PUSH(t->arena, key, attributes[i]);
    }
    PUSH(t->arena, key, LLVMTypeOf(index < count ? LLVMGetOperand(frame->call, index) : frame->call));
  }
  void **number = table_slot(t->arena, t->promises, (Bytes){(const char *)key.items, key.count * sizeof *key.items});
  if (!*number)
    *number = (void *)t->promises->count;
  return (unsigned)(uintptr_t)*number;
}

static Scalars passed_values(Translator *t, const Frame *frame, const Scalars *args, bool is_pure) {
  Scalars passed = {0};
  TermList pointers = {0};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(frame->call); i++) {
    const Leaves leaves = scalar_leaves_of(t, LLVMGetOperand(frame->call, i));
    for (size_t j = 0; j < args[i].count; j++) {
      Scalar value = args[i].items[j];
      emit_stuck(t, term_nonzero(value.undef), "passes undef to an unknown function");
      if (leaves.items[j].kind == LEAF_POINTER) {
        emit_stuck(t, memory_is_local(t, value.bits), "passes a local to an unknown function");
        PUSH(t->arena, pointers, value.bits);
      }
      if (leaves.items[j].kind == LEAF_FLOAT)
        value.bits = with_one_nan(leaves.items[j], value);
      PUSH(t->arena, passed, value);
    }
  }
  if (t->side == SIDE_DEVICE)
    promise_check_call(t, frame, pointers, is_pure);
  return passed;
}

/* A run makes up a function. One that breaks what the host says of it is no evidence. */
static void note_limits(Translator *t, const Frame *frame) {
  enum { OWN_MEMORY = 3 << 2 }; /* the bits for reading and writing what only the callee can reach */
  for (const Frame *each = frame; each && t->side == SIDE_HOST; each = each->caller)
    t->model->calls_forget |= (attribute_memory(each) & OWN_MEMORY) != OWN_MEMORY;
  bool promises = attribute_find(frame, LLVMAttributeReturnIndex, "noalias") ||
                  attribute_find(frame, MODULE_FUNCTION_INDEX, "allockind");
  for (unsigned i = 0; i < LLVMCountParams(frame->function); i++)
    promises |= attribute_find(frame, i + 1, "initializes") != NULL;
  emit_mark(t, term_bool(t->terms, promises && t->side == SIDE_HOST), MARK_VAGUE,
            "calls an unknown function that promises what a run cannot make up");
}

static void throw_if(Translator *t, const Frame *frame, Term *condition, bool is_pure) {
  const size_t throwing = emit_new_block(t), after = emit_new_block(t);
  emit_branch(t, condition, throwing, after);
  emit_enter(t, throwing);
  const bool may_only_spin = is_pure && attribute_find(frame, MODULE_FUNCTION_INDEX, "nounwind");
  emit_mark(t, term_bool(t->terms, may_only_spin && t->side == SIDE_HOST), MARK_VAGUE,
            "calls an unknown function that may not return");
  throws_emit(t, frame, arena_printf(t->arena, "within `%s`", module_name_of(frame->function)));
  emit_enter(t, after);
}

bool unknown_call(Translator *t, const Frame *frame, const Scalars *args, Leaves leaves, Scalars *result) {
  if (throws_doom(t) || !is_shared(t, frame))
    return false;
  const char *name = module_name_of(frame->function);
  const bool is_pure = !attribute_memory(&(Frame){.function = frame->function});
  note_limits(t, frame);
  strings_add_once(t->arena, &t->model->calls, name);
  t->model->has_effects |= !is_pure;
  const Scalars passed = passed_values(t, frame, args, is_pure);
  Term *has_poison = scalar_derive(t, NULL, passed.items, passed.count).poison;
  /* It stands for any value, and a run passes but one. */
  if (t->side == SIDE_HOST)
    emit_mark(t, has_poison, MARK_VAGUE, "passes poison to an unknown function");
  Step ask = {.kind = STEP_ASK, .promise = number_of(t, frame), .is_pure = is_pure, .note = name};
  if (!is_pure)
    order_call(t, ask.promise);
  EACH (value, passed)
    emit_step(t, (Step){.kind = STEP_PASS}, 0, value->bits, value->poison, NULL);
  Term *ending = emit_step(t, ask, ENDING_BITS, NULL, NULL, NULL);
  bool gives_pointer = false;
  EACH (leaf, leaves) {
    ask.variant++;
    ask.size = (unsigned)leaf->offset;
    ask.is_float = leaf->kind == LEAF_FLOAT && !leaf->is_brain; /* which a witness then shows by its bits */
    gives_pointer |= leaf->kind == LEAF_POINTER;
    Term *bits = emit_step(t, ask, leaf->kind == LEAF_POINTER ? ADDRESS_BITS : leaf->width, NULL, NULL, NULL);
    Scalar value = scalar_plain(t, term_resize(bits, leaf->width, false));
    value.poison = term_and(has_poison, term_nonzero(term_and(ending, term_like(ending, ENDING_SPOILS))));
    PUSH(t->arena, *result, value);
  }
  for (unsigned i = 0; i < LLVMCountParams(frame->function); i++)
    if (attribute_find(frame, i + 1, "returned")) {
      emit_stuck(t,
                 term_bool(t->terms, !module_has_attribute(frame->function, i + 1, "returned") ||
                                         LLVMTypeOf(LLVMGetParam(frame->function, i)) != LLVMTypeOf(frame->call)),
                 "promises what an unknown function returns");
      *result = t->ended ? *result : args[i];
      gives_pointer = false;
    }
  /* With the parts of a result poison or not each on its own, one bit would not cover all that can come of it. */
  emit_stuck(t, term_and(has_poison, term_bool(t->terms, leaves.count > 1)), "passes poison to an unknown function");
  emit_stuck(t, term_bool(t->terms, gives_pointer && attribute_needs_origins(t)),
             "takes a pointer from an unknown function under `noalias` or `memory`");
  if (!t->ended && !attribute_forbids_throw(&(Frame){.function = frame->function, .call = frame->call}))
    throw_if(t, frame, term_nonzero(term_and(ending, term_like(ending, ENDING_THROWS))), is_pure);
  return true;
}
