/* Claims as a back end's author would write them. NAME_src is the host and NAME_tgt the device; each pair is consistent
 * unless its name starts with `wrong`. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;
typedef int32_t i32;
typedef int64_t i64;
typedef __int128 i128;

_Noreturn void fail(void);

#define B(T, x) __builtin_bit_cast(T, x)

static u64 high(u64 a, u64 b) { return (u128)a * b >> 64; }
static i64 signed_high(i64 a, i64 b) { return (i128)a * b >> 64; }
static u64 recursive_power(u64 x, u32 n) { return !n ? 1 : (n & 1 ? x : 1) * recursive_power(x * x, n / 2); }

i32 sdiv7_32_src(i32 x) { return x / 7; }
i32 sdiv7_32_tgt(i32 x) {
  i32 q = (u32)((i64)x * (i32)0x92492493 >> 32) + x;
  return (q >> 2) + ((u32)q >> 31);
}

u64 wrong_udiv7_short_src(u64 x) { return x / 7; }
u64 wrong_udiv7_short_tgt(u64 x) { return high(x, 0x2492492492492493); }

bool divisible3_src(u64 x) { return x % 3 == 0; }
bool divisible3_tgt(u64 x) { return x * 0xaaaaaaaaaaaaaaab <= 0x5555555555555555; }

u128 div128by10_src(u128 x) { return x / 10; }
u128 div128by10_tgt(u128 x) {
  u64 h = x >> 64, l = x, qh = h / 10, r = h % 10, a = r << 32 | l >> 32, qa = a / 10, b = (a % 10) << 32 | (u32)l;
  return (u128)qh << 64 | qa << 32 | b / 10;
}

u64 cdiv_wide_src(u64 a, u64 b) {
  if (!b)
    fail();
  return a / b + (a % b != 0);
}
u64 cdiv_wide_tgt(u64 a, u64 b) {
  if (!b)
    fail();
  return ((u128)a + b - 1) / b;
}

u64 urem_loop64_src(u64 a, u64 b) { return a % b; }
u64 urem_loop64_tgt(u64 a, u64 b) {
  u64 r = 0;
  for (int i = 0; i < 64; i++) {
    u64 c = r >> 63;
    r = r << 1 | a >> 63;
    a <<= 1;
    if (c || r >= b)
      r -= b;
  }
  return r;
}

i64 smulhi_hd_src(i64 u, i64 v) { return signed_high(u, v); }
i64 smulhi_hd_tgt(i64 u, i64 v) {
  u64 u0 = (u32)u, v0 = (u32)v;
  i64 u1 = u >> 32, v1 = v >> 32;
  u64 w0 = u0 * v0;
  i64 t = u1 * v0 + (w0 >> 32), w1 = (u32)t, w2 = t >> 32;
  w1 = u0 * v1 + w1;
  return u1 * v1 + w2 + (w1 >> 32);
}

int pop_kern64_src(u64 a) { return __builtin_popcountll(a); }
int pop_kern64_tgt(u64 a) {
  int n = 0;
  while (a) {
    a &= a - 1;
    n++;
  }
  return n;
}

int parity_src(u64 x) { return __builtin_parityll(x); }
int parity_tgt(u64 x) {
  x ^= x >> 32;
  x ^= x >> 16;
  x ^= x >> 8;
  x ^= x >> 4;
  return 0x6996 >> (x & 15) & 1;
}

u32 pow_lr_src(u32 x, u32 n) {
  u32 r = 1;
  for (; n; n >>= 1) {
    if (n & 1)
      r *= x;
    x *= x;
  }
  return r;
}
u32 pow_lr_tgt(u32 x, u32 n) {
  u32 r = 1;
  for (int i = 31; i >= 0; i--) {
    r *= r;
    if (n >> i & 1)
      r *= x;
  }
  return r;
}

u64 addmod_src(u64 a, u64 b, u64 m) {
  if (a >= m || b >= m)
    fail();
  return ((u128)a + b) % m;
}
u64 addmod_tgt(u64 a, u64 b, u64 m) {
  if (a >= m || b >= m)
    fail();
  return a >= m - b ? a - (m - b) : a + b;
}

u32 wrong_needle_hash_src(u64 a) { return 1; }
u32 wrong_needle_hash_tgt(u64 a) {
  a ^= a >> 33;
  a *= 0xff51afd7ed558ccd;
  a ^= a >> 33;
  a *= 0xc4ceb9fe1a85ec53;
  a ^= a >> 33;
  return a != 0x123456789abcdef;
}

u64 pow_rec_src(u64 x, u32 n) { return recursive_power(x, n); }
u64 pow_rec_tgt(u64 x, u32 n) {
  u64 r = 1;
  for (; n; n >>= 1) {
    if (n & 1)
      r *= x;
    x *= x;
  }
  return r;
}

double round_diff_src(double x) { return round(x); }
double round_diff_tgt(double x) {
  double t = trunc(x);
  return fabs(x - t) >= .5 ? t + copysign(1, x) : t;
}

float fmod1_f32_src(float x) { return fmodf(x, 1); }
float fmod1_f32_tgt(float x) { return copysignf(x - truncf(x), x); }

double wrong_round_half_src(double x) { return round(x); }
double wrong_round_half_tgt(double x) {
  return fabs(x) < .5 || fabs(x) >= 0x1p53 ? copysign(trunc(x), x) : trunc(x + copysign(.5, x));
}

double u2d_halves_src(u64 x) { return x; }
double u2d_halves_tgt(u64 x) { return (double)(u32)(x >> 32) * 0x1p32 + (double)(u32)x; }

double s2d_halves_src(i64 x) { return x; }
double s2d_halves_tgt(i64 x) { return fma((double)(i32)(x >> 32), 0x1p32, (double)(u32)x); }

float wrong_u2f_double_src(u64 x) { return x; }
float wrong_u2f_double_tgt(u64 x) { return (double)x; }

i64 d2i_exact_src(double x) {
  if (!(x >= -0x1p63 && x < 0x1p63 && trunc(x) == x))
    fail();
  return x;
}
i64 d2i_exact_tgt(double x) {
  if (!(x >= -0x1p63 && x < 0x1p63))
    fail();
  i64 n = x;
  if (n != x)
    fail();
  return n;
}

double mul2_src(double x) { return x * 2; }
double mul2_tgt(double x) { return x + x; }

double fma_add_src(double x, double y) { return x + y; }
double fma_add_tgt(double x, double y) { return fma(x, 1, y); }

double mul_exact_src(float x, float y, double z) { return fma(x, y, z); }
double mul_exact_tgt(float x, float y, double z) { return (double)x * y + z; }

double flmod_src(double x, double y) {
  double r = fmod(x, y);
  return r == 0 ? copysign(r, y) : (r > 0) != (y > 0) ? r + y : r;
}
double flmod_tgt(double x, double y) {
  double r = copysign(fmod(fabs(x), fabs(y)), x);
  if (r == 0)
    return copysign(0, y);
  return signbit(x) != signbit(y) ? y + r : r;
}

int ilogb64_src(double x) {
  if (x == 0 || !isfinite(x))
    fail();
  return ilogb(x);
}
int ilogb64_tgt(double x) {
  u64 u = B(u64, x) << 1;
  int e = u >> 53;
  if (!u || e == 2047)
    fail();
  return e ? e - 1023 : -1012 - __builtin_clzll(u);
}

double nextup_src(double x) { return nextafter(x, INFINITY); }
double nextup_tgt(double x) {
  if (!(x < INFINITY))
    return x;
  if (x == 0)
    return 0x1p-1074;
  return B(double, B(u64, x) + (x > 0 ? 1 : -1));
}

float fpow64_src(float x, u64 n) {
  float r = 1;
  for (; n; n >>= 1) {
    if (n & 1)
      r *= x;
    x *= x;
  }
  return r;
}
float fpow64_tgt(float x, u64 n) {
  float r = n & 1 ? x : 1;
  while (n >>= 1) {
    x *= x;
    if (n & 1)
      r *= x;
  }
  return r;
}

float cmul_comm_src(float a, float b, float c, float d) { return a * c - b * d; }
float cmul_comm_tgt(float a, float b, float c, float d) { return c * a + (-d) * b; }

double trunc_fmod_src(double x) { return trunc(x); }
double trunc_fmod_tgt(double x) { return isinf(x) ? x : copysign(x - fmod(x, 1), x); }
