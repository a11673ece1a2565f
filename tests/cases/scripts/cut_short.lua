-- An error ends the script. The mistakes before it are reported, but not the names that it never came to define.
local q = require("foible")
local later

q.overlay("f", {
  sig = q.fn({ q.i32 }, q.i32),
  device = function(x)
    if later(x) then
      q.throw("BoundError", "outside") -- expect: error[unknown-exception]
    end
    return x / 2 -- expect: error[type] `/` does not take i32
  end,
})

q.overlay("g", {
  sig = q.fn({ q.i32 }, q.bool),
  device = function(x)
    return later(x)
  end,
})

assert(q.definitions.needed, "stop") -- expect: error[script] stop

function later(x)
  return x < 0
end
