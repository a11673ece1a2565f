/* Locals and assignment. A local that never changes is only a name for its value, where that cannot be noticed. */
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

const Expr *typer_keep(Typer *typer, const char *name, const Expr *value) {
  if (expr_failed(value) || value->type == &type_never) {
    typer_evaluate(typer, value);
    return value;
  }
  Local *local = typer_local(typer, name, value->type);
  local->guess = value->guess;
  typer_evaluate(typer, typer_bind(typer, local, value));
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
    return typer_keep(typer, NULL, expr);
  Expr *copy = typer_copy(typer, expr, expr->at);
  copy->operands = (Exprs){0};
  copy->effects = false;
  EACH (operand, expr->operands)
    typer_add_operand(typer, copy, keep_firm_parts(typer, *operand));
  return copy;
}

/* A local that never changes stays as loose as its value: `local sign = x < 0 and -1 or 1` suits any type. */
void typer_declare(Typer *typer, const Variable *variable, const Expr *value) {
  Binding *binding = &typer->instance->bindings[variable->index];
  *binding = (Binding){.value = value};
  if (!variable->assigned && typer_is_static(value))
    return;
  if (!variable->assigned && value->loose && loose_size(value, true) < LARGEST_LOOSE_LOCAL) {
    binding->value = keep_firm_parts(typer, value);
    return;
  }
  binding->value = typer_keep(typer, variable->name, typer_default(typer, value, variable->at, variable->name));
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

void typer_declaration(Typer *typer, const Node *node) {
  const Exprs values = node->list.count ? values_for(typer, node) : (Exprs){0};
  for (size_t i = 0; i < node->targets.count; i++) {
    const Variable *variable = node->targets.items[i]->variable;
    if (i >= values.count || (values.items[i]->kind == EXPR_NIL && variable->assigned))
      declare_unset(typer, variable);
    else
      typer_declare(typer, variable, values.items[i]);
  }
}

/* What is assigned to: an EXPR_LOCAL, an EXPR_LOAD, or EXPR_EXTRACTs of a local. Its address, or its lane, is evaluated
 * here. */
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
  if (expr_failed(target))
    return target;
  if (root->kind == EXPR_LOCAL && root->local->name)
    return target->operands.count < 2
               ? target
               : typer_make(typer, EXPR_EXTRACT, target->type, node->at, target->operands.items[0],
                            typer_keep(typer, NULL, target->operands.items[1]));
  if (target->kind != EXPR_LOAD)
    return typer_unsupported(typer, node->at, "change a constant", "assign to a local, or through a pointer");
  const Expr *address = target->operands.items[0];
  if (address->type->space == SPACE_CONSTANT)
    return typer_reject(typer, node->at, "write to memory in another address space",
                        "constant memory cannot be written");
  return alone ? target : typer_make(typer, EXPR_LOAD, target->type, node->at, typer_keep(typer, NULL, address), NULL);
}

void typer_store(Typer *typer, const Expr *target, const Expr *value) {
  if (target->kind == EXPR_EXTRACT) {
    const Expr *whole = target->operands.items[0];
    Expr *changed = typer_make(typer, EXPR_INSERT, whole->type, target->at, whole, value);
    changed->index = target->index;
    if (whole->type->lane)
      typer_add_operand(typer, changed, target->operands.items[1]);
    typer_store(typer, whole, changed);
  } else if (target->kind == EXPR_LOAD) {
    typer_evaluate(typer, typer_make(typer, EXPR_STORE, NULL, target->at, target->operands.items[0], value));
  } else if (target->kind == EXPR_LOCAL) {
    typer_evaluate(typer, typer_bind(typer, target->local, value));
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

void typer_assignment(Typer *typer, const Node *node) {
  const size_t count = node->targets.count;
  Exprs targets = {0};
  EACH (target, node->targets)
    PUSH(typer->arena, targets, target_of(typer, *target, count == 1));
  const Exprs values = values_for(typer, node);
  for (size_t i = 0; i < count; i++) {
    const Node *name = node->targets.items[i];
    if (values.items[i]->type == &type_never) {
      typer_evaluate(typer, values.items[i]);
      return;
    }
    if (!targets.items[i])
      targets.items[i] = first_assignment(typer, name->variable, values.items[i]);
    const Expr *value = assigned_value(typer, name, targets.items[i], values.items[i]);
    values.items[i] = count == 1 ? value : typer_keep(typer, NULL, value);
  }
  for (size_t i = count; i-- > 0;) { /* Lua assigns from right to left */
    typer_store(typer, targets.items[i], values.items[i]);
    if (node->targets.items[i]->variable)
      typer->instance->flow.unset &= ~typer->instance->bindings[node->targets.items[i]->variable->index].unset_bit;
  }
}
