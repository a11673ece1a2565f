-- 128-bit division, which a host leaves to its compiler's runtime library. These use only shifts, comparisons and
-- subtractions of 128 bits, which `apply` splits into halves where a back end lacks the type.
local q = require("foible")

local function leading_zeros(x)
  local high = q.u64(x >> 64)
  return high ~= 0 and q.clz(high) or 64 + q.clz(q.u64(x))
end

local function divide(x, y)
  if (x | y) >> 64 == 0 then
    return q.u128(q.u64(x) // q.u64(y)), q.u128(q.u64(x) % q.u64(y))
  end
  local quotient = q.u128(0)
  if x >= y then
    local steps = leading_zeros(y) - leading_zeros(x)
    y = y << steps
    for _ = 0, steps do
      local fits = x >= y
      x = fits and x - y or x
      quotient = quotient << 1 | (fits and q.u128(1) or q.u128(0))
      y = y >> 1
    end
  end
  return quotient, x
end

local function magnitude(x)
  return q.u128(x < 0 and -x or x)
end

---@param instruction string
---@param symbol string the runtime's function, for a module that calls it by name
---@param T foible.Type
---@param device function
local function define(instruction, symbol, T, device)
  local sig, when = q.fn({ T, T }, T), { backend = "grid" }
  q.override(instruction, { instruction = instruction, sig = sig, when = when, device = device })
  q.overlay(symbol, { symbol = symbol, sig = sig, when = when, device = device })
end

define("udiv", "__udivti3", q.u128, function(x, y)
  local quotient, _ = divide(x, y)
  return quotient
end)

define("urem", "__umodti3", q.u128, function(x, y)
  local _, rest = divide(x, y)
  return rest
end)

define("sdiv", "__divti3", q.i128, function(x, y)
  local quotient, _ = divide(magnitude(x), magnitude(y))
  return (x < 0) ~= (y < 0) and -q.i128(quotient) or q.i128(quotient)
end)

define("srem", "__modti3", q.i128, function(x, y)
  local _, rest = divide(magnitude(x), magnitude(y))
  return x < 0 and -q.i128(rest) or q.i128(rest)
end)
