-- The functions of quirks/maths, in kernels, against glibc's on `long double`. A sweep proves the bounds of the real
-- ones. This checks the rest: the code that reaches a device, signs of zeros, exact values, and the complex ones.
local t = require("harness")

local here = t.root .. "/tests/cases/maths/"

-- Runs the kernel `k` of a module, and gives the report.
local function run(way, module, threads, ...)
  local words = { module }
  if way == "cuda+" then
    words = { module, "--link", t.need_cuda("nvvm/libdevice/libdevice.10.bc") }
  end
  table.move({ "--each", "k", "--threads", threads }, 1, 4, #words + 1, words)
  for _, argument in ipairs({ ... }) do
    table.move({ "--arg", argument }, 1, 2, #words + 1, words)
  end
  return t.run_on(way, table.unpack(words))
end

local function compile(source, ...)
  t.exits(0, t.sh({ t.need("clang-22"), "-O1", "-fno-builtin", "-S", "-emit-llvm", source, "-o", "in.ll", ... }))
  return "in.ll"
end

-- Runs a kernel of tests/cases/maths, and holds each function to its tolerance in floats, or to `default`.
local function judge(way, source, width, tolerances)
  local define = width == 64 and "-DWIDE" or "-DNARROW"
  -- Set this to draw that many complex inputs, and to see the errors.
  local more = os.getenv("FOIBLE_MATHS_INPUTS")
  local drawn = more and "-DDRAWN=" .. more
  t.exits(0, t.sh({ t.need("clang-22"), "-DJUDGE", define, here .. source, "-o", "judge", "-lm", drawn }))
  local functions, inputs = t.exits(0, t.sh("./judge")).out:match("(%d+) (%d+)")

  local count = tonumber(functions) * tonumber(inputs) * (source == "complex.c" and 2 or 1)
  local arguments = { ("i%d[]=@in.bin"):format(width), ("i%d[%d]"):format(width, count), "i32=" .. functions }
  local report, result = run(way, compile(here .. source, define), inputs, table.unpack(arguments))
  t.exits(0, result)
  t.write("out.txt", table.concat(report.buffers[2], "\n"))

  local lines = t.exits(0, t.sh("./judge out.txt")).out
  if more then
    print(way .. ", " .. width .. " bits\n" .. lines)
  end
  local judged = 0
  for line, name, worst in lines:gmatch("((%S+) (%d+) [^\n]*)") do
    assert(tonumber(worst) <= (tolerances[name] or tolerances.default), "too large an error: " .. line)
    judged = judged + 1
  end
  t.equal(tonumber(functions), judged, "functions")
end

t.test("the real functions are within one float on metal, and exact where they can be", function()
  judge("metal+", "real.c", 32, { default = 1, logb = 0, remainder = 0, fdim = 0 })
end)

for _, way in ipairs({ "pocl", "cuda+" }) do
  t.test("the functions of half turns and degrees are as good on " .. way, function()
    -- The others are the vendor's there.
    local tolerances = { default = math.huge }
    for name in ("sinpi cospi tanpi sind cosd tand asind acosd atand"):gmatch("%S+") do
      tolerances[name] = 1
    end
    judge(way, "real.c", 32, tolerances)
  end)
end

for way, width in ("metal+ 32 pocl 32 pocl 64 intel 32 intel 64 cuda+ 32 cuda+ 64"):gmatch("(%S+) (%d+)") do
  t.test(("each part of a complex result is within 8 floats on %s at f%d"):format(way, width), function()
    judge(way, "complex.c", tonumber(width), { default = 8, cpow = 3, cproj = 0 })
  end)
end

t.test("a complex number to the power 0 is 1, whatever it is", function()
  t.write("in.c", "#include <complex.h>\nvoid k(long i, float complex *p) { p[i] = cpowf(p[i], 0); }")
  t.equal({ 1, 0, 1, 0, 1, 0 }, run("metal+", compile("in.c"), 3, "f32[]=0,0,inf,1,nan,nan").buffers[1])
end)

t.test("a module's own function of degrees stays", function()
  t.write(
    "in.c",
    [[float cosdf(float);
      __attribute__((noinline)) float sindf(float x) { return x + 1; }
      void k(long i, float *p) { p[0] = sindf(p[0]), p[1] = cosdf(p[1]); }]]
  )
  t.equal({ 31, 0.5 }, run("host", compile("in.c"), 1, "f32[]=30,60").buffers[1])
end)

t.test("Julia's functions of half turns and degrees need no f64, and throw at an infinity", function()
  t.write(
    "in.c",
    [[float j_sinpi_1(float), j_cospi_2(float), j_sind_3(float), j_cosd_4(float), j_tand_5(float);
      void k(long i, float *p) {
        p[0] = j_sinpi_1(p[0]), p[1] = j_cospi_2(p[1]);
        p[2] = j_sind_3(p[2]), p[3] = j_cosd_4(p[3]), p[4] = j_tand_5(p[4]);
      }]]
  )
  local module = compile("in.c")
  t.equal({ 1, -1, 0.5, -0.5, "inf" }, run("metal+", module, 1, "f32[]=0.5,3,30,120,90").buffers[1])
  local thrown = run("metal+", module, 1, "f32[]=0,0,0,-inf,0").exception
  t.equal({ "DomainError", "cosd needs a finite argument" }, { thrown.type, thrown.reason })
end)

t.test("q.exact has the functions of degrees", function()
  t.write(
    "degrees.lua",
    [[local q = require("foible")
      for name, row in pairs({
        sind = { 2 ^ 100, 0.27563736 }, -- 2^100 is 16 more than a multiple of 360
        cosd = { -60, 0.5 },
        tand = { 270, -math.huge },
        asind = { 0.5, 30 },
        acosd = { -0.5, 120 },
        atand = { 1, 45 },
      }) do
        local sig = q.fn({ q.f32 }, q.f32)
        local exact, x, y = q.exact(name, sig), row[1], row[2]
        q.override(name .. "_at", {
          sig = q.fn({ q.bool }, q.f32),
          host = function(is_asked) return exact(is_asked and x or q.f32.nan) end,
          device = function(is_asked) return is_asked and y or q.f32.nan end,
        })
      end]]
  )
  t.contains(t.exits(0, t.foible("check", "degrees.lua", "-b", "host", "--require", "proved")).out, "6 proved")
end)
