#include "run/parameters.h"

#include "ir/floats.h"

#include <llvm-c/Target.h>

static const char ARRAY[] = "an array", SHARED[] = "shared memory";

/* As --arg spells it, where it can. IR does not say whether an integer is signed, or what a pointer points to. */
static const char *spell(const Device *device, LLVMTypeRef type) {
  Arena *arena = device->job->arena;
  const unsigned shared = device->backend->spaces[SPACE_SHARED];
  if (floats_type_of(type))
    return floats_type_of(type)->name;
  switch (LLVMGetTypeKind(type)) {
  case LLVMPointerTypeKind:
    return shared && LLVMGetPointerAddressSpace(type) == shared ? SHARED : ARRAY;
  case LLVMStructTypeKind:
  case LLVMArrayTypeKind:
  case LLVMVectorTypeKind:
    return arena_printf(arena, "a struct of %llu bytes",
                        LLVMABISizeOfType(LLVMGetModuleDataLayout(device->module), type));
  default:
    return edit_width(type) == 1 ? "bool" : module_take_string(arena, LLVMPrintTypeToString(type));
  }
}

static bool scalar_fits(Arena *arena, const Type *type, const char *wanted) {
  if (type->kind == TYPE_FLOAT)
    return string_equal(wanted, type->name);
  return string_equal(wanted, arena_printf(arena, "i%zu", type->size * 8)) ||
         (type->kind == TYPE_BOOL && string_equal(wanted, "bool"));
}

/* The scalar that starts at this offset, or NULL. */
static LLVMTypeRef scalar_at(LLVMTargetDataRef layout, LLVMTypeRef type, uint64_t offset) {
  while (edit_element_count(type)) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      const unsigned index = LLVMElementAtOffset(layout, type, offset);
      offset -= LLVMOffsetOfElement(layout, type, index);
      type = LLVMStructGetTypeAtIndex(type, index);
    } else {
      type = LLVMGetElementType(type);
      offset %= LLVMABISizeOfType(layout, type);
    }
    if (offset >= LLVMABISizeOfType(layout, type))
      return NULL;
  }
  return offset ? NULL : type;
}

/* Front ends write padding, unions and bit fields as integers, so only a float or a pointer can contradict a field. */
static const char *misplaced_field(const Device *device, const Argument *argument, LLVMTypeRef type) {
  Arena *arena = device->job->arena;
  EACH (field, argument->fields) {
    LLVMTypeRef scalar = scalar_at(LLVMGetModuleDataLayout(device->module), type, field->offset);
    if (scalar && !edit_width(scalar) && !scalar_fits(arena, field->type, spell(device, scalar)))
      return arena_printf(arena, "a struct with %s at byte %zu",
                          edit_is_pointer(scalar) ? "a pointer" : spell(device, scalar), field->offset);
  }
  return NULL;
}

/* NULL if the argument fits, and else what the parameter is. */
static const char *misfit(const Device *device, const Argument *argument, LLVMTypeRef type) {
  Arena *arena = device->job->arena;
  const char *wanted = spell(device, type);
  if (argument->is_array)
    return wanted == (argument->is_shared ? SHARED : ARRAY) ? NULL : wanted;
  if (!argument->fields.count)
    return scalar_fits(arena, argument->type, wanted) ? NULL : wanted;
  const bool is_as_large = string_equal(wanted, arena_printf(arena, "a struct of %zu bytes", argument->count));
  return is_as_large ? misplaced_field(device, argument, type) : wanted;
}

/* What a launch gives for each: a pointer that stands for a struct is that struct. */
static LLVMTypeRef *parameters_of(const Device *device, const Entry *entry) {
  const unsigned count = LLVMCountParamTypes(entry->launch);
  const unsigned index = entry->kind == ENTRY_EACH && !device_has_grid(device);
  LLVMTypeRef *types = NEW_ARRAY(device->job->arena, LLVMTypeRef, count);
  LLVMGetParamTypes(entry->launch, types);
  for (unsigned i = 0; i < count; i++) {
    LLVMTypeRef by_value = edit_param_type_attribute(device_function(device, entry), index + i, "byval");
    LLVMTypeRef in_place = edit_param_type_attribute(device_function(device, entry), index + i, "byref");
    types[i] = by_value ? by_value : in_place ? in_place : types[i];
  }
  return types;
}

bool parameters_check(const Launch *launch) {
  const Device *device = launch->device;
  Job *job = device->job;
  const KernelArguments arguments = launch->arguments;
  const size_t count = LLVMCountParamTypes(device->entries.items[0].launch);
  LLVMTypeRef *types = parameters_of(device, &device->entries.items[0]);
  Diagnostic *error = NULL;
  if (count != arguments.count)
    error = diag_misuse(job->diags, "usage", NULL, "`%s` takes %zu argument%s, but --arg gives %zu", launch->kernel,
                        count, count == 1 ? "" : "s", arguments.count);
  for (size_t i = 0; i < count && !error; i++) {
    const char *wanted = misfit(device, &arguments.items[i], types[i]);
    if (wanted)
      error = diag_misuse(job->diags, "usage", NULL, "--arg `%s`: argument %zu of `%s` is %s",
                          argument_quote(job->arena, &arguments.items[i]), i + 1, launch->kernel, wanted);
  }
  Strings all = {0};
  for (size_t i = 0; i < count; i++)
    PUSH(job->arena, all, spell(device, types[i]));
  if (error)
    diag_help(job->diags, error, "give one --arg for each of (%s); --each supplies the thread's index itself",
              strings_join(job->arena, all, ", "));
  return !error;
}
