-- quirks.lua requires this, so an edit here rebuilds what that makes.
local q = require("foible")

return { q.u32, q.u64 }
