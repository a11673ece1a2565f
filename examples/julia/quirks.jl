# The hand-kept quirks of an imaginary package that is built like CUDA.jl.
@device_override @noinline Base.throw_boundserror(A, I) = @gputhrow "BoundsError" "index outside the array"

@device_override @noinline Base.Checked.throw_overflowerr_negation(op, x, y) = @gputhrow "OverflowError" "overflow"

# Meant to be quicker than Julia's, and to be the same.
@device_override Base.sign(x::Float32) = x > 0 ? 1f0 : x < 0 ? -1f0 : 0f0
