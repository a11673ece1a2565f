# Loads a file into a module of its own, and finds its method tables.

function each_expression(visit, expression)
    expression isa Expr || return
    visit(expression)
    foreach(part -> each_expression(visit, part), expression.args)
end

"Prepares one top-level expression: imports the standard libraries that it names, and drops a throw macro that needs the package."
function adapted(session::Session, scope::Module, expression)
    unknown(name) = name isa Symbol && !invokelatest(isdefined, scope, name)
    needs_package = Ref(false)
    each_expression(expression) do part
        name = isempty(part.args) ? nothing : part.args[1]
        if part.head === :. && length(part.args) == 2 && unknown(name) && isdir(joinpath(Sys.STDLIB, string(name)))
            Core.eval(scope, :(import $name))
        end
        needs_package[] |= part.head === :macrocall && unknown(name)
    end
    defines = Meta.isexpr(expression, :macro, 2) ? "@$(expression.args[1].args[1])" : ""
    return needs_package[] && defines in session.throw_macros ? nothing : expression
end

explained(exception) = invokelatest(sprint, showerror, exception; context = :limit => true)::String

function report_load_failure(session::Session, file::String, line::Int, exception)
    at = place(session, abspath(file), line)
    while exception isa LoadError
        at, exception = place(session, exception.file, exception.line), exception.error
    end
    if exception isa Meta.ParseError && exception.detail isa Base.JuliaSyntax.ParseError
        first_error = exception.detail.diagnostics[1]
        at[:line], at[:column] = Base.JuliaSyntax.source_location(exception.detail.source, first_error.first_byte)
        return diagnose(session, "error", "syntax", at, "Julia cannot parse this: $(first_error.message)")
    end
    diagnose(session, "error", "script", at, "Julia cannot load `$(basename(file))`",
             :detail => replace(explained(exception), r"Main\.var\"##Audited#\d+\"" => basename(file)),
             :help => "if the file needs its package, set JULIA_PROJECT and name the package's table with --table")
end

"The module that holds the file's definitions, and whether it has them all. An expression that fails is an error, and is left out."
function load(session::Session, file::String)
    scope, path, is_whole = scope_with_stand_ins(session), abspath(file), true
    line = LineNumberNode(0, Symbol(path))
    task_local_storage(:SOURCE_PATH, path) do # for `include`
        for expression in Meta.parseall(read(path, String); filename = path).args
            expression isa LineNumberNode && (line = expression; continue)
            try
                Core.eval(scope, Expr(:toplevel, line, adapted(session, scope, expression)))
            catch exception
                report_load_failure(session, file, line.line, exception)
                is_whole = false
            end
        end
    end
    return scope, is_whole
end

"The value of an expression that was given with a flag, or nothing after an error. A package that it starts with is imported."
function evaluated(convert, session::Session, scope::Module, flag::String, text::String)
    try
        expression = Meta.parse(text)
        Meta.isexpr(expression, :incomplete) && error("the expression is incomplete")
        each_expression(expression) do part
            root = part.head === :. ? part.args[1] : nothing
            root isa Symbol && !invokelatest(isdefined, scope, root) && Core.eval(scope, :(import $root))
        end
        return invokelatest(convert, expression)
    catch exception
        diagnose(session, "misuse", "usage", record(), "Julia cannot make sense of `$flag $text`",
                 :detail => explained(exception))
        return nothing
    end
end

"Visits the name and value of each global of a module, and of the modules inside it."
function each_global(visit, scope::Module)
    for name in sort!(names(scope; all = true, imported = true))
        value = isdefined(scope, name) && !Base.isdeprecated(scope, name) ? getglobal(scope, name) : nothing
        value isa Module && value !== scope && parentmodule(value) === scope && each_global(visit, value)
        visit(name, value)
    end
end

function tables_in!(tables::Vector{Core.MethodTable}, scope::Module)
    each_global((_, value) -> value isa Core.MethodTable && !(value in tables) && push!(tables, value), scope)
    return tables
end

function overlays_of(table::Core.MethodTable)
    overlays = Method[]
    Base.visit(method -> push!(overlays, method), table)
    return sort!(overlays; by = method -> (string(method.file), method.line, method.primary_world))
end
