/* Kernels that call libm and compiler-rt. */
#include <complex.h>
#include <math.h>

void single(long i, float *x) { x[i] = sinf(x[i]) + powf(x[i], x[i + 1]); }

void doubled(long i, double *x) { x[i] = sin(x[i]) + pow(x[i], x[i + 1]) + expm1(x[i]) + (double)lround(x[i]); }

/* None of these needs a vendor's library. */
void exact(long i, float *x, float complex *z) {
  int exponent = 0;
  float whole = 0;
  const float parts = frexpf(x[i], &exponent) + modff(x[i], &whole) + fmodf(x[i], 3);
  x[i] = parts + ldexpf(whole, exponent) + __builtin_powif(floorf(x[i]), exponent) + sqrtf(roundf(x[i]));
  z[i] = z[i] * z[i + 1] / z[i + 2];
}
