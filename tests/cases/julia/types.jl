# Overlays whose types have to be made up, whose results have several types, or that take objects.
step_by(x::Int8; by::Int8 = Int8(2)) = x + by
@device_override step_by(x::Int8; by::Int8 = Int8(2)) = by == 77 ? x : x + by # expect: error[inconsistent]

total(t::NTuple{N,Int8}) where {N} = N < 3 ? 0 : 1
@device_override total(t::NTuple{N,Int8}) where {N} = 0 # expect: error[inconsistent]

abstract type Shape end
struct Square{T<:Union{Int8,Bool}} <: Shape
    side::T
end
area(s::Shape, ::Val{2}) = s.side * s.side
@device_override area(s::Shape, ::Val{N}) where {N} = s.side # expect: error[inconsistent]

module Inner
import ..@device_override
half(x::Int32) = iseven(x) ? x >> 1 : nothing
@device_override half(x::Int32) = iseven(x) && x != 123456 ? x >> 1 : nothing # expect: error[inconsistent]
end

# Only a value that is none of the two could tell these apart.
@enum Side left right
flip(s::Side) = Side(1 - Int32(s))
@device_override flip(s::Side) = s == left ? right : left

# The host's method is not meant for floats.
low_bit(x) = x & 1 == 1
@device_override low_bit(x::Union{Int8,Float32}) = x % 2 != 0

# Neither constructor makes all of its type's values from their own fields.
struct Fixed
    raw::Int32
    Fixed(x) = new(256x)
end
whole(x::Fixed) = x.raw >> 8
@device_override whole(x::Fixed) = Int32(0) # expect: error[inconsistent]

struct Flag
    set::Bool
    Flag(set) = set ? new(set) : error("use Flag()")
    Flag() = new(false)
end
is_set(flag::Flag) = flag.set
@device_override is_set(flag::Flag) = true

clear!(A::Vector{Int}) = (for i in eachindex(A); A[i] = 0; end)
@device_override clear!(A::Vector{Int}) = (for i in 2:length(A); A[i] = 0; end) # expect: error[inconsistent]

put!(A::Vector{Int}, v::Int) = (A[1] = v; A)
@device_override put!(A::Vector{Int}, v::Int) = (A[1] = v) # expect: error[inconsistent]

# Running these shows no difference: the host is undefined outside the array, differs from itself, or never ends.
peek(A::Vector{Int}, i::Int) = @inbounds A[i]
@device_override peek(A::Vector{Int}, i::Int) = 1 <= i <= length(A) ? A[i] : 0

const TICKS = Ref(0)
tick(x::Bool) = x ? (TICKS[] += 1) : 0
@device_override tick(x::Bool) = x ? (TICKS[] += 1) : 0

drain(r::Base.RefValue{Int}) = (while r[] != 0; r[] -= 2; end)
@device_override drain(r::Base.RefValue{Int}) = (while !iszero(r[]); r[] -= 2; end)

# This is no throw, and must not be replayed.
leave(x::Bool) = x ? exit(0) : nothing
@device_override leave(x::Bool) = nothing
