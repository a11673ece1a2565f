-- `export --to julia`. Translated bodies are run in Julia beside the same bodies as Foible lowers them; what the
-- exported files mean to Julia's compiler is in julia_audit_test.lua. FOIBLE_SEED chooses other bodies.
local t = require("harness")
local generate = require("lowering.generate")

local PRELUDE = 'local q = require("foible")\n'

local function export(script, ...)
  t.write("q.lua", PRELUDE .. script)
  local report, result = t.json("export", "q.lua", "--to", "julia", "-o", "out.jl", ...)
  return t.read("out.jl"), report, result
end

local function exported(script, ...)
  local text, _, result = export(script, ...)
  t.exits(0, result)
  return text
end

local ABS = "sig = q.fn({ q.i32 }, q.i32), host = function(x) return x < 0 and -x or x end, "

t.test("only a proved claim with no condition becomes a consistent overlay", function()
  local text = exported(
    ([[
    q.override("a", { julia = "Base.abs", ABS device = function(x) return q.abs(x) end })
    q.overlay("b", { julia = "plain", ABS device = function(x) return x end })
    q.override("c", { julia = "assumed", ABS assume = function(x) return x > 0 end, device = function(x) return x end })
    q.override("d", { julia = "close", ulp = 1, sig = q.fn({ q.f16 }, q.f16), host = function(x) return x end,
      device = function(x) return x end })
    q.overlay("e", { julia = { method = "source(x::Real)", body = "return x" } })
    q.device_function("lane", { sig = q.fn({}, q.u32), device = function() return q.local_id(0) end })
    q.override("unnamed", { ABS device = function(x) return q.abs(x) end })
  ]]):gsub("ABS", ABS),
    "-b",
    "cuda",
    "--no-std"
  )
  t.contains(text, "\n@device_override function Base.abs(x::Int32)\n    return foible_abs(x)\nend")
  for name, why in pairs({
    plain = "claims nothing",
    assumed = "`assume` does",
    close = "the host's",
    source = "claims nothing",
  }) do
    t.contains(text, why .. ".\nBase.Experimental.@overlay method_table function " .. name .. "(")
  end
  t.contains(text, "\n@device_function function lane()")
  t.contains(text, "threadIdx()[dimension] - 1")
  t.lacks(text, "unnamed")
end)

t.test("a claim that is only tested is plain, or an error if a proof is required", function()
  local script = [[q.override("s", { julia = "Base.sin", sig = q.fn({ q.f64 }, q.f64), host = q.libm("sin"),
    device = q.extern("sin") })]]
  local text = exported(script, "-b", "cuda", "--no-std", "--timeout", "0.3")
  t.contains(text, "tested, but not proved.\nBase.Experimental.@overlay method_table function Base.sin(x1::Float64)")
  t.contains(text, 'ccall("extern sin", llvmcall, Float64, (Float64,), x1)')
  local _, report = export(script, "-b", "cuda", "--no-std", "--timeout", "0.3", "--require", "proved")
  t.diagnostic(report, "unverifiable", "a proof is required")
end)

t.test("a refuted claim is refused, and the old file stays", function()
  t.write("out.jl", "old")
  local text, report, result =
    export('q.override("a", { julia = "Base.abs", ' .. ABS .. "device = function(x) return x end })", "-b", "cuda")
  t.exits(1, result)
  t.diagnostic(report, "inconsistent")
  t.equal("old", text)
end)

t.test("a script's definition takes the place of the library's", function()
  local text = exported(
    [[
    q.override("throw_boundserror", { symbol = { "j_throw_boundserror_*", "julia_throw_boundserror_*" },
      host = q.always_throws, device = function() q.throw("BoundsError", "by symbol") end })
    q.override("any", { julia = "Base.Math.sin_domain_error", host = q.always_throws,
      device = function() q.throw("DomainError", "by name") end })
    q.override("checked_abs", { sig = q.fn({ q.i8 }, q.i8), host = function(x) return x end, device = function(x) return x end })
    q.override("mine", { julia = "Base._throw_dmrs(a, b, c)", when = { julia = ">=1.11.2, ~=1.13" },
      host = q.always_throws, device = function() q.throw("DimensionMismatch", "by method") end })
  ]],
    "-b",
    "metal"
  )
  t.equal(1, select(2, text:gsub("Base%.throw_boundserror%(", "")), "definitions")
  t.contains(text, "@inline function Base.throw_boundserror(A, I)\n    foible_only_throw_boundserror()\n")
  t.contains(text, '@noinline foible_only_throw_boundserror() = @gputhrow "BoundsError" "by symbol"\n')
  t.equal(1, select(2, text:gsub("%.sin_domain_error%(", "")), "definitions")
  t.contains(text, "@overlay method_table function Base.Checked.checked_abs(x::Int8)\n    return x\n")
  local guard =
    "(VERSION.major, VERSION.minor, VERSION.patch) >= (1, 11, 2) && (VERSION.major, VERSION.minor) != (1, 13)"
  t.contains(
    text,
    "@static if " .. guard .. "\n    @device_override @foible_consistent @inline function Base._throw_dmrs(a,"
  )
  t.contains(
    text,
    "@static if !(" .. guard .. ")\n    @device_override @foible_consistent @inline function Base._throw_dmrs(n,"
  )
end)

t.test("a given version of Julia leaves out what it rules out", function()
  t.contains(exported("", "-b", "metal"), "Base.checkbounds(")
  t.lacks(exported("", "-b", "metal", "-D", "julia=1.11.4"), "Base.checkbounds(")
end)

t.test("parameters come from the signature", function()
  local text = exported(
    [[
    q.overlay("a", { julia = { "Base.trunc(::Type{Int32}, x)", "Base.:(-)", "f(value::T) where {T<:Real}",
      "g(::Type{T}, ::T) where T", "(::Type{T})(x) where {T<:Signed}" },
      sig = q.fn({ q.f32 }, q.i32), device = function(begin) return q.i32(-begin) end })
  ]],
    "-b",
    "cuda",
    "--no-std"
  )
  t.contains(text, "function Base.trunc(::Type{Int32}, a_begin::Float32)\n")
  t.contains(text, "function Base.:(-)(a_begin::Float32)\n    return foible_saturate(Int32, foible_negate(a_begin))")
  t.contains(text, "function f(a_begin::Float32)\n")
  t.contains(text, "function g(::Type{Float32}, a_begin::Float32)\n")
  t.contains(text, "function (::Type{T})(a_begin::Float32) where {T<:Signed}\n")
end)

t.test("text stays text", function()
  local text = exported(
    [[q.overlay("a", { julia = { method = "f", why = "\u{202e}" },
      device = function() q.throw("DomainError", '$(run(`x`)) "\\\n') end })]],
    "-b",
    "cuda",
    "--no-std"
  )
  t.contains(text, [[@gputhrow "DomainError" "\$(run(`x`)) \"\\\x0a"]])
  t.contains(text, "# ???\n")
end)

for _, case in ipairs({
  { "type", "Julia method is `f(x::Int64)`", '{ julia = "f(x::Int64)", ABS device = function(x) return x end }' },
  { "type", "digits", '{ julia = "f(x; digits = 0)", ABS device = function(x) return x end }' },
  { "type", "f(c::Char)", '{ julia = "f(c::Char)", sig = q.fn({ q.u32 }, q.u32), device = function(c) return c end }' },
  {
    "ambiguous",
    "`f(y::Int64, ::T) where {T}`",
    '{ julia = { method = "f(x::Int, ::T) where T", body = "1" } })'
      .. ' q.overlay("b", { julia = { method = "f(y::Int64, ::T) where {T}", body = "2" } }',
  },
  { "stale", "Julia method is `f(x, y)`", '{ julia = "f(x, y)", ABS device = function(x) return x end }' },
  { "type", "`julia` cannot be", "{ julia = 5, ABS device = function(x) return x end }" },
  { "type", "names no method", '{ julia = { body = "1" } }' },
  { "type", "has no `device`", '{ julia = "f" }' },
  { "unknown-field", "`boddy`", '{ julia = { method = "f", boddy = "1" } }' },
  { "unsupported", "inline assembly", '{ julia = "f", sig = q.fn({}), device = q.asm("exit;", "") }' },
  {
    "ambiguous",
    "`f(y)`",
    '{ julia = { method = "f(x)", body = "1" } }) q.overlay("b", { julia = { method = "f(y)", body = "2" } }',
  },
  {
    "ambiguous",
    "`f(z)`",
    '{ when = { julia = ">1.10" }, julia = { method = "f(x)", body = "1" } })'
      .. ' q.overlay("b", { when = { julia = "<1.12" }, julia = { method = "f(z)", body = "2" } }',
  },
}) do
  t.test("export reports " .. case[2], function()
    local _, report, result = export('q.overlay("a", ' .. case[3]:gsub("ABS", ABS) .. ")", "-b", "cuda", "--no-std")
    t.exits(1, result)
    t.diagnostic(report, case[1], case[2])
  end)
end

t.test("a method whose own types disagree with `sig` is an error", function()
  local script = t.root .. "/tests/cli/julia/typed_signature.lua"
  t.diagnostic(t.json("export", script, "--to", "julia", "-b", "cuda", "-o", "no.jl"), "type", "z::ComplexF32")
  t.equal(nil, t.read("no.jl"))
end)

t.test("a package leaves out quirks of the library, and keeps its own messages", function()
  local script = 'q.backend("mine", { extends = "cuda" }) q.julia_package("mine", { extends = "cuda", %s })'
  local fields = 'omits = { "julia_step_*" }, reasons = { ["Base.throw_boundserror"] = "Out of $bounds" }'
  local text = exported(script:format(fields), "-b", "mine")
  t.lacks(text, "StepRangeLen")
  t.contains(text, 'throw_boundserror() = @gputhrow "BoundsError" "Out of \\$bounds"')
  t.contains(exported("", "-b", "cuda"), "StepRangeLen")
  t.contains(select(3, export(script:format('omits = "nothing_*"'), "-b", "mine")).out, "nothing_*")
end)

t.test("wrong usage", function()
  t.contains(t.exits(2, t.foible("export", "--to", "julia", "-b", "host", "-o", "x")).err, "has no Julia package")
  t.contains(t.exits(2, t.foible("export", "--to", "jula", "-b", "cuda", "-o", "x")).err, "did you mean `julia`")
  t.contains(t.exits(2, t.foible("export", "-b", "cuda", "-o", "x")).err, "needs a format")
end)

t.test("a new back end has the package of the one that it extends, or its own", function()
  local script = 'q.backend("mine", { extends = "cuda" })\n'
  t.contains(exported(script, "-b", "mine"), "The quirks of CUDA.jl")
  script = script .. 'q.julia_package("mine", { name = "Mine.jl", table = "Mine.table" })'
  local _, report = export(script, "-b", "mine")
  t.diagnostic(report, "unsupported", "q.group_id, which q.julia_package does not give")
  local ids = ', local_id = "0", group_id = "0", group_size = "1", group_count = "1" })'
  script = script:gsub(" }%)$", ids) .. 'q.overlay("a", { julia = { method = "f(x)", body = "x" } })'
  t.contains(exported(script, "-b", "mine"), "Base.Experimental.@overlay Mine.table function")
end)

t.test("check marks Julia source as unverified", function()
  t.write(
    "q.lua",
    PRELUDE .. 'q.override("a", { julia = { method = "f(x)", body = "x" }, when = { backend = "cuda" } })'
  )
  local report, result = t.json("check", "q.lua")
  t.exits(0, result)
  t.equal({ "unclaimed", { "cuda" } }, { report.quirks[1].verdict, report.quirks[1].backends })
  t.contains(report.quirks[1].reason, "unverified")
  t.equal("error", t.diagnostic(t.json("check", "q.lua", "--require", "proved"), "unverifiable").severity)
end)

t.test("each file's @gputhrow reaches its package's own way of reporting", function()
  local mocks = [[
const said = String[]
mutable struct Record; subtype; reason; end
Base.setproperty!(::Record, ::Symbol, text) = push!(said, text)
kernel_state() = (exception_info = Record(0, 0),)
macro strptr(text::String) text end
macro gpu_throw(text::String) :(push!(said, $text); throw(nothing)) end
macro println(text::String) :(push!(said, $text)) end
Base.Experimental.@MethodTable(method_table)
macro device_override(definition) esc(:(Base.Experimental.@overlay(method_table, $definition))) end
]]
  t.write(
    "q.lua",
    PRELUDE
      .. 'q.override("a", { julia = "error", host = q.always_throws, device = function() q.throw("DomainError", "x") end })'
  )
  local program = {}
  for i, backend in ipairs({ "cuda", "amdgpu", "opencl" }) do
    t.exits(0, t.foible("export", "q.lua", "--no-std", "--to", "julia", "-b", backend, "-o", backend .. ".jl"))
    program[i] = ([[module M%d
%sinclude("%s.jl")
try @gputhrow "BoundsError" "why" catch thrown; println(thrown, said) end
Base.visit(m -> println(Core.Compiler.decode_effects_override(m.purity).consistent_overlay), method_table)
end]]):format(i, mocks, backend)
  end
  if not t.sanitized then
    local output =
      t.exits(0, t.sh({ t.need("julia"), "--startup-file=no", "--compile=min", "-e", table.concat(program, "\n") })).out
    -- The mock's @device_override is plain, so only OpenCL.jl's file, which expects that, adds the claim.
    t.equal(
      'nothing["BoundsError", "why"]\nfalse\nnothing["BoundsError: why"]\nfalse\nnothing["ERROR: BoundsError: why."]\ntrue\n',
      output
    )
  end
end)

-- ---- The translation ----

local STRUCTS = [[
local made = pair({ re = a, begin = b })
made.re = made.re + made.begin
local last
for i = 1, 3 do
  local first, second = both(made.re, q.i32(i))
  if i == 1 then last = first else last = second * first end
  made.begin = last
end
return made.begin]]

local function agree(cases, extra)
  local script, list = { PRELUDE, "local function flag(_, overflowed) return overflowed end", extra }, {}
  for i, case in ipairs(cases) do
    script[#script + 1] = ([[do
local function body(a, b, c, out)
$L
end
q.device_function("f$N_", { symbol = "f$N_", sig = q.fn({ q.ptr(q.$T), q.ptr(q.$T), q.ptr(q.$U), q.ptr(q.$T) }),
  device = function(a, b, c, out) out[0] = body(a[0], b[0], c[0], out) end })
end]]):gsub("%$(%u)", { T = case.type.name, U = case.other.name, N = i, L = case.lua })
    list[i] = ("f%d_ %s %s\n"):format(i, case.type.name, case.other.name)
  end
  t.write("bodies.lua", table.concat(script, "\n"))
  t.write("cases", table.concat(list))
  t.exits(0, t.foible("export", "bodies.lua", "--no-std", "--to", "julia", "-b", "cuda", "-o", "bodies.jl"))
  if t.sanitized then
    return t.contains(t.read("bodies.jl"), ("function f%d_("):format(#cases))
  end
  t.exits(0, t.foible("lower", "bodies.lua", "--only", "f*", "-b", "host", "-o", "bodies.o"))
  t.exits(0, t.sh({ "clang-22", "-shared", "bodies.o", "-lm", "-o", "bodies.so" }))
  local driver = t.root .. "/tests/cli/julia/agree.jl"
  local output = t.exits(
    0,
    t.sh({ t.need("julia"), "--startup-file=no", "-O0", "-g0", driver, "bodies.jl", "bodies.so", "cases" })
  ).out
  local culprit = cases[tonumber(output:match("^f(%d+)_ differs"))]
  assert(not culprit, culprit and ("%s(%s, %s)\n%s"):format(output, culprit.type.name, culprit.other.name, culprit.lua))
  local compared, threw = output:match("^(%d+) compared, (%d+) threw")
  assert(
    tonumber(compared) >= 441 * #cases and tonumber(threw) > 0 and 2 * tonumber(threw) < tonumber(compared),
    output
  )
end

local function case_of(T, other, template)
  return { type = T, other = other, lua = (generate.body(T, other, false, template)) }
end

local function random_cases()
  local cases = {}
  math.randomseed(tonumber(os.getenv("FOIBLE_SEED") or 1))
  for _, T in ipairs(generate.types) do
    cases[#cases + 1] = case_of(T, generate.types[math.random(#generate.types)])
  end
  return cases
end

t.test("translated bodies agree with lowered ones", function()
  local cases, types = random_cases(), {}
  for name in (os.getenv("FOIBLE_TYPES") or "i8 u64 i128 f16 f64"):gmatch("%S+") do
    types[#types + 1] = generate.by_name[name]
  end
  for _, T in ipairs(types) do
    for _, template in ipairs(generate.operations(T)) do
      cases[#cases + 1] = case_of(T, T, template)
    end
    for _, other in ipairs(types) do
      cases[#cases + 1] = case_of(T, other, { "q.T(c)", "" })
    end
  end
  agree(cases, "")
end)

t.test("they still agree where the file overlays Julia's operators", function()
  local operators = [[
local pair = q.struct({ { "re", q.i32 }, { "begin", q.i32 } })
local function both(x, y) return y, x end
q.overlay("operators", { sig = q.fn({ q.i8 }), device = function() end, julia = { "Base.:+", "Base.:-", "Base.:*",
  "Base.:/", "Base.:&", "Base.:|", "Base.xor", "Base.:~", "Base.:<<", "Base.:(==)", "Base.:<", "Base.:<=", "Base.rem",
  "Base.Float32" } })]]
  local cases = random_cases()
  cases[#cases + 1] = { type = generate.by_name.i32, other = generate.by_name.i32, lua = STRUCTS }
  agree(cases, operators)
  t.lacks(t.read("bodies.jl"):match("## Helpers.*"), " + a")
end)

t.test("vectors, tables, bfloats and atomics keep their meaning in Julia", function()
  local extra = [[
local V, Bytes = q.vector(q.i32, 4), q.vector(q.u8, 4)
local squares, halves = q.constant(q.i32, { 0, 1, 4, -9, 16 }), q.constant(q.f32, { 0.1, -0.5, 1e30 })]]
  local cases = {}
  for _, row in ipairs({
    { "i32", "local v = V(a, b, c, 7) * V(b) - 3 v[c & 3] = a return q.maximum(v, V(c))[b & 3] + (v // V(b))[1]" },
    { "i32", "local v = q.bitcast(Bytes, a) + Bytes(V(b, c, 1, 2)) return q.bitcast(q.i32, v << 1)" },
    { "i32", "return (V(a, b, c, 0) < V(b))[c] and 1 or 0" },
    { "f32", "return q.f32(V(q.vector(q.f32, 4)(a, b, c, 1) * 3)[1]) + q.sqrt(q.vector(q.f32, 2)(a, c))[1]" },
    { "i32", "local v, over = q.mul_overflow(V(a), V(b, c, 1, 2)) return (over | ~(V(a) < V(b)))[0] and v[1] or 0" },
    { "i32", "return squares[a] + q.i32(halves[b & 1] * 100)" },
    { "f32", "local x, y = q.bf16(a), q.bf16(b) return x < y and q.f32(x * 1.5) or q.f32(q.minimum(x, y))" },
  }) do
    local T = generate.by_name[row[1]]
    cases[#cases + 1] = { type = T, other = T, lua = row[2] }
  end
  for name in ("exchange add sub min max and or xor nand inc dec"):gmatch("%S+") do
    local lua = ('q.atomic_store(out, a, "release") q.fence() local old = q.atomic_%s(out, b, "acq_rel", "device")'):format(
      name
    )
    local T = generate.by_name.u32
    cases[#cases + 1] = { type = T, other = T, lua = lua .. " return old * 3 + q.atomic_load(out)" }
  end
  local T = generate.by_name.f32
  local lua = 'out[0] = a q.atomic_add(out, 1) return q.atomic_cas(out, b, c, "release") + out[0]'
  cases[#cases + 1] = { type = T, other = T, lua = lua }
  agree(cases, extra)
end)
