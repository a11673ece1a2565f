-- C++'s `new` and `delete`, in each of their standard forms. In a mangled name `w` and `l` are for one object, and `a`
-- for an array.
local blocks = require("quirks.heap.blocks")
local q = require("foible")
require("quirks.runtimes.cxx")

local u64, Bytes = q.u64, q.ptr(q.u8)
local ALIGNED, NOTHROW = "St11align_val_t", "RKSt9nothrow_t"

---@type fun(name: string, suffix: string, params: foible.Type[], device: function)
local new = q.macro("new", function(name, suffix, params, device)
  blocks.replace("cxx_new" .. name, ("_Znwm%s _Znam%s"):format(suffix, suffix), q.fn(params, Bytes), device)
end)

---@type fun(name: string, suffix: string, params: foible.Type[], device: function)
local delete = q.macro("delete", function(name, suffix, params, device)
  blocks.replace("cxx_delete" .. name, ("_ZdlPv%s _ZdaPv%s"):format(suffix, suffix), q.fn(params), device)
end)

---@param size any
---@param alignment any
---@return any
local function allocate(size, alignment)
  local block = blocks.allocate(size, alignment)
  if blocks.is_null(block) then
    q.throw("std::bad_alloc", "the heap is exhausted; --heap sets its size")
  end
  return block
end

new("", "", { u64 }, function(size)
  return allocate(size, u64(blocks.ALIGNMENT))
end)
new("_aligned", ALIGNED, { u64, u64 }, allocate)
new("_nothrow", NOTHROW, { u64, Bytes }, function(size, _)
  return blocks.allocate(size, blocks.ALIGNMENT)
end)
new("_aligned_nothrow", ALIGNED .. NOTHROW, { u64, u64, Bytes }, function(size, alignment, _)
  return blocks.allocate(size, alignment)
end)

local function release_with_one(block, _)
  blocks.release(block)
end

local function release_with_two(block, _, _)
  blocks.release(block)
end

delete("", "", { Bytes }, function(block)
  blocks.release(block)
end)
delete("_sized", "m", { Bytes, u64 }, release_with_one)
delete("_aligned", ALIGNED, { Bytes, u64 }, release_with_one)
delete("_nothrow", NOTHROW, { Bytes, Bytes }, release_with_one)
delete("_sized_aligned", "m" .. ALIGNED, { Bytes, u64, u64 }, release_with_two)
delete("_aligned_nothrow", ALIGNED .. NOTHROW, { Bytes, u64, Bytes }, release_with_two)
