-- Methods on Julia's ranges and arrays. They need Julia's own types, so their bodies are Julia source.
local q = require("foible")

q.overlay("julia_step_range_len", {
  consistent = true,
  when = { backend = { "cuda", "amdgpu" } },
  julia = {
    method = "Base.StepRangeLen{T,R,S,L}(ref::R, step::S, len::Integer, offset::Integer = 1) where {T,R,S,L}",
    why = "Julia's own formats its exceptions' messages in place.",
    helpers = [[
macro construct_unchecked(arguments...)
    return esc(Expr(:new, arguments...))
end]],
    body = [[
(!(T <: Integer) || isinteger(ref + step)) || @gputhrow "ArgumentError" "a range of integers needs a whole step"
count, origin = convert(L, len), convert(L, offset)
count >= 0 || @gputhrow "ArgumentError" "a range cannot have a negative length"
oneunit(L) <= origin <= max(oneunit(L), count) || @gputhrow "ArgumentError" "the offset is outside the range"
return @construct_unchecked(StepRangeLen{T,R,S,L}, ref, step, count, origin)]],
  },
})

local WORD <const> = "Union{Int64,UInt64}"

q.overlay("julia_step_range_bounds", {
  when = { lacks = "i128", julia = ">=1.12" },
  julia = {
    method = ("Base.checkbounds(::Type{Bool}, r::StepRange{<:%s,<:%s}, i::%s)"):format(WORD, WORD, WORD),
    macros = "@inline",
    why = "Julia's own multiplies in Int128. Comparing with length(r) is wrong where that overflows.",
    body = [[
distance = (step(r) > 0 ? last(r) - first(r) : first(r) - last(r)) % UInt64
return i > 0 && !isempty(r) && (i - one(i)) % UInt64 <= div(distance, abs(step(r)) % UInt64)]],
  },
})

q.overlay("julia_diagonal_setindex", {
  consistent = true,
  julia = {
    method = "Base.setindex!(D::LinearAlgebra.Diagonal, value, i::Int, j::Int)",
    import = "LinearAlgebra",
    helpers = [[
# Earlier versions of Julia give the value.
const DIAGONAL_GIVES_ITSELF = setindex!(LinearAlgebra.Diagonal([0]), 1, 1, 1) isa LinearAlgebra.Diagonal]],
    why = "Julia's own builds its exception in place.",
    body = [[
@boundscheck checkbounds(D, i, j)
if i == j
    @inbounds setindex!(D.diag, value, i)
else
    iszero(value) || @gputhrow "ArgumentError" "only zero can be stored off the diagonal"
end
return DIAGONAL_GIVES_ITSELF ? D : value]],
  },
})

q.overlay("julia_scalar_getindex", {
  consistent = true,
  when = { backend = { "metal", "spirv" } },
  julia = {
    method = "Base.getindex(x::Number, indices::Integer...)",
    macros = "@inline",
    why = "Julia's own builds its exception in place.",
    body = [[
@boundscheck all(isone, indices) || @gputhrow "BoundsError" "a number has only the index 1"
return x]],
  },
})

q.overlay("julia_cartesian_getindex", {
  consistent = true,
  when = { backend = "amdgpu" },
  julia = {
    method = "Base.getindex(space::CartesianIndices{N,R}, indices::Vararg{Int,N}) where {N,R}",
    macros = "Base.@propagate_inbounds",
    why = "The caller's @inbounds must reach the check.",
    body = [[
@boundscheck checkbounds(space, indices...)
return CartesianIndex(map((range, i) -> @inbounds(getindex(range, i)), space.indices, indices))]],
  },
})
