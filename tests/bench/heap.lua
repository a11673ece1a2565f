-- How the time of the library's heap grows with the number of live blocks, on one thread of a simulated device. The
-- peer is this machine's malloc, which shows how much of that is the processor's caches.
local t = require("harness")

-- It fills the heap with blocks of mixed sizes, replaces each of them twice, `stride` apart, and frees them.
local KERNEL = [[#include <stdlib.h>
void k(long thread, long count, long stride) {
  char **blocks = malloc(count * sizeof *blocks);
  unsigned random = 1;
  for (long i = 0; i < 3 * count; i++) {
    char *volatile *slot = blocks + (i < count ? i : i * stride % count);
    if (i >= count)
      free(*slot);
    random = random * 1664525 + 1013904223;
    *slot = malloc(1 + (random >> 16) % 100);
  }
  for (long i = 0; i < count; i++)
    free(blocks[i]);
  free(blocks);
}]]

t.dir = assert(io.popen("mktemp -d")):read("l")
t.exits(0, t.sh({ "clang-22", "-O2", "-S", "-emit-llvm", t.write("k.c", KERNEL) }))

local function least_seconds(way, count, stride)
  local launch = { "--each", "k", "--threads", 1, "--arg", "i64=" .. count, "--repeat", 9, "--heap", 1 << 29 }
  launch[#launch + 1] = "--arg=i64=" .. stride
  local report, result = t.run_on(way, "k.ll", table.unpack(launch))
  t.exits(0, result)
  local least = math.huge
  for _, each in ipairs(report.launches) do
    least = math.min(least, each.seconds)
  end
  return least
end

print(("%-10s %12s %10s %7s %10s %7s"):format("order", "live blocks", "ms", "growth", "libc: ms", "growth"))
for _, order in ipairs({ { "in turn", 1 }, { "scattered", 7919 } }) do
  local before, peer_before = math.huge, math.huge
  for _, count in ipairs({ 1000, 10000, 100000, 1000000 }) do
    local own, peer = least_seconds("amdgpu+", count, order[2]), least_seconds("host", count, order[2])
    local row = "%-10s %12d %10.2f %7.1f %10.2f %7.1f"
    print(row:format(order[1], count, own * 1e3, own / before, peer * 1e3, peer / peer_before))
    before, peer_before = own, peer
  end
end
t.sh({ "rm", "-rf", t.dir, t.dir .. ".out", t.dir .. ".err" })
