-- What a verdict rests on: `assume`, which is checked where a quirk is used; other claims; and its budget.
local t = require("harness")

local function script(text)
  return t.write("quirks.lua", 'local q = require("foible")\nlocal unary = q.fn({ q.i32 }, q.i32)\n' .. text)
end

local function compile(source)
  t.exits(0, t.sh({ t.need("clang-22"), "-O1", "-S", "-emit-llvm", t.write("m.c", source) }))
end

-- Gives what `k` leaves in its array, and the type that it throws.
local function run(way, values)
  local report, result = t.run_on(
    way,
    "m.ll",
    "quirks.lua",
    "--each",
    "k",
    "--threads",
    #values,
    "--arg",
    "i32[]=" .. table.concat(values, ",")
  )
  assert(report.buffers, result.out)
  return { report.buffers[1], report.exception ~= t.null and report.exception.type or nil }
end

local HALVE = [[
local halve = q.override("halve", { sig = unary, %s
  assume = function(x) return x >= 0 end,
  host = function(x) return q.div(x, 2) end,
  device = function(x) return q.ashr(x, 1) end })
]]
local CALLS_HALVE = "int halve(int); void k(long i, int *p) { p[i] = halve(p[i]); }"

t.test("outside its assume an instruction keeps its meaning", function()
  script([[q.override("narrow", { instruction = "udiv", sig = q.fn({ q.u32, q.u32 }, q.u32),
    assume = function(a, b) return a < 256 and b < 256 and b ~= 0 end,
    device = function(a, b) return q.u32(q.u8(a) // q.u8(b)) end })]])
  compile("void k(long i, unsigned *p) { p[i] /= i + 10; }")
  for _, way in ipairs({ "host", "pocl", "cuda+", "metal+" }) do
    t.equal({ { 20, 100000 } }, run(way, { 200, 1100000 }), way)
  end
end)

t.test("outside its assume a declared function is the quirk's host, unless that is trusted", function()
  compile(CALLS_HALVE)
  script(HALVE:format(""))
  t.equal({ { 3, -3 } }, run("cuda+", { 7, -7 }))
  script(HALVE:format("trust = true,"))
  t.equal({ { 3, -4 } }, run("cuda+", { 7, -7 }))
end)

t.test("outside its assume the module's own definition runs, if the device can run it", function()
  script(HALVE:format(""))
  local caller = "void k(long i, int *p) { p[i] = halve(p[i]); }"
  compile("__attribute__((noinline)) int halve(int x) { return x < 0 ? 99 : x / 2; }" .. caller)
  t.equal({ { 3, 99 } }, run("cuda+", { 7, -7 }))
  compile("int ask(int); __attribute__((noinline)) int halve(int x) { return x < 0 ? ask(x) : x / 2; }" .. caller)
  t.equal({ { 3, -7 }, "AssumptionError" }, run("cuda+", { 7, -7 }))
end)

t.test("a host side that the device cannot run throws AssumptionError", function()
  script([[q.override("halve", { sig = unary, assume = function(x) return x >= 0 end,
    host = function(x) return q.i32(q.f64(x) / 2) end, device = function(x) return q.ashr(x, 1) end })]])
  compile(CALLS_HALVE)
  t.equal({ { 3, -3 } }, run("cuda+", { 7, -7 }))
  t.equal({ { 3, -7 }, "AssumptionError" }, run("metal+", { 7, -7 }))
end)

t.test("a lowered function and a call from a body check the assume", function()
  script(HALVE:format("") .. 'q.overlay("quarter", { sig = unary, device = function(x) return halve(halve(x)) end })')
  t.exits(0, t.foible("lower", "quirks.lua", "-b", "host", "-o", "out.o"))
  t.write(
    "main.c",
    "int halve_i32(int), quarter_i32(int), printf(const char *, ...);\n"
      .. 'int main(void) { printf("%d %d", halve_i32(-7), quarter_i32(-7)); }'
  )
  t.equal("-3 -1", t.exits(0, t.sh("clang-22 main.c out.o && ./a.out")).out)
end)

t.test("a claim that calls a quirk is about the check too", function()
  local caller = [[q.override("caller", { sig = unary,
    host = function(x) return q.div(x, 2) end, device = function(x) return halve(x) end })]]
  t.exits(0, t.foible("check", script(HALVE:format("") .. caller), "-b", "cuda", "--require", "proved"))
  t.diagnostic(
    t.json("check", script(HALVE:format("trust = true,") .. caller), "-b", "cuda"),
    "inconsistent",
    "`caller`"
  )
end)

t.test("the optimiser removes a check that holds", function()
  script(HALVE:format(""))
  local function applied(argument)
    compile("int halve(int); int f(int x) { return halve(" .. argument .. "); }")
    return t.exits(0, t.foible("apply", "m.ll", "quirks.lua", "-b", "cuda", "--optimize", "-o", "-")).out
  end
  t.contains(applied("x"), "icmp")
  t.lacks(applied("x & 255"), "icmp")
end)

t.test("trust needs an assume", function()
  script('q.overlay("f", { sig = unary, trust = true, device = function(x) return x end })')
  t.diagnostic(t.json("check", "quirks.lua"), "type", "`f` has no `assume` to trust")
end)

t.test("given names the assume", function()
  local report = t.json("check", script(HALVE:format("")), "-b", "cuda")
  t.equal({ "proved", { { kind = "assume", name = "x >= 0" } } }, { report.quirks[1].verdict, report.quirks[1].given })
end)

t.test("a claim is tested on just the back ends where it rests on a tested one", function()
  script([[local sig = q.fn({ q.u64, q.u64 }, q.u64)
    q.override("udiv", { sig = sig, instruction = "udiv", when = { backend = "cuda" }, device = function(x, y)
      for i = q.u64(0), x do
        if i == 1099511627777 then return 0 end
      end
      return x // y
    end })
    q.override("tenth", { sig = sig,
      host = function(x, y) return x // (y | 1) end, device = function(x, y) return x // (1 | y) end })]])
  local check = { "check", "quirks.lua", "--only", "tenth", "--timeout", 0.5, "-b", "cuda" }
  local verdicts = {}
  for _, quirk in ipairs(t.json("-b", "host", table.unpack(check)).quirks) do
    verdicts[table.concat(quirk.backends)] = { quirk.verdict, quirk.given }
  end
  t.equal({ host = { "proved", {} }, cuda = { "tested", { { kind = "claim", name = "udiv" } } } }, verdicts)
  t.contains(t.exits(0, t.foible(table.unpack(check))).out, "given claim udiv")
  t.diagnostic(t.json("--require", "proved", table.unpack(check)), "unverifiable", "`tenth`")
end)

t.test("given names a back end that may flush subnormals", function()
  script([[q.override("twice", { sig = q.fn({ q.f32 }, q.f32),
    host = function(x) return x * 2 end, device = function(x) return x + x end })]])
  local quirks = t.json("check", "quirks.lua", "-b", "metal", "-b", "cuda").quirks
  t.equal({ { { kind = "subnormals", name = "metal" } }, {} }, { quirks[1].given, quirks[2].given })
end)

t.test("a proof that runs out of time does not change the output in silence", function()
  script([[q.override("rest", { sig = q.fn({ q.u64, q.u64 }, q.u64),
    host = function(x, y) return x % y end,
    device = function(x, y)
      local r = x % y
      for i = 63, 0, -1 do
        if x >> i >= y then x = x - (y << i) end
      end
      return x + r - r
    end })]])
  compile("unsigned long rest(unsigned long, unsigned long); unsigned long f(void) { return rest(100, 7); }")
  local report, result = t.json("apply", "m.ll", "quirks.lua", "-b", "cuda", "--timeout", "0.05", "-o", "out.ll")
  t.exits(0, result)
  local warning = t.diagnostic(report, "unverifiable", "is not folded, as the proof of `rest` did not finish")
  t.equal("warning", warning.severity)
end)
