-- The functions of libm that AIR lacks, at f32, from basic operations alone. The gammas are in gamma.lua.
--
-- Each polynomial is a least-squares fit at Chebyshev's nodes, weighted by its share of the result. Its coefficients
-- were rounded from the constant term up, and the rest fitted again after each.
local bits = require("quirks.arithmetic.bits")
local pair = require("quirks.maths.pairs")
local q = require("foible")

local f32, i32, u32 = q.f32, q.i32, q.u32
local is_under, polynomial, times = pair.is_under, pair.polynomial, pair.times
local unary, binary = q.fn({ f32 }, f32), q.fn({ f32, f32 }, f32)
local on_metal = { backend = "metal" }

local INFINITY <const> = 0x7f800000
local TINY <const> = 2 ^ -26 -- under this, a series' first term gives the result
local LN2 = pair.constant(0.6931471805599453)
local ERF_SLOPE = pair.constant(1.1283791670955126) -- 2 / sqrt(pi)

-- cbrt(a) for a from 1 to 8, within 1%.
local CBRT = { 0.69294304, 0.35198212, -0.03983067, 0.0020451762 }
-- (e^r - 1 - r) / r^2 for |r| up to 0.347.
local EXP = { 0.5, 0.16666667, 0.041666478, 0.008333192, 0.0013933715, 0.00019958447 }
-- (log(1 + f) - f) / f^2 for f from -0.293 to 0.4143.
local LOG =
  { -0.5, 0.3333331, -0.25, 0.20002228, -0.1666853, 0.14218074, -0.123963006, 0.11888914, -0.11726922, 0.06805545 }
-- erf(x) / x - 1, in x^2, for |x| up to 1.
local ERF = { 0.12837917, -0.3761263, 0.11283618, -0.026855124, 0.005190726, -0.0008030654, 7.919902e-05 }
-- erfc(x) * e^(x^2) * (x + 2), in 1 / (x + 2) - 1/4, for x from 0 to 10.125.
local ERFC = pair.series(
  { 1.0215827053371438, 2.7486427539335807, 4.47155329543412 },
  { 2.332293, -5.506657, -6.6330533, 12.647705, 13.613192, -42.609188, -6.712057, 122.605934, -123.4875 }
)

---@type fun(x: any): any
local function is_nan(x)
  return bits.magnitude(x) > INFINITY
end

local function cbrt(x)
  if bits.magnitude(x) == 0 or bits.magnitude(x) >= INFINITY then
    return x
  end
  local m, n = pair.unscaled(x)
  local third = i32(u32(n + 150) // 3) - 50
  local a = times(q.abs(m), pair.power_of_two(n - 3 * third))
  local root = polynomial(a, CBRT)
  -- Newton's method. The square is a pair, so that the excess of the cube keeps its digits.
  for _ = 1, 2 do
    local square, square_low = pair.product(root, root)
    local excess = q.fma(square_low, root, q.fma(square, root, -a))
    root = root - excess / times(square, 3)
  end
  return q.copysign(times(root, pair.power_of_two(third)), x)
end

---The exponential of a pair of at most 104, as 2^n * (1 + high + low).
---@param x any
---@param x_low any
---@return any n, any high, any low
local function exponential(x, x_low)
  local n = q.rint(times(x, 1 / LN2.high))
  -- The first of these is exact, since its leading bits cancel.
  local r, r_low = pair.sum(q.fma(-n, LN2.high, x), q.fma(-n, LN2.low, x_low))
  local rest = q.fma(r, times(r, polynomial(r, EXP)), q.fma(r, r_low, r_low))
  local high, low = pair.ordered_sum(r, rest)
  return i32(n), high, low
end

local function expm1(x)
  if is_under(x, TINY) or is_nan(x) then
    return x
  elseif bits.is_negative(x) and not is_under(x, 18) then
    return -1
  elseif not is_under(x, 89) then
    return f32.inf
  end
  -- The result is 2^n * (1 - 2^-n + high + low). Long before 2^-n is subnormal, it no longer counts.
  local n, high, low = exponential(x, f32(0))
  local base, base_low = pair.sum(f32(1), -pair.power_of_two(-q.minimum(n, 60)))
  local value = pair.add(base, base_low, high, low)
  return pair.scaled(value, n)
end

local function log1p(x)
  if is_under(x, TINY) or is_nan(x) or q.bitcast(u32, x) == INFINITY then
    return x
  elseif bits.is_negative(x) and not is_under(x, 1) then
    return x == -1 and -f32.inf or f32.nan
  end
  -- whole = 2^n * (1 + f), with 1 + f from sqrt(1/2) to sqrt(2).
  local whole, lost = pair.sum(x, f32(1))
  local n = q.ashr(q.bitcast(i32, whole) - q.bitcast(i32, f32(0.70710678)), 23)
  local f = q.bitcast(f32, q.bitcast(i32, whole) - (n << 23)) - 1
  -- What the sum lost adds lost / whole. The limit keeps that from being subnormal, where it is too small to count.
  local correction = lost / pair.capped(whole, 2 ^ 60)
  local high, low = pair.multiply(f32(n), f32(0), f32(LN2.high), f32(LN2.low))
  local value = pair.add(high, low + correction, f, times(f, times(f, polynomial(f, LOG))))
  return value
end

---erfc(a) for a from TINY to 10.125, as 2^n * (high + low).
---@param a any
---@return any n, any high, any low
local function complement(a)
  local shifted, shifted_low = pair.sum(a, f32(2))
  local u, u_low = pair.divide(f32(1), f32(0), shifted, shifted_low)
  local t, t_low = pair.add(u, u_low, f32(-0.25), f32(0))
  local high, low = pair.evaluate(t, t_low, ERFC)
  high, low = pair.multiply(high, low, u, u_low)

  local square, square_low = pair.product(a, a)
  local n, decay, decay_low = exponential(-square, -square_low)
  decay, decay_low = pair.add(f32(1), f32(0), decay, decay_low)
  high, low = pair.multiply(high, low, decay, decay_low)
  return n, high, low
end

---whole - 2^n * (high + low), where that power is far from the subnormals.
---@type fun(whole: any, n: any, high: any, low: any): any
local function taken_from(whole, n, high, low)
  local scale = -pair.power_of_two(n)
  local value = pair.add(whole, f32(0), times(high, scale), times(low, scale))
  return value
end

local function erf(x)
  if is_under(x, TINY) then
    return pair.tiny_product(x, ERF_SLOPE)
  elseif is_under(x, 1) then
    return q.fma(x, polynomial(times(x, x), ERF), x)
  elseif is_under(x, 4) then
    local n, high, low = complement(q.abs(x))
    return q.copysign(taken_from(f32(1), n, high, low), x)
  end
  return is_nan(x) and x or q.copysign(f32(1), x)
end

local function erfc(x)
  local negative = bits.is_negative(x)
  if is_nan(x) then
    return x
  elseif is_under(x, TINY) then
    return 1
  elseif negative and not is_under(x, 4) then
    return 2
  elseif not is_under(x, 10.125) then
    return 0
  end
  local n, high, low = complement(q.abs(x))
  return negative and taken_from(f32(2), n, high, low) or pair.scaled(high + low, n)
end

local function logb(x)
  if bits.magnitude(x) == 0 then
    return -f32.inf
  elseif bits.magnitude(x) >= INFINITY then
    return q.abs(x)
  end
  local _, n = pair.unscaled(x)
  return f32(n)
end

local function remainder(x, y)
  local divisor = q.abs(y)
  -- Taking out an even multiple keeps the parity that decides a tie. If the double overflows, there is none to take.
  local rest = q.rem(q.abs(x), divisor + divisor)
  -- Each difference is of floats within a factor of two, and so is exact.
  if rest + rest > divisor then
    rest = rest - divisor
    if rest + rest >= divisor then
      rest = rest - divisor
    end
  end
  return bits.is_negative(x) and -rest or rest
end

local function fdim(x, y)
  return x <= y and 0 or x - y
end

---Quirks by name. A body that calls the binding of that name reaches them too.
---@type table<string, foible.Quirk>
local special = {}

---@type fun(name: string, ulp: integer, device: function)
local bounded = q.macro("bounded", function(name, ulp, device)
  special[name] = q.overlay(
    "libm_" .. name,
    { sig = unary, symbol = name .. "f", when = on_metal, host = q.exact(name), ulp = ulp, device = device }
  )
end)

---@type fun(name: string, sig: foible.Signature, device: function)
local exact = q.macro("exact", function(name, sig, device)
  special[name] = q.override(
    "libm_" .. name,
    { sig = sig, symbol = name .. "f", when = on_metal, host = q.libm(name .. "f"), device = device }
  )
end)

bounded("cbrt", 1, cbrt)
bounded("erf", 1, erf)
bounded("erfc", 1, erfc)
bounded("expm1", 1, expm1)
bounded("log1p", 1, log1p)
exact("logb", unary, logb)
exact("remainder", binary, remainder)
exact("fdim", binary, fdim)

return special
