local q = require("foible")

for name, type in pairs({ out_of_bounds = "BoundsError", overflowed = "OverflowError" }) do
  q.override(name, {
    host = q.always_throws,
    device = function()
      q.throw(type, "a check failed")
    end,
  })
end

q.overlay(
  "bare_trap",
  { sig = q.fn({}), inline = "always", when = { backend = "cuda" }, device = q.intrinsic("llvm.trap") }
)
