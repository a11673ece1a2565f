local errors = require("errors")
local q = require("foible")

q.override("negate", {
  sig = q.fn({ q.i32 }, q.i32),
  host = function(x)
    if x == q.i32.min then
      errors.overflow()
    end
    return -x
  end,
  device = function(x)
    if x & -x < 0 then
      errors.overflow()
    end
    return -x
  end,
})
