-- An NVIDIA GPU that is told it has as little as Metal: no f64, no i128, no heap, and no way to stop but to return.
-- What Foible supplies in their place can then run on a real device.
local q = require("foible")
local grid = require("quirks.backends.grid")

local BARRIER = "llvm.nvvm.barrier.cta.sync.aligned.all"
local sync = q.intrinsic(BARRIER, q.fn({ q.u32 }))

q.backend("spare", {
  extends = "grid",
  triple = "nvptx64-nvidia-cuda",
  cpu = "sm_90",
  kernels = "ptx_kernel",
  formats = { "ptx" },
  flags = { "-nvptx-fma-level=0" },
  spaces = { global = 1, constant = 4, shared = 3, private = 5 },
  provides = { "llvm.nvvm.*" },
  lacks = { "f64", "i128" },
  rejects = { "bfloat" },
  emulates = { "bf16" },
  scopes = { device = "device", group = "block" },
  local_id = grid.by_dimension("llvm.nvvm.read.ptx.sreg.tid"),
  group_id = grid.by_dimension("llvm.nvvm.read.ptx.sreg.ctaid"),
  group_size = grid.by_dimension("llvm.nvvm.read.ptx.sreg.ntid"),
  group_count = grid.by_dimension("llvm.nvvm.read.ptx.sreg.nctaid"),
  barriers = { BARRIER },
  group_barriers = { BARRIER },
  barrier = function()
    sync(0)
  end,
  stop = "return",
  driver = "cuda",
  simulate = require("quirks.backends.simulation").cuda,
})
