#include "llvm/origin.h"
#include "llvm/marker.h"

#include <libiberty/demangle.h>
#include <llvm-c/DebugInfo.h>

enum { MOST_NOTES = 24, MOST_NAMES = 16 };

static void collect(const char *piece, size_t size, void *text) { text_add(text, piece, size); }

const char *origin_demangle(Arena *arena, const char *name, bool params) {
  if (!string_starts(name, "_Z") && !string_starts(name, "_R"))
    return NULL;
  /* Rust's older scheme is also valid C++, so it is tried first. */
  Text text = {.arena = arena};
  if (rust_demangle_callback(name, 0, collect, &text))
    return text_string(&text);
  text = (Text){.arena = arena};
  return cplus_demangle_v3_callback(name, DMGL_ANSI | (params ? DMGL_PARAMS | DMGL_RET_DROP : 0), collect, &text)
             ? text_string(&text)
             : NULL;
}

static void ignore(const char *piece, size_t size, void *nothing) { (void)piece, (void)size, (void)nothing; }

bool origin_is_rust(const char *name) { return rust_demangle_callback(name, 0, ignore, NULL); }

const char *origin_name(Arena *arena, LLVMValueRef symbol) {
  const char *name = LLVMIsAFunction(symbol) ? edit_get_string(arena, symbol, ORIGIN_NAME) : NULL;
  name = name ? name : arena_strdup(arena, module_name_of(symbol));
  const char *demangled = origin_demangle(arena, name, false);
  return demangled ? demangled : name;
}

bool origin_is_system(const char *file) {
  static const char *const patterns[] = {"/usr/include/*", "*/include/c++/*", "*/lib/clang/*",         "/rustc/*",
                                         "library/*.rs",   "*/rustlib/*",     "*/share/julia/stdlib/*"};
  for (size_t i = 0; i < COUNT(patterns); i++)
    if (string_matches(file, patterns[i]))
      return true;
  /* Julia names the files of Base, and only those, by relative paths. */
  return file[0] != '/' && string_ends(file, ".jl");
}

static Place place_in(Arena *arena, LLVMMetadataRef scope, unsigned line, unsigned column) {
  LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
  unsigned size = 0, folder_size = 0;
  const char *name = file ? LLVMDIFileGetFilename(file, &size) : NULL;
  if (!size || !line)
    return (Place){0};
  const char *folder = LLVMDIFileGetDirectory(file, &folder_size);
  const bool join = name[0] != '/' && folder_size && folder[0] == '/';
  return (Place){arena_printf(arena, "%.*s%s%.*s", join ? (int)folder_size : 0, join ? folder : "",
                              join && folder[folder_size - 1] != '/' ? "/" : "", (int)size, name),
                 (int)line, (int)column};
}

static Place place_of(Arena *arena, LLVMMetadataRef at) {
  return place_in(arena, LLVMDILocationGetScope(at), LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at));
}

Place origin_function_place(Arena *arena, LLVMValueRef function) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  return subprogram ? place_in(arena, subprogram, LLVMDISubprogramGetLine(subprogram), 0) : (Place){0};
}

static unsigned place_kind(LLVMValueRef instruction) {
  return LLVMGetMDKindIDInContext(LLVMGetValueContext(instruction), MARKER_PLACE, strlen(MARKER_PLACE));
}

void origin_set_place(LLVMValueRef instruction, Place place) {
  LLVMContextRef context = LLVMGetValueContext(instruction);
  LLVMTypeRef word = LLVMInt32TypeInContext(context);
  if (!place.file) {
    LLVMSetMetadata(instruction, place_kind(instruction), NULL);
    return;
  }
  LLVMMetadataRef parts[] = {LLVMMDStringInContext2(context, place.file, strlen(place.file)),
                             LLVMValueAsMetadata(LLVMConstInt(word, place.line, false)),
                             LLVMValueAsMetadata(LLVMConstInt(word, place.column, false))};
  LLVMSetMetadata(instruction, place_kind(instruction),
                  LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts, COUNT(parts))));
}

/* A module may bring metadata of that name in any form. */
static Place place_set_on(Arena *arena, LLVMValueRef instruction) {
  LLVMValueRef node = LLVMHasMetadata(instruction) ? LLVMGetMetadata(instruction, place_kind(instruction)) : NULL;
  LLVMValueRef parts[3] = {0};
  if (node && LLVMGetMDNodeNumOperands(node) == COUNT(parts))
    LLVMGetMDNodeOperands(node, parts);
  if (!LLVMIsAMDString(parts[0]) || !LLVMIsAConstantInt(parts[1]) || !LLVMIsAConstantInt(parts[2]))
    return (Place){0};
  unsigned size = 0;
  const char *file = LLVMGetMDString(parts[0], &size);
  return (Place){arena_copy(arena, file, size), (int)LLVMConstIntGetZExtValue(parts[1]),
                 (int)LLVMConstIntGetZExtValue(parts[2])};
}

Place origin_place(Arena *arena, LLVMValueRef instruction) {
  const Place set = place_set_on(arena, instruction);
  if (set.file)
    return set;
  Place innermost = {0};
  for (LLVMMetadataRef at = LLVMInstructionGetDebugLoc(instruction); at; at = LLVMDILocationGetInlinedAt(at)) {
    const Place place = place_of(arena, at);
    if (place.file && !origin_is_system(place.file))
      return place;
    innermost = innermost.file ? innermost : place;
  }
  return innermost;
}

/* The C API has no getters for these: a DISubprogram's name is operand 2, and a block's parent is operand 1. */
static const char *name_of_scope(Arena *arena, LLVMContextRef context, LLVMMetadataRef scope) {
  for (;;) {
    LLVMValueRef node = LLVMMetadataAsValue(context, scope);
    if (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind) {
      scope = LLVMValueAsMetadata(LLVMGetOperand(node, 1));
      continue;
    }
    unsigned size = 0;
    const char *name = LLVMGetOperand(node, 2) ? LLVMGetMDString(LLVMGetOperand(node, 2), &size) : NULL;
    return size ? arena_copy(arena, name, size - (name[size - 1] == ';')) : "?";
  }
}

static void note_caller(Diags *diags, Diagnostic *diagnostic, Strings *names, const char *caller, Place place) {
  if (names->count && !place.file && string_equal(names->items[names->count - 1], caller))
    return;
  if (names->count && names->count <= MOST_NOTES)
    diag_note(diags, diagnostic, place, "`%s` is reached from `%s`", names->items[names->count - 1], caller);
  PUSH(diags->arena, *names, caller);
}

void origin_add_chain(Diags *diags, Diagnostic *diagnostic, const Table *reach, LLVMValueRef symbol,
                      LLVMValueRef instruction) {
  Arena *arena = diags->arena;
  Strings names = {0};
  while (symbol) {
    LLVMMetadataRef at = instruction ? LLVMInstructionGetDebugLoc(instruction) : NULL;
    for (; at && LLVMDILocationGetInlinedAt(at); at = LLVMDILocationGetInlinedAt(at))
      note_caller(diags, diagnostic, &names,
                  name_of_scope(arena, LLVMGetValueContext(symbol), LLVMDILocationGetScope(at)), place_of(arena, at));
    note_caller(diags, diagnostic, &names, origin_name(arena, symbol), at ? place_of(arena, at) : (Place){0});
    const Reference *reference = table_get_at(reach, symbol);
    symbol = reference ? reference->from : NULL;
    instruction = reference ? reference->instruction : NULL;
  }
  Text chain = {.arena = arena};
  text_puts(&chain, "in ");
  for (size_t i = names.count; i-- > 0;)
    if (i < MOST_NAMES / 2 || names.count - i <= MOST_NAMES / 2)
      text_printf(&chain, "%s%s", names.items[i], i ? " -> " : "");
    else if (i == MOST_NAMES / 2)
      text_puts(&chain, "... -> ");
  diagnostic->detail = text_string(&chain);
}
