/* Barriers. A thread that the hardware stops no longer counts at a barrier, but one that stops by returning leaves the
 * rest of its group waiting there. So on such a back end a kernel regroups if a barrier lies ahead of a throw. That
 * cannot repair a barrier which does more than wait, or one that is out of the kernel's sight. */
#include "device/calls/calls.h"
#include "device/target/target.h"
#include "device/throws/throws.h"
#include "llvm/origin.h"

#define HOOK "foible.barrier"

static ValueSet find_barriers(const Device *device) {
  ValueSet barriers = {0};
  EACH_FUNCTION (function, device->module)
    if (LLVMIsDeclaration(function) && (strings_match(device->backend->barriers, module_name_of(function)) ||
                                        string_equal(module_name_of(function), HOOK)))
      graph_add(device->job->arena, &barriers, function);
  return barriers;
}

static LLVMValueRef first_call_from(LLVMValueRef instruction, const ValueSet *calls) {
  while (instruction && !graph_has(calls, instruction))
    instruction = LLVMGetNextInstruction(instruction);
  return instruction;
}

/* A barrier that the threads which pass `at` without throwing can come to, or NULL. Where no thread passes it, those
 * are the threads that branched away before it. */
static LLVMValueRef barrier_ahead(Arena *arena, LLVMValueRef at, const ValueSet *waits, const ValueSet *returning) {
  LLVMValueRef barrier = first_call_from(LLVMGetNextInstruction(at), waits);
  ValueSet behind = {0}, ahead = {0};
  graph_add(arena, &behind, LLVMBasicBlockAsValue(LLVMGetInstructionParent(at)));
  for (size_t next = 0; next < behind.list.count; next++) {
    LLVMValueRef block = behind.list.items[next],
                 terminator = LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(block));
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
      if (!next || !graph_has(&behind, LLVMGetSuccessor(terminator, i)))
        graph_add(arena, &ahead, LLVMBasicBlockAsValue(LLVMGetSuccessor(terminator, i)));
    for (LLVMUseRef use = LLVMGetFirstUse(block); use && !graph_has(returning, block); use = LLVMGetNextUse(use))
      if (LLVMIsAInstruction(LLVMGetUser(use)))
        graph_add(arena, &behind, LLVMBasicBlockAsValue(LLVMGetInstructionParent(LLVMGetUser(use))));
  }
  graph_add_successors(arena, &ahead);
  EACH (block, ahead.list)
    barrier = barrier ? barrier : first_call_from(LLVMGetFirstInstruction(LLVMValueAsBasicBlock(*block)), waits);
  return barrier;
}

static const char *describe_callee(Arena *arena, LLVMValueRef call) {
  LLVMValueRef callee = module_callee(call);
  return callee ? arena_printf(arena, "`%s`", origin_name(arena, callee)) : "a function pointer";
}

static void report(Device *device, const Table *reach, LLVMValueRef at, LLVMValueRef barrier) {
  Arena *arena = device->job->arena;
  Diags *diags = device->job->diags;
  const Throw *marked = throw_is_marker(at) ? device_marked_throw(device, at) : NULL;
  Throw site = marked ? *marked : (Throw){0};
  const char *what = marked || throw_read(arena, at, &site)
                         ? arena_printf(arena, "a throw of %s", site.type)
                         : arena_printf(arena, "a throw in %s", describe_callee(arena, at));
  Diagnostic *error = diag_error(diags, "barrier", site.place.file ? site.place : origin_place(arena, at),
                                 "%s can leave the other threads of `%s` waiting at a barrier", what,
                                 origin_name(arena, edit_function_of(at)));
  diag_note(diags, error, origin_place(arena, barrier), "they would wait in this call of %s",
            describe_callee(arena, barrier));
  origin_add_chain(diags, error, reach, edit_function_of(at), at);
  diag_help(
      diags, error,
      "a thread stops by returning on %s, and is kept going only in a kernel, through barriers of the whole group that "
      "have constant flags; name the kernel with --kernel, or note the failure in a variable and throw after this call",
      device->backend->name);
}

bool barrier_is_of_group(const Device *device, LLVMValueRef instruction) {
  LLVMValueRef callee = module_callee(instruction);
  bool is_plain = callee && LLVMIsDeclaration(callee) && edit_is_void(LLVMTypeOf(instruction)) &&
                  strings_match(device->backend->group_barriers, module_name_of(callee));
  for (unsigned i = 0; is_plain && i < LLVMGetNumArgOperands(instruction); i++)
    is_plain = LLVMIsAConstantInt(LLVMGetOperand(instruction, i));
  return is_plain;
}

/* Whether a kernel that regroups could take the barriers in it, or the barrier that it is, for its own. */
static bool can_gather(const Device *device, LLVMValueRef function) {
  Arena *arena = device->job->arena;
  if (edit_address_taken(function) && (LLVMIsDeclaration(function) || !capability_rejects(device, CONSTRUCT_INDIRECT)))
    return false;
  if (!LLVMIsDeclaration(function))
    return !graph_is_recursive(arena, function) && !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
  const Values calls = edit_calls(arena, function);
  bool are_plain = true;
  EACH (call, calls)
    are_plain &= barrier_is_of_group(device, *call);
  return are_plain || string_equal(module_name_of(function), HOOK);
}

/* Some barriers, with the functions and the calls that may come to one. */
typedef struct {
  ValueSet functions, calls;
} Waits;

static Waits waits_from(const Device *device, ValueSet barriers) {
  Waits waits = {.functions = barriers};
  waits.calls = indirect_add_callers(device, &waits.functions);
  return waits;
}

/* The spare threads of a bounded kernel's last group return at once. */
static void check_bounded(Device *device, Entry *entry, const Waits *all, const Waits *stubborn) {
  Diags *diags = device->job->diags;
  LLVMValueRef kernel = device_function(device, entry);
  entry->regroups |= graph_has(&all->functions, kernel);
  if (!graph_has(&stubborn->functions, kernel))
    return;
  Diagnostic *error =
      diag_error(diags, "barrier", entry->place,
                 "the spare threads of the last group of `%s` can leave the others waiting at a barrier", entry->name);
  diag_help(diags, error,
            "a thread stops by returning on %s; launch whole groups, with no --bounded and a --group-size that "
            "divides --threads",
            device->backend->name);
}

/* Marks the kernels that reach the function. False if an exported function reaches it, whose caller cannot be seen. */
static bool regroup_above(Device *device, LLVMValueRef function) {
  ValueSet callers = {0};
  graph_add(device->job->arena, &callers, function);
  indirect_add_callers(device, &callers);
  bool are_kernels = true;
  EACH (entry, device->entries)
    if (graph_has(&callers, device_function(device, entry))) {
      entry->regroups = entry->kind != ENTRY_FUNCTION;
      are_kernels &= entry->regroups;
    }
  return are_kernels;
}

static void check_function(Device *device, LLVMValueRef function, const ValueSet *throwing, const Waits *all,
                           const Waits *stubborn) {
  Arena *arena = device->job->arena;
  ValueSet returning = {0};
  EACH_BLOCK (block, function)
    if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
      graph_add(arena, &returning, LLVMBasicBlockAsValue(block));
  graph_add_predecessors(arena, &returning);
  Table reach = {0};
  bool can_regroup = true;
  EACH_INSTRUCTION (at, function) {
    const bool throws = throw_is_marker(at) || graph_has(throwing, at);
    LLVMValueRef barrier = throws ? barrier_ahead(arena, at, &all->calls, &returning) : NULL;
    if (barrier && !reach.count) {
      reach = graph_reach(arena, device_entry_functions(device));
      can_regroup = regroup_above(device, function) && can_gather(device, function);
    }
    barrier = barrier && can_regroup ? barrier_ahead(arena, at, &stubborn->calls, &returning) : barrier;
    if (barrier && table_get_at(&reach, function))
      report(device, &reach, at, barrier);
  }
}

void barrier_check(Device *device) {
  if (device->backend->hooks[HOOK_STOP] || !device_has_grid(device))
    return;
  const Waits all = waits_from(device, find_barriers(device));
  ValueSet beyond = {0}, throwers = device_throwers(device);
  EACH (function, all.functions.list)
    if (!can_gather(device, *function) || !device->backend->hooks[HOOK_BARRIER])
      graph_add(device->job->arena, &beyond, *function);
  const Waits stubborn = waits_from(device, beyond);
  EACH (entry, device->entries)
    if (device->bounded && entry->kind == ENTRY_EACH)
      check_bounded(device, entry, &all, &stubborn);
  const ValueSet throwing = indirect_add_callers(device, &throwers);
  EACH (function, all.functions.list)
    if (graph_has(&throwers, *function))
      check_function(device, *function, &throwing, &all, &stubborn);
}

bool barrier_is_gathered(const Device *device) {
  EACH (entry, device->entries)
    if (entry->regroups)
      return true;
  return false;
}

bool barrier_gather(Device *device) {
  if (!barrier_is_gathered(device))
    return true;
  const Waits all = waits_from(device, find_barriers(device));
  EACH (function, all.functions.list)
    if (!LLVMIsDeclaration(*function) && can_gather(device, *function))
      edit_force_inline(*function);
  return device_run_passes(device, "always-inline");
}

/* Otherwise the optimiser may copy a call into both arms of a branch, and threads would wait at different barriers. */
void barrier_mark_convergent(Device *device) {
  ValueSet convergent = find_barriers(device);
  EACH_FUNCTION (function, device->module)
    if (LLVMIsDeclaration(function) && module_has_attribute(function, MODULE_FUNCTION_INDEX, "convergent"))
      graph_add(device->job->arena, &convergent, function);
  indirect_add_callers(device, &convergent);
  EACH (function, convergent.list)
    module_add_attribute(*function, MODULE_FUNCTION_INDEX, "convergent");
}
