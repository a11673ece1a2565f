/* Each kernel maps in[i] to out[i], or ends the program. */
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL(name) void name(int64_t i, const int32_t *in, int32_t *out)
#define NOINLINE __attribute__((noinline))

NOINLINE static uint32_t collatz(uint32_t x, int depth) {
  assert(depth < 20);
  return x <= 1 ? 0 : 1 + 2 * collatz(x % 2 ? 3 * x + 1 : x / 2, depth + 1);
}
KERNEL(host_recursion) { out[i] = (int32_t)collatz((uint32_t)in[i] & 63, 0); }

NOINLINE static void step(int32_t *sum, int32_t by) {
  if (__builtin_add_overflow(*sum, by, sum))
    __builtin_trap();
}
KERNEL(loop_of_calls) {
  int32_t sum = 0;
  for (int k = 0; k < (in[i] & 7); k++)
    step(&sum, in[i]);
  out[i] = sum;
}

static void die(const char *why, int32_t x) {
  fprintf(stderr, "fatal: %s %d\n", why, x);
  exit(3);
}
KERNEL(message_then_exit) {
  char text[32];
  if (in[i] % 5 == 0) {
    snprintf(text, sizeof text, "%d is a multiple of five", in[i]);
    die(text, in[i]);
  }
  out[i] = in[i] % 5;
}

static const int32_t squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
KERNEL(tables) {
  int32_t cubes[8];
  for (int k = 0; k < 8; k++)
    cubes[k] = k * squares[k] + in[i] % 3;
  switch (in[i] & 15) {
  case 1: out[i] = 17; break;
  case 2: out[i] = 4; break;
  case 3: out[i] = -9; break;
  case 4: out[i] = 33; break;
  case 5: abort();
  default: out[i] = cubes[in[i] & 7] + squares[in[i] >> 3 & 7];
  }
}

KERNEL(generic_pointers) {
  int32_t local[2] = {in[i] / 2, 7};
  const int32_t *const choices[] = {&local[0], &in[i], &squares[3], &local[1]};
  out[i] = *choices[in[i] & 3];
}

KERNEL(wide_division) {
  const __int128 x = ((__int128)in[i] * 0x123456789abcdefLL) * 0x7654321 + 5;
  const __int128 y = (__int128)((unsigned __int128)(in[i] % 11) << (in[i] & 63)) * 1000003;
  assert(y != 0);
  const unsigned __int128 mix = (unsigned __int128)(x / y) * 31 + (unsigned __int128)(x % y) +
                                (unsigned __int128)x / (unsigned __int128)y + (unsigned __int128)x % (unsigned __int128)y;
  out[i] = (int32_t)(mix ^ mix >> 32 ^ mix >> 64 ^ (unsigned __int128)((__int128)mix >> (in[i] & 127)));
}

KERNEL(float_remainder) {
  const float x = (float)in[i] * 1e20f + 0.25f, rest = fmodf(x, 0.7f + (float)(in[i] & 3));
  memcpy(&out[i], &rest, sizeof rest);
}

typedef struct {
  uint8_t r, g, b;
} Color;
NOINLINE static Color rotate(Color c) {
  assert(c.r != 9);
  return (Color){c.g, (uint8_t)(c.b + 200), (uint8_t)(c.r ^ 0x80)};
}
KERNEL(small_struct) {
  const Color c = rotate(rotate((Color){(uint8_t)in[i], (uint8_t)(in[i] >> 8), 77}));
  out[i] = c.r << 16 | c.g << 8 | c.b;
}

typedef struct {
  char tag;
  __int128 wide;
  int32_t rest[5];
} Padded;
static const Padded padded[] = {{1, 2, {3, 4, 5, 6, 7}}, {8, 9, {10, 11, 12, 13, 14}}};
KERNEL(layout_with_padding) {
  const Padded *p = &padded[in[i] & 1];
  int32_t raw;
  memcpy(&raw, (const char *)padded + 4 * (in[i] & 31), sizeof raw);
  out[i] = p->rest[(uint32_t)in[i] % 5] + (int32_t)p->wide + ((in[i] & 12) == 8 ? raw : p->tag);
}

typedef struct {
  int64_t parts[5];
} Large;
NOINLINE static int64_t spend(Large copy, int32_t which) {
  copy.parts[which & 3] += 100;
  assert(copy.parts[0] != 103);
  return copy.parts[0] + copy.parts[2];
}
KERNEL(struct_by_value) {
  const Large large = {{in[i] % 5, 1, 2, 3, 4}};
  out[i] = (int32_t)(spend(large, in[i]) + spend(large, 2));
}

KERNEL(vector_loops) {
  uint8_t bytes[64];
  uint32_t sum = 0;
  int any = 0;
  for (int k = 0; k < 64; k++)
    bytes[k] = (uint8_t)((uint32_t)in[i] * (uint32_t)k);
  for (int k = 0; k < 32 + (in[i] & 31); k++) {
    sum += bytes[k];
    any |= bytes[k] == 0x55;
  }
  if (memcmp(bytes, bytes + 32, (size_t)(in[i] & 15) + 1) == 0)
    abort();
  out[i] = (int32_t)sum * 2 + any;
}

KERNEL(bit_tricks) {
  const uint32_t x = (uint32_t)in[i];
  uint64_t product, triangle = 0;
  const int overflows = __builtin_mul_overflow((uint64_t)x << 20, (uint64_t)x, &product);
  for (uint32_t k = 0; k < (x & 1023); k++)
    triangle += (uint64_t)k * k;
  out[i] = (int32_t)(__builtin_bswap32(x) + __builtin_rotateleft32(x, x) + (uint32_t)__builtin_popcount(x) +
                     (x > 9 ? x - 9 : 0) + (uint32_t)overflows + (uint32_t)(product >> 20) + (uint32_t)triangle +
                     __builtin_bitreverse32(x) + (uint32_t)((in[i] > 3) - (in[i] < 3)));
}

static int32_t twice(int32_t x) {
  assert(x % 3);
  return x / 2;
}
static int32_t negate(int32_t x) { return ~x; }
static int32_t (*const operations[])(int32_t) = {twice, negate};
KERNEL(function_pointers) { out[i] = operations[in[i] & 1](in[i]) / 2; }

NOINLINE static void complain(int32_t *flag, const char *text, int32_t x) {
  fputs(text, stderr);
  *flag = 55;
  assert(x != 7);
}
KERNEL(helper_that_prints) {
  char text[16];
  if (in[i] > 30) {
    fprintf(stderr, "%p\n", (void *)out);
    out[i] = in[i] - 1;
    exit(1);
  }
  if (in[i] > 4) {
    snprintf(text, sizeof text, "%d", in[i]);
    complain(&out[i], text, in[i]);
    abort();
  }
  out[i] = in[i];
}

static const struct {
  const char *name;
  int32_t scale;
} units[] = {{"mm", 1}, {"inch", 25}, {"metre", 1000}};
KERNEL(string_table) {
  const char *name = units[(uint32_t)in[i] % 3].name;
  if (in[i] > 30) {
    fprintf(stderr, "%d is over %d\n", in[i], 30);
    abort();
  }
  out[i] = (int32_t)strlen(name) + 10 * (strcmp(name, "inch") > 0) + (strchr(name, 'e') ? 100 : name[1]);
}

KERNEL(overlapping_moves) {
  int32_t values[6] = {1, 2, 3, 4, 5, 6};
  values[in[i] & 3] = 9;
  memmove(values, values + 1, 5 * sizeof *values);
  memmove(values + 2, values, 4 * sizeof *values);
  out[i] = values[(uint32_t)in[i] % 6] * 100 + values[in[i] >> 1 & 3] * 10 + values[5];
}

typedef struct {
  float x, y, z;
} Point;
NOINLINE static Point turn(Point p) {
  assert(p.x != 4);
  return (Point){p.y * p.z, p.z - p.x, p.x * p.y};
}
KERNEL(struct_of_floats) {
  const Point p = turn((Point){(float)(in[i] % 9), (float)(in[i] % 5), 3});
  out[i] = (int32_t)(p.x + 10 * p.y + 100 * p.z);
}

KERNEL(pointer_of_three_spaces) {
  int32_t local[3] = {1, 2, 0}, sum = 0;
  local[in[i] & 1] = 7;
  const int32_t *first = in[i] & 1 ? local : in[i] & 2 ? &squares[2] : &in[i];
  for (const int32_t *p = first; p < first + (in[i] & 3 ? 2 : 1); p++)
    sum += *p / 2;
  *(in[i] & 4 ? &local[2] : &out[i]) = 5;
  out[i] += sum + local[in[i] & 2];
}
