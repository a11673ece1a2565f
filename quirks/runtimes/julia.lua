-- Julia: the entry points of its runtime that throw. Base's own helpers are in julia/throws.lua.
local q = require("foible")
local throws = require("quirks.runtimes.throws")

for _, kind in ipairs({ "TypeError", "MethodError", "UndefVarError", "FieldError" }) do
  q.exception(kind, { like = "ErrorException" })
end
q.exception("UndefRefError", { like = "ErrorException" })

-- `apply` takes the type from the object that is thrown.
throws(
  "jl_runtime_throw",
  { "ijl_throw", "jl_throw", "ijl_rethrow", "ijl_rethrow_other" },
  "ErrorException",
  "an exception was thrown"
)
throws("jl_runtime_bounds", { "ijl_bounds_error*", "jl_bounds_error*" }, "BoundsError", "index outside the array")
throws(
  "jl_runtime_error",
  { "ijl_error", "ijl_errorf", "jl_error", "j_error_*", "julia_error_*" },
  "ErrorException",
  "error was called"
)
throws("jl_runtime_type", { "ijl_type_error*", "jl_type_error*" }, "TypeError", "a value has the wrong type")
throws("jl_runtime_method", { "jl_f_throw_methoderror" }, "MethodError", "no method matches")
throws("jl_runtime_variable", { "ijl_undefined_var_error" }, "UndefVarError", "a variable is not defined")
throws("jl_runtime_field", { "ijl_has_no_field_error" }, "FieldError", "there is no such field")
throws("jl_runtime_argument", { "jl_argument_error", "ijl_argument_error" }, "ArgumentError", "an argument is invalid")
