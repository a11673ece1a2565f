-- The exponentials and logarithms that LLVM 22 makes of AMD's instructions. Models read them here, and earlier
-- versions, which made cruder ones, are given them.
local q = require("foible")

local f16, f32 = q.f16, q.f32

---@type { name: string, type: foible.Type, body: function }[]
local maths = {}

---@param name string
---@param type foible.Type
---@param body function
local function define(name, type, body)
  maths[#maths + 1] = { name = name, type = type, body = body }
end

local unary, half = q.fn({ f32 }, f32), q.fn({ f16 }, f16)
local v_exp, v_log = q.intrinsic("llvm.amdgcn.exp2", unary), q.intrinsic("llvm.amdgcn.log", unary)
local v_half_exp, v_half_log = q.intrinsic("llvm.amdgcn.exp2", half), q.intrinsic("llvm.amdgcn.log", half)
local ldexp = q.intrinsic("llvm.ldexp", q.fn({ f32, q.i32 }, f32))

---@param bits integer
---@return number
local function real(bits)
  return (string.unpack("f", string.pack("I4", bits)))
end

define("exp2", f32, function(x)
  return ldexp(v_exp(x + (x < -126 and 64 or 0)), x < -126 and -64 or 0)
end)

-- The logarithm of the base to base 2 in two parts, and where the result underflows and overflows.
for _, row in ipairs({
  { "exp", 0x3fb8aa3b, 0x32a5705f, 0xc2ce8ed0, 0x42b17218 },
  { "exp10", 0x40549a78, 0x33979a37, 0xc23369f4, 0x421a209b },
}) do
  local head, tail, least, most = real(row[2]), real(row[3]), real(row[4]), real(row[5])
  define(row[1], f32, function(x)
    local product = x * head
    local whole = q.rint(product)
    local power = ldexp(v_exp((product - whole) + q.fma(x, tail, q.fma(x, head, -product))), q.i32(whole))
    return x > most and f32.inf or x < least and 0 or power
  end)
end

---The logarithm of a subnormal is that of 2^32 times as much.
---@param x any
---@return any logarithm, any is_scaled
local function scaled_log(x)
  local is_small = x < 2 ^ -126
  return v_log(is_small and x * 2 ^ 32 or x), is_small
end

define("log2", f32, function(x)
  local logarithm, is_scaled = scaled_log(x)
  return logarithm - (is_scaled and 32 or 0)
end)
define("log2", f16, function(x)
  return v_half_log(x)
end)

-- The logarithm of 2 in two parts, that of 2^32, and that of 2 as a half.
for _, row in ipairs({
  { "log", 0x3f317217, 0x3377d1cf, 0x41b17218, 0x398c },
  { "log10", 0x3e9a209a, 0x3284fbcf, 0x411a209b, 0x34d1 },
}) do
  local head, tail, of_scale, narrow = real(row[2]), real(row[3]), real(row[4]), row[5]
  define(row[1], f32, function(x)
    local binary, is_scaled = scaled_log(x)
    local product = binary * head
    local sum = product + q.fma(binary, tail, q.fma(binary, head, -product))
    return (q.abs(binary) < f32.inf and sum or binary) - (is_scaled and of_scale or 0)
  end)
  define(row[1], f16, function(x)
    return v_half_log(x) * q.bitcast(f16, q.u16(narrow))
  end)
end

local LOG2_OF_E = real(0x3fb8aa3b)
define("exp2", f16, function(x)
  return v_half_exp(x)
end)
define("exp", f16, function(x)
  return f16(v_exp(f32(x) * LOG2_OF_E))
end)

return maths
