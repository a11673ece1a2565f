// Ordinary C++, compiled for the host. The first parameter is the thread's index.
#include <array>
#include <cstdint>

extern "C" void lookup(int64_t i, const int32_t *wanted, int32_t *found) {
  const std::array<int32_t, 4> primes{2, 3, 5, 7};
  found[i] = primes.at(wanted[i]);
}
