-- flags: --limit code=16M
-- expect anywhere: error[limit] too much code
local q = require("foible")
local function wide(x, depth, path)
  if depth == 0 then
    return x
  end
  return wide(x, depth - 1, 2 * path) + wide(x, depth - 1, 2 * path + 1)
end
for i = 1, 1000 do
  q.overlay("f" .. i, {
    sig = q.fn({ q.i32 }, q.i32),
    device = function(x)
      return wide(x, 12, 1)
    end,
  })
end
