/* The last steps to SPIR-V. LLVM 22's generator, and the drivers that read its output, are reliable on only a part of
 * LLVM IR, so a module is brought into that part just before it is translated. The files are listed in their order. */
#ifndef FOIBLE_DEVICE_SPIRV_SPIRV_H
#define FOIBLE_DEVICE_SPIRV_SPIRV_H

#include "device/target/state.h"

/* spirv.c: runs the steps. False after an error. */
bool spirv_prepare(Device *device);

/* untype.c: memory holds only numbers, and addresses are computed in bytes. */
void untype_memory(Device *device);
/* The format of each `printf` becomes a pointer to a byte. */
void untype_formats(Device *device);
/* Makes an instruction of each constant expression that an instruction uses. */
void untype_expand_constants(Device *device);

/* diverge.c: hides from the driver that all of a group's threads leave a loop together. */
void diverge_loops(Device *device);

/* extension.c: the first two go around code generation. */
/* Whether it has set a flag of LLVM's, which takes a new machine. So it is for a child process. */
bool extension_allow(const Device *device);
Bytes extension_strip(const Device *device, Bytes output);
/* False, after an error, if the back end does not promise one of these capabilities or extensions. */
bool extension_check(const Device *device, Strings needs);

#endif
