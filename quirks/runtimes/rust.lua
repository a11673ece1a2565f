-- Rust: the functions through which `core` panics. Its checks have the types that Julia gives the same faults.
local q = require("foible")
local throws = require("quirks.runtimes.throws")
require("quirks.runtimes.c")

q.exception("Panic", { like = "ErrorException" })

---@param name string
---@param paths string separated by spaces; one that begins with `::` is in core::panicking
---@param kind string
---@param reason string
local function panics(name, paths, kind, reason)
  local symbols = {}
  for path in paths:gmatch("%S+") do
    symbols[#symbols + 1] = path:sub(1, 2) == "::" and "core::panicking" .. path or path
  end
  throws("rust_" .. name, symbols, kind, reason)
end

panics(
  "panic",
  [[
  ::panic ::panic_fmt ::panic_nounwind* ::panic_explicit ::panic_display* ::panic_str* ::unreachable_display*
  ::panic_cannot_unwind ::panic_in_cleanup std::panicking::begin_panic*
]],
  "Panic",
  "explicit panic"
)
panics("assert", "::assert_failed* ::assert_matches_failed*", "AssertionError", "an assertion failed")
panics("bounds_check", "::panic_bounds_check", "BoundsError", "index out of bounds")
panics(
  "slice_index",
  "core::slice::index::slice_*_fail* core::str::slice_error_fail*",
  "BoundsError",
  "a range is out of bounds"
)
panics("slice_length", "core::slice::*len_mismatch_fail*", "DimensionMismatch", "the slices differ in length")
panics("unwrap_none", "core::option::unwrap_failed core::option::expect_failed", "Panic", "unwrap of a None")
panics("unwrap_error", "core::result::unwrap_failed*", "Panic", "unwrap of an Err")
panics("borrow", "core::cell::panic_already_*", "Panic", "the cell is already borrowed")
panics(
  "logarithm",
  "core::num::*panic_for_nonpositive_argument",
  "DomainError",
  "a logarithm needs a positive argument"
)
panics("root", "core::num::*panic_for_negative_argument", "DomainError", "a square root of a negative number")
panics("strict_overflow", "core::num::*overflow_panic::*", "OverflowError", "strict arithmetic overflows")
panics(
  "pointer",
  "::panic_misaligned_pointer_dereference ::panic_null_pointer_dereference",
  "Panic",
  "a pointer is null or misaligned"
)
panics("enum", "::panic_invalid_enum_construction", "Panic", "a value is no variant of its enum")
panics(
  "alloc",
  "alloc::alloc::handle_alloc_error alloc::raw_vec::handle_error alloc::raw_vec::capacity_overflow",
  "Panic",
  "memory ran out"
)

panics("abort", "std::process::abort", "Abort", "abort was called")
panics("exit", "std::process::exit", "Abort", "exit was called")

local CONST = "::panic_const::panic_const_"
for _, row in ipairs({
  { "add", "add" },
  { "sub", "subtract" },
  { "mul", "multiply" },
  { "div", "divide" },
  { "rem", "calculate the remainder" },
  { "neg", "negate" },
  { "shl", "shift left" },
  { "shr", "shift right" },
}) do
  local check = row[1] .. "_overflow"
  panics(check, CONST .. check, "OverflowError", "attempt to " .. row[2] .. " with overflow")
end
panics("div_by_zero", CONST .. "div_by_zero", "DivideError", "attempt to divide by zero")
panics(
  "rem_by_zero",
  CONST .. "rem_by_zero",
  "DivideError",
  "attempt to calculate the remainder with a divisor of zero"
)
panics("resumed", CONST .. "*_resumed*", "Panic", "a coroutine was resumed after its end")

-- `core` keeps this out of line, so searching a string calls it.
q.overlay("rust_memchr", {
  symbol = { "core::slice::memchr::memchr_aligned", "rust_memchr" },
  sig = q.fn({ q.u8, q.ptr(q.u8), q.u64 }, q.u64, q.u64),
  fallback = true,
  device = function(byte, text, size)
    local i = q.u64(0)
    while i < size and text[i] ~= byte do
      i = i + 1
    end
    return i < size and 1 or 0, i
  end,
})

throws("rust_elsewhere", { "core::*" }, "Panic", "a check in core failed", { noreturn = true, fallback = true })
