-- flags: -b cuda
-- expect anywhere: error[limit] too many patterns
local q, symbols = require("foible"), {}
for i = 1, 20000 do
  symbols[i] = "*_" .. i
end
q.overlay("f", {
  symbol = symbols,
  device = function()
    q.throw("DomainError", "no")
  end,
})
