#include "ir/modelled.h"

#include "ir/emitter.h"
#include "ir/instruction.h"
#include "llvm/edit.h"
#include "llvm/extract.h"
#include "llvm/marker.h"

static bool fits(const Lowering *lowering, const CodeModel *model, LLVMValueRef instruction) {
  LLVMTypeRef type = lower_signature(lowering, model->code->signature);
  const char *cpu = lowering->settings.cpu;
  if ((model->processors.count && !(cpu && strings_match(model->processors, cpu))) ||
      (model->code->kind == IMPL_INSTRUCTION) == (LLVMIsACallInst(instruction) != NULL))
    return false;
  if (!LLVMIsACallInst(instruction))
    return instruction_fits(lowering->arena, instruction, type);
  LLVMValueRef callee = module_callee(instruction);
  const unsigned id = callee ? LLVMGetIntrinsicID(callee) : 0;
  /* `llvm.nvvm.prmt` begins the name of `llvm.nvvm.prmt.f4e`, which is another intrinsic. */
  const bool is_same = !callee || string_equal(module_name_of(callee), model->name) ||
                       (id && id == LLVMLookupIntrinsicID(model->name, strlen(model->name)));
  const bool by_lanes =
      id && edit_is_vector(LLVMTypeOf(instruction)) && instruction_fits(lowering->arena, instruction, type);
  return is_same && (by_lanes || LLVMGetCalledFunctionType(instruction) == type);
}

/* The model in force for what the instruction is or calls, among those defined before `user`, which may be NULL. */
static const CodeModel *find(Lowering *lowering, LLVMValueRef instruction, const CodeModel *user) {
  Arena *arena = lowering->arena;
  LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
  const char *name = NULL, *constraints = NULL;
  if (LLVMIsAInlineAsm(callee)) {
    size_t size = 0;
    name = LLVMGetInlineAsmAsmString(callee, &size);
    name = arena_copy(arena, name, size);
    constraints = LLVMGetInlineAsmConstraintString(callee, &size);
    constraints = arena_copy(arena, constraints, size);
  } else if (LLVMIsAFunction(callee) && LLVMIsDeclaration(callee)) {
    name = module_name_of(callee);
  } else if (LLVMIsABinaryOperator(instruction) && LLVMCanValueUseFastMathFlags(instruction)) {
    name = instruction_describe(arena, instruction, NULL);
  } else {
    return NULL;
  }
  const CodeModels models = select_models(arena, lowering->program, lowering->selection->backend, name, constraints);
  EACH (model, models) {
    /* A model's own arithmetic is exact, however loose the device's is. */
    const bool is_in_reach = !user || ((*model)->number < user->number && !(*model)->when.inexact.count);
    if (is_in_reach && fits(lowering, *model, instruction))
      return *model;
  }
  return NULL;
}

static LLVMValueRef call_marker(Lowering *lowering, const char *name, LLVMTypeRef result, Values arguments) {
  LLVMTypeRef type = edit_function_type(lowering->arena, result, arguments);
  return edit_call(lowering->builder, LLVMGetOrInsertFunction(lowering->module, name, strlen(name), type), arguments);
}

LLVMValueRef modelled_choose_bits(Lowering *lowering, unsigned count) {
  return call_marker(lowering, arena_printf(lowering->arena, MARKER_CHOICE "i%u", count),
                     LLVMIntTypeInContext(lowering->context, count), (Values){0});
}

LLVMValueRef modelled_pick(Lowering *lowering, const char *giver, LLVMValueRef is_taken, LLVMValueRef unusual,
                           LLVMValueRef usual) {
  const char *type = module_take_string(lowering->arena, LLVMPrintTypeToString(LLVMTypeOf(usual)));
  LLVMValueRef marker =
      call_marker(lowering, arena_printf(lowering->arena, MARKER_CHOSEN "%s", type),
                  LLVMVoidTypeInContext(lowering->context), (Values){(LLVMValueRef[]){is_taken, unusual}, 2, 0});
  edit_set_string(marker, MARKER_GIVER, giver);
  return LLVMBuildSelect(lowering->builder, is_taken, unusual, usual, "");
}

static LLVMValueRef test(const Lowering *lowering, LLVMIntPredicate predicate, LLVMValueRef a, Uint128 b) {
  return LLVMBuildICmp(lowering->builder, predicate, a, emit_integer(LLVMTypeOf(a), b), "");
}

/* The bits of a float that is at most `most` floats from the one with these bits, where both zeros are at one place.
 * The choices up to `most` go away from zero, as many again go towards it and beyond, and the next is the other zero.
 */
static LLVMValueRef choose_near(Lowering *lowering, LLVMValueRef bits, const Type *type, unsigned most) {
  LLVMBuilderRef b = lowering->builder;
  LLVMTypeRef word = LLVMTypeOf(bits);
  const Uint128 sign = (Uint128)1 << (type->bits - 1);
  LLVMValueRef infinity = LLVMConstBitCast(LLVMConstReal(lower_type(lowering, type), __builtin_inf()), word);
  const unsigned other_zero = 2 * most + 1;
  LLVMValueRef choice =
      LLVMBuildZExt(b, modelled_choose_bits(lowering, 32 - (unsigned)__builtin_clz(other_zero)), word, "");
  LLVMValueRef own_sign = LLVMBuildAnd(b, bits, emit_integer(word, sign), "");
  LLVMValueRef other_sign = LLVMBuildXor(b, own_sign, emit_integer(word, sign), "");
  LLVMValueRef size = LLVMBuildXor(b, bits, own_sign, "");
  LLVMValueRef back = LLVMBuildSub(b, emit_integer(word, most), choice, "");
  LLVMValueRef step = LLVMBuildSelect(b, test(lowering, LLVMIntULE, choice, most), choice, back, "");
  LLVMValueRef moved = LLVMBuildAdd(b, size, step, "");
  LLVMValueRef crossed = LLVMBuildOr(b, other_sign, LLVMBuildNeg(b, moved, ""), "");
  LLVMValueRef near =
      LLVMBuildSelect(b, test(lowering, LLVMIntSLT, moved, 0), crossed, LLVMBuildOr(b, own_sign, moved, ""), "");
  near = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntSGT, moved, infinity, ""), bits, near, "");
  LLVMValueRef reaches_zero =
      LLVMBuildAnd(b, test(lowering, LLVMIntEQ, choice, other_zero), test(lowering, LLVMIntULE, size, most), "");
  return LLVMBuildSelect(b, test(lowering, LLVMIntULT, choice, other_zero), near,
                         LLVMBuildSelect(b, reaches_zero, other_sign, bits, ""), "");
}

/* Any result within the model's bounds. A choice that is not gives `meant`, as the choice 0 does. */
static LLVMValueRef choose_result(Lowering *lowering, const CodeModel *model, LLVMValueRef allows, LLVMValueRef meant) {
  LLVMBuilderRef b = lowering->builder;
  const Type *type = model->code->signature->result;
  LLVMTypeRef word = LLVMIntTypeInContext(lowering->context, type->bits);
  LLVMValueRef no = emit_integer(lower_type(lowering, &type_bool), false);
  /* The bits of a NaN are open, and reading them would be a choice of its own. */
  LLVMValueRef is_nan = type->kind == TYPE_FLOAT ? LLVMBuildFCmp(b, LLVMRealUNO, meant, meant, "") : no;
  LLVMValueRef bits =
      LLVMBuildBitCast(b, LLVMBuildSelect(b, is_nan, LLVMConstNull(LLVMTypeOf(meant)), meant, ""), word, "");
  LLVMValueRef chosen = model->ulp ? choose_near(lowering, bits, type, model->ulp)
                                   : LLVMBuildXor(b, bits, modelled_choose_bits(lowering, type->bits), "");
  LLVMValueRef result = LLVMBuildBitCast(b, chosen, LLVMTypeOf(meant), "");
  /* No float is near a NaN, but `allows` alone may admit a number in its place. */
  LLVMValueRef is_taken = LLVMBuildSelect(b, is_nan, model->ulp ? no : LLVMBuildNot(b, no, ""),
                                          LLVMBuildICmp(b, LLVMIntNE, chosen, bits, ""), "");
  if (allows) {
    Values arguments = {0};
    PUSH(lowering->arena, arguments, result);
    const Values params = edit_params(lowering->arena, LLVMGetBasicBlockParent(LLVMGetInsertBlock(b)));
    EACH (param, params)
      PUSH(lowering->arena, arguments, *param);
    is_taken = LLVMBuildAnd(b, is_taken, edit_call(b, allows, arguments), "");
  }
  return modelled_pick(lowering, model->name, is_taken, result, meant);
}

/* A device's NaN need not be the one that the model spells, and `llvm.canonicalize` leaves its bits open. */
static LLVMValueRef open_nans(Lowering *lowering, LLVMValueRef value, const Type *type) {
  if (type_scalar(type)->kind == TYPE_FLOAT)
    return emit_intrinsic(lowering, "canonicalize", &value, 1);
  for (unsigned i = 0; type->kind == TYPE_STRUCT && i < type->fields.count; i++) {
    LLVMValueRef part = LLVMBuildExtractValue(lowering->builder, value, i, "");
    value =
        LLVMBuildInsertValue(lowering->builder, value, open_nans(lowering, part, type->fields.items[i].type), i, "");
  }
  return value;
}

static bool replace(Lowering *lowering, LLVMValueRef call, const CodeModel *user);

/* A model may build on those that were defined before it, so none leads back to itself. NULL after an error. */
static LLVMValueRef body_for(Lowering *lowering, const CodeModel *model, Impl *impl) {
  LLVMValueRef function = emit_model_body(lowering, impl);
  const Instructions instructions = function ? extract_instructions(lowering->arena, function) : (Instructions){0};
  EACH (instruction, instructions)
    replace(lowering, *instruction, model);
  return function;
}

static LLVMValueRef open_result(Lowering *lowering, const CodeModel *model, LLVMValueRef means) {
  LLVMValueRef allows = model->allows ? body_for(lowering, model, model->allows) : NULL;
  if (model->allows && !allows)
    return NULL;
  LLVMValueRef function = LLVMAddFunction(lowering->module, "foible.f", LLVMGlobalGetValueType(means));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  edit_new_block(lowering->builder, function, "");
  LLVMValueRef result = edit_call(lowering->builder, means, edit_params(lowering->arena, function));
  if (model->ulp || allows)
    result = choose_result(lowering, model, allows, result);
  LLVMBuildRet(lowering->builder, open_nans(lowering, result, model->code->signature->result));
  LLVMClearInsertionPosition(lowering->builder);
  return function;
}

static LLVMValueRef function_for(Lowering *lowering, const CodeModel *model) {
  LLVMValueRef function = table_get_at(&lowering->made[SIDE_DEVICE], model);
  if (function)
    return function;
  PUSH(lowering->arena, lowering->models, model->name);
  function = body_for(lowering, model, model->means);
  if (!function)
    return NULL;
  const Signature *signature = model->code->signature;
  if (lowering->options.for_proof && signature->result && !signature->never)
    function = open_result(lowering, model, function);
  table_put_at(lowering->arena, &lowering->made[SIDE_DEVICE], model, function);
  return function;
}

/* A function of the instruction's own operands, which calls the model's on each element. */
static LLVMValueRef widened(Lowering *lowering, LLVMValueRef function, LLVMValueRef instruction) {
  Arena *arena = lowering->arena;
  LLVMTypeRef result = LLVMTypeOf(instruction);
  LLVMValueRef wide = LLVMAddFunction(lowering->module, "foible.f",
                                      edit_function_type(arena, result, instruction_operands(arena, instruction)));
  LLVMSetLinkage(wide, LLVMInternalLinkage);
  edit_new_block(lowering->builder, wide, "");
  LLVMBuildRet(lowering->builder,
               instruction_build_calls(arena, lowering->builder, function, edit_params(arena, wide), result));
  return wide;
}

static void replace_instruction(Lowering *lowering, LLVMValueRef instruction, LLVMValueRef function) {
  edit_before(lowering->builder, instruction);
  LLVMValueRef call = edit_call(lowering->builder, function, instruction_operands(lowering->arena, instruction));
  LLVMSetFastMathFlags(call, LLVMGetFastMathFlags(instruction));
  const unsigned accuracy = LLVMGetMDKindIDInContext(lowering->context, "fpmath", strlen("fpmath"));
  LLVMSetMetadata(call, accuracy, LLVMGetMetadata(instruction, accuracy));
  edit_replace(instruction, call);
}

static bool replace(Lowering *lowering, LLVMValueRef call, const CodeModel *user) {
  const CodeModel *model = find(lowering, call, user);
  LLVMValueRef function = model ? function_for(lowering, model) : NULL;
  if (!function)
    return false;
  function = edit_is_vector(LLVMTypeOf(call)) ? widened(lowering, function, call) : function;
  if (!LLVMIsACallInst(call)) {
    replace_instruction(lowering, call, function);
    return true;
  }
  /* The call keeps its flags and attributes, and takes those of its declaration: they are promises that a proof checks.
   */
  LLVMValueRef declared = module_callee(call);
  if (lowering->options.for_proof && declared && !LLVMGetIntrinsicID(declared))
    for (LLVMAttributeIndex i = MODULE_FUNCTION_INDEX; i != LLVMCountParams(declared) + 1; i++)
      edit_copy_attributes(lowering->arena, declared, i, call, i);
  LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, function);
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return true;
}

bool modelled_replace(Lowering *lowering, LLVMValueRef instruction) { return replace(lowering, instruction, NULL); }

Strings modelled_names(const Lowering *lowering) { return lowering->models; }
