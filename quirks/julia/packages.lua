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
  stand_ins = [[
const CUDA = PACKAGE
const CUDACore = PACKAGE
macro sv_str(text)
    return VersionNumber(text)
end
compute_capability() = v"9.0"
ptx_isa_version() = v"8.0"
for version in (53, 60, 61, 70, 75, 80, 90)
    @eval $(Symbol(:require_sm_, version))() = nothing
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
  stand_ins = [[
const AMDGPU = PACKAGE
const fntypes = Dict(Float16 => "f16", Float32 => "f32", Float64 => "f64", Int32 => "i32", Int64 => "i64")]],
  local_id = "workitemIdx()[dimension] - 1",
  group_id = "workgroupIdx()[dimension] - 1",
  group_size = "workgroupDim()[dimension]",
  group_count = "gridGroupDim()[dimension]",
  barrier = "sync_workgroup()",
})

q.julia_package("metal", {
  name = "Metal.jl",
  stand_ins = "const Metal = PACKAGE",
  local_id = "thread_position_in_threadgroup()[dimension] - 1",
  group_id = "threadgroup_position_in_grid()[dimension] - 1",
  group_size = "threads_per_threadgroup()[dimension]",
  group_count = "threadgroups_per_grid()[dimension]",
  barrier = "threadgroup_barrier(MemoryFlagDevice | MemoryFlagThreadGroup)",
})

-- OpenCL's functions have their parameters' types in their names.
local BUILT_INS <const> = [[
const AS = (Function = 0, Private = 0, CrossWorkgroup = 1, Global = 1, Workgroup = 3, Local = 3, Generic = 4)
const LETTERS = Dict(Int8 => "c", UInt8 => "h", Int16 => "s", UInt16 => "t", Int32 => "i", UInt32 => "j", Int64 => "l",
                     UInt64 => "m", Float16 => "Dh", Float32 => "f", Float64 => "d")
module SpecialFunctions
    for name in (:erf, :erfc, :gamma, :loggamma)
        @eval $name(x) = error("this stands in for a package that the audit has not loaded")
    end
end
mangled(T) = LETTERS[T]
mangled(::Type{Core.LLVMPtr{T,S}}) where {T,S} = (S == 0 ? "P" : "PU3AS$S") * mangled(T)
macro builtin_ccall(name, result, types, arguments...)
    symbol = "extern _Z$(length(name))$name" * join(mangled(Core.eval(__module__, T)) for T in types.args)
    return esc(Expr(:call, :ccall, symbol, :llvmcall, result, types, arguments...))
end]]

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
    stand_ins = BUILT_INS,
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
