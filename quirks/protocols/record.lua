-- The layout that CUDA.jl reads: a record that points at the type and the reason. Positions count from 1.
local q = require("foible")

local position = q.array(q.u32, 3)

q.protocol("record", {
  layout = q.struct({
    { "status", q.i32 },
    { "lock", q.i32 }, -- 0 free, 1 being written, 2 written
    { "thread", position },
    { "block", position },
    { "type", q.cstring },
    { "reason", q.cstring },
  }),
  read = {
    thrown = "status",
    type = "type",
    reason = "reason",
    local_x = { field = "thread[0]", from = 1 },
    local_y = { field = "thread[1]", from = 1 },
    local_z = { field = "thread[2]", from = 1 },
    group_x = { field = "block[0]", from = 1 },
    group_y = { field = "block[1]", from = 1 },
    group_z = { field = "block[2]", from = 1 },
  },
  report = function(record, _, _, type, reason)
    if q.atomic_cas(q.address(record.lock), 0, 1, "relaxed") ~= 0 then
      return
    end
    record.thread[0], record.block[0] = q.local_id(0) + 1, q.group_id(0) + 1
    record.thread[1], record.block[1] = q.local_id(1) + 1, q.group_id(1) + 1
    record.thread[2], record.block[2] = q.local_id(2) + 1, q.group_id(2) + 1
    record.type, record.reason = type, reason
    q.atomic_store(q.address(record.lock), 2, "relaxed")
    -- Last, so that a host that polls it never sees half a record.
    q.atomic_store(q.address(record.status), 1, "release")
  end,
})
