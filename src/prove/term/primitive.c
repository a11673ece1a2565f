/* What each primitive computes. Floats are computed in double and rounded once more, which changes nothing for the
 * basic operations: double has more than twice the digits of float. */
#include "prove/term/primitive.h"

#include <math.h>

#define AS_ROW(name, operands, traits) {operands, traits},
static const struct {
  unsigned operands;
  unsigned traits;
} SHAPES[] = {PRIMITIVES(AS_ROW)};

unsigned prim_operands(Prim op) { return SHAPES[op].operands; }
bool prim_is(Prim op, unsigned traits) { return SHAPES[op].traits & traits; }

static Bits saturate(double value, unsigned width, bool is_signed) {
  const double limit = ldexp(1, (int)width - is_signed);
  if (isnan(value))
    return 0;
  if (value >= limit)
    return bits_mask(width - is_signed);
  if (!is_signed)
    return value <= 0 ? 0 : (Bits)value;
  return value <= -limit ? bits_sign(width) : (Bits)(Int128)value & bits_mask(width);
}

#define CALL_LIBM(T)                                                                                                   \
  switch (libm->shape) {                                                                                               \
  case LIBM_X:                                                                                                         \
    return real_bits(((T (*)(T))libm->address)((T)x), libm->width);                                                    \
  case LIBM_XY:                                                                                                        \
    return real_bits(((T (*)(T, T))libm->address)((T)x, (T)y), libm->width);                                           \
  case LIBM_NX:                                                                                                        \
    return real_bits(((T (*)(int, T))libm->address)((int)a, (T)y), libm->width);                                       \
  default:                                                                                                             \
    return (uint64_t)((long (*)(T))libm->address)((T)x);                                                               \
  }

/* A signalling NaN is made quiet first, since all NaNs count as one. */
static Bits call_libm(const LibmFunction *libm, Bits a, Bits b) {
  const double x = real_is_nan(a, libm->width) ? NAN : real_value(a, libm->width);
  const double y = real_is_nan(b, libm->width) ? NAN : real_value(b, libm->width);
  if (libm->exact)
    return real_bits(exact_evaluate(libm->exact, libm->width, x, y), libm->width);
  if (libm->width == 32)
    CALL_LIBM(float)
  CALL_LIBM(double)
}

static Bits apply_to_floats(const Primitive *prim, Bits a, Bits b, Bits c) {
  static double (*const ROUNDERS[])(double) = {nearbyint, round, ceil, floor, trunc};
  const unsigned width = prim->width;
  const double x = real_value(a, prim->from);
  const double y = real_value(b, prim->from);
  switch (prim->op) {
  case P_FADD:
    return real_bits(x + y, width);
  case P_FSUB:
    return real_bits(x - y, width);
  case P_FMUL:
    return real_bits(x * y, width);
  case P_FDIV:
    return real_bits(x / y, width);
  case P_FREM:
    return real_bits(fmod(x, y), width);
  case P_FMA: /* rounding twice is wrong for float; for half, double is exact wherever a tie is near */
    return real_bits(width == 32 ? fmaf((float)x, (float)y, (float)real_value(c, 32)) : fma(x, y, real_value(c, width)),
                     width);
  case P_FSQRT:
    return real_bits(sqrt(x), width);
  case P_FSCALE:
    return real_bits(scalbln(x, (long)bits_signed(b, width)), width);
  case P_FROUND:
    return real_bits(ROUNDERS[prim->detail](x), width);
  case P_FCONVERT:
    return real_bits(x, width);
  case P_FTOSI:
  case P_FTOUI:
    return saturate(x, width, prim->op == P_FTOSI);
  case P_FEQ:
    return x == y;
  case P_FLT:
    return x < y;
  case P_FSAME:
    return a == b || (isnan(x) && isnan(y));
  default:
    return isnan(x) != 0;
  }
}

static Bits magnitude(Bits bits, unsigned width) { return bits & bits_sign(width) ? -bits & bits_mask(width) : bits; }

static Bits divide_signed(Prim op, Bits a, Bits b, unsigned width) {
  const Bits x = magnitude(a, width);
  const Bits y = magnitude(b, width);
  if (op == P_SREM) {
    const Bits rest = y ? x % y : x;
    return a & bits_sign(width) ? -rest : rest;
  }
  const Bits quotient = y ? x / y : ~(Bits)0;
  return (a ^ b) & bits_sign(width) ? -quotient : quotient;
}

static bool product_exceeds(Bits a, Bits b, Bits most) {
  if (bits_length(a) + bits_length(b) <= WIDEST)
    return a * b > most;
  return a > most / b;
}

static Bits scaled_remainder(Bits number, Bits doublings, Bits divisor) {
  for (Bits factor = 2; doublings; doublings >>= 1, factor = factor * factor % divisor)
    number = doublings & 1 ? number * factor % divisor : number;
  return number % divisor;
}

static Bits apply_unmasked(const Primitive *prim, Bits a, Bits b, Bits c) {
  const unsigned from = prim->from;
  switch (prim->op) {
  case P_ADD:
    return a + b;
  case P_SUB:
    return a - b;
  case P_MUL:
    return a * b;
  case P_UDIV:
    return b ? a / b : ~(Bits)0;
  case P_UREM:
    return b ? a % b : a;
  case P_SDIV:
  case P_SREM:
    return divide_signed(prim->op, a, b, from);
  case P_NOT:
    return ~a;
  case P_AND:
    return a & b;
  case P_OR:
    return a | b;
  case P_XOR:
    return a ^ b;
  case P_SHL:
    return b < from ? a << b : 0;
  case P_LSHR:
    return b < from ? a >> b : 0;
  case P_ASHR:
    return (Bits)(bits_signed(a, from) >> (b < from ? b : from - 1));
  case P_EQ:
    return a == b;
  case P_ULT:
    return a < b;
  case P_SLT:
    return bits_signed(a, from) < bits_signed(b, from);
  case P_ITE:
    return a ? b : c;
  case P_EXTRACT:
    return a >> prim->detail;
  case P_ZEXT:
    return a;
  case P_SEXT:
    return (Bits)bits_signed(a, from);
  case P_CONCAT:
    return a << (prim->width - from) | b;
  case P_CTPOP:
    return (unsigned)(__builtin_popcountll((uint64_t)a) + __builtin_popcountll((uint64_t)(a >> 64)));
  case P_CTLZ:
    return from - bits_length(a);
  case P_CTTZ:
    return a ? bits_trailing_zeros(a) : from;
  case P_UMULO:
    return product_exceeds(a, b, bits_mask(from));
  case P_SMULO:
    return product_exceeds(magnitude(a, from), magnitude(b, from), bits_sign(from) - !((a ^ b) & bits_sign(from)));
  case P_FNEG:
    return a ^ bits_sign(from);
  case P_FABS:
    return a & ~bits_sign(from);
  case P_SITOFP:
    return real_bits(prim->width == 32 ? (float)bits_signed(a, from) : (double)bits_signed(a, from), prim->width);
  case P_UITOFP:
    return real_bits(prim->width == 32 ? (float)a : (double)a, prim->width);
  case P_UREM_SCALED:
    return c ? scaled_remainder(a, b, c) : 0;
  case P_LIBM:
    return call_libm(prim->libm, a, b);
  default:
    return apply_to_floats(prim, a, b, c);
  }
}

Bits prim_apply(const Primitive *prim, Bits a, Bits b, Bits c) {
  return apply_unmasked(prim, a, b, c) & bits_mask(prim->width);
}
