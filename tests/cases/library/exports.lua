-- The quirks with several results, and the helper behind ldexp, in a form that compare.c can call.
local complex = require("quirks.arithmetic.complex")
local float = require("quirks.arithmetic.float")
local parts = require("quirks.arithmetic.parts")
local q = require("foible")

q.overlay("divide_u128", {
  sig = q.fn({ q.ptr(q.u64), q.ptr(q.u64) }),
  symbol = "divide_u128",
  device = function(x, out)
    out[0], out[1], out[2], out[3] = parts.udivrem(x[0], x[1], x[2], x[3])
  end,
})

for _, T in ipairs({ q.f32, q.f64 }) do
  q.overlay("scaled", { sig = q.fn({ T, q.i32 }, T), device = float.scaled })
  q.overlay("complex_" .. T.name, {
    sig = q.fn({ q.ptr(T), q.ptr(T) }),
    symbol = "complex_" .. T.name,
    device = function(x, out)
      out[0], out[1] = complex.mul[T](x[0], x[1], x[2], x[3])
      out[2], out[3] = complex.div[T](x[0], x[1], x[2], x[3])
    end,
  })
end
