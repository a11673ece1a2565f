/* Runs the library's claims that are only tested, and its complex arithmetic, against this machine's libm and
 * compiler-rt. The inputs aim at the rare branches that random ones miss. Prints each difference, then a count. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 300000 };

float fmod_f32_f32(float x, float y);
double fmod_f64_f64(double x, double y);
float float_div_f32_f32(float x, float y);
float hypot_f32_f32(float x, float y);
float scaled_f32_i32(float x, int n);
double scaled_f64_i32(double x, int n);
void divide_u128(const uint64_t *in, uint64_t *out);
void complex_f32(const float *in, float *out);
void complex_f64(const double *in, double *out);

static uint64_t state = 1, compared, differences;

static uint64_t next(void) {
  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

/* With a random number of leading zeros, and often a run of equal bits at the end. */
static uint64_t ragged(void) {
  const uint64_t bits = next() >> next() % 64, run = UINT64_MAX >> next() % 64;
  return next() % 4 ? bits : next() % 2 ? bits | run : bits & ~run;
}

static double any_double(void) {
  static const double special[] = {0, 1, INFINITY, NAN, 0x1p-1074, 0x1p1023, 0x1p-149, 0x1p127};
  const int range = next() % 2 ? 150 : 1100;
  const double size =
      next() % 4 ? ldexp((double)ragged(), (int)(next() % (2 * range)) - range - 32) : special[next() % 8];
  return next() % 2 ? size : -size;
}

static void expect(const char *name, double wanted, double got, double x, double y) {
  compared++;
  if (isnan(wanted) ? isnan(got) : wanted == got && !signbit(wanted) == !signbit(got))
    return;
  if (differences++ < 20)
    printf("%s(%a, %a) is %a, not %a\n", name, x, y, got, wanted);
}

static void try_floats(float x, float y) {
  expect("fmodf", fmodf(x, y), fmod_f32_f32(x, y), x, y);
  expect("float_div", (float)trunc((double)x / y), float_div_f32_f32(x, y), x, y);
  const float length = isinf(x) || isinf(y) ? INFINITY : (float)sqrt((double)x * x + (double)y * y);
  expect("hypot", length, hypot_f32_f32(x, y), x, y);
}

/* x / y falls j / y short of one more than the midpoint of two floats: x * 2^(shift + k) + j = (odd * 2^k + 1) * y. */
static void try_near_tied_quotient(void) {
  const int k = 6 + (int)(next() % 10);
  const uint64_t j = 1 + next() % 3;
  const uint64_t y = ((next() % (1 << 23) | 1 << 23) >> k << k) + j;
  for (int shift = 24; shift <= 25 && y % 2; shift++) {
    uint64_t inverse = y;
    for (int i = 0; i < 5; i++)
      inverse *= 2 - y * inverse;
    const uint64_t odd = (-((y - j) >> k) * inverse & ((1 << shift) - 1)) | 1 << 24;
    try_floats(ldexpf((float)((odd * y + ((y - j) >> k)) >> shift), shift + k), (float)y);
  }
}

/* The root falls near the midpoint of x and the next float. */
static void try_near_tied_root(void) {
  const float x = (float)(next() % (1 << 23) | 1 << 23);
  const int scale = (int)(next() % 250) - 150;
  try_floats(ldexpf(x, scale), ldexpf((float)sqrt(x + 0.25), scale));
}

static void try_division(void) {
  const uint64_t in[] = {ragged(), next() % 4 ? ragged() : 0, ragged() | 2, next() % 2 ? ragged() : 0};
  uint64_t out[4];
  unsigned __int128 x[2], got[2];
  divide_u128(in, out);
  memcpy(x, in, sizeof in);
  memcpy(got, out, sizeof out);
  expect("divide_u128", 1, got[0] == x[0] / x[1] && got[1] == x[0] % x[1], (double)x[0], (double)x[1]);
}

#define TRY_COMPLEX(T, lowered)                                                                                        \
  do {                                                                                                                 \
    const T in[] = {(T)any_double(), (T)any_double(), (T)any_double(), (T)any_double()};                               \
    const _Complex T z = __builtin_complex(in[0], in[1]), w = __builtin_complex(in[2], in[3]);                         \
    const T wanted[] = {__real__(z * w), __imag__(z * w), __real__(z / w), __imag__(z / w)};                           \
    T out[4];                                                                                                          \
    lowered(in, out);                                                                                                  \
    for (int part = 0; part < 4; part++)                                                                               \
      expect(#lowered, wanted[part], out[part], in[0], in[2]);                                                         \
  } while (0)

int main(void) {
  for (int i = 0; i < ROUNDS; i++) {
    const double x = any_double(), y = next() % 2 ? any_double() : x * ldexp((double)ragged(), -60);
    expect("fmod", fmod(x, y), fmod_f64_f64(x, y), x, y);
    try_floats((float)x, (float)y);
    const int n = (int)(next() % 5000) - 2500;
    expect("ldexp", ldexp(x, n), scaled_f64_i32(x, n), x, n);
    expect("ldexpf", ldexpf((float)x, n / 6), scaled_f32_i32((float)x, n / 6), x, n);
    try_near_tied_quotient();
    try_near_tied_root();
    try_division();
    TRY_COMPLEX(float, complex_f32);
    TRY_COMPLEX(double, complex_f64);
  }
  printf("%" PRIu64 " differences in %" PRIu64 " comparisons\n", differences, compared);
  return differences != 0;
}
