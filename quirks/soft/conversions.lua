-- Comparisons of floats of any format, and their conversions: to each other, to whole numbers, to and from integers.
local bits = require("quirks.arithmetic.bits")
local format = require("quirks.soft.format")
local q = require("foible")

local open, close, infinity = format.open, format.close, format.infinity

local conversions = {}

---Whether either is NaN, and integers that otherwise compare as the two do.
---@param x any
---@param y any
---@return any unordered, any, any
function conversions.compare(x, y)
  local F = format.of[q.typeof(x)]
  local S = bits.signed[F.word.bits]
  local x_negative, a = open(x)
  local y_negative, b = open(y)
  return q.maximum(a, b) > infinity(F), S(x_negative and -a or a), S(y_negative and -b or b)
end

---The nearest size in another format.
---@param To foible.SoftFormat
---@param From foible.SoftFormat
---@param size any
---@return any
function conversions.resize(To, From, size)
  if size == 0 or size >= infinity(From) then
    return size > infinity(From) and format.nan(To) or size ~= 0 and infinity(To) or 0
  end
  local exponent, digits = format.normalize(From, size)
  return format.round(To, exponent + (To.bias - From.bias), format.fit(To.word, digits))
end

---@param T foible.Type
---@param x any a float
---@return any
function conversions.from_float(T, x)
  local negative, size = open(x)
  return close(T, negative, conversions.resize(format.of[T], format.of[q.typeof(x)], size))
end

---@param T foible.Type
---@param n any
---@return any
function conversions.from_integer(T, n)
  local F = format.of[T]
  local size = bits.abs(n)
  if size == 0 then
    return close(T, false, F.word(0))
  end
  local shift = q.clz(size)
  local exponent = F.bias + q.typeof(n).bits - 1 - q.i32(shift)
  return close(T, n < 0, format.round(F, exponent, format.fit(F.word, size << shift)))
end

---Truncates a float whose whole part fits the type.
---@param T foible.Type
---@param x any
---@return any
function conversions.to_integer(T, x)
  local F = format.of[q.typeof(x)]
  local W = bits.unsigned[math.max(T.bits, F.word.bits)]
  local negative, size = open(x)
  local power = q.i32(size >> F.fraction) - F.bias
  local digits = W(size) << W.bits - 1 - F.fraction | 1 << W.bits - 1
  local whole = T(digits >> q.u32(W.bits - 1 - power))
  return negative and -whole or whole
end

---Rounds to a whole number by adding to the bits below the point, and clearing them.
---@param x any
---@param mode "floor"|"ceil"|"trunc"|"round"|"rint"
---@return any
function conversions.to_whole(x, mode)
  local T = q.typeof(x)
  local F = format.of[T]
  local W = F.word
  local negative, size = open(x)
  local half, one = W(F.bias - 1) << F.fraction, W(F.bias) << F.fraction
  local below = (W(1) << F.fraction) - 1 >> q.u32(size >> F.fraction) - F.bias
  local added, reaches_one = W(0), false
  if mode == "round" or mode == "rint" then
    local tie_grows = mode == "round" or size & below + 1 ~= 0
    added, reaches_one = tie_grows and below ~ below >> 1 or below >> 1, size > half or size == half and mode == "round"
  elseif mode ~= "trunc" and negative == (mode == "floor") then
    added, reaches_one = below, size ~= 0
  end
  if size < one then
    return close(T, negative, reaches_one and one or 0)
  end
  return close(T, negative, size > infinity(F) and format.nan(F) or size + added & ~below)
end

return conversions
