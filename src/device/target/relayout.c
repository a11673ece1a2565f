/* A module keeps its memory's layout under another data layout: types that would move become bytes. */
#include "device/target/target.h"
#include "ir/floats.h"
#include "llvm/bridge.h"

#include <llvm-c/Target.h>

enum { WORD = 64 };

typedef struct {
  LLVMTargetDataRef old, new;
  LLVMBuilderRef builder;
  Table differs; /* by type: itself if it does, and the table if not */
  Arena *arena;
  bool lacks_wide;        /* then an i128 in memory is only its bytes */
  bool lacks_wide_floats; /* likewise */
} Layouts;

static bool is_two_words(const Layouts *l, LLVMTypeRef type) {
  const Type *real = floats_type_of(type);
  return real ? l->lacks_wide_floats && real->bits > WORD : l->lacks_wide && edit_width(type) == 2 * WORD;
}

/* Whether the two layouts give the type another size, or any part of it another offset. */
static bool differs(Layouts *l, LLVMTypeRef type) {
  const void *known = table_get_at(&l->differs, type);
  if (known || !LLVMTypeIsSized(type))
    return known == type;
  bool result = LLVMABISizeOfType(l->old, type) != LLVMABISizeOfType(l->new, type);
  result |= is_two_words(l, type);
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    result |= differs(l, LLVMGetElementType(type));
  for (unsigned i = 0; LLVMGetTypeKind(type) == LLVMStructTypeKind && i < edit_element_count(type); i++)
    result |= LLVMOffsetOfElement(l->old, type, i) != LLVMOffsetOfElement(l->new, type, i) ||
              differs(l, edit_element_type(type, i));
  table_put_at(l->arena, &l->differs, type, result ? (void *)type : (void *)l);
  return result;
}

/* For each lane of `like`, if that is a vector. */
static LLVMValueRef spread(const Layouts *l, LLVMValueRef word, LLVMTypeRef like) {
  if (!edit_element_count(like) || edit_element_count(LLVMTypeOf(word)))
    return word;
  LLVMValueRef all = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(word), edit_element_count(like)));
  for (unsigned i = 0; i < edit_element_count(like); i++)
    all = LLVMBuildInsertElement(l->builder, all, word, LLVMConstInt(LLVMTypeOf(word), i, false), "");
  return all;
}

/* For a constant, the builder folds all this to another. */
static LLVMValueRef address_by_bytes(const Layouts *l, LLVMValueRef gep) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(gep), word = LLVMInt64TypeInContext(LLVMGetTypeContext(type));
  LLVMValueRef offset = spread(l, LLVMConstNull(word), LLVMTypeOf(gep));
  for (unsigned i = 1; i <= LLVMGetNumIndices(gep); i++) {
    LLVMValueRef index = LLVMGetOperand(gep, i), step = NULL;
    const bool has_lanes = edit_element_count(LLVMTypeOf(index));
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      const unsigned field = (unsigned)LLVMConstIntGetZExtValue(has_lanes ? LLVMGetAggregateElement(index, 0) : index);
      step = LLVMConstInt(word, LLVMOffsetOfElement(l->old, type, field), false);
      type = edit_element_type(type, field);
    } else {
      type = i > 1 ? LLVMGetElementType(type) : type;
      index = LLVMBuildIntCast2(l->builder, index, has_lanes ? LLVMTypeOf(offset) : word, true, "");
      step = LLVMBuildMul(l->builder, index,
                          spread(l, LLVMConstInt(word, LLVMABISizeOfType(l->old, type), false), LLVMTypeOf(index)), "");
    }
    offset = LLVMBuildAdd(l->builder, offset, spread(l, step, LLVMTypeOf(gep)), "");
  }
  return LLVMBuildGEP2(l->builder, LLVMInt8TypeInContext(LLVMGetTypeContext(word)), LLVMGetOperand(gep, 0), &offset, 1,
                       "");
}

static bool is_moved_step(Layouts *l, LLVMValueRef value) {
  const bool steps =
      LLVMIsAGetElementPtrInst(value) || (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
  return steps && differs(l, LLVMGetGEPSourceElementType(value));
}

/* Replaces one constant address that is derived from the value. False if none is left. Replacing remakes the constants
 * that use it, so the search must then start again. */
static bool relay_constant(Layouts *l, LLVMValueRef value) {
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMIsAConstantExpr(LLVMGetUser(use));
    if (user && LLVMGetFirstUse(user) && is_moved_step(l, user)) {
      LLVMReplaceAllUsesWith(user, address_by_bytes(l, user));
      return true;
    }
    if (user && relay_constant(l, user))
      return true;
  }
  return false;
}

static LLVMTypeRef bytes_for(const Layouts *l, LLVMTypeRef type) {
  return LLVMArrayType2(LLVMInt8TypeInContext(LLVMGetTypeContext(type)), LLVMABISizeOfType(l->old, type));
}

static void allocate_bytes(const Layouts *l, LLVMValueRef slot) {
  LLVMTypeRef bytes = bytes_for(l, LLVMGetAllocatedType(slot));
  edit_before(l->builder, slot);
  LLVMValueRef made = LLVMBuildArrayAlloca(l->builder, bytes, LLVMGetOperand(slot, 0), "");
  LLVMSetAlignment(made, LLVMGetAlignment(slot));
  edit_replace_alloca(l->arena, l->builder, slot, made);
}

/* The same bytes as a packed struct, with its padding spelled out. */
static LLVMValueRef packed(Layouts *l, LLVMValueRef constant) {
  LLVMTypeRef type = LLVMTypeOf(constant), byte = LLVMInt8TypeInContext(LLVMGetTypeContext(type));
  const bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
  if (is_two_words(l, type) && (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant))) {
    LLVMContextRef context = LLVMGetTypeContext(type);
    LLVMTypeRef word = LLVMInt64TypeInContext(context);
    LLVMTypeRef integer = LLVMIntTypeInContext(context, (unsigned)LLVMSizeOfTypeInBits(l->old, type));
    const Uint128 bits = bridge_integer(LLVMConstBitCast(constant, integer), 0);
    LLVMValueRef words[] = {LLVMConstInt(word, (uint64_t)bits, false),
                            LLVMConstInt(word, (uint64_t)(bits >> WORD), false)};
    return LLVMConstArray2(word, words, COUNT(words));
  }
  if (!differs(l, type) || !(is_struct || LLVMGetTypeKind(type) == LLVMArrayTypeKind))
    return constant;
  if (LLVMIsNull(constant))
    return LLVMConstNull(LLVMArrayType2(byte, LLVMABISizeOfType(l->old, type)));
  Values parts = {0};
  unsigned long long filled = 0;
  for (unsigned i = 0, count = edit_element_count(type); i <= count; i++) {
    const unsigned long long offset = i == count  ? LLVMABISizeOfType(l->old, type)
                                      : is_struct ? LLVMOffsetOfElement(l->old, type, i)
                                                  : i * LLVMABISizeOfType(l->old, LLVMGetElementType(type));
    if (offset > filled)
      PUSH(l->arena, parts, LLVMConstNull(LLVMArrayType2(byte, offset - filled)));
    if (i == count)
      break;
    PUSH(l->arena, parts, packed(l, LLVMGetAggregateElement(constant, i)));
    filled = offset + LLVMABISizeOfType(l->new, LLVMTypeOf(parts.items[parts.count - 1]));
  }
  return LLVMConstStructInContext(LLVMGetTypeContext(type), parts.items, (unsigned)parts.count, true);
}

/* A type that is read, written or copied whole, whose parts would move. */
static LLVMTypeRef moved_whole(Layouts *l, LLVMValueRef at) {
  LLVMTypeRef type = LLVMIsALoadInst(at)    ? LLVMTypeOf(at)
                     : LLVMIsAStoreInst(at) ? LLVMTypeOf(LLVMGetOperand(at, 0))
                                            : NULL;
  const bool aggregate = type && edit_element_count(type) && LLVMGetTypeKind(type) != LLVMVectorTypeKind;
  return aggregate && differs(l, type) ? type : NULL;
}

/* Has a function or a call copy its `byval` arguments as bytes. */
static void copy_as_bytes(Layouts *l, LLVMValueRef holder) {
  const bool is_call = edit_is_call(holder);
  const unsigned kind = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
  for (unsigned i = 1; i <= (is_call ? LLVMGetNumArgOperands : LLVMCountParams)(holder); i++) {
    LLVMAttributeRef copy = (is_call ? LLVMGetCallSiteEnumAttribute : LLVMGetEnumAttributeAtIndex)(holder, i, kind);
    LLVMTypeRef type = copy ? LLVMGetTypeAttributeValue(copy) : NULL;
    if (type && differs(l, type))
      (is_call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(
          holder, i, LLVMCreateTypeAttribute(LLVMGetTypeContext(type), kind, bytes_for(l, type)));
  }
}

static LLVMTypeRef relay_function(Layouts *l, LLVMValueRef function) {
  LLVMTypeRef stuck = NULL;
  copy_as_bytes(l, function);
  Values slots = {0};
  EACH_INSTRUCTION (at, function)
    if (is_moved_step(l, at)) {
      edit_before(l->builder, at);
      edit_replace(at, address_by_bytes(l, at));
    } else if (LLVMIsAAllocaInst(at) && differs(l, LLVMGetAllocatedType(at))) {
      PUSH(l->arena, slots, at);
    } else if (edit_is_call(at)) {
      copy_as_bytes(l, at);
    } else if (moved_whole(l, at)) {
      stuck = moved_whole(l, at);
    }
  EACH (slot, slots)
    allocate_bytes(l, *slot);
  return stuck;
}

static void relay(Layouts l, LLVMModuleRef module) {
  Arena *arena = l.arena;
  Values moving = {0};
  EACH_GLOBAL (global, module) {
    while (relay_constant(&l, global))
      continue;
    if (LLVMIsDeclaration(global) || !differs(&l, LLVMGlobalGetValueType(global)))
      continue;
    if (!LLVMGetAlignment(global))
      LLVMSetAlignment(global, LLVMPreferredAlignmentOfGlobal(l.old, global));
    PUSH(arena, moving, global);
  }
  EACH (global, moving)
    edit_move_global(arena, *global, packed(&l, LLVMGetInitializer(*global)),
                     LLVMGetPointerAddressSpace(LLVMTypeOf(*global)));
  EACH_FUNCTION (function, module) {
    LLVMTypeRef stuck = relay_function(&l, function);
    if (stuck)
      edit_set_string(function, DEVICE_HOST_LAYOUT, module_take_string(arena, LLVMPrintTypeToString(stuck)));
  }
}

void relayout_module(Device *device, LLVMModuleRef module, const char *layout) {
  /* A module that gives no layout relies on none. */
  if (!*LLVMGetDataLayoutStr(module) || string_equal(LLVMGetDataLayoutStr(module), layout))
    return;
  relay((Layouts){LLVMGetModuleDataLayout(module), LLVMCreateTargetData(layout), device->builder,
                  .arena = device->job->arena, .lacks_wide = strings_contain(device->backend->lacks, "i128")},
        module);
}

void relayout_wide_floats(Device *device) {
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(device->module);
  relay((Layouts){layout, layout, device->builder, .arena = device->job->arena, .lacks_wide_floats = true},
        device->module);
}
