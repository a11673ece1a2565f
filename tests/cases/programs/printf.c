// on: host pocl intel cuda+
// run: --each k --threads 2 --arg i32[]=7,9
// expect: prints thread 1 has 9 and 4.50
#include <stdio.h>
void k(long i, int *p) { printf("thread %ld has %d and %.2f\n", i, p[i], p[i] / 2.0); }
