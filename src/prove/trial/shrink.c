/* Makes a counterexample easy to read: small integers, short decimals, plain addresses and memory of zeros. One value
 * at a time is replaced by a simpler one, for as long as the sides still differ. */
#include "prove/trial/trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_STEPS = 6000000, MOST_TRIES = 6000, PLAIN_ADDRESS = 0x10000 };

typedef struct {
  Trial *trial;
  Input best;
  uint64_t steps, tries;
} Shrinker;

static bool differs(Shrinker *shrinker, const Input *input) {
  if (shrinker->steps > MOST_STEPS || shrinker->tries++ > MOST_TRIES)
    return false;
  const bool found = compare_input(shrinker->trial, input).kind == FINDING_DIFFERS;
  shrinker->steps += trial_last_cost(shrinker->trial);
  return found;
}

static double value_of(Leaf leaf, Bits bits) {
  return real_value(real_from_stored(bits, leaf_format(leaf)), leaf_format(leaf));
}
static Bits bits_of(double value, Leaf leaf) {
  return real_to_stored(real_bits(value, leaf_format(leaf)), leaf_format(leaf));
}

static Bits rounded_to(double value, int digits, Leaf leaf) {
  char text[40];
  (void)snprintf(text, sizeof text, "%.*e", digits - 1, value);
  return bits_of(strtod(text, NULL), leaf);
}

/* Lower is simpler. */
static Bits complexity(Leaf leaf, Bits bits) {
  const bool negative = bits & bits_sign(leaf.width);
  if (leaf.kind == LEAF_INTEGER)
    return negative ? (~bits & bits_mask(leaf.width)) * 2 + 3 - (bits == bits_sign(WIDEST)) * 2 : bits * 2;
  const double value = fabs(value_of(leaf, bits));
  if (leaf.width > 64 && bits_of(value, leaf) != (bits & bits_mask(leaf.width - 1))) /* no double is the same */
    return 100000;
  if (!isfinite(value) || value == 0)
    return (value == 0 ? 0U : 4000U) + negative + 2 * (isnan(value) && bits != bits_of(NAN, leaf));
  int digits = 1;
  while (rounded_to(value, digits, leaf) != (bits & bits_mask(leaf.width - 1)))
    digits++;
  return 2 * (1000 * (unsigned)digits + (unsigned)(fabs(log2(value)) * 8) + (value < 1)) + negative;
}

static bool offer(Shrinker *shrinker, size_t index, Bits bits) {
  const Leaf leaf = shrinker->trial->model.params.items[index];
  Bits *arg = &shrinker->best.args[index];
  const Bits old = *arg;
  bits &= bits_mask(leaf.width);
  const char *signs = shrinker->trial->claim->signs;
  const bool is_unsigned = leaf.kind == LEAF_INTEGER && signs && leaf.owner < strlen(signs) && signs[leaf.owner] == 'u';
  if (is_unsigned ? bits >= old : complexity(leaf, bits) >= complexity(leaf, old))
    return false;
  *arg = bits;
  if (differs(shrinker, &shrinker->best))
    return true;
  *arg = old;
  return false;
}

static bool shrink_integer(Shrinker *shrinker, size_t index, Leaf leaf) {
  const unsigned width = leaf.width;
  for (Bits small = 0; small <= 16; small++)
    if (offer(shrinker, index, small) || offer(shrinker, index, -small))
      return true;
  const Int128 value = bits_signed(shrinker->best.args[index], width);
  bool shrunk = offer(shrinker, index, -(Bits)value);
  for (unsigned bit = 4; !shrunk && bit < width; bit++)
    shrunk = offer(shrinker, index, (Bits)1 << bit) || offer(shrinker, index, bits_mask(bit)) ||
             offer(shrinker, index, (Bits)(value >> (width - bit)));
  for (unsigned bit = width; bit-- > 0;)
    shrunk |= offer(shrinker, index, shrinker->best.args[index] ^ (Bits)1 << bit);
  return shrunk;
}

static bool shrink_float(Shrinker *shrinker, size_t index, Leaf leaf) {
  static const double PLAIN[] = {0, 1, 2, 0.5, 3, 4, 5, 10, 0.1, 1.5, 2.5, 100, INFINITY, NAN};
  for (size_t i = 0; i < COUNT(PLAIN); i++)
    if (offer(shrinker, index, bits_of(PLAIN[i], leaf)) || offer(shrinker, index, bits_of(-PLAIN[i], leaf)))
      return true;
  const double value = value_of(leaf, shrinker->best.args[index]);
  if (!isnormal(value))
    return false;
  bool shrunk = offer(shrinker, index, bits_of(-value, leaf));
  for (int digits = 1; !shrunk && digits < 17; digits++)
    shrunk = offer(shrinker, index, rounded_to(value, digits, leaf));
  for (int shift = ilogb(value); !shrunk && shift; shift /= 2)
    shrunk = offer(shrinker, index, bits_of(ldexp(value, -shift), leaf));
  return shrunk;
}

/* Floats often differ only as a pair, which no change of one alone would keep. */
static void shrink_pair(Shrinker *shrinker, size_t first, size_t second) {
  static const double PLAIN[] = {1, 2, 3, 5, 10, 0.1, 0.3, -1, 7, 0.2};
  const Leaves params = shrinker->trial->model.params;
  Bits *args = shrinker->best.args;
  const Leaf a = params.items[first];
  const Leaf b = params.items[second];
  for (size_t i = 0; i < COUNT(PLAIN) * COUNT(PLAIN); i++) {
    const Bits old[] = {args[first], args[second]};
    args[first] = bits_of(PLAIN[i / COUNT(PLAIN)], a);
    args[second] = bits_of(PLAIN[i % COUNT(PLAIN)], b);
    if (complexity(a, args[first]) + complexity(b, args[second]) < complexity(a, old[0]) + complexity(b, old[1]) &&
        differs(shrinker, &shrinker->best))
      continue;
    args[first] = old[0];
    args[second] = old[1];
  }
}

/* The input, with `moved` added to the addresses used through a set of parameters, and only those bytes given. */
static Input with_memory_spelled(Shrinker *shrinker, const bool *moves, uint64_t moved) {
  Trial *trial = shrinker->trial;
  compare_input(trial, &shrinker->best);
  Input input = interpret_copy_input(trial->arena, &trial->model, &shrinker->best);
  input.memory.count = input.seed = 0;
  for (size_t i = 0; moves && i < trial->model.params.count; i++)
    input.args[i] = moves[i] ? (uint64_t)input.args[i] + moved : input.args[i];
  for (Side side = 0; side < SIDE_COUNT && trial->machines[side]; side++)
    EACH (touch, trial->machines[side]->touches)
      for (uint64_t i = 0; (touch_reads(touch->kind) || touch->kind == TOUCH_WRITE) && i < touch->size; i++) {
        const uint8_t value = interpret_initial_byte(&shrinker->best, touch->address + i);
        const uint64_t address = touch->address + i + (moves && touch->object && moves[touch->object - 1] ? moved : 0);
        if (value != interpret_initial_byte(&input, address))
          PUSH(trial->arena, input.memory, (MemoryByte){address, value});
      }
  return input;
}

/* A pointer moves alone if it can, and else with those that are near it. */
static void move_pointer(Shrinker *shrinker, size_t index) {
  const Leaves params = shrinker->trial->model.params;
  const Bits *args = shrinker->best.args;
  bool moves[FIRST_OWN_OBJECT] = {0};
  for (uint64_t reach = 0; reach <= PLAIN_ADDRESS; reach += PLAIN_ADDRESS) {
    for (size_t i = index; i < params.count; i++)
      moves[i] =
          i == index || (params.items[i].kind == LEAF_POINTER && (uint64_t)(args[i] - args[index]) + reach / 2 < reach);
    const Input input = with_memory_spelled(shrinker, moves, PLAIN_ADDRESS * (index + 1) - (uint64_t)args[index]);
    if (differs(shrinker, &input)) {
      shrinker->best = input;
      return;
    }
  }
}

static void shrink_memory(Shrinker *shrinker) {
  const Input spelled = with_memory_spelled(shrinker, NULL, 0);
  if (!differs(shrinker, &spelled))
    return;
  shrinker->best = spelled;
  for (size_t i = spelled.memory.count; i-- > 0;) {
    uint8_t *byte = &spelled.memory.items[i].value;
    const uint8_t old = *byte;
    for (*byte = 0; *byte < old && !differs(shrinker, &spelled);)
      *byte = *byte ? old : 1;
  }
}

Input shrink_input(Trial *trial, const Input *input) {
  Shrinker shrinker = {trial, interpret_copy_input(trial->arena, &trial->model, input), .steps = 0};
  const Leaves params = trial->model.params;
  if (input->beats_every_choice) /* that is known of this input alone */
    return shrinker.best;
  for (size_t i = 0; i + 1 < params.count; i++)
    if (params.items[i].kind == LEAF_FLOAT && params.items[i + 1].kind == LEAF_FLOAT)
      shrink_pair(&shrinker, i, i + 1);
  for (bool shrunk = true; shrunk;) {
    shrunk = false;
    for (size_t i = 0; i < params.count; i++)
      if (params.items[i].kind != LEAF_POINTER)
        shrunk |= (params.items[i].kind == LEAF_FLOAT ? shrink_float : shrink_integer)(&shrinker, i, params.items[i]);
  }
  /* The memory of a long run is too much to spell out. */
  compare_input(trial, &shrinker.best);
  if (trial->machines[SIDE_HOST]->is_long || trial->machines[SIDE_DEVICE]->is_long)
    return shrinker.best;
  for (size_t i = 0; i < params.count; i++)
    if (params.items[i].kind == LEAF_POINTER)
      move_pointer(&shrinker, i);
  shrink_memory(&shrinker);
  return shrinker.best;
}
