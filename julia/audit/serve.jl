# The helper's main loop: audits each file, says that it is ready, then runs the trials that it is asked to until the socket closes.

"Julia 1.12 leaves the code of a `@nospecialize` method to be found at run time, and most throw helpers are such."
function specialize_calls!(side::Side, code::Core.CodeInfo)
    for statement in code.code
        if Meta.isexpr(statement, :invoke) && !is_specialized(statement.args[1])
            statement.args[1] = something(edge_for(side, statement.args[1]), statement.args[1])
        end
    end
end

"Sends the IR of a call and of all that it calls, for `apply`."
function emit(session::Session, table::Core.MethodTable, text::String, signature)
    side, graph = Side(Device(table; folds = true)), Graph()
    found = targets(side, signature)
    length(found) == 1 && Base.isdispatchtuple(signature) ||
        return diagnose(session, "misuse", "usage", record(), "`$text` must name one method, with concrete types")
    gather!((_, code) -> specialize_calls!(side, code), graph, side, edge_for(side, found[1]))
    send(session.output, "module", record(:text => llvm_text(graph; has_lines = true)))
end

function audit_scope(session::Session, scope::Module, file::Union{String,Nothing}, is_whole::Bool)
    given(convert, flag, texts) = Any[evaluated(convert, session, scope, flag, text) for text in texts]
    tables = given(expression -> Core.eval(scope, expression)::Core.MethodTable, "--table", session.tables)
    reaches = given(expression -> signature_of(scope, expression), "--reach", session.reaches)
    emitted = given(expression -> signature_of(scope, expression), "emit", session.emission)
    questions = given(expression -> as_question(scope, expression), "--descend", session.descent)
    types = given("--type", session.types) do expression
        T = Core.eval(scope, expression)
        return T isa Type && is_plain(T) ? T : error("this is no concrete type of plain bits")
    end
    nothing in Any[tables; reaches; emitted; questions; types] && return
    isempty(tables) && append!(tables, invokelatest(tables_in!, Core.MethodTable[], scope))
    filter!(table -> !isempty(overlays_of(table)), tables)
    types = distinct(Any[types; TYPES])
    if !isempty(emitted) || !isempty(questions)
        length(tables) > 1 && return diagnose(session, "misuse", "usage", record(:file => file), "there are several method tables",
                                              :help => "name one with --table")
        table = get(tables, 1, no_overlays)
        return isempty(emitted) ? invokelatest(descend, Audit(session, scope, table; folds = true), session.descent[1], questions[1], types) :
               invokelatest(emit, session, table, session.emission[1], emitted[1])
    end
    count = 0
    for table in tables
        count += invokelatest(check_overlays, Audit(session, scope, table; folds = false), types)
        for (text, reach) in zip(session.reaches, reaches)
            invokelatest(check_reach, Audit(session, scope, table; folds = true), text, reach)
        end
    end
    count > 0 || !is_whole ||
        diagnose(session, "misuse", "usage", record(:file => file),
                 isempty(session.only) ? "there is no overlay to audit" :
                 "no overlay is named $(join(session.only, " or "))",
                 :help => isempty(session.tables) ? "to audit a package's table, name it: --table PACKAGE.method_table" : nothing)
end

function audit_all(session::Session)
    admit_claims()
    isempty(session.files) && audit_scope(session, new_module(Main, gensym(:Audited)), nothing, true)
    for file in session.files
        scope, is_whole = invokelatest(load, session, file)
        invokelatest(audit_scope, session, scope, file, is_whole)
    end
end

"`wanted` is `both` or `host`, to replay `bits` on those sides, or else `samples`."
function answer_run(session::Session, id::String, bits::Vector{String}, wanted::String)
    audit, signature = session.trials[parse(Int, id)]
    answer = try
        wanted == "samples" ? invokelatest(sample, audit.scope, audit.plain, audit.device, signature) :
        invokelatest(replay, audit.scope, audit.device, signature, bits, wanted == "both")
    catch exception
        record(:failure => exception isa Undecided ? exception.reason : explained(exception))
    end
    send(session.output, "run", answer)
end

function serve(io::IO, output::IO)
    session = Session(io, output)
    read = String[]
    push!(Base.include_callbacks, (_, path) -> push!(read, place(session, path, 0)[:file]))
    audit_all(session)
    send(output, "ready", record(:version => string(VERSION), :read => read, :types => [session.types; string.(TYPES)]))
    while !eof(io)
        answer_run(session, receive_string(io), receive_list(io), receive_string(io))
    end
end

@specialize

# What runs while the package is precompiled is kept in the cache: a small audit, with a replay.
module Rehearsal
    using Base.Experimental: @MethodTable, @overlay
    @MethodTable(table)
    half(x) = x / 2
    fail(x) = throw(DomainError(x))
    @overlay table half(x::Union{Float32,Rational{Int}}) = x < 0 ? fail(x) : x * 2
    @overlay table fail(x) = throw(nothing)
    @overlay table fail(x, y) = throw(nothing)
    @overlay table Base.sign(x::Real) = x
    walk(x, i) = (x, x)[i] + exponent(x) + isqrt(i)
end

if ccall(:jl_generating_output, Cint, ()) == 1
    ccall(:prctl, Cint, (Cint, Culong...), 1, 9) # this process is killed with the Julia that waits for it
    let session = Session(IOBuffer(), fill([], 9)..., true, [])
        audit = Audit(session, Rehearsal, Rehearsal.table; folds = false)
        check_overlays(audit, TYPES)
        check_reach(audit, "walk", Tuple{typeof(Rehearsal.walk),Float32,Int})
        answer_run(session, "1", ["0x3f800000"], "both")
        answer_run(session, "2", ["0x1", "0x2"], "both")
        answer_run(session, "1", String[], "samples")
    end
    precompile(serve, (IOStream, IOStream))
    precompile(audit_scope, (Session, Module, String, Bool))
    precompile(load, (Session, String))
    precompile(adapted, (Session, Module, Any))
    precompile(tables_in!, (Vector{Core.MethodTable}, Module))
end
