# julia cuda.jl FOLDER: compiles each kernel with CUDACore, without a GPU, to FOLDER/NAME.ptx, or says why it cannot in
# FOLDER/NAME.error. Between them the kernels reach each overlay of CUDA.jl's own quirks.jl that can be reached.
using CUDACore, LinearAlgebra
using Base.Checked: checked_abs, checked_add, checked_mul, checked_neg
using CUDACore: GPUCompiler, LLVM

const DeviceArray{T,N} = CuDeviceArray{T,N,CUDACore.AS.Global}
const Floats = DeviceArray{Float32,1}

# `folded(Val(x))` compiles only if Julia evaluates `x` at compile time.
folded(::Val{x}) where {x} = x

set_diagonal(v, x, i, j) = (Diagonal(v)[i, j] = x; x)

# A name, a function whose result the kernel stores, and the types of its arguments.
const KERNELS = [
    ("bounds_vector", (v, i) -> v[i], Floats, Int),
    ("bounds_matrix", (m, i, j) -> m[i, j], DeviceArray{Float32,2}, Int, Int),
    ("bounds_range", (r, i) -> r[i], UnitRange{Int}, Int),
    ("bounds_view", (v, n, i) -> view(v, 2:n)[i], Floats, Int, Int),
    ("bounds_cartesian", (c, i) -> c[i][2], typeof(CartesianIndices((2, 3))), Int),
    ("bounds_constant", () -> folded(Val((3:9)[2]))),
    ("conversion_narrow", x -> Int32(x), Int64),
    ("conversion_sign", x -> UInt64(x), Int64),
    ("conversion_float", x -> round(Int32, x), Float32),
    ("conversion_bool", x -> Bool(x), Float32),
    ("conversion_constant", () -> folded(Val(Int8(100) + Bool(1.0f0)))),
    ("checked_add", checked_add, Int32, Int32),
    ("checked_mul", checked_mul, Int64, Int64),
    ("checked_neg", checked_neg, Int64),
    ("checked_abs_8", checked_abs, Int8),
    ("checked_abs_32", checked_abs, Int32),
    ("checked_abs_64", checked_abs, Int64),
    ("checked_constant", () -> folded(Val(checked_add(checked_abs(-3), checked_neg(4))))),
    ("sqrt", sqrt, Float32),
    ("sqrt_half", sqrt, Float16),
    ("sqrt_constant", () -> sqrt(2.0f0)),
    ("sincos", x -> +(sincos(x)...), Float32),
    # CUDA.jl replaces sincos and ^ of floats, so each `_of_base` kernel calls the throw helper as Base does.
    ("sincos_of_base", x -> isinf(x) ? Base.Math.sincos_domain_error(x) : x, Float32),
    ("power_float", ^, Float32, Float32),
    ("power_float_of_base", x -> x < 0 ? Base.Math.throw_exp_domainerror(x) : x, Float32),
    ("power_integer", ^, Int64, Int64),
    ("power_complex", (z, p) -> real(z^p), Complex{Int32}, Int64),
    ("power_matrix_of_base", (m, p) -> p < 0 ? Base.throw_domerr_powbysq(m, p) : p, DeviceArray{Int,2}, Int),
    ("power_constant", () -> folded(Val(3^(2 + 3)))),
    ("exponent", exponent, Float32),
    ("exponent_constant", () -> folded(Val(exponent(10.0)))),
    ("gcd", gcd, Int64, Int64),
    ("lcm", lcm, Int32, Int32),
    ("gcd_constant", () -> folded(Val(gcd(12, 18)))),
    ("rational", (n, d) -> numerator(n // d), Int64, Int64),
    ("rational_sum", (p, q) -> denominator(p + q), Rational{Int32}, Rational{Int32}),
    ("rational_constant", () -> folded(Val(numerator(6 // 4)))),
    ("compare_with_rational_lt", (x, q) -> (x < q) + 2(q < x), Float32, Rational{Int64}),
    ("compare_with_rational_le", (x, q) -> (x <= q) + 2(q <= x), Float64, Rational{Int32}),
    ("compare_with_rational_cmp", (x, q) -> cmp(x, q) + 3cmp(q, x), Float32, Rational{Int64}),
    ("compare_with_rational_literal", x -> x < 1 // 3, Float32),
    ("compare_with_rational_constant", () -> 0.3f0 < 1 // 3),
    ("compare_with_rational_constant_lt", () -> folded(Val(0.3f0 < 1 // 3)) & folded(Val(1 // 3 < 0.4))),
    ("compare_with_rational_constant_le", () -> folded(Val(0.5 <= 1 // 2)) & folded(Val(1 // 3 <= 0.4f0))),
    ("compare_with_rational_constant_cmp", () -> folded(Val(cmp(0.3f0, 1 // 3) - cmp(1 // 3, 0.3)))),
    ("range_float", (x, step, n) -> last(StepRangeLen(x, step, n)), Float32, Float32, Int),
    ("range_offset", (x, n, offset) -> last(StepRangeLen(x, 2, n, offset)), Int, Int, Int),
    ("range_whole_step", (x, step, n) -> step * length(StepRangeLen{Int}(x, step, n)), Float32, Float32, Int),
    ("range_literal_length", x -> last(StepRangeLen(x, 0.5f0, 8)), Float32),
    ("range_constant", () -> folded(Val(last(StepRangeLen(1, 2, 5))))),
    ("range_constant_floats", () -> (0.0:0.1:1.0)[4]),
    ("diagonal", set_diagonal, Floats, Float32, Int, Int),
    ("diagonal_constant_indices", (v, x) -> set_diagonal(v, x, 2, 2), Floats, Float32),
    ("diagonal_constant_zero", (v, i, j) -> set_diagonal(v, 0.0f0, i, j), Floats, Int, Int),
    ("reshape_range", (r, m, n) -> size(reshape(r, m, n), 2), UnitRange{Int}, Int, Int),
    ("reshape_view", (v, m, n) -> reshape(view(v, 1:2:12), m, n)[1, 2], Floats, Int, Int),
    ("reshape_constant", () -> folded(Val(reshape(1:6, 2, 3)[2, 2]))),
]

kernel(out, f::F, arguments::Vararg{Any,N}) where {F,N} = (unsafe_store!(out, f(arguments...)); nothing)

function compile_to_ptx(f, types...)
    target = GPUCompiler.PTXCompilerTarget(; cap = v"7.5", ptx = v"7.8")
    params = CUDACore.CUDACompilerParams(; sm = CUDACore.SMVersion(v"7.5"), ptx = v"7.8")
    config = GPUCompiler.CompilerConfig(target, params; kernel = true, name = "kernel")
    # A Float64 holds any kernel's result, and converting to it cannot throw.
    signature = Tuple{Core.LLVMPtr{Float64,CUDACore.AS.Global},typeof(f),types...}
    job = GPUCompiler.CompilerJob(GPUCompiler.methodinstance(typeof(kernel), signature), config)
    return GPUCompiler.JuliaContext(_ -> first(GPUCompiler.compile(:asm, job)))
end

println("loaded ", pkgdir(CUDACore))
println("versions Julia $VERSION, ", join(("$m $(pkgversion(m))" for m in (CUDACore, GPUCompiler, LLVM)), ", "))
folder = mkpath(only(ARGS))
for (name, f, types...) in KERNELS
    println("kernel ", name)
    try
        write(joinpath(folder, "$name.ptx"), compile_to_ptx(f, types...))
    catch problem
        write(joinpath(folder, "$name.error"), sprint(showerror, problem))
    end
end
