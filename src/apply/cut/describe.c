/* What a module says about a throw. A quirk gives a type and a reason that fit every call of its function; the
 * constants that one call is given, or that the code before it uses, often say more:
 *
 *   a C++ typeinfo, or the type of a Julia object     the type
 *   a file, a line and a function, as `assert` passes the place
 *   a Rust `Location`                                  the place
 *   a format for `printf` or its like                  the reason, with the constant arguments filled in
 *   any other string                                   the reason, or a piece of it */
#include "apply/cut/cut.h"
#include "apply/cut/guard.h"
#include "apply/frontend/frontend.h"
#include "apply/walk/known.h"
#include "apply/walk/site.h"
#include "llvm/origin.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>

enum { MOST_BLOCKS = 64, MOST_PIECES = 8, BYTE = 8, WORD = 64 };

typedef struct {
  Arena *arena;
  Strings pieces;
  Place place;
  uint64_t told;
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
  const Bytes numbers = LLVMGetNumOperands(constant) == 2 ? bytes_in(LLVMGetOperand(constant, 1)) : (Bytes){0};
  if (!numbers.data || numbers.size != sizeof rest)
    return false;
  const char *file = string_at(facts->arena, LLVMGetOperand(constant, 0));
  memcpy(&rest, numbers.data, sizeof rest);
  if (!file || rest.length != strlen(file))
    return false;
  facts->place = (Place){file, (int)rest.line, (int)rest.column};
  return true;
}

static void add_piece(Facts *facts, const char *piece) {
  if (piece && piece[strspn(piece, "{} :,")] && facts->pieces.count < MOST_PIECES &&
      !strings_contain(facts->pieces, piece))
    PUSH(facts->arena, facts->pieces, piece);
}

static void add_argument(Text *text, char conversion, LLVMValueRef argument) {
  argument = argument ? edit_stored_value(argument) : NULL;
  const char *string = argument && conversion == 's' ? string_at(text->arena, argument) : NULL;
  const bool number = argument && LLVMIsAConstantInt(argument) && edit_width(LLVMTypeOf(argument)) <= WORD;
  if (number && conversion == 'u')
    text_printf(text, "%llu", LLVMConstIntGetZExtValue(argument));
  else if (number && (conversion == 'd' || conversion == 'i'))
    text_printf(text, "%lld", LLVMConstIntGetSExtValue(argument));
  else
    text_puts(text, string ? string : "{}");
}

/* What a call prints with this format and its arguments from `next` on. `{}` stands for what only a thread knows. */
static const char *fill_format(Arena *arena, const char *format, LLVMValueRef call, unsigned next) {
  Text text = {.arena = arena};
  for (const char *at = format; *at; at++) {
    const bool converts = *at == '%' && at[1];
    at += converts;
    if (!converts || *at == '%') {
      text_add(&text, at, 1);
      continue;
    }
    for (; at[1] && strchr("-+ #0123456789.*hlLjzt", *at); at++)
      next += *at == '*';
    add_argument(&text, *at, next < LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, next) : NULL);
    next++;
  }
  return text_string(&text);
}

static bool is_format(LLVMValueRef at, unsigned operand) {
  LLVMTypeRef type = edit_is_call(at) ? LLVMGetCalledFunctionType(at) : NULL;
  return type && LLVMIsFunctionVarArg(type) && operand + 1 == LLVMCountParamTypes(type);
}

static void note_parameter(Facts *facts, LLVMValueRef value) {
  value = edit_stored_value(value);
  LLVMValueRef function =
      LLVMIsAArgument(value) && edit_is_pointer(LLVMTypeOf(value)) ? LLVMGetParamParent(value) : NULL;
  for (unsigned i = 0; function && i < LLVMCountParams(function) && i < WORD; i++)
    facts->told |= (uint64_t)(LLVMGetParam(function, i) == value) << i;
}

static void read_operands(Facts *facts, LLVMValueRef at) {
  const unsigned count = edit_is_call(at) ? LLVMGetNumArgOperands(at) : LLVMIsAStoreInst(at) != NULL;
  for (unsigned i = 0; i < count; i++)
    note_parameter(facts, LLVMGetOperand(at, i));
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef constant = constant_at(LLVMGetOperand(at, i));
    const char *text = string_at(facts->arena, LLVMGetOperand(at, i));
    if (text && is_format(at, i)) {
      add_piece(facts, fill_format(facts->arena, text, at, i + 1));
      return;
    }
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

/* The constructor of a program's own exception may hold the message. */
static void read_constructor(Walk *walk, Facts *facts, LLVMValueRef call) {
  LLVMValueRef callee = module_callee(call);
  const uint64_t told = facts->told;
  const Runtime *maker = callee && LLVMGetNumArgOperands(call) ? known_call(walk, LLVMGetOperand(call, 0)) : NULL;
  if (maker && maker->gives == GIVES_NEW && !known_is_library(walk, callee))
    EACH_INSTRUCTION (at, callee)
      read_operands(facts, at);
  facts->told = told;
}

/* The strings of the doomed code that leads to the call, in the order in which it is laid out. */
static Facts facts_before(Walk *walk, LLVMValueRef call, const ValueSet *doomed) {
  Facts facts = {.arena = walk->arena};
  ValueSet blocks = {0};
  graph_add(&walk->scratch, &blocks, LLVMBasicBlockAsValue(LLVMGetInstructionParent(call)));
  for (size_t next = 0; next < blocks.list.count && next < MOST_BLOCKS; next++)
    for (LLVMUseRef use = LLVMGetFirstUse(blocks.list.items[next]); use; use = LLVMGetNextUse(use))
      if (guard_leads_normally(LLVMGetUser(use), blocks.list.items[next]) &&
          graph_has(doomed, LLVMGetInstructionParent(LLVMGetUser(use))))
        graph_add(&walk->scratch, &blocks, LLVMBasicBlockAsValue(LLVMGetInstructionParent(LLVMGetUser(use))));
  const bool alone = blocks.list.count == 1;
  for (LLVMBasicBlockRef block = alone ? LLVMGetInstructionParent(call)
                                       : LLVMGetFirstBasicBlock(edit_function_of(call));
       block; block = alone ? NULL : LLVMGetNextBasicBlock(block))
    if (graph_has(&blocks, block))
      EACH_IN_BLOCK (at, block) {
        read_operands(&facts, at);
        read_constructor(walk, &facts, at);
      }
  return facts;
}

/* The text that a class's own `what` returns, if that is constant. */
static Strings pieces_of_what(Walk *walk, const char *typeinfo) {
  const char *name = typeinfo + strlen("_ZTI");
  const bool nested = *name == 'N';
  LLVMValueRef what =
      LLVMGetNamedFunction(walk->device->module, arena_printf(&walk->scratch, "_ZNK%.*s4whatEv",
                                                              (int)strlen(name) - 2 * nested, name + nested));
  Facts facts = {.arena = walk->arena};
  EACH_OF (LLVMValueRef, at, what ? edit_first(what) : NULL, edit_next)
    if (LLVMIsAReturnInst(at) && LLVMGetNumOperands(at))
      add_piece(&facts, string_at(walk->arena, LLVMGetOperand(at, 0)));
  return facts.pieces;
}

/* Text that ends in a space or an equals sign goes on with something that only a thread knows. */
static const char *join_pieces(Arena *arena, Strings pieces) {
  const char *joined = strings_join(arena, pieces, "...");
  return string_ends(joined, " ") || string_ends(joined, "=") ? arena_printf(arena, "%s...", joined) : joined;
}

static void find_julia_type(Walk *walk, LLVMValueRef call, Site *site) {
  LLVMValueRef symbol = julia_thrown_symbol(walk->device->module, call);
  const Site *known = LLVMIsAGlobalVariable(symbol) ? site_of_object(walk, symbol) : NULL;
  const char *type = symbol ? julia_type_named_by(walk->arena, symbol) : NULL;
  if (known)
    *site = *known;
  else if (type)
    site->throw.type = type;
  else if (julia_fails_to_divide(walk->arena, call))
    site->throw.type = "DivideError";
}

/* A call that the optimiser merged with another has lost its line, but what leads up to it has not. */
static Place place_near(Walk *walk, LLVMValueRef call, const ValueSet *doomed) {
  Place place = origin_place(walk->arena, call);
  LLVMValueRef at = LLVMInstructionGetDebugLoc(call) ? call : NULL;
  for (int steps = 0; at && !place.file && steps < MOST_BLOCKS; steps++) {
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(LLVMGetInstructionParent(at)));
    LLVMValueRef branch = use && !LLVMGetNextUse(use) ? LLVMIsAInstruction(LLVMGetUser(use)) : NULL;
    at = LLVMGetPreviousInstruction(at) ? LLVMGetPreviousInstruction(at) : branch;
    place = at ? origin_place(walk->arena, at) : place;
    at = at && graph_has(doomed, LLVMGetInstructionParent(at)) ? at : NULL;
  }
  return place;
}

static bool is_own(Place place) { return place.file && !origin_is_system(place.file); }

Site describe_site(Walk *walk, LLVMValueRef call, const Site *thrown, const ValueSet *doomed) {
  Site site = *thrown;
  const bool replaced = walk_symbol(walk, module_callee(call))->quirk;
  LLVMValueRef typeinfo = site.settled_type ? NULL : site_read_exception(walk->arena, call, &site);
  if (!site.settled_type && walk->julia)
    find_julia_type(walk, call, &site);
  site.settled_type = true;
  Facts facts = {.arena = walk->arena};
  read_operands(&facts, call);
  Strings pieces = typeinfo ? pieces_of_what(walk, module_name_of(typeinfo)) : facts.pieces;
  site.told = facts.told;
  site.teller = edit_function_of(call);
  if (!site.settled_reason && !pieces.count) {
    const Facts before = facts_before(walk, call, doomed);
    pieces = before.pieces;
    site.told |= before.told;
  }
  if (!site.settled_reason && pieces.count) {
    site.throw.reason = join_pieces(walk->arena, pieces);
    site.settled_reason = true;
  }
  /* The first of these that is in the author's own code, or else the first that is known. */
  const Place debug = place_near(walk, call, doomed), inner = replaced ? (Place){0} : thrown->throw.place;
  const bool same = debug.file && facts.place.file && debug.line == facts.place.line && !facts.place.column;
  const Place places[] = {same ? debug : facts.place, inner, debug};
  Place *place = &site.throw.place;
  *place = (Place){0};
  for (size_t i = 0; i < COUNT(places); i++)
    if (!place->file || (!is_own(*place) && is_own(places[i])))
      *place = places[i];
  return site;
}

bool describe_from_caller(Walk *walk, LLVMValueRef call, Site *site) {
  Facts facts = {.arena = walk->arena};
  const uint64_t told = site->teller == module_callee(call) ? site->told : 0;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < WORD; i++) {
    LLVMValueRef argument = told >> i & 1 ? LLVMGetOperand(call, i) : NULL;
    if (argument && LLVMIsAConstantStruct(constant_at(argument)))
      read_rust_location(&facts, constant_at(argument));
    else if (argument && !site->settled_reason)
      add_piece(&facts, string_at(walk->arena, argument));
  }
  site->told = 0;
  if (facts.pieces.count) {
    site->throw.reason = join_pieces(walk->arena, facts.pieces);
    site->settled_reason = true;
  }
  const Place place = origin_place(walk->arena, call);
  if (is_own(facts.place) || (!is_own(site->throw.place) && is_own(place)))
    site->throw.place = is_own(facts.place) ? facts.place : place;
  return facts.pieces.count || is_own(facts.place);
}
