// Vectors and 128-bit integers of a double that is computed in software.
// compile: -fno-math-errno
// on: host metal+ oneapi+ intel
// run: --emulate f64 --each k --threads 3 --arg i64[]=3,-7,9007199254740993
// expect: 97167,79327,100001
#include <math.h>
typedef double Four __attribute__((vector_size(32)));
void k(long i, long *p) {
  volatile Four given = {p[i], 0.1, -1e-310, 3};
  const Four squares = given * given + given / 3;
  const double sum = squares[0] + squares[1] + squares[2] * 1e300 + fmod(squares[0], 0.7) + rint(squares[3] / 4);
  const __int128 large = (__int128)(sum * 1e5);
  p[i] = (long)(large >> 8) ^ (long)((double)large / (1 + fabs(sum))) ^ isnan(sum) ^ (sum >= 12.5);
}
