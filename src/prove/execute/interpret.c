/* The interpreter. A run that comes back to a loop's head with nothing changed never ends; Brent's method finds that
 * by remembering the state after ever longer stretches. */
#include "prove/execute/answer.h"

/* With each access that has promises about aliasing come several touches for those. */
enum { FEW_TOUCHES = 300, FEW_WITH_ALIASING = 1200 };
enum { MOST_TOUCHES = 1 << 20, MOST_STORES = 1 << 22, MOST_EVENTS = 300, FIRST_INDEX = 64 };
/* Choices past these are not kept, so a counterexample that needs one is not confirmed. */
enum { MOST_PICKS = 4096 };

Machine *interpret_machine(Arena *arena, const Model *model, Side side) {
  const Flow *flow = model->flows[side];
  Machine *machine = NEW(arena, Machine);
  *machine = (Machine){.arena = arena, .model = model, .flow = flow};
  machine->results = NEW_ARRAY(arena, ResultLeaf, flow->results.count);
  machine->registers = NEW_ARRAY(arena, Bits, flow->registers.count);
  machine->remembered = NEW_ARRAY(arena, Bits, flow->registers.count);
  machine->trips = NEW_ARRAY(arena, size_t, flow->blocks.count);
  machine->passes = NEW_ARRAY(arena, size_t, flow->blocks.count);
  machine->most_passes = NEW_ARRAY(arena, size_t, flow->blocks.count);
  machine->has_run = NEW_ARRAY(arena, bool, flow->blocks.count);
  machine->cells = NEW_ARRAY(arena, uint32_t *, model->objects.count);
  machine->headers = NEW_ARRAY(arena, uint32_t, model->objects.count);
  for (size_t i = 0; i < flow->registers.count; i++)
    machine->registers[i] = flow->registers.items[i].value;
  for (size_t i = 0; i < model->objects.count; i++)
    machine->cells[i] = model->objects.items[i].cells;
  return machine;
}

Input interpret_copy_input(Arena *arena, const Model *model, const Input *input) {
  Input copy = {arena_copy(arena, input->args, model->params.count * sizeof(Bits)), .seed = input->seed,
                .intrusion = input->intrusion, .beats_every_choice = input->beats_every_choice};
  EACH (byte, input->memory)
    PUSH(arena, copy.memory, *byte);
  EACH (choice, input->choices)
    PUSH(arena, copy.choices, *choice);
  EACH (answer, input->answers)
    PUSH(arena, copy.answers, *answer);
  return copy;
}

/* Words of memory are small numbers, boundaries or noise, as the seed has it. */
uint64_t interpret_seeded_word(uint64_t seed, uint64_t address) {
  static const uint64_t WORDS[] = {
      0,      UINT64_MAX, 1ULL << 63, 0x8000000080000000, 0x7fffffff7fffffff, 0x3f8000003f800000, 0x3ff0000000000000,
      0x40000};
  if (!seed)
    return 0;
  const uint64_t word = interpret_mix(seed + address / 8);
  const uint64_t style = seed % 4 ? seed % 4 : word >> 62;
  if (style == 1)
    return word & (seed & 4 ? 7 : 0x700000007);
  return style == 2 ? WORDS[word % COUNT(WORDS)] : word;
}

uint8_t interpret_initial_byte(const Input *input, uint64_t address) {
  for (size_t i = input->memory.count; i-- > 0;)
    if (input->memory.items[i].address == address)
      return input->memory.items[i].value;
  return (uint8_t)(interpret_seeded_word(input->seed, address) >> address % 8 * 8);
}

/* Where the index has the store to that address, or would have it. Neighbours are kept near, for the cache's sake. */
static uint32_t *slot_of(const Machine *machine, uint64_t address) {
  for (uint64_t at = interpret_mix(address / 8) * 8 + address % 8;; at += 9) {
    uint32_t *slot = &machine->index.items[at & (machine->index.count - 1)];
    if (!*slot || machine->stores.items[*slot - 1].address == address)
      return slot;
  }
}

static StoredCell *find_store(const Machine *machine, uint64_t address) {
  const uint32_t number = machine->stores.count ? *slot_of(machine, address) : 0;
  return number ? &machine->stores.items[number - 1] : NULL;
}

/* The index starts small in each run, so that a long run does not slow the short ones after it. */
static void grow_index(Machine *machine) {
  const size_t size = machine->stores.count ? 4 * machine->index.count : FIRST_INDEX;
  if (size > machine->index.capacity)
    machine->index.items = NEW_ARRAY(machine->arena, uint32_t, machine->index.capacity = size);
  memset(machine->index.items, 0, (machine->index.count = size) * sizeof(uint32_t));
  for (uint32_t i = 0; i < machine->stores.count; i++)
    *slot_of(machine, machine->stores.items[i].address) = i + 1;
}

static uint32_t *outside_cell(Machine *machine, const Input *input, uint64_t address) {
  if (!machine->stores.count || 2 * machine->stores.count >= machine->index.count)
    grow_index(machine);
  uint32_t *slot = slot_of(machine, address);
  if (!*slot) {
    PUSH(machine->arena, machine->stores, (StoredCell){address, interpret_initial_byte(input, address)});
    *slot = (uint32_t)machine->stores.count;
  }
  return &machine->stores.items[*slot - 1].cell;
}

uint32_t interpret_final_cell(const Machine *machine, const Input *input, uint64_t address) {
  const StoredCell *store = find_store(machine, address);
  return store ? store->cell : interpret_initial_byte(input, address);
}

/* NULL if there is none. */
static uint32_t *own_cell(const Machine *machine, unsigned object, uint64_t offset) {
  const size_t index = object % HEADER - (size_t)FIRST_OWN_OBJECT;
  if (index >= machine->model->objects.count)
    return NULL;
  if (object & HEADER)
    return &machine->headers[index];
  return machine->cells[index] && offset < machine->model->objects.items[index].size ? &machine->cells[index][offset]
                                                                                     : NULL;
}

static void clear(Machine *machine, unsigned object) {
  const size_t index = object - (size_t)FIRST_OWN_OBJECT;
  const size_t size = machine->model->objects.items[index].size;
  if (!machine->cells[index])
    machine->cells[index] = NEW_ARRAY(machine->arena, uint32_t, size);
  for (size_t i = 0; i < size; i++)
    machine->cells[index][i] = UNDEF_WHOLLY << CELL_UNDEF;
  machine->steps += size / 16;
}

static void touch(Machine *machine, Touched touched) {
  machine->is_long = machine->touches.count >= (machine->model->has_aliasing ? FEW_WITH_ALIASING : FEW_TOUCHES);
  /* A long run lists repeats too, since looking for them would take longer than the run. */
  for (Touched *old = machine->touches.items;
       !machine->is_long && old && old < machine->touches.items + machine->touches.count; old++)
    if (old->address == touched.address && old->object == touched.object && old->size == touched.size &&
        old->kind == touched.kind && old->promise == touched.promise) {
      if (touched.kind == TOUCH_WRITE || touched.kind == TOUCH_WRITE_FLOAT) { /* the judge asks which came last */
        Touched *last = &machine->touches.items[machine->touches.count - 1];
        memmove(old, old + 1, (size_t)(last - old) * sizeof *old);
        *last = touched;
      }
      return;
    }
  PUSH(machine->arena, machine->touches, touched);
}

static void use_memory(Machine *machine, const Input *input, const Step *step) {
  Bits *registers = machine->registers;
  const unsigned object = (unsigned)registers[step->in[0]];
  const uint64_t address = (uint64_t)registers[step->in[1]];
  const bool outside = object < FIRST_OWN_OBJECT;
  uint32_t *cell = own_cell(machine, object, address);
  if (step->kind == STEP_LOAD) {
    const uint32_t own = cell ? *cell : 0;
    registers[step->out] = outside ? interpret_final_cell(machine, input, address) : own;
  } else if (step->kind == STEP_STORE) {
    cell = outside ? outside_cell(machine, input, address) : cell;
    if (cell && *cell != registers[step->in[2]]) {
      *cell = (uint32_t)registers[step->in[2]];
      machine->changes++;
    }
  } else if (step->kind == STEP_CLEAR) {
    clear(machine, object);
    machine->changes++;
  } else if (outside) {
    touch(machine, (Touched){object, step->size, step->variant, address, step->promise});
  }
}

static void intrude(Machine *machine, const Input *input) {
  const Intrusion *store = &input->intrusion;
  uint64_t value = store->value;
  for (unsigned i = 0; store->adds && i < store->size; i++)
    value += (uint64_t)(uint8_t)interpret_final_cell(machine, input, store->address + i) << 8 * i;
  for (unsigned i = 0; i < store->size; i++)
    *outside_cell(machine, input, store->address + i) = (uint8_t)(value >> 8 * i);
}

/* The store of an update is no access of its own: nothing comes between it and its load. */
static void note_event(Machine *machine, const Input *input, const Step *step) {
  Bits *registers = machine->registers;
  const Bits strength = registers[step->in[0]];
  Bits value = registers[step->in[2]];
  const bool is_access =
      step->variant == EVENT_LOAD || (step->variant == EVENT_STORE && !(strength & STRENGTH_UPDATES));
  if (strength && is_access && machine->accesses++ == machine->intrusion_before && input->intrusion.size) {
    intrude(machine, input);
    value = 0;
    for (unsigned i = (step->size + 7) / 8; i-- > 0;)
      value = value << 8 | (uint8_t)interpret_final_cell(machine, input, (uint64_t)registers[step->in[1]] + i);
  }
  registers[step->out] = step->out ? value : 0;
  if (!strength)
    return;
  PUSH(machine->arena, machine->events, {step, registers[step->in[0]], registers[step->in[1]], registers[step->in[2]]});
  machine->changes++; /* a loop that waits for another thread may yet end */
}

static Bits choose(Machine *machine, const Step *step, BitsList given, uint64_t pattern) {
  const unsigned width = machine->flow->registers.items[step->out].width;
  const size_t used = machine->choice_bits;
  const size_t index = machine->choice_count++;
  machine->chose[step->variant] = step->note;
  machine->choice_bits += width;
  machine->changes++;
  const Bits stream = (Bits)(Int128)(int64_t)pattern >> (used % 64);
  const Bits value = (index < given.count ? given.items[index] : stream) & bits_mask(width);
  if (step->variant == CHOICE_MODEL && machine->picks.count < MOST_PICKS)
    PUSH(machine->arena, machine->picks, value);
  return value;
}

static void mark(Machine *machine, const Step *step) {
  machine->marks[step->variant] = step->note;
  if (step->variant == MARK_MISLED && !machine->misled)
    machine->misled = step->at;
  if (step->variant == MARK_CHOSEN && machine->chosen.count < MOST_PICKS)
    PUSH(machine->arena, machine->chosen, {step, machine->registers[step->in[1]]});
}

static bool stop(Machine *machine, End end, const char *note) {
  machine->end = end;
  machine->note = note;
  return false;
}

/* False if the run has ended. */
static bool run_block(Machine *machine, const FlowBlock *block, const Input *input, BitsList given, uint64_t pattern) {
  Bits *registers = machine->registers;
  machine->steps += block->steps.count + 1;
  EACH (step, block->steps) {
    const Bits first = registers[step->in[0]];
    if (step->kind == STEP_COMPUTE)
      registers[step->out] = prim_apply(&step->prim, first, registers[step->in[1]], registers[step->in[2]]);
    else if (step->kind == STEP_MOVE)
      registers[step->out] = first;
    else if (step->kind == STEP_CHOOSE)
      registers[step->out] = first ? choose(machine, step, given, pattern) : 0;
    else if (step->kind == STEP_EVENT)
      note_event(machine, input, step);
    else if (step->kind == STEP_PASS)
      PUSH(machine->arena, machine->passed,
           {first, machine->flow->registers.items[step->in[0]].width, registers[step->in[1]]});
    else if (step->kind == STEP_ASK)
      registers[step->out] = answer_ask(machine, input, step);
    else if (step_uses_memory(step->kind))
      use_memory(machine, input, step);
    else if (first && step->kind == STEP_MARK)
      mark(machine, step);
    else if (first)
      return stop(machine, step->variant, step->note);
  }
  return (machine->touches.count <= MOST_TOUCHES && machine->stores.count <= MOST_STORES &&
          machine->events.count <= MOST_EVENTS && machine->calls.count <= MOST_EVENTS) ||
         stop(machine, END_BEYOND, "uses more memory than can be followed");
}

typedef struct {
  const FlowBlock *head;
  uint64_t changes, until;
} Remembered;

static bool repeats(Machine *machine, const FlowBlock *head, Remembered *last) {
  bool same = last->head == head && last->changes == machine->changes;
  for (size_t i = 0; same && i < head->live.count; i++)
    same = machine->registers[head->live.items[i]] == machine->remembered[head->live.items[i]];
  if (!same && machine->steps > last->until) {
    *last = (Remembered){head, machine->changes, 2 * machine->steps};
    EACH (reg, head->live)
      machine->remembered[*reg] = machine->registers[*reg];
  }
  return same;
}

static void reset(Machine *machine, const Input *input) {
  const Flow *flow = machine->flow;
  memset((void *)machine->marks, 0, sizeof machine->marks);
  memset((void *)machine->chose, 0, sizeof machine->chose);
  machine->stores.count = machine->touches.count = machine->choice_bits = machine->choice_count = machine->steps = 0;
  machine->events.count = machine->picks.count = machine->chosen.count = machine->accesses = 0;
  machine->passed.count = machine->calls.count = machine->answers.count = machine->history = 0;
  machine->misled = NULL;
  machine->is_long = false;
  for (size_t i = 0; flow->params[i]; i++)
    machine->registers[flow->params[i]] = input->args[i];
  for (size_t i = 0; flow->has_memory && i < machine->model->objects.count; i++)
    machine->headers[i] = machine->model->objects.items[i].header;
  for (size_t i = 0; flow->has_loops && i < flow->blocks.count; i++)
    machine->passes[i] = machine->most_passes[i] = 0;
}

void interpret(Machine *machine, const Input *input, BitsList given, uint64_t pattern, uint64_t fuel) {
  const Flow *flow = machine->flow;
  const Bits *registers = machine->registers;
  reset(machine, input);
  Remembered last = {0};
  for (size_t at = 0; run_block(machine, &flow->blocks.items[at], input, given, pattern);) {
    const FlowBlock *block = &flow->blocks.items[at];
    const size_t from = at;
    at = block->next[block->successors == 2 && !registers[block->condition]];
    machine->has_run[at] = true;
    if (!flow->blocks.items[at].loop_end)
      continue;
    machine->passes[at] = at <= from ? machine->passes[at] + 1 : 1;
    if (machine->passes[at] > machine->most_passes[at])
      machine->most_passes[at] = machine->passes[at];
    if (repeats(machine, &flow->blocks.items[at], &last) || machine->steps > fuel) {
      stop(machine, machine->steps > fuel ? END_BEYOND : END_FOREVER, "has a loop that was not shown to end");
      if (machine->end == END_BEYOND && !machine->is_long && machine->passes[at] > machine->trips[at])
        machine->trips[at] = machine->passes[at];
      return;
    }
  }
  if (machine->accesses <= machine->intrusion_before)
    intrude(machine, input);
  for (size_t i = 0; i < flow->results.count; i++) {
    const ResultRegisters *result = &flow->results.items[i];
    machine->results[i] =
        (ResultLeaf){registers[result->bits], (unsigned)registers[result->poison], (unsigned)registers[result->undef]};
  }
  for (size_t i = 0; flow->has_loops && !machine->is_long && i < flow->blocks.count; i++)
    if (machine->most_passes[i] > machine->trips[i])
      machine->trips[i] = machine->most_passes[i];
}
