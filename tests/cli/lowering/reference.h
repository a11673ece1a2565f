/* The body language's operations, written from the manual in plain C, and a driver for comparing with them.
 * Integers are computed on magnitudes in 128 bits, and shifts and counts a bit at a time. */
#include <math.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef __int128 i128;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;
typedef _Float16 f16;
typedef float f32;
typedef double f64;

extern u64 foible_exception;
static jmp_buf thrown;
static long compared, throws, mismatches;

#define WIDE(high, low) ((u128)(high) << 64 | (low))
#define MAGNITUDE(x) ((x) < 0 ? -(u128)(x) : (u128)(x))

#define INTEGER(T, BITS, SIGNED)                                                                                       \
  static const T max_##T = (T)(~(u128)0 >> (128 - BITS + SIGNED)), min_##T = (T) ~(~(u128)0 >> (128 - BITS + SIGNED)); \
  static T add_##T(T a, T b) { return (T)((u128)a + (u128)b); }                                                        \
  static T sub_##T(T a, T b) { return (T)((u128)a - (u128)b); }                                                        \
  static T mul_##T(T a, T b) { return (T)((u128)a * (u128)b); }                                                        \
  static T abs_##T(T a) { return (T)MAGNITUDE(a); }                                                                    \
  static T div_##T(T a, T b) {                                                                                         \
    if (!b)                                                                                                            \
      longjmp(thrown, 1);                                                                                              \
    const u128 quotient = MAGNITUDE(a) / MAGNITUDE(b);                                                                 \
    return (T)((a < 0) != (b < 0) ? -quotient : quotient);                                                             \
  }                                                                                                                    \
  static T rem_##T(T a, T b) { return sub_##T(a, mul_##T(div_##T(a, b), b)); }                                         \
  static T floordiv_##T(T a, T b) { return sub_##T(div_##T(a, b), rem_##T(a, b) && (a < 0) != (b < 0)); }              \
  static T mod_##T(T a, T b) { return sub_##T(a, mul_##T(floordiv_##T(a, b), b)); }                                    \
  static bool bit_##T(T a, int i) { return (u128)a >> i & 1; }                                                         \
  static T shift_##T(T a, bool left, u128 count, bool fill) {                                                          \
    u128 result = 0;                                                                                                   \
    for (int i = 0; i < BITS; i++) {                                                                                   \
      const int from = left ? i - (int)(count > 200 ? 200 : count) : i + (int)(count > 200 ? 200 : count);             \
      result |= (u128)(from < 0 ? 0 : from >= BITS ? fill && bit_##T(a, BITS - 1) : bit_##T(a, from)) << i;            \
    }                                                                                                                  \
    return (T)result;                                                                                                  \
  }                                                                                                                    \
  static T popcount_##T(T a) {                                                                                         \
    int count = 0;                                                                                                     \
    for (int i = 0; i < BITS; i++)                                                                                     \
      count += bit_##T(a, i);                                                                                          \
    return (T)count;                                                                                                   \
  }                                                                                                                    \
  static T zeros_##T(T a, bool leading) {                                                                              \
    int count = 0;                                                                                                     \
    while (count < BITS && !bit_##T(a, leading ? BITS - 1 - count : count))                                            \
      count++;                                                                                                         \
    return (T)count;                                                                                                   \
  }                                                                                                                    \
  static T minimum_##T(T a, T b) { return a < b ? a : b; }                                                             \
  static T maximum_##T(T a, T b) { return a > b ? a : b; }                                                             \
  static bool add_overflow_##T(T a, T b) { return b > 0 ? a > max_##T - b : a < min_##T - b; }                         \
  static bool sub_overflow_##T(T a, T b) { return b > 0 ? a < min_##T + b : a > max_##T + b; }                         \
  static bool mul_overflow_##T(T a, T b) {                                                                             \
    return b && MAGNITUDE(a) > ((a < 0) != (b < 0) ? MAGNITUDE(min_##T) : (u128)max_##T) / MAGNITUDE(b);               \
  }                                                                                                                    \
  static T saturate_##T(double x) {                                                                                    \
    return x != x ? 0 : x >= ldexp(1, BITS - SIGNED) ? max_##T : x <= (double)min_##T ? min_##T : (T)x;                \
  }                                                                                                                    \
  static bool same_##T(T a, T b) { return a == b; }

INTEGER(i8, 8, 1)
INTEGER(i16, 16, 1)
INTEGER(i32, 32, 1)
INTEGER(i64, 64, 1)
INTEGER(i128, 128, 1)
INTEGER(u8, 8, 0)
INTEGER(u16, 16, 0)
INTEGER(u32, 32, 0)
INTEGER(u64, 64, 0)
INTEGER(u128, 128, 0)

#define SHIFT(T, a, count, left, fill)                                                                                 \
  ({                                                                                                                   \
    const __auto_type n = (count);                                                                                     \
    shift_##T(a, (n < 0) != (left), MAGNITUDE(n), fill);                                                               \
  })

/* For f16 and f32, a double has enough bits that rounding its result again is rounding once. */
#define FLOAT(T, FMA)                                                                                                  \
  static T add_##T(T a, T b) { return (T)((double)a + (double)b); }                                                    \
  static T sub_##T(T a, T b) { return (T)((double)a - (double)b); }                                                    \
  static T mul_##T(T a, T b) { return (T)((double)a * (double)b); }                                                    \
  static T divide_##T(T a, T b) { return (T)((double)a / (double)b); }                                                 \
  static T abs_##T(T a) { return (T)fabs(a); }                                                                         \
  static T div_##T(T a, T b) { return (T)trunc(divide_##T(a, b)); }                                                    \
  static T floordiv_##T(T a, T b) { return (T)floor(divide_##T(a, b)); }                                               \
  static T rem_##T(T a, T b) { return (T)fmod(a, b); }                                                                 \
  static T mod_##T(T a, T b) {                                                                                         \
    const T rest = rem_##T(a, b);                                                                                      \
    return rest != 0 && (rest < 0) != (b < 0) ? add_##T(rest, b) : rest;                                               \
  }                                                                                                                    \
  static T fma_##T(T a, T b, T c) { return (T)(FMA); }                                                                 \
  static T minimum_##T(T a, T b) { return a != a || a < b || (a == b && signbit((double)a)) ? a : b; }                 \
  static T maximum_##T(T a, T b) { return -minimum_##T(-a, -b); }                                                      \
  static T minnum_##T(T a, T b) { return a != a ? b : b != b ? a : minimum_##T(a, b); }                                \
  static T maxnum_##T(T a, T b) { return -minnum_##T(-a, -b); }                                                        \
  static bool same_##T(T a, T b) { return (a != a && b != b) || memcmp(&a, &b, sizeof a) == 0; }

FLOAT(f16, (__float128)a *(__float128)b + (__float128)c)
FLOAT(f32, fmaf(a, b, c))
FLOAT(f64, fma(a, b, c))

#define BITCAST(To, From, x)                                                                                           \
  (((union {                                                                                                           \
     From from;                                                                                                        \
     To to;                                                                                                            \
   }){.from = (x)})                                                                                                    \
       .to)

#define EACH_INPUT(i, T) for (size_t i = 0; i < sizeof inputs_##T / sizeof(T); i++)

/* Runs both on every pair of boundary values, with a third that varies along with them. */
#define COMPARE(lowered, reference, R, A, B)                                                                           \
  EACH_INPUT(i, A) EACH_INPUT(j, A) {                                                                                  \
    const A a = inputs_##A[i], b = inputs_##A[j];                                                                      \
    const size_t k = (i * 7 + j * 3) % (sizeof inputs_##B / sizeof(B));                                                \
    foible_exception = 0;                                                                                              \
    const R got = lowered(a, b, inputs_##B[k]);                                                                        \
    bool agree = false;                                                                                                \
    if (setjmp(thrown))                                                                                                \
      agree = ++throws && foible_exception && got == 0;                                                                \
    else                                                                                                               \
      agree = same_##R(reference(a, b, inputs_##B[k]), got) && !foible_exception;                                      \
    compared++;                                                                                                        \
    if (!agree && mismatches++ < 10)                                                                                   \
      printf("%s differs at inputs %zu, %zu, %zu\n", #lowered, i + 1, j + 1, k + 1);                                   \
  }

/* Prints the bits of each result, for stock Lua to judge. */
#define PRINT(lowered, T)                                                                                              \
  EACH_INPUT(i, T) EACH_INPUT(j, T) {                                                                                  \
    foible_exception = 0;                                                                                              \
    const T got = lowered(inputs_##T[i], inputs_##T[j], inputs_##T[(i * 7 + j * 3) % (sizeof inputs_##T / 8)]);        \
    printf(foible_exception ? "throws\n" : got != got ? "nan\n" : "%016lx\n", BITCAST(u64, T, got));                   \
  }
