# Call graphs in which code that can only end in a throw is cut down to a marker, so nothing that builds an exception is
# left.

"What a stand-in throws. Like the `nothing` that the packages throw, it needs no allocation."
struct Thrown{Type} end

"Why a call cannot be put to the prover."
struct Undecided <: Exception
    reason::String
end

function code_of(side::Side, target::Core.MethodInstance)
    return get!(side.code, target) do
        code = inferred(side, target, true)
        code isa Core.CodeInfo || throw(Undecided("Julia cannot infer `$(name_of(target.def))`"))
        return code
    end
end

function result_type(side::Side, signature)
    result = Union{}
    for target in targets(side, signature)
        result = Union{result,something(ask(side, CC.typeinf_type, spread(target)...), Any)}
    end
    return result
end

value_type(target::Core.MethodInstance, code::Core.CodeInfo, value) =
    CC.widenconst(CC.argextype(value, code, CC.sptypes_from_meth_instance(target)))

"The methods that a statement may call; none for a builtin."
function callees(side::Side, target::Core.MethodInstance, code::Core.CodeInfo, statement)
    Meta.isexpr(statement, :invoke) && return Core.MethodInstance[target_of(statement.args[1])]
    types = Meta.isexpr(statement, :call) ? Any[value_type(target, code, x) for x in statement.args] : Any[Core.Builtin]
    known = isconcretetype(types[1]) || Base.isType(types[1])
    return known && !(types[1] <: Core.Builtin) && !(Union{} in types) ? targets(side, Tuple{types...}) :
           Core.MethodInstance[]
end

foreign_name(call::Expr) = string(call.args[1] isa QuoteNode ? call.args[1].value : call.args[1])
never_returns(code::Core.CodeInfo, i::Int) = code.code[i] isa Expr && code.ssavaluetypes[i] === Union{}

"For each statement, whether every path from it throws. A loop or a recursion on the way might never end, and does not count."
function doomed(side::Side, target::Core.MethodInstance, callers::Vector{Core.MethodInstance} = Core.MethodInstance[])
    code = code_of(side, target)
    result = falses(length(code.code) + 1)
    (target in callers || any(is_try, code.code)) && return result
    for i in length(code.code):-1:1
        statement = code.code[i]
        result[i] = if statement isa Core.ReturnNode
            !isdefined(statement, :val)
        elseif statement isa Core.GotoNode
            result[statement.label]
        elseif statement isa Core.GotoIfNot
            result[statement.dest] && result[i+1]
        elseif never_returns(code, i) && Meta.isexpr(statement, :foreigncall) && is_host(side)
            occursin(r"throw|error", foreign_name(statement)) # to replay a call of `exit` would end the audit
        elseif never_returns(code, i)
            all(callee -> doomed(side, callee, [callers; target])[1], callees(side, target, code, statement))
        else
            result[i+1]
        end
    end
    return result
end

only_throws(side::Side, signature) =
    result_type(side, signature) === Union{} && all(target -> doomed(side, target)[1], targets(side, signature))

const THROW_MARKER = Expr(:foreigncall, QuoteNode(Symbol("extern foible.throw.Exception")), Cvoid, Core.svec(), 0,
                          QuoteNode(:llvmcall))

const SIDE_NAMES = Dict(:foible_host => "the host's method", :foible_device => "the overlay", :foible_assume => "a constructor")
const TARGET_INTRINSIC = r"llvm\.(nvvm|amdgcn|r600|spv|air)\."
const HARMLESS_FUNCTION = r"^\(?:?(mem(move|cpy|set|cmp|chr)|jl_(alloc_|array_|genericmemory_|value_ptr|object_id)|utf8proc_)"

"""
Refuses what needs Julia's runtime or a device, and settles what Julia's own LLVM passes would. The `purpose` is to
`:prove`, to `:replay` what the prover has understood, or to `:sample` code that nothing has looked at. Only a proof can
follow a device into its own code, by libraries and models.
"""
function portable(side::Side, target::Core.MethodInstance, code::Core.CodeInfo, statement, purpose::Symbol)
    caller = get(SIDE_NAMES, target.def.name, "`$(name_of(target.def))`")
    refuse(what) = throw(Undecided("$caller $what"))
    is_try(statement) && refuse("catches exceptions")
    if Meta.isexpr(statement, :foreigncall)
        name = foreign_name(statement)
        known = occursin("llvm.", name) ? !occursin(TARGET_INTRINSIC, name) : purpose === :sample && occursin(HARMLESS_FUNCTION, name)
        is_outside = purpose === :prove && !is_host(side) && (startswith(name, "extern ") || occursin("llvm.", name))
        known || is_outside || refuse("calls `$(chopprefix(name, "extern "))`, which is not Julia code")
    elseif Meta.isexpr(statement, :invoke)
        is_specialized(statement.args[1]) || refuse("makes a call that Julia does not specialise")
    elseif Meta.isexpr(statement, :call)
        callee = CC.singleton_type(CC.argextype(statement.args[1], code, CC.sptypes_from_meth_instance(target)))
        callee isa Core.Builtin || refuse("calls `$(statement.args[1])`, which is undefined or dispatched at run time")
        callee === Core.Intrinsics.have_fma && return Core.Intrinsics.have_fma(Float64) ? true : false
        purpose === :sample || return statement
        callee in (Core.Intrinsics.llvmcall, Core._apply_iterate, invoke, invokelatest) && refuse("calls `$callee`")
        is_builtin(callee, :memoryrefnew) && length(statement.args) == 4 && return Expr(:call, statement.args[1:3]..., true)
        any(name -> is_builtin(callee, name), (:arrayref, :const_arrayref, :arrayset)) &&
            return Expr(:call, statement.args[1], true, statement.args[3:end]...)
    end
    return statement
end

"The type that a method which only throws does throw, as far as it can be told."
function thrown_by(side::Side, target::Core.MethodInstance)
    code = code_of(side, target)
    i = findfirst(i -> never_returns(code, i), 1:length(code.code))
    return i === nothing ? :Exception : thrown_by(side, target, code, code.code[i])
end

function thrown_by(side::Side, target::Core.MethodInstance, code::Core.CodeInfo, statement)
    inner = callees(side, target, code, statement)
    isempty(inner) || return thrown_by(side, inner[1])
    callee = Meta.isexpr(statement, :call) ? value_type(target, code, statement.args[1]) : Core.Builtin
    (!(callee <: Core.Builtin) || is_builtin(CC.singleton_type(callee), :throw_methoderror)) && return :MethodError
    T = Meta.isexpr(statement, :call, 2) ? value_type(target, code, statement.args[2]) : Any
    return !isconcretetype(T) || T === Nothing ? :Exception : T <: Thrown ? T.parameters[1] : nameof(T)
end

"Adds a function and all that it calls to `graph`, each as `edit` leaves it. Gives its name there."
function gather!(edit, graph::Graph, side::Side, edge, added::IdDict{Any,Any} = IdDict())
    haskey(added, edge) && return added[edge]
    target = target_of(edge)
    code = copy(code_of(side, target))
    push!(graph, (added[edge] = own_edge(edge)) => code)
    edit(target, code)
    for statement in code.code
        if Meta.isexpr(statement, :invoke) && is_specialized(statement.args[1])
            statement.args[1] = gather!(edit, graph, side, statement.args[1], added)
        end
    end
    return added[edge]
end

"Code that is to run here throws in earnest, but still without what a package does on the way, which only a device can."
function cut!(side::Side, target::Core.MethodInstance, code::Core.CodeInfo, purpose::Symbol)
    original = code_of(side, target)
    cut = doomed(side, target)
    for (i, statement) in enumerate(original.code)
        if !cut[i]
            code.code[i] = portable(side, target, original, code.code[i], purpose)
        elseif purpose !== :prove && never_returns(original, i)
            code.code[i] = Expr(:call, GlobalRef(Core, :throw), Thrown{thrown_by(side, target, original, statement)}())
        elseif !(statement isa Union{Core.ReturnNode,Core.GotoNode})
            code.code[i] = never_returns(original, i) ? THROW_MARKER : nothing
            code.ssavaluetypes[i] = Nothing
        end
    end
    purpose === :sample && add_fuel!(code, target)
end

function gather_cut!(graph::Graph, side::Side, signature, purpose::Symbol)
    gather!((target, code) -> cut!(side, target, code, purpose), graph, side, edge_for(side, only(targets(side, signature))))
    return graph
end

struct OutOfFuel <: Exception end
const FUEL = Ref(0)
burn() = (FUEL[] -= 1) < 0 ? throw(OutOfFuel()) : nothing

"Makes each turn of a loop and each call burn fuel, so that the code ends."
function add_fuel!(code::Core.CodeInfo, target::Core.MethodInstance)
    label(statement) = statement isa Core.GotoNode ? statement.label : statement isa Core.GotoIfNot ? statement.dest : typemax(Int)
    repeats = filter(i -> label(code.code[i]) <= i || Meta.isexpr(code.code[i], :invoke), 1:length(code.code))
    isempty(repeats) && return
    ir = CC.inflate_ir(code, target)
    prepare_to_edit!(ir, target)
    code.slottypes = copy(ir.argtypes)
    foreach(i -> CC.insert_node!(ir, i, CC.NewInstruction(Expr(:call, burn), Nothing)), repeats)
    CC.ir_to_codeinf!(code, CC.compact!(ir))
end

"What the prover is given for calls of these signatures, each on its side."
function provable_text(calls::Vector{Pair{Side,Any}})
    graph = Graph()
    for (side, signature) in calls
        gather_cut!(graph, side, signature, :prove)
    end
    # The collector's address spaces and lists of roots mean nothing once no object is left.
    return replace(llvm_text(graph; has_lines = false), r" \[ \"jl_roots\"\(.*\) \]" => "", r" addrspace\(1[0-3]\)" => "",
                   "addrspacecast" => "bitcast")
end
