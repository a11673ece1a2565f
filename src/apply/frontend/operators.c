/* C++ lets a program define just the plain `operator new` and `operator delete`. The standard's other forms then call
 * those, so where the module only declares such a form, it gets that body here, and not one from the library's heap. */
#include "apply/frontend/frontend.h"

#include <llvm-c/DebugInfo.h>

#define NOTHROW "RKSt9nothrow_t"
#define ALIGNED "St11align_val_t"

/* The form that this one calls, or NULL. */
static const char *plainer(Arena *arena, const char *name) {
  if (string_ends(name, NOTHROW))
    return arena_copy(arena, name, strlen(name) - strlen(NOTHROW));
  if (string_matches(name, "_Zd*Pvm*"))
    return arena_printf(arena, "%.6s%s", name, name + strlen("_ZdlPvm"));
  return name[3] == 'a' ? arena_printf(arena, "%.3s%c%s", name, name[2] == 'n' ? 'w' : 'l', name + 4) : NULL;
}

static LLVMValueRef own_form(Arena *arena, LLVMValueRef function) {
  for (const char *name = module_name_of(function); (name = plainer(arena, name));) {
    LLVMValueRef form = LLVMGetNamedFunction(LLVMGetGlobalParent(function), name);
    if (form && !LLVMIsDeclaration(form))
      return form;
  }
  return NULL;
}

static bool is_standard(const char *name) {
  static const char *const STARTS[] = {"_Znwm", "_Znam", "_ZdlPvm", "_ZdaPvm", "_ZdlPv", "_ZdaPv"};
  for (size_t i = 0; i < COUNT(STARTS); i++)
    if (string_starts(name, STARTS[i])) {
      name += strlen(STARTS[i]);
      name += string_starts(name, ALIGNED) ? strlen(ALIGNED) : 0;
      return !*name || string_equal(name, NOTHROW);
    }
  return false;
}

void operators_forward(Walk *walk) {
  LLVMBuilderRef builder = walk->device->builder;
  EACH_FUNCTION (function, walk->device->module) {
    const char *name = module_name_of(function);
    LLVMValueRef own = LLVMIsDeclaration(function) && is_standard(name) ? own_form(walk->arena, function) : NULL;
    if (!own || LLVMCountParams(own) > LLVMCountParams(function))
      continue;
    /* An alignment is the last parameter of the plainer form, and comes before `nothrow` in this one. */
    const unsigned count = LLVMCountParams(own), last = LLVMCountParams(function) - 1 - string_ends(name, NOTHROW);
    Values arguments = {0};
    for (unsigned i = 0; i < count; i++)
      PUSH(walk->arena, arguments, LLVMGetParam(function, i && i + 1 == count && strstr(name, ALIGNED) ? last : i));
    edit_new_block(builder, function, "");
    LLVMValueRef result = edit_call(builder, own, arguments);
    LLVMBuildRet(builder, edit_is_void(LLVMTypeOf(result)) ? NULL : result);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMSetSubprogram(function, NULL);
  }
}
