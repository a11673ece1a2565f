-- Julia's functions of numbers that throw in place, where there is no helper to replace, or that hide a wide type.
local q = require("foible")

for _, format in ipairs({
  { T = q.f16, U = q.u16, fraction = 10, bias = 15 },
  { T = q.f32, U = q.u32, fraction = 23, bias = 127 },
  { T = q.f64, U = q.u64, fraction = 52, bias = 1023 },
}) do
  local T, U, fraction, bias = format.T, format.U, format.fraction, format.bias
  local infinity, one = 2 * bias + 1 << fraction, bias << fraction
  local least_normal, scale = 2.0 ^ (1 - bias), 2.0 ^ fraction

  q.override("julia_exponent", {
    sig = q.fn({ T }, q.i64),
    julia = "Base.Math.exponent",
    host = function(x)
      if q.isnan(x) or q.isinf(x) or x == 0 then
        q.throw("DomainError", "no exponent")
      elseif q.abs(x) < least_normal then
        return q.i64(q.bitcast(U, q.abs(x) * scale) >> fraction) - bias - fraction
      end
      return q.i64(q.bitcast(U, q.abs(x)) >> fraction) - bias
    end,
    device = function(x)
      local magnitude = q.bitcast(U, x) << 1 >> 1
      if magnitude == 0 or magnitude >= infinity then
        q.throw("DomainError", "zero, infinity and NaN have no exponent")
      elseif magnitude >> fraction == 0 then
        return (T.bits - fraction - bias) - q.i64(q.clz(magnitude))
      end
      return q.i64(magnitude >> fraction) - bias
    end,
  })

  q.override("julia_bool", {
    sig = q.fn({ T }, q.bool),
    julia = "Base.Bool",
    host = function(x)
      if x ~= 0 and x ~= 1 then
        q.throw("InexactError", "neither 0 nor 1")
      end
      return x == 1
    end,
    device = function(x)
      local bits = q.bitcast(U, x)
      if bits ~= one and bits << 1 ~= 0 then
        q.throw("InexactError", "only 0 and 1 are truth values")
      end
      return bits == one
    end,
  })
end

q.overlay("julia_bool_of_real", {
  consistent = true,
  when = { backend = "metal" },
  julia = {
    method = "Base.Bool(x::Real)",
    body = [[
(x == 0 || x == 1) || @gputhrow "InexactError" "only 0 and 1 are truth values"
return x == 1]],
  },
})

q.overlay("julia_ssqs", {
  when = { backend = "metal" },
  julia = {
    method = "Base.ssqs(x::T, y::T) where {T<:Real}",
    why = "Julia's own converts a float to Int on one path, and builds an InexactError there.",
    body = [[
squares = x * x + y * y
(isinf(x) || isinf(y)) && return convert(T, Inf), 0
largest = max(abs(x), abs(y))
lost = isinf(squares) || squares < nextfloat(zero(T)) / (2 * eps(T)^2)
(lost && !iszero(largest)) || return squares, 0
scale = exponent(largest)
x, y = ldexp(x, -scale), ldexp(y, -scale)
return x * x + y * y, scale]],
  },
})

local COMPARE <const> = [[
# -1, 0 or 1 as a float that is not NaN is less than, equal to or greater than a rational. The rational's binary digits
# are made one at a time, so nothing is rounded and nothing needs a wider type.
Base.@assume_effects :foldable function compare_float_with_rational(x::AbstractFloat, q::Rational)
    side = (x > 0) - (x < 0)
    other_side = (q.num > 0) - (q.num < 0)
    (side != other_side || side == 0) && return cmp(side, other_side)
    (isinf(x) || iszero(q.den)) && return side * (isinf(x) - iszero(q.den))
    significand, scale, _ = Base.decompose(x)
    digits, rest, divisor = promote(significand % UInt64, unsigned(abs(q.num + 0)), unsigned(q.den + 0))
    top = 8 * sizeof(digits) - 1
    carry = rest << leading_zeros(rest) < divisor << leading_zeros(divisor)
    lead = (scale + top - leading_zeros(digits)) - (leading_zeros(divisor) - leading_zeros(rest) - carry)
    lead == 0 || return side * sign(lead)
    digits <<= leading_zeros(digits)
    rest <<= leading_zeros(rest) + carry
    divisor <<= leading_zeros(divisor)
    while !iszero(digits)
        digit = carry || rest >= divisor
        digit == isodd(digits >> top) || return digit ? -side : side
        rest -= digit ? divisor : zero(divisor)
        carry = isodd(rest >> top)
        digits, rest = digits << 1, rest << 1
    end
    return carry || !iszero(rest) ? -side : 0
end]]

for _, relation in ipairs({
  {
    "Base.:<",
    "!isnan(x) && compare_float_with_rational(x, q) < 0",
    "!isnan(x) && compare_float_with_rational(x, q) > 0",
  },
  {
    "Base.:<=",
    "!isnan(x) && compare_float_with_rational(x, q) <= 0",
    "!isnan(x) && compare_float_with_rational(x, q) >= 0",
  },
  {
    "Base.cmp",
    "isnan(x) ? 1 : compare_float_with_rational(x, q)",
    "isnan(x) ? -1 : -compare_float_with_rational(x, q)",
  },
}) do
  for i, params in ipairs({ "(x::AbstractFloat, q::Rational)", "(q::Rational, x::AbstractFloat)" }) do
    q.overlay("julia_compare_rational", {
      consistent = true,
      julia = {
        method = relation[1] .. params,
        why = "Julia's own compares a float with a rational in Int128.",
        helpers = COMPARE,
        body = "return " .. relation[i + 1],
      },
    })
  end
end
