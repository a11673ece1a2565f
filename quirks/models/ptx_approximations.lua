-- NVIDIA's approximate instructions. An error in ulps is taken from the correctly rounded result. Each gives exactly
-- what it means at zeros, infinities and NaNs, as the manual's tables have it.
local ptx = require("quirks.models.ptx")
local q = require("foible")
local rounding = require("quirks.models.rounding")

local f32, f64 = q.f32, q.f64
local model, intrinsic, sigs = ptx.model, ptx.intrinsic, ptx.sigs
local unary, is_ordinary = sigs[f32][1], rounding.is_ordinary

-- A bound is tested in f64, whose own rounding must not exclude a result that lies just on it.
local SLACK = 1 + 2 ^ -20

---@type fun(result: any, exact: any, bound: any): any
local function is_within(result, exact, bound)
  return q.abs(f64(result) - exact) <= bound * SLACK
end

---Models an instruction, and builds its `.ftz` form on it.
---@type fun(name: string, type: string, arity: integer, means: any, bounds: table): any, function
local approximate = q.macro("approximate", function(name, type, arity, means, bounds)
  local section, sig = name:match("%w+"), sigs[f32][arity]
  local plain = model(intrinsic(name .. type, sig), section, means, bounds)
  local flushing = rounding.flushing(plain, arity)
  model(intrinsic(name .. ".ftz" .. type, sig), section, flushing)
  return plain, flushing
end)

local function off_the_table(_, x)
  return is_ordinary(x)
end

local function reciprocal(x)
  return 1 / x
end

local rcp =
  model(q.asm("rcp.approx.f32 $0, $1;", "=f,f", unary), "rcp", reciprocal, { ulp = 1, allows = off_the_table })
model(q.asm("rcp.approx.ftz.f32 $0, $1;", "=f,f", unary), "rcp", rounding.flushing(rcp, 1))
model(intrinsic("rcp.approx.ftz.f", unary), "rcp", rounding.flushing(rcp, 1))

approximate("ex2.approx", ".f32", 1, q.exact("exp2"), { ulp = 2, allows = off_the_table })

-- A relative error of these sizes is at most two floats, and saying so lets a sweep run each result.
approximate("sqrt.approx", ".f", 1, function(x)
  return q.sqrt(x)
end, {
  ulp = 2,
  allows = function(result, x)
    return is_ordinary(x) and is_within(result, q.sqrt(f64(x)), q.sqrt(f64(x)) * 2 ^ -23)
  end,
})
approximate("rsqrt.approx", ".f", 1, function(x)
  return f32(1 / q.sqrt(f64(x)))
end, {
  ulp = 2,
  allows = function(result, x)
    local exact = 1 / q.sqrt(f64(x))
    return is_ordinary(x) and is_within(result, exact, exact * 2 ^ -22.9)
  end,
})

local log2 = q.exact("log2", sigs[f64][1])
approximate("lg2.approx", ".f", 1, q.exact("log2"), {
  allows = function(result, x)
    local exact = log2(f64(x))
    return is_ordinary(x) and is_within(result, exact, q.maximum(q.abs(exact), 1) * 2 ^ -22)
  end,
})

-- The manual has 2^-20.5 within a turn of 0, which the cosine of an H200 exceeds.
for _, name in ipairs({ "sin", "cos" }) do
  local exact = q.exact(name, sigs[f64][1])
  approximate(name .. ".approx", ".f", 1, q.exact(name), {
    allows = function(result, x)
      local size = q.abs(f64(x))
      local bound = size <= 2 * math.pi and f64(2 ^ -20) or f64(2 ^ -14.7)
      return is_ordinary(x) and (size > 100 * math.pi or is_within(result, exact(f64(x)), bound))
    end,
  })
end

-- The manual bounds no quotient by a subnormal. It describes a product with the reciprocal, which may overflow, and
-- libdevice relies on a true quotient.
local divides = model(q.extern("div.approx by a subnormal", q.fn({}, q.bool)), "div", function()
  return true
end, {
  allows = function(_)
    return true
  end,
})

approximate("div.approx", ".f", 2, function(a, b)
  if q.abs(b) > 2 ^ 126 then
    return a * q.copysign(0, b)
  end
  return q.abs(b) < 2 ^ -126 and not divides() and a * rcp(b) or a / b
end, {
  ulp = 2,
  allows = function(_, _, b)
    return b ~= 0 and q.abs(b) <= 2 ^ 126
  end,
})

---The upper 32 bits alone, with subnormals flushed. A NaN whose payload is in the rest becomes an infinity.
---@param x any
---@return any
local function upper_half(x)
  return q.abs(x) < 2 ^ -1022 and x * 0 or q.bitcast(f64, q.bitcast(q.u64, x) >> 32 << 32)
end

-- The manual gives these two no bound. That of 2^-18, four times the last place that they keep, is our assumption.
for name, exact in pairs({
  rcp = reciprocal,
  rsqrt = function(x)
    return 1 / q.sqrt(x)
  end,
}) do
  local section = name .. ".approx.ftz.f64"
  local function means(x)
    local meant = exact(upper_half(x))
    return q.isnan(meant) and meant or upper_half(meant)
  end
  local bounds = {
    allows = function(result, x)
      local meant = exact(upper_half(x))
      local is_near = is_within(result, meant, q.abs(meant) * 2 ^ -18)
      return is_ordinary(meant) and is_near and upper_half(result) == result
    end,
  }
  model(intrinsic(name .. ".approx.ftz.d", sigs[f64][1]), section, means, bounds)
  model(q.asm(section .. " $0, $1;", "=d,d", sigs[f64][1]), section, means, bounds)
end
