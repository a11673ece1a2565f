-- The back ends that take OpenCL's flavour of SPIR-V.
local q = require("foible")
require("quirks.backends.grid")

-- OpenCL C's built-in functions. Their names are mangled, and LLVM turns calls of them into instructions.
local BUILT_INS = [[
  get_work_dim get_global_size get_global_id get_local_size get_enqueued_local_size get_local_id get_num_groups
  get_group_id get_global_offset get_global_linear_id get_local_linear_id barrier mem_fence read_mem_fence
  write_mem_fence acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi
  erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log
  log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo rint rootn round rsqrt sin
  sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc abs abs_diff add_sat hadd rhadd clamp clz ctz mad_hi mad_sat max
  min mul_hi rotate sub_sat upsample popcount mad24 mul24 degrees mix radians step smoothstep sign cross dot distance
  length normalize isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan
  isnormal isordered isunordered signbit any all bitselect select shuffle shuffle2 prefetch printf
]]
local FAMILIES =
  "__spirv_ native_ half_ fast_ convert_ vload vstore atomic_ atom_ work_group_ sub_group_ get_sub_group_"

---@param text string
---@return string[]
local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

local provides = { "llvm.spv.*", "printf", "__spirv_*" }
for name in BUILT_INS:gmatch("%S+") do
  provides[#provides + 1] = "_Z" .. #name .. name .. "*"
end
for family in FAMILIES:gmatch("%S+") do
  provides[#provides + 1] = "_Z*" .. family .. "*"
end

---@param name string
---@return function
local function query(name)
  local built_in = q.extern("_Z" .. #name .. name .. "j", q.fn({ q.u32 }, q.u64))
  return function(dimension)
    return q.u32(built_in(dimension))
  end
end

-- What all the threads of a group or a sub-group must come to together.
local barriers = {
  "_Z7barrier*",
  "_Z*work_group_*",
  "_Z17wait_group_events*",
  "_Z*intel_sub_group_*",
  "*__spirv_ControlBarrier*",
  "*__spirv_Group*",
  "*__spirv_Subgroup*INTEL*",
  "llvm.spv.group.memory.barrier*",
  "llvm.spv.wave.*",
}
-- The digit ends the length of the name, and so leaves out queries such as get_sub_group_size.
for digit = 0, 9 do
  barriers[#barriers + 1] = "_Z*" .. digit .. "sub_group_*"
end

local barrier = q.extern("_Z7barrierj", q.fn({ q.u32 }))
local LOCAL_AND_GLOBAL_MEMORY = 3

q.backend("spirv", {
  extends = "grid",
  abstract = true,
  triple = "spirv64-unknown-unknown",
  accepts = { "spir64", "spir64-*", "spirv64*" },
  kernels = "spir_kernel",
  convention = "spir_func",
  formats = { "spv" },
  -- Above this, its own loop passes make integers of odd widths, which it then gets wrong. The driver optimises.
  level = 0,
  -- A host's vectors have lengths and operations that OpenCL lacks.
  passes = "function(expand-reductions,scalarizer<load-store>,instsimplify,dce)",
  lacks = { "i128" },
  -- OpenCL lets a device flush f32 subnormals, and round f32 division and square roots loosely.
  inexact = { "subnormals", "division", "sqrt" },
  spaces = { default = 4, global = 1, constant = 2, shared = 3, private = 0 },
  generic = 4,
  -- `avoids` is left at its default for this triple, which is everything.
  provides = provides,
  -- Those of OpenCL 2.2; then of cl_khr_fp64, cl_khr_fp16 and cl_khr_int64_*_atomics, and of the extensions for
  -- sub-groups. A module declares one of these only if its own code uses it.
  capabilities = words([[
    Addresses Linkage Kernel Int8 Int16 Int64 Vector16 Float16Buffer GenericPointer Groups Pipes DeviceEnqueue
    SubgroupDispatch PipeStorage ImageBasic ImageReadWrite LiteralSampler Sampled1D Image1D SampledBuffer ImageBuffer
    Float64 Float16 Int64Atomics GroupNonUniform*
  ]]),
  scopes = { device = "device", group = "workgroup" },
  rejects = { "indirect calls", "dynamic allocas", "bfloat", "recursion", "llvm.*shl.sat.*", "llvm.canonicalize.*" },
  emulates = { "bf16" },
  barriers = barriers,
  group_barriers = { "_Z7barrierj", "_Z18work_group_barrierj*" },
  local_id = query("get_local_id"),
  group_id = query("get_group_id"),
  group_size = query("get_local_size"),
  group_count = query("get_num_groups"),
  barrier = function()
    barrier(LOCAL_AND_GLOBAL_MEMORY)
  end,
  -- There is no instruction that ends a thread, and a compiler may delete a check that leads to a trap.
  stop = "return",
  printf = "printf",
  driver = "opencl",
  simulate = require("quirks.backends.simulation").spirv,
})
