-- The operations on bfloats that LLVM computes in f32 for a device that has the type, and so rounds twice.
local arithmetic = require("quirks.soft.arithmetic")
local conversions = require("quirks.soft.conversions")
local q = require("foible")

local bf16 = q.bf16

q.override("bfloat_fma", {
  instruction = "llvm.fma",
  sig = q.fn({ bf16, bf16, bf16 }, bf16),
  when = { backend = "amdgpu" },
  device = arithmetic.fma,
})

for _, N in ipairs({ q.i32, q.u32, q.i64, q.u64, q.i128, q.u128 }) do
  q.override("bfloat_from", {
    instruction = N.signed and "sitofp" or "uitofp",
    sig = q.fn({ N }, bf16),
    when = { backend = { "amdgpu", "cuda" } },
    device = function(n)
      return conversions.from_integer(bf16, n)
    end,
  })
end

-- This machine has the wide floats, but its runtime may have no conversion from them.
for _, Wide in ipairs({ q.f80, q.f128 }) do
  q.override("bfloat_from", {
    instruction = "fptrunc",
    sig = q.fn({ Wide }, bf16),
    when = { backend = "host" },
    device = function(x)
      return conversions.from_float(bf16, x)
    end,
  })
end
