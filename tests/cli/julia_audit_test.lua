-- `foible audit`. Julia is slow to start, so each run audits many files, and the tests share what it found.
local t = require("harness")

local BACKENDS = { "cuda", "amdgpu", "metal", "opencl", "oneapi", "pocl" }

local function with_julia(program, ...)
  return t.sh({ "env", "JULIA=" .. program, t.command, "audit", ... })
end

-- A stand-in that greets as Julia does, and then does `rest`.
local function fake_julia(version, rest)
  local greeting = ('{"version": "%s"}'):format(version)
  t.write("greeting", string.pack("i8s8", 0, greeting))
  t.write("fake", "#!/bin/sh\ncat greeting >&3\n" .. rest)
  t.sh("chmod +x fake")
  return "./fake"
end

t.test("a missing or unfit Julia is a clear error", function()
  t.write("a.jl", "")
  t.contains(
    t.exits(2, with_julia("/no/julia", "a.jl")).err,
    "needs Julia, but `/no/julia` cannot be run: No such file"
  )
  t.contains(t.exits(2, with_julia("false", "a.jl")).err, "needs Julia, but `false` ended early")
  t.contains(t.exits(2, with_julia(fake_julia("1.9.4", ""), "a.jl")).err, "Julia 1.10 to 1.12, but `./fake` is 1.9.4")
  local crashed = t.exits(1, with_julia(fake_julia("1.12.5", "echo last words; kill -SEGV $$"), "a.jl"))
  t.contains(crashed.err, "the audit is incomplete: Julia was ended by SIGSEGV: last words")
end)

t.test("wrong usage is found before Julia starts", function()
  t.write("a.jl", "")
  t.contains(t.exits(2, with_julia("false")).err, "needs a Julia file")
  t.contains(t.exits(2, with_julia("false", "missing.jl")).err, "missing.jl")
  t.contains(t.exits(2, with_julia("false", "a.jl", "-b", "host")).err, "has no Julia package")
end)

if t.sanitized then
  return
end

t.test("a file that fails to load is an error at its line", function()
  t.need("julia")
  t.write("syntax.jl", "x = 1\ny = (\n")
  t.write("throws.jl", 'x = 1\n\ninclude("inner.jl")\n')
  t.write("inner.jl", "\n@device_override Base.no_such_helper(x) = 1\n")
  t.write("empty.jl", "x = 1\n")
  local report = t.json("audit", "syntax.jl", "throws.jl", "empty.jl")
  t.equal("syntax.jl", t.diagnostic(report, "syntax", "Julia cannot parse").file)
  local failure = t.diagnostic(report, "script", "Julia cannot load `throws.jl`")
  t.equal({ t.path("inner.jl"), 2 }, { failure.file, failure.line })
  t.contains(failure.detail, "no_such_helper")
  t.equal("empty.jl", t.diagnostic(report, "usage", "there is no overlay to audit").file)
end)

local function entry(report, name)
  for _, quirk in ipairs(report.quirks) do
    if quirk.name == name then
      return quirk
    end
  end
  error("no entry for " .. name)
end

-- Asserts that the files draw the findings in their comments, and no others.
local function draws_expected(report, paths)
  local expected, found = {}, {}
  for _, path in ipairs(paths) do
    local number = 0
    for line in io.lines(path) do
      number = number + 1
      expected[path .. ":" .. number] = line:match("# expect: (%S+)")
    end
  end
  for _, diagnostic in ipairs(report.diagnostics) do
    if diagnostic.severity ~= "note" then
      found[diagnostic.file .. ":" .. diagnostic.line] = ("%s[%s]"):format(diagnostic.severity, diagnostic.code)
    end
  end
  t.equal(expected, found, "findings")
end

t.test("the cases draw the findings in their comments, and no others", function()
  t.need("julia")
  local paths = t.glob("tests/cases/julia/*.jl")
  local basics = t.root .. "/tests/cli/julia/basics.lua"
  t.exits(0, t.foible("export", basics, "--no-std", "--to", "julia", "-b", "cuda", "-o", "basics.jl"))
  local report, result = t.json("audit", "--timeout", "120", "basics.jl", table.unpack(paths))
  t.exits(1, result)
  draws_expected(report, paths)
  local details = {}
  for _, diagnostic in ipairs(report.diagnostics) do
    details[#details + 1] = diagnostic.detail
  end
  details = table.concat(details, "\n")
  t.contains(details, "for    abs(-0.0)\nhost   0.0\ndevice -0.0")
  t.contains(details, "for    eight_times(Int32(123456))\nhost   987648\ndevice 0")
  t.contains(details, "for    spin(0x07)\nhost   0x07\ndevice never ends")
  t.contains(details, "for    step_by(Int8(0); by = Int8(77))\n")
  t.contains(details, "for    Inner.half(Int32(123456))\nhost   Int32(61728)\ndevice nothing")
  t.contains(details, "device nothing, and leaves ")
  t.equal("throws DomainError", entry(report, "sqrt").counterexample.device)
  t.equal("inference", entry(report, "warp").method)
  for _, name in ipairs({ "isodd", "isone", "conj", "throw_boundserror", "flip", "low_bit", "Int16" }) do
    t.equal("proved", entry(report, name).verdict, name)
  end
  t.equal({ "undecided", "undecided" }, { entry(report, "cbrt").verdict, entry(report, "size").verdict })
  t.contains(entry(report, "cbrt").reason, "calls `vendor_cbrt`")
  t.contains(entry(report, "is_set").reason, "several inner constructors")
  for _, name in ipairs({ "peek", "tick", "drain" }) do
    t.contains(entry(report, name).reason, "small inputs agree in Julia")
  end
  t.diagnostic(report, "inconsistent", "the plain overlay `abs(Float32)`")
  t.equal("Float64", report.julia.types[1])
end)

t.test("a vendor's library is read with --link, and a device's intrinsics by their models", function()
  t.need("julia")
  t.write(
    "vendor.jl",
    [[
@device_override Base.count_ones(x::UInt32) = Int(ccall("extern __nv_popc", llvmcall, Int32, (UInt32,), x))
@device_override Base.max(x::Float32, y::Float32) = ccall("extern __nv_fmaxf", llvmcall, Float32, (Float32, Float32), x, y)
@device_override Base.sqrt(x::Float32) = x < 0 ? throw(nothing) : ccall("llvm.nvvm.sqrt.approx.f", llvmcall, Float32, (Float32,), x)
@device_override Base.floor(x::Float32) = ccall("extern floorf", llvmcall, Float32, (Float32,), x)
]]
  )
  local report = t.json("audit", "vendor.jl", "-b", "cuda", "--link", t.need_cuda("nvvm/libdevice/libdevice.10.bc"))
  t.equal("proved", entry(report, "count_ones").verdict)
  t.equal({ kind = "model", name = "llvm.nvvm.fmax.f" }, entry(report, "max").given[1])
  t.contains(t.diagnostic(report, "inconsistent", "`max(").detail, "NaN32")
  t.contains(t.diagnostic(report, "inconsistent", "`sqrt(").detail, "where  `llvm.nvvm.sqrt.approx.f` gives")
  t.contains(entry(report, "floor").reason, "calls `floorf`")
  t.write("loose.jl", "third(x) = x / 3\n@device_override third(x::Float32) = x / 3\n")
  t.contains(
    t.diagnostic(t.json("audit", "loose.jl", "-b", "opencl"), "inconsistent", "`third(").detail,
    "`fdiv` gives"
  )
end)

t.test("a package's table is audited, with the helpers that a call reaches", function()
  t.need("julia")
  t.write(
    "packages/Tiny.jl",
    [[module Tiny
Base.Experimental.@MethodTable(table)
struct Metres; value::Int16; end
@noinline stop() = throw(nothing)
longer(x) = x
Base.Experimental.@consistent_overlay table @inline Base.Math.sin_domain_error(x) = stop()
Base.Experimental.@consistent_overlay table longer(x) = x isa Metres ? Metres(0) : x
Base.Experimental.@consistent_overlay table Base.isempty(x::Vector) = length(x) == 0
kernel(x) = x > 9 ? throw(DomainError(x)) : sin(x) + cos(x)
end]]
  )
  local result = t.sh(
    "JULIA_LOAD_PATH=packages:@stdlib JULIA_DEPOT_PATH=$PWD/depot: "
      .. t.quote(t.command)
      .. " audit --json --table Tiny.table --reach 'Tiny.kernel(::Float32)' --type Tiny.Metres --require proved"
  )
  local report = t.decode(t.exits(1, result).out)
  local uncovered = t.diagnostic(report, "unresolved", "throw helper `cos_domain_error(Any)`")
  t.equal(9, uncovered.notes[#uncovered.notes].line)
  t.lacks(result.out, "helper `s")
  t.equal("warning", t.diagnostic(report, "unresolved", "in place").severity)
  t.contains(t.diagnostic(report, "inconsistent", "longer").detail, "longer(Tiny.Metres(Int16(")
  t.diagnostic(report, "unverifiable", "is undecided, but a proof is required")
end)

t.test("each exported file loads, covers its package's, folds, and passes the audit", function()
  t.need("julia")
  local words = { "audit", "--timeout", "1", "--reach", "asin(::Float32)", "--reach", "Int32(::Int64)" }
  -- The comparisons with rationals are the same in every file, and slow, so they are audited once.
  for name in ("*throw* *error* check* exponent Bool div *index* ssqs StepRangeLen*"):gmatch("%S+") do
    table.move({ "--only", name }, 1, 2, #words + 1, words)
  end
  for _, backend in ipairs(BACKENDS) do
    t.exits(0, t.foible("export", "--to", "julia", "-b", backend, "-o", backend .. ".jl"))
    local checks = ('const BACKEND = "%s"\ninclude("%s.jl")\n'):format(backend, backend)
    for _, name in ipairs({ "covers", "inference" }) do
      checks = checks .. ('include("%s/tests/cli/julia/%s.jl")\n'):format(t.root, name)
    end
    words[#words + 1] = t.write("with_" .. backend .. ".jl", checks)
  end
  local report, result = t.json(table.unpack(words))
  t.equal({}, report.diagnostics, "diagnostics")
  t.exits(0, result)
  local proved = 0
  for _, quirk in ipairs(report.quirks) do
    assert(quirk.verdict ~= "undecided" or quirk.reason:find("small inputs agree"), quirk.name)
    proved = proved + (quirk.verdict == "proved" and 1 or 0)
  end
  assert(proved >= 30 * #BACKENDS, proved)
  report, result = t.json("audit", "cuda.jl", "--timeout", "0.1", "--only", "<", "--only", "cmp")
  t.exits(0, result)
  t.equal("tested", entry(report, "cmp").verdict)
end)

local function julia_of(version)
  return version == "1.12" and t.need("julia") or os.getenv("JULIA_LTS") or t.skip("JULIA_LTS does not name Julia 1.10")
end

local function audited(version, ...)
  local result = with_julia(julia_of(version), "--json", ...)
  return t.decode(result.out), result
end

local LOST_FOLD = t.root .. "/tests/cli/julia/lost_fold.jl"

t.test("Julia 1.10 gives the cases' answers too", function()
  local paths = { t.root .. "/tests/cli/julia/libdevice.jl" }
  for _, name in ipairs({ "overlays", "intrinsics", "device_method" }) do
    paths[#paths + 1] = ("%s/tests/cases/julia/%s.jl"):format(t.root, name)
  end
  local libdevice = t.need_cuda("nvvm/libdevice/libdevice.10.bc")
  local report = audited("1.10", "-b", "cuda", "--link", libdevice, table.unpack(paths))
  t.contains(report.julia.version, "1.10.")
  draws_expected(report, paths)
  t.equal("proved", entry(report, "count_ones").verdict)
end)

t.test("the exported `div` is left out of a Julia whose own divides otherwise", function()
  t.exits(0, t.foible("export", "--to", "julia", "-b", "metal", "-o", "metal.jl"))
  local report = audited("1.10", "metal.jl", "--only", "div", "--only", "exponent")
  t.equal({}, report.diagnostics)
  t.equal("proved", entry(report, "exponent").verdict)
  for _, quirk in ipairs(report.quirks) do
    t.lacks(quirk.name, "div")
  end
end)

for _, version in ipairs({ "1.10", "1.12" }) do
  t.test("--descend names the overlay that costs a fold, in Julia " .. version, function()
    local found = audited(version, LOST_FOLD, "--descend", "pick()").descend
    t.equal({ true, false, 1 }, { found.host_folds, found.device_folds, #found.causes })
    t.equal({ "refuse", LOST_FOLD, 13 }, { found.causes[1].name, found.causes[1].file, found.causes[1].line })
  end)

  t.test("emit writes a whole call graph that runs and throws, in Julia " .. version, function()
    local path = t.root .. "/tests/cli/julia/throwers.jl"
    local call = "both(::Core.LLVMPtr{Int,1}, ::Ptr{Int}, ::Int)"
    t.exits(0, t.sh({ "env", "JULIA=" .. julia_of(version), t.command, "emit", path, call, "-o", "k.ll" }))
    local which = 0
    local function run(x)
      local arguments = { "--arg", "i64[]=" .. x, "--arg", "i64=" .. which }
      local report = t.run_on("host", "k.ll", "--kernel", "kernel", "--threads", 1, table.unpack(arguments))
      t.equal({}, report.diagnostics)
      return report.exception == t.null and tostring(report.buffers[1][1]) or report.exception.type
    end
    for good, result, bad, thrown in t.read(path):gmatch(", +# (%S+) (%S+) (%S+) (%a+)\n") do
      which = which + 1
      t.equal({ result, thrown }, { run(good), run(bad) }, "case " .. which)
    end
    t.equal(13, which)
    local refused = t.json("apply", "k.ll", "--kernel", "look_up", "-b", "cuda", "-o", "out.ll")
    t.diagnostic(refused, "unsupported", "an address in the process that compiled it")
  end)
end

t.test("the change that --descend gives brings the fold back", function()
  t.need("julia")
  t.write("fold.jl", io.open(LOST_FOLD):read("a"))
  t.write("input", ":descend fold.jl pick()\n")
  local said = t.exits(0, t.sh(t.quote(t.command) .. " shell <input")).out
  t.contains(said, "it is proved consistent")
  local change = assert(said:match("help: write ([^\n]*)"), said)
  t.write("fold.jl", (t.read("fold.jl"):gsub("Base.Experimental.@overlay[^\n]*", change)))
  t.equal(true, audited("1.12", "fold.jl", "--descend", "pick()").descend.device_folds)
  t.write("fold.jl", (io.open(LOST_FOLD):read("a"):gsub("throw%(nothing%)", "0")))
  t.contains(t.foible("audit", "fold.jl", "--descend", "pick()").out, "it returns, where the host's method only throws")
end)

t.test("a comment or a baseline accepts a finding, and no other", function()
  t.need("julia")
  local dead = "@device_override Base.abs(x::Int8, y) = x"
  local wrong = "@device_override Base.abs(x::Int16) = x"
  t.write(
    "a.jl",
    dead .. " # foible: accept stale, not dead\n# foible: accept inconsistent, on purpose\n" .. wrong .. "\n"
  )
  local report, result = audited("1.12", "a.jl")
  t.exits(1, result)
  t.equal({ "error", "note" }, { t.diagnostic(report, "dead").severity, t.diagnostic(report, "inconsistent").severity })
  t.write("known.json", result.out)
  t.write("a.jl", "\n\n" .. dead .. "\n" .. wrong:gsub("16", "32") .. "\n")
  report = audited("1.12", "a.jl", "--baseline", "known.json")
  t.equal({ "note", "error" }, { t.diagnostic(report, "dead").severity, t.diagnostic(report, "inconsistent").severity })
  t.contains(t.exits(2, with_julia("false", "a.jl", "--baseline", "a.jl")).err, "not a report")
end)

t.test("--reach says why a call cannot be compiled", function()
  t.need("julia")
  t.write("a.jl", "@device_override Base.abs(x::Int8) = x < 0 ? -x : x\nloose(x) = Base.inferencebarrier(abs)(x)\n")
  local report = audited("1.12", "a.jl", "--reach", "nowhere(::Int)")
  t.contains(t.diagnostic(report, "usage", "--reach nowhere").detail, "`nowhere` not defined")
  report = audited("1.12", "a.jl", "--reach", "abs(::String)", "--reach", "loose(::Int)")
  t.diagnostic(report, "usage", "`--reach abs(::String)` matches no method")
  t.diagnostic(report, "unsupported", "`loose(::Int)` cannot be compiled")
end)

t.test("a Julia body's claim is decided as it is exported, and declared types are kept", function()
  t.need("julia")
  local function export(version, backend, method, body, more)
    t.write(
      "q.lua",
      ([[local q = require("foible")
      q.overlay("a", { consistent = true, julia = { method = "%s", body = "%s" } }) %s]]):format(
        method,
        body,
        more or ""
      )
    )
    local words = { "export", "q.lua", "--no-std", "--to", "julia", "-b", backend, "-o", "out.jl", "--json" }
    return t.decode(t.sh({ "env", "JULIA=" .. julia_of(version), t.command, table.unpack(words) }).out)
  end
  local abs, right, wrong = "Base.abs(x::Int32)", "x < 0 ? -x : x", "x < -1 ? -x : x"
  t.equal({}, export("1.12", "cuda", abs, right).diagnostics)
  t.contains(t.read("out.jl"), "\n@device_override function " .. abs)
  t.contains(t.diagnostic(export("1.10", "metal", abs, wrong), "inconsistent").detail, "abs(Int32(-1))")
  t.diagnostic(export("1.12", "cuda", abs, "(x"), "syntax", "Julia cannot parse")

  local report = export("1.12", "cuda", abs, right, 'q.overlay("b", { julia = { method = "Mine.f(x)", body = "x" } })')
  t.contains(t.diagnostic(report, "unverifiable", "`a` cannot be decided").detail, "`Mine` not defined")
  t.contains(t.read("out.jl"), "@overlay method_table function " .. abs)
  report = export("1.12", "opencl", "Base.abs(x::Float32)", "-floatmin(x) < x < floatmin(x) ? 0f0 : copysign(x, 1f0)")
  t.contains(t.diagnostic(report, "unverifiable").detail, "subnormal")
  report = export(
    "1.12",
    "mine",
    "Base.abs2(x::Int32)",
    "abs(x) * abs(x)",
    [[
    q.backend("mine", { extends = "cuda" }) q.julia_package("mine", { extends = "cuda", table = "Mine.table" })
    q.overlay("b", { julia = { method = "Base.abs(x::Int32)", body = "one(x)" } })]]
  )
  t.diagnostic(report, "inconsistent", "abs2")

  local typed = t.root .. "/tests/cli/julia/typed.lua"
  t.exits(0, t.foible("export", typed, "--no-std", "--to", "julia", "-b", "cuda", "-o", "typed.jl"))
  local signatures = {}
  for i, quirk in ipairs(audited("1.12", "typed.jl", "--require", "proved").quirks) do
    signatures[i] = quirk.verdict .. " " .. quirk.signature
  end
  table.sort(signatures)
  t.equal({ "proved (Bool)", "proved (Char)", "proved (ComplexF32)", "proved (Tuple{Int32, Bool})" }, signatures)
end)
