#include "check/close.h"

#include "ir/lacks.h"
#include "ir/latitude.h"
#include "ir/modelled.h"
#include "prove/semantics/model.h"
#include "llvm/bridge.h"
#include "llvm/extract.h"

/* Stands for code that an output may or may not keep. A proof is stuck only if it gets there. */
#define UNSETTLED "foible.host code outside an assume"

static bool is_lacked(const Backend *backend, LLVMValueRef value) {
  const char *lacked = lacks_type(backend, LLVMTypeOf(value));
  return lacked && !string_equal(lacked, "i128"); /* which is split in halves */
}

/* Outside an `assume`, an output throws if the device cannot run the host's code: see device/quirks/outside.c, which
 * finds nothing wrong with what this lets through. */
static bool surely_runs(Arena *arena, const Backend *backend, LLVMValueRef function) {
  const Instructions instructions = extract_instructions(arena, function);
  EACH (at, instructions) {
    LLVMValueRef callee = module_callee(*at);
    const char *name = callee ? module_name_of(callee) : bridge_opcode_name(*at);
    const bool is_external = callee && LLVMIsDeclaration(callee) && !LLVMGetIntrinsicID(callee);
    if ((is_external && !string_starts(name, THROW_PREFIX)) || strings_match(backend->rejects, name))
      return false;
    for (int i = -1; i < LLVMGetNumOperands(*at); i++)
      if (is_lacked(backend, i < 0 ? *at : LLVMGetOperand(*at, (unsigned)i)))
        return false;
  }
  return true;
}

static bool is_external(LLVMValueRef callee) {
  return callee && LLVMIsDeclaration(callee) && !LLVMGetIntrinsicID(callee) &&
         !string_starts(module_name_of(callee), "foible.") &&
         !module_has_attribute(callee, MODULE_FUNCTION_INDEX, "noreturn");
}

/* The prover would take a function of libm's name for libm's, which a device's need not be. */
const char *close_why_open(Arena *arena, const Closure *closure, LLVMValueRef host) {
  const Instructions hosts = host && closure->externals.count ? extract_instructions(arena, host) : (Instructions){0};
  for (size_t i = 0; !closure->latitude && i < closure->externals.count; i++) {
    const char *name = closure->externals.items[i];
    bool is_shared = false;
    EACH (at, hosts)
      is_shared |= string_equal(edit_callee_name(*at), name) && is_external(module_callee(*at));
    if (!is_shared || model_knows_function(arena, name))
      return arena_printf(arena, "it calls the external function `%s`", name);
  }
  return closure->latitude;
}

static bool is_narrow_float(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  const bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
  const LLVMTypeKind kind = LLVMGetTypeKind(is_vector ? LLVMGetElementType(type) : type);
  return kind == LLVMFloatTypeKind || kind == LLVMHalfTypeKind;
}

static bool has_narrow_floats(Arena *arena, LLVMValueRef device) {
  const Instructions instructions = extract_instructions(arena, device);
  EACH (at, instructions)
    if (is_narrow_float(*at) || (LLVMGetNumOperands(*at) && is_narrow_float(LLVMGetOperand(*at, 0))))
      return true;
  return false;
}

bool close_device(Job *job, const Program *program, Lowering *lowering, const Backend *backend, LLVMValueRef device,
                  Place place, Closure *closure) {
  Arena *arena = job->arena;
  const size_t errors = job->diags->errors;
  const Needs *needs = closure->needs;
  const Values outsides = lower_outsides(lowering);
  EACH (outside, outsides)
    if (!surely_runs(arena, backend, *outside))
      edit_make_unknown(arena, *outside, UNSETTLED);
  if (!lower_link(lowering, closure->libraries, place))
    return false;
  closure->replacements = rests_replacements(job, program, lowering, backend, device);
  closure->latitude = latitude_add(lowering, device);
  const Instructions instructions = extract_instructions(arena, device);
  EACH (instruction, instructions)
    if (!modelled_replace(lowering, *instruction) && is_external(module_callee(*instruction)))
      PUSH(arena, closure->externals, arena_strdup(arena, edit_callee_name(*instruction)));
  closure->models = modelled_names(lowering);
  closure->has_other_code = lower_has_imports(lowering) || closure->models.count;
  const Strings answers = lower_answers(lowering);
  EACH (answer, answers)
    PUSH(arena, closure->models, *answer);
  /* Of the bodies that it walked, `needs` has told that already, and more finely. */
  const bool is_walked = !closure->has_other_code && !needs->has_checks && !needs->imports;
  closure->flushes =
      strings_contain(needs->inexact, "subnormals") ||
      (!is_walked && strings_contain(backend->inexact, "subnormals") && has_narrow_floats(arena, device));
  return job->diags->errors == errors;
}
