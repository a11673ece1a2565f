#include "inspect/effects.h"

#include "ir/throw.h"
#include "llvm/graph.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

static bool is_callers_memory(LLVMValueRef pointer) {
  LLVMValueRef base = edit_base(pointer);
  return !LLVMIsAAllocaInst(base) && !(LLVMIsAGlobalVariable(base) && LLVMIsGlobalConstant(base));
}

static bool is_in_libm(const char *name) {
  void *libm = dlopen(LIBM_SO, RTLD_LAZY);
  Dl_info found;
  void *address = libm ? dlsym(libm, name) : NULL;
  return address && dladdr(address, &found) && string_ends(found.dli_fname, LIBM_SO);
}

static bool is_of_a_target(const char *intrinsic) {
  static const char *const prefixes[] = {"llvm.nvvm.", "llvm.amdgcn.", "llvm.r600.", "llvm.spv."};
  for (size_t i = 0; i < COUNT(prefixes); i++)
    if (string_starts(intrinsic, prefixes[i]))
      return true;
  return false;
}

/* A function that is only declared can do to memory what its attributes allow, through the pointers that it is given.
 */
static void note_pointers(LLVMValueRef call, LLVMValueRef callee, Effects *effects) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < LLVMCountParams(callee); i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    if (!edit_is_pointer(LLVMTypeOf(argument)) || !is_callers_memory(argument) ||
        module_has_attribute(callee, i + 1, "readnone"))
      continue;
    effects->reads |= !module_has_attribute(callee, i + 1, "writeonly");
    effects->writes |= !module_has_attribute(callee, i + 1, "readonly");
  }
}

static void note_call(Arena *arena, LLVMValueRef call, Part part, Effects *effects) {
  LLVMValueRef callee = module_callee(call);
  const char *name = edit_callee_name(call);
  if (!callee) {
    const bool is_assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call));
    effects->opaque = is_assembly ? "inline assembly" : "a function pointer";
    effects->device_only = is_assembly && part == PART_DEVICE ? effects->opaque : effects->device_only;
  } else if (!LLVMIsDeclaration(callee)) {
    return;
  } else if (module_has_attribute(callee, MODULE_FUNCTION_INDEX, "noreturn")) {
    name += string_starts(name, THROW_PREFIX) ? strlen(THROW_PREFIX) : 0;
    if (!strings_contain(effects->thrown, name))
      PUSH(arena, effects->thrown, name);
  } else if (string_starts(name, "foible.")) {
    effects->device_only = arena_printf(arena, "q.%s", name + strlen("foible."));
  } else {
    const bool is_known = LLVMGetIntrinsicID(callee) || is_in_libm(name);
    note_pointers(call, callee, effects);
    effects->opaque = is_known ? effects->opaque : name;
    effects->device_only = part == PART_DEVICE && (!is_known || is_of_a_target(name)) ? name : effects->device_only;
  }
}

static void note_instruction(Arena *arena, LLVMValueRef instruction, Part part, Effects *effects) {
  const bool is_atomic = LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
  if (edit_is_call(instruction))
    note_call(arena, instruction, part, effects);
  if (is_atomic || LLVMIsALoadInst(instruction))
    effects->reads |= is_callers_memory(LLVMGetOperand(instruction, 0));
  if (is_atomic || LLVMIsAStoreInst(instruction))
    effects->writes |= is_callers_memory(LLVMGetOperand(instruction, !is_atomic));
}

static bool has_cycle(Arena *arena, LLVMValueRef function) {
  const Blocks order = graph_reverse_postorder(arena, function);
  ValueSet earlier = {0};
  EACH (block, order) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(*block);
    graph_add(arena, &earlier, LLVMBasicBlockAsValue(*block));
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
      if (graph_has(&earlier, LLVMGetSuccessor(terminator, i)))
        return true;
  }
  return graph_is_recursive(arena, function);
}

bool effects_of(const Inspection *inspection, const Check *check, Part part, Effects *effects) {
  Arena *arena = inspection->job->arena;
  const Lowered side = sides_lower(inspection, check, part, (LowerOptions){0});
  *effects = (Effects){0};
  if (!side.function)
    return false;
  module_run_passes(arena, side.module, "default<O1>", NULL);
  EACH_FUNCTION (function, side.module) {
    /* LLVM gives `willreturn` to a function whose loops it can count. */
    effects->loops |= !LLVMIsDeclaration(function) && has_cycle(arena, function) &&
                      !module_has_attribute(function, MODULE_FUNCTION_INDEX, "willreturn");
    EACH_INSTRUCTION (instruction, function) {
      note_instruction(arena, instruction, part, effects);
      effects->returns |= function == side.function && LLVMIsAReturnInst(instruction);
    }
  }
  strings_sort(effects->thrown);
  return true;
}

bool effects_inlined(const Inspection *inspection, const Check *check) {
  Arena *arena = inspection->job->arena;
  const Lowered side = sides_lower(inspection, check, PART_DEVICE, (LowerOptions){0});
  if (!side.function)
    return false;
  /* It stays external, so that LLVM gives it no bonus for being called once. */
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(side.module));
  LLVMValueRef caller = LLVMAddFunction(side.module, "foible.caller", LLVMGlobalGetValueType(side.function));
  edit_new_block(builder, caller, "");
  LLVMValueRef result = edit_call(builder, side.function, edit_params(arena, caller));
  LLVMBuildRet(builder, edit_is_void(LLVMTypeOf(result)) ? NULL : result);
  module_run_passes(arena, side.module, "default<O2>", NULL);
  EACH_INSTRUCTION (instruction, caller)
    if (module_callee(instruction) == side.function)
      return false;
  return true;
}
