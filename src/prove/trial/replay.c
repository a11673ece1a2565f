/* Replays an input on the claim's own functions, compiled, so that no counterexample rests on the model alone. Each
 * access is redirected, since the input's addresses are not this process's. */
#include "prove/compiled/runnable.h"
#include "prove/trial/trial.h"
#include "llvm/edit.h"

#include <stdlib.h>

enum { REPLAY_SECONDS = 30, ALIGNMENT = RUNNABLE_ALIGNMENT };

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
  size_t accesses; /* that are still to come before the other thread's store */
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

static void *locate(void *data, unsigned char *pointer) {
  Replay *replay = data;
  unsigned char *byte = find_byte(replay, (uintptr_t)pointer);
  if (byte && !replay->accesses--)
    intrude(replay);
  return byte ? byte : pointer;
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

static void lay_out_memory(Replay *replay, const Machine *machine) {
  replay->regions.count = 0;
  EACH (touch, machine->touches)
    if (touch_reads(touch->kind) || touch->kind == TOUCH_WRITE)
      add_region(replay, touch->address, touch->size);
  if (replay->input->intrusion.size)
    add_region(replay, replay->input->intrusion.address, replay->input->intrusion.size);
  join_regions(replay);
  EACH (region, replay->regions) {
    region->bytes = runnable_bytes(replay->trial->arena, region->last - region->first + 1);
    for (uint64_t i = 0; i <= region->last - region->first; i++)
      region->bytes[i] = interpret_initial_byte(replay->input, region->first + i);
  }
}

static void run_side(Replay *replay, Side side, Runnable *runnable, Text *wire) {
  const Trial *trial = replay->trial;
  lay_out_memory(replay, trial->machines[side]);
  runnable->run = trial->machines[side];
  const size_t before = replay->accesses = trial->machines[side]->intrusion_before;
  wire_put(wire, runnable_returns(runnable, side, replay->input));
  if (replay->accesses <= before) /* the count wraps once the store is made */
    intrude(replay);
  EACH (leaf, trial->model.results)
    wire_put_bytes(wire, runnable_result(runnable, *leaf));
  EACH (store, trial->machines[side]->stores)
    wire_put(wire, *find_byte(replay, store->address));
}

static void run_both(const Caller *caller, void *data) {
  Replay *replay = data;
  Text wire = {.arena = replay->trial->arena};
  Runnable runnable = {wire.arena, &replay->trial->model, locate, .data = replay};
  const char *problem = runnable_compile(&runnable, replay->input, replay->runs[SIDE_DEVICE]);
  wire_put_string(&wire, problem);
  for (Side side = 0; !problem && side < 2; side++)
    if (replay->runs[side])
      run_side(replay, side, &runnable, &wire);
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
    if (result->undef || bits >> ADDRESS_BITS >= FIRST_OWN_OBJECT || bytes.size > sizeof bits)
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

/* LLVM's code for these on x86 rounds some operations twice, flushes in others, and calls what libgcc may lack. */
static bool has_bfloats(LLVMModuleRef module) {
  EACH_FUNCTION (function, module)
    EACH_INSTRUCTION (at, function) {
      LLVMTypeRef type = LLVMTypeOf(at);
      if (LLVMGetTypeKind(LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type) ==
          LLVMBFloatTypeKind)
        return true;
    }
  return false;
}

/* A device that is undefined, never ends, or owes its result to a free choice has nothing to show when it is run. */
const char *replay_input(Trial *trial, const Input *input) {
  if (has_bfloats(trial->claim->module))
    return NULL;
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
