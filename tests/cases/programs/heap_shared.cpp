// on: host cuda+ amdgpu+
// run: --each k --threads 2 --arg i32[]=10,20
// expect: 12,22
#include <memory>
extern "C" void k(long i, int *p) {
  const auto first = std::make_shared<int>(p[i]), second = first;
  p[i] = *second + first.use_count();
}
