# Runs kernels on KernelAbstractions' PoCL back end. What each one prints comes between `<KIND NAME>` and `</>`.
using KernelAbstractions
using Base.Checked: checked_abs, throw_overflowerr_binaryop
using KernelAbstractions.POCL: GPUCompiler, SPIRVIntrinsics

@kernel function map_kernel(out, f, xs, ys)
    i = @index(Global)
    out[i] = f(xs[i], ys[i])
end

function on_device(f, T, xs, ys)
    backend, out = KernelAbstractions.POCLBackend(), zeros(T, length(xs))
    map_kernel(backend)(out, f, xs, ys; ndrange = length(xs))
    KernelAbstractions.synchronize(backend)
    return out
end

# The device writes to the same file as Julia does, but not through Julia's buffer.
function section(body, kind, name)
    println("<$kind $name>")
    flush(stdout)
    try
        body()
    catch problem
        println(sprint(showerror, problem))
    end
    Libc.flush_cstdio()
    println("</>")
end

# Compares the device with the host on each pair of an x and a y.
function returns(name, f, xs, ys = [0])
    section("returns", name) do
        xs, ys = repeat(xs; inner = length(ys)), repeat(ys; outer = length(xs))
        expected = map(f, xs, ys)
        found = on_device(f, eltype(expected), xs, ys)
        i = findfirst(.!isequal.(expected, found))
        println(isnothing(i) ? "right" : "$(found[i]), not $(expected[i]), for $(xs[i]) and $(ys[i])")
    end
end

# As `returns`; then runs the same kernel on a pair for which the host throws.
function returns_and_throws(name, f, xs, ys, (x, y))
    returns(name, f, xs, ys)
    section(() -> on_device(f, typeof(f(xs[1], ys[1])), [x], [y]), "throws", name)
end

println("loaded ", pkgdir(KernelAbstractions))
packages = (KernelAbstractions, GPUCompiler, SPIRVIntrinsics)
println("versions Julia $VERSION, ", join(("$m $(pkgversion(m))" for m in packages), ", "))

const LEAST, GREATEST = typemin(Int), typemax(Int)
const FLOATS = Float32[-Inf, -2.5, -0.0, 0.0, 1.0f-45, 0.1, 0.3, 1 / 3, 0.5, 1.0f30, Inf, NaN]
const RATIONALS = [-1 // 0, -5 // 2, 0 // 1, 1 // GREATEST, 1 // 10, 1 // 3, 1 // 2, GREATEST // 1, 1 // 0]

returns("compare_with_rational", (x, q) -> (x < q) + 2(q < x) + 4(x <= q) + 8(q <= x), FLOATS, RATIONALS)
# Not `1 // 3` in place: SPIRVIntrinsics has plain overlays of what reduces a rational, so that never folds.
const THIRD = 1 // 3
returns("folded_comparison", (x, _) -> Val(0.3f0 < THIRD) isa Val{true} ? x : -x, [1, 2])
returns_and_throws("bounds", (n, i) -> (3:n)[i], [7, 100], [1, 5], (7, 6))
returns_and_throws("conversion", (x, _) -> Int8(x), [-128, 0, 127], [0], (128, 0))
returns_and_throws("truth", (x, _) -> Int(Bool(x)), Float32[0, -0.0, 1], [0], (0.5f0, 0))
# Julia's checked arithmetic uses LLVM's intrinsics with overflow, which do not get through SPIR-V to PoCL. So this
# checks a sum itself, and `rational` is unsigned.
add_or_throw(x, y) = x > GREATEST - y ? throw_overflowerr_binaryop(:+, x, y) : x + y
returns_and_throws("checked_add", add_or_throw, [-7, 0, GREATEST - 1], [0, 1], (GREATEST, 1))
returns_and_throws("checked_abs", (x, _) -> checked_abs(x), [-7, 0, LEAST + 1], [0], (LEAST, 0))
returns_and_throws("gcd", gcd, [0, 12, -35, GREATEST], [0, 18, 49], (LEAST, LEAST))
returns_and_throws("power", ^, [-3, 0, 2], [0, 1, 13], (2, -1))
returns_and_throws("exponent", (x, _) -> exponent(x), Float32[1.0f-45, -0.1, 1, 1.0f30], [0], (0.0f0, 0))
returns_and_throws("rational", (n, d) -> numerator(n // d), UInt[0, 6, 35], UInt[4, 7], (UInt(0), UInt(0)))
