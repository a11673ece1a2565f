-- What the arithmetic quirks share: the layout of each type, and floats taken apart into integers. Integer code means
-- the same on a device that flushes subnormals or divides loosely, so the float quirks lean on it.
local q = require("foible")

local bits = {}

---Every integer type, the signed ones first.
---@type foible.Type[]
bits.integers = table.move(q.unsigned, 1, #q.unsigned, #q.signed + 1, { table.unpack(q.signed) })

---The integer types by their width.
---@type table<integer, foible.Type>, table<integer, foible.Type>
bits.signed, bits.unsigned = {}, {}
for i, T in ipairs(q.signed) do
  bits.signed[T.bits], bits.unsigned[T.bits] = T, q.unsigned[i]
end

---@class foible.FloatFormat
---@field word foible.Type the unsigned type of its size
---@field fraction integer how many bits follow the binary point
---@field bias integer
---@field unit integer the bit that stands for the leading 1
---@field infinity integer the bits of infinity

---@type table<foible.Type, foible.FloatFormat>
bits.formats = {}
for i, T in ipairs(q.floats) do
  local fraction = ({ 10, 23, 52 })[i]
  local bias = (1 << T.bits - fraction - 2) - 1
  bits.formats[T] = {
    word = bits.unsigned[T.bits],
    fraction = fraction,
    bias = bias,
    unit = 1 << fraction,
    infinity = 2 * bias + 1 << fraction,
  }
end

---The bits of a float without its sign. They order as its magnitude does, with NaNs above infinity.
---@param x any
---@return any
function bits.magnitude(x)
  return q.bitcast(bits.formats[q.typeof(x)].word, x) << 1 >> 1
end

---Whether a float's sign bit is set.
---@param x any
---@return any
function bits.is_negative(x)
  return q.bitcast(bits.signed[q.typeof(x).bits], x) < 0
end

---The float with these bits for its magnitude, and this sign.
---@param T foible.Type
---@param negative any
---@param magnitude any
---@return any
function bits.float(T, negative, magnitude)
  local W = bits.formats[T].word
  return q.bitcast(T, W(magnitude) | (negative and W(1) << T.bits - 1 or W(0)))
end

---A finite float's magnitude as significand * 2^(exponent - bias - fraction). The exponent is an i32 of at least 1.
---@param x any
---@return any significand, any exponent
function bits.split(x)
  local format = bits.formats[q.typeof(x)]
  local magnitude = bits.magnitude(x)
  local exponent = q.i32(magnitude >> format.fraction)
  if exponent == 0 then
    return magnitude, q.i32(1)
  end
  return magnitude & format.unit - 1 | format.unit, exponent
end

---The same for a float that is not zero, but the significand's leading 1 is at `unit` even in a subnormal.
---@param x any
---@return any significand, any exponent
function bits.normalize(x)
  local T = q.typeof(x)
  local significand, exponent = bits.split(x)
  local shift = q.clz(significand) - (T.bits - 1 - bits.formats[T].fraction)
  return significand << shift, exponent - q.i32(shift)
end

---The magnitude of an integer, in the unsigned type of its width.
---@param x any
---@return any
function bits.abs(x)
  return bits.unsigned[q.typeof(x).bits](x < 0 and -x or x)
end

return bits
