/* Valid IR that LLVM 22's SPIR-V generator translates wrongly, rewritten as IR that it translates well. */
#include "device/steps.h"

/* It takes true for 1 here, not -1. */
static LLVMValueRef mend_signed_truth(LLVMBuilderRef builder, LLVMValueRef at) {
  if (!LLVMIsASIToFPInst(at) || edit_width(LLVMTypeOf(LLVMGetOperand(at, 0))) != 1)
    return NULL;
  edit_before(builder, at);
  return LLVMBuildSelect(builder, LLVMGetOperand(at, 0), LLVMConstReal(LLVMTypeOf(at), -1),
                         LLVMConstNull(LLVMTypeOf(at)), "");
}

/* It makes a mask of a truncation that is extended again, and forgets to narrow what it masks. */
static LLVMValueRef mend_mask(LLVMBuilderRef builder, LLVMValueRef at) {
  LLVMValueRef narrow = LLVMIsAZExtInst(at) ? LLVMIsATruncInst(LLVMGetOperand(at, 0)) : NULL;
  if (!narrow || edit_width(LLVMTypeOf(LLVMGetOperand(narrow, 0))) <= edit_width(LLVMTypeOf(at)))
    return NULL;
  edit_before(builder, at);
  LLVMValueRef mask = LLVMBuildZExt(builder, LLVMConstAllOnes(LLVMTypeOf(narrow)), LLVMTypeOf(at), "");
  return LLVMBuildAnd(builder, LLVMBuildTrunc(builder, LLVMGetOperand(narrow, 0), LLVMTypeOf(at), ""), mask, "");
}

void mend_module(Device *device) {
  static LLVMValueRef (*const menders[])(LLVMBuilderRef, LLVMValueRef) = {mend_signed_truth, mend_mask};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function) {
      LLVMValueRef mended = NULL;
      for (size_t i = 0; i < COUNT(menders) && !mended; i++)
        mended = menders[i](device->builder, at);
      if (mended)
        edit_replace(at, mended);
    }
}

/* It checks a format's address space by looking its register up in the module's last function, whichever that is, and
 * ends the process if it finds some other pointer there. An empty function has no such register. */
void mend_printf(Device *device) {
  if (!device->machine || !device->backend->generic || !LLVMGetNamedFunction(device->module, "printf"))
    return;
  LLVMValueRef last = LLVMAddFunction(device->module, "foible_last",
                                      LLVMFunctionType(LLVMVoidTypeInContext(device->context), NULL, 0, false));
  LLVMSetLinkage(last, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(last, target_convention(device->backend->convention));
  edit_new_block(device->builder, last, "");
  LLVMBuildRetVoid(device->builder);
}
