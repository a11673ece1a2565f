#include "body/literal.h"

#include <math.h>

static Uint128 magnitude_of(const Literal *literal) { return literal->negative ? -literal->low : literal->low; }
static Uint128 ones(unsigned bits) { return bits ? ~(Uint128)0 >> (128 - bits) : 0; }

static void set_exact(Literal *literal, bool negative, Uint128 magnitude) {
  literal->negative = negative && magnitude;
  literal->low = negative ? -magnitude : magnitude;
}

Literal literal_integer(bool negative, Uint128 magnitude) {
  Literal literal = {.has_exact = true, .has_lua = magnitude <= (Uint128)INT64_MAX + negative};
  set_exact(&literal, negative, magnitude);
  literal.lua = (int64_t)literal.low;
  return literal;
}

Literal literal_float(double real) { return (Literal){.is_float = true, .real = real}; }

bool literal_parse_integer(const char *numeral, Literal *literal) {
  const bool hex = numeral[0] == '0' && (numeral[1] | 0x20) == 'x';
  const char *digits = hex ? numeral + 2 : numeral;
  if (digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
    return false;
  Uint128 value = 0;
  for (const char *digit = digits; *digit; digit++)
    if (__builtin_mul_overflow(value, hex ? 16U : 10U, &value) ||
        __builtin_add_overflow(value, (unsigned)(*digit <= '9' ? *digit - '0' : (*digit | 0x20) - 'a' + 10), &value))
      return false;
  *literal = literal_integer(false, value);
  literal->has_lua |= hex && value <= UINT64_MAX;
  literal->is_mask = hex && strlen(digits) == 32 && value >> 127;
  return true;
}

static double as_double(const Literal *literal) {
  if (literal->is_float || literal->has_lua)
    return literal->is_float ? literal->real : (double)literal->lua;
  return literal->negative ? -(double)magnitude_of(literal) : (double)literal->low;
}

/* An integer on which Lua and exact arithmetic disagree means nothing as a float. */
static bool is_unambiguous(const Literal *literal) {
  if (literal->is_float || !literal->has_lua || !literal->has_exact)
    return literal->is_float || literal->has_lua || literal->has_exact;
  return literal->low == (Uint128)(Int128)literal->lua && literal->negative == (literal->lua < 0);
}

static bool fold_float(Op op, double a, double b, Literal *result) {
  const double rest = fmod(a, b);
  switch (op) {
  case OP_ADD:
  case OP_SUB:
    *result = literal_float(op == OP_ADD ? a + b : a - b);
    return true;
  case OP_MUL:
  case OP_NEGATE:
    *result = literal_float(op == OP_MUL ? a * b : -a);
    return true;
  case OP_DIVIDE:
  case OP_FLOOR_DIV:
    *result = literal_float(op == OP_DIVIDE ? a / b : floor(a / b));
    return true;
  case OP_FLOOR_MOD:
    *result = literal_float((rest > 0 && b < 0) || (rest < 0 && b > 0) ? rest + b : rest);
    return true;
  case OP_POWER:
    *result = literal_float(b == 2 ? a * a : pow(a, b));
    return true;
  default:
    return false;
  }
}

static uint64_t lua_shift_left(uint64_t bits, Int128 count) {
  if (count <= -64 || count >= 64)
    return 0;
  return count < 0 ? bits >> -count : bits << count;
}

/* The divisor is not 0. */
static int64_t fold_as_lua(Op op, Int128 a, Int128 b) {
  const bool dividing = op == OP_FLOOR_DIV || op == OP_FLOOR_MOD;
  const Int128 quotient = dividing ? a / b - (a % b && (a < 0) != (b < 0)) : 0;
  switch (op) {
  case OP_ADD:
  case OP_SUB:
    return (int64_t)(op == OP_ADD ? a + b : a - b);
  case OP_MUL:
  case OP_NEGATE:
    return (int64_t)(op == OP_MUL ? a * b : -a);
  case OP_FLOOR_DIV:
  case OP_FLOOR_MOD:
    return (int64_t)(op == OP_FLOOR_DIV ? quotient : a - quotient * b);
  case OP_AND:
  case OP_OR:
    return (int64_t)(op == OP_AND ? a & b : a | b);
  case OP_SHL:
  case OP_SHR:
    return (int64_t)lua_shift_left((uint64_t)a, op == OP_SHL ? b : -b);
  default:
    return (int64_t)(op == OP_XOR ? a ^ b : ~a);
  }
}

static bool add_exactly(const Literal *a, Uint128 low, bool negative, bool carry_in, Literal *result) {
  const int carry = __builtin_add_overflow(a->low, low, &result->low) +
                    __builtin_add_overflow(result->low, (unsigned)carry_in, &result->low);
  const int high = carry - a->negative - negative;
  result->negative = high < 0;
  return high == 0 || high == -1;
}

static bool divide_exactly(Op op, const Literal *a, const Literal *b, Literal *result) {
  const Uint128 divisor = magnitude_of(b);
  if (!divisor)
    return false;
  const Uint128 rest = magnitude_of(a) % divisor;
  const bool opposed = a->negative != b->negative;
  if (op == OP_FLOOR_DIV)
    set_exact(result, opposed, magnitude_of(a) / divisor + (opposed && rest));
  else
    set_exact(result, b->negative, opposed && rest ? divisor - rest : rest);
  return true;
}

static bool shift_exactly(const Literal *a, Uint128 count, bool left, Literal *result) {
  const Uint128 magnitude = magnitude_of(a);
  const Uint128 shifted = count > 127 ? 0 : left ? magnitude << count : magnitude >> count;
  set_exact(result, a->negative, shifted);
  if (!left) /* the zeros that come in have no place in a negative number of no width */
    return !a->negative || !count;
  return !magnitude || (count <= 127 && shifted >> count == magnitude);
}

static bool fold_exactly(Op op, const Literal *a, const Literal *b, Literal *result) {
  Uint128 product = 0;
  switch (op) {
  case OP_ADD:
    return add_exactly(a, b->low, b->negative, false, result);
  case OP_SUB:
    return add_exactly(a, ~b->low, !b->negative, true, result);
  case OP_NEGATE:
    set_exact(result, !a->negative, magnitude_of(a));
    return true;
  case OP_MUL: {
    const bool overflowed = __builtin_mul_overflow(magnitude_of(a), magnitude_of(b), &product);
    set_exact(result, a->negative != b->negative, product);
    return !overflowed;
  }
  case OP_FLOOR_DIV:
  case OP_FLOOR_MOD:
    return divide_exactly(op, a, b, result);
  case OP_SHL:
  case OP_SHR:
    return shift_exactly(a, magnitude_of(b), (op == OP_SHL) != b->negative, result);
  case OP_AND:
  case OP_OR:
    result->low = op == OP_AND ? a->low & b->low : a->low | b->low;
    result->negative = op == OP_AND ? a->negative && b->negative : a->negative || b->negative;
    return true;
  default:
    result->low = op == OP_XOR ? a->low ^ b->low : ~a->low;
    result->negative = a->negative != (op == OP_XOR ? b->negative : true);
    return true;
  }
}

static bool fold_comparison(Op op, const Literal *a, const Literal *b, Literal *result) {
  bool less = false;
  bool greater = false;
  bool equal = false;
  if (a->is_float || b->is_float) {
    double x = 0;
    double y = 0;
    if (!literal_real(a, &type_f64, &x) || !literal_real(b, &type_f64, &y))
      return false;
    less = x < y;
    greater = x > y;
    equal = x == y;
  } else if (a->has_lua && b->has_lua) {
    less = a->lua < b->lua;
    equal = a->lua == b->lua;
    greater = !less && !equal;
  } else if (a->has_exact && b->has_exact) {
    less = a->negative != b->negative ? a->negative : a->low < b->low;
    equal = a->negative == b->negative && a->low == b->low;
    greater = !less && !equal;
  } else {
    return false;
  }
  const bool answers[] = {equal, !equal, less, less || equal, greater, greater || equal};
  *result = literal_integer(false, answers[op - OP_EQ]);
  return true;
}

bool literal_fold(Op op, const Literal *a, const Literal *b, Literal *result) {
  if (op >= OP_EQ)
    return op <= OP_GE && fold_comparison(op, a, b, result);
  if (a->is_float || b->is_float || op == OP_DIVIDE || op == OP_POWER)
    return is_unambiguous(a) && is_unambiguous(b) && fold_float(op, as_double(a), as_double(b), result);
  const bool dividing = op == OP_FLOOR_DIV || op == OP_FLOOR_MOD;
  *result = (Literal){.has_lua = a->has_lua && b->has_lua && (b->lua || !dividing)};
  if (result->has_lua)
    result->lua = fold_as_lua(op, a->lua, b->lua);
  /* -2^128 is left out, so that every exact value has a magnitude. */
  result->has_exact =
      a->has_exact && b->has_exact && fold_exactly(op, a, b, result) && (result->low || !result->negative);
  /* Wrapping commutes with every operator but the ones that divide. */
  if (!dividing && op != OP_SHR) {
    result->is_mask = op == OP_INVERT || op == OP_SHL || a->is_mask || b->is_mask;
    result->is_upvalue = (a->is_upvalue && a->negative) || (b->is_upvalue && b->negative);
  }
  return result->has_lua || result->has_exact;
}

bool literal_wrap(const Literal *literal, const Type *type, Uint128 *bits) {
  const bool as_lua = literal->has_lua && (type == &type_i64 || !literal->has_exact);
  *bits = (as_lua ? (Uint128)(Int128)literal->lua : literal->low) & ones(type->bits);
  return !literal->is_float && (literal->has_exact || (as_lua && type->bits <= 64));
}

bool literal_fit(const Literal *literal, const Type *type, Uint128 *bits) {
  if (!literal_wrap(literal, type, bits))
    return false;
  const bool loosely = literal->is_mask || literal->is_upvalue || !literal->has_exact;
  if (type->bits == 64 && literal->has_lua && (type->is_signed || loosely))
    return true;
  const Uint128 significant = literal->negative ? ~literal->low : literal->low;
  if (!literal->has_exact || literal->is_mask)
    return literal->has_exact && significant <= ones(type->bits);
  return significant <= ones(type->bits - type->is_signed) && (type->is_signed || !literal->negative);
}

bool literal_real(const Literal *literal, const Type *type, double *real) {
  *real = as_double(literal);
  if (literal->is_float || !is_unambiguous(literal))
    return literal->is_float;
  Uint128 significand = literal->has_exact ? magnitude_of(literal)
                        : literal->lua < 0 ? -(Uint128)literal->lua
                                           : (Uint128)literal->lua;
  while (significand && !(significand & 1))
    significand >>= 1;
  const unsigned precision = type->digits < type_f64.digits ? type->digits : type_f64.digits; /* `real` has no more */
  return significand <= ones(precision) && (type != &type_f16 || fabs(*real) < 65536);
}

const char *literal_text(const Literal *literal, Arena *arena) {
  if (literal->is_float) {
    const char *text = arena_printf(arena, "%.15g", literal->real);
    return text[strspn(text, "-0123456789")] ? text : arena_printf(arena, "%s.0", text);
  }
  if (!literal->has_exact)
    return arena_printf(arena, "%lld", (long long)literal->lua);
  return type_integer_text(arena, literal->negative, magnitude_of(literal));
}
