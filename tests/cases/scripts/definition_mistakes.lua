-- Each field of a definition, given wrongly once. The script goes on after each.
local q = require("foible")
local sig = q.fn({ q.i32 }, q.i32)
local function same(x)
  return x
end

q.overlay(5, {}) -- expect: error[type] needs a name
q.override("no_table") -- expect: error[type] needs a table
q.overlay("no_device", { sig = sig }) -- expect: error[type] has no `device`
q.overlay("positional", { sig = sig, same }) -- expect: error[unknown-field] has no field name
q.overlay("bad_sig", { sig = q.i32, device = same }) -- expect: error[type] `sig` cannot be the type i32
q.overlay("bad_device", { sig = sig, device = 5 }) -- expect: error[type] `device` cannot be the number 5
q.overlay("bad_host", { sig = sig, host = q.extern("f"), device = same }) -- expect: error[type] `host` cannot be
q.overlay("bad_inline", { sig = sig, inline = "sometimes", device = same }) -- expect: error[type] `inline` cannot be
q.overlay("bad_unroll", { sig = sig, unroll = 0, device = same }) -- expect: error[type] `unroll` cannot be
q.overlay("bad_symbol", { sig = sig, symbol = { 1 }, device = same }) -- expect: error[type] `symbol` cannot be
q.overlay("bad_ulp", { sig = sig, ulp = 1, host = same, device = same }) -- expect: error[type] needs a float result
q.overlay("code_guard", { sig = sig, when = same, device = same }) -- expect: error[type] `when` cannot be a function
q.overlay("guard_key", { sig = sig, when = { backends = "cuda" }, device = same }) -- expect: error[unknown-field] no field `backends`
q.overlay("guard_name", { sig = sig, when = { backend = "cuad" }, device = same }) -- expect: error[unknown-field] no back end `cuad`
q.overlay("device_name", { sig = sig, device = { amdgup = same } }) -- expect: error[unknown-field] no back end `amdgup`
q.overlay("guard_type", { sig = sig, when = { lacks = "f46" }, device = same }) -- expect: error[type] `f46` is not a type
q.overlay("guard_range", { sig = sig, when = { julia = "<1.x" }, device = same }) -- expect: error[type] not a range
q.overlay("no_sig", { device = function() end }) -- expect: error[type] it must only throw
q.overlay("no_sig_use", { device = function(x) q.throw("DomainError", x > 0 and "a" or "b") end }) -- expect: error[type]
q.overlay("no_sig_outside", { device = q.extern("f") }) -- expect: error[type] needs a `sig`
q.override("no_host", { sig = sig, device = same }) -- expect: error[unverifiable] has no `host`
q.device_function("hosted", { sig = sig, host = same, device = same }) -- expect: error[type] cannot have a `host`
q.override("no_libm", { sig = q.fn({ q.f32 }, q.f32), host = q.libm("sinn"), device = same }) -- expect: error[unresolved]
q.override("wide_libm", { sig = q.fn({ q.f32 }, q.f32), host = q.libm("sin"), device = same }) -- expect: error[stale]
q.override("no_instruction", { sig = sig, instruction = "fremm", device = same }) -- expect: error[unresolved]
q.override("misfit_instruction", { sig = sig, instruction = "frem", device = same }) -- expect: error[type]

q.overlay("misspelt_type", { sig = q.fn({ q.i33 }, q.i32), device = same }) -- expect: error[script] has no `i33`
q.overide("misspelt_form", {}) -- expect: error[script] has no `overide`
q.fn(q.i32, q.i32) -- expect: error[type] expected a list of parameter types
q.fn({ q.never }) -- expect: error[type] expected a parameter's type
q.ptr(q.i32, "local") -- expect: error[type] expected an address space
q.backend("mute", { extends = "cuda", protocol = "pakced" }) -- expect: error[unknown-field] no protocol `pakced`
q.exception("Odd", { like = "Nothing" }) -- expect: error[unknown-exception] no exception type `Nothing`
local unordered = { re = q.f32, im = q.f32 }
q.struct(unordered) -- expect: error[type] expected a list of fields
q.struct({ { "a", q.f32 }, { "a", q.f32 } }) -- expect: error[type] expected a new field's name
q.throw("DomainError", "too early") -- expect: error[script] can be called only in a body
q.exception("Mine", { like = "BoundError" }) -- expect: error[unknown-exception]

local generated = q.macro("generated", function(name, field)
  q.overlay(name, { sig = sig, device = same, [field] = true }) -- expect: error[unknown-field] no field `consistant`
end)
generated("through_macro", "consistant") -- expect: error[unknown-field] no field `consistant`
