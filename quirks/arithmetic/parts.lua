-- 128-bit integers as two u64 parts, the low one first, for devices that have no wider integer. The references are
-- LLVM's own 128-bit instructions. Division takes parts of any width.
local bits = require("quirks.arithmetic.bits")
local integer = require("quirks.arithmetic.integer")
local q = require("foible")

local u64, u128 = q.u64, q.u128

---`to_float` and `from_float` are tables of quirks by the float type.
local parts = { to_float = {}, from_float = {} }

---@param low any
---@param high any
---@return any
function parts.join(low, high)
  return u128(high) << 64 | u128(low)
end

---@param x any
---@return any low, any high
function parts.split(x)
  return u64(x), u64(q.lshr(x, 64))
end

---@param low any
---@param high any
---@param count any a u32, less than the two parts' width
---@return any low, any high
function parts.shift_left(low, high, count)
  local width = q.typeof(low).bits
  if count >= width then
    return q.typeof(low)(0), low << count - width
  end
  return low << count, high << count | low >> width - count
end

---By one bit of the count at a time, which takes no branch. Also says whether a 1 was shifted out.
---@param low any
---@param high any
---@param count any its low seven bits
---@return any low, any high, any inexact
function parts.shift_right(low, high, count)
  local inexact = false
  for stage = 0, 6 do
    local step = u64(1) << stage
    if count >> stage & 1 ~= 0 then
      inexact = inexact or low << 64 - step ~= 0
      low, high = low >> step | high << 64 - step, high >> step
    end
  end
  return low, high, inexact
end

---@param low any
---@param high any
---@return any
function parts.leading_zeros(low, high)
  return q.u32(high ~= 0 and q.clz(high) or q.typeof(low).bits + q.clz(low))
end

---Unsigned long division, one bit of the quotient at a time. Gives the parts of the quotient, then the remainder's.
---@param low any
---@param high any
---@param y_low any
---@param y_high any
---@return any, any, any, any
function parts.divide(low, high, y_low, y_high)
  local W = q.typeof(low)
  if high | y_high == 0 or y_low | y_high == 0 then
    return low // y_low, W(0), low % y_low, W(0)
  end
  local whole_low, whole_high = W(0), W(0)
  local steps = q.i32(parts.leading_zeros(y_low, y_high)) - q.i32(parts.leading_zeros(low, high))
  y_low, y_high = parts.shift_left(y_low, y_high, q.u32(q.maximum(steps, 0)))
  for _ = 0, steps do
    whole_low, whole_high = whole_low << 1, whole_high << 1 | whole_low >> W.bits - 1
    if high > y_high or high == y_high and low >= y_low then
      low, high, whole_low = low - y_low, high - y_high - (low < y_low and 1 or 0), whole_low | 1
    end
    y_low, y_high = y_low >> 1 | y_high << W.bits - 1, y_high >> 1
  end
  return whole_low, whole_high, low, high
end

parts.mul = q.override("mul128", {
  sig = q.fn({ u64, u64, u64, u64 }, u64, u64),
  host = function(low, high, y_low, y_high)
    return parts.split(parts.join(low, high) * parts.join(y_low, y_high))
  end,
  device = function(low, high, y_low, y_high)
    return low * y_low, integer.high_product(low, y_low) + low * y_high + high * y_low
  end,
})

parts.udivrem = q.override("udivrem128", {
  sig = q.fn({ u64, u64, u64, u64 }, u64, u64, u64, u64),
  host = function(low, high, y_low, y_high)
    local x, y = parts.join(low, high), parts.join(y_low, y_high)
    local whole_low, whole_high = parts.split(x // y)
    return whole_low, whole_high, parts.split(x % y)
  end,
  device = parts.divide,
})

---The nearest F to an unsigned number. Once the leading 1 is in the top byte, the high part rounds as the whole does,
---if its last bit records whether any below it is set.
---@param F foible.Type
---@param low any
---@param high any
---@return any
function parts.round(F, low, high)
  local format = bits.formats[F]
  local scale = u64(64)
  for stage = 0, 3 do
    local step = u64(64) >> stage
    if high >> 64 - step == 0 then
      low, high, scale = low << step, high << step | low >> 64 - step, scale - step
    end
  end
  if high == 0 then
    return F(0)
  end
  local scaled = u64(bits.magnitude(F(high | (low ~= 0 and 1 or 0)))) + (scale << format.fraction)
  return bits.float(F, false, scaled)
end

---Truncates a float to an unsigned number, and saturates as u128(x) does.
---@param x any
---@return any low, any high
function parts.truncate(x)
  local format = bits.formats[q.typeof(x)]
  local significand, exponent = bits.split(x)
  local power = exponent - format.bias
  if q.isnan(x) or power < 0 or bits.is_negative(x) then
    return u64(0), u64(0)
  elseif q.isinf(x) or power >= 128 then
    return ~u64(0), ~u64(0)
  end
  local low, high = parts.shift_right(u64(0), u64(significand) << 63 - format.fraction, q.u32(127 - power))
  return low, high
end

for _, F in ipairs({ q.f32, q.f64 }) do
  parts.to_float[F] = q.override("u128_to_" .. F.name, {
    sig = q.fn({ u64, u64 }, F),
    host = function(low, high)
      return F(parts.join(low, high))
    end,
    device = function(low, high)
      return parts.round(F, low, high)
    end,
  })

  parts.from_float[F] = q.override(F.name .. "_to_u128", {
    sig = q.fn({ F }, u64, u64),
    host = function(x)
      return parts.split(u128(x))
    end,
    device = parts.truncate,
  })
end

return parts
