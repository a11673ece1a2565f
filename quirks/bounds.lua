-- What the bindings and the fast functions claim where a vendor's library is linked: their `bounds`.
local q = require("foible")

local f32, f64 = q.f32, q.f64
local bounds = {}

-- In ulps: libdevice's f32 and f64, after the CUDA C++ Programming Guide; then OCML's, after its User Guide.
local DOCUMENTED = {
  acos = { 2, 2, 4, 4 },
  acosh = { 4, 3, 4, 4 },
  asin = { 2, 2, 4, 4 },
  asinh = { 3, 3, 4, 4 },
  atan = { 2, 2, 5, 5 },
  atan2 = { 3, 2, 6, 6 },
  atanh = { 3, 2, 5, 5 },
  cbrt = { 1, 1, 2, 2 },
  cos = { 2, 2, 4, 4 },
  cosh = { 2, 1, 4, 4 },
  erf = { 2, 2, 16, 16 },
  erfc = { 4, 5, 16, 16 },
  exp = { 2, 1, 3, 3 },
  exp10 = { 2, 1, 3, 3 },
  exp2 = { 2, 1, 3, 3 },
  expm1 = { 1, 1, 3, 3 },
  hypot = { 3, 2, 4, 4 },
  lgamma = { 6, 4, 6, 4 },
  log = { 1, 1, 3, 3 },
  log10 = { 2, 1, 3, 3 },
  log1p = { 1, 1, 2, 2 },
  log2 = { 1, 1, 3, 3 },
  pow = { 4, 2, 16, 16 },
  sin = { 2, 2, 4, 4 },
  sinh = { 3, 2, 4, 4 },
  tan = { 4, 2, 5, 5 },
  tanh = { 2, 1, 5, 5 },
  tgamma = { 5, 10, 16, 16 },
}

local function is_number(x)
  return not q.isnan(x)
end

local function is_finite(x)
  return q.abs(x) < math.huge
end

local function is_positive(x)
  return x > 0
end

local function is_moderate(x)
  return q.abs(x) < 2 ^ 63
end

local function is_small(x)
  return q.abs(x) < 2 ^ 30
end

---Where the models allow a larger error than libdevice's guide does. docs/models.md says why.
local LOOSER = { atanhf = 5, coshf = 4, erfcf = 8, exp10f = 3, expf = 4, expm1f = 8, sinhf = 6, tanhf = 3 }

---The inputs that a bound covers, if not all. Beyond them the vendor documents none, or the models allow a wild result,
---or the vendor's IR has poison, which its own compiler happens to leave alone.
---@type table<string, table<string, function>>
local DOMAINS = {
  cuda = {
    atanhf = function(x)
      return q.abs(x) <= 1
    end,
    hypot = function(x, y)
      return is_finite(x) and is_finite(y)
    end,
    lgamma = is_positive,
    lgammaf = is_positive,
    pow = function(_, y)
      return q.abs(y) >= 2 ^ -11 and q.abs(y) < 2 ^ 53
    end,
    remainderf = function(_, y)
      return q.abs(y) >= 2 ^ -126
    end,
    tanh = function(x)
      return q.abs(x) < 0.5
    end,
  },
  amdgpu = {
    acoshf = is_moderate,
    asinhf = is_moderate,
    exp2f = function(x)
      return x ~= -126
    end,
    lgamma = is_positive,
    lgammaf = is_positive,
    tgammaf = is_positive,
  },
}
for names, domain in pairs({
  ["cos sin tan"] = is_finite,
  ["cosh sinh tanh"] = is_small,
  ["coshf erf erfc exp exp10 exp2 expm1 expm1f sinhf"] = is_number,
}) do
  for name in names:gmatch("%S+") do
    DOMAINS.amdgpu[name] = domain
  end
end

---@param name string a function of libm, with no suffix
---@param T foible.Type
---@return table<string, foible.Bound>
function bounds.of_binding(name, T)
  local symbol, row, found = T == f32 and name .. "f" or name, DOCUMENTED[name], {}
  for backend, column in pairs({ cuda = 1, amdgpu = 3 }) do
    found[backend] = {
      -- A function that has no row has one right result.
      host = row and q.exact(name) or q.libm(symbol),
      ulp = backend == "cuda" and LOOSER[symbol] or row and row[T == f32 and column or column + 1] or 0,
      assume = DOMAINS[backend][symbol],
    }
  end
  -- It needs `ex2.approx` to be exact at whole numbers, which the manual does not promise.
  found.cuda = symbol ~= "erf" and found.cuda or nil
  return found
end

---@param x any
---@return any
local function is_normal(x)
  return q.abs(x) >= 2 ^ -126 and q.abs(x) < f32.inf
end

-- The models allow a hair more than the manual, since they test a bound in f64.
local SLACK = 1 + 2 ^ -19

---NVIDIA bounds the absolute error of its sine and cosine.
---@param name string
---@return foible.Bound
local function periodic(name)
  local exact = q.exact(name, q.fn({ f64 }, f64))
  return {
    assume = function(x)
      return q.abs(f64(x)) <= 100 * math.pi
    end,
    allows = function(result, x)
      local bound = q.abs(f64(x)) <= 2 * math.pi and f64(2 ^ -20) or f64(2 ^ -14.7)
      return q.abs(f64(result) - exact(f64(x))) <= bound * SLACK
    end,
  }
end

local log2 = q.exact("log2", q.fn({ f64 }, f64))

---Those of the models, which follow PTX ISA 9.1 and AMD's ISA manuals, whose instructions flush subnormals.
---@type table<string, table<string, foible.Bound>>
bounds.fast = {
  fast_sin = { cuda = periodic("sin") },
  fast_cos = { cuda = periodic("cos") },
  fast_exp2 = {
    cuda = { host = q.exact("exp2"), ulp = 2 },
    amdgpu = {
      host = q.exact("exp2"),
      ulp = 1,
      assume = function(x)
        return x > -126
      end,
    },
  },
  fast_log2 = {
    cuda = {
      assume = function(x)
        return x > 0 and x < f32.inf
      end,
      allows = function(result, x)
        return q.abs(f64(result) - log2(f64(x))) <= q.maximum(q.abs(log2(f64(x))), 1) * 2 ^ -22 * SLACK
      end,
    },
    amdgpu = { host = q.exact("log2"), ulp = 1, assume = is_normal },
  },
  fast_sqrt = {
    cuda = { host = q.exact("sqrt"), ulp = 2 },
    amdgpu = { host = q.exact("sqrt"), ulp = 1, assume = is_normal },
  },
  fast_rsqrt = {
    cuda = { host = q.exact("rsqrt"), ulp = 2 },
    amdgpu = { host = q.exact("rsqrt"), ulp = 1, assume = is_normal },
  },
  fast_div = {
    cuda = {
      host = function(x, y)
        return x / y
      end,
      ulp = 2,
      assume = function(_, y)
        return q.abs(y) >= 2 ^ -126 and q.abs(y) <= 2 ^ 126
      end,
    },
  },
}

return bounds
