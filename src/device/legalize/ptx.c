/* The last steps to PTX: valid IR that LLVM 22's generator refuses or translates wrongly. */
#include "device/legalize/legalize.h"
#include "device/spaces/variables.h"
#include "device/target/target.h"

#include <stdlib.h>

/* The generator gives every stack variable a generic address, and would use that as a local one. */
static void make_generic(Arena *arena, LLVMBuilderRef builder, LLVMValueRef variable) {
  edit_before(builder, variable);
  LLVMValueRef generic = LLVMBuildArrayAlloca(builder, LLVMGetAllocatedType(variable), LLVMGetOperand(variable, 0), "");
  LLVMSetAlignment(generic, LLVMGetAlignment(variable));
  edit_replace_alloca(arena, builder, variable, generic);
}

bool ptx_prepare(Device *device) {
  Values local = {0};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      if (LLVMIsAAllocaInst(at) && LLVMGetPointerAddressSpace(LLVMTypeOf(at)))
        PUSH(device->job->arena, local, at);
  EACH (variable, local)
    make_generic(device->job->arena, device->builder, *variable);
  return variables_flatten(device, FLATTEN_CYCLES);
}

/* LLVM does not read assembly, so only the front end knows what that may use. And it writes atomics on 128 bits under a
 * version that has them in no scope as wide as it names. */
unsigned ptx_least_version(const Device *device) {
  enum { WIDE_ATOMICS = 84, WORD = 64 };
  unsigned version = 0;
  EACH_FUNCTION (function, device->module) {
    const char *features = edit_get_string(device->job->arena, function, "target-features");
    const char *named = features ? strstr(features, "+ptx") : NULL;
    const unsigned own = named ? (unsigned)strtoul(named + strlen("+ptx"), NULL, 10) : 0;
    EACH_INSTRUCTION (at, function)
      if (own > version && LLVMIsACallInst(at) && LLVMIsAInlineAsm(LLVMGetCalledValue(at)))
        version = own;
      else if (version < WIDE_ATOMICS && LLVMIsAtomic(at) && !LLVMIsAFenceInst(at) &&
               edit_width(capability_atomic_type(at)) > WORD)
        version = WIDE_ATOMICS;
  }
  return version;
}
