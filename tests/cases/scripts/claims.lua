-- flags: -b cuda
local q = require("foible")
local sig = q.fn({ q.i8 }, q.i8)

-- A definition that calls the one that it replaces does not call itself.
local function successor(x) return x + 1 end
local general = q.overlay("next", { sig = sig, device = successor })
q.override("next", { -- expect: proved
  sig = sig,
  when = { backend = "cuda" },
  host = successor,
  device = function(x) return x == 0 and 1 or general(x) end,
})

-- Two sides that always throw, whatever they do first.
local log = q.device_function("log_it", { sig = q.fn({ q.i8 }), device = function(_) end }) -- expect: unclaimed
q.override("logs_twice", { -- expect: proved
  sig = sig,
  host = q.always_throws,
  device = function(x) log(x) log(x) q.throw("DomainError", "no") end,
})
q.override("clears", { -- expect: proved
  sig = q.fn({ q.ptr(q.i8), q.i64 }, q.never),
  host = q.always_throws,
  device = function(p, n) for i = 0, n do p[i] = 0 end q.throw("DomainError", "no") end,
})
q.override("assumes", { -- expect: proved
  sig = sig,
  assume = function(x) return x > 0 end,
  host = q.always_throws,
  device = function(x) log(x) q.throw("DomainError", "no") end,
})
q.override("takes_anything", { -- expect: proved
  host = q.always_throws,
  device = function(...)
    if false then local _ = function(...) return ... end end
    q.throw("DomainError", "no")
  end,
})

-- A recursion is not known to end.
local function sink(x) if x ~= 0 then sink(x - 1) end end
q.override("recurs", { -- expect: tested
  sig = sig,
  host = q.always_throws,
  device = function(x) log(x) sink(x) q.throw("DomainError", "no") end,
})

-- A precondition must admit something, with a claim or without.
q.overlay("for_none", { -- expect: error[vacuous]
  sig = q.fn({ q.i64 }, q.i64),
  assume = function(x) return x > 5 and x < 3 end,
  device = successor,
})
q.overlay("for_one", { -- expect: unclaimed
  sig = q.fn({ q.i64 }, q.i64),
  assume = function(x) return x * 3 == 123456789012 end,
  device = successor,
})
