-- Functions that exist on devices alone.
local q = require("foible")

q.device_function("thread_index", {
  sig = q.fn({}, q.u64),
  inline = "always",
  device = q.thread_index,
})

q.device_function("fast_sin", {
  sig = q.fn({ q.f32 }, q.f32),
  device = {
    cuda = q.intrinsic("llvm.nvvm.sin.approx.f"),
    amdgpu = q.intrinsic("llvm.sin"),
  },
})
