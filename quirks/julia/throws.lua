-- Julia's throw helpers build their exceptions on the heap. Each always throws, so any other throw is consistent.
local q = require("foible")

---@class foible.ThrowHelper
---@field guarded? boolean not every version of Julia has it
---@field symbol? string[] where its names in a module are not the usual ones

---@param head string the helper's module, name and parameters
---@param kind string
---@param reason string
---@param options? foible.ThrowHelper
local function define(head, kind, reason, options)
  local scope, name = head:match("^([%w.]+)%.([%w_]+)%(")
  options = options or {}
  q.override(name, {
    symbol = options.symbol or { "j_" .. name .. "_*", "julia_" .. name .. "_*" },
    julia = { method = head, condition = options.guarded and ("isdefined(%s, :%s)"):format(scope, name) or nil },
    host = q.always_throws,
    device = function()
      q.throw(kind, reason)
    end,
  })
end

local throws = q.macro("throws", define)
local guarded = { guarded = true }

throws("Base.Math.throw_complex_domainerror(f::Symbol, x)", "DomainError", "the result would be complex")
-- In a module, the pattern of the helper above takes in this one.
throws("Base.Math.throw_complex_domainerror_neg1(f::Symbol, x)", "DomainError", "the result would be complex", {
  guarded = true,
  symbol = { "throw_complex_domainerror_neg1" },
})
throws("Base.Math.throw_exp_domainerror(x)", "DomainError", "a negative base needs an integer exponent")
throws("Base.throw_domerr_powbysq(x, p)", "DomainError", "an integer cannot be raised to a negative power")
for _, name in ipairs({ "sin", "cos", "tan", "sincos" }) do
  throws(("Base.Math.%s_domain_error(x)"):format(name), "DomainError", name .. " needs a finite argument")
end
for _, name in ipairs({ "asin", "acos", "atanh" }) do
  throws(("Base.Math.%s_domain_error(x)"):format(name), "DomainError", name .. " needs an argument from -1 to 1")
end
throws("Base.Math.acosh_domain_error(x)", "DomainError", "acosh needs an argument of at least 1")

throws("Base.__throw_gcd_overflow(a, b)", "OverflowError", "the greatest common divisor overflows")
throws("Base.Checked.throw_overflowerr_binaryop(op, x, y)", "OverflowError", "checked arithmetic overflows")
throws("Base.Checked.throw_overflowerr_negation(x)", "OverflowError", "negation overflows")
throws("Base.__throw_negate_unsigned()", "OverflowError", "an unsigned rational cannot be negated", guarded)
throws(
  "Base.__throw_rational_argerror_typemin(::Type{T}) where {T}",
  "OverflowError",
  "a denominator cannot be the type's least value",
  guarded
)
throws(
  "Base.__throw_rational_numerator_typemin(::Type{T}) where {T}",
  "OverflowError",
  "the numerator is the type's least value",
  guarded
)

throws(
  "Core.throw_inexacterror(f::Symbol, ::Type{T}, value) where {T}",
  "InexactError",
  "the value does not fit its new type"
)

throws("Base.throw_boundserror(A, I)", "BoundsError", "index outside the array")
throws(
  "Base._throw_boundserror_indices(A, I::Vararg{Any,N}) where {N}",
  "BoundsError",
  "index outside the array",
  guarded
)

throws("Base.__throw_rational_argerror_zero(::Type{T}) where {T}", "ArgumentError", "a rational cannot be 0//0")

throws("Base._throw_dmrs(n, text, dims)", "DimensionMismatch", "the new shape has another number of elements")
