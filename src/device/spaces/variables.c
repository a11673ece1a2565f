/* Variables as arrays of numbers, so that no generator or driver has a struct to lay out or a pointer to give a type.
 * SPIR-V needs that of them all, and PTX of those that lead back to themselves, as it must define a name before its
 * use.
 *
 * An address cannot be part of a first value. SPIR-V has no way to say that two variables point to each other, LLVM
 * leaves ids undefined for most others, and PoCL does not relocate one that is inside an array. So its place holds a
 * placeholder, and each kernel begins by swapping in the addresses unless that is known to be done. Any number of
 * threads may do so at once, and none waits: a swap that comes late finds no placeholder, and changes nothing. */
#include "device/spaces/variables.h"
#include "device/spaces/spaces.h"
#include "device/target/target.h"
#include "llvm/origin.h"

#include <llvm-c/Target.h>

enum { BYTE = 8, WORD_SIZE = 8 };
/* No pointer has these bits. */
static const uint64_t PLACEHOLDER = UINT64_C(0x9e5a17c3d48b62f1);

/* A part of a first value that depends on an address. */
typedef struct {
  size_t offset;
  LLVMValueRef value;
} Slot;

typedef struct {
  Arena *arena;
  LLVMTargetDataRef layout;
  unsigned char *bytes;
  VEC(Slot) slots;
} Image;

static bool is_opaque(LLVMTypeRef type) {
  const unsigned count = edit_element_count(type);
  for (unsigned i = 0; i < (LLVMGetTypeKind(type) == LLVMStructTypeKind ? count : count > 0); i++)
    if (is_opaque(edit_element_type(type, i)))
      return true;
  return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind || !LLVMTypeIsSized(type);
}

bool variables_is_plain(LLVMTypeRef type) {
  if (is_opaque(type))
    return true;
  switch (LLVMGetTypeKind(type)) {
  case LLVMArrayTypeKind:
  case LLVMVectorTypeKind:
    return edit_element_count(type) && variables_is_plain(LLVMGetElementType(type));
  case LLVMIntegerTypeKind:
    return edit_width(type) >= BYTE && edit_width(type) <= WORD_SIZE * BYTE &&
           !(edit_width(type) & (edit_width(type) - 1));
  default:
    return LLVMGetTypeKind(type) != LLVMStructTypeKind && !edit_is_pointer(type);
  }
}

LLVMTypeRef variables_words(const Device *device, LLVMTypeRef type, unsigned alignment) {
  const uint64_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(device->module), type);
  const uint64_t limits = size | alignment | WORD_SIZE, each = limits & -limits;
  /* SPIR-V has no empty array. */
  return LLVMArrayType2(LLVMIntTypeInContext(device->context, (unsigned)each * BYTE), size ? size / each : 1);
}

static bool holds_address(LLVMValueRef constant) {
  if (LLVMIsAGlobalValue(constant))
    return true;
  for (int i = 0; i < LLVMGetNumOperands(constant); i++)
    if (holds_address(LLVMGetOperand(constant, (unsigned)i)))
      return true;
  return false;
}

static void write_number(const Image *image, size_t offset, size_t size, uint64_t number) {
  for (size_t i = 0; i < size; i++, number >>= BYTE)
    image->bytes[offset + i] = (unsigned char)number;
}

static void write_constant(Image *image, LLVMValueRef value, size_t offset) {
  if (LLVMIsNull(value) || LLVMIsUndef(value))
    return;
  LLVMTypeRef type = LLVMTypeOf(value);
  for (unsigned i = 0; i < edit_element_count(type); i++) {
    const size_t within = LLVMGetTypeKind(type) == LLVMStructTypeKind
                              ? LLVMOffsetOfElement(image->layout, type, i)
                              : i * LLVMABISizeOfType(image->layout, LLVMGetElementType(type));
    write_constant(image, LLVMGetAggregateElement(value, i), offset + within);
  }
  if (edit_element_count(type))
    return;
  LLVMTypeRef bits =
      LLVMIntTypeInContext(LLVMGetTypeContext(type), (unsigned)LLVMSizeOfTypeInBits(image->layout, type));
  LLVMValueRef number = edit_is_pointer(type) ? LLVMConstPtrToInt(value, bits) : LLVMConstBitCast(value, bits);
  if (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMIntToPtr)
    number = LLVMGetOperand(value, 0);
  if (!LLVMIsAConstantInt(number))
    PUSH(image->arena, image->slots, {offset, number});
  write_number(image, offset, LLVMStoreSizeOfType(image->layout, type),
               LLVMIsAConstantInt(number) ? LLVMConstIntGetZExtValue(number) : PLACEHOLDER);
}

static unsigned alignment_of(const Device *device, LLVMValueRef variable) {
  const unsigned given = LLVMGetAlignment(variable);
  return given ? given : LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(device->module), variable);
}

static Image image_of(const Device *device, LLVMValueRef variable) {
  Image image = {.arena = device->job->arena, .layout = LLVMGetModuleDataLayout(device->module)};
  const size_t size = LLVMABISizeOfType(image.layout, LLVMGlobalGetValueType(variable));
  image.bytes = NEW_ARRAY(image.arena, unsigned char, size + WORD_SIZE);
  write_constant(&image, LLVMGetInitializer(variable), 0);
  return image;
}

typedef struct {
  Device *device;
  LLVMValueRef function; /* that stores the addresses; NULL while there are none */
  LLVMBasicBlockRef block;
} Relocator;

static void begin_relocating(Relocator *r) {
  Device *device = r->device;
  r->function = LLVMAddFunction(device->module, "foible_relocate",
                                LLVMFunctionType(LLVMVoidTypeInContext(device->context), NULL, 0, false));
  LLVMSetLinkage(r->function, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(r->function, target_convention(device->backend->convention));
  r->block = edit_new_block(device->builder, r->function, "");
}

static bool store_slot(Relocator *r, LLVMValueRef variable, Slot slot) {
  Device *device = r->device;
  LLVMBuilderRef builder = device->builder;
  if (!r->function)
    begin_relocating(r);
  LLVMPositionBuilderAtEnd(builder, r->block);
  LLVMTypeRef word = LLVMInt64TypeInContext(device->context);
  LLVMValueRef offset = LLVMConstInt(word, slot.offset, false);
  LLVMValueRef place = LLVMConstGEP2(LLVMInt8TypeInContext(device->context), variable, &offset, 1);
  const bool may_swap = !LLVMIsGlobalConstant(variable) || !device->backend->avoids[AVOID_WIDE_ATOMICS];
  if (may_swap && LLVMTypeOf(slot.value) == word && (slot.offset | alignment_of(device, variable)) % WORD_SIZE == 0) {
    LLVMBuildAtomicCmpXchg(builder, place, LLVMConstInt(word, PLACEHOLDER, false), slot.value,
                           LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, false);
    return true;
  }
  /* Nothing else writes to a constant, so a late store only repeats an earlier one. */
  if (LLVMIsGlobalConstant(variable)) {
    LLVMSetAlignment(LLVMBuildStore(builder, slot.value, place), 1);
    return true;
  }
  Diags *diags = device->job->diags;
  diag_help(diags,
            diag_error(diags, "unsupported", (Place){0},
                       "`%s` starts with an address that is not aligned, which %s cannot store",
                       origin_name(diags->arena, variable), device->backend->name),
            "align that member, or make the variable constant");
  return false;
}

/* The stores come first, while the addresses in them can still be read off the old first values. */
static bool relocate(Relocator *r, LLVMValueRef variable) {
  const Image image = image_of(r->device, variable);
  EACH (slot, image.slots)
    if (!store_slot(r, variable, *slot))
      return false;
  return true;
}

static void flatten(Device *device, LLVMValueRef variable) {
  Arena *arena = device->job->arena;
  LLVMSetAlignment(variable, alignment_of(device, variable));
  LLVMTypeRef type = variables_words(device, LLVMGlobalGetValueType(variable), LLVMGetAlignment(variable));
  LLVMValueRef first = LLVMGetInitializer(variable),
               flat = LLVMIsUndef(first) ? LLVMGetUndef(type) : LLVMConstNull(type);
  if (!LLVMIsUndef(first) && !LLVMIsNull(first)) {
    const Image image = image_of(device, variable);
    flat =
        LLVMConstDataArray(LLVMGetElementType(type), (const char *)image.bytes, LLVMABISizeOfType(image.layout, type));
    if (image.slots.count)
      LLVMSetGlobalConstant(variable, false);
  }
  edit_move_global(arena, variable, flat, spaces_of_pointer(variable));
}

/* Has the function begin with `if (!done) { relocate(); done = 1; }`. */
static void relocate_first(const Relocator *r, LLVMValueRef function, LLVMValueRef done) {
  LLVMBuilderRef builder = r->device->builder;
  LLVMTypeRef type = LLVMGlobalGetValueType(done);
  LLVMValueRef first = edit_first(function);
  while (LLVMIsAAllocaInst(first))
    first = LLVMGetNextInstruction(first);
  edit_split_before(builder, first);
  LLVMBasicBlockRef rest = LLVMGetInstructionParent(first);
  LLVMBasicBlockRef work = LLVMInsertBasicBlockInContext(r->device->context, rest, "");
  LLVMValueRef seen = LLVMBuildLoad2(builder, type, done, "");
  LLVMSetOrdering(seen, LLVMAtomicOrderingAcquire);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, seen, ""), work, rest);
  LLVMPositionBuilderAtEnd(builder, work);
  edit_call(builder, r->function, (Values){0});
  LLVMSetOrdering(LLVMBuildStore(builder, LLVMConstInt(type, 1, false), done), LLVMAtomicOrderingRelease);
  LLVMBuildBr(builder, rest);
}

static void finish_relocating(const Relocator *r, ValueSet relocated) {
  Device *device = r->device;
  Arena *arena = device->job->arena;
  LLVMPositionBuilderAtEnd(device->builder, r->block);
  LLVMBuildRetVoid(device->builder);
  LLVMTypeRef type = LLVMInt32TypeInContext(device->context);
  LLVMValueRef done =
      LLVMAddGlobalInAddressSpace(device->module, type, "foible_relocated", device->backend->spaces[SPACE_GLOBAL]);
  LLVMSetInitializer(done, LLVMConstNull(type));
  LLVMSetLinkage(done, LLVMInternalLinkage);
  LLVMSetAlignment(done, sizeof(uint32_t));
  ValueSet entries = {0};
  EACH_FUNCTION (function, device->module) {
    if (LLVMIsDeclaration(function) || LLVMGetLinkage(function) == LLVMInternalLinkage ||
        LLVMGetLinkage(function) == LLVMPrivateLinkage)
      continue;
    const Table reach = graph_reach(arena, (Values){&function, 1, 0});
    bool needs = false;
    EACH (variable, relocated.list)
      needs |= table_get_at(&reach, *variable) != NULL;
    if (needs)
      graph_add(arena, &entries, function);
  }
  EACH (function, entries.list)
    relocate_first(r, *function, done);
  graph_add_callers(arena, &entries);
  device_forget_effects(&entries);
}

static bool is_in_cycle(Arena *arena, LLVMValueRef variable) {
  References named = {0};
  ValueSet seen = {0};
  graph_references(arena, variable, &named);
  for (size_t i = 0; i < named.count && !graph_has(&seen, variable); i++)
    if (LLVMIsAGlobalVariable(named.items[i].symbol) && graph_add(arena, &seen, named.items[i].symbol))
      graph_references(arena, named.items[i].symbol, &named);
  return graph_has(&seen, variable);
}

bool variables_flatten(Device *device, Flattening which) {
  Arena *arena = device->job->arena;
  Relocator relocator = {.device = device};
  ValueSet relocated = {0};
  Values flattened = {0};
  EACH_GLOBAL (variable, device->module) {
    if (LLVMIsDeclaration(variable) || string_starts(module_name_of(variable), "llvm."))
      continue;
    const bool addresses = holds_address(LLVMGetInitializer(variable));
    if (which == FLATTEN_CYCLES && !(addresses && is_in_cycle(arena, variable)))
      continue;
    /* No code can write to the constant space, so addresses there are left to the generator. */
    if (addresses && spaces_of_pointer(variable) == device->backend->spaces[SPACE_CONSTANT])
      continue;
    if (addresses && !relocate(&relocator, variable))
      return false;
    if (addresses)
      graph_add(arena, &relocated, variable);
    if (addresses || !variables_is_plain(LLVMGlobalGetValueType(variable)))
      PUSH(arena, flattened, variable);
  }
  if (relocator.function)
    finish_relocating(&relocator, relocated);
  EACH (variable, flattened)
    flatten(device, *variable);
  return true;
}
