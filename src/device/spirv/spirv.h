/* The last steps to SPIR-V. LLVM 22's generator, and the drivers that read its output, are reliable on only a part of
 * LLVM IR, so a module is brought into that part just before it is translated. The files are listed in their order. */
#ifndef FOIBLE_DEVICE_SPIRV_SPIRV_H
#define FOIBLE_DEVICE_SPIRV_SPIRV_H

#include "device/target/state.h"

/* spirv.c: runs the steps. False after an error. */
bool spirv_prepare(Device *device);

/* builtin.c: calls an OpenCL or SPIR-V built-in function, which the generator knows by its name. */
LLVMValueRef spirv_call(Device *device, const char *name, LLVMTypeRef result, Values arguments);

/* untype.c: memory holds only numbers, and addresses are computed in bytes. */
void untype_memory(Device *device);
/* The format of each `printf` becomes a pointer to a byte. */
void untype_formats(Device *device);
/* Makes an instruction of each constant expression that an instruction uses. */
void untype_expand_constants(Device *device);

/* atomics.c: atomic instructions become calls of SPIR-V's own. */
void atomics_lower(Device *device);

/* diverge.c: hides from the driver that all of a group's threads leave a loop together. */
void diverge_loops(Device *device);

/* extension.c: these two go around code generation. The first sets a flag of LLVM's, so it is for a child process. */
LLVMTargetMachineRef extension_allow(const Device *device);
Bytes extension_strip(const Device *device, Bytes output);

#endif
