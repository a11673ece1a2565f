// Ordinary C++ for the host. The first parameter is the thread's index.
#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

int32_t calibrate(int32_t raw); // the host has this, and a device does not

extern "C" void lookup(int64_t i, const int32_t *in, int32_t *out) {
  const std::array<int32_t, 4> gains{2, 3, 5, 7};
  if (in[i] < 0)
    throw std::domain_error("negative channel " + std::to_string(in[i]));
  out[i] = calibrate(gains.at(in[i]));
}
