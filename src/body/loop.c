/* Loops. Each becomes a STMT_LOOP with breaks. */
#include "body/typer.h"

void typer_break(Typer *typer) {
  Instance *instance = typer->instance;
  typer_emit(typer, (Stmt){.kind = STMT_BREAK});
  *instance->after_loop = flow_join(*instance->after_loop, instance->flow);
  instance->flow.reachable = false;
}

static void leave_loop_if(Typer *typer, const Expr *condition) {
  Instance *instance = typer->instance;
  if (!instance->flow.reachable || condition->kind == EXPR_NUMBER) {
    if (instance->flow.reachable && condition->bits)
      typer_break(typer);
    return;
  }
  Stmt stmt = {.kind = STMT_IF, .value = condition};
  PUSH(typer->arena, stmt.body, {.kind = STMT_BREAK});
  typer_emit(typer, stmt);
  *instance->after_loop = flow_join(*instance->after_loop, instance->flow);
}

typedef struct {
  Stmt stmt;
  Flow after;
  Block *outer_block;
  Flow *outer_after;
} Loop;

static void begin_loop(Typer *typer, Loop *loop) {
  Instance *instance = typer->instance;
  *loop = (Loop){.stmt.kind = STMT_LOOP, .outer_block = instance->block, .outer_after = instance->after_loop};
  instance->block = &loop->stmt.body;
  instance->after_loop = &loop->after;
}

static void end_loop(Typer *typer, const Loop *loop) {
  Instance *instance = typer->instance;
  instance->block = loop->outer_block;
  instance->after_loop = loop->outer_after;
  instance->flow = loop->after;
  typer_emit(typer, loop->stmt);
}

static void loop_body(Typer *typer, const Node *body) {
  typer->instance->may_hint = true;
  typer_statements(typer, body);
  typer->instance->may_hint = false;
}

void typer_conditional_loop(Typer *typer, const Node *node) {
  Loop loop;
  begin_loop(typer, &loop);
  if (node->kind == NODE_WHILE)
    leave_loop_if(typer, typer_not(typer, typer_condition(typer, typer_expr(typer, node->a)), node->at));
  loop_body(typer, node->b);
  if (node->kind == NODE_REPEAT && typer->instance->flow.reachable)
    leave_loop_if(typer, typer_condition(typer, typer_expr(typer, node->a)));
  end_loop(typer, &loop);
}

static const Expr *small_literal(Typer *typer, unsigned value, const char *at) {
  return typer_literal(typer, literal_integer(false, value), NULL, at);
}

static void throw_if_zero(Typer *typer, const Expr *step) {
  const Expr *zero = typer_op2(typer, OP_EQ, step, small_literal(typer, 0, step->at), step->at);
  if (zero->kind == EXPR_NUMBER && zero->bits)
    typer_reject(typer, step->at, "give a step above or below zero", "the step of a `for` is zero");
  if (zero->kind == EXPR_NUMBER)
    return;
  Expr *throw = typer_make(typer, EXPR_THROW, &type_never, step->at, NULL, NULL);
  throw->text = "ArgumentError";
  throw->reason = "'for' step is zero";
  Stmt stmt = {.kind = STMT_IF, .value = zero};
  PUSH(typer->arena, stmt.body, {.kind = STMT_EVALUATE, .value = throw});
  typer_emit(typer, stmt);
}

typedef struct {
  const Expr *counter, *limit;
  const Expr *rising; /* a bool */
  const Expr *stride; /* the step's magnitude; unsigned, for integers */
  Guess *guess;       /* behind the counter's type; the parts above do without, as their uses say nothing */
} Range;

static const Expr *keep_bound(Typer *typer, const Expr *bound, const Expr *leader, const char *role) {
  return typer_keep(typer, NULL, typer_guessed(typer, typer_like(typer, bound, leader, role), NULL));
}

static Range read_range(Typer *typer, const Node *node, const Expr *parts[3]) {
  const char *at = node->at;
  const Variable *variable = node->variable;
  const Expr *leader = typer_default(typer, typer_leader((Exprs){parts, 3, 3}), variable->at, variable->name);
  if (!type_is_number(leader->type) && !expr_failed(leader))
    leader =
        typer_reject(typer, at, "count with integers or floats", "a `for` cannot count with %s", leader->type->name);
  const Type *type = leader->type;
  Range range = {.counter = keep_bound(typer, parts[0], leader, "the start of this `for`"), .guess = leader->guess};
  range.limit = keep_bound(typer, parts[1], leader, "the limit of this `for`");
  if (range.guess)
    range.guess->counts |= type->kind == TYPE_INT;
  /* A literal step stays loose, so an unsigned loop can count down. */
  const Expr *step = typer_is_static(parts[2]) ? parts[2] : keep_bound(typer, parts[2], leader, "this step");
  throw_if_zero(typer, step);
  range.rising = typer_op2(typer, OP_GT, step, small_literal(typer, 0, at), at);
  range.stride = typer_select(typer, range.rising, step, typer_op(typer, OP_NEGATE, (Exprs){&step, 1, 1}, at), at);
  const Type *stride_type = type->kind == TYPE_INT ? type_integer(type->bits, false) : type;
  range.stride = range.stride->loose || type == &type_error ? typer_as(typer, range.stride, stride_type, "this step")
                                                            : typer_convert(typer, range.stride, stride_type, at);
  return range;
}

static const Expr *either_way(Typer *typer, const Range *range, Op rising, Op falling, const Expr *operand,
                              const char *at) {
  return typer_select(typer, range->rising, typer_op2(typer, rising, range->counter, operand, at),
                      typer_op2(typer, falling, range->counter, operand, at), at);
}

/* As in Lua, an integer loop ends by the distance that is left, so its counter never wraps; and a float loop whose
 * bounds do not compare runs once. */
static const Expr *is_last_turn(Typer *typer, const Range *range, const char *at) {
  const Expr *ahead = typer_op2(typer, OP_SUB, range->limit, range->counter, at);
  const Expr *behind = typer_op2(typer, OP_SUB, range->counter, range->limit, at);
  const Expr *distance = typer_select(typer, range->rising, ahead, behind, at);
  return typer_op2(typer, OP_LT, typer_convert(typer, distance, range->stride->type, at), range->stride, at);
}

static void counted_loop(Typer *typer, const Node *node, const Expr *parts[3]) {
  const char *at = node->at;
  const Range range = read_range(typer, node, parts);
  const Type *type = range.counter->type;
  Loop once;
  Loop loop;
  begin_loop(typer, &once);
  leave_loop_if(typer, either_way(typer, &range, OP_GT, OP_LT, range.limit, at));
  begin_loop(typer, &loop);
  once.stmt.ends = true;
  loop.stmt.ends = type->kind == TYPE_INT;
  typer->instance->bindings[node->variable->index] =
      (Binding){.value = typer_keep(typer, node->variable->name, typer_guessed(typer, range.counter, range.guess))};
  loop_body(typer, node->b);
  if (type->kind == TYPE_INT)
    leave_loop_if(typer, is_last_turn(typer, &range, at));
  if (type != &type_error)
    typer_store(typer, range.counter,
                either_way(typer, &range, OP_ADD, OP_SUB, typer_convert(typer, range.stride, type, at), at));
  if (type->kind != TYPE_INT)
    leave_loop_if(typer, typer_not(typer, either_way(typer, &range, OP_LE, OP_GE, range.limit, at), at));
  end_loop(typer, &loop);
  if (typer->instance->flow.reachable)
    typer_break(typer);
  end_loop(typer, &once);
}

/* Each turn has a constant for its counter. The loop around them is there for `break`. */
static void unrolled_loop(Typer *typer, const Node *node, int64_t start, int64_t limit, int64_t step) {
  const Flow *flow = &typer->instance->flow;
  Loop once;
  begin_loop(typer, &once);
  once.stmt.ends = true;
  for (Int128 i = start; (step > 0 ? i <= limit : i >= limit) && flow->reachable && !typer->exhausted; i += step) {
    const size_t errors = typer->diags->errors;
    typer_declare(typer, node->variable,
                  typer_literal(typer, literal_integer(i < 0, (Uint128)(i < 0 ? -i : i)), NULL, node->at));
    loop_body(typer, node->b);
    if (typer->diags->errors > errors)
      break;
  }
  if (flow->reachable)
    typer_break(typer);
  end_loop(typer, &once);
}

void typer_for(Typer *typer, const Node *node) {
  const Expr *parts[3];
  bool constant = true;
  for (size_t i = 0; i < 3; i++) {
    parts[i] = i < node->list.count ? typer_value(typer, typer_expr(typer, node->list.items[i]))
                                    : small_literal(typer, 1, node->at);
    constant &= expr_is_literal(parts[i]) && parts[i]->literal.has_lua;
  }
  if (constant && parts[2]->literal.lua && typer_guess(typer, typer->instance, node->variable->at, 0)->indexes)
    unrolled_loop(typer, node, parts[0]->literal.lua, parts[1]->literal.lua, parts[2]->literal.lua);
  else
    counted_loop(typer, node, parts);
}
