/* Calls through pointers. A device can point only to functions of the module, so where it has no such calls, each
 * becomes a choice among the functions whose addresses are taken, and the addresses become numbers. A pointer that is
 * to none of those which the call fits throws. */
#include "device/calls/calls.h"
#include "device/target/target.h"

LLVMValueRef indirect_promote(Device *device, LLVMValueRef call, LLVMValueRef target) {
  LLVMBuilderRef builder = device->builder;
  LLVMValueRef after = LLVMGetNextInstruction(call), pointer = LLVMGetCalledValue(call);
  edit_split_before(builder, call);
  LLVMBasicBlockRef head = LLVMGetInsertBlock(builder), join = LLVMGetInstructionParent(after);
  edit_split_before(builder, after);
  LLVMBuildBr(builder, join);
  LLVMBasicBlockRef from[] = {LLVMGetInstructionParent(call), edit_new_block(builder, edit_function_of(call), "")};
  LLVMSetTailCallKind(call, LLVMTailCallKindNone);
  LLVMValueRef results[] = {call, LLVMInstructionClone(call)};
  LLVMInsertIntoBuilder(builder, results[1]);
  LLVMBuildBr(builder, join);
  /* From here on its address counts, so no other function may come to share it. */
  LLVMSetUnnamedAddress(target, LLVMNoUnnamedAddr);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMBuildCondBr(builder,
                  LLVMBuildICmp(builder, LLVMIntEQ, pointer, LLVMConstPointerCast(target, LLVMTypeOf(pointer)), ""),
                  from[1], from[0]);
  if (LLVMGetFirstUse(call)) {
    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, after);
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(call), "");
    LLVMReplaceAllUsesWith(call, phi);
    LLVMAddIncoming(phi, results, from, 2);
  }
  return cast_redirect(device, results[1], target);
}

Values indirect_calls(const Device *device) {
  Values calls = {0};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (call, function)
      if (LLVMIsACallInst(call) && !LLVMIsAConstant(LLVMGetCalledValue(call)) &&
          !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        PUSH(device->job->arena, calls, call);
  return calls;
}

static bool has_type_of(LLVMValueRef call, LLVMValueRef function) {
  return LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(function);
}

/* Where calls become choices, those of other types are direct calls already, or throw. */
static bool may_reach(const Device *device, LLVMValueRef call, LLVMValueRef function) {
  return capability_rejects(device, CONSTRUCT_INDIRECT) ? has_type_of(call, function) : cast_fits(call, function);
}

ValueSet indirect_add_callers(const Device *device, ValueSet *functions) {
  Arena *arena = device->job->arena;
  ValueSet calls = {0};
  Values indirect = {0};
  bool listed = false;
  for (size_t next = 0; next < functions->list.count; next++) {
    LLVMValueRef function = functions->list.items[next];
    Values found = edit_calls(arena, function);
    if (edit_address_taken(function)) {
      if (!listed)
        indirect = indirect_calls(device);
      listed = true;
      EACH (call, indirect)
        if (may_reach(device, *call, function))
          PUSH(arena, found, *call);
    }
    EACH (call, found) {
      graph_add(arena, &calls, *call);
      graph_add(arena, functions, edit_function_of(*call));
    }
  }
  return calls;
}

void indirect_promote_callers(Device *device, ValueSet *functions) {
  Values indirect = {0};
  bool listed = false;
  for (size_t next = 0; next < functions->list.count; next++) {
    LLVMValueRef function = functions->list.items[next];
    if (edit_address_taken(function) && !target_is_kernel(function)) {
      indirect = listed ? indirect : indirect_calls(device);
      listed = true;
      EACH (call, indirect)
        if (cast_fits(*call, function))
          indirect_promote(device, *call, function);
    }
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
      if (module_callee(LLVMGetUser(use)) == function)
        graph_add(device->job->arena, functions, edit_function_of(LLVMGetUser(use)));
  }
}

static Values taken_functions(const Device *device) {
  Values taken = {0};
  EACH_FUNCTION (function, device->module)
    if (edit_address_taken(function))
      PUSH(device->job->arena, taken, function);
  return taken;
}

/* Whether every pointer to a function is made, and called, within the module. */
static bool is_closed(const Device *device, Values taken) {
  EACH (function, taken)
    if (target_is_kernel(*function))
      return false;
  return !device->linkable && !device_exports_functions(device);
}

/* A device that can call through a pointer still passes arguments in its own way, so only a call by the function's own
 * type is left to it. */
static void promote_casts(Device *device, LLVMValueRef call, Values taken) {
  EACH (function, taken)
    if (!has_type_of(call, *function) && !LLVMIsDeclaration(*function) && !target_is_kernel(*function) &&
        cast_fits(call, *function))
      indirect_promote(device, call, *function);
}

/* Promotes the call to each function that it fits; false if there is none. One of another type is left out if it is
 * among `callers`, since most such choices are never taken, and a cycle is more than these devices can run. */
static bool promote_to_all(Device *device, LLVMValueRef call, Values taken, const ValueSet *callers) {
  bool any = false;
  EACH (function, taken) {
    const bool castable = !LLVMIsDeclaration(*function) && !graph_has(callers, *function);
    if (!has_type_of(call, *function) && !(castable && cast_fits(call, *function)))
      continue;
    indirect_promote(device, call, *function);
    any = true;
  }
  return any;
}

Values indirect_choose(Device *device) {
  Arena *arena = device->job->arena;
  Values left = {0};
  const Values taken = taken_functions(device);
  if (!taken.count || !device_has_grid(device))
    return left;
  const Values calls = indirect_calls(device);
  if (!capability_rejects(device, CONSTRUCT_INDIRECT)) {
    EACH (call, calls)
      promote_casts(device, *call, taken);
    return left;
  }
  if (!is_closed(device, taken))
    return left;
  ValueSet callers = {0};
  EACH (call, calls) {
    if (!callers.list.count || callers.list.items[0] != edit_function_of(*call)) {
      callers = (ValueSet){0};
      graph_add(arena, &callers, edit_function_of(*call));
      indirect_add_callers(device, &callers);
    }
    if (promote_to_all(device, *call, taken, &callers))
      PUSH(arena, left, *call);
  }
  return left;
}

/* A weak function that nothing defines has the address 0. */
static bool is_absent(const Device *device, LLVMValueRef function) {
  return LLVMGetLinkage(function) == LLVMExternalWeakLinkage && !capability_provides(device, module_name_of(function));
}

static void number(Device *device, LLVMValueRef function, size_t number) {
  /* C++ tells a virtual member function from a plain one by the lowest bit. */
  enum { STEP = 16 };
  const Values calls = edit_calls(device->job->arena, function);
  LLVMValueRef word = LLVMConstInt(LLVMInt64TypeInContext(device->context), number * STEP, false);
  const Values users = edit_users(device->job->arena, function);
  EACH (user, users)
    if (LLVMIsAConstantExpr(*user) && LLVMGetConstOpcode(*user) == LLVMAddrSpaceCast)
      LLVMReplaceAllUsesWith(*user, LLVMConstIntToPtr(word, LLVMTypeOf(*user)));
  LLVMReplaceAllUsesWith(function, LLVMConstIntToPtr(word, LLVMTypeOf(function)));
  EACH (call, calls)
    LLVMSetOperand(*call, (unsigned)LLVMGetNumOperands(*call) - 1, function);
}

void indirect_throw(Device *device, Values left) {
  Arena *arena = device->job->arena;
  ValueSet holders = {0};
  EACH (call, left) {
    Throw *throw = NEW(arena, Throw);
    *throw = (Throw){.type = "ArgumentError", .reason = "a pointer is called that is to no function of a fitting type"};
    graph_add(arena, &holders, edit_function_of(*call));
    edit_erase_from(device->builder, *call);
    device_build_marker(device, throw);
    LLVMBuildUnreachable(device->builder);
  }
  EACH (function, holders.list)
    edit_prune(arena, device->builder, *function);
}

bool indirect_remove(Device *device) {
  const Values taken = taken_functions(device);
  /* A call that fits nothing is left for the legality check, and the optimiser may yet find what it calls. */
  if (!taken.count || !is_closed(device, taken) || indirect_calls(device).count)
    return false;
  for (size_t i = 0; i < taken.count; i++)
    number(device, taken.items[i], is_absent(device, taken.items[i]) ? 0 : i + 1);
  inline_pointer_passers(device, taken);
  return true;
}
