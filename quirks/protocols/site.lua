-- Foible's own protocol. The first thread to throw stores one word: the number of the throw site in bits 63 to 40, and
-- its own linear index below them. The manifest says what each number stands for, so no string is on the device.
local q = require("foible")

local THREAD_BITS = 40
local THREAD_MASK = (1 << THREAD_BITS) - 1
local Halves = q.ptr(q.u32, "global")

q.protocol("site", {
  layout = q.u64,
  read = { site = { shift = THREAD_BITS }, thread = { bits = THREAD_BITS } },
  report = function(mailbox, site, _, _, _)
    q.atomic_cas(mailbox, 0, q.u64(site) << THREAD_BITS | q.thread_index() & THREAD_MASK, "relaxed")
  end,
  -- The high half is never 0, so the thread that fills it owns the low one.
  narrow_report = function(mailbox, site, _, _, _)
    local halves, word = q.bitcast(Halves, mailbox), q.u64(site) << THREAD_BITS | q.thread_index() & THREAD_MASK
    if q.atomic_cas(q.address(halves[1]), 0, q.u32(word >> 32), "relaxed") == 0 then
      q.atomic_store(halves, q.u32(word), "relaxed")
    end
  end,
})
