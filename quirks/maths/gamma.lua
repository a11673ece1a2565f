-- tgamma and lgamma at f32, which AIR lacks. Both step to within 1/2 of 1 by gamma(x + 1) = x * gamma(x), in pairs,
-- and so keep their digits beside the poles and beside the zeros of lgamma. The polynomials were fitted as in
-- special.lua.
local bits = require("quirks.arithmetic.bits")
local pair = require("quirks.maths.pairs")
local q = require("foible")

local f32, i32 = q.f32, q.i32
local is_under, times = pair.is_under, pair.times

local INFINITY <const> = 0x7f800000
local TINY <const> = 2 ^ -26 -- under this, gamma(x) is 1 / x
local STIRLING <const> = 16 -- from this size on, lgamma uses Stirling's series
local FAINT <const> = 42 -- under minus this, gamma(x) rounds to zero even beside a pole
local LN2 = pair.constant(0.6931471805599453)
local LOG_ROOT_TWO_PI <const> = 0.9189385332046728

-- (1 / gamma(1 + t) - 1) / t for |t| up to 1/2, to 53 bits. lgamma comes within 2^-23 of zero three times between -2
-- and -4, so it needs all that a pair can hold.
local INVERSE_GAMMA = pair.series({
  0.5772156649015328,
  -0.6558780715202537,
  -0.04200263503407964,
  0.1665386113822713,
  -0.042197734556205874,
  -0.009621971527186524,
  0.007218943258950436,
  -0.0011651676030721599,
  -0.0002152417897353907,
}, { 0.00012805038, -2.0134288e-05, -1.2509369e-06, 1.1317228e-06, -2.0459795e-07, 6.843383e-09, 4.0761545e-09 })
-- (atanh(s) / s - 1) / s^2, in s^2, for |s| up to 0.201.
local ATANH = { 0.3333333, 0.2000046, 0.14252211, 0.12067745 }
-- (sin(pi t) / (pi t) - 1) / t^2, in t^2, for |t| up to 1/2.
local SINC = { -1.644934, 0.81174207, -0.19074652, 0.026111428, -0.00222797 }

---|gamma(x)| as 2^n times a quotient of two pairs, for |x| from TINY up to FAINT, and not at a pole.
---@param x any
---@return any n, any top, any top_low, any bottom, any bottom_low
local function as_quotient(x)
  local whole = q.rint(x)
  local t = x - whole
  local bottom, bottom_low = pair.evaluate(t, f32(0), INVERSE_GAMMA)
  bottom, bottom_low = pair.multiply(bottom, bottom_low, t, f32(0))
  bottom, bottom_low = pair.add(f32(1), f32(0), bottom, bottom_low)

  -- gamma(x) / gamma(1 + t) is (x - 1) (x - 2) ... (t + 1), or else 1 / (x (x + 1) ... t). No factor is larger than x,
  -- so each is exact. They are taken in sixteenths, which keeps the product in range.
  local rises = whole > 0
  local steps = rises and i32(whole) - 1 or 1 - i32(whole)
  local factor = times(rises and x - 1 or -x, 1 / 16)
  local high, low = f32(1), f32(0)
  for _ = 1, steps do
    local product, lost = pair.product(high, q.abs(factor))
    high, low = product, q.fma(low, q.abs(factor), lost)
    factor = factor - 1 / 16
  end

  if rises then
    return 4 * steps, high, low, bottom, bottom_low
  end
  bottom, bottom_low = pair.multiply(bottom, bottom_low, high, low)
  return -4 * steps, f32(1), f32(0), bottom, bottom_low
end

---Whether x, which is not tiny, is a negative whole number or minus infinity.
---@type fun(x: any): any
local function is_pole(x)
  return bits.is_negative(x) and q.rint(x) == x
end

local function tgamma(x)
  if bits.magnitude(x) == 0 then
    return q.copysign(f32(f32.inf), x)
  elseif is_under(x, TINY) then
    local m, n = pair.unscaled(x)
    return pair.scaled(1 / m, -n)
  elseif bits.magnitude(x) > INFINITY or is_pole(x) then
    return f32.nan
  elseif not bits.is_negative(x) and not is_under(x, 36) then
    return f32.inf
  end
  local size = f32(0)
  if is_under(x, FAINT) then
    local n, top, top_low, bottom, bottom_low = as_quotient(x)
    local quotient = pair.divide(top, top_low, bottom, bottom_low)
    size = pair.scaled(quotient, n)
  end
  -- The sign changes at each pole.
  return x < 0 and i32(x) & 1 == 0 and -size or size
end

---The logarithm of 2^n times a quotient of two positive pairs. It keeps its digits where the whole is near 1.
---@type fun(n: any, top: any, top_low: any, bottom: any, bottom_low: any): any, any
local function log_of_quotient(n, top, top_low, bottom, bottom_low)
  -- A float's bits are within 0.09 of its logarithm to base 2, so this leaves a quotient from 0.666 to 1.502.
  local shift = q.ashr(q.bitcast(i32, top) - q.bitcast(i32, bottom) + (1 << 22), 23)
  local scale = pair.power_of_two(shift)
  bottom, bottom_low = times(bottom, scale), times(bottom_low, scale)

  -- log(a / b) = 2 atanh((a - b) / (a + b)).
  local gap, gap_low = pair.add(top, top_low, -bottom, -bottom_low)
  local total, total_low = pair.add(top, top_low, bottom, bottom_low)
  local s, s_low = pair.divide(gap, gap_low, total, total_low)
  local square = times(s, s)
  s_low = q.fma(s, times(square, pair.polynomial(square, ATANH)), s_low)

  local high, low = pair.multiply(f32(n + shift), f32(0), f32(LN2.high), f32(LN2.low))
  return pair.add(high, low, s + s, s_low + s_low)
end

---log |x|, for a finite x that is not zero.
---@type fun(x: any): any, any
local function log_of_size(x)
  local m, n = pair.unscaled(x)
  return log_of_quotient(n, q.abs(m), f32(0), f32(1), f32(0))
end

---lgamma(x) by Stirling's series in a = |x|, given log(a) as a pair.
---@type fun(x: any, log: any, log_low: any): any
local function stirling(x, log, log_low)
  local a = q.abs(x)
  -- Past the limit the series does not count, and its terms would become subnormal.
  local inverse = 1 / pair.capped(a, 2 ^ 20)
  local series = times(inverse, q.fma(times(inverse, inverse), -1 / 360, 1 / 12))
  -- lgamma(a) = a (log(a) - 1) + rest. The difference is exact.
  local rest = q.fma(a, log_low, q.fma(log, -0.5, LOG_ROOT_TWO_PI + series))
  if not bits.is_negative(x) then
    return q.fma(a, log - 1, rest)
  end
  -- By reflection, |gamma(-a)| * gamma(a) = pi / (a |sin(pi t)|), where t is the distance to the nearest pole.
  local t = q.abs(a - q.rint(a))
  local square = times(t, t)
  local sine = q.fma(t, times(square, pair.polynomial(square, SINC)), t) -- over pi
  local product, product_low = pair.product(a, sine)
  local high, low = log_of_quotient(i32(0), f32(1), f32(0), product, product_low)
  return q.fma(-a, log - 1, high + (low - rest))
end

local function lgamma(x)
  if bits.magnitude(x) > INFINITY then
    return x
  elseif bits.magnitude(x) == 0 or bits.magnitude(x) == INFINITY then
    return f32.inf
  elseif not is_under(x, TINY) and is_pole(x) then
    return f32.inf
  elseif is_under(x, TINY) or not is_under(x, STIRLING) then
    local log, log_low = log_of_size(x)
    return is_under(x, TINY) and -log or stirling(x, log, log_low)
  end
  local n, top, top_low, bottom, bottom_low = as_quotient(x)
  local value = log_of_quotient(n, top, top_low, bottom, bottom_low)
  return value
end

---Quirks by name. A body that calls the binding of that name reaches them too.
---@type table<string, foible.Quirk>
local gamma = {}

for _, row in ipairs({ { "lgamma", lgamma, STIRLING }, { "tgamma", tgamma, FAINT } }) do
  local name = row[1]
  gamma[name] = q.overlay("libm_" .. name, {
    sig = q.fn({ f32 }, f32),
    symbol = name .. "f",
    when = { backend = "metal" },
    host = q.exact(name),
    ulp = 1,
    device = row[2],
    -- Few samples take the most steps, and a sweep leaves each input that goes past its bound to the interpreter.
    unroll = row[3] + 2,
  })
end

return gamma
