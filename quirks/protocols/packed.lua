-- The layout that AMDGPU.jl reads: one word, with the work-group counted from 1 and a code for the type.
local q = require("foible")

---@param dimension integer
---@return any
local function group(dimension)
  return q.u64(q.u16(q.group_id(dimension) + 1))
end

q.protocol("packed", {
  layout = q.u64,
  unknown = 1,
  codes = {
    BoundsError = 2,
    DomainError = 3,
    OverflowError = 4,
    InexactError = 5,
    ArgumentError = 6,
    DivideError = 7,
    DimensionMismatch = 8,
  },
  read = {
    code = { bits = 8 },
    group_x = { shift = 48, bits = 16, from = 1 },
    group_y = { shift = 32, bits = 16, from = 1 },
    group_z = { shift = 16, bits = 16, from = 1 },
  },
  report = function(word, _, code, _, _)
    q.atomic_cas(word, 0, group(0) << 48 | group(1) << 32 | group(2) << 16 | q.u64(code), "relaxed")
  end,
})
