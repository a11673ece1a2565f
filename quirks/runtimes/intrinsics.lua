-- Intrinsics that front ends and LLVM's optimiser use freely, but that SPIR-V's generator cannot select or its drivers
-- do not define, that AIR does not have, or that NVIDIA's assembler gets wrong.
local bits = require("quirks.arithmetic.bits")
local checked = require("quirks.arithmetic.checked")
local q = require("foible")

local f16, f32 = q.f16, q.f32
local portable, spirv = { backend = { "spirv", "metal" } }, { backend = "spirv" }

---A lowered name has only the parameters' types, so `suffix` tells conversions apart.
---@type fun(name: string, sig: foible.Signature, when: table, device: function, suffix?: string)
local intrinsic = q.macro("intrinsic", function(name, sig, when, device, suffix)
  local own = "llvm_" .. name:gsub("%.", "_") .. (suffix or "")
  q.override(own, { instruction = "llvm." .. name, sig = sig, when = when, device = device })
end)

---Swaps neighbouring runs of `run` bits, then runs of twice that, and so on.
---@param T foible.Type
---@param run integer
---@return function
local function reverser(T, run)
  local mask = 0
  for bit = 0, T.bits - 1 do
    mask = mask | (~(bit // run) & 1) << bit
  end
  local rest = 2 * run < T.bits and reverser(T, 2 * run) or function(x)
    return x
  end
  return function(x)
    return rest((x & mask) << run | x >> run & mask)
  end
end

for _, T in ipairs(bits.integers) do
  local letter = T.signed and "s" or "u"
  if T.bits <= 64 then
    for _, name in ipairs({ "add", "sub", "mul" }) do
      local device = checked[name .. "_overflow"] --[[@as function]]
      intrinsic(letter .. name .. ".with.overflow", q.fn({ T, T }, T, q.bool), portable, device)
    end
    if not T.signed then
      intrinsic("bitreverse", q.fn({ T }, T), spirv, reverser(T, 1))
    end
    intrinsic("fpto" .. letter .. "i.sat", q.fn({ f16 }, T), spirv, function(x)
      return T(f32(x))
    end, "_to_" .. T.name)
  end
end

-- ptxas computes `abs.s16` in 32 bits, and then takes the least integer's for positive. LLVM leaves this form alone.
intrinsic("abs", q.fn({ q.i16 }, q.i16), { backend = "cuda" }, function(x)
  return (x ~ q.ashr(x, 15)) + q.lshr(x, 15)
end)

-- Intel's CPU runtime gives the largest number for a NaN, in this one conversion.
intrinsic("fptoui.sat", q.fn({ f32 }, q.u32), spirv, function(x)
  return x > 0 and q.u32(x) or 0
end, "_to_u32")

-- A driver without cl_khr_fp16 has arithmetic on halves but no functions of them. These are exact through f32, which
-- has more than twice the precision.
for _, name in ipairs({ "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven" }) do
  local single = q.intrinsic("llvm." .. name, q.fn({ f32 }, f32))
  intrinsic(name, q.fn({ f16 }, f16), spirv, function(x)
    return f16(single(f32(x)))
  end)
end

-- The root of an f32 may be a few ulps off. It tells which two halves to choose from, and an exact square which one.
intrinsic("sqrt", q.fn({ f16 }, f16), spirv, function(x)
  local root = q.sqrt(f32(x))
  local below = q.bitcast(q.u32, root) >> 13 << 13
  local middle = q.bitcast(f32, below | 0x1000)
  local rounded = q.bitcast(f32, middle * middle < f32(x) and below + 0x2000 or below)
  return f16(x > 0 and x < f16.inf and rounded or root)
end)

intrinsic("fabs", q.fn({ f16 }, f16), spirv, function(x)
  return bits.float(f16, false, bits.magnitude(x))
end)

intrinsic("copysign", q.fn({ f16, f16 }, f16), spirv, function(x, y)
  return bits.float(f16, bits.is_negative(y), bits.magnitude(x))
end)

for _, name in ipairs({ "minnum", "maxnum" }) do
  local single = q.intrinsic("llvm." .. name, q.fn({ f32, f32 }, f32))
  intrinsic(name, q.fn({ f16, f16 }, f16), spirv, function(x, y)
    return f16(single(f32(x), f32(y)))
  end)
end

-- The product is exact in f32. The sum is rounded to odd, so that rounding it again to f16 is as good as rounding once.
intrinsic("fma", q.fn({ f16, f16, f16 }, f16), spirv, function(x, y, z)
  local product, addend = f32(x) * f32(y), f32(z)
  local sum = product + addend
  local part = sum - product
  local lost = (product - (sum - part)) + (addend - part)
  local word = q.bitcast(q.u32, sum)
  if (lost < 0 or lost > 0) and word & 1 == 0 then
    word = (lost < 0) == (sum < 0) and word + 1 or word - 1
  end
  return f16(q.bitcast(f32, word))
end)

-- AMD's processors fuse it, and so does its model. LLVM would not where it knows both factors.
for _, T in ipairs(q.floats) do
  q.overlay("llvm_fmuladd", {
    instruction = "llvm.fmuladd",
    sig = q.fn({ T, T, T }, T),
    when = { backend = "amdgpu" },
    device = q.intrinsic("llvm.fma"),
  })
end
