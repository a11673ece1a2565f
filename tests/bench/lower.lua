-- `lower` of 30 quirks, cold and warm, beside clang compiling the same 30 device functions for the same target.
local json = require("dkjson")
local t = require("harness")

local CLANG = os.getenv("CLANG") or "clang-22"

-- Each is a name, the host side, the device side, and the device side in C.
local FUNCTIONS = {
  { "average", "T((q.u128(a) + q.u128(b)) >> 1)", "(a & b) + ((a ~ b) >> 1)", "(a & b) + ((a ^ b) >> 1)" },
  { "distance", "a > b and a - b or b - a", "a < b and b - a or a - b", "a < b ? b - a : a - b" },
  { "least", "a < b and a or b", "b ~ ((a ~ b) & -T(a < b))", "b ^ ((a ^ b) & -(T)(a < b))" },
  { "add_saturated", "a > T.max - b and T.max or a + b", "(a + b) | -T(a + b < a)", "(a + b) | -(T)((T)(a + b) < a)" },
  { "sub_saturated", "a > b and a - b or 0", "(a - b) & -T(a >= b)", "(a - b) & -(T)(a >= b)" },
  { "differing", "q.popcount((a | b) - (a & b))", "q.popcount(a ~ b)", "__builtin_popcountg((T)(a ^ b))" },
  {
    "checked_add",
    "a > T.max - b and fail() or a + b",
    "a + b < a and fail() or a + b",
    "(T)(a + b) < a ? fail() : a + b",
  },
  { "checked_sub", "b > a and fail() or a - b", "a - b > a and fail() or a - b", "(T)(a - b) > a ? fail() : a - b" },
  { "clear", "a - (a & b)", "a & ~b", "a & ~b" },
  { "either", "a + b - (a & b)", "a | b", "a | b" },
}

local lua = { 'local q = require("foible")', 'local function fail() q.throw("OverflowError", "overflow") end' }
local c = {
  "unsigned long long exception;",
  '__attribute__((noinline, cold)) static int fail(void) { exception = 1; __asm__ volatile("exit;"); return 0; }',
}
for _, width in ipairs({ { "u16", "unsigned short" }, { "u32", "unsigned" }, { "u64", "unsigned long long" } }) do
  local type, c_type = table.unpack(width)
  for _, each in ipairs(FUNCTIONS) do
    local name, host, device, in_c = table.unpack(each)
    lua[#lua + 1] = ([[
q.override("%s", {
  sig = q.fn({ T, T }, T),
  host = function(a, b) return %s end,
  device = function(a, b) return %s end,
})]]):format(name, host, device):gsub("%f[%w]T%f[%W]", "q." .. type)
    c[#c + 1] = ("T %s_%s(T a, T b) { return %s; }"):format(name, type, in_c):gsub("%f[%w]T%f[%W]", c_type)
  end
end

t.dir = assert(io.popen("mktemp -d")):read("l")
t.write("quirks.lua", table.concat(lua, "\n"))
t.write("quirks.c", table.concat(c, "\n"))

-- The median of the time that passes, and the mean of the processor time, in milliseconds.
local function measure(command, runs, prepare)
  local options = { "--shell=none", "--warmup=1", "--runs=" .. runs, "--prepare=" .. (prepare or "true") }
  t.exits(0, t.sh({ "hyperfine", "--export-json=times.json", command, table.unpack(options) }))
  local result = json.decode(t.read("times.json")).results[1]
  return result.median * 1e3, (result.user + result.system) * 1e3
end

print(("%-6s %-34s %9s %9s %9s %9s"):format("output", "", "wall ms", "ratio", "CPU ms", "ratio"))
for _, output in ipairs({ { "ptx", "-S" }, { "bc", "-c -emit-llvm" } }) do
  local suffix, flags = table.unpack(output)
  local lower = ("%s lower quirks.lua -b cuda --cpu sm_90 --cache cache -o out.%s"):format(t.quote(t.command), suffix)
  local clang = ("%s -O2 --target=nvptx64-nvidia-cuda -march=sm_90 %s quirks.c -o c.%s"):format(CLANG, flags, suffix)
  local peer_wall, peer_cpu = measure(clang, 30)
  local function show(what, wall, cpu)
    print(("%-6s %-34s %9.1f %9.2f %9.1f %9.2f"):format(suffix, what, wall, wall / peer_wall, cpu, cpu / peer_cpu))
  end
  show("clang -O2", peer_wall, peer_cpu)
  show("lower, cold: proving each claim", measure(lower, 2, "rm -rf cache"))
  show("lower, after an edit: verdicts kept", measure(lower, 10, "rm -rf cache/results-1"))
  show("lower, warm", measure(lower, 30))
end
t.sh({ "rm", "-rf", t.dir, t.dir .. ".out", t.dir .. ".err" })
