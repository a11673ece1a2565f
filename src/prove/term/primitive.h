/* The primitives that all of LLVM's operations are reduced to. Each is a total function on bit patterns: poison,
 * undefined behaviour and free choices are spelled out around them, so no method has to know of those.
 *
 * Division by zero and long shifts are as in SMT-LIB. A float is its bits, and its width names its format. Which NaN
 * an arithmetic primitive gives is left open: the translation never looks at one. */
#ifndef FOIBLE_PROVE_TERM_PRIMITIVE_H
#define FOIBLE_PROVE_TERM_PRIMITIVE_H

#include "base/exact.h"

typedef Uint128 Bits;
enum { WIDEST = 128 };

/* The traits of a primitive. */
enum {
  PRIM_COMMUTES = 1 << 0, /* its first two operands may change places */
  PRIM_TEST = 1 << 1,     /* it gives a condition */
  PRIM_SUM = 1 << 2,
  PRIM_PRODUCT = 1 << 3,
  PRIM_UNSIGNED_DIVISION = 1 << 4,
  PRIM_SIGNED_DIVISION = 1 << 5,
  PRIM_OVERFLOW = 1 << 6, /* of a product */
  PRIM_SHIFT = 1 << 7,
  PRIM_POPULATION = 1 << 8,
  PRIM_ZERO_COUNT = 1 << 9,
  PRIM_FLOAT = 1 << 10,  /* it takes or gives one */
  PRIM_ROUNDS = 1 << 11, /* it computes a float from floats, and leaves open which NaN it gives */
  PRIM_BASIC = 1 << 12,  /* it is one of the five float operators */
  PRIM_FLOAT_SUM = 1 << 13,
  PRIM_FLOAT_PRODUCT = 1 << 14, /* or a quotient or a root, whose circuits are as large */
  PRIM_SCALED = 1 << 15,        /* only long_hand.h makes it, and only a SAT solver is given it */

  PRIM_DIVISION = PRIM_UNSIGNED_DIVISION | PRIM_SIGNED_DIVISION,
  PRIM_COUNT = PRIM_POPULATION | PRIM_ZERO_COUNT,
  PRIM_NONLINEAR = PRIM_PRODUCT | PRIM_DIVISION | PRIM_OVERFLOW | PRIM_FLOAT_PRODUCT
};

/* Name, operands, and traits. */
// clang-format off
#define PRIMITIVES(X) \
  X(CONSTANT, 0, 0) \
  X(VARIABLE, 0, 0) \
  X(ADD,      2, PRIM_SUM | PRIM_COMMUTES) \
  X(SUB,      2, PRIM_SUM) \
  X(MUL,      2, PRIM_PRODUCT | PRIM_COMMUTES) \
  X(UDIV,     2, PRIM_UNSIGNED_DIVISION) \
  X(UREM,     2, PRIM_UNSIGNED_DIVISION) \
  X(SDIV,     2, PRIM_SIGNED_DIVISION) \
  X(SREM,     2, PRIM_SIGNED_DIVISION) \
  X(NOT,      1, 0) \
  X(AND,      2, PRIM_COMMUTES) \
  X(OR,       2, PRIM_COMMUTES) \
  X(XOR,      2, PRIM_COMMUTES) \
  X(SHL,      2, PRIM_SHIFT) \
  X(LSHR,     2, PRIM_SHIFT) \
  X(ASHR,     2, PRIM_SHIFT) \
  X(EQ,       2, PRIM_TEST | PRIM_COMMUTES) \
  X(ULT,      2, PRIM_TEST) \
  X(SLT,      2, PRIM_TEST) \
  X(ITE,      3, 0) \
  X(EXTRACT,  1, 0) \
  X(ZEXT,     1, 0) \
  X(SEXT,     1, 0) \
  X(CONCAT,   2, 0) \
  X(CTPOP,    1, PRIM_POPULATION) \
  X(CTLZ,     1, PRIM_ZERO_COUNT) \
  X(CTTZ,     1, PRIM_ZERO_COUNT) \
  X(UMULO,    2, PRIM_OVERFLOW | PRIM_TEST | PRIM_COMMUTES) \
  X(SMULO,    2, PRIM_OVERFLOW | PRIM_TEST | PRIM_COMMUTES) \
  X(FNEG,     1, PRIM_FLOAT) \
  X(FABS,     1, PRIM_FLOAT) \
  X(FADD,     2, PRIM_FLOAT | PRIM_ROUNDS | PRIM_BASIC | PRIM_FLOAT_SUM | PRIM_COMMUTES) \
  X(FSUB,     2, PRIM_FLOAT | PRIM_ROUNDS | PRIM_BASIC | PRIM_FLOAT_SUM) \
  X(FMUL,     2, PRIM_FLOAT | PRIM_ROUNDS | PRIM_BASIC | PRIM_FLOAT_PRODUCT | PRIM_COMMUTES) \
  X(FDIV,     2, PRIM_FLOAT | PRIM_ROUNDS | PRIM_BASIC | PRIM_FLOAT_PRODUCT) \
  X(FREM,     2, PRIM_FLOAT | PRIM_ROUNDS | PRIM_BASIC) \
  X(FMA,      3, PRIM_FLOAT | PRIM_ROUNDS | PRIM_FLOAT_PRODUCT | PRIM_COMMUTES) \
  X(FSQRT,    1, PRIM_FLOAT | PRIM_ROUNDS | PRIM_FLOAT_PRODUCT) \
  X(FSCALE,   2, PRIM_FLOAT | PRIM_ROUNDS) \
  X(FROUND,   1, PRIM_FLOAT | PRIM_ROUNDS) \
  X(FCONVERT, 1, PRIM_FLOAT | PRIM_ROUNDS) \
  X(SITOFP,   1, PRIM_FLOAT) \
  X(UITOFP,   1, PRIM_FLOAT) \
  X(FTOSI,    1, PRIM_FLOAT) \
  X(FTOUI,    1, PRIM_FLOAT) \
  X(FEQ,      2, PRIM_FLOAT | PRIM_TEST | PRIM_COMMUTES) \
  X(FLT,      2, PRIM_FLOAT | PRIM_TEST) \
  X(FSAME,    2, PRIM_FLOAT | PRIM_TEST | PRIM_COMMUTES) \
  X(FISNAN,   1, PRIM_FLOAT | PRIM_TEST) \
  X(LIBM,     2, PRIM_FLOAT) \
  X(UREM_SCALED, 3, PRIM_SCALED)
// clang-format on

#define AS_ENUM(name, operands, traits) P_##name,
typedef enum { PRIMITIVES(AS_ENUM) } Prim;
#undef AS_ENUM

typedef enum { ROUND_EVEN, ROUND_AWAY, ROUND_UP, ROUND_DOWN, ROUND_ZERO } Rounding;

/* A function of this machine's maths library, or else an exact one. */
typedef struct {
  void (*address)(void);
  const ExactFunction *exact;
  ExactVectorForm vector; /* of that */
  enum { LIBM_X, LIBM_XY, LIBM_NX, LIBM_TO_LONG } shape;
  unsigned width; /* of its floats */
} LibmFunction;

/* FTOSI and FTOUI saturate, and give 0 for NaN. FSAME is equality of bits, with all NaNs as one.
 * FSCALE is ldexp, by a signed integer as wide as the float. UREM_SCALED is a * 2^b modulo c, in 64 bits, or 0. */
typedef struct {
  Prim op;
  unsigned width, from; /* of the result, and of the first operand */
  union {
    uint64_t detail; /* EXTRACT: the lowest bit; FROUND: a Rounding; VARIABLE: its number */
    const LibmFunction *libm;
  };
} Primitive;

unsigned prim_operands(Prim op);
/* Whether it has one of these traits. */
bool prim_is(Prim op, unsigned traits);
static inline bool prim_commutes(Prim op) { return prim_is(op, PRIM_COMMUTES); }
Bits prim_apply(const Primitive *prim, Bits a, Bits b, Bits c);

static inline Bits bits_mask(unsigned width) { return width >= WIDEST ? ~(Bits)0 : ((Bits)1 << width) - 1; }
static inline Bits bits_sign(unsigned width) { return bits_mask(width) ^ (bits_mask(width) >> 1); }
static inline Int128 bits_signed(Bits bits, unsigned width) {
  return (Int128)((bits ^ bits_sign(width)) - bits_sign(width));
}
/* The place of the highest one, counted from 1. */
static inline unsigned bits_length(Bits bits) {
  if (bits >> 64)
    return WIDEST - (unsigned)__builtin_clzll((uint64_t)(bits >> 64));
  return bits ? 64 - (unsigned)__builtin_clzll((uint64_t)bits) : 0;
}
static inline unsigned bits_trailing_zeros(Bits bits) { return bits_length(~bits & (bits - 1)); }

/* ---- real.c ----
 * A format is named by its width, and is laid out as IEEE 754 does. So that each has its own, bfloat gets a zero below
 * its last bit, and x86's format loses its explicit leading bit. Only 16, 32 and 64 are widths of primitives: an
 * operation on any other is made a circuit at once. */
enum { REAL_BRAIN = 17, REAL_EXTENDED = 79 };

static inline unsigned real_format(unsigned stored_width, bool is_brain) {
  return stored_width + is_brain - (stored_width == REAL_EXTENDED + 1);
}
static inline bool real_is_rare(unsigned width) { return width != 16 && width != 32 && width != 64; }
static inline unsigned real_fraction_bits(unsigned width) {
  if (width > 64)
    return width - 16;
  if (width == 16 || width == REAL_BRAIN)
    return width == 16 ? 10 : 8;
  return width == 32 ? 23 : 52;
}
static inline Bits real_infinity(unsigned width) {
  return bits_mask(width - 1) & ~bits_mask(real_fraction_bits(width));
}
static inline Bits real_nan(unsigned width) { return real_infinity(width) | bits_sign(real_fraction_bits(width)); }
static inline bool real_is_nan(Bits bits, unsigned width) {
  return (bits & bits_mask(width - 1)) > real_infinity(width);
}
/* These two round to nearest. */
double real_value(Bits bits, unsigned format);
Bits real_bits(double value, unsigned format);
/* A finite magnitude is digits * 2^exponent. The digits to be rounded have at most 127 bits. */
Bits real_digits(Bits bits, unsigned format, int *exponent);
Bits real_round(Bits digits, long exponent, unsigned format);
/* From and to the bits in memory. An encoding that x86 refuses is a NaN. */
Bits real_from_stored(Bits stored, unsigned format);
Bits real_to_stored(Bits bits, unsigned format);

#endif
