-- What the package needs beyond the shipped library, which has its throw helpers already.
local q = require("foible")

q.override("sign", {
  sig = q.fn({ q.f32 }, q.f32),
  julia = "Base.sign",
  host = function(x)
    return x < 0 and -1 or x > 0 and 1 or x
  end,
  device = function(x)
    return q.abs(x) > 0 and q.copysign(1, x) or x
  end,
})

q.device_function("lane_id", {
  sig = q.fn({}, q.u32),
  device = { cuda = q.intrinsic("llvm.nvvm.read.ptx.sreg.laneid") },
})
