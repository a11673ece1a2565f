-- The layout that Metal.jl reads: the type and the reason are copied into it. Positions count from 1, as Julia's do.
-- It has room for a stack trace, which stays empty.
local q = require("foible")

local NAME, REASON = 64, 192
local position = q.array(q.u32, 3)
local frame = q.struct({ { "func", q.array(q.u8, 128) }, { "file", q.array(q.u8, 128) }, { "line", q.i32 } })

---Copies text with its NUL. The core has already cut it to the room that `read` shows.
---@param to any
---@param from any
local function copy(to, from)
  local i = q.u32(0)
  repeat
    local byte = from[i]
    to[i] = byte
    i = i + 1
  until byte == 0
end

q.protocol("mailbox", {
  layout = q.struct({
    { "status", q.i32 },
    { "lock", q.i32 },
    { "thread", position },
    { "threadgroup", position },
    { "name", q.array(q.u8, NAME) },
    { "reason", q.array(q.u8, REASON) },
    { "frame_count", q.i32 },
    { "frames", q.array(frame, 16) },
  }),
  read = {
    thrown = "status",
    type = "name",
    reason = "reason",
    local_x = { field = "thread[0]", from = 1 },
    local_y = { field = "thread[1]", from = 1 },
    local_z = { field = "thread[2]", from = 1 },
    group_x = { field = "threadgroup[0]", from = 1 },
    group_y = { field = "threadgroup[1]", from = 1 },
    group_z = { field = "threadgroup[2]", from = 1 },
  },
  report = function(box, _, _, type, reason)
    if q.atomic_exchange(q.address(box.lock), 1, "relaxed") ~= 0 then
      return
    end
    box.thread[0], box.threadgroup[0] = q.local_id(0) + 1, q.group_id(0) + 1
    box.thread[1], box.threadgroup[1] = q.local_id(1) + 1, q.group_id(1) + 1
    box.thread[2], box.threadgroup[2] = q.local_id(2) + 1, q.group_id(2) + 1
    copy(q.address(box.name[0]), type)
    copy(q.address(box.reason[0]), reason)
    -- The host reads it once the kernel has ended. A release would take a fence, which Metal has only from 3.2 on.
    q.atomic_store(q.address(box.status), 1, "relaxed")
  end,
})
