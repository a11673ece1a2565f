/* A kernel in which a thread may return while others still have barriers to pass. Threads must all wait at the very
 * same barrier, so the kernel becomes a loop around a single one:
 *
 *   resume:  go on from where this thread last waited, up to its next barrier or its end
 *   meet:    wait; if any thread came from a barrier, resume; else all return together
 *
 * A thread that has ended goes round with nothing to do. So the others carry on, as they do where the hardware ends
 * threads. */
#include "device/throws/throws.h"

enum { STARTING, ENDED, FIRST_BARRIER };

typedef struct {
  Device *device;
  LLVMBuilderRef b;
  LLVMValueRef kernel;
  LLVMValueRef place, round; /* the thread's own variables */
  /* The group's two words. In each round the threads that are still at work write its number to one of them. The next
   * round uses the other, so that a fast thread does not write over what a slow one has yet to read. */
  LLVMValueRef votes;
} Regrouping;

static bool is_same_call(LLVMValueRef a, LLVMValueRef b) {
  bool same = LLVMGetNumOperands(a) == LLVMGetNumOperands(b);
  for (int i = 0; same && i < LLVMGetNumOperands(a); i++)
    same = LLVMGetOperand(a, (unsigned)i) == LLVMGetOperand(b, (unsigned)i);
  return same;
}

static LLVMValueRef load(const Regrouping *r, LLVMValueRef pointer) {
  return LLVMBuildLoad2(r->b, LLVMInt32TypeInContext(r->device->context), pointer, "");
}

static LLVMValueRef among_group(const Regrouping *r, LLVMValueRef access) {
  const char *scope = r->device->backend->scopes[REACH_GROUP];
  LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
  if (scope)
    LLVMSetAtomicSyncScopeID(access, LLVMGetSyncScopeID(r->device->context, scope, strlen(scope)));
  return access;
}

static LLVMValueRef vote_of(const Regrouping *r, LLVMValueRef round) {
  LLVMValueRef which = LLVMBuildAnd(r->b, round, device_i32(r->device, 1), "");
  return LLVMBuildGEP2(r->b, LLVMTypeOf(round), r->votes, &which, 1, "");
}

static void declare_variables(Regrouping *r) {
  Device *device = r->device;
  LLVMTypeRef word = LLVMInt32TypeInContext(device->context), pair = LLVMArrayType2(word, 2);
  /* PoCL gives each group a copy only of a variable that is named after the kernel, as clang names one. */
  const char *name = arena_printf(device->job->arena, "%s.foible_votes", module_name_of(r->kernel));
  r->votes = LLVMAddGlobalInAddressSpace(device->module, pair, name, device->backend->spaces[SPACE_SHARED]);
  LLVMSetInitializer(r->votes, LLVMGetUndef(pair));
  LLVMSetLinkage(r->votes, LLVMInternalLinkage);
  LLVMSetAlignment(r->votes, sizeof(uint32_t));
  r->place = edit_alloca(r->b, word);
  r->round = edit_alloca(r->b, word);
  LLVMBuildStore(r->b, device_i32(device, STARTING), r->place);
  LLVMBuildStore(r->b, device_i32(device, 1), r->round);
  for (unsigned round = 0; round < 2; round++)
    among_group(r, LLVMBuildStore(r->b, device_i32(device, 0), vote_of(r, device_i32(device, round))));
  edit_call(r->b, device->barrier, (Values){0});
}

/* A barrier of the module's own may order more memory than the back end's, so each kind of them is passed too. */
static LLVMBasicBlockRef build_meeting(const Regrouping *r, Values barriers, LLVMBasicBlockRef resume) {
  LLVMBasicBlockRef leave = edit_new_block(r->b, r->kernel, "leave");
  returning_build_zero(r->b);
  LLVMBasicBlockRef meet = edit_new_block(r->b, r->kernel, "meet");
  Arena *arena = r->device->job->arena;
  Values passed = {0};
  PUSH(arena, passed, edit_call(r->b, r->device->barrier, (Values){0}));
  EACH (barrier, barriers) {
    bool is_passed = false;
    EACH (call, passed)
      is_passed |= is_same_call(*call, *barrier);
    if (!is_passed)
      PUSH(arena, passed, edit_call_like(arena, r->b, *barrier, NULL, edit_arguments(arena, *barrier)));
  }
  LLVMValueRef round = load(r, r->round), vote = among_group(r, load(r, vote_of(r, round)));
  LLVMBuildStore(r->b, LLVMBuildAdd(r->b, round, device_i32(r->device, 1), ""), r->round);
  LLVMBuildCondBr(r->b, LLVMBuildICmp(r->b, LLVMIntEQ, vote, round, ""), resume, leave);
  return meet;
}

static void go_on_to(const Regrouping *r, LLVMValueRef terminator, unsigned place, LLVMBasicBlockRef next) {
  edit_before(r->b, terminator);
  LLVMBuildStore(r->b, device_i32(r->device, place), r->place);
  LLVMBuildBr(r->b, next);
  LLVMInstructionEraseFromParent(terminator);
}

/* Gives the jump that then ends the block before the instruction. */
static LLVMValueRef split_before(LLVMBuilderRef builder, LLVMValueRef at) {
  edit_split_before(builder, at);
  return LLVMBuildBr(builder, LLVMGetInstructionParent(at));
}

void regroup_kernel(Device *device, LLVMValueRef kernel) {
  Arena *arena = device->job->arena;
  Regrouping r = {device, device->builder, kernel, .place = NULL};
  Values barriers = {0}, returns = {0}, jumps = {0};
  EACH_INSTRUCTION (at, kernel)
    if (LLVMIsAReturnInst(at))
      PUSH(arena, returns, at);
    else if (module_callee(at) == device->barrier || barrier_is_of_group(device, at))
      PUSH(arena, barriers, at);
  if (!barriers.count)
    return;
  LLVMValueRef first = edit_first(kernel);
  while (LLVMIsAAllocaInst(first))
    first = LLVMGetNextInstruction(first);
  LLVMValueRef start = split_before(r.b, first);
  /* Values that live across a barrier go to memory, since the new edges would bypass their definitions. */
  EACH (barrier, barriers)
    split_before(r.b, *barrier);
  edit_drop_attributes(kernel, MODULE_FUNCTION_INDEX, (const char *[]){"optnone", NULL});
  module_run_passes_on(kernel, "reg2mem");
  EACH (barrier, barriers)
    PUSH(arena, jumps, split_before(r.b, *barrier));

  LLVMBasicBlockRef resume = edit_new_block(r.b, kernel, "resume");
  edit_before(r.b, start);
  declare_variables(&r);
  LLVMBasicBlockRef meet = build_meeting(&r, barriers, resume);
  LLVMBasicBlockRef vote = edit_new_block(r.b, kernel, "vote");
  LLVMValueRef round = load(&r, r.round);
  among_group(&r, LLVMBuildStore(r.b, round, vote_of(&r, round)));
  LLVMBuildBr(r.b, meet);

  LLVMPositionBuilderAtEnd(r.b, resume);
  LLVMValueRef choice = LLVMBuildSwitch(r.b, load(&r, r.place), meet, (unsigned)barriers.count + 1);
  LLVMAddCase(choice, device_i32(device, STARTING), LLVMGetSuccessor(start, 0));
  LLVMSetSuccessor(start, 0, resume);
  for (unsigned i = 0; i < barriers.count; i++) {
    LLVMAddCase(choice, device_i32(device, FIRST_BARRIER + i), LLVMGetInstructionParent(barriers.items[i]));
    go_on_to(&r, jumps.items[i], FIRST_BARRIER + i, vote);
    LLVMInstructionEraseFromParent(barriers.items[i]);
  }
  EACH (end, returns)
    go_on_to(&r, *end, ENDED, meet);
  module_run_passes_on(kernel, "sroa");
}
