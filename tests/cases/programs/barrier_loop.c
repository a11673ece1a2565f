// A sum by halves, with a check in each round. The thread that throws adds nothing more, and the others finish.
// run: --each k --threads 16 --group-size 8 --arg i32[]=1,2,3,4,5,6,7,8,1,1,1,1,1,1,1,1 --arg i32[2]
// expect: 36,8
// run: --each k --threads 16 --group-size 8 --arg i32[]=1,2,3,4,5,6,7,8,1,1,1,1,1,900,1,900 --arg i32[2]
// expect: 36,905 throws 9
#include <assert.h>
void group_barrier(void);
static __attribute__((noinline)) void step(int *own, int offset, int is_busy) {
  if (is_busy) {
    assert(own[0] + own[offset] < 1000);
    own[0] += own[offset];
  }
  group_barrier();
}
void k(long i, int *in, int *out) {
  for (int offset = 4; offset; offset /= 2)
    step(in + i, offset, i % 8 < offset);
  if (i % 8 == 0)
    out[i / 8] = in[i];
}
