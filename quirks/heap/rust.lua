-- Rust's global allocator. It gives null where there is no room, and `alloc` then panics or gives an Err, as asked.
local blocks = require("quirks.heap.blocks")
local q = require("foible")

local u64, Bytes = q.u64, q.ptr(q.u8)

---@type fun(name: string, sig: foible.Signature, device: function)
local replace = q.macro("replace", function(name, sig, device)
  blocks.replace("rust_" .. name:gsub("%*", ""), "*__rust_" .. name, sig, device)
end)

replace("alloc", q.fn({ u64, u64 }, Bytes), function(size, alignment)
  return blocks.allocate(size, alignment)
end)

replace("alloc_zeroed", q.fn({ u64, u64 }, Bytes), function(size, alignment)
  return blocks.zeroed(blocks.allocate(size, alignment), size)
end)

replace("realloc", q.fn({ Bytes, u64, u64, u64 }, Bytes), function(block, old_size, alignment, size)
  return blocks.resize(block, old_size, size, alignment)
end)

replace("dealloc", q.fn({ Bytes, u64, u64 }), function(block, _, _)
  blocks.release(block)
end)

-- Rust calls it so that a program without an allocator fails to link.
replace("no_alloc_shim_is_unstable*", q.fn({}), function() end)
