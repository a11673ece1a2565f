#include "script/forms/handle.h"

#include "script/sandbox/sandbox.h"

#include <math.h>

#define METATABLE "foible"

void handle_push(lua_State *L, HandleKind kind, const void *target) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, target) != LUA_TNIL)
    return;
  lua_pop(L, 1);
  *(Handle *)lua_newuserdatauv(L, sizeof(Handle), 0) = (Handle){kind, target};
  luaL_setmetatable(L, METATABLE);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, target);
}

const Handle *handle_at(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TUSERDATA ? luaL_testudata(L, index, METATABLE) : NULL;
}

const void *handle_target(lua_State *L, int index, HandleKind kind) {
  const Handle *handle = handle_at(L, index);
  return handle && handle->kind == kind ? handle->target : NULL;
}

int handle_push_poison(lua_State *L) {
  handle_push(L, HANDLE_TYPE, &type_error);
  return 1;
}

bool handle_is_poison(lua_State *L, int index) { return handle_target(L, index, HANDLE_TYPE) == &type_error; }

static const char *spelling(const Handle *handle) {
  switch (handle->kind) {
  case HANDLE_TYPE:
    return ((const Type *)handle->target)->name;
  case HANDLE_SIGNATURE:
    return ((const Signature *)handle->target)->text;
  case HANDLE_IMPL:
    return ((const Impl *)handle->target)->name;
  case HANDLE_QUIRK:
    return ((const Quirk *)handle->target)->name;
  case HANDLE_CONSTANT:
    return ((const Constant *)handle->target)->type->name;
  case HANDLE_TABLE:
    return ((const ConstantTable *)handle->target)->element->name;
  default:
    return handle->target;
  }
}

const char *handle_describe(lua_State *L, int index, Arena *arena) {
  static const char *const kinds[] = {"the type",           "the signature",         "the external code",
                                      "the quirk",          "the built-in function", "a constant of type",
                                      "a constant table of"};
  const Handle *handle = handle_at(L, index);
  if (handle && handle->kind == HANDLE_IMPL && ((const Impl *)handle->target)->kind == IMPL_THROWS)
    return spelling(handle);
  if (handle)
    return arena_printf(arena, "%s %s", kinds[handle->kind], spelling(handle));
  if (lua_type(L, index) == LUA_TSTRING)
    return arena_printf(arena, "the string \"%.40s\"", lua_tostring(L, index));
  if (lua_type(L, index) == LUA_TNUMBER)
    return arena_printf(arena, "the number %.14g", lua_tonumber(L, index));
  return lua_isnoneornil(L, index) ? "nil" : arena_printf(arena, "a %s", luaL_typename(L, index));
}

bool handle_limit(const Type *type, const char *name, Constant *limit) {
  const bool least = string_equal(name, "min");
  const bool extreme = least || string_equal(name, "max");
  *limit = (Constant){.type = type, .is_float = type->kind == TYPE_FLOAT};
  if (type->kind == TYPE_INT) {
    const Uint128 most = ~(Uint128)0 >> (128 - type->bits + type->is_signed);
    limit->negative = least && type->is_signed;
    limit->magnitude = !least ? most : type->is_signed ? most + 1 : 0;
    return extreme;
  }
  if (!limit->is_float || (extreme && type->bits > 64))
    return false;
  const int beyond = 1 << (type->bits > 64 ? 0 : type->bits - type->digits - 1); /* the exponent of an infinity */
  const double largest = ldexp(1 - ldexp(1, -(int)type->digits), beyond);
  limit->real = least ? -largest : extreme ? largest : string_equal(name, "inf") ? INFINITY : NAN;
  return extreme || string_equal(name, "inf") || string_equal(name, "nan");
}

static void push_constant(lua_State *L, Constant constant) {
  handle_push(L, HANDLE_CONSTANT, arena_copy(state_of(L)->program->arena, &constant, sizeof constant));
}

/* A limit is a plain Lua number wherever one can hold it. */
static void push_limit(lua_State *L, Constant limit) {
  limit.is_wide = true;
  if (limit.is_float)
    lua_pushnumber(L, limit.real);
  else if (limit.magnitude <= (Uint128)LUA_MAXINTEGER + limit.negative)
    lua_pushinteger(L, (lua_Integer)(limit.negative ? -limit.magnitude : limit.magnitude));
  else
    push_constant(L, limit);
}

static int index_handle(lua_State *L) {
  const Handle *handle = luaL_checkudata(L, 1, METATABLE);
  const Type *type = handle_target(L, 1, HANDLE_TYPE);
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : NULL;
  Constant limit;
  if (key && type == &type_error)
    handle_push_poison(L);
  else if (string_equal(key, "name"))
    lua_pushstring(L, spelling(handle));
  else if (type && type->bits && string_equal(key, "bits"))
    lua_pushinteger(L, type->bits);
  else if (type && string_equal(key, "size"))
    lua_pushinteger(L, (lua_Integer)type->size);
  else if (type && string_equal(key, "signed"))
    lua_pushboolean(L, type->is_signed);
  else if (type && string_equal(key, "float"))
    lua_pushboolean(L, type->kind == TYPE_FLOAT);
  else if (type && (type->element || type->lane) && string_equal(key, "element"))
    handle_push(L, HANDLE_TYPE, type->element ? type->element : type->lane);
  else if (type && type->length && string_equal(key, "length"))
    lua_pushinteger(L, (lua_Integer)type->length);
  else if (type && type->bits && key && handle_limit(type, key, &limit))
    push_limit(L, limit);
  else
    lua_pushnil(L);
  return 1;
}

static int measure_handle(lua_State *L) {
  const ConstantTable *table = handle_target(L, 1, HANDLE_TABLE);
  if (!table)
    return luaL_error(L, "%s has no length", handle_describe(L, 1, state_of(L)->program->arena));
  lua_pushinteger(L, (lua_Integer)table->length);
  return 1;
}

static Constant number_at(lua_State *L, int index, const Type *type) {
  const lua_Integer integer = lua_tointeger(L, index);
  return (Constant){.type = type,
                    .is_float = !lua_isinteger(L, index),
                    .negative = integer < 0,
                    .magnitude = integer < 0 ? -(Uint128)integer : (Uint128)integer,
                    .real = lua_tonumber(L, index)};
}

static const Constant *wide_at(lua_State *L, int index) {
  const Constant *constant = handle_target(L, index, HANDLE_CONSTANT);
  return constant && constant->is_wide ? constant : NULL;
}

static const struct {
  const char *event, *spelling;
  enum { UNARY, BINARY, COMPARISON } form;
} operators[] = {
    {"__add", "+", BINARY},   {"__sub", "-", BINARY},  {"__mul", "*", BINARY},    {"__div", "/", BINARY},
    {"__idiv", "//", BINARY}, {"__mod", "%", BINARY},  {"__pow", "^", BINARY},    {"__band", "&", BINARY},
    {"__bor", "|", BINARY},   {"__bxor", "~", BINARY}, {"__shl", "<<", BINARY},   {"__shr", ">>", BINARY},
    {"__unm", "-", UNARY},    {"__bnot", "~", UNARY},  {"__lt", "<", COMPARISON}, {"__le", "<=", COMPARISON}};

/* So that `T.max // 2` and `T.min < 0` work for every T, and not only where the limit is a Lua number. */
static int operate(lua_State *L) {
  const __typeof__(operators[0]) *op = &operators[lua_tointeger(L, lua_upvalueindex(1))];
  Script *script = state_of(L);
  Constant operands[2];
  for (int i = 1; i <= 2; i++) {
    if (handle_is_poison(L, i))
      return handle_push_poison(L);
    if (!wide_at(L, i) && lua_type(L, i) != LUA_TNUMBER)
      return luaL_error(L, "outside a body, `%s` does not take %s", op->spelling,
                        handle_describe(L, i, script->program->arena));
    operands[i - 1] = wide_at(L, i) ? *wide_at(L, i) : number_at(L, i, NULL);
  }
  Constant result = {.type = operands[0].type ? operands[0].type : operands[1].type};
  if (!script->options.fold(op->spelling, operands, op->form == UNARY ? NULL : operands + 1, &result))
    return luaL_error(L, "this `%s` has no exact result of up to 128 bits", op->spelling);
  if (op->form == COMPARISON)
    lua_pushboolean(L, result.magnitude != 0);
  else
    push_limit(L, result);
  return 1;
}

static int are_equal(lua_State *L) {
  const Constant *a = wide_at(L, 1);
  const Constant *b = wide_at(L, 2);
  lua_pushboolean(L, a && b && a->negative == b->negative && a->magnitude == b->magnitude);
  return 1;
}

static int call_handle(lua_State *L) {
  Diags *diags = state_of(L)->diags;
  const Type *type = handle_target(L, 1, HANDLE_TYPE);
  const Constant *wide = wide_at(L, 2);
  if (type && (type->kind == TYPE_INT || type->kind == TYPE_FLOAT) && (wide || lua_type(L, 2) == LUA_TNUMBER)) {
    push_constant(L, wide ? (Constant){.type = type, .negative = wide->negative, .magnitude = wide->magnitude}
                          : number_at(L, 2, type));
    return 1;
  }
  if (type != &type_error)
    diag_help(diags, state_error(L, "script", "%s can be called only in a body", handle_describe(L, 1, diags->arena)),
              "put the call in the function given as `host`, `device` or `assume`, which Foible compiles");
  return handle_push_poison(L);
}

static int spell_handle(lua_State *L) {
  const Constant *wide = wide_at(L, 1);
  lua_pushstring(L, wide ? type_integer_text(state_of(L)->program->arena, wide->negative, wide->magnitude)
                         : spelling(luaL_checkudata(L, 1, METATABLE)));
  return 1;
}

static int join_handle(lua_State *L) {
  sandbox_tostring(L, 1);
  sandbox_tostring(L, 2);
  lua_concat(L, 2);
  return 1;
}

/* The module's __index: a misspelt name would otherwise be a silent nil. */
static int report_missing(lua_State *L) {
  Diags *diags = state_of(L)->diags;
  if (lua_type(L, 2) != LUA_TSTRING)
    return 0;
  const char *name = lua_tostring(L, 2);
  Diagnostic *error = state_error(L, "script", "the `foible` module has no `%s`", name);
  const Source *source = script_source(state_of(L)->program, error->place.file);
  if (source)
    error->place = source_find_name(source, error->place.line, name);
  diag_help(diags, error, "to test for a name that may be missing, use rawget(q, \"%s\")", name);
  diag_suggest(diags, error, name, state_keys(L, 1, diags->arena));
  return handle_push_poison(L);
}

bool handle_is_module(lua_State *L, int index) {
  if (luaL_getmetafield(L, index, "__index") == LUA_TNIL)
    return false;
  const bool is_module = lua_tocfunction(L, -1) == report_missing;
  lua_pop(L, 1);
  return is_module;
}

void handle_open(lua_State *L) {
  static const luaL_Reg methods[] = {{"__index", index_handle},
                                     {"__call", call_handle},
                                     {"__tostring", spell_handle},
                                     {"__concat", join_handle},
                                     {"__eq", are_equal},
                                     {"__len", measure_handle},
                                     {0}};
  luaL_newmetatable(L, METATABLE);
  luaL_setfuncs(L, methods, 0);
  for (size_t i = 0; i < COUNT(operators); i++) {
    lua_pushinteger(L, (lua_Integer)i);
    lua_pushcclosure(L, operate, 1);
    lua_setfield(L, -2, operators[i].event);
  }
  lua_pushliteral(L, METATABLE);
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);

  for (const Type *const *type = type_primitives; *type; type++) {
    handle_push(L, HANDLE_TYPE, *type);
    lua_setfield(L, -2, (*type)->name);
  }
  EACH (name, state_of(L)->options.builtins) {
    handle_push(L, HANDLE_BUILTIN, *name);
    lua_setfield(L, -2, *name);
  }

  lua_newtable(L);
  lua_pushcfunction(L, report_missing);
  lua_setfield(L, -2, "__index");
  lua_pushliteral(L, METATABLE);
  lua_setfield(L, -2, "__metatable");
  lua_setmetatable(L, -2);
}
