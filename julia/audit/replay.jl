# A counterexample comes back from the prover as leaves, and is believed only if Julia, running both sides, sees it too.

function leaves_of(value, leaves::Vector{Any} = Any[])
    value isa Type && return leaves
    isprimitivetype(typeof(value)) && return push!(leaves, value)
    foreach(i -> leaves_of(getfield(value, i), leaves), 1:nfields(value))
    return leaves
end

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

"The same bits, through every object that they hold. All NaNs are one value, and so are all exceptions."
function agree(a, b, depth::Int = 0)
    (a isa Threw || b isa Threw || typeof(a) !== typeof(b)) && return typeof(a) === typeof(b)
    (a === b || a isa Ptr || depth > 2DEEPEST) && return true
    a isa Union{AbstractDict,AbstractSet} && return isequal(a, b)
    if a isa DenseArray
        same_element(i) = !isassigned(a, i) || !isassigned(b, i) || agree(a[i], b[i], depth + 1)
        return size(a) == size(b) && all(same_element, 1:length(a)::Int)
    end
    (a isa Type || a isa Module || nfields(a) == 0) && return a isa AbstractFloat && isnan(a) && isnan(b)
    return all(i -> !isdefined(a, i) || !isdefined(b, i) || agree(getfield(a, i), getfield(b, i), depth + 1), 1:nfields(a))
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
    result isa Threw || return literal(scope, result),
                                     is_plain(typeof(result)) ? join(map(bits_of, leaves_of(result)), ", ") : literal(scope, result)
    thrown = result.exception
    text = "throws $(thrown isa Thrown ? typeof(thrown).parameters[1] : nameof(typeof(thrown)))"
    return text, text
end

function call_text(scope::Module, values::Vector{Any})
    keywords = ""
    if values[1] === Core.kwcall
        keywords = "; " * join(("$name = $(literal(scope, values[2][name]))" for name in keys(values[2])), ", ")
        values = values[3:end]
    end
    return "$(literal(scope, values[1]))($(join((literal(scope, value) for value in values[2:end]), ", "))$keywords)"
end

function comparison(scope::Module, call::String, differs::Bool, on_host, on_device)
    expected, given = described(scope, on_host), described(scope, on_device)
    return record(:differs => differs, :call => call, :host => expected[1], :host_bits => expected[2],
                  :device => given[1], :device_bits => given[2])
end

run_on_host(values::Vector{Any}) = outcome(() -> values[1](values[2:end]...))

"A function that runs a call of this signature on `side`, given its callee and arguments."
function runner(side::Side, signature, purpose::Symbol)
    call, types = Call{signature,Nothing}(), Any[signature.parameters...]
    entry = Tuple{typeof(called),typeof(call),Any[is_constant(T) ? Nothing : T for T in types]...}
    run = compiled(side, gather_cut!(Graph(), side, entry, purpose))
    passed(values) = Any[is_constant(types[i]) ? nothing : values[i] for i in eachindex(types)]
    return (values::Vector{Any}) -> outcome(() -> run(called, pushfirst!(passed(values), call)))
end

"Runs both sides, unless the prover has shown that the device's never `ends`."
function replay(scope::Module, device::Side, signature, bits::Vector{String}, ends::Bool)
    leaves = Any[from_bits(T, text) for (T, text) in zip(argument_leaves(signature), bits)]
    values = Any[rebuilt(Call{signature,Nothing}(), leaves...)...]
    on_host = run_on_host(values)
    on_device = ends ? runner(device, signature, :replay)(values) : nothing
    return comparison(scope, call_text(scope, values), !ends || !agree(on_host, on_device), on_host, on_device)
end
