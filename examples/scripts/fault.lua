local q = require("foible")

-- A replacement that a back end has shipped as identical to the host's.
q.override("div", {
  sig = q.fn({ q.f32, q.f32 }, q.f32),
  when = { backend = "oneapi" },
  host = function(x, y)
    return q.f32(q.trunc(q.f64(x) / q.f64(y)))
  end,
  device = function(x, y)
    return q.trunc(x / y)
  end,
})
