-- What each protocol costs a kernel that never throws: time on PoCL against a check that only returns, and registers
-- and stack under ptxas against a bare trap.
local t = require("harness")

local folder = t.root .. "/tests/bench/protocols/"
local KERNELS = { "gather", "scale", "window" }
local PROTOCOLS = { "site", "record", "packed", "mailbox", "print" }
local THREADS, LAUNCHES, ROUNDS = 1 << 18, 100, tonumber(os.getenv("ROUNDS")) or 8

local function compile(name, fail)
  t.write("fail.h", "__attribute__((noreturn)) void bare_trap(void);\n#define FAIL(helper) " .. fail .. "\n")
  local flags = "-O2 -fno-vectorize -fno-unroll-loops -S -emit-llvm -include fail.h"
  t.exits(0, t.sh(("clang-22 %s %s -o %s.ll"):format(flags, t.quote(folder .. "kernels.c"), name)))
end

-- The module and the flags of a variant: a protocol, "returns" or "traps".
local function variant(name)
  local is_baseline = name == "returns" or name == "traps"
  return ("%s.ll %s --protocol %s"):format(
    is_baseline and name or "throws",
    t.quote(folder .. "quirks.lua"),
    is_baseline and "site" or name
  )
end

-- The fastest of many launches, on one of PoCL's threads. CPU time would not do: the kernel books that of a running
-- thread late, so a launch can seem to take next to none.
local function seconds(kernel, name)
  local line = "POCL_CPU_MAX_CU_COUNT=1 %s run %s -b pocl --each %s --threads N --repeat %d --json"
    .. " --arg 'i32[N]=0' --arg 'i32[N]' --arg i32=N"
  local result =
    t.exits(0, t.sh(line:gsub("%f[%u]N%f[^%u]", THREADS):format(t.quote(t.command), variant(name), kernel, LAUNCHES)))
  local times = {}
  for used in result.out:gmatch('"seconds": ([%d.]+)') do
    times[#times + 1] = tonumber(used)
  end
  return math.min(table.unpack(times))
end

local function resources(kernel, name)
  t.exits(0, t.sh(("%s apply %s -b cuda --each %s -o k.ptx"):format(t.quote(t.command), variant(name), kernel)))
  local said = t.exits(0, t.sh("ptxas -v -arch=sm_90 k.ptx -o k.cubin")).err
  local stack = said:match("(%d+) bytes cumulative stack size") or said:match("(%d+) bytes stack frame")
  return ("%s / %s"):format(said:match("Used (%d+) registers"), stack)
end

local function row(label, cells)
  print(("  %-8s" .. ("%12s"):rep(#cells)):format(label, table.unpack(cells)))
end

t.test("modules", function()
  for name, fail in pairs({
    throws = "do { helper(); __builtin_unreachable(); } while (0)",
    returns = "return",
    traps = "bare_trap()",
  }) do
    compile(name, fail)
  end
  print("ptxas -v for sm_90: registers / bytes of stack")
  row("", { "bare trap", table.unpack(PROTOCOLS) })
  for _, kernel in ipairs(t.need("ptxas") and KERNELS) do
    local cells = {}
    for i, name in ipairs({ "traps", table.unpack(PROTOCOLS) }) do
      cells[i] = resources(kernel, name)
    end
    row(kernel, cells)
  end

  print(
    ("PoCL, %d threads: the fastest of %d launches, as a ratio to a check that only returns"):format(
      THREADS,
      LAUNCHES * ROUNDS
    )
  )
  -- The baseline runs twice, to show how small a difference this machine can tell.
  row("", { "returns", "the same", table.unpack(PROTOCOLS) })
  for _, kernel in ipairs(ROUNDS > 0 and KERNELS or {}) do
    local best = {}
    for _ = 1, ROUNDS do
      for i, name in ipairs({ "returns", "returns", table.unpack(PROTOCOLS) }) do
        best[i] = math.min(best[i] or math.huge, seconds(kernel, name))
      end
    end
    local cells = { ("%.3f ms"):format(best[1] * 1e3) }
    for i = 2, #best do
      cells[i] = ("%.2f"):format(best[i] / best[1])
    end
    row(kernel, cells)
  end
end)

os.exit(t.run_all())
