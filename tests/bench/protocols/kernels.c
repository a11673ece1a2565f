/* Kernels whose checks never fail. FAIL is a throw, a return or a trap. */
#include <stdint.h>

void out_of_bounds(void);
void overflowed(void);

/* One check, and little else. */
void gather(int64_t i, const int32_t *in, int32_t *out, int32_t length) {
  const uint32_t at = (uint32_t)in[i] + (uint32_t)i;
  if (at >= (uint32_t)length)
    FAIL(out_of_bounds);
  out[i] = in[at];
}

/* Two checks in code that a CPU can vectorise. */
void scale(int64_t i, const int32_t *in, int32_t *out, int32_t length) {
  if (i >= length)
    FAIL(out_of_bounds);
  if (in[i] > INT32_MAX / 3)
    FAIL(overflowed);
  out[i] = in[i] * 3;
}

/* Checks inside a loop. */
void window(int64_t i, const int32_t *in, int32_t *out, int32_t length) {
  int32_t sum = 0;
  for (uint32_t k = 0; k < 16u + (uint32_t)in[i]; k++) {
    const uint32_t at = (uint32_t)i ^ k;
    if (at >= (uint32_t)length)
      FAIL(out_of_bounds);
    if (__builtin_add_overflow(sum, in[at], &sum))
      FAIL(overflowed);
  }
  out[i] = sum;
}
