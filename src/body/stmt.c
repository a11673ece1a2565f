/* Statements. Every loop becomes STMT_LOOP with breaks. What cannot be reached is not typed, so that a generic body may
 * return early for the types that the rest does not suit. */
#include "body/typer.h"

enum { MOST_UNSET = 64, LARGEST_LOOSE_LOCAL = 32 };

Local *typer_local(Typer *typer, const char *name, const Type *type) {
  Function *function = typer->instance->function;
  Local *local = NEW(typer->arena, Local);
  *local = (Local){name, type, function->locals.count, NULL};
  PUSH(typer->arena, function->locals, local);
  return local;
}

const Expr *typer_read(Typer *typer, const Local *local, const char *at) {
  Expr *expr = typer_make(typer, EXPR_LOCAL, local->type, at, NULL, NULL);
  expr->local = local;
  expr->guess = local->guess;
  return expr;
}

const Expr *typer_bind(Typer *typer, const Local *local, const Expr *value) {
  Expr *expr = typer_make(typer, EXPR_BIND, local->type, value->at, value, NULL);
  expr->local = local;
  return expr;
}

static void emit(Typer *typer, Stmt stmt) { PUSH(typer->arena, *typer->instance->block, stmt); }

static void evaluate(Typer *typer, const Expr *expr) {
  if (expr_failed(expr))
    typer_failed(typer);
  else if (!typer_is_static(expr))
    emit(typer, (Stmt){.kind = STMT_EVALUATE, .value = expr->loose ? typer_firm(typer, expr) : expr});
  if (expr->type == &type_never)
    typer->instance->flow.reachable = false;
}

/* Evaluates a firm value now, into a new local, and gives an expression that reads it. */
static const Expr *keep(Typer *typer, const char *name, const Expr *value) {
  if (expr_failed(value) || value->type == &type_never) {
    evaluate(typer, value);
    return value;
  }
  Local *local = typer_local(typer, name, value->type);
  local->guess = value->guess;
  evaluate(typer, typer_bind(typer, local, value));
  return typer_read(typer, local, value->at);
}

/* The number of loose nodes, or too many if keeping its firm parts early could be noticed. */
static size_t loose_size(const Expr *expr, bool always_evaluated) {
  if (!expr->loose)
    return expr->effects && !always_evaluated ? LARGEST_LOOSE_LOCAL : 0;
  size_t size = expr->kind == EXPR_CALL || (expr->kind == EXPR_OP && expr->effects) ? LARGEST_LOOSE_LOCAL : 1;
  for (size_t i = 0; i < expr->operands.count && size < LARGEST_LOOSE_LOCAL; i++)
    size += loose_size(expr->operands.items[i], always_evaluated && (expr->kind != EXPR_SELECT || i == 0));
  return size;
}

static const Expr *keep_firm_parts(Typer *typer, const Expr *expr) {
  if (!expr->loose)
    return keep(typer, NULL, expr);
  Expr *copy = typer_copy(typer, expr, expr->at);
  copy->operands = (Exprs){0};
  copy->effects = false;
  EACH (operand, expr->operands)
    typer_add_operand(typer, copy, keep_firm_parts(typer, *operand));
  return copy;
}

/* A local that never changes stays as loose as its value: `local sign = x < 0 and -1 or 1` suits any type. */
static void declare(Typer *typer, const Variable *variable, const Expr *value) {
  Binding *binding = &typer->instance->bindings[variable->index];
  *binding = (Binding){.value = value};
  if (!variable->assigned && typer_is_static(value))
    return;
  if (!variable->assigned && value->loose && loose_size(value, true) < LARGEST_LOOSE_LOCAL) {
    binding->value = keep_firm_parts(typer, value);
    return;
  }
  binding->value = keep(typer, variable->name, typer_default(typer, value, variable->at, variable->name));
}

static void declare_unset(Typer *typer, const Variable *variable) {
  Instance *instance = typer->instance;
  Binding *binding = &instance->bindings[variable->index];
  const uint64_t bit = binding->unset_bit; /* from an earlier turn of an unrolled loop */
  *binding = (Binding){0};
  if (!bit && instance->unset_count == MOST_UNSET) {
    binding->value =
        typer_reject(typer, variable->at, "give it a first value", "too many locals start without a value");
    return;
  }
  binding->unset_bit = bit ? bit : (uint64_t)1 << instance->unset_count++;
  instance->flow.unset |= binding->unset_bit;
}

/* The values for a list of targets. Extra results of a last call are dropped, as in Lua; too few is an error. */
static Exprs values_for(Typer *typer, const Node *node) {
  Exprs values = typer_exprs(typer, node->list);
  const size_t wanted = node->targets.count;
  const Expr *last = values.items[values.count - 1];
  if ((values.count < wanted || node->list.count > wanted) && !expr_failed(last) && last->type != &type_never)
    last = typer_reject(typer, node->at, "give one value for each name", "this gives %zu value%s to %zu name%s",
                        values.count, values.count == 1 ? "" : "s", wanted, wanted == 1 ? "" : "s");
  while (values.count < wanted)
    PUSH(typer->arena, values, last);
  return values;
}

static void local_statement(Typer *typer, const Node *node) {
  const Exprs values = node->list.count ? values_for(typer, node) : (Exprs){0};
  for (size_t i = 0; i < node->targets.count; i++) {
    const Variable *variable = node->targets.items[i]->variable;
    if (i >= values.count || (values.items[i]->kind == EXPR_NIL && variable->assigned))
      declare_unset(typer, variable);
    else
      declare(typer, variable, values.items[i]);
  }
}

/* What is assigned to: an EXPR_LOCAL, an EXPR_LOAD, or EXPR_EXTRACTs of a local. Its address is evaluated here. */
static const Expr *target_of(Typer *typer, const Node *node, bool alone) {
  if (node->kind == NODE_NAME && !node->variable)
    return typer_unsupported(typer, node->at,
                             arena_printf(typer->arena, "assign to `%s`, which is not its own local", node->text),
                             "upvalues and globals are constants; declare a `local` in the body");
  if (node->kind == NODE_NAME)
    return typer->instance->bindings[node->variable->index].value;
  const Expr *target = typer_expr(typer, node);
  const Expr *root = target;
  while (root->kind == EXPR_EXTRACT)
    root = root->operands.items[0];
  if (expr_failed(target) || (root->kind == EXPR_LOCAL && root->local->name))
    return target;
  if (target->kind != EXPR_LOAD)
    return typer_unsupported(typer, node->at, "change a constant", "assign to a local, or through a pointer");
  const Expr *address = target->operands.items[0];
  if (address->type->space == SPACE_CONSTANT)
    return typer_reject(typer, node->at, "write to memory in another address space",
                        "constant memory cannot be written");
  return alone ? target : typer_make(typer, EXPR_LOAD, target->type, node->at, keep(typer, NULL, address), NULL);
}

static void store(Typer *typer, const Expr *target, const Expr *value) {
  if (target->kind == EXPR_EXTRACT) {
    const Expr *whole = target->operands.items[0];
    Expr *changed = typer_make(typer, EXPR_INSERT, whole->type, target->at, whole, value);
    changed->index = target->index;
    store(typer, whole, changed);
  } else if (target->kind == EXPR_LOAD) {
    evaluate(typer, typer_make(typer, EXPR_STORE, NULL, target->at, target->operands.items[0], value));
  } else if (target->kind == EXPR_LOCAL) {
    evaluate(typer, typer_bind(typer, target->local, value));
  }
}

/* A local that was declared without a value takes the type of its first one. */
static const Expr *first_assignment(Typer *typer, const Variable *variable, const Expr *value) {
  Binding *binding = &typer->instance->bindings[variable->index];
  if (binding->value)
    return binding->value;
  value = typer_default(typer, value, variable->at, variable->name);
  if (expr_failed(value))
    return binding->value = value;
  Local *local = typer_local(typer, variable->name, value->type);
  local->guess = value->guess;
  return binding->value = typer_read(typer, local, variable->at);
}

static const Expr *assigned_value(Typer *typer, const Node *name, const Expr *target, const Expr *value) {
  if (value->type && !value->loose && !expr_is_undecided(value))
    typer_meet(typer, typer_copy(typer, target, name->at), value->type);
  if (target->guess && value->guess == target->guess && value->type->kind == TYPE_INT)
    target->guess->counts = true;
  const char *role = name->variable ? arena_printf(typer->arena, "the new value of `%s`", name->text) : "this value";
  return typer_like(typer, value, target, role);
}

static void assignment(Typer *typer, const Node *node) {
  const size_t count = node->targets.count;
  Exprs targets = {0};
  EACH (target, node->targets)
    PUSH(typer->arena, targets, target_of(typer, *target, count == 1));
  const Exprs values = values_for(typer, node);
  for (size_t i = 0; i < count; i++) {
    const Node *name = node->targets.items[i];
    if (values.items[i]->type == &type_never) {
      evaluate(typer, values.items[i]);
      return;
    }
    if (!targets.items[i])
      targets.items[i] = first_assignment(typer, name->variable, values.items[i]);
    const Expr *value = assigned_value(typer, name, targets.items[i], values.items[i]);
    values.items[i] = count == 1 ? value : keep(typer, NULL, value);
  }
  for (size_t i = count; i-- > 0;) { /* Lua assigns from right to left */
    store(typer, targets.items[i], values.items[i]);
    if (node->targets.items[i]->variable)
      typer->instance->flow.unset &= ~typer->instance->bindings[node->targets.items[i]->variable->index].unset_bit;
  }
}

static Flow join(Flow a, Flow b) {
  if (!a.reachable || !b.reachable)
    return a.reachable ? a : b;
  return (Flow){true, a.unset | b.unset};
}

/* The clauses of an `if` from `first` on. */
static void if_clauses(Typer *typer, const Node *node, size_t first) {
  Instance *instance = typer->instance;
  if (first == node->list.count) {
    if (node->b)
      typer_statements(typer, node->b);
    return;
  }
  if (!typer_descend(typer, node->list.items[first]->at))
    return;
  Stmt stmt = {.kind = STMT_IF, .value = typer_condition(typer, typer_expr(typer, node->list.items[first]))};
  const bool known = stmt.value->kind == EXPR_NUMBER;
  Block *outer = instance->block;
  const Flow before = instance->flow;
  Flow after_then = {0};
  if (!known || stmt.value->bits) {
    instance->block = known ? outer : &stmt.body;
    typer_statements(typer, node->list.items[first + 1]);
    after_then = instance->flow;
    instance->flow.reachable = false;
  }
  if (!known || !stmt.value->bits) {
    instance->block = known ? outer : &stmt.otherwise;
    instance->flow = before;
    if_clauses(typer, node, first + 2);
  }
  instance->flow = join(after_then, instance->flow);
  instance->block = outer;
  if (!known)
    emit(typer, stmt);
  typer->depth--;
}

static void leave_loop(Typer *typer) {
  Instance *instance = typer->instance;
  emit(typer, (Stmt){.kind = STMT_BREAK});
  *instance->after_loop = join(*instance->after_loop, instance->flow);
  instance->flow.reachable = false;
}

static void leave_loop_if(Typer *typer, const Expr *condition) {
  Instance *instance = typer->instance;
  if (!instance->flow.reachable || condition->kind == EXPR_NUMBER) {
    if (instance->flow.reachable && condition->bits)
      leave_loop(typer);
    return;
  }
  Stmt stmt = {.kind = STMT_IF, .value = condition};
  PUSH(typer->arena, stmt.body, {.kind = STMT_BREAK});
  emit(typer, stmt);
  *instance->after_loop = join(*instance->after_loop, instance->flow);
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
  emit(typer, loop->stmt);
}

static void conditional_loop(Typer *typer, const Node *node) {
  Loop loop;
  begin_loop(typer, &loop);
  if (node->kind == NODE_WHILE)
    leave_loop_if(typer, typer_not(typer, typer_condition(typer, typer_expr(typer, node->a)), node->at));
  typer_statements(typer, node->b);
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
  emit(typer, stmt);
}

typedef struct {
  const Expr *counter, *limit;
  const Expr *rising; /* a bool */
  const Expr *stride; /* the step's magnitude; unsigned, for integers */
  Guess *guess;       /* behind the counter's type; the parts above do without, as their uses say nothing */
} Range;

static const Expr *keep_bound(Typer *typer, const Expr *bound, const Expr *leader, const char *role) {
  return keep(typer, NULL, typer_guessed(typer, typer_like(typer, bound, leader, role), NULL));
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
      (Binding){.value = keep(typer, node->variable->name, typer_guessed(typer, range.counter, range.guess))};
  typer_statements(typer, node->b);
  if (type->kind == TYPE_INT)
    leave_loop_if(typer, is_last_turn(typer, &range, at));
  if (type != &type_error)
    store(typer, range.counter,
          either_way(typer, &range, OP_ADD, OP_SUB, typer_convert(typer, range.stride, type, at), at));
  if (type->kind != TYPE_INT)
    leave_loop_if(typer, typer_not(typer, either_way(typer, &range, OP_LE, OP_GE, range.limit, at), at));
  end_loop(typer, &loop);
  if (typer->instance->flow.reachable)
    leave_loop(typer);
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
    declare(typer, node->variable,
            typer_literal(typer, literal_integer(i < 0, (Uint128)(i < 0 ? -i : i)), NULL, node->at));
    typer_statements(typer, node->b);
    if (typer->diags->errors > errors)
      break;
  }
  if (flow->reachable)
    leave_loop(typer);
  end_loop(typer, &once);
}

static void for_statement(Typer *typer, const Node *node) {
  const Expr *parts[3];
  bool constant = true;
  for (size_t i = 0; i < 3; i++) {
    parts[i] = i < node->list.count ? typer_value(typer, typer_expr(typer, node->list.items[i]))
                                    : small_literal(typer, 1, node->at);
    constant &= parts[i]->kind == EXPR_NUMBER && parts[i]->loose && parts[i]->literal.has_lua;
  }
  if (constant && parts[2]->literal.lua && typer_guess(typer, typer->instance, node->variable->at, 0)->indexes)
    unrolled_loop(typer, node, parts[0]->literal.lua, parts[1]->literal.lua, parts[2]->literal.lua);
  else
    counted_loop(typer, node, parts);
}

static void return_statement(Typer *typer, const Node *node) {
  Instance *instance = typer->instance;
  Exprs *values = NEW(typer->arena, Exprs);
  *values = typer_exprs(typer, node->list);
  if (values->count == 1 && (!values->items[0]->type || values->items[0]->type == &type_never)) {
    evaluate(typer, values->items[0]);
    values->count = 0;
  }
  if (instance->flow.reachable) {
    PUSH(typer->arena, instance->returns, {values, node->at});
    emit(typer, (Stmt){.kind = STMT_RETURN, .results = values});
  }
  instance->flow.reachable = false;
}

static void statement(Typer *typer, const Node *node) {
  Exprs constants = {0};
  switch (node->kind) {
  case NODE_BLOCK:
    typer_statements(typer, node);
    break;
  case NODE_LOCAL:
    local_statement(typer, node);
    break;
  case NODE_ASSIGN:
    assignment(typer, node);
    break;
  case NODE_IF:
    if_clauses(typer, node, 0);
    break;
  case NODE_WHILE:
  case NODE_REPEAT:
    conditional_loop(typer, node);
    break;
  case NODE_FOR:
    for_statement(typer, node);
    break;
  case NODE_BREAK:
    leave_loop(typer);
    break;
  case NODE_RETURN:
    return_statement(typer, node);
    break;
  case NODE_CALL:
    evaluate(typer, typer_call(typer, node, &constants));
    break;
  default:
    typer_unsupported(typer, node->at, node->text, node->help);
  }
}

void typer_statements(Typer *typer, const Node *block) {
  if (!typer_descend(typer, block->at))
    return;
  for (size_t i = 0; i < block->list.count && typer->instance->flow.reachable && !typer->exhausted; i++)
    statement(typer, block->list.items[i]);
  typer->depth--;
}
