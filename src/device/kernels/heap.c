/* The memory of the heap in quirks/heap/. Its code asks for it through three functions, which are answered here. */
#include "device/kernels/kernels.h"

enum { HEAP_ALIGNMENT = 16 };

static Values calls_of(const Device *device, const char *name) {
  LLVMValueRef function = LLVMGetNamedFunction(device->module, name);
  return function ? edit_calls(device->job->arena, function) : (Values){0};
}

static LLVMValueRef add_memory(const Device *device, LLVMTypeRef pointer) {
  LLVMTypeRef bytes = LLVMArrayType2(LLVMInt8TypeInContext(device->context), device->heap_size);
  LLVMValueRef memory =
      LLVMAddGlobalInAddressSpace(device->module, bytes, HEAP_VARIABLE, LLVMGetPointerAddressSpace(pointer));
  LLVMSetInitializer(memory, LLVMConstNull(bytes));
  LLVMSetLinkage(memory, LLVMInternalLinkage);
  LLVMSetAlignment(memory, HEAP_ALIGNMENT);
  return memory;
}

void heap_define(Device *device) {
  const Values allocations = calls_of(device, DEVICE_INPUT "allocates"), uses = calls_of(device, HEAP_INPUT);
  const Values sizes = calls_of(device, DEVICE_INPUT "heap_size");
  if (allocations.count)
    device->heap = !uses.count ? HEAP_OWN : device->backend->has_variables ? HEAP_GLOBAL : HEAP_ARGUMENT;
  EACH (call, allocations)
    LLVMInstructionEraseFromParent(*call);
  EACH (call, sizes)
    edit_replace(*call, LLVMConstInt(LLVMTypeOf(*call), device->heap ? device->heap_size : 0, false));
  if (!uses.count || device->heap == HEAP_ARGUMENT)
    return;
  LLVMTypeRef pointer = LLVMTypeOf(uses.items[0]);
  LLVMValueRef memory = device->heap ? add_memory(device, pointer) : LLVMConstNull(pointer);
  EACH (call, uses)
    edit_replace(*call, memory);
}
