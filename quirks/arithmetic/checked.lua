-- Arithmetic and conversions that throw where the result does not fit. The references are LLVM's overflow intrinsics
-- and comparisons in wider types; the replacements need neither, since not every target has them.
local bits = require("quirks.arithmetic.bits")
local integer = require("quirks.arithmetic.integer")
local q = require("foible")

---Each is a table of quirks by type, but `convert` is one by the argument's type and then the result's.
local checked = { add = {}, sub = {}, mul = {}, div = {}, neg = {}, abs = {}, convert = {} }

---These three give the wrapped result, and whether it differs from the true one.
---@param x any
---@param y any
---@return any, any
function checked.add_overflow(x, y)
  local sum = x + y
  if q.typeof(x).signed then
    return sum, (sum ~ x) & (sum ~ y) < 0
  end
  return sum, y > ~x
end

---@param x any
---@param y any
---@return any, any
function checked.sub_overflow(x, y)
  local difference = x - y
  if q.typeof(x).signed then
    return difference, (x ~ y) & (x ~ difference) < 0
  end
  return difference, difference > x
end

---@param x any
---@param y any
---@return any, any
function checked.mul_overflow(x, y)
  local T = q.typeof(x)
  if T.bits < 64 then
    local Wide = (T.signed and bits.signed or bits.unsigned)[2 * T.bits]
    local product = Wide(x) * Wide(y)
    return T(product), Wide(T(product)) ~= product
  elseif T.signed then
    local a, b = bits.abs(x), bits.abs(y)
    local limit = q.typeof(a)(T.max) + ((x < 0) ~= (y < 0) and 1 or 0)
    return x * y, integer.high_product(a, b) ~= 0 or a * b > limit
  else
    return x * y, integer.high_product(x, y) ~= 0
  end
end

---@param reason string
---@param result any
---@param overflowed any
---@return any
local function unless(reason, result, overflowed)
  if overflowed then
    q.throw("OverflowError", reason)
  end
  return result
end

for _, operation in ipairs({ { "add", "addition" }, { "sub", "subtraction" }, { "mul", "multiplication" } }) do
  local name, reason = operation[1], operation[2] .. " overflows"
  local reference, replacement = q[name .. "_overflow"], checked[name .. "_overflow"]
  local function host(x, y)
    return unless(reason, reference(x, y))
  end
  local function device(x, y)
    return unless(reason, replacement(x, y))
  end
  for _, T in ipairs(bits.integers) do
    checked[name][T] = q.override("checked_" .. name, { sig = q.fn({ T, T }, T), host = host, device = device })
  end
end

for _, T in ipairs(q.signed) do
  checked.neg[T] = q.override("checked_neg", {
    sig = q.fn({ T }, T),
    host = function(x)
      return unless("negation overflows", q.sub_overflow(T(0), x))
    end,
    device = function(x)
      return unless("negation overflows", -x, x & -x < 0)
    end,
  })

  checked.abs[T] = q.override("checked_abs", {
    julia = "Base.Checked.checked_abs",
    sig = q.fn({ T }, T),
    host = function(x)
      return unless("abs overflows", x < 0 and -x or x, x == T.min)
    end,
    device = function(x)
      return unless("abs overflows", q.abs(x), x == T.min)
    end,
  })

  checked.div[T] = q.override("checked_div", {
    sig = q.fn({ T, T }, T),
    host = function(x, y)
      if y == 0 or x == T.min and y == -1 then
        q.throw("DivideError", "the quotient does not exist, or does not fit")
      end
      return q.div(x, y)
    end,
    device = function(x, y)
      if y == -1 and x & -x < 0 then
        q.throw("DivideError", "the quotient does not fit")
      end
      return q.div(x, y)
    end,
  })
end

---@param result any
---@param exact any
---@return any
local function if_exact(result, exact)
  if not exact then
    q.throw("InexactError", "the value does not fit its new type")
  end
  return result
end

---By the definition: the value is whole, and lies between the limits of T.
---@param T foible.Type
---@param x any
---@return any
local function in_range(T, x)
  local is_whole = not q.typeof(x).float or q.trunc(x) == x
  return is_whole and q.i128(x) >= q.i128(T.min) and q.i128(x) <= q.i128(T.max)
end

---Without a wider type. The power of two above T.max is a float, though T.max itself may round to it.
---@param T foible.Type
---@param x any
---@return any
local function fits(T, x)
  local From = q.typeof(x)
  if From.float then
    return q.trunc(x) == x and x >= From(T.min) and x < 2.0 ^ (T.signed and T.bits - 1 or T.bits)
  end
  return From(T(x)) == x and (T(x) < 0) == (x < 0)
end

-- A narrower integer widens to i64 or u64 unchanged, and an f16 to f32, so these four sources serve for all of them.
for _, From in ipairs({ q.i64, q.u64, q.f32, q.f64 }) do
  checked.convert[From] = {}
  for _, T in ipairs(bits.integers) do
    if T ~= From and T.bits <= 64 then
      checked.convert[From][T] = q.override("checked_to_" .. T.name, {
        sig = q.fn({ From }, T),
        host = function(x)
          return if_exact(T(x), in_range(T, x))
        end,
        device = function(x)
          return if_exact(T(x), fits(T, x))
        end,
      })
    end
  end
end

return checked
