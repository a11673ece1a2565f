#include "apply/walk/walk.h"

#include "llvm/bridge.h"
#include "llvm/origin.h"

Symbol *walk_symbol(Walk *walk, LLVMValueRef value) {
  Symbol **symbol =
      (Symbol **)table_slot(walk->arena, &walk->symbols, (Bytes){(const char *)&value, sizeof(LLVMValueRef)});
  return *symbol ? *symbol : (*symbol = NEW(walk->arena, Symbol));
}

void walk_add_function(Walk *walk, LLVMValueRef function) {
  PUSH(walk->arena, walk->functions, function);
  if (walk->overlays_instructions || !walk->device->foreign)
    table_put(walk->arena, &walk->device->front_end, module_name_of(function), walk);
}

LLVMValueRef walk_copy(Walk *walk, LLVMValueRef function) {
  LLVMValueRef copy = bridge_clone(function);
  edit_set_string(copy, ORIGIN_NAME, origin_name(&walk->scratch, function));
  *walk_symbol(walk, copy) = *walk_symbol(walk, function);
  if (walk_symbol(walk, copy)->from_module)
    walk_add_function(walk, copy);
  return copy;
}

void walk_tell(const Walk *walk, ApplyEvent event) {
  if (walk->request && walk->request->observe)
    walk->request->observe(walk->request->observer, &event);
}

void walk_decide(Device *device, const CheckOptions *checking, Quirks quirks) {
  static const Verdict none = {.kind = VERDICT_UNVERIFIABLE};
  Checks checks = {0};
  EACH (quirk, quirks)
    if (!table_get_at(&device->decided, *quirk))
      PUSH(device->job->arena, checks, {.quirk = *quirk, .selection = device->selection});
  CheckOptions options = *checking;
  options.cpu = device->cpu;
  if (device->links.count) {
    options.links = device->links;
    options.altered = &device->altered;
  }
  check_quirks(device->job, device->program, &options, checks, &device->verdicts);
  EACH (check, checks)
    table_put_at(device->job->arena, &device->decided, check->quirk, (void *)(check->verdict ? check->verdict : &none));
}

LLVMValueRef walk_stand_in(Walk *walk, LLVMValueRef function) {
  LLVMValueRef stand_in = edit_forward(walk->arena, walk->device->builder, function);
  const Values calls = edit_calls(walk->arena, function);
  LLVMReplaceAllUsesWith(function, stand_in);
  EACH (call, calls)
    LLVMSetOperand(*call, (unsigned)LLVMGetNumOperands(*call) - 1, function);
  edit_rename(stand_in, arena_printf(walk->arena, "%s.replaced", module_name_of(function)));
  *walk_symbol(walk, stand_in) = (Symbol){.from_module = true, .matched = true};
  return stand_in;
}
