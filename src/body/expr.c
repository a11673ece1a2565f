/* Expressions other than operators and calls: names, literals and indexing. */
#include "body/typer.h"

enum { LONGEST_INDEX_CHAIN = 16 };

/* The stack ends with a table or closure, a key and the value there, and is left with the value alone. A body that has
 * to wait for a name gets all else as it was at its definition. */
static void as_first_read(Typer *typer) {
  lua_State *L = typer->L;
  const int owner = lua_gettop(L) - 2;
  if (typer->earlier) {
    lua_pushvalue(L, owner);
    if (lua_rawget(L, typer->earlier) == LUA_TNIL) {
      lua_pushvalue(L, owner);
      lua_newtable(L);
      lua_copy(L, -1, -3);
      lua_rawset(L, typer->earlier);
    }
    lua_pushvalue(L, owner + 1);
    if (lua_rawget(L, -2) != LUA_TNIL) {
      lua_replace(L, owner + 2);
    } else if (!lua_isnil(L, owner + 2)) {
      lua_copy(L, owner + 1, -1);
      lua_pushvalue(L, owner + 2);
      lua_rawset(L, -3);
    }
  }
  lua_copy(L, owner + 2, owner);
  lua_settop(L, owner);
}

/* Replaces the table and key on top of the stack by the value. No script's code runs, so where the value is up to an
 * __index function this leaves nil, and gives false. */
static bool raw_index(Typer *typer) {
  lua_State *L = typer->L;
  bool known = true;
  for (int link = 0; link < LONGEST_INDEX_CHAIN; link++) {
    lua_pushvalue(L, -1);
    if (lua_rawget(L, -3) != LUA_TNIL)
      break;
    const int inherited = luaL_getmetafield(L, -3, "__index");
    if (inherited != LUA_TTABLE || link + 1 == LONGEST_INDEX_CHAIN) {
      lua_pop(L, inherited != LUA_TNIL);
      known = inherited == LUA_TNIL;
      break;
    }
    lua_replace(L, -4);
    lua_pop(L, 1);
  }
  as_first_read(typer);
  return known;
}

static bool push_upvalue(Typer *typer, const char *name) {
  lua_State *L = typer->L;
  typer_push(typer, typer->instance->closure);
  lua_pushstring(L, name);
  const char *found = NULL;
  for (int i = 1; (found = lua_getupvalue(L, -2, i)) && !string_equal(found, name); i++)
    lua_pop(L, 1);
  if (found)
    as_first_read(typer);
  else
    lua_pop(L, 2);
  return found;
}

static const Expr *global(Typer *typer, const Node *node) {
  lua_State *L = typer->L;
  const int top = lua_gettop(L);
  Strings known = {0};
  if (push_upvalue(typer, "_ENV") && lua_istable(L, -1)) {
    lua_pushvalue(L, -1);
    lua_pushstring(L, node->text);
    raw_index(typer);
    if (!lua_isnil(L, -1)) {
      lua_remove(L, -2);
      return typer_pop(typer, node->at);
    }
    known = state_keys(L, -2, typer->arena);
  }
  lua_settop(L, top);
  EACH (variable, typer->instance->syntax->variables)
    if (!string_equal((*variable)->name, node->text))
      PUSH(typer->arena, known, (*variable)->name);
  if (typer_forgives_nil(typer))
    return typer_failed(typer);
  const char *nearest = strings_nearest(known, node->text);
  const char *help = nearest ? arena_printf(typer->arena, "did you mean `%s`?", nearest)
                             : "declare it with `local` above this function, or in it";
  return typer_reject(typer, node->at, help, "`%s` is not defined", node->text);
}

static const Expr *name(Typer *typer, const Node *node) {
  if (!node->variable)
    return push_upvalue(typer, node->text) ? typer_pop(typer, node->at) : global(typer, node);
  const Instance *instance = typer->instance;
  const Binding *binding = &instance->bindings[node->variable->index];
  if (!binding->value || instance->flow.unset & binding->unset_bit)
    return typer_reject(typer, node->at, "give it a value on every path, or where it is declared",
                        "`%s` may still be nil here", node->text);
  return typer_copy(typer, binding->value, node->at);
}

static const Expr *number(Typer *typer, const Node *node) {
  Literal literal;
  if (literal_parse_integer(node->text, &literal))
    return typer_literal(typer, literal, NULL, node->at);
  if (!lua_stringtonumber(typer->L, node->text))
    lua_pushinteger(typer->L, 0);
  if (!lua_isinteger(typer->L, -1))
    return typer_pop(typer, node->at);
  lua_pop(typer->L, 1);
  return typer_reject(typer, node->at, "the widest types are q.i128 and q.u128", "this number has more than 128 bits");
}

/* Lua itself reads the escapes. */
static const Expr *string(Typer *typer, const Node *node) {
  const char *chunk = arena_printf(typer->arena, "return %s", node->text);
  if (node->text[0] != '[' && !strchr(node->text, '\\') && string_ends(node->text + 1, (char[]){node->text[0], 0}))
    return typer_string(typer, arena_copy(typer->arena, node->text + 1, strlen(node->text) - 2), node->at);
  if (luaL_loadbufferx(typer->L, chunk, strlen(chunk), "=string", "t") != LUA_OK)
    lua_error(typer->L);
  lua_call(typer->L, 0, 1);
  return typer_pop(typer, node->at);
}

static const Expr *missing_member(Typer *typer, const char *owner, const Expr *key, Strings known) {
  const char *word = key->kind == EXPR_STRING ? key->text : typer_describe(typer, key);
  Diagnostic *error = typer_error(typer, "type", key->at, "%s has no `%s`", owner, word);
  diag_help(typer->diags, error, "the reference for scripts lists what there is");
  diag_suggest(typer->diags, error, word, known);
  return typer_failed(typer);
}

/* No literal can hold the greatest float of more than 64 bits, so it is made from its bits. */
static const Expr *wide_limit(Typer *typer, const Type *type, bool is_least, const char *at) {
  const Uint128 sign = (Uint128)1 << (type->bits - 1), least_of_exponent = sign >> 15;
  const Literal bits = literal_integer(false, (sign - 1 - least_of_exponent) | (is_least ? sign : 0));
  const Expr *word = typer_as(typer, typer_literal(typer, bits, NULL, at), &type_u128, "a limit");
  return typer_make(typer, EXPR_BITCAST, type, at, word, NULL);
}

static const Expr *index_type(Typer *typer, const Type *type, const Expr *key, const char *at) {
  Constant limit;
  if (key->kind == EXPR_STRING && handle_limit(type, key->text, &limit))
    return typer_constant(typer, &limit, at);
  if (key->kind == EXPR_STRING && type->kind == TYPE_FLOAT && string_has_word("min max", key->text))
    return wide_limit(typer, type, string_equal(key->text, "min"), at);
  handle_push(typer->L, HANDLE_TYPE, type);
  const bool found = lua_getfield(typer->L, -1, key->kind == EXPR_STRING ? key->text : "") != LUA_TNIL;
  const Expr *member = typer_pop(typer, at);
  lua_pop(typer->L, 1);
  static const char *const members[] = {"bits", "size", "name", "signed", "float", "min", "max", NULL};
  return found ? member : missing_member(typer, type->name, key, strings_copy(typer->arena, members));
}

static const Expr *index_constant(Typer *typer, const Expr *object, const Expr *key, const char *at) {
  lua_State *L = typer->L;
  const Type *type = typer_handle(typer, object, HANDLE_TYPE);
  if (type)
    return index_type(typer, type, key, at);
  const ConstantTable *table = typer_handle(typer, object, HANDLE_TABLE);
  if (table)
    return typer_look_up(typer, table, key, at);
  typer_push(typer, object);
  if (!lua_istable(L, -1)) {
    lua_pop(L, 1);
    return typer_reject(typer, at, "index a pointer, a struct or a constant table", "%s cannot be indexed",
                        typer_describe(typer, object));
  }
  lua_pushvalue(L, -1);
  if (!typer_push(typer, key)) {
    lua_pop(L, 2);
    if (key->guess && !key->guess->indexes)
      key->guess->indexes = typer->again = true;
    return typer_unsupported(
        typer, key->at, "index a Lua table with a value known only at run time",
        "make it with q.constant, count with a `for` whose bounds are constants, or pass the data behind a pointer");
  }
  const bool known = raw_index(typer);
  const Expr *value = typer_pop(typer, at);
  if (value->kind == EXPR_NIL && handle_is_module(L, -1)) {
    typer->saw_unknown = true;
    value = missing_member(typer, "the `foible` module", key, state_keys(L, -1, typer->arena));
  } else if (!known && value->kind == EXPR_NIL) {
    typer->saw_unknown = true;
    value = typer_metamethod(typer, "__index", at);
  }
  lua_pop(L, 1);
  return value;
}

/* An index of any integer type is widened by its own sign. */
static const Expr *position(Typer *typer, const Expr *key) {
  key = typer_firm(typer, key);
  if (expr_failed(key) || key->type->kind == TYPE_INT)
    return typer_convert(typer, key, &type_i64, key->at);
  return typer_reject(typer, key->at, "pointers are indexed from 0, by integers", "an index cannot be %s",
                      typer_describe(typer, key));
}

static const Expr *load(Typer *typer, Expr *address, const Type *element, unsigned space) {
  if (expr_failed(address))
    return typer_failed(typer);
  address->type = type_pointer(&typer->program->types, element, space);
  return typer_make(typer, EXPR_LOAD, element, address->at, address, NULL);
}

/* A field or element of what an EXPR_LOAD would read is read by itself. */
static const Expr *member(Typer *typer, const Expr *object, const Expr *key, const char *at) {
  const Type *type = object->type;
  const Expr *address = object->kind == EXPR_LOAD ? object->operands.items[0] : NULL;
  if (type->kind == TYPE_ARRAY && !address)
    return typer_unsupported(typer, at, "index an array that is not behind a pointer", "pass a pointer to its struct");
  if (type->kind == TYPE_ARRAY)
    return load(typer, typer_make(typer, EXPR_MEMBER, NULL, at, address, position(typer, key)), type->element,
                address->type->space);
  const Field *field = key->kind == EXPR_STRING ? type_field(type, key->text) : NULL;
  if (!field) {
    Strings names = {0};
    EACH (known, type->fields)
      PUSH(typer->arena, names, known->name);
    return missing_member(typer, type->name, key, names);
  }
  Expr *expr =
      typer_make(typer, address ? EXPR_MEMBER : EXPR_EXTRACT, field->type, at, address ? address : object, NULL);
  expr->index = (size_t)(field - type->fields.items);
  return address ? load(typer, expr, field->type, address->type->space) : expr;
}

static const Expr *indexed(Typer *typer, const Node *node) {
  const Expr *object = typer_expr(typer, node->a);
  const Expr *key = typer_expr(typer, node->b);
  if (expr_failed(object) || expr_failed(key))
    return typer_failed(typer);
  if (object->kind == EXPR_LUA)
    return index_constant(typer, object, key, node->at);
  if (!object->type || object->type->kind != TYPE_ARRAY)
    object = typer_value(typer, object);
  const Type *type = object->type;
  if (type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY || expr_failed(object))
    return expr_failed(object) ? object : member(typer, object, key, node->at);
  if (type->lane)
    return typer_lane(typer, object, key, node->at);
  if (!type->element)
    return typer_reject(typer, node->at, "index a pointer, a struct or a constant table", "%s cannot be indexed",
                        typer_describe(typer, object));
  if (key->kind == EXPR_STRING && type->element->kind == TYPE_STRUCT)
    return member(typer, typer_make(typer, EXPR_LOAD, type->element, node->at, object, NULL), key, node->at);
  return load(typer, typer_make(typer, EXPR_OFFSET, NULL, node->at, object, position(typer, key)), type->element,
              type->space);
}

const Expr *typer_method(Typer *typer, const Expr *object, const Node *name) {
  if (object->kind == EXPR_STRING) {
    typer_push(typer, object);
    if (luaL_getmetafield(typer->L, -1, "__index") != LUA_TNIL)
      lua_remove(typer->L, -2);
    object = typer_pop(typer, object->at);
  }
  if (object->kind == EXPR_LUA)
    return index_constant(typer, object, typer_expr(typer, name), name->at);
  return expr_failed(object) ? object
                             : typer_unsupported(typer, name->at, "call a method of a run-time value",
                                                 "call a plain function, as in q.abs(x)");
}

/* `tuple` gives the results of `call`. */
static const Expr *extract(Typer *typer, const Expr *tuple, const Expr *call, size_t index) {
  Expr *expr = typer_make(typer, EXPR_EXTRACT, tuple->type->fields.items[index].type, tuple->at, tuple, NULL);
  expr->index = index;
  expr->guess = call->kind == EXPR_CALL ? call->function->instance->result_guesses.items[index]
                : index                 ? NULL
                                        : call->guess;
  return expr;
}

static const Expr *first_result(Typer *typer, const Node *node) {
  Exprs constants = {0};
  const Expr *call = typer_call(typer, node, &constants);
  return type_is_tuple(call->type) ? extract(typer, call, call, 0) : call->type ? call : typer_value(typer, call);
}

static const Expr *dispatch(Typer *typer, const Node *node) {
  switch (node->kind) {
  case NODE_NIL:
    return typer_make(typer, EXPR_NIL, &type_error, node->at, NULL, NULL);
  case NODE_TRUE:
  case NODE_FALSE:
    return typer_boolean(typer, node->kind == NODE_TRUE, node->at);
  case NODE_NUMBER:
    return number(typer, node);
  case NODE_STRING:
    return string(typer, node);
  case NODE_KEY:
    return typer_string(typer, node->text, node->at);
  case NODE_NAME:
    return name(typer, node);
  case NODE_INDEX:
    return indexed(typer, node);
  case NODE_CALL:
    return first_result(typer, node);
  case NODE_PARENTHESES:
    return typer_operand(typer, node->a);
  case NODE_UNARY:
  case NODE_BINARY:
    return typer_operator(typer, node);
  case NODE_TABLE:
    return typer_unsupported(typer, node->at, "make a table",
                             "use locals, several results, or a q.struct type S and S({ field = value })");
  default:
    return typer_unsupported(typer, node->at, node->text, node->help);
  }
}

const Expr *typer_operand(Typer *typer, const Node *node) {
  if (!typer_descend(typer, node->at))
    return typer_failed(typer);
  const Expr *expr = dispatch(typer, node);
  typer->depth--;
  return expr_failed(expr) ? typer_failed(typer) : expr;
}

/* The first value keeps the tuple in a temporary, from which the others are read. */
static void spread(Typer *typer, const Node *node, Exprs *values) {
  Exprs constants = {0};
  const Expr *call = typer_call(typer, node, &constants);
  EACH (constant, constants)
    PUSH(typer->arena, *values, *constant);
  if (constants.count)
    return;
  if (!type_is_tuple(call->type)) {
    PUSH(typer->arena, *values, call);
    return;
  }
  const Local *tuple = typer_local(typer, NULL, call->type);
  for (size_t i = 0; i < call->type->fields.count; i++)
    PUSH(typer->arena, *values,
         extract(typer, i ? typer_read(typer, tuple, call->at) : typer_bind(typer, tuple, call), call, i));
}

Exprs typer_exprs(Typer *typer, Nodes nodes) {
  Exprs values = {0};
  for (size_t i = 0; i < nodes.count; i++)
    if (i + 1 == nodes.count && nodes.items[i]->kind == NODE_CALL)
      spread(typer, nodes.items[i], &values);
    else
      PUSH(typer->arena, values, typer_expr(typer, nodes.items[i]));
  return values;
}
