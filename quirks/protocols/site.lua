-- Foible's own protocol. The first thread to throw stores one word: the number of the throw site in bits 63 to 40, and
-- its own linear index below them. The manifest says what each number stands for, so no string is on the device.
local q = require("foible")

local THREAD_BITS = 40
local THREAD_MASK = (1 << THREAD_BITS) - 1

q.protocol("site", {
  layout = q.u64,
  read = { site = { shift = THREAD_BITS }, thread = { bits = THREAD_BITS } },
  report = function(mailbox, site, _, _, _)
    q.atomic_cas(mailbox, 0, q.u64(site) << THREAD_BITS | q.thread_index() & THREAD_MASK, "relaxed")
  end,
})
