/* Kernels in which many threads meet. crowd_test.lua says what each must give. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

void group_barrier(void);

/* A thread writes a letter, swaps its number into a box, and reads the letter of the thread whose number was there. It
 * has just read the letters beside that one, so only the order of the swap keeps it from seeing a stale cache. */
void hand_over(long thread, int rounds, int *letters, int *boxes, int *counts) {
  int lost = 0, read = 0;
  for (int round = 0; round < rounds; round++) {
    const int own = (int)thread * rounds + round + 1;
    letters[own] = own;
    const int other = __atomic_exchange_n(&boxes[(thread + round) % 61], own, __ATOMIC_ACQ_REL);
    lost += letters[other] != other;
    read += other != 0;
  }
  __atomic_fetch_add(&counts[0], lost, __ATOMIC_RELAXED);
  __atomic_fetch_add(&counts[1], read, __ATOMIC_RELAXED);
}

typedef struct {
  uint8_t bytes[2];
  uint16_t half_word;
  float sum, tiny_sum, most;
} Cells;

void contend(long thread, Cells *cells) {
  __atomic_fetch_add(&cells->bytes[thread & 1], thread < 200, __ATOMIC_RELAXED);
  __atomic_fetch_sub(&cells->half_word, 3, __ATOMIC_SEQ_CST);
  __atomic_fetch_add(&cells->sum, 1.0F, __ATOMIC_SEQ_CST);
  __atomic_fetch_add(&cells->tiny_sum, 0x1p-149F, __ATOMIC_RELAXED);
  __atomic_fetch_max(&cells->most, (float)thread, __ATOMIC_RELAXED);
}

/* Each group of 128 sums its terms by halves. A thread that finds a negative one throws, and adds nothing more. */
void sum_by_halves(long thread, int *terms, int *sums) {
  for (int offset = 64; offset; offset /= 2) {
    if (thread % 128 < offset) {
      assert(terms[thread + offset] >= 0);
      terms[thread] += terms[thread + offset];
    }
    group_barrier();
  }
  if (thread % 128 == 0)
    sums[thread / 128] = terms[thread];
}

static uint64_t next(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (*state ^ *state >> 31) * 0x9e3779b97f4a7c15U;
}

/* Often with few digits, or with an exponent near 0 or near either end, where the rare cases are. */
static double draw(uint64_t *state) {
  const uint64_t way = next(state) >> 32, digits = next(state) >> 12 << way % 2 * (way >> 8) % 53;
  const uint64_t exponents[] = {way >> 16, 992 + (way >> 16) % 64, (way >> 16) % 60, 2047 - (way >> 16) % 4};
  const uint64_t bits = way >> 31 << 63 | exponents[way / 2 % 4] % 2048 << 52 | digits << 12 >> 12;
  double drawn = 0;
  memcpy(&drawn, &bits, sizeof drawn);
  return drawn;
}

void compute(long thread, int rounds, uint64_t *hashes) {
  uint64_t state = (uint64_t)thread, hash = 0;
  for (int round = 0; round < rounds; round++) {
    const double x = draw(&state), y = draw(&state), z = draw(&state);
    const double results[] = {x + y,
                              x * y,
                              x / y,
                              __builtin_sqrt(x),
                              __builtin_fma(x, y, z),
                              __builtin_rint(x),
                              (float)x,
                              (double)(int64_t)state,
                              x < y,
                              __builtin_fabs(x) < 0x1p62 ? (double)(int64_t)x : 0};
    for (unsigned i = 0; i < sizeof results / sizeof *results; i++) {
      uint64_t bits = 1;
      if (!__builtin_isnan(results[i]))
        memcpy(&bits, &results[i], sizeof bits);
      hash = (hash ^ bits ^ hash >> 29) * 0x9e3779b97f4a7c15U;
    }
  }
  __atomic_fetch_xor(&hashes[thread % 64], hash, __ATOMIC_RELAXED);
}
