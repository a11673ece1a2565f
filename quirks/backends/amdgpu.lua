-- AMD's GPUs, as code objects for the HSA runtime.
local q = require("foible")
local grid = require("quirks.backends.grid")

-- How the hidden arguments of a kernel begin, from version 5 of the code object on.
local Launch = q.struct({ { "group_count", q.array(q.u32, 3) }, { "group_size", q.array(q.u16, 3) } })
local launch = q.intrinsic("llvm.amdgcn.implicitarg.ptr", q.fn({}, q.ptr(Launch, "constant")))
-- Earlier versions have only the dispatch packet, which counts threads and is slower to reach.
local Packet = q.struct({ { "header", q.u32 }, { "group_size", q.array(q.u16, 4) }, { "size", q.array(q.u32, 3) } })
local packet = q.intrinsic("llvm.amdgcn.dispatch.ptr", q.fn({}, q.ptr(Packet, "constant")))
local setting = q.extern("foible_setting", q.fn({ q.cstring }, q.u32))
local wait = q.intrinsic("llvm.amdgcn.s.barrier", q.fn({}))

q.backend("amdgpu", {
  extends = "grid",
  triple = "amdgcn-amd-amdhsa",
  cpu = "gfx90a",
  kernels = "amdgpu_kernel",
  formats = { "hsaco", "o" },
  spaces = { global = 1, constant = 4, shared = 3, private = 5 },
  provides = {
    "llvm.amdgcn.*",
    -- OCML rounds in a chosen direction with these.
    "llvm.experimental.constrained.fadd.*",
    "llvm.experimental.constrained.fsub.*",
    "llvm.experimental.constrained.fmul.*",
    "llvm.experimental.constrained.fma.*",
  },
  rejects = grid.intrinsics("tan asin acos atan atan2 sinh cosh tanh sincos sincospi powi"),
  modes = { "+wavefrontsize*", "*xnack", "*sramecc", "*cumode" },
  -- Each says that a function reads no such register, and a throw reads the thread's place.
  inferred = { "amdgpu-no-*" },
  module_flags = { amdhsa_code_object_version = 500 },
  settings = { foible_setting = { ["code object"] = "amdhsa_code_object_version" } },
  scopes = { device = "agent", group = "workgroup" },
  substitutes = require("quirks.backends.older").amdgpu,
  libraries = {
    ["ROCm's amdgcn/bitcode/ocml.bc"] = "__ocml_*",
    ["ROCm's amdgcn/bitcode/ockl.bc"] = "__ockl_*",
    ["one of ROCm's amdgcn/bitcode/oclc_*.bc"] = "__oclc_*",
  },
  local_id = grid.by_dimension("llvm.amdgcn.workitem.id"),
  group_id = grid.by_dimension("llvm.amdgcn.workgroup.id"),
  group_size = function(dimension)
    return q.u32(setting("code object") >= 500 and launch().group_size[dimension] or packet().group_size[dimension])
  end,
  group_count = function(dimension)
    if setting("code object") >= 500 then
      return launch().group_count[dimension]
    end
    return (packet().size[dimension] - 1) // q.maximum(q.u32(packet().group_size[dimension]), 1) + 1
  end,
  barrier = function()
    q.fence("release", "group")
    wait()
    q.fence("acquire", "group")
  end,
  -- This is `s_endpgm`, which ends the whole wave whichever of its lanes are active.
  stop = q.intrinsic("llvm.amdgcn.endpgm"),
  stops_others = true,
  simulate = require("quirks.backends.simulation").amdgpu,
})
