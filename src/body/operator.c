/* The typing rules of ops.h, and the operators that are control flow: `and`, `or` and `not`. */
#include "body/typer.h"

#define NONE false
#define INSTRUCTION(opcode) true
#define COMPARE(predicate) true
#define INTRINSIC(name) true
#define CODE(function) true
#define X(id, name, arity, shape, for_signed, for_unsigned, for_float, alternative)                                    \
  {name, arity, SHAPE_##shape, for_signed, for_unsigned, for_float, alternative},
const OpInfo op_infos[OP_COUNT] = {BODY_OPS(X)};

enum { LONGEST_STRING = 1 << 16 };

Op op_spelled(const char *spelling, size_t arity) {
  Op op = 0;
  while (op_infos[op].arity != arity || !string_equal(op_infos[op].name, spelling))
    op++;
  return op;
}

static const char *spelling(Typer *typer, Op op) {
  return arena_printf(typer->arena, "`%s%s`", (int)op < OP_FIRST_FUNCTION ? "" : "q.", op_infos[op].name);
}

static bool takes(const OpInfo *info, const Type *type) {
  const Op op = (Op)(info - op_infos);
  /* `and` and `or` skip an operand, which lanes cannot. */
  if (type->lane == &type_bool && (op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_INVERT))
    return true;
  type = type_scalar(type);
  if (type->kind == TYPE_INT)
    return type->is_signed ? info->takes_signed : info->takes_unsigned;
  if (type->kind == TYPE_FLOAT)
    return info->takes_float;
  return info->shape == SHAPE_EQUAL && (type->kind == TYPE_BOOL || type->kind == TYPE_POINTER);
}

static const Expr *reject_type(Typer *typer, Op op, const Type *type, const char *at) {
  const char *help = type->kind == TYPE_BOOL ? "use `and`, `or`, `not` and `~=` on bools, or convert, as in q.i32(b)"
                     : type->kind == TYPE_POINTER ? "index it, as in p[0]; q.address(p[i]) is the pointer to an element"
                     : !type_is_number(type_scalar(type))                    ? "apply it to numbers"
                     : op == OP_SHR && type_scalar(type)->kind == TYPE_FLOAT ? TO_BITS
                                                                             : op_infos[op].alternative;
  return typer_reject(typer, at, help, "%s does not take %s", spelling(typer, op), type->name);
}

static const Expr *fold(Typer *typer, Op op, Exprs operands, const char *at) {
  const Expr *a = operands.items[0];
  const Expr *b = operands.items[operands.count - 1];
  Literal result;
  if (!expr_is_literal(a) || !expr_is_literal(b) || !literal_fold(op, &a->literal, &b->literal, &result))
    return NULL;
  if (op >= OP_EQ)
    return typer_boolean(typer, result.low != 0, at);
  const Type *hint = a->hinted ? a->type : b->hinted && op_infos[op].shape != SHAPE_SHIFT ? b->type : NULL;
  return typer_literal(typer, result, hint, a->at < at ? a->at : at);
}

/* A vector is shifted by one count, or by one for each lane. */
static const Expr *shift_count(Typer *typer, const Expr *count, const Type *shifted) {
  count = count->type == &type_never ? typer_as(typer, count, &type_i64, "a shift count") : typer_firm(typer, count);
  const bool has_lanes = shifted->lane && count->type->lane && count->type->length == shifted->length;
  if (expr_failed(count) || (has_lanes ? count->type->lane : count->type)->kind == TYPE_INT)
    return count;
  return typer_reject(typer, count->at, "convert it, as in q.i32(n)", "a shift count is an integer, not %s",
                      count->type->name);
}

static const Type *result_type(Typer *typer, Shape shape, const Type *type) {
  const Type *truth = type->lane ? type_vector(&typer->program->types, &type_bool, type->length) : &type_bool;
  const Type *with_flag[] = {type, truth};
  if (shape == SHAPE_OVERFLOW)
    return type_tuple(&typer->program->types, (Types){with_flag, 2, 2});
  return shape == SHAPE_TEST || shape == SHAPE_EQUAL ? truth : type;
}

static bool depends_on_sign(Op op) {
  const bool divides = op == OP_FLOOR_DIV || op == OP_FLOOR_MOD || op == OP_DIV || op == OP_REM;
  return divides || (op >= OP_LT && op <= OP_GE) || (op >= OP_MINNUM && op <= OP_MAXIMUM) ||
         op_infos[op].shape == SHAPE_OVERFLOW;
}

/* `1 << 31` may fill an i32 as a mask, but in `x < 1 << 31` it is a number, and must not turn negative. */
static const Expr *as_number(Typer *typer, const Expr *value) {
  if (!expr_is_literal(value) || !value->literal.is_mask || value->literal.negative)
    return value;
  Expr *number = typer_copy(typer, value, value->at);
  number->literal.is_mask = false;
  return number;
}

/* In `0x80 >> n` no operand is signed, whatever type the literal is given. */
static bool shifts_no_sign(const Expr *const *operands) {
  const Type *count = operands[1]->type;
  return expr_is_literal(operands[0]) && !operands[0]->hinted && !operands[0]->literal.negative && count &&
         count->kind == TYPE_INT && !count->is_signed && !operands[1]->loose;
}

const Expr *typer_op(Typer *typer, Op op, Exprs operands, const char *at) {
  if (op == OP_SHR && shifts_no_sign(operands.items))
    op = OP_LSHR;
  const OpInfo *info = &op_infos[op];
  const Expr *values[OP_MOST_OPERANDS];
  bool failed = false;
  for (size_t i = 0; i < operands.count; i++) {
    values[i] = typer_value(typer, operands.items[i]);
    failed |= expr_failed(values[i]);
  }
  if (failed)
    return typer_failed(typer);
  const Expr *folded = fold(typer, op, (Exprs){values, operands.count, 0}, at);
  if (folded)
    return folded;
  for (size_t i = 0; i < operands.count && depends_on_sign(op); i++)
    values[i] = as_number(typer, values[i]);

  const Exprs alike = {values, info->shape == SHAPE_SHIFT ? 1 : operands.count, 0};
  const Expr *leader = typer_leader(alike);
  const Type *type = leader->type;
  bool loose = leader->loose;
  if (loose && type->kind == TYPE_INT && !info->takes_unsigned)
    type = &type_f64;
  loose &= info->shape == SHAPE_SAME || info->shape == SHAPE_SHIFT;
  /* These would give another answer for T.min or T.max at any width but T's. */
  loose &= !leader->hinted || !(op == OP_CLZ || (type->is_signed && (op == OP_LSHR || op == OP_POPCOUNT)));
  if (!loose && !takes(info, type))
    return reject_type(typer, op, type, at);

  Expr *expr = typer_make(typer, EXPR_OP, result_type(typer, info->shape, type), at, NULL, NULL);
  expr->op = op;
  expr->loose = loose;
  expr->hinted = leader->hinted;
  expr->guess = expr->type == &type_bool ? NULL : leader->guess;
  expr->effects = op == OP_FLOOR_DIV || op == OP_FLOOR_MOD || op == OP_DIV || op == OP_REM;
  EACH (value, alike) {
    const bool fits = (*value)->type == type && !(*value)->loose && !(*value)->guess;
    const char *role = loose || fits ? NULL : arena_printf(typer->arena, "this operand of %s", spelling(typer, op));
    typer_add_operand(typer, expr,
                      !role           ? *value
                      : leader->loose ? typer_as(typer, *value, type, role)
                                      : typer_like(typer, *value, leader, role));
  }
  if (info->shape == SHAPE_SHIFT)
    typer_add_operand(typer, expr, shift_count(typer, values[1], type));
  return expr_failed(expr) ? typer_failed(typer) : expr;
}

const Expr *typer_op2(Typer *typer, Op op, const Expr *a, const Expr *b, const char *at) {
  const Expr *operands[] = {a, b};
  return typer_op(typer, op, (Exprs){operands, 2, 2}, at);
}

const Expr *typer_select(Typer *typer, const Expr *condition, const Expr *then, const Expr *otherwise, const char *at) {
  if (condition->kind == EXPR_NUMBER)
    return condition->bits ? then : otherwise;
  const Expr *branches[] = {typer_value(typer, then), typer_value(typer, otherwise)};
  if (expr_failed(condition) || expr_failed(branches[0]) || expr_failed(branches[1]))
    return typer_failed(typer);
  Expr *expr = typer_make(typer, EXPR_SELECT, NULL, at, condition, NULL);
  const Expr *leader = typer_leader((Exprs){branches, 2, 2});
  expr->type = leader->type;
  expr->loose = leader->loose;
  expr->hinted = leader->hinted;
  expr->guess = leader->guess;
  for (size_t i = 0; i < 2; i++) {
    const bool as_is = expr->loose || expr->type == &type_never;
    typer_add_operand(typer, expr, as_is ? branches[i] : typer_like(typer, branches[i], leader, "this branch"));
  }
  return expr_failed(expr) ? typer_failed(typer) : expr;
}

const Expr *typer_not(Typer *typer, const Expr *condition, const char *at) {
  if (condition->kind == EXPR_NUMBER)
    return typer_boolean(typer, !condition->bits, at);
  return typer_op2(typer, OP_NE, condition, typer_boolean(typer, true, at), at);
}

const Expr *typer_condition(Typer *typer, const Expr *expr) {
  if (expr->kind == EXPR_NIL || expr->kind == EXPR_LUA || expr->kind == EXPR_STRING)
    return typer_boolean(typer, expr->kind != EXPR_NIL, expr->at);
  expr = typer_value(typer, expr);
  typer->instance->branches |= expr->kind != EXPR_NUMBER;
  if (expr_failed(expr) || expr->type == &type_bool || expr->type == &type_never || expr_is_unknown(expr))
    return typer_as(typer, expr, &type_bool, "a condition");
  return typer_reject(typer, expr->at,
                      expr->type->lane ? "vectors compare lane by lane: test one lane, as in (a < b)[0]"
                                       : "in Lua even 0 is true, so compare it, as in `x ~= 0`",
                      "a condition is a bool, not %s", typer_describe(typer, expr));
}

/* `c and a` is open while it waits for its `or b`: an EXPR_SELECT that lacks its last operand, or whose last is open.
 */
static const Expr *open_select(Typer *typer, const Expr *condition, const Expr *then, const Expr *rest,
                               const char *at) {
  Expr *open = typer_make(typer, EXPR_SELECT, NULL, at, condition, then);
  if (rest)
    typer_add_operand(typer, open, rest);
  return expr_failed(open) ? typer_failed(typer) : open;
}

static bool is_open(const Expr *expr) { return expr->kind == EXPR_SELECT && !expr->type; }

static const Expr *extend(Typer *typer, const Expr *open, const Expr *last) {
  const Expr *const *parts = open->operands.items;
  const Expr *rest = open->operands.count > 2 ? extend(typer, parts[2], last) : last;
  return (is_open(rest) ? open_select : typer_select)(typer, parts[0], parts[1], rest, open->at);
}

static const Expr *closed(Typer *typer, const Expr *expr) {
  if (!is_open(expr))
    return expr;
  const Expr *right = expr->operands.items[1];
  if (expr->operands.count == 2 && (expr_is_unknown(right) || right->type == &type_never))
    return extend(typer, expr, typer_boolean(typer, false, expr->at));
  return typer_reject(typer, expr->at, "write `c and a or b`, or make both operands bools",
                      "`and` needs a bool on its right, not %s, unless an `or` follows", typer_describe(typer, right));
}

const Expr *typer_expr(Typer *typer, const Node *node) { return closed(typer, typer_operand(typer, node)); }

static const Expr *chosen(Typer *typer, const Expr *expr) {
  Expr *copy = typer_copy(typer, expr, expr->at);
  copy->chosen = true;
  return copy;
}

static const Expr *conjunction(Typer *typer, const Node *node) {
  const Expr *left = typer_expr(typer, node->a);
  const Expr *condition = typer_condition(typer, left);
  if (condition->kind == EXPR_NUMBER && !condition->bits)
    return left;
  const Expr *right = typer_operand(typer, node->b);
  if (is_open(right) && right->operands.count == 2) { /* `c and (d and a)` is `(c and d) and a` */
    const Expr *both =
        typer_select(typer, condition, right->operands.items[0], typer_boolean(typer, false, node->at), node->at);
    return open_select(typer, both, right->operands.items[1], NULL, node->at);
  }
  right = closed(typer, right);
  if (condition->kind == EXPR_NUMBER)
    return chosen(typer, right);
  if (right->type == &type_bool)
    return typer_select(typer, condition, right, typer_boolean(typer, false, node->at), node->at);
  return open_select(typer, condition, right, NULL, node->at);
}

static const Expr *disjunction(Typer *typer, const Node *node) {
  const Expr *left = typer_operand(typer, node->a);
  if (is_open(left)) {
    const Expr *right = typer_operand(typer, node->b);
    const bool known_false =
        right->kind == EXPR_NIL || (right->type == &type_bool && right->kind == EXPR_NUMBER && !right->bits);
    /* In `c and a or KNOWN_FALSE and b or d`, the middle drops out. */
    if (known_false && node->b->kind == NODE_BINARY)
      return left;
    return right->chosen ? chosen(typer, extend(typer, left, right)) : extend(typer, left, right);
  }
  if (left->type != &type_bool && left->kind != EXPR_NIL && (left->chosen || typer_is_static(left)))
    return left;
  const Expr *condition = typer_condition(typer, left);
  if (condition->kind == EXPR_NUMBER)
    return condition->bits ? left : typer_operand(typer, node->b);
  const Expr *right = typer_as(typer, typer_expr(typer, node->b), condition->type, "the right side of this `or`");
  return typer_select(typer, condition, typer_boolean(typer, true, node->at), right, node->at);
}

static const Expr *concatenate(Typer *typer, const Expr *a, const Expr *b, const char *at) {
  const Expr *parts[] = {a, b};
  for (size_t i = 0; i < 2; i++)
    if (expr_failed(parts[i]))
      return typer_failed(typer);
  const int top = lua_gettop(typer->L);
  for (size_t i = 0; i < 2; i++) {
    const Type *type = typer_handle(typer, parts[i], HANDLE_TYPE);
    const Literal *literal = expr_is_literal(parts[i]) ? &parts[i]->literal : NULL;
    const char *text = type                                                 ? type->name
                       : literal && !literal->is_float && !literal->has_lua ? literal_text(literal, typer->arena)
                                                                            : NULL;
    if (!typer_push(typer, text ? typer_string(typer, text, at) : parts[i]) || !lua_isstring(typer->L, -1) ||
        lua_rawlen(typer->L, -1) > LONGEST_STRING) {
      lua_settop(typer->L, top);
      return typer_unsupported(typer, at, "build a string at run time",
                               "`..` joins constant strings and numbers alone");
    }
  }
  lua_concat(typer->L, 2);
  return typer_pop(typer, at);
}

static bool has_metamethod(lua_State *L, int index, const char *event) {
  const bool has = lua_istable(L, index) && luaL_getmetafield(L, index, event) != LUA_TNIL;
  lua_pop(L, has);
  return has;
}

/* Types, tables, strings and nil compare as they do in Lua. */
static const Expr *compare_constants(Typer *typer, const Expr *a, const Expr *b, bool equal, const char *at) {
  const int top = lua_gettop(typer->L);
  const bool numbers = a->kind == EXPR_NUMBER && b->kind == EXPR_NUMBER && a->type != &type_bool;
  const bool known = !numbers && typer_push(typer, a) && typer_push(typer, b);
  const Expr *result = known ? typer_boolean(typer, lua_rawequal(typer->L, -1, -2) == equal, at) : NULL;
  if (known && lua_type(typer->L, -1) == lua_type(typer->L, -2) &&
      (has_metamethod(typer->L, -1, "__eq") || has_metamethod(typer->L, -2, "__eq")))
    result = typer_metamethod(typer, "__eq", at);
  lua_settop(typer->L, top);
  return result;
}

static const Expr *length(Typer *typer, const Expr *operand, const char *at) {
  if (expr_failed(operand))
    return operand;
  const ConstantTable *table = typer_handle(typer, operand, HANDLE_TABLE);
  if (table)
    return typer_literal(typer, literal_integer(false, table->length), NULL, at);
  lua_State *L = typer->L;
  if (!typer_push(typer, operand))
    lua_pushnil(L);
  const bool has_length = lua_type(L, -1) == LUA_TSTRING || lua_istable(L, -1);
  const bool computes = has_metamethod(L, -1, "__len");
  const Uint128 count = lua_rawlen(L, -1);
  lua_pop(L, 1);
  if (!has_length)
    return typer_reject(typer, at, "pass the length as an argument", "`#` takes a constant table or string, not %s",
                        typer_describe(typer, operand));
  return computes ? typer_metamethod(typer, "__len", at)
                  : typer_literal(typer, literal_integer(false, count), NULL, at);
}

const Expr *typer_operator(Typer *typer, const Node *node) {
  const char *name = node->text;
  if (string_equal(name, "and") || string_equal(name, "or"))
    return name[0] == 'a' ? conjunction(typer, node) : disjunction(typer, node);
  const Expr *operands[2] = {typer_expr(typer, node->a)};
  if (string_equal(name, "not"))
    return typer_not(typer, typer_condition(typer, operands[0]), node->at);
  if (string_equal(name, "#"))
    return length(typer, operands[0], node->at);
  const size_t arity = node->b ? 2 : 1;
  operands[1] = node->b ? typer_expr(typer, node->b) : operands[0];
  if (string_equal(name, ".."))
    return concatenate(typer, operands[0], operands[1], node->at);
  const Op op = op_spelled(name, arity);
  /* A helper asks this of an optional parameter. Of a pointer it would read as a test for null, which it is not. */
  if ((op == OP_EQ || op == OP_NE) && node->b->kind == NODE_NIL && operands[0]->kind == EXPR_LOCAL &&
      !operands[0]->type->element && typer->instance->caller)
    return typer_boolean(typer, op == OP_NE, node->at);
  const Expr *known =
      op == OP_EQ || op == OP_NE ? compare_constants(typer, operands[0], operands[1], op == OP_EQ, node->at) : NULL;
  return known ? known : typer_op(typer, op, (Exprs){operands, arity, 2}, node->at);
}
