-- Methods of tuples, complex numbers, characters and truth values.
local q = require("foible")
local complex = q.struct({ { "re", q.f32 }, { "im", q.f32 } })
q.override("conj", {
  sig = q.fn({ complex }, complex),
  julia = "Base.conj(z::ComplexF32)::ComplexF32",
  host = function(z)
    return complex({ re = z.re, im = -z.im })
  end,
  device = function(z)
    return complex({ re = z.re, im = q.bitcast(q.f32, q.bitcast(q.u32, z.im) ~ 0x80000000) })
  end,
})
local pair = q.struct({ { "a", q.i32 }, { "b", q.bool } })
q.override("first", {
  sig = q.fn({ pair }, q.i32),
  julia = "Base.first(t::Tuple{Int32,Bool})",
  host = function(t)
    return t.a
  end,
  device = function(t)
    return t.a + 0
  end,
})
q.override("isascii", {
  sig = q.fn({ q.u32 }, q.bool),
  julia = "Base.isascii(c::Char)",
  host = function(c)
    return c >> 31 == 0 and c << 8 == 0
  end,
  device = function(c)
    return c & 0x80ffffff == 0
  end,
})
q.override("not", {
  sig = q.fn({ q.bool }, q.bool),
  julia = "Base.iszero(b::Bool)",
  host = function(b)
    return not b
  end,
  device = function(b)
    return b == false
  end,
})
