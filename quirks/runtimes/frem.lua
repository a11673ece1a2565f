-- An exact `frem`, which is C's fmod. LLVM's own expansions for GPUs compute x - trunc(x / y) * y, which is far off
-- once the quotient has more bits than the type.
local q = require("foible")

---@param T foible.Type
---@param U foible.Type the unsigned integer of its size
---@param FRACTION integer how many bits its fraction has
---@return function
local function remainder(T, U, FRACTION)
  local MAGNITUDE = ~0 >> (65 - T.bits)
  local HIDDEN = 1 << FRACTION
  local INFINITY = MAGNITUDE & ~(HIDDEN - 1)
  local ROOM = 63 - FRACTION

  -- A finite magnitude as an integer and a biased exponent.
  local function split(bits)
    if bits < HIDDEN then
      return bits, q.u64(1)
    end
    return bits & (HIDDEN - 1) | HIDDEN, bits >> FRACTION
  end

  return function(x, y)
    local a, b = q.u64(q.bitcast(U, x)) & MAGNITUDE, q.u64(q.bitcast(U, y)) & MAGNITUDE
    if b == 0 or a >= INFINITY or b > INFINITY then
      return T.nan
    elseif a < b then
      return x
    end
    local rest, high = split(a)
    local divisor, low = split(b)
    -- Long division of rest * 2^(high - low), as many bits at a time as a word has room for.
    repeat
      local step = high - low < ROOM and high - low or ROOM
      rest = (rest << step) % divisor
      high = high - step
    until high == low
    local shift = q.clz(rest) - ROOM
    shift = shift < low and shift or low - 1
    local bits = rest == 0 and 0 or ((low - shift - 1) << FRACTION) + (rest << shift)
    return q.bitcast(T, U(bits) | (q.bitcast(U, x) ~ U(a)))
  end
end

for _, row in ipairs({ { q.f16, q.u16, 10 }, { q.f32, q.u32, 23, "fmodf" }, { q.f64, q.u64, 52, "fmod" } }) do
  local T, U, fraction, libm = table.unpack(row)
  local sig = q.fn({ T, T }, T)
  q.override(
    "frem",
    { instruction = "frem", sig = sig, when = { backend = "grid" }, device = remainder(T, U, fraction) }
  )
  if libm then
    -- No claim: C's also sets errno.
    q.overlay("libm_fmod", {
      symbol = libm,
      sig = sig,
      when = { backend = "grid" },
      device = function(x, y)
        return q.rem(x, y)
      end,
    })
  end
end
