# Compiles calls as a GPU back end does, through a method table, and gives their whole call graph as LLVM IR.
# Code that can only end in a throw is cut down to a marker, so nothing that builds an exception is left.

const CC = Base.Compiler

struct Device <: CC.AbstractInterpreter
    table::Core.MethodTable
    world::UInt
    results::Vector{CC.InferenceResult}
    sources::IdDict{Core.CodeInstance,Core.CodeInfo}
end

Device(table::Core.MethodTable) = Device(table, Base.get_world_counter(), [], IdDict())

CC.InferenceParams(::Device) = CC.InferenceParams()
CC.OptimizationParams(::Device) = CC.OptimizationParams()
CC.get_inference_world(device::Device) = device.world
CC.get_inference_cache(device::Device) = device.results
CC.cache_owner(device::Device) = device.table
CC.codegen_cache(device::Device) = device.sources
CC.method_table(device::Device) = CC.OverlayMethodTable(device.world, device.table)

# Folding a consistent overlay runs the host's method, which would take on trust the claim that is being checked.
function CC.concrete_eval_eligible(device::Device, @nospecialize(f), result::CC.MethodCallResult, arguments::CC.ArgInfo,
                                   state::CC.AbsIntState)
    CC.is_nonoverlayed(result.effects) || return :none
    return @invoke CC.concrete_eval_eligible(device::CC.AbstractInterpreter, f::Any, result::CC.MethodCallResult,
                                             arguments::CC.ArgInfo, state::CC.AbsIntState)
end

"The host or a device, with the optimised code that it has made so far."
struct Side
    compiler::Union{CC.NativeInterpreter,Device}
    code::IdDict{Core.MethodInstance,Core.CodeInfo}
end

Side(compiler) = Side(compiler, IdDict())

"Why a call cannot be put to the prover."
struct Undecided <: Exception
    reason::String
end

"The methods that calls of these types may reach."
function targets(side::Side, @nospecialize(signature))
    found = CC.findall(signature, CC.method_table(side.compiler))
    return Core.MethodInstance[CC.specialize_method(match) for match in (found === nothing ? [] : found.matches)]
end

function code_of(side::Side, target::Core.MethodInstance)
    return get!(side.code, target) do
        code = CC.typeinf_code(side.compiler, target, true)
        code isa Core.CodeInfo || throw(Undecided("Julia cannot infer `$(target.def.name)`"))
        return code
    end
end

function result_type(side::Side, @nospecialize(signature))
    result = Union{}
    for target in targets(side, signature)
        result = Union{result,something(CC.typeinf_type(side.compiler, target), Any)}
    end
    return result
end

value_type(target::Core.MethodInstance, code::Core.CodeInfo, @nospecialize(value)) =
    CC.widenconst(CC.argextype(value, code, CC.sptypes_from_meth_instance(target)))

"The methods that a statement may call; none for a builtin."
function callees(side::Side, target::Core.MethodInstance, code::Core.CodeInfo, @nospecialize(statement))
    if Meta.isexpr(statement, :invoke)
        edge = statement.args[1]
        return Core.MethodInstance[edge isa Core.CodeInstance ? CC.get_ci_mi(edge) : edge]
    end
    types = Meta.isexpr(statement, :call) ? Any[value_type(target, code, x) for x in statement.args] : Any[Core.Builtin]
    known = isconcretetype(types[1]) || Base.isType(types[1])
    return known && !(types[1] <: Core.Builtin) && !(Union{} in types) ? targets(side, Tuple{types...}) :
           Core.MethodInstance[]
end

never_returns(code::Core.CodeInfo, i::Int) = code.code[i] isa Expr && code.ssavaluetypes[i] === Union{}

"For each statement, whether every path from it throws. A loop or a recursion on the way might never end, and does not count."
function doomed(side::Side, target::Core.MethodInstance, callers::Vector{Core.MethodInstance} = Core.MethodInstance[])
    code = code_of(side, target)
    result = falses(length(code.code) + 1)
    (target in callers || any(x -> x isa Core.EnterNode, code.code)) && return result
    for i in length(code.code):-1:1
        statement = code.code[i]
        result[i] = if statement isa Core.ReturnNode
            !isdefined(statement, :val)
        elseif statement isa Core.GotoNode
            result[statement.label]
        elseif statement isa Core.GotoIfNot
            result[statement.dest] && result[i+1]
        elseif never_returns(code, i)
            all(callee -> doomed(side, callee, [callers; target])[1], callees(side, target, code, statement))
        else
            result[i+1]
        end
    end
    return result
end

only_throws(side::Side, @nospecialize(signature)) =
    result_type(side, signature) === Union{} && all(target -> doomed(side, target)[1], targets(side, signature))

const THROW_MARKER = Expr(:foreigncall, QuoteNode(Symbol("extern foible.throw.Exception")), Cvoid, Core.svec(), 0,
                          QuoteNode(:llvmcall))

"Refuses what needs Julia's runtime or a device, and settles what Julia's own LLVM passes would."
function portable(target::Core.MethodInstance, code::Core.CodeInfo, @nospecialize(statement))
    refuse(what) = throw(Undecided("`$(target.def.name)` $what"))
    statement isa Core.EnterNode && refuse("catches exceptions")
    if Meta.isexpr(statement, :foreigncall)
        name = string(statement.args[1] isa QuoteNode ? statement.args[1].value : statement.args[1])
        occursin("llvm.", name) || refuse("calls `$(chopprefix(name, "extern "))`, which is not Julia code")
    elseif Meta.isexpr(statement, :invoke)
        statement.args[1] isa Core.CodeInstance || refuse("makes a call that Julia does not specialise")
    elseif Meta.isexpr(statement, :call)
        callee = CC.singleton_type(CC.argextype(statement.args[1], code, CC.sptypes_from_meth_instance(target)))
        callee isa Core.Builtin || refuse("calls `$(statement.args[1])`, which is undefined or dispatched at run time")
        if callee === Core.Intrinsics.have_fma
            return Core.Intrinsics.have_fma(Float64) ? true : false
        end
    end
    return statement
end

"Adds `instance` and all that it calls to `graph`, as the pairs that jl_emit_native takes."
function gather!(graph::Vector{Any}, side::Side, instance::Core.CodeInstance)
    any(x -> x === instance, graph) && return
    target = CC.get_ci_mi(instance)
    original = code_of(side, target)
    code = copy(original)
    push!(graph, instance, code)
    cut = doomed(side, target)
    for (i, statement) in enumerate(original.code)
        if !cut[i]
            code.code[i] = portable(target, original, statement)
            Meta.isexpr(statement, :invoke) && gather!(graph, side, statement.args[1])
        elseif !(statement isa Union{Core.ReturnNode,Core.GotoNode})
            code.code[i] = never_returns(original, i) ? THROW_MARKER : nothing
            code.ssavaluetypes[i] = Nothing
        end
    end
end

function print_module(text::Ptr{Cvoid}, llvm_module::Ptr{Cvoid})
    printed = ccall((:LLVMPrintModuleToString, Base.libllvm_path()), Cstring, (Ptr{Cvoid},), llvm_module)
    unsafe_pointer_to_objref(text)[] = unsafe_string(printed)
    ccall((:LLVMDisposeMessage, Base.libllvm_path()), Cvoid, (Cstring,), printed)
    return C_NULL
end

"Unoptimised IR for calls of these signatures, each on its side."
function llvm_text(calls::Vector{Pair{Side,Any}})
    graph = Any[]
    for (side, signature) in calls
        gather!(graph, side, CC.typeinf_ext(side.compiler, only(targets(side, signature)), CC.SOURCE_MODE_NOT_REQUIRED))
    end
    parameters = Base.CodegenParams(; track_allocations = false, code_coverage = false, prefer_specsig = true,
                                    debug_info_kind = Cint(0), debug_info_level = Cint(0), safepoint_on_entry = false,
                                    gcstack_arg = false, use_jlplt = false, force_emit_all = true)
    native = @ccall jl_emit_native(graph::Any, C_NULL::Ptr{Cvoid}, parameters::Ref{Base.CodegenParams},
                                   0::Cint)::Ptr{Cvoid}
    llvm_module = @ccall jl_get_llvm_module(native::Ptr{Cvoid})::Ptr{Cvoid}
    text = Ref("")
    ccall((:LLVMOrcThreadSafeModuleWithModuleDo, Base.libllvm_path()), Ptr{Cvoid}, (Ptr{Cvoid}, Ptr{Cvoid}, Any),
          llvm_module, @cfunction(print_module, Ptr{Cvoid}, (Ptr{Cvoid}, Ptr{Cvoid})), text)
    # The collector's address spaces mean nothing once no object is left.
    return replace(text[], r" addrspace\(1[0-3]\)" => "", "addrspacecast" => "bitcast")
end
