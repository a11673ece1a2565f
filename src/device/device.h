/* The device stage: neutral IR, with throw markers and calls of hooks, becomes code for one back end.
 *
 *   device_open, device_adopt   choose the target and take a module; the caller then adds to it, and lists its entries
 *   device_prepare              make kernels, replace instructions, look for what is illegal, number the throw sites
 *   device_complete             define the protocol, the stop and the hooks; optimise; report what is still illegal
 *   device_emit                 give the bytes
 *
 * Between the second step and the third a caller may point `backend` at a copy with other hooks. The steps that give
 * false have reported why. */
#ifndef FOIBLE_DEVICE_DEVICE_H
#define FOIBLE_DEVICE_DEVICE_H

#include "device/target/state.h"

/* NULL after an error. */
Device *device_open(Job *job, const Program *program, const foible_target *target, foible_format format);
/* Overrides the back end's defaults with --llvm and --mailbox, either of which may be NULL. False after misuse. */
bool device_configure(Device *device, const char *llvm, const char *mailbox);
/* Takes --emulate, which may be NULL, and --heap, which may be 0. False after misuse. */
bool device_configure_runtime(Device *device, const char *emulate, uint64_t heap);
/* Gives the module, which is of `device->context`, the device's triple and layout. NULL makes an empty one. */
void device_adopt(Device *device, LLVMModuleRef module);

bool device_prepare(Device *device);
bool device_complete(Device *device);
bool device_emit(Device *device, Bytes *output);
/* For a simulation: replaces the module by what is read from its text, where Foible writes that itself. */
bool device_read_back(Device *device);
/* The JSON that maps site numbers to throws. */
const char *device_manifest(const Device *device);

/* The function that stands for a quirk in an output. NULL after an error. */
LLVMValueRef device_lower_export(Device *device, const Quirk *quirk);
/* Exports that under the quirk's lowered name. False after an error, or if it is NULL. */
bool device_export(Device *device, const Quirk *quirk, LLVMValueRef function);

#endif
