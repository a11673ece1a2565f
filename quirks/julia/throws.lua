-- Julia's throw helpers build their exceptions on the heap. Each always throws, so any other throw is consistent.
local q = require("foible")

---@type fun(name: string, kind: string, reason: string)
local throws = q.macro("throws", function(name, kind, reason)
  q.override(name, {
    symbol = { "j_" .. name .. "_*", "julia_" .. name .. "_*" },
    host = q.always_throws,
    device = function()
      q.throw(kind, reason)
    end,
  })
end)

throws("throw_complex_domainerror", "DomainError", "the result would be complex")
throws("throw_exp_domainerror", "DomainError", "a negative base needs an integer exponent")
throws("throw_domerr_powbysq", "DomainError", "an integer cannot be raised to a negative power")
throws("sincos_domain_error", "DomainError", "sincos needs a finite argument")
throws("__throw_gcd_overflow", "OverflowError", "the greatest common divisor overflows")
throws("throw_overflowerr_binaryop", "OverflowError", "checked arithmetic overflows")
throws("throw_overflowerr_negation", "OverflowError", "negation overflows")
throws("__throw_rational_argerror_typemin", "OverflowError", "a denominator cannot be the type's least value")
throws("throw_inexacterror", "InexactError", "the value does not fit its new type")
throws("throw_boundserror", "BoundsError", "index outside the array")
throws("_throw_boundserror_indices", "BoundsError", "index outside the array")
throws("__throw_rational_argerror_zero", "ArgumentError", "a rational cannot be 0//0")
throws("_throw_dmrs", "DimensionMismatch", "the new shape has another number of elements")
