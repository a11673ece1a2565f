-- The heap of a device that has none: zeroed bytes, in units of 16 with one bit for each. A thread claims units
-- by setting their bits, and takes that back if another had set any. So no thread ever waits for another, which lanes
-- in lockstep could not do, and 32-bit atomics are enough. Neighbouring free units need no joining.
local q = require("foible")

local u32, u64 = q.u32, q.u64
local Bytes = q.ptr(q.u8)

local arena = {}

local UNIT <const> = 16
local NOWHERE <const> = 0xffffffff
local SMALLEST_WINDOW <const> = 4096

-- The bytes begin with these words, of which the bitmap is the last. The first three count units.
local LIVE <const> = 0
local ROVER <const> = 1 -- where the next search starts
local REACH <const> = 2 -- how far the rover must be let go, because of holes that are too small
local BITMAP <const> = 4

-- The device stage answers these. The size is 0 in a module that never allocates.
local memory = q.extern("foible_input_heap", q.fn({}, q.ptr(u32, "global")))
arena.size = q.extern("foible_input_heap_size", q.fn({}, u64))

---@param index any
---@return any
local function word(index)
  return q.address(memory()[index])
end

---@return any
local function unit_count()
  return u32((arena.size() - 2 * UNIT) // (32 * UNIT + 4)) * 32
end

---@return any
local function first_unit()
  return q.bitcast(Bytes, word(BITMAP + (unit_count() // 32 + 3 & ~3)))
end

---The word of the bitmap for unit `at`, the bits in it of the units up to `to`, and the unit after those.
---@param at any
---@param to any
---@return any word, any mask, any next
local function span(at, to)
  local count = q.minimum(to - at, 32 - at % 32)
  return word(BITMAP + at // 32), (u32(1) << count) - 1 << at % 32, at + count
end

---@param from any
---@param to any
local function clear(from, to)
  while from < to do
    local bits, mask, after = span(from, to)
    q.atomic_and(bits, ~mask, "release", "device")
    from = after
  end
end

---@param from any
---@param to any
---@return any
local function claim(from, to)
  local at = from
  while at < to do
    local bits, mask, after = span(at, to)
    local taken = q.atomic_or(bits, mask, "acquire", "device") & mask
    if taken ~= 0 then
      q.atomic_and(bits, ~mask | taken, "relaxed", "device")
      clear(from, at)
      return false
    end
    at = after
  end
  return true
end

---Claims the first `count` free units from `start` on, and gives where they begin.
---@param start any
---@param count any
---@return any
local function search(start, count)
  local at = start -- those before it were free
  while start + count <= unit_count() do
    if at < start + count then
      local ahead = q.atomic_load(word(BITMAP + at // 32), "relaxed", "device") >> at % 32
      local free = q.minimum(q.ctz(ahead), 32 - at % 32)
      at = at + free
      if ahead ~= 0 and at < start + count then
        at = at + q.ctz(~(ahead >> free))
        start = at
      end
    elseif claim(start, start + count) then
      return start
    else
      start, at = start + 1, start + 1
    end
  end
  return NOWHERE
end

---Each thread gets a start of its own. The rover goes round a window that is at most half full, so a search is short
---however many blocks are live, and the far end of the heap stays whole.
---@param count any
---@param window any
---@return any
local function next_start(count, window)
  local start = q.atomic_add(word(ROVER), count, "relaxed", "device")
  if start >= window then
    start = start % window
    q.atomic_store(word(ROVER), start + count, "relaxed", "device")
  end
  return start
end

---@param count any
---@param live any with these
---@return any
local function place(count, live)
  local reach = q.atomic_load(word(REACH), "relaxed", "device")
  local window = q.minimum(q.maximum(q.maximum(2 * live, reach), SMALLEST_WINDOW), unit_count())
  -- A block that is large beside the others pays for a search from the beginning, which packs the heap best.
  local roves = count < live // 16
  local start = roves and next_start(count, window) or 0
  -- A search can miss units that another thread holds for a moment, so it is repeated.
  for _ = 1, 3 do
    local found = search(start, count)
    if found ~= NOWHERE then
      if roves and found ~= start then
        q.atomic_store(word(ROVER), found + count, "relaxed", "device")
      end
      if roves and found > window then
        q.atomic_max(word(REACH), 2 * found, "relaxed", "device")
      end
      return found
    end
    start = 0
  end
  return NOWHERE
end

---@param size any in bytes
---@return any
local function units_for(size)
  return u32((size + UNIT - 1) // UNIT)
end

---@param size any
---@return any block or null
function arena.take(size)
  local count, found = units_for(size), u32(NOWHERE)
  local live = q.atomic_load(word(LIVE), "relaxed", "device") + count
  if size <= arena.size() and live <= unit_count() then
    found = place(count, live)
  end
  if found == NOWHERE then
    return q.bitcast(Bytes, u64(0))
  end
  q.atomic_add(word(LIVE), count, "relaxed", "device")
  return q.address(first_unit()[u64(found) * UNIT])
end

---@param block any
---@return any
local function offset_of(block)
  return q.bitcast(u64, block) - q.bitcast(u64, first_unit())
end

---@param pointer any
---@return any
function arena.owns(pointer)
  return offset_of(pointer) <= u64(unit_count()) * UNIT
end

---@param block any
---@param size any
function arena.give(block, size)
  local from = u32(offset_of(block) // UNIT)
  q.atomic_sub(word(LIVE), units_for(size), "relaxed", "device")
  clear(from, from + units_for(size))
end

return arena
