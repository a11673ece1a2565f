-- The Julia package that each back end stands for: what `export` may use in its quirks.jl, and what `audit` stands in
-- for. In the thread ids, `dimension` counts from 1, and so do the packages' indices.
local q = require("foible")

q.julia_package("cuda", {
  name = "CUDA.jl",
  consistent = true,
  gputhrow = [[
return quote
    record = kernel_state().exception_info
    record.subtype, record.reason = @strptr($type), @strptr($reason)
    throw(nothing)
end]],
  local_id = "threadIdx()[dimension] - 1",
  group_id = "blockIdx()[dimension] - 1",
  group_size = "blockDim()[dimension]",
  group_count = "gridDim()[dimension]",
  barrier = "sync_threads()",
})

q.julia_package("amdgpu", {
  name = "AMDGPU.jl",
  consistent = true,
  throw_macro = "@gpu_throw",
  gputhrow = [[return :(@gpu_throw $("$type: $reason"))]],
  local_id = "workitemIdx()[dimension] - 1",
  group_id = "workgroupIdx()[dimension] - 1",
  group_size = "workgroupDim()[dimension]",
  group_count = "gridGroupDim()[dimension]",
  barrier = "sync_workgroup()",
})

q.julia_package("metal", {
  name = "Metal.jl",
  local_id = "thread_position_in_threadgroup()[dimension] - 1",
  group_id = "threadgroup_position_in_grid()[dimension] - 1",
  group_size = "threads_per_threadgroup()[dimension]",
  group_count = "threadgroups_per_grid()[dimension]",
  barrier = "threadgroup_barrier(MemoryFlagDevice | MemoryFlagThreadGroup)",
})

---The packages that are built on SPIRVIntrinsics.jl.
---@param backend string
---@param name string
---@param lacks? string
local function spirv_package(backend, name, lacks)
  q.julia_package(backend, {
    name = name,
    lacks = lacks,
    throw_macro = "@print_and_throw",
    gputhrow = [[return :(@println($("ERROR: $type: $reason.")); throw(nothing))]],
    local_id = "get_local_id(dimension) - 1",
    group_id = "get_group_id(dimension) - 1",
    group_size = "get_local_size(dimension)",
    group_count = "get_num_groups(dimension)",
    barrier = "barrier(LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE)",
  })
end

spirv_package("opencl", "OpenCL.jl")
spirv_package("oneapi", "oneAPI.jl")
spirv_package("pocl", "KernelAbstractions.jl", "LinearAlgebra")
