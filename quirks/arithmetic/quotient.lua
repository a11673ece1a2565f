-- Exact remainders and whole quotients of floats, by long division of their significands.
local bits = require("quirks.arithmetic.bits")
local q = require("foible")

---Each is a table of quirks by type.
local quotient = { fmod = {}, floor_mod = {}, float_div = {}, rounded_div = {} }

---Divides dividend * 2^steps by a divisor that has the same leading bit.
---@param dividend any
---@param divisor any
---@param steps any
---@return any remainder, any quotient its low 64 bits
local function divide(dividend, divisor, steps)
  local remainder, whole = dividend, q.u64(0)
  while true do
    if remainder >= divisor then
      remainder, whole = remainder - divisor, whole | 1
    end
    if steps == 0 then
      return remainder, whole
    end
    remainder, whole, steps = remainder << 1, whole << 1, steps - 1
  end
end

---@param x any
---@param y any
---@return any
local function fmod(x, y)
  local T = q.typeof(x)
  local format = bits.formats[T]
  if bits.magnitude(x) >= format.infinity or bits.magnitude(y) > format.infinity or bits.magnitude(y) == 0 then
    return T(T.nan)
  elseif bits.magnitude(x) < bits.magnitude(y) then
    return x
  end
  local dividend, x_exponent = bits.normalize(x)
  local divisor, y_exponent = bits.normalize(y)
  local remainder = divide(dividend, divisor, x_exponent - y_exponent)
  if remainder == 0 then
    return bits.float(T, bits.is_negative(x), remainder)
  end
  local shift = q.clz(remainder) - (T.bits - 1 - format.fraction)
  local significand, exponent = remainder << shift, y_exponent - q.i32(shift)
  if exponent < 1 then -- a subnormal loses only zeros
    return bits.float(T, bits.is_negative(x), significand >> q.u32(1 - exponent))
  end
  return bits.float(T, bits.is_negative(x), (format.word(exponent - 1) << format.fraction) + significand)
end

---A remainder is exact in any wider type, whose `frem` is replaced in its turn.
---@param x any
---@param y any
---@return any
local function fmod_as_f32(x, y)
  return q.f16(q.rem(q.f32(x), q.f32(y)))
end

for _, T in ipairs(q.floats) do
  local sig = q.fn({ T, T }, T)

  quotient.fmod[T] = q.override("fmod", {
    sig = sig,
    instruction = "frem",
    device = T == q.f16 and fmod_as_f32 or fmod,
  })

  -- As Julia and Python have it: the result takes the sign of y, even when it is zero.
  quotient.floor_mod[T] = q.override("floor_mod", {
    sig = sig,
    host = function(x, y)
      local modulus = x % y
      return modulus == 0 and q.copysign(T(0), y) or modulus
    end,
    device = function(x, y)
      local remainder = q.rem(x, y)
      if remainder == 0 or (remainder < 0) == bits.is_negative(y) then
        return q.copysign(remainder, y)
      end
      return remainder + y
    end,
  })
end

-- Julia's div of two Float32s, which divides in f64. Dividing in f32 instead makes div(1, 0.1) 10, not 9.
quotient.float_div[q.f32] = q.override("float_div", {
  julia = {
    method = "Base.div",
    lacks = "f64",
    condition = "which(div, (Float32, Float32, RoundingMode)).sig == Tuple{typeof(div),Float32,Float32,RoundingMode}",
    why = "From 1.12 on, Julia's own divides in Float64. The earlier one needs no Float64, and gives other results.",
  },
  sig = q.fn({ q.f32, q.f32 }, q.f32),
  host = function(x, y)
    return q.f32(q.trunc(q.f64(x) / q.f64(y)))
  end,
  device = function(x, y)
    local infinity = bits.formats[q.f32].infinity
    local a, b = bits.magnitude(x), bits.magnitude(y)
    local negative = bits.is_negative(x) ~= bits.is_negative(y)
    if a > infinity or b > infinity or a == b and (a == 0 or a == infinity) then
      return q.f32(q.f32.nan)
    elseif a < b or a == infinity or b == 0 then
      return bits.float(q.f32, negative, a < b and q.u32(0) or infinity)
    end
    local dividend, x_exponent = bits.normalize(x)
    local divisor, y_exponent = bits.normalize(y)
    -- No bit of a quotient past the first 52 can change how it rounds to f32.
    local steps = q.minimum(x_exponent - y_exponent, 52)
    local remainder, whole = divide(dividend, divisor, steps)
    -- An f64 quotient rounds up to the next whole number from within half a unit of its 53rd bit.
    if divisor - remainder <= divisor >> q.clz(whole) - 10 then
      whole = whole + 1
    end
    local scaled = q.u64(q.bitcast(q.u32, q.f32(whole))) + (q.u64(x_exponent - y_exponent - steps) << 23)
    return bits.float(q.f32, negative, q.minimum(scaled, infinity))
  end,
})

---@type fun(x: any, y: any): any
local function plain_quotient(x, y)
  return x / y
end

local function rounded_quotient(x, y)
  local infinity = bits.formats[q.f32].infinity
  local a, b = bits.magnitude(x), bits.magnitude(y)
  local negative = bits.is_negative(x) ~= bits.is_negative(y)
  if a > infinity or b > infinity or a == b and (a == 0 or a == infinity) then
    return q.f32(q.f32.nan)
  elseif a == 0 or b == 0 or a == infinity or b == infinity then
    return bits.float(q.f32, negative, a < b and q.u32(0) or infinity)
  end
  local dividend, x_exponent = bits.normalize(x)
  local divisor, y_exponent = bits.normalize(y)
  local is_less = q.i32(dividend < divisor and 1 or 0)
  local remainder, whole = divide(dividend, divisor, 25 + is_less) -- which has 26 bits
  whole = whole | (remainder ~= 0 and 1 or 0)
  local exponent = x_exponent - y_exponent - is_less + 127
  local lost = q.minimum(2 + q.maximum(1 - exponent, 0), 28)
  local rounded = whole + (q.u64(1) << lost - 1) - 1 + (whole >> lost & 1) >> lost
  return bits.float(q.f32, negative, q.minimum((q.u64(q.maximum(exponent, 1) - 1) << 23) + rounded, infinity))
end

-- x / y, correctly rounded even where the device's own division of two f32s is not.
for _, T in ipairs({ q.f32, q.f64 }) do
  local sig = q.fn({ T, T }, T)
  quotient.rounded_div[T] = q.overlay("rounded_div", { sig = sig, host = plain_quotient, device = plain_quotient })
end
q.override("rounded_div", {
  sig = q.fn({ q.f32, q.f32 }, q.f32),
  when = { inexact = "division" },
  host = plain_quotient,
  device = rounded_quotient,
})

return quotient
