-- Arithmetic on pairs of floats, `high + low`, with about twice the digits of one: what stands in for f64 where there
-- is none.
--
-- Code that is built on this leaves a device no choices, which is what lets a sweep prove it at full speed. No product
-- is plain, so none can be fused. Nothing divides, since some devices do that loosely. And callers test their arguments
-- as integers, and set the tiny ones aside, so that no step meets a subnormal that might be flushed.
local bits = require("quirks.arithmetic.bits")
local q = require("foible")

local f32, i32, u32 = q.f32, q.i32, q.u32
local INFINITY <const> = 0x7f800000

local pair = {}

---@class foible.Pair
---@field high number
---@field low number

---A number as two f32s. This is for the top level of a script.
---@param value number
---@return foible.Pair
function pair.constant(value)
  local high = string.unpack("f", string.pack("f", value))
  return { high = high, low = value - high }
end

---Whether |x| is under a limit, by its bits. A NaN is not.
---@param x any an f32
---@param limit number
---@return any
function pair.is_under(x, limit)
  return bits.magnitude(x) < q.bitcast(u32, f32(limit))
end

---The lesser of |x| and a limit, by its bits.
---@param x any an f32
---@param limit number
---@return any
function pair.capped(x, limit)
  return q.bitcast(f32, q.minimum(bits.magnitude(x), q.bitcast(u32, f32(limit))))
end

---a * b, which no back end may fuse with a sum.
---@type fun(a: any, b: any): any
function pair.times(a, b)
  return q.fma(a, b, -0.0)
end
local times = pair.times

---a * b, exactly.
---@type fun(a: any, b: any): any, any
function pair.product(a, b)
  local high = times(a, b)
  return high, q.fma(a, b, -high)
end

---a + b, exactly.
---@type fun(a: any, b: any): any, any
function pair.sum(a, b)
  local high = a + b
  local from_b = high - a
  return high, (a - (high - from_b)) + (b - from_b)
end

---The same, where a is zero or has at least the exponent of b.
---@type fun(a: any, b: any): any, any
function pair.ordered_sum(a, b)
  local high = a + b
  return high, b - (high - a)
end

---The sum of two pairs. Its high part is the float that is nearest to it.
---@type fun(a: any, a_low: any, b: any, b_low: any): any, any
function pair.add(a, a_low, b, b_low)
  local high, low = pair.sum(a, b)
  return pair.ordered_sum(high, low + (a_low + b_low))
end

---The product of two pairs. Its high part may be a few floats off, so add the low one to round it.
---@type fun(a: any, a_low: any, b: any, b_low: any): any, any
function pair.multiply(a, a_low, b, b_low)
  local high, low = pair.product(a, b)
  return high, q.fma(a, b_low, q.fma(a_low, b, low))
end

---The quotient of two pairs of f32s, to 32 bits. The divisor's size must be from 2^-100 to 2^100.
---@type fun(a: any, a_low: any, b: any, b_low: any): any, any
function pair.divide(a, a_low, b, b_low)
  -- A float's bits are nearly its logarithm, so this is 1 / b within 6%. Each of Newton's steps squares the error.
  local inverse = q.bitcast(f32, 0x7ef30000 - q.bitcast(u32, b))
  inverse = q.fma(inverse, q.fma(-b, inverse, 1), inverse)
  inverse = q.fma(inverse, q.fma(-b, inverse, 1), inverse)
  local guess = times(a, inverse)
  local rest = q.fma(-guess, b_low, q.fma(-guess, b, a) + a_low)
  return pair.ordered_sum(guess, times(rest, inverse))
end

---The square root of an f32 that is zero or from 2^-60 to 2^60, to 32 bits.
---@type fun(a: any): any, any
function pair.root(a)
  -- As in `divide`: this is 1 / sqrt(a) within 4%.
  local inverse = q.bitcast(f32, 0x5f370000 - (q.bitcast(u32, a) >> 1))
  for _ = 1, 2 do
    inverse = q.fma(times(inverse, 0.5), q.fma(-times(a, inverse), inverse, 1), inverse)
  end
  local guess = times(a, inverse)
  return pair.ordered_sum(guess, times(q.fma(-guess, guess, a), times(inverse, 0.5)))
end

---A polynomial in plain floats.
---@param x any
---@param coefficients number[] from the constant term up
---@return any
function pair.polynomial(x, coefficients)
  local value = q.typeof(x)(coefficients[#coefficients])
  for i = #coefficients - 1, 1, -1 do
    value = q.fma(value, x, coefficients[i])
  end
  return value
end

---@class foible.Series
---@field head foible.Pair[] the first coefficients, whose terms are large enough to need pairs
---@field tail number[] the others

---The coefficients for `evaluate`, from the constant term up. This is for the top level of a script.
---@param head number[]
---@param tail number[]
---@return foible.Series
function pair.series(head, tail)
  local series = { head = {}, tail = tail }
  for i, value in ipairs(head) do
    series.head[i] = pair.constant(value)
  end
  return series
end

---A polynomial of a pair, as a pair.
---@param x any
---@param x_low any
---@param series foible.Series
---@return any, any
function pair.evaluate(x, x_low, series)
  local high, low = pair.polynomial(x, series.tail), f32(0)
  for i = #series.head, 1, -1 do
    high, low = pair.multiply(high, low, x, x_low)
    high, low = pair.add(f32(series.head[i].high), f32(series.head[i].low), high, low)
  end
  return high, low
end

---2^n as an f32, where that is a normal number.
---@type fun(n: any): any
function pair.power_of_two(n)
  return q.bitcast(f32, n + 127 << 23)
end

---A finite f32 that is not zero, as m * 2^n with |m| from 1 up to 2.
---@param x any
---@return any m, any n
function pair.unscaled(x)
  local significand, exponent = bits.normalize(x)
  return bits.float(f32, bits.is_negative(x), significand + (126 << 23)), exponent - 127
end

---x * 2^n for a normal f32. It is made on integers, so a subnormal result is not flushed. A tie rounds away from zero.
---@param x any
---@param n any an i32
---@return any
function pair.scaled(x, n)
  local exponent = i32(bits.magnitude(x) >> 23) + n
  local significand = bits.magnitude(x) & 0x7fffff | 0x800000
  local magnitude = (u32(exponent - 1) << 23) + significand
  if exponent > 254 then
    magnitude = INFINITY
  elseif exponent < 1 then
    magnitude = (significand >> u32(-exponent)) + 1 >> 1
  end
  return bits.float(f32, bits.is_negative(x), magnitude)
end

---x times a constant, for any finite f32, however small.
---@param x any
---@param factor foible.Pair which is positive
---@return any
function pair.tiny_product(x, factor)
  if bits.magnitude(x) == 0 then
    return x
  end
  local m, n = pair.unscaled(x)
  return pair.scaled(q.fma(m, factor.high, times(m, factor.low)), n)
end

return pair
