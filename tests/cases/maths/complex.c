/* A kernel that calls each complex function; or, with -DJUDGE, its judge. With -DWIDE they are on doubles. */
#include <complex.h>

#ifdef WIDE
typedef double Real;
typedef double complex Complex;
typedef unsigned long Word;
#define TYPED(name) name
#define LIMIT(name) DBL_##name
#else
typedef float Real;
typedef float complex Complex;
typedef unsigned Word;
#define TYPED(name) name##f
#define LIMIT(name) FLT_##name
#endif

#define OF_ONE(X)                                                                                                      \
  X(cexp)                                                                                                              \
  X(clog)                                                                                                              \
  X(csqrt)                                                                                                             \
  X(csin)                                                                                                              \
  X(ccos) X(ctan) X(csinh) X(ccosh) X(ctanh) X(casin) X(cacos) X(catan) X(casinh) X(cacosh) X(catanh) X(carg) X(cproj)

#ifndef JUDGE

void k(long i, const Complex *in, Complex *out, int functions) {
  out += i * functions;
#define CALL(name) *out++ = TYPED(name)(in[2 * i]);
  OF_ONE(CALL)
  *out = TYPED(cpow)(in[2 * i], in[2 * i + 1]);
}

#else

#include "judge.h"

#include <stdbool.h>

#ifndef DRAWN
#define DRAWN 3000
#endif

#define NAME(name) #name,
static const char *const NAMES[] = {OF_ONE(NAME) "cpow"};

/* Each is taken with both signs. They include where exp overflows, and where its product with a subnormal does. */
static const Real EDGES[] = {0,
                             LIMIT(TRUE_MIN),
                             LIMIT(MIN),
                             LIMIT(EPSILON) / 4,
                             0.5,
                             1 - LIMIT(EPSILON) / 2,
                             1,
                             1 + LIMIT(EPSILON),
                             (Real)1.5707963267948966,
                             2,
                             21,
                             (Real)(LIMIT(MAX_EXP) * 0.6935),
                             (Real)(LIMIT(MAX_EXP) * 1.4),
                             4 / LIMIT(EPSILON),
                             LIMIT(MAX),
                             INFINITY,
                             NAN};

enum { FUNCTIONS = COUNT(NAMES), SIGNED_EDGES = 2 * COUNT(EDGES), INPUTS = SIGNED_EDGES * SIGNED_EDGES + DRAWN };
static Complex inputs[INPUTS][2], results[INPUTS][FUNCTIONS];

static Complex of_parts(double x, double y) { return __builtin_complex((Real)x, (Real)y); }

static double edge(size_t i) { return i % 2 ? -EDGES[i / 2] : EDGES[i / 2]; }

static double draw_part(size_t kind) {
  switch (kind % 4) {
  case 0:
    return draw_sized(LIMIT(MIN_EXP) - LIMIT(MANT_DIG), LIMIT(MAX_EXP));
  case 1:
    return draw_sized(-4, 3);
  case 2:
    return draw_sized(-LIMIT(MANT_DIG) - 4, 11);
  default: /* beside the branch points */
    return either_sign(1 + draw_sized(-LIMIT(MANT_DIG), -1));
  }
}

static void make_inputs(void) {
  for (size_t i = 0; i < INPUTS; i++) {
    const double angle = draw() * 7, x = draw_part(i), y = draw_part(i / 4), u = draw_part(1), v = draw_part(1);
    if (i < (size_t)SIGNED_EDGES * SIGNED_EDGES)
      inputs[i][0] = of_parts(edge(i / SIGNED_EDGES), edge(i % SIGNED_EDGES));
    else /* On the unit circle, nearly all of the logarithm's real part cancels. */
      inputs[i][0] = i % 7 ? of_parts(x, y) : of_parts(cos(angle), sin(angle));
    inputs[i][1] = of_parts(u, i % 3 ? v : 0);
  }
}

/* Annex G leaves a sign open where it would come from that of a NaN, or from the sine of an infinity. */
static bool leaves_sign_open(size_t f, Complex z, bool is_imaginary) {
  static const struct {
    const char *name;
    bool is_circular, in_real, in_imaginary;
  } OPEN[] = {{"cexp", false, true, true},   {"csinh", false, true, false}, {"ccosh", false, false, true},
              {"ctanh", false, false, true}, {"csin", true, false, true},   {"ccos", true, false, true},
              {"ctan", true, true, false}};
  const double x = creal(z), y = cimag(z);
  for (size_t i = 0; i < COUNT(OPEN); i++)
    if (strcmp(OPEN[i].name, NAMES[f]) == 0 && !isfinite(OPEN[i].is_circular ? x : y))
      return is_imaginary ? OPEN[i].in_imaginary : OPEN[i].in_real;
  const bool is_even = strcmp(NAMES[f], "ccosh") == 0 || strcmp(NAMES[f], "ccos") == 0;
  return is_imaginary ? isnan(y) || (is_even && isnan(x)) : isnan(x) && strcmp(NAMES[f], "clog") != 0;
}

/* Each part is held to its own last place, however much smaller than the other it is. */
static double part_error(long double wanted, Real got, bool is_sign_open) {
  const Real rounded = (Real)wanted;
  const double error = distance(rounded, is_sign_open ? (Real)copysign(got, rounded) : got);
  return error > 0 && isinf(wanted) ? WRONG : error;
}

/* The error of w log z becomes a relative one, of the whole result. This is in units of that. */
static double power_error(Complex z, Complex w, Complex got) {
  const long double complex exponent = w * clogl(z), wanted = cexpl(exponent);
  if (z == 0 && creal(w) > 0)
    return got == 0 ? 0 : WRONG;
  if (!(cabsl(wanted) > LIMIT(MIN) && cabsl(wanted) < LIMIT(MAX) / 2))
    return 0;
  const long double error = cabsl(got - wanted) / cabsl(wanted) / LIMIT(EPSILON) / (1 + cabsl(exponent));
  return isnan(error) ? WRONG : (double)ceill(error);
}

int main(int count, char **words) {
  make_inputs();
  if (count < 2)
    return printf("%d ", FUNCTIONS) < 0 || write_inputs(inputs, sizeof *inputs, INPUTS);
  if (read_results(words[1], (Real *)results, (size_t)INPUTS * FUNCTIONS * 2))
    return 1;
  double worst[FUNCTIONS] = {0};
  size_t where[FUNCTIONS] = {0};
  for (size_t i = 0; i < INPUTS; i++) {
    const Complex z = inputs[i][0];
#define WANT(name) name##l(z),
    const long double complex wanted[] = {OF_ONE(WANT)};
    for (size_t f = 0; f < FUNCTIONS; f++) {
      const Complex got = results[i][f];
      const double error = f == COUNT(wanted)
                               ? power_error(z, inputs[i][1], got)
                               : fmax(part_error(creall(wanted[f]), (Real)creal(got), leaves_sign_open(f, z, false)),
                                      part_error(cimagl(wanted[f]), (Real)cimag(got), leaves_sign_open(f, z, true)));
      if (error > worst[f])
        worst[f] = error, where[f] = i;
    }
  }
  for (size_t f = 0; f < FUNCTIONS; f++) {
    const Complex z = inputs[where[f]][0], got = results[where[f]][f];
    printf("%s %.0f at %a, %a, which gave %a, %a\n", NAMES[f], worst[f], creal(z), cimag(z), creal(got), cimag(got));
  }
}

#endif
