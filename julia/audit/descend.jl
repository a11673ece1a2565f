# --descend: the calls under an expression, with their effects on both sides, and the overlays that cost a fold. Those are
# found by experiment: an overlay is a cause if the fold comes back without it, and goes again with it.

const MOST_ROWS = 200

"The signature of a function that computes the expression. Each `::TYPE` in it is a parameter."
function as_function(scope::Module, expression)
    parameters = Any[]
    function replaced(part)
        Meta.isexpr(part, :(::), 1) && return push!(parameters, :($(gensym())::$(part.args[1])))[end].args[1]
        return part isa Expr ? Expr(part.head, Any[replaced(x) for x in part.args]...) : part
    end
    body = replaced(expression)
    f = Core.eval(scope, Expr(:->, Expr(:tuple, parameters...), body))
    return only(invokelatest(methods, f)).sig
end

"The same, for what the user wrote: a name that is not defined would only look like a call that does not fold."
function as_question(scope::Module, expression)
    has_locals = Ref(false)
    each_expression(part -> has_locals[] |= part.head in (:->, :(=), :do), expression)
    has_locals[] || each_expression(expression) do part
        part.head === :call && foreach(name -> name isa Symbol && getglobal(scope, name), part.args)
    end
    return as_function(scope, expression)
end

"Whether the call is replaced by its value."
function folds(side::Side, signature)
    frame = frame_of(side, only(targets(side, signature)))
    is_known = frame.bestguess isa Core.Const || is_constant(CC.widenconst(frame.bestguess))
    return is_known && CC.is_removable_if_unused(frame.ipo_effects)
end

"A question is made after the audit's sides were, so it needs sides that know of it."
host_folds(question) = folds(host_side(), question)
device_folds(audit::Audit, question, hidden::Vector{Method} = Method[]) =
    folds(Side(Device(audit.table; folds = true, hidden)), question)

function causes_of(audit::Audit, question)
    hidden = Method[]
    while true # the host's method, in place of an overlay, may lead to more of them
        side = Side(Device(audit.table; folds = true, hidden = copy(hidden)))
        folds(side, question) && break
        isempty(side.compiler.overlays.seen) && return Method[]
        append!(hidden, side.compiler.overlays.seen)
    end
    for overlay in sort(hidden; by = !claims)
        others = filter(!=(overlay), hidden)
        device_folds(audit, question, others) && (hidden = others)
    end
    return hidden
end

struct Descent
    audit::Audit
    rows::Vector{Record}
    expanded::Vector{Core.MethodInstance}
    lost::Vector{Pair{String,Any}} # the calls that only the host folds, each with its question
end

effects_text(effects) = sprint(show, effects)

"The arguments of each call of a generic function in the method, as far as inference knows them; the callee comes first."
function calls_in(side::Side, target::Core.MethodInstance)
    code, found = inferred(side, target, false), Vector{Any}[]
    for statement in (code isa Core.CodeInfo ? code.code : [])
        call = Meta.isexpr(statement, :(=)) ? statement.args[2] : statement
        Meta.isexpr(call, :call) || continue
        known = Any[CC.argextype(x, code, CC.sptypes_from_meth_instance(target)) for x in call.args]
        types = Any[CC.widenconst(x) for x in known]
        !(Union{} in types) && !(types[1] <: Core.Builtin) && (isconcretetype(types[1]) || Base.isType(types[1])) && push!(found, known)
    end
    return found
end

is_value(known) = known isa Core.Const || is_constant(CC.widenconst(known))
value_of(known) = known isa Core.Const ? known.val : constant(CC.widenconst(known))

function known_call_text(scope::Module, known::Vector{Any})
    parts = String[is_value(x) ? literal(scope, value_of(x)) : "::$(spelled(scope, CC.widenconst(x)))" for x in known]
    return "$(parts[1])($(join(parts[2:end], ", ")))"
end

function add_row!(descent::Descent, known::Vector{Any}, depth::Int)
    audit = descent.audit
    signature = Tuple{Any[CC.widenconst(x) for x in known]...}
    hosts, devices = targets(audit.host, signature), targets(audit.device, signature)
    effects(side, all) = isempty(all) ? nothing : reduce(CC.merge_effects, [frame_of(side, x).ipo_effects for x in all])
    on_host, on_device = effects(audit.host, hosts), effects(audit.device, devices)
    row = record(:depth => depth, :call => known_call_text(audit.scope, known),
                 :host => on_host === nothing ? "no method" : effects_text(on_host),
                 :device => on_device === nothing ? "no method" : effects_text(on_device))
    push!(descent.rows, row)
    if all(is_value, known)
        # With no arguments it may be a kernel, which has no caller to evaluate it. Julia 1.10 tells the two apart.
        question = length(known) == 1 && length(hosts) == 1 && host_folds(signature) ? signature :
                   as_function(audit.scope, Expr(:call, Any[QuoteNode(value_of(x)) for x in known]...))
        row[:host_folds], row[:device_folds] = invokelatest(host_folds, question), invokelatest(device_folds, audit, question)
        row[:host_folds] && !row[:device_folds] && push!(descent.lost, row[:call] => question)
    end
    for target in devices
        is_overlay(target.def) && merge!(row, place(audit, target.def), record(:overlay => claims(target.def) ? "consistent" : "plain"))
        is_of_interest = depth == 0 || !CC.is_nonoverlayed(on_device) || is_overlay(target.def)
        is_of_interest && !(target in descent.expanded) && add_rows!(descent, target, depth + 1)
    end
end

function add_rows!(descent::Descent, target::Core.MethodInstance, depth::Int)
    push!(descent.expanded, target)
    for known in calls_in(descent.audit.device, target)
        # Past the limit the causes are still found, as they do not come from the rows.
        length(descent.rows) < MOST_ROWS && add_row!(descent, known, depth)
    end
end

"What would bring the fold back, if the overlay is consistent."
function change_for(audit::Audit, overlay::Method)
    HAS_CLAIMS || return "Julia $VERSION folds through no overlay; from 1.11 on, declare it with @consistent_overlay"
    claims(overlay) && return "its own code is not known to be foldable: put Base.@assume_effects :foldable before its `function`"
    lines = isfile(place(audit, overlay)[:file]) ? readlines(place(audit, overlay)[:file]) : String[]
    line = strip(get(lines, overlay.line, ""))
    occursin("@overlay", line) || return "declare it with Base.Experimental.@consistent_overlay"
    return "write " * replace(line, r"(Base\.Experimental\.)?@overlay" => "Base.Experimental.@consistent_overlay"; count = 1)
end

function descend(audit::Audit, text::String, question, types::Vector{Any})
    descent = Descent(audit, Record[], Core.MethodInstance[], Pair{String,Any}[])
    add_rows!(descent, only(targets(audit.device, question)), 0)
    is_lost(row) = row[:depth] == 0 && get(row, :host_folds, false) && !row[:device_folds]
    on_host, on_device = host_folds(question), device_folds(audit, question) && !any(is_lost, descent.rows)
    on_host && !on_device && pushfirst!(descent.lost, text => question)
    causes = Pair{Method,String}[]
    # What is lost inside a call that the device folds as a whole is never run.
    for (call, lost) in (on_device ? [] : descent.lost), overlay in invokelatest(causes_of, audit, lost)
        overlay in first.(causes) || push!(causes, overlay => call)
    end
    send(audit.session.output, "descent", record(:call => text, :host_folds => on_host, :device_folds => on_device, :rows => descent.rows))
    for (overlay, call) in causes
        send_trials(audit, overlay, pool_for(audit, types), record(:costs => call, :change => change_for(audit, overlay)))
    end
end
