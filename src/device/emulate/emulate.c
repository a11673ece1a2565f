#include "device/emulate/emulate.h"

#include "device/legalize/legal.h"
#include "device/legalize/legalize.h"
#include "device/target/target.h"
#include "ir/floats.h"
#include "ir/lacks.h"
#include "ir/soften.h"
#include "llvm/bridge.h"
#include "llvm/origin.h"

void emulate_add(Device *device, const Type *type) {
  Arena *arena = device->job->arena;
  Backend *backend = arena_copy(arena, device->backend, sizeof *backend);
  backend->emulates.capacity = backend->emulates.count;
  PUSH(arena, backend->emulates, type->name);
  device->backend = backend;
  device_select(device);
}

void emulate_for_processor(Device *device) {
  enum { FIRST_WITH_BFLOATS = 80 };
  if (device_sm(device) && device_sm(device) < FIRST_WITH_BFLOATS)
    emulate_add(device, &type_bf16);
}

/* The back end as it would be if it emulated only the floats that it has no type for. */
static Backend *with_lacked_types(const Device *device) {
  Arena *arena = device->job->arena;
  Backend *backend = arena_copy(arena, device->backend, sizeof *backend);
  backend->emulates = (Strings){0};
  Strings lacked = {0};
  for (const Type *const *type = type_primitives; *type; type++)
    if (strings_contain(device->backend->emulates, (*type)->name) &&
        lacks_type(backend, floats_lower(device->context, *type)))
      PUSH(arena, lacked, (*type)->name);
  backend->emulates = lacked;
  return backend;
}

static bool names_type(const Backend *backend, LLVMValueRef at) {
  LLVMTypeRef inner = LLVMIsAAllocaInst(at)          ? LLVMGetAllocatedType(at)
                      : LLVMIsAGetElementPtrInst(at) ? LLVMGetGEPSourceElementType(at)
                      : LLVMGetNumOperands(at)       ? LLVMTypeOf(LLVMGetOperand(at, 0))
                                                     : NULL;
  return soften_type_in(backend, LLVMTypeOf(at)) || (inner && soften_type_in(backend, inner));
}

static bool is_used(const Backend *backend, LLVMModuleRef module) {
  EACH_GLOBAL (global, module)
    if (soften_type_in(backend, LLVMGlobalGetValueType(global)))
      return true;
  EACH_FUNCTION (function, module) {
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
      if (soften_type_in(backend, LLVMTypeOf(LLVMGetParam(function, i))))
        return true;
    EACH_INSTRUCTION (at, function)
      if (names_type(backend, at))
        return true;
  }
  return false;
}

static void report(Device *device, const Table *reach, LLVMValueRef at, const Type *type) {
  Arena *arena = device->job->arena;
  Diags *diags = device->job->diags;
  LLVMValueRef callee = module_callee(at), holder = edit_function_of(at);
  const bool is_function = callee && !LLVMGetIntrinsicID(callee);
  Diagnostic *error =
      diag_error(diags, is_function ? "unresolved" : "unsupported", origin_place(arena, at),
                 "`%s` %s `%s`, which nothing computes in software for %s on %s", origin_name(arena, holder),
                 callee ? "calls" : "uses", callee ? origin_name(arena, callee) : bridge_opcode_name(at), type->name,
                 device->backend->name);
  origin_add_chain(diags, error, reach, holder, at);
  const char *skeleton = is_function ? skeleton_of_function(device, callee) : skeleton_of_instruction(device, at);
  diag_help(diags, error, "compute it in a type that the device has, or replace it with a quirk%s%s",
            skeleton ? ":\n" : "", skeleton ? skeleton : "");
}

/* What is left would take the integer for a float. */
static bool check_replaced(Device *device, const Backend *backend) {
  Arena *arena = device->job->arena;
  const size_t errors = device->job->diags->errors;
  const Table reach = graph_reach(arena, device_entry_functions(device));
  Table said = {0};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function) {
      const Type *type = soften_needed_by(backend, at);
      const char *what = module_callee(at) ? edit_callee_name(at) : bridge_opcode_name(at);
      if (type && !table_get(&said, what)) {
        table_put(arena, &said, what, device);
        report(device, &reach, at, type);
      }
    }
  return device->job->diags->errors == errors;
}

bool emulate_retype(Device *device) {
  const Backend *backend = with_lacked_types(device);
  /* This machine passes floats in registers of their own, so there the type stays for the sake of callers. */
  if (!device_has_grid(device) || !backend->emulates.count || !is_used(backend, device->module))
    return true;
  if (!device_run_passes(device, "function(dce),globaldce") || !check_replaced(device, backend))
    return false;
  aggregate_split(device); /* the parts of a struct would move */
  relayout_wide_floats(device);
  for (const Type *const *type = type_primitives; *type; type++)
    if (strings_contain(backend->emulates, (*type)->name))
      bridge_replace_float(device->module, floats_lower(device->context, *type),
                           LLVMIntTypeInContext(device->context, (*type)->bits));
  return true;
}

void emulate_carry_bfloats(Device *device) {
  Backend backend = *device->backend;
  const char *name = type_bf16.name;
  backend.emulates = (Strings){&name, 1, 0};
  if (!is_used(&backend, device->module))
    return;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      if (soften_needed_by(&backend, at))
        return;
  bridge_replace_float(device->module, LLVMBFloatTypeInContext(device->context),
                       LLVMHalfTypeInContext(device->context));
}
