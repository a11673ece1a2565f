/* Entries. A function that becomes a kernel, or whose pointers must say their address space, is wrapped by one that has
 * the signature and the convention that the back end launches. */
#include "device/kernels/kernels.h"
#include "device/target/target.h"
#include "llvm/origin.h"

#include <ctype.h>

enum { DIMENSIONS = 3 };

typedef struct {
  Device *device;
  Entry *entry;
  LLVMValueRef inner;
  int index;     /* the parameter that takes the thread's index, or -1 */
  bool launched; /* by the device, over a grid */
} Wrapping;

static bool is_hidden(const Wrapping *w, unsigned param) {
  return w->entry->kind != ENTRY_FUNCTION && module_has_attribute(w->inner, param + 1, "swiftself");
}

static bool is_address(const Wrapping *w, unsigned param) {
  return (int)param != w->index &&
         LLVMGetStringAttributeAtIndex(w->inner, param + 1, DEVICE_ADDRESS, strlen(DEVICE_ADDRESS));
}

static bool is_passed(const Wrapping *w, unsigned param) {
  return !is_hidden(w, param) && !(w->launched && (int)param == w->index);
}

static LLVMTypeRef pointer_in(const Device *device, Space space) {
  return LLVMPointerTypeInContext(device->context, device->backend->spaces[space]);
}

static LLVMTypeRef exported_type(const Wrapping *w, LLVMTypeRef type) {
  if (!edit_is_pointer(type) || LLVMGetPointerAddressSpace(type) || !(w->device->foreign || w->launched))
    return type;
  return pointer_in(w->device, w->launched ? SPACE_GLOBAL : SPACE_DEFAULT);
}

/* What a launch gives for a parameter: a struct comes by value, and a truth value as a byte. */
static LLVMTypeRef launch_type(const Wrapping *w, unsigned param) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(w->inner, param));
  LLVMTypeRef by_value = edit_param_type_attribute(w->inner, param, "byval");
  if (is_address(w, param))
    type = LLVMPointerTypeInContext(w->device->context, 0);
  if (!w->launched)
    return exported_type(w, type);
  /* Where pointers must say their address space, a struct that holds some comes as words. */
  if (by_value && w->device->backend->generic && edit_has_plain_pointer(by_value))
    return LLVMArrayType2(
        LLVMInt64TypeInContext(w->device->context),
        (LLVMABISizeOfType(LLVMGetModuleDataLayout(w->device->module), by_value) + sizeof(uint64_t) - 1) /
            sizeof(uint64_t));
  return by_value                ? by_value
         : edit_width(type) == 1 ? LLVMInt8TypeInContext(w->device->context)
                                 : exported_type(w, type);
}

/* Metal passes all that is not a buffer in a buffer of its own. */
static LLVMTypeRef passed_type(const Wrapping *w, LLVMTypeRef type) {
  return w->launched && air_is_used(w->device) && !edit_is_pointer(type) ? pointer_in(w->device, SPACE_CONSTANT) : type;
}

static LLVMValueRef receive(const Wrapping *w, LLVMValueRef passed, LLVMTypeRef type) {
  return LLVMTypeOf(passed) == type ? passed : LLVMBuildLoad2(w->device->builder, type, passed, "");
}

static LLVMValueRef build_argument(const Wrapping *w, unsigned param, LLVMValueRef passed) {
  LLVMBuilderRef builder = w->device->builder;
  LLVMTypeRef wanted = LLVMTypeOf(LLVMGetParam(w->inner, param));
  LLVMValueRef value = receive(w, passed, launch_type(w, param));
  if (w->launched && edit_param_type_attribute(w->inner, param, "byval")) {
    LLVMValueRef copy = edit_alloca(builder, LLVMTypeOf(value));
    LLVMBuildStore(builder, value, copy);
    value = copy;
  }
  if (is_address(w, param)) {
    LLVMValueRef flat = LLVMBuildPointerCast(builder, value, LLVMPointerTypeInContext(w->device->context, 0), "");
    return LLVMBuildPtrToInt(builder, flat, wanted, "");
  }
  return edit_is_pointer(wanted)   ? LLVMBuildPointerCast(builder, value, wanted, "")
         : edit_width(wanted) == 1 ? LLVMBuildIntCast2(builder, value, wanted, false, "")
                                   : value;
}

static LLVMValueRef build_hook(Device *device, Hook hook, unsigned dimension) {
  LLVMValueRef argument = LLVMConstInt(LLVMInt32TypeInContext(device->context), dimension, false);
  return LLVMBuildZExt(device->builder,
                       edit_call(device->builder, lower_hook(device->module, hook), (Values){&argument, 1, 0}),
                       LLVMInt64TypeInContext(device->context), "");
}

/* As q.thread_index counts. */
LLVMValueRef kernel_build_thread_index(Device *device) {
  LLVMBuilderRef builder = device->builder;
  LLVMValueRef index = NULL;
  for (unsigned d = DIMENSIONS; d-- > 0;) {
    LLVMValueRef size = build_hook(device, HOOK_GROUP_SIZE, d);
    LLVMValueRef first = LLVMBuildMul(builder, build_hook(device, HOOK_GROUP_ID, d), size, "");
    LLVMValueRef position = LLVMBuildAdd(builder, first, build_hook(device, HOOK_LOCAL_ID, d), "");
    LLVMValueRef extent = index ? LLVMBuildMul(builder, build_hook(device, HOOK_GROUP_COUNT, d), size, "") : NULL;
    index = index ? LLVMBuildAdd(builder, LLVMBuildMul(builder, index, extent, ""), position, "") : position;
  }
  return index;
}

static void build_bound(const Wrapping *w, LLVMValueRef outer, LLVMValueRef index) {
  LLVMBuilderRef builder = w->device->builder;
  edit_rename(LLVMGetLastParam(outer), "threads");
  LLVMValueRef inside =
      LLVMBuildICmp(builder, LLVMIntULT, index, receive(w, LLVMGetLastParam(outer), LLVMTypeOf(index)), "");
  LLVMBasicBlockRef test = LLVMGetInsertBlock(builder), past = edit_new_block(builder, outer, "past");
  LLVMBuildRetVoid(builder);
  LLVMBasicBlockRef work = edit_new_block(builder, outer, "work");
  LLVMPositionBuilderAtEnd(builder, test);
  LLVMBuildCondBr(builder, inside, work, past);
  LLVMPositionBuilderAtEnd(builder, work);
}

static LLVMValueRef declare_setter(Device *device) {
  LLVMTypeRef word = LLVMInt64TypeInContext(device->context);
  return LLVMGetOrInsertFunction(device->module, "foible.set_thread", strlen("foible.set_thread"),
                                 LLVMFunctionType(LLVMVoidTypeInContext(device->context), &word, 1, false));
}

static LLVMValueRef declare_wrapper(const Wrapping *w) {
  Device *device = w->device;
  Arena *arena = device->job->arena;
  VEC(LLVMTypeRef) passed = {0}, launch = {0};
  for (unsigned i = 0; i < LLVMCountParams(w->inner); i++) {
    if (is_passed(w, i))
      PUSH(arena, passed, passed_type(w, launch_type(w, i)));
    if (is_passed(w, i) && (int)i != w->index)
      PUSH(arena, launch, launch_type(w, i));
  }
  if (w->launched && w->index >= 0 && device->bounded)
    PUSH(arena, passed, passed_type(w, LLVMInt64TypeInContext(device->context)));
  LLVMTypeRef result = w->launched ? LLVMVoidTypeInContext(device->context)
                                   : exported_type(w, LLVMGetReturnType(LLVMGlobalGetValueType(w->inner)));
  w->entry->launch = LLVMFunctionType(result, launch.items, (unsigned)launch.count, false);
  LLVMValueRef outer =
      LLVMAddFunction(device->module, "", LLVMFunctionType(result, passed.items, (unsigned)passed.count, false));
  module_add_attribute(outer, MODULE_FUNCTION_INDEX, "nounwind");
  if (w->launched)
    LLVMSetFunctionCallConv(outer, target_convention(device->backend->kernels));
  else if (!device_has_grid(device))
    edit_copy_attributes(arena, w->inner, LLVMAttributeReturnIndex, outer, LLVMAttributeReturnIndex);
  return outer;
}

static void wrap(const Wrapping *w) {
  Device *device = w->device;
  Arena *arena = device->job->arena;
  LLVMBuilderRef builder = device->builder;
  LLVMValueRef outer = declare_wrapper(w);
  edit_rename(w->inner, arena_printf(arena, "%s.body", w->entry->name));
  edit_set_string(w->inner, ORIGIN_NAME, w->entry->name);
  edit_rename(outer, w->entry->name);
  LLVMSetLinkage(w->inner, LLVMInternalLinkage);
  if (!module_has_attribute(w->inner, MODULE_FUNCTION_INDEX, "noinline"))
    module_add_attribute(w->inner, MODULE_FUNCTION_INDEX, "alwaysinline");
  edit_new_block(builder, outer, "");
  LLVMValueRef index = w->launched && w->index >= 0 ? kernel_build_thread_index(device) : NULL;
  if (index && device->bounded)
    build_bound(w, outer, index);
  Values arguments = edit_params(arena, w->inner);
  for (unsigned i = 0, next = 0; i < arguments.count; i++) {
    LLVMTypeRef type = LLVMTypeOf(arguments.items[i]);
    if (!is_passed(w, i)) {
      arguments.items[i] = is_hidden(w, i) ? LLVMConstNull(type) : LLVMBuildIntCast2(builder, index, type, false, "");
      continue;
    }
    edit_rename(LLVMGetParam(outer, next), module_name_of(arguments.items[i]));
    if (!device_has_grid(device) && !is_address(w, i))
      edit_copy_attributes(arena, w->inner, i + 1, outer, next + 1);
    arguments.items[i] = build_argument(w, i, LLVMGetParam(outer, next++));
  }
  if (!w->launched && w->index >= 0) {
    index = LLVMBuildIntCast2(builder, arguments.items[w->index], LLVMInt64TypeInContext(device->context), false, "");
    edit_call(builder, declare_setter(device), (Values){&index, 1, 0});
  }
  LLVMValueRef call = edit_call(builder, w->inner, arguments);
  for (unsigned i = 0; i <= arguments.count; i++)
    edit_copy_attributes(arena, w->inner, i, call, i);
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(outer));
  if (edit_is_void(result))
    LLVMBuildRetVoid(builder);
  else
    LLVMBuildRet(builder, edit_is_pointer(result) ? LLVMBuildPointerCast(builder, call, result, "") : call);
}

static bool check_kernel(Wrapping *w) {
  const char *fault = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(w->inner)) ? "it is variadic" : NULL;
  if (w->entry->kind == ENTRY_EACH) {
    w->index = LLVMCountParams(w->inner) && is_hidden(w, 0);
    if ((unsigned)w->index >= LLVMCountParams(w->inner) ||
        !edit_width(LLVMTypeOf(LLVMGetParam(w->inner, (unsigned)w->index))))
      fault = "--each needs its first parameter to be an integer, for the thread's index";
    else if (target_is_kernel(w->inner))
      fault = "it is one already, so name it with --kernel";
  }
  if (fault)
    diag_error(w->device->job->diags, "type", w->entry->place, "`%s` cannot be made a kernel: %s", w->entry->name,
               fault);
  return !fault;
}

/* PTX and SPIR-V's consumers take only identifiers. */
static void make_identifier(Device *device, Entry *entry) {
  char *name = arena_strdup(device->job->arena, entry->name);
  for (char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '$')
      *at = '_';
  if (string_equal(name, entry->name))
    return;
  LLVMValueRef function = device_function(device, entry);
  edit_rename(function, name);
  entry->name = arena_strdup(device->job->arena, module_name_of(function));
}

bool kernel_wrap_entries(Device *device) {
  bool ok = true;
  EACH (entry, device->entries) {
    if (device_has_grid(device))
      make_identifier(device, entry);
    Wrapping w = {device, entry, device_function(device, entry), -1,
                  entry->kind != ENTRY_FUNCTION && device_has_grid(device)};
    if (entry->kind == ENTRY_FUNCTION) {
      if (device->foreign && device->backend->generic && edit_has_plain_pointer(LLVMGlobalGetValueType(w.inner)))
        wrap(&w);
    } else if (!check_kernel(&w)) {
      ok = false;
    } else if (target_is_kernel(w.inner) || air_is_described(device, w.inner)) {
      entry->launch = LLVMGlobalGetValueType(w.inner);
    } else {
      wrap(&w);
    }
  }
  return ok;
}

void kernel_set_conventions(Device *device) {
  if (!device_has_grid(device))
    return;
  const unsigned convention = target_convention(device->backend->convention);
  /* The calls of a module that has only C's convention agree with it already. */
  bool needed = convention != LLVMCCallConv || device->foreign;
  EACH_FUNCTION (function, device->module)
    if (!target_is_kernel(function) && !LLVMGetIntrinsicID(function) &&
        LLVMGetFunctionCallConv(function) != convention) {
      LLVMSetFunctionCallConv(function, convention);
      needed = true;
    }
  if (!needed)
    return;
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (call, function)
      if (LLVMIsACallInst(call) && !LLVMIsAIntrinsicInst(call) && !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        LLVMSetInstructionCallConv(call, convention);
}

/* The index is kept in a thread-local variable, and only if a hook asks for it. */
void kernel_define_thread(Device *device) {
  Arena *arena = device->job->arena;
  LLVMValueRef getter = LLVMGetNamedFunction(device->module, DEVICE_THREAD), variable = NULL;
  LLVMTypeRef word = LLVMInt64TypeInContext(device->context);
  if (getter && LLVMIsDeclaration(getter) && LLVMGetReturnType(LLVMGlobalGetValueType(getter)) == word) {
    variable = LLVMAddGlobal(device->module, word, "foible_thread");
    LLVMSetInitializer(variable, LLVMConstNull(word));
    LLVMSetThreadLocal(variable, true);
    LLVMSetLinkage(variable, LLVMWeakAnyLinkage);
    LLVMSetLinkage(getter, LLVMInternalLinkage);
    edit_new_block(device->builder, getter, "");
    LLVMBuildRet(device->builder, LLVMBuildLoad2(device->builder, word, variable, ""));
  }
  const Values calls = edit_calls(arena, declare_setter(device));
  EACH (call, calls) {
    edit_before(device->builder, *call);
    if (variable)
      LLVMBuildStore(device->builder, LLVMGetOperand(*call, 0), variable);
    LLVMInstructionEraseFromParent(*call);
  }
}
