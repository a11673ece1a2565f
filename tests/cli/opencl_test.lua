-- The shipped models of OpenCL's built-in functions, against real drivers; and what those drivers need.
local t = require("harness")

local NAMES = [[cbrt log1p rsqrt exp exp2 exp10 expm1 log log2 log10 sqrt acos asin acosh asinh cos cosh cospi sin sinh
  sinpi atan atanh tan tanh tanpi erf erfc tgamma hypot atan2 pow]]
local BINARY = { hypot = true, atan2 = true, pow = true }
local SECOND, INPUTS = 1.375, 500

local function bits_of(real)
  return (string.unpack("I4", string.pack("f", real)))
end

-- For each function, the bits of its results.
local function results_on(way, inputs)
  local report, result =
    t.run_on(way, "k.ll", "--kernel", "k", "--threads", INPUTS, "--group-size", 1, table.unpack(inputs))
  t.exits(0, result)
  return report.buffers[2]
end

-- A claim that the function never gives these bits there. It is refuted if the model allows them.
local function never_gives(name, x, bits)
  local second = BINARY[name] and ", " .. SECOND or ""
  return ([[local f = q.extern("_Z%d%s%s", q.fn({ q.f32%s }, q.f32))
    q.override("%s", { sig = q.fn({}, q.bool), host = function() return true end,
      device = function() return q.bitcast(q.u32, f(%a%s)) ~= %d end })
    ]]):format(#name, name, BINARY[name] and "ff" or "f", BINARY[name] and ", q.f32" or "", name, x, second, bits)
end

local function verdicts_of(claims)
  t.write("quirks.lua", 'local q = require("foible")\n' .. table.concat(claims))
  return t.json("check", "quirks.lua", "-b", "pocl").quirks
end

for _, way in ipairs({ "pocl", "intel" }) do
  t.test("the models allow the worst result of each function on " .. way, function()
    local names, lines, xs, claims = {}, {}, {}, {}
    for name in NAMES:gmatch("%S+") do
      local call = ("%s(in[i]%s)"):format(name, BINARY[name] and ", " .. SECOND .. "f" or "")
      lines[#lines + 1] = ("out[%d + i] = as_uint(%s);"):format(#names * INPUTS, call)
      names[#names + 1] = name
    end
    local kernel = "kernel void k(global float *in, global uint *out) { size_t i = get_global_id(0); %s }"
    t.write("k.cl", kernel:format(table.concat(lines, "\n")))
    t.exits(0, t.sh("clang-22 -O2 -S -emit-llvm --target=spirv64 -cl-std=CL2.0 k.cl"))
    for i = 1, INPUTS do
      xs[i] = string.unpack("f", string.pack("f", (i % 2 - 0.5) * 1.02 ^ (i - 320)))
    end
    local inputs = { "--arg", "f32[]=" .. table.concat(xs, ","), "--arg", ("u32[%d]"):format(#names * INPUTS) }
    local real, simulated = results_on(way, inputs), results_on("pocl+", inputs)
    for which, name in ipairs(names) do
      local worst, gap = nil, -1
      for i = 1, INPUTS do
        local at = (which - 1) * INPUTS + i
        local is_nan = real[at] & 0x7fffffff > 0x7f800000 and simulated[at] & 0x7fffffff > 0x7f800000
        if not is_nan and math.abs(real[at] - simulated[at]) > gap then
          worst, gap = i, math.abs(real[at] - simulated[at])
        end
      end
      claims[which] = never_gives(name, xs[worst], real[(which - 1) * INPUTS + worst])
    end
    local quirks = verdicts_of(claims)
    t.equal(#names, #quirks)
    for _, quirk in ipairs(quirks) do
      t.equal("refuted", quirk.verdict, quirk.name)
    end
  end)
end

t.test("a model allows its bound and no more, which is twice as many floats below a power of two", function()
  for _, row in ipairs({
    { 6, 3, "refuted" },
    { 6, 4, "proved" },
    { 6, -4, "proved" },
    { 4, -7, "refuted" },
    { 4, -8, "proved" },
  }) do
    local root, steps, verdict = table.unpack(row)
    t.equal(verdict, verdicts_of({ never_gives("sqrt", root * root, bits_of(root) + steps) })[1].verdict, steps)
  end
end)

-- The conformance test shows the wrong thread itself, but only where the driver vectorises its kernels.
t.test("in SPIR-V only a kernel reads the thread's id", function()
  t.write(
    "k.c",
    [[void abort(void);
    __attribute__((noinline)) static int checked(int x) { if (x < 0) abort(); return x; }
    __attribute__((noinline)) static int twice(int x) { return 2 * x; }
    void k(long i, int *p) { p[i] = checked(p[i]) + twice(checked(p[0])); }]]
  )
  t.exits(0, t.sh({ t.need("clang-22"), "-O1", "-S", "-emit-llvm", "k.c" }))
  t.exits(0, t.foible("apply", "k.ll", "--each", "k", "-b", "opencl", "-o", "k.spv"))
  local readers, text = {}, t.exits(0, t.sh({ t.need("spirv-dis"), "k.spv" })).out
  for name, body in text:gmatch("%%(%S+) = OpFunction (.-)OpFunctionEnd") do
    readers[name] = body:find("InvocationId") ~= nil
  end
  t.equal({ k = true, twice = false }, readers)
end)
