-- Check this file with `foible check quirks.lua`, or explore it with `foible shell quirks.lua`.
local q = require("foible")

-- A quirk replaces a host function on devices. `q.override` claims that both give the same result for every input,
-- and that the device throws wherever the host does. Foible proves that, or shows an input where it is false.
-- The top level is ordinary Lua, so this loop defines one for each type.
for _, T in ipairs({ q.u32, q.u64 }) do
  q.override("midpoint", {
    sig = q.fn({ T, T }, T),
    -- These two functions are not run by Lua: Foible compiles them, at the types of `sig`.
    host = function(low, high)
      if low > high then
        q.throw("ArgumentError", "the range is empty")
      end
      return T((q.u128(low) + q.u128(high)) >> 1)
    end,
    -- Many devices have no 128-bit integers.
    device = function(low, high)
      if low > high then
        q.throw("ArgumentError", "the range is empty")
      end
      return low + ((high - low) >> 1)
    end,
  })
end
