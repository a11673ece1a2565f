-- A claim that is proved by running all 2^32 inputs, beside a C loop over the same two functions. Both use one thread.
local stopwatch = require("stopwatch")

-- A division by way of a reciprocal and two fused steps, which is exact here, though no solver can tell.
local SIDES = [[
#include <math.h>
float src(float x) { return fabsf(x) > 1 && fabsf(x) < 1e30f ? x / 3 : 0; }
float tgt(float x) {
  const float guess = x * (1.0f / 3);
  return fabsf(x) > 1 && fabsf(x) < 1e30f ? fmaf(fmaf(-3, guess, x), 1.0f / 3, guess) : 0;
}
]]
local LOOP = [[
#include <stdint.h>
#include <string.h>
int main(void) {
  for (uint64_t block = 0; block < 1ULL << 32; block += 1 << 16) {
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < 1 << 16; i++) {
      const uint32_t bits = (uint32_t)block + i;
      uint32_t a, b;
      float x;
      memcpy(&x, &bits, 4);
      const float y = src(x), z = tgt(x);
      memcpy(&a, &y, 4);
      memcpy(&b, &z, 4);
      wrong |= (a != b) & ((y == y) | (z == z));
    }
    if (wrong)
      return 1;
  }
}
]]

local folder <close> = stopwatch.folder()
local base = folder.path .. "/"
assert(io.open(base .. "sides.c", "w")):write(SIDES):close()
assert(io.open(base .. "loop.c", "w")):write(SIDES, LOOP):close()
local clang = "cd " .. stopwatch.quote(base) .. " && clang-22 -fno-math-errno -ffp-contract=off "
assert(os.execute(clang .. "-O1 -S -emit-llvm sides.c"))
assert(os.execute(clang .. "-O3 -march=native loop.c -o loop -lm"))

local c_wall, c_processor, agreed = stopwatch.time(stopwatch.quote(base .. "loop") .. " && echo agreed")
assert(agreed:find("agreed"), "the C loop found a difference")
local line = "%s prove %s --json --no-cache -j 1 --timeout 300"
local wall, processor, report =
  stopwatch.time(line:format(stopwatch.quote(stopwatch.foible), stopwatch.quote(base .. "sides.ll")))
assert(report:find('"exhaustive"') and report:find('"proved"'), report)
print(("C loop  %.2f s (%.2f s of processor time)"):format(c_wall, c_processor))
print(("foible  %.2f s (%.2f s of processor time)"):format(wall, processor))
print(("foible takes %.2f times as long (%.2f in processor time)"):format(wall / c_wall, processor / c_processor))
