#include "device/printf/printf.h"

void printf_add_text(Text *format, const char *text) {
  for (; *text; text++)
    text_add(format, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}

static LLVMValueRef add_format(Device *device, const char *text, Space space) {
  /* SPIR-V's printf takes a pointer to a byte, not to an array, and only an offset other than 0 makes one. */
  const bool is_shifted = device->backend->avoids[AVOID_ARRAY_FORMATS];
  text = is_shifted ? arena_printf(device->job->arena, " %s", text) : text;
  LLVMValueRef global = edit_add_constant(device->module, "foible_text",
                                          LLVMConstStringInContext2(device->context, text, strlen(text), false),
                                          device->backend->spaces[space], 1);
  LLVMValueRef one = LLVMConstInt(LLVMInt64TypeInContext(device->context), 1, false);
  return is_shifted ? LLVMConstInBoundsGEP2(LLVMInt8TypeInContext(device->context), global, &one, 1) : global;
}

/* Each value is aligned to its size, as in a struct. */
static LLVMValueRef pack(Device *device, Values values, LLVMTypeRef pointer) {
  if (!values.count)
    return LLVMConstNull(pointer);
  LLVMTypeRef *types = NEW_ARRAY(device->job->arena, LLVMTypeRef, values.count);
  for (size_t i = 0; i < values.count; i++)
    types[i] = LLVMTypeOf(values.items[i]);
  LLVMTypeRef type = LLVMStructTypeInContext(device->context, types, (unsigned)values.count, false);
  LLVMValueRef buffer = edit_alloca(device->builder, type);
  LLVMSetAlignment(buffer, sizeof(uint64_t));
  for (unsigned i = 0; i < values.count; i++)
    LLVMBuildStore(device->builder, values.items[i], LLVMBuildStructGEP2(device->builder, type, buffer, i, ""));
  return LLVMBuildPointerCast(device->builder, buffer, pointer, "");
}

/* `vprintf` takes its values in a buffer, and generic pointers. */
void printf_build(Device *device, const char *format, Values values) {
  Arena *arena = device->job->arena;
  const char *name = device->backend->printf;
  const bool is_packed = string_equal(name, "vprintf");
  LLVMTypeRef generic = LLVMPointerTypeInContext(device->context, 0);
  LLVMValueRef text = add_format(device, format, is_packed ? SPACE_GLOBAL : SPACE_CONSTANT);
  Values arguments = {0};
  PUSH(arena, arguments, is_packed ? LLVMConstPointerCast(text, generic) : text);
  if (is_packed)
    PUSH(arena, arguments, pack(device, values, generic));
  for (size_t i = 0; !is_packed && i < values.count; i++)
    PUSH(arena, arguments, values.items[i]);
  LLVMTypeRef params[] = {LLVMTypeOf(arguments.items[0]), generic};
  LLVMTypeRef type = LLVMFunctionType(LLVMInt32TypeInContext(device->context), params, is_packed ? 2 : 1, !is_packed);
  LLVMValueRef function = LLVMGetOrInsertFunction(device->module, name, strlen(name), type);
  LLVMValueRef call = LLVMBuildCall2(device->builder, type, function, arguments.items, (unsigned)arguments.count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  module_add_attribute(call, MODULE_FUNCTION_INDEX, "nobuiltin");
}
