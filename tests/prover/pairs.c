#include "pairs.h"

#include <llvm-c/Target.h>

void pairs_arguments(Theme theme, unsigned input, uint64_t args[2]) {
  const unsigned first = theme == THEME_MEMORY ? 8 : 5;
  args[0] = input & mask_of(first);
  args[1] = input >> first;
}

static void optimize(Fixture *f, LLVMValueRef function, bool is_long) {
  static const char *const PIPELINES[] = {
      "instcombine<no-verify-fixpoint>", "sroa,reassociate,gvn,instcombine<no-verify-fixpoint>,simplifycfg",
      "scalarizer,early-cse,reassociate,simplifycfg",
      "loop(loop-rotate),loop-unroll<O3>,instcombine<no-verify-fixpoint>,simplifycfg",
      "aggressive-instcombine,correlated-propagation,div-rem-pairs,bdce,instcombine<no-verify-fixpoint>"};
  static const char *const FOR_LOOPS[] = {"", "loop(loop-rotate),", "loop(indvars),", "loop(loop-rotate,indvars),"};
  const char *pipeline =
      arena_printf(&f->arena, "function(%s%s)", is_long ? FOR_LOOPS[draw_below(f, COUNT(FOR_LOOPS))] : "",
                   PIPELINES[draw_below(f, COUNT(PIPELINES))]);
  assert_null(module_run_passes(&f->arena, LLVMGetGlobalParent(function), pipeline, NULL));
  /* The reference interpreter reads no attributes. */
  const char *const names[] = {"range", "nofpclass", "noundef", NULL};
  edit_drop_attributes(function, LLVMAttributeReturnIndex, names);
  EACH_INSTRUCTION (at, function)
    for (unsigned i = 0; LLVMIsACallInst(at) && i <= LLVMGetNumArgOperands(at); i++)
      edit_drop_attributes(at, i, names);
}

/* Changes the first operand on one input in a thousand, which sampling is likely to miss. */
static bool add_needle(Fixture *f, LLVMBuilderRef b, LLVMValueRef at) {
  LLVMValueRef function = edit_function_of(at), result = LLVMGetOperand(at, 0);
  LLVMValueRef hit = LLVMConstAllOnes(LLVMInt1TypeInContext(f->context));
  for (unsigned i = 0; i < 2; i++) {
    LLVMValueRef param = LLVMGetParam(function, i);
    if (edit_is_pointer(LLVMTypeOf(param)))
      continue;
    LLVMValueRef value = LLVMConstInt(LLVMTypeOf(param), draw(f) & mask_of(edit_width(LLVMTypeOf(param))), false);
    hit = LLVMBuildAnd(b, LLVMBuildICmp(b, LLVMIntEQ, param, value, ""), hit, "");
  }
  LLVMValueRef other = draw_below(f, 4) ? LLVMConstNull(LLVMTypeOf(result)) : LLVMGetPoison(LLVMTypeOf(result));
  LLVMSetOperand(at, 0, LLVMBuildSelect(b, hit, other, result, ""));
  return true;
}

static bool add_flag(Fixture *f, LLVMValueRef at) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
  if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMTrunc)
    (draw_below(f, 2) ? LLVMSetNSW : LLVMSetNUW)(at, true);
  else if (opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMLShr || opcode == LLVMAShr)
    LLVMSetExact(at, true);
  else if (LLVMIsABinaryOperator(at) && LLVMCanValueUseFastMathFlags(at))
    LLVMSetFastMathFlags(at, draw_below(f, 2) ? LLVMFastMathNoNaNs : LLVMFastMathNoInfs);
  else
    return false;
  return true;
}

static LLVMOpcode sibling_of(LLVMOpcode opcode) {
  static const LLVMOpcode SIBLINGS[][2] = {{LLVMAdd, LLVMOr},    {LLVMSub, LLVMXor},   {LLVMUDiv, LLVMSDiv},
                                           {LLVMURem, LLVMSRem}, {LLVMLShr, LLVMAShr}, {LLVMFAdd, LLVMFSub},
                                           {LLVMFMul, LLVMFDiv}, {LLVMAnd, LLVMMul}};
  for (size_t i = 0; i < COUNT(SIBLINGS); i++)
    if (SIBLINGS[i][0] == opcode || SIBLINGS[i][1] == opcode)
      return SIBLINGS[i][SIBLINGS[i][0] == opcode];
  return LLVMLShr; /* of a shift to the left */
}

/* False if the slip that it drew does not fit the instruction. */
static bool add_slip(Fixture *f, LLVMBuilderRef b, LLVMValueRef at) {
  if (LLVMIsAReturnInst(at))
    return add_needle(f, b, at);
  if (!LLVMIsABinaryOperator(at) && !LLVMIsACmpInst(at) && !LLVMIsAStoreInst(at))
    return add_flag(f, at);
  LLVMValueRef x = LLVMGetOperand(at, 0), y = LLVMGetOperand(at, 1);
  const unsigned kind = draw_below(f, 3);
  if (LLVMIsAStoreInst(at))
    LLVMInstructionEraseFromParent(at);
  else if (kind == 0 && LLVMIsAConstantInt(y))
    LLVMSetOperand(at, 1, (draw_below(f, 2) ? LLVMConstAdd : LLVMConstSub)(y, LLVMConstAllOnes(LLVMTypeOf(y))));
  else if (kind == 1)
    return add_flag(f, at);
  else if (LLVMIsAICmpInst(at))
    edit_replace(at, LLVMBuildICmp(b, LLVMGetICmpPredicate(at) ^ 1, x, y, ""));
  else if (LLVMIsAFCmpInst(at))
    edit_replace(at, LLVMBuildFCmp(b, LLVMGetFCmpPredicate(at) ^ (draw_below(f, 2) ? 1 : 8), x, y, ""));
  else
    edit_replace(at, LLVMBuildBinOp(b, sibling_of(LLVMGetInstructionOpcode(at)), x, y, ""));
  return true;
}

static void slip(Fixture *f, LLVMValueRef function, bool is_long) {
  Values all = {0};
  EACH_INSTRUCTION (at, function)
    PUSH(&f->arena, all, at);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(f->context);
  /* Mostly late, past what only makes the operands. Runs do not show a needle in a loop, so it is what misleads a
   * guess. */
  for (int tries = 0; tries < 20; tries++) {
    LLVMValueRef at = all.items[all.count - 1 - draw_below(f, 1 + draw_below(f, all.count))];
    const bool takes_needle = is_long && (LLVMIsABinaryOperator(at) || LLVMIsACmpInst(at) || LLVMIsAStoreInst(at));
    edit_before(builder, at);
    if (takes_needle && draw_below(f, 4) ? add_needle(f, builder, at) : add_slip(f, builder, at))
      break;
  }
  LLVMDisposeBuilder(builder);
}

Claim pairs_claim(Fixture *f, Theme theme, bool is_long) {
  const char *source = generate_function(f, theme, is_long);
  Claim copy = claim_of(f, arena_printf(&f->arena, "declare void @fail() noreturn\n%s", source));
  LLVMValueRef function = LLVMGetNamedFunction(copy.module, "src");
  optimize(f, function, is_long);
  if (draw_below(f, is_long ? 4 : 2))
    slip(f, function, is_long);
  edit_rename(function, "tgt");
  const char *text = arena_printf(&f->arena, "%s%s", source,
                                  strstr(module_take_string(&f->arena, LLVMPrintModuleToString(copy.module)), "\n\n"));
  LLVMDisposeModule(copy.module);
  Claim claim = claim_of(f, text);
  claim.label = text;
  /* The optimiser may make poison defined, so this way round a pair can be false with no slip. */
  if (!draw_below(f, 4))
    claim =
        (Claim){arena_printf(&f->arena, "; the host is @tgt\n%s", text), claim.module, .host = "tgt", .device = "src"};
  return claim;
}

static bool allows(Lane host, Lane device, unsigned float_width) {
  const bool same = float_width ? lanes_same_float(host.bits, device.bits, float_width) : host.bits == device.bits;
  return host.poison || (!device.poison && same);
}

static bool is_free(const Run *host, unsigned lanes) {
  bool all_poison = host->end == RUN_RETURNS;
  for (unsigned i = 0; i < lanes; i++)
    all_poison &= host->result.lanes[i].poison;
  return all_poison || host->end == RUN_UNDEFINED;
}

static bool agree(const Run *host, const Run *device, unsigned lanes, unsigned float_width) {
  bool same = host->end == device->end;
  for (unsigned i = 0; host->end == RUN_RETURNS && i < lanes; i++)
    same &= allows(host->result.lanes[i], device->result.lanes[i], float_width);
  /* A byte that is unset has whatever the caller left there. */
  for (unsigned i = 0; host->end == RUN_RETURNS && i < BUFFER_BYTES; i++) {
    const Byte a = host->buffer[i], b = device->buffer[i];
    same &= a.value.poison || (a.is_set == b.is_set && allows(a.value, b.value, 0));
  }
  return same;
}

/* False if that is not known, or if the claim says nothing. */
static bool find_truth(Fixture *f, Pair *pair) {
  LLVMValueRef source = LLVMGetNamedFunction(pair->claim.module, pair->claim.host);
  Interpreter *host = reference_load(&f->arena, source);
  Interpreter *device = reference_load(&f->arena, LLVMGetNamedFunction(pair->claim.module, pair->claim.device));
  LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(source));
  const unsigned lanes = pair->theme == THEME_VECTORS ? LANES : 1;
  const unsigned float_width = pair->theme == THEME_FLOATS
                                   ? (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(pair->claim.module), type)
                                   : 0;
  unsigned defined = 0;
  pair->holds = true;
  for (unsigned input = 0; input < INPUTS; input++) {
    uint64_t args[2];
    pairs_arguments(pair->theme, input, args);
    const Run expected = reference_run(host, args);
    if (is_free(&expected, lanes))
      continue;
    const Run actual = reference_run(device, args);
    if (expected.end == RUN_UNKNOWN || actual.end == RUN_UNKNOWN)
      return false;
    pair->holds &= agree(&expected, &actual, lanes, float_width);
    defined++;
  }
  return defined > INPUTS / 16;
}

Pair pairs_next(Fixture *f, Theme theme, bool is_long) {
  for (;;) {
    Pair pair = {pairs_claim(f, theme, is_long), .theme = theme};
    if (find_truth(f, &pair))
      return pair;
    LLVMDisposeModule(pair.claim.module);
  }
}
