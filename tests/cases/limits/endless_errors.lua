-- flags: --limit code=16M
-- expect anywhere: error[limit] too much code
-- expect anywhere: error[script]
local q = require("foible")
for i = 1, math.maxinteger do
  local _ = q[("long"):rep(10000) .. i]
end
