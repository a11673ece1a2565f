-- LLVM's own intrinsics that OCML is written with, as LLVM 22 compiles them for AMD's processors from gfx900 on, with
-- subnormals kept.
local amd = require("quirks.models.amd")
local q = require("foible")
require("quirks.models.amd_floats")

local f32 = q.f32
local PROCESSORS = { "gfx9*", "gfx1*" }

---@type fun(name: string, sig: foible.Signature, means: function)
local lowers = q.macro("lowers", function(name, sig, means)
  local source = "the assembly that LLVM 22 writes for it"
  q.model(
    q.intrinsic("llvm." .. name, sig),
    { source = source, when = amd.when, processors = PROCESSORS, means = means }
  )
end)

for _, T in ipairs(q.floats) do
  lowers("fmuladd", q.fn({ T, T, T }, T), function(a, b, c)
    return q.fma(a, b, c)
  end)
end

-- LLVM leaves the exponent of an infinity open, and the instruction does not.
for _, T in ipairs({ f32, q.f64 }) do
  local mantissa = q.intrinsic("llvm.amdgcn.frexp.mant", q.fn({ T }, T))
  local exponent = q.intrinsic("llvm.amdgcn.frexp.exp", q.fn({ T }, q.i32))
  lowers("frexp", q.fn({ T }, T, q.i32), function(x)
    return mantissa(x), exponent(x)
  end)
end

for _, row in ipairs(require("quirks.backends.amd_maths")) do
  lowers(row.name, q.fn({ row.type }, row.type), row.body)
end
