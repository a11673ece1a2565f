-- Trigonometry in half turns (C23's sinpi and its like) and in degrees, at f32, with one body for every back end and no
-- f64. A right angle is a float in both units, so an argument is reduced exactly. The polynomials were fitted as in
-- special.lua.
local bits = require("quirks.arithmetic.bits")
local pair = require("quirks.maths.pairs")
local q = require("foible")

local f32, i32, u32 = q.f32, q.i32, q.u32
local is_under, polynomial, times = pair.is_under, pair.polynomial, pair.times
local unary = q.fn({ f32 }, f32)

local INFINITY <const> = 0x7f800000
local TINY <const> = 2 ^ -20 -- under this, a series' first term gives the result
local DEGREES_IN_RADIAN = pair.constant(180 / math.pi)

-- (sin(r) / r - 1) / r^2, in r^2, for |r| up to 0.81.
local SIN = { -0.16666667, 0.00833337, -0.0001984893, 2.7887643e-06 }
-- (cos(r) - 1 + r^2 / 2) / r^4, in r^2, for |r| up to 0.81.
local COS = { 0.04166664, -0.0013887129, 2.4411793e-05 }
-- (asin(s) / s - 1) / s^2, in s^2, for |s| up to 1/2.
local ASIN = { 0.1666666, 0.07500515, 0.04451543, 0.03181746, 0.014409406, 0.03754977 }
-- (atan(u) / u - 1) / u^2, in u^2, for |u| up to 0.4147.
local ATAN = { -0.33333313, 0.19998387, -0.14242142, 0.10584541, -0.06056494 }

---@class foible.AngleUnit
---@field right number a right angle
---@field radians foible.Pair the size of the unit
---@field wrapped fun(a: any): any a small angle that is the same as this one, which is whole and at least 2^23

---@type foible.AngleUnit
local HALF_TURNS = {
  right = 0.5,
  radians = pair.constant(math.pi),
  wrapped = function(a)
    return is_under(a, 2 ^ 24) and f32(bits.magnitude(a) & 1) or 0
  end,
}

---@type foible.AngleUnit
local DEGREES = {
  right = 90,
  radians = pair.constant(math.pi / 180),
  wrapped = function(a)
    local significand, exponent = bits.split(a)
    local shift = u32(exponent - 150)
    -- From 2^3 on, the powers of two repeat modulo 360 with a period of 12.
    shift = shift < 3 and shift or 3 + (shift - 3) % 12
    return f32(significand % 360 << shift) -- which is under 360 * 2^14, and so under 2^23
  end,
}

---|x| as a count of right angles, and a rest in radians. The rest is zero only if it is exactly so.
---@param x any finite, and not tiny
---@param unit foible.AngleUnit
---@return any quadrant, any r, any r_low
local function reduced(x, unit)
  local a = is_under(x, 2 ^ 23) and q.abs(x) or unit.wrapped(q.abs(x))
  -- The quotient is rounded, so in degrees the rest may be up to 46. It is exact whichever count is taken.
  local count = q.rint(times(a, 1 / unit.right))
  local rest = q.fma(count, -unit.right, a)
  local r, lost = pair.product(rest, f32(unit.radians.high))
  return i32(count), r, q.fma(rest, unit.radians.low, lost)
end

---The sine of a small pair.
---@type fun(r: any, r_low: any): any, any
local function small_sine(r, r_low)
  local square = times(r, r)
  local shift = q.fma(times(square, -0.5), r_low, r_low) -- r_low * cos(r)
  return pair.ordered_sum(r, q.fma(r, times(square, polynomial(square, SIN)), shift))
end

---The cosine of a small pair.
---@type fun(r: any, r_low: any): any, any
local function small_cosine(r, r_low)
  local square, square_low = pair.multiply(r, r_low, r, r_low)
  local high, low = pair.ordered_sum(f32(1), times(square, -0.5))
  low = q.fma(square, times(square, polynomial(square, COS)), q.fma(square_low, -0.5, low))
  return pair.ordered_sum(high, low)
end

---The sine of some right angles and a small pair. A zero is +0.
---@type fun(quadrant: any, r: any, r_low: any): any
local function sine_in(quadrant, r, r_low)
  local sine = small_sine(r, r_low)
  local cosine = small_cosine(r, r_low)
  local value = quadrant & 1 == 0 and sine or cosine
  return quadrant & 2 == 0 and value or 0 - value
end

---The value at x of an odd function, from that at |x|.
---@type fun(value: any, x: any): any
local function odd(value, x)
  return bits.is_negative(x) and -value or value
end

---@type fun(x: any, unit: foible.AngleUnit): any
local function sin(x, unit)
  if is_under(x, TINY) then
    return pair.tiny_product(x, unit.radians)
  elseif bits.magnitude(x) >= INFINITY then
    return f32(f32.nan)
  end
  local quadrant, r, r_low = reduced(x, unit)
  return odd(sine_in(quadrant, r, r_low), x)
end

---@type fun(x: any, unit: foible.AngleUnit): any
local function cos(x, unit)
  if is_under(x, TINY) then
    return f32(1)
  elseif bits.magnitude(x) >= INFINITY then
    return f32(f32.nan)
  end
  local quadrant, r, r_low = reduced(x, unit)
  return sine_in(quadrant + 1, r, r_low)
end

---@type fun(x: any, unit: foible.AngleUnit): any
local function tan(x, unit)
  if is_under(x, TINY) then
    return pair.tiny_product(x, unit.radians)
  elseif bits.magnitude(x) >= INFINITY then
    return f32(f32.nan)
  end
  local quadrant, r, r_low = reduced(x, unit)
  local is_steep = quadrant & 1 ~= 0
  if bits.magnitude(r) == 0 then
    -- As in C23, these are the quotients of the sine and the cosine: +0, +inf, -0 and -inf.
    return odd(bits.float(f32, quadrant & 2 ~= 0, is_steep and u32(INFINITY) or 0), x)
  end
  local top, top_low = small_sine(r, r_low)
  local bottom, bottom_low = small_cosine(r, r_low)
  if is_steep then
    top, top_low, bottom, bottom_low = -bottom, -bottom_low, top, top_low
  end
  local value = pair.divide(top, top_low, bottom, bottom_low)
  return odd(value, x)
end

---A whole number of degrees, plus a pair of radians.
---@type fun(degrees: any, r: any, r_low: any): any
local function in_degrees(degrees, r, r_low)
  local high, low = pair.multiply(r, r_low, f32(DEGREES_IN_RADIAN.high), f32(DEGREES_IN_RADIAN.low))
  local value = pair.add(degrees, f32(0), high, low)
  return value
end

---asin(a) for a from 0 to 1, as 0 or 90 degrees and a pair of radians.
---@param a any
---@return any degrees, any r, any r_low
local function arcsine(a)
  local is_steep = a > 0.5
  local s, s_low, square = a, f32(0), times(a, a)
  if is_steep then
    -- asin(a) = pi/2 - 2 asin(sqrt((1 - a) / 2)), whose difference is exact.
    square = q.fma(a, -0.5, 0.5)
    s, s_low = pair.root(square)
  end
  s_low = q.fma(s, times(square, polynomial(square, ASIN)), s_low)
  if is_steep then
    return f32(90), times(s, -2), times(s_low, -2)
  end
  return f32(0), s, s_low
end

---@type fun(x: any): any
local function is_over_one(x)
  return bits.magnitude(x) > q.bitcast(u32, f32(1))
end

local function asind(x)
  if is_under(x, TINY) then
    return pair.tiny_product(x, DEGREES_IN_RADIAN)
  elseif is_over_one(x) then
    return f32.nan
  end
  local degrees, r, r_low = arcsine(q.abs(x))
  return odd(in_degrees(degrees, r, r_low), x)
end

local function acosd(x)
  if is_under(x, 2 ^ -25) then -- which moves it by under half a float
    return 90
  elseif is_over_one(x) then
    return f32.nan
  end
  local degrees, r, r_low = arcsine(q.abs(x))
  return in_degrees(90 - odd(degrees, x), -odd(r, x), -odd(r_low, x))
end

local function atand(x)
  if is_under(x, TINY) then
    return pair.tiny_product(x, DEGREES_IN_RADIAN)
  elseif not is_under(x, 2 ^ 25) then
    return bits.magnitude(x) > INFINITY and x or q.copysign(f32(90), x)
  end
  -- u is the tangent of what is left after the nearest of 0, 45 and 90 degrees.
  local a = q.abs(x)
  local degrees, top, top_low, bottom, bottom_low = f32(0), a, f32(0), f32(1), f32(0)
  if a > 2.414 then
    degrees, top, bottom = 90, -1, a
  elseif a > 0.414 then
    degrees = 45
    top, top_low = pair.sum(a, f32(-1))
    bottom, bottom_low = pair.sum(a, f32(1))
  end
  local u, u_low = pair.divide(top, top_low, bottom, bottom_low)
  local square = times(u, u)
  return odd(in_degrees(degrees, u, q.fma(u, times(square, polynomial(square, ATAN)), u_low)), x)
end

---Quirks by name, for bodies to call.
---@type table<string, foible.Quirk>
local turns = {}

---Few C libraries have these, so a module may well bring its own, which then stays.
---@type fun(name: string, device: function)
local define = q.macro("define", function(name, device)
  turns[name] = q.overlay(
    name,
    { sig = unary, symbol = name .. "f", fallback = true, host = q.exact(name), ulp = 1, device = device }
  )
end)

for _, row in ipairs({ { "sin", sin }, { "cos", cos }, { "tan", tan } }) do
  local compute = row[2]
  define(row[1] .. "pi", function(x)
    return compute(x, HALF_TURNS)
  end)
  define(row[1] .. "d", function(x)
    return compute(x, DEGREES)
  end)
end
define("asind", asind)
define("acosd", acosd)
define("atand", atand)

-- Julia's own compute in Float64.
for name in ("sinpi cospi sind cosd tand"):gmatch("%S+") do
  local compute, why = turns[name], name .. " needs a finite argument"
  q.overlay("jl_" .. name, {
    symbol = { "j_" .. name, "jl_base_" .. name },
    sig = unary,
    device = function(x)
      if q.isinf(x) then
        q.throw("DomainError", why)
      end
      return compute(x)
    end,
  })
end

return turns
