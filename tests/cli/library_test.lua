-- The shipped library: the faults that it answers, its code on each back end, and its bindings.
local t = require("harness")

local here = t.root .. "/tests/cases/library/"

local function compile(source, ...)
  t.exits(0, t.sh({ t.need("clang-22"), "-c", "-emit-llvm", here .. source, "-o", "in.bc", ... }))
  return "in.bc"
end

local judges = {
  ptx = function(file)
    t.exits(0, t.sh({ t.need("ptxas"), "-O0", "-arch=sm_90", file, "-o", "out.cubin" }))
  end,
  o = function(file)
    t.exits(0, t.sh({ t.need("ld.lld-22"), "-shared", "--no-undefined", file, "-o", "out.so" }))
  end,
  spv = function(file)
    t.exits(0, t.sh({ t.need("spirv-val"), file }))
  end,
  ll = function(file)
    t.exits(0, t.sh({ t.need("llvm-as-22"), file, "-o", "out.bc" }))
    assert(
      not t.read(file):find("[ (]i128[ ,)]") and not t.read(file):find("[ (]double[ ,)]"),
      "a type that Metal lacks"
    )
  end,
}
local suffixes = { cuda = "ptx", amdgpu = "o", opencl = "spv", oneapi = "spv", metal = "ll" }

-- Runs the command for a back end, and has that one's own tool judge the output.
local function accepted(backend, ...)
  local file = "out." .. suffixes[backend]
  t.exits(0, t.foible("-b", backend, "-o", file, ...))
  judges[suffixes[backend]](file)
  return t.read(file)
end

t.test("each faulty form is refuted, beside the shipped form that is accepted", function()
  local shipped = {}
  for _, verdict in ipairs(t.json("matrix", "-b", "host").quirks) do
    shipped[verdict.name .. verdict.signature] = verdict.verdict
  end
  local report, result = t.json("check", here .. "faults.lua", "-b", "host", "--timeout", "300")
  t.exits(1, result)
  t.equal(select(2, t.read(here .. "faults.lua"):gsub("\nfault%(", "")), #report.quirks, "faults")
  for _, fault in ipairs(report.quirks) do
    t.equal("refuted", fault.verdict, fault.name)
    assert(fault.counterexample.host ~= fault.counterexample.device)
    local verdict = shipped[fault.name:match("^[^:]*") .. fault.signature]
    assert(verdict == "proved" or verdict == "tested", fault.name .. " has no accepted form")
  end
end)

t.test("a type hidden in a helper is an error where the library's form does without it", function()
  t.write(
    "hidden.lua",
    [[local q = require("foible")
      q.overlay("div", { sig = q.fn({ q.f32, q.f32 }, q.f32), device = function(x, y)
        return q.f32(q.trunc(q.f64(x) / q.f64(y))) end })
      q.overlay("high", { sig = q.fn({ q.u64, q.u64 }, q.u64), device = function(x, y)
        return q.u64(q.u128(x) * q.u128(y) >> 64) end })]]
  )
  local report = t.json("check", "hidden.lua", "-b", "metal")
  t.diagnostic(report, "unsupported", "`div` needs f64")
  t.diagnostic(report, "unsupported", "`high` needs i128")
  local code = accepted("metal", "lower", "--only", "float_div", "--only", "mul_high")
  t.contains(code, "@float_div_f32_f32(")
  t.contains(code, "@mul_high_u64_u64(")
end)

t.test("the long divisions and hypot agree with libm and compiler-rt on inputs aimed at its rare cases", function()
  local words = { "lower", here .. "exports.lua", "--with-std", "-b", "host", "-o", "library.o" }
  for _, name in ipairs({ "fmod_f32_f32", "fmod_f64_f64", "float_div", "hypot", "scaled", "divide_*", "complex_f*" }) do
    table.move({ "--only", name }, 1, 2, #words + 1, words)
  end
  t.exits(0, t.foible(table.unpack(words)))
  local clang = t.need("clang-22")
  if not t.read(t.sh({ clang, "-rtlib=compiler-rt", "-print-libgcc-file-name" }).out:match("[^\n]*")) then
    t.skip("compiler-rt is not installed")
  end
  t.exits(0, t.sh({ clang, "-O1", "-ffp-contract=off", "-rtlib=compiler-rt", here .. "compare.c", "library.o", "-lm" }))
  t.contains("\n" .. t.exits(0, t.sh("./a.out")).out, "\n0 differences in ")
end)

t.test("long division of 16 bits is right for every dividend", function()
  t.write(
    "narrow.lua",
    [[local q, parts = require("foible"), require("quirks.arithmetic.parts")
      q.override("divide", {
        sig = q.fn({ q.u8, q.u8, q.u8 }, q.u16, q.u16),
        host = function(low, high, y)
          local x, divisor = q.u16(high) << 8 | q.u16(low), q.u16(y >> 3) * 2039 >> (y & 7) * 2
          return x // divisor, x % divisor
        end,
        device = function(low, high, y)
          local divisor = q.u16(y >> 3) * 2039 >> (y & 7) * 2
          local a, b, c, d = parts.divide(low, high, q.u8(divisor), q.u8(divisor >> 8))
          return q.u16(b) << 8 | q.u16(a), q.u16(d) << 8 | q.u16(c)
        end,
      })]]
  )
  t.exits(0, t.foible("check", "narrow.lua", "-b", "host", "--require", "proved", "--timeout", "300"))
end)

for _, backend in ipairs({ "cuda", "amdgpu", "opencl", "oneapi", "metal" }) do
  t.test("the whole library stands alone on " .. backend, function()
    if t.sanitized and backend ~= "oneapi" then
      return t.exits(0, t.foible("lower", "-b", backend, "--only", "fast_*", "-o", "out." .. suffixes[backend]))
    end
    local code = accepted(backend, "lower")
    for _, name in ipairs({ "fmod_f32_f32", "udivrem128_", "global_id_u32", "group_barrier", "fast_rsqrt_f32" }) do
      t.contains(code, name)
    end
  end)
end

t.test("Julia's power keeps the sign that a huge odd exponent gives", function()
  t.write(
    "in.ll",
    [[declare double @j_pow_body_7(double, i64)
      define void @k(i64 %i, ptr %p, i64 %n) {
        %at = getelementptr double, ptr %p, i64 %i
        %x = load double, ptr %at
        %r = call double @j_pow_body_7(double %x, i64 %n)
        store double %r, ptr %at
        ret void
      }]]
  )
  for exponent, powers in pairs({ [(1 << 53) + 1] = { -1, 1 }, [1 << 53] = { 1, 1 }, [-3] = { -1, 1 } }) do
    local arguments = { "--threads", "2", "--arg", "f64[]=-1,1", "--arg", "i64=" .. exponent }
    t.equal({ powers }, t.json("run", "in.ll", "-b", "host", "--each", "k", table.unpack(arguments)).buffers)
  end
end)

t.test("exact functions of libm and compiler-rt need no library", function()
  for _, level in ipairs({ "-O0", "-O2" }) do
    for backend in pairs(suffixes) do
      accepted(backend, "apply", compile("maths.c", level), "--each", "exact")
    end
  end
end)

for _, errno in ipairs({ "-fmath-errno", "-fno-math-errno" }) do
  t.test("sin and pow reach each vendor's library with " .. errno, function()
    local module = compile("maths.c", "-O2", errno)
    t.contains(accepted("metal", "apply", module, "--each", "single"), "@air.pow.f32")
    accepted("opencl", "apply", module, "--each", "single", "--each", "doubled")
    t.contains(t.sh("spirv-dis out.spv").out, " pow ")
    for backend, library in pairs({ cuda = "libdevice.10.bc", amdgpu = "ocml.bc" }) do
      local report = t.json("apply", module, "--each", "single", "-b", backend, "-o", "out.ll")
      t.contains(t.diagnostic(report, "unresolved", "sin").help, library .. ": give that with --link")
    end
    local libdevice = t.need_cuda("nvvm/libdevice/libdevice.10.bc")
    t.lacks(accepted("cuda", "apply", module, "--each", "single", "--each", "doubled", "--link", libdevice), ".extern")
  end)
end

t.test("a library that is written with an intrinsic does not come to call itself", function()
  t.write("in.ll", "define float @f(float %x) {\n %y = call float @llvm.sin.f32(float %x)\n ret float %y\n}\n")
  t.write(
    "ocml.ll",
    [[target triple = "amdgcn-amd-amdhsa"
      define float @__ocml_sin_f32(float %x) {
        %y = call float @llvm.exp2.f32(float %x)
        %z = call float @llvm.cos.f32(float %y)
        ret float %z
      }
      define float @__ocml_cos_f32(float %x) {
        ret float %x
      }]]
  )
  t.exits(0, t.foible("apply", "in.ll", "-b", "amdgpu", "--link", "ocml.ll", "-o", "out.o"))
  judges.o("out.o")
  t.contains(t.sh({ t.need("llvm-objdump-22"), "-d", "out.o" }).out, "v_exp_f32")
end)

for _, level in ipairs({ "-O0", "-O2" }) do
  t.test("128-bit code at " .. level .. " is made legal where i128 is lacking, and gives the same results", function()
    local module = compile("wide.c", level)
    accepted("opencl", "apply", module, "--each", "wide")
    accepted("metal", "apply", module, "--each", "wide")
    t.write(
      "narrow.lua",
      [[local q = require("foible")
        q.protocol("none", { layout = q.u8, report = function(_, _, _, _, _) end })
        q.backend("narrow", { extends = "grid", triple = "native", lacks = { "i128" }, protocol = "none" })]]
    )
    t.exits(0, t.foible("apply", module, "narrow.lua", "-b", "narrow", "-o", "split.ll"))
    assert(not t.read("split.ll"):find("[ (]i128[ ,)]"), "i128 is left")
    local digests = {}
    for i, code in ipairs({ module, "split.ll" }) do
      t.exits(0, t.sh({ "clang-22", "-DWITH_MAIN", here .. "wide.c", code }))
      digests[i] = t.exits(0, t.sh("./a.out")).out
    end
    t.equal(digests[1], digests[2], "digest")
  end)
end

t.test("a module calls a quirk of the library by its lowered name", function()
  t.write(
    "in.ll",
    [[declare i32 @checked_add_u32_u32(i32, i32)
      define i32 @f(i32 %x) {
        %y = call i32 @checked_add_u32_u32(i32 %x, i32 1)
        ret i32 %y
      }]]
  )
  local report = t.json("apply", "in.ll", "-b", "cuda", "-o", "out.ll")
  t.equal({ "(u32, u32) -> u32", "OverflowError" }, { report.quirks[1].signature, report.sites[1].type })
end)
