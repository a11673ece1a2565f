-- IEEE multiplication in integers. One rounds a subnormal result twice, and one moves a factor up first.
local q = require("foible")

local function multiplier(F, U, Wide, fraction, rounds_twice, spare)
  spare = spare or 0
  local hidden, sign = 1 << fraction, 1 << (F.bits - 1)
  local top = (1 << (F.bits - 1 - fraction)) - 1
  local function unpack(bits)
    local e, m = q.i32(bits >> fraction & top), bits & (hidden - 1)
    if e > 0 then
      return e, m | hidden
    end
    local shift = q.i32(q.clz(m)) - (F.bits - 1 - fraction)
    return 1 - shift, m << shift
  end
  local function rounded(m, dropped)
    local kept, rest, half = m >> dropped, m & ((Wide(1) << dropped) - 1), Wide(1) << (dropped - 1)
    return kept + ((rest > half or (rest == half and kept & 1 == 1)) and 1 or 0)
  end
  return function(x, y)
    local a, b = q.bitcast(U, x) & ~U(sign), q.bitcast(U, y) & ~U(sign)
    local s, infinity = (q.bitcast(U, x) ~ q.bitcast(U, y)) & U(sign), U(top) << fraction
    if q.maximum(a, b) >= infinity then
      return (q.maximum(a, b) > infinity or q.minimum(a, b) == 0) and F.nan or q.bitcast(F, s | infinity)
    elseif a == 0 or b == 0 then
      return q.bitcast(F, s)
    end
    local ea, ma = unpack(a)
    local eb, mb = unpack(b)
    local product = Wide(ma) * Wide(mb << spare) >> spare
    local carry = q.i32(product >> (2 * fraction + 1))
    local e, dropped = ea + eb - top // 2 + carry, fraction + carry
    if e >= top then
      return q.bitcast(F, s | infinity)
    elseif e >= 1 then
      return q.bitcast(F, s | (U(e - 1) << fraction) + U(rounded(product, dropped)))
    elseif e < -fraction - 1 then
      return q.bitcast(F, s)
    elseif rounds_twice then
      return q.bitcast(F, s | U(rounded(rounded(product, dropped), 1 - e)))
    end
    return q.bitcast(F, s | U(rounded(product, dropped + 1 - e)))
  end
end

local function define(F, ...)
  return { sig = q.fn({ F, F }, F), host = function(x, y) return x * y end, device = multiplier(F, ...) }
end

q.override("mul32", define(q.f32, q.u32, q.u64, 23, false))
q.override("mul64", define(q.f64, q.u64, q.u128, 52, false))
q.override("mul64_twice", define(q.f64, q.u64, q.u128, 52, true))
q.override("mul32_twice", define(q.f32, q.u32, q.u64, 23, true))
q.override("mul32_moved", define(q.f32, q.u32, q.u64, 23, false, 8))
