/* Blocks, `if` and `return`. What cannot be reached is not typed, so that a generic body may return early for the types
 * that the rest does not suit. */
#include "body/typer.h"

void typer_emit(Typer *typer, Stmt stmt) { PUSH(typer->arena, *typer->instance->block, stmt); }

void typer_evaluate(Typer *typer, const Expr *expr) {
  if (expr_failed(expr))
    typer_failed(typer);
  else if (!typer_is_static(expr))
    typer_emit(typer, (Stmt){.kind = STMT_EVALUATE, .value = expr->loose ? typer_firm(typer, expr) : expr});
  if (expr->type == &type_never)
    typer->instance->flow.reachable = false;
}

Flow flow_join(Flow a, Flow b) {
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
  instance->flow = flow_join(after_then, instance->flow);
  instance->block = outer;
  if (!known)
    typer_emit(typer, stmt);
  typer->depth--;
}

static void return_statement(Typer *typer, const Node *node) {
  Instance *instance = typer->instance;
  Exprs *values = NEW(typer->arena, Exprs);
  *values = typer_exprs(typer, node->list);
  if (values->count == 1 && (!values->items[0]->type || values->items[0]->type == &type_never)) {
    typer_evaluate(typer, values->items[0]);
    values->count = 0;
  }
  if (instance->flow.reachable) {
    PUSH(typer->arena, instance->returns, {values, node->at});
    typer_emit(typer, (Stmt){.kind = STMT_RETURN, .results = values});
  }
  instance->flow.reachable = false;
}

static void statement(Typer *typer, const Node *node) {
  Exprs constants = {0};
  typer->instance->may_hint &= node->kind == NODE_CALL;
  switch (node->kind) {
  case NODE_BLOCK:
    typer_statements(typer, node);
    break;
  case NODE_LOCAL:
    typer_declaration(typer, node);
    break;
  case NODE_ASSIGN:
    typer_assignment(typer, node);
    break;
  case NODE_IF:
    if_clauses(typer, node, 0);
    break;
  case NODE_WHILE:
  case NODE_REPEAT:
    typer_conditional_loop(typer, node);
    break;
  case NODE_FOR:
    typer_for(typer, node);
    break;
  case NODE_BREAK:
    typer_break(typer);
    break;
  case NODE_RETURN:
    return_statement(typer, node);
    break;
  case NODE_CALL: {
    const Expr *call = typer_call(typer, node, &constants);
    typer->instance->may_hint &= call->kind == EXPR_INVARIANT;
    typer_evaluate(typer, call);
    break;
  }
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
