-- IEEE arithmetic in integers, at both widths. Each `_wrong` has one rare fault.
local q = require("foible")
local i32, u128 = q.i32, q.u128

local function define(F, U, Wide, fraction)
  local hidden, sign_bit = 1 << fraction, 1 << F.bits - 1
  local top = (1 << F.bits - 1 - fraction) - 1
  local infinity, bias, spare = top << fraction, top // 2, F.bits - 1 - fraction
  local function size(x) return q.bitcast(U, x) & ~U(sign_bit) end
  local function sign(x) return q.bitcast(U, x) & U(sign_bit) end

  local function unpack(bits)
    local e, m = i32(bits >> fraction), bits & hidden - 1
    if e > 0 then
      return e, m | hidden
    end
    local shift = i32(q.clz(m)) - spare
    return 1 - shift, m << shift
  end

  local function jammed(m, count)
    local W = q.typeof(m)
    if count >= W.bits then
      return m ~= 0 and W(1) or W(0)
    end
    return m >> count | (m & (W(1) << count) - 1 ~= 0 and W(1) or W(0))
  end

  -- m has its leading one three bits above `hidden`.
  local function pack(s, e, m)
    if e >= top then
      return q.bitcast(F, s | infinity)
    elseif e < 1 then
      e, m = 1, jammed(m, 1 - e)
    end
    return q.bitcast(F, s | (U(e - 1) << fraction) + (m + 3 + (m >> 3 & 1) >> 3))
  end

  local function adder(is_wrong)
    return function(x, y)
      if size(x) < size(y) then
        x, y = y, x
      end
      local subtracts = sign(x) ~= sign(y)
      if size(x) >= infinity then
        return (size(x) > infinity or size(y) == infinity and subtracts) and F.nan or x
      elseif size(y) == 0 then
        return size(x) == 0 and q.bitcast(F, sign(x) & sign(y)) or x
      end
      local ex, mx = unpack(size(x))
      local ey, my = unpack(size(y))
      local small = is_wrong and ex - ey == fraction + 2 and my << 3 >> ex - ey or jammed(my << 3, ex - ey)
      local m = subtracts and (mx << 3) - small or (mx << 3) + small
      if m == 0 then
        return 0
      elseif m >> fraction + 4 ~= 0 then
        return pack(sign(x), ex + 1, m >> 1 | m & 1)
      end
      local shift = i32(q.clz(m)) - (spare - 3)
      return pack(sign(x), ex - shift, m << shift)
    end
  end

  local function divider(quotient)
    return function(x, y)
      local a, b, s = size(x), size(y), sign(x) ~ sign(y)
      if a > infinity or b > infinity or a == b and (a == 0 or a == infinity) then
        return F.nan
      elseif a == infinity or b == 0 then
        return q.bitcast(F, s | infinity)
      elseif a == 0 or b == infinity then
        return q.bitcast(F, s)
      end
      local ea, ma = unpack(a)
      local eb, mb = unpack(b)
      local m = quotient(ma, mb)
      if m >> fraction + 4 ~= 0 then
        return pack(s, ea - eb + bias, m >> 1 | m & 1)
      end
      return pack(s, ea - eb + bias - 1, m)
    end
  end
  local function at_once(is_sticky)
    return function(a, b)
      local wide = Wide(a) << fraction + 4
      return U(wide // Wide(b)) | (is_sticky and wide % Wide(b) ~= 0 and U(1) or U(0))
    end
  end
  local function by_bits(is_wrong)
    return function(a, b)
      local m = U(0)
      for i = 0, fraction + 4 do
        m = m << 1
        if a >= b and not (is_wrong and i == 20 and a * 77 == 1001200046) then
          a, m = a - b, m | 1
        end
        a = a << 1
      end
      return m | (a ~= 0 and U(1) or U(0))
    end
  end

  local function root(x)
    local bits = q.bitcast(U, x)
    if size(x) == 0 or bits == infinity then
      return x
    elseif bits > infinity then
      return F.nan
    end
    local e, rest = unpack(bits)
    rest = (e - bias) & 1 ~= 0 and rest << 2 or rest << 1
    local m, bit = U(0), U(hidden) << 1
    while bit ~= 0 do
      local trial = 2 * m + bit
      if trial <= rest then
        rest, m = rest - trial, m + bit
      end
      rest, bit = rest << 1, bit >> 1
    end
    return pack(U(0), q.ashr(e + bias, 1), m << 2 | (rest ~= 0 and U(1) or U(0)))
  end

  local function fused(x, y, z, is_wrong)
    local a, b, c, s = size(x), size(y), size(z), sign(x) ~ sign(y)
    if q.maximum(a, b) >= infinity then
      local is_nan = q.maximum(q.maximum(a, b), c) > infinity or q.minimum(a, b) == 0 or c == infinity and sign(z) ~= s
      return is_nan and F.nan or q.bitcast(F, s | infinity)
    elseif c >= infinity then
      return z
    elseif a == 0 or b == 0 then
      return c == 0 and q.bitcast(F, s & sign(z)) or z
    end
    local ea, ma = unpack(a)
    local eb, mb = unpack(b)
    local ec, mc = unpack(c)
    local large, e = Wide(ma) * Wide(mb) << 4, ea + eb - bias
    local small, other = c == 0 and Wide(0) or Wide(mc) << fraction + 4, sign(z)
    if c ~= 0 and ec > e then
      large, small, e, ec, s, other = small, large, ec, e, other, s
    end
    small = c == 0 and small or is_wrong and e - ec == fraction + 9 and small >> fraction + 9 or jammed(small, e - ec)
    local m = s == other and large + small or large >= small and large - small or small - large
    s = (s == other or large >= small) and s or other
    if m == 0 then
      return 0
    end
    local shift = i32(q.clz(m))
    return pack(s, e + (Wide.bits - 5 - 2 * fraction) - shift, U(jammed(m << shift, i32(Wide.bits - 4 - fraction))))
  end

  local function claim(name, arity, host, device)
    q.override(name .. F.bits, { sig = q.fn({ table.unpack({ F, F, F }, 1, arity) }, F), host = host, device = device })
  end
  local function plus(x, y) return x + y end
  local function over(x, y) return x / y end
  claim("add", 2, plus, adder(false))
  claim("add_wrong", 2, plus, adder(true))
  claim("div", 2, over, divider(at_once(true)))
  claim("div_wrong", 2, over, divider(at_once(false)))
  claim("div_by_bits", 2, over, divider(by_bits(false)))
  claim("div_by_bits_wrong", 2, over, divider(by_bits(true)))
  claim("sqrt", 1, function(x) return q.sqrt(x) end, root)
  local function fma(x, y, z) return q.fma(x, y, z) end
  claim("fma", 3, fma, function(x, y, z) return fused(x, y, z, false) end)
  claim("fma_wrong", 3, fma, function(x, y, z) return fused(x, y, z, true) end)

  q.override("from_i64_" .. F.bits, { sig = q.fn({ q.i64 }, F), host = function(n) return F(n) end, device = function(n)
    local m = q.u64(q.abs(n))
    if m == 0 then
      return 0
    end
    local shift = i32(q.clz(m))
    return pack(n < 0 and U(sign_bit) or U(0), bias + 63 - shift, U(jammed(m << shift, i32(60 - fraction))))
  end })
  return unpack, pack, jammed
end

local _, pack32, jammed = define(q.f32, q.u32, q.u64, 23)
local unpack64 = define(q.f64, q.u64, u128, 52)

q.override("narrow", { sig = q.fn({ q.f64 }, q.f32), host = function(x) return q.f32(x) end, device = function(x)
  local bits = q.bitcast(q.u64, x)
  local s, size = q.u32(bits >> 63) << 31, bits << 1 >> 1
  if size == 0 or size > 0x7ff << 52 then
    return size == 0 and q.bitcast(q.f32, s) or q.f32.nan
  end
  local e, m = unpack64(size)
  return pack32(s, e - 896, q.u32(jammed(m, i32(26))))
end })
