-- Julia defines a literal, a zero and a shift by the very methods that these replace, so their bodies must avoid those.
local q = require("foible")

local function same(name, method, sig, body)
  q.override(name, { julia = method, sig = sig, host = body, device = body })
end

same("narrow", "Base.Int16", q.fn({ q.i64 }, q.i16), function(x)
  if q.i64(q.i16(x)) ~= x then
    q.throw("InexactError", "it does not fit")
  end
  return q.i16(x) // 1
end)

same("at_most", "Base.:<=", q.fn({ q.i64, q.i64 }, q.bool), function(x, y)
  return q.u64(q.ashr(x, 63)) == q.u64(q.ashr(y, 63)) and q.lshr(y - x, 63) == 0 or x < 0 and y > -1
end)
