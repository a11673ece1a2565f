/* What the two judges share. Each is one program with two jobs: with no argument it writes the kernel's inputs to
 * `in.bin`, and with a file of the kernel's results, as bits in decimal, it prints the worst error of each function. */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The error of a result that is wrong in kind: in being NaN, say, or in the sign of a zero. */
enum { WRONG = 1000000 };

/* From 0 up to 1, and the same on every run. */
static double draw(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (double)(state >> 11) * 0x1p-53;
}

static double either_sign(double x) { return draw() < 0.5 ? -x : x; }

/* Of either sign, with an exponent from `least` up to `most`. */
static double draw_sized(int least, int most) {
  const int exponent = least + (int)(draw() * (most - least));
  return either_sign(ldexp(1 + draw(), exponent));
}

/* How many floats lie between the two, or WRONG. */
static double distance(Real wanted, Real got) {
  if (isnan(wanted) || isnan(got))
    return isnan(wanted) && isnan(got) ? 0 : WRONG;
  if (signbit(wanted) != signbit(got))
    return WRONG;
  Word a, b;
  memcpy(&a, &wanted, sizeof a);
  memcpy(&b, &got, sizeof b);
  return fmin((double)(a > b ? a - b : b - a), WRONG);
}

static int write_inputs(const void *inputs, size_t size, size_t count) {
  FILE *file = fopen("in.bin", "wb");
  printf("%zu\n", count);
  return !file || fwrite(inputs, size, count, file) != count || fclose(file);
}

static int read_results(const char *path, Real *results, size_t count) {
  FILE *file = fopen(path, "r");
  if (!file)
    return 1;
  size_t done = 0;
  for (long long value; done < count && fscanf(file, "%lld", &value) == 1; done++)
    memcpy(&results[done], &(Word){(Word)value}, sizeof(Word));
  return fclose(file) || done != count;
}
