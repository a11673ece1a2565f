-- Blocks of any size and alignment, which each language's functions are written with. They come from the device's own
-- heap where it has one.
local arena = require("quirks.heap.arena")
local q = require("foible")

local u32, u64 = q.u32, q.u64
local Bytes = q.ptr(q.u8)

---It lies just before a block. `lead` is how far the block is into what was taken, and `slack` how much more that is.
local Header = q.struct({ { "size", u64 }, { "lead", u32 }, { "slack", u32 } })

local blocks = { ALIGNMENT = Header.size }

blocks.move = q.intrinsic("llvm.memmove", q.fn({ Bytes, Bytes, u64 }))
blocks.fill = q.intrinsic("llvm.memset", q.fn({ Bytes, q.u8, u64 }))

-- The device stage gives a heap only to a module in which a call of this is left.
local allocates = q.extern("foible_input_allocates", q.fn({}))

local malloc, free = q.extern("malloc", q.fn({ u64 }, Bytes)), q.extern("free", q.fn({ Bytes }))
local aligned_alloc = q.extern("aligned_alloc", q.fn({ u64, u64 }, Bytes))
local realloc = q.extern("realloc", q.fn({ Bytes, u64 }, Bytes))

---@return any
function blocks.null()
  return q.bitcast(Bytes, u64(0))
end

---@param pointer any
---@return any
function blocks.is_null(pointer)
  return q.bitcast(u64, pointer) == 0
end

---@param block any
---@return any
local function header_of(block)
  return q.bitcast(q.ptr(Header), q.address(block[q.i64(-Header.size)]))
end

---@param take function|foible.Outside
---@return function
local function allocator(take)
  return function(size, alignment)
    allocates()
    if size >> 48 ~= 0 or alignment >> 31 ~= 0 then
      return blocks.null()
    end
    local slack = q.maximum(alignment, Header.size)
    local taken = take(size + slack)
    if blocks.is_null(taken) then
      return taken
    end
    local lead = slack - (q.bitcast(u64, taken) & slack - 1)
    local block = q.address(taken[lead])
    header_of(block)[0] = Header(size, u32(lead), u32(slack))
    return block
  end
end

---A virtual destructor brings a call of `delete` even to a module that never allocates, and there this is nothing.
---@param owns function
---@param give function
---@return function
local function releaser(owns, give)
  return function(block)
    if arena.size() ~= 0 and not blocks.is_null(block) and owns(block) then
      local header = header_of(block)[0]
      give(q.address(block[-q.i64(header.lead)]), header.size + u64(header.slack))
    end
  end
end

---Gives null if there is no room. The alignment is a power of two.
blocks.allocate = q.device_function("heap_allocate", {
  sig = q.fn({ u64, u64 }, Bytes),
  device = {
    default = allocator(arena.take),
    cuda = allocator(malloc),
    -- With no header, so that the rest of the process can free it.
    host = function(size, alignment)
      return alignment <= Header.size and malloc(q.maximum(size, 1)) or aligned_alloc(alignment, q.maximum(size, 1))
    end,
  },
})

blocks.release = q.device_function("heap_release", {
  sig = q.fn({ Bytes }),
  device = {
    default = releaser(arena.owns, arena.give),
    cuda = releaser(function(_)
      return true
    end, function(taken, _)
      free(taken)
    end),
    host = free,
  },
})

---Gives null, and keeps the old block, if there is no room.
---@param block any
---@param old_size any
---@param size any
---@param alignment any
---@return any
function blocks.resize(block, old_size, size, alignment)
  local moved = blocks.allocate(size, alignment)
  if not blocks.is_null(moved) then
    blocks.move(moved, block, q.minimum(old_size, size))
    blocks.release(block)
  end
  return moved
end

---The same for a block whose size the caller does not know.
blocks.reallocate = q.device_function("heap_reallocate", {
  sig = q.fn({ Bytes, u64 }, Bytes),
  device = {
    default = function(block, size)
      return blocks.resize(block, header_of(block).size, size, u64(Header.size))
    end,
    host = realloc,
  },
})

---@param block any
---@param size any
---@return any
function blocks.zeroed(block, size)
  if not blocks.is_null(block) then
    blocks.fill(block, 0, size)
  end
  return block
end

---Replaces a function that the module only declares. The second symbol keeps `lower` from using the runtime's own name.
---@type fun(name: string, symbols: string, sig: foible.Signature, device: function)
blocks.replace = q.macro("replace", function(name, symbols, sig, device)
  local list = { name }
  for symbol in symbols:gmatch("%S+") do
    table.insert(list, #list, symbol)
  end
  q.overlay(name, { symbol = list, sig = sig, fallback = true, device = device })
end)

return blocks
