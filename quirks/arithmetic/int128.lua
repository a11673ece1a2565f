-- LLVM's 128-bit instructions and intrinsics, where a target would call a runtime that it does not have. What these
-- leave (sums, products, shifts, comparisons) the device stage splits into halves on a back end that lacks i128.
local bits = require("quirks.arithmetic.bits")
local checked = require("quirks.arithmetic.checked")
local parts = require("quirks.arithmetic.parts")
local q = require("foible")

local i128, u128 = q.i128, q.u128
local join, split = parts.join, parts.split
local grids, lacking = { backend = "grid" }, { lacks = "i128" }

---@type fun(instruction: string, sig: foible.Signature, device: function, symbol?: string, name?: string)
local on_grids = q.macro("on_grids", function(instruction, sig, device, symbol, name)
  name = name or instruction:gsub("%.", "_")
  q.override(name, { sig = sig, instruction = instruction, symbol = symbol, when = grids, device = device })
end)

---@type fun(instruction: string, sig: foible.Signature, device: function)
local where_lacked = q.macro("where_lacked", function(instruction, sig, device)
  q.override((instruction:gsub("%.", "_")), { sig = sig, instruction = instruction, when = lacking, device = device })
end)

local unsigned_pair, signed_pair = q.fn({ u128, u128 }, u128), q.fn({ i128, i128 }, i128)

on_grids("udiv", unsigned_pair, function(x, y)
  local low, high = split(x)
  local whole_low, whole_high = parts.divide(low, high, split(y))
  return join(whole_low, whole_high)
end, "__udivti3")

-- These three are written with the unsigned division, which is replaced in its turn.
on_grids("urem", unsigned_pair, function(x, y)
  return x - x // y * y
end, "__umodti3")

on_grids("sdiv", signed_pair, function(x, y)
  local whole = i128(bits.abs(x) // bits.abs(y))
  return (x < 0) ~= (y < 0) and -whole or whole
end, "__divti3")

on_grids("srem", signed_pair, function(x, y)
  local rest = i128(bits.abs(x) % bits.abs(y))
  return x < 0 and -rest or rest
end, "__modti3")

-- So too the conversions: two are made from parts, and the others from those.
for _, F in ipairs(q.floats) do
  on_grids("uitofp", q.fn({ u128 }, F), function(x)
    if F == q.f16 then -- all from 2^16 on is infinite
      return F(x > 0xffff and 0xffff or q.u32(x))
    else
      return parts.round(F, split(x))
    end
  end, nil, "uitofp_to_" .. F.name)

  on_grids("sitofp", q.fn({ i128 }, F), function(x)
    return bits.float(F, x < 0, bits.magnitude(F(bits.abs(x))))
  end, nil, "sitofp_to_" .. F.name)

  on_grids("llvm.fptoui.sat", q.fn({ F }, u128), function(x)
    return join(parts.truncate(x))
  end)

  on_grids("llvm.fptosi.sat", q.fn({ F }, i128), function(x)
    local size = u128(q.abs(x))
    if size >> 127 ~= 0 then
      return bits.is_negative(x) and i128.min or i128.max
    end
    return i128(bits.is_negative(x) and -size or size)
  end)

  on_grids("fptoui", q.fn({ F }, u128), function(x)
    return u128(q.abs(x))
  end)

  on_grids("fptosi", q.fn({ F }, i128), function(x)
    local size = u128(q.abs(x))
    return i128(bits.is_negative(x) and -size or size)
  end)
end

for _, T in ipairs({ i128, u128 }) do
  local signed = T.signed
  local letter = signed and "s" or "u"
  local pair = signed and signed_pair or unsigned_pair

  local flagged = q.fn({ T, T }, T, q.bool)
  for _, name in ipairs({ "add", "sub", "mul" }) do
    local device = checked[name .. "_overflow"] --[[@as function]]
    where_lacked("llvm." .. letter .. name .. ".with.overflow", flagged, device)
  end

  where_lacked("llvm." .. letter .. "add.sat", pair, function(x, y)
    local sum, overflowed = checked.add_overflow(x, y)
    return not overflowed and sum or y < 0 and T(T.min) or T(T.max)
  end)
  where_lacked("llvm." .. letter .. "sub.sat", pair, function(x, y)
    local difference, overflowed = checked.sub_overflow(x, y)
    return not overflowed and difference or y < 0 and T(T.max) or T(T.min)
  end)
  where_lacked("llvm." .. letter .. "min", pair, function(x, y)
    return x > y and y or x
  end)
  where_lacked("llvm." .. letter .. "max", pair, function(x, y)
    return x > y and x or y
  end)
end

---@param x any
---@param y any
---@param count any
---@return any
local function funnel(x, y, count)
  return x << count | y >> 128 - count
end

where_lacked("llvm.fshl", q.fn({ u128, u128, u128 }, u128), function(x, y, count)
  return funnel(x, y, q.u32(count) & 127)
end)
where_lacked("llvm.fshr", q.fn({ u128, u128, u128 }, u128), function(x, y, count)
  return funnel(x, y, 128 - (q.u32(count) & 127))
end)

where_lacked("llvm.abs", q.fn({ i128 }, i128), function(x)
  return i128(bits.abs(x))
end)
where_lacked("llvm.ctlz", q.fn({ u128 }, u128), function(x)
  return u128(parts.leading_zeros(split(x)))
end)
where_lacked("llvm.cttz", q.fn({ u128 }, u128), function(x)
  local low, high = split(x)
  return u128(low ~= 0 and q.ctz(low) or 64 + q.ctz(high))
end)
where_lacked("llvm.ctpop", q.fn({ u128 }, u128), function(x)
  local low, high = split(x)
  return u128(q.popcount(low) + q.popcount(high))
end)
for _, name in ipairs({ "llvm.bswap", "llvm.bitreverse" }) do
  local reverse = q.intrinsic(name, q.fn({ q.u64 }, q.u64))
  where_lacked(name, q.fn({ u128 }, u128), function(x)
    local low, high = split(x)
    return join(reverse(high), reverse(low))
  end)
end
