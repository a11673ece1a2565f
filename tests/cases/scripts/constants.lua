-- flags: -b host
-- What is known when a body is compiled. Each device side spells out what the host side must come to.
local q = require("foible")
local count = 0

local function same(T, host, device)
  count = count + 1
  q.override("f" .. count, { sig = q.fn({ T }, T), host = host, device = device }) -- expect: proved
end

local MASK, HIGH <const> = 0xffffffffffffffff, 1 << 63
local options = setmetatable({ sizes = { 3, 5 } }, { __index = { step = 2 } })

same(q.u8, function(x) return x & ~7 end, function(x) return x & 248 end)
same(q.i32, function(x) return x & (1 << 31) end, function(x) return x & -2147483648 end)
same(q.u64, function(x) return (x & MASK) | HIGH end, function(x) return x | 9223372036854775808 end)
same(q.u64, function(x) return x + (MASK >> 1) end, function(x) return x + 9223372036854775807 end)
same(q.u64, function(x) return x + 0x8000000000000000 // 2 end, function(x) return x + (1 << 62) end)
same(q.i64, function(x) return x + 0xffffffffffffffff end, function(x) return x - 1 end)
same(q.i64, function(x) return x + (1 << 63) // 2 + (1 << 64) end, function(x) return x - 4611686018427387904 end)
same(q.i64, function(x) return x + -7 // 2 + -7 % 2 * 10 + 7 % -2 * 100 end, function(x) return x - 94 end)
same(q.i8, function(x) return x + -7 // 2 + -7 % 2 * 10 + 7 % -2 * 100 end, function(x) return x - 94 end)
same(q.u128, function(x) return x & ((1 << 64) - 1) end, function(x) return q.u128(q.u64(x)) end)
same(q.u128, function(x) return x & 0xffffffffffffffff end, function(x) return x & q.u64.max end)
same(q.u128, function(x) return q.u128.max - x end, function(x) return ~x end)
same(q.i128, function(x) return x + q.i128.min end, function(x) return x ~ (q.i128(1) << 127) end)
same(q.u8, function(x) return x + q.u8(300) + q.u8(-1) + q.u8(2.9) + q.u8(1e9) end, function(x) return x + 44 end)
same(q.f32, function(x) return x * (1 / 3) + q.f32(16777217) end, function(x) return x * 0x1.555556p-2 + 16777216 end)
same(q.i16, function(x) return x * options.sizes[#options.sizes] + options.step end, function(x) return x * 5 + 2 end)
same(q.i16, function(x) return x + (options.missing or 4) + (options.sizes and 1 or 9) end, function(x) return x + 5 end)

-- What is made from a limit of T wraps as a T, and limits are numbers at the top level whatever their width.
for _, T in ipairs(q.signed) do
  same(T, function(x) return x + T.min // -1 + -T.min + (T.max + 1) end, function(x) return x + T.min end)
  same(T, function(x) return x + T(q.i128(q.lshr(T.min, 1)) // 2) end, function(x) return x + (1 << T.bits - 3) end)
  assert(T.min < 0 and T.min + T.max == -1 and T.max == T.max and T.max ~= T.min and ~T.max == T.min)
end
for _, T in ipairs(q.unsigned) do
  local fives, half = T.max // 3, T.max >> 1
  same(T, function(x) return x & T.max << 4 end, function(x) return x >> 4 << 4 end)
  same(T, function(x) return x & fives & half end, function(x) return x & T(-1) // 3 & ~(T(1) << T.bits - 1) end)
  assert(half <= T.max and T.max % 16 == 15 and T.max / 2 > 100)
end
assert("up to " .. q.u64.max == "up to 18446744073709551615" and tostring(-q.u64.max) == "-18446744073709551615")
assert(select(2, pcall(function() return q.u128.max + 1 end)):find("no exact result"))
assert(select(2, pcall(function() return q.u8(3) + 1 end)):find("does not take a constant of type u8"))
local function above() return "above " .. q.u64.max == "above 18446744073709551615" end
same(q.i8, function(x) return above() and x or 0 end, function(x) return x end)

-- An upvalue has the value that it had at the definition.
local step = 1
same(q.i8, function(x) return x + step end, function(x) return x + 1 end)
step = 2
same(q.i8, function(x) return x + step end, function(x) return x + 2 end)

-- What the script defines later is found when it ends.
same(q.i8, function(x) return later(x) end, function(x) return -x end)
function later(x) return 0 - x end

-- A branch that constants rule out is not typed.
local function halve(x)
  local T = q.typeof(x)
  if T.float then return x / 2 end
  return T.signed and q.ashr(x, 1) or x >> 1
end
same(q.i8, halve, function(x) return x // 2 end)
same(q.u8, halve, function(x) return x // 2 end)
same(q.f16, halve, function(x) return x * 0.5 end)

-- Literals stay loose through conditionals, unchanging locals and helpers.
local function sign(x)
  if x < 0 then return -1 elseif x > 0 then return 1 end
  return 0
end
same(q.i8, function(x) return x * sign(x) end, function(x) return q.abs(x) end)
same(q.i8, sign, function(x) return x < 0 and -1 or x > 0 and 1 or 0 end)
same(q.i8, function(x) local s = x < 0 and -1 or 1 x = 5 return x * s end, function(x) return x < 0 and -5 or 5 end)
same(q.u8, function(x) local bit = 1 << x x = 3 return x | bit end, function(x) return (q.u8(1) << x) | 3 end)

-- Helpers take functions and constants, give several results, and recur.
local function twice(f, x) return f(f(x)) end
local function power(x, n) return n == 0 and 1 or x * power(x, n - 1) end
local function factorial(n) if n <= 1 then return 1 end return n * factorial(n - 1) end
local function split(x) return x >> 4, x & 15 end
local function join(high, low) return high << 4 | low end
local function bounds(bits) return -(1 << bits), (1 << bits) - 1 end
same(q.u8, function(x) return twice(halve, x) end, function(x) return x >> 2 end)
same(q.u8, function(x) return power(x, 3) end, function(x) return x * x * x end)
same(q.u8, function(n) return factorial(n & 7) end, function(n) local f = q.u8(1) for i = 2, n & 7 do f = f * i end return f end)
same(q.u8, function(x) return join(split(x)) end, function(x) return x end)
same(q.i8, function(x) local low, high = bounds(3) return x + low * high end, function(x) return x - 56 end)

-- Two functions on one line, and one from `load`, are told apart.
local first, second = function(x) return x + 1 end, function(x) return x + 2 end
same(q.i8, function(x) return first(x) * second(x) end, load("return function(x) return (x + 1) * (x + 2) end")())
