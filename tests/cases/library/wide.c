/* Each kind of operation on 128-bit integers. With WITH_MAIN, a program that prints a digest of their results. */
#include <stdint.h>
#include <stdio.h>

typedef __int128 Signed;
typedef unsigned __int128 Unsigned;

void wide(uint64_t i, Signed *numbers, float *real);

#ifdef WITH_MAIN
int main(void) {
  Unsigned state = 1, digest = 0;
  for (int i = 0; i < 20000; i++) {
    Signed numbers[2];
    for (int j = 0; j < 2; j++) {
      state = state * ((Unsigned)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645) + 1;
      numbers[j] = (Signed)state >> (state >> 70) % 127;
    }
    float real = (float)(numbers[0] >> 2);
    if (numbers[1] != 0 && numbers[1] != -1)
      wide(0, numbers, &real);
    digest = digest * 31 + (Unsigned)numbers[0] + (Unsigned)(Signed)(real / 4);
  }
  printf("%016lx%016lx\n", (uint64_t)(digest >> 64), (uint64_t)digest);
}
#else
static Unsigned pick(Signed x, Unsigned y) {
  switch (x) {
  case 0:
    return y;
  case -1:
    return y * 3;
  case (Signed)1 << 100:
    return ~y;
  default:
    return 2;
  }
}

void wide(uint64_t i, Signed *numbers, float *real) {
  const Signed x = numbers[i], y = numbers[i + 1];
  const Unsigned u = (Unsigned)x, v = (Unsigned)y;
  Signed product = 0, sum = 0;
  Unsigned r = __builtin_mul_overflow(x, y, &product) ? (Unsigned)(x / y) : (Unsigned)product;
  r += __builtin_add_overflow(x, y, &sum) ? (Unsigned)(x % y) : (Unsigned)sum;
  Unsigned unsigned_product = 0;
  r += __builtin_mul_overflow(u, v, &unsigned_product) ? 1 : unsigned_product;
  r += u / 10 + u % v + (Unsigned)(x % y) + (x < 0 ? -u : u) + (Unsigned)(x > y ? x : y) + (u < v ? u : v);
  r += (Unsigned)(__builtin_clzg(u, 128) + __builtin_ctzg(v, 128) + __builtin_popcountg(u) + (x > y) - (x < y));
  r ^= (u << (v & 127) | u >> (-v & 127)) + (Unsigned)__builtin_elementwise_add_sat(x, y);
  r ^= __builtin_elementwise_bitreverse(u) + __builtin_elementwise_sub_sat(u, v) + pick(x, v);
  numbers[i] = (Signed)(r + (Unsigned)(Signed)real[i]);
  real[i] = (float)x + (float)(v >> 1);
}
#endif
