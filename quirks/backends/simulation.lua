-- For `run --simulate`: what stands in, on the CPU, for each device's own intrinsics, library and assembly. A function
-- is compiled with the signature of the call, its integers unsigned. A string names a function of this machine.
local q = require("foible")

local cuda, amdgpu, metal, spirv = {}, {}, {}, {}
local STOP = "foible_simulated_stop"

local function nothing() end

---@param _ any
local function barrier_of_one(_)
  q.barrier()
end

for index, axis in ipairs({ "x", "y", "z" }) do
  local function read(hook)
    return function()
      return hook(index - 1)
    end
  end
  cuda["llvm.nvvm.read.ptx.sreg.tid." .. axis] = read(q.local_id)
  cuda["llvm.nvvm.read.ptx.sreg.ctaid." .. axis] = read(q.group_id)
  cuda["llvm.nvvm.read.ptx.sreg.ntid." .. axis] = read(q.group_size)
  cuda["llvm.nvvm.read.ptx.sreg.nctaid." .. axis] = read(q.group_count)
  amdgpu["llvm.amdgcn.workitem.id." .. axis] = read(q.local_id)
  amdgpu["llvm.amdgcn.workgroup.id." .. axis] = read(q.group_id)
end

cuda["llvm.nvvm.barrier.cta.sync.aligned.all"] = barrier_of_one
cuda["llvm.nvvm.barrier.cta.sync.all"] = barrier_of_one
cuda["llvm.nvvm.membar.*"] = function()
  q.fence()
end
cuda["llvm.nvvm.exit"], cuda["exit;"] = STOP, STOP
cuda.vprintf, cuda.malloc, cuda.free = "foible_simulated_vprintf", "malloc", "free"
-- The CPU's results are closer than the device's.
for approximation, exact in pairs({ sin = "sinf", cos = "cosf", ex2 = "exp2f", lg2 = "log2f", sqrt = "sqrtf" }) do
  cuda["llvm.nvvm." .. approximation .. ".approx.f"] = exact
  cuda["llvm.nvvm." .. approximation .. ".approx.f32"] = exact
end

amdgpu["llvm.amdgcn.s.barrier"] = "foible_simulated_barrier"
amdgpu["llvm.amdgcn.implicitarg.ptr"] = "foible_simulated_grid"
amdgpu["llvm.amdgcn.wave.barrier"] = nothing
amdgpu["llvm.amdgcn.endpgm"] = STOP

metal["air.wg.barrier"] = function(_, _)
  q.barrier()
end

for name, hook in pairs({
  _Z12get_local_idj = q.local_id,
  _Z12get_group_idj = q.group_id,
  _Z14get_local_sizej = q.group_size,
  _Z14get_num_groupsj = q.group_count,
}) do
  spirv[name] = function(dimension)
    return q.u64(hook(dimension))
  end
end
spirv._Z13get_global_idj = function(dimension)
  return q.u64(q.group_id(dimension)) * q.u64(q.group_size(dimension)) + q.u64(q.local_id(dimension))
end
spirv._Z15get_global_sizej = function(dimension)
  return q.u64(q.group_count(dimension)) * q.u64(q.group_size(dimension))
end
spirv._Z17get_global_offsetj = function(_)
  return 0
end
spirv._Z20get_global_linear_idv = q.thread_index
spirv._Z7barrierj, spirv._Z18work_group_barrierj = barrier_of_one, barrier_of_one
spirv._Z9mem_fencej = function(_)
  q.fence()
end
spirv.printf = "printf"

local MATHS = {
  "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor log log10 log1p log2"
    .. " rint round sin sinh sqrt tan tanh tgamma trunc",
  "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
  "fma",
}
for arity, names in ipairs(MATHS) do
  for name in names:gmatch("%S+") do
    spirv["_Z" .. #name .. name .. ("f"):rep(arity)] = name .. "f"
    spirv["_Z" .. #name .. name .. ("d"):rep(arity)] = name
    metal["air." .. name .. ".f32"] = name .. "f"
  end
end

return { cuda = cuda, amdgpu = amdgpu, metal = metal, spirv = spirv }
