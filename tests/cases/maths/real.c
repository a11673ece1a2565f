/* A kernel that calls each real function of quirks/maths; or, with -DJUDGE, its judge. */
#include <math.h>

#define OF_ONE(X)                                                                                                      \
  X(cbrt)                                                                                                              \
  X(erf)                                                                                                               \
  X(erfc)                                                                                                              \
  X(expm1)                                                                                                             \
  X(log1p) X(logb) X(lgamma) X(tgamma) X(sinpi) X(cospi) X(tanpi) X(sind) X(cosd) X(tand) X(asind) X(acosd) X(atand)
#define OF_TWO(X) X(remainder) X(fdim)

#ifndef JUDGE

#define DECLARE(name) float name##f(float);
OF_ONE(DECLARE)

void k(long i, const float *in, float *out, int functions) {
  const float x = in[2 * i], y = in[2 * i + 1];
  out += i * functions;
#define CALL_ONE(name) *out++ = name##f(x);
#define CALL_TWO(name) *out++ = name##f(x, y);
  OF_ONE(CALL_ONE)
  OF_TWO(CALL_TWO)
}

#else

typedef float Real;
typedef unsigned Word;
#include "judge.h"

#define PI 3.14159265358979323846264338327950288L

/* In a unit of which a half turn has `half`. The reductions are exact. */
static long double sine(long double x, int half) {
  const long double angle = remainderl(x, 2 * half);
  const long double acute = fabsl(angle) > half / 2.0L ? copysignl(half, angle) - angle : angle;
  return acute == 0 ? x * 0 : sinl(acute * PI / half);
}

static long double cosine(long double x, int half) {
  return sinl((half / 2.0L - fabsl(remainderl(x, 2 * half))) * PI / half);
}

/* Only a recent glibc has any of these. */
#define sinpil(x) sine(x, 1)
#define cospil(x) cosine(x, 1)
#define tanpil(x) (sine(x, 1) / cosine(x, 1))
#define sindl(x) sine(x, 180)
#define cosdl(x) cosine(x, 180)
#define tandl(x) (sine(x, 180) / cosine(x, 180))
#define asindl(x) (asinl(x) * 180 / PI)
#define acosdl(x) (acosl(x) * 180 / PI)
#define atandl(x) (atanl(x) * 180 / PI)

#define NAME(name) #name,
static const char *const NAMES[] = {OF_ONE(NAME) OF_TWO(NAME)};

/* Each is taken with both signs. The last row has the floats nearest to zeros of lgamma, and where results overflow. */
static const float EDGES[] = {
    0,          0x1p-149F,  0x1p-126F,  0x1p-26F, 0x1p-20F, 0.25F,    0.5F,     0.75F,     0.99999994F, 1,
    1.0000001F, 1.5F,       1.9999999F, 2,        2.5F,     3,        4,        8,         16,          27,
    30,         45,         60,         90,       135,      180,      270,      360,       450,         0x1p22F + 0.5F,
    0x1p23F,    8388609,    0x1p24F,    0x2dp30F, 1e30F,    FLT_MAX,  INFINITY, NAN,       2.4570246F,  2.7476826F,
    3.143581F,  3.9552944F, 10.05F,     35.04F,   35.05F,   41.0001F, 88.7228F, 88.72284F, 4.085e36F,   4.086e36F};

enum { FUNCTIONS = COUNT(NAMES), SIGNED_EDGES = 2 * COUNT(EDGES), INPUTS = SIGNED_EDGES * SIGNED_EDGES / 4 + 6000 };
static float inputs[INPUTS][2], results[INPUTS][FUNCTIONS];

static float draw_input(size_t kind) {
  switch (kind % 5) {
  case 0:
    return (float)draw_sized(-150, 128);
  case 1:
    return (float)draw_sized(-4, 1);
  case 2:
    return (float)draw_sized(0, 7);
  case 3:
    return (float)draw_sized(7, 40);
  default: /* beside a pole of the gammas, and a zero of sinpi */
    return (float)(draw_sized(-20, -2) - floor(draw() * 45));
  }
}

static void make_inputs(void) {
  size_t count = 0;
  for (size_t i = 0; i < COUNT(EDGES); i++)
    for (size_t j = 0; j < COUNT(EDGES); j++, count++) {
      inputs[count][0] = j % 2 ? -EDGES[i] : EDGES[i];
      inputs[count][1] = (float)either_sign(EDGES[j]);
    }
  for (; count < INPUTS; count++) {
    inputs[count][0] = draw_input(count);
    inputs[count][1] = draw_input(count / 5);
  }
}

/* Where the true value is a float, as those of sind(30) and tgamma(5) are, nothing else will do. */
static double error_of(long double wanted, float got) {
  const float rounded = (float)wanted;
  const double error = distance(rounded, got);
  return error > 0 && (wanted == rounded || fabsl(wanted - rounded) < fabsl(wanted) * 0x1p-60L) ? WRONG : error;
}

int main(int count, char **words) {
  make_inputs();
  if (count < 2)
    return printf("%d ", FUNCTIONS) < 0 || write_inputs(inputs, sizeof *inputs, INPUTS);
  if (read_results(words[1], *results, (size_t)INPUTS * FUNCTIONS))
    return 1;
  double worst[FUNCTIONS] = {0};
  size_t where[FUNCTIONS] = {0};
  for (size_t i = 0; i < INPUTS; i++) {
    const float x = inputs[i][0], y = inputs[i][1];
#define WANT_ONE(name) name##l(x),
#define WANT_TWO(name) name##f(x, y),
    const long double wanted[] = {OF_ONE(WANT_ONE) OF_TWO(WANT_TWO)};
    for (size_t f = 0; f < FUNCTIONS; f++) {
      const double error = error_of(wanted[f], results[i][f]);
      if (error > worst[f])
        worst[f] = error, where[f] = i;
    }
  }
  for (size_t f = 0; f < FUNCTIONS; f++)
    printf("%s %.0f at %a, %a, which gave %a\n", NAMES[f], worst[f], inputs[where[f]][0], inputs[where[f]][1],
           results[where[f]][f]);
}

#endif
