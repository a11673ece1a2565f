/* Kernels for the tests of `run`. What they declare, quirks.lua defines. */
#include <stdint.h>

void negative(void);
void too_large(void);
void wait_for_group(void);
uint32_t local_index(void);
uint64_t thread_index(void);

void twice(int64_t i, const int32_t *in, int32_t *out) {
  if (in[i] < 0)
    negative();
  out[i] = in[i] * 2;
}

/* Odd and even threads throw different things, so that a mix of two reports would show. */
void throw_from(int64_t i, int64_t first, int64_t last) {
  if (i >= first && i <= last)
    (i & 1 ? negative : too_large)();
}

void throw_once(int64_t i, int32_t *launches) {
  if (i == 2 && launches[0]++ % 2 == 0)
    negative();
}

void number(uint64_t *out) { out[thread_index()] = thread_index(); }

void throw_at(uint64_t thread) {
  if (thread_index() == thread)
    negative();
}

/* Each thread takes what its mirror image in the group wrote, twice over. */
void mirror(int64_t i, int32_t *cells, int32_t size) {
  const int64_t other = i - local_index() + (size - 1 - local_index());
  for (int round = 1; round <= 3; round++) {
    const int32_t seen = cells[other];
    wait_for_group();
    cells[i] = seen + round;
    wait_for_group();
  }
}

void throw_then_wait(int64_t i, int32_t *out) {
  if (i == 1)
    negative();
  wait_for_group();
  out[i] = 1;
}

void scalars(int64_t i, int8_t a, uint16_t b, _Bool c, float d, double e, double *out) { out[i] = a + b + c + d + e; }
void nothing(int64_t i, void *array) {}
void store(int64_t i, int32_t *out, int64_t at) { out[at] = 1; }
void divide(int64_t i, int32_t *cells) { cells[i] = 100 / cells[i]; }

void spin(int64_t i, volatile int32_t *flag) {
  while (!*flag)
    ;
}
