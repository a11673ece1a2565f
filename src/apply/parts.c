#include "apply/parts.h"

#include "device/target/target.h"
#include "script/script.h"

/* With `reach`, only those that are in it. A late part leaves alone what the module defines. */
static Values wanted_of(const Walk *walk, const LibraryPart *part, const Table *reach) {
  Values wanted = {0};
  EACH_FUNCTION (function, walk->device->module) {
    const bool is_open = !part->is_late || LLVMIsDeclaration(function);
    if (is_open && (!reach || table_get_at(reach, function)) && strings_match(part->symbols, module_name_of(function)))
      PUSH(walk->arena, wanted, function);
  }
  return wanted;
}

static void load(const Walk *walk, const LibraryPart *part) {
  if (script_load_part(walk->device->program, part, walk->device->job->diags))
    device_select(walk->device);
}

static Quirks winners_of(const Walk *walk, const LibraryPart *late) {
  Quirks quirks = {0};
  EACH (quirk, walk->device->selection->winners) {
    const LibraryPart *part = (*quirk)->part;
    if ((part && part->is_late ? part : NULL) == late)
      PUSH(walk->arena, quirks, *quirk);
  }
  return quirks;
}

Quirks parts_for_walk(Walk *walk) {
  EACH (part, walk->device->program->parts)
    if (!(*part)->is_late && wanted_of(walk, *part, NULL).count)
      load(walk, *part);
  return winners_of(walk, NULL);
}

static LLVMValueRef definition_of(const Device *device, const char *name) {
  LLVMValueRef function = LLVMGetNamedFunction(device->module, name);
  return function && !LLVMIsDeclaration(function) ? function : NULL;
}

Values parts_will_call(const Walk *walk) {
  Values called = {0};
  EACH (part, walk->device->program->parts)
    EACH (name, (*part)->calls)
      if (definition_of(walk->device, *name) && wanted_of(walk, *part, NULL).count)
        PUSH(walk->arena, called, definition_of(walk->device, *name));
  return called;
}

static bool yields(const Device *device, const LibraryPart *part) {
  EACH (symbol, part->yields)
    if (definition_of(device, *symbol) || (!device->foreign && capability_provides(device, *symbol)))
      return true;
  return false;
}

typedef struct {
  const Quirk *quirk;
  Values calls;
} Binding;

static void bind(Walk *walk, const LibraryPart *part, Values functions) {
  Device *device = walk->device;
  Matcher *matcher = match_begin(device->job, device->backend, device->lowering, winners_of(walk, part));
  VEC(Binding) bindings = {0};
  EACH (function, functions) {
    const Quirk *quirk = match_choose(matcher, *function);
    if (!quirk)
      continue;
    walk_tell(walk, (ApplyEvent){.step = APPLY_MATCHED, .value = *function, .quirk = quirk});
    if (edit_address_taken(*function))
      walk_stand_in(walk, *function);
    PUSH(walk->arena, bindings, {quirk, edit_calls(walk->arena, *function)});
  }
  /* Only now, since a quirk may call the device's function of the name that it replaces. */
  EACH (binding, bindings) {
    LLVMValueRef replacement = lower_checked(device->lowering, binding->quirk);
    EACH (call, binding->calls)
      if (replacement && LLVMGetCalledFunctionType(*call) == LLVMGlobalGetValueType(module_callee(*call)))
        fit_replace_call(walk->arena, device->builder, *call, replacement);
  }
}

void parts_bind_late(Walk *walk) {
  Device *device = walk->device;
  EACH (part, device->program->parts) {
    if (!(*part)->is_late || yields(device, *part) || !wanted_of(walk, *part, NULL).count)
      continue;
    const Table reach = graph_reach(walk->arena, device_entry_functions(device));
    const Values functions = wanted_of(walk, *part, &reach);
    if (!functions.count)
      continue;
    load(walk, *part);
    bind(walk, *part, functions);
  }
}
