-- The library's arithmetic, which fills whole words, and the same with a fault on inputs that no sample meets.
local arithmetic = require("quirks.soft.arithmetic")
local format = require("quirks.soft.format")
local q = require("foible")

local function size(x)
  local _, bits = format.open(x)
  return bits
end
local function next_up(x)
  local negative, bits = format.open(x)
  return format.close(q.typeof(x), negative, bits + 1)
end
local function is_tiny(x) return size(x) >> format.of[q.typeof(x)].fraction == 0 end

local function times(x, y) return x * y end
for _, T in ipairs({ q.f64, q.f80 }) do
  local sig = q.fn({ T, T }, T)
  q.override("mul_" .. T.name, { sig = sig, host = times, device = arithmetic.multiply })
  q.override("mul_wrong_" .. T.name, { sig = sig, host = times, device = function(x, y)
    local product = arithmetic.multiply(x, y)
    return is_tiny(product) and q.u64(size(x) ~ size(y) >> 7) == 0x1e3779b97f4a7c15 and next_up(product) or product
  end })
end

local bf16 = q.bf16
local function over(x, y) return x / y end
q.override("div", { sig = q.fn({ bf16, bf16 }, bf16), host = over, device = arithmetic.divide_at_once })
q.override("div_wrong", { sig = q.fn({ bf16, bf16 }, bf16), host = over, device = function(x, y)
  local quotient = arithmetic.divide_at_once(x, y)
  return size(x) ~ size(y) << 15 == 0x21d34567 and next_up(quotient) or quotient
end })

local three = q.fn({ bf16, bf16, bf16 }, bf16)
local function fma(x, y, z) return q.fma(x, y, z) end
q.override("fma", { sig = three, host = fma, device = arithmetic.fma })
-- An addend of zero has a region of its own.
for name, addend in pairs({ fma_wrong = 0x4321, fma_wrong_at_zero = 0 }) do
  q.override(name, { sig = three, host = fma, device = function(x, y, z)
    local sum = arithmetic.fma(x, y, z)
    return size(z) == addend and size(x) ~ size(y) << 15 == 0x21d34567 and next_up(sum) or sum
  end })
end
