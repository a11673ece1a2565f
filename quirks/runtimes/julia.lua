-- Julia: the entry points of its runtime that throw, and the functions that `code_llvm` calls but leaves out. Base's
-- own throw helpers are in julia/throws.lua.
local bindings = require("quirks.bindings")
local q = require("foible")
local throws = require("quirks.runtimes.throws")

for _, kind in ipairs({
  "TypeError",
  "MethodError",
  "UndefVarError",
  "FieldError",
  "UndefRefError",
  "OutOfMemoryError",
  "StackOverflowError",
  "Exception",
}) do
  q.exception(kind, { like = "ErrorException" })
end

-- `apply` takes the type from the object that is thrown, where the module names it.
throws(
  "jl_runtime_throw",
  { "ijl_throw", "jl_throw", "ijl_rethrow", "ijl_rethrow_other" },
  "Exception",
  "an exception was thrown"
)
throws("jl_runtime_bounds", { "ijl_bounds_error*", "jl_bounds_error*" }, "BoundsError", "index outside the array")
throws("jl_runtime_error", { "ijl_error", "ijl_errorf", "jl_error" }, "ErrorException", "error was called")
throws("jl_error_call", { "j_error", "julia_error" }, "ErrorException", "error was called", { noreturn = true })
throws("jl_runtime_type", { "ijl_type_error*", "jl_type_error*" }, "TypeError", "a value has the wrong type")
throws("jl_runtime_method", { "jl_f_throw_methoderror" }, "MethodError", "no method matches")
throws("jl_runtime_variable", { "ijl_undefined_var_error" }, "UndefVarError", "a variable is not defined")
throws("jl_runtime_field", { "ijl_has_no_field_error" }, "FieldError", "there is no such field")
throws("jl_runtime_argument", { "jl_argument_error", "ijl_argument_error" }, "ArgumentError", "an argument is invalid")
local of_enums = { "j_enum_argument_error", "julia_enum_argument_error" }
throws("jl_enum", of_enums, "ArgumentError", "the value is not one of the enum's")
throws(
  "jl_elsewhere",
  { "j_*" },
  "Exception",
  "a function that only throws was called",
  { noreturn = true, fallback = true }
)

-- The runtime keeps one object for each of these, and `apply` looks up the one that is thrown.
throws("jl_object_divide", { "jl_diverror_exception" }, "DivideError", "integer division error")
throws("jl_object_undefined", { "jl_undefref_exception" }, "UndefRefError", "a reference is undefined")
throws("jl_object_memory", { "jl_memory_exception" }, "OutOfMemoryError", "memory ran out")
throws("jl_object_stack", { "jl_stackovf_exception" }, "StackOverflowError", "the stack overflowed")

-- Unoptimised code still asks this. `llvm.fma` is exact everywhere, so the answer is that of a present-day host.
q.overlay("jl_have_fma", {
  symbol = "julia.cpu.have_fma.*",
  sig = q.fn({}, q.bool),
  device = function()
    return true
  end,
})

---Base's maths, with its checks, from the vendor's library. The last place may differ from Julia's own.
---@type fun(names: string, outside?: function, reason?: string)
local maths = q.macro("maths", function(names, outside, reason)
  for name in names:gmatch("%S+") do
    local why = name .. " needs " .. (reason or "")
    for _, T in ipairs({ q.f32, q.f64 }) do
      local sig = q.fn({ T }, T)
      local function checked(compute)
        return outside
            and function(x)
              if outside(x) then
                q.throw("DomainError", why)
              end
              return compute(x)
            end
          or function(x)
            return compute(x)
          end
      end
      q.overlay("jl_" .. name, {
        symbol = { "j_" .. name, "jl_base_" .. name },
        sig = sig,
        device = {
          grid = checked(bindings[name][T]),
          host = checked(q.extern(name .. (T == q.f32 and "f" or ""), sig)),
        },
      })
    end
  end
end)

maths("exp exp2 exp10 expm1 atan sinh cosh tanh cbrt")
maths("sin cos tan", function(x)
  return q.isinf(x)
end, "a finite argument")
maths("asin acos", function(x)
  return q.abs(x) > 1
end, "an argument from -1 to 1")
maths("log log2 log10", function(x)
  return x < 0
end, "an argument of at least 0")
maths("log1p", function(x)
  return x < -1
end, "an argument of at least -1")

for _, T in ipairs({ q.f32, q.f64 }) do
  q.overlay("jl_rem", {
    symbol = { "j_rem_internal", "jl_base_rem" },
    sig = q.fn({ T, T }, T),
    device = function(x, y)
      return q.rem(x, y)
    end,
  })
end

-- What `^` of a Float64 calls.
local power = q.extern("pow", q.fn({ q.f64, q.f64 }, q.f64))
for _, Exponent in ipairs({ q.f64, q.i64 }) do
  local function with(compute)
    return function(x, y)
      if Exponent == q.f64 then
        return compute(x, y)
      end
      -- From 2^53 on, the conversion loses the bit that gives the sign.
      local size = compute(q.abs(x), q.f64(y))
      return y & 1 == 1 and q.copysign(size, x) or size
    end
  end
  q.overlay("jl_pow", {
    symbol = { "j_pow_body", "jl_base_pow" },
    sig = q.fn({ q.f64, Exponent }, q.f64),
    device = { grid = with(bindings.pow[q.f64]), host = with(power) },
  })
end

-- Every Rational is put in its lowest terms by this.
for _, pair in ipairs({ { q.i32, q.u32 }, { q.i64, q.u64 } }) do
  local T, U = pair[1], pair[2]
  q.overlay("jl_divgcd", {
    symbol = { "j_divgcd", "jl_base_divgcd" },
    sig = q.fn({ T, T }, T, T),
    device = function(x, y)
      local top, bottom = U(x < 0 and -x or x), U(y < 0 and -y or y)
      local common, rest = top, bottom
      while rest ~= 0 do
        common, rest = rest, common % rest
      end
      top, bottom = top // common, bottom // common
      return x < 0 and -T(top) or T(top), y < 0 and -T(bottom) or T(bottom)
    end,
  })
end
