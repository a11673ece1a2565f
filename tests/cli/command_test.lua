-- The command line, exit codes, reports and output files.
local t = require("harness")

local GOOD = [[
local q = require("foible")
q.overlay("next", { sig = q.fn({ q.i32 }, q.i32), device = function(x) return x + 1 end })
q.overlay("last", { sig = q.fn({ q.i32 }, q.i32), device = function(x) return x - 1 end })
]]
local REFUTED = [[
local q = require("foible")
q.override("wrong", {
  sig = q.fn({ q.i8 }, q.i8),
  host = function(x) return x end,
  device = function(x) return x == 5 and 6 or x end,
})
]]

local function names(report)
  local list = {}
  for i, quirk in ipairs(report.quirks) do
    list[i] = quirk.name
  end
  return list
end

t.test("help and version", function()
  t.contains(t.exits(0, t.foible("--help")).out, "  lower ")
  t.contains(t.exits(0, t.foible("check", "--help")).out, "--shard I/N")
  t.lacks(t.exits(0, t.foible("help", "lower")).out, "--shard")
  assert(t.exits(0, t.foible("--version")).out:find("^foible %d+%.%d+%.%d+\n$"))
end)

t.test("wrong usage exits with 2 and says what is wrong, as JSON too", function()
  t.write("good.lua", GOOD)
  for arguments, message in pairs({
    ["chek"] = "no command `chek`",
    ["check --nothing"] = "no flag `--nothing`",
    ["check good.lua -o x.ll"] = "`check` does not take -o",
    ["check good.lua -b cuad"] = "no back end `cuad`",
    ["check good.lua --only nxet"] = "no quirk is named `nxet`",
    ["check good.lua --shard 3/2"] = "--shard takes I/N",
    ["check good.lua --require tested"] = "--require takes `proved`",
    ["check good.lua --timeout soon"] = "--timeout takes a number",
    ["check good.lua -j 0"] = "-j takes a whole number",
    ["check good.lua -D julia"] = "-D takes KEY=VALUE",
    ["check good.lua -D julia=new"] = "-D julia=new is not a version",
    ["check good.lua --cpu bogus"] = "no processor `bogus` for amdgpu, cuda, host",
    ["throws good.lua -b amdgpu --cpu sm_80"] = "no processor `sm_80` for amdgpu",
    ["explain next good.lua --protocol bogus"] = "no protocol `bogus`",
    ["check good.lua --depfile -"] = "--depfile needs a file",
    ["check good.lua --sarif -"] = "--sarif needs a file",
    ["lower good.lua -b cuda -o x.ll --junit x.ll.manifest.json"] = "the manifest of -o and --junit would both write",
    ["check missing.lua"] = "No such file",
    ["check ."] = "Is a directory",
    ["lower good.lua -o x.ll"] = "needs one back end",
    ["lower good.lua -b cuda"] = "needs an output file",
    ["lower good.lua -b cuda -o x.txt"] = "the suffix of `x.txt`",
    ["lower good.lua -b cuda -o nowhere/x.ll"] = "cannot write the file",
    ["prove"] = "needs one module",
  }) do
    local command = t.quote(t.command) .. " " .. arguments
    t.contains(t.exits(2, t.sh(command)).err, message)
    local report = t.decode(t.exits(2, t.sh(command .. " --json")).out)
    t.equal(1, report.format)
    t.contains(report.diagnostics[1].message, message)
  end
  t.contains(t.exits(2, t.foible("check", "-b")).err, "-b needs a value")
  t.exits(0, t.foible("check", "good.lua", "--cpu", "sm_80"))
  t.contains(t.foible("lower", "good.lua", "-b", "cuda", "-o", "nowhere/x.ll").err, "nowhere/x.ll: error[io]")
end)

t.test("a function is not exported under the name of a library call that it is compiled to", function()
  local script = [[
    local q = require("foible")
    q.overlay("power", { symbol = "pow", sig = q.fn({ q.f64, q.f64 }, q.f64), device = function(x, y) return %s end })
    q.overlay("other", { sig = q.fn({ q.f64, q.f64 }, q.f64), device = function(x, y) return x ^ y end })
  ]]
  local report, result = t.json("lower", t.write("s.lua", script:format("x ^ y")), "-b", "host", "-o", "s.o")
  t.exits(1, result)
  t.diagnostic(report, "unsupported", "`power` would call itself without end")
  t.equal(nil, t.read("s.o"))
  t.exits(0, t.foible("lower", t.write("s.lua", script:format("x * y")), "-b", "host", "-o", "s.o"))
end)

t.test("an error has its place, its source line, a caret and help", function()
  t.write(
    "bad.lua",
    'local q = require("foible")\nq.overlay("é", { sig = q.fn({ q.i32 }, q.i32),\n\tdevice = function(x) --[[ü]] return x >> 1 end })\n'
  )
  t.equal(
    "bad.lua:3:40: error[type]: `>>` does not take i32\n"
      .. "    3 | \tdevice = function(x) --[[ü]] return x >> 1 end })\n"
      .. "      | \t                                      ^\n"
      .. "  help: Lua's `>>` drops the sign: use q.ashr to keep it, or q.lshr to shift in zeros\n"
      .. "  bad.lua:2:1: note: in `é` (i32) -> i32\n",
    t.exits(1, t.foible("check", "bad.lua")).err
  )
end)

t.test("syntax errors and Lua errors point at their token", function()
  for source, expected in pairs({
    ["local x = 1\nif x != 2 then end\n"] = { "syntax", 2, 6, "~=" },
    ["local t = {\n  a = 1\n  b = 2\n}\n"] = { "syntax", 3, 3, "comma" },
    ["local function f()\n  return 1\n"] = { "syntax", 2, 11, "`end`" },
    ["local s = 'open\nlocal t = 1\n"] = { "syntax", 1, 11, "Lua 5.4" },
    ["local k <const> = 1\nlocal function f() k = 2 end\n"] = { "syntax", 2, 20, "Lua 5.4" },
    ["local x = 1\nx = x + tostrng(x)\n"] = { "script", 2, 9, "did you mean `tostring`" },
    ["q.overlay()\n"] = { "script", 1, 1, 'require("foible")' },
    ["\n  error({})\n"] = { "script", 2, 3, "stopped here" },
    ["local m = require('absent')\n"] = { "script", 1, 11, "stopped here" },
  }) do
    t.write("bad.lua", source)
    local report, result = t.json("check", "bad.lua")
    local error = report.diagnostics[1]
    t.exits(1, result)
    t.equal({ expected[1], expected[2], expected[3] }, { error.code, error.line, error.column }, source)
    t.contains(error.help, expected[4])
  end
end)

t.test("deep and endless bodies are limits, not crashes", function()
  local define =
    'local q = require("foible")\n%s\nq.overlay("f", { sig = q.fn({ q.i32 }, q.i32), device = function(x) return %s end })'
  for _, source in ipairs({
    define:format("", ("x + "):rep(50000) .. "x"),
    define:format("", ("("):rep(5000) .. "x" .. (")"):rep(5000)),
    define:format("local function f(x, n) return f(x, n + 1) + 1 end", "f(x, 0)"),
    define:format(
      "local function f(x, n, m) return n == 40 and x or f(x, n + 1, 2 * m) + f(x, n + 1, 2 * m + 1) end",
      "f(x, 0, 0)"
    ),
    "local function f() return f() + 1 end f()",
  }) do
    t.write("deep.lua", source)
    local report, result = t.json("check", "deep.lua")
    t.exits(1, result)
    t.diagnostic(report, "limit")
  end
end)

t.test("a counterexample shows its values by name, in decimal and in bits", function()
  local err = t.exits(1, t.foible("check", t.write("wrong.lua", REFUTED), "-b", "cuda")).err
  t.contains(err, "wrong.lua:2:1: error[inconsistent]: `wrong` (i8) -> i8 on cuda differs from the host's")
  t.contains(err, "x = 5 (0x05)")
  t.equal({ args = { "0x05" }, host = "0x05", device = "0x06" }, t.json("check", "wrong.lua").quirks[1].counterexample)
end)

t.test("a failed run leaves the output as it was", function()
  t.write("out.ll", "old")
  t.contains(
    t.exits(1, t.foible("lower", t.write("wrong.lua", REFUTED), "-b", "cuda", "-o", "out.ll")).err,
    "inconsistent"
  )
  t.contains(
    t.exits(1, t.foible("lower", t.write("bad.lua", GOOD .. "end"), "-b", "cuda", "-o", "out.ll")).err,
    "syntax"
  )
  t.equal("old", t.read("out.ll"))
  t.equal("bad.lua\nout.ll\nwrong.lua\n", t.sh("ls -A").out)
end)

t.test("--only and --shard pick quirks", function()
  t.write("good.lua", GOOD)
  t.equal({ "next", "last" }, names(t.json("check", "good.lua")))
  t.equal({ "last" }, names(t.json("check", "good.lua", "--only", "l*")))
  t.equal({ "next" }, names(t.json("check", "good.lua", "--only=next_i32")))
  t.equal({ "next" }, names(t.json("check", "good.lua", "--shard", "1/2")))
  t.equal({ "last" }, names(t.json("check", "good.lua", "--shard", "2/2")))
end)

t.test("each back end gets the definition of the highest rank", function()
  t.write(
    "ranks.lua",
    [[
local q = require("foible")
q.backend("child", { extends = "cuda" })
q.backend("grandchild", { extends = "child" })
for _, when in ipairs({ {}, { lacks = "f64" }, { backend = { "cuda", "metal" } }, { backend = "child" } }) do
  q.overlay("f", { sig = q.fn({}), when = when, device = function() end })
end]]
  )
  local groups = {}
  for i, quirk in ipairs(t.json("check", "ranks.lua").quirks) do
    groups[i] = table.concat(quirk.backends, " ")
  end
  t.equal({ "amdgpu host opencl pocl", "oneapi", "cuda metal", "child grandchild" }, groups)
end)

t.test("require, -I, -D and the depfile", function()
  t.write("lib dir/step.lua", 'return tonumber(require("foible").definitions.step)')
  t.write("src/near.lua", "return 100")
  t.write(
    "src/main.lua",
    [[
local q, step, near = require("foible"), require("step"), require("near")
q.overlay("f", { sig = q.fn({}, q.i32), device = function() return near + step end })]]
  )
  t.exits(
    0,
    t.foible("lower", "src/main.lua", "-I", "lib dir", "-Dstep=23", "-bhost", "-o", "f.ll", "--depfile", "f.d")
  )
  t.contains(t.read("f.ll"), "ret i32 123")
  t.equal("f.ll: src/main.lua lib\\ dir/step.lua src/near.lua\n", t.read("f.d"))
end)

t.test("q.llvm takes its reference from a module beside the script", function()
  t.write("ref/host.ll", "define i32 @twice(i32 noundef %x) {\n  %y = shl nsw i32 %x, 1\n  ret i32 %y\n}\n")
  local script = [[
local q = require("foible")
q.override("twice", { sig = q.fn({ q.%s }, q.i32), host = q.llvm("host.ll", "%s"), device = function(x) return %s end })]]
  local function check(...)
    return (t.json("check", t.write("ref/twice.lua", script:format(...))))
  end
  -- Where the host overflows it is undefined, and the device is free.
  t.equal("proved", check("i32", "twice", "x == q.i32.max and 7 or x + x").quirks[1].verdict)
  t.equal("refuted", check("i32", "twice", "x == 1000 and 7 or x + x").quirks[1].verdict)
  t.diagnostic(check("i64", "twice", "0"), "stale", "does not have the signature (i64) -> i32")
  t.contains(t.diagnostic(check("i32", "twise", "0"), "unresolved").help, "`twice`")
end)

t.test("-Werror makes a warning an error", function()
  t.write(
    "hidden.lua",
    [[
local q = require("foible")
q.overlay("f", { sig = q.fn({}), when = { lacks = "f64" }, device = function() end })
q.overlay("f", { sig = q.fn({}), when = { backend = { "metal", "oneapi" } }, device = function() end })]]
  )
  t.contains(t.exits(0, t.foible("check", "hidden.lua")).err, "warning[shadowed]")
  t.contains(t.exits(1, t.foible("check", "hidden.lua", "-Werror")).err, "error[shadowed]")
end)

t.test("text from a script stays text", function()
  t.write("odd.lua", 'require("foible").overlay("a\\"\\\\\\27[31m\\255", { sig = 1 })')
  local plain = t.exits(1, t.foible("check", "odd.lua", "--only", "*")).err
  t.lacks(plain, "\27")
  t.write("odd.lua", 'error("a\\"\\\\\\27[31m\\255")')
  t.lacks(t.foible("check", "odd.lua").err, "\27")
  t.equal('a"\\\27[31m\u{fffd}', t.json("check", "odd.lua").diagnostics[1].message)
  t.contains(t.foible("check", "odd.lua", "--color").err, "\27[1;31merror[script]")
end)

t.test("a conversion that is generic in its result is named by that too", function()
  t.write(
    "convert.lua",
    [[
local q = require("foible")
for _, T in ipairs({ q.i16, q.i32, q.i64 }) do
  q.overlay("to_int", { sig = q.fn({ q.f32 }, T), device = function(x) return T(x) end })
end
q.overlay("to_int", { sig = q.fn({ q.f64 }, q.i8), device = function(x) return q.i8(x) end })]]
  )
  local ir = t.exits(0, t.foible("lower", "convert.lua", "-b", "host", "-o", "-")).out
  for _, name in ipairs({ "f32_i16", "f32_i32", "f32_i64", "f64" }) do
    t.contains(ir, "@to_int_" .. name .. "(")
  end
end)

t.test("a precondition is shown without its comments", function()
  t.write(
    "assume.lua",
    [[
local q = require("foible")
q.overlay("f", { sig = q.fn({ q.i8 }), device = function() end, assume = function(x) -- (small)
  return x > 0 -- positive
    and q.abs(x) < 40
end })]]
  )
  t.equal("x > 0 and q.abs(x) < 40", t.json("check", "assume.lua").quirks[1].assume)
end)

t.test("a pasted character is named as the fault", function()
  t.write("pasted.lua", "local t = { a = 1,\u{a0}b = 2 }")
  t.contains(t.diagnostic(t.json("check", "pasted.lua"), "syntax").help, "pasted space")
end)
