/* Floats of every format as bits, and their conversion to and from this machine's. */
#include "prove/term/primitive.h"

#include <math.h>

enum { EXTENDED_FRACTION = 63 };

static int bias_of(unsigned format) { return (int)bits_mask(format - real_fraction_bits(format) - 2); }

Bits real_from_stored(Bits stored, unsigned format) {
  if (format != REAL_EXTENDED)
    return format == REAL_BRAIN ? stored << 1 : stored;
  const Bits upper = stored >> 64, field = upper & bits_mask(15);
  const bool leads = stored >> EXTENDED_FRACTION & 1;
  if (field && !leads)
    return real_nan(format) | upper >> 15 << (format - 1);
  return (upper | (!field && leads)) << EXTENDED_FRACTION | (stored & bits_mask(EXTENDED_FRACTION));
}

Bits real_to_stored(Bits bits, unsigned format) {
  if (format != REAL_EXTENDED)
    return format == REAL_BRAIN ? bits >> 1 : bits;
  const Bits leads = (bits & real_infinity(format)) != 0;
  return (bits >> EXTENDED_FRACTION << 1 | leads) << EXTENDED_FRACTION | (bits & bits_mask(EXTENDED_FRACTION));
}

Bits real_digits(Bits bits, unsigned format, int *exponent) {
  const unsigned fraction = real_fraction_bits(format);
  const int field = (int)((bits & real_infinity(format)) >> fraction);
  *exponent = (field ? field : 1) - bias_of(format) - (int)fraction;
  return (bits & bits_mask(fraction)) | (Bits)(field != 0) << fraction;
}

Bits real_round(Bits digits, long exponent, unsigned format) {
  const unsigned spare = format == REAL_BRAIN, fraction = real_fraction_bits(format) - spare;
  const long top = exponent + bits_length(digits) - 1 + bias_of(format), field = top < 1 ? 1 : top;
  const long dropped = field - bias_of(format) - fraction - exponent;
  if (!digits || dropped >= WIDEST)
    return 0;
  if (field > 2L * bias_of(format))
    return real_infinity(format);
  const Bits kept = dropped > 0 ? digits >> dropped : digits << -dropped;
  const Bits lost = dropped > 0 ? digits & bits_mask((unsigned)dropped) : 0;
  const bool is_up = lost && lost + (kept & 1) > bits_sign((unsigned)dropped);
  /* The leading 1 and any carry of rounding add to the exponent. */
  return (((Bits)(field - 1) << fraction) + kept + is_up) << spare;
}

double real_value(Bits bits, unsigned format) {
  const union {
    uint32_t bits;
    float value;
  } single = {(uint32_t)bits};
  const union {
    uint64_t bits;
    double value;
  } wide = {(uint64_t)bits};
  if (format == 32 || format == 64)
    return format == 32 ? single.value : wide.value;
  int exponent = 0;
  const double digits = (double)real_digits(bits, format, &exponent);
  double size = ldexp(digits, exponent);
  if ((bits & real_infinity(format)) == real_infinity(format))
    size = real_is_nan(bits, format) ? NAN : INFINITY;
  return bits & bits_sign(format) ? -size : size;
}

Bits real_bits(double value, unsigned format) {
  if (isnan(value))
    return real_nan(format);
  const union {
    float value;
    uint32_t bits;
  } single = {(float)value};
  const union {
    double value;
    uint64_t bits;
  } wide = {value};
  if (format == 32 || format == 64)
    return format == 32 ? single.bits : wide.bits;
  int exponent = 0;
  const Bits digits = real_digits(wide.bits, 64, &exponent);
  const Bits size = isinf(value) ? real_infinity(format) : real_round(digits, exponent, format);
  return signbit(value) ? size | bits_sign(format) : size;
}
