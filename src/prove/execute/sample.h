/* Inputs that are likely to show a difference. The same claim always gets the same ones. */
#ifndef FOIBLE_PROVE_EXECUTE_SAMPLE_H
#define FOIBLE_PROVE_EXECUTE_SAMPLE_H

#include "prove/execute/interpret.h"

/* sample_with_length puts parameter `i` near i + 1 times this, or near an earlier one. */
enum { SAMPLE_BUFFERS_APART = 1 << 24 };

typedef struct {
  const Model *model;
  uint64_t state;
  BitsList integers; /* the constants of both sides */
  VEC(double) reals;
  Input input;
} Sampler;

Sampler sample_start(Arena *arena, const Model *model, uint64_t seed);
/* Valid until the next. */
const Input *sample_next(Sampler *sampler);
/* The same, but most integers are a little more than `length` or are small, and pointers have room for that. */
const Input *sample_with_length(Sampler *sampler, uint64_t length);
/* Bits with no structure, from the same stream. */
uint64_t sample_random(Sampler *sampler);

#endif
