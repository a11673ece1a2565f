-- `apply` beside llvm-link and opt making the same replacement, and how its time grows with functions and quirks.
-- Times are CPU seconds, the least of several runs; memory is the most that any one process held.
local t = require("harness")

local RUNS = tonumber(os.getenv("FOIBLE_RUNS") or 7)
local TRIPLE = 'target triple = "nvptx64-nvidia-cuda"\n'

-- Each function calls one of the replaced functions, and throws through a helper on a path of its own.
local function write_module(name, functions, quirks)
  local lines = { TRIPLE, "declare void @fail() noreturn" }
  for i = 1, quirks do
    lines[#lines + 1] = ("declare i32 @host_%d(i32)"):format(i)
  end
  for i = 1, functions do
    lines[#lines + 1] = ([[
define i32 @f%d(i32 %%x, ptr %%p) {
  %%y = call i32 @host_%d(i32 %%x)
  %%ok = icmp ult i32 %%y, %d
  br i1 %%ok, label %%pass, label %%bad
bad:
  call void @fail()
  unreachable
pass:
  %%at = getelementptr i32, ptr %%p, i32 %%y
  %%v = load i32, ptr %%at
  %%r = add i32 %%v, %%x
  ret i32 %%r
}]]):format(i, i % quirks + 1, i + 1)
  end
  t.write(name .. ".ll", table.concat(lines, "\n"))
  t.exits(0, t.sh({ "llvm-as-22", name .. ".ll" }))
  t.write(
    name .. ".lua",
    ([[
local q = require("foible")
for i = 1, %d do
  local name = "host_" .. i
  q.overlay(name, { symbol = name, sig = q.fn({ q.i32 }, q.i32), device = function(x) return x * 3 + i end })
end
q.override("fail", { host = q.always_throws, device = function() q.throw("BoundsError", "outside") end })
]]):format(quirks)
  )
end

-- The commands take turns, so that a slow spell of the machine falls on both.
local function measure(...)
  local results = {}
  for _ = 1, RUNS do
    for i, command in ipairs({ ... }) do
      local report = t.exits(0, t.sh({ t.dir .. "/measure", "sh", "-c", command })).out
      local seconds, kilobytes = report:match("(%S+) (%d+)\n$")
      local so_far = results[i] or { time = math.huge, memory = 0 }
      results[i] =
        { time = math.min(so_far.time, tonumber(seconds)), memory = math.max(so_far.memory, kilobytes / 1024) }
    end
  end
  return table.unpack(results)
end

local function apply(name, suffix)
  return ("%s apply %s.%s %s.lua -b cuda -o out.bc --no-cache"):format(t.quote(t.command), name, suffix, name)
end

t.test("apply", function()
  t.write(
    "measure.c",
    [[
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv) {
  int status;
  struct rusage u;
  if (!fork())
    return execvp(argv[1], argv + 1);
  wait4(-1, &status, 0, &u);
  const double seconds = u.ru_utime.tv_sec + u.ru_stime.tv_sec + (u.ru_utime.tv_usec + u.ru_stime.tv_usec) / 1e6;
  printf("%f %ld\n", seconds, u.ru_maxrss);
  return status != 0;
}]]
  )
  t.exits(0, t.sh("clang-22 measure.c -o measure"))
  write_module("base", 20000, 100)
  t.exits(0, t.foible("lower", "base.lua", "-b", "cuda", "-o", "quirks.bc"))
  print("20,000 functions, 100 quirks     apply            llvm-link + opt   speed-up  memory")
  for _, suffix in ipairs({ "ll", "bc" }) do
    local both =
      "llvm-link-22 base.%s quirks.bc -o linked.bc && opt-22 -passes=always-inline,globaldce linked.bc -o peer.bc"
    local own, peer = measure(apply("base", suffix), both:format(suffix))
    local row = "  from .%s                       %.3f s %4.0f MB  %.3f s %4.0f MB   %.2fx     %.2fx"
    print(
      row:format(suffix, own.time, own.memory, peer.time, peer.memory, peer.time / own.time, own.memory / peer.memory)
    )
  end
  for _, suffix in ipairs({ "ll", "bc" }) do
    local line = apply("base", suffix):gsub("out%.bc", "out." .. suffix)
    local verify = ("opt-22 -passes=verify base.%s -o peer.%s %s"):format(suffix, suffix, suffix == "ll" and "-S" or "")
    local own, peer, older = measure(line, verify, line .. " --llvm 14")
    local row =
      ".%s to .%s: %.2f of the time that opt takes to read, verify and write; --llvm 14 takes %.2f times as long"
    print(row:format(suffix, suffix, own.time / peer.time, older.time / own.time))
  end
  write_module("few_functions", 2000, 100)
  write_module("many_quirks", 20000, 1000)
  local base, few, many = measure(apply("base", "bc"), apply("few_functions", "bc"), apply("many_quirks", "bc"))
  print(("ten times the functions: %.1f times the time"):format(base.time / few.time))
  print(("ten times the quirks:    %.1f times the time"):format(many.time / base.time))
end)

os.exit(t.run_all())
