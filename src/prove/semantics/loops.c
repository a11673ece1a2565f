/* Puts a flow in the shape that its users expect. Loops are found as strongly connected components, and those within
 * one by taking its head away, which also serves for irreducible graphs. */
#include "prove/semantics/model.h"

typedef VEC(size_t) Indices;

typedef struct {
  Arena *arena;
  Flow *flow;
  size_t *visit; /* 0 if not seen, SIZE_MAX once placed */
  size_t clock;
  Indices stack;
  Indices reversed;  /* the order, from its end */
  size_t *loop_size; /* for each head */
} Ordering;

static size_t visit(Ordering *order, size_t block);

static void place_loop(Ordering *order, size_t head) {
  const size_t before = order->reversed.count;
  const FlowBlock *block = &order->flow->blocks.items[head];
  for (size_t i = block->successors; i-- > 0;)
    if (!order->visit[block->next[i]])
      visit(order, block->next[i]);
  order->loop_size[head] = order->reversed.count - before + 1;
}

/* Bourdoncle's weak topological order. Gives the earliest unplaced block that this one leads back to. */
static size_t visit(Ordering *order, size_t block) {
  PUSH(order->arena, order->stack, block);
  const size_t own = order->visit[block] = ++order->clock;
  const FlowBlock *from = &order->flow->blocks.items[block];
  size_t earliest = SIZE_MAX;
  for (size_t i = from->successors; i-- > 0;) {
    const size_t next = from->next[i];
    const size_t reached = order->visit[next] ? order->visit[next] : visit(order, next);
    earliest = reached < earliest ? reached : earliest;
  }
  if (earliest < own)
    return earliest;
  while (order->stack.items[--order->stack.count] != block)
    order->visit[order->stack.items[order->stack.count]] = 0;
  order->visit[block] = SIZE_MAX;
  if (earliest == own)
    place_loop(order, block);
  PUSH(order->arena, order->reversed, block);
  return SIZE_MAX;
}

static void order_blocks(Arena *arena, Flow *flow) {
  const size_t all = flow->blocks.count;
  Ordering order = {arena, flow, .visit = NEW_ARRAY(arena, size_t, all), .loop_size = NEW_ARRAY(arena, size_t, all)};
  visit(&order, 0);
  const size_t count = order.reversed.count;
  size_t *place = NEW_ARRAY(arena, size_t, all);
  for (size_t i = 0; i < count; i++)
    place[order.reversed.items[i]] = count - 1 - i;
  FlowBlock *blocks = NEW_ARRAY(arena, FlowBlock, count);
  EACH (old, order.reversed) {
    FlowBlock *block = &blocks[place[*old]];
    *block = flow->blocks.items[*old];
    block->loop_end = order.loop_size[*old] ? place[*old] + order.loop_size[*old] : 0;
    flow->has_loops |= block->loop_end != 0;
    for (size_t i = 0; i < block->successors; i++)
      block->next[i] = place[block->next[i]];
  }
  flow->blocks.items = blocks;
  flow->blocks.count = flow->blocks.capacity = count;
}

/* ---- Registers that are always zero, as most of those for poison are ---- */

static bool may_be_set(const Step *step, const bool *set) {
  const bool a = set[step->in[0]];
  const bool b = set[step->in[1]];
  if (step->kind != STEP_COMPUTE)
    return step->kind == STEP_LOAD || step->kind == STEP_EVENT || step->kind == STEP_ASK || a;
  switch (step->prim.op) {
  case P_AND:
    return a && b;
  case P_OR:
  case P_EXTRACT:
  case P_ZEXT:
    return a || b;
  case P_ITE:
    return (a && b) || set[step->in[2]];
  default:
    return true;
  }
}

static void find_zeros(Arena *arena, Flow *flow) {
  bool *set = NEW_ARRAY(arena, bool, flow->registers.count);
  for (size_t i = 0; i < flow->registers.count; i++)
    set[i] = flow->registers.items[i].value != 0;
  for (const Register *param = flow->params; *param; param++)
    set[*param] = true;
  for (bool changed = true; changed;) {
    changed = false;
    EACH (block, flow->blocks)
      EACH (step, block->steps)
        if (step->out && !set[step->out] && may_be_set(step, set))
          changed = set[step->out] = true;
  }
  for (size_t i = 0; i < flow->registers.count; i++)
    flow->registers.items[i].is_constant |= !set[i];
}

/* ---- Liveness ---- */

typedef struct {
  Arena *arena;
  Flow *flow;
  size_t *stamp; /* a register is live if it has the current one */
  size_t now;
  VEC(Register) met;
} Liveness;

static void use(Liveness *live, Register reg) {
  if (live->flow->registers.items[reg].is_constant || live->stamp[reg] == live->now)
    return;
  live->stamp[reg] = live->now;
  PUSH(live->arena, live->met, reg);
}

static bool is_needed(const Liveness *live, const Step *step) {
  if (step->out && step->kind != STEP_EVENT && step->kind != STEP_ASK)
    return live->stamp[step->out] == live->now;
  const RegisterInfo *condition = &live->flow->registers.items[step->in[0]];
  return (step->kind != STEP_STOP && step->kind != STEP_MARK) || !condition->is_constant || condition->value;
}

static void use_operands(Liveness *live, const Step *step) {
  live->stamp[step->out] = 0;
  for (size_t i = 0; i < COUNT(step->in); i++)
    use(live, step->in[i]);
  if (step->kind == STEP_STOP && step->variant == END_RETURNS)
    EACH (result, live->flow->results) {
      use(live, result->bits);
      use(live, result->poison);
      use(live, result->undef);
    }
}

/* Works back through a block. True if more is live on entry than was known. */
static bool scan(Liveness *live, FlowBlock *block, bool prune) {
  live->now++;
  live->met.count = 0;
  use(live, block->condition);
  for (size_t i = 0; i < block->successors; i++)
    EACH (reg, live->flow->blocks.items[block->next[i]].live)
      use(live, *reg);
  size_t kept = block->steps.count;
  for (size_t i = block->steps.count; i-- > 0;)
    if (is_needed(live, &block->steps.items[i])) {
      use_operands(live, &block->steps.items[i]);
      if (prune)
        block->steps.items[--kept] = block->steps.items[i];
    }
  if (prune && kept) {
    block->steps.items += kept;
    block->steps.capacity = block->steps.count -= kept;
  }
  const size_t before = block->live.count;
  block->live.count = 0;
  EACH (reg, live->met)
    if (live->stamp[*reg] == live->now) {
      live->stamp[*reg] = 0;
      PUSH(live->arena, block->live, *reg);
    }
  return block->live.count != before;
}

static void take_stock(Flow *flow) {
  EACH (block, flow->blocks)
    EACH (step, block->steps) {
      flow->has_memory |= step_uses_memory(step->kind);
      flow->has_choices |= step->kind == STEP_CHOOSE;
      if (step->kind == STEP_STOP && step->variant == END_STUCK && !flow->unmodelled)
        flow->unmodelled = step->note;
    }
}

void loops_order(Arena *arena, Flow *flow) {
  order_blocks(arena, flow);
  find_zeros(arena, flow);
  Liveness live = {arena, flow, .stamp = NEW_ARRAY(arena, size_t, flow->registers.count)};
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = flow->blocks.count; i-- > 0;)
      changed |= scan(&live, &flow->blocks.items[i], false);
  }
  EACH (block, flow->blocks)
    scan(&live, block, true);
  take_stock(flow);
}
