-- C's complex functions, over the vendor's real ones, so they are plain overlays. Each takes x + yi and gives the two
-- parts. The special values are those of C's Annex G, and on a branch cut the sign of a zero picks the side. The
-- inverse sine and cosine use the formulas of Kahan's "Branch Cuts for Complex Elementary Functions".
local bindings = require("quirks.bindings")
local bits = require("quirks.arithmetic.bits")
local multiply = require("quirks.arithmetic.complex").mul
local pair = require("quirks.maths.pairs")
local q = require("foible")
require("quirks.maths.special") -- for log1p on metal

local f32, f64 = q.f32, q.f64
local LN2 <const> = 0.6931471805599453

---@class foible.ComplexLimits
---@field steep number the largest whole number whose exponential is finite
---@field growth number that exponential
---@field flat number from here on, tanh is 1
---@field huge number beside this, 1 does not count; nor does its reciprocal beside 1
---@field least number the least normal number

---@type table<foible.Type, foible.ComplexLimits>
local LIMITS = {
  [f32] = { steep = 88, growth = 1.6516362549940018e38, flat = 10, huge = 2 ^ 24, least = 2 ^ -126 },
  [f64] = { steep = 709, growth = 8.218407461554972e307, flat = 20, huge = 2 ^ 53, least = 2 ^ -1022 },
}

---The bindings, at the type of their argument.
local real = {}
for name in ("asinh cos cosh exp log log1p sin sinh"):gmatch("%S+") do
  local binding = bindings[name]
  real[name] = function(x)
    return binding[q.typeof(x)](x)
  end
end
for name in ("atan2 hypot"):gmatch("%S+") do
  local binding = bindings[name]
  real[name] = function(x, y)
    return binding[q.typeof(x)](x, y)
  end
end

---@type fun(x: any): any
local function is_finite(x)
  return q.abs(x) < math.huge
end

---A zero with the sign of x.
---@type fun(x: any): any
local function zero_like(x)
  return q.copysign(q.typeof(x)(0), x)
end

---The larger and the smaller of |x| and |y|. A NaN counts as the larger.
---@type fun(x: any, y: any): any, any
local function by_size(x, y)
  if bits.magnitude(x) < bits.magnitude(y) then
    return q.abs(y), q.abs(x)
  end
  return q.abs(x), q.abs(y)
end

---@type fun(x: any, y: any): any
local function is_huge(x, y)
  local huge = LIMITS[q.typeof(x)].huge
  return q.abs(x) > huge or q.abs(y) > huge
end

---e^x times each of a and b. The products may be finite although e^x is not.
---@type fun(x: any, a: any, b: any, share: number): any, any
local function grown(x, a, b, share)
  local limits = LIMITS[q.typeof(x)]
  if x > limits.steep then
    x, a, b = x - limits.steep, a * (limits.growth * share), b * (limits.growth * share)
  end
  -- After a second step, an exponential that overflows would make even the least subnormal do so.
  if x > limits.steep then
    x, a, b = x - limits.steep, a * limits.growth, b * limits.growth
  end
  local rest = real.exp(x)
  return a * rest, b * rest
end

---x^2 + y^2 - 1, right even where nearly all of it cancels.
---@type fun(x: any, y: any): any
local function excess(x, y)
  local large, small = by_size(x, y)
  local first, first_low = pair.product(large, large)
  local second, second_low = pair.product(small, small)
  local gap, gap_low = pair.sum(first, q.typeof(x)(-1))
  local high, lost = pair.sum(gap, second)
  local low, lowest = pair.sum(first_low, second_low)
  -- From the largest down: as long as these cancel, their sums are exact.
  return high + gap_low + low + (lost + lowest)
end

---log |x + yi|.
---@type fun(x: any, y: any): any
local function log_of_size(x, y)
  local T = q.typeof(x)
  local large, small = by_size(x, y)
  if q.isinf(x) or q.isinf(y) then
    return T(T.inf)
  elseif large > 0.625 and large < 2 then
    return real.log1p(excess(x, y)) * 0.5
  end
  local ratio = large == 0 and 0 or small / large
  return q.fma(real.log1p(ratio * ratio), 0.5, real.log(large))
end

local function cexp(x, y)
  if y == 0 then
    return real.exp(x), y
  elseif q.isinf(x) and not is_finite(y) then
    return x > 0 and x or 0, x > 0 and y - y or zero_like(y)
  end
  return grown(x, real.cos(y), real.sin(y), 1)
end

local function clog(x, y)
  return log_of_size(x, y), real.atan2(y, x)
end

local function csqrt(x, y)
  local T = q.typeof(x)
  local limits = LIMITS[T]
  if q.isinf(y) then
    return T(T.inf), y
  elseif x == 0 and y == 0 then
    return T(0), y
  end
  -- The sum below must neither overflow nor lose digits among the subnormals.
  local large, scale, unscale = q.maxnum(q.abs(x), q.abs(y)), T(1), T(1)
  if large > limits.huge then
    scale, unscale = 0.25, 2
  elseif large < limits.least * limits.huge then
    scale, unscale = limits.huge ^ 2, 1 / limits.huge
  end
  local a, b = pair.times(q.abs(x), scale), pair.times(y, scale)
  local major = q.sqrt((a + real.hypot(a, b)) * 0.5) * unscale
  local minor = q.abs(y) / (major + major)
  if x < 0 then
    return minor, q.copysign(major, y)
  end
  return major, q.copysign(minor, y)
end

---cosh(x) * a and sinh(x) * b.
---@type fun(x: any, a: any, b: any): any, any
local function hyperbolic(x, a, b)
  if q.abs(x) > LIMITS[q.typeof(x)].steep then
    return grown(q.abs(x), a, x < 0 and -b or b, 0.5)
  end
  return real.cosh(x) * a, real.sinh(x) * b
end

local function ccosh(x, y)
  if y == 0 then
    return real.cosh(x), zero_like(x) * y
  elseif not is_finite(y) then
    return q.isinf(x) and q.abs(x) or y - y, x == 0 and x or y - y
  end
  return hyperbolic(x, real.cos(y), real.sin(y))
end

local function csinh(x, y)
  if y == 0 then
    return real.sinh(x), y
  elseif not is_finite(y) then
    return (x == 0 or q.isinf(x)) and x or y - y, y - y
  end
  local im, re = hyperbolic(x, real.sin(y), real.cos(y))
  return re, im
end

local function ctanh(x, y)
  local T = q.typeof(x)
  if not is_finite(y) then
    if q.isinf(x) then
      return q.copysign(T(1), x), zero_like(y)
    end
    return x == 0 and x or y - y, y - y
  end
  local sine, cosine = real.sin(y), real.cos(y)
  if q.abs(x) > LIMITS[T].flat then
    -- Its square might be subnormal before the result is.
    local decay = real.exp(-q.abs(x))
    return q.copysign(T(1), x), 4 * sine * cosine * decay * decay
  end
  -- This is (cosh 2x + cos 2y) / 2, in a form that cannot cancel.
  local sinh = real.sinh(x)
  local divisor = q.fma(sinh, sinh, cosine * cosine)
  return sinh * real.cosh(x) / divisor, y == 0 and y or sine * cosine / divisor
end

---What the inverse sine and cosine share, for an argument that is not huge. In each sum both terms have one sign.
---@param x any
---@param y any
---@return any cosine the real part of sqrt(1 - z^2)
---@return any below, any above the real parts of sqrt(1 - z) and sqrt(1 + z)
---@return any height the size of the result's imaginary part
local function arc(x, y)
  local below, below_im = csqrt(1 - x, q.abs(y))
  local above, above_im = csqrt(1 + x, q.abs(y))
  local height = real.asinh(q.fma(below, above_im, below_im * above))
  return q.fma(below, above, below_im * above_im), below, above, height
end

local function casin(x, y)
  if is_huge(x, y) then
    return real.atan2(x, q.abs(y)), q.copysign(log_of_size(x, y) + LN2, y)
  end
  local cosine, _, _, height = arc(x, y)
  return x == 0 and x or real.atan2(x, cosine), q.copysign(height, y)
end

local function cacos(x, y)
  if is_huge(x, y) then
    return real.atan2(q.abs(y), x), q.copysign(log_of_size(x, y) + LN2, -y)
  end
  local _, below, above, height = arc(x, y)
  return x == 0 and math.pi / 2 or 2 * real.atan2(below, above), q.copysign(height, -y)
end

local function cacosh(x, y)
  local re, im = cacos(x, y)
  return q.abs(im), q.copysign(re, y)
end

local function catanh(x, y)
  local T = q.typeof(x)
  if is_huge(x, y) then
    -- The result is 1 / z, and a right angle. Halves keep the length finite.
    local length = real.hypot(x * 0.5, y * 0.5)
    local re = q.isinf(length) and zero_like(x) or x / length * 0.25 / length
    local is_unknown = q.isnan(y) or q.isnan(x) and not q.isinf(y)
    return re, is_unknown and T.nan or q.copysign(T(math.pi / 2), y)
  end
  local a, b = q.abs(x), q.abs(y)
  local re
  if a == 1 and b < 1 / LIMITS[T].huge then -- where b^2 might underflow
    re = (LN2 - real.log(b)) * 0.5
  else
    re = real.log1p(4 * a / q.fma(1 - a, 1 - a, b * b)) * 0.25
  end
  -- 0 - excess is +0 at the poles, where the angle must be zero.
  return x == 0 and x or q.copysign(re, x), real.atan2(y + y, 0 - excess(x, y)) * 0.5
end

local function cproj(x, y)
  local T = q.typeof(x)
  if q.isinf(x) or q.isinf(y) then
    return T(T.inf), zero_like(y)
  end
  return x, y
end

---(x + yi) ^ (u + vi).
local function cpow(x, y, u, v)
  local T = q.typeof(x)
  if u == 0 and v == 0 then -- as with pow, whatever the base is
    return T(1), T(0)
  end
  local size, angle = clog(x, y)
  local re, im = multiply[T](u, v, size, angle)
  return cexp(re, im)
end

local function ccos(x, y)
  return ccosh(-y, x)
end

---z -> -i f(iz), which turns an odd hyperbolic function into the circular one, and the reverse.
---@param f function
---@return function
local function turned(f)
  return function(x, y)
    -- Such a function commutes with negation and with conjugation, so exchanging the parts does the same.
    local im, re = f(y, x)
    return re, im
  end
end

local function carg(x, y)
  return real.atan2(y, x)
end

---Quirks by name and then by type, for bodies to call. Each has the signature of C's function on x86-64.
---@type table<string, table<foible.Type, foible.Quirk>>
local complex = {}

-- On x86-64 a `float _Complex` is passed as a vector, and a `double _Complex` as its two parts.
local Single = q.struct({ { "re", f32 }, { "im", f32 } })

---@type fun(name: string, T: foible.Type, sig: foible.Signature, device: function)
local bind = q.macro("bind", function(name, T, sig, device)
  local symbol = T == f32 and name .. "f" or name
  complex[name] = complex[name] or {}
  complex[name][T] =
    q.overlay("libm_" .. name, { sig = sig, symbol = symbol, when = { backend = "grid" }, device = device })
end)

for _, row in ipairs({
  { "cexp", cexp },
  { "clog", clog },
  { "csqrt", csqrt },
  { "csin", turned(csinh) },
  { "ccos", ccos },
  { "ctan", turned(ctanh) },
  { "csinh", csinh },
  { "ccosh", ccosh },
  { "ctanh", ctanh },
  { "casin", casin },
  { "cacos", cacos },
  { "catan", turned(catanh) },
  { "casinh", turned(casin) },
  { "cacosh", cacosh },
  { "catanh", catanh },
  { "cproj", cproj },
}) do
  local name, compute = row[1], row[2]
  bind(name, f32, q.fn({ Single }, f32, f32), function(z)
    return compute(z.re, z.im)
  end)
  bind(name, f64, q.fn({ f64, f64 }, f64, f64), compute)
end

bind("carg", f32, q.fn({ Single }, f32), function(z)
  return carg(z.re, z.im)
end)
bind("carg", f64, q.fn({ f64, f64 }, f64), carg)

bind("cpow", f32, q.fn({ Single, Single }, f32, f32), function(z, w)
  return cpow(z.re, z.im, w.re, w.im)
end)
bind("cpow", f64, q.fn({ f64, f64, f64, f64 }, f64, f64), cpow)

return complex
