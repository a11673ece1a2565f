-- A new back end: an array of small cores with this machine's instructions, but neither f64 nor i128.
local q = require("foible")

-- Its own protocol counts the threads that threw, and keeps the code and the thread of the first.
q.protocol("tally", {
  layout = q.struct({ { "count", q.u32 }, { "code", q.u32 }, { "thread", q.u64 } }),
  codes = { BoundsError = 2, OverflowError = 3, DivideError = 4 },
  unknown = 1,
  report = function(mailbox, _, code, _, _)
    if q.atomic_add(q.address(mailbox.count), 1) == 0 then
      mailbox.code, mailbox.thread = code, q.thread_index()
    end
  end,
})

-- Extending `grid` brings the quirks for devices without a C runtime, and `lacks` those for the missing types.
q.backend("tile", {
  extends = "grid",
  triple = "native",
  formats = { "o" },
  lacks = { "f64", "i128" },
  protocol = "tally",
  provides = { "tile_*" }, -- its runtime
  local_id = q.extern("tile_core"),
  group_id = q.extern("tile_group"),
  group_size = q.extern("tile_cores"),
  group_count = q.extern("tile_groups"),
  barrier = q.extern("tile_sync"),
  stop = "return",
})
