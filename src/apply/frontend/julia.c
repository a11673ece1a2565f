/* What Julia's code generator adds for its runtime. Every function polls a safepoint and links a frame of roots through
 * the task's `pgcstack`. A device has no task, so all that goes through that pointer is removed; only then is it safe
 * to pass null for it, which LLVM would otherwise take as proof that the function is never run. */
#include "apply/frontend/frontend.h"
#include "llvm/bridge.h"

#include <llvm-c/DebugInfo.h>

#include <ctype.h>

bool julia_wrote(LLVMModuleRef module) {
  if (strstr(LLVMGetDataLayoutStr(module), "-ni:10:11:12:13"))
    return true;
  EACH_FUNCTION (function, module) {
    const char *name = module_name_of(function);
    if (name[0] == 'j' && (string_starts(name, "julia.") || julia_is_wrapper(function)))
      return true;
    if (string_starts(name, "ijl_") ||
        (LLVMGetFunctionCallConv(function) == LLVMSwiftCallConv && module_has_attribute(function, 1, "swiftself")))
      return true;
  }
  return false;
}

void julia_remove_spaces(LLVMModuleRef module) {
  static const SpaceChange changes[] = {{10, 0}, {11, 0}, {12, 0}, {13, 0}};
  /* Its own optimiser removes them, and then takes them out of the layout. */
  if (strstr(LLVMGetDataLayoutStr(module), "-ni:10"))
    bridge_respace(module, changes, COUNT(changes));
}

static bool has_metadata(LLVMValueRef variable, unsigned kind) {
  size_t count = 0;
  bool found = false;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(variable, &count);
  for (unsigned i = 0; i < count; i++)
    found |= LLVMValueMetadataEntriesGetKind(entries, i) == kind;
  LLVMDisposeValueMetadataEntries(entries);
  return found;
}

static bool is_put_to_use(Arena *arena, LLVMValueRef pointer) {
  const Values users = edit_users(arena, pointer);
  EACH (user, users)
    if (!(LLVMIsAGetElementPtrInst(*user) || LLVMIsACastInst(*user)) || is_put_to_use(arena, *user))
      return true;
  return false;
}

/* Unoptimised code loads the address of an object in Julia's process from a variable, which in 1.10 is null until Julia
 * runs the code. Optimised code has an alias of the address instead, and a use of one that is left is refused. */
static void name_objects(Arena *arena, LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  const unsigned mark = LLVMGetMDKindIDInContext(context, "julia.constgv", strlen("julia.constgv"));
  uint64_t address = 1ULL << 40; /* any will do, if no two objects have the same */
  EACH_GLOBAL (variable, module) {
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    if (LLVMIsDeclaration(variable) || !edit_is_pointer(type) || !has_metadata(variable, mark))
      continue;
    address += 1 << 20;
    LLVMValueRef object = LLVMConstIntToPtr(LLVMConstInt(LLVMInt64TypeInContext(context), address, false), type);
    LLVMValueRef alias = LLVMAddAlias2(module, type, LLVMGetPointerAddressSpace(type), object,
                                       arena_printf(arena, "%s.jit", module_name_of(variable)));
    LLVMSetLinkage(alias, LLVMPrivateLinkage);
    LLVMSetInitializer(variable, alias);
    LLVMSetGlobalConstant(variable, true);
    /* Most loads lead nowhere, and an error must not be placed at one of those. */
    const Values users = edit_users(arena, variable);
    EACH (user, users)
      if (LLVMIsALoadInst(*user) && LLVMTypeOf(*user) == type && is_put_to_use(arena, *user))
        edit_replace(*user, alias);
  }
}

/* Julia 1.10 exports the variables by which it binds a C function at its first call. No host sets those. */
static void hide_bindings(LLVMModuleRef module) {
  EACH_GLOBAL (variable, module)
    if (string_matches(module_name_of(variable), "jlplt_*_got") && !LLVMIsDeclaration(variable))
      LLVMSetLinkage(variable, LLVMInternalLinkage);
}

void julia_settle_variables(Arena *arena, LLVMModuleRef module) {
  name_objects(arena, module);
  hide_bindings(module);
}

bool julia_is_wrapper(LLVMValueRef function) {
  const char *name = module_name_of(function);
  return string_starts(name, "jfptr_") || string_starts(name, "jlcapi_") || string_starts(name, "jlplt_") ||
         string_starts(name, "tojlinvoke");
}

/* Calls that do nothing without a collector. `result` is the argument that one gives back, or -1. */
static const struct {
  const char *name;
  int result;
} idle[] = {{"julia.safepoint", -1},
            {"julia.write_barrier", -1},
            {"julia.write_barrier_binding", -1},
            {"llvm.julia.gc_preserve_end", -1},
            {"llvm.julia.gc_preserve_begin", -1},
            {"julia.gc_loaded", 1},
            {"julia.pointer_from_objref", 0}};

static bool gives_task(LLVMValueRef call) {
  size_t length = 0;
  LLVMValueRef callee = LLVMGetCalledValue(call);
  const char *text = LLVMIsAInlineAsm(callee) ? LLVMGetInlineAsmAsmString(callee, &length) : module_name_of(callee);
  if (LLVMIsALoadInst(callee))
    text = module_name_of(edit_base(LLVMGetOperand(callee, 0)));
  return edit_is_pointer(LLVMTypeOf(call)) &&
         (string_starts(text, "julia.get_pgcstack") || string_starts(text, "jl_pgcstack_func_slot") ||
          strstr(text, "%fs:0") || strstr(text, "tpidr_el0"));
}

static void remove_uses_of_task(Arena *arena, ValueSet task) {
  Values doomed = {0};
  for (size_t next = 0; next < task.list.count; next++) {
    LLVMValueRef pointer = task.list.items[next];
    const Values users = edit_users(arena, pointer);
    EACH (user, users)
      if (LLVMIsAGetElementPtrInst(*user) || LLVMIsALoadInst(*user) || LLVMIsABitCastInst(*user) ||
          LLVMIsAPHINode(*user))
        graph_add(arena, &task, *user);
      else if (LLVMIsAStoreInst(*user) && LLVMGetOperand(*user, 1) == pointer)
        PUSH(arena, doomed, *user);
  }
  EACH (store, doomed)
    LLVMInstructionEraseFromParent(*store);
  EACH (value, task.list)
    if (LLVMIsAInstruction(*value))
      edit_replace(*value, LLVMConstNull(LLVMTypeOf(*value)));
}

static const char *const of_task[] = {"nonnull", "noundef", "dereferenceable", NULL};

/* `julia.call(code, f, a, b)` stands for `code(f, [a, b], 2)`. `julia.call2` has a method after the code, to pass last.
 */
static void call_boxed(Arena *arena, LLVMBuilderRef builder, LLVMValueRef call, bool has_method) {
  const Values given = edit_arguments(arena, call);
  const unsigned first = 2 + has_method, count = (unsigned)given.count - first;
  LLVMTypeRef pointer = LLVMTypeOf(call), i32 = LLVMInt32TypeInContext(LLVMGetValueContext(call));
  edit_before(builder, call);
  LLVMValueRef array = edit_alloca(builder, LLVMArrayType2(pointer, count));
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef index = LLVMConstInt(i32, i, false);
    LLVMBuildStore(builder, given.items[first + i], LLVMBuildInBoundsGEP2(builder, pointer, array, &index, 1, ""));
  }
  LLVMValueRef passed[] = {given.items[first - 1], array, LLVMConstInt(i32, count, false), given.items[1]};
  const Values arguments = {passed, 3 + has_method, 0};
  edit_replace(call, LLVMBuildCall2(builder, edit_function_type(arena, pointer, arguments), given.items[0], passed,
                                    (unsigned)arguments.count, ""));
}

static void clean_call(Arena *arena, LLVMBuilderRef builder, LLVMValueRef call) {
  const char *name = edit_callee_name(call);
  const bool has_method = string_equal(name, "julia.call2");
  if ((has_method || string_equal(name, "julia.call")) && LLVMGetNumArgOperands(call) >= 2U + has_method &&
      edit_is_pointer(LLVMTypeOf(call))) {
    call_boxed(arena, builder, call, has_method);
    return;
  }
  for (size_t i = 0; i < COUNT(idle); i++)
    if (string_equal(name, idle[i].name)) {
      edit_replace(call, idle[i].result >= 0              ? LLVMGetOperand(call, (unsigned)idle[i].result)
                         : edit_is_void(LLVMTypeOf(call)) ? NULL
                                                          : LLVMConstNull(LLVMTypeOf(call)));
      return;
    }
  /* Frames of roots are cleared by a volatile memset, which would keep them alive. */
  if (string_starts(name, "llvm.memset.") && LLVMIsAAllocaInst(LLVMGetOperand(call, 0)))
    LLVMSetOperand(call, 3, LLVMConstNull(LLVMTypeOf(LLVMGetOperand(call, 3))));
  for (unsigned i = 1; i <= LLVMGetNumArgOperands(call); i++)
    if (module_has_attribute(call, i, "swiftself")) {
      edit_drop_attributes(call, i, of_task);
      if (module_callee(call) && i <= LLVMCountParams(module_callee(call)))
        edit_drop_attributes(module_callee(call), i, of_task);
    }
  if (!LLVMGetNumOperandBundles(call))
    return;
  edit_before(builder, call);
  LLVMValueRef plain = edit_call_like(arena, builder, call, NULL, edit_arguments(arena, call));
  edit_replace(call, edit_is_void(LLVMTypeOf(call)) ? NULL : plain);
}

void julia_clean(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function) {
  ValueSet task = {0};
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (module_has_attribute(function, i + 1, "swiftself")) {
      edit_drop_attributes(function, i + 1, of_task);
      graph_add(arena, &task, LLVMGetParam(function, i));
    }
  EACH_INSTRUCTION (at, function)
    if (LLVMIsAFenceInst(at) && LLVMIsAtomicSingleThread(at))
      LLVMInstructionEraseFromParent(at);
    else if (LLVMIsACallInst(at) && gives_task(at))
      graph_add(arena, &task, at);
    else if (LLVMIsACallInst(at))
      clean_call(arena, builder, at);
  remove_uses_of_task(arena, task);
}

/* Julia names the constant for a type "+Core.DomainError#188.jit", and a constructor "j_DomainError_186". */
const char *julia_type_named_by(Arena *arena, LLVMValueRef symbol) {
  const char *name = module_name_of(symbol);
  const char *start = NULL, *end = strchr(name, '#');
  if (name[0] == '+' && end)
    for (start = end; start[-1] != '.' && start[-1] != '+';)
      start--;
  else if (LLVMIsAFunction(symbol) && name[0] == 'j' && strchr(name, '_') &&
           isupper((unsigned char)strchr(name, '_')[1])) {
    start = strchr(name, '_') + 1;
    end = strrchr(name, '_');
  }
  return start && start < end ? arena_copy(arena, start, (size_t)(end - start)) : NULL;
}

/* An optimised allocation has the type's address as a number, which only the alias of that address explains. */
static LLVMValueRef alias_at(LLVMModuleRef module, LLVMValueRef address) {
  EACH_ALIAS (alias, module)
    if (LLVMIsAConstantExpr(LLVMAliasGetAliasee(alias)) && LLVMGetOperand(LLVMAliasGetAliasee(alias), 0) == address)
      return alias;
  return NULL;
}

/* The arguments of an allocation have the object's type, but those of a Julia function are only parts of its result. */
static LLVMValueRef symbol_behind(LLVMModuleRef module, LLVMValueRef value, int depth) {
  value = edit_base(value);
  if (LLVMIsAConstantInt(value))
    return alias_at(module, value);
  if (LLVMIsAGlobalValue(value))
    return LLVMIsAFunction(value) ? NULL : value;
  if (string_starts(edit_callee_name(value), "j_") || string_starts(edit_callee_name(value), "julia_"))
    return module_callee(value);
  const bool leads_on =
      LLVMIsACallInst(value) || LLVMIsALoadInst(value) || LLVMIsACastInst(value) || LLVMIsAConstantExpr(value);
  LLVMValueRef symbol = NULL;
  for (int i = 0; leads_on && depth && !symbol && i < LLVMGetNumOperands(value); i++)
    symbol = symbol_behind(module, LLVMGetOperand(value, (unsigned)i), depth - 1);
  return symbol;
}

LLVMValueRef julia_thrown_symbol(LLVMModuleRef module, LLVMValueRef call) {
  enum { MOST_STEPS = 4 };
  return string_ends(edit_callee_name(call), "jl_throw") && LLVMGetNumArgOperands(call)
             ? symbol_behind(module, LLVMGetOperand(call, 0), MOST_STEPS)
             : NULL;
}

/* Whether the integer is turned into a pointer, here or in a function that it is passed to. */
static bool becomes_pointer(Arena *arena, LLVMValueRef param) {
  ValueSet copies = {0};
  graph_add(arena, &copies, param);
  for (size_t next = 0; next < copies.list.count; next++) {
    const Values users = edit_users(arena, copies.list.items[next]);
    EACH (user, users) {
      LLVMValueRef callee = module_callee(*user);
      if (LLVMIsAIntToPtrInst(*user))
        return true;
      if (LLVMIsAPHINode(*user) || LLVMIsASelectInst(*user))
        graph_add(arena, &copies, *user);
      for (unsigned i = 0; callee && i < LLVMCountParams(callee) && i < LLVMGetNumArgOperands(*user); i++)
        if (LLVMGetOperand(*user, i) == copies.list.items[next])
          graph_add(arena, &copies, LLVMGetParam(callee, i));
    }
  }
  return false;
}

void julia_mark_addresses(Arena *arena, LLVMValueRef kernel) {
  LLVMAttributeRef mark =
      LLVMCreateStringAttribute(LLVMGetValueContext(kernel), DEVICE_ADDRESS, strlen(DEVICE_ADDRESS), "", 0);
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
    LLVMValueRef param = LLVMGetParam(kernel, i);
    const bool is_unsigned_word = edit_width(LLVMTypeOf(param)) == 64 && module_has_attribute(kernel, i + 1, "zeroext");
    /* Julia 1.11 names a parameter by its type, and 1.10 does not name it. */
    if (is_unsigned_word &&
        (*module_name_of(param) ? string_ends(module_name_of(param), "::Ptr") : becomes_pointer(arena, param)))
      LLVMAddAttributeAtIndex(kernel, i + 1, mark);
  }
}

/* Julia 1.10 throws that object by its address, so only the place tells. */
bool julia_fails_to_divide(Arena *arena, LLVMValueRef call) {
  enum { NAME_OPERAND = 2 };
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(call);
  LLVMMetadataRef scope = location ? LLVMDILocationGetScope(location) : NULL;
  if (!scope || LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind ||
      !string_ends(edit_callee_name(call), "jl_throw"))
    return false;
  const char *name =
      edit_node_text(arena, LLVMGetOperand(LLVMMetadataAsValue(LLVMGetValueContext(call), scope), NAME_OPERAND));
  unsigned size = 0;
  const char *file = LLVMGetDebugLocFilename(call, &size);
  return name && string_has_word("div; rem;", name) && string_equal(arena_copy(arena, file, size), "int.jl");
}
