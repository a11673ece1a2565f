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

-- Both sides compare significand * denominator * 2^scale with the numerator. The reference scales whichever side has
-- to grow, in 128 bits; one that outgrows them is the greater.
local host = with_signs(function(significand, scale, numerator, denominator)
  local left = parts.join(significand * denominator, integer.high_product(significand, denominator))
  local right = q.u128(numerator)
  local count = bits.abs(scale)
  if scale >= 0 then
    return left << count >> count ~= left and 1 or order(left << count, right)
  end
  return right << count >> count ~= right and -1 or order(left, right << count)
end)

-- The replacement moves the product alone, and keeps its whole part and whether a fraction is left.
local device = with_signs(function(significand, scale, numerator, denominator)
  local low, high = significand * denominator, integer.high_product(significand, denominator)
  local count = bits.abs(scale)
  if scale >= 0 then
    return (high ~= 0 or low > ~q.u64(0) >> count) and 1 or order(low << count, numerator)
  end
  local has_fraction = false
  if count >= 64 then
    low, high, count, has_fraction = high, 0, count - 64, low ~= 0
  end
  if high >> count ~= 0 then
    return q.i32(1)
  end
  local whole = low >> count | high << 64 - count
  has_fraction = has_fraction or low >> count << count ~= low
  return whole == numerator and has_fraction and 1 or order(whole, numerator)
end)

---A table of quirks by type. Each gives -1, 0 or 1 as the float is less, equal or greater, and 2 if either is NaN.
local compare = {}
for _, T in ipairs({ q.f32, q.f64 }) do
  compare[T] = q.override("compare_rational", { sig = q.fn({ T, q.i64, q.i64 }, q.i32), host = host, device = device })
end

return { compare = compare }
