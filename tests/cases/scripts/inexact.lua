-- flags: -b opencl
-- An intrinsic and a conversion lean on a back end's floats as an operator does.
local q = require("foible")

q.override("root", { -- expect: note[unsupported] opencl (subnormals, sqrt)
  sig = q.fn({ q.f32 }, q.f32),
  host = function(x)
    return q.sqrt(x)
  end,
  device = q.intrinsic("llvm.sqrt"),
})

local function widen(x)
  return q.f64(x)
end

q.override("widen", { -- expect: note[unsupported] opencl (subnormals)
  sig = q.fn({ q.f32 }, q.f64),
  host = widen,
  device = widen,
})
