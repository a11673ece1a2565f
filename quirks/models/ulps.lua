-- For specifications that bound an error in ulps of the real value, as OpenCL's and Metal's do.
local formats = require("quirks.arithmetic.bits").formats
local q = require("foible")

local f16, f32 = q.f16, q.f32
local ulps = {}

---The greatest and the least power of two of each type, and the size of the last place of 1.
local SCALES = { [f16] = { 2 ^ 16, 2 ^ -24, 2 ^ -10 }, [f32] = { 2 ^ 128, 2 ^ -149, 2 ^ -23 } }

---An infinity counts as the float that would come after the greatest.
---@param x any
---@return any
local function position(x)
  local most = SCALES[q.typeof(x)][1]
  return q.minimum(q.maximum(q.f64(x), -most), most)
end

---The bound is from the real value, which lies within half an ulp of `rounded`.
---@type fun(result: any, rounded: any, bound: any): any
function ulps.is_within(result, rounded, bound)
  local T = q.typeof(rounded)
  if q.isnan(rounded) then
    return false
  end
  local power = q.bitcast(T, q.bitcast(formats[T].word, rounded) & formats[T].infinity)
  local ulp = q.maximum(position(power) * SCALES[T][3], SCALES[T][2])
  return q.abs(position(result) - position(rounded)) <= (bound + 0.5) * ulp
end

---Adds the bound to a model of one or two arguments whose `means` is correctly rounded, and gives the model.
---@type fun(model: foible.Model, arity: integer, bound: number): foible.Model
function ulps.bounded(model, arity, bound)
  local rounded, is_within = model.means, ulps.is_within
  model.ulp = math.floor(2 * bound + 1) -- below a power of two, floats lie twice as close
  model.allows = arity == 1 and function(result, x)
    return is_within(result, rounded(x), bound)
  end or function(result, x, y)
    return is_within(result, rounded(x, y), bound)
  end
  return model
end

return ulps
