-- The `foible` module: the core's primitives, and the macros and helpers that are written over them.

---@class foible
local q = require("foible.core")

---The signed integer types, narrowest first.
---@type foible.Type[]
q.signed = { q.i8, q.i16, q.i32, q.i64, q.i128 }

---The unsigned integer types, narrowest first.
---@type foible.Type[]
q.unsigned = { q.u8, q.u16, q.u32, q.u64, q.u128 }

---The float types, narrowest first.
---@type foible.Type[]
q.floats = { q.f16, q.f32, q.f64 }

---A copy of a definition with one more field. What is no table is left for q.overlay to report.
---@param def foible.Definition
---@param field string
---@return foible.Definition
local function with(def, field)
  if type(def) ~= "table" then
    return def
  end
  local copy = { [field] = true }
  for key, value in next, def do
    copy[key] = value
  end
  return setmetatable(copy, { __index = def })
end

---An overlay that claims to be consistent with its `host`.
---@type fun(name: string, def: foible.Definition): foible.Quirk
q.override = q.macro("override", function(name, def)
  return q.overlay(name, with(def, "consistent"))
end)

---A function that exists on devices alone: its host side throws, and calls of it are never folded.
---@type fun(name: string, def: foible.Definition): foible.Quirk
q.device_function = q.macro("device_function", function(name, def)
  return q.overlay(name, with(def, "device_only"))
end)

---@param dimension integer
---@return any
local function global_id(dimension)
  return q.u64(q.group_id(dimension)) * q.u64(q.group_size(dimension)) + q.u64(q.local_id(dimension))
end

---@param dimension integer
---@return any
local function global_size(dimension)
  return q.u64(q.group_count(dimension)) * q.u64(q.group_size(dimension))
end

---In a body: the thread's index in the whole launch, as a u64 counted from 0, with x varying fastest.
---@return any
function q.thread_index()
  return (global_id(2) * global_size(1) + global_id(1)) * global_size(0) + global_id(0)
end

return q
