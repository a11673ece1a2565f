# A package's file expects the package around it. Stand-ins for its table, its macros and LLVM.jl's come in by `using`,
# so whatever the file defines or imports by itself takes their place.

function stand_in_throw(arguments)
    named = isempty(arguments) || !(arguments[1] isa String) ? nothing : match(r"^(\w+)(:|$)", arguments[1])
    return :(throw($(Thrown{Symbol(named === nothing ? "Exception" : named[1])}())))
end

# The table goes in as a value: inside a `let`, Julia loses an overlay whose table is given by name.
overlaid(kind::String, scope::Module, at::LineNumberNode, definition) =
    Expr(:macrocall, GlobalRef(Base.Experimental, Symbol(kind)), at, invokelatest(getglobal, scope, :method_table), definition)

function stand_in_device_function(scope::Module, at::LineNumberNode, definition)
    host = Expr(:function, deepcopy(definition.args[1]), Expr(:block, at, :(error("this function exists on devices alone"))))
    return Expr(:block, :(Core.@__doc__ $host), overlaid("@overlay", scope, at, definition))
end

"LLVM.jl's `@asmcall TEXT [CONSTRAINTS] [SIDE_EFFECTS] [RESULT [TYPES ARGUMENTS...]]`."
function stand_in_assembly(caller::Module, text, rest...)
    rest = Any[rest...]
    constraints = !isempty(rest) && rest[1] isa String ? popfirst!(rest) : ""
    effects = !isempty(rest) && rest[1] isa Bool && popfirst!(rest) ? "sideeffect" : ""
    R = isempty(rest) ? Nothing : Core.eval(caller, popfirst!(rest))
    types = isempty(rest) ? Tuple{} : Core.eval(caller, popfirst!(rest))
    spell(T) = T === Nothing ? "void" : T === Bool ? "i8" : llvm_type(T)
    escaped(text) = replace(Core.eval(caller, text), r"[^ !#-\[\]-~]" => c -> join("\\" * string(b; base = 16, pad = 2) for b in codeunits(c)))
    operands = join(("$(spell(T)) %$(i - 1)" for (i, T) in enumerate(types.parameters)), ", ")
    call = "call $(spell(R)) asm $effects \"$(escaped(text))\", \"$(escaped(constraints))\"($operands)"
    code = R === Nothing ? "$call\nret void" : "%result = $call\nret $(spell(R)) %result"
    return :(Base.llvmcall($code, $R, $types, $((:(convert($T, $x)) for (T, x) in zip(types.parameters, rest))...)))
end

"LLVM.jl's `@typed_ccall NAME llvmcall RESULT (TYPES...) ARGUMENTS...`."
stand_in_typed_call(name, rest...) = Expr(:call, :ccall, startswith(name, "llvm.") ? name : "extern $name", rest...)

new_module(parent::Module, name::Symbol) = Core.eval(parent, :(module $name end))::Module

function scope_with_stand_ins(session::Session)
    scope = new_module(Main, gensym(:Audited))
    kind = session.override_claims ? "@consistent_overlay" : "@overlay"
    stand_ins = new_module(scope, :FoibleStandIns)
    Core.eval(stand_ins, quote
        Base.Experimental.@MethodTable(method_table)
        macro device_override(definition)
            # Where Julia has no claims, an exported file's own macro for one does nothing.
            is_marked = !$HAS_CLAIMS && Meta.isexpr(definition, :macrocall) && definition.args[1] === Symbol("@foible_consistent")
            return esc($overlaid(is_marked ? "@consistent_overlay" : $kind, $scope, __source__, macroexpand(__module__, definition)))
        end
        macro device_function(definition)
            return esc($stand_in_device_function($scope, __source__, macroexpand(__module__, definition)))
        end
        macro asmcall(arguments...)
            return esc($stand_in_assembly(__module__, arguments...))
        end
        macro typed_ccall(arguments...)
            return esc($stand_in_typed_call(arguments...))
        end
        macro public(_...) end
        const LLVMPtr = Core.LLVMPtr
        const LLVM = (; version = () -> Base.libllvm_version)
        const PACKAGE = $scope
        assume(_::Bool) = nothing
        assume(_, value) = value
    end)
    for name in session.throw_macros
        Core.eval(stand_ins, Expr(:macro, :($(Symbol(name[2:end]))(arguments...)), :($stand_in_throw(arguments))))
    end
    foreach(source -> include_string(stand_ins, source, "stand-ins"), session.stand_ins)
    own(name) = !startswith(string(name), "#") && !(name in (:eval, :include, :FoibleStandIns, :PACKAGE))
    Core.eval(stand_ins, Expr(:export, filter(own, invokelatest(names, stand_ins; all = true))...))
    Core.eval(scope, :(using .FoibleStandIns))
    return scope
end
