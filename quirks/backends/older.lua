-- The `substitutes` of cuda and amdgpu: what earlier versions of LLVM, and libNVVM, have in place of an intrinsic.
local q = require("foible")

local f32, f64, i32, u32 = q.f32, q.f64, q.i32, q.u32
local NVVM = 14 -- it counts as earlier than all versions of LLVM

local function round(x)
  local whole = q.trunc(x)
  return q.abs(x - whole) >= 0.5 and whole + q.copysign(q.typeof(x)(1), x) or whole
end

---@type foible.Substitutes[]
local cuda = {
  {
    before = 22,
    ["llvm.nvvm.ex2.approx.f32"] = "llvm.nvvm.ex2.approx.f",
    ["llvm.nvvm.ex2.approx.ftz.f32"] = "llvm.nvvm.ex2.approx.ftz.f",
  },
  {
    before = 21,
    ["llvm.nvvm.barrier.cta.sync.aligned.all"] = "llvm.nvvm.bar.sync",
    ["llvm.nvvm.barrier.cta.sync.aligned.count"] = "llvm.nvvm.barrier",
    ["llvm.nvvm.barrier.cta.sync.all"] = "llvm.nvvm.barrier.sync",
    ["llvm.nvvm.barrier.cta.sync.count"] = "llvm.nvvm.barrier.sync.cnt",
    ["llvm.nvvm.fabs.f32"] = "llvm.nvvm.fabs.f",
    ["llvm.nvvm.fabs.ftz.f32"] = "llvm.nvvm.fabs.ftz.f",
    ["llvm.nvvm.fabs.f64"] = "llvm.nvvm.fabs.d",
  },
  { before = 18, ["llvm.nvvm.exit"] = q.asm("exit;", "", q.fn({})) },
}

-- Until LLVM 22, these took integers, and only the first barrier.
---@type foible.Substitutes
local reductions = { before = 22 }
for name, is_count in pairs({ ["and"] = false, ["or"] = false, popc = true }) do
  local reduce = q.extern("foible.as.llvm.nvvm.barrier0." .. name, q.fn({ u32 }, u32))
  reductions["llvm.nvvm.barrier.cta.red." .. name .. ".aligned.all"] = is_count
      and function(_, vote)
        return reduce(vote and 1 or 0)
      end
    or function(_, vote)
      return reduce(vote and 1 or 0) ~= 0
    end
end
cuda[#cuda + 1] = reductions

---@type foible.Substitutes
local of_nvvm = { before = NVVM }
for suffix, letter in pairs({ f32 = "f", f64 = "d" }) do
  for intrinsic, name in pairs({
    floor = "floor",
    ceil = "ceil",
    trunc = "trunc",
    rint = "round",
    minnum = "fmin",
    maxnum = "fmax",
  }) do
    of_nvvm["llvm." .. intrinsic .. "." .. suffix] = "llvm.nvvm." .. name .. "." .. letter
  end
end
of_nvvm["llvm.round.f*"] = round
for _, name in ipairs({ "floor", "ceil", "trunc", "rint", "sqrt" }) do
  local single = q.intrinsic("llvm." .. name, q.fn({ f32 }, f32))
  of_nvvm["llvm." .. name .. ".f16"] = function(x)
    return q.f16(single(f32(x)))
  end
end
cuda[#cuda + 1] = of_nvvm

-- Until LLVM 17, these were the bare instructions, and so the instructions had no intrinsics of their own.
---@type foible.Substitutes
local bare = { before = 17 }
for _, row in ipairs(require("quirks.backends.amd_maths")) do
  bare["llvm." .. row.name .. "." .. row.type.name] = row.body
end
---@type foible.Substitutes[]
local amdgpu = { bare, { before = 18, ["llvm.exp10.f32"] = bare["llvm.exp10.f32"] } }
for _, T in ipairs(q.floats) do
  local suffix = "." .. T.name
  bare["llvm.amdgcn.exp2" .. suffix], bare["llvm.amdgcn.log" .. suffix] = "llvm.exp2" .. suffix, "llvm.log2" .. suffix
  amdgpu[2]["llvm.ldexp" .. suffix .. ".i32"] = "llvm.amdgcn.ldexp" .. suffix
end

local fma = q.fma
local root = q.intrinsic("llvm.amdgcn.sqrt", q.fn({ f32 }, f32))
local reciprocal_root = q.intrinsic("llvm.amdgcn.rsq", q.fn({ f64 }, f64))

-- Until LLVM 18, a square root was not correctly rounded. The instruction is within one float of it.
amdgpu[2]["llvm.sqrt.f32"] = function(x)
  local is_small = x < 2 ^ -96
  local y = is_small and x * 2 ^ 32 or x
  local near = root(y)
  local below, above = q.bitcast(f32, q.bitcast(i32, near) - 1), q.bitcast(f32, q.bitcast(i32, near) + 1)
  local best = fma(-above, near, y) > 0 and above or (fma(-below, near, y) <= 0 and below or near)
  return (y == 0 or y == f32.inf) and y or (is_small and best * 2 ^ -16 or best)
end

-- One step of Goldschmidt's for the root and half its reciprocal, and then two of Newton's.
amdgpu[2]["llvm.sqrt.f64"] = function(x)
  local is_small = x < 2 ^ -767
  local y = is_small and x * 2 ^ 256 or x
  local estimate = reciprocal_root(y)
  local near, half = y * estimate, estimate * 0.5
  local off = fma(-half, near, 0.5)
  near, half = fma(near, off, near), fma(half, off, half)
  near = fma(fma(-near, near, y), half, near)
  near = fma(fma(-near, near, y), half, near)
  return (y == 0 or y == f64.inf) and y or (is_small and near * 2 ^ -128 or near)
end

-- These came to take any type with LLVM 19, by when `round` kept the sign of a zero.
---@type foible.Substitutes
local lanes = { before = 19, ["llvm.round.f*"] = round }
for _, name in ipairs({ "readfirstlane", "readlane", "writelane", "permlane16", "permlanex16", "permlane64" }) do
  lanes["llvm.amdgcn." .. name .. ".i32"] = "llvm.amdgcn." .. name
end
amdgpu[#amdgpu + 1] = lanes

return { cuda = cuda, amdgpu = amdgpu }
