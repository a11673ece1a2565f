# A trial is one overlay at one list of concrete types. The prover sees its arguments and result as their scalar
# leaves. A result that may have several types is a number that says which, and then the leaves of each.

const MOST_LEAVES = 32

unsigned_type(T) = (UInt8, UInt16, UInt32, UInt64, UInt128)[trailing_zeros(sizeof(T))+1]

function leaf_types(T, leaves::Vector{Any} = Any[])
    is_constant(T) && return leaves
    T isa Union && return foldl((leaves, member) -> leaf_types(member, leaves), Base.uniontypes(T); init = push!(leaves, UInt8))
    isprimitivetype(T) ? push!(leaves, T) : foreach(field -> leaf_types(field, leaves), fieldtypes(T))
    return leaves
end

argument_leaves(signature) = foldl((leaves, T) -> leaf_types(T, leaves), signature.parameters; init = Any[])

# ---- The functions that are compiled. They use builtins alone, so no overlay can change them. ----

struct Call{Signature,Result} end

"An expression for a value of type `T` from the next `leaves`. `remade` gets each struct and enum as its constructor's call => itself."
function assembled(T, next::Ref{Int}, remade::Vector{Any})
    is_constant(T) && return QuoteNode(constant(T))
    if isprimitivetype(T)
        leaf = :(Core.getfield(leaves, $(next[] += 1)))
        T <: Enum && push!(remade, Expr(:call, T, :(Core.bitcast($(Base.Enums.basetype(T)), $leaf))) => leaf)
        return leaf
    end
    fields = Any[assembled(field, next, remade) for field in fieldtypes(T)]
    T <: Union{Tuple,NamedTuple} || push!(remade, Expr(:call, T, fields...) => Expr(:new, T, fields...))
    return T <: Tuple ? :(Core.tuple($(fields...))) : Expr(:new, T, fields...)
end

function assembled_call(signature, remade::Vector{Any} = Any[])
    next = Ref(0)
    return Expr(:call, Any[assembled(T, next, remade) for T in signature.parameters]...)
end

const SLOT_SIZE = 16

"Code that stores the leaves of `value` in the next slots."
function stored(T, value, next::Ref{Int} = Ref(0))
    is_constant(T) && return nothing
    if T isa Union
        which = next[]
        next[] += 1
        member(i, M) = :(Core.isa($value, $M) && ($(stored(UInt8, UInt8(i), Ref(which))); $(stored(M, value, next))))
        return Expr(:block, Any[member(i, M) for (i, M) in enumerate(Base.uniontypes(T))]...)
    end
    isprimitivetype(T) ||
        return Expr(:block, Any[stored(fieldtype(T, i), :(Core.getfield($value, $i)), next) for i in 1:fieldcount(T)]...)
    index = SLOT_SIZE ÷ sizeof(T) * ((next[] += 1) - 1) + 1
    return :(Core.Intrinsics.pointerset(Core.bitcast($(Ptr{T}), out), $value, $index, 1))
end

side_body(signature, R) =
    Expr(:block, :(result = Core.typeassert($(assembled_call(signature)), $R)), stored(R, :result), nothing)

# A struct is valid if its constructor makes it from its fields: 2//4 and 1//-2 are no inputs.
function validity_body(signature)
    remade = Any[]
    assembled_call(signature, remade)
    valid = foldr((pair, rest) -> :($(pair.first) === $(pair.second) && $rest), remade; init = true)
    return Expr(:block, stored(Bool, valid), nothing)
end

"Refuses a struct that has values which `validity_body` would leave out."
function require_remade(T)
    T <: Enum && return
    refuse(why) = throw(Undecided("the valid values of $(nameof(T)) cannot be told, as $why"))
    hasmethod(T, Tuple{fieldtypes(T)...}) || refuse("no constructor takes its fields")
    is_julias(T) && return
    for method in [methods(T)...; methods(T.name.wrapper)...]
        method.nargs != fieldcount(T) + 1 && isdefined(method, :source) &&
            any(statement -> Meta.isexpr(statement, :new), Base.uncompressed_ast(method).code) &&
            refuse("it has several inner constructors")
    end
    for seed in 1:SAMPLES
        value = attempt(() -> made(T, Dice(seed)))
        value === nothing || attempt(() -> T(Any[getfield(value, i) for i in 1:nfields(value)]...)) === value ||
            refuse("its constructor changes its fields")
    end
end

@specialize
@generated foible_host(::Call{S,R}, out::Ptr{Cvoid}, leaves...) where {S,R} = side_body(S, R)
@generated foible_device(::Call{S,R}, out::Ptr{Cvoid}, leaves...) where {S,R} = side_body(S, R)
@generated foible_assume(::Call{S}, out::Ptr{Cvoid}, leaves...) where {S} = validity_body(S)
@generated rebuilt(::Call{S}, leaves...) where {S} = Expr(:tuple, assembled_call(S).args...)
@generated called(::Call{S}, values...) where {S} =
    Expr(:call, Any[is_constant(T) ? QuoteNode(constant(T)) : :(Core.getfield(values, $i)) for (i, T) in enumerate(S.parameters)]...)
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
    length(types) > 1 && foreach(i -> push!(lines, "%z$i = getelementptr i8, ptr %out, i64 $(SLOT_SIZE * (i - 1))",
                                           "store $(types[i] == "i1" ? "i8" : types[i]) zeroinitializer, ptr %z$i"), eachindex(types))
    for i in findall(T -> T === Bool, arguments)
        push!(lines, "%b$i = zext i1 %a$i to i8")
        parameters[i] = "i8 %b$i"
    end
    takes_integer = VERSION < v"1.12-" # for a Ptr
    takes_integer && push!(lines, "%address = ptrtoint ptr %out to i64")
    push!(lines, "call void $inner($(join([takes_integer ? "i64 %address" : "ptr %out"; parameters], ", ")))")
    value = isempty(types) ? "" : "poison"
    for (i, type) in enumerate(types)
        push!(lines, "%p$i = getelementptr i8, ptr %out, i64 $(SLOT_SIZE * (i - 1))")
        push!(lines, type == "i1" ? "%m$i = load i8, ptr %p$i\n%v$i = trunc i8 %m$i to i1" : "%v$i = load $type, ptr %p$i")
        length(types) > 1 && push!(lines, "%r$i = insertvalue $result $value, $type %v$i, $(i - 1)")
        value = length(types) > 1 ? "%r$i" : "%v$i"
    end
    return join([lines; "ret $result $value\n}\n"], "\n")
end

"IR for `foible.near`: the overlay, but for the inputs where the host throws or either side gives no finite number."
function near_wrapper(arguments::Vector{Any}, result)
    T, passed = llvm_type(result), join(("$(llvm_type(A)) %a$i" for (i, A) in enumerate(arguments)), ", ")
    return """
        define $T @foible.near($passed) {
        %host = call $T @foible.host($passed)
        %device = call $T @foible.device($passed)
        %host.zero = fsub $T %host, %host
        %device.zero = fsub $T %device, %device
        %finite = fcmp ord $T %host.zero, %device.zero
        %near = select i1 %finite, $T %device, $T %host
        ret $T %near
        }
        """
end

"Adds to `trial` the module that the prover is to be given."
function pose!(trial::Record, host::Side, device::Side, signature)
    expected, given = result_type(host, signature), result_type(device, signature)
    all_plain(T) = T === Union{} || all(is_plain, Base.uniontypes(T))
    takes_plain(signature) || throw(Undecided("it takes an object, which the prover does not model"))
    all_plain(expected) || throw(Undecided("it gives $expected, which is no plain bits type"))
    R = all_plain(given) ? Union{expected,given} : expected
    R = R === Union{} ? Nothing : R
    arguments, results = argument_leaves(signature), leaf_types(R)
    length(arguments) + length(results) > MOST_LEAVES && throw(Undecided("its values have too many parts"))
    if !(given <: R) # the wrapper throws there, which would pass for agreeing with a host that throws
        trial[:unprovable] = "the overlay gives $given, and the host $expected"
    end
    call(entry) = Tuple{typeof(entry),Call{signature,R},Ptr{Cvoid},arguments...}
    calls = Pair{Side,Any}[host => call(foible_host), device => call(foible_device)]
    remade = Any[]
    assembled_call(signature, remade)
    foreach(pair -> require_remade(pair.first.args[1]), remade)
    isempty(remade) || push!(calls, host => call(foible_assume))
    text = provable_text(calls)
    trial[:module] = text * wrapper(text, "host", arguments, results) * wrapper(text, "device", arguments, results) *
                     (isempty(remade) ? "" : wrapper(text, "assume", arguments, Any[Bool])) *
                     (R <: Base.IEEEFloat && isconcretetype(R) ? near_wrapper(arguments, R) : "")
    trial[:signs] = join(T <: Signed ? "s" : "u" for T in [arguments; results])
end
