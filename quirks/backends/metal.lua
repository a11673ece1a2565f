-- Apple's GPUs. LLVM has no code generator for them, so the output is IR, for Apple's tools to take further.
local q = require("foible")
require("quirks.backends.grid")

---A kernel gets its ids as parameters, which Foible passes down to wherever they are read.
---@param name string
---@return foible.Outside
local function input(name)
  return q.extern("foible_input_" .. name)
end

local barrier = q.extern("air.wg.barrier", q.fn({ q.u32, q.u32 }))
local DEVICE_AND_THREADGROUP_MEMORY, THREADGROUP_SCOPE = 3, 1

---AIR's functions for LLVM's intrinsics. Foible spells out those that have none.
local functions = {}
for _, bits in ipairs({ 8, 16, 32, 64 }) do
  for intrinsic, name in pairs({
    smin = "min.s",
    smax = "max.s",
    umin = "min.u",
    umax = "max.u",
    ctlz = "clz",
    cttz = "ctz",
    ctpop = "popcount",
    bitreverse = "reverse_bits",
  }) do
    functions["llvm." .. intrinsic .. ".i" .. bits] = "air." .. name .. ".i" .. bits
  end
end
for _, type in ipairs({ ".f16", ".f32" }) do
  for name in ("sqrt fabs floor ceil trunc round rint fma"):gmatch("%S+") do
    functions["llvm." .. name .. type] = "air." .. name .. type
  end
  functions["llvm.minnum" .. type], functions["llvm.maxnum" .. type] = "air.fmin" .. type, "air.fmax" .. type
end

q.backend("metal", {
  extends = "grid",
  triple = "air64-apple-macosx13.0.0",
  accepts = { "air64*" },
  layout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-"
    .. "v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32",
  llvm = 14,
  intrinsics = { "llvm.memcpy.p*", "llvm.memmove.p*", "llvm.memset.p*" },
  substitutes = { functions },
  variables = false,
  scopes = { group = "workgroup" },
  kernels = "air",
  passes = "function(expand-reductions,scalarizer<load-store>,instsimplify,dce)",
  lacks = { "f64", "i128" },
  inexact = { "subnormals", "contraction" },
  spaces = { default = 1, global = 1, constant = 2, shared = 3, private = 0 },
  generic = false,
  avoids = {
    "jump tables",
    "odd integers",
    "aggregate values",
    "signed booleans",
    "narrowing masks",
    "abs",
    "weak symbols",
    "global strings",
    "64-bit atomics",
  },
  provides = { "air.*" },
  rejects = { "indirect calls", "dynamic allocas", "llvm.trap", "64-bit atomics", "bfloat" },
  emulates = { "bf16" },
  group_barriers = { "air.wg.barrier" },
  barriers = { "air.wg.barrier", "air.simdgroup.barrier", "air.simdgroup_matrix*" },
  local_id = input("thread_position_in_threadgroup"),
  group_id = input("threadgroup_position_in_grid"),
  group_size = input("dispatch_threads_per_threadgroup"),
  group_count = input("threadgroups_per_grid"),
  barrier = function()
    barrier(DEVICE_AND_THREADGROUP_MEMORY, THREADGROUP_SCOPE)
  end,
  stop = "return",
  simulate = require("quirks.backends.simulation").metal,
})
