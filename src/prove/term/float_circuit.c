/* Floats as integer circuits. They are much smaller than a solver's own, fold where an operand is constant, and can
 * be tested against the processor on millions of inputs. A finite float is taken apart as a sign, a biased exponent
 * and digits whose top bit has that exponent; `pack` rounds such parts, of any length, to a format.
 *
 * A circuit gives exactly what its primitive does, but for which NaN. Where an operation is left as a function, all
 * that is said of it is true of the real one, so a question can only gain solutions. */
#include "prove/term/float_parts.h"
#include "prove/term/long_hand.h"

Parts parts_unpack(Term *x) {
  Term *normal = term_nonzero(field_of(x));
  Term *field = term_resize(field_of(x), exponent_bits(term_width(x)), false);
  return (Parts){sign_of(x), term_or(field, term_resize(term_not(normal), term_width(field), false)),
                 term_concat(normal, fraction_of(x))};
}

static Parts pick(Term *condition, Parts a, Parts b) {
  return (Parts){term_ite(condition, a.sign, b.sign), term_ite(condition, a.exponent, b.exponent),
                 term_ite(condition, a.digits, b.digits)};
}

/* Shifts the first one to the top, but not past bit `mark` from it: a subnormal stops there. `mark` may be NULL. */
Parts parts_normalise(Parts parts, Term *mark) {
  const unsigned width = term_width(parts.digits);
  Term *probe = parts.digits;
  if (mark)
    probe = term_or(probe, term_op(P_LSHR, term_like(probe, bits_sign(width)), term_resize(mark, width, false)));
  Term *count = NULL;
  for (unsigned step = 1U << (bits_length(width - 1) - 1); step; step /= 2) {
    Term *empty = term_equals(term_extract(probe, width - step, step), 0);
    probe = term_ite(empty, widened(term_extract(probe, 0, width - step), width), probe);
    parts.digits = term_ite(empty, widened(term_extract(parts.digits, 0, width - step), width), parts.digits);
    count = count ? term_concat(count, empty) : empty;
  }
  parts.exponent = term_sub(parts.exponent, term_resize(count, term_width(parts.exponent), false));
  return parts;
}

/* What is shifted out sticks to the lowest bit. */
static Term *shift_down(Term *digits, Term *count) {
  const unsigned width = term_width(digits);
  const unsigned stages = bits_length(width - 1);
  Term *lost = term_bool(digits->owner, false);
  for (unsigned stage = 0; stage <= stages; stage++) {
    const unsigned step = stage < stages ? 1U << stage : width;
    Term *shifts = term_nonzero(term_extract(count, stage, stage < stages ? 1 : term_width(count) - stage));
    lost = term_or(lost, term_and(shifts, term_nonzero(term_extract(digits, 0, step))));
    digits = term_ite(shifts, term_op(P_LSHR, digits, term_like(digits, step)), digits);
  }
  return term_or(digits, term_resize(lost, width, false));
}

Parts parts_denormalise(Parts parts) {
  Term *one = term_like(parts.exponent, 1);
  Term *tiny = term_slt(parts.exponent, one);
  Term *count = term_sub(one, parts.exponent);
  /* Two kinds of shifter this wide are slow to compare, so this one is made as software's are. */
  Term *digits = term_width(parts.digits) == WIDEST
                     ? term_ite(tiny, wide_shift_down(parts.digits, count), parts.digits)
                     : shift_down(parts.digits, term_ite(tiny, count, term_like(one, 0)));
  return (Parts){parts.sign, term_ite(tiny, one, parts.exponent), digits};
}

/* The digits are normal, or the exponent is 1, or they are zero. */
Term *parts_pack(Parts parts, unsigned width) {
  const unsigned spare = width == REAL_BRAIN, kept = precision(width) - spare;
  Term *digits = widened(parts.digits, kept + 2);
  const unsigned dropped = term_width(digits) - kept;
  /* To nearest, ties to even. The carry of adding it runs on into the exponent, and from there to infinity. */
  Term *up = term_and(term_extract(digits, dropped - 1, 1),
                      term_or(term_extract(digits, dropped, 1), term_nonzero(term_extract(digits, 0, dropped - 1))));
  Term *field = term_extract(parts.exponent, 0, width - precision(width));
  Term *size =
      term_concat(term_ite(sign_of(digits), field, term_like(field, 0)), term_extract(digits, dropped, kept - 1));
  Term *overflows = term_and(sign_of(digits), term_slt(term_like(parts.exponent, 2 * bias(width)), parts.exponent));
  size = widened(term_add(size, term_resize(up, term_width(size), false)), width - 1);
  return term_concat(parts.sign, term_ite(overflows, term_like(size, real_infinity(width)), size));
}

static Term *unless_special(Term *finite, Term *nan, Term *infinite, Term *sign) {
  const unsigned width = term_width(finite);
  return term_ite(nan, term_like(finite, real_nan(width)),
                  term_ite(infinite, signed_constant(sign, width, real_infinity(width)), finite));
}

/* Not yet normalised. */
static Parts add(Parts a, Parts b, Term *b_is_larger) {
  const Parts large = pick(b_is_larger, b, a);
  const Parts small = pick(b_is_larger, a, b);
  const unsigned width = term_width(a.digits) + GUARD_BITS;
  Term *x = term_resize(widened(large.digits, width), width + 1, false);
  Term *y =
      term_resize(shift_down(widened(small.digits, width), term_sub(large.exponent, small.exponent)), width + 1, false);
  /* Three bits are enough, with the last sticky: a difference that loses more than one digit had nothing shifted
   * out. */
  Term *subtracts = term_xor(a.sign, b.sign);
  Term *sum = term_add(term_add(x, term_ite(subtracts, term_not(y), y)), term_resize(subtracts, width + 1, false));
  return (Parts){term_ite(term_equals(sum, 0), term_and(a.sign, b.sign), large.sign), term_plus(large.exponent, 1),
                 sum};
}

Term *circuit_sum(Term *x, Term *y, bool normalises) {
  Parts in[] = {parts_unpack(x), parts_unpack(y)};
  for (size_t i = 0; normalises && i < COUNT(in); i++)
    in[i] = parts_normalise(in[i], NULL);
  Parts parts = add(in[0], in[1], term_ult(size_of(x), size_of(y)));
  parts = normalises ? parts_denormalise(parts_normalise(parts, NULL))
                     : parts_normalise(parts, term_plus(parts.exponent, ~(Bits)0));
  Term *clash = term_and(term_and(is_infinite(x), is_infinite(y)), term_xor(sign_of(x), sign_of(y)));
  Term *finite = parts_pack(parts, term_width(x));
  if (normalises)
    finite = term_ite(is_zero(y), term_ite(is_zero(x), term_and(x, y), x), term_ite(is_zero(x), y, finite));
  return unless_special(finite, term_or(clash, term_or(is_nan(x), is_nan(y))), term_or(is_special(x), is_special(y)),
                        term_ite(is_special(x), sign_of(x), sign_of(y)));
}

static Parts multiply(Term *x, Term *y) {
  if (real_is_rare(term_width(x)))
    return wide_product(x, y);
  const Parts a = parts_unpack(x);
  const Parts b = parts_unpack(y);
  const unsigned width = 2 * term_width(a.digits);
  return parts_normalise(
      (Parts){term_xor(a.sign, b.sign), term_plus(term_add(a.exponent, b.exponent), 1 - bias(term_width(x))),
              term_op(P_MUL, term_resize(a.digits, width, false), term_resize(b.digits, width, false))},
      NULL);
}

static Term *product_is_nan(Term *x, Term *y) {
  return term_or(term_or(is_nan(x), is_nan(y)),
                 term_or(term_and(is_special(x), is_zero(y)), term_and(is_zero(x), is_special(y))));
}

/* Where the top digit is 0, the next is 1, or all are 0. */
Parts parts_normalise_once(Parts parts) {
  Term *doubled = term_op(P_SHL, parts.digits, term_like(parts.digits, 1));
  return pick(sign_of(parts.digits), parts, (Parts){parts.sign, term_plus(parts.exponent, ~(Bits)0), doubled});
}

Term *circuit_product(Term *x, Term *y, Parts parts) {
  return unless_special(parts_pack(parts_denormalise(parts), term_width(x)), product_is_nan(x, y),
                        term_or(is_special(x), is_special(y)), parts.sign);
}

/* All that rounding needs of normal digits. */
static Parts shortened(Parts parts, unsigned width) {
  if (term_width(parts.digits) == word_bits(width)) /* as software has them */
    return parts;
  const unsigned kept = precision(width) + GUARD_BITS - 1, dropped = term_width(parts.digits) - kept;
  parts.digits =
      term_concat(term_extract(parts.digits, dropped, kept), term_nonzero(term_extract(parts.digits, 0, dropped)));
  return parts;
}

Parts circuit_fused_sum(Parts product, Term *z, Term **gap) {
  Parts in[] = {product, parts_normalise(parts_unpack(z), NULL)};
  in[1].digits = widened(in[1].digits, term_width(in[0].digits));
  for (size_t i = 0; i < 2; i++)
    in[i].exponent = term_ite(sign_of(in[i].digits), in[i].exponent, term_like(in[i].exponent, (Bits)NO_EXPONENT));
  *gap = term_sub(in[0].exponent, in[1].exponent);
  return add(in[0], in[1],
             term_ite(term_eq(in[0].exponent, in[1].exponent), term_ult(in[0].digits, in[1].digits),
                      term_slt(in[0].exponent, in[1].exponent)));
}

Term *circuit_fused(Term *x, Term *y, Term *z, Parts sum) {
  Term *sign = term_xor(sign_of(x), sign_of(y));
  Term *endless = term_or(is_special(x), is_special(y));
  Term *clash = term_and(term_and(endless, is_special(z)), term_xor(sign, sign_of(z)));
  return unless_special(parts_pack(parts_denormalise(shortened(sum, term_width(x))), term_width(x)),
                        term_or(clash, term_or(product_is_nan(x, y), is_nan(z))), term_or(endless, is_special(z)),
                        term_ite(endless, sign, sign_of(z)));
}

Term *circuit_fused_in_pairs(Term *x, Term *y, Term *z) {
  Term *adds_zero = term_unless(term_or(is_zero(x), is_zero(y)), term_or(is_special(x), is_special(y)));
  Term *zero = signed_constant(term_and(term_xor(sign_of(x), sign_of(y)), sign_of(z)), term_width(z), 0);
  return term_ite(adds_zero, term_ite(is_zero(z), zero, z), circuit_fused(x, y, z, wide_fused_sum(x, y, z)));
}

static Term *quotient_digits(Term *a, Term *b, unsigned length, LongHand *division) {
  Term *dividend = widened(a, term_width(a) + length - 1);
  Term *divisor = term_resize(b, term_width(dividend), false);
  *division = (LongHand){dividend, divisor};
  return term_concat(term_extract(term_op(P_UDIV, dividend, divisor), 0, length),
                     term_nonzero(term_op(P_UREM, dividend, divisor)));
}

Term *circuit_quotient(Term *x, Term *y, unsigned length, LongHand *division) {
  const unsigned width = term_width(x);
  const Parts a = parts_normalise(parts_unpack(x), NULL);
  const Parts b = parts_normalise(parts_unpack(y), NULL);
  Term *digits = width > 64 ? wide_quotient_digits(a.digits, b.digits, length)
                            : quotient_digits(a.digits, b.digits, length, division);
  const Parts parts = parts_normalise_once(
      (Parts){term_xor(a.sign, b.sign), term_plus(term_sub(a.exponent, b.exponent), bias(width)), digits});
  Term *nan = term_or(term_or(is_nan(x), is_nan(y)),
                      term_or(term_and(is_zero(x), is_zero(y)), term_and(is_special(x), is_special(y))));
  return unless_special(
      term_ite(is_special(y), signed_constant(parts.sign, width, 0), parts_pack(parts_denormalise(parts), width)), nan,
      term_or(is_special(x), is_zero(y)), parts.sign);
}

static Term *root_digits(Term *operand, unsigned length, LongHand *root) {
  *root = (LongHand){operand, NULL};
  const Digit last = long_hand_digits(operand->owner->arena, *root).items[0];
  return term_concat(term_extract(last.digits, 0, length), term_nonzero(last.rest));
}

Term *circuit_root(Term *x, unsigned length, LongHand *root) {
  const unsigned width = term_width(x);
  const Parts a = parts_normalise(parts_unpack(x), NULL);
  Term *twice = term_plus(a.exponent, bias(width));
  Term *wide = widened(a.digits, width > 64 ? precision(width) + 1 : 2 * length);
  wide = term_ite(term_extract(twice, 0, 1), wide, term_op(P_LSHR, wide, term_like(wide, 1)));
  const Parts parts = {a.sign, term_op(P_ASHR, twice, term_like(twice, 1)),
                       width > 64 ? wide_root_digits(wide, length) : root_digits(wide, length, root)};
  return term_ite(is_zero(x), x,
                  unless_special(parts_pack(parts, width), term_or(is_nan(x), a.sign), is_special(x), a.sign));
}

static Term *scaled(Term *x, Term *count) {
  Parts parts = parts_normalise(parts_unpack(x), NULL);
  Term *far =
      term_ite(sign_of(count), term_like(parts.exponent, (Bits)NO_EXPONENT), term_like(parts.exponent, -NO_EXPONENT));
  parts.exponent = term_add(parts.exponent, term_ite(term_below(term_plus(count, -NO_EXPONENT), -2 * NO_EXPONENT),
                                                     term_extract(count, 0, EXPONENT_BITS), far));
  parts.digits = widened(parts.digits, term_width(parts.digits) + GUARD_BITS);
  return term_ite(is_special(x), x, parts_pack(parts_denormalise(parts), term_width(x)));
}

static Term *converted(Term *x, unsigned width) {
  const unsigned from = term_width(x);
  if (width > from && bias(width) == bias(from)) /* and a subnormal stays one */
    return widened(x, width);
  Parts parts = width > from ? parts_normalise(parts_unpack(x), NULL) : parts_unpack(x);
  Term *exponent = term_resize(parts.exponent, exponent_bits(width > from ? width : from), true);
  parts.exponent = term_plus(exponent, bias(width) - bias(from));
  parts.digits = widened(parts.digits, precision(width) + GUARD_BITS);
  return unless_special(parts_pack(width > from ? parts : parts_denormalise(parts), width), is_nan(x), is_special(x),
                        parts.sign);
}

static Term *from_integer(Term *n, unsigned width, bool is_signed) {
  Term *sign = is_signed ? sign_of(n) : term_bool(n->owner, false);
  Term *size = term_ite(sign, term_sub(term_like(n, 0), n), n);
  return parts_pack(
      parts_normalise((Parts){sign, term_constant(n->owner, exponent_bits(width), bias(width) + term_width(n) - 1),
                              widened(size, 2)},
                      NULL),
      width);
}

static Term *to_integer(Term *x, unsigned width, bool is_signed) {
  const Parts parts = parts_unpack(x);
  const unsigned least = term_width(parts.digits) > 64 ? WIDEST : 64, room = width > least ? width : least;
  Term *power = term_plus(parts.exponent, -bias(term_width(x)));
  Term *count = term_resize(term_sub(term_like(power, room - 1), power), room, false);
  Term *size = term_extract(term_op(P_LSHR, widened(parts.digits, room), count), 0, width);
  Term *too_large = term_or(is_special(x), term_not(term_slt(power, term_like(power, width - is_signed))));
  Term *above = term_ite(too_large, term_like(size, bits_mask(width - is_signed)), size);
  Term *below = is_signed ? term_ite(too_large, term_like(size, bits_sign(width)), term_sub(term_like(size, 0), size))
                          : term_like(size, 0);
  return term_ite(is_nan(x), term_like(size, 0), term_ite(parts.sign, below, above));
}

/* Adds to the bits below the point, and clears them. */
static Term *whole(Term *x, Rounding mode) {
  const unsigned width = term_width(x);
  Term *size = size_of(x);
  Term *field = field_of(x);
  Term *mask = term_op(P_LSHR, term_like(size, bits_mask(real_fraction_bits(width))),
                       term_resize(term_plus(field, -bias(width)), width - 1, false));
  Term *under_half = term_op(P_LSHR, mask, term_like(mask, 1));
  Term *half = term_like(size, real_bits(0.5, width));
  Term *outwards = mode == ROUND_ZERO ? term_bool(x->owner, false) : term_equals(sign_of(x), mode == ROUND_DOWN);
  Term *added = term_ite(outwards, mask, term_like(mask, 0));
  Term *reaches_one = term_unless(outwards, is_zero(x));
  if (mode == ROUND_AWAY || mode == ROUND_EVEN) {
    Term *ties_up = mode == ROUND_AWAY ? term_bool(x->owner, true) : term_nonzero(term_and(size, term_plus(mask, 1)));
    added = term_ite(ties_up, term_xor(mask, under_half), under_half);
    reaches_one = mode == ROUND_AWAY ? term_ule(half, size) : term_ult(half, size);
  }
  Term *small = term_ite(reaches_one, term_like(size, real_bits(1, width)), term_like(size, 0));
  return term_concat(sign_of(x),
                     term_ite(term_below(field, bias(width)), small, term_unless(term_add(size, added), mask)));
}

static Term *compared(Prim op, Term *x, Term *y) {
  Term *ordered = term_not(term_or(is_nan(x), is_nan(y)));
  Term *both_zero = term_and(is_zero(x), is_zero(y));
  if (op == P_FSAME)
    return term_or(term_eq(x, y), term_and(is_nan(x), is_nan(y)));
  if (op == P_FEQ)
    return term_and(ordered, term_or(term_eq(x, y), both_zero));
  Term *if_negative = term_or(term_not(sign_of(y)), term_ult(size_of(y), size_of(x)));
  return term_and(term_unless(ordered, both_zero),
                  term_ite(sign_of(x), if_negative, term_unless(term_ult(size_of(x), size_of(y)), sign_of(y))));
}

/* ---- What is left as a function ---- */

typedef struct {
  Hiding hides;
  Term *facts;
  Term **lowered; /* by id */
} Lowering;

static void know(Lowering *lowering, Term *when, Term *fact) {
  lowering->facts = term_and(lowering->facts, term_or(term_not(when), fact));
}

/* By a normal power of two, it is what lies below a bit of the dividend. */
static Term *low_part(Term *x, Term *y) {
  const unsigned width = term_width(x);
  Term *mask = term_op(P_LSHR, term_like(x, bits_mask(real_fraction_bits(width))),
                       term_resize(term_sub(field_of(x), field_of(y)), width, false));
  return circuit_sum(x, term_xor(term_unless(x, mask), term_like(x, bits_sign(width))), false);
}

/* A function of the magnitudes, with the dividend's sign. */
static Term *remainder_of(Lowering *lowering, Term *x, Term *y) {
  const unsigned width = term_width(x);
  const bool by_power =
      term_is(fraction_of(y), 0) && !term_is(term_or(is_special(y), is_zero(y)), 1) && term_is_constant(y);
  Term *size =
      size_of(by_power ? low_part(x, y)
                       : term_op(P_FREM, term_resize(size_of(x), width, false), term_resize(size_of(y), width, false)));
  Term *invalid = term_or(is_special(x), term_or(is_nan(y), is_zero(y)));
  if (!by_power)
    know(lowering, term_not(invalid), term_ult(size, size_of(y)));
  size = term_ite(term_ult(size_of(x), size_of(y)), size_of(x),
                  term_ite(term_eq(size_of(x), size_of(y)), term_like(size, 0), size));
  return term_ite(invalid, term_like(x, real_nan(width)), term_concat(sign_of(x), size));
}

/* The function, but where the answer is plain: by one it is the other operand, and a NaN gives a NaN. */
static Term *abstracted(Term *term) {
  const unsigned width = term_width(term);
  const Prim op = term->prim.op;
  Term *result = term;
  for (size_t i = op == P_FDIV; i < 2 && (op == P_FMUL || op == P_FDIV); i++)
    result = term_ite(term_equals(term->in[i], real_bits(1, width)), term->in[1 - i], result);
  for (size_t i = 0; i < prim_operands(op); i++)
    result = term_ite(is_nan(term->in[i]), term_like(term, real_nan(width)), result);
  return result;
}

static Term *circuit_of(Lowering *lowering, Term *term) {
  Term *x = term->in[0];
  Term *y = term->in[1];
  const Prim op = term->prim.op;
  if (lowering->hides >= HIDES_PRODUCTS && prim_is(op, PRIM_FLOAT_PRODUCT))
    return abstracted(term);
  switch (op) {
  case P_FNEG:
  case P_FABS:
    return term_concat(op == P_FNEG ? term_not(sign_of(x)) : term_bool(x->owner, false), size_of(x));
  case P_FADD:
  case P_FSUB:
    y = op == P_FADD ? y : term_concat(term_not(sign_of(y)), size_of(y));
    return lowering->hides == HIDES_SUMS ? abstracted(term_op(P_FADD, x, y)) : circuit_sum(x, y, false);
  case P_FMUL:
    return circuit_product(x, y, multiply(x, y));
  case P_FDIV:
    return circuit_quotient(x, y, precision(term_width(x)) + GUARD_BITS, &(LongHand){0});
  case P_FREM:
    return remainder_of(lowering, x, y);
  case P_FMA:
    if (real_is_rare(term_width(x)))
      return circuit_fused_in_pairs(x, y, term->in[2]);
    return circuit_fused(x, y, term->in[2],
                         parts_normalise(circuit_fused_sum(multiply(x, y), term->in[2], &(Term *){0}), NULL));
  case P_FSQRT:
    return circuit_root(x, precision(term_width(x)) + 1, &(LongHand){0});
  case P_FSCALE:
    return scaled(x, y);
  case P_FROUND:
    return whole(x, (Rounding)term->prim.detail);
  case P_FCONVERT:
    return converted(x, term_width(term));
  case P_SITOFP:
  case P_UITOFP:
    return from_integer(x, term_width(term), op == P_SITOFP);
  case P_FTOSI:
  case P_FTOUI:
    return to_integer(x, term_width(term), op == P_FTOSI);

  case P_FISNAN:
    return is_nan(x);
  default:
    return term;
  }
}

Term *term_as_circuit(Term *term) {
  const Prim op = term->prim.op;
  if (op == P_FEQ || op == P_FLT || op == P_FSAME)
    return compared(op, term->in[0], term->in[1]);
  if (op != P_FREM)
    return circuit_of(&(Lowering){HIDES_LEAST, NULL, NULL}, term);
  /* A remainder is exact, in a wider format too. */
  Term *wide = term_op(P_FREM, term_convert(P_FCONVERT, term->in[0], 32), term_convert(P_FCONVERT, term->in[1], 32));
  return term_convert(P_FCONVERT, wide, term_width(term));
}

Term *circuit_from_stored(Term *stored, unsigned format) {
  if (format != REAL_EXTENDED)
    return widened(stored, format);
  const unsigned fraction = real_fraction_bits(format);
  Term *leads = term_extract(stored, fraction, 1), *field = term_extract(stored, fraction + 1, format - fraction - 1);
  Term *size = term_concat(term_ite(term_nonzero(field), field, term_resize(leads, term_width(field), false)),
                           term_extract(stored, 0, fraction));
  return term_concat(sign_of(stored),
                     term_ite(term_unless(term_nonzero(field), leads), term_like(size, real_nan(format)), size));
}

Term *circuit_to_stored(Term *x) {
  if (term_width(x) != REAL_EXTENDED)
    return term_width(x) == REAL_BRAIN ? term_extract(x, 1, REAL_BRAIN - 1) : x;
  return term_concat(term_concat(term_concat(sign_of(x), field_of(x)), term_nonzero(field_of(x))), fraction_of(x));
}

/* A comparison starts from its operands, since the simplifier may make several out of one. */
static Term *lower(const Term *old, Term *term, void *data) {
  Lowering *lowering = data;
  Term **lowered = lowering->lowered;
  const Prim op = old->prim.op;
  const bool compares = op == P_FEQ || op == P_FLT || op == P_FSAME;
  return lowered[old->id] =
             compares ? compared(op, lowered[old->in[0]->id], lowered[old->in[1]->id]) : circuit_of(lowering, term);
}

Term *term_without_floats(Arena *arena, Term *condition, Hiding hides) {
  Lowering lowering = {hides, term_bool(condition->owner, true), NEW_ARRAY(arena, Term *, condition->id + 1)};
  Term *lowered = term_rewrite(arena, condition, lower, &lowering);
  return term_and(lowered, lowering.facts);
}
