// An empty vector's end is an offset from null, on which LLVM's inference of address spaces crashes.
// compile: -O1
// run: --each k --threads 2 --arg i32[]=0,3
// expect: 12,15
#include <vector>
extern "C" void k(long i, int *p) {
  std::vector<std::vector<int>> rows(p[i]);
  rows.push_back(std::vector<int>(p[i], 1));
  rows.back().push_back(1);
  p[i] = rows.size() + 10 + rows.back().back();
}
