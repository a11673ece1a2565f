-- C's allocation functions. Few kernels look for a null result, so one that finds no room throws.
local blocks = require("quirks.heap.blocks")
local q = require("foible")

local u64, Bytes = q.u64, q.ptr(q.u8)
local replace = blocks.replace
local ENOMEM, EINVAL = 12, 22

q.exception("OutOfMemoryError", { like = "ErrorException" })

---@param block any
---@return any
local function or_throw(block)
  if blocks.is_null(block) then
    q.throw("OutOfMemoryError", "the heap is exhausted; --heap sets its size")
  end
  return block
end

---@param size any
---@return any
local function malloc(size)
  return or_throw(blocks.allocate(size, blocks.ALIGNMENT))
end

replace("libc_malloc", "malloc", q.fn({ u64 }, Bytes), malloc)

replace("libc_free", "free", q.fn({ Bytes }), function(block)
  blocks.release(block)
end)

replace("libc_calloc", "calloc", q.fn({ u64, u64 }, Bytes), function(count, each)
  local size, overflowed = q.mul_overflow(count, each)
  return blocks.zeroed(malloc(overflowed and u64.max or size), size)
end)

replace("libc_realloc", "realloc", q.fn({ Bytes, u64 }, Bytes), function(block, size)
  if blocks.is_null(block) then
    return malloc(size)
  elseif size == 0 then -- as glibc has it
    blocks.release(block)
    return blocks.null()
  end
  return or_throw(blocks.reallocate(block, size))
end)

replace("libc_aligned_alloc", "aligned_alloc memalign", q.fn({ u64, u64 }, Bytes), function(alignment, size)
  return q.popcount(alignment) == 1 and or_throw(blocks.allocate(size, alignment)) or blocks.null()
end)

replace("libc_posix_memalign", "posix_memalign", q.fn({ q.ptr(Bytes), u64, u64 }, q.i32), function(out, alignment, size)
  if q.popcount(alignment) ~= 1 or alignment < Bytes.size then
    return EINVAL
  end
  local block = blocks.allocate(size, alignment)
  if blocks.is_null(block) then
    return ENOMEM
  end
  out[0] = block
  return 0
end)
