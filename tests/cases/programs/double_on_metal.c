// A device without f64 computes it in software, to the same bits.
// compile: -fno-math-errno
// on: host metal+ oneapi+
// run: --emulate f64 --each k --threads 3 --arg f32[]=16777216,3,1e-30
// expect: 0.25,0.25,0.25
#include <math.h>
void k(long i, float *p) {
  const double x = p[i], wide = sqrt(x * x) + 0.25;
  p[i] = (float)(wide - x / 1.0);
}
