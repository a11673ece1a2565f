-- Each rule of the newer types and instructions, beside a claim that gets it slightly wrong.
local q = require("foible")
local u32, f32, bf16, f80, f128 = q.u32, q.f32, q.bf16, q.f80, q.f128
local Words, Reals = q.vector(q.i32, 4), q.vector(f32, 2)

local function claim(name, sig, host, device)
  q.override(name, { sig = sig, host = host, device = device })
end

local floored = q.fn({ Words }, q.i32)
claim("lane_floors", floored, function(v) return (v // 4)[2] end, function(v) return q.ashr(v[2], 2) end) -- expect: proved
claim("lane_truncates", floored, function(v) return (v // 4)[2] end, function(v) return q.div(v[2], 4) end) -- expect: refuted

local function inverse(v) return (Words(1) // v)[0] end
claim("other_lanes_throw", floored, inverse, function(v) return 1 // v[0] end) -- expect: refuted

local picked = q.fn({ Words, q.i8 }, q.i32)
local function pick(v, i) return v[i] end
claim("index_is_checked", picked, pick, function(v, i) -- expect: proved
  return q.u8(i) < 4 and v[i & 3] or q.throw("BoundsError", "")
end)
claim("index_wraps", picked, pick, function(v, i) return v[i & 3] end) -- expect: refuted

local stored = q.fn({ q.ptr(Words), q.i32 })
local function set_second(p, x) local v = p[0] v[1] = x p[0] = v end
claim("lane_in_memory", stored, set_second, function(p, x) p[0][1] = x end) -- expect: proved
claim("other_lane_in_memory", stored, set_second, function(p, x) p[0][2] = x end) -- expect: refuted

local saturated = q.fn({ Reals }, q.u8)
local function second_byte(v) return q.vector(q.u8, 2)(v)[1] end
claim("lanes_saturate", saturated, second_byte, function(v) return q.u8(v[1]) end) -- expect: proved
claim("lanes_wrap", saturated, second_byte, function(v) return q.u8(q.i32(v[1])) end) -- expect: refuted

local Flags = q.vector(q.bool, 4)
local function neither(a, b) return ~(a | b) end
claim("flags", q.fn({ Flags, Flags }, Flags), neither, function(a, b) return ~a & ~b end) -- expect: proved
claim("flags_wrong", q.fn({ Flags, Flags }, Flags), neither, function(a, b) a[3] = false return ~a & ~b end) -- expect: refuted

local squares = q.constant(q.u16, { 0, 1, 4, 9, 16 })
local function square(i) return i < #squares and q.u16(i * i) or q.throw("BoundsError", "") end
claim("table", q.fn({ u32 }, q.u16), square, function(i) return squares[i] end) -- expect: proved
claim("table_clamped", q.fn({ u32 }, q.u16), square, function(i) return squares[q.minimum(i, 4)] end) -- expect: refuted

local function same(x) return x end
claim("f64_fits_f80", q.fn({ q.f64 }, q.f64), same, function(x) return q.f64(f80(x)) end) -- expect: proved
claim("u64_fits_f80", q.fn({ q.u64 }, q.u64), same, function(x) return q.u64(f80(x)) end) -- expect: proved
claim("f128_fits_f80", q.fn({ f128 }, f128), same, function(x) return f128(f80(x)) end) -- expect: refuted
claim("bf16_fits_f16", q.fn({ bf16 }, bf16), same, function(x) return bf16(q.f16(x)) end) -- expect: refuted
claim("rounds_twice", q.fn({ q.f64 }, bf16), function(x) return bf16(x) end, function(x) return bf16(f32(x)) end) -- expect: refuted

local test = q.fn({ f32, f32 }, q.bool)
q.override("ult", { instruction = "fcmp ult", sig = test, device = function(x, y) return not (x >= y) end }) -- expect: proved
q.override("ule", { instruction = "fcmp ule", sig = test, device = function(x, y) return x <= y end }) -- expect: refuted
local signs = q.fn({ u32, u32 }, q.bool)
q.override("slt", { instruction = "icmp slt", sig = signs, device = function(x, y) return x ~ 1 << 31 < y ~ 1 << 31 end }) -- expect: proved
q.override("sle", { instruction = "icmp sle", sig = signs, device = function(x, y) return x <= y end }) -- expect: refuted

local function by_exchange(update)
  return function(p, x)
    local old = q.atomic_load(p)
    while true do
      local found = q.atomic_cas(p, old, update(old, x))
      if found == old then
        return old
      end
      old = found
    end
  end
end
local update = q.fn({ q.ptr(u32), u32 }, u32)
local function counted(old, x) return old >= x and 0 or old + 1 end
local function miscounted(old, x) return old == x and 0 or old + 1 end
q.override("inc", { instruction = "atomicrmw uinc_wrap", sig = update, device = by_exchange(counted) }) -- expect: proved
claim("inc_past", update, function(p, x) return q.atomic_inc(p, x) end, by_exchange(miscounted)) -- expect: refuted
q.override("sub", { instruction = "atomicrmw sub", sig = update, device = function(p, x) return q.atomic_add(p, -x) end }) -- expect: proved
-- No run can show that a scope is too narrow.
q.override("narrow", { instruction = "atomicrmw or", sig = update, device = function(p, x) -- expect: tested
  return q.atomic_or(p, x, "seq_cst", "group")
end })
