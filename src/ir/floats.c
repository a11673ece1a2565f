#include "ir/floats.h"

#include <llvm-c/Core.h>

static const struct {
  const Type *type;
  LLVMTypeRef (*in_context)(LLVMContextRef);
} FLOATS[] = {
    [LLVMHalfTypeKind] = {&type_f16, LLVMHalfTypeInContext},
    [LLVMBFloatTypeKind] = {&type_bf16, LLVMBFloatTypeInContext},
    [LLVMFloatTypeKind] = {&type_f32, LLVMFloatTypeInContext},
    [LLVMDoubleTypeKind] = {&type_f64, LLVMDoubleTypeInContext},
    [LLVMX86_FP80TypeKind] = {&type_f80, LLVMX86FP80TypeInContext},
    [LLVMFP128TypeKind] = {&type_f128, LLVMFP128TypeInContext},
};

LLVMTypeRef floats_lower(LLVMContextRef context, const Type *type) {
  size_t kind = 0;
  while (FLOATS[kind].type != type)
    kind++;
  return FLOATS[kind].in_context(context);
}

const Type *floats_type_of(LLVMTypeRef type) {
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind < COUNT(FLOATS) ? FLOATS[kind].type : NULL;
}
