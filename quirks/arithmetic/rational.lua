-- Compares a float with a fraction of two i64s exactly, with neither i128 nor a conversion that rounds.
local bits = require("quirks.arithmetic.bits")
local integer = require("quirks.arithmetic.integer")
local parts = require("quirks.arithmetic.parts")
local q = require("foible")

local UNORDERED <const> = 2

---@param a any
---@param b any
---@return any
local function order(a, b)
  return q.i32(a < b and -1 or a > b and 1 or 0)
end

---The cases that need no arithmetic. A fraction with a zero denominator is an infinity, and 0/0 is NaN.
---@param compare fun(significand: any, scale: any, numerator: any, denominator: any): any of positive numbers
---@return function
local function with_signs(compare)
  return function(x, numerator, denominator)
    local format = bits.formats[q.typeof(x)]
    if q.isnan(x) or numerator | denominator == 0 then
      return q.i32(UNORDERED)
    end
    local sign = q.i32(bits.magnitude(x) == 0 and 0 or bits.is_negative(x) and -1 or 1)
    local other_sign = q.i32(numerator == 0 and 0 or (numerator < 0) ~= (denominator < 0) and -1 or 1)
    if sign ~= other_sign or sign == 0 then
      return order(sign, other_sign)
    end
    local by_size = q.i32(q.isinf(x) and 1 or 0) - q.i32(denominator == 0 and 1 or 0)
    if not q.isinf(x) and denominator ~= 0 then
      local significand, exponent = bits.split(x)
      local scale = exponent - (format.bias + format.fraction)
      by_size = compare(q.u64(significand), scale, bits.abs(numerator), bits.abs(denominator))
    end
    return sign < 0 and -by_size or by_size
  end
end

-- Both sides compare significand * denominator * 2^scale with the numerator, the reference in 128 bits. It takes the
-- product from its parts, which the claim of `mul_high` shows to be right.
local host = with_signs(function(significand, scale, numerator, denominator)
  local product = parts.join(significand * denominator, integer.high_product(significand, denominator))
  local wanted, count = q.u128(numerator), bits.abs(scale)
  if scale >= 0 then
    return product > q.u128(~q.u64(0) >> count) and 1 or order(q.u64(product) << count, numerator)
  end
  local whole = product >> count
  return whole == wanted and product & ~(~q.u128(0) << count) ~= 0 and 1 or order(whole, wanted)
end)

local device = with_signs(function(significand, scale, numerator, denominator)
  local low, high = significand * denominator, integer.high_product(significand, denominator)
  local count = bits.abs(scale)
  if scale >= 0 then
    return (high ~= 0 or low > ~q.u64(0) >> count) and 1 or order(low << count, numerator)
  end
  if count >= 128 then
    return q.i32(-1)
  end
  local whole, excess, has_fraction = parts.shift_right(low, high, count)
  return (excess ~= 0 or whole == numerator and has_fraction) and 1 or order(whole, numerator)
end)

---A table of quirks by type. Each gives -1, 0 or 1 as the float is less, equal or greater, and 2 if either is NaN.
local compare = {}
for _, T in ipairs({ q.f32, q.f64 }) do
  compare[T] = q.override("compare_rational", { sig = q.fn({ T, q.i64, q.i64 }, q.i32), host = host, device = device })
end

return { compare = compare }
