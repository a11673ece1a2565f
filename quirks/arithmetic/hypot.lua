-- hypot of two f32s as Julia defines it, in f64, for devices that have no f64. The same three roundings (of the sum, of
-- its root, and of that to f32) are made on integers.
local bits = require("quirks.arithmetic.bits")
local q = require("foible")

local INFINITY <const> = 0x7f800000
local GUARD <const> = 7 -- bits kept below the unit of the larger significand

---Rounds to 53 significant bits, with ties to even.
---@param sum any
---@return any
local function round_as_f64(sum)
  if sum >> 53 == 0 then
    return sum
  end
  local lost = 11 - q.clz(sum)
  return sum + (q.u64(1) << lost - 1) - 1 + (sum >> lost & 1) >> lost << lost
end

---The whole part of the root of a number under 2^48. The float root is only a first guess.
---@param square any
---@return any
local function whole_root(square)
  local root = q.u64(q.u32(q.sqrt(q.f32(square))))
  while root * root > square do
    root = root - 1
  end
  while (root + 1) * (root + 1) <= square do
    root = root + 1
  end
  return root
end

local hypot = q.override("hypot", {
  sig = q.fn({ q.f32, q.f32 }, q.f32),
  host = function(x, y)
    if q.isinf(x) or q.isinf(y) then
      return q.f32(q.f32.inf)
    end
    return q.f32(q.sqrt(q.f64(x) * q.f64(x) + q.f64(y) * q.f64(y)))
  end,
  device = function(x, y)
    if bits.magnitude(x) < bits.magnitude(y) then
      x, y = y, x
    end
    if bits.magnitude(x) >= INFINITY then
      return q.abs(bits.magnitude(y) == INFINITY and y or x)
    end
    local a, exponent = bits.split(x)
    local b, lesser_exponent = bits.split(y)
    local gap = q.u32(exponent - lesser_exponent)
    if gap >= 14 then -- y adds less than a quarter of a unit
      return q.abs(x)
    end
    local large, small = q.u64(a) * q.u64(a) << 2 * GUARD, q.u64(b) * q.u64(b) << 2 * GUARD
    local aligned = small >> 2 * gap
    local sum = round_as_f64(large + aligned | (aligned << 2 * gap ~= small and 1 or 0))

    local carry = sum >> 62 ~= 0 and q.u64(1) or 0 -- the root has outgrown 24 bits
    local root = whole_root(sum >> 2 * (GUARD + carry))
    local midpoint = 2 * root + 1 << GUARD + carry - 1
    local excess = q.i64(sum - midpoint * midpoint)
    -- Within half a unit of its 53rd bit, the f64 root is the midpoint itself.
    local is_tie = bits.abs(excess) <= midpoint >> q.clz(midpoint) - 11
    if is_tie and root & 1 ~= 0 or not is_tie and excess > 0 then
      root = root + 1
    end
    return bits.float(q.f32, false, q.minimum((q.u64(exponent - 1) + carry << 23) + root, INFINITY))
  end,
})

return { hypot = { [q.f32] = hypot } }
