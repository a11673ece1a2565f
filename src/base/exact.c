/* MPFR is the authority. For a narrow result, this machine's libm in double is asked first, and is believed only where
 * an error of EXACT_MARGIN, some thousand times that which glibc reports, could not change how its answer rounds. */
#include "base/exact.h"

#include <dlfcn.h>
#include <math.h>
#include <mpfr.h>

struct ExactFunction {
  const char *name;
  int (*of_one)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  double (*roughly_of_one)(double); /* NULL where libm loses its digits near a zero */
  int (*of_two)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
  double (*roughly_of_two)(double, double);
  double least, most; /* outside these it is NaN, which libm takes long to say; both 0 if there are no such bounds */
  float flat;         /* as a float it is the same for all arguments past this size, where libm is slow too; or 0 */
};

static int log_gamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_lgamma(result, &(int){0}, x, rounding);
}

/* `lgamma` itself writes a global. */
static double rough_log_gamma(double x) { return lgamma_r(x, &(int){0}); }

/* IEEE 754 gives -0 the root -inf, and MPFR +inf. */
static int reciprocal_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_zero_p(x) ? mpfr_ui_div(result, 1, x, rounding) : mpfr_rec_sqrt(result, x, rounding);
}

static int reciprocal_cube_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_rootn_si(result, x, -3, rounding);
}

/* MPFR takes the size of a whole turn. */
#define IN_DEGREES(f)                                                                                                  \
  static int f##_in_degrees(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {                                     \
    return mpfr_##f##u(result, x, 360, rounding);                                                                      \
  }
IN_DEGREES(sin)
IN_DEGREES(cos)
IN_DEGREES(tan)
IN_DEGREES(asin)
IN_DEGREES(acos)
IN_DEGREES(atan)

static double rough_reciprocal_root(double x) { return 1 / sqrt(x); }
static double rough_reciprocal_cube_root(double x) { return 1 / cbrt(x); }
static double rough_acospi(double x) { return acos(x) / M_PI; }
static double rough_asinpi(double x) { return asin(x) / M_PI; }
static double rough_atanpi(double x) { return atan(x) / M_PI; }
static double rough_acosd(double x) { return acos(x) * (180 / M_PI); }
static double rough_asind(double x) { return asin(x) * (180 / M_PI); }
static double rough_atand(double x) { return atan(x) * (180 / M_PI); }

/* Each reduction below is exact, so only the product with pi and the sine round. */
static double rough_sinpi(double x) {
  const double whole = nearbyint(x);
  if (x == whole)
    return x * 0;
  return (nearbyint(whole / 2) != whole / 2 ? -1 : 1) * sin(M_PI * (x - whole));
}

static double rough_cospi(double x) {
  const double angle = fabs(x - 2 * nearbyint(x / 2));
  return angle < 0.25 ? cos(M_PI * angle) : sin(M_PI * (0.5 - angle));
}

static double rough_tanpi(double x) { return rough_sinpi(x) / rough_cospi(x); }

/* The same angle, from -180 to 180 degrees, exactly. `remainder` would take a step for each bit of the exponent. */
static double within_half_turn(double x) {
  if (fabs(x) >= 0x1p53 && isfinite(x)) {
    int exponent;
    const int64_t significand = (int64_t)(frexp(x, &exponent) * 0x1p53);
    /* From 2^3 on, the powers of two repeat modulo 360 with a period of 12. */
    const int shift = exponent - 53 < 3 ? exponent - 53 : 3 + (exponent - 56) % 12;
    x = (double)(significand % 360 * (1 << shift));
  }
  /* The product is a multiple of 8 that is under 2^54, so it is exact. A rounded quotient may pick the wrong turn. */
  const double angle = x - 360 * nearbyint(x / 360);
  return fabs(angle) > 180 ? angle - copysign(360, angle) : angle;
}

/* Each takes the sine of at most a right angle, which does not magnify the error of its argument. A difference is exact
 * wherever it is under 45 degrees. */
static double rough_sind(double x) {
  const double angle = within_half_turn(x);
  const double acute = fabs(angle) > 90 ? copysign(180, angle) - angle : angle;
  return acute == 0 ? x * 0 : sin(acute * (M_PI / 180));
}

static double rough_cosd(double x) { return sin((90 - fabs(within_half_turn(x))) * (M_PI / 180)); }

static double rough_tand(double x) { return rough_sind(x) / rough_cosd(x); }

#define FLAT(f, past) {#f, mpfr_##f, f, .flat = (past)}
#define ONE(f) {#f, mpfr_##f, .roughly_of_one = (f)}
#define WITHIN(f, from, to) {#f, mpfr_##f, f, .least = (from), .most = (to)}
#define TWO(f) {#f, .of_two = mpfr_##f, .roughly_of_two = (f)}
static const ExactFunction FUNCTIONS[] = {
    WITHIN(acos, -1, 1),
    WITHIN(acosh, 1, INFINITY),
    WITHIN(asin, -1, 1),
    ONE(asinh),
    ONE(atan),
    WITHIN(atanh, -1, 1),
    ONE(cbrt),
    ONE(cos),
    FLAT(cosh, 100),
    FLAT(erf, 10),
    FLAT(erfc, 20),
    FLAT(exp, 200),
    FLAT(exp10, 100),
    FLAT(exp2, 200),
    FLAT(expm1, 200),
    WITHIN(log, 0, INFINITY),
    WITHIN(log10, 0, INFINITY),
    WITHIN(log1p, -1, INFINITY),
    WITHIN(log2, 0, INFINITY),
    ONE(sin),
    FLAT(sinh, 100),
    WITHIN(sqrt, 0, INFINITY),
    ONE(tan),
    FLAT(tanh, 20),
    TWO(atan2),
    TWO(hypot),
    TWO(pow),
    {"cospi", mpfr_cospi, .roughly_of_one = rough_cospi},
    {"sinpi", mpfr_sinpi, .roughly_of_one = rough_sinpi},
    {"lgamma", log_gamma, .roughly_of_one = rough_log_gamma},
    {"tgamma", mpfr_gamma, .roughly_of_one = tgamma},
    {"rsqrt", reciprocal_root, rough_reciprocal_root, .most = INFINITY},
    {"rcbrt", reciprocal_cube_root, .roughly_of_one = rough_reciprocal_cube_root},
    {"tanpi", mpfr_tanpi, .roughly_of_one = rough_tanpi},
    {"acospi", mpfr_acospi, rough_acospi, .least = -1, .most = 1},
    {"asinpi", mpfr_asinpi, rough_asinpi, .least = -1, .most = 1},
    {"atanpi", mpfr_atanpi, .roughly_of_one = rough_atanpi},
    {"sind", sin_in_degrees, .roughly_of_one = rough_sind},
    {"cosd", cos_in_degrees, .roughly_of_one = rough_cosd},
    {"tand", tan_in_degrees, .roughly_of_one = rough_tand},
    {"acosd", acos_in_degrees, rough_acosd, .least = -1, .most = 1},
    {"asind", asin_in_degrees, rough_asind, .least = -1, .most = 1},
    {"atand", atan_in_degrees, .roughly_of_one = rough_atand},
    {"j0", .of_one = mpfr_j0},
    {"j1", .of_one = mpfr_j1},
    {"y0", .of_one = mpfr_y0},
    {"y1", .of_one = mpfr_y1},
};

const ExactFunction *exact_find(const char *name) {
  const size_t length = strcspn(name, ".");
  for (size_t i = 0; i < COUNT(FUNCTIONS); i++)
    if (strlen(FUNCTIONS[i].name) == length && string_starts(name, FUNCTIONS[i].name))
      return &FUNCTIONS[i];
  return NULL;
}

Strings exact_names(Arena *arena) {
  Strings names = {0};
  for (size_t i = 0; i < COUNT(FUNCTIONS); i++)
    PUSH(arena, names, FUNCTIONS[i].name);
  return names;
}

unsigned exact_arity(const ExactFunction *function) { return function->of_two ? 2 : 1; }

/* The value is cut short, with a last bit set if anything was cut. With two digits to spare, that rounds as the value
 * itself does, among the subnormals too. A narrow result has few enough digits to pass through a double unchanged. */
double exact_evaluate_slowly(const ExactFunction *function, unsigned width, double x, double y) {
  const mpfr_prec_t digits = width == 64 ? 62 : 50;
  MPFR_DECL_INIT(a, 53);
  MPFR_DECL_INIT(b, 53);
  mpfr_set_d(a, x, MPFR_RNDN);
  mpfr_set_d(b, y, MPFR_RNDN);
  mpfr_t result;
  mpfr_init2(result, digits);
  if (function->of_two ? function->of_two(result, a, b, MPFR_RNDZ) : function->of_one(result, a, MPFR_RNDZ)) {
    mpfr_prec_round(result, digits + 1, MPFR_RNDZ);
    (mpfr_signbit(result) ? mpfr_nextbelow : mpfr_nextabove)(result);
  }
  const double value = mpfr_get_d(result, MPFR_RNDN);
  mpfr_clear(result);
  return value;
}

static bool rounds_surely(double rough) {
  return (float)(rough * (1 - EXACT_MARGIN)) == (float)(rough * (1 + EXACT_MARGIN)) || isnan(rough);
}

static bool is_outside(const ExactFunction *function, double x) {
  return function->most != 0 && (x < function->least || x > function->most);
}

static double within_reach(const ExactFunction *function, double x) {
  return function->flat != 0 && fabs(x) > function->flat ? copysign(function->flat, x) : x;
}

/* A half has so few inputs that MPFR can take them all. */
double exact_evaluate(const ExactFunction *function, unsigned width, double x, double y) {
  if (is_outside(function, x))
    return NAN;
  if (width == 32 && (function->roughly_of_one || function->roughly_of_two)) {
    const double near = within_reach(function, x);
    const double rough = function->roughly_of_two ? function->roughly_of_two(x, y) : function->roughly_of_one(near);
    if (rounds_surely(rough))
      return rough;
  }
  return exact_evaluate_slowly(function, width, x, y);
}

void exact_evaluate_floats(const ExactFunction *function, float *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    values[i] = (float)exact_evaluate(function, 32, values[i], 0);
}

/* glibc's libmvec reports an error of at most 4 ulp. Its names say which registers each form takes. */
ExactVectorForm exact_vector_form(Arena *arena, const ExactFunction *function) {
  ExactVectorForm form = {.least = function->most != 0 ? function->least : -INFINITY,
                          .most = function->most != 0 ? function->most : INFINITY,
                          .flat = function->flat != 0 ? function->flat : INFINITY};
#ifdef __x86_64__
  form.lanes = __builtin_cpu_supports("avx512dq") ? 8 : __builtin_cpu_supports("avx2") ? 4 : 0;
#endif
  void *library = form.lanes && function->roughly_of_one ? dlopen("libmvec.so.1", RTLD_LAZY) : NULL;
  const char *name = arena_printf(arena, "_ZGV%sv_%s", form.lanes == 8 ? "eN8" : "dN4", function->name);
  void *address = library ? dlsym(library, name) : NULL;
  memcpy((void *)&form.address, (const void *)&address, sizeof address);
  return form;
}
