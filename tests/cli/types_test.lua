-- Vectors, tables, the rarer floats, and quirks for comparisons and atomics: proved, refused, shown and run.
local t = require("harness")

local HEAD = 'local q = require("foible")\nlocal V = q.vector(q.i32, 4)\n'
local WAYS = t.sanitized and { "metal+" } or { "host", "pocl", "intel", "cuda+", "amdgpu+", "metal+" }

for _, name in ipairs({ "vectors.lua", "rules.lua" }) do
  t.test("the claims of " .. name .. " get their verdicts", function()
    local path, wanted, got = t.root .. "/tests/cases/types/" .. name, {}, {}
    for claim, verdict in t.read(path):gmatch('%("([%w_]+)",[^\n]*%-%- expect: (%a+)') do
      wanted[claim] = verdict
    end
    for _, verdict in ipairs(t.json("check", path, "-b", "cuda", "--timeout", t.sanitized and 12 or 4).quirks) do
      got[verdict.name] = verdict.verdict
    end
    t.equal(wanted, got)
  end)
end

t.test("a mistake with a vector, a table or an atomic is named", function()
  for body, message in pairs({
    ["return v[4]"] = "not below the length, 4",
    ["return v[0.5]"] = "an index cannot be",
    ["return V(1, 2)[0]"] = "4 arguments",
    ["return q.vector(q.i32, 2)(v)[0]"] = "cannot be converted",
    ["return v < v and 1 or 0"] = "vector(bool, 4)",
    ["return q.atomic_inc(p, 1)"] = "`q.atomic_inc` does not take ptr(i32)",
  }) do
    local definition = 'q.overlay("f", { sig = q.fn({ V, q.ptr(q.i32) }, q.i32), device = function(v, p) %s end })'
    t.write("a.lua", HEAD .. definition:format(body))
    t.diagnostic(t.json("check", "a.lua", "-b", "cuda"), "type", message)
  end
  for line, message in pairs({
    ["q.vector(q.i128, 2)"] = "up to 64 bits",
    ["q.vector(q.i8, 65)"] = "from 2 to 64",
    ["q.constant(q.u8, { 1, 256 })"] = "item 2",
    ["q.constant(q.u8, { [0] = 1, 2 })"] = "key 0",
    ["q.constant(q.f32, { 0.1, 16777217 })"] = "item 2",
    ["q.constant(q.u8, {})"] = "1 to 65536",
  }) do
    t.contains(t.exits(1, t.foible("check", t.write("a.lua", HEAD .. line))).err, message)
  end
end)

t.test("the shell reads and shows them", function()
  t.write("a.lua", HEAD .. [[
    local function third(x) return x / 3 end
    for _, T in ipairs({ q.bf16, q.f80, q.f128 }) do
      q.overlay("third_" .. T.name, { sig = q.fn({ T }, T), host = third, device = third })
    end
    q.overlay("twice", { sig = q.fn({ V }, V), device = function(v) return v + v end })]])
  t.write("input", ":call third_bf16 1\n:call third_f80 1\n:call third_f128 1\n:call twice {1, 2, 3, -4}\n")
  local out = t.exits(0, t.sh(t.quote(t.command) .. " shell a.lua -b cuda < input")).out
  t.contains(out, "0.334 (0x3eab)")
  t.contains(out, "0.33333333333333333334 (0x3ffdaaaaaaaaaaaaaaab)")
  t.contains(out, "(0x3ffd5555555555555555555555555555)")
  t.contains(out, "-8")
end)

local SCRIPT = HEAD
  .. [[
local Reals = q.vector(q.f32, 4)
local squares, weights = q.constant(q.i32, { 0, 1, 4, 9, 16 }), q.constant(q.f32, { 0.5, -2 })
q.overlay("mix", { sig = q.fn({ q.i32, q.ptr(q.f32) }, q.i32), device = function(x, most)
  local v = V(x, 2, -7, squares[x]) // 2
  v[x & 3] = v[x & 3] + 100
  local reals = Reals(v) * Reals(weights[x & 1])
  q.atomic_max(most, reals[0], "relaxed", "device")
  return q.i32(q.f128(q.bf16(reals[0] + reals[1] + reals[2] + reals[3])) * 2)
end })
q.overlay("backwards", { instruction = "icmp sgt", sig = q.fn({ q.i64, q.i64 }, q.bool), device = function(x, y)
  return x < y
end })]]

local KERNEL = [[int mix(int, float *);
void k(long i, float *most, long *p) { p[i] = mix(p[i], most) + 1000 * (p[i] > i + 1); }]]

for _, way in ipairs(WAYS) do
  t.test("they run on " .. way, function()
    t.write("a.lua", SCRIPT)
    t.exits(0, t.sh({ t.need("clang-22"), "-S", "-emit-llvm", t.write("k.c", KERNEL) }))
    local arguments = { "--each", "k", "--threads", 4, "--arg", "f32[1]", "--arg", "i64[]=0,3,4,5" }
    local report, result = t.run_on(way, "k.ll", "a.lua", table.unpack(arguments))
    t.equal({ { 51 }, { 1097, -408, 107, 5 } }, report.buffers, result.out)
    t.equal({ "BoundsError", 3 }, { report.exception.type, report.exception.thread })
  end)
end
