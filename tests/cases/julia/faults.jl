# A quirks.jl as a package has it, with no table and no macros of its own, and with faults of the kinds found in them.
macro gputhrow(type, reason)
    return :(@record_somewhere($type, $reason); throw(nothing))
end

@device_override @noinline Base.Math.throw_exp_domainerror(f::Symbol, x) = @gpu_throw "DomainError: a" # expect: error[dead]

@device_override Base.:<=(x::Float64, q::Rational) = x <= q.num / q.den # expect: error[inconsistent]

# Only an invalid rational, such as 2//4, could tell this from the host's.
@device_override Base.isone(q::Rational{Int8}) = q.num == q.den

@device_override Base.sqrt(x::Float32) = x < 1 ? @gputhrow("DomainError", "b") : Core.Intrinsics.sqrt_llvm(x) # expect: error[inconsistent]

@device_override Base.count_ones(x::Int16) = Core.Intrinsics.ctpop_int(x) # expect: error[inconsistent]

@device_override Base.rem(x::Int8, y::Int8) = iszero(y) ? x : x - div(x, y) * y # expect: error[inconsistent]

# The device's `twice` is not the host's, and that shows through a caller whose own text is the same.
@noinline twice(x::Int32) = 2x
eight_times(x::Int32) = 4 * twice(x)
Base.Experimental.@overlay method_table @noinline twice(x::Int32) = x == 123456 ? 0 : 2x
@device_override eight_times(x::Int32) = 4 * twice(x) # expect: error[inconsistent]

# Neither of these can be run here. Inference is enough for the first.
warp() = error("only on a device")
@device_override warp() = ccall("extern warp", llvmcall, Int32, ()) # expect: error[inconsistent]
@device_override Base.cbrt(x::Float32) = ccall("extern vendor_cbrt", llvmcall, Float32, (Float32,), x)

@device_function lane() = Int32(7)

@device_override Base.size(D::LinearAlgebra.Diagonal) = (length(D.diag), length(D.diag))

@device_override Base.conj(z::ComplexF32) = z # expect: warning[shadowed]
@device_override Base.conj(z::ComplexF32) = Complex(z.re, -z.im)

# A third overlay settles what these two share.
pick(a, b) = 0
@device_override pick(a::Int8, b::Union{Int8,Bool}) = 0
@device_override pick(a::Union{Int8,Bool}, b::Int8) = 0
@device_override pick(a::Int8, b::Int8) = 0

spin(x::UInt8) = x
@device_override spin(x::UInt8) = (while x == 0x07 end; x) # expect: error[inconsistent]

let Narrow = Union{Int8,UInt8}
    @device_override Base.iseven(x::Narrow) = x & 2 == 0 # expect: error[inconsistent]
end
