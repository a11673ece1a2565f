/* What a back end cannot compile, by the `lacks`, `rejects` and `provides` of its script. */
#include "device/target/target.h"
#include "ir/lacks.h"

static const char VARIADIC[] = "variadic functions", ASSEMBLY[] = "inline assembly", DYNAMIC[] = "dynamic allocas";

bool capability_rejects(const Device *device, const char *name) {
  return strings_match(device->backend->rejects, name);
}

bool capability_provides(const Device *device, const char *name) {
  if (string_equal(name, DEVICE_MAILBOX))
    return !device->passes_mailbox;
  if (string_starts(name, "foible.") || string_starts(name, DEVICE_INPUT) ||
      strings_match(device->backend->provides, name))
    return true;
  return string_starts(name, "llvm.") && LLVMLookupIntrinsicID(name, strlen(name)) && !capability_rejects(device, name);
}

const char *capability_missing_from(const Device *device, LLVMValueRef instruction) {
  const char *name = lacks_type(device->backend, LLVMTypeOf(instruction));
  const int count =
      LLVMIsACallInst(instruction) ? LLVMGetNumOperands(instruction) : LLVMGetNumOperands(instruction) > 0;
  for (int i = 0; !name && i < count; i++)
    name = lacks_type(device->backend, LLVMTypeOf(LLVMGetOperand(instruction, (unsigned)i)));
  if (!name && LLVMIsAAllocaInst(instruction))
    name = lacks_type(device->backend, LLVMGetAllocatedType(instruction));
  if (!name && LLVMIsAGetElementPtrInst(instruction) && device->inferred)
    name = lacks_type(device->backend, LLVMGetGEPSourceElementType(instruction));
  /* promote.c has left this one, and the code generator would widen it without regard to its meaning. */
  if (!name && LLVMIsAIntrinsicInst(instruction) && device->inferred && device->backend->avoids[AVOID_ODD_INTEGERS] &&
      edit_is_odd_integer(instruction))
    name = arena_printf(device->job->arena, "i%u", edit_width(LLVMTypeOf(instruction)));
  return name;
}

LLVMTypeRef capability_atomic_type(LLVMValueRef access) {
  return LLVMTypeOf(LLVMIsALoadInst(access) ? access : LLVMGetOperand(access, !LLVMIsAStoreInst(access)));
}

static const char *construct_of(const Device *device, LLVMValueRef instruction) {
  if (LLVMIsAtomic(instruction) && !LLVMIsAFenceInst(instruction) &&
      LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(device->module), capability_atomic_type(instruction)) > 32)
    return "64-bit atomics";
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMAlloca:
    return LLVMIsConstant(LLVMGetOperand(instruction, 0)) ? NULL : DYNAMIC;
  case LLVMVAArg:
    return VARIADIC;
  case LLVMIndirectBr:
    return "computed gotos";
  case LLVMCallBr:
    return ASSEMBLY;
  case LLVMCall:
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
      return edit_get_string(device->job->arena, instruction, DEVICE_HOST_ASSEMBLY) ? ASSEMBLY : NULL;
    if (string_starts(edit_callee_name(instruction), "llvm.va_start"))
      return VARIADIC;
    return LLVMIsAGlobalValue(LLVMGetCalledValue(instruction)) ? NULL : CONSTRUCT_INDIRECT;
  default:
    return NULL;
  }
}

const char *capability_rejected_construct(const Device *device, LLVMValueRef instruction) {
  const char *construct = construct_of(device, instruction);
  return construct && capability_rejects(device, construct) ? construct : NULL;
}

static bool is_host_address(LLVMValueRef value) {
  enum { FIRST_MAPPED = 1 << 16 };
  value = edit_base(LLVMIsAGlobalAlias(value) ? LLVMAliasGetAliasee(value) : value);
  if (LLVMIsAGlobalAlias(value))
    return is_host_address(value);
  LLVMValueRef address =
      LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMIntToPtr ? LLVMGetOperand(value, 0) : NULL;
  return address && LLVMIsAConstantInt(address) && LLVMConstIntGetSExtValue(address) >= FIRST_MAPPED;
}

/* An address that a JIT compiler wrote into the code, which means nothing in another process. */
bool capability_uses_host_address(const Device *device, LLVMValueRef instruction) {
  if (!device->foreign && device_has_grid(device))
    return false;
  const int accessed = LLVMIsAStoreInst(instruction)                                           ? 1
                       : LLVMIsALoadInst(instruction) || LLVMIsAGetElementPtrInst(instruction) ? 0
                                                                                               : -1;
  const bool copies = LLVMIsAMemIntrinsic(instruction);
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
    if (LLVMIsAConstant(operand) && (i == accessed || copies || LLVMIsAGlobalAlias(edit_base(operand))) &&
        is_host_address(operand))
      return true;
  }
  return false;
}

bool capability_rules_out(const Device *device, LLVMValueRef instruction) {
  const char *type = capability_missing_from(device, instruction);
  return capability_rejected_construct(device, instruction) || (type && !string_equal(type, "i128")) ||
         capability_uses_host_address(device, instruction);
}
