#include "ir/lacks.h"

#include "ir/floats.h"

const char *lacks_type(const Backend *backend, LLVMTypeRef type) {
  enum { WIDEST = 64 };
  static const char *const exotic[] = {[LLVMX86_FP80TypeKind] = "x86_fp80",
                                       [LLVMFP128TypeKind] = "fp128",
                                       [LLVMPPC_FP128TypeKind] = "ppc_fp128",
                                       [LLVMBFloatTypeKind] = "bfloat"};
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  const Type *real = floats_type_of(type);
  if (real && strings_contain(backend->emulates, real->name))
    return NULL;
  if (real && strings_contain(backend->lacks, real->name))
    return real->name;
  if (kind < COUNT(exotic) && exotic[kind])
    return strings_match(backend->rejects, exotic[kind]) ? exotic[kind] : NULL;
  const unsigned width = edit_width(type);
  const char *name = width > WIDEST ? "i128" : width == WIDEST ? "i64" : NULL;
  if (name)
    return strings_contain(backend->lacks, name) ? name : NULL;
  const unsigned count = edit_element_count(type);
  for (unsigned i = 0; !name && i < (kind == LLVMStructTypeKind ? count : count > 0); i++)
    name = lacks_type(backend, edit_element_type(type, i));
  return name;
}
