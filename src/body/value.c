/* Values: Lua's become expressions, and loose expressions get their types. */
#include "body/typer.h"

Expr *typer_make(Typer *typer, ExprKind kind, const Type *type, const char *at, const Expr *first, const Expr *second) {
  Expr *expr = NEW(typer->arena, Expr);
  expr->kind = kind;
  expr->type = type;
  expr->at = at;
  expr->effects = kind == EXPR_BIND || (kind >= EXPR_LOAD && kind <= EXPR_THROW);
  typer->size++;
  if (first)
    typer_add_operand(typer, expr, first);
  if (second)
    typer_add_operand(typer, expr, second);
  return expr;
}

void typer_add_operand(Typer *typer, Expr *expr, const Expr *operand) {
  PUSH(typer->arena, expr->operands, operand);
  if (operand)
    expr->effects |= operand->effects;
  if (operand && expr_failed(operand)) {
    expr->kind = EXPR_ERROR;
    expr->type = &type_error;
  }
}

Expr *typer_copy(Typer *typer, const Expr *expr, const char *at) {
  Expr *copy = typer_make(typer, expr->kind, expr->type, at, NULL, NULL);
  *copy = *expr;
  copy->at = at;
  copy->chosen = false;
  copy->operands.capacity = copy->operands.count;
  return copy;
}

static const Expr failure = {.kind = EXPR_ERROR, .type = &type_error};

const Expr *typer_failed(Typer *typer) {
  typer->instance->function->failed = true;
  return &failure;
}

const Expr *typer_boolean(Typer *typer, bool truth, const char *at) {
  Expr *expr = typer_make(typer, EXPR_NUMBER, &type_bool, at, NULL, NULL);
  expr->bits = truth;
  return expr;
}

const Expr *typer_literal(Typer *typer, Literal literal, const Type *hint, const char *at) {
  Expr *expr = typer_make(typer, EXPR_NUMBER, literal.is_float ? &type_f64 : &type_i64, at, NULL, NULL);
  expr->literal = literal;
  expr->loose = true;
  expr->hinted = hint && hint->kind == expr->type->kind;
  expr->type = expr->hinted ? hint : expr->type;
  return expr;
}

const Expr *typer_string(Typer *typer, const char *text, const char *at) {
  Expr *expr = typer_make(typer, EXPR_STRING, &type_cstring, at, NULL, NULL);
  expr->text = text;
  return expr;
}

static Literal literal_of(const Constant *constant) {
  return constant->is_float ? literal_float(constant->real) : literal_integer(constant->negative, constant->magnitude);
}

const Expr *typer_constant(Typer *typer, const Constant *constant, const char *at) {
  return typer_literal(typer, literal_of(constant), constant->type, at);
}

bool body_fold(const char *spelling, const Constant *a, const Constant *b, Constant *result) {
  const Literal operands[] = {literal_of(a), literal_of(b ? b : a)};
  Literal folded;
  if (!literal_fold(op_spelled(spelling, b ? 2 : 1), operands, operands + 1, &folded))
    return false;
  result->is_float = folded.is_float;
  result->real = folded.real;
  result->negative = folded.negative;
  result->magnitude = folded.negative ? -folded.low : folded.low;
  return folded.is_float || folded.has_exact;
}

static const Expr *from_lua(Typer *typer, const char *at) {
  lua_State *L = typer->L;
  const Constant *constant = handle_target(L, -1, HANDLE_CONSTANT);
  if (constant) /* u64.max and its like stay loose, as the limits that Lua can hold are */
    return constant->is_wide ? typer_constant(typer, constant, at)
                             : typer_convert(typer, typer_constant(typer, constant, at), constant->type, at);
  if (handle_is_poison(L, -1))
    return typer_failed(typer);
  if (lua_isinteger(L, -1)) {
    const lua_Integer integer = lua_tointeger(L, -1);
    Literal literal = literal_integer(integer < 0, integer < 0 ? -(Uint128)integer : (Uint128)integer);
    literal.is_upvalue = true;
    return typer_literal(typer, literal, NULL, at);
  }
  switch (lua_type(L, -1)) {
  case LUA_TNUMBER:
    return typer_literal(typer, literal_float(lua_tonumber(L, -1)), NULL, at);
  case LUA_TBOOLEAN:
    return typer_boolean(typer, lua_toboolean(L, -1), at);
  case LUA_TSTRING:
    if (strlen(lua_tostring(L, -1)) != lua_rawlen(L, -1))
      return typer_reject(typer, at, "remove it", "a string in a body cannot hold a zero byte");
    typer->size += lua_rawlen(L, -1) / sizeof(Expr);
    return typer_string(typer, arena_strdup(typer->arena, lua_tostring(L, -1)), at);
  case LUA_TNIL:
    return typer_make(typer, EXPR_NIL, &type_error, at, NULL, NULL);
  default: {
    Expr *expr = typer_make(typer, EXPR_LUA, &type_error, at, NULL, NULL);
    expr->index = lua_rawlen(L, typer->kept) + 1;
    lua_pushvalue(L, -1);
    lua_rawseti(L, typer->kept, (lua_Integer)expr->index);
    return expr;
  }
  }
}

const Expr *typer_pop(Typer *typer, const char *at) {
  const Expr *expr = from_lua(typer, at);
  lua_pop(typer->L, 1);
  return expr;
}

bool typer_is_static(const Expr *expr) {
  if (expr->kind == EXPR_NUMBER)
    return expr->loose || expr->type == &type_bool;
  return expr->kind == EXPR_STRING || expr->kind == EXPR_NIL || expr->kind == EXPR_LUA || expr->kind == EXPR_UNSET;
}

bool typer_push(Typer *typer, const Expr *expr) {
  lua_State *L = typer->L;
  if (expr->kind == EXPR_LUA)
    lua_rawgeti(L, typer->kept, (lua_Integer)expr->index);
  else if (expr->kind == EXPR_STRING)
    lua_pushstring(L, expr->text);
  else if (expr->kind == EXPR_NIL)
    lua_pushnil(L);
  else if (expr->kind == EXPR_NUMBER && expr->type == &type_bool)
    lua_pushboolean(L, expr->bits != 0);
  else if (expr_is_literal(expr) && expr->literal.is_float)
    lua_pushnumber(L, expr->literal.real);
  else if (expr_is_literal(expr) && expr->literal.has_lua)
    lua_pushinteger(L, expr->literal.lua);
  else
    return false;
  return true;
}

const void *typer_handle(Typer *typer, const Expr *expr, HandleKind kind) {
  if (expr->kind != EXPR_LUA)
    return NULL;
  typer_push(typer, expr);
  const void *target = handle_target(typer->L, -1, kind);
  lua_pop(typer->L, 1);
  return target;
}

const char *typer_describe(Typer *typer, const Expr *expr) {
  if (expr_is_literal(expr))
    return arena_printf(typer->arena, "the number %s", literal_text(&expr->literal, typer->arena));
  if (expr->kind == EXPR_NUMBER || !typer_push(typer, expr))
    return expr->kind == EXPR_UNSET ? "an argument of no known type" : expr->type ? expr->type->name : "nothing";
  const char *description = handle_describe(typer->L, -1, typer->arena);
  lua_pop(typer->L, 1);
  return description;
}

const Expr *typer_value(Typer *typer, const Expr *expr) {
  if (expr_failed(expr))
    return typer_failed(typer);
  if (expr->kind == EXPR_UNSET)
    return typer_reject(typer, expr->at, "give the quirk a `sig`", "without a `sig`, this argument has no type");
  if (expr->kind == EXPR_NIL) {
    if (typer_forgives_nil(typer))
      return typer_failed(typer);
    return typer_reject(typer, expr->at, "check the spelling, and that it has a value where the quirk is defined",
                        "this is nil, which a body cannot compute with");
  }
  if (expr->kind == EXPR_LUA)
    return typer_reject(typer, expr->at, "a body computes with numbers, bools, pointers, structs and strings",
                        "%s does not exist at run time", typer_describe(typer, expr));
  if (!expr->type)
    return typer_reject(typer, expr->at, "call it as a statement, or make it return a value",
                        "this call gives no value");
  if (expr->type->kind == TYPE_ARRAY)
    return typer_reject(typer, expr->at, "index it, behind a pointer", "a whole array is not a value");
  return expr;
}

static const Expr *settle_number(Typer *typer, const Expr *expr, const Type *type) {
  Expr *firm = typer_copy(typer, expr, expr->at);
  firm->type = type;
  firm->loose = false;
  const Literal *literal = &expr->literal;
  if (type->kind == TYPE_FLOAT ? literal_real(literal, type, &firm->literal.real)
                               : literal_fit(literal, type, &firm->bits))
    return firm;
  /* What is made from a limit of T wraps as a T does. */
  if (expr->hinted && type == expr->type && literal_wrap(literal, type, &firm->bits) && literal->has_exact)
    return firm;
  if (!literal->is_float && !literal->has_exact)
    return typer_reject(typer, expr->at,
                        arena_printf(typer->arena, "give an operand the type, as in q.%s(1) << n", type->name),
                        "this depends on a width, and its literals have none");
  const char *text = literal_text(literal, typer->arena);
  if (literal->is_float)
    return typer_reject(typer, expr->at, "write an integer (`/` and `^` give floats), or convert the other operand",
                        "%s is a float, where %s is needed", text, type->name);
  const bool from_hex = literal->is_upvalue && literal->negative && type == &type_u128;
  const char *help =
      from_hex ? "Lua keeps a hex number of 16 digits as a negative one: q.u128(q.u64(...)) gives its 64 bits"
      : type->kind == TYPE_FLOAT
          ? arena_printf(typer->arena, "write q.%s(%s) if it may be rounded", type->name, text)
          : arena_printf(typer->arena, "use a wider type, or write q.%s(%s) to wrap it", type->name, text);
  return typer_reject(typer, expr->at, help, "%s does not fit in %s", text, type->name);
}

/* Gives a loose expression its type: the literals take it, and what is built on them is typed again. */
static const Expr *settle(Typer *typer, const Expr *expr, const Type *type) {
  if (!expr->loose)
    return expr->type == &type_never ? typer_make(typer, EXPR_CONVERT, type, expr->at, expr, NULL) : expr;
  if (type->lane && !expr_is_unknown(expr))
    return typer_make(typer, EXPR_CONVERT, type, expr->at, settle(typer, expr, type->lane), NULL);
  if (expr->kind == EXPR_NUMBER)
    return settle_number(typer, expr, type);
  if (expr->kind == EXPR_CALL)
    return typer_recall(typer, expr, type);
  Exprs operands = {0};
  EACH (operand, expr->operands)
    PUSH(typer->arena, operands, settle(typer, *operand, type));
  if (expr->kind == EXPR_SELECT)
    return typer_select(typer, operands.items[0], operands.items[1], operands.items[2], expr->at);
  return typer_op(typer, expr->op, operands, expr->at);
}

const Expr *typer_firm(Typer *typer, const Expr *expr) {
  expr = typer_value(typer, expr);
  return expr->loose ? settle(typer, expr, expr->type) : expr;
}

/* `guessed` is the side of the mismatch that may owe its type to a guess. */
static const char *mismatch_help(Typer *typer, const Expr *expr, const Type *type, const Expr *guessed) {
  const Guess *guess = guessed->guess;
  if (type->lane || expr->type->lane)
    return "for a vector type V, V(x) fills each lane with a number or converts another vector; v[i] is one lane";
  if (type == &type_bool)
    return "compare it, as in `x ~= 0`";
  if (!type_is_number(type) || (!type_is_number(expr->type) && expr->type != &type_bool))
    return "give a value of that type; q.bitcast turns one pointer type into another";
  if (guess && guess->name && guess->type)
    return arena_printf(typer->arena,
                        "`%s` starts from a literal, and is %s because of its use on line %d; write q.%s(...) here",
                        guess->name, guess->type->name, guess->line, type->name);
  return arena_printf(typer->arena, "nothing converts by itself: write q.%s(...) here, or convert the other side",
                      type->name);
}

static const Expr *require(Typer *typer, const Expr *expr, const Type *type, const char *role, const Expr *guessed) {
  expr = typer_value(typer, expr);
  if (expr_failed(expr) || type == &type_error)
    return typer_failed(typer);
  if (expr->loose ? type_is_number(type_scalar(type)) || expr_is_unknown(expr)
                  : expr->type == type || expr->type == &type_never)
    return settle(typer, expr, type);
  return typer_reject(typer, expr->at, mismatch_help(typer, expr, type, guessed), "%s is %s, where %s is needed", role,
                      typer_describe(typer, expr), type->name);
}

const Expr *typer_as(Typer *typer, const Expr *expr, const Type *type, const char *role) {
  typer_meet(typer, expr, type);
  return require(typer, expr, type, role, expr);
}

const Expr *typer_like(Typer *typer, const Expr *expr, const Expr *leader, const char *role) {
  if (!expr_is_undecided(leader))
    typer_meet(typer, expr, leader->type);
  return require(typer, expr, leader->type, role, expr->guess ? expr : leader);
}

static int strength(const Expr *value) {
  const bool is_float = value->type->kind == TYPE_FLOAT;
  if (value->type == &type_never)
    return 0;
  if (value->loose)
    return 1 + value->hinted + 2 * is_float;
  return expr_is_undecided(value) ? 5 + is_float : 7;
}

const Expr *typer_leader(Exprs values) {
  const Expr *best = &failure;
  EACH (value, values)
    if (value == values.items || strength(*value) > strength(best))
      best = *value;
  return best;
}

/* A literal converts from its exact value, so that no type but the target is involved. */
static const Expr *convert_number(Typer *typer, const Expr *expr, const Type *type, const char *at) {
  const Literal *literal = &expr->literal;
  Expr *firm = typer_copy(typer, expr, at);
  firm->type = type;
  firm->loose = false;
  if (type->kind == TYPE_FLOAT ? literal_real(literal, type, &firm->literal.real)
                               : literal_wrap(literal, type, &firm->bits))
    return firm;
  const Type *through = literal->is_float     ? &type_f64
                        : !literal->has_exact ? &type_i64
                        : literal->negative   ? &type_i128
                                              : &type_u128;
  return typer_make(typer, EXPR_CONVERT, type, at, settle(typer, expr, through), NULL);
}

static const Expr *convert_loose(Typer *typer, const Expr *expr, const Type *type, const char *at) {
  if (expr->kind == EXPR_NUMBER)
    return convert_number(typer, expr, type, at);
  if (expr->kind == EXPR_SELECT)
    return typer_select(typer, expr->operands.items[0], typer_convert(typer, expr->operands.items[1], type, at),
                        typer_convert(typer, expr->operands.items[2], type, at), at);
  /* Computing in the target type loses nothing if that is a float, or at least as wide as the default. What is made
   * from a limit of T is computed as a T. */
  const bool directly =
      !expr->hinted && expr->type->kind == type->kind && (type->kind == TYPE_FLOAT || type->bits >= expr->type->bits);
  return typer_convert(typer, settle(typer, expr, directly ? type : expr->type), type, at);
}

const Expr *typer_conversion(Typer *typer, const Expr *expr, const Type *type, const char *at) {
  const Type *from = type_scalar(expr->type), *to = type_scalar(type);
  /* LLVM has no cast between the two floats of 16 bits. An f32 holds either exactly. */
  if (from != to && from->kind == TYPE_FLOAT && to->kind == TYPE_FLOAT && from->bits == to->bits) {
    const Type *between = type->lane ? type_vector(&typer->program->types, &type_f32, type->length) : &type_f32;
    expr = typer_make(typer, EXPR_CONVERT, between, at, expr, NULL);
  }
  return typer_make(typer, EXPR_CONVERT, type, at, expr, NULL);
}

const Expr *typer_convert(Typer *typer, const Expr *expr, const Type *type, const char *at) {
  expr = typer_value(typer, expr);
  if (expr_failed(expr) || (expr->type == type && !expr->loose))
    return typer_guessed(typer, expr, NULL);
  const Type *from = expr->type;
  if (type_is_number(type) && expr->loose)
    return convert_loose(typer, expr, type, at);
  if (from == &type_never || (type_is_number(type) && (type_is_number(from) || from == &type_bool)))
    return typer_conversion(typer, expr, type, at);
  return typer_reject(typer, at, type == &type_bool ? "compare it, as in `x ~= 0`" : "q.bitcast keeps the bits instead",
                      "%s cannot be converted to %s", typer_describe(typer, expr), type->name);
}
