local q = require("foible")

q.overlay("calibrate", {
  sig = q.fn({ q.i32 }, q.i32),
  device = function(raw)
    return raw * 10 + 1
  end,
})
