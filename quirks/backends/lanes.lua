-- For `run --simulate`: how the lanes of a warp, a wave or a sub-group work together. Each lane brings a value to a
-- meeting, waits for the others, and then computes its result from what they all brought.
local q = require("foible")
local unsigned = require("quirks.arithmetic.bits").unsigned

local u32, u64 = q.u32, q.u64
local Meeting = q.struct({ { "present", u64 }, { "values", q.array(u64, 64) } })
---It takes the number of lanes, a mask of those to wait for, a number that tells operations apart, and the value.
local meet = q.extern("foible_simulated_meet", q.fn({ u32, u64, u32, u64 }, q.ptr(Meeting)))
---The same with whichever lanes run together. It takes their number, a 0 for the simulator to replace, and the value.
local converge = q.extern("foible_simulated_converge", q.fn({ u32, u32, u64 }, q.ptr(Meeting)))

---@return any
local function place_in_group()
  return (q.local_id(2) * q.group_size(1) + q.local_id(1)) * q.group_size(0) + q.local_id(0)
end

---@param value any
---@return any
local function packed(value)
  return u64(q.bitcast(unsigned[q.typeof(value).bits], value))
end

---@type fun(T: foible.Type, bits: any): any
local function unpacked(T, bits)
  return q.bitcast(T, unsigned[T.bits](bits))
end

---Combines, in order, the values of the lanes that are present and come before `limit`.
---@type fun(met: any, limit: any, start: any, combine: function): any
local function fold(met, limit, start, combine)
  local total = start
  for lane = u32(1), limit do
    if met.present >> (lane - 1) & 1 == 1 then
      total = combine(total, unpacked(q.typeof(start), met.values[lane - 1]))
    end
  end
  return total
end

local function sum(a, b)
  return a + b
end

local function lesser(a, b)
  return q.minnum(a, b)
end

local function greater(a, b)
  return q.maxnum(a, b)
end

---The lanes that brought `wanted`, and all that came.
---@type fun(met: any, wanted: any): any, any
local function lanes_with(met, wanted)
  local found = u64(0)
  for each = u32(0), 63 do
    found = found | (met.values[each] == wanted and u64(1) or 0) << each
  end
  return found & met.present, met.present
end

return {
  meet = meet,
  converge = converge,
  place_in_group = place_in_group,
  packed = packed,
  unpacked = unpacked,
  fold = fold,
  sum = sum,
  lesser = lesser,
  greater = greater,
  lanes_with = lanes_with,
}
