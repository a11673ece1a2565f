-- flags: -D julia=1.11.4
-- Ranks and overlap.
local q = require("foible")

local function define(name, fields)
  fields.sig = fields.sig or q.fn({ q.i32 }, q.i32)
  fields.device = function()
    q.throw("DomainError", "no")
  end
  return q.overlay(name, fields) -- expect: unclaimed
end

-- These differ in rank, in signature, or never hold together.
define("ranked", {})
define("ranked", { when = { lacks = "f64" } })
define("ranked", { when = { backend = "metal" } })
define("ranked", { sig = q.fn({ q.i64 }, q.i64) })
define("versions", { when = { julia = "<1.11" } })
define("versions", { when = { julia = ">=1.11, <1.12" } })
define("versions", { when = { julia = ">1.11" } })
define("unknown_version", { when = { rust = ">=1.80" } }) -- expect: note[dead] no version of rust

define("nowhere", { when = { backend = "cuda", lacks = "f64" } }) -- expect: note[dead] applies on no back end

define("twice", {})
define("twice", {}) -- expect: error[ambiguous] calls of `twice`

define("one", { symbol = "shared" })
define("other", { symbol = { "own", "shared" } }) -- expect: error[ambiguous] calls of `shared`

define("wide", { symbol = "j_fail_*" })
define("narrow", { symbol = "j_fail_early_*" }) -- expect: error[ambiguous] calls of `j_fail_early_*`

define("both_guards", { when = { lacks = "i128" } })
define("both_guards", { when = { julia = "1.11" } }) -- expect: error[ambiguous] calls of `both_guards`

define("hidden", { when = { lacks = "f64" } }) -- expect: warning[shadowed]
define("hidden", { when = { backend = { "metal", "oneapi" } } })
