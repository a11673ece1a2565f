-- For `run --simulate`: what stands in, on the CPU, for each device's own intrinsics, library and assembly. A function
-- is compiled with the signature of the call, its integers unsigned. A string names a function of this machine.
local q = require("foible")
local warps = require("quirks.backends.warps")
local waves = require("quirks.backends.waves")

local cuda, amdgpu, metal, spirv = warps.cuda, waves.amdgpu, waves.metal, warps.spirv
local STOP = "foible_simulated_stop"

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
-- LLVM turns NVIDIA's `min` and `max` into these, which on this machine may take either zero.
for name, operation in pairs({ minnum = q.minnum, maxnum = q.maxnum }) do
  for _, suffix in ipairs({ ".f32", ".f64" }) do
    cuda["llvm." .. name .. suffix] = function(a, b)
      return operation(a, b)
    end
  end
end
cuda["mov.b* $0, $1;"] = function(x)
  return x
end
cuda.vprintf, cuda.malloc, cuda.free = "foible_simulated_vprintf", "foible_simulated_malloc", "foible_simulated_free"

amdgpu["llvm.amdgcn.s.barrier"] = "foible_simulated_barrier"
-- Before version 5 of the code object, the hidden arguments begin with offsets, which are 0.
local setting = q.extern("foible_setting", q.fn({ q.cstring }, q.u32))
local hidden = q.extern("foible_simulated_grid", q.fn({ q.bool }, q.ptr(q.u8)))
amdgpu["llvm.amdgcn.implicitarg.ptr"] = function()
  return hidden(setting("code object") >= 500)
end
amdgpu["llvm.amdgcn.dispatch.ptr"] = "foible_simulated_packet"
amdgpu["llvm.amdgcn.endpgm"] = STOP

metal["air.wg.barrier"] = function(_, _)
  q.barrier()
end
metal["air.atomic.fence"] = function(_, _, _)
  q.fence()
end
for name, hook in pairs({
  thread_position_in_threadgroup = q.local_id,
  threadgroup_position_in_grid = q.group_id,
  dispatch_threads_per_threadgroup = q.group_size,
  threadgroups_per_grid = q.group_count,
}) do
  metal["foible_input_" .. name] = function(dimension)
    return hook(dimension)
  end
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

---Atomics, by what each makes of the old value and its operand.
local UPDATES = {
  add = function(old, x)
    return old + x
  end,
  sub = function(old, x)
    return old - x
  end,
  xchg = function(_, x)
    return x
  end,
  min = function(old, x)
    return q.minimum(old, x)
  end,
  max = function(old, x)
    return q.maximum(old, x)
  end,
  ["and"] = function(old, x)
    return old & x
  end,
  ["or"] = function(old, x)
    return old | x
  end,
  xor = function(old, x)
    return old ~ x
  end,
}

---@param T foible.Type
---@param update function
---@return function
local function atomically(T, update)
  local Pointer = q.ptr(T)
  return function(p, x)
    local cell = q.bitcast(Pointer, p)
    while true do
      local old = q.atomic_load(cell)
      if q.atomic_cas(cell, old, update(old, T(x))) == old then
        return q.typeof(x)(old)
      end
    end
  end
end

-- AIR's take an ordering, a scope and whether they are volatile.
local Cell = q.ptr(q.u32)
for operation, update in pairs(UPDATES) do
  for sign, T in pairs(operation == "xchg" and { [""] = q.u32 } or { [".s"] = q.i32, [".u"] = q.u32 }) do
    local modify = atomically(T, update)
    metal["air.atomic.*." .. operation .. sign .. ".i32"] = function(p, x, _, _, _)
      return modify(p, x)
    end
  end
end
metal["air.atomic.*.load.i32"] = function(p, _, _, _)
  return q.atomic_load(q.bitcast(Cell, p))
end
metal["air.atomic.*.store.i32"] = function(p, x, _, _, _)
  q.atomic_store(q.bitcast(Cell, p), x)
end
metal["air.atomic.*.cmpxchg.weak.i32"] = function(p, expected, desired, _, _, _, _)
  local slot = q.bitcast(Cell, expected)
  slot[0] = q.atomic_cas(q.bitcast(Cell, p), slot[0], desired)
  return slot[0]
end

for _, bits in ipairs({ 8, 16, 32, 64 }) do
  for name, intrinsic in pairs({
    ["min.s"] = "smin",
    ["max.s"] = "smax",
    ["min.u"] = "umin",
    ["max.u"] = "umax",
    popcount = "ctpop",
    reverse_bits = "bitreverse",
  }) do
    metal["air." .. name .. ".i" .. bits] = q.intrinsic("llvm." .. intrinsic)
  end
end
metal["air.clz.i*"] = function(x, _)
  return q.typeof(x)(q.clz(x))
end
metal["air.ctz.i*"] = function(x, _)
  return q.typeof(x)(q.ctz(x))
end

-- OpenCL 1's.
for letter, T in pairs({ i = q.i32, j = q.u32, l = q.i64, m = q.u64 }) do
  local Pointer = q.ptr(T)
  local function define(operation, operands, body)
    for _, name in ipairs({ "atomic_" .. operation, "atom_" .. operation }) do
      spirv["_Z" .. #name .. name .. "PU3AS*V" .. letter:rep(1 + operands)] = body
    end
  end
  for operation, update in pairs(UPDATES) do
    define(operation, 1, atomically(T, update))
  end
  local Word = T.bits == 32 and q.u32 or q.u64
  for operation, step in pairs({ inc = 1, dec = -1 }) do
    define(operation, 0, function(p)
      return Word(q.atomic_add(q.bitcast(Pointer, p), step < 0 and ~T(0) or T(1)))
    end)
  end
  define("cmpxchg", 2, function(p, expected, desired)
    return Word(q.atomic_cas(q.bitcast(Pointer, p), T(expected), T(desired)))
  end)
end

local MATHS = {
  "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor log log10 log1p log2"
    .. " lgamma logb rint round sin sinh sqrt tan tanh tgamma trunc",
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

-- The fast functions. The CPU's results are closer than a device's.

local function reciprocal_root(x)
  return 1 / q.sqrt(x)
end

local function divide(x, y)
  return x / y
end

---AMD's sine and cosine take their angle in turns.
---@param name string
---@return function
local function of_turns(name)
  local of_radians = q.intrinsic(name, q.fn({ q.f32 }, q.f32))
  return function(x)
    return of_radians(x * (2 * math.pi))
  end
end

-- No manual bounds these, so they have no models.
amdgpu["llvm.amdgcn.sin.f32"], amdgpu["llvm.amdgcn.cos.f32"] = of_turns("llvm.sin"), of_turns("llvm.cos")
cuda["llvm.nvvm.rsqrt.approx.d"] = reciprocal_root
metal["air.fast_sqrt.f32"] = "sqrtf"
for _, name in ipairs({ "sin", "cos", "exp2", "log2", "sqrt", "rsqrt" }) do
  spirv["_Z" .. #name + 7 .. "native_" .. name .. "f"] = name == "rsqrt" and reciprocal_root or name .. "f"
end
spirv._Z13native_divideff = divide

-- OCML sets the direction of rounding around one operation, by the same two bits for any type.
local set_direction = q.intrinsic("llvm.set.rounding", q.fn({ q.u32 }))
amdgpu["llvm.amdgcn.s.setreg"] = function(_, mode)
  set_direction(mode + 1 & 3) -- AMD counts nearest, up, down and zero from 0, and LLVM from 1
end

return { cuda = cuda, amdgpu = amdgpu, metal = metal, spirv = spirv }
