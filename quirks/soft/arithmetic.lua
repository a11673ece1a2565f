-- IEEE 754's arithmetic in integers, for any format, rounded to nearest. Each function takes and gives floats.
local format = require("quirks.soft.format")
local parts = require("quirks.arithmetic.parts")
local q = require("foible")

local open, close, normalize, round = format.open, format.close, format.normalize, format.round
local infinity, nan, sticky, shift_down = format.infinity, format.nan, format.sticky, format.shift_down

local arithmetic = {}

local doubled = { [q.u32] = q.u64, [q.u64] = q.u128 }

---@param x any
---@param y any
---@return any
function arithmetic.add(x, y)
  local T = q.typeof(x)
  local F = format.of[T]
  local x_negative, x_size = open(x)
  local y_negative, y_size = open(y)
  local a, b = q.maximum(x_size, y_size), q.minimum(x_size, y_size)
  local subtracts = x_negative ~= y_negative
  local negative = x_negative ~= (subtracts and x_size < y_size)
  if a >= infinity(F) then
    return close(T, negative, (a > infinity(F) or a == b and subtracts) and nan(F) or a)
  end
  local exponent, large = format.split(F, a)
  local b_exponent, small = format.split(F, b)
  -- Three more bits are enough: a difference that loses more than one digit had nothing shifted out.
  large, small = large << 3, shift_down(small << 3, exponent - b_exponent)
  local sum = subtracts and large - small or large + small
  if sum == 0 then
    return close(T, x_negative and y_negative, sum)
  end
  -- A subnormal sum moves up only until its exponent is 1.
  local room = q.u32(exponent) + (F.spare - 4)
  local shift = q.minimum(q.u32(q.clz(sum)), room)
  return close(T, negative, q.minimum(format.pack(F, room - shift + 1, sum << shift), infinity(F)))
end

---@param a any
---@param b any
---@return any low, any high
local function product(a, b)
  local W = q.typeof(a)
  if doubled[W] ~= nil then
    local whole = doubled[W](a) * doubled[W](b)
    return W(whole), W(whole >> W.bits)
  else
    local a_low, a_high, b_low, b_high = W(q.u64(a)), a >> 64, W(q.u64(b)), b >> 64
    local lowest = a_low * b_low
    local first = a_high * b_low + (lowest >> 64)
    local second = a_low * b_high + W(q.u64(first))
    return second << 64 | W(q.u64(lowest)), a_high * b_high + (first >> 64) + (second >> 64)
  end
end

---Whether a size is zero, infinite or NaN.
---@param F foible.SoftFormat
---@param size any
---@return any
local function is_special(F, size)
  return size - 1 >= infinity(F) - 1
end

---The size of a product of which a factor is special.
---@param F foible.SoftFormat
---@param a any
---@param b any
---@return any
local function special_product(F, a, b)
  local large, small = q.maximum(a, b), q.minimum(a, b)
  if large < infinity(F) then
    return small
  end
  return (large > infinity(F) or small == 0) and nan(F) or large
end

---`round` for digits whose leading 1 may be the second bit.
---@param F foible.SoftFormat
---@param exponent any
---@param digits any
---@return any
local function round_either(F, exponent, digits)
  local shift = ~digits >> F.word.bits - 1
  return round(F, exponent - q.i32(shift), digits << shift)
end

---@param x any
---@param y any
---@return any
function arithmetic.multiply(x, y)
  local T = q.typeof(x)
  local F = format.of[T]
  local x_negative, a = open(x)
  local y_negative, b = open(y)
  local negative = x_negative ~= y_negative
  if is_special(F, a) or is_special(F, b) then
    return close(T, negative, special_product(F, a, b))
  end
  local a_exponent, a_digits = normalize(F, a)
  local b_exponent, b_digits = normalize(F, b)
  local low, high = product(a_digits, b_digits)
  return close(T, negative, round_either(F, a_exponent + b_exponent - F.bias + 1, high | sticky(low)))
end

---These two give `count` bits of the quotient of two significands, from the units' bit down, and what is left over.
---@param a any
---@param b any
---@param count integer
---@return any quotient, any rest
local function divide_by_bits(a, b, count)
  local quotient = q.typeof(a)(0)
  for _ = 1, count do
    local fits = a >= b
    a, quotient = (fits and a - b or a) << 1, quotient << 1 | (fits and 1 or 0)
  end
  return quotient, a
end

---@param a any
---@param b any
---@param count integer
---@return any quotient, any rest
local function divide_at_once(a, b, count)
  local W = q.typeof(a)
  local Wide = 2 * count <= W.bits and W or doubled[W]
  local dividend = Wide(a) << count - 1
  return W(dividend // Wide(b)), W(dividend % Wide(b))
end

---@param quotient_of function
---@return function
local function divider(quotient_of)
  return function(x, y)
    local T = q.typeof(x)
    local F = format.of[T]
    local x_negative, a = open(x)
    local y_negative, b = open(y)
    local negative = x_negative ~= y_negative
    if is_special(F, a) or is_special(F, b) then
      local is_nan = q.maximum(a, b) > infinity(F) or a == b
      return close(T, negative, is_nan and nan(F) or a > b and infinity(F) or 0)
    end
    local a_exponent, a_digits = normalize(F, a)
    local b_exponent, b_digits = normalize(F, b)
    local quotient, rest = quotient_of(a_digits >> F.spare, b_digits >> F.spare, F.fraction + 4)
    local digits = quotient << F.spare - 3 | sticky(rest)
    return close(T, negative, round_either(F, a_exponent - b_exponent + F.bias, digits))
  end
end

arithmetic.divide_by_bits, arithmetic.divide_at_once = divider(divide_by_bits), divider(divide_at_once)

---@param x any
---@return any
function arithmetic.sqrt(x)
  local T = q.typeof(x)
  local F = format.of[T]
  local negative, size = open(x)
  if negative or is_special(F, size) then
    return close(T, negative, (size > infinity(F) or negative and size ~= 0) and nan(F) or size)
  end
  local exponent, digits = normalize(F, size)
  local twice = exponent + F.bias
  -- The rest is kept scaled to the digit in hand, so it outgrows the root by only two bits.
  local rest, root = twice & 1 ~= 0 and digits >> F.spare - 2 or digits >> F.spare - 1, F.word(0)
  local bit = F.word(2) << F.fraction
  while bit ~= 0 do
    local trial = (root << 1) + bit
    if trial <= rest then
      rest, root = rest - trial, root + bit
    end
    rest, bit = rest << 1, bit >> 1
  end
  return close(T, false, round(F, q.ashr(twice, 1), root << F.spare - 1 | sticky(rest)))
end

---@param low any
---@param high any
---@param count any positive
---@return any low, any high
local function shift_both_down(low, high, count)
  local W = q.typeof(low)
  if count >= W.bits then
    return shift_down(high, count - W.bits) | sticky(low), W(0)
  end
  return high << q.u32(W.bits - count) | shift_down(low, count), high >> q.u32(count)
end

---@param x any
---@param y any
---@param z any
---@return any
function arithmetic.fma(x, y, z)
  local T = q.typeof(x)
  local F = format.of[T]
  local x_negative, a = open(x)
  local y_negative, b = open(y)
  local z_negative, c = open(z)
  local negative = x_negative ~= y_negative
  local has_special = is_special(F, a) or is_special(F, b)
  if has_special or c >= infinity(F) then -- the larger term is the sum, unless they cancel
    local size = has_special and special_product(F, a, b) or 0
    if size == c and negative ~= z_negative then
      return close(T, false, c ~= 0 and nan(F) or c)
    end
    return close(T, size > c and negative or size <= c and z_negative, q.minimum(q.maximum(size, c), nan(F)))
  end
  local a_exponent, a_digits = normalize(F, a)
  local b_exponent, b_digits = normalize(F, b)
  local c_exponent, c_digits = normalize(F, c)
  local low, high = product(a_digits, b_digits)
  local product_exponent = a_exponent + b_exponent - F.bias + 1
  if c == 0 then
    c_exponent, c_digits = product_exponent, 0
  end
  -- The top bit is left for a carry. The product ends in zeros, so a term loses bits only if it is far the smaller.
  local exponent = q.maximum(product_exponent, c_exponent) + 1
  local c_low, c_high = shift_both_down(F.word(0), c_digits, exponent - c_exponent)
  low, high = shift_both_down(low, high, exponent - product_exponent)
  if negative == z_negative then
    low, high = low + c_low, high + c_high + (low + c_low < low and 1 or 0)
  elseif low == c_low and high == c_high then
    return close(T, false, F.word(0))
  else
    if high < c_high then -- if they are equal, z has hardly moved, and c_low is 0
      negative, low, high, c_low, c_high = z_negative, c_low, c_high, low, high
    end
    low, high = low - c_low, high - c_high - (low < c_low and 1 or 0)
  end
  local shift = parts.leading_zeros(low, high)
  low, high = parts.shift_left(low, high, shift)
  return close(T, negative, round(F, exponent - q.i32(shift), high | sticky(low)))
end

return arithmetic
