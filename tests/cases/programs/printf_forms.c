// on: host pocl intel cuda+
// run: --each k --threads 1 --arg i32[]=300,1
// expect: prints [44|  odd|12c|+0300|%|3.0e+02|A|8589934592]
#include <stdio.h>
void k(long i, int *p) {
  printf("[%hhd|%5s|%zx|%+0*d|%%|%.1e|%c|%lld]\n", (char)p[0], p[1] ? "odd" : "even", (size_t)p[0], 5, p[0], (double)p[0],
         64 + p[1], (long long)p[1] << 33);
  puts("done");
  fprintf(stdout, "and\n");
  putchar('!');
  fflush(stdout);
}
