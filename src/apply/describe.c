/* What a module says about a throw. A quirk gives a type and a reason that fit every call of its function; the
 * constants that one call is given, or that the code before it uses, often say more:
 *
 *   a C++ typeinfo, or the type of a Julia object     the type
 *   a file, a line and a function, as `assert` passes the place
 *   a Rust `Location`                                  the place
 *   any other string                                   the reason, or a piece of it */
#include "apply/walk.h"
#include "device/origin.h"

#include <ctype.h>

enum { MOST_BLOCKS = 64, MOST_PIECES = 8, BYTE = 8 };

typedef struct {
  Arena *arena;
  Strings pieces;
  Place place;
} Facts;

static LLVMValueRef constant_at(LLVMValueRef pointer) {
  while (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMAddrSpaceCast)
    pointer = LLVMGetOperand(pointer, 0);
  LLVMValueRef value =
      LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer) ? LLVMGetInitializer(pointer) : NULL;
  return value && LLVMIsAConstantStruct(value) && LLVMGetNumOperands(value) == 1 ? LLVMGetOperand(value, 0) : value;
}

static Bytes bytes_in(LLVMValueRef constant) {
  Bytes bytes = {0};
  if (constant && LLVMIsAConstantDataArray(constant) && LLVMIsConstantString(constant))
    bytes.data = LLVMGetAsString(constant, &bytes.size);
  return bytes;
}

/* Rust packs a format as pieces that begin with their length, and placeholders whose low bits say what follows. */
static const char *rust_format(Arena *arena, Bytes bytes) {
  enum { LONG_PIECE = 0x80, PLACEHOLDER = 0xc0 };
  const unsigned char *at = (const unsigned char *)bytes.data, *end = at + bytes.size;
  Text text = {.arena = arena};
  bool placeholders = false;
  while (end - at > 1 && *at) {
    size_t size = *at++;
    if (size >= PLACEHOLDER) {
      text_puts(&text, "{}");
      placeholders = true;
      const size_t options = (size & 1 ? 4 : 0) + (size & 2 ? 2 : 0) + (size & 4 ? 2 : 0) + (size & BYTE ? 2 : 0);
      at += options < (size_t)(end - at) ? options : (size_t)(end - at);
      continue;
    }
    if (size == LONG_PIECE && end - at > 2) {
      size = at[0] | (size_t)at[1] << BYTE;
      at += 2;
    }
    if (size > (size_t)(end - at))
      return NULL;
    text_add(&text, at, size);
    at += size;
  }
  return placeholders && end - at == 1 && !*at ? text_string(&text) : NULL;
}

/* NULL unless the pointer is to text. */
static const char *string_at(Arena *arena, LLVMValueRef pointer) {
  const Bytes bytes = bytes_in(constant_at(pointer));
  const char *format = bytes.size ? rust_format(arena, bytes) : NULL;
  if (format || !bytes.size)
    return format;
  size_t size = bytes.size - !bytes.data[bytes.size - 1];
  for (size_t i = 0, step; i < size; i += step) {
    step = string_character_size(bytes.data + i, size - i);
    if (!step || (iscntrl((unsigned char)bytes.data[i]) && !isspace((unsigned char)bytes.data[i])))
      return NULL;
  }
  while (size && bytes.data[size - 1] == '\n')
    size--;
  return size ? arena_copy(arena, bytes.data, size) : NULL;
}

/* A pointer to the file's name, then its length, the line and the column. */
static bool read_rust_location(Facts *facts, LLVMValueRef constant) {
  struct {
    uint64_t length;
    uint32_t line, column;
  } rest;
  if (LLVMGetNumOperands(constant) != 2 || bytes_in(LLVMGetOperand(constant, 1)).size != sizeof rest)
    return false;
  const char *file = string_at(facts->arena, LLVMGetOperand(constant, 0));
  memcpy(&rest, bytes_in(LLVMGetOperand(constant, 1)).data, sizeof rest);
  if (!file || rest.length != strlen(file))
    return false;
  facts->place = (Place){file, (int)rest.line, (int)rest.column};
  return true;
}

static void add_piece(Facts *facts, const char *piece) {
  if (piece && facts->pieces.count < MOST_PIECES && !strings_contain(facts->pieces, piece))
    PUSH(facts->arena, facts->pieces, piece);
}

static void read_operands(Facts *facts, LLVMValueRef at) {
  const unsigned count = LLVMIsACallInst(at) ? LLVMGetNumArgOperands(at) : LLVMIsAStoreInst(at) != NULL;
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef constant = constant_at(LLVMGetOperand(at, i));
    const char *text = string_at(facts->arena, LLVMGetOperand(at, i));
    if (text && i + 2 < count && LLVMIsAConstantInt(LLVMGetOperand(at, i + 1)) && strchr(text, '.') &&
        !strchr(text, '%') && string_at(facts->arena, LLVMGetOperand(at, i + 2))) {
      facts->place = (Place){text, (int)LLVMConstIntGetZExtValue(LLVMGetOperand(at, i + 1)), 0};
      i += 2;
    } else if (text) {
      add_piece(facts, text);
    } else if (constant && LLVMIsAConstantStruct(constant) &&
               !string_starts(module_name_of(LLVMGetOperand(at, i)), "_ZT") && !read_rust_location(facts, constant)) {
      for (int j = 0; j < LLVMGetNumOperands(constant); j++)
        add_piece(facts, string_at(facts->arena, LLVMGetOperand(constant, (unsigned)j)));
    }
  }
}

/* The strings of the doomed code that leads to the call, in the order in which it is laid out. */
static Strings pieces_before(Walk *walk, LLVMValueRef call, const ValueSet *doomed) {
  Facts facts = {.arena = walk->arena};
  ValueSet blocks = {0};
  graph_add(&walk->scratch, &blocks, LLVMBasicBlockAsValue(LLVMGetInstructionParent(call)));
  for (size_t next = 0; next < blocks.list.count && next < MOST_BLOCKS; next++)
    for (LLVMUseRef use = LLVMGetFirstUse(blocks.list.items[next]); use; use = LLVMGetNextUse(use))
      if (LLVMIsAInstruction(LLVMGetUser(use)) && graph_has(doomed, LLVMGetInstructionParent(LLVMGetUser(use))))
        graph_add(&walk->scratch, &blocks, LLVMBasicBlockAsValue(LLVMGetInstructionParent(LLVMGetUser(use))));
  const bool alone = blocks.list.count == 1;
  for (LLVMBasicBlockRef block = alone ? LLVMGetInstructionParent(call)
                                       : LLVMGetFirstBasicBlock(edit_function_of(call));
       block; block = alone ? NULL : LLVMGetNextBasicBlock(block))
    if (graph_has(&blocks, block))
      EACH_IN_BLOCK (at, block)
        read_operands(&facts, at);
  return facts.pieces;
}

static void find_type(Walk *walk, LLVMValueRef call, Site *site) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef argument = edit_base(LLVMGetOperand(call, i));
    const char *type = LLVMIsAGlobalVariable(argument) ? catch_type_name(walk->arena, argument) : NULL;
    if (type)
      site->family = catch_family(walk->arena, type, argument);
    else if (walk->julia && string_ends(edit_callee_name(call), "jl_throw"))
      type = julia_type_of(walk->arena, walk->device->module, argument);
    if (type) {
      site->throw.type = type;
      /* Julia's has no message of its own to look for. */
      site->throw.reason =
          walk->julia && string_equal(type, "DivideError") ? "integer division error" : site->throw.reason;
      return;
    }
  }
}

static bool is_own(Place place) { return place.file && !origin_is_system(place.file); }

Site describe_site(Walk *walk, LLVMValueRef call, const Site *thrown, const ValueSet *doomed) {
  Site site = *thrown;
  const bool replaced = walk_symbol(walk, module_callee(call))->quirk;
  if (!site.settled_type)
    find_type(walk, call, &site);
  site.settled_type = true;
  site.fatal |= replaced && (module_has_attribute(call, MODULE_FUNCTION_INDEX, "nounwind") ||
                             module_has_attribute(module_callee(call), MODULE_FUNCTION_INDEX, "nounwind"));
  Facts facts = {.arena = walk->arena};
  read_operands(&facts, call);
  const Strings pieces = site.settled_reason || facts.pieces.count ? facts.pieces : pieces_before(walk, call, doomed);
  if (!site.settled_reason && pieces.count) {
    site.throw.reason = strings_join(walk->arena, pieces, "...");
    site.settled_reason = true;
  }
  /* The first of these that is in the author's own code, or else the first that is known. */
  const Place debug = origin_place(walk->arena, call), inner = replaced ? (Place){0} : thrown->throw.place;
  const bool same = debug.file && facts.place.file && debug.line == facts.place.line && !facts.place.column;
  const Place places[] = {same ? debug : facts.place, inner, debug};
  Place *place = &site.throw.place;
  *place = (Place){0};
  for (size_t i = 0; i < COUNT(places); i++)
    if (!place->file || (!is_own(*place) && is_own(places[i])))
      *place = places[i];
  return site;
}
