-- Arithmetic in software, beside what it stands in for: f64 beside compiler-rt, whose archive COMPILER_RT names; fmod
-- beside the C library's; and 128-bit division on cuda beside LLVM's own expansion.
local stopwatch = require("stopwatch")

local compiler_rt = os.getenv("COMPILER_RT")
if not compiler_rt then
  print("COMPILER_RT is not set, so compiler-rt is left out")
end

local BACKEND = [[
local q = require("foible")
q.backend("softhost", { extends = "host", lacks = { "f64" } })
]]
local OPERATION = [[
define $N @$name($N %a, $N %b) {
  %x = bitcast $N %a to $T
  %y = bitcast $N %b to $T
  %r = $instruction $T %x, %y
  %n = bitcast $T %r to $N
  ret $N %n
}
]]
local DRIVER = [[
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
enum { COUNT = 1 << 16, TURNS = 60 };
N ours(N, N);
T PEER(T, T);
static union { T real[COUNT]; N bits[COUNT]; } x, y, got, right;
static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}
static T some_real(void) {
  return ldexp(1 + drand48(), lrand48() % (2 * SPREAD + 1) - SPREAD) * (lrand48() % 2 ? 1 : -1);
}
int main(void) {
  for (int i = 0; i < COUNT; i++)
    x.real[i] = some_real(), y.real[i] = some_real();
  double own = INFINITY, peer = INFINITY;
  for (int turn = 0; turn < TURNS; turn++) {
    const double start = now();
    for (int i = 0; i < COUNT; i++)
      got.bits[i] = ours(x.bits[i], y.bits[i]);
    const double middle = now();
    for (int i = 0; i < COUNT; i++)
      right.real[i] = PEER(x.real[i], y.real[i]);
    peer = fmin(peer, now() - middle);
    own = fmin(own, middle - start);
  }
  printf("%f %f\n", own / COUNT, peer / COUNT);
  return memcmp(&got, &right, sizeof got) != 0;
}
]]

local folder <close> = stopwatch.folder()
local function run(line)
  assert(os.execute("cd " .. stopwatch.quote(folder.path) .. " && " .. line))
end
local function write(name, text)
  assert(io.open(folder.path .. "/" .. name, "w")):write(text):close()
end
local function read(name)
  local file <close> = assert(io.open(folder.path .. "/" .. name))
  return file:read("a")
end
local function apply(arguments)
  run(
    ("%s apply ours.ll %s --timeout 0.1 -j 1 2>log || ! cat log"):format(stopwatch.quote(stopwatch.foible), arguments)
  )
end
write("backend.lua", BACKEND)
write("driver.c", DRIVER)

-- Both peers are built for any x86-64, so ours is too.
local cpu = stopwatch.output("uname -m") == "x86_64\n" and " --cpu x86-64" or ""

local function race(instruction, T, peer, archive)
  local bits = T == "float" and 32 or 64
  write("ours.ll", (OPERATION:gsub("%$(%a+)", { name = "ours", instruction = instruction, T = T, N = "i" .. bits })))
  apply((archive and "backend.lua -b softhost --emulate f64" or "-b host") .. cpu .. " -o ours.o")
  assert(not stopwatch.output("llvm-nm-22 -u " .. stopwatch.quote(folder.path .. "/ours.o")):find(peer, 1, true))
  for _, spread in ipairs({ 2, 20, 60 }) do
    local line = "clang-22 -O2 -fno-builtin -DT=%s -DN=__UINT%d_TYPE__ -DPEER=%s -DSPREAD=%d driver.c ours.o %s -lm"
    run(line:format(T, bits, peer, spread, archive and stopwatch.quote(archive) or "") .. " && ./a.out >times")
    local own, theirs = read("times"):match("(%S+) (%S+)")
    local row = "%s f%d, exponents within %2d: %5.1f ns, against %5.1f ns for %-8s %.2f times"
    print(row:format(instruction, bits, spread, own, theirs, peer, own / theirs))
  end
end

for _, name in ipairs(compiler_rt and { "add", "mul", "div" } or {}) do
  race("f" .. name, "double", "__" .. name .. "df3", compiler_rt)
end
race("frem", "float", "fmodf")
race("frem", "double", "fmod")

local function instructions_in(name)
  return select(2, read(name):gsub("\n%s*[@%l][^\n]*;", ""))
end

for _, instruction in ipairs({ "udiv", "urem", "sdiv", "srem" }) do
  write("ours.ll", (OPERATION:gsub("%$(%a+)", { name = "ours", instruction = instruction, T = "i128", N = "i128" })))
  apply("-b cuda --cpu sm_80 -o ours.ptx")
  run("llc-22 -O3 -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 ours.ll -o llvm.ptx")
  local own, theirs = instructions_in("ours.ptx"), instructions_in("llvm.ptx")
  print(
    ("%s i128: %3d PTX instructions, against %3d for LLVM's  %.2f times"):format(instruction, own, theirs, own / theirs)
  )
end
