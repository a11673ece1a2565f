-- The macro for a runtime's functions that never return. Any throw is consistent with them. The type and the reason
-- given here stand where a call shows no better ones: `apply` reads those from the call's own constants.
local q = require("foible")

---`only` has the fields `noreturn` and `fallback` of a definition.
---@type fun(name: string, symbols: string[], kind: string, reason: string, only?: table<string, boolean>)
local throws = q.macro("throws", function(name, symbols, kind, reason, only)
  -- A list of several symbols keeps `lower` from giving the function a runtime's own name.
  table.insert(symbols, name)
  q.override(name, {
    symbol = symbols,
    noreturn = only and only.noreturn,
    fallback = only and only.fallback,
    host = q.always_throws,
    device = function()
      q.throw(kind, reason)
    end,
  })
end)

return throws
