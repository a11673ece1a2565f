#include "ir/names.h"

#include "llvm/origin.h"

#include <llvm-c/DebugInfo.h>

/* Those with a digit take their arguments boxed. */
static const char *const DECLARED[] = {"j_", "j1_", "j3_"}, *const DEFINED[] = {"julia_", "japi1_", "japi3_"};

/* The prefix that the name would have if its arguments were not boxed. NULL if it is not Julia's. */
static const char *julias_prefix(const char *name) {
  for (size_t i = 0; i < COUNT(DECLARED); i++)
    if (string_starts(name, DECLARED[i]) || string_starts(name, DEFINED[i]))
      return string_starts(name, DECLARED[i]) ? DECLARED[0] : DEFINED[0];
  return NULL;
}

/* Julia ends each name with a number that changes from run to run. NULL for any other name. */
static const char *without_number(Arena *arena, const char *name) {
  const char *last = julias_prefix(name) ? strrchr(name, '_') : NULL;
  if (!last || !last[1] || last[1 + strspn(last + 1, "0123456789")])
    return NULL;
  return arena_copy(arena, name, (size_t)(last - name));
}

Names names_of(Arena *arena, LLVMValueRef symbol) {
  const char *raw = module_name_of(symbol);
  const char *julias = without_number(arena, raw), *source = origin_demangle(arena, raw, false);
  if (julias)
    return (Names){LANGUAGE_JULIA, raw, julias, arena_printf(arena, "%s%s", julias_prefix(raw), strchr(raw, '_') + 1)};
  if (!source)
    return (Names){LANGUAGE_C, raw, raw, raw};
  if (origin_is_rust(raw))
    return (Names){LANGUAGE_RUST, raw, source, source};
  const char *full = origin_demangle(arena, raw, true);
  return (Names){LANGUAGE_CXX, raw, source, full ? full : source};
}

bool names_are_runtimes(const Names *names) {
  static const char *const reserved[] = {"std::", "__", "operator new", "operator delete"};
  if (names->language == LANGUAGE_C)
    return !julias_prefix(names->raw);
  /* A Rust path begins with its crate, and Julia's names say nothing of their modules. */
  bool is_reserved = names->language != LANGUAGE_CXX;
  for (size_t i = 0; i < COUNT(reserved); i++)
    is_reserved |= string_starts(names->source, reserved[i]);
  return is_reserved;
}

bool names_runtime_defines(const Names *names, LLVMValueRef definition) {
  const LLVMLinkage linkage = LLVMGetLinkage(definition);
  if (linkage == LLVMAvailableExternallyLinkage || names->language == LANGUAGE_RUST ||
      names->language == LANGUAGE_JULIA)
    return true;
  /* No header has a strong definition: that is how a program puts its own in the runtime's place. */
  if (linkage == LLVMExternalLinkage)
    return false;
  const bool is_static = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
  const bool is_scoped = strstr(names->source, "::");
  return is_scoped || (!is_static && string_starts(names->source, "__"));
}

bool names_match(const Names *names, Strings patterns) {
  return strings_match(patterns, names->raw) || strings_match(patterns, names->source) ||
         strings_match(patterns, names->full);
}

/* A parameter as its source has it. With neither part it is a class or the like, which may take any number of LLVM's
 * parameters. */
typedef struct {
  const Type *number; /* that it is or points to, or NULL */
  bool pointer;
} Param;

typedef VEC(Param) Params;

/* C++'s `char` and `wchar_t` are left out, since the target decides their signs. */
static const Type *number_named(Bytes name) {
  static const struct {
    const char *name;
    const Type *type;
  } numbers[] = {{"signed char", &type_i8},  {"unsigned char", &type_u8},
                 {"short", &type_i16},       {"unsigned short", &type_u16},
                 {"int", &type_i32},         {"unsigned int", &type_u32},
                 {"long", &type_i64},        {"unsigned long", &type_u64},
                 {"long long", &type_i64},   {"unsigned long long", &type_u64},
                 {"__int128", &type_i128},   {"unsigned __int128", &type_u128},
                 {"char8_t", &type_u8},      {"char16_t", &type_u16},
                 {"char32_t", &type_u32},    {"_Float16", &type_f16},
                 {"long double", &type_f80}, {"__float128", &type_f128},
                 {"float", &type_f32},       {"double", &type_f64},
                 {"bool", &type_bool},       {"isize", &type_i64},
                 {"usize", &type_u64}};
  for (size_t i = 0; i < COUNT(numbers); i++)
    if (strlen(numbers[i].name) == name.size && !memcmp(numbers[i].name, name.data, name.size))
      return numbers[i].type;
  return NULL;
}

/* The demangler writes qualifiers last: "unsigned int const*". */
static Param read_cxx_param(Arena *arena, Bytes spelling) {
  const char last = spelling.data[spelling.size - 1];
  const bool pointer = last == '*' || last == '&';
  char *name = arena_copy(arena, spelling.data, spelling.size - pointer);
  if (string_ends(name, " const"))
    name[strlen(name) - strlen(" const")] = '\0';
  return (Param){number_named(bytes_of(name)), pointer};
}

static bool read_cxx_params(Arena *arena, const Names *names, Params *params) {
  const size_t length = strlen(names->source);
  if (!string_starts(names->full, names->source) || names->full[length] != '(')
    return false;
  const char *start = names->full + length + 1;
  int depth = 0;
  for (const char *at = start; *at && depth >= 0; at++) {
    depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
    if (at > start && (depth < 0 || (!depth && *at == ','))) {
      PUSH(arena, *params, read_cxx_param(arena, (Bytes){start, (size_t)(at - start)}));
      start = at + strlen(", ");
    }
  }
  return true;
}

/* The C API has no getters for the parts of a subprogram, but each that is wanted here is the first of its kind. */
static LLVMValueRef operand_of_kind(LLVMValueRef node, LLVMMetadataKind kind) {
  for (int i = 0; node && i < LLVMGetNumOperands(node); i++) {
    LLVMValueRef operand = LLVMGetOperand(node, (unsigned)i);
    if (operand && LLVMIsAMDNode(operand) && LLVMGetMetadataKind(LLVMValueAsMetadata(operand)) == kind)
      return operand;
  }
  return NULL;
}

static Param read_rust_param(Arena *arena, LLVMValueRef node) {
  if (!node || !LLVMIsAMDNode(node) || LLVMGetMetadataKind(LLVMValueAsMetadata(node)) != LLVMDIBasicTypeMetadataKind)
    return (Param){0};
  Bytes name;
  name.data = LLVMDITypeGetName(LLVMValueAsMetadata(node), &name.size);
  if (!name.size)
    return (Param){0};
  for (const Type *const *type = type_primitives; *type; type++)
    if (string_equal((*type)->name, arena_copy(arena, name.data, name.size)))
      return (Param){*type, false};
  return (Param){number_named(name), false};
}

/* Rust's names have no parameters, so only debug information tells the instances of a generic apart. */
static bool read_rust_params(Arena *arena, LLVMValueRef function, Params *params) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  LLVMValueRef node = subprogram ? LLVMMetadataAsValue(LLVMGetValueContext(function), subprogram) : NULL;
  LLVMValueRef types =
      operand_of_kind(operand_of_kind(node, LLVMDISubroutineTypeMetadataKind), LLVMMDTupleMetadataKind);
  /* The first is the result's. */
  for (int i = 1; types && i < LLVMGetNumOperands(types); i++)
    PUSH(arena, *params, read_rust_param(arena, LLVMGetOperand(types, (unsigned)i)));
  return params->count;
}

static bool read_params(Arena *arena, LLVMValueRef function, Params *params) {
  const Names names = names_of(arena, function);
  if (names.language == LANGUAGE_CXX)
    return read_cxx_params(arena, &names, params);
  return names.language == LANGUAGE_RUST && read_rust_params(arena, function, params);
}

static bool is_pointer(const Type *type) { return type->kind == TYPE_POINTER || type->kind == TYPE_CSTRING; }

/* AGREEMENT_UNTOLD where the two cannot be the same parameter, and so the lists no longer line up. */
static Agreement compare_param(Param param, const Type *type) {
  if (param.pointer != is_pointer(type))
    return AGREEMENT_UNTOLD;
  if (!param.pointer) {
    if (!param.number || param.number->size != type->size || type->lane)
      return AGREEMENT_UNTOLD;
    if (param.number == type)
      return AGREEMENT_WHOLLY;
    return param.number->kind == type->kind ? AGREEMENT_DIFFERS : AGREEMENT_PARTLY;
  }
  if (param.number == type->element)
    return AGREEMENT_WHOLLY;
  /* A pointer to bytes is the way to spell any pointer. */
  const bool is_number = type->element->kind == TYPE_INT || type->element->kind == TYPE_FLOAT;
  return param.number && is_number && type->element->size > 1 ? AGREEMENT_DIFFERS : AGREEMENT_PARTLY;
}

/* The lists line up from the right as far as the last class. From the left they do too, but for `this`. */
static Agreement compare_params(Params params, Types types) {
  Agreement least = AGREEMENT_WHOLLY;
  while (params.count && types.count) {
    const Agreement last = compare_param(params.items[params.count - 1], types.items[types.count - 1]);
    if (last == AGREEMENT_UNTOLD)
      break;
    least = last < least ? last : least;
    params.count--;
    types.count--;
  }
  if (!params.count || least == AGREEMENT_DIFFERS)
    return least;
  size_t param = 0, type = 0;
  while (param < params.count && params.items[param].pointer)
    param++;
  while (type < types.count && is_pointer(types.items[type]))
    type++;
  Agreement next = AGREEMENT_PARTLY;
  while (next > AGREEMENT_UNTOLD && param < params.count && type < types.count)
    next = compare_param(params.items[param++], types.items[type++]);
  return next == AGREEMENT_DIFFERS ? AGREEMENT_DIFFERS : AGREEMENT_PARTLY;
}

static bool is_hidden(LLVMValueRef function, unsigned index) {
  return module_has_attribute(function, index + 1, "swiftself") || module_has_attribute(function, index + 1, "sret");
}

/* The integer that a parameter is by how it is widened, or NULL. Julia says that of all, and C of the narrow ones. */
static const Type *widened_type(LLVMValueRef function, unsigned index) {
  const unsigned width = edit_width(LLVMTypeOf(LLVMGetParam(function, index)));
  const bool is_signed = module_has_attribute(function, index + 1, "signext");
  const bool is_whole = width >= type_i8.bits && width <= type_i128.bits && !(width & (width - 1));
  if (!is_whole || (!is_signed && !module_has_attribute(function, index + 1, "zeroext")))
    return NULL;
  return type_integer(width, is_signed);
}

Agreement names_agreement(Arena *arena, LLVMValueRef function, const Signature *signature) {
  Agreement widened = AGREEMENT_UNTOLD;
  for (unsigned i = 0, next = 0; i < LLVMCountParams(function) && next < signature->params.count; i++) {
    if (is_hidden(function, i))
      continue;
    const Type *told = widened_type(function, i), *wanted = signature->params.items[next++];
    if (told && wanted->kind == TYPE_INT && told != wanted)
      return AGREEMENT_DIFFERS;
    if (told)
      widened = AGREEMENT_PARTLY;
  }
  Params params = {0};
  return read_params(arena, function, &params) ? compare_params(params, signature->params) : widened;
}

const Type *names_param_type(Arena *arena, LLVMValueRef function, unsigned index) {
  Params params = {0};
  const size_t from_last = LLVMCountParams(function) - index;
  bool lines_up = read_params(arena, function, &params) && from_last <= params.count;
  for (size_t i = 1; lines_up && i <= from_last; i++)
    lines_up = params.items[params.count - i].number || params.items[params.count - i].pointer;
  return lines_up ? params.items[params.count - from_last].number : widened_type(function, index);
}
