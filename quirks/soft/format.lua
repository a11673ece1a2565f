-- A float of any binary format as a sign and a size. The size is its exponent field and then its fraction, in a word of
-- at least 32 bits. Sizes order as magnitudes do, with NaNs above infinity.
local q = require("foible")

local format = {}

---@class foible.SoftFormat
---@field word foible.Type
---@field fraction integer how many bits follow the binary point
---@field spare integer how far a significand moves up to fill the word
---@field bias integer
---@field top integer the exponent field of infinity

---@param word foible.Type
---@param exponent_bits integer
---@param fraction integer
---@return foible.SoftFormat
function format.describe(word, exponent_bits, fraction)
  local top = (1 << exponent_bits) - 1
  return { word = word, fraction = fraction, spare = word.bits - 1 - fraction, bias = top // 2, top = top }
end

---@type table<foible.Type, foible.SoftFormat>
format.of = {
  [q.f16] = format.describe(q.u32, 5, 10),
  [q.bf16] = format.describe(q.u32, 8, 7),
  [q.f32] = format.describe(q.u32, 8, 23),
  [q.f64] = format.describe(q.u64, 11, 52),
  [q.f80] = format.describe(q.u128, 15, 63),
  [q.f128] = format.describe(q.u128, 15, 112),
}

---The integer type that a float of so many bits is cast to.
local stored = { [16] = q.u16, [32] = q.u32, [64] = q.u64, [80] = q.u128, [128] = q.u128 }

---@param F foible.SoftFormat
---@return any
function format.infinity(F)
  return F.word(F.top) << F.fraction
end

---@param F foible.SoftFormat
---@return any
function format.nan(F)
  return format.infinity(F) | 1 << F.fraction - 1
end

---@param x any
---@return any negative, any size
function format.open(x)
  local T = q.typeof(x)
  local F = format.of[T]
  local raw = F.word(q.bitcast(stored[T.bits], x))
  local negative, size = raw >> T.bits - 1 ~= 0, raw & (1 << T.bits - 1) - 1
  if T == q.f80 then
    -- x86 stores the leading 1. It refuses a normal number without it, and reads a subnormal with it as normal.
    local field, leading = size >> 64, size >> 63 & 1
    if field ~= 0 and leading == 0 then
      return negative, format.nan(F)
    end
    return negative, (field ~= 0 and field or leading) << 63 | size & (1 << 63) - 1
  else
    return negative, size
  end
end

---@param T foible.Type
---@param negative any
---@param size any
---@return any
function format.close(T, negative, size)
  local W = format.of[T].word
  if T == q.f80 then
    size = size >> 63 << 64 | (size >> 63 ~= 0 and W(1) << 63 or 0) | size & (1 << 63) - 1
  end
  return q.bitcast(T, stored[T.bits](size | (negative and W(1) << T.bits - 1 or 0)))
end

---The exponent, an i32 of at least 1, and the significand of a finite size.
---@param F foible.SoftFormat
---@param size any
---@return any exponent, any significand
function format.split(F, size)
  local exponent = q.maximum(q.i32(size >> F.fraction), 1)
  return exponent, size - (F.word(exponent - 1) << F.fraction)
end

---The same for one that is not zero, with the leading 1 moved to the top of the word.
---@param F foible.SoftFormat
---@param size any
---@return any exponent, any digits
function format.normalize(F, size)
  local exponent = q.i32(size >> F.fraction)
  if exponent == 0 then
    local shift = q.u32(q.clz(size)) - F.spare
    exponent, size = 1 - q.i32(shift), size << shift
  end
  return exponent, size << F.spare | 1 << F.word.bits - 1
end

---1 if any bit is set. As the last of some digits, it stands for all that were dropped.
---@param dropped any
---@return any
function format.sticky(dropped)
  return dropped ~= 0 and q.typeof(dropped)(1) or 0
end

---@param digits any
---@param count any not negative
---@return any
function format.shift_down(digits, count)
  local steps = q.minimum(q.u32(count), q.typeof(digits).bits - 1)
  return digits >> steps | format.sticky(digits ~ digits >> steps << steps)
end

---Digits that begin at the top of their word, in a word of type W.
---@param W foible.Type
---@param digits any
---@return any
function format.fit(W, digits)
  local extra = q.typeof(digits).bits - W.bits
  if q.typeof(digits).bits > W.bits then
    return W(format.shift_down(digits, q.u32(extra)))
  else
    return W(digits) << W.bits - q.typeof(digits).bits
  end
end

---The nearest size, with ties to even. The top bit of `digits` has this biased exponent, and is set unless that is 1.
---@param F foible.SoftFormat
---@param exponent any from 1 to infinity's
---@param digits any
---@return any
function format.pack(F, exponent, digits)
  local kept, rest = digits >> F.spare, digits & (1 << F.spare) - 1
  local carry = rest + (kept & 1) + ((1 << F.spare - 1) - 1) >> F.spare
  -- The leading 1 is added to the exponent's field, and so is a carry out of the fraction.
  return (F.word(exponent - 1) << F.fraction) + kept + carry
end

---The same for any exponent, if the top bit is set.
---@param F foible.SoftFormat
---@param exponent any
---@param digits any
---@return any
function format.round(F, exponent, digits)
  if exponent >= F.top then
    return format.infinity(F)
  elseif exponent < 1 then
    exponent, digits = 1, format.shift_down(digits, 1 - exponent)
  end
  return format.pack(F, exponent, digits)
end

return format
