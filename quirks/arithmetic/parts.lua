-- 128-bit integers as two u64 parts, the low one first, for devices that have no wider integer. The references are
-- LLVM's own 128-bit instructions. The algorithms take parts of any width.
local bits = require("quirks.arithmetic.bits")
local integer = require("quirks.arithmetic.integer")
local q = require("foible")

local u64, u128 = q.u64, q.u128

---`to_float` is a table of quirks by the integer type and then the float type, and `from_float` the other way about.
local parts = { to_float = { [q.i128] = {}, [u128] = {} }, from_float = {} }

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

---@param negative any
---@param low any
---@param high any
---@return any low, any high
local function negate_if(negative, low, high)
  if negative then
    return -low, low == 0 and -high or ~high
  end
  return low, high
end

---@param high any
---@return any
local function is_negative(high)
  return high >> q.typeof(high).bits - 1 ~= 0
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

---The same for signed numbers. The quotient is truncated, and the remainder has the sign of the dividend.
---@param low any
---@param high any
---@param y_low any
---@param y_high any
---@return any, any, any, any
function parts.divide_signed(low, high, y_low, y_high)
  local negative, y_negative = is_negative(high), is_negative(y_high)
  low, high = negate_if(negative, low, high)
  local whole_low, whole_high, rest_low, rest_high = parts.divide(low, high, negate_if(y_negative, y_low, y_high))
  whole_low, whole_high = negate_if(negative ~= y_negative, whole_low, whole_high)
  return whole_low, whole_high, negate_if(negative, rest_low, rest_high)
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

for _, T in ipairs({ q.i128, u128 }) do
  local name = T.signed and "sdivrem" or "udivrem"
  parts[name] = q.override(name .. "128", {
    sig = q.fn({ u64, u64, u64, u64 }, u64, u64, u64, u64),
    host = function(low, high, y_low, y_high)
      local x, y = T(parts.join(low, high)), T(parts.join(y_low, y_high))
      local whole_low, whole_high = parts.split(q.div(x, y))
      return whole_low, whole_high, parts.split(q.rem(x, y))
    end,
    device = T.signed and parts.divide_signed or parts.divide,
  })
end

---The nearest F. The top 64 bits round as the whole does, once their last bit records whether any below is set.
---@param F foible.Type
---@param signed boolean
---@param low any
---@param high any
---@return any
function parts.round(F, signed, low, high)
  local format = bits.formats[F]
  local negative = signed and is_negative(high)
  low, high = negate_if(negative, low, high)
  local dropped = 64 - q.clz(high)
  local top = high << 64 - dropped | low >> dropped | (low << 64 - dropped ~= 0 and 1 or 0)
  local scaled = u64(q.bitcast(format.word, F(top))) + (dropped << format.fraction)
  return bits.float(F, negative, q.minimum(scaled, format.infinity))
end

---Truncates a float, and saturates as T(x) does.
---@param signed boolean
---@param x any
---@return any low, any high
function parts.truncate(signed, x)
  local format = bits.formats[q.typeof(x)]
  local negative = bits.is_negative(x)
  local significand, exponent = bits.split(x)
  local shift = exponent - (format.bias + format.fraction)
  if q.isnan(x) or negative and not signed then
    return u64(0), u64(0)
  elseif q.isinf(x) or exponent - format.bias >= (signed and 127 or 128) then
    local low = negative and u64(0) or ~u64(0)
    return low, signed and low ~ u64(1) << 63 or low
  elseif shift < 0 then
    return negate_if(negative, u64(significand) >> -shift, u64(0))
  end
  return negate_if(negative, parts.shift_left(u64(significand), u64(0), q.u32(shift)))
end

for _, F in ipairs({ q.f32, q.f64 }) do
  parts.from_float[F] = {}
  for _, T in ipairs({ q.i128, u128 }) do
    parts.to_float[T][F] = q.override(T.name .. "_to_" .. F.name, {
      sig = q.fn({ u64, u64 }, F),
      host = function(low, high)
        return F(T(parts.join(low, high)))
      end,
      device = function(low, high)
        return parts.round(F, T.signed, low, high)
      end,
    })

    parts.from_float[F][T] = q.override(F.name .. "_to_" .. T.name, {
      sig = q.fn({ F }, u64, u64),
      host = function(x)
        return parts.split(T(x))
      end,
      device = function(x)
        return parts.truncate(T.signed, x)
      end,
    })
  end
end

return parts
