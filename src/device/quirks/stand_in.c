#include "device/quirks/stand_in.h"

#include "ir/floats.h"

static TypePool *types_of(const Device *device) { return (TypePool *)&device->program->types; }

/* Integers are taken as unsigned. NULL if the body language has no such type. */
static const Type *type_like(const Device *device, LLVMTypeRef type) {
  const unsigned width = edit_width(type);
  if (floats_type_of(type))
    return floats_type_of(type);
  if (edit_is_pointer(type))
    return type_pointer(types_of(device), &type_u8, SPACE_DEFAULT);
  if (width == 1)
    return &type_bool;
  return type_integer(width, false);
}

static const Signature *signature_like(const Device *device, LLVMTypeRef function) {
  Arena *arena = device->job->arena;
  LLVMTypeRef *parts = NEW_ARRAY(arena, LLVMTypeRef, LLVMGetNumContainedTypes(function));
  LLVMGetSubtypes(function, parts); /* the result, then the parameters */
  Types lists[2] = {0};
  for (unsigned i = edit_is_void(parts[0]); i < LLVMGetNumContainedTypes(function); i++) {
    if (!type_like(device, parts[i]))
      return NULL;
    PUSH(arena, lists[i > 0], type_like(device, parts[i]));
  }
  return type_signature(types_of(device), lists[1], lists[0]);
}

const StandIn *stand_in_find(StandIns stand_ins, const char *name, unsigned version) {
  const StandIn *found = NULL;
  EACH (stand_in, stand_ins)
    if ((!stand_in->before || version < stand_in->before) && string_matches(name, stand_in->name))
      found = stand_in;
  return found;
}

LLVMValueRef stand_in_function(Device *device, const StandIn *stand_in, LLVMTypeRef type) {
  if (stand_in->symbol)
    return LLVMGetOrInsertFunction(device->module, stand_in->symbol, strlen(stand_in->symbol), type);
  const Signature *signature = signature_like(device, type);
  if (!signature)
    return NULL;
  Impl *impl = arena_copy(device->job->arena, stand_in->impl, sizeof *impl);
  impl->signature = signature;
  return lower_impl(device->lowering, impl);
}
