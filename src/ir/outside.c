/* Code that is not written in Lua: intrinsics, external functions and assembly for devices; for hosts libm, an exact
 * function, or the instruction that a quirk replaces; and for both a function of an LLVM module. Each is checked
 * against its signature here, since LLVM would take a wrong one and fail later. */
#include "ir/emitter.h"
#include "llvm/marker.h"

#include "base/exact.h"
#include "ir/import.h"
#include "ir/instruction.h"
#include "ir/throw.h"

#include <dlfcn.h>

static LLVMValueRef fail(Lowering *lowering, const char *code, const Impl *impl, const char *problem,
                         const char *help) {
  emit_error(lowering, code, impl->place, "`%s` %s", impl->name, problem)->help = help;
  return NULL;
}

static LLVMValueRef misfit(Lowering *lowering, const char *code, const Impl *impl, const char *help) {
  return fail(lowering, code, impl,
              arena_printf(lowering->arena, "does not have the signature %s", impl->signature->text), help);
}

static LLVMValueRef call(Lowering *lowering, LLVMValueRef function, LLVMValueRef *arguments) {
  return emit_call(lowering, function, arguments, LLVMCountParams(function));
}

/* Outside an `assume`, code that cannot be built is code that the device cannot run. */
static LLVMValueRef throw_instead(Lowering *lowering, const Impl *impl) {
  const Throw error = lower_assumption_error(lowering->arena, lowering->current.quirk);
  emit_throw(lowering, error.type, error.reason, error.place);
  return impl->signature->result ? LLVMConstNull(lower_type(lowering, impl->signature->result)) : NULL;
}

static LLVMValueRef intrinsic(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  if (!LLVMLookupIntrinsicID(impl->name, strlen(impl->name)))
    return fail(lowering, "unresolved", impl, "is not an intrinsic of LLVM",
                "check its spelling; q.extern names a library's function");
  LLVMValueRef function = module_intrinsic(lowering->module, impl->name, lower_signature(lowering, impl->signature));
  if (!function)
    return misfit(lowering, "type", impl, "give the signature that LLVM's language reference gives it");
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    if (!module_has_attribute(function, i + 1, "immarg") || LLVMIsAConstant(arguments[i]))
      continue;
    if (lowering->current.side == SIDE_REPLACED && impl->kind == IMPL_INSTRUCTION && impl->quirk->assume)
      return throw_instead(lowering, impl);
    return fail(lowering, "type", impl, arena_printf(lowering->arena, "needs a constant as argument %u", i + 1),
                "give q.intrinsic a signature of its own, and call it from a body with a literal there");
  }
  return call(lowering, function, arguments);
}

/* A last flag, as llvm.ctlz has, only allows poison. A signature may leave it out, and then allows none. */
static LLVMValueRef intrinsic_sans_flag(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  const unsigned count = (unsigned)impl->signature->params.count;
  LLVMTypeRef type = lower_signature(lowering, impl->signature);
  LLVMTypeRef *params = NEW_ARRAY(lowering->arena, LLVMTypeRef, count + 1);
  LLVMGetParamTypes(type, params);
  params[count] = lower_type(lowering, &type_bool);
  LLVMValueRef flagged = LLVMLookupIntrinsicID(impl->name, strlen(impl->name))
                             ? module_intrinsic(lowering->module, impl->name,
                                                LLVMFunctionType(LLVMGetReturnType(type), params, count + 1, false))
                             : NULL;
  if (!flagged || !module_has_attribute(flagged, count + 1, "immarg"))
    return intrinsic(lowering, impl, arguments);
  LLVMValueRef *operands = NEW_ARRAY(lowering->arena, LLVMValueRef, count + 1);
  for (unsigned i = 0; i <= count; i++)
    operands[i] = i < count ? arguments[i] : LLVMConstNull(params[count]);
  return call(lowering, flagged, operands);
}

static void add_extension(LLVMValueRef target, LLVMAttributeIndex index, const Type *type) {
  const bool narrow = type && (type->kind == TYPE_BOOL || type->kind == TYPE_INT) && type->bits < type_i32.bits;
  if (narrow)
    module_add_attribute(target, index, type->is_signed ? "signext" : "zeroext");
}

void lower_widen(LLVMValueRef function, const Signature *signature) {
  /* Arm's convention leaves the upper bits open, so there a function relies on none that it is given. */
  const bool relies = !string_starts(LLVMGetTarget(LLVMGetGlobalParent(function)), "aarch64");
  const bool gives_result = !LLVMIsDeclaration(function);
  if (relies || gives_result)
    add_extension(function, LLVMAttributeReturnIndex, signature->result);
  if (relies || !gives_result)
    for (unsigned i = 0; i < signature->params.count; i++)
      add_extension(function, i + 1, signature->params.items[i]);
}

static LLVMValueRef external(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  if (string_starts(impl->name, "llvm."))
    return intrinsic(lowering, impl, arguments);
  if (string_starts(impl->name, "foible.") && !string_starts(impl->name, MARKER_SPELLED_AS "llvm."))
    return fail(lowering, "type", impl, "is a name that Foible keeps for itself", "name a function of a library");
  const Signature *signature = impl->signature;
  LLVMTypeRef type = lower_signature(lowering, signature);
  LLVMValueRef function = LLVMGetNamedFunction(lowering->module, impl->name);
  if (function && LLVMGlobalGetValueType(function) != type)
    return misfit(lowering, "type", impl, "give every use of one external function the same signature");
  if (!function) {
    function = LLVMAddFunction(lowering->module, impl->name, type);
    lower_widen(function, signature);
  }
  return call(lowering, function, arguments);
}

static LLVMValueRef assembly(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  size_t outputs = 0;
  size_t inputs = 0;
  for (const char *at = impl->constraints; *at; at += *at == ',') {
    outputs += at[0] == '=' && at[1] != '*';
    inputs += at[0] == '=' ? at[1] == '*' : at[0] != '~';
    at += strcspn(at, ",");
  }
  const Signature *signature = impl->signature;
  if (outputs != signature->results.count || inputs != signature->params.count)
    return misfit(lowering, "type", impl,
                  "give one constraint such as \"=r\" for each result, then one for each parameter");
  LLVMTypeRef type = lower_signature(lowering, signature);
  LLVMValueRef code = LLVMGetInlineAsm(type, impl->name, strlen(impl->name), impl->constraints,
                                       strlen(impl->constraints), true, false, LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(lowering->builder, type, code, arguments, (unsigned)inputs, "");
}

/* libm has no types to ask for, but its names say whether they are for float or for double. */
static LLVMValueRef from_libm(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  void *libm = dlopen("libm.so.6", RTLD_LAZY);
  const char *name = impl->name;
  if (!libm || !dlsym(libm, name))
    return fail(lowering, "unresolved", impl, "is not a function of this machine's libm", "check its spelling");
  const bool for_double = dlsym(libm, arena_printf(lowering->arena, "%sf", name));
  const bool for_float =
      !for_double && string_ends(name, "f") && dlsym(libm, arena_copy(lowering->arena, name, strlen(name) - 1));
  const char *text = impl->signature->text;
  if ((for_double && !strstr(text, "f64")) || (for_float && !strstr(text, "f32")))
    return misfit(lowering, "stale", impl, "libm's functions for f32 end in `f`, as in sinf, and those for f64 do not");
  return external(lowering, impl, arguments);
}

static LLVMValueRef exact(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  const Signature *signature = impl->signature;
  const Type *type = signature->result;
  const unsigned arity = exact_arity(exact_find(impl->name));
  bool fits = type && type->kind == TYPE_FLOAT && !type_is_rare_float(type) && signature->params.count == arity;
  EACH (param, signature->params)
    fits &= *param == type;
  if (!fits)
    return misfit(lowering, "type", impl,
                  arity == 1 ? "it takes an f16, f32 or f64, and gives one of that type"
                             : "it takes two floats of its result's type");
  if (lowering->current.side == SIDE_REPLACED)
    return throw_instead(lowering, impl);
  if (!side_is_reference(lowering->current.side))
    return fail(lowering, "unsupported", impl, "of q.exact has no code that a device could run",
                "call it from a `host` or from a model");
  const char *name = arena_printf(lowering->arena, EXACT_PREFIX "%s.%s", impl->name, type->name);
  return call(lowering,
              LLVMGetOrInsertFunction(lowering->module, name, strlen(name), lower_signature(lowering, signature)),
              arguments);
}

LLVMValueRef emit_reference(Lowering *lowering, const Impl *impl) {
  Job *job = lowering->job;
  const bool is_device = lowering->current.side == SIDE_DEVICE;
  const bool is_for_output = is_device && !lowering->options.for_proof;
  const Backend *backend = is_for_output ? lowering->selection->backend : NULL;
  LLVMContextRef context = module_context(job);
  LLVMModuleRef module = import_read(job, context, impl->path, backend);
  LLVMValueRef function = module ? LLVMGetNamedFunction(module, impl->name) : NULL;
  if (module && (!function || LLVMIsDeclaration(function))) {
    Strings defined = {0};
    for (function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
      if (!LLVMIsDeclaration(function))
        PUSH(job->arena, defined, module_name_of(function));
    diag_suggest(job->diags,
                 emit_error(lowering, "unresolved", impl->place, "%s does not define `%s`", impl->path, impl->name),
                 impl->name, defined);
  }
  function = function ? import_function(job, lowering->module, function, is_device ? &lowering->settings : NULL) : NULL;
  lowering->has_imports |= is_device;
  if (function && backend && !import_suits(job, backend, function, impl->place))
    function = NULL;
  lowering->failed |= !function;
  LLVMContextDispose(context);
  return function;
}

static LLVMValueRef from_module(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  if (!impl->signature)
    return fail(lowering, "type", impl, "cannot be called without a signature", "give the quirk a `sig`");
  LLVMValueRef function = emit_reference(lowering, impl);
  if (!function || LLVMGlobalGetValueType(function) == lower_signature(lowering, impl->signature))
    return function ? call(lowering, function, arguments) : NULL;
  const char *actual = module_take_string(lowering->arena, LLVMPrintTypeToString(LLVMGlobalGetValueType(function)));
  return misfit(lowering, "stale", impl,
                arena_printf(lowering->arena, "it is `%s` in %s; make `sig` agree", actual, impl->path));
}

static bool is_cast_of(const Type *from, const Type *to, TypeKind from_kind, TypeKind to_kind, int widening) {
  const int widens = (to->bits > from->bits) - (to->bits < from->bits);
  return from->kind == from_kind && to->kind == to_kind && (from_kind != to_kind || widens == widening);
}

static bool takes_numbers(LLVMOpcode opcode, const Type *from, const Type *to) {
  switch (opcode) {
  case LLVMICmp:
  case LLVMFCmp:
    return to == &type_bool && from->kind == (opcode == LLVMICmp ? TYPE_INT : TYPE_FLOAT);
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMSExt:
    return is_cast_of(from, to, TYPE_INT, TYPE_INT, opcode == LLVMTrunc ? -1 : 1);
  case LLVMFPTrunc:
  case LLVMFPExt:
    return is_cast_of(from, to, TYPE_FLOAT, TYPE_FLOAT, opcode == LLVMFPTrunc ? -1 : 1);
  case LLVMFPToUI:
  case LLVMFPToSI:
    return is_cast_of(from, to, TYPE_FLOAT, TYPE_INT, 0);
  case LLVMUIToFP:
  case LLVMSIToFP:
    return is_cast_of(from, to, TYPE_INT, TYPE_FLOAT, 0);
  case LLVMFNeg:
  case LLVMFAdd:
  case LLVMFSub:
  case LLVMFMul:
  case LLVMFDiv:
  case LLVMFRem:
    return from == to && from->kind == TYPE_FLOAT;
  default:
    return is_cast_of(from, to, TYPE_INT, TYPE_INT, 0);
  }
}

static bool is_like(const Type *a, const Type *b) {
  return a->length == b->length && type_scalar(a)->kind == type_scalar(b)->kind &&
         (type_scalar(a)->kind == TYPE_INT ? type_scalar(a)->bits == type_scalar(b)->bits : a == b);
}

static bool arithmetic_fits(Instruction instruction, const Signature *signature) {
  const Types params = signature->params;
  if (params.count != instruction.operands || signature->results.count != 1)
    return false;
  const Type *from = params.items[0], *to = signature->result;
  return is_like(from, params.items[params.count - 1]) && from->length == to->length &&
         takes_numbers(instruction.opcode, type_scalar(from), type_scalar(to));
}

/* It takes a pointer and values of the type that is pointed to. It gives one too, but for a store, and `cmpxchg` also
 * gives whether it stored. */
static bool atomic_fits(Instruction instruction, const Signature *signature) {
  const Types params = signature->params, results = signature->results;
  const size_t gives = instruction.opcode == LLVMAtomicCmpXchg ? 2 : instruction.opcode != LLVMStore;
  if (params.count != instruction.operands || results.count != gives || params.items[0]->kind != TYPE_POINTER)
    return false;
  const Type *type = params.items[0]->element;
  bool fits = type->bits >= 8 && type->bits <= 64 && (gives < 2 || results.items[1] == &type_bool);
  for (size_t i = 1; i < params.count; i++)
    fits &= params.items[i] == type;
  const bool is_of_floats = string_starts(instruction.name, "atomicrmw f");
  const bool only_moves = params.count + gives == 2 || string_equal(instruction.name, "atomicrmw xchg");
  return fits && (!gives || results.items[0] == type) && (only_moves || is_of_floats == (type->kind == TYPE_FLOAT));
}

static LLVMValueRef instruction(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  if (string_starts(impl->name, "llvm."))
    return intrinsic_sans_flag(lowering, impl, arguments);
  const Instruction named = instruction_named(impl->name);
  if (!named.name) {
    Diagnostic *error = emit_error(lowering, "unresolved", impl->place,
                                   "`%s` is no arithmetic, comparison, cast or atomic of LLVM", impl->name);
    error->help = "name one as LLVM spells it, such as \"frem\", \"fcmp olt\" or \"atomicrmw fadd\", or an intrinsic, "
                  "such as \"llvm.powi\"";
    diag_suggest(lowering->job->diags, error, impl->name, instruction_names(lowering->arena));
    return NULL;
  }
  const bool is_atomic = instruction_is_atomic(named.opcode);
  if (!(is_atomic ? atomic_fits : arithmetic_fits)(named, impl->signature))
    return misfit(lowering, "type", impl,
                  is_atomic ? "give a pointer, then the values that it takes, and what it gives"
                            : "give the types of the instruction's operands and of its result");
  return instruction_build(lowering->builder, named, arguments, lower_type(lowering, impl->signature->result));
}

LLVMValueRef emit_outside(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments) {
  static LLVMValueRef (*const kinds[])(Lowering *, const Impl *,
                                       LLVMValueRef *) = {[IMPL_LLVM] = from_module,
                                                          [IMPL_LIBM] = from_libm,
                                                          [IMPL_INSTRUCTION] = instruction,
                                                          [IMPL_INTRINSIC] = intrinsic_sans_flag,
                                                          [IMPL_EXTERN] = external,
                                                          [IMPL_ASM] = assembly,
                                                          [IMPL_EXACT] = exact};
  if (impl->kind != IMPL_THROWS)
    return kinds[impl->kind](lowering, impl, arguments);
  emit_throw(lowering, "ErrorException", THROW_UNSPECIFIED, impl->place);
  return NULL;
}
