-- The quirks with several results, in a form that compare.c can call.
local complex = require("quirks.arithmetic.complex")
local parts = require("quirks.arithmetic.parts")
local q = require("foible")

for name, divide in pairs({ divide_u128 = parts.udivrem, divide_i128 = parts.sdivrem }) do
  q.overlay(name, {
    sig = q.fn({ q.ptr(q.u64), q.ptr(q.u64) }),
    symbol = name,
    device = function(x, out)
      out[0], out[1], out[2], out[3] = divide(x[0], x[1], x[2], x[3])
    end,
  })
end

for _, T in ipairs({ q.f32, q.f64 }) do
  q.overlay("complex_" .. T.name, {
    sig = q.fn({ q.ptr(T), q.ptr(T) }),
    symbol = "complex_" .. T.name,
    device = function(x, out)
      out[0], out[1] = complex.mul[T](x[0], x[1], x[2], x[3])
      out[2], out[3] = complex.div[T](x[0], x[1], x[2], x[3])
    end,
  })
end
