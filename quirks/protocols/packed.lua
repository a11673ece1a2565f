-- The layout that AMDGPU.jl reads: one word, with the work-group counted from 1 and a code for the type.
local q = require("foible")

local Halves = q.ptr(q.u32, "global")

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
  -- The low half has the code and is never 0, so the thread that fills it owns the high one.
  narrow_report = function(word, _, code, _, _)
    local halves = q.bitcast(Halves, word)
    if q.atomic_cas(halves, 0, q.u32(group(2)) << 16 | code, "relaxed") == 0 then
      q.atomic_store(q.address(halves[1]), q.u32(group(0) << 16 | group(1)), "relaxed")
    end
  end,
})
