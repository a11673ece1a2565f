-- flags: -b host
-- Forms that a Lua programmer would reach for. Each device side spells out what the host side must come to.
local q = require("foible")
local count = 0

local function same(T, host, device)
  count = count + 1
  q.override("f" .. count, { sig = q.fn({ T }, T), host = host, device = device }) -- expect: proved
end

local function body(T, device)
  count = count + 1
  q.overlay("f" .. count, { sig = q.fn({ T }, T), device = device })
end

-- Conditionals.
same(q.i8, function(x) return x > 0 and (x < 5 and 1) or 3 end, function(x) return q.u8(x - 1) < 4 and 1 or 3 end)
same(q.i8, function(x) local _ = x == 0 and q.throw("DomainError", "zero") return x end, function(x) return x + 0 // x end)

-- Literals in shifts, and masks that are used as numbers.
same(q.u8, function(n) return (0x8000 >> n) & 1 == 1 and 1 or 0 end, function(n) return q.u8(n == 15) end)
same(q.u32, function(x) return q.u32(x < 1 << 31) end, function(x) return 1 - (x >> 31) end)
same(q.i64, function(x) return q.i64(x > 1 << 63) end, function(x) return q.i64(x ~= q.i64.min) end)
body(q.i32, function(x) return q.i32(x < 1 << 31) end) -- expect: error[type] 2147483648 does not fit in i32
body(q.i8, function(x) return x % (1 << 7) end) -- expect: error[type] 128 does not fit in i8
body(q.i32, function(n) return 256 >> n end) -- expect: error[type] `>>` does not take i32

-- Helpers: optional parameters, methods and macros.
local function plus(x, more)
  if more == nil then
    return x + 1
  end
  return x + more
end
local scaler = { factor = 3 }
function scaler:apply(x)
  return x * self.factor
end
local twice = q.macro("twice", function(x) return x + x end)
same(q.i8, function(x) return plus(x) + plus(x, x) end, function(x) return 3 * x + 1 end)
same(q.i8, function(x) return twice(scaler:apply(x)) end, function(x) return 6 * x end)

-- Lua's own functions, on constants.
same(q.i8, function(x) return x + #("%s/%d"):format(q.i16, 100) end, function(x) return x + 7 end)
same(q.f32, function(x) return x * math.sqrt(math.max(math.modf(16.5))) end, function(x) return x * 4 end)
body(q.i8, function(x) return x + math.floor("a") end) -- expect: error[type] bad argument #1 to 'math.floor'
body(q.i8, function(x) return x + math.random(3) end) -- expect: error[unsupported] call `random`
body(q.i8, function(x) return x + #tostring(scaler) end) -- expect: error[unsupported] call `tostring`

-- A body that waits for a name still has its other upvalues as they were.
local step, options, later = 1, { step = 10 }, nil
same(q.i8, function(x) return x + 11 end, function(x) return later(x) + step + options.step end)
step, options.step, later = 2, 20, function(x) return x end

-- What only a metamethod could tell is not guessed.
local meta = { __index = function() return 1 end, __len = function() return 1 end, __eq = function() return true end }
local this, that = setmetatable({}, meta), setmetatable({}, meta)
body(q.i8, function(x) return this.fast and x or 0 end) -- expect: error[unsupported] `__index`
body(q.i8, function(x) return x + #this end) -- expect: error[unsupported] `__len`
body(q.i8, function(x) return this == that and x or 0 end) -- expect: error[unsupported] `__eq`
body(q.i8, function(x) return x + #plus end) -- expect: error[type] `#` takes a constant table or string

local ALL = q.u64(q.u64.max)
same(q.u64, function(x) return x ~ ALL end, function(x) return ~x end)

-- Other spellings of types.
local Pair = q.struct({ { "tag", q.u8 }, { "at", q.struct({ { "y", q.i32 }, { "x", q.i8 } }) } })
assert(Pair == q.struct({ tag = q.u8, at = q.struct({ y = q.i32, x = q.i8 }) }))
assert(Pair == q.struct("Pair", {
  tag = q.u8, -- at = 1
  at = q.struct({ { name = "y", type = q.i32 }, { name = "x", type = q.i8 } }),
}))
local _ = { q.struct({ a = q.i8, b = q.i32 }), q.struct({ b = q.i32, a = q.i8 }) } -- expect: error[type] a list of fields
assert(q.fn({ q.i8 }, { q.i8, q.bool }) == q.fn({ q.i8 }, q.i8, q.bool))
q.exception("Unlike", nil)

q.override("zeros", { -- expect: proved
  sig = q.fn({ q.u32 }, q.u32),
  host = function(x) return q.clz(x) end,
  device = q.intrinsic("llvm.ctlz.i32"),
})

q.overlay("lane", { -- expect: error[unsupported] needs `llvm.nvvm.read.ptx.sreg.laneid`, which host lacks
  sig = q.fn({}, q.i32),
  device = q.intrinsic("llvm.nvvm.read.ptx.sreg.laneid"),
})

local unary = q.fn({ q.f16 }, q.f16)
q.override("negate", { instruction = "fneg", sig = unary, device = function(x) return -x end }) -- expect: proved
q.overlay("flip", { instruction = "fnge", sig = unary, device = function(x) return -x end }) -- expect: error[unresolved]
