// The sized, unthrowing and array forms call the two that the program defines.
// compile: -O1 -fno-builtin
// run: --each k --threads 1 --arg i32[2]
// expect: 3,3
// on: host pocl cuda+ amdgpu+
#include <cstdlib>
#include <new>
alignas(16) static char room[64];
static int counts[2];
__attribute__((noinline)) void *operator new(std::size_t size) {
  if (size > 16)
    std::abort();
  return room + 16 * counts[0]++;
}
__attribute__((noinline)) void operator delete(void *) noexcept { counts[1]++; }
extern "C" void k(long, int *p) {
  int *volatile one = new int, *volatile many = new int[2], *volatile unthrown = new (std::nothrow) int;
  delete one;
  delete[] many;
  delete unthrown;
  p[0] = counts[0], p[1] = counts[1];
}
