# The operations of Foible's bodies that mean something else in Julia, or that a package may give another meaning with an
# overlay. `export` copies the paragraphs that a file uses; each defines the one name that it starts with.

foible_add(x::Integer, y) = Core.Intrinsics.add_int(x, y)
foible_add(x::AbstractFloat, y) = Core.Intrinsics.add_float(x, y)

foible_sub(x::Integer, y) = Core.Intrinsics.sub_int(x, y)
foible_sub(x::AbstractFloat, y) = Core.Intrinsics.sub_float(x, y)

foible_mul(x::Integer, y) = Core.Intrinsics.mul_int(x, y)
foible_mul(x::AbstractFloat, y) = Core.Intrinsics.mul_float(x, y)

foible_divide(x, y) = Core.Intrinsics.div_float(x, y)

foible_negate(x::Integer) = Core.Intrinsics.neg_int(x)
foible_negate(x::AbstractFloat) = Core.Intrinsics.neg_float(x)

foible_and(x, y) = Core.Intrinsics.and_int(x, y)

foible_or(x, y) = Core.Intrinsics.or_int(x, y)

foible_xor(x, y) = Core.Intrinsics.xor_int(x, y)

foible_invert(x) = Core.Intrinsics.not_int(x)

foible_eq(x, y) = x === y
foible_eq(x::AbstractFloat, y) = Core.Intrinsics.eq_float(x, y)

foible_ne(x, y) = !foible_eq(x, y)

foible_lt(x::Signed, y) = Core.Intrinsics.slt_int(x, y)
foible_lt(x::Unsigned, y) = Core.Intrinsics.ult_int(x, y)
foible_lt(x::AbstractFloat, y) = Core.Intrinsics.lt_float(x, y)

foible_le(x, y) = foible_lt(x, y) | foible_eq(x, y)

foible_gt(x, y) = foible_lt(y, x)

foible_ge(x, y) = foible_le(y, x)

foible_like(x, constant) = foible_convert(typeof(x), constant)

foible_negative(x) = foible_lt(x, foible_like(x, 0))

foible_shl(x, n) = foible_negative(n) ? Core.Intrinsics.lshr_int(x, foible_negate(n)) : Core.Intrinsics.shl_int(x, n)

foible_lshr(x, n) = foible_negative(n) ? Core.Intrinsics.shl_int(x, foible_negate(n)) : Core.Intrinsics.lshr_int(x, n)

foible_ashr(x, n) = foible_negative(n) ? Core.Intrinsics.shl_int(x, foible_negate(n)) : Core.Intrinsics.ashr_int(x, n)

foible_divisor(y) = y === foible_like(y, 0) ? @gputhrow("DivideError", "integer division by zero") : y

foible_div(x::Signed, y) =
    y === foible_like(y, -1) ? foible_negate(x) : Core.Intrinsics.sdiv_int(x, foible_divisor(y))
foible_div(x::Unsigned, y) = Core.Intrinsics.udiv_int(x, foible_divisor(y))
foible_div(x::AbstractFloat, y) = foible_trunc(foible_divide(x, y))

foible_rem(x::Signed, y) =
    y === foible_like(y, -1) ? foible_like(x, 0) : Core.Intrinsics.srem_int(x, foible_divisor(y))
foible_rem(x::Unsigned, y) = Core.Intrinsics.urem_int(x, foible_divisor(y))
function foible_rem(x::AbstractFloat, y)
    rest, divisor = foible_abs(x), foible_abs(y)
    (foible_lt(rest, foible_like(x, Inf32)) && foible_lt(foible_like(x, 0), divisor)) || return foible_like(x, NaN32)
    # Long division. Doubling, halving back and subtracting a number within a factor of two are all exact.
    multiple = divisor
    while foible_le(foible_add(multiple, multiple), rest)
        multiple = foible_add(multiple, multiple)
    end
    while foible_le(divisor, rest)
        rest = foible_le(multiple, rest) ? foible_sub(rest, multiple) : rest
        multiple = foible_mul(multiple, foible_like(x, 0.5f0))
    end
    return foible_copysign(rest, x)
end

foible_positive(x) = foible_lt(foible_like(x, 0), x)

foible_opposed(x, y) = (foible_negative(x) & foible_positive(y)) | (foible_negative(y) & foible_positive(x))

foible_floor_div(x::Integer, y) = foible_sub(foible_div(x, y), foible_like(x, foible_opposed(foible_rem(x, y), y)))
foible_floor_div(x::AbstractFloat, y) = foible_floor(foible_divide(x, y))

function foible_floor_mod(x, y)
    rest = foible_rem(x, y)
    return foible_opposed(rest, y) ? foible_add(rest, y) : rest
end

foible_pow(x, y) = foible_like(x, foible_pow(foible_convert(Float32, x), foible_convert(Float32, y)))
foible_pow(x::Float32, y) = ccall("llvm.pow.f32", llvmcall, Float32, (Float32, Float32), x, y)
foible_pow(x::Float64, y) = ccall("llvm.pow.f64", llvmcall, Float64, (Float64, Float64), x, y)

foible_power(x, y) = y === foible_like(x, 2) ? foible_mul(x, x) : foible_pow(x, y)

foible_abs(x::Integer) = foible_negative(x) ? foible_negate(x) : x
foible_abs(x::AbstractFloat) = Core.Intrinsics.abs_float(x)

foible_sqrt(x) = Core.Intrinsics.sqrt_llvm(x)

foible_fma(x, y, z) = Core.Intrinsics.fma_float(x, y, z)

foible_floor(x) = Core.Intrinsics.floor_llvm(x)

foible_ceil(x) = Core.Intrinsics.ceil_llvm(x)

foible_trunc(x) = Core.Intrinsics.trunc_llvm(x)

foible_rint(x) = Core.Intrinsics.rint_llvm(x)

function foible_round(x)
    whole = foible_trunc(x)
    rounds_away = foible_le(foible_like(x, 0.5f0), foible_abs(foible_sub(x, whole)))
    return rounds_away ? foible_add(whole, foible_copysign(foible_like(x, 1), x)) : whole
end

foible_copysign(x, y) = Core.Intrinsics.copysign_float(x, y)

foible_isnan(x) = foible_ne(x, x)

foible_isinf(x) = foible_eq(foible_abs(x), foible_like(x, Inf32))

foible_precedes(x::Integer, y) = foible_lt(x, y)
foible_precedes(x::AbstractFloat, y) =
    foible_lt(x, y) | (foible_eq(x, y) & foible_negative(foible_copysign(foible_like(x, 1), x)))

foible_minnum(x, y) = foible_precedes(x, y) | foible_isnan(y) ? x : y

foible_maxnum(x, y) = foible_precedes(y, x) | foible_isnan(y) ? x : y

foible_minimum(x, y) = foible_precedes(x, y) | foible_isnan(x) ? x : y

foible_maximum(x, y) = foible_precedes(y, x) | foible_isnan(x) ? x : y

foible_clz(x) = Core.Intrinsics.ctlz_int(x)

foible_ctz(x) = Core.Intrinsics.cttz_int(x)

foible_popcount(x) = Core.Intrinsics.ctpop_int(x)

foible_add_overflow(x::Signed, y) = Core.Intrinsics.checked_sadd_int(x, y)
foible_add_overflow(x::Unsigned, y) = Core.Intrinsics.checked_uadd_int(x, y)

foible_sub_overflow(x::Signed, y) = Core.Intrinsics.checked_ssub_int(x, y)
foible_sub_overflow(x::Unsigned, y) = Core.Intrinsics.checked_usub_int(x, y)

foible_mul_overflow(x::Signed, y) = Core.Intrinsics.checked_smul_int(x, y)
foible_mul_overflow(x::Unsigned, y) = Core.Intrinsics.checked_umul_int(x, y)

foible_convert(::Type{T}, x::Bool) where {T<:Integer} = foible_convert(T, x ? 1 : 0)
foible_convert(::Type{T}, x::Integer) where {T<:Integer} =
    sizeof(T) === sizeof(x) ? Core.bitcast(T, x) :
    foible_lt(sizeof(T), sizeof(x)) ? Core.Intrinsics.trunc_int(T, x) :
    x isa Signed ? Core.Intrinsics.sext_int(T, x) : Core.Intrinsics.zext_int(T, x)
foible_convert(::Type{T}, x::Integer) where {T<:AbstractFloat} =
    x isa Signed ? Core.Intrinsics.sitofp(T, x) : Core.Intrinsics.uitofp(T, x)
foible_convert(::Type{T}, x::AbstractFloat) where {T<:AbstractFloat} =
    x isa T ? x : foible_lt(sizeof(T), sizeof(x)) ? Core.Intrinsics.fptrunc(T, x) : Core.Intrinsics.fpext(T, x)

function foible_saturate(::Type{T}, x::F) where {T,F}
    foible_isnan(x) && return foible_convert(T, 0)
    foible_le(x, foible_convert(F, typemin(T))) && return typemin(T)
    foible_le(foible_convert(F, typemax(T)), x) && return typemax(T)
    return T <: Signed ? Core.Intrinsics.fptosi(T, x) : Core.Intrinsics.fptoui(T, x)
end

foible_item(items, index) = Core.getfield(items, foible_add(Core.bitcast(Int64, index), 1), false)

foible_vector(lanes...) = Base.ntuple(i -> Core.VecElement(Core.getfield(lanes, i)), Base.Val(Core.nfields(lanes)))

foible_splat(x, count) = Base.ntuple(_ -> Core.VecElement(x), count)

foible_lane(x::Tuple, index) = foible_item(x, index).value
foible_lane(x, index) = x

@inline function foible_with_lane(vector::NTuple{N,Any}, x, index) where {N}
    chosen = foible_add(Core.bitcast(Int64, index), 1)
    return Base.ntuple(i -> i === chosen ? Core.VecElement(x) : Core.getfield(vector, i), Base.Val(N))
end

@inline foible_lanes(f::F, x::NTuple{N,Any}, rest::Vararg{Any,M}) where {F,N,M} = Base.ntuple(Base.Val(N)) do i
    @inline
    Core.VecElement(f(Base.map(operand -> foible_lane(operand, foible_sub(i, 1)), (x, rest...))...))
end

foible_lane_pairs(f::F, x, y) where {F} = (foible_lanes((a, b) -> f(a, b)[1], x, y), foible_lanes((a, b) -> f(a, b)[2], x, y))

macro foible_consistent(definition)
    # What Base.Experimental.@consistent_overlay adds to an overlay. Where Julia lacks it, the overlay stays plain.
    @static if isdefined(Base, :EffectsOverride) && hasfield(Base.EffectsOverride, :consistent_overlay)
        Base.pushmeta!(definition, Base.form_purity_expr(Base.EffectsOverride(; consistent_overlay = true)))
    end
    return esc(definition)
end
