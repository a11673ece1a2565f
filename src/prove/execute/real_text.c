#include "prove/execute/real_text.h"

#include <math.h>
#include <mpfr.h>

enum { READ_DIGITS = 120, WORD = 64, MOST_DECIMALS = 40 };

/* The number is cut off after more digits than any format has, and one more digit says whether that lost anything. */
Bits real_text_read(const char *text, char **end, unsigned format) {
  MPFR_DECL_INIT(value, READ_DIGITS);
  const bool is_cut = mpfr_strtofr(value, text, end, 0, MPFR_RNDZ) != 0;
  if (!mpfr_regular_p(value))
    return real_bits(mpfr_get_d(value, MPFR_RNDN), format);
  const Bits sign = mpfr_signbit(value) ? bits_sign(format) : 0;
  const long exponent = mpfr_get_exp(value) - READ_DIGITS;
  mpfr_abs(value, value, MPFR_RNDN);
  mpfr_set_exp(value, READ_DIGITS - WORD);
  const unsigned long high = mpfr_get_ui(value, MPFR_RNDZ);
  mpfr_frac(value, value, MPFR_RNDN);
  mpfr_mul_2ui(value, value, WORD, MPFR_RNDN);
  const Bits digits = (Bits)high << WORD | mpfr_get_ui(value, MPFR_RNDZ);
  return sign | real_round(digits << 1 | is_cut, exponent - 1, format);
}

/* The digits of a finite magnitude; `*exponent` is the power of ten of the first. */
static const char *shortest(Arena *arena, Bits size, unsigned format, long *exponent) {
  MPFR_DECL_INIT(value, WIDEST);
  int power = 0;
  const Bits digits = real_digits(size, format, &power);
  mpfr_set_ui_2exp(value, (unsigned long)(digits >> WORD), WORD, MPFR_RNDN);
  mpfr_add_ui(value, value, (unsigned long)digits, MPFR_RNDN);
  mpfr_mul_2si(value, value, power, MPFR_RNDN);
  char *decimals = arena_alloc(arena, MOST_DECIMALS + 2, 1);
  for (size_t count = 1; count <= MOST_DECIMALS; count++) {
    mpfr_exp_t point = 0;
    mpfr_get_str(decimals, &point, 10, count, value, MPFR_RNDN);
    *exponent = size ? point - 1 : 0;
    if (real_text_read(arena_printf(arena, "0.%se%ld", decimals, (long)point), NULL, format) == size)
      break;
  }
  return decimals;
}

const char *real_text_write(Arena *arena, Bits bits, unsigned format) {
  static const char ZEROS[] = "000000000000000";
  const char *sign = bits & bits_sign(format) ? "-" : "";
  const Bits size = bits & bits_mask(format - 1);
  if (size >= real_infinity(format))
    return real_is_nan(bits, format) ? "nan" : arena_printf(arena, "%sinf", sign);
  long exponent = 0;
  const char *digits = shortest(arena, size, format, &exponent);
  const int count = (int)strlen(digits), whole = (int)exponent + 1;
  if (exponent < -5 || exponent > 15)
    return arena_printf(arena, "%s%c%s%se%+03ld", sign, *digits, count > 1 ? "." : "", digits + 1, exponent);
  if (whole <= 0)
    return arena_printf(arena, "%s0.%.*s%s", sign, -whole, ZEROS, digits);
  if (whole < count)
    return arena_printf(arena, "%s%.*s.%s", sign, whole, digits, digits + whole);
  if (format > WORD)
    return arena_printf(arena, "%s%s%.*s.0", sign, digits, whole - count, ZEROS);
  /* A narrow format's whole number is given as it is, rather than as its first digits and zeros. */
  return arena_printf(arena, "%s%.0f.0", sign, fabs(real_value(bits, format)));
}
