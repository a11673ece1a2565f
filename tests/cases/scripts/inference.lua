-- flags: -b host
-- Types that are found by use. Each device side spells out what the host side must come to.
local q = require("foible")
local count = 0

local function same(T, host, device)
  count = count + 1
  q.override("f" .. count, { sig = q.fn({ T }, T), host = host, device = device }) -- expect: proved
end

-- Locals and counters that start from literals.
for _, T in ipairs({ q.i8, q.u8, q.u16 }) do
  same(T, function(x) local n = 0 while x ~= 0 do x, n = x & (x - 1), n + 1 end return n end, function(x) return q.popcount(x) end)
  same(T, function(x) local r = 0 for i = 0, T.bits - 1 do r = r | x & 1 << i end return r end, function(x) return x end)
  same(T, function(x) for i = 1, 100 do if x == i then return i end end return 0 end, function(x) return x > 0 and x <= 100 and x or 0 end)
  same(T, function(x) local r if x < 5 then r = 5 else r = x end return r end, function(x) return q.maximum(x, 5) end)
end
same(q.u8, function(x) local n = 200 n = n + 100 return x // n end, function(x) return x // 44 end)
same(q.u8, function(x) local n = 200 n = n + 100 return q.u8(q.i64(x) // n) end, function() return 0 end)
same(q.u8, function(x) local a, b = 0, 1 for _ = 1, 10 do a, b = b, a + b end return x + a end, function(x) return x + 55 end)
same(q.u8, function(x) local n, wrapped = 255, false n, wrapped = q.add_overflow(n, 1) return wrapped and n or x end, function() return 0 end)
same(q.f16, function(x) local s = 0 for _ = 1, 2 do s = s + x end return s end, function(x) return 0 + x + x end)
same(q.f16, function(x) local s, c = 0.0, 0 s = s - c c = x return s + c end, function(x) return 0 + x end)
same(q.f16, function(x) local m = 0 if x > m then m = x end return m end, function(x) return x > 0 and x or 0 end)
same(q.f16, function(x) for t = 0.5, 1, 0.5 do x = x * t end return x end, function(x) return x * 0.5 end)

-- Through helpers.
local function sign(x) if x < 0 then return -1 end return 1 end
local function add(a, b) return a + b end
local function width(x) local n = 0 while x ~= 0 do x, n = x >> 1, n + 1 end return n end
local function bump(total, x) total = total + x return total end
local function range(x) if x < 0 then return -3, 0 end return 0, 3 end
same(q.i8, function(x) local s = sign(x) return s * x end, function(x) return q.abs(x) end)
same(q.i8, function(x) return add(x < 0 and 1 or 2, x) end, function(x) return x < 0 and x + 1 or x + 2 end)
same(q.u8, function(x) return width(x) end, function(x) return 8 - q.clz(x) end)
same(q.u8, function(x) return bump(7, x) end, function(x) return x + 7 end)
same(q.i8, function(x) local low, high = range(x) return low + high end, function(x) return 3 * sign(x) end)
same(q.i8, function(x) return x < 0 and -1 or q.i8.signed and 1 or 2 end, sign)

-- Recursions whose results or arguments have no type where they recur.
local function digits(n, total) if n == 0 then return total end return digits(n >> 1, total + 1) end
local function all_ones(n) return n & 1 == 1 and (n == 1 or all_ones(n >> 1)) end
local function sinks(n) return n > 0 and sinks(n >> 1) end
local function halves(n) if n > 1 then local top, steps = halves(n >> 1) return top, steps + 1 end return n, n - n end
local function pair(n) if n == 0 then return 0, 1 end local a, b = pair(n >> 1) return b, a end
same(q.u8, function(x) return digits(x, 0) end, function(x) return 8 - q.clz(x) end)
same(q.u8, function(x) return q.u8(all_ones(x) or sinks(x)) end, function(x) return q.u8(x ~= 0 and x & (x + 1) == 0) end)
same(q.u8, function(x) return add(halves(x)) end, function(x) return 8 - q.clz(x) end)
same(q.u8, function(x) return (pair(x)) end, function(x) return q.clz(x) & 1 end)

-- A loop over a constant table.
local ROWS, WEIGHTS = { { 1, 2 }, { 3, 4 } }, { 1, 0.5, 0.25 }
same(q.f16, function(x) local r = 0 for i = #WEIGHTS, 1, -1 do r = r * x + WEIGHTS[i] end return r end, function(x) return ((0 * x + 0.25) * x + 0.5) * x + 1 end)
same(q.u8, function(x) for i = 0, 1 do for j = 1, 2 do x = x * 2 + ROWS[i + 1][j] end end return x end, function(x) return x * 16 + 26 end)
same(q.u8, function(x) for i = 1, 2 do if x == 0 then break end x = x - ROWS[i][1] end return x end, function(x) return x > 1 and x - 4 or 0 end)
