/* What an unknown function answers in a run. It is a function that changes no memory, and whose answers depend only on
 * its arguments and, if it may remember them, on the calls before. So it is one that the claim must hold for. */
#include "prove/execute/answer.h"

enum { THROWS_ONCE_IN = 16 };

static uint64_t with_bits(uint64_t key, Bits bits) {
  return interpret_mix(interpret_mix(key + (uint64_t)bits + 1) + (uint64_t)(bits >> 64));
}

static bool remembers(const Machine *machine, const Step *step) {
  return !step->is_pure && !machine->model->calls_forget;
}

/* Which argument a pointer came from does not show to the callee, and two constants may be one. */
static uint64_t key_of(const Machine *machine, const Call *call) {
  uint64_t key = remembers(machine, call->step) ? machine->history : 0;
  for (const char *letter = call->step->note; *letter; letter++)
    key = with_bits(key, (unsigned char)*letter);
  for (size_t i = call->first; i < call->end; i++) {
    const Passed *passed = &machine->passed.items[i];
    key = with_bits(key, passed->width == POINTER_BITS ? (uint64_t)passed->bits : passed->bits);
  }
  return key;
}

static Bits made_up(const Input *input, const Step *step, uint64_t key) {
  const uint64_t noise = input->seed ? interpret_mix(input->seed + key) : 0;
  if (!step->variant)
    return noise % THROWS_ONCE_IN == 1 ? ENDING_THROWS : 0;
  return noise % 2 ? (Bits)noise << 64 | interpret_mix(noise) : (Bits)((int)(noise >> 8 & 3) ^ 1) - 1;
}

static const Answered *find(const Machine *machine, uint64_t key) {
  for (size_t i = 0; machine && i < machine->answers.count; i++)
    if (machine->answers.items[i].key == key)
      return &machine->answers.items[i];
  return NULL;
}

Bits answer_ask(Machine *machine, const Input *input, const Step *step) {
  if (!step->variant) {
    const size_t first = machine->calls.count ? machine->calls.items[machine->calls.count - 1].end : 0;
    Call call = {step, first, machine->passed.count, 0};
    call.key = key_of(machine, &call);
    machine->history = remembers(machine, step) ? call.key : machine->history;
    machine->changes += !step->is_pure;
    PUSH(machine->arena, machine->calls, call);
  }
  const uint64_t key = with_bits(machine->calls.items[machine->calls.count - 1].key, step->variant);
  const Answered *known = find(machine->device, key);
  known = known ? known : find(machine, key);
  const size_t number = machine->answers.count;
  const bool is_given = !machine->device && number < input->answers.count;
  Bits value = is_given ? input->answers.items[number] : made_up(input, step, key);
  value = (known ? known->value : value) & bits_mask(machine->flow->registers.items[step->out].width);
  PUSH(machine->arena, machine->answers, {step, key, value});
  return value;
}
