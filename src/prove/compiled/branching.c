/* The filter for claims with long loops, which unrolled would all run to their bound. Each flow is compiled as it
 * stands, branches and all, and one input is run at a time. Whatever is not plain agreement is left to the judge. */
#include "prove/compiled/filter.h"

enum { FUEL = 1000000, MOST_REGISTERS = 20000 };

typedef struct {
  Native native;
  Arena *arena;
  const Flow *flow;
  LLVMValueRef function, fuel;
  LLVMValueRef *slots;
  LLVMBasicBlockRef ends[END_COUNT]; /* where each way of ending leads */
} FlowBuilder;

static LLVMValueRef read_register(const FlowBuilder *s, Register reg) {
  const RegisterInfo *info = &s->flow->registers.items[reg];
  if (info->is_constant)
    return native_constant(&s->native, info->width, info->value);
  return LLVMBuildLoad2(s->native.builder, native_type(&s->native, info->width), s->slots[reg], "");
}

static LLVMBasicBlockRef new_block(const FlowBuilder *s) {
  return LLVMAppendBasicBlockInContext(s->native.context, s->function, "");
}

static void leave_if(const FlowBuilder *s, LLVMValueRef condition, LLVMBasicBlockRef to) {
  LLVMBasicBlockRef rest = new_block(s);
  LLVMBuildCondBr(s->native.builder, LLVMBuildIsNotNull(s->native.builder, condition, ""), to, rest);
  LLVMPositionBuilderAtEnd(s->native.builder, rest);
}

static void build_step(const FlowBuilder *s, const Step *step) {
  LLVMValueRef in[3] = {0};
  for (size_t i = 0; i < (step->kind == STEP_COMPUTE ? prim_operands(step->prim.op) : 1); i++)
    in[i] = read_register(s, step->in[i]);
  if (step->kind == STEP_COMPUTE)
    in[0] = native_apply(&s->native, &step->prim, in);
  else if (step->kind != STEP_MOVE)
    leave_if(s, in[0], s->ends[step->kind == STEP_STOP ? step->variant : END_STUCK]);
  if (step->kind == STEP_CHOOSE)
    in[0] = native_constant(&s->native, s->flow->registers.items[step->out].width, 0);
  if (step->out)
    LLVMBuildStore(s->native.builder, in[0], s->slots[step->out]);
}

static void burn_fuel(const FlowBuilder *s) {
  LLVMBuilderRef builder = s->native.builder;
  LLVMValueRef left = LLVMBuildSub(builder, LLVMBuildLoad2(builder, native_type(&s->native, 32), s->fuel, ""),
                                   native_constant(&s->native, 32, 1), "");
  LLVMBuildStore(builder, left, s->fuel);
  leave_if(s, LLVMBuildIsNull(builder, left, ""), s->ends[END_BEYOND]);
}

static void build_flow(const FlowBuilder *s, LLVMValueRef const *params) {
  LLVMBuilderRef builder = s->native.builder;
  const Flow *flow = s->flow;
  LLVMBasicBlockRef *blocks = NEW_ARRAY(s->arena, LLVMBasicBlockRef, flow->blocks.count);
  for (size_t i = 0; i < flow->blocks.count; i++)
    blocks[i] = new_block(s);
  for (size_t i = 0; flow->params[i]; i++)
    LLVMBuildStore(builder, params[i], s->slots[flow->params[i]]);
  LLVMBuildStore(builder, native_constant(&s->native, 32, FUEL), s->fuel);
  LLVMBuildBr(builder, blocks[0]);
  for (size_t i = 0; i < flow->blocks.count; i++) {
    const FlowBlock *block = &flow->blocks.items[i];
    LLVMPositionBuilderAtEnd(builder, blocks[i]);
    if (block->loop_end)
      burn_fuel(s);
    EACH (step, block->steps)
      build_step(s, step);
    if (block->successors == 2)
      LLVMBuildCondBr(builder, read_register(s, block->condition), blocks[block->next[0]], blocks[block->next[1]]);
    else
      LLVMBuildBr(builder, block->successors ? blocks[block->next[0]] : s->ends[END_STUCK]);
  }
}

/* Every way of ending leads to `otherwise` until it is given a block of its own. */
static FlowBuilder builder_for(Arena *arena, const Native *native, const Flow *flow, LLVMBasicBlockRef otherwise) {
  FlowBuilder s = {*native, arena, flow, LLVMGetBasicBlockParent(otherwise),
                   .slots = NEW_ARRAY(arena, LLVMValueRef, flow->registers.count)};
  LLVMBasicBlockRef here = LLVMGetInsertBlock(native->builder);
  LLVMPositionBuilderBefore(native->builder, native->scratch);
  s.fuel = LLVMBuildAlloca(native->builder, native_type(native, 32), "");
  for (size_t i = 0; i < flow->registers.count; i++)
    s.slots[i] = LLVMBuildAlloca(native->builder, native_type(native, flow->registers.items[i].width), "");
  LLVMPositionBuilderAtEnd(native->builder, here);
  for (size_t i = 0; i < END_COUNT; i++)
    s.ends[i] = otherwise;
  return s;
}

static void go_on_after(FlowBuilder *s, LLVMValueRef const *params, End end) {
  s->ends[end] = new_block(s);
  build_flow(s, params);
  LLVMPositionBuilderAtEnd(s->native.builder, s->ends[end]);
}

static void require_defined(const FlowBuilder *s, const ResultRegisters *result) {
  leave_if(s, read_register(s, result->poison), s->ends[END_STUCK]);
  leave_if(s, read_register(s, result->undef), s->ends[END_STUCK]);
}

bool branching_suits(const Model *model) {
  bool suits = !model->claim->has_ulp && !leaves_have_rare(model->results);
  for (Side side = 0; side < SIDE_COUNT; side++)
    suits &= !model->flows[side] ||
             (!model->flows[side]->has_memory && model->flows[side]->registers.count <= MOST_REGISTERS);
  return suits;
}

/* The device is compiled twice, for where the host returns and for where it throws. */
void branching_build(Arena *arena, const Native *native, const Model *model, LLVMValueRef const *params,
                     LLVMBasicBlockRef agree, LLVMBasicBlockRef look) {
  LLVMBuilderRef builder = native->builder;
  if (model->flows[SIDE_ASSUME]) {
    FlowBuilder assume = builder_for(arena, native, model->flows[SIDE_ASSUME], look);
    assume.ends[END_THROWS] = agree;
    go_on_after(&assume, params, END_RETURNS);
    require_defined(&assume, assume.flow->results.items);
    leave_if(&assume, LLVMBuildNot(builder, read_register(&assume, assume.flow->results.items[0].bits), ""), agree);
  }
  FlowBuilder host = builder_for(arena, native, model->flows[SIDE_HOST], look);
  FlowBuilder device = builder_for(arena, native, model->flows[SIDE_DEVICE], look);
  host.ends[END_UNDEFINED] = agree;
  host.ends[END_THROWS] = new_block(&host);
  go_on_after(&host, params, END_RETURNS);
  if (model->results.count == 1)
    leave_if(&host, read_register(&host, host.flow->results.items[0].poison), agree);
  go_on_after(&device, params, END_RETURNS);
  for (size_t i = 0; i < model->results.count; i++) {
    const Leaf leaf = model->results.items[i];
    const Primitive same = {.op = leaf.kind == LEAF_FLOAT ? P_FSAME : P_EQ, .width = 1, .from = leaf.width};
    LLVMValueRef const in[3] = {read_register(&host, host.flow->results.items[i].bits),
                                read_register(&device, device.flow->results.items[i].bits)};
    require_defined(&device, &device.flow->results.items[i]);
    leave_if(&device, LLVMBuildNot(builder, native_apply(native, &same, in), ""), look);
  }
  LLVMBuildBr(builder, agree);
  LLVMPositionBuilderAtEnd(builder, host.ends[END_THROWS]);
  device.ends[END_RETURNS] = look;
  device.ends[END_THROWS] = agree;
  build_flow(&device, params);
}
