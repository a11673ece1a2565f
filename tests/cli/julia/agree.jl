# Runs exported bodies beside the same bodies as Foible lowers them. Arguments: the exported file, a shared library, and
# the list of cases, each "NAME T U". A body reads two Ts and a U through pointers, and stores a T.
Base.Experimental.@MethodTable(method_table)
struct Stopped <: Exception end
macro gputhrow(type, reason)
    return :(throw(Stopped()))
end
macro device_override(definition)
    return nothing
end
macro device_function(definition)
    return esc(definition)
end
include(abspath(ARGS[1]))

const library = Libc.Libdl.dlopen(abspath(ARGS[2]))
const exception = Ptr{UInt64}(Libc.Libdl.dlsym(library, :foible_exception))
const TYPES = Dict(string(lowercase(string(T)[1]), 8sizeof(T)) => T for T in Base.uniontypes(Union{Base.BitInteger,Base.IEEEFloat}))
const REALS = [0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 2, 3, 0.1, -7.25, 255.5, 65504, 1e22, -3e38, 0x1p-24, 0x1p-149,
               0x1p-1074, 0x1p31, -0x1p63, 0x1p64, 0x1p127, 1.7e308, Inf, -Inf, NaN, 0.5 - 0x1p-25, 0.5 - 0x1p-54]

function inputs(@nospecialize(T))
    bits = 8sizeof(T)
    T <: AbstractFloat && return UInt128[reinterpret(Unsigned, T(x)) for x in REALS]
    top = Int128(1) << (bits - 1)
    wholes = Int128[0, 1, 2, 3, 7, -1, -2, -7, 100, bits - 1, bits, bits + 1, -bits, top, top + 1, top - 1, top - 2,
                    Int128(1) << (bits ÷ 2), 0x5555555555555555, 0x0123456789abcdef, 2^24 + 1]
    return UInt128[x % UInt128 for x in wholes]
end

const buffer = Ptr{UInt8}(Libc.calloc(4, 32))
const INPUTS = Dict(name => inputs(T) for (name, T) in TYPES)

"The stored bits, with one value for every NaN."
function stored(@nospecialize(T))
    value = unsafe_load(Ptr{T}(buffer + 96))
    return value isa AbstractFloat && isnan(value) ? :nan : value
end

function compare(name::String, t::String, u::String)
    T, U = TYPES[t], TYPES[u]
    exported, lowered = getglobal(Main, Symbol(name)), Libc.Libdl.dlsym(library, name)
    pointers = Any[Ptr{T}(buffer), Ptr{T}(buffer + 32), Ptr{U}(buffer + 64), Ptr{T}(buffer + 96)]
    compared = threw = 0
    for (i, a) in enumerate(INPUTS[t]), (j, b) in enumerate(INPUTS[t])
        c = INPUTS[u][mod1(7i + 3j + i * j, end)]
        unsafe_store!(Ptr{UInt128}(buffer), a)
        unsafe_store!(Ptr{UInt128}(buffer + 32), b)
        unsafe_store!(Ptr{UInt128}(buffer + 64), c)
        unsafe_store!(exception, 0)
        ccall(lowered, Cvoid, (Ptr{UInt8}, Ptr{UInt8}, Ptr{UInt8}, Ptr{UInt8}), buffer, buffer + 32, buffer + 64, buffer + 96)
        expected = unsafe_load(exception) == 0 ? stored(T) : :throws
        unsafe_store!(Ptr{UInt128}(buffer + 96), 0xa5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5)
        got = try
            exported(pointers[1], pointers[2], pointers[3], pointers[4])
            stored(T)
        catch problem
            problem isa Stopped ? :throws : problem
        end
        if got !== expected
            println("$name differs at $(repr((a, b, c))): Foible gives $(repr(expected)), and Julia $(repr(got))")
            return compared, threw
        end
        compared += 1
        threw += expected === :throws
    end
    return compared, threw
end

counts = [compare(String.(split(line))...) for line in eachline(ARGS[3])]
println("$(sum(first, counts)) compared, $(sum(last, counts)) threw")
