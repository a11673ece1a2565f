# Julia's compiler, as a GPU back end drives it: through a method table, and down to the LLVM IR of a whole call graph.
# All that differs between 1.10, 1.11 and 1.12 is here.

const CC = Core.Compiler
const HAS_CLAIMS = isdefined(Base.Experimental, Symbol("@consistent_overlay"))
const CALLS_INSTANCES = VERSION >= v"1.12-" # a call names the code that it runs, and not just the method

"A method table, less some of its overlays. It notes each overlay that the compiler comes upon."
mutable struct Overlays <: CC.MethodTableView
    const table::Core.MethodTable
    const world::UInt
    const hidden::Vector{Method}
    const seen::Vector{Method}
end

is_overlay(method::Method) = isdefined(method, :external_mt) && method.external_mt !== nothing
matches_in(found) = found === nothing || found === missing ? [] : found isa Vector ? found : matches_in(found.matches)

function looked_up(view::Overlays, @nospecialize(signature), limit::Int)
    found = CC.findall(signature, CC.OverlayMethodTable(view.world, view.table); limit)
    is_hidden = any(match -> match.method in view.hidden, matches_in(found))
    return is_hidden ? CC.findall(signature, CC.InternalMethodTable(view.world); limit) : found
end

function CC.findall(@nospecialize(signature::Type), view::Overlays; limit::Int = -1)
    found = looked_up(view, signature, limit)
    for match in matches_in(found)
        is_overlay(match.method) && !(match.method in view.seen) && push!(view.seen, match.method)
    end
    return found
end

CC.findsup(@nospecialize(signature::Type), view::Overlays) = CC.findsup(signature, CC.OverlayMethodTable(view.world, view.table))
CC.isoverlayed(::Overlays) = true

"Each has a cache of its own."
struct Device <: CC.AbstractInterpreter
    overlays::Overlays
    folds::Bool
    results::Vector{CC.InferenceResult}
    cache::IdDict{Core.MethodInstance,Core.CodeInstance}
    sources::IdDict{Core.CodeInstance,Core.CodeInfo}
end

Device(table::Core.MethodTable; folds::Bool, hidden::Vector{Method} = Method[]) =
    Device(Overlays(table, Base.get_world_counter(), hidden, Method[]), folds, [], IdDict(), IdDict())

# Before 1.12 the host's compiler leaves the calls on the way to a throw to be dispatched at run time. A back end's cannot.
CC.InferenceParams(device::Device) = @static VERSION >= v"1.12-" ? CC.InferenceParams() :
    CC.InferenceParams(; unoptimize_throw_blocks = device.overlays.table === no_overlays)
CC.OptimizationParams(::Device) = CC.OptimizationParams()
CC.get_inference_cache(device::Device) = device.results
CC.method_table(device::Device) = device.overlays

# Folding a consistent overlay runs the host's method, which would take on trust the claim that is being checked.
function CC.concrete_eval_eligible(device::Device, @nospecialize(f), result::CC.MethodCallResult, arguments::CC.ArgInfo,
                                   state::CC.AbsIntState)
    device.folds || CC.is_nonoverlayed(result.effects) || return :none
    return @invoke CC.concrete_eval_eligible(device::CC.AbstractInterpreter, f::Any, result::CC.MethodCallResult,
                                             arguments::CC.ArgInfo, state::CC.AbsIntState)
end

@static if VERSION >= v"1.11-"
    CC.get_inference_world(device::Device) = device.overlays.world
    CC.cache_owner(device::Device) = device.overlays
else
    CC.get_world_counter(device::Device) = device.overlays.world
    CC.code_cache(device::Device) = CC.WorldView(device, device.overlays.world)
    CC.get(view::CC.WorldView{Device}, target::Core.MethodInstance, default) = get(view.cache.cache, target, default)
    CC.getindex(view::CC.WorldView{Device}, target::Core.MethodInstance) = view.cache.cache[target]
    CC.haskey(view::CC.WorldView{Device}, target::Core.MethodInstance) = haskey(view.cache.cache, target)
    CC.setindex!(view::CC.WorldView{Device}, code::Core.CodeInstance, target::Core.MethodInstance) =
        view.cache.cache[target] = code
end

# What follows handles types as data. Compiling it again for each of them would take longer than running it.
@nospecialize

Base.Experimental.@MethodTable(no_overlays) # to compile the host's methods as a device's are

"The host or a device, with the optimised code that it has made so far."
struct Side
    compiler::Union{CC.NativeInterpreter,Device}
    code::IdDict{Core.MethodInstance,Core.CodeInfo}
end

Side(compiler) = Side(compiler, IdDict())
is_host(side::Side) = !(side.compiler isa Device) || side.compiler.overlays.table === no_overlays

# The methods above invalidate the host's compiler, except in the world where Julia itself runs it.
function ask(side::Side, question, arguments...)
    side.compiler isa Device && return question(side.compiler, arguments...)
    return Base.invoke_in_world(unsafe_load(cglobal(:jl_typeinf_world, UInt)), question, side.compiler, arguments...)
end

"The methods that calls of these types may reach."
function targets(side::Side, signature)
    found = side.compiler isa Device ? looked_up(side.compiler.overlays, signature, -1) :
            CC.findall(signature, CC.method_table(side.compiler))
    return Core.MethodInstance[CC.specialize_method(match) for match in matches_in(found)]
end

"A method, as the compiler's questions take it."
spread(target::Core.MethodInstance) = VERSION >= v"1.11-" ? (target,) : (target.def, target.specTypes, target.sparam_vals)

"The state of inference when it has gone through a method, or nothing."
frame_of(side::Side, target::Core.MethodInstance) = ask(side, CC.typeinf_frame, spread(target)..., false)

name_of(method::Method) = is_overlay(method) ? String(chopprefix(string(method.name), "#")) : string(method.name) # 1.10 adds it
is_try(statement) = @static VERSION >= v"1.11-" ? statement isa Core.EnterNode : Meta.isexpr(statement, :enter)
is_builtin(value, name::Symbol) = isdefined(Core, name) && value === getglobal(Core, name)

"The functions to compile, each with its code. Each is named as a call in that code names it."
const Graph = Vector{Pair{Any,Core.CodeInfo}}

@static if CALLS_INSTANCES
    CC.codegen_cache(device::Device) = device.sources
    host_side() = Side(CC.NativeInterpreter())
    inferred(side::Side, target::Core.MethodInstance, optimized::Bool) = ask(side, CC.typeinf_code, target, optimized)
    target_of(edge) = edge isa Core.CodeInstance ? CC.get_ci_mi(edge) : edge
    is_specialized(edge) = edge isa Core.CodeInstance
    edge_for(side::Side, target::Core.MethodInstance) = ask(side, CC.typeinf_ext, target, CC.SOURCE_MODE_NOT_REQUIRED)
    own_edge(edge) = edge
    lines_of(target::Core.MethodInstance, code::Core.CodeInfo, i::Int) =
        reverse(Base.IRShow.buildLineInfoNode(code.debuginfo, target, i))
    prepare_to_edit!(ir::CC.IRCode, target::Core.MethodInstance) = ir.debuginfo.def = target

    "A function that runs the first of the graph, given its callee and arguments."
    function compiled(side::Side, graph::Graph)
        merge!(side.compiler.sources, IdDict{Core.CodeInstance,Core.CodeInfo}(graph))
        instance = CC.add_codeinsts_to_jit!(side.compiler, graph[1].first, CC.SOURCE_MODE_ABI)
        return (f, arguments::Vector{Any}) -> invoke(f, instance, arguments...)
    end

    function native_code(graph::Graph; options...)
        parameters = Base.CodegenParams(; debug_info_level = Cint(1), use_jlplt = false, force_emit_all = true, options...)
        pairs = Any[part for pair in graph for part in pair]
        return @ccall jl_emit_native(pairs::Any, C_NULL::Ptr{Cvoid}, parameters::Ref{Base.CodegenParams}, 0::Cint)::Ptr{Cvoid}
    end
else
    host_side() = Side(Device(no_overlays; folds = true))
    target_of(edge) = edge
    is_specialized(edge) = true
    edge_for(side::Side, target::Core.MethodInstance) = target
    prepare_to_edit!(ir::CC.IRCode, target::Core.MethodInstance) = nothing

    function inferred(side::Side, target::Core.MethodInstance, optimized::Bool)
        code, result = ask(side, CC.typeinf_code, spread(target)..., optimized)
        code isa Core.CodeInfo && (code.rettype = result)
        return code
    end

    function lines_of(target::Core.MethodInstance, code::Core.CodeInfo, i::Int)
        lines, at = Any[], code.codelocs[i]
        while at != 0
            at = push!(lines, code.linetable[at])[end].inlined_at
        end
        return lines
    end

    # Here the generator looks a call's code up in its method's cache. So a graph has twins of the methods, whose caches
    # hold just its own code.
    const TWINS = Core.MethodInstance[]

    function own_edge(edge::Core.MethodInstance)
        twin = @ccall jl_new_method_instance_uninit()::Ref{Core.MethodInstance}
        twin.def, twin.specTypes, twin.sparam_vals = edge.def, edge.specTypes, edge.sparam_vals
        return push!(TWINS, twin)[end]
    end

    function fill_caches(graph::Graph)
        for (twin, code) in graph
            types = VERSION >= v"1.11-" ? (nothing, code.rettype, Any) : (code.rettype,)
            instance = Core.CodeInstance(twin, types..., nothing, code, Int32(0), UInt(1), typemax(UInt), UInt32(0), UInt32(0),
                                         nothing, UInt8(0))
            @ccall jl_mi_cache_insert(twin::Any, instance::Any)::Cvoid
        end
    end

    function compiled(side::Side, graph::Graph)
        fill_caches(graph)
        twin = graph[1].first
        return (f, arguments::Vector{Any}) ->
            @ccall jl_invoke(f::Any, arguments::Ptr{Any}, length(arguments)::UInt32, twin::Any)::Any
    end

    function native_code(graph::Graph; options...)
        fill_caches(graph)
        newer = VERSION >= v"1.11-" ? (; debug_info_level = Cint(1), use_jlplt = false) : (;)
        parameters = Base.CodegenParams(; newer..., options...)
        keeps_names, names_objects = 1, 1
        return with_debug_level(min(parameters.debug_info_kind, 1)) do
            @ccall jl_create_native(Any[first.(graph)...]::Any, C_NULL::Ptr{Cvoid}, parameters::Ref{Base.CodegenParams},
                                    keeps_names::Cint, names_objects::Cint, 0::Cint, Base.get_world_counter()::UInt)::Ptr{Cvoid}
        end
    end

    # Julia 1.10 goes by its `-g` flag alone. To start it with another would mean a second precompiled helper.
    function with_debug_level(action, level)
        option = cglobal(:jl_options, Int8) + fieldoffset(Base.JLOptions, Base.fieldindex(Base.JLOptions, :debug_level))
        before = unsafe_load(option)
        unsafe_store!(option, level)
        try
            return action()
        finally
            unsafe_store!(option, before)
        end
    end
end

function print_module(text::Ptr{Cvoid}, llvm_module::Ptr{Cvoid})
    printed = ccall((:LLVMPrintModuleToString, Base.libllvm_path()), Cstring, (Ptr{Cvoid},), llvm_module)
    unsafe_pointer_to_objref(text)[] = unsafe_string(printed)
    ccall((:LLVMDisposeMessage, Base.libllvm_path()), Cvoid, (Cstring,), printed)
    return C_NULL
end

"Unoptimised IR."
function llvm_text(graph::Graph; has_lines::Bool)
    native = native_code(graph; track_allocations = false, code_coverage = false, prefer_specsig = true,
                         debug_info_kind = Cint(has_lines ? 2 : 0), safepoint_on_entry = false, gcstack_arg = false)
    llvm_module = @ccall jl_get_llvm_module(native::Ptr{Cvoid})::Ptr{Cvoid}
    text = Ref("")
    ccall((:LLVMOrcThreadSafeModuleWithModuleDo, Base.libllvm_path()), Ptr{Cvoid}, (Ptr{Cvoid}, Ptr{Cvoid}, Any),
          llvm_module, @cfunction(print_module, Ptr{Cvoid}, (Ptr{Cvoid}, Ptr{Cvoid})), text)
    return text[]
end

# Julia 1.10 has no consistent overlays. A file may declare them all the same, and their claims are checked.
const CLAIMED_WORLDS = UInt[] # where each such definition begins and ends

note_world() = (push!(CLAIMED_WORLDS, Base.get_world_counter()); nothing)

function admit_claims()
    HAS_CLAIMS || @eval Base.Experimental macro consistent_overlay(table, definition)
        overlay = Expr(:macrocall, GlobalRef(Base.Experimental, Symbol("@overlay")), __source__, table, definition)
        return esc(Expr(:block, Expr(:call, $note_world), overlay, Expr(:call, $note_world)))
    end
end

claims(method::Method) = HAS_CLAIMS ? CC.decode_effects_override(method.purity).consistent_overlay :
                         isodd(count(<(method.primary_world), CLAIMED_WORLDS))
