-- flags: -b host
-- Each rule of the body language, broken once.
local q = require("foible")
local Pair = q.struct({ { "left", q.i32 }, { "right", q.f32 } })
local TABLE, counter = { 10, 20 }, 0
local defined = 0

local function body(device, sig)
  defined = defined + 1
  q.overlay("f" .. defined, { sig = sig or q.fn({ q.i32, q.f32, q.ptr(Pair) }, q.i32), device = device })
end

body(function(x, y) return x + y end) -- expect: error[type] this operand of `+` is f32, where i32 is needed
body(function(x) return x / 2 end) -- expect: error[type] `/` does not take i32
body(function(x) return x ^ 2 end) -- expect: error[type] `^` does not take i32
body(function(_, y) return q.i32(y & 1) end) -- expect: error[type] `&` does not take f32
body(function(x) return x * 1.5 end) -- expect: error[type] 1.5 is a float
body(function(x) return x % 2 ^ 8 end) -- expect: error[type] 256.0 is a float
body(function(x) return x + (1 << 40) end) -- expect: error[type] 1099511627776 does not fit in i32
body(function(x) return q.i32(q.u8(x) + -1) end) -- expect: error[type] -1 does not fit in u8
body(function(x) return x & 0xffffffff end) -- expect: error[type] 4294967295 does not fit in i32
body(function(_, y) return q.i32(y * 16777217) end) -- expect: error[type] 16777217 does not fit in f32
body(function(x) return x + 0x100000000000000000000000000000000 end) -- expect: error[type] more than 128 bits
body(function(x) return q.i32(q.u8(x) & ~0 >> 3) end) -- expect: error[type] depends on a width
body(function(x) return x + q.clz(q.u8.max) end) -- expect: error[type] is u8, where i32 is needed
body(function(x, y) return x << y end) -- expect: error[type] a shift count is an integer
body(function(x) return x or 1 end) -- expect: error[type] a condition is a bool
body(function(x) return x > 0 and x end) -- expect: error[type] `and` needs a bool on its right
body(function(x, y) return x > 0 and x or y end) -- expect: error[type] this branch is f32
body(function(x) while x do end end) -- expect: error[type] a condition is a bool
body(function(x) return q.i32(q.bool(x)) end) -- expect: error[type] i32 cannot be converted to bool
body(function(x) return q.i32(q.bitcast(q.f64, x)) end) -- expect: error[type] cannot bitcast i32 to f64
body(function(x) return q.i32(q.sqrt(x)) end) -- expect: error[type] `q.sqrt` does not take i32
body(function(x) return q.popcont(x) end) -- expect: error[type] the `foible` module has no `popcont`
body(function(x) return q.abs(x, x) end) -- expect: error[type] `q.abs` takes 1 argument, not 2
body(function(x) return x + q.i32.inf end) -- expect: error[type] i32 has no `inf`
body(function(value) return valeu end) -- expect: error[type] `valeu` is not defined
body(function(x) return x + TABLE[3] end) -- expect: error[type] this is nil
body(function(x) return x + TABLE end) -- expect: error[type] a table does not exist at run time
body(function(x) return x(1) end) -- expect: error[type] i32 cannot be called
body(function(x) return x[0] end) -- expect: error[type] i32 cannot be indexed
body(function(_, y, p) return p[y].left end) -- expect: error[type] an index cannot be f32
body(function(_, _, p) return p.lfet end) -- expect: error[type] has no `lfet`
body(function(x) return Pair({ left = x }).left end) -- expect: error[type] field `right` has no value
body(function(x) return #x end) -- expect: error[type] `#` takes a constant table
body(function(x) return q.address(x)[0] end) -- expect: error[type] has an address
body(function(_, _, p) return q.atomic_load(p) end) -- expect: error[type] `q.atomic_load` does not take
body(function(_, _, p) return q.atomic_load(q.address(p.left), "release") end) -- expect: error[type] no ordering
body(function() return q.i32(q.local_id(3)) end) -- expect: error[type] no such dimension
body(function(x) q.throw("DomainError", x) end) -- expect: error[type] an exception's reason is a constant string
body(function(x) if x > 0 then return x end end) -- expect: error[type] this returns 0 values
body(function(x) return x, x end) -- expect: error[type] this returns 2 values
body(function(_, y) return y end) -- expect: error[type] this result is f32
body(function(_, _, _, extra) return 0 end) -- expect: error[type] has no parameter for `extra`
body(function(x) local a, b = x return a + b end) -- expect: error[type] this gives 1 value to 2 names
body(function(x) local r if x > 0 then r = x end return r end) -- expect: error[type] `r` may still be nil
body(function(x) local r while x > 0 do r = x break end return r end) -- expect: error[type] `r` may still be nil
body(function(x) local n = 0 n = n + q.u8(x) return n end) -- expect: error[type] is u8, where i32 is needed
body(function(x) local n = -1 n = n + q.u8(x) return x end) -- expect: error[type] -1 does not fit in u8
body(function(_, y) local n = 0 n = n + 1 return q.i32(y / n) end) -- expect: error[type] is i64, where f32 is needed
body(function(x, y) for i = 1, 3 do y = y / i end return x end) -- expect: error[type] is i64, where f32 is needed
body(function(x) local n = 0.5 n = n + x return x end) -- expect: error[type] is f64, where i32 is needed
body(function(x) local n = 0 n = n + 1 return q.i64(n) end) -- expect: error[type] is i64, where i32 is needed
body(function(x) for i = 1, 3 do x = x + TABLE[i] end return x end) -- expect: error[type] this is nil
body(function(x, y) x = y return x end) -- expect: error[type] the new value of `x` is f32
body(function(x) for _ = 1, x, 0 do end return x end) -- expect: error[type] the step of a `for` is zero
body(function(s) s[0] = 1 end, q.fn({ q.cstring })) -- expect: error[type] constant memory cannot be written
body(function() end, q.fn({}, q.never)) -- expect: error[type] this can return

body(function(x) counter = counter + 1 return x end) -- expect: error[unsupported] assign to `counter`
body(function(x) TABLE[1] = 5 return x end) -- expect: error[unsupported] change a constant
body(function(x) for i = 1, x do x = TABLE[i] end return x end) -- expect: error[unsupported] index a Lua table
body(function(x) return TABLE[x] end) -- expect: error[unsupported] index a Lua table
body(function(x) local t = { x } return t[1] end) -- expect: error[unsupported] make a table
body(function(x) local function f() return x end return f() end) -- expect: error[unsupported] define a function
body(function(x) for _, v in ipairs(TABLE) do x = x + v end return x end) -- expect: error[unsupported] for ... in
body(function(x) goto done ::done:: return x end) -- expect: error[unsupported] use `goto`
body(function(x) return x:abs() end) -- expect: error[unsupported] call a method
body(function(x) return math.abs(x) end) -- expect: error[unsupported] call `abs`
body(function(x) q.throw("DomainError", "bad " .. x) end) -- expect: error[unsupported] build a string
body(load("return 0")) -- expect: error[unsupported] is a whole chunk

local function variadic(...) return ... end -- expect: error[unsupported] use `...`
body(function(x) return x + variadic() end)

local function nothing(_) end
body(function(x) return x + nothing(x) end) -- expect: error[type] this call gives no value

local function halve(x)
  return x >> 1 -- expect: error[type] `>>` does not take i32
end
body(function(x) return q.i32(halve(q.u32(x))) + halve(x) end) -- expect: error[type] `>>` does not take i32

body(q.intrinsic("llvm.no.such")) -- expect: error[unresolved] is not an intrinsic
body(q.intrinsic("llvm.sqrt")) -- expect: error[type] does not have the signature
body(q.asm("nop", "=r,r")) -- expect: error[type] does not have the signature
body(function(x) return q.extern("f")(x) end) -- expect: error[type] has no signature
