/* Structured sampling: boundaries, powers of two and their neighbours, runs of ones, short decimals, the constants of
 * both sides, and arguments made from one another. */
#include "prove/execute/sample.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CONSTANTS = 512, FIRST_ADDRESS = 0x10000, GLOBALS_APART_BITS = 32 };

uint64_t sample_random(Sampler *sampler) { return interpret_mix(sampler->state += 0x9e3779b97f4a7c15U); }
static unsigned below(Sampler *sampler, size_t limit) {
  return (unsigned)(((sample_random(sampler) >> 32) * limit) >> 32);
}
static Bits noise(Sampler *sampler) { return (Bits)sample_random(sampler) << 64 | sample_random(sampler); }
static Bits nudge(Sampler *sampler) { return (Bits)below(sampler, 3) - 1; }

static void collect(Arena *arena, Sampler *sampler, const Flow *flow) {
  EACH (info, flow->registers) {
    if (!info->is_constant || info->value < 3 || sampler->integers.count >= MOST_CONSTANTS)
      continue;
    PUSH(arena, sampler->integers, (Bits)bits_signed(info->value, info->width));
    if ((info->width == 16 || info->width == 32 || info->width == 64) && info->value >> real_fraction_bits(info->width))
      PUSH(arena, sampler->reals, real_value(info->value, info->width));
  }
}

Sampler sample_start(Arena *arena, const Model *model, uint64_t seed) {
  Sampler sampler = {model, interpret_mix(seed), .input = {.args = NEW_ARRAY(arena, Bits, model->params.count)}};
  for (size_t i = 0; i < model->params.count; i++)
    sampler.input.args[i] = model->params.items[i].global ? (Bits)(i + 1) << GLOBALS_APART_BITS : 0;
  PUSH(arena, sampler.integers, 10);
  PUSH(arena, sampler.reals, 1);
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (model->flows[side])
      collect(arena, &sampler, model->flows[side]);
  return sampler;
}

static Bits run_of_ones(Sampler *sampler, unsigned width) {
  const Bits one_end = bits_mask(below(sampler, width + 1));
  return one_end ^ bits_mask(below(sampler, width + 1));
}

static Bits some_integer(Sampler *sampler, unsigned width) {
  const Bits sign = below(sampler, 4) ? 1 : ~(Bits)0;
  switch (below(sampler, 10)) {
  case 0:
    return nudge(sampler);
  case 1:
    return bits_sign(width) + nudge(sampler);
  case 2:
    return sign * below(sampler, below(sampler, 2) ? 9 : 140);
  case 3:
    return sign * (((Bits)1 << below(sampler, width)) + nudge(sampler));
  case 4:
    return run_of_ones(sampler, width) ^ (sign == 1 ? 0 : sign);
  case 5:
    return sign * sampler->integers.items[below(sampler, sampler->integers.count)] + nudge(sampler);
  case 6:
    return width < 16 ? noise(sampler)
                      : some_integer(sampler, width / 2) << (width / 2) |
                            (some_integer(sampler, width / 2) & bits_mask(width / 2));
  case 7:
    return sign * (noise(sampler) & bits_mask(1 + below(sampler, width)));
  default:
    return noise(sampler);
  }
}

static Bits some_magnitude(Sampler *sampler, unsigned width) {
  const unsigned fraction = real_fraction_bits(width);
  const Bits infinity = real_infinity(width);
  const Bits edges[] = {0,
                        0,
                        1,
                        bits_mask(fraction),
                        (Bits)1 << fraction,
                        real_bits(1, width),
                        infinity - 1,
                        infinity,
                        real_nan(width),
                        infinity + 1};
  switch (below(sampler, 9)) {
  case 0:
  case 1:
    return edges[below(sampler, COUNT(edges))];
  case 2:
    return real_bits(below(sampler, 24) / 2.0, width) + (below(sampler, 2) ? nudge(sampler) : 0);
  case 3:
    return real_bits(below(sampler, 100) / (below(sampler, 2) ? 10.0 : 1.0), width);
  case 4:
    return real_bits(ldexp(1, (int)below(sampler, below(sampler, 2) ? 70 : 134) - 4), width) + nudge(sampler);
  case 5:
    return real_bits(sampler->reals.items[below(sampler, sampler->reals.count)], width) + nudge(sampler);
  case 6:
    return (noise(sampler) & infinity) | (some_integer(sampler, fraction) & bits_mask(fraction));
  case 7:
    return real_bits(ldexp((double)sample_random(sampler), (int)below(sampler, 40) - 76), width);
  default:
    return noise(sampler);
  }
}

static Bits some_float(Sampler *sampler, Leaf leaf) {
  const unsigned format = leaf_format(leaf);
  Bits bits = real_to_stored(some_magnitude(sampler, format) & bits_mask(format), format);
  if (format == REAL_EXTENDED && !below(sampler, 32)) /* a leading bit that does not go with the exponent */
    bits ^= (Bits)1 << real_fraction_bits(format);
  return bits ^ (below(sampler, 3) ? 0 : bits_sign(leaf.width));
}

/* A value that stands in a simple relation to another of its type. */
static Bits related(Sampler *sampler, Leaf leaf, Bits other) {
  const int factor = below(sampler, 2) ? (int)below(sampler, 2) * 2 - 1 : (int)below(sampler, 21) - 10;
  const Bits change = below(sampler, 2) ? nudge(sampler) : 0;
  if (leaf.kind == LEAF_POINTER)
    return other + (Bits)(below(sampler, 2) ? 0 : factor * (below(sampler, 2) ? 4 : 8));
  if (leaf.kind == LEAF_FLOAT) {
    const unsigned format = leaf_format(leaf);
    const double value = real_value(real_from_stored(other, format), format);
    /* A double holds too little of a wider float. */
    if (leaf.width > 64 && abs(factor) == 1)
      return (other ^ (factor < 0 ? bits_sign(leaf.width) : 0)) + change;
    return real_to_stored(real_bits(below(sampler, 2) ? value * factor : value / factor, format), format) + change;
  }
  return (other && !below(sampler, 4) ? bits_mask(leaf.width - below(sampler, 2)) / other : other * (Bits)factor) +
         change;
}

const Input *sample_next(Sampler *sampler) {
  const Leaves params = sampler->model->params;
  Bits *args = sampler->input.args;
  for (size_t i = 0; i < params.count && !params.items[i].global; i++) {
    const Leaf leaf = params.items[i];
    const size_t other = below(sampler, i);
    if (leaf.kind == LEAF_POINTER && params.items[params.count - 1].global && !below(sampler, 4))
      args[i] = related(sampler, leaf, args[i + 1 + below(sampler, params.count - i - 1)]);
    else if (i && params.items[other].kind == leaf.kind && params.items[other].width == leaf.width &&
             !below(sampler, 4))
      args[i] = related(sampler, leaf, args[other]);
    else if (leaf.kind == LEAF_POINTER)
      args[i] = below(sampler, 32) ? FIRST_ADDRESS * (i + 1) : 0;
    else if (leaf.kind == LEAF_FLOAT)
      args[i] = some_float(sampler, leaf);
    else
      args[i] = some_integer(sampler, leaf.width);
    args[i] &= bits_mask(leaf.kind == LEAF_POINTER ? ADDRESS_BITS : leaf.width);
  }
  sampler->input.seed = sample_random(sampler);
  return &sampler->input;
}

/* Mostly apart and aligned; else some bytes off, or over the other. */
static Bits some_buffer(Sampler *sampler, size_t index, const Bits *other) {
  const Bits start = other && !below(sampler, 4) ? *other : SAMPLE_BUFFERS_APART * (index + 1);
  const Bits offset = (Bits)((int)below(sampler, 19) - 9) << below(sampler, 4);
  return (start + (start % SAMPLE_BUFFERS_APART || start != SAMPLE_BUFFERS_APART * (index + 1) || !below(sampler, 4)
                       ? offset
                       : 0)) &
         bits_mask(ADDRESS_BITS);
}

const Input *sample_with_length(Sampler *sampler, uint64_t length) {
  const Leaves params = sampler->model->params;
  Bits *args = sample_next(sampler)->args;
  const Bits *pointer = NULL;
  for (size_t i = 0; i < params.count && !params.items[i].global; i++) {
    const Leaf leaf = params.items[i];
    if (leaf.kind == LEAF_POINTER) {
      args[i] = some_buffer(sampler, i, pointer);
      pointer = &args[i];
    } else if (leaf.kind == LEAF_INTEGER && below(sampler, 4)) {
      args[i] = (below(sampler, 3) ? length + below(sampler, 8) : below(sampler, 4)) & bits_mask(leaf.width);
    }
  }
  return &sampler->input;
}
