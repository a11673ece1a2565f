-- The division of calc.c's language.
local q = require("foible")

q.override("divide", {
  symbol = "divide",
  sig = q.fn({ q.i64, q.i64 }, q.i64),
  host = function(x, y)
    return x // y
  end,
  device = function(x, y)
    if y == 0 then
      q.throw("DivideError", "the divisor is zero")
    end
    return x // y
  end,
})
