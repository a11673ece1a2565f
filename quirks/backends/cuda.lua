-- NVIDIA's GPUs, through PTX.
local q = require("foible")
local grid = require("quirks.backends.grid")

local sync = q.intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", q.fn({ q.u32 }))
local defaults = { __CUDA_FTZ = "nvvm-reflect-ftz", __CUDA_ARCH = "cpu" }

q.backend("cuda", {
  extends = "grid",
  triple = "nvptx64-nvidia-cuda",
  cpu = "sm_90",
  kernels = "ptx_kernel",
  formats = { "ptx" },
  -- Every operation then names its rounding, which also keeps ptxas from fusing it.
  flags = { "-nvptx-fma-level=0" },
  spaces = { global = 1, constant = 4, shared = 3, private = 5 },
  provides = { "llvm.nvvm.*", "vprintf", "malloc", "free", "__nvvm_reflect" },
  -- LLVM cannot select these, or selects an approximation.
  rejects = grid.intrinsics([[
    sin cos tan asin acos atan atan2 sinh cosh tanh sincos sincospi exp exp2 exp10 log log2 log10 pow powi
  ]]),
  libraries = { ["CUDA's nvvm/libdevice/libdevice.10.bc"] = "__nv_*" },
  -- LLVM's own answer is 0, with which libdevice's square roots are approximate.
  settings = { __nvvm_reflect = { __CUDA_PREC_SQRT = 1 }, ["llvm.nvvm.reflect"] = { __CUDA_PREC_SQRT = 1 } },
  default_settings = { __nvvm_reflect = defaults, ["llvm.nvvm.reflect"] = defaults },
  mixes_processors = true,
  scopes = { device = "device", group = "block" },
  substitutes = require("quirks.backends.older").cuda,
  local_id = grid.by_dimension("llvm.nvvm.read.ptx.sreg.tid"),
  group_id = grid.by_dimension("llvm.nvvm.read.ptx.sreg.ctaid"),
  group_size = grid.by_dimension("llvm.nvvm.read.ptx.sreg.ntid"),
  group_count = grid.by_dimension("llvm.nvvm.read.ptx.sreg.nctaid"),
  barrier = function()
    sync(0)
  end,
  stop = q.intrinsic("llvm.nvvm.exit"),
  printf = "vprintf",
  driver = "cuda",
  simulate = require("quirks.backends.simulation").cuda,
})
