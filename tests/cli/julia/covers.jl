# Included after an exported file. It fails to load unless the table has an overlay for every call that the package's
# hand-written quirks.jl replaces, and that this Julia has a method for.
import LinearAlgebra
let call(f, types...) = Tuple{Core.Typeof(f),types...}, Word = Union{Int64,UInt64}
    spirv = ["opencl", "oneapi", "pocl"]
    all = ["cuda"; "amdgpu"; "metal"; spirv]
    wanted = Pair[
        call(Base.Math.throw_complex_domainerror, Symbol, Any) => all,
        call(Base.Math.throw_exp_domainerror, Any) => all,
        call(Base.throw_domerr_powbysq, Any, Any) => all,
        call(Base.Checked.throw_overflowerr_binaryop, Any, Any, Any) => all,
        call(Core.throw_inexacterror, Symbol, Type{T} where {T}, Any) => all,
        call(Base.throw_boundserror, Any, Any) => all,
        call(Base.Math.sincos_domain_error, Any) => all,
        call(setindex!, LinearAlgebra.Diagonal, Any, Int, Int) => setdiff(all, ["pocl"]),
        call(Base.__throw_gcd_overflow, Any, Any) => ["cuda", "amdgpu"],
        call(Base.Checked.checked_abs, Base.Checked.SignedInt) => ["cuda", "amdgpu"],
        call(Base._throw_dmrs, Any, Any, Any) => ["cuda", "amdgpu"],
        (Tuple{Type{StepRangeLen{T,R,S,L}},R,S,Integer} where {T,R,S,L}) => ["cuda", "amdgpu"],
        (Tuple{Type{StepRangeLen{T,R,S,L}},R,S,Integer,Integer} where {T,R,S,L}) => ["cuda", "amdgpu"],
        call(Base.__throw_rational_argerror_zero, Type{T} where {T}) => ["cuda"],
        (call(f, AbstractFloat, Rational) => ["cuda"] for f in (<, <=, cmp))...,
        (call(f, Rational, AbstractFloat) => ["cuda"] for f in (<, <=, cmp))...,
        (Tuple{typeof(getindex),CartesianIndices{N,R},Vararg{Int,N}} where {N,R}) => ["amdgpu"],
        call(exponent, Base.IEEEFloat) => ["metal"],
        call(Bool, Real) => ["metal"],
        (Tuple{typeof(Base.ssqs),T,T} where {T<:Real}) => ["metal"],
        call(getindex, Number, Vararg{Integer}) => ["metal"; spirv],
    ]
    VERSION < v"1.12-" || append!(wanted, [
        call(checkbounds, Type{Bool}, StepRange{<:Word,<:Word}, Word) => ["metal", "opencl", "oneapi"],
        call(div, Float32, Float32) => ["oneapi"],
    ])
    overlaid = Any[]
    Base.visit(method -> push!(overlaid, method.sig), method_table)
    for (signature, backends) in wanted
        found = filter(other -> typeintersect(other, signature) !== Union{}, overlaid)
        BACKEND in backends && !(signature <: Union{found...}) && error("$BACKEND has no overlay for $signature")
    end
end
