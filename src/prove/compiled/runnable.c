/* Three things are changed in the functions: a throw jumps back here, what this machine cannot link counts as a throw,
 * and each access asks where its bytes are. */
#include "prove/compiled/runnable.h"

#include "llvm/edit.h"
#include "llvm/extract.h"
#include "llvm/marker.h"

enum { SLOT = 1 << 14 };

/* Even without optimisation, a call that has this and whose result is unused is left out. */
static const char *const EFFECTS[] = {"memory", NULL};

static void *locate(Runnable *runnable, unsigned char *pointer) {
  return runnable->locate ? runnable->locate(runnable->data, pointer) : pointer;
}

static void thrown(Runnable *runnable) { longjmp(runnable->landing, 1); }

static uint64_t pick(Runnable *runnable) {
  const BitsList picks = runnable->run->picks;
  return runnable->picks < picks.count ? (uint64_t)picks.items[runnable->picks++] : 0;
}

/* With no answer left, the interpreter took this call for part of a throw. */
static void answer(Runnable *runnable, unsigned char *result) {
  const Machine *run = runnable->run;
  if (runnable->answers == run->answers.count)
    thrown(runnable);
  const Bits ending = run->answers.items[runnable->answers++].value;
  for (; runnable->answers < run->answers.count && run->answers.items[runnable->answers].step->variant;
       runnable->answers++) {
    const Answered *part = &run->answers.items[runnable->answers];
    memcpy(result + part->step->size, &part->value, (run->flow->registers.items[part->step->out].width + 7) / 8);
  }
  if (ending & ENDING_THROWS)
    thrown(runnable);
}

/* ---- Changing the module ---- */

static void redirect(Runnable *runnable, LLVMBuilderRef builder, LLVMValueRef instruction, unsigned index) {
  LLVMContextRef context = LLVMGetValueContext(instruction);
  LLVMValueRef pointer = LLVMGetOperand(instruction, index);
  if (LLVMGetTypeKind(LLVMTypeOf(pointer)) == LLVMPointerTypeKind && !LLVMIsAAllocaInst(pointer))
    LLVMSetOperand(instruction, index,
                   jit_build_call(builder, (JitFunction)locate, LLVMTypeOf(pointer),
                                  (LLVMValueRef[]){jit_address(context, runnable), pointer}, 2));
}

/* x86 computes a half's fma in float, which rounds twice. */
static LLVMValueRef exact_half_fma(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call) {
  LLVMTypeRef wide = LLVMDoubleTypeInContext(LLVMGetModuleContext(module));
  LLVMTypeRef type = LLVMFunctionType(wide, (LLVMTypeRef[]){wide, wide, wide}, 3, false);
  LLVMValueRef args[3];
  for (unsigned i = 0; i < 3; i++)
    args[i] = LLVMBuildFPExt(builder, LLVMGetOperand(call, i), wide, "");
  return LLVMBuildFPTrunc(builder,
                          LLVMBuildCall2(builder, type, module_intrinsic(module, "llvm.fma", type), args, 3, ""),
                          LLVMTypeOf(call), "");
}

static void build_throw(Runnable *runnable, LLVMBuilderRef builder, LLVMContextRef context) {
  jit_build_call(builder, (JitFunction)thrown, LLVMVoidTypeInContext(context),
                 (LLVMValueRef[]){jit_address(context, runnable)}, 1);
}

/* Whether the call was of a function that only a claim has. A choice is made as the interpreter made it. */
static bool adapt_marker(Runnable *runnable, LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMContextRef context = LLVMGetValueContext(call);
  LLVMValueRef instead = jit_build_exact(builder, call);
  if (string_starts(edit_callee_name(call), MARKER_CHOICE)) {
    instead = jit_build_call(builder, (JitFunction)pick, LLVMInt64TypeInContext(context),
                             (LLVMValueRef[]){jit_address(context, runnable)}, 1);
    instead = LLVMBuildIntCast2(builder, instead, LLVMTypeOf(call), false, "");
  }
  const bool is_marker = instead || string_starts(edit_callee_name(call), MARKER_CHOSEN) ||
                         string_equal(edit_callee_name(call), MARKER_INVARIANT);
  if (is_marker)
    edit_replace(call, instead);
  return is_marker;
}

/* The model has run this input, so if it meets what cannot be run here, that is on the way to a throw. */
static void adapt_call(Runnable *runnable, LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call) {
  LLVMValueRef callee = module_callee(call);
  const char *name = callee ? module_name_of(callee) : "";
  const bool throws = callee && (module_has_attribute(callee, MODULE_FUNCTION_INDEX, "noreturn") ||
                                 module_has_attribute(call, MODULE_FUNCTION_INDEX, "noreturn"));
  const bool is_answered = strings_contain(runnable->model->calls, name);
  const bool foreign =
      !callee || (LLVMIsDeclaration(callee) && !is_answered && !model_knows_function(runnable->arena, name));
  LLVMValueRef instead = NULL;
  LLVMSetInstructionCallConv(call, LLVMCCallConv);
  edit_drop_attributes(call, MODULE_FUNCTION_INDEX, EFFECTS);
  if (LLVMIsACallInst(call))
    LLVMSetTailCallKind(call, LLVMTailCallKindNone);
  if (throws || foreign)
    build_throw(runnable, builder, LLVMGetModuleContext(module));
  for (unsigned i = 0;
       !foreign && !throws && !is_answered && LLVMIsDeclaration(callee) && i < LLVMGetNumArgOperands(call); i++)
    if (string_starts(name, "llvm.mem") || !string_starts(name, "llvm."))
      redirect(runnable, builder, call, i);
  if (string_equal(name, "llvm.fma.f16"))
    instead = exact_half_fma(builder, module, call);
  if ((!foreign && !instead) || !LLVMIsACallInst(call))
    return;
  if (LLVMGetFirstUse(call))
    LLVMReplaceAllUsesWith(call, instead ? instead : LLVMGetPoison(LLVMTypeOf(call)));
  LLVMInstructionEraseFromParent(call);
}

static void build_stand_in(Runnable *runnable, LLVMBuilderRef builder, LLVMValueRef function) {
  LLVMContextRef context = LLVMGetValueContext(function);
  if (!strings_contain(runnable->model->calls, module_name_of(function))) {
    build_throw(runnable, builder, context);
    LLVMBuildUnreachable(builder);
    return;
  }
  LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  LLVMValueRef result = LLVMBuildAlloca(builder, edit_is_void(type) ? LLVMInt8TypeInContext(context) : type, "");
  jit_build_call(builder, (JitFunction)answer, LLVMVoidTypeInContext(context),
                 (LLVMValueRef[]){jit_address(context, runnable), result}, 2);
  result = edit_is_void(type) ? NULL : LLVMBuildLoad2(builder, type, result, "");
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (module_has_attribute(function, i + 1, "returned") && LLVMTypeOf(LLVMGetParam(function, i)) == type)
      result = LLVMGetParam(function, i);
  LLVMBuildRet(builder, result);
}

static void adapt_function(Runnable *runnable, LLVMBuilderRef builder, LLVMValueRef function) {
  static const char *const SETTINGS[] = {"target-cpu", "target-features", "tune-cpu", "probe-stack"};
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMContextRef context = LLVMGetModuleContext(module);
  const char *name = module_name_of(function);
  if (string_starts(name, "llvm."))
    return;
  LLVMSetFunctionCallConv(function, LLVMCCallConv);
  LLVMSetGC(function, NULL);
  edit_drop_attributes(function, MODULE_FUNCTION_INDEX, EFFECTS);
  for (size_t i = 0; i < COUNT(SETTINGS); i++)
    LLVMRemoveStringAttributeAtIndex(function, MODULE_FUNCTION_INDEX, SETTINGS[i], (unsigned)strlen(SETTINGS[i]));
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef at = LLVMGetFirstInstruction(block), next = NULL; at; at = next) {
      next = LLVMGetNextInstruction(at);
      LLVMPositionBuilderBefore(builder, at);
      if (LLVMIsACallInst(at) && adapt_marker(runnable, builder, at))
        continue;
      if (LLVMIsACallInst(at) || LLVMIsAInvokeInst(at))
        adapt_call(runnable, builder, module, at);
      else if (LLVMIsALoadInst(at) || LLVMIsAStoreInst(at) || LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at))
        redirect(runnable, builder, at, LLVMIsAStoreInst(at) != NULL);
    }
  if (LLVMIsDeclaration(function) && !model_knows_function(runnable->arena, name)) {
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
    build_stand_in(runnable, builder, function);
  }
}

/* LLVM packs a vector of bools into bits, where a slot has a byte for each. */
static LLVMTypeRef in_slot(LLVMTypeRef type) {
  const bool is_packed = LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
                         LLVMGetElementType(type) == LLVMInt1TypeInContext(LLVMGetTypeContext(type));
  return is_packed ? LLVMVectorType(LLVMInt8TypeInContext(LLVMGetTypeContext(type)), LLVMGetVectorSize(type)) : type;
}

/* Takes each argument from a slot of its own, and leaves the result in the slot after them. */
static void build_entry(LLVMBuilderRef builder, LLVMValueRef function, const char *name) {
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMValueRef entry =
      LLVMAddFunction(module, name, LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false));
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, entry, ""));
  LLVMValueRef args[FIRST_OWN_OBJECT];
  const unsigned count = LLVMCountParams(function);
  LLVMValueRef slot = LLVMGetParam(entry, 0);
  LLVMValueRef stride = LLVMConstInt(LLVMInt64TypeInContext(context), SLOT, false);
  for (unsigned i = 0; i < count && i < COUNT(args); i++) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, i));
    args[i] = LLVMBuildTruncOrBitCast(builder, LLVMBuildLoad2(builder, in_slot(type), slot, ""), type, "");
    slot = LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), slot, &stride, 1, "");
  }
  LLVMValueRef result =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, args, count < COUNT(args) ? count : 0, "");
  if (LLVMGetTypeKind(LLVMTypeOf(result)) != LLVMVoidTypeKind)
    LLVMBuildStore(builder, LLVMBuildZExtOrBitCast(builder, result, in_slot(LLVMTypeOf(result)), ""), slot);
  LLVMBuildRetVoid(builder);
}

static void place_globals(const Model *model, const Input *input) {
  for (size_t i = 0; i < model->params.count; i++) {
    LLVMValueRef variable = model->params.items[i].global ? model->params.items[i].global->variable : NULL;
    if (!variable)
      continue;
    LLVMValueRef address =
        LLVMConstInt(LLVMInt64TypeInContext(LLVMGetValueContext(variable)), (uint64_t)input->args[i], false);
    LLVMReplaceAllUsesWith(variable, LLVMConstIntToPtr(address, LLVMTypeOf(variable)));
  }
}

const char *runnable_compile(Runnable *runnable, const Input *input, bool with_device) {
  static const char *const ENTRIES[] = {"foible.replay.host", "foible.replay.device"};
  const Claim *claim = runnable->model->claim;
  const char *const names[] = {claim->host, with_device ? claim->device : claim->host};
  runnable->params = LLVMCountParams(LLVMGetNamedFunction(claim->module, claim->host));
  runnable->slots = runnable_bytes(runnable->arena, (runnable->params + 2) * SLOT);
  place_globals(runnable->model, input);
  LLVMModuleRef module = extract_functions(runnable->arena, claim->module, names, 2);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  LLVMDeleteGlobal(LLVMGetNamedGlobal(module, "foible.roots"));
  LLVMSetModuleInlineAsm2(module, "", 0);
  for (size_t i = 0; i < 2; i++)
    build_entry(builder, LLVMGetNamedFunction(module, names[i]), ENTRIES[i]);
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
    adapt_function(runnable, builder, function);
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
    if (LLVMIsDeclaration(global) && LLVMTypeIsSized(LLVMGlobalGetValueType(global))) {
      LLVMSetInitializer(global, LLVMConstNull(LLVMGlobalGetValueType(global)));
      LLVMSetLinkage(global, LLVMInternalLinkage);
    }
    LLVMSetThreadLocal(global, false);
  }
  return jit_load(runnable->arena, module, NULL, ENTRIES, 2, runnable->entries);
}

/* ---- Running it ---- */

unsigned char *runnable_bytes(Arena *arena, size_t size) {
  unsigned char *bytes = arena_alloc(arena, size + RUNNABLE_ALIGNMENT, 1);
  return bytes + -(uintptr_t)bytes % RUNNABLE_ALIGNMENT;
}

static size_t size_of(Leaf leaf) { return leaf.kind == LEAF_POINTER ? sizeof(void *) : (leaf.width + 7) / 8; }

CALLS_JIT bool runnable_returns(Runnable *runnable, Side side, const Input *input) {
  const Leaves params = runnable->model->params;
  for (size_t i = 0; i < params.count && !params.items[i].global; i++)
    memcpy(runnable->slots + (size_t)params.items[i].owner * SLOT + params.items[i].offset, &input->args[i],
           size_of(params.items[i]));
  runnable->answers = runnable->picks = 0;
  if (setjmp(runnable->landing))
    return false;
  ((void (*)(unsigned char *))runnable->entries[side])(runnable->slots);
  return true;
}

Bytes runnable_result(const Runnable *runnable, Leaf leaf) {
  return (Bytes){(const char *)runnable->slots + runnable->params * SLOT + leaf.offset, size_of(leaf)};
}
