-- Integer division that floors, and the high half of a product.
local q = require("foible")

---Each is a table of quirks by type.
local integer = { floor_div = {}, floor_mod = {}, mul_high = {} }

for _, T in ipairs(q.signed) do
  local sig = q.fn({ T, T }, T)

  integer.floor_div[T] = q.override("floor_div", {
    sig = sig,
    host = function(x, y)
      return x // y
    end,
    device = function(x, y)
      local quotient = q.div(x, y)
      return (x < 0) ~= (y < 0) and q.rem(x, y) ~= 0 and quotient - 1 or quotient
    end,
  })

  integer.floor_mod[T] = q.override("floor_mod", {
    sig = sig,
    host = function(x, y)
      return x % y
    end,
    device = function(x, y)
      local remainder = q.rem(x, y)
      return (x < 0) ~= (y < 0) and remainder ~= 0 and remainder + y or remainder
    end,
  })
end

---The high half of the product of two unsigned words, from the products of their halves.
---@param x any
---@param y any
---@return any
function integer.high_product(x, y)
  local half = q.typeof(x).bits // 2
  local x_low, x_high, y_low, y_high = x << half >> half, x >> half, y << half >> half, y >> half
  local first = x_high * y_low + (x_low * y_low >> half)
  local second = x_low * y_high + (first << half >> half)
  return x_high * y_high + (first >> half) + (second >> half)
end

for _, T in ipairs({ q.i64, q.u64 }) do
  local Wide = T.signed and q.i128 or q.u128

  integer.mul_high[T] = q.override("mul_high", {
    sig = q.fn({ T, T }, T),
    host = function(x, y)
      return T(q.lshr(Wide(x) * Wide(y), 64))
    end,
    device = function(x, y)
      local high = T(integer.high_product(q.u64(x), q.u64(y)))
      -- Read as unsigned, a negative factor is 2^64 too large.
      return high - (x < 0 and y or 0) - (y < 0 and x or 0)
    end,
  })
end

return integer
