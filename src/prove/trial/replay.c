/* Replays an input on the claim's own functions, compiled without optimisation, so that no counterexample rests on the
 * model alone. Three things are changed in them: a throw jumps back here, what this machine cannot link ends the
 * child, and each access is redirected, since the input's addresses are not this process's. */
#include "prove/compiled/jit.h"
#include "prove/trial/trial.h"
#include "llvm/edit.h"
#include "llvm/extract.h"
#include "llvm/marker.h"

#include <setjmp.h>
#include <stdlib.h>

enum { REPLAY_SECONDS = 30, SLOT = 1 << 14, ALIGNMENT = 64 };

/* Bytes of the caller's memory that a side uses, and where they are kept here. */
typedef struct {
  uint64_t first, last;
  unsigned char *bytes;
} Region;

typedef struct {
  Trial *trial;
  const Input *input;
  bool runs[2];
  VEC(Region) regions;
  BitsList picks;  /* those of the running side's that are still to come */
  size_t accesses; /* that are still to come before the other thread's store */
  jmp_buf landing;
} Replay;

static int by_address(const void *a, const void *b) {
  const Region *x = a, *y = b;
  return (x->first > y->last) - (x->last < y->first);
}

static int by_start(const void *a, const void *b) {
  const Region *x = a, *y = b;
  return (x->first > y->first) - (x->first < y->first);
}

/* NULL if it is not in the caller's memory. */
static unsigned char *find_byte(const Replay *replay, uint64_t address) {
  const Region *region = replay->regions.count ? bsearch(&(Region){address, address, NULL}, replay->regions.items,
                                                         replay->regions.count, sizeof(Region), by_address)
                                               : NULL;
  return region ? region->bytes + (address - region->first) : NULL;
}

static void intrude(const Replay *replay) {
  const Intrusion *store = &replay->input->intrusion;
  if (!store->size)
    return;
  uint64_t value = 0;
  memcpy(&value, find_byte(replay, store->address), store->adds ? store->size : 0);
  value += store->value;
  memcpy(find_byte(replay, store->address), &value, store->size);
}

static void *locate(Replay *replay, unsigned char *pointer) {
  unsigned char *byte = find_byte(replay, (uintptr_t)pointer);
  if (byte && !replay->accesses--)
    intrude(replay);
  return byte ? byte : pointer;
}

static void thrown(Replay *replay) { longjmp(replay->landing, 1); }

static uint64_t pick(Replay *replay) {
  if (!replay->picks.count)
    return 0;
  replay->picks.count--;
  return (uint64_t)*replay->picks.items++;
}

static void add_region(Replay *replay, uint64_t address, unsigned size) {
  PUSH(replay->trial->arena, replay->regions,
       {address / ALIGNMENT * ALIGNMENT, (address + size - 1) | (ALIGNMENT - 1), NULL});
}

static void join_regions(Replay *replay) {
  Region *regions = replay->regions.items;
  size_t kept = 0;
  if (regions)
    qsort(regions, replay->regions.count, sizeof *regions, by_start);
  EACH (region, replay->regions)
    if (!kept || region->first > regions[kept - 1].last)
      regions[kept++] = *region;
    else if (region->last > regions[kept - 1].last)
      regions[kept - 1].last = region->last;
  replay->regions.count = kept;
}

static unsigned char *aligned_bytes(Arena *arena, size_t size) {
  unsigned char *bytes = arena_alloc(arena, size + ALIGNMENT, 1);
  return bytes + -(uintptr_t)bytes % ALIGNMENT;
}

static void lay_out_memory(Replay *replay, const Machine *machine) {
  replay->regions.count = 0;
  EACH (touch, machine->touches)
    if (touch_reads(touch->kind) || touch->kind == TOUCH_WRITE)
      add_region(replay, touch->address, touch->size);
  if (replay->input->intrusion.size)
    add_region(replay, replay->input->intrusion.address, replay->input->intrusion.size);
  join_regions(replay);
  EACH (region, replay->regions) {
    region->bytes = aligned_bytes(replay->trial->arena, region->last - region->first + 1);
    for (uint64_t i = 0; i <= region->last - region->first; i++)
      region->bytes[i] = interpret_initial_byte(replay->input, region->first + i);
  }
}

/* ---- Changing the module ---- */

static void redirect(Replay *replay, LLVMBuilderRef builder, LLVMValueRef instruction, unsigned index) {
  LLVMContextRef context = LLVMGetValueContext(instruction);
  LLVMValueRef pointer = LLVMGetOperand(instruction, index);
  if (LLVMGetTypeKind(LLVMTypeOf(pointer)) == LLVMPointerTypeKind && !LLVMIsAAllocaInst(pointer))
    LLVMSetOperand(instruction, index,
                   jit_build_call(builder, (JitFunction)locate, LLVMTypeOf(pointer),
                                  (LLVMValueRef[]){jit_address(context, replay), pointer}, 2));
}

/* x86 computes a half's fma in float, which rounds twice. */
static LLVMValueRef exact_half_fma(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call) {
  LLVMTypeRef wide = LLVMDoubleTypeInContext(LLVMGetModuleContext(module));
  LLVMTypeRef type = LLVMFunctionType(wide, (LLVMTypeRef[]){wide, wide, wide}, 3, false);
  LLVMValueRef args[3];
  for (unsigned i = 0; i < 3; i++)
    args[i] = LLVMBuildFPExt(builder, LLVMGetOperand(call, i), wide, "");
  return LLVMBuildFPTrunc(builder,
                          LLVMBuildCall2(builder, type, module_intrinsic(module, "llvm.fma", type), args, 3, ""),
                          LLVMTypeOf(call), "");
}

static void build_throw(Replay *replay, LLVMBuilderRef builder, LLVMContextRef context) {
  jit_build_call(builder, (JitFunction)thrown, LLVMVoidTypeInContext(context),
                 (LLVMValueRef[]){jit_address(context, replay)}, 1);
}

/* Whether the call was of a function that only a claim has. A choice is made as the interpreter made it. */
static bool adapt_marker(Replay *replay, LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMContextRef context = LLVMGetValueContext(call);
  LLVMValueRef instead = jit_build_exact(builder, call);
  if (string_starts(edit_callee_name(call), MARKER_CHOICE)) {
    instead = jit_build_call(builder, (JitFunction)pick, LLVMInt64TypeInContext(context),
                             (LLVMValueRef[]){jit_address(context, replay)}, 1);
    instead = LLVMBuildIntCast2(builder, instead, LLVMTypeOf(call), false, "");
  }
  const bool is_marker = instead || string_starts(edit_callee_name(call), MARKER_CHOSEN) ||
                         string_equal(edit_callee_name(call), MARKER_INVARIANT);
  if (is_marker)
    edit_replace(call, instead);
  return is_marker;
}

/* The model has run this input, so if it meets what cannot be run here, that is on the way to a throw. */
static void adapt_call(Replay *replay, LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call) {
  LLVMValueRef callee = module_callee(call);
  const char *name = callee ? module_name_of(callee) : "";
  const bool throws = callee && (module_has_attribute(callee, MODULE_FUNCTION_INDEX, "noreturn") ||
                                 module_has_attribute(call, MODULE_FUNCTION_INDEX, "noreturn"));
  const bool foreign = !callee || (LLVMIsDeclaration(callee) && !model_knows_function(replay->trial->arena, name));
  LLVMValueRef instead = NULL;
  LLVMSetInstructionCallConv(call, LLVMCCallConv);
  if (LLVMIsACallInst(call))
    LLVMSetTailCallKind(call, LLVMTailCallKindNone);
  if (throws || foreign)
    build_throw(replay, builder, LLVMGetModuleContext(module));
  for (unsigned i = 0; !foreign && !throws && LLVMIsDeclaration(callee) && i < LLVMGetNumArgOperands(call); i++)
    if (string_starts(name, "llvm.mem") || !string_starts(name, "llvm."))
      redirect(replay, builder, call, i);
  if (string_equal(name, "llvm.fma.f16"))
    instead = exact_half_fma(builder, module, call);
  if ((!foreign && !instead) || !LLVMIsACallInst(call))
    return;
  if (LLVMGetFirstUse(call))
    LLVMReplaceAllUsesWith(call, instead ? instead : LLVMGetPoison(LLVMTypeOf(call)));
  LLVMInstructionEraseFromParent(call);
}

static void adapt_function(Replay *replay, LLVMBuilderRef builder, LLVMValueRef function) {
  static const char *const SETTINGS[] = {"target-cpu", "target-features", "tune-cpu", "probe-stack"};
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMContextRef context = LLVMGetModuleContext(module);
  const char *name = module_name_of(function);
  if (string_starts(name, "llvm."))
    return;
  LLVMSetFunctionCallConv(function, LLVMCCallConv);
  LLVMSetGC(function, NULL);
  for (size_t i = 0; i < COUNT(SETTINGS); i++)
    LLVMRemoveStringAttributeAtIndex(function, MODULE_FUNCTION_INDEX, SETTINGS[i], (unsigned)strlen(SETTINGS[i]));
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef at = LLVMGetFirstInstruction(block), next = NULL; at; at = next) {
      next = LLVMGetNextInstruction(at);
      LLVMPositionBuilderBefore(builder, at);
      if (LLVMIsACallInst(at) && adapt_marker(replay, builder, at))
        continue;
      if (LLVMIsACallInst(at) || LLVMIsAInvokeInst(at))
        adapt_call(replay, builder, module, at);
      else if (LLVMIsALoadInst(at) || LLVMIsAStoreInst(at) || LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at))
        redirect(replay, builder, at, LLVMIsAStoreInst(at) != NULL);
    }
  if (LLVMIsDeclaration(function) && !model_knows_function(replay->trial->arena, name)) {
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
    build_throw(replay, builder, context);
    LLVMBuildUnreachable(builder);
  }
}

/* Takes each argument from a slot of its own, and leaves the result in the slot after them. */
static void build_entry(LLVMBuilderRef builder, LLVMValueRef function, const char *name) {
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMValueRef entry =
      LLVMAddFunction(module, name, LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false));
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, entry, ""));
  LLVMValueRef args[FIRST_OWN_OBJECT];
  const unsigned count = LLVMCountParams(function);
  LLVMValueRef slot = LLVMGetParam(entry, 0);
  LLVMValueRef stride = LLVMConstInt(LLVMInt64TypeInContext(context), SLOT, false);
  for (unsigned i = 0; i < count && i < COUNT(args); i++) {
    args[i] = LLVMBuildLoad2(builder, LLVMTypeOf(LLVMGetParam(function, i)), slot, "");
    slot = LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), slot, &stride, 1, "");
  }
  LLVMValueRef result =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, args, count < COUNT(args) ? count : 0, "");
  if (LLVMGetTypeKind(LLVMTypeOf(result)) != LLVMVoidTypeKind)
    LLVMBuildStore(builder, result, slot);
  LLVMBuildRetVoid(builder);
}

static const char *compile(Replay *replay, JitFunction entries[2]) {
  static const char *const ENTRIES[] = {"foible.replay.host", "foible.replay.device"};
  const Claim *claim = replay->trial->claim;
  const char *const names[] = {claim->host, replay->runs[SIDE_DEVICE] ? claim->device : claim->host};
  LLVMModuleRef module = extract_functions(replay->trial->arena, claim->module, names, 2);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  LLVMDeleteGlobal(LLVMGetNamedGlobal(module, "foible.roots"));
  LLVMSetModuleInlineAsm2(module, "", 0);
  for (size_t i = 0; i < 2; i++)
    build_entry(builder, LLVMGetNamedFunction(module, names[i]), ENTRIES[i]);
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
    adapt_function(replay, builder, function);
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
    if (LLVMIsDeclaration(global) && LLVMTypeIsSized(LLVMGlobalGetValueType(global))) {
      LLVMSetInitializer(global, LLVMConstNull(LLVMGlobalGetValueType(global)));
      LLVMSetLinkage(global, LLVMInternalLinkage);
    }
    LLVMSetThreadLocal(global, false);
  }
  return jit_load(replay->trial->arena, module, NULL, ENTRIES, 2, entries);
}

/* ---- Running it ---- */

static size_t size_of(Leaf leaf) { return leaf.kind == LEAF_POINTER ? sizeof(void *) : (leaf.width + 7) / 8; }

CALLS_JIT static bool returns(Replay *replay, JitFunction entry, unsigned char *slots) {
  if (setjmp(replay->landing))
    return false;
  ((void (*)(unsigned char *))entry)(slots);
  return true;
}

static void run_side(Replay *replay, Side side, JitFunction entry, Text *wire) {
  const Trial *trial = replay->trial;
  const Model *model = &trial->model;
  const size_t params = LLVMCountParams(LLVMGetNamedFunction(trial->claim->module, trial->claim->host));
  unsigned char *slots = aligned_bytes(trial->arena, (params + 2) * SLOT);
  for (size_t i = 0; i < model->params.count; i++) {
    const Leaf leaf = model->params.items[i];
    memcpy(slots + (size_t)leaf.owner * SLOT + leaf.offset, &replay->input->args[i], size_of(leaf));
  }
  lay_out_memory(replay, trial->machines[side]);
  replay->picks = trial->machines[side]->picks;
  const size_t before = replay->accesses = trial->machines[side]->intrusion_before;
  wire_put(wire, returns(replay, entry, slots));
  if (replay->accesses <= before) /* the count wraps once the store is made */
    intrude(replay);
  EACH (leaf, model->results)
    wire_put_bytes(wire, (Bytes){(const char *)slots + params * SLOT + leaf->offset, size_of(*leaf)});
  EACH (store, trial->machines[side]->stores)
    wire_put(wire, *find_byte(replay, store->address));
}

static void run_both(const Caller *caller, void *data) {
  Replay *replay = data;
  Text wire = {.arena = replay->trial->arena};
  JitFunction entries[2];
  const char *problem = compile(replay, entries);
  wire_put_string(&wire, problem);
  for (Side side = 0; !problem && side < 2; side++)
    if (replay->runs[side])
      run_side(replay, side, entries[side], &wire);
  child_send(caller, 0, text_bytes(&wire));
}

/* What is poison, `undef` or the address of a local or a constant stays as the model has it. */
static void take_results(const Model *model, Machine *machine, WireReader *reader) {
  const End end = wire_get(reader) ? END_RETURNS : END_THROWS;
  if (end != machine->end) {
    machine->note = "";
    memset(machine->results, 0, model->results.count * sizeof *machine->results);
  }
  machine->end = end;
  for (size_t i = 0; i < model->results.count; i++) {
    const Leaf leaf = model->results.items[i];
    const Bytes bytes = wire_get_bytes(reader);
    ResultLeaf *result = &machine->results[i];
    Bits bits = leaf.kind == LEAF_POINTER ? result->bits : 0;
    if (result->undef || bits >> ADDRESS_BITS >= FIRST_OWN_OBJECT || bytes.size != size_of(leaf))
      continue;
    memcpy(&bits, bytes.data, bytes.size);
    result->bits = bits & bits_mask(leaf.width);
  }
  EACH (store, machine->stores) {
    const uint8_t byte = (uint8_t)wire_get(reader);
    if (!(store->cell >> CELL_UNDEF & UNDEF_PARTLY) && store->cell >> CELL_OBJECT < FIRST_OWN_OBJECT)
      store->cell = (store->cell & ~0xffU) | byte;
  }
}

/* A device that is undefined, never ends, or owes its result to a free choice has nothing to show when it is run. */
const char *replay_input(Trial *trial, const Input *input) {
  const Machine *device = trial->machines[SIDE_DEVICE];
  Replay replay = {trial, input,
                   .runs = {true, (device->end == END_RETURNS || device->end == END_THROWS) &&
                                      !device->marks[MARK_FAULT] && !device->chose[CHOICE_FREE]}};
  Bytes reply;
  const ChildLimits limits = {.processor_seconds = REPLAY_SECONDS, .idle_seconds = TRIAL_IDLE_SECONDS};
  const Child *child = child_run(trial->arena, trial->caller, run_both, &replay, limits, &reply);
  if (child_state(child) != CHILD_DONE)
    return arena_printf(trial->arena, "the compiled code %s", child_failure(child));
  WireReader reader = {trial->arena, reply, false};
  const char *problem = wire_get_string(&reader);
  for (Side side = 0; !problem && side < 2; side++)
    if (replay.runs[side])
      take_results(&trial->model, trial->machines[side], &reader);
  return problem;
}
