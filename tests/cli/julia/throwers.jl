# Ordinary code that may throw. Each comment has an argument, what Julia gives for it, and the same for another.
@enum Colour red green blue
@noinline root(x) = sqrt(x)
const TABLE = [3, 1, 4]

const CASES = [
    :(Int8(x)),                                       # 3 3 200 InexactError
    :(Int32(x / 2)),                                  # 4 2 3 InexactError
    :(trunc(Int, root(Float32(x)))),                  # 16 4 -1 DomainError
    :(div(100, x)),                                   # 3 33 0 DivideError
    :((10:2:16)[x]),                                  # 3 14 5 BoundsError
    :(lcm(x, 1 << 60) >> 58),                         # 3 12 200 OverflowError
    :(2^x),                                           # 3 8 -2 DomainError
    :(Int(Colour(x))),                                # 1 1 3 ArgumentError
    :(numerator(x // x + 1 // 2)),                    # 5 3 0 ArgumentError
    :((@assert x > 0 "positive"); x),                 # 1 1 0 AssertionError
    :(x > 0 ? x : throw(ArgumentError("no $x"))),     # 1 1 0 ArgumentError
    :(x > 0 ? x : throw(DomainError(x, "no"))),       # 1 1 0 DomainError
    :(exponent(Float64(x))),                          # 200 7 0 DomainError
]

for (i, body) in enumerate(CASES)
    @eval @noinline $(Symbol(:case, i))(x::Int) = Int($body)
end

@eval function kernel(cell::Core.LLVMPtr{Int,1}, which::Int)
    p = reinterpret(Ptr{Int}, cell)
    $((:(which == $i && unsafe_store!(p, $(Symbol(:case, i))(unsafe_load(p)))) for i in eachindex(CASES))...)
    return nothing
end

@noinline look_up(p::Ptr{Int}) = (unsafe_store!(p, TABLE[unsafe_load(p)]); nothing)
both(cell::Core.LLVMPtr{Int,1}, p::Ptr{Int}, which::Int) = (@noinline kernel(cell, which); look_up(p))
