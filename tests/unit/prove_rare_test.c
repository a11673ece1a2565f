/* What the prover takes each operation on bfloat, x86_fp80 and fp128 to mean, against MPFR; and on x86 against the
 * processor and the compiler's runtime too. The formats are described here anew, so that nothing is shared. */
#include "../prover/fixture.h"

#include "prove/execute/interpret.h"

#include <mpfr.h>

typedef struct {
  const char *type;
  unsigned width, precision, exponent_bits;
} Format;

static const Format FORMATS[] = {{"bfloat", 16, 8, 8}, {"x86_fp80", 80, 64, 15}, {"fp128", 128, 113, 15},
                                 {"half", 16, 11, 5},  {"float", 32, 24, 8},     {"double", 64, 53, 11}};
enum { RARE_FORMATS = 3, EXACT = 128 };

/* ---- Bits and numbers ---- */

/* x86's has the leading bit among them. */
static unsigned bits_below_field(const Format *format) { return format->width - 1 - format->exponent_bits; }
static long top_field(const Format *format) { return (1L << format->exponent_bits) - 1; }
static long bias_of(const Format *format) { return top_field(format) / 2; }
static long field_in(const Format *format, Bits bits) {
  return (long)(bits >> bits_below_field(format)) & top_field(format);
}

static Bits assembled(const Format *format, bool is_negative, long field, Bits fraction) {
  const Bits leading = format->width == 80 && field ? bits_sign(64) : 0;
  return (is_negative ? bits_sign(format->width) : 0) | (Bits)field << bits_below_field(format) | leading |
         (fraction & bits_mask(format->precision - 1));
}

static void set_integer(mpfr_t number, Bits size, bool is_negative) {
  mpfr_set_ui_2exp(number, (uint64_t)(size >> 64), 64, MPFR_RNDN);
  mpfr_add_ui(number, number, (uint64_t)size, MPFR_RNDN);
  mpfr_setsign(number, number, is_negative, MPFR_RNDN);
}

/* The whole part of its magnitude, times a power of two. */
static Bits size_in(mpfr_t number, long power) {
  MPFR_DECL_INIT(rest, EXACT);
  mpfr_abs(rest, number, MPFR_RNDN);
  mpfr_mul_2si(rest, rest, power - 64, MPFR_RNDN);
  const uint64_t high = mpfr_get_ui(rest, MPFR_RNDZ);
  mpfr_sub_ui(rest, rest, high, MPFR_RNDN);
  mpfr_mul_2si(rest, rest, 64, MPFR_RNDN);
  return (Bits)high << 64 | mpfr_get_ui(rest, MPFR_RNDZ);
}

static void decode(mpfr_t number, const Format *format, Bits bits) {
  const long field = field_in(format, bits);
  const Bits unit = bits_sign(format->precision);
  const Bits digits = (bits & bits_mask(bits_below_field(format))) | (field && format->width != 80 ? unit : 0);
  const bool is_negative = bits >> (format->width - 1);
  set_integer(number, digits, is_negative);
  mpfr_mul_2si(number, number, (field ? field : 1) - bias_of(format) - (format->precision - 1), MPFR_RNDN);
  if (field == top_field(format) && digits == unit)
    mpfr_set_inf(number, is_negative ? -1 : 1);
  else if (field == top_field(format) || (field && digits < unit))
    mpfr_set_nan(number);
}

/* `number` has the format's precision, and `direction` says how it was rounded to that. */
static Bits encode(const Format *format, mpfr_t number, int direction) {
  const mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
  mpfr_set_emin(3 - bias_of(format) - format->precision);
  mpfr_set_emax(bias_of(format) + 1);
  mpfr_subnormalize(number, mpfr_check_range(number, direction, MPFR_RNDN), MPFR_RNDN);
  mpfr_set_emin(least);
  mpfr_set_emax(most);
  const bool is_negative = mpfr_signbit(number);
  if (!mpfr_regular_p(number))
    return assembled(format, is_negative, mpfr_zero_p(number) ? 0 : top_field(format), mpfr_nan_p(number) != 0);
  const long field = mpfr_get_exp(number) - 1 + bias_of(format);
  const Bits digits = size_in(number, format->precision - 1 + bias_of(format) - (field > 0 ? field : 1));
  return assembled(format, is_negative, field > 0 ? field : 0, digits);
}

static bool is_nan(const Format *format, Bits bits) {
  MPFR_DECL_INIT(number, EXACT);
  decode(number, format, bits);
  return mpfr_nan_p(number);
}

/* ---- Operands ---- */

/* Noise, or a few runs of ones. Runs make ties and long carries. */
static Bits some_digits(Fixture *f, unsigned width) {
  const Bits noise = (Bits)draw(f) << 64 | draw(f);
  Bits digits = draw_below(f, 3) ? 0 : noise;
  for (unsigned runs = draw_below(f, 5); runs; runs--)
    digits ^= bits_mask(draw_below(f, 4) ? draw_below(f, width + 1) : draw_below(f, 2) * width);
  return digits & bits_mask(width) & ~bits_mask(draw_below(f, 3) ? 0 : draw_below(f, width));
}

/* Often near in size to `other`, or such that their product or quotient is at an end of the range. */
static Bits some_float(Fixture *f, const Format *format, Bits other) {
  const long bias = bias_of(format), top = top_field(format), given = field_in(format, other);
  const Format *narrow = &FORMATS[draw_below(f, COUNT(FORMATS))];
  const long fields[] = {0,
                         top,
                         bias,
                         bias + (1 << draw_below(f, 8)),
                         draw_below(f, top),
                         given,
                         given,
                         bias - given,
                         bias + given,
                         3 * bias - given,
                         given - bias,
                         bias + bias_of(narrow),
                         bias - bias_of(narrow)};
  const long reach = draw_below(f, 2)   ? draw_below(f, 3)
                     : draw_below(f, 2) ? narrow->precision + 3
                                        : 2 * format->precision + 4;
  const long field = fields[draw_below(f, COUNT(fields))] + draw_below(f, 2 * reach + 1) - reach;
  const Bits fraction = draw_below(f, 6) ? some_digits(f, format->precision - 1) : other + draw_below(f, 3) - 1;
  const Bits bits = assembled(format, draw_below(f, 2), field < 0 ? 0 : field > top ? top : field, fraction);
  return format->width == 80 && !draw_below(f, 24) ? bits ^ bits_sign(64) : bits;
}

/* ---- Running ---- */

typedef struct {
  const char *text;
  Claim claim;
  Machine *machine;
} Subject;

/* The code computes %r, of type R, from %x, %y and %z, of type T. */
static Subject subject_of(Fixture *f, const char *code, const char *from, const char *to) {
  Arena *arena = &f->arena;
  const char *text = arena_printf(arena, "define R @src(T %%x, T %%y, T %%z) {\n%%r = %s\nret R %%r\n}", code);
  Subject subject = {.text = replaced(arena, replaced(arena, text, "T", from), "R", to)};
  subject.claim = claim_of(f, subject.text);
  subject.claim.device = NULL;
  Model *model = NEW(arena, Model);
  assert_null(model_build(arena, arena_copy(arena, &subject.claim, sizeof subject.claim), model));
  subject.machine = interpret_machine(arena, model, SIDE_HOST);
  return subject;
}

static void finish(Fixture *f, Subject subject) {
  LLVMDisposeModule(subject.claim.module);
  arena_free(&f->arena);
}

static ResultLeaf run(Subject subject, Bits args[3]) {
  interpret(subject.machine, &(Input){.args = args}, (BitsList){0}, 0, UINT64_MAX);
  assert_int_equal(subject.machine->end, END_RETURNS);
  return subject.machine->results[0];
}

static const char *hex(Fixture *f, Bits bits) {
  return arena_printf(&f->arena, "%016llx%016llx", (unsigned long long)(bits >> 64), (unsigned long long)bits);
}

/* `format` is the result's, or NULL for an integer. */
static void expect(Fixture *f, Subject subject, Bits args[3], const Format *format, Bits right) {
  const ResultLeaf got = run(subject, args);
  if (got.poison || (got.bits != right && !(format && is_nan(format, got.bits) && is_nan(format, right))))
    fail_msg("%s\nof %s, %s, %s\nis %s, not %s", subject.text, hex(f, args[0]), hex(f, args[1]), hex(f, args[2]),
             got.poison ? "poison" : hex(f, got.bits), hex(f, right));
}

typedef struct {
  Bits args[3];
  mpfr_t x, y, z, result;
} Operands;

static void draw_factors(Fixture *f, const Format *format, Operands *o) {
  const unsigned shape = draw_below(f, 8), fraction = format->precision - 1;
  o->args[0] = some_float(f, format, 0);
  o->args[1] = some_float(f, format, o->args[0]);
  /* Shapes 0 and 1 make a product that is all zeros between its ends. */
  for (size_t i = 0; shape < 2 && i < 2; i++)
    o->args[i] = (o->args[i] & ~bits_mask(fraction)) | (Bits)1 << draw_below(f, fraction);
  decode(o->x, format, o->args[0]);
  if (shape == 1)
    o->args[1] = encode(format, o->result, mpfr_ui_div(o->result, 1, o->x, MPFR_RNDN));
  decode(o->y, format, o->args[1]);
}

static Bits some_addend(Fixture *f, const Format *format, Operands *o) {
  const unsigned shape = draw_below(f, 8);
  const Bits product = encode(format, o->result, mpfr_mul(o->result, o->x, o->y, MPFR_RNDN));
  const long above = field_in(format, product) + format->precision + draw_below(f, 2);
  if (shape == 0 && above < top_field(format)) /* the product is near half of its last place */
    return assembled(format, draw_below(f, 2), above, draw_below(f, 3));
  if (shape == 1) { /* the sum is a tie, or exact */
    mpfr_set_prec(o->z, format->precision + 1);
    mpfr_mul(o->z, o->x, o->y, draw_below(f, 2) ? MPFR_RNDU : MPFR_RNDD);
    const int direction = mpfr_fms(o->result, o->x, o->y, o->z, MPFR_RNDN);
    mpfr_set_prec(o->z, EXACT);
    return (encode(format, o->result, direction) ^ bits_sign(format->width)) ^ draw_below(f, 2);
  }
  return shape < 4 ? product ^ bits_sign(format->width) : some_float(f, format, product);
}

static void draw_operands(Fixture *f, const Format *format, Operands *o) {
  mpfr_set_prec(o->result, format->precision);
  draw_factors(f, format, o);
  o->args[2] = some_addend(f, format, o);
  decode(o->z, format, o->args[2]);
}

static Operands operands;

static int make_operands(void **state) {
  (void)state;
  mpfr_inits2(EXACT, operands.x, operands.y, operands.z, operands.result, NULL);
  return 0;
}

static int free_operands(void **state) {
  (void)state;
  mpfr_clears(operands.x, operands.y, operands.z, operands.result, NULL);
  mpfr_free_cache();
  return 0;
}

static size_t rounds(size_t share) { return share * setting("PROVE_ROUNDS", 300); }

/* ---- The operations ---- */

static int least_or_nan(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  return (mpfr_unordered_p(x, y) ? mpfr_add : mpfr_min)(result, x, y, mode);
}

static int most_or_nan(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  return (mpfr_unordered_p(x, y) ? mpfr_add : mpfr_max)(result, x, y, mode);
}

/* One that has neither function is the fused multiply-add. */
static const struct {
  const char *code;
  size_t share;
  int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
  int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
} OPERATIONS[] = {
    {"fadd T %x, %y", 20, .binary = mpfr_add},
    {"fsub T %x, %y", 5, .binary = mpfr_sub},
    {"fmul T %x, %y", 20, .binary = mpfr_mul},
    {"fdiv T %x, %y", 10, .binary = mpfr_div},
    {"frem T %x, %y", 5, .binary = mpfr_fmod},
    {"call T @llvm.fma(T %x, T %y, T %z)", .share = 40},
    {"call T @llvm.sqrt(T %x)", 10, .unary = mpfr_sqrt},
    {"call T @llvm.floor(T %x)", 5, .unary = mpfr_rint_floor},
    {"call T @llvm.ceil(T %x)", 5, .unary = mpfr_rint_ceil},
    {"call T @llvm.trunc(T %x)", 5, .unary = mpfr_rint_trunc},
    {"call T @llvm.round(T %x)", 5, .unary = mpfr_rint_round},
    {"call T @llvm.rint(T %x)", 5, .unary = mpfr_rint},
    {"call T @llvm.roundeven(T %x)", 1, .unary = mpfr_rint_roundeven},
    {"call T @llvm.minnum(T %x, T %y)", 2, .binary = mpfr_min},
    {"call T @llvm.maxnum(T %x, T %y)", 2, .binary = mpfr_max},
    {"call T @llvm.minimumnum(T %x, T %y)", 2, .binary = mpfr_min},
    {"call T @llvm.maximumnum(T %x, T %y)", 2, .binary = mpfr_max},
    {"call T @llvm.minimum(T %x, T %y)", 2, .binary = least_or_nan},
    {"call T @llvm.maximum(T %x, T %y)", 2, .binary = most_or_nan},
};

static void arithmetic_rounds_as_mpfr_does(void **state) {
  Fixture *f = *state;
  Operands *o = &operands;
  for (const Format *format = FORMATS; format < FORMATS + RARE_FORMATS; format++)
    for (size_t i = 0; i < COUNT(OPERATIONS); i++) {
      if (OPERATIONS[i].binary == mpfr_fmod && format->width > 64)
        continue;
      const Subject subject = subject_of(f, OPERATIONS[i].code, format->type, format->type);
      for (size_t round = rounds(OPERATIONS[i].share); round; round--) {
        draw_operands(f, format, o);
        const int direction = OPERATIONS[i].binary  ? OPERATIONS[i].binary(o->result, o->x, o->y, MPFR_RNDN)
                              : OPERATIONS[i].unary ? OPERATIONS[i].unary(o->result, o->x, MPFR_RNDN)
                                                    : mpfr_fma(o->result, o->x, o->y, o->z, MPFR_RNDN);
        expect(f, subject, o->args, format, encode(format, o->result, direction));
      }
      finish(f, subject);
    }
}

static void signs_change_alone(void **state) {
  static const char *const CODES[] = {"fneg T %x", "call T @llvm.fabs(T %x)", "call T @llvm.copysign(T %x, T %y)"};
  Fixture *f = *state;
  for (const Format *format = FORMATS; format < FORMATS + RARE_FORMATS; format++)
    for (size_t i = 0; i < COUNT(CODES); i++) {
      const Subject subject = subject_of(f, CODES[i], format->type, format->type);
      const Bits sign = bits_sign(format->width), *args = operands.args;
      for (size_t round = rounds(1); round; round--) {
        draw_operands(f, format, &operands);
        const Bits signs[] = {~args[0], 0, args[1]};
        expect(f, subject, operands.args, NULL, (args[0] & ~sign) | (signs[i] & sign));
      }
      finish(f, subject);
    }
}

/* The parser folds the cast, so the model is given a constant of the format. */
static void constants_keep_their_values(void **state) {
  Fixture *f = *state;
  for (const Format *format = FORMATS; format < FORMATS + RARE_FORMATS; format++)
    for (size_t round = 0; round < 30; round++) {
      Operands *o = &operands;
      draw_operands(f, format, o);
      const char *code =
          arena_printf(&f->arena, "fadd T %%x, bitcast (i%u u0x%s to T)", format->width, hex(f, o->args[1]));
      const Subject subject = subject_of(f, code, format->type, format->type);
      expect(f, subject, o->args, format, encode(format, o->result, mpfr_add(o->result, o->x, o->y, MPFR_RNDN)));
      finish(f, subject);
    }
}

static void comparisons_agree(void **state) {
  /* The bits of an index are for equal, greater, less and unordered. */
  static const char *const PREDICATES[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                           "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};
  Fixture *f = *state;
  Operands *o = &operands;
  for (const Format *format = FORMATS; format < FORMATS + RARE_FORMATS; format++)
    for (unsigned i = 0; i < COUNT(PREDICATES); i++) {
      const Subject subject =
          subject_of(f, arena_printf(&f->arena, "fcmp %s T %%x, %%y", PREDICATES[i]), format->type, "i1");
      for (size_t round = rounds(2); round; round--) {
        draw_operands(f, format, o);
        const bool relations[] = {mpfr_equal_p(o->x, o->y), mpfr_greater_p(o->x, o->y), mpfr_less_p(o->x, o->y),
                                  mpfr_unordered_p(o->x, o->y)};
        expect(f, subject, o->args, NULL,
               (i & (relations[0] | relations[1] << 1 | relations[2] << 2 | relations[3] << 3)) != 0);
      }
      finish(f, subject);
    }
}

/* The place of its bit in the mask of llvm.is.fpclass. */
static unsigned class_of(const Format *format, Bits bits, mpfr_t number) {
  if (mpfr_nan_p(number))
    return bits >> (format->precision - 2) & 1;
  const bool is_normal = mpfr_regular_p(number) && mpfr_get_exp(number) > 1 - bias_of(format);
  const unsigned size = mpfr_inf_p(number) ? 3 : is_normal + !mpfr_zero_p(number);
  return mpfr_signbit(number) ? 5 - size : 6 + size;
}

static void classes_agree(void **state) {
  static const unsigned MASKS[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 504};
  Fixture *f = *state;
  for (const Format *format = FORMATS; format < FORMATS + RARE_FORMATS; format++)
    for (size_t i = 0; i < COUNT(MASKS); i++) {
      const char *code = arena_printf(&f->arena, "call i1 @llvm.is.fpclass(T %%x, i32 %u)", MASKS[i]);
      const Subject subject = subject_of(f, code, format->type, "i1");
      for (size_t round = rounds(1); round; round--) {
        draw_operands(f, format, &operands);
        if (format->width != 80 || !mpfr_nan_p(operands.x) || MASKS[i] == 3) /* the others are not modelled */
          expect(f, subject, operands.args, NULL, MASKS[i] >> class_of(format, operands.args[0], operands.x) & 1);
      }
      finish(f, subject);
    }
}

static void check_conversion(Fixture *f, const Format *from, const Format *to) {
  Operands *o = &operands;
  const Subject subject =
      subject_of(f, from->width < to->width ? "fpext T %x to R" : "fptrunc T %x to R", from->type, to->type);
  for (size_t round = rounds(10); round; round--) {
    draw_operands(f, from, o);
    mpfr_set_prec(o->result, to->precision);
    expect(f, subject, o->args, to, encode(to, o->result, mpfr_set(o->result, o->x, MPFR_RNDN)));
  }
  finish(f, subject);
}

static void conversions_between_floats_agree(void **state) {
  for (const Format *format = FORMATS; format < FORMATS + RARE_FORMATS; format++)
    for (const Format *other = format + 1; other < FORMATS + COUNT(FORMATS); other++)
      if (other->width != format->width) {
        check_conversion(*state, format, other);
        check_conversion(*state, other, format);
      }
}

static void check_from_integer(Fixture *f, const Format *format, unsigned width, bool is_signed) {
  Operands *o = &operands;
  const Subject subject = subject_of(f, is_signed ? "sitofp T %x to R" : "uitofp T %x to R",
                                     arena_printf(&f->arena, "i%u", width), format->type);
  mpfr_set_prec(o->result, format->precision);
  for (size_t round = rounds(2); round; round--) {
    Bits args[3] = {some_digits(f, width) >> (draw_below(f, 2) ? 0 : draw_below(f, width))};
    const bool is_negative = is_signed && args[0] >> (width - 1);
    set_integer(o->x, is_negative ? -args[0] & bits_mask(width) : args[0], is_negative);
    expect(f, subject, args, format, encode(format, o->result, mpfr_set(o->result, o->x, MPFR_RNDN)));
  }
  finish(f, subject);
}

static void check_to_integer(Fixture *f, const Format *format, unsigned width, bool is_signed, bool saturates) {
  Operands *o = &operands;
  const char *code = arena_printf(&f->arena, saturates ? "call R @llvm.fpto%ci.sat(T %%x)" : "fpto%ci T %%x to R",
                                  is_signed ? 's' : 'u');
  const Subject subject = subject_of(f, code, format->type, arena_printf(&f->arena, "i%u", width));
  for (size_t round = rounds(2); round; round--) {
    const Bits limit = assembled(format, false, bias_of(format) + (round % 4 ? width - is_signed : 0), 0);
    Bits args[3] = {round % 3 ? some_float(f, format, limit)
                              : (limit | draw_below(f, 2) * bits_sign(format->width)) +
                                    (some_digits(f, format->precision - 1) >> draw_below(f, format->precision))};
    decode(o->x, format, args[0]);
    mpfr_trunc(o->x, o->x);
    set_integer(o->y, is_signed ? bits_sign(width) : 0, true);
    set_integer(o->z, bits_mask(width - is_signed), false);
    if (!saturates && !(mpfr_lessequal_p(o->y, o->x) && mpfr_lessequal_p(o->x, o->z))) {
      assert_true(run(subject, args).poison);
      continue;
    }
    if (mpfr_nan_p(o->x))
      mpfr_set_zero(o->x, 1);
    mpfr_max(o->x, o->x, o->y, MPFR_RNDN);
    mpfr_min(o->x, o->x, o->z, MPFR_RNDN);
    expect(f, subject, args, NULL, (mpfr_signbit(o->x) ? -size_in(o->x, 0) : size_in(o->x, 0)) & bits_mask(width));
  }
  finish(f, subject);
}

static void conversions_with_integers_agree(void **state) {
  static const unsigned WIDTHS[] = {1, 8, 32, 64, 65, 113, 128};
  for (const Format *format = FORMATS; format < FORMATS + RARE_FORMATS; format++)
    for (size_t i = 0; i < COUNT(WIDTHS); i++)
      for (int is_signed = 0; is_signed < 2; is_signed++) {
        check_from_integer(*state, format, WIDTHS[i], is_signed);
        check_to_integer(*state, format, WIDTHS[i], is_signed, false);
        check_to_integer(*state, format, WIDTHS[i], is_signed, true);
      }
}

/* This also holds `decode` to what the processor makes of the encodings that it refuses. */
static void this_machine_agrees(void **state) {
#ifdef __x86_64__
  static const char *const CODES[] = {"fadd T %x, %y", "fsub T %x, %y", "fmul T %x, %y", "fdiv T %x, %y"};
  Fixture *f = *state;
  for (const Format *format = &FORMATS[1]; format <= &FORMATS[2]; format++)
    for (size_t i = 0; i < COUNT(CODES); i++) {
      const Subject subject = subject_of(f, CODES[i], format->type, format->type);
      for (size_t round = rounds(5); round; round--) {
        draw_operands(f, format, &operands);
        union {
          Bits bits;
          long double extended;
          __float128 quad;
        } x = {operands.args[0]}, y = {operands.args[1]};
        if (format->width == 80)
          x.extended = (long double[]){x.extended + y.extended, x.extended - y.extended, x.extended * y.extended,
                                       x.extended / y.extended}[i];
        else
          x.quad = (__float128[]){x.quad + y.quad, x.quad - y.quad, x.quad * y.quad, x.quad / y.quad}[i];
        expect(f, subject, operands.args, format, x.bits & bits_mask(format->width));
      }
      finish(f, subject);
    }
#else
  (void)state;
  skip();
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {PROVE_TEST(arithmetic_rounds_as_mpfr_does),
                                     PROVE_TEST(signs_change_alone),
                                     PROVE_TEST(constants_keep_their_values),
                                     PROVE_TEST(comparisons_agree),
                                     PROVE_TEST(classes_agree),
                                     PROVE_TEST(conversions_between_floats_agree),
                                     PROVE_TEST(conversions_with_integers_agree),
                                     PROVE_TEST(this_machine_agrees)};
  return cmocka_run_group_tests(tests, make_operands, free_operands);
}
