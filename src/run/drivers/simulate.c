/* Simulation. The module goes through all of the back end's own steps: its quirks, its protocol, its address spaces,
 * its optimisation, its way of stopping and its form of IR. Only the hooks differ, which call run/threads.c. Then it is
 * relabelled for this machine, and what only the device can do is replaced as the back end's `simulate` table says, or
 * else by what its model means. */
#include "run/drivers/simulate.h"

#include "base/exact.h"
#include "device/kernels/kernels.h"
#include "device/quirks/stand_in.h"
#include "device/throws/throws.h"
#include "ir/modelled.h"
#include "ir/settings.h"
#include "prove/compiled/jit.h"
#include "run/drivers/converge.h"
#include "run/drivers/threads.h"
#include "llvm/bridge.h"
#include "llvm/origin.h"

enum { LAST_SPACE = 15, DYNAMIC_SHARED = 64 << 10 };

static TypePool *types_of(const Device *device) { return (TypePool *)&device->program->types; }

static const char *hook_symbol(Arena *arena, Hook hook) {
  return arena_printf(arena, THREADS_PREFIX "%s", program_hook_names[hook]);
}

static void swap_hooks(Device *device) {
  Arena *arena = device->job->arena;
  Backend *backend = arena_copy(arena, device->backend, sizeof *backend);
  const Type *word = &type_u32;
  for (Hook hook = 0; hook < HOOK_COUNT; hook++) {
    const Types words = {&word, hook < HOOK_BARRIER, 1};
    const Impl impl = {.kind = IMPL_EXTERN,
                       .place = backend->place,
                       .signature = type_signature(types_of(device), words, words),
                       .name = hook_symbol(arena, hook)};
    /* Metal's are parameters, and part of what is to be tried. */
    if (!air_is_used(device) && (hook != HOOK_STOP || backend->hooks[hook]))
      backend->hooks[hook] = arena_copy(arena, &impl, sizeof impl);
  }
  backend->provides = strings_copy(arena, strings_terminated(arena, backend->provides));
  const char *simulated = THREADS_PREFIX "*";
  PUSH(arena, backend->provides, simulated);
  EACH (model, device->program->models)
    if ((*model)->code->kind == IMPL_EXTERN &&
        select_models(arena, device->program, device->backend, (*model)->name, NULL).count)
      PUSH(arena, backend->provides, (*model)->name);
  backend->barriers = strings_copy(arena, strings_terminated(arena, backend->barriers));
  PUSH(arena, backend->barriers, hook_symbol(arena, HOOK_BARRIER));
  device->backend = backend;
}

/* Metal's kernel then asks for the ids that its last parameters would have brought. */
static void ask_for_ids(Device *device) {
  Arena *arena = device->job->arena;
  LLVMValueRef kernel = device_function(device, &device->entries.items[0]);
  LLVMTypeRef word = LLVMInt32TypeInContext(device->context);
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
    const char *name = air_input_name(arena, kernel, i);
    if (!name || edit_is_pointer(LLVMTypeOf(LLVMGetParam(kernel, i))))
      continue;
    name = arena_printf(arena, DEVICE_INPUT "%s", name);
    LLVMValueRef input =
        LLVMGetOrInsertFunction(device->module, name, strlen(name), LLVMFunctionType(word, &word, 1, false));
    edit_before(device->builder, edit_first(kernel));
    LLVMReplaceAllUsesWith(LLVMGetParam(kernel, i), inputs_build_ids(device, input));
  }
}

static LLVMTargetMachineRef this_machine(void) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMInitializeNativeAsmParser();
  LLVMTargetRef target = NULL;
  const char *triple = LLVMGetDefaultTargetTriple();
  LLVMGetTargetFromTriple(triple, &target, NULL);
  return LLVMCreateTargetMachine(target, triple, LLVMGetHostCPUName(), LLVMGetHostCPUFeatures(),
                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
}

/* An array whose size the launch would give gets as much as a device commonly has. */
static bool define_shared(Device *device) {
  const unsigned space = device->backend->spaces[SPACE_SHARED];
  bool found = false;
  EACH_GLOBAL (global, device->module) {
    if (!space || LLVMGetPointerAddressSpace(LLVMTypeOf(global)) != space)
      continue;
    found = true;
    if (!LLVMIsDeclaration(global))
      continue;
    LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(device->context), DYNAMIC_SHARED);
    LLVMValueRef all = LLVMGetNamedGlobal(device->module, THREADS_PREFIX "shared");
    all = all ? all : LLVMAddGlobalInAddressSpace(device->module, type, THREADS_PREFIX "shared", space);
    LLVMSetInitializer(all, LLVMConstNull(type));
    LLVMSetAlignment(all, 16);
    LLVMReplaceAllUsesWith(global, all);
    LLVMDeleteGlobal(global);
  }
  return found;
}

static void relabel(Device *device) {
  LLVMSetTarget(device->module, LLVMGetTargetMachineTriple(device->machine));
  LLVMSetModuleDataLayout(device->module, LLVMCreateTargetDataLayout(device->machine));
  EACH_FUNCTION (function, device->module) {
    edit_drop_attributes(function, MODULE_FUNCTION_INDEX, (const char *[]){"target-cpu", "target-features", NULL});
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
    EACH_INSTRUCTION (call, function)
      if (LLVMIsACallInst(call))
        LLVMSetInstructionCallConv(call, LLVMCCallConv);
  }
  SpaceChange changes[LAST_SPACE];
  for (unsigned i = 0; i < LAST_SPACE; i++)
    changes[i] = (SpaceChange){i + 1, 0};
  bridge_respace(device->module, changes, LAST_SPACE);
}

static const StandIn *find_stand_in(const Device *device, const char *name) {
  return stand_in_find(device->backend->stand_ins, name, 0);
}

/* What the call names, if only the device has it: assembly, a target's intrinsic, a function of its library, or
 * what it has a stand-in for. */
static const char *device_only(const Device *device, LLVMValueRef call) {
  Arena *arena = device->job->arena;
  LLVMValueRef callee = LLVMIsACallInst(call) ? LLVMGetCalledValue(call) : NULL;
  if (LLVMIsAInlineAsm(callee)) {
    size_t size = 0;
    const char *text = LLVMGetInlineAsmAsmString(callee, &size);
    return size ? arena_copy(arena, text, size) : NULL;
  }
  if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee) || string_starts(module_name_of(callee), THREADS_PREFIX))
    return NULL;
  static const char *const targets[] = {"llvm.nvvm.", "llvm.amdgcn.", "llvm.spv."};
  bool portable = LLVMGetIntrinsicID(callee) && !find_stand_in(device, module_name_of(callee));
  for (size_t i = 0; i < COUNT(targets); i++)
    portable &= !string_starts(module_name_of(callee), targets[i]);
  return portable ? NULL : arena_strdup(arena, module_name_of(callee));
}

static void refuse(Device *device, const char *name, LLVMValueRef user) {
  Diags *diags = device->job->diags;
  diag_help(diags,
            diag_error(diags, "unsupported", device->entries.items[0].place, "`%s`, in `%s`, cannot be simulated", name,
                       origin_name(diags->arena, edit_function_of(user))),
            "give it a meaning with q.model, or a stand-in: q.backend(NAME, { extends = \"%s\", simulate = { [%s] = "
            "function(...) ... "
            "end } })",
            device->backend->name, arena_printf(diags->arena, "\"%s\"", name));
}

/* The launch's child is a copy of this process, so it has them at the same addresses. */
static void call_exact_functions(Device *device) {
  EACH_FUNCTION (function, device->module) {
    if (!string_starts(module_name_of(function), EXACT_PREFIX))
      continue;
    const Values calls = edit_calls(device->job->arena, function);
    EACH (call, calls) {
      edit_before(device->builder, *call);
      edit_replace(*call, jit_build_exact(device->builder, *call));
    }
  }
}

/* The calls and float operations of the functions that follow `last`, or of all if that is NULL. */
static Values calls_after(const Device *device, LLVMValueRef last) {
  Values calls = {0};
  for (LLVMValueRef function = last ? LLVMGetNextFunction(last) : LLVMGetFirstFunction(device->module); function;
       function = LLVMGetNextFunction(function))
    EACH_INSTRUCTION (call, function)
      if (LLVMIsACallInst(call) || (LLVMIsABinaryOperator(call) && LLVMCanValueUseFastMathFlags(call)))
        PUSH(device->job->arena, calls, call);
  return calls;
}

static bool is_called_plainly(LLVMValueRef call) {
  return module_callee(call) && !LLVMGetIntrinsicID(module_callee(call));
}

/* Gives the calls that are left: of the kernel, and of the models. */
static Values use_models(Device *device) {
  Arena *arena = device->job->arena;
  LLVMValueRef last = LLVMGetLastFunction(device->module);
  const Values calls = calls_after(device, NULL);
  Values left = {0};
  EACH (call, calls) {
    const char *name = device_only(device, *call);
    if ((name && find_stand_in(device, name)) || (!modelled_replace(device->lowering, *call) && name))
      PUSH(arena, left, *call);
  }
  const Values of_models = calls_after(device, last);
  EACH (call, of_models) {
    const char *name = device_only(device, *call);
    /* The sites have been numbered, so there is no way to report it but to crash. */
    if (throw_is_marker(*call)) {
      edit_before(device->builder, *call);
      LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(device->context), NULL, 0, false);
      edit_replace(*call, edit_call(device->builder, module_intrinsic(device->module, "llvm.trap", type), (Values){0}));
    } else if (name && (find_stand_in(device, name) || !is_called_plainly(*call))) {
      /* A model may call this machine's libm, and q.exact. */
      PUSH(arena, left, *call);
    }
  }
  return left;
}

static void replace_device_calls(Device *device) {
  Arena *arena = device->job->arena;
  Settings settings = {device->backend, device->cpu, .gives_defaults = true};
  EACH_FUNCTION (function, device->module)
    if (!LLVMIsDeclaration(function))
      settings_answer(arena, &settings, function);
  device->lowering =
      lower_begin(device->job, device->program, device->selection, device->module, (LowerOptions){.cpu = device->cpu});
  const Values calls = use_models(device);
  LLVMValueRef last = LLVMGetLastFunction(device->module);
  Table made = {0};
  EACH (call, calls) {
    const char *name = device_only(device, *call);
    LLVMValueRef callee = LLVMGetCalledValue(*call);
    LLVMValueRef stand_in = table_get_at(&made, callee);
    if (!stand_in && find_stand_in(device, name))
      stand_in = stand_in_function(device, find_stand_in(device, name), LLVMGetCalledFunctionType(*call));
    table_put_at(arena, &made, callee, stand_in);
    if (!stand_in) {
      refuse(device, name, *call);
      continue;
    }
    edit_before(device->builder, *call);
    const Values arguments = edit_arguments(arena, *call);
    edit_replace(*call, LLVMBuildCall2(device->builder, LLVMGetCalledFunctionType(*call), stand_in, arguments.items,
                                       (unsigned)arguments.count, ""));
  }
  sites_silence_after(device, last);
  for (LLVMValueRef added = last; (added = LLVMGetNextFunction(added));)
    settings_answer(arena, &settings, added);
  call_exact_functions(device);
  for (Hook hook = 0; hook < HOOK_COUNT; hook++) {
    LLVMValueRef declared = lower_hook(device->module, hook);
    const char *symbol = hook_symbol(arena, hook);
    LLVMReplaceAllUsesWith(
        declared, LLVMGetOrInsertFunction(device->module, symbol, strlen(symbol), LLVMGlobalGetValueType(declared)));
  }
}

/* A stand-in may ask whether the processor matches a pattern, or has the feature of that name. */
static void answer_targets(Device *device) {
  Arena *arena = device->job->arena;
  LLVMValueRef asked = LLVMGetNamedFunction(device->module, THREADS_PREFIX "targets");
  const Values calls = asked ? edit_calls(arena, asked) : (Values){0};
  EACH (call, calls) {
    const char *pattern = edit_constant_string(LLVMGetOperand(*call, 0));
    const bool matches = pattern && (string_matches(device->cpu, pattern) || strstr(device->features, pattern));
    edit_replace(*call, LLVMConstInt(LLVMTypeOf(*call), matches, false));
  }
}

/* `slots` holds the address of each argument's value. Where a back end passes a scalar in a buffer, that is the buffer.
 */
static LLVMValueRef build_argument(const Launch *launch, LLVMValueRef slots, size_t index, LLVMTypeRef type) {
  LLVMBuilderRef builder = launch->device->builder;
  LLVMValueRef at = LLVMConstInt(LLVMInt64TypeInContext(launch->device->context), index, false);
  LLVMValueRef slot =
      LLVMBuildLoad2(builder, LLVMTypeOf(slots), LLVMBuildGEP2(builder, LLVMTypeOf(slots), slots, &at, 1, ""), "");
  return edit_is_pointer(type) ? slot : LLVMBuildLoad2(builder, type, slot, "");
}

static void define_entry(const Launch *launch) {
  Device *device = launch->device;
  Arena *arena = device->job->arena;
  LLVMValueRef kernel = device_function(device, &device->entries.items[0]);
  LLVMTypeRef params[] = {LLVMInt64TypeInContext(device->context), LLVMPointerTypeInContext(device->context, 0)};
  LLVMValueRef entry = LLVMAddFunction(device->module, SIMULATE_ENTRY,
                                       LLVMFunctionType(LLVMVoidTypeInContext(device->context), params, 2, false));
  edit_new_block(device->builder, entry, "");
  const size_t takes_index = device->entries.items[0].kind == ENTRY_EACH && !device_has_grid(device);
  Values arguments = edit_params(arena, kernel);
  const size_t given = takes_index + launch_mailbox_index(launch) + device_has_mailbox_parameter(device);
  for (size_t i = 0; i < arguments.count; i++) {
    LLVMTypeRef type = LLVMTypeOf(arguments.items[i]);
    arguments.items[i] = i < takes_index ? LLVMBuildIntCast2(device->builder, LLVMGetParam(entry, 0), type, false, "")
                         : i >= given    ? LLVMConstNull(type)
                                         : build_argument(launch, LLVMGetParam(entry, 1), i - takes_index, type);
  }
  LLVMValueRef call = edit_call(device->builder, kernel, arguments);
  for (unsigned i = 0; i <= arguments.count; i++)
    edit_copy_attributes(arena, kernel, i, call, i);
  LLVMBuildRetVoid(device->builder);
  locals_give_each_thread(device, entry);
}

static bool is_used(const Device *device, const char *name) {
  LLVMValueRef function = LLVMGetNamedFunction(device->module, name);
  return function && LLVMGetFirstUse(function);
}

bool simulate_compile(Launch *launch) {
  Device *device = launch->device;
  const size_t errors = device->job->diags->errors;
  swap_hooks(device);
  if (!device_complete(device))
    return false;
  ask_for_ids(device);
  if (!device_read_back(device))
    return false;
  if (!device_has_grid(device)) {
    LLVMSetDataLayout(device->module, device->layout);
  } else {
    launch->has_shared = define_shared(device);
    EACH (argument, launch->arguments)
      launch->has_shared |= argument->is_shared;
    device->machine = this_machine();
    relabel(device);
    replace_device_calls(device);
    answer_targets(device);
    converge_number(device, device_function(device, &device->entries.items[0]));
    /* Only now, as a target's intrinsic that gives a pointer has the wrong type until it is gone. */
    EACH_FUNCTION (function, device->module)
      if (LLVMGetIntrinsicID(function) && !LLVMGetFirstUse(function))
        LLVMDeleteFunction(function);
    if (device->job->diags->errors != errors || !device_verify(device, "when it was made to run on this machine"))
      return false;
  }
  launch->has_barriers = is_used(device, hook_symbol(device->job->arena, HOOK_BARRIER)) ||
                         is_used(device, THREADS_PREFIX "meet") || is_used(device, THREADS_PREFIX "converge");
  define_entry(launch);
  device->format = FOIBLE_FORMAT_OBJECT;
  return device->job->diags->errors == errors && device_run_passes(device, "function(sroa),globaldce") &&
         device_emit(device, &launch->image);
}
