/* Memory: allocas, constants, pointer arithmetic, loads, stores and atomics. An atomic is a load and a store, and
 * order.c adds what other threads make of it. An alloca that is only loaded and stored whole lives in registers. */
#include "prove/semantics/translate.h"

enum { LARGEST_OBJECT = 1 << 20 };

const char WEAK_NOTE[] = "has a weak exchange fail";

typedef struct {
  Scalars value;
  Term *alive;
} Variable;

static Term *address_constant(Translator *t, uint64_t value) { return term_constant(t->terms, ADDRESS_BITS, value); }
static Term *object_constant(Translator *t, unsigned object) { return term_constant(t->terms, OBJECT_BITS, object); }
static Term *header_of(Term *object) { return term_or(object, term_like(object, HEADER)); }

static Term *load_header(Translator *t, Term *pointer) {
  if (term_is(pointer_is_outside(pointer), 1))
    return term_constant(t->terms, CELL_BITS, 0);
  return emit_step(t, (Step){.kind = STEP_LOAD}, CELL_BITS, header_of(pointer_object(pointer)), address_constant(t, 0),
                   NULL);
}

static Term *size_in(Term *header) {
  return term_resize(term_extract(header, 0, HEADER_SIZE_BITS), ADDRESS_BITS, false);
}

static void set_header(Translator *t, unsigned object, uint32_t header) {
  emit_step(t, (Step){.kind = STEP_STORE}, 0, object_constant(t, object | HEADER), address_constant(t, 0),
            term_constant(t->terms, CELL_BITS, header));
}

static uint32_t header_for(uint64_t size, unsigned alignment) {
  return (uint32_t)size | (alignment ? bits_trailing_zeros(alignment) : 0) << HEADER_ALIGNMENT;
}

static unsigned new_object(Translator *t, MemoryObject object) {
  PUSH(t->arena, t->model->objects, object);
  const size_t number = FIRST_OWN_OBJECT + t->model->objects.count - 1;
  emit_stuck(t, term_bool(t->terms, number >= HEADER), "has too many locals");
  return (unsigned)number % HEADER;
}

static Scalar start_of(Translator *t, unsigned object) {
  return scalar_plain(t, term_concat(object_constant(t, object), address_constant(t, 0)));
}

Term *memory_is_local(Translator *t, Term *pointer) {
  return term_not(term_or(pointer_is_outside(pointer), term_extract(load_header(t, pointer), HEADER_CONSTANT, 1)));
}

Term *memory_misaligned(Translator *t, Term *pointer, uint64_t alignment) {
  if (alignment <= 1)
    return t->no;
  Term *weaker = term_below(term_extract(load_header(t, pointer), HEADER_ALIGNMENT, 7), bits_trailing_zeros(alignment));
  emit_stuck(t, term_unless(weaker, pointer_is_outside(pointer)),
             "needs more alignment than a local or a constant has");
  return term_nonzero(term_and(pointer_address(pointer), address_constant(t, alignment - 1)));
}

static void touch(Translator *t, Term *object, Term *address, uint64_t size, TouchKind kind) {
  if (!term_is(term_below(object, FIRST_OWN_OBJECT), 0))
    emit_step(t, (Step){.kind = STEP_TOUCH, .variant = kind, .size = (unsigned)size}, 0, object, address, NULL);
}

/* Outside the default address space, 0 is an address like any other: shared memory begins there. */
static bool may_be_at_zero(const Frame *top, Leaf param) {
  LLVMTypeRef type = LLVMTypeOf(param.global ? param.global->variable : LLVMGetParam(top->function, param.owner));
  return LLVMGetTypeKind(type) == LLVMPointerTypeKind && LLVMGetPointerAddressSpace(type);
}

/* Whether the pointer is null, or was made from a parameter that is. */
static Term *stems_from_null(Translator *t, Term *pointer) {
  const Frame *top = t->frame;
  while (top->caller)
    top = top->caller;
  Term *null = pointer_is_null(pointer);
  for (size_t i = 0; i < t->model->params.count; i++) {
    if (t->model->params.items[i].kind != LEAF_POINTER)
      continue;
    Term *from_it = term_equals(pointer_object(pointer), i + 1);
    null = may_be_at_zero(top, t->model->params.items[i])
               ? term_unless(null, from_it)
               : term_or(null, term_and(from_it, pointer_is_null(t->params.items[i])));
  }
  if (!term_is(null, 0))
    attribute_check_null(t, t->frame);
  return null;
}

void memory_check(Translator *t, Term *pointer, uint64_t size, unsigned alignment, TouchKind kind) {
  Term *outside = pointer_is_outside(pointer);
  Term *address = pointer_address(pointer);
  Term *header = load_header(t, pointer);
  Term *end = term_plus(address, size);
  const bool writes = kind == TOUCH_WRITE;
  emit_stuck(t, term_bool(t->terms, LLVMByteOrder(t->layout) == LLVMBigEndian), "uses memory on a big-endian target");
  emit_stuck(t, term_bool(t->terms, size > LARGEST_OBJECT), "uses a very large object");
  Term *wraps = term_ult(end, address);
  emit_undefined(t, term_unless(term_or(wraps, term_ult(size_in(header), end)), outside),
                 "goes outside a local or a constant");
  emit_undefined(t, global_is_overrun(t, pointer, size), "goes outside a global");
  Term *misaligned = memory_misaligned(t, pointer, alignment);
  emit_undefined(t, term_unless(misaligned, outside), "makes a misaligned access");
  if (writes)
    emit_undefined(t, term_extract(header, HEADER_CONSTANT, 1), "writes to a constant");
  emit_mark(t, term_and(outside, term_or(wraps, stems_from_null(t, pointer))), MARK_FAULT, "uses a bad pointer");
  emit_mark(t, term_and(outside, misaligned), MARK_FAULT, "makes a misaligned access");
  if (kind != TOUCH_PROMISE) {
    attribute_check_access(t, pointer, writes);
    promise_note_access(t, pointer, size, writes);
  }
  touch(t, pointer_object(pointer), address, size, !writes && throws_doom(t) ? TOUCH_LAST_READ : kind);
}

/* ---- Values as cells ---- */

static unsigned bytes_in(Leaf leaf) { return leaf.kind == LEAF_POINTER ? ADDRESS_BITS / 8 : (leaf.width + 7) / 8; }

Term *memory_cell_of(Translator *t, Scalar scalar, Leaf leaf, unsigned byte) {
  const bool is_pointer = leaf.kind == LEAF_POINTER;
  Term *data = term_resize(is_pointer ? pointer_address(scalar.bits) : scalar.bits, bytes_in(leaf) * 8, false);
  Term *low = term_concat(scalar.undef, term_concat(scalar.poison, term_extract(data, byte * 8, 8)));
  Term *object = is_pointer ? pointer_object(scalar.bits) : object_constant(t, 0);
  return term_concat(object, term_concat(term_constant(t->terms, CELL_OBJECT - term_width(low), 0), low));
}

Term *memory_load_cell(Translator *t, Term *pointer, uint64_t offset) {
  return emit_step(t, (Step){.kind = STEP_LOAD}, CELL_BITS, pointer_object(pointer),
                   term_plus(pointer_address(pointer), offset), NULL);
}

void memory_store_cell(Translator *t, Term *pointer, uint64_t offset, Term *cell) {
  emit_step(t, (Step){.kind = STEP_STORE}, 0, pointer_object(pointer), term_plus(pointer_address(pointer), offset),
            cell);
}

Scalar memory_load_leaf(Translator *t, Term *pointer, Leaf leaf) {
  Scalar scalar = scalar_plain(t, NULL);
  Term *object = NULL;
  Term *wholly = t->yes;
  Term *confused = t->no;
  for (unsigned byte = 0; byte < bytes_in(leaf); byte++) {
    Term *cell = memory_load_cell(t, pointer, leaf.offset + byte);
    Term *data = term_extract(cell, 0, 8);
    Term *owner = term_extract(cell, CELL_OBJECT, OBJECT_BITS);
    scalar.bits = byte ? term_concat(data, scalar.bits) : data;
    scalar.poison = term_or(scalar.poison, term_extract(cell, CELL_POISON, 1));
    scalar.undef = term_or(scalar.undef, term_resize(term_extract(cell, CELL_UNDEF, 1), UNDEF_BITS, false));
    wholly = term_and(wholly, term_extract(cell, CELL_UNDEF + 1, 1));
    object = byte ? object : owner;
    confused = term_or(confused, leaf.kind == LEAF_POINTER ? term_ne(owner, object)
                                                           : term_not(term_below(owner, FIRST_OWN_OBJECT)));
  }
  emit_stuck(t, confused, "mixes the bytes of pointers and numbers");
  /* Its address may have changed, and with it the argument that it is made from. */
  if (leaf.kind == LEAF_POINTER && t->model->has_effects)
    emit_stuck(t, term_and(pointer_is_outside(pointer), attribute_needs_origins(t) ? t->yes : term_nonzero(object)),
               "loads a pointer that an unknown function may have made from an argument");
  scalar.bits = order_load(t, pointer, leaf, scalar.bits);
  scalar.undef = term_ite(wholly, term_like(scalar.undef, UNDEF_WHOLLY), scalar.undef);
  scalar.bits =
      leaf.kind == LEAF_POINTER ? term_concat(object, scalar.bits) : term_resize(scalar.bits, leaf.width, false);
  return scalar;
}

static Term *pointer_operand(Translator *t, LLVMValueRef instruction, unsigned index) {
  return scalar_require(t, scalars_of(t, LLVMGetOperand(instruction, index)).items[0], "uses a pointer that is");
}

static Leaves leaves_in_memory(Translator *t, LLVMValueRef value) {
  const Leaves leaves = scalar_leaves_of(t, value);
  const bool packs_bits = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind && leaves.items[0].width % 8;
  emit_stuck(t, term_bool(t->terms, packs_bits), "keeps a vector of odd integers in memory");
  return leaves;
}

static Scalars load(Translator *t, LLVMValueRef instruction, Term *pointer, LLVMValueRef like) {
  memory_check(t, pointer, LLVMStoreSizeOfType(t->layout, LLVMTypeOf(like)), LLVMGetAlignment(instruction), TOUCH_READ);
  Scalars value = {0};
  const Leaves leaves = leaves_in_memory(t, like);
  EACH (leaf, leaves)
    PUSH(t->arena, value, memory_load_leaf(t, pointer, *leaf));
  return value;
}

void memory_store_leaf(Translator *t, Term *pointer, Leaf leaf, Scalar scalar) {
  scalar.bits = emit_keep(t, scalar_observe(t, leaf, scalar));
  if (leaf.kind == LEAF_POINTER)
    promise_check_capture(t, scalar.bits);
  order_store(t, pointer, leaf, scalar);
  const Step of_float = {STEP_TOUCH, .variant = TOUCH_WRITE_FLOAT, .size = bytes_in(leaf),
                         .promise = leaf_format(leaf)};
  if (leaf.kind == LEAF_FLOAT && !term_is(pointer_is_outside(pointer), 0))
    emit_step(t, of_float, 0, pointer_object(pointer), term_plus(pointer_address(pointer), leaf.offset), NULL);
  for (unsigned byte = 0; byte < bytes_in(leaf); byte++)
    memory_store_cell(t, pointer, leaf.offset + byte, memory_cell_of(t, scalar, leaf, byte));
}

static void store_padding(Translator *t, Term *pointer, uint64_t first, uint64_t end) {
  const Leaf byte = {.kind = LEAF_INTEGER, .width = 8};
  if (t->fences && first < end)
    emit_stuck(t, pointer_is_outside(pointer), "stores padding where another thread or an unknown function finds it");
  for (uint64_t at = first; at < end; at++)
    memory_store_cell(t, pointer, at, memory_cell_of(t, scalar_undef(t, 8), byte, 0));
}

static void store(Translator *t, LLVMValueRef instruction, Term *pointer, LLVMValueRef like, Scalars value) {
  memory_check(t, pointer, LLVMStoreSizeOfType(t->layout, LLVMTypeOf(like)), LLVMGetAlignment(instruction),
               TOUCH_WRITE);
  const Leaves leaves = leaves_in_memory(t, like);
  uint64_t filled = 0;
  for (size_t i = 0; i < leaves.count; i++) {
    const Leaf leaf = leaves.items[i];
    store_padding(t, pointer, filled, leaf.offset);
    memory_store_leaf(t, pointer, leaf, value.items[i]);
    filled = leaf.offset + bytes_in(leaf);
  }
  store_padding(t, pointer, filled, LLVMStoreSizeOfType(t->layout, LLVMTypeOf(like)));
}

/* ---- Constants ---- */

static bool fill_constant(Translator *t, uint32_t *cells, LLVMValueRef constant) {
  LLVMTypeRef type = LLVMTypeOf(constant);
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMArrayTypeKind || kind == LLVMStructTypeKind) {
    const uint64_t count = kind == LLVMArrayTypeKind ? LLVMGetArrayLength2(type) : LLVMCountStructElementTypes(type);
    for (unsigned i = 0; i < count; i++) {
      const uint64_t offset = kind == LLVMArrayTypeKind ? i * LLVMABISizeOfType(t->layout, LLVMGetElementType(type))
                                                        : LLVMOffsetOfElement(t->layout, type, i);
      if (!fill_constant(t, cells + offset, LLVMGetAggregateElement(constant, i)))
        return false;
    }
    return true;
  }
  const Leaves leaves = leaves_in_memory(t, constant);
  const Scalars value = scalars_of(t, constant);
  for (size_t i = 0; i < value.count; i++)
    for (unsigned byte = 0; byte < bytes_in(leaves.items[i]); byte++) {
      const Term *cell = memory_cell_of(t, value.items[i], leaves.items[i], byte);
      if (!term_is_constant(cell))
        return false;
      cells[leaves.items[i].offset + byte] = (uint32_t)cell->ones;
    }
  return value.count && !t->ended;
}

Scalar memory_global(Translator *t, LLVMValueRef global) {
  /* One that only a throw uses is no input of the claim. */
  if (global_is_modelled(t, global) && !throws_doom(t))
    return scalar_plain(t, global_pointer(t, global));
  const char *unknown = arena_printf(t->arena, "uses the global `%s`", module_name_of(global));
  const LLVMLinkage linkage = LLVMGetLinkage(global);
  const bool replaceable = linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage;
  const bool fixed = LLVMIsGlobalConstant(global) && LLVMGetInitializer(global) && !replaceable &&
                     !LLVMIsExternallyInitialized(global);
  const uint64_t size = fixed ? LLVMABISizeOfType(t->layout, LLVMGlobalGetValueType(global)) : UINT64_MAX;
  emit_stuck(t, term_bool(t->terms, size > LARGEST_OBJECT), unknown);
  if (t->ended)
    return start_of(t, 0);
  unsigned *object = table_get_at(t->globals, global);
  if (!object) {
    const unsigned alignment =
        LLVMGetAlignment(global) ? LLVMGetAlignment(global) : LLVMPreferredAlignmentOfGlobal(t->layout, global);
    uint32_t *cells = NEW_ARRAY(t->arena, uint32_t, size + 1);
    object = NEW(t->arena, unsigned);
    *object = new_object(t, (MemoryObject){size, header_for(size, alignment) | 1U << HEADER_CONSTANT, cells});
    table_put_at(t->arena, t->globals, global, object);
    if (!fill_constant(t, cells, LLVMGetInitializer(global)))
      *object = 0;
  }
  emit_stuck(t, term_bool(t->terms, !*object), unknown);
  return start_of(t, *object);
}

/* ---- Pointer arithmetic ---- */

typedef struct {
  Term *address, *offset, *poison;
  bool no_signed_wrap, no_unsigned_wrap;
} Walk;

static void advance(Walk *walk, Term *index, uint64_t stride) {
  Term *wide = term_resize(index, ADDRESS_BITS, true);
  Term *scale = term_like(wide, stride);
  Term *step = term_op(P_MUL, wide, scale);
  for (int is_signed = 0; is_signed < 2; is_signed++) {
    if (!(is_signed ? walk->no_signed_wrap : walk->no_unsigned_wrap))
      continue;
    Term *wraps = term_or(arithmetic_overflows(P_MUL, is_signed, wide, scale),
                          arithmetic_overflows(P_ADD, is_signed, walk->offset, step));
    if (term_width(index) > ADDRESS_BITS)
      wraps = term_or(wraps, term_ne(term_resize(wide, term_width(index), is_signed), index));
    Term *went_down = term_ult(term_add(walk->address, step), walk->address);
    walk->poison =
        term_or(walk->poison, term_or(wraps, is_signed ? term_xor(went_down, term_negative(step)) : went_down));
  }
  walk->offset = term_add(walk->offset, step);
  walk->address = term_add(walk->address, step);
}

/* How large the caller's objects are is not known: the judge compares how far the two sides reach. */
static Term *leaves_object(Translator *t, Term *pointer, Term *address) {
  const bool is_constant = term_is_constant(pointer) && term_is(pointer_is_outside(pointer), 0);
  const uint32_t fixed =
      is_constant ? model_initial_cell(t->model, (unsigned)pointer_object(pointer)->ones | HEADER, 0) : 0;
  Term *header = fixed ? term_constant(t->terms, CELL_BITS, fixed) : load_header(t, pointer);
  touch(t, pointer_object(pointer), address, 0, TOUCH_REACH);
  emit_stuck(t, term_unless(term_equals(header, 0), pointer_is_outside(pointer)),
             "steps through a local that is not alive");
  Term *moved = term_concat(pointer_object(pointer), address);
  Term *is_null = term_or(stems_from_null(t, pointer), stems_from_null(t, moved));
  return term_ite(pointer_is_outside(pointer), term_or(is_null, global_is_overrun(t, moved, 0)),
                  term_ult(size_in(header), address));
}

Scalar memory_element(Translator *t, LLVMValueRef gep) {
  Scalar result = scalars_of(t, LLVMGetOperand(gep, 0)).items[0];
  Term *base = result.bits;
  const LLVMGEPNoWrapFlags flags = LLVMGEPGetNoWrapFlags(gep);
  Walk walk = {pointer_address(base), address_constant(t, 0), t->no, flags & (LLVMGEPFlagNUSW | LLVMGEPFlagInBounds),
               flags & LLVMGEPFlagNUW};
  LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
  Term *moves = t->no;
  Term *strays = t->no;
  for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
    const Scalar index = scalars_of(t, LLVMGetOperand(gep, (unsigned)i)).items[0];
    result = scalar_derive(t, base, (Scalar[]){result, index}, 2);
    Term *before = walk.address;
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      advance(&walk, address_constant(t, LLVMOffsetOfElement(t->layout, type, (unsigned)index.bits->ones)), 1);
      type = LLVMStructGetTypeAtIndex(type, (unsigned)index.bits->ones);
    } else {
      type = i > 1 ? LLVMGetElementType(type) : type;
      if (LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind)
        emit_stuck(t, t->yes, "uses a scalable vector");
      else
        advance(&walk, index.bits, LLVMABISizeOfType(t->layout, type));
    }
    moves = term_or(moves, term_nonzero(index.bits));
    if ((flags & LLVMGEPFlagInBounds) && walk.address != before)
      strays = term_or(strays, term_or(leaves_object(t, base, before), leaves_object(t, base, walk.address)));
  }
  result.poison = term_or(result.poison, term_or(walk.poison, term_and(moves, strays)));
  result.bits = term_concat(pointer_object(base), walk.address);
  return result;
}

/* ---- Allocas ---- */

static bool is_call_of(LLVMValueRef instruction, const char *start) {
  return module_callee(instruction) && string_starts(module_name_of(module_callee(instruction)), start);
}

static bool is_variable(LLVMValueRef alloca) {
  for (LLVMUseRef use = LLVMGetFirstUse(alloca); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (is_call_of(user, "llvm.lifetime."))
      continue;
    if (!LLVMIsALoadInst(user) && !LLVMIsAStoreInst(user))
      return false;
    LLVMValueRef moved = LLVMIsALoadInst(user) ? user : LLVMGetOperand(user, 0);
    if (moved == alloca || LLVMTypeOf(moved) != LLVMGetAllocatedType(alloca) ||
        LLVMGetAlignment(user) > LLVMGetAlignment(alloca))
      return false;
  }
  return true;
}

static uint64_t size_of_alloca(Translator *t, LLVMValueRef alloca) {
  LLVMValueRef count = LLVMGetOperand(alloca, 0);
  LLVMTypeRef type = LLVMGetAllocatedType(alloca);
  if (!LLVMIsAConstantInt(count) || LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind)
    return UINT64_MAX;
  const Bits size = (Bits)LLVMABISizeOfType(t->layout, type) * (uint64_t)scalars_of(t, count).items[0].bits->ones;
  return size > LARGEST_OBJECT ? UINT64_MAX : (uint64_t)size;
}

static void set_lifetime(Translator *t, LLVMValueRef alloca, bool alive) {
  const Variable *variable = table_get_at(&t->frame->variables, alloca);
  if (variable) {
    emit_move(t, variable->alive, term_bool(t->terms, alive));
    EACH (part, variable->value)
      scalars_move(t, scalars_one(t, *part), scalars_one(t, scalar_undef(t, term_width(part->bits))));
    return;
  }
  Term *object = pointer_object(scalars_of(t, alloca).items[0].bits);
  set_header(t, (unsigned)object->ones, alive ? header_for(size_of_alloca(t, alloca), LLVMGetAlignment(alloca)) : 0);
  emit_step(t, (Step){.kind = STEP_CLEAR}, 0, object, NULL, NULL);
}

static void allocate(Translator *t, LLVMValueRef alloca, Scalars *result) {
  const uint64_t size = size_of_alloca(t, alloca);
  Leaves leaves = {0};
  const bool in_registers =
      size && size != UINT64_MAX && is_variable(alloca) && scalar_leaves(t, LLVMGetAllocatedType(alloca), &leaves);
  const bool once = LLVMGetInstructionParent(alloca) == LLVMGetEntryBasicBlock(t->frame->function);
  emit_stuck(t, term_bool(t->terms, size == UINT64_MAX || (!once && !in_registers)),
             "has a dynamic or very large `alloca`");
  if (t->ended)
    return;
  if (in_registers) {
    const Variable variable = {scalars_registers(t, leaves), emit_register(t, 1)};
    table_put_at(t->arena, &t->frame->variables, alloca, arena_copy(t->arena, &variable, sizeof variable));
  } else {
    PUSH(t->arena, t->frame->objects, new_object(t, (MemoryObject){.size = size}));
  }
  *result = scalars_one(t, start_of(t, in_registers ? 0 : t->frame->objects.items[t->frame->objects.count - 1]));
  scalars_bind(t, alloca, *result);
  bool starts_later = false;
  for (LLVMUseRef use = LLVMGetFirstUse(alloca); use; use = LLVMGetNextUse(use))
    starts_later |= is_call_of(LLVMGetUser(use), "llvm.lifetime.start");
  set_lifetime(t, alloca, !starts_later);
}

void memory_leave(Translator *t, const Frame *frame) {
  EACH (object, frame->objects)
    set_header(t, *object, 0);
}

static const Variable *variable_at(Translator *t, LLVMValueRef pointer) {
  const Variable *variable = table_get_at(&t->frame->variables, pointer);
  if (variable)
    emit_undefined(t, term_not(emit_step(t, (Step){.kind = STEP_MOVE}, 1, variable->alive, NULL, NULL)),
                   "uses a local outside its lifetime");
  return variable;
}

/* ---- Instructions ---- */

static void begin_access(Translator *t, LLVMValueRef instruction, Term *pointer, LLVMAtomicOrdering ordering) {
  if (LLVMGetVolatile(instruction) && !term_is(pointer_is_outside(pointer), 0))
    emit_inexact(t, "makes a volatile access");
  promise_check_order(t, ordering);
  t->strength = order_strength(t, instruction, ordering);
}

static bool update(Translator *t, LLVMValueRef instruction, Scalars *result) {
  static const char *const RULES[] = {[LLVMAtomicRMWBinOpAdd] = "add",
                                      [LLVMAtomicRMWBinOpSub] = "sub",
                                      [LLVMAtomicRMWBinOpAnd] = "and",
                                      [LLVMAtomicRMWBinOpNand] = "and",
                                      [LLVMAtomicRMWBinOpOr] = "or",
                                      [LLVMAtomicRMWBinOpXor] = "xor",
                                      [LLVMAtomicRMWBinOpMax] = "smax",
                                      [LLVMAtomicRMWBinOpMin] = "smin",
                                      [LLVMAtomicRMWBinOpUMax] = "umax",
                                      [LLVMAtomicRMWBinOpUMin] = "umin",
                                      [LLVMAtomicRMWBinOpFAdd] = "fadd",
                                      [LLVMAtomicRMWBinOpFSub] = "fsub",
                                      [LLVMAtomicRMWBinOpFMax] = "maxnum",
                                      [LLVMAtomicRMWBinOpFMin] = "minnum",
                                      [LLVMAtomicRMWBinOpFMaximum] = "maximum",
                                      [LLVMAtomicRMWBinOpFMinimum] = "minimum",
                                      [LLVMAtomicRMWBinOpUIncWrap] = "uinc_wrap",
                                      [LLVMAtomicRMWBinOpUDecWrap] = "udec_wrap",
                                      [LLVMAtomicRMWBinOpUSubCond] = "usub_cond",
                                      [LLVMAtomicRMWBinOpUSubSat] = "usub.sat"};
  const LLVMAtomicRMWBinOp op = LLVMGetAtomicRMWBinOp(instruction);
  if (op >= COUNT(RULES))
    return false;
  Term *pointer = pointer_operand(t, instruction, 0);
  begin_access(t, instruction, pointer, LLVMGetOrdering(instruction));
  const Scalars pair[] = {load(t, instruction, pointer, instruction), scalars_of(t, LLVMGetOperand(instruction, 1))};
  Scalars stored = RULES[op] ? (Scalars){0} : pair[1];
  const Leaves leaves = scalar_leaves_of(t, instruction);
  if (RULES[op] && leaves_have_rare(leaves))
    rare_intrinsic(t, RULES[op], pair, (Leaves[]){leaves, leaves}, 2, leaves, &stored);
  else if (RULES[op])
    intrinsic_apply(t, RULES[op], pair, 2, leaves, &stored);
  if (op == LLVMAtomicRMWBinOpNand)
    stored.items[0].bits = term_not(stored.items[0].bits);
  store(t, instruction, pointer, instruction, stored);
  *result = pair[0];
  return true;
}

static void exchange(Translator *t, LLVMValueRef instruction, Scalars *result) {
  Term *pointer = pointer_operand(t, instruction, 0);
  LLVMValueRef expected = LLVMGetOperand(instruction, 1);
  /* The load counts as that of a failure, and the store, which only a success makes, has the order of one. */
  begin_access(t, instruction, pointer, LLVMGetCmpXchgFailureOrdering(instruction));
  const Scalar old = load(t, instruction, pointer, expected).items[0];
  Term *found = scalar_require(t, old, "compares and exchanges");
  Term *wanted = scalar_require(t, scalars_of(t, expected).items[0], "compares and exchanges");
  const bool pointers = LLVMGetTypeKind(LLVMTypeOf(expected)) == LLVMPointerTypeKind;
  Term *succeeds = pointers ? term_eq(pointer_address(found), pointer_address(wanted)) : term_eq(found, wanted);
  if (pointers)
    emit_stuck(t, term_not(term_and(pointer_is_outside(found), pointer_is_outside(wanted))),
               "compares the address of a local or a constant");
  if (LLVMGetWeak(instruction))
    succeeds = term_unless(succeeds, emit_choice(t, CHOICE_FREE, WEAK_NOTE, 1, succeeds, NULL, NULL));
  begin_access(t, instruction, pointer, LLVMGetCmpXchgSuccessOrdering(instruction));
  /* The memory must be fit to write, even if nothing is written. */
  memory_check(t, pointer, LLVMStoreSizeOfType(t->layout, LLVMTypeOf(expected)), LLVMGetAlignment(instruction),
               TOUCH_WRITE);
  if (t->ended)
    return;
  const size_t storing = emit_new_block(t), after = emit_new_block(t);
  emit_branch(t, succeeds, storing, after);
  emit_enter(t, storing);
  memory_store_leaf(t, pointer, scalar_leaves_of(t, expected).items[0],
                    scalars_of(t, LLVMGetOperand(instruction, 2)).items[0]);
  emit_branch(t, NULL, after, 0);
  emit_enter(t, after);
  PUSH(t->arena, *result, old);
  PUSH(t->arena, *result, scalar_plain(t, succeeds));
}

static void transfer(Translator *t, LLVMValueRef instruction, bool stores, Scalars *result) {
  LLVMValueRef like = stores ? LLVMGetOperand(instruction, 0) : instruction;
  const Variable *variable = variable_at(t, LLVMGetOperand(instruction, stores));
  Term *pointer = variable ? NULL : pointer_operand(t, instruction, stores);
  if (pointer)
    begin_access(t, instruction, pointer, LLVMGetOrdering(instruction));
  if (stores && variable)
    scalars_move(t, variable->value, scalars_of(t, like));
  else if (stores)
    store(t, instruction, pointer, like, scalars_of(t, like));
  else
    *result = attribute_apply_metadata(
        t, instruction, variable ? scalars_copy(t, variable->value) : load(t, instruction, pointer, like));
}

static void fence(Translator *t, LLVMValueRef instruction) {
  if (!LLVMIsAtomicSingleThread(instruction))
    promise_check_order(t, LLVMGetOrdering(instruction));
  order_fence(t, instruction);
}

bool memory_instruction(Translator *t, LLVMValueRef instruction, Scalars *result) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  bool modelled = true;
  if (opcode == LLVMAlloca)
    allocate(t, instruction, result);
  else if (opcode == LLVMLoad || opcode == LLVMStore)
    transfer(t, instruction, opcode == LLVMStore, result);
  else if (opcode == LLVMGetElementPtr && LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMPointerTypeKind)
    *result = scalars_one(t, memory_element(t, instruction));
  else if (opcode == LLVMAtomicCmpXchg)
    exchange(t, instruction, result);
  else if (opcode == LLVMFence)
    fence(t, instruction);
  else
    modelled = opcode == LLVMAtomicRMW && update(t, instruction, result);
  t->strength = NULL;
  return modelled;
}

bool memory_lifetime(Translator *t, const char *name, LLVMValueRef call) {
  const bool marks = string_starts(name, "llvm.lifetime.");
  if (marks && LLVMIsAAllocaInst(LLVMGetOperand(call, 0)))
    set_lifetime(t, LLVMGetOperand(call, 0), string_starts(name, "llvm.lifetime.start"));
  return marks;
}
