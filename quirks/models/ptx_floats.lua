-- NVIDIA's float instructions that have one right result.
local ptx = require("quirks.models.ptx")
local q = require("foible")
local rounding = require("quirks.models.rounding")

local f32, f64, u32, u64 = q.f32, q.f64, q.u32, q.u64
local model, intrinsic, sigs, flushing = ptx.model, ptx.intrinsic, ptx.sigs, rounding.flushing

---A result is flushed if it would be subnormal at full precision, even where a subnormal's spacing rounds it up to the
---least normal number. Scaling an operand shows which it is.
---@type fun(means: function, section: string): function
local function flushing_early(means, section)
  local function unless_tiny(result, quadrupled)
    return q.abs(result) == 2 ^ -126 and q.abs(quadrupled) < 2 ^ -124 and result * 0 or result
  end
  local function binary(a, b)
    return unless_tiny(means(a, b), means(a * 4, b))
  end
  local function fused(a, b, c)
    return unless_tiny(means(a, b, c), means(a * 4, b, c * 4))
  end
  local function reciprocal(a)
    return unless_tiny(means(a), means(a / 4))
  end
  return ({ mul = binary, div = binary, fma = fused, rcp = reciprocal })[section] or means
end

---Models NAME.f, NAME.ftz.f and NAME.d.
---@type fun(name: string, section: string, arity: integer, means: function)
local in_each_form = q.macro("in_each_form", function(name, section, arity, means)
  model(intrinsic(name .. ".f", sigs[f32][arity]), section, means)
  model(intrinsic(name .. ".ftz.f", sigs[f32][arity]), section, flushing(flushing_early(means, section), arity))
  model(intrinsic(name .. ".d", sigs[f64][arity]), section, means)
end)

---@type fun(operation: function, mode: string, arity: integer): function
local function in_mode(operation, mode, arity)
  return arity == 1 and function(a)
    return operation(mode, a)
  end or arity == 2 and function(a, b)
    return operation(mode, a, b)
  end or function(a, b, c)
    return operation(mode, a, b, c)
  end
end

for suffix, mode in pairs(ptx.modes) do
  for name, arity in pairs({ add = 2, mul = 2, div = 2, fma = 3, rcp = 1, sqrt = 1 }) do
    in_each_form(name .. "." .. suffix, name, arity, in_mode(rounding[name], mode, arity))
  end

  -- LLVM has no intrinsic for these.
  local subtract, text = in_mode(rounding.sub, mode, 2), "sub." .. suffix .. "%s $0, $1, $2;"
  model(q.asm(text:format(".f32"), "=f,f,f", sigs[f32][2]), "sub", subtract)
  model(q.asm(text:format(".ftz.f32"), "=f,f,f", sigs[f32][2]), "sub", flushing(subtract, 2))
  model(q.asm(text:format(".f64"), "=d,d,d", sigs[f64][2]), "sub", subtract)

  local function narrow(x)
    return rounding.to_float(mode, f32, x)
  end
  model(intrinsic("d2f." .. suffix, q.fn({ f64 }, f32)), "cvt", narrow)
  model(intrinsic("d2f." .. suffix .. ".ftz", q.fn({ f64 }, f32)), "cvt", flushing(narrow, 1))

  local whole = rounding.whole[mode]
  for letters, Integer in pairs({ i = q.i32, ui = u32, ll = q.i64, ull = u64 }) do
    for letter, Float in pairs({ f = f32, d = f64 }) do
      model(intrinsic(letters .. "2" .. letter .. "." .. suffix, q.fn({ Integer }, Float)), "cvt", function(n)
        return rounding.to_float(mode, Float, n)
      end)
      local name, sig = letter .. "2" .. letters .. "." .. suffix, q.fn({ Float }, Integer)
      local function to_integer(x)
        if (Float == f64 or Integer.bits == 64) and q.isnan(x) then
          return Integer(1) << (Integer.bits - 1)
        end
        return Integer(whole(x))
      end
      model(intrinsic(name, sig), "cvt", to_integer)
      if Float == f32 then
        model(intrinsic(name .. ".ftz", sig), "cvt", flushing(to_integer, 1))
      end
    end
  end
end

-- `round` is `cvt.rni`, so its ties go to even.
for name, whole in pairs({ floor = q.floor, ceil = q.ceil, trunc = q.trunc, round = q.rint }) do
  in_each_form(name, "cvt", 1, function(x)
    return whole(x)
  end)
end

in_each_form("fmin", "min", 2, function(a, b)
  return q.minnum(a, b)
end)
in_each_form("fmax", "max", 2, function(a, b)
  return q.maxnum(a, b)
end)
in_each_form("saturate", "cvt", 1, function(x)
  return x > 1 and 1 or x > 0 and x or q.typeof(x)(0)
end)

local function magnitude(x)
  return q.abs(x)
end
model(intrinsic("fabs", sigs[f32][1]), "abs", magnitude)
model(intrinsic("fabs", sigs[f64][1]), "abs", magnitude)
model(intrinsic("fabs.ftz", sigs[f32][1]), "abs", flushing(magnitude, 1))
model(intrinsic("sqrt.f", sigs[f32][1]), "sqrt", in_mode(rounding.sqrt, "nearest", 1))

local function to_half(x)
  return q.bitcast(q.u16, q.f16(x))
end
model(intrinsic("f2h.rn", q.fn({ f32 }, q.u16)), "cvt", to_half)
model(intrinsic("f2h.rn.ftz", q.fn({ f32 }, q.u16)), "cvt", flushing(to_half, 1))

model(intrinsic("d2i.lo", q.fn({ f64 }, u32)), "mov", function(x)
  return u32(q.bitcast(u64, x))
end)
model(intrinsic("d2i.hi", q.fn({ f64 }, u32)), "mov", function(x)
  return u32(q.bitcast(u64, x) >> 32)
end)
model(intrinsic("lohi.i2d", q.fn({ u32, u32 }, f64)), "mov", function(low, high)
  return q.bitcast(f64, u64(high) << 32 | u64(low))
end)

local flag = "__$$temp3"
local choice = ("{ .reg .pred %s; setp.equ.f64 %s, $1, $2; selp.f64 $0, $3, $4, %s; }"):format(flag, flag, flag)
model(q.asm(choice, "=d,d,d,d,d", q.fn({ f64, f64, f64, f64 }, f64)), "setp and selp", function(a, b, c, d)
  return (a < b or a > b) and d or c
end)
