-- Float functions whose special cases devices get wrong: the lesser and the greater, rounding ties, and powers.
local bits = require("quirks.arithmetic.bits")
local q = require("foible")

---Each is a table of quirks by type.
local float = {}

-- LLVM maps these intrinsics to OpenCL's fmin and fmax, which drop NaNs and may give either zero; AIR has none of them.
local without_extremes = { backend = { "spirv", "metal" } }

---Defines a quirk for each float type.
---@type fun(name: string, arity: integer, host: function, device: function, instruction?: string)
local for_floats = q.macro("for_floats", function(name, arity, host, device, instruction)
  float[name] = {}
  for _, T in ipairs(q.floats) do
    local sig = q.fn({ T, arity == 2 and T or nil }, T)
    float[name][T] = q.override(name, { sig = sig, host = host, device = device })
    if instruction then
      q.override(
        (instruction:gsub("%.", "_")),
        { sig = sig, instruction = instruction, when = without_extremes, device = device }
      )
    end
  end
end)

---For two floats that are not NaN: whether x is the lesser, with -0 below +0. Either answer serves for equal bits.
---@param x any
---@param y any
---@return any
local function is_below(x, y)
  local S = bits.signed[q.typeof(x).bits]
  local a, b = q.bitcast(S, x), q.bitcast(S, y)
  return (a < b) ~= (a & b < 0)
end

for _, extreme in ipairs({
  { name = "minimum", lesser = true, instruction = "llvm.minimum" },
  { name = "maximum", lesser = false, instruction = "llvm.maximum" },
  { name = "minnum", lesser = true, instruction = "llvm.minimumnum", skips_nan = true },
  { name = "maxnum", lesser = false, instruction = "llvm.maximumnum", skips_nan = true },
}) do
  local reference, lesser, skips_nan = q[extreme.name], extreme.lesser, extreme.skips_nan == true
  for_floats(extreme.name, 2, function(x, y)
    return reference(x, y)
  end, function(x, y)
    if q.isnan(x) or q.isnan(y) then
      return q.isnan(x) ~= skips_nan and x or y
    end
    return is_below(x, y) == lesser and x or y
  end, extreme.instruction)
end

---Rounds to the nearest whole number. `ties` says where a half goes: "away" from zero, to "even", or "up".
---@param x any
---@param ties string
---@return any
local function round(x, ties)
  local T = q.typeof(x)
  local format = bits.formats[T]
  local W = format.word
  local magnitude, negative = bits.magnitude(x), bits.is_negative(x)
  local significand, exponent = bits.split(x)
  if exponent >= format.bias + format.fraction then
    return x
  end
  -- The bit of the significand that is worth 1, and what lies below it. A number under 1/4 rounds as 1/4 does.
  local one = W(1) << q.minimum(format.bias + format.fraction - exponent, format.fraction + 2)
  local rest = significand & one - 1
  local tie_grows = ties == "away" or ties == "even" and significand & one ~= 0 or ties == "up" and not negative
  local grows = rest > one >> 1 or rest == one >> 1 and tie_grows
  if exponent < format.bias then
    return bits.float(T, negative, grows and q.bitcast(W, T(1)) or W(0))
  end
  return bits.float(T, negative, magnitude - rest + (grows and one or 0))
end

for_floats("round_away", 1, function(x)
  return q.round(x)
end, function(x)
  return round(x, "away")
end)

for_floats("round_even", 1, function(x)
  return q.rint(x)
end, function(x)
  return round(x, "even")
end)

for_floats("round_up", 1, function(x)
  -- A negative number is a tie if its double is whole. Any other whole number stays as it is either way.
  return x < 0 and q.trunc(2 * x) == 2 * x and q.trunc(x) or q.round(x)
end, function(x)
  return round(x, "up")
end)

---Squares and multiplies from the lowest bit up, and stops at the highest that is set.
---@param x any
---@param n any
---@return any
local function power(x, n)
  local left, result = bits.abs(n), q.typeof(x)(1)
  repeat
    if left & 1 ~= 0 then
      result = result * x
    end
    x, left = x * x, left >> 1
  until left == 0
  return n < 0 and 1 / result or result
end

float.powi = {}
for _, T in ipairs({ q.f32, q.f64 }) do
  q.override("llvm_powi", {
    sig = q.fn({ T, q.i32 }, T),
    instruction = "llvm.powi",
    symbol = T == q.f32 and "__powisf2" or "__powidf2",
    when = { backend = "grid" },
    device = power,
  })

  float.powi[T] = q.override("powi", {
    sig = q.fn({ T, q.i64 }, T),
    -- The product of x^(2^i) over the bits of |n|, which is what compiler-rt computes for 32 bits.
    host = function(x, n)
      local result = T(1)
      for i = 0, 63 do
        result = q.lshr(q.abs(n), i) & 1 ~= 0 and result * x or result
        x = x * x
      end
      return n < 0 and 1 / result or result
    end,
    device = power,
  })
end

---2^n, where that is a normal number.
---@param T foible.Type
---@param n any
---@return any
local function power_of_two(T, n)
  local format = bits.formats[T]
  return q.bitcast(T, format.word(n + format.bias) << format.fraction)
end

---x * 2^n, rounded once. A step down stops a whole significand short of the subnormals, so only the last can round.
---@param x any
---@param n any an i32
---@return any
function float.scaled(x, n)
  local T = q.typeof(x)
  local format = bits.formats[T]
  local most, least, down = format.bias, 1 - format.bias, 2 - format.bias + format.fraction
  for _ = 1, 2 do
    if n > most then
      x, n = x * 2.0 ^ most, n - most
    elseif n < least then
      x, n = x * 2.0 ^ down, n - down
    end
  end
  return x * power_of_two(T, q.maximum(q.minimum(n, most), least))
end

float.times_power_of_two = {}
for _, T in ipairs({ q.f32, q.f64 }) do
  local format = bits.formats[T]
  local W = format.word

  float.times_power_of_two[T] = q.override("times_power_of_two", {
    sig = q.fn({ T, q.i32 }, T),
    -- By the definition: the exponent grows by n, and bits that a subnormal cannot hold round to even.
    host = function(x, n)
      if x == 0 or q.isinf(x) or q.isnan(x) then
        return x
      end
      local significand, old = bits.normalize(x)
      local exponent = q.i64(old) + q.i64(n)
      if exponent > 2 * format.bias then
        return q.copysign(T(T.inf), x)
      elseif exponent >= 1 then
        return bits.float(T, x < 0, (W(exponent - 1) << format.fraction) + significand)
      end
      local lost = W(q.minimum(1 - exponent, format.fraction + 2))
      return bits.float(T, x < 0, significand + (W(1) << lost - 1) - 1 + (significand >> lost & 1) >> lost)
    end,
    device = float.scaled,
  })
end

return float
