-- The `foible` module: the core's primitives, and the macros and helpers that are written over them.
-- lua/meta/foible.lua documents it.

---@type table
local q = require("foible.core")

q.signed = { q.i8, q.i16, q.i32, q.i64, q.i128 }
q.unsigned = { q.u8, q.u16, q.u32, q.u64, q.u128 }
q.floats = { q.f16, q.f32, q.f64 }

---A copy of a definition with one more field.
---@type fun(def: foible.Definition, field: string): foible.Definition
local with = q.with
q.with = nil

q.override = q.macro("override", function(name, def)
  return q.overlay(name, with(def, "consistent"))
end)

q.device_function = q.macro("device_function", function(name, def)
  return q.overlay(name, with(def, "device_only"))
end)

---@param dimension integer
---@return foible.Value
local function global_id(dimension)
  return q.u64(q.group_id(dimension)) * q.u64(q.group_size(dimension)) + q.u64(q.local_id(dimension))
end

---@param dimension integer
---@return foible.Value
local function global_size(dimension)
  return q.u64(q.group_count(dimension)) * q.u64(q.group_size(dimension))
end

---@return foible.Value
function q.thread_index()
  return (global_id(2) * global_size(1) + global_id(1)) * global_size(0) + global_id(0)
end

return q
