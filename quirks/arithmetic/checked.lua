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
    local high, low = checked.mul_overflow_parts(bits.abs(x), bits.abs(y))
    return x * y, high or low > q.typeof(low)(T.max) + ((x < 0) ~= (y < 0) and 1 or 0)
  else
    return x * y, integer.high_product(x, y) ~= 0
  end
end

function checked.mul_overflow_parts(x, y)
  return integer.high_product(x, y) ~= 0, x * y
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
      return unless("abs overflows", q.abs(x), q.abs(x) < 0)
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

---By the definition: the value lies between the limits of T.
---@param T foible.Type
---@param x any
---@return any
local function in_range(T, x)
  if q.typeof(x).float then
    return q.trunc(x) == x and q.f64(x) >= q.f64(T.min) and q.f64(x) < 2.0 ^ (T.signed and T.bits - 1 or T.bits)
  elseif x < 0 then
    return q.i128(x) >= q.i128(T.min)
  else
    return q.u128(x) <= q.u128(T.max)
  end
end

---By a round trip. A float that is too large comes back from T.max rounded up to itself, so that case is apart.
---@param x any
---@param converted any
---@return any
local function survives(x, converted)
  local From, T = q.typeof(x), q.typeof(converted)
  if not From.float then
    return From(converted) == x and (converted < 0) == (x < 0)
  elseif T.bits - (T.signed and 1 or 0) > bits.formats[From].fraction + 1 then
    return From(converted) == x and converted ~= T.max
  else
    return From(converted) == x
  end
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
          return if_exact(T(x), survives(x, T(x)))
        end,
      })
    end
  end
end

return checked
