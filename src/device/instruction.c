/* Quirks that replace an LLVM instruction or intrinsic. They are applied to everything in the module, the bodies of
 * other quirks included: that is how `q.rem` is exact where LLVM's `frem` is not. A vector goes element by element. */
#include "device/steps.h"

static const char *const opcode_names[] = {
    [LLVMFNeg] = "fneg",     [LLVMAdd] = "add",       [LLVMFAdd] = "fadd",     [LLVMSub] = "sub",
    [LLVMFSub] = "fsub",     [LLVMMul] = "mul",       [LLVMFMul] = "fmul",     [LLVMUDiv] = "udiv",
    [LLVMSDiv] = "sdiv",     [LLVMFDiv] = "fdiv",     [LLVMURem] = "urem",     [LLVMSRem] = "srem",
    [LLVMFRem] = "frem",     [LLVMShl] = "shl",       [LLVMLShr] = "lshr",     [LLVMAShr] = "ashr",
    [LLVMAnd] = "and",       [LLVMOr] = "or",         [LLVMXor] = "xor",       [LLVMTrunc] = "trunc",
    [LLVMZExt] = "zext",     [LLVMSExt] = "sext",     [LLVMFPToUI] = "fptoui", [LLVMFPToSI] = "fptosi",
    [LLVMUIToFP] = "uitofp", [LLVMSIToFP] = "sitofp", [LLVMFPExt] = "fpext",   [LLVMFPTrunc] = "fptrunc"};

static const char *name_of(LLVMValueRef instruction) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if (opcode == LLVMCall)
    return LLVMIsAIntrinsicInst(instruction) ? edit_callee_name(instruction) : NULL;
  return opcode < COUNT(opcode_names) ? opcode_names[opcode] : NULL;
}

static LLVMTypeRef scalar_of(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static unsigned operand_count(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction) : (unsigned)LLVMGetNumOperands(instruction);
}

/* The type of a function of the first `count` operands, or of one element of each. */
static LLVMTypeRef type_of(Arena *arena, LLVMValueRef instruction, unsigned count) {
  const bool vector = LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVectorTypeKind;
  LLVMTypeRef *params = NEW_ARRAY(arena, LLVMTypeRef, count);
  for (unsigned i = 0; i < count; i++) {
    params[i] = LLVMTypeOf(LLVMGetOperand(instruction, i));
    params[i] = vector ? scalar_of(params[i]) : params[i];
  }
  return LLVMFunctionType(scalar_of(LLVMTypeOf(instruction)), params, count, false);
}

const char *instruction_describe(Arena *arena, LLVMValueRef instruction, LLVMTypeRef *type) {
  const char *name = name_of(instruction);
  if (name && type)
    *type = type_of(arena, instruction, operand_count(instruction));
  return name;
}

/* "llvm.sqrt" names "llvm.sqrt.f32", but "llvm.sadd" does not name "llvm.sadd.sat.i32". */
bool instruction_matches(const char *described, const char *wanted) {
  if (!string_starts(described, wanted) || !strchr(".", described[strlen(wanted)]))
    return false;
  return LLVMLookupIntrinsicID(described, strlen(described)) == LLVMLookupIntrinsicID(wanted, strlen(wanted));
}

typedef struct {
  const Quirk *quirk;
  LLVMTypeRef type;
  LLVMValueRef function; /* once it is needed */
} Candidate;

typedef VEC(Candidate *) Candidates;

typedef struct {
  Device *device;
  bool late, changed;
  Lowering *user, *library; /* apart, since the library's throws are silenced */
  VEC(Candidate) all;
  Table by_name;
  Candidates *by_opcode[COUNT(opcode_names)];
} Replacer;

static Candidates *candidates_for(Replacer *r, LLVMValueRef instruction, const char *name) {
  Arena *arena = r->device->job->arena;
  Candidates **found = LLVMIsACallInst(instruction) ? (Candidates **)table_slot(arena, &r->by_name, bytes_of(name))
                                                    : &r->by_opcode[LLVMGetInstructionOpcode(instruction)];
  if (!*found) {
    *found = NEW(arena, Candidates);
    EACH (candidate, r->all)
      if (instruction_matches(name, candidate->quirk->instruction))
        PUSH(arena, **found, candidate);
  }
  return *found;
}

/* Flags that end an intrinsic's operands, as in llvm.ctlz, only allow poison; a quirk need not take them. */
bool instruction_fits(Arena *arena, LLVMValueRef instruction, LLVMTypeRef type) {
  const unsigned count = LLVMCountParamTypes(type);
  for (unsigned i = count; i < operand_count(instruction); i++)
    if (!LLVMIsACallInst(instruction) || !module_has_attribute(module_callee(instruction), i + 1, "immarg"))
      return false;
  return count <= operand_count(instruction) && type_of(arena, instruction, count) == type;
}

/* No instruction throws, so the library's stand-ins reach their own checks only where the instruction is undefined. */
static bool lower_candidate(Replacer *r, Candidate *candidate) {
  Device *device = r->device;
  if (candidate->function)
    return true;
  const bool library = candidate->quirk->layer == LAYER_LIBRARY;
  LLVMValueRef last = LLVMGetLastFunction(device->module);
  candidate->function = lower_device(library ? r->library : r->user, candidate->quirk);
  if (!candidate->function)
    return false;
  if (library)
    sites_silence_after(device, last);
  if (r->late)
    edit_inline_after(last);
  return true;
}

/* A quirk may be written with the instruction that it replaces; it must not come to call itself. */
static bool would_recurse(Replacer *r, Candidate *candidate, LLVMValueRef holder) {
  const Table reach = graph_reach(r->device->job->arena, (Values){&candidate->function, 1, 0});
  return table_get_at(&reach, holder);
}

/* The proof of a quirk holds for the instructions that it was written with, so within one only replacements that keep
 * their meaning apply. */
static Candidate *choose(Replacer *r, LLVMValueRef instruction, Candidates candidates, bool lowered) {
  Device *device = r->device;
  Candidate *best = NULL;
  EACH (at, candidates) {
    Candidate *candidate = *at;
    if (lowered && candidate->quirk->layer == LAYER_USER && !candidate->quirk->consistent)
      continue;
    if (best && select_rank(candidate->quirk, device->backend) <= select_rank(best->quirk, device->backend))
      continue;
    if (instruction_fits(device->job->arena, instruction, candidate->type) && lower_candidate(r, candidate) &&
        !(lowered && would_recurse(r, candidate, edit_function_of(instruction))))
      best = candidate;
  }
  return best;
}

static void replace(Replacer *r, LLVMValueRef instruction, const Candidate *candidate) {
  LLVMBuilderRef builder = r->device->builder;
  const unsigned count = LLVMCountParamTypes(candidate->type);
  const Values arguments = {NEW_ARRAY(r->device->job->arena, LLVMValueRef, count), count, 0};
  const bool vector = LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVectorTypeKind;
  LLVMValueRef result = vector ? LLVMGetPoison(LLVMTypeOf(instruction)) : NULL;
  edit_before(builder, instruction);
  for (unsigned lane = 0; lane < (vector ? LLVMGetVectorSize(LLVMTypeOf(instruction)) : 1); lane++) {
    LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(r->device->context), lane, false);
    for (unsigned i = 0; i < count; i++) {
      LLVMValueRef operand = LLVMGetOperand(instruction, i);
      const bool lanes = LLVMGetTypeKind(LLVMTypeOf(operand)) == LLVMVectorTypeKind;
      arguments.items[i] = lanes ? LLVMBuildExtractElement(builder, operand, index, "") : operand;
    }
    LLVMValueRef call = edit_call(builder, candidate->function, arguments);
    result = vector ? LLVMBuildInsertElement(builder, result, call, index, "") : call;
  }
  edit_replace(instruction, result);
  r->changed = true;
}

bool instruction_replace_all(Device *device, bool late) {
  Arena *arena = device->job->arena;
  Replacer r = {.device = device, .late = late, .user = device_lowering(device), .library = device_lowering(device)};
  EACH (at, device->program->quirks) {
    const Quirk *quirk = *at;
    if (quirk->instruction && quirk->signature && !quirk->broken && select_device(quirk, device->backend) &&
        (!late || (quirk->layer == LAYER_LIBRARY && quirk->consistent)))
      PUSH(arena, r.all, {quirk, lower_signature(r.library, quirk->signature), NULL});
  }
  ValueSet changed = {0};
  /* Functions are added at the end as the loop goes, and are visited too. */
  for (LLVMValueRef function = LLVMGetFirstFunction(device->module); function && r.all.count;
       function = LLVMGetNextFunction(function)) {
    const bool lowered = late || !device->front_end.count || !table_get(&device->front_end, module_name_of(function));
    EACH_INSTRUCTION (instruction, function) {
      const char *name = name_of(instruction);
      const Candidate *best = name ? choose(&r, instruction, *candidates_for(&r, instruction, name), lowered) : NULL;
      if (best && best->quirk->layer == LAYER_USER)
        graph_add(arena, &changed, function);
      if (best)
        replace(&r, instruction, best);
    }
  }
  graph_add_callers(arena, &changed);
  device_forget_effects(&changed);
  device_use(device, lower_reached(r.user));
  device_use(device, lower_reached(r.library));
  return r.changed;
}
