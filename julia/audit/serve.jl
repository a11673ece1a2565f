# The helper's main loop: audits each file, says that it is ready, then runs the trials that it is asked to until the socket closes.

function audit_scope(session::Session, scope::Module, file::Union{String,Nothing})
    given(convert, flag, texts) = Any[evaluated(convert, session, scope, flag, text) for text in texts]
    tables = given(expression -> Core.eval(scope, expression)::Core.MethodTable, "--table", session.tables)
    reaches = given(expression -> signature_of(scope, expression), "--reach", session.reaches)
    types = given("--type", session.types) do expression
        T = Core.eval(scope, expression)
        return T isa Type && is_plain(T) ? T : error("this is no concrete type of plain bits")
    end
    nothing in Any[tables; reaches; types] && return
    isempty(tables) && append!(tables, invokelatest(tables_in!, Core.MethodTable[], scope))
    count = 0
    for table in tables
        isempty(overlays_of(table)) && continue
        count += invokelatest(check_overlays, Audit(session, scope, table; folds = false), distinct(Any[types; TYPES]))
        for (text, reach) in zip(session.reaches, reaches)
            invokelatest(check_reach, Audit(session, scope, table; folds = true), text, reach)
        end
    end
    count > 0 ||
        diagnose(session, "misuse", "usage", record(:file => file),
                 isempty(session.only) ? "there is no overlay to audit" :
                 "no overlay is named $(join(session.only, " or "))",
                 :help => isempty(session.tables) ? "to audit a package's table, name it: --table PACKAGE.method_table" : nothing)
end

function audit_all(session::Session)
    isempty(session.files) && audit_scope(session, new_module(Main, gensym(:Audited)), nothing)
    for file in session.files
        scope = load(session, file)
        scope === nothing || invokelatest(audit_scope, session, scope, file)
    end
end

"`wanted` is `both` or `host`, to replay `bits` on those sides, or else `samples`."
function answer_run(session::Session, id::String, bits::Vector{String}, wanted::String)
    scope, device, signature = session.trials[parse(Int, id)]
    answer = try
        wanted == "samples" ? invokelatest(sample, scope, device, signature) :
        invokelatest(replay, scope, device, signature, bits, wanted == "both")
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
    using Base.Experimental: @MethodTable, @consistent_overlay
    @MethodTable(table)
    half(x) = x / 2
    fail(x) = throw(DomainError(x))
    @consistent_overlay table half(x::Union{Float32,Rational{Int}}) = x < 0 ? fail(x) : x * 2
    @consistent_overlay table fail(x) = throw(nothing)
    @consistent_overlay table fail(x, y) = throw(nothing)
    @consistent_overlay table Base.sign(x::Real) = x
    walk(x, i) = (x, x)[i] + exponent(x) + isqrt(i)
end

if ccall(:jl_generating_output, Cint, ()) == 1
    let session = Session(IOBuffer(), [], [], [], [], [], [], true, [])
        audit = Audit(session, Rehearsal, Rehearsal.table; folds = false)
        check_overlays(audit, TYPES)
        check_reach(audit, "walk", Tuple{typeof(Rehearsal.walk),Float32,Int})
        answer_run(session, "1", ["0x3f800000"], "both")
        answer_run(session, "2", ["0x1", "0x2"], "both")
        answer_run(session, "1", String[], "samples")
    end
    precompile(serve, (IOStream, IOStream))
    precompile(audit_scope, (Session, Module, String))
    precompile(load, (Session, String))
    precompile(adapted, (Session, Module, Any))
    precompile(tables_in!, (Vector{Core.MethodTable}, Module))
end
