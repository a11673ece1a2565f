# The concrete types at which an overlay is tried. Each signature is made around one lead: a type that goes wherever it
# fits, or a value for parameters such as the `N` of `NTuple{N,T}` and `Val{N}`.
#
# Julia compiles a closure anew for each type that it captures, which would take most of an audit's time. Hence the loops.

const TYPES = Any[Float64, Float32, Int64, Int32, UInt64, UInt32, Float16, Int16, UInt16, Int8, UInt8, Int128, UInt128,
                  Bool, Rational{Int64}, ComplexF64, ComplexF32, UnitRange{Int64}, StepRange{Int64,Int64},
                  StepRangeLen{Int64,Int64,Int64,Int64}, CartesianIndices{2,NTuple{2,Base.OneTo{Int64}}}]
const ARRAYS = Any[Vector{Float64}, Matrix{Float64}, Vector{Int64}]
const VALUES = Any[2, 3, 1, 0, 4, true, false]

"For a parameter that takes none of TYPES."
const SPARE_TYPES = Any[Char, Symbol, Base.RefValue, typeof(+), typeof(abs),
                        map(typeof, (RoundNearest, RoundToZero, RoundUp, RoundDown, RoundFromZero, RoundNearestTiesAway,
                                     RoundNearestTiesUp))...]
const MOST_HOST_METHODS = 40
const MOST_SPARE_TYPES = 40
const DEEPEST = 6

"`unique` and without `nothing`, but with no set that is compiled anew for each type in it."
function distinct(types::Vector{Any})
    kept = Any[]
    for T in types
        T === nothing || (T isa Type ? T in kept : any(Bool[T === other for other in kept])) || push!(kept, T)
    end
    return kept
end

is_constant(T) = Base.issingletontype(T) || (Base.isType(T) && !Base.has_free_typevars(T))
constant(T) = Base.isType(T) ? T.parameters[1] : T.instance
is_julias(T::DataType) = Base.moduleroot(parentmodule(T)) in (Base, Core)

"Whether the prover can take a value of this type as its scalar leaves."
function is_plain(T)
    (T isa DataType && isconcretetype(T) || Base.isType(T)) || return false
    is_constant(T) && return true
    isprimitivetype(T) && return !(T <: Ref) && sizeof(T) in (1, 2, 4, 8, 16)
    return isbitstype(T) && all(Bool[is_plain(fieldtype(T, i)) for i in 1:fieldcount(T)])
end

"Whether sample.jl can make a value of this type."
function is_makeable(T, depth::Int = 0)
    (is_plain(T) || T === Symbol) && return true
    (T isa DataType && isconcretetype(T) && isstructtype(T) && depth < DEEPEST) || return false
    T <: Array && return T.parameters[2] isa Int && is_makeable(T.parameters[1], depth + 1)
    return fieldcount(T) > 0 && all(Bool[is_makeable(fieldtype(T, i), depth + 1) for i in 1:fieldcount(T)])
end

takes_plain(signature) = all(is_plain, signature.parameters)

"The types that a module and those inside it define."
function types_in!(types::Vector{Any}, scope::Module)
    each_global(scope) do name, value
        body = value isa Type ? Base.unwrap_unionall(value) : nothing
        body isa DataType && !isabstracttype(body) && !is_julias(body) && !startswith(string(name), "#") && push!(types, value)
    end
    return types
end

struct Pool
    usual::Vector{Any}
    spare::Vector{Any}
end

widened(pool::Pool) = Pool(Any[pool.usual; ARRAYS; first(filter(is_makeable, pool.spare), MOST_SPARE_TYPES)], pool.spare)

function subtypes_among(types::Vector{Any}, bound)
    found = Any[]
    for T in types
        T isa DataType && T <: bound && push!(found, T)
    end
    return found
end

function leads_to(pool::Pool, bound, lead)
    lead isa Type && typeintersect(lead, bound) !== Union{} || return false
    return lead in pool.usual || (lead <: Array && bound <: AbstractArray) || isempty(subtypes_among(pool.usual, bound))
end

"Of Julia's own types with no fields, Val alone means something with a made-up parameter, and only with a value."
function is_senseless(T::DataType, parameter)
    T <: Tuple && return any(Bool[is_senseless(T.parameters[i], parameter) for i in 1:length(T.parameters)])
    return Base.issingletontype(T) && is_julias(T) && parameter in Any[T.parameters...] && (parameter isa Type || !(T <: Val))
end

"An instance of a type with a `where`."
function instance(pool::Pool, family::UnionAll, lead, depth::Int)
    bound = family.var.ub
    values = Any[example(pool, bound, lead, depth + 1)]
    bound === Any && (lead isa Type ? push!(values, 2, 1) : pushfirst!(values, lead, 2))
    for value in distinct(values)
        found = try
            example(pool, family{value}, lead, depth)
        catch # Julia refuses this parameter
            nothing
        end
        found === nothing || is_senseless(found, value) || return found
    end
    return nothing
end

function tuple_example(pool::Pool, bound::DataType, lead, depth::Int)
    parts = Any[bound.parameters...]
    Base.isvatuple(bound) && append!(parts, fill(Base.unwrapva(pop!(parts)), lead isa Int ? lead : 2))
    found = Any[part isa Type ? example(pool, part, lead, depth + 1) : nothing for part in parts]
    return nothing in found ? nothing : Tuple{found...}
end

function first_example(pool::Pool, candidates::Vector{Any}, bound, lead, depth::Int)
    for T in candidates
        found = T isa Type && !(bound <: T) ? example(pool, typeintersect(T, bound), lead, depth + 1) : nothing
        found === nothing || return found
    end
    return nothing
end

"A subtype of `bound` whose values can be made, or nothing."
function example(pool::Pool, bound, lead, depth::Int = 0)
    (bound === Union{} || depth > DEEPEST) && return nothing
    (isconcretetype(bound) || is_constant(bound)) && return is_makeable(bound) ? bound : nothing
    body = Base.unwrap_unionall(bound)
    is_family = body isa DataType && !isabstracttype(body) # the lead goes into its parameters
    known = append!(Any[lead], pool.usual)
    for T in (is_family ? Any[lead] : known)
        T isa DataType && T <: bound && leads_to(pool, bound, T) && return T
        T in pool.usual && bound <: Type && Type{T} <: bound && return Type{T}
    end
    body isa Union && return first_example(pool, Base.uniontypes(bound), bound, lead, depth)
    append!(push!(known, Vector, Matrix), pool.spare)
    is_family || Base.isType(body) || return first_example(pool, known, bound, lead, depth)
    found = bound isa UnionAll ? instance(pool, bound, lead, depth) :
            bound <: Tuple ? tuple_example(pool, bound, lead, depth) : nothing
    return found === nothing ? get(subtypes_among(known, bound), 1, nothing) : found
end

places(signature) =
    Any[Base.rewrap_unionall(Base.unwrapva(T), signature) for T in Any[Base.unwrap_unionall(signature).parameters...]]

"`start` with each place varied by itself. With no start, one place may settle variables that no lead fits."
function variations(pool::Pool, signature, leads::Vector{Any}, start)
    found = Any[]
    for (i, bound) in enumerate(places(signature))
        if start === nothing
            for T in subtypes_among(pool.usual, bound)
                push!(found, example(pool, typeintersect(signature, Tuple{fill(Any, i - 1)...,T,Vararg{Any}}), T))
            end
        elseif i <= length(start.parameters)
            for member in Base.uniontypes(bound), lead in leads
                parts = Any[start.parameters...]
                parts[i] = example(pool, member, lead)
                parts[i] === nothing || push!(found, Tuple{parts...})
            end
        end
    end
    return found
end

"Each lead in every place that takes it; a call of each of the host's methods; and variations of the first that `is_wanted`."
function signatures(is_wanted, pool::Pool, signature, hosts::Vector{Method})
    usual, spare = copy(pool.usual), Any[]
    for bound in places(signature)
        append!(usual, filter(is_plain, Base.uniontypes(bound)))
        for T in Any[ARRAYS; pool.spare]
            leads_to(pool, bound, T) && push!(spare, T)
        end
    end
    pool = Pool(distinct(usual), pool.spare)
    leads = distinct(Any[pool.usual[1:3]; VALUES; pool.usual; spare])
    found = Any[example(pool, signature, lead) for lead in leads]
    for host in first(hosts, MOST_HOST_METHODS)
        shared = typeintersect(signature, host.sig)
        Base.has_free_typevars(shared) || push!(found, example(pool, shared, leads[1]))
    end
    found = distinct(found)
    start = findfirst(is_wanted, found)
    return distinct(append!(found, variations(pool, signature, leads, start === nothing ? nothing : found[start])))
end

has_keywords(signature) = Base.unwrap_unionall(signature).parameters[1] === typeof(Core.kwcall)

"An overlay's signature. For the method that takes its keywords, that is with all of them given."
function full_signature(method::Method)
    has_keywords(method.sig) || return method.sig
    inner = nothing
    for statement in Base.uncompressed_ast(method).code, part in (statement isa Expr ? statement.args : Any[statement])
        part isa GlobalRef && startswith(string(part.name), "#") && (inner = first(methods(getglobal(part.mod, part.name))))
    end
    inner === nothing && return method.sig
    # The inner method takes itself, the keywords, and then the function and its arguments.
    parts = Any[Base.unwrap_unionall(inner.sig).parameters...]
    count = inner.nargs - method.nargs + 1
    named = filter(i -> !(parts[i] isa Type && parts[i] <: Base.Pairs), 2:count+1)
    types = TypeVar(:Keywords, Tuple{parts[named]...})
    keywords = UnionAll(types, NamedTuple{Tuple(Base.method_argnames(inner)[named]),types})
    return Base.rewrap_unionall(Tuple{typeof(Core.kwcall),keywords,parts[count+2:end]...}, inner.sig)
end
