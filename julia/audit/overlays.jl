# The checks on one table. What dispatch alone decides is reported from here; the rest goes to the prover as trials.

const MOST_TRIALS = (plain = 24, objects = 3)
const MOST_UNCLAIMED_TRIALS = (plain = 3, objects = 1)

struct Audit
    session::Session
    scope::Module
    table::Core.MethodTable
    host::Side
    plain::Side # the host's methods again, for code that is to be changed and run
    device::Side
end

Audit(session::Session, scope::Module, table::Core.MethodTable; folds::Bool) =
    Audit(session, scope, table, host_side(), Side(Device(no_overlays; folds = false)), Side(Device(table; folds)))

world_of(audit::Audit) = audit.device.compiler.overlays.world
place(audit::Audit, method::Method) = place(audit.session, method)

keyword_text(type::String) = startswith(type, "@NamedTuple{") ? chop(type; head = length("@NamedTuple{")) : "..."

"A signature's parameters: `(Float32, Type{T}) where T`."
function parameter_text(scope::Module, signature)
    variables = String[]
    while signature isa UnionAll
        push!(variables, spelled(scope, signature.var))
        signature = signature.body
    end
    parts = String[spelled(scope, T) for T in signature.parameters]
    list = has_keywords(signature) ? "$(join(parts[4:end], ", ")); $(keyword_text(parts[2]))" : join(parts[2:end], ", ")
    return isempty(variables) ? "($list)" : "($list) where {$(join(variables, ", "))}"
end

title(audit::Audit, method::Method) = "`$(name_of(method))$(parameter_text(audit.scope, method.sig))`"

"The overlay that a call of exactly this signature reaches, or nothing."
function overlay_for(audit::Audit, signature)
    match, _ = CC._findsup(signature, audit.table, world_of(audit))
    return match === nothing ? nothing : match.method
end

host_methods(audit::Audit, signature) =
    Method[match.method for match in Base._methods_by_ftype(signature, -1, world_of(audit))]

function report_dead(audit::Audit, method::Method)
    if has_keywords(method.sig) # one report is enough for a definition that is dead without its keywords too
        positional = Tuple{Base.unwrap_unionall(method.sig).parameters[3:end]...}
        isempty(host_methods(audit, Base.rewrap_unionall(positional, method.sig))) && return
    end
    others = host_methods(audit, Tuple{places(method.sig)[has_keywords(method.sig) ? 3 : 1],Vararg{Any}})
    # `function f end` with a plain overlay is one way to write a device function.
    harmless = isempty(others) && !claims(method)
    notes = Any[note(place(audit, other), "the host has $(title(audit, other))") for other in first(others, 3)]
    help = isempty(others) ? "give the function a host method, as @device_function does" :
           "no call that works on the host reaches it: give it the host's parameters, or remove it"
    diagnose(audit.session, harmless ? "warning" : "error", "dead", place(audit, method),
             "the overlay $(title(audit, method)) matches no host method", :notes => notes, :help => help)
end

"The calls that both methods match and that no overlay wins, or nothing."
function contested(overlays::Vector{Method}, a::Method, b::Method)
    shared = typeintersect(a.sig, b.sig)
    (shared === Union{} || Base.has_bottom_parameter(shared)) && return nothing
    beats(winner, other) = winner === other || Base.morespecific(winner.sig, other.sig)
    winners = Any[winner.sig for winner in overlays if beats(winner, a) && beats(winner, b)]
    return beats(a, b) || beats(b, a) || shared <: Union{winners...} ? nothing : shared
end

function report_ambiguous(audit::Audit, a::Method, b::Method, shared)
    calls = "$(name_of(a))$(parameter_text(audit.scope, shared))"
    diagnose(audit.session, "error", "ambiguous", place(audit, a),
             "the overlays $(title(audit, a)) and $(title(audit, b)) both match `$calls`",
             :notes => Any[note(place(audit, b), "the other overlay is here")],
             :help => "Julia silently uses neither: add an overlay for `$calls`, or narrow one of them")
end

never_throws(side::Side, signature) = all(target -> CC.is_nothrow(frame_of(side, target).ipo_effects), targets(side, signature))

function trial(audit::Audit, signature, concrete::Bool)
    result = record(:signature => parameter_text(audit.scope, signature))
    try
        host_throws = only_throws(audit.host, signature)
        given = result_type(audit.device, signature)
        result[:host_throws] = result_type(audit.host, signature) === Union{}
        result[:returns] = given !== Union{} && (given !== Any || never_throws(audit.device, signature))
        result[:both_throw] = host_throws && only_throws(audit.device, signature)
        result[:both_throw] && return result
        concrete || throw(Undecided("it takes none of the types that are tried"))
        result[:id] = string(length(push!(audit.session.trials, (audit, signature))))
        pose!(result, audit.host, audit.device, signature)
    catch exception
        result[:reason] = exception isa Undecided ? exception.reason : "Julia cannot compile it: $(explained(exception))"
    end
    return result
end

"Whether the host's method is not meant for these types, as something that it calls has no method for them."
function misfits(host::Side, signature)
    try
        return only_throws(host, signature) && thrown_by(host, targets(host, signature)[1]) === :MethodError
    catch # the trial will say why Julia cannot compile it
        return false
    end
end

function concrete_trials(audit::Audit, method::Method, pool::Pool, is_thorough::Bool)
    most = is_thorough ? MOST_TRIALS : MOST_UNCLAIMED_TRIALS
    never_works = result_type(audit.host, method.sig) === Union{}
    fits(signature) = overlay_for(audit, signature) === method && !isempty(host_methods(audit, signature)) &&
                      (never_works || !misfits(audit.host, signature))
    plain, objects = Record[], Record[]
    for signature in signatures(fits, pool, full_signature(method), host_methods(audit, method.sig))
        trials, limit = takes_plain(signature) ? (plain, most.plain) : (objects, most.objects)
        length(trials) < limit && fits(signature) && push!(trials, trial(audit, signature, true))
    end
    return [objects; plain]
end

"With a `cause`, which says what the overlay costs, it is tried as if it claimed to be consistent."
function send_trials(audit::Audit, method::Method, pool::Pool, cause::Union{Record,Nothing} = nothing)
    throws, is_thorough = result_type(audit.device, method.sig) === Union{}, claims(method) || cause !== nothing
    trials = throws ? filter(whole -> get(whole, :both_throw, false), [trial(audit, method.sig, false)]) : Record[]
    isempty(trials) && append!(trials, concrete_trials(audit, method, pool, is_thorough))
    # A parameter with no type may be meant for a function, an array or one of the file's own types.
    isempty(trials) && append!(trials, concrete_trials(audit, method, widened(pool), is_thorough))
    isempty(trials) && push!(trials, trial(audit, method.sig, false))
    send(audit.session.output, "overlay",
         merge(place(audit, method), something(cause, record()),
               record(:name => name_of(method), :claims => is_thorough, :trials => trials,
                      :signature => parameter_text(audit.scope, method.sig))))
end

pool_for(audit::Audit, types::Vector{Any}) =
    Pool(types, distinct(types_in!(types_in!(copy(SPARE_TYPES), audit.scope), audit.table.module)))

"A method that the host lacks is in use if the compiler has come upon it from another overlay."
function report_unused(audit::Audit, hostless::Vector{Method})
    isempty(hostless) && return
    for method in overlays_of(audit.table)
        isempty(host_methods(audit, method.sig)) || result_type(audit.device, method.sig)
    end
    foreach(method -> method in audit.device.compiler.overlays.seen || report_dead(audit, method), hostless)
end

function is_wanted(session::Session, method::Method)
    pattern(text) = Regex("^\\Q" * replace(text, "*" => "\\E.*\\Q") * "\\E\$")
    return isempty(session.only) || any(text -> occursin(pattern(text), name_of(method)), session.only)
end

"Gives how many overlays were looked at."
function check_overlays(audit::Audit, types::Vector{Any})
    wanted = filter(method -> is_wanted(audit.session, method), overlays_of(audit.table))
    pool, overlays, hostless = pool_for(audit, types), Method[], Method[]
    for method in wanted
        later = findfirst(other -> other.primary_world > method.primary_world && other.sig == method.sig, wanted)
        later === nothing && push!(overlays, method)
        later === nothing ||
            diagnose(audit.session, "warning", "shadowed", place(audit, method),
                     "the overlay $(title(audit, method)) is defined again",
                     :notes => Any[note(place(audit, wanted[later]), "this definition wins")], :help => "remove one of them")
    end
    for (i, method) in enumerate(overlays)
        isempty(host_methods(audit, method.sig)) ? push!(hostless, method) : send_trials(audit, method, pool)
        for other in overlays[i+1:end]
            shared = contested(overlays, method, other)
            shared === nothing || report_ambiguous(audit, method, other, shared)
        end
    end
    report_unused(audit, hostless)
    return length(wanted)
end
