# Calls the library from Julia, which has an LLVM of its own, on a task's stack and while that LLVM is compiling.
const library = ARGS[1]

struct LowerOptions
    version::Cuint
    backend::Cstring
    cpu::Cstring
    protocol::Cstring
    format::Cint
    only::Ptr{Cstring}
    require_proved::Bool
end

const script = """
local q = require("foible")
q.override("twice", { sig = q.fn({ q.i64 }, q.i64), host = function(x) return 2 * x end,
  device = function(x) return x + x end })
"""

function lower(backend, format)
    context, report = Ref{Ptr{Cvoid}}(), Ref{Ptr{Cvoid}}()
    @assert ccall((:foible_new, library), Cint, (Ptr{Ptr{Cvoid}}, Ptr{Cvoid}), context, C_NULL) == 0
    @assert ccall((:foible_load_string, library), Cint, (Ptr{Cvoid}, Cstring, Cstring, Csize_t),
                  context[], "s.lua", script, sizeof(script)) == 0
    status = GC.@preserve backend ccall((:foible_lower, library), Cint,
        (Ptr{Cvoid}, Ref{LowerOptions}, Ptr{Ptr{Cvoid}}),
        context[], LowerOptions(1, pointer(backend), C_NULL, C_NULL, format, C_NULL, true), report)
    @assert status == 0 unsafe_string(ccall((:foible_report_render, library), Cstring, (Ptr{Cvoid}, Cint, Bool),
                                            report[], 0, false))
    output = unsafe_string(ccall((:foible_report_output, library), Cstring, (Ptr{Cvoid}, Ptr{Csize_t}), report[], C_NULL))
    ccall((:foible_report_free, library), Cvoid, (Ptr{Cvoid},), report[])
    ccall((:foible_free, library), Cvoid, (Ptr{Cvoid},), context[])
    output
end

task = Threads.@spawn lower("cuda", 2)
total = sum(i -> Base.invokelatest(eval(:(x -> x * $i)), 2), 1:20)
println("LLVM ", Base.libllvm_version.major, ": ", total, " ", occursin("twice_i64", fetch(task)))
