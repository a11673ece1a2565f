-- C++: the Itanium ABI's throws, and the helpers that libstdc++ throws through.
local q = require("foible")
local throws = require("quirks.runtimes.throws")
require("quirks.runtimes.c")

q.exception("std::exception", { like = "ErrorException" })

throws("cxx_throw", { "__cxa_throw" }, "std::exception", "an exception was thrown")
throws("cxx_rethrow", { "__cxa_rethrow", "std::rethrow_exception" }, "std::exception", "an exception was thrown again")
throws(
  "cxx_terminate",
  { "std::terminate", "__clang_call_terminate", "__cxa_call_terminate" },
  "Abort",
  "std::terminate was called"
)
throws(
  "cxx_pure_virtual",
  { "__cxa_pure_virtual", "__cxa_deleted_virtual" },
  "Abort",
  "a pure virtual function was called"
)
throws(
  "cxx_assert",
  { "std::__glibcxx_assert_fail", "std::*::__libcpp_verbose_abort" },
  "AssertionError",
  "an assertion of the standard library failed"
)

-- The class, what it is like, its reason, and any symbols beside std::__throw_CLASS.
for _, row in ipairs({
  { "out_of_range", "BoundsError", "a position is out of range", "std::__throw_out_of_range_fmt" },
  { "domain_error", "DomainError", "an argument is outside the domain" },
  { "invalid_argument", "ArgumentError", "an argument is invalid" },
  { "length_error", "ArgumentError", "a length is too great" },
  { "logic_error", "ErrorException", "a precondition does not hold" },
  { "range_error", "InexactError", "a result is out of range" },
  { "overflow_error", "OverflowError", "arithmetic overflows" },
  { "underflow_error", "InexactError", "arithmetic underflows" },
  { "runtime_error", "ErrorException", "an error was found at run time" },
  { "system_error", "ErrorException", "the system reported an error" },
  { "bad_alloc", "ErrorException", "memory ran out" },
  { "bad_array_new_length", "ArgumentError", "an array's length is invalid", "__cxa_throw_bad_array_new_length" },
  { "bad_cast", "ArgumentError", "a cast failed", "__cxa_bad_cast" },
  { "bad_typeid", "ArgumentError", "typeid of a null pointer", "__cxa_bad_typeid" },
  { "bad_exception", "ErrorException", "an unexpected exception was thrown" },
  { "bad_function_call", "ArgumentError", "an empty function was called" },
  { "bad_optional_access", "ArgumentError", "the optional has no value" },
  { "bad_variant_access", "ArgumentError", "the variant holds another alternative" },
  { "bad_any_cast", "ArgumentError", "the any holds another type" },
}) do
  local class, like, reason, other = table.unpack(row)
  q.exception("std::" .. class, { like = like })
  throws("cxx_" .. class, { "std::__throw_" .. class, other }, "std::" .. class, reason)
end

throws("cxx_elsewhere", { "std::__throw_*" }, "std::exception", "an exception was thrown", { fallback = true })
