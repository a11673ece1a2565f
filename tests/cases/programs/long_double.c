// x86's 80-bit type and fp128, in a struct and a table as the host lays them out. The answers are the processor's.
// compile: -fno-math-errno
// run: --each k --threads 4 --arg i64[]=3,-7,9007199254740993,1000
// expect: 2124245126185007169,672159283404033481,1561227606034602571,3750466531051231731
#include <math.h>
struct Pair {
  char tag;
  long double wide;
  __float128 quad;
};
static const long double WEIGHTS[] = {0.1L, -2.5L, 1e-30L, 1.0L / 3};
void k(long i, long *p) {
  volatile struct Pair pair = {1, p[i], p[i]};
  const long double x = fmal(pair.wide, WEIGHTS[i], sqrtl(fabsl(pair.wide))) - pair.tag;
  const __float128 y = pair.quad / 7 + x;
  const long double rest = (long double)(y - (long)y);
  p[i] = (long)(rest * 0x1p62L) ^ (int)floorl(x / 3) ^ (y < x) ^ (unsigned char)(float)fmaxl(rest * 100, 0);
}
