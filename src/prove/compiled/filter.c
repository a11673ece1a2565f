/* Builds the filter: one loop over vectors, whose body is the question's terms in order, or for long loops
 * the flows themselves. */
#include "prove/compiled/filter.h"

enum { MOST_TERMS = 30000, FEW_TERMS = 60, MANY_TERMS = 400, MOST_PASSES = 72, SUSPICION_DEPTH = 8 };
enum { FEWEST_LANES = 8, MOST_LANES = 32 };

size_t filter_input_bits(const Model *model) {
  size_t bits = model->calls.count * WIDEST;
  EACH (param, model->params)
    bits += param->width;
  return bits;
}

typedef struct {
  Native native;
  const Model *model;
  LLVMValueRef function, at;
  LLVMValueRef counter; /* each lane's number, or NULL */
  unsigned first_lane;
} Builder;

static LLVMValueRef word(const Builder *b, uint64_t value) {
  return LLVMConstInt(LLVMInt64TypeInContext(b->native.context), value, false);
}

static unsigned counter_width(const Builder *b) { return filter_input_bits(b->model) > 32 ? 64 : 32; }

static LLVMValueRef build_param(const Builder *b, size_t index) {
  const Native *native = &b->native;
  LLVMBuilderRef builder = native->builder;
  const Leaves params = b->model->params;
  LLVMTypeRef type = native_type(native, params.items[index].width);
  if (b->counter) {
    size_t lowest = 0;
    for (size_t i = 0; i < index; i++)
      lowest += params.items[i].width;
    const unsigned width = counter_width(b);
    return LLVMBuildIntCast2(builder, LLVMBuildLShr(builder, b->counter, native_constant(native, width, lowest), ""),
                             type, false, "");
  }
  LLVMTypeRef widest = LLVMIntTypeInContext(native->context, WIDEST);
  LLVMValueRef row = LLVMBuildMul(builder, b->at, word(b, params.count), "");
  LLVMValueRef value = LLVMGetPoison(type);
  for (unsigned lane = 0; lane < native->lanes; lane++) {
    LLVMValueRef place = LLVMBuildAdd(builder, row, word(b, lane * params.count + index), "");
    LLVMValueRef bits = LLVMBuildLoad2(builder, widest,
                                       LLVMBuildGEP2(builder, widest, LLVMGetParam(b->function, 0), &place, 1, ""), "");
    value = native_set_lane(
        native, value, lane,
        LLVMBuildIntCast2(builder, bits, LLVMIntTypeInContext(native->context, params.items[index].width), false, ""));
  }
  return value;
}

static LLVMValueRef build_counter(const Builder *b) {
  const Native *native = &b->native;
  LLVMTypeRef type = LLVMIntTypeInContext(native->context, counter_width(b));
  LLVMValueRef steps = native_constant(native, counter_width(b), 0);
  for (unsigned lane = 0; lane < native->lanes; lane++)
    steps = native_set_lane(native, steps, lane, LLVMConstInt(type, b->first_lane + lane, false));
  return LLVMBuildOr(native->builder, native_splat(native, LLVMBuildIntCast2(native->builder, b->at, type, false, "")),
                     steps, "");
}

/* Builds what the term needs and `values` does not have yet. */
static LLVMValueRef build_term(Arena *arena, const Builder *b, LLVMValueRef *values, Term *root) {
  const TermList terms = term_closure(arena, &root, 1);
  EACH (at, terms) {
    const Term *term = *at;
    LLVMValueRef in[3] = {0};
    if (values[term->id])
      continue;
    for (size_t i = 0; i < COUNT(in) && term->in[i]; i++)
      in[i] = values[term->in[i]->id];
    if (in[0])
      values[term->id] = native_apply(&b->native, &term->prim, in);
    else if (term->prim.op == P_VARIABLE && term->prim.detail < b->model->params.count)
      values[term->id] = build_param(b, term->prim.detail);
    else
      values[term->id] = native_constant(&b->native, term_width(term), term->ones);
  }
  return values[root->id];
}

/* A condition that holds wherever this one has the value `sense`, and does not ask whether unequal floats are NaNs. */
static Term *suspicion(Term *condition, bool sense, unsigned depth) {
  Term *const *in = condition->in;
  const Prim op = depth ? condition->prim.op : P_VARIABLE;
  if (op == P_NOT)
    return suspicion(in[0], !sense, depth - 1);
  if (op == P_AND || op == P_OR)
    return term_op((op == P_AND) == sense ? P_AND : P_OR, suspicion(in[0], sense, depth - 1),
                   suspicion(in[1], sense, depth - 1));
  if (op == P_FSAME && !sense)
    return term_ne(in[0], in[1]);
  return sense ? condition : term_not(condition);
}

/* Whether each lane is worth a look. */
static LLVMValueRef build_test(Arena *arena, Builder b, Term *wanted, Term *distance) {
  const Native *native = &b.native;
  LLVMValueRef *values = NEW_ARRAY(arena, LLVMValueRef, wanted->owner->count);
  b.counter = b.counter ? build_counter(&b) : NULL;
  LLVMValueRef test = build_term(arena, &b, values, wanted);
  if (!distance)
    return test;
  return LLVMBuildOr(native->builder, test,
                     LLVMBuildICmp(native->builder, LLVMIntUGT, build_term(arena, &b, values, distance),
                                   native_splat(native, LLVMGetParam(b.function, 3)), ""),
                     "");
}

static LLVMValueRef leave_if_none(const Native *native, LLVMValueRef test, LLVMBasicBlockRef none,
                                  LLVMBasicBlockRef some) {
  LLVMValueRef mask = LLVMBuildBitCast(native->builder, test, LLVMIntTypeInContext(native->context, native->lanes), "");
  LLVMBuildCondBr(native->builder, LLVMBuildIsNull(native->builder, mask, ""), none, some);
  return mask;
}

/* A short question spends much of its time on NaNs and on gathering a bit from each lane. So it first gets a cheaper
 * test, a register at a time, which clears nearly every vector. */
static void build_glance(Arena *arena, const Builder *b, Term *wanted, LLVMBasicBlockRef agree) {
  Builder narrow = *b;
  narrow.native.lanes = FEWEST_LANES;
  LLVMBuilderRef builder = b->native.builder;
  LLVMValueRef any = native_constant(&narrow.native, 1, 0);
  for (unsigned lane = 0; lane < b->native.lanes; lane += FEWEST_LANES) {
    narrow.first_lane = lane;
    any = LLVMBuildOr(builder, any, build_test(arena, narrow, suspicion(wanted, true, SUSPICION_DEPTH), NULL), "");
  }
  LLVMBasicBlockRef rest = LLVMAppendBasicBlockInContext(b->native.context, b->function, "");
  leave_if_none(&narrow.native, any, agree, rest);
  LLVMPositionBuilderAtEnd(builder, rest);
}

/* This and the next give the mask of the lanes to look at. */
static LLVMValueRef build_vectors(Arena *arena, const Builder *b, Term *const roots[2], LLVMBasicBlockRef agree,
                                  LLVMBasicBlockRef look) {
  if (b->native.lanes == MOST_LANES && !roots[1] && b->model->params.items[0].width >= 32)
    build_glance(arena, b, roots[0], agree);
  return leave_if_none(&b->native, build_test(arena, *b, roots[0], roots[1]), agree, look);
}

static LLVMValueRef build_steps(Arena *arena, const Builder *b, LLVMBasicBlockRef agree, LLVMBasicBlockRef look) {
  LLVMValueRef *params = NEW_ARRAY(arena, LLVMValueRef, b->model->params.count);
  for (size_t i = 0; i < b->model->params.count; i++)
    params[i] = build_param(b, i);
  branching_build(arena, &b->native, b->model, params, agree, look);
  return word(b, 1);
}

static void build_filter(Arena *arena, Builder *b, Term *const roots[2], bool counts) {
  Native *native = &b->native;
  LLVMContextRef context = native->context;
  LLVMBuilderRef builder = native->builder;
  LLVMTypeRef number = LLVMInt64TypeInContext(context);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  b->function =
      LLVMAddFunction(native->module, "filter",
                      LLVMFunctionType(number, (LLVMTypeRef[]){pointer, number, number, number, pointer}, 5, false));
  LLVMBasicBlockRef blocks[5];
  enum { ENTRY, LOOP, NEXT, FOUND, DONE };
  for (size_t i = 0; i < COUNT(blocks); i++)
    blocks[i] = LLVMAppendBasicBlockInContext(context, b->function, "");
  LLVMPositionBuilderAtEnd(builder, blocks[ENTRY]);
  native->scratch = LLVMBuildAlloca(builder, LLVMArrayType2(LLVMInt32TypeInContext(context), MOST_LANES), "");
  LLVMSetAlignment(native->scratch, sizeof(Bits));
  LLVMBuildBr(builder, blocks[LOOP]);
  LLVMPositionBuilderAtEnd(builder, blocks[LOOP]);
  b->at = LLVMBuildPhi(builder, number, "");
  b->counter = counts ? build_counter(b) : NULL;
  LLVMValueRef mask = native->lanes > 1 ? build_vectors(arena, b, roots, blocks[NEXT], blocks[FOUND])
                                        : build_steps(arena, b, blocks[NEXT], blocks[FOUND]);
  LLVMPositionBuilderAtEnd(builder, blocks[NEXT]);
  LLVMValueRef next = LLVMBuildAdd(builder, b->at, word(b, native->lanes), "");
  LLVMAddIncoming(b->at, (LLVMValueRef[]){LLVMGetParam(b->function, 1), next},
                  (LLVMBasicBlockRef[]){blocks[ENTRY], blocks[NEXT]}, 2);
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, LLVMGetParam(b->function, 2), ""), blocks[LOOP],
                  blocks[DONE]);
  LLVMPositionBuilderAtEnd(builder, blocks[FOUND]);
  LLVMBuildStore(builder, LLVMBuildIntCast2(builder, mask, LLVMInt32TypeInContext(context), false, ""),
                 LLVMGetParam(b->function, 4));
  LLVMBuildRet(builder, b->at);
  LLVMPositionBuilderAtEnd(builder, blocks[DONE]);
  LLVMBuildRet(builder, LLVMGetParam(b->function, 2));
}

static bool calls_exact(TermList terms) {
  EACH (term, terms)
    if ((*term)->prim.op == P_LIBM && (*term)->prim.libm->exact)
      return true;
  return false;
}

Filter filter_compile(Arena *arena, const Question *question, Term *wanted, bool counts) {
  const Model *model = question->world.model;
  Term *const roots[] = {wanted, question->judgement.distance};
  const TermList terms = term_closure(arena, roots, roots[1] ? 2 : 1);
  const bool steps = question->passes > MOST_PASSES && branching_suits(model);
  bool suitable = steps || (terms.count <= MOST_TERMS && !question->world.reads.count && !model->calls.count);
  EACH (param, model->params)
    suitable &= param->kind != LEAF_POINTER;
  if (!suitable)
    return (Filter){.lanes = 1};
  LLVMContextRef context = LLVMContextCreate();
  /* More lanes hide the latency of a short chain; fewer keep a long one in registers, and quick to compile. */
  unsigned lanes = terms.count < FEW_TERMS ? MOST_LANES : MOST_LANES / 2;
  lanes = terms.count > MANY_TERMS || !counts ? FEWEST_LANES : lanes;
  /* A call costs the same for any number. */
  lanes = counts && calls_exact(terms) ? MOST_LANES : lanes;
  lanes = steps ? 1 : lanes;
  Builder builder = {
      {context, LLVMModuleCreateWithNameInContext("", context), LLVMCreateBuilderInContext(context), lanes, NULL},
      .model = model};
  build_filter(arena, &builder, roots, counts);
  JitFunction function = NULL;
  if (jit_load(arena, builder.native.module,
               steps ? "default<O2>" : "function(instcombine<no-verify-fixpoint>,early-cse)",
               (const char *[]){"filter"}, 1, &function))
    return (Filter){.lanes = 1};
  return (Filter){(FilterFunction)function, lanes};
}
