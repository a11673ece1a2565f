# --reach: walks a function's optimised call graph on the device, and reports the throws that no overlay covers.

"`f(::Float32, n::Int)`, `f(Float32, Int)` and `f(1f0, 2)` all give the same signature."
function signature_of(scope::Module, call)
    Meta.isexpr(call, :call) || error("expected a call, such as `sqrt(::Float32)`")
    function argument_type(argument)
        Meta.isexpr(argument, :(::)) && return Core.eval(scope, argument.args[end])
        value = Core.eval(scope, argument)
        return value isa Type ? value : typeof(value)
    end
    callee = Core.eval(scope, call.args[1])
    callee isa Core.Builtin && error("a built-in has no code of its own: call it from a function")
    return Tuple{Core.Typeof(callee),Any[argument_type(x) for x in call.args[2:end]]...}
end

"Whether statement `i` throws an object, where a device can throw only what needs no memory."
function throws_object(target::Core.MethodInstance, code::Core.CodeInfo, i::Int)
    statement = code.code[i]
    return Meta.isexpr(statement, :call, 2) && value_type(target, code, statement.args[1]) === typeof(throw) &&
           !Base.issingletontype(value_type(target, code, statement.args[2]))
end

function is_covered(audit::Audit, helper::Core.MethodInstance, callers::Vector{Method} = Method[])
    (helper.def in callers || overlay_for(audit, helper.def.sig) === helper.def) && return true
    code = code_of(audit.device, helper)
    return all(eachindex(code.code)) do i
        inner = never_returns(code, i) ? callees(audit.device, helper, code, code.code[i]) : Core.MethodInstance[]
        return !throws_object(helper, code, i) && all(next -> is_covered(audit, next, [callers; helper.def]), inner)
    end
end

"Where statement `i` was written, through any inlining: the innermost place first."
function origins(audit::Audit, target::Core.MethodInstance, code::Core.CodeInfo, i::Int)
    return Record[note(place(audit.session, line.file, line.line), "reached from `$(Base.IRShow.method_name(line))`")
                  for line in lines_of(target, code, i)]
end

function report_uncovered(audit::Audit, text::String, helper::Method, path::Vector{Record})
    is_local = !isdefined(helper.module, helper.name)
    name = is_local ? "the method that it is local to" : "`$(helper.module).$(name_of(helper))`"
    diagnose(audit.session, "error", "unresolved", place(audit, helper),
             "`$text` reaches the throw helper $(title(audit, helper)), which no overlay covers", :notes => path,
             :help => "it builds its exception on the heap: give $name an overlay that throws as the device does")
end

function check_reach(audit::Audit, text::String, signature)
    try
        walk_reach(audit, text, signature)
    catch exception
        diagnose(audit.session, "error", "unsupported", record(), "`--reach $text` cannot be compiled for the device",
                 :detail => exception isa Undecided ? exception.reason : explained(exception))
    end
end

"A device has no way to find a method at run time, so its compiler refuses such a call, and nothing beyond it can be seen."
function report_dynamic(audit::Audit, text::String, target::Core.MethodInstance, code::Core.CodeInfo, i::Int, path::Vector{Record})
    statement = code.code[i]
    Meta.isexpr(statement, :call) && !(value_type(target, code, statement.args[1]) <: Core.Builtin) || return
    at = Record[origins(audit, target, code, i); path; place(audit, target.def)]
    types = join((spelled(audit.scope, value_type(target, code, x)) for x in statement.args[2:end]), ", ")
    why = never_returns(code, i) ? "has no method" : "is undefined or dispatched at run time"
    diagnose(audit.session, "error", "unsupported", at[1], "`$text` cannot be compiled: `$(statement.args[1])($types)` $why",
             :notes => at[2:end-1], :help => "a device needs each call's method to follow from the types")
end

function walk_reach(audit::Audit, text::String, signature)
    queue = Any[(target, Record[]) for target in targets(audit.device, signature)]
    isempty(queue) && diagnose(audit.session, "misuse", "usage", record(), "`--reach $text` matches no method")
    seen = Base.IdSet{Any}()
    while !isempty(queue)
        target, path = popfirst!(queue)::Tuple{Core.MethodInstance,Vector{Record}}
        code = code_of(audit.device, target)
        cut = doomed(audit.device, target)
        for (i, statement) in enumerate(code.code)
            (!cut[i] || never_returns(code, i)) && report_dynamic(audit, text, target, code, i, path)
            if throws_object(target, code, i)
                at = Record[origins(audit, target, code, i); path; place(audit, target.def)]
                diagnose(audit.session, "warning", "unresolved", at[1],
                         "`$text` reaches a throw that builds its exception in place", :notes => at[2:end-1],
                         :help => "there is no helper to replace: give the method that throws an overlay")
            end
            for callee in callees(audit.device, target, code, statement)
                stops = never_returns(code, i)
                key = stops ? callee.def : callee
                (key in seen || (cut[i] && !stops)) && continue
                push!(seen, key)
                longer = Record[origins(audit, target, code, i); path]
                stops ? is_covered(audit, callee) || report_uncovered(audit, text, callee.def, longer) :
                push!(queue, (callee, longer))
            end
        end
    end
end
