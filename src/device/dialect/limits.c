/* What the generators of earlier versions cannot compile, though their parsers take it. */
#include "device/dialect/dialect.h"
#include "device/target/target.h"
#include "llvm/origin.h"

#include <llvm-c/Target.h>

enum { WORD = 64 };

static bool is_bfloat(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMGetTypeKind(LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type) ==
         LLVMBFloatTypeKind;
}

/* What the instruction is, if that is beyond the reader; or NULL. */
static const char *beyond_reader(const Device *device, LLVMValueRef at) {
  const unsigned version = device->dialect, width = edit_width(LLVMTypeOf(at));
  const bool is_grid = device_has_grid(device), is_ptx = device_is(device, "nvptx");
  if (!device->machine)
    return NULL;
  switch (LLVMGetInstructionOpcode(at)) {
  case LLVMUDiv:
  case LLVMSDiv:
  case LLVMURem:
  case LLVMSRem:
    return version < 17 && width > (is_grid ? WORD : 2 * WORD) ? "a division of so wide an integer" : NULL;
  case LLVMAlloca:
    return is_grid && version < (is_ptx ? 19 : 20) && !LLVMIsConstant(LLVMGetOperand(at, 0)) ? "a variable-length array"
                                                                                             : NULL;
  default:
    if (LLVMIsAtomic(at) && !LLVMIsAFenceInst(at) && is_grid &&
        LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(device->module), capability_atomic_type(at)) > WORD)
      return "an atomic on 128 bits";
    const bool computes =
        LLVMIsABinaryOperator(at) || LLVMIsAFCmpInst(at) || (LLVMIsACastInst(at) && !LLVMIsABitCastInst(at));
    return computes && version < (is_grid ? 17 : 15) && (is_bfloat(at) || is_bfloat(LLVMGetOperand(at, 0)))
               ? "arithmetic on `bfloat`"
               : NULL;
  }
}

bool limits_check(Device *device) {
  Arena *arena = device->job->arena;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      if (beyond_reader(device, at)) {
        diag_error(device->job->diags, "unsupported", origin_place(arena, at),
                   "`%s` has %s, which %s cannot compile for %s", origin_name(arena, function),
                   beyond_reader(device, at), device_dialect_name(device), device->backend->name)
            ->help = "do without it, or choose a later version with --llvm";
        return false;
      }
  return true;
}

bool limits_inline_odd(Device *device) {
  bool any = false;
  EACH_FUNCTION (function, device->module) {
    const unsigned width = edit_width(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    bool is_odd = width & (width - 1);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
      is_odd |= edit_is_odd_integer(LLVMGetParam(function, i));
    if (is_odd && !LLVMIsDeclaration(function))
      edit_force_inline(function);
    any |= is_odd;
  }
  return !any || device_run_passes(device, "always-inline,globaldce");
}
