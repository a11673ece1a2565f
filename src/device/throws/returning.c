/* Stopping a thread by returning. A function that can throw moves into a variant that also returns whether it did, and
 * each caller tests that flag and returns in turn. The mailbox is never tested: it may hold another thread's throw.
 * A kernel just returns. Any other function that is called from outside runs the back end's `stop`, since its caller
 * tests no flag; where there is no such code, that caller gets zero. */
#include "device/calls/calls.h"
#include "device/target/target.h"
#include "device/throws/throws.h"
#include "llvm/origin.h"

void returning_build_zero(LLVMBuilderRef builder) {
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder))));
  if (edit_is_void(result))
    LLVMBuildRetVoid(builder);
  else
    LLVMBuildRet(builder, LLVMConstNull(result));
}

static bool is_exposed(LLVMValueRef function) {
  return (LLVMGetLinkage(function) != LLVMInternalLinkage && LLVMGetLinkage(function) != LLVMPrivateLinkage) ||
         edit_address_taken(function);
}

/* The flag alone stands for a function that gives nothing. */
static LLVMValueRef make_variant(Device *device, LLVMValueRef function) {
  Arena *arena = device->job->arena;
  LLVMTypeRef type = LLVMGlobalGetValueType(function), flag = LLVMInt1TypeInContext(device->context);
  LLVMTypeRef pair[] = {LLVMGetReturnType(type), flag};
  LLVMTypeRef *params = NEW_ARRAY(arena, LLVMTypeRef, LLVMCountParamTypes(type));
  LLVMGetParamTypes(type, params);
  LLVMTypeRef result = edit_is_void(pair[0]) ? flag : LLVMStructTypeInContext(device->context, pair, 2, false);
  return edit_move_body(arena, function,
                        LLVMFunctionType(result, params, LLVMCountParamTypes(type), LLVMIsFunctionVarArg(type)),
                        arena_printf(arena, "%s.throws", module_name_of(function)));
}

static bool stops_at(const Device *device, LLVMValueRef function) {
  return device->stop && !target_is_kernel(function);
}

static void build_thrown(const Device *device, bool variant) {
  LLVMBuilderRef builder = device->builder;
  if (!variant && stops_at(device, LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)))) {
    edit_call(builder, device->stop, (Values){0});
    LLVMBuildUnreachable(builder);
    return;
  }
  if (!variant) {
    returning_build_zero(builder);
    return;
  }
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder))));
  LLVMValueRef yes = LLVMConstAllOnes(LLVMInt1TypeInContext(LLVMGetTypeContext(result)));
  LLVMBuildRet(builder, edit_width(result) ? yes : LLVMBuildInsertValue(builder, LLVMConstNull(result), yes, 1, ""));
}

static void rewrite_return(LLVMBuilderRef builder, LLVMValueRef ret) {
  LLVMValueRef result = LLVMConstNull(LLVMGetReturnType(LLVMGlobalGetValueType(edit_function_of(ret))));
  edit_before(builder, ret);
  LLVMBuildRet(builder,
               LLVMGetNumOperands(ret) ? LLVMBuildInsertValue(builder, result, LLVMGetOperand(ret, 0), 0, "") : result);
  LLVMInstructionEraseFromParent(ret);
}

typedef struct {
  Device *device;
  Arena scratch;
  Table variants;
  LLVMValueRef unlikely; /* branch weights */
} Propagation;

static void rewrite_call(Propagation *p, LLVMValueRef call, LLVMValueRef callee, bool variant,
                         LLVMBasicBlockRef *thrown) {
  LLVMBuilderRef builder = p->device->builder;
  LLVMValueRef after = LLVMGetNextInstruction(call);
  edit_before(builder, call);
  LLVMValueRef made = edit_call_like(&p->scratch, builder, call, callee, edit_arguments(&p->scratch, call));
  const bool pair = !edit_is_void(LLVMTypeOf(call));
  LLVMValueRef flag = pair ? LLVMBuildExtractValue(builder, made, 1, "") : made;
  edit_replace(call, pair ? LLVMBuildExtractValue(builder, made, 0, "") : NULL);
  if (!*thrown) {
    *thrown = edit_new_block(builder, edit_function_of(made), "thrown");
    build_thrown(p->device, variant);
  }
  edit_split_before(builder, after);
  LLVMSetMetadata(LLVMBuildCondBr(builder, flag, *thrown, LLVMGetInstructionParent(after)),
                  LLVMGetMDKindIDInContext(p->device->context, "prof", strlen("prof")), p->unlikely);
}

static void rewrite_body(Propagation *p, LLVMValueRef body, bool variant) {
  LLVMBuilderRef builder = p->device->builder;
  Values work = {0};
  EACH_INSTRUCTION (instruction, body)
    if (LLVMIsACallInst(instruction) || (variant && LLVMIsAReturnInst(instruction)))
      PUSH(&p->scratch, work, instruction);
  LLVMBasicBlockRef thrown = NULL;
  EACH (at, work) {
    LLVMValueRef callee = table_get_at(&p->variants, module_callee(*at));
    if (LLVMIsAReturnInst(*at)) {
      rewrite_return(builder, *at);
    } else if (throw_is_marker(*at)) {
      edit_erase_from(builder, *at);
      build_thrown(p->device, variant);
    } else if (callee) {
      rewrite_call(p, *at, callee, variant, &thrown);
    } else if (LLVMGetTailCallKind(*at) == LLVMTailCallKindMustTail) {
      LLVMSetTailCallKind(*at, LLVMTailCallKindTail);
    }
  }
  arena_free(&p->scratch);
}

static void define_wrapper(Propagation *p, LLVMValueRef function, LLVMValueRef variant) {
  LLVMBuilderRef builder = p->device->builder;
  edit_new_block(builder, function, "");
  LLVMValueRef call = edit_call(builder, variant, edit_params(&p->scratch, function));
  for (unsigned i = 1; i <= LLVMCountParams(variant); i++)
    edit_copy_attributes(&p->scratch, variant, i, call, i);
  const bool pair = !edit_width(LLVMTypeOf(call));
  if (stops_at(p->device, function)) {
    LLVMValueRef flag = pair ? LLVMBuildExtractValue(builder, call, 1, "") : call;
    LLVMBasicBlockRef thrown = edit_new_block(builder, function, "thrown");
    build_thrown(p->device, false);
    LLVMBasicBlockRef done = edit_new_block(builder, function, "");
    LLVMPositionBuilderAtEnd(builder, LLVMGetInstructionParent(call));
    LLVMBuildCondBr(builder, flag, thrown, done);
    LLVMPositionBuilderAtEnd(builder, done);
  }
  if (!pair)
    LLVMBuildRetVoid(builder);
  else
    LLVMBuildRet(builder, LLVMBuildExtractValue(builder, call, 0, ""));
}

static bool check_calls(Device *device, LLVMValueRef function, Values calls) {
  const char *fault = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) && is_exposed(function)
                          ? "is variadic, and is also exported or called through a pointer"
                          : NULL;
  EACH (call, calls)
    if (LLVMGetCalledFunctionType(*call) != LLVMGlobalGetValueType(function))
      fault = "is called with a signature that does not fit its own";
  if (fault)
    diag_error(device->job->diags, "unsupported", origin_place(device->job->arena, calls.items[0]),
               "a throw cannot pass up from `%s` on %s: it %s", origin_name(device->job->arena, function),
               device->backend->name, fault);
  return !fault;
}

static LLVMValueRef unlikely_weights(LLVMContextRef context) {
  enum { LIKELY = 1 << 20 };
  LLVMTypeRef word = LLVMInt32TypeInContext(context);
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(context, "branch_weights", strlen("branch_weights")),
                               LLVMValueAsMetadata(LLVMConstInt(word, 1, false)),
                               LLVMValueAsMetadata(LLVMConstInt(word, LIKELY, false))};
  return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, weights, COUNT(weights)));
}

bool returning_propagate(Device *device) {
  ValueSet throwers = device_throwers(device);
  indirect_promote_callers(device, &throwers); /* a pointer cannot call a variant */
  Propagation p = {device, arena_make(device->job->arena->heap), .unlikely = unlikely_weights(device->context)};
  EACH (function, throwers.list) {
    const Values calls = edit_calls(&p.scratch, *function);
    if (calls.count && !check_calls(device, *function, calls))
      return false;
    if (calls.count)
      table_put_at(device->job->arena, &p.variants, *function, make_variant(device, *function));
  }
  EACH (function, throwers.list) {
    LLVMValueRef variant = table_get_at(&p.variants, *function);
    rewrite_body(&p, variant ? variant : *function, variant);
  }
  EACH (function, throwers.list) {
    LLVMValueRef variant = table_get_at(&p.variants, *function);
    if (variant && is_exposed(*function)) {
      define_wrapper(&p, *function, variant);
    } else if (variant) {
      const char *name = arena_strdup(&p.scratch, module_name_of(*function));
      LLVMDeleteFunction(*function);
      edit_rename(variant, name);
    }
  }
  arena_free(&p.scratch);
  return true;
}
