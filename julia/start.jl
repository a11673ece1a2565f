# What `foible audit` gives to `julia -e`: it receives the helper's source and runs it.
#
# Julia spends some 20 s specialising its compiler for a new method table, so where there is a cache the helper is
# loaded as a package and that work is kept. The user's depot is not written to, nor does the user's code see ours.
let input = fdio(3), output = fdio(3) # one stream cannot turn from reading to writing a socket
    ccall(:fcntl, Cint, (Cint, Cint, Cint...), 3, 2, 1) # close on exec
    greeting = "{\"version\": \"$VERSION\"}"
    write(output, UInt64(0), UInt64(sizeof(greeting)), greeting)
    flush(output)
    folder = readuntil(input, '\0')
    source = readuntil(input, '\0')
    helper = nothing
    if !isempty(folder)
        pushfirst!(DEPOT_PATH, folder)
        paths = copy(LOAD_PATH)
        copy!(LOAD_PATH, [folder])
        try
            helper = Base.require(Base.PkgId("FoibleAudit"))
        catch # a cache that cannot be used only costs time
        end
        copy!(LOAD_PATH, paths)
        popfirst!(DEPOT_PATH)
    end
    helper = helper === nothing ? include_string(Main, source, "FoibleAudit.jl") : helper
    Base.invokelatest(Base.invokelatest(getglobal, helper, :serve), input, output)
end
