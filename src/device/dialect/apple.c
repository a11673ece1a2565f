/* What Apple's compiler expects of its own functions, and valid IR that it is known to get wrong. */
#include "device/dialect/dialect.h"
#include "device/throws/throws.h"

static bool steps_by_bytes(LLVMValueRef value) {
  return LLVMIsAGetElementPtrInst(value) && edit_is_pointer(LLVMTypeOf(value)) &&
         edit_width(LLVMGetGEPSourceElementType(value)) == 8;
}

/* It can lose an access through a pointer to which two offsets in bytes were added in turn. */
static void merge_steps(Device *device, LLVMValueRef outer) {
  LLVMBuilderRef b = device->builder;
  LLVMTypeRef word = LLVMInt64TypeInContext(device->context);
  edit_before(b, outer);
  LLVMValueRef base = outer, offset = NULL;
  for (; steps_by_bytes(base); base = LLVMGetOperand(base, 0)) {
    LLVMValueRef step = LLVMBuildIntCast2(b, LLVMGetOperand(base, 1), word, true, "");
    offset = offset ? LLVMBuildAdd(b, offset, step, "") : step;
  }
  edit_replace(outer, LLVMBuildGEP2(b, LLVMInt8TypeInContext(device->context), base, &offset, 1, ""));
}

/* Its own functions end in the type that they point to: air.atomic.global.add.s.i32,
 * air.simdgroup_matrix_8x8_load.v64f32.p1f32. */
static void name_pointees(Device *device, LLVMValueRef function) {
  static const char *const types[][2] = {{"i32", "i32"}, {"i64", "i64"}, {"f32", "float"}, {"f16", "half"}};
  for (size_t t = 0; t < COUNT(types); t++) {
    if (!string_starts(module_name_of(function), "air.") || !string_ends(module_name_of(function), types[t][0]))
      continue;
    LLVMAttributeRef pointee = LLVMCreateStringAttribute(device->context, DEVICE_POINTEE, strlen(DEVICE_POINTEE),
                                                         types[t][1], (unsigned)strlen(types[t][1]));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
      if (edit_is_pointer(LLVMTypeOf(LLVMGetParam(function, i))))
        LLVMAddAttributeAtIndex(function, i + 1, pointee);
  }
}

/* Before macOS 15, it also fails on `unreachable` where threads have diverged. */
void apple_adapt(Device *device) {
  static const char *const never_returns[] = {"noreturn", NULL};
  EACH_FUNCTION (function, device->module) {
    edit_drop_attributes(function, MODULE_FUNCTION_INDEX, never_returns);
    if (LLVMIsDeclaration(function) && device_has_older_dialect(device))
      name_pointees(device, function);
    if (!LLVMIsDeclaration(function))
      edit_prune(device->job->arena, device->builder, function); /* where nothing leads, a step may start from itself */
    EACH_INSTRUCTION (at, function)
      if (LLVMIsACallInst(at)) {
        edit_drop_attributes(at, MODULE_FUNCTION_INDEX, never_returns);
      } else if (LLVMIsAUnreachableInst(at)) {
        edit_before(device->builder, at);
        returning_build_zero(device->builder);
        LLVMInstructionEraseFromParent(at);
      } else if (steps_by_bytes(at) && steps_by_bytes(LLVMGetOperand(at, 0))) {
        merge_steps(device, at);
      }
  }
}
