-- The C library: the ways in which a program ends itself, and the comparisons that compilers call by themselves.
local q = require("foible")
local throws = require("quirks.runtimes.throws")

q.exception("Abort", { like = "ErrorException" })

throws(
  "libc_assert",
  { "__assert_fail", "__assert_perror_fail", "__assert", "__assert_rtn", "__assertfail" },
  "AssertionError",
  "an assertion failed"
)
throws("libc_abort", { "abort" }, "Abort", "abort was called")
throws("libc_exit", { "exit", "_exit", "_Exit", "quick_exit" }, "Abort", "exit was called")
throws("libc_overflow", { "__stack_chk_fail", "__chk_fail" }, "BoundsError", "a buffer overflowed")
throws("llvm_trap", { "llvm.trap", "llvm.ubsantrap" }, "Abort", "a trap was reached")

local Bytes = q.ptr(q.u8)

q.overlay("libc_memcmp", {
  symbol = { "memcmp", "bcmp" },
  sig = q.fn({ Bytes, Bytes, q.u64 }, q.i32),
  when = { backend = "grid" },
  device = function(a, b, size)
    local i = q.u64(0)
    while i < size and a[i] == b[i] do
      i = i + 1
    end
    return i < size and q.i32(a[i]) - q.i32(b[i]) or 0
  end,
})

q.overlay("libc_strlen", {
  symbol = { "strlen", "libc_strlen" },
  sig = q.fn({ Bytes }, q.u64),
  when = { backend = "grid" },
  device = function(text)
    local length = q.u64(0)
    while text[length] ~= 0 do
      length = length + 1
    end
    return length
  end,
})
