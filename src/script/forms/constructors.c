#include "script/forms/constructors.h"

#include "base/exact.h"
#include "base/file.h"
#include "script/forms/handle.h"
#include "script/program/lex.h"
#include "script/sandbox/sandbox.h"

enum { MOST_LANES = 64, LONGEST_TABLE = 1 << 16 };
enum { MOST_MEMBERS = 200, LONGEST_TYPE_NAME = 8192, DEEPEST_TYPE = 32, LARGEST_TYPE = 1 << 24, LAST_SPACE = 0xffffff };

/* Reports a wrong argument, unless it is poison. Gives what the constructor should return. */
static int wrong(lua_State *L, int index, const char *wanted, const char *usage) {
  Diags *diags = state_of(L)->diags;
  if (!handle_is_poison(L, index))
    diag_help(diags, state_error(L, "type", "expected %s, got %s", wanted, handle_describe(L, index, diags->arena)),
              "write %s", usage);
  return handle_push_poison(L);
}

/* The type at `index`, if values of it exist. */
static const Type *value_type(lua_State *L, int index) {
  const Type *type = handle_target(L, index, HANDLE_TYPE);
  return type && type->size ? type : NULL;
}

static int push_type(lua_State *L, const Type *type) {
  if (type->depth > DEEPEST_TYPE || type->size > LARGEST_TYPE || strlen(type->name) > LONGEST_TYPE_NAME) {
    state_error(L, "limit", "this type is too large, or nests too deeply");
    return handle_push_poison(L);
  }
  handle_push(L, HANDLE_TYPE, type);
  return 1;
}

/* The length of a list of at most MOST_MEMBERS that has no other keys, or -1. */
static int list_length(lua_State *L, int index) {
  if (!lua_istable(L, index))
    return -1;
  lua_Unsigned keys = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    keys++;
  return keys == lua_rawlen(L, index) && keys <= MOST_MEMBERS ? (int)keys : -1;
}

/* If a list is on top of the stack, replaces it by its items. */
static void spread_list(lua_State *L) {
  const int list = lua_gettop(L);
  const int count = list_length(L, list);
  if (count < 0)
    return;
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  for (int i = 1; i <= count; i++)
    lua_rawgeti(L, list, i);
  lua_remove(L, list);
}

static int make_signature(lua_State *L) {
  static const char usage[] = "q.fn({ PARAMETER, ... }, RESULT, ...), as in q.fn({ q.i32 }, q.i32)";
  Program *program = state_of(L)->program;
  if (lua_gettop(L) == 2)
    spread_list(L);
  const int last = lua_gettop(L);
  const int count = list_length(L, 1);
  if (count < 0 || last > MOST_MEMBERS)
    return wrong(L, 1, "a list of parameter types", usage);
  Types params = {0};
  Types results = {0};
  for (int i = 1; i <= count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 1, i);
    const Type *type = value_type(L, -1);
    if (!type || type->kind == TYPE_ARRAY)
      return wrong(L, -1, "a parameter's type", usage);
    PUSH(program->arena, params, type);
  }
  for (int i = 2; i <= last; i++) {
    const Type *type = last == 2 && handle_target(L, i, HANDLE_TYPE) == &type_never ? &type_never : value_type(L, i);
    if (!type || type->kind == TYPE_ARRAY)
      return wrong(L, i, "a result's type", usage);
    PUSH(program->arena, results, type);
  }
  handle_push(L, HANDLE_SIGNATURE, type_signature(&program->types, params, results));
  return 1;
}

static int make_pointer(lua_State *L) {
  static const char usage[] = "q.ptr(T) or q.ptr(T, SPACE), where SPACE is \"global\", \"constant\", \"shared\", "
                              "\"private\" or LLVM's number";
  const Type *element = value_type(L, 1);
  if (!element)
    return wrong(L, 1, "a type", usage);
  lua_Integer space = lua_isnoneornil(L, 2) ? SPACE_DEFAULT : -1;
  if (lua_isinteger(L, 2) && lua_tointeger(L, 2) >= 0 && lua_tointeger(L, 2) <= LAST_SPACE)
    space = SPACE_COUNT + lua_tointeger(L, 2);
  for (int i = 0; i < SPACE_COUNT && lua_type(L, 2) == LUA_TSTRING; i++)
    space = string_equal(lua_tostring(L, 2), type_space_names[i]) ? i : space;
  if (space < 0)
    return wrong(L, 2, "an address space", usage);
  return push_type(L, type_pointer(&state_of(L)->program->types, element, (unsigned)space));
}

static int make_array(lua_State *L) {
  static const char usage[] = "q.array(T, LENGTH)";
  const Type *element = value_type(L, 1);
  const lua_Integer length = lua_tointeger(L, 2);
  if (!element)
    return wrong(L, 1, "a type", usage);
  if (length < 1 || length > LARGEST_TYPE)
    return wrong(L, 2, "a length from 1 to 2^24", usage);
  return push_type(L, type_array(&state_of(L)->program->types, element, (size_t)length));
}

static int make_vector(lua_State *L) {
  static const char usage[] = "q.vector(T, LENGTH), as in q.vector(q.f32, 4)";
  const Type *lane = value_type(L, 1);
  const lua_Integer length = lua_tointeger(L, 2);
  if (!lane || !lane->bits || lane->bits > 64)
    return wrong(L, 1, "bool, or a number type of up to 64 bits", usage);
  if (length < 2 || length > MOST_LANES)
    return wrong(L, 2, "a length from 2 to 64", usage);
  return push_type(L, type_vector(&state_of(L)->program->types, lane, (size_t)length));
}

/* Of the value on top of the stack. False unless that is an integer of the type. */
static bool read_entry(lua_State *L, const Type *type, Uint128 *bits) {
  const Constant *constant = handle_target(L, -1, HANDLE_CONSTANT);
  if (constant ? constant->is_float : !lua_isinteger(L, -1))
    return false;
  const lua_Integer integer = lua_tointeger(L, -1);
  const bool negative = constant ? constant->negative : integer < 0;
  *bits = !constant ? (Uint128)(Int128)integer : negative ? -constant->magnitude : constant->magnitude;
  Constant limit;
  handle_limit(type, negative ? "min" : "max", &limit);
  /* Lua has no other way to hold the upper half of a u64. */
  return (negative ? -*bits : *bits) <= limit.magnitude || (!constant && type == &type_u64);
}

/* As for a literal, a float is rounded to the type but an integer must fit. An entry is kept in a double. */
static bool is_exact(lua_State *L, const Type *type) {
  const lua_Integer integer = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : 0;
  const uint64_t size = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
  const unsigned digits = type->digits < type_f64.digits ? type->digits : type_f64.digits;
  return !size || (size / (size & -size) >> digits == 0 && (type != &type_f16 || size <= UINT16_MAX));
}

static int make_table(lua_State *L) {
  static const char usage[] = "q.constant(T, { NUMBER, ... }), as in q.constant(q.u8, { 1, 2, 4 })";
  Arena *arena = state_of(L)->program->arena;
  const Type *element = value_type(L, 1);
  const size_t length = lua_istable(L, 2) ? lua_rawlen(L, 2) : 0;
  if (!element || (element->kind != TYPE_INT && element->kind != TYPE_FLOAT))
    return wrong(L, 1, "a number type", usage);
  if (!length || length > LONGEST_TABLE)
    return wrong(L, 2, "a list of 1 to 65536 numbers", usage);
  if (lua_rawgeti(L, 2, 0) != LUA_TNIL)
    return wrong(L, -1, "nothing at the key 0, since the list's first item gets the index 0", usage);
  sandbox_charge(L, length * sizeof(Uint128));
  double *reals = element->kind == TYPE_FLOAT ? NEW_ARRAY(arena, double, length) : NULL;
  Uint128 *integers = reals ? NULL : NEW_ARRAY(arena, Uint128, length);
  for (size_t i = 0; i < length; i++, lua_pop(L, 1)) {
    const bool is_number = lua_rawgeti(L, 2, (lua_Integer)i + 1) == LUA_TNUMBER;
    if (reals ? !is_number || !is_exact(L, element) : !read_entry(L, element, &integers[i]))
      return wrong(L, -1, arena_printf(arena, "a value of %s as item %zu", element->name, i + 1), usage);
    if (reals)
      reals[i] = lua_tonumber(L, -1);
  }
  const ConstantTable table = {element, length, integers, reals};
  handle_push(L, HANDLE_TABLE, arena_copy(arena, &table, sizeof table));
  return 1;
}

/* Replaces { "name", T }, { name = T } or { name = "name", type = T } on top of the stack by the name and the type. */
static void unpack_field(lua_State *L) {
  const int field = lua_gettop(L);
  const Strings keys = lua_istable(L, field) ? state_keys(L, field, state_of(L)->program->arena) : (Strings){0};
  if (lua_istable(L, field) && lua_rawlen(L, field) == 2) {
    lua_rawgeti(L, field, 1);
    lua_rawgeti(L, field, 2);
  } else if (keys.count == 1) {
    lua_pushnil(L);
    lua_next(L, field);
  } else if (keys.count == 2 && strings_contain(keys, "name") && strings_contain(keys, "type")) {
    lua_getfield(L, field, "name");
    lua_getfield(L, field, "type");
  } else {
    lua_pushvalue(L, field);
    lua_pushnil(L);
  }
  lua_remove(L, field);
}

static bool is_identifier(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING)
    return false;
  Lexer lexer = lex_start((Bytes){lua_tostring(L, index), lua_rawlen(L, index)});
  const Token token = lex_next(&lexer);
  return token.kind == TOKEN_WORD && token.text.size == lua_rawlen(L, index);
}

/* Lua keeps no order in { re = T, im = T }, but the text of the call does. Replaces such a table by the list. */
static void order_as_written(lua_State *L) {
  Arena *arena = state_of(L)->program->arena;
  const Strings keys = lua_istable(L, 1) && !lua_rawlen(L, 1) ? state_keys(L, 1, arena) : (Strings){0};
  const Place call = keys.count ? state_caller(L, NULL) : (Place){0};
  const Source *source = script_source(state_of(L)->program, call.file);
  const Strings ordered = source ? source_key_order(source, call.line, "struct", keys, arena) : (Strings){0};
  if (!ordered.count)
    return;
  lua_newtable(L);
  for (size_t i = 0; i < ordered.count; i++) {
    lua_newtable(L);
    lua_getfield(L, 1, ordered.items[i]);
    lua_setfield(L, -2, ordered.items[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_replace(L, 1);
}

static int make_struct(lua_State *L) {
  static const char usage[] = "the fields as a list, since their order is the layout: "
                              "q.struct({ { \"re\", q.f32 }, { \"im\", q.f32 } })";
  Program *program = state_of(L)->program;
  if (lua_type(L, 1) == LUA_TSTRING && lua_gettop(L) == 2)
    lua_remove(L, 1); /* a name: two structs with the same fields are one type all the same */
  order_as_written(L);
  const int count = lua_gettop(L) == 1 ? list_length(L, 1) : -1;
  if (count < 1)
    return wrong(L, 1, "a list of fields", usage);
  Type sketch = {0};
  for (int i = 1; i <= count; i++, lua_pop(L, 2)) {
    lua_rawgeti(L, 1, i);
    unpack_field(L);
    if (!is_identifier(L, -2) || type_field(&sketch, lua_tostring(L, -2)))
      return wrong(L, -2, "a new field's name", usage);
    if (!value_type(L, -1))
      return wrong(L, -1, "a field's type", usage);
    PUSH(program->arena, sketch.fields, {arena_strdup(program->arena, lua_tostring(L, -2)), value_type(L, -1), 0});
  }
  return push_type(L, type_struct(&program->types, sketch.fields));
}

static const struct {
  const char *name;
  ImplKind kind;
  int strings;
  const char *usage;
} outside_forms[] = {
    {"llvm", IMPL_LLVM, 2, "q.llvm(PATH, SYMBOL)"},
    {"libm", IMPL_LIBM, 1, "q.libm(NAME)"},
    {"exact", IMPL_EXACT, 1, "q.exact(NAME), or q.exact(NAME, SIGNATURE) to call it from a body"},
    {"intrinsic", IMPL_INTRINSIC, 1, "q.intrinsic(NAME), or q.intrinsic(NAME, SIGNATURE) to call it from a body"},
    {"extern", IMPL_EXTERN, 1, "q.extern(NAME), or q.extern(NAME, SIGNATURE) to call it from a body"},
    {"asm", IMPL_ASM, 2, "q.asm(TEXT, CONSTRAINTS), or q.asm(TEXT, CONSTRAINTS, SIGNATURE) to call it from a body"},
};

static int make_outside(lua_State *L) {
  Arena *arena = state_of(L)->program->arena;
  const __typeof__(outside_forms[0]) *form = &outside_forms[lua_tointeger(L, lua_upvalueindex(1))];
  const char *strings[2] = {"", ""};
  for (int i = 1; i <= form->strings; i++) {
    if (form->kind == IMPL_ASM && i == 2 && lua_isnoneornil(L, i))
      break;
    if (lua_type(L, i) != LUA_TSTRING || strlen(lua_tostring(L, i)) != lua_rawlen(L, i) ||
        (!lua_rawlen(L, i) && form->kind != IMPL_ASM))
      return wrong(L, i, "a string of text", form->usage);
    strings[i - 1] = arena_strdup(arena, lua_tostring(L, i));
  }
  Impl *impl = NEW(arena, Impl);
  *impl = (Impl){.kind = form->kind, .place = state_caller(L, NULL), .name = strings[0], .constraints = strings[1]};
  impl->signature = handle_target(L, form->strings + 1, HANDLE_SIGNATURE);
  if (!impl->signature && !lua_isnoneornil(L, form->strings + 1))
    return wrong(L, form->strings + 1, "a signature", form->usage);
  if (form->kind == IMPL_EXACT && !strings_contain(exact_names(arena), impl->name)) {
    Diags *diags = state_of(L)->diags;
    Diagnostic *error = state_error(L, "unresolved", "q.exact has no function `%s`", impl->name);
    diag_help(diags, error, "it has %s", strings_join(arena, exact_names(arena), ", "));
    diag_suggest(diags, error, impl->name, exact_names(arena));
    return handle_push_poison(L);
  }
  if (form->kind == IMPL_LLVM) {
    PUSH(arena, state_of(L)->program->imports, impl);
    impl->name = strings[1];
    impl->path = file_beside(arena, impl->place.file ? impl->place.file : "", strings[0]);
    const char *objection = sandbox_forbids(state_of(L), impl->path);
    if (objection) {
      diag_help(state_of(L)->diags, state_error(L, "script", "the sandbox does not read %s: %s", impl->path, objection),
                "keep the module beside the script, or give its folder with -I");
      return handle_push_poison(L);
    }
  }
  handle_push(L, HANDLE_IMPL, impl);
  return 1;
}

bool constructors_include(lua_CFunction function) {
  return function == make_pointer || function == make_array || function == make_vector || function == make_outside;
}

void constructors_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"fn", make_signature},
                                       {"ptr", make_pointer},
                                       {"array", make_array},
                                       {"struct", make_struct},
                                       {"vector", make_vector},
                                       {"constant", make_table},
                                       {0}};
  luaL_setfuncs(L, functions, 0);
  for (size_t i = 0; i < COUNT(outside_forms); i++) {
    lua_pushinteger(L, (lua_Integer)i);
    lua_pushcclosure(L, make_outside, 1);
    lua_setfield(L, -2, outside_forms[i].name);
  }
  static const Impl always_throws = {.kind = IMPL_THROWS, .name = "q.always_throws"};
  handle_push(L, HANDLE_IMPL, &always_throws);
  lua_setfield(L, -2, "always_throws");
}
