# What the prover cannot take or decide, such as a method of arrays, is run on small arguments. That can only find a
# difference. Both sides are compiled here with fuel and with every array access checked, and may call only Julia code.

const SAMPLES = 400
const REPEATS = 4
const MOST_STEPS = 10_000
const WHOLES = [1, 2, 3, 0, -1, 1, 2, 4, 5, -2, 7, 8, 100]
const REALS = [1.0, 2.0, 0.0, 3.0, -1.0, 0.5, -0.0, 0.1, -2.5, 7.0, 1e4, Inf, -Inf, NaN]

"The same seed makes the same values, so each side gets objects of its own."
mutable struct Dice
    state::UInt64
    length::Int # that most arrays of one call have
    variety::Int # early seeds keep to the first choices, which make plainer examples
end

Dice(seed::Int) = Dice(hash(seed), (3, 2, 4, 1, 0)[mod1(seed, 5)], 3 + seed ÷ 8)

function roll(dice::Dice, choices::Vector)
    dice.state = dice.state * 0x5851f42d4c957f2d + 0x14057b7ef767814f
    return choices[(dice.state >> 33) % min(length(choices), dice.variety) + 1]
end

"Nothing if that throws."
function attempt(make)
    try
        return make()
    catch
        return nothing
    end
end

"Throws if a constructor refuses its fields."
function made(T, dice::Dice)
    is_constant(T) && return constant(T)
    T === Symbol && return roll(dice, [:a, :b])
    T === Char && return roll(dice, ['a', 'Z', '0', '9', ' ', '\n', '\0', 'é'])
    T === Bool && return roll(dice, [false, true])
    T <: Enum && return roll(dice, Any[instances(T)...])
    T <: Base.IEEEFloat && return T(roll(dice, REALS))
    T <: Unsigned && isprimitivetype(T) && return Core.bitcast(T, abs(roll(dice, WHOLES)) % unsigned_type(T))
    isprimitivetype(T) && return Core.bitcast(T, roll(dice, WHOLES) % unsigned_type(T))
    if T <: Array
        array = T(undef, Int[roll(dice, [dice.length, dice.length, dice.length, 2]) for _ in 1:ndims(T)]...)
        foreach(i -> array[i] = made(eltype(T), dice), 1:length(array)::Int)
        return array
    end
    fields = Any[made(field, dice) for field in fieldtypes(T)]
    return (T <: Union{Tuple,NamedTuple} ? T(Tuple(fields)) : T(fields...))::T
end

"Every third time, the floats are as near as they can be to a number among the others."
function arguments_for(signature, seed::Int)
    dice = Dice(seed)
    values = Any[made(T, dice) for T in signature.parameters]
    exact = seed % 3 == 0 ? findfirst(value -> value isa Union{Integer,Rational}, values) : nothing
    return Any[exact !== nothing && value isa Base.IEEEFloat ? oftype(value, values[exact]) : value for value in values]
end

"What a side gave, and its arguments afterwards."
struct Run
    result::Any
    values::Vector{Any}
end

function Run(run, signature, seed::Int)
    values = arguments_for(signature, seed)
    FUEL[] = MOST_STEPS
    return Run(run(values), values)
end

threw(run::Run, T) = run.result isa Threw && run.result.exception isa T

same(a::Run, b::Run) = agree(a.result, b.result) && (a.result isa Threw || agree(a.values, b.values))

function difference(scope::Module, signature, seed::Int, host::Run, device::Run)
    answer = comparison(scope, call_text(scope, arguments_for(signature, seed)), true, host.result, device.result)
    if agree(host.result, device.result)
        i = findfirst(i -> !agree(host.values[i], device.values[i]), eachindex(host.values))
        answer[:host] *= ", and leaves $(literal(scope, host.values[i]))"
        answer[:device] *= ", and leaves $(literal(scope, device.values[i]))"
    end
    answer[:args] = Any[described(scope, value)[2] for value in arguments_for(signature, seed)[2:end]]
    return answer
end

function sample(scope::Module, plain::Side, device::Side, signature)
    on_device = runner(device, signature, :sample)
    on_host = runner(plain, signature, :sample)
    count, unended = 0, 0
    for seed in 1:SAMPLES
        host = attempt(() -> Run(on_host, signature, seed))
        # Only a check that was added here throws a true BoundsError: the host's own method is undefined there.
        (host === nothing || threw(host, Union{BoundsError,OutOfFuel})) && continue
        given = Run(on_device, signature, seed)
        threw(given, OutOfFuel) && (unended += 1; continue)
        count += 1
        same(host, given) && continue
        # Memory that was never written, or a global, can make a side differ from itself.
        steady(_) = same(host, Run(run_on_host, signature, seed)) && same(given, Run(on_device, signature, seed))
        all(steady, 1:REPEATS) && return difference(scope, signature, seed, host, given)
    end
    return record(:inputs => 10unended > count ? 0 : count) # runs that only the device does not finish are no agreement
end
