/* What the device tells an optimiser beyond what it does. An optimiser believes it, so each such promise is checked, is
 * one that the host makes too, or stops the proof. Those that give poison or undefined behaviour are in attribute.c. */
#include "prove/semantics/translate.h"
#include "llvm/bridge.h"
#include "llvm/extract.h"
#include "llvm/marker.h"

enum { LONGEST_INITIALIZED = 4096 };

static unsigned kind_of(LLVMValueRef instruction, const char *name) {
  return LLVMGetMDKindIDInContext(LLVMGetValueContext(instruction), name, (unsigned)strlen(name));
}

static LLVMValueRef metadata_of(LLVMValueRef instruction, const char *name) {
  return LLVMHasMetadata(instruction) ? LLVMGetMetadata(instruction, kind_of(instruction, name)) : NULL;
}

/* ---- Promises about which accesses can overlap ---- */

static const char *const ALIASING[ALIASING_COUNT] = {[ALIASING_TYPE] = "tbaa",
                                                     [ALIASING_TYPES] = "tbaa.struct",
                                                     [ALIASING_SCOPES] = "alias.scope",
                                                     [ALIASING_APART] = "noalias",
                                                     [ALIASING_INVARIANT] = "invariant.load"};

bool promise_has_aliasing(Arena *arena, LLVMValueRef device) {
  const Instructions instructions = extract_instructions(arena, device);
  EACH (at, instructions)
    for (Aliasing kind = 0; kind < ALIASING_COUNT; kind++)
      if (metadata_of(*at, ALIASING[kind]))
        return true;
  return false;
}

/* A tag has the type that holds the field, the field's own type, and its offset; a fourth part says that it never
 * changes. Gives the field's type if the tag says no more than that, and else the tag. */
static LLVMValueRef plainest_tag(LLVMValueRef tag) {
  const bool is_scalar = LLVMGetNumOperands(tag) == 3 && LLVMGetOperand(tag, 0) == LLVMGetOperand(tag, 1);
  return is_scalar ? LLVMGetOperand(tag, 1) : tag;
}

/* In C a character may be any object's. */
static bool is_character(LLVMValueRef type) {
  static const char NAME[] = "omnipotent char";
  unsigned size = 0;
  LLVMValueRef first = LLVMGetNumOperands(type) ? LLVMGetOperand(type, 0) : NULL;
  const char *name = first ? LLVMGetMDString(first, &size) : NULL;
  return size == strlen(NAME) && memcmp(name, NAME, size) == 0;
}

static LLVMValueRef promise_of(LLVMValueRef instruction, Aliasing kind) {
  LLVMValueRef node = instruction ? metadata_of(instruction, ALIASING[kind]) : NULL;
  if (node && kind == ALIASING_TYPE)
    return is_character(plainest_tag(node)) ? NULL : plainest_tag(node);
  return node;
}

/* The same on both sides, and never 0. */
static unsigned number_of(Translator *t, LLVMValueRef node, Aliasing kind, bool writes) {
  const void *key[] = {node, ALIASING[kind]};
  void **number = table_slot(t->arena, t->promises, (Bytes){(const char *)key, sizeof key});
  if (!*number)
    *number = (void *)t->promises->count;
  return (unsigned)(uintptr_t)*number << 1 | writes;
}

static bool share_a_scope(LLVMValueRef a, LLVMValueRef b) {
  for (int i = 0; a && b && i < LLVMGetNumOperands(a); i++)
    for (int j = 0; j < LLVMGetNumOperands(b); j++)
      if (LLVMGetOperand(a, (unsigned)i) == LLVMGetOperand(b, (unsigned)j))
        return true;
  return false;
}

static bool says_apart(const OwnAccess *a, const OwnAccess *b) {
  const LLVMValueRef *x = a->promises, *y = b->promises;
  LLVMValueRef types[] = {x[ALIASING_TYPE] ? x[ALIASING_TYPE] : x[ALIASING_TYPES],
                          y[ALIASING_TYPE] ? y[ALIASING_TYPE] : y[ALIASING_TYPES]};
  return (types[0] && types[1] && types[0] != types[1]) || x[ALIASING_INVARIANT] ||
         share_a_scope(x[ALIASING_SCOPES], y[ALIASING_APART]);
}

static bool may_overlap(const OwnAccess *a, const OwnAccess *b) {
  Term *objects[] = {pointer_object(a->pointer), pointer_object(b->pointer)};
  Term *starts[] = {pointer_address(a->pointer), pointer_address(b->pointer)};
  if (term_is_constant(objects[0]) && term_is_constant(objects[1]) && objects[0] != objects[1])
    return false;
  if (!term_is_constant(starts[0]) || !term_is_constant(starts[1]))
    return true;
  return starts[0]->ones < starts[1]->ones + b->size && starts[1]->ones < starts[0]->ones + a->size;
}

/* No host vouches for the device's own variables. So no two accesses that may meet there may be said not to. */
static void check_own_access(Translator *t, OwnAccess access) {
  const Term *object = pointer_object(access.pointer);
  if (term_is_constant(object) && t->model->objects.items[object->ones - FIRST_OWN_OBJECT].cells)
    return;
  PUSH(t->arena, t->own_accesses, access);
  EACH (other, t->own_accesses)
    if ((access.writes || other->writes) && (says_apart(&access, other) || says_apart(other, &access)) &&
        may_overlap(&access, other))
      emit_inexact(t, "promises that accesses to its own variables do not overlap");
}

static void note_promise(Translator *t, Term *pointer, uint64_t size, unsigned promise) {
  const Step step = {.kind = STEP_TOUCH, .variant = TOUCH_ALIASING, .size = (unsigned)size, .promise = promise};
  emit_step(t, step, 0, pointer_object(pointer), pointer_address(pointer), NULL);
}

/* The host's promise for a write covers a read, and that for a field covers the field's type. */
static void note_hosts_promise(Translator *t, const OwnAccess *access, LLVMValueRef node, Aliasing kind) {
  const bool is_tag =
      kind == ALIASING_TYPE && LLVMGetNumOperands(node) > 2 && !LLVMIsAMDString(LLVMGetOperand(node, 0));
  for (int writes = 0; writes <= access->writes; writes++) {
    note_promise(t, access->pointer, access->size, number_of(t, node, kind, writes));
    if (is_tag)
      note_promise(t, access->pointer, access->size, number_of(t, LLVMGetOperand(node, 1), kind, writes));
  }
}

/* A promise on a call is one for each access within it. */
void promise_note_access(Translator *t, Term *pointer, uint64_t size, bool writes) {
  if (!t->model->has_aliasing || t->side == SIDE_ASSUME)
    return;
  OwnAccess access = {pointer, size, writes, {0}};
  const bool may_be_own = t->side == SIDE_DEVICE && !term_is(pointer_is_outside(pointer), 1);
  for (const Frame *frame = t->frame; frame; frame = frame->caller)
    for (Aliasing kind = 0; kind < ALIASING_COUNT; kind++) {
      LLVMValueRef node = promise_of(frame->at, kind);
      if (node && may_be_own && access.promises[kind])
        emit_inexact(t, "makes promises about aliasing both on a call and within it");
      access.promises[kind] = node ? node : access.promises[kind];
      if (!node || term_is(pointer_is_outside(pointer), 0))
        continue;
      if (t->side == SIDE_HOST)
        note_hosts_promise(t, &access, node, kind);
      else
        note_promise(t, pointer, size, number_of(t, node, kind, writes));
    }
  if (may_be_own)
    check_own_access(t, access);
}

/* ---- Other metadata ---- */

void promise_check_metadata(Translator *t, LLVMValueRef instruction) {
  static const char *const HARMLESS[] = {
      "range",      "nonnull",       "align",       "noundef",    "nofpclass",       "fpmath",
      "prof",       "llvm.loop",     "srcloc",      "annotation", "dereferenceable", "dereferenceable_or_null",
      "DIAssignID", "unpredictable", "nontemporal", "nosanitize", "julia.immutable", "julia.escape.local",
      MARKER_PLACE};
  if (t->side != SIDE_DEVICE || !LLVMHasMetadata(instruction))
    return;
  size_t count = 0, known = 0;
  LLVMDisposeValueMetadataEntries(LLVMInstructionGetAllMetadataOtherThanDebugLoc(instruction, &count));
  for (size_t i = 0; count && i < COUNT(HARMLESS); i++)
    known += metadata_of(instruction, HARMLESS[i]) != NULL;
  for (Aliasing kind = 0; count && kind < ALIASING_COUNT; kind++)
    known += metadata_of(instruction, ALIASING[kind]) != NULL;
  if (known < count)
    emit_inexact(t, "has metadata whose promise is not checked");
}

/* ---- Attributes ---- */

/* What was in these bytes before the call is dead. */
static void forget_initialized(Translator *t, LLVMAttributeRef attribute, Term *pointer) {
  int64_t first = 0, end = 0;
  const Leaf byte = {.kind = LEAF_INTEGER, .width = 8};
  for (unsigned i = 0; attribute && bridge_initialized(attribute, i, &first, &end); i++) {
    if ((uint64_t)end - (uint64_t)first > LONGEST_INITIALIZED) {
      emit_inexact(t, "promises to initialise more bytes than are followed");
      return;
    }
    Term *start = term_concat(pointer_object(pointer), term_plus(pointer_address(pointer), (uint64_t)first));
    memory_check(t, start, (uint64_t)(end - first), 1, TOUCH_WRITE);
    for (int64_t at = 0; at < end - first; at++)
      memory_store_cell(t, start, (uint64_t)at, memory_cell_of(t, scalar_undef(t, 8), byte, 0));
  }
}

static void check_unchecked(Translator *t, const Frame *frame, LLVMAttributeIndex index, const char *name) {
  LLVMValueRef host = LLVMGetNamedFunction(t->model->claim->module, t->model->claim->host);
  LLVMAttributeRef attribute = attribute_find(frame, index, name);
  if (attribute && (frame->caller || attribute != attribute_find(&(Frame){.function = host}, index, name)))
    emit_inexact(t, arena_printf(t->arena, "promises `%s`, which is not checked", name));
}

/* A caller that was compiled for the host passes and reads a narrow integer with the host's extension. */
static void check_extensions(Translator *t, LLVMValueRef device) {
  LLVMValueRef host = LLVMGetNamedFunction(t->model->claim->module, t->model->claim->host);
  for (LLVMAttributeIndex i = LLVMAttributeReturnIndex; i <= LLVMCountParams(device); i++)
    if ((module_has_attribute(host, i, "signext") && module_has_attribute(device, i, "zeroext")) ||
        (module_has_attribute(host, i, "zeroext") && module_has_attribute(device, i, "signext")))
      emit_inexact(t, "extends a narrow parameter or result with another sign than the host does");
}

void promise_check_entry(Translator *t, const Frame *frame) {
  static const char *const OF_FUNCTIONS[] = {"speculatable", "allockind", "allocsize"};
  static const char *const OF_PARAMS[] = {"writable", "dead_on_unwind"};
  if (t->side != SIDE_DEVICE || LLVMIsDeclaration(frame->function))
    return;
  if (!frame->caller)
    check_extensions(t, frame->function);
  for (size_t i = 0; i < COUNT(OF_FUNCTIONS); i++)
    check_unchecked(t, frame, MODULE_FUNCTION_INDEX, OF_FUNCTIONS[i]);
  check_unchecked(t, frame, LLVMAttributeReturnIndex, "noalias");
  const PointerParams params = attribute_pointer_params(t, frame);
  EACH (param, params) {
    for (size_t i = 0; i < COUNT(OF_PARAMS); i++)
      check_unchecked(t, frame, param->index, OF_PARAMS[i]);
    forget_initialized(t, attribute_find(frame, param->index, "initializes"), param->pointer);
  }
  const LLVMLinkage linkage = LLVMGetLinkage(frame->function);
  if (frame->caller && (linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage))
    emit_inexact(t, "calls a weak function, which a linker may replace");
  for (const Frame *outer = frame->caller; outer; outer = outer->caller)
    if (outer->function == frame->function && attribute_find(frame, MODULE_FUNCTION_INDEX, "norecurse"))
      emit_undefined(t, t->yes, "recurses though it is `norecurse`");
}

void promise_check_capture(Translator *t, Term *pointer) {
  for (const Frame *frame = t->side == SIDE_DEVICE ? t->frame : NULL; frame; frame = frame->caller) {
    const PointerParams params = attribute_pointer_params(t, frame);
    EACH (param, params) {
      LLVMAttributeRef captures = attribute_find(frame, param->index, "captures");
      if (captures && LLVMGetEnumAttributeValue(captures) >> CAPTURES_OTHER_SHIFT != CAPTURES_ALL)
        emit_stuck(t, term_eq(pointer_object(param->pointer), pointer_object(pointer)),
                   "keeps a pointer that it promised not to capture");
    }
  }
}

void promise_check_order(Translator *t, LLVMAtomicOrdering ordering) {
  for (const Frame *frame = t->side == SIDE_DEVICE ? t->frame : NULL; frame; frame = frame->caller)
    /* LLVM numbers the orderings that synchronise above the others. */
    if (ordering > LLVMAtomicOrderingMonotonic && attribute_find(frame, MODULE_FUNCTION_INDEX, "nosync"))
      emit_undefined(t, t->yes, "orders memory though it is `nosync`");
}

/* ---- Calls of unknown functions ---- */

static void doubt_promise(Translator *t, const Frame *callee, const char *name) {
  emit_inexact(
      t, arena_printf(t->arena, "promises `%s`, which may not hold of `%s`", name, module_name_of(callee->function)));
}

/* A pointer that is not captured is out of the callee's reach, unless it is passed. */
static void check_params_promises(Translator *t, const Frame *frame, const Frame *host, const Frame *callee,
                                  TermList pointers) {
  static const char *const NAMES[] = {"noalias", "readnone", "readonly",   "writeonly",
                                      "nofree",  "captures", "initializes"};
  const PointerParams params = attribute_pointer_params(t, frame);
  EACH (param, params)
    for (size_t i = 0; i < COUNT(NAMES); i++) {
      LLVMAttributeRef promise = attribute_find(frame, param->index, NAMES[i]);
      if (!promise || (!frame->caller && promise == attribute_find(host, param->index, NAMES[i])))
        continue;
      LLVMAttributeRef captures = attribute_find(frame, param->index, "captures");
      if (string_equal(NAMES[i], "noalias") || string_equal(NAMES[i], "initializes") || !captures ||
          LLVMGetEnumAttributeValue(captures))
        doubt_promise(t, callee, NAMES[i]);
      EACH (pointer, pointers)
        emit_stuck(t, term_eq(pointer_object(param->pointer), pointer_object(*pointer)),
                   "passes an unknown function a pointer of which it has promised more than the host");
    }
}

/* The host makes the same call. So what it promises of itself it promises of that too. */
void promise_check_call(Translator *t, const Frame *callee, TermList pointers, bool is_pure) {
  enum { OF_ARGUMENTS = 3, OTHERS_SHIFT = 6 };
  static const char *const NAMES[] = {"nounwind",   "willreturn", "mustprogress", "norecurse",
                                      "nocallback", "nofree",     "nosync"};
  const Frame host = {.function = LLVMGetNamedFunction(t->model->claim->module, t->model->claim->host)};
  const uint64_t own = attribute_memory(callee);
  const uint64_t effects = pointers.count ? own | (own & OF_ARGUMENTS) << OTHERS_SHIFT : own & ~(uint64_t)OF_ARGUMENTS;
  for (const Frame *frame = callee->caller; frame; frame = frame->caller) {
    for (size_t i = 0; i < COUNT(NAMES); i++) {
      const char *stronger = string_equal(NAMES[i], "mustprogress") ? "willreturn" : NAMES[i];
      if (attribute_find(frame, MODULE_FUNCTION_INDEX, NAMES[i]) &&
          !attribute_find(&host, MODULE_FUNCTION_INDEX, NAMES[i]) &&
          !attribute_find(callee, MODULE_FUNCTION_INDEX, stronger))
        doubt_promise(t, callee, NAMES[i]);
    }
    const uint64_t forbidden = ~attribute_memory(frame);
    if ((effects & forbidden) && (frame->caller || (attribute_memory(&host) & forbidden)))
      doubt_promise(t, callee, "memory");
    for (Aliasing kind = 0; !is_pure && kind < ALIASING_COUNT; kind++)
      if (promise_of(frame->at, kind))
        doubt_promise(t, callee, ALIASING[kind]);
    if (!is_pure || pointers.count)
      check_params_promises(t, frame, &host, callee, pointers);
  }
}
