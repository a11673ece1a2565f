# A trial is one overlay at one list of concrete types. The prover sees its arguments and result as their scalar
# leaves; a counterexample comes back as leaves, and is believed only if Julia, running both sides, sees it too.

const TYPES = Any[Float64, Float32, Int64, Int32, UInt64, UInt32, Float16, Int16, UInt16, Int8, UInt8, Int128, UInt128,
                  Bool, Rational{Int64}, ComplexF64, ComplexF32, UnitRange{Int64}, StepRange{Int64,Int64},
                  StepRangeLen{Int64,Int64,Int64,Int64}, CartesianIndices{2,NTuple{2,Base.OneTo{Int64}}}]
const MOST_TRIALS = 24
const MOST_PLAIN_TRIALS = 6
const MOST_LEAVES = 32
const Scalar = Union{Bool,Char,Base.BitInteger,Base.IEEEFloat}

"`unique`, without a set that is compiled anew for each type in it."
function distinct(types::Vector{Any})
    kept = Any[]
    for T in types
        T in kept || push!(kept, T)
    end
    return kept
end

is_constant(T) = Base.issingletontype(T) || (Base.isType(T) && !Base.has_free_typevars(T))
constant(T) = Base.isType(T) ? T.parameters[1] : T.instance

function is_plain(T)
    (T === Union{} || is_constant(T)) && return T !== Union{}
    return isbitstype(T) && (isprimitivetype(T) ? T <: Scalar : all(is_plain, fieldtypes(T)))
end

function leaf_types(T, leaves::Vector{Any} = Any[])
    is_constant(T) && return leaves
    isprimitivetype(T) ? push!(leaves, T) : foreach(field -> leaf_types(field, leaves), fieldtypes(T))
    return leaves
end

argument_leaves(signature) = foldl((leaves, T) -> leaf_types(T, leaves), signature.parameters; init = Any[])

"""
Signatures to try a method at: each type in every place that takes it, then each place varied by itself. A parameter
that is itself of a plain type is tried at that type, whatever the list says.
"""
function signatures(method::Method, types::Vector{Any})
    pool = Any[types; Any[Type{T} for T in types]]
    function choices(parameter)
        bound = Base.rewrap_unionall(parameter, method.sig)
        own = filter(is_plain, Base.uniontypes(bound))
        return distinct(Any[filter(T -> T <: bound, pool); own])
    end
    parameters = Any[Base.unwrap_unionall(method.sig).parameters...]
    rest = Base.isvarargtype(parameters[end]) ? choices(Base.unwrapva(pop!(parameters))) : nothing
    fixed = Vector{Any}[choices(parameter) for parameter in parameters]
    shapes = rest === nothing ? [fixed] : [Vector{Any}[fixed; fill(rest, count)] for count in (1, 2, 0)]
    filter!(shape -> !any(isempty, shape), shapes)
    found = Any[]
    for T in types, shape in shapes
        fitting(place) = T in place ? T : Type{T} in place ? Type{T} : first(place)
        push!(found, Tuple{Any[fitting(place) for place in shape]...})
    end
    for shape in shapes, (i, place) in enumerate(shape), T in place
        push!(found, Tuple{Any[j == i ? T : first(shape[j]) for j in eachindex(shape)]...})
    end
    return distinct(found)
end

# ---- The functions that are compiled. They use builtins alone, so no overlay can change them. ----

struct Call{Signature,Result} end

"An expression for a value of type `T` from the next `leaves`. Each struct, with its type, is also added to `structs`."
function assembled(T, next::Ref{Int}, structs::Vector{Any})
    is_constant(T) && return QuoteNode(constant(T))
    isprimitivetype(T) && return :(Core.getfield(leaves, $(next[] += 1)))
    fields = Any[assembled(field, next, structs) for field in fieldtypes(T)]
    T <: Union{Tuple,NamedTuple} || push!(structs, Expr(:new, T, fields...))
    return T <: Tuple ? :(Core.tuple($(fields...))) : Expr(:new, T, fields...)
end

function assembled_call(signature, structs::Vector{Any} = Any[])
    next = Ref(0)
    return Expr(:call, Any[assembled(T, next, structs) for T in signature.parameters]...)
end

const SLOT_SIZE = 16

function stores!(statements::Vector{Any}, T, value)
    if isprimitivetype(T)
        slot = :(Core.Intrinsics.add_ptr(out, $(UInt(SLOT_SIZE * length(statements)))))
        push!(statements, :(Core.Intrinsics.pointerset(Core.bitcast($(Ptr{T}), $slot), $value, 1, 1)))
    elseif !is_constant(T)
        foreach(i -> stores!(statements, fieldtype(T, i), :(Core.getfield($value, $i))), 1:fieldcount(T))
    end
    return statements
end

side_body(signature, R) =
    Expr(:block, :(result = Core.typeassert($(assembled_call(signature)), $R)), stores!(Any[], R, :result)..., nothing)

# A struct is valid if its constructor makes it from its fields: 2//4 and 1//-2 are no inputs.
function validity_body(signature)
    structs = Any[]
    assembled_call(signature, structs)
    valid = foldr((made, rest) -> :($(Expr(:call, made.args...)) === $made && $rest), structs; init = true)
    return Expr(:block, stores!(Any[], Bool, valid)..., nothing)
end

@specialize
@generated foible_host(::Call{S,R}, out::Ptr{Cvoid}, leaves...) where {S,R} = side_body(S, R)
@generated foible_device(::Call{S,R}, out::Ptr{Cvoid}, leaves...) where {S,R} = side_body(S, R)
@generated foible_assume(::Call{S}, out::Ptr{Cvoid}, leaves...) where {S} = validity_body(S)
@generated replayed(::Call{S}, leaves...) where {S} = assembled_call(S)
@generated rebuilt(::Call{S}, leaves...) where {S} = Expr(:tuple, assembled_call(S).args...)
@nospecialize

llvm_type(T) =
    T === Bool ? "i1" : T === Float16 ? "half" : T === Float32 ? "float" : T === Float64 ? "double" : "i$(8sizeof(T))"

"IR for `foible.NAME`, which takes and gives leaves, around Julia's `foible_NAME` in `text`."
function wrapper(text::String, name::String, arguments::Vector{Any}, results::Vector{Any})
    inner = match(Regex("^define [^@]*(@julia_foible_$(name)_[0-9]+)\\(", "m"), text)[1]
    types = String[llvm_type(T) for T in results]
    result = isempty(types) ? "void" : length(types) == 1 ? types[1] : "{ $(join(types, ", ")) }"
    parameters = String["$(llvm_type(T)) %a$i" for (i, T) in enumerate(arguments)]
    lines = ["define $result @foible.$name($(join(parameters, ", "))) {",
             "%out = alloca [$(SLOT_SIZE * length(types)) x i8], align $SLOT_SIZE"]
    for i in findall(T -> T === Bool, arguments)
        push!(lines, "%b$i = zext i1 %a$i to i8")
        parameters[i] = "i8 %b$i"
    end
    push!(lines, "call void $inner($(join(["ptr %out"; parameters], ", ")))")
    value = isempty(types) ? "" : "poison"
    for (i, type) in enumerate(types)
        push!(lines, "%p$i = getelementptr i8, ptr %out, i64 $(SLOT_SIZE * (i - 1))")
        push!(lines, type == "i1" ? "%m$i = load i8, ptr %p$i\n%v$i = trunc i8 %m$i to i1" : "%v$i = load $type, ptr %p$i")
        length(types) > 1 && push!(lines, "%r$i = insertvalue $result $value, $type %v$i, $(i - 1)")
        value = length(types) > 1 ? "%r$i" : "%v$i"
    end
    return join([lines; "ret $result $value\n}\n"], "\n")
end

"Adds to `trial` the module that the prover is to be given."
function pose!(trial::Record, host::Side, device::Side, signature)
    expected, given = result_type(host, signature), result_type(device, signature)
    R = expected !== Union{} ? expected : is_plain(given) ? given : Any
    R === Any && expected === Union{} || is_plain(R) || throw(Undecided("it gives $R, which is no plain bits type"))
    R = R === Any ? Nothing : R
    arguments, results = argument_leaves(signature), leaf_types(R)
    length(arguments) + length(results) > MOST_LEAVES && throw(Undecided("its values have too many parts"))
    if !(given <: R) # the wrapper throws there, which would pass for agreeing with a host that throws
        trial[:unprovable] = "the overlay gives $given, and the host $expected"
    end
    call(entry) = Tuple{typeof(entry),Call{signature,R},Ptr{Cvoid},arguments...}
    calls = Pair{Side,Any}[host => call(foible_host), device => call(foible_device)]
    structs = Any[]
    assembled_call(signature, structs)
    for made in structs
        T = made.args[1]
        hasmethod(T, Tuple{fieldtypes(T)...}) || throw(Undecided("no constructor of $T takes its fields, to tell its valid values"))
    end
    isempty(structs) || push!(calls, host => call(foible_assume))
    text = llvm_text(calls)
    trial[:module] = text * wrapper(text, "host", arguments, results) * wrapper(text, "device", arguments, results) *
                     (isempty(structs) ? "" : wrapper(text, "assume", arguments, Any[Bool]))
    trial[:signs] = join(T <: Signed ? "s" : "u" for T in [arguments; results])
end

# ---- Replay ----

function leaves_of(value, leaves::Vector{Any} = Any[])
    value isa Type && return leaves
    isprimitivetype(typeof(value)) && return push!(leaves, value)
    foreach(i -> leaves_of(getfield(value, i), leaves), 1:nfields(value))
    return leaves
end

unsigned_type(T) = (UInt8, UInt16, UInt32, UInt64, UInt128)[trailing_zeros(sizeof(T))+1]
from_bits(T, text::String) = Core.bitcast(T, parse(UInt128, text) % unsigned_type(T))
bits_of(leaf) = repr(Core.bitcast(unsigned_type(typeof(leaf)), leaf))

struct Threw
    exception::Any
end

function outcome(run)
    try
        return run()
    catch exception
        return Threw(exception)
    end
end

function agree(a, b)
    (a isa Threw || b isa Threw || typeof(a) !== typeof(b)) && return typeof(a) === typeof(b)
    same(x, y) = x === y || (x isa AbstractFloat && isnan(x) && isnan(y))
    return isbits(a) ? all(splat(same), zip(leaves_of(a), leaves_of(b))) : a === b
end

"Julia source that gives exactly this value, type and all."
function literal(scope::Module, value)
    T = typeof(value)
    value isa Union{Int8,Int16,Int32,Int128} && return "$T($value)"
    value isa Base.IEEEFloat && isnan(value) && value !== T(NaN) && return "reinterpret($T, $(bits_of(value)))"
    (!isbits(value) || isprimitivetype(T) || is_constant(T) || T === Rational{Int}) && return spelled(scope, value)
    fields = join((literal(scope, getfield(value, i)) for i in 1:nfields(value)), ", ")
    return value isa Tuple ? "($fields$(nfields(value) == 1 ? "," : ""))" :
           value isa NamedTuple ? spelled(scope, value) : "$(spelled(scope, T))($fields)"
end

"For people, and as JSON reports give it."
function described(scope::Module, result)
    result isa Threw || return literal(scope, result), isbits(result) ? join(map(bits_of, leaves_of(result)), ", ") : ""
    thrown = result.exception
    text = "throws $(thrown isa Thrown ? typeof(thrown).parameters[1] : nameof(typeof(thrown)))"
    return text, text
end

"Runs both sides, unless the prover has shown that the device's never `ends`."
function replay(scope::Module, device::Side, signature, bits::Vector{String}, ends::Bool)
    leaves = Any[from_bits(T, text) for (T, text) in zip(argument_leaves(signature), bits)]
    call = Call{signature,Nothing}()
    compiled = runnable(device, Tuple{typeof(replayed),typeof(call),argument_leaves(signature)...})
    on_host = outcome(() -> replayed(call, leaves...))
    on_device = ends ? outcome(() -> invoke(replayed, compiled, call, leaves...)) : nothing
    values = rebuilt(call, leaves...)
    text = "$(spelled(scope, values[1]))($(join((literal(scope, value) for value in values[2:end]), ", ")))"
    expected, given = described(scope, on_host), described(scope, on_device)
    return record(:differs => !ends || !agree(on_host, on_device), :call => text, :host => expected[1], :host_bits => expected[2],
                  :device => given[1], :device_bits => given[2])
end
