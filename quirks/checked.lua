-- Arithmetic that throws where its result does not fit.
local q = require("foible")

for _, T in ipairs(q.signed) do
  q.override("checked_abs", {
    sig = q.fn({ T }, T),
    host = function(x)
      if x == T.min then
        q.throw("OverflowError", "abs overflows")
      end
      return x < 0 and -x or x
    end,
    device = function(x)
      local r = q.abs(x)
      if r < 0 then
        q.throw("OverflowError", "abs overflows")
      end
      return r
    end,
  })
end
