# The conversation with src/julia/helper.c. A request is lists of strings; an answer is one JSON object in a frame of
# base/child.c.

const Record = Dict{Symbol,Any}

function record(fields::Pair...)
    @nospecialize
    result = Record()
    for (key, value) in fields
        result[key] = value
    end
    return result
end

function write_json(io::IO, @nospecialize(value))
    if value isa Record
        print(io, '{')
        for (i, (key, member)) in enumerate(value)
            print(io, i > 1 ? ",\"" : "\"", key, "\":")
            write_json(io, member)
        end
        print(io, '}')
    elseif value isa Vector
        print(io, '[')
        for i in 1:length(value)::Int
            i > 1 && print(io, ',')
            write_json(io, value[i])
        end
        print(io, ']')
    elseif value isa String
        print(io, '"')
        for byte in codeunits(value)
            plain = byte >= 0x20 && byte != UInt8('"') && byte != UInt8('\\')
            plain ? write(io, byte) : write(io, "\\u", string(byte; base = 16, pad = 4))
        end
        print(io, '"')
    else
        print(io, value === nothing ? "null" : value)
    end
end

function send(io::IO, kind::String, message::Record)
    message[:kind] = kind
    text = sprint(write_json, message)
    write(io, UInt64(0), UInt64(sizeof(text)), text)
    flush(io)
end

receive_string(io::IO) = readuntil(io, '\0')
receive_list(io::IO) = String[receive_string(io) for _ in 1:parse(Int, receive_string(io))]

"One audit: what was asked, and what is needed to answer later requests."
struct Session
    output::IO
    files::Vector{String}
    tables::Vector{String}
    reaches::Vector{String}
    types::Vector{String}
    only::Vector{String}
    descent::Vector{String} # these two have one call at most
    emission::Vector{String}
    throw_macros::Vector{String}
    stand_ins::Vector{String}
    override_claims::Bool
    trials::Vector{Any}
end

Session(io::IO, output::IO) = Session(output, [receive_list(io) for _ in 1:9]..., receive_string(io) == "claims", Any[])

"Files read as the user spelled them, and Julia's own by where they are installed."
function place(session::Session, file, line::Integer)
    path = string(file)::String
    given = findfirst(name -> abspath(name) == path, session.files)
    path = given === nothing ? something(Base.find_source_file(path), path) : session.files[given]
    return record(:file => normpath(path), :line => Int(line))
end

place(session::Session, method::Method) = place(session, method.file, method.line)
note(at::Record, message::String) = merge(at, record(:message => message))

"`severity` may also be `misuse`."
function diagnose(session::Session, severity::String, code::String, at::Record, message::String, more::Pair...)
    @nospecialize
    send(session.output, "diagnostic", merge(note(at, message), record(:severity => severity, :code => code, more...)))
end

"Julia's own text for a value, with names as they read inside `scope`."
spelled(scope::Module, @nospecialize(value)) =
    replace(sprint(show, value; context = :module => scope), r"Main\.var\"##Audited#\d+\"\." => "")
