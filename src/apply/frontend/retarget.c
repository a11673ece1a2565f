/* What a host's code must shed to run elsewhere: its processor's attributes and idioms. */
#include "apply/frontend/frontend.h"
#include "apply/walk/known.h"
#include "llvm/origin.h"

/* A host may fuse this or not, and a device always would; unfused, the two give the same results. */
static void split_multiply_add(LLVMBuilderRef builder, LLVMValueRef call) {
  edit_before(builder, call);
  LLVMValueRef product = LLVMBuildFMul(builder, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), "");
  edit_replace(call, LLVMBuildFAdd(builder, product, LLVMGetOperand(call, 2), ""));
}

/* Position-independent code keeps a table of pointers as their distances from it, which PTX and SPIR-V cannot say. */
static void load_absolute(Walk *walk, LLVMValueRef call) {
  LLVMValueRef table = LLVMIsAGlobalVariable(LLVMGetOperand(call, 0));
  LLVMValueRef distances = table && LLVMIsGlobalConstant(table) ? LLVMGetInitializer(table) : NULL;
  if (!distances || !LLVMIsAConstantArray(distances))
    return;
  Values pointers = {0};
  for (int i = 0; i < LLVMGetNumOperands(distances); i++) {
    LLVMValueRef pointer = LLVMGetOperand(distances, (unsigned)i); /* trunc (sub (ptrtoint POINTER), ...) */
    while (LLVMIsAConstantExpr(pointer) && !edit_is_pointer(LLVMTypeOf(pointer)))
      pointer = LLVMGetOperand(pointer, 0);
    if (LLVMTypeOf(pointer) != LLVMTypeOf(call))
      return;
    PUSH(&walk->scratch, pointers, pointer);
  }
  LLVMValueRef all = LLVMConstArray2(LLVMTypeOf(call), pointers.items, pointers.count);
  LLVMValueRef absolute = LLVMAddGlobal(walk->device->module, LLVMTypeOf(all), "foible_table");
  LLVMSetInitializer(absolute, all);
  LLVMSetGlobalConstant(absolute, true);
  LLVMSetLinkage(absolute, LLVMPrivateLinkage);
  LLVMSetUnnamedAddress(absolute, LLVMGlobalUnnamedAddr);
  walk_symbol(walk, absolute)->from_module = true;
  LLVMBuilderRef builder = walk->device->builder;
  edit_before(builder, call);
  LLVMValueRef offset = LLVMGetOperand(call, 1);
  LLVMValueRef index = LLVMBuildUDiv(builder, offset, LLVMConstInt(LLVMTypeOf(offset), sizeof(int32_t), false), "");
  LLVMValueRef slot = LLVMBuildGEP2(builder, LLVMTypeOf(call), absolute, &index, 1, "");
  edit_replace(call, LLVMBuildLoad2(builder, LLVMTypeOf(call), slot, ""));
}

static void retarget_call(Walk *walk, LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  size_t length = 0;
  if (LLVMIsAInlineAsm(callee))
    LLVMGetInlineAsmAsmString(callee, &length);
  /* Empty assembly is there only to hinder the optimiser. */
  if (LLVMIsAInlineAsm(callee) && !length && edit_is_void(LLVMTypeOf(call)) && LLVMIsACallInst(call))
    LLVMInstructionEraseFromParent(call);
  else if (LLVMIsAInlineAsm(callee))
    edit_set_string(call, DEVICE_HOST_ASSEMBLY, "");
  else if (string_starts(edit_callee_name(call), "llvm.fmuladd."))
    split_multiply_add(walk->device->builder, call);
  else if (string_starts(edit_callee_name(call), "llvm.load.relative."))
    load_absolute(walk, call);
  else if (LLVMIsACallInst(call) && LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail)
    LLVMSetTailCallKind(call, LLVMTailCallKindTail);
}

void retarget_function(Walk *walk, LLVMValueRef function) {
  static const char *const unoptimized[] = {"optnone", "noinline", NULL};
  static const char *const of_hosts[] = {"target-cpu",    "target-features", "tune-cpu", "probe-stack",
                                         "frame-pointer", "uwtable",         "ssp",      "sspstrong",
                                         "sspreq",        "nonlazybind",     NULL};
  if (module_has_attribute(function, MODULE_FUNCTION_INDEX, "optnone"))
    edit_drop_attributes(function, MODULE_FUNCTION_INDEX, unoptimized);
  if (!walk->device->foreign || edit_get_string(&walk->scratch, function, RETARGET_NATIVE))
    return;
  edit_drop_attributes(function, MODULE_FUNCTION_INDEX, of_hosts);
  EACH_INSTRUCTION (instruction, function)
    if (edit_is_call(instruction))
      retarget_call(walk, instruction);
}

/* OpenCL's `printf` takes its format in the constant space, and has other conversions than C's. */
void retarget_declaration(Walk *walk, LLVMValueRef function) {
  const Device *device = walk->device;
  const char *name = device->backend->printf;
  const bool is_opencl = string_equal(name, "printf") && device->backend->spaces[SPACE_CONSTANT];
  if (!device->foreign || !is_opencl || !LLVMIsDeclaration(function) || !string_equal(module_name_of(function), name))
    return;
  known_runtime(walk, function); /* which remembers what is known of it by the old name */
  edit_set_string(function, ORIGIN_NAME, name);
  edit_rename(function, arena_printf(&walk->scratch, "%s.host", name));
}
