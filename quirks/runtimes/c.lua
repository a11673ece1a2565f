-- The C library: the ways in which a program ends itself, and the functions of strings that need no locale.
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

local function length_within(text, most)
  local length = q.u64(0)
  while length < most and text[length] ~= 0 do
    length = length + 1
  end
  return length
end

local function compare(a, b, most)
  local i = q.u64(0)
  while i < most and a[i] == b[i] and a[i] ~= 0 do
    i = i + 1
  end
  return i < most and q.i32(a[i]) - q.i32(b[i]) or 0
end

---The address of `text[i]`, or null.
local function address_if(found, text, i)
  return q.bitcast(Bytes, found and q.bitcast(q.u64, text) + i or 0)
end

local function find(text, byte, size)
  local i = q.u64(0)
  while i < size and text[i] ~= q.u8(byte) do
    i = i + 1
  end
  return address_if(i < size, text, i)
end

local function copy(to, start, from)
  for i = 0, length_within(from, q.u64.max) do
    to[start + i] = from[i]
  end
  return to
end

---@type fun(name: string, params: foible.Type[], result: foible.Type, device: function)
local libc = q.macro("libc", function(name, params, result, device)
  q.overlay(
    "libc_" .. name,
    { symbol = { name, "libc_" .. name }, sig = q.fn(params, result), fallback = true, device = device }
  )
end)

libc("strlen", { Bytes }, q.u64, function(text)
  return length_within(text, q.u64.max)
end)
libc("strnlen", { Bytes, q.u64 }, q.u64, length_within)
libc("strcmp", { Bytes, Bytes }, q.i32, function(a, b)
  return compare(a, b, q.u64.max)
end)
libc("strncmp", { Bytes, Bytes, q.u64 }, q.i32, compare)
libc("memchr", { Bytes, q.i32, q.u64 }, Bytes, find)
libc("strchr", { Bytes, q.i32 }, Bytes, function(text, byte)
  return find(text, byte, length_within(text, q.u64.max) + 1)
end)
libc("strcpy", { Bytes, Bytes }, Bytes, function(to, from)
  return copy(to, q.u64(0), from)
end)
libc("strcat", { Bytes, Bytes }, Bytes, function(to, from)
  return copy(to, length_within(to, q.u64.max), from)
end)
libc("strncpy", { Bytes, Bytes, q.u64 }, Bytes, function(to, from, size)
  local length, i = length_within(from, size), q.u64(0)
  while i < size do
    to[i] = i < length and from[i] or 0
    i = i + 1
  end
  return to
end)
