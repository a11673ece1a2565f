/* Intrinsics that the reader lacks. Each is replaced by the first of these that there is: the back end's substitute,
 * its earlier spelling, plain instructions, and a function of the C library. */
#include "device/dialect/dialect.h"
#include "device/kernels/kernels.h"
#include "device/quirks/stand_in.h"
#include "device/target/target.h"
#include "device/throws/throws.h"
#include "ir/instruction.h"
#include "llvm/bridge.h"
#include "llvm/expand.h"
#include "llvm/marker.h"
#include "llvm/origin.h"

enum { MOST_ROUNDS = 16, WIDEST_PLAIN = 64 };

/* By the version from which each has its present name and type, and the generators of all targets can compile it. */
static const struct {
  unsigned version;
  const char *names;
} KNOWN[] = {
    {DIALECT_NVVM, "memcpy memmove memset sqrt fma fmuladd bswap bitreverse ctpop ctlz cttz trap assume expect"},
    {MODULE_OLDEST,
     "abs smin smax umin umax fshl fshr sadd.sat ssub.sat uadd.sat usub.sat sshl.sat ushl.sat sadd.with.overflow "
     "ssub.with.overflow uadd.with.overflow usub.with.overflow umul.with.overflow fptosi.sat fptoui.sat fabs copysign "
     "floor ceil trunc rint round minnum maxnum sin cos exp exp2 log log2 log10 pow powi debugtrap ubsantrap "
     "load.relative prefetch sideeffect is.constant objectsize returnaddress frameaddress readcyclecounter "
     "set.rounding "
     "experimental.constrained.fadd experimental.constrained.fsub experimental.constrained.fmul "
     "experimental.constrained.fma"},
    {17, "smul.with.overflow roundeven nearbyint threadlocal.address is.fpclass"},
    {18, "ldexp frexp exp10 stacksave stackrestore ptrmask"},
    {19, "tan va_start va_end va_copy"},
    {20, "scmp ucmp asin acos atan atan2 sinh cosh tanh minimum maximum canonicalize lrint llrint lround llround"},
    {21, "minimumnum maximumnum sincos modf"}};

/* They tell the optimiser something, and do nothing. */
static const char HINTS[] = "assume lifetime.start lifetime.end invariant.end experimental.noalias.scope.decl fake.use "
                            "sideeffect donothing prefetch var.annotation";

static const char *base_name(LLVMValueRef intrinsic) {
  return LLVMIntrinsicGetName(LLVMGetIntrinsicID(intrinsic), &(size_t){0}) + strlen("llvm.");
}

static bool is_of_a_target(const char *base) {
  static const char *const targets[] = {"nvvm.", "amdgcn.", "spv.", "x86.", "aarch64."};
  for (size_t i = 0; i < COUNT(targets); i++)
    if (string_starts(base, targets[i]))
      return true;
  return false;
}

/* libNVVM has its few only for the types of C. */
static bool has_plain_types(LLVMValueRef intrinsic) {
  LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(intrinsic));
  const unsigned width = edit_width(type);
  return !edit_element_count(type) && width <= WIDEST_PLAIN && !(width & (width - 1)) && (!width || width > 8);
}

static bool is_lacked(const Device *device, LLVMValueRef intrinsic) {
  const char *base = base_name(intrinsic);
  if (device->backend->intrinsics.count && !strings_match(device->backend->intrinsics, module_name_of(intrinsic)))
    return true;
  if (!device_has_older_dialect(device) || is_of_a_target(base))
    return false;
  if (device->dialect == DIALECT_NVVM && !has_plain_types(intrinsic))
    return true;
  for (size_t i = 0; i < COUNT(KNOWN); i++)
    if (string_has_word(KNOWN[i].names, base))
      return KNOWN[i].version > device->dialect;
  return true;
}

/* The declaration that is printed under the name of an intrinsic. */
static LLVMValueRef declare_as(Device *device, const char *name, LLVMTypeRef type) {
  const char *hidden = arena_printf(device->job->arena, MARKER_SPELLED_AS "%s", name);
  return LLVMGetOrInsertFunction(device->module, hidden, strlen(hidden), type);
}

static void call_instead(Device *device, LLVMValueRef call, LLVMValueRef function, Values arguments) {
  LLVMValueRef made = edit_call(device->builder, function, arguments);
  edit_replace(call, made);
  if (!LLVMIsDeclaration(function))
    bridge_inline(made, NULL, NULL);
}

static LLVMValueRef substitute_for(Device *device, LLVMValueRef intrinsic) {
  const StandIn *found = stand_in_find(device->backend->substitutes, module_name_of(intrinsic), device->dialect);
  LLVMTypeRef type = LLVMGlobalGetValueType(intrinsic);
  if (found && found->symbol && string_starts(found->symbol, "llvm.") && device_has_older_dialect(device))
    return declare_as(device, found->symbol, type);
  LLVMValueRef last = LLVMGetLastFunction(device->module);
  LLVMValueRef function = found ? stand_in_function(device, found, type) : NULL;
  if (!function || LLVMIsDeclaration(function))
    return function;
  sites_silence_after(device, last);
  for (LLVMValueRef added = LLVMGetNextFunction(last); added; added = LLVMGetNextFunction(added))
    if (!LLVMIsDeclaration(added))
      module_run_passes_on(added, "sroa,instsimplify,simplifycfg,dce");
  return function;
}

/* False if it had no other. */
static bool respell(Device *device, LLVMValueRef call) {
  Arena *arena = device->job->arena;
  const char *base = base_name(module_callee(call)), *name = edit_callee_name(call);
  Values arguments = edit_arguments(arena, call);
  if (device->backend->intrinsics.count)
    return false;
  if (string_starts(base, "lifetime.") && device->dialect != DIALECT_NVVM && LLVMIsAAllocaInst(arguments.items[0])) {
    PUSH(arena, arguments, arguments.items[0]);
    arguments.items[0] = LLVMConstAllOnes(LLVMInt64TypeInContext(device->context)); /* the size: all of it */
  } else if (string_has_word("stacksave stackrestore va_start va_end va_copy", base)) {
    name = arena_printf(arena, "llvm.%s", base);
  } else {
    return false;
  }
  call_instead(device, call, declare_as(device, name, edit_function_type(arena, LLVMTypeOf(call), arguments)),
               arguments);
  return true;
}

/* As LLVM itself compiles these for a host. A half goes through a float. NULL if the device has no such function. */
static LLVMValueRef call_c_library(Device *device, LLVMValueRef call) {
  LLVMBuilderRef b = device->builder;
  const Values arguments = edit_arguments(device->job->arena, call);
  LLVMTypeRef given = arguments.count ? LLVMTypeOf(arguments.items[0]) : LLVMTypeOf(call);
  const LLVMTypeKind kind = LLVMGetTypeKind(given);
  const bool is_small = kind == LLVMHalfTypeKind || kind == LLVMBFloatTypeKind;
  const char *suffix = is_small || kind == LLVMFloatTypeKind ? "f"
                       : kind == LLVMX86_FP80TypeKind        ? "l"
                       : kind == LLVMDoubleTypeKind          ? ""
                                                             : "?";
  const char *name = arena_printf(device->job->arena, "%s%s", base_name(module_callee(call)), suffix);
  if (!strings_match(device->backend->provides, name))
    return NULL;
  LLVMTypeRef type = is_small ? LLVMFloatTypeInContext(device->context) : given;
  EACH (argument, arguments)
    *argument = LLVMTypeOf(*argument) == given ? LLVMBuildFPCast(b, *argument, type, "") : *argument;
  if (LLVMTypeOf(call) == given)
    return LLVMBuildFPCast(b, device_call(device, name, type, arguments), given, "");
  /* frexp, whose exponent comes back through a pointer */
  LLVMTypeRef word = LLVMInt32TypeInContext(device->context);
  LLVMValueRef slot = edit_alloca(b, word), first = device_call(device, name, type, VALUES(arguments.items[0], slot));
  LLVMValueRef pair =
      LLVMBuildInsertValue(b, LLVMGetPoison(LLVMTypeOf(call)), LLVMBuildFPCast(b, first, given, ""), 0, "");
  LLVMValueRef exponent = LLVMBuildLoad2(b, word, slot, "");
  return LLVMBuildInsertValue(b, pair, LLVMBuildIntCast2(b, exponent, edit_element_type(LLVMTypeOf(call), 1), true, ""),
                              1, "");
}

/* Of one that works on each element of vectors by itself; or NULL. */
static LLVMValueRef scalar_form(Device *device, LLVMValueRef call) {
  Arena *arena = device->job->arena;
  LLVMTypeRef type = NULL;
  if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVectorTypeKind || !instruction_describe(arena, call, &type))
    return NULL;
  return module_intrinsic(device->module, arena_printf(arena, "llvm.%s", base_name(module_callee(call))), type);
}

/* From the first lane on, which is the order that a sum of floats must keep. NULL if it is no reduction. */
static LLVMValueRef reduce(Device *device, LLVMValueRef call) {
  static const struct {
    const char *name, *intrinsic;
    LLVMOpcode opcode;
  } steps[] = {{"add", NULL, LLVMAdd},     {"mul", NULL, LLVMMul},          {"and", NULL, LLVMAnd},
               {"or", NULL, LLVMOr},       {"xor", NULL, LLVMXor},          {"fadd", NULL, LLVMFAdd},
               {"fmul", NULL, LLVMFMul},   {"smin", "llvm.smin", 0},        {"smax", "llvm.smax", 0},
               {"umin", "llvm.umin", 0},   {"umax", "llvm.umax", 0},        {"fmin", "llvm.minnum", 0},
               {"fmax", "llvm.maxnum", 0}, {"fminimum", "llvm.minimum", 0}, {"fmaximum", "llvm.maximum", 0}};
  const char *base = base_name(module_callee(call));
  const unsigned count = LLVMGetNumArgOperands(call);
  for (size_t i = 0; string_starts(base, "vector.reduce.") && i < COUNT(steps); i++) {
    if (!string_equal(base + strlen("vector.reduce."), steps[i].name))
      continue;
    LLVMValueRef vector = LLVMGetOperand(call, count - 1), so_far = count > 1 ? LLVMGetOperand(call, 0) : NULL;
    for (unsigned lane = 0; lane < edit_element_count(LLVMTypeOf(vector)); lane++) {
      LLVMValueRef next = LLVMBuildExtractElement(device->builder, vector, device_i32(device, lane), "");
      so_far = !so_far ? next
               : steps[i].intrinsic
                   ? device_call_intrinsic(device, steps[i].intrinsic, LLVMTypeOf(next), VALUES(so_far, next))
                   : LLVMBuildBinOp(device->builder, steps[i].opcode, so_far, next, "");
    }
    return so_far;
  }
  return NULL;
}

/* False if there is no way. */
static bool replace_lacked(Device *device, LLVMValueRef call) {
  Arena *arena = device->job->arena;
  const char *base = base_name(module_callee(call));
  if (respell(device, call))
    return true;
  if (string_has_word(HINTS, base)) {
    LLVMInstructionEraseFromParent(call);
    return true;
  }
  LLVMValueRef scalar = scalar_form(device, call), made = NULL;
  if (scalar)
    made = instruction_build_calls(arena, device->builder, scalar, edit_arguments(arena, call), LLVMTypeOf(call));
  else if (string_has_word("memcpy.inline memset.inline", base))
    made = device_call_intrinsic(device, arena_printf(arena, "llvm.%.6s", base), LLVMTypeOf(call),
                                 edit_arguments(arena, call));
  else if (!LLVMGetNumArgOperands(call) || !edit_element_count(LLVMTypeOf(LLVMGetOperand(call, 0))))
    made = expand_intrinsic(device->builder, call);
  made = made ? made : reduce(device, call);
  made = made ? made : call_c_library(device, call);
  if (made)
    edit_replace(call, made);
  return made;
}

static void refuse(Device *device, LLVMValueRef call, const char *why) {
  Arena *arena = device->job->arena;
  const char *reader = device->backend->intrinsics.count ? device->backend->name : device_dialect_name(device);
  diag_error(device->job->diags, "unsupported", origin_place(arena, call), "`%s` calls `%s`, which %s lacks%s",
             origin_name(arena, edit_function_of(call)), edit_callee_name(call), reader, why)
      ->help = "replace it with a quirk, or in the back end's `substitutes`";
}

static bool has_scalar_substitute(Device *device, LLVMValueRef call) {
  LLVMValueRef scalar = device->backend->substitutes.count ? scalar_form(device, call) : NULL;
  return scalar && stand_in_find(device->backend->substitutes, module_name_of(scalar), device->dialect);
}

/* Whether it has changed anything. In the last round, all that is left is refused. */
static bool replace_calls(Device *device, LLVMValueRef intrinsic, bool is_last) {
  const Values calls = edit_calls(device->job->arena, intrinsic);
  LLVMValueRef substitute = calls.count ? substitute_for(device, intrinsic) : NULL;
  if (!calls.count || (!substitute && !is_lacked(device, intrinsic) && !has_scalar_substitute(device, calls.items[0])))
    return false;
  EACH (call, calls) {
    edit_before(device->builder, *call);
    if (substitute && !is_last) {
      call_instead(device, *call, substitute, edit_arguments(device->job->arena, *call));
    } else if (is_last || !replace_lacked(device, *call)) {
      refuse(device, *call, is_last ? ", and its substitute leads back to it" : "");
      return false;
    }
  }
  if (substitute && !LLVMIsDeclaration(substitute) && !LLVMGetFirstUse(substitute))
    LLVMDeleteFunction(substitute);
  return true;
}

/* LLVM has passes for masked accesses, and for those that give a struct of vectors. Without a machine, they take it to
 * have none of them. */
static void expand_vectors(Device *device) {
  bool any = false;
  EACH_FUNCTION (function, device->module)
    any |= LLVMGetIntrinsicID(function) && is_lacked(device, function) &&
           (string_starts(base_name(function), "masked.") ||
            (strstr(module_name_of(function), ".v") &&
             LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) == LLVMStructTypeKind));
  if (any)
    module_run_passes(device->job->arena, device->module, "function(scalarize-masked-mem-intrin,scalarizer)", NULL);
}

bool intrinsics_replace(Device *device) {
  const size_t errors = device->job->diags->errors;
  expand_vectors(device);
  bool changed = true, any = false;
  for (unsigned round = 1; changed && device->job->diags->errors == errors; round++, any |= changed) {
    changed = false;
    for (LLVMValueRef function = LLVMGetFirstFunction(device->module); function;
         function = LLVMGetNextFunction(function)) {
      if (!LLVMGetIntrinsicID(function))
        continue;
      device->lowering = device_lowering(device); /* the last one remembers functions that are gone */
      changed |= replace_calls(device, function, round == MOST_ROUNDS);
    }
  }
  EACH_FUNCTION (function, device->module)
    if (LLVMGetIntrinsicID(function) && !LLVMGetFirstUse(function))
      LLVMDeleteFunction(function);
  if (any)
    kernel_set_conventions(device);
  return device->job->diags->errors == errors;
}
