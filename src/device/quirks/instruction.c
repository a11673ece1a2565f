/* Quirks that replace an LLVM instruction or intrinsic. They are applied to everything in the module, the bodies of
 * other quirks included: that is how `q.rem` is exact where LLVM's `frem` is not. A vector goes element by element. */
#include "device/quirks/instruction.h"
#include "device/atomics/atomics.h"
#include "device/quirks/outside.h"
#include "device/throws/throws.h"
#include "ir/instruction.h"
#include "ir/soften.h"
#include "script/script.h"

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
  Candidates all;
  size_t listed;    /* of the program's quirks, how many have been considered for that */
  ValueSet altered; /* the functions in which a user's quirk has replaced something */
  Table by_name;
  Candidates *by_opcode[INSTRUCTION_OPCODES];
} Replacer;

static Candidates *candidates_for(Replacer *r, LLVMValueRef instruction, const char *name) {
  Arena *arena = r->device->job->arena;
  const bool has_variants =
      LLVMIsACallInst(instruction) || LLVMIsACmpInst(instruction) || LLVMIsAAtomicRMWInst(instruction);
  Candidates **found = has_variants ? (Candidates **)table_slot(arena, &r->by_name, bytes_of(name))
                                    : &r->by_opcode[LLVMGetInstructionOpcode(instruction)];
  if (!*found) {
    *found = NEW(arena, Candidates);
    EACH (candidate, r->all)
      if (instruction_matches(name, (*candidate)->quirk->instruction))
        PUSH(arena, **found, *candidate);
  }
  return *found;
}

/* No instruction throws, so the library's stand-ins reach their own checks only where the instruction is undefined. */
static bool lower_candidate(Replacer *r, Candidate *candidate) {
  Device *device = r->device;
  if (candidate->function)
    return true;
  const bool library = candidate->quirk->layer == LAYER_LIBRARY;
  LLVMValueRef last = LLVMGetLastFunction(device->module);
  candidate->function = lower_checked_instruction(library ? r->library : r->user, candidate->quirk);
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
  Arena *arena = r->device->job->arena;
  const Values operands = instruction_operands(arena, instruction);
  edit_before(r->device->builder, instruction);
  edit_replace(instruction, instruction_build_calls(arena, r->device->builder, candidate->function, operands,
                                                    LLVMTypeOf(instruction)));
  r->changed = true;
}

/* Software for a float that the back end lacks is used only where that is asked for. */
static bool is_asked_for(const Backend *backend, const Quirk *quirk) {
  EACH (type, backend->lacks)
    if (quirk->part && !string_equal(*type, "i128") && type_signature_mentions(quirk->signature, *type) &&
        !strings_contain(backend->emulates, *type))
      return false;
  return true;
}

static void list_candidates(Replacer *r) {
  const Device *device = r->device;
  for (; r->listed < device->program->quirks.count; r->listed++) {
    const Quirk *quirk = device->program->quirks.items[r->listed];
    if (!quirk->instruction || !quirk->signature || quirk->broken || !select_device(quirk, device->backend) ||
        (r->late && (quirk->layer != LAYER_LIBRARY || !quirk->consistent)) || !is_asked_for(device->backend, quirk))
      continue;
    const Candidate candidate = {quirk, lower_signature(r->library, quirk->signature), NULL};
    PUSH(device->job->arena, r->all, arena_copy(device->job->arena, &candidate, sizeof candidate));
  }
  r->by_name = (Table){0};
  memset((void *)r->by_opcode, 0, sizeof r->by_opcode);
}

/* False if no quirk fits it. */
static bool try_quirks(Replacer *r, LLVMValueRef instruction, bool lowered) {
  Arena *arena = r->device->job->arena;
  const char *name = instruction_describe(arena, instruction, NULL);
  const Candidate *best = name ? choose(r, instruction, *candidates_for(r, instruction, name), lowered) : NULL;
  if (best && best->quirk->layer == LAYER_USER)
    graph_add(arena, &r->altered, edit_function_of(instruction));
  if (best)
    replace(r, instruction, best);
  return best;
}

/* Replaces an instruction on a float that is computed in software, or else spells it with more basic ones. */
static bool soften(Replacer *r, LLVMValueRef instruction) {
  Device *device = r->device;
  if (try_quirks(r, instruction, true))
    return true;
  if (LLVMIsAAtomicRMWInst(instruction)) {
    atomics_make_loop(device, instruction);
    return true;
  }
  LLVMValueRef made = soften_expand(device->job->arena, device->builder, instruction);
  if (made)
    edit_replace(instruction, made);
  return made;
}

static void soften_function(Replacer *r, LLVMValueRef function) {
  const Backend *backend = r->device->backend;
  bool is_scalar = false;
  for (bool changed = true; changed;) {
    Values left = {0};
    bool has_lanes = changed = false;
    EACH_INSTRUCTION (at, function)
      if (soften_needed_by(backend, at))
        PUSH(r->device->job->arena, left, at);
    EACH (at, left)
      if (soften(r, *at))
        changed = true;
      else
        has_lanes |= LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(*at, 0))) == LLVMVectorTypeKind ||
                     strstr(edit_callee_name(*at), ".reduce.");
    if (has_lanes && !is_scalar) {
      module_run_passes_on(function, "expand-reductions,scalarizer");
      changed = is_scalar = true;
    }
  }
}

static void replace_within(Replacer *r, LLVMValueRef function) {
  Device *device = r->device;
  const bool lowered = r->late || !device->front_end.count || !table_get(&device->front_end, module_name_of(function));
  bool is_soft = false;
  EACH_INSTRUCTION (instruction, function) {
    const Type *soft = soften_wanted_by(device->backend, instruction);
    if (soft && script_load_parts(device->program, soft->name, device->job->diags))
      list_candidates(r);
    is_soft |= !try_quirks(r, instruction, lowered) && soft; /* soften_function looks at each again */
  }
  if (is_soft)
    soften_function(r, function);
}

bool instruction_replace_all(Device *device, bool late) {
  Arena *arena = device->job->arena;
  Replacer r = {.device = device, .late = late, .user = device_lowering(device), .library = device_lowering(device)};
  list_candidates(&r);
  /* Functions are added at the end as the loop goes, and are visited too. */
  for (LLVMValueRef function = LLVMGetFirstFunction(device->module); function && r.all.count;
       function = LLVMGetNextFunction(function))
    replace_within(&r, function);
  /* Only now is it known what the code outside each `assume` needs. */
  bool settled = false;
  EACH_FUNCTION (function, device->module)
    settled |= !late && outside_settle(device, function, false);
  graph_add_callers(arena, &r.altered);
  device_forget_effects(&r.altered);
  if (settled)
    device_run_passes(device, "globaldce");
  device_use(device, lower_reached(r.user));
  device_use(device, lower_reached(r.library));
  return r.changed;
}
