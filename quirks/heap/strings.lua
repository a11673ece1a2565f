-- The members of libstdc++'s std::string that optimised code leaves to the shared library before C++20. None of them
-- checks a position: the module does that, so that its `catch` sees the throw.
local blocks = require("quirks.heap.blocks")
local q = require("foible")
require("quirks.runtimes.cxx")

local u8, u64, Bytes = q.u8, q.u64, q.ptr(q.u8)
local move, fill = blocks.move, blocks.fill

-- A short string's characters take the place of the last two fields.
local Fields = q.struct({ { "data", Bytes }, { "length", u64 }, { "capacity", u64 }, { "rest", u64 } })
local String = q.ptr(Fields)
local SHORT <const> = 15
local LONGEST <const> = (1 << 62) - 1
local NOWHERE = u64.max

-- By their names, since a module may have its own.
local new, delete = q.extern("_Znwm", q.fn({ u64 }, Bytes)), q.extern("_ZdlPv", q.fn({ Bytes }))

local function at(text, index)
  return q.address(text[index])
end

local function own_bytes(s)
  return q.bitcast(Bytes, q.address(s.capacity))
end

local function is_short(s)
  return q.bitcast(u64, s.data) == q.bitcast(u64, own_bytes(s))
end

local function capacity_of(s)
  return is_short(s) and SHORT or s.capacity
end

local function set_length(s, length)
  s.length, s.data[length] = length, 0
end

local function dispose(s)
  if not is_short(s) then
    delete(s.data)
  end
end

local function require_short_enough(kept, added)
  if added > LONGEST - kept then
    q.throw("std::length_error", "a string is too long")
  end
end

---Room at least doubles when it grows.
local function grown(wanted, capacity)
  require_short_enough(u64(0), wanted)
  return wanted > capacity and q.maximum(wanted, q.minimum(2 * capacity, LONGEST)) or wanted
end

---Moves the characters to new room, with a gap of `added` in place of `removed`. `text` fills that unless it is null.
local function rebuild(s, capacity, position, removed, text, added)
  local data = new(capacity + 1)
  move(data, s.data, position)
  if not blocks.is_null(text) then
    move(at(data, position), text, added)
  end
  move(at(data, position + added), at(s.data, position + removed), s.length - position - removed)
  dispose(s)
  s.data, s.capacity = data, capacity
end

local function splice(s, position, removed, text, added)
  require_short_enough(s.length - removed, added)
  local length, tail = s.length - removed + added, s.length - position - removed
  local is_own = q.bitcast(u64, text) - q.bitcast(u64, s.data) <= s.length
  if length > capacity_of(s) or is_own and tail ~= 0 and added ~= removed then
    rebuild(s, grown(q.maximum(length, capacity_of(s)), capacity_of(s)), position, removed, text, added)
  else
    move(at(s.data, position + added), at(s.data, position + removed), tail)
    if not blocks.is_null(text) then
      move(at(s.data, position), text, added)
    end
  end
  set_length(s, length)
  return s
end

local function splice_repeated(s, position, removed, count, byte)
  splice(s, position, removed, blocks.null(), count)
  fill(at(s.data, position), byte, count)
  return s
end

local function set_capacity(s, capacity)
  rebuild(s, capacity, s.length, u64(0), blocks.null(), u64(0))
  set_length(s, s.length)
end

local function length_of(text)
  local length = u64(0)
  while text[length] ~= 0 do
    length = length + 1
  end
  return length
end

local function compare(a, a_length, b, b_length)
  local i = u64(0)
  while i < a_length and i < b_length do
    if a[i] ~= b[i] then
      return q.i32(a[i]) - q.i32(b[i])
    end
    i = i + 1
  end
  return q.i32(q.minimum(q.maximum(q.i64(a_length - b_length), q.i32.min), q.i32.max))
end

---The first position that passes the test, going up or down from `from`, at which `width` characters are left.
local function seek(s, from, width, goes_up, test, a, b)
  if width > s.length then
    return u64(NOWHERE)
  end
  local last = s.length - width
  local position = goes_up and from or q.minimum(from, last)
  while position <= last do
    if test(at(s.data, position), a, b) then
      return position
    end
    position = goes_up and position + 1 or position - 1
  end
  return u64(NOWHERE)
end

---@type fun(name: string, mangled: string, params: foible.Type[], result: foible.Type?, device: function)
local member = q.macro("member", function(name, mangled, params, result, device)
  local symbols = mangled:gsub("%S+", function(own)
    local qualifier, rest = own:match("^(K?)(.*)")
    return "_ZN" .. qualifier .. "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE" .. rest
  end)
  params = { String, table.unpack(params) }
  blocks.replace("cxx_string_" .. name, symbols, result and q.fn(params, result) or q.fn(params), device)
end)

member("create", "9_M_createERmm", { q.ptr(u64), u64 }, Bytes, function(_, capacity, old)
  capacity[0] = grown(capacity[0], old)
  return new(capacity[0] + 1)
end)
member("dispose", "10_M_disposeEv D1Ev D2Ev", {}, nil, dispose)
member("mutate", "9_M_mutateEmmPKcm", { u64, u64, Bytes, u64 }, nil, function(s, position, removed, text, added)
  rebuild(s, grown(s.length - removed + added, capacity_of(s)), position, removed, text, added)
end)
member("splice", "10_M_replaceEmmPKcm", { u64, u64, Bytes, u64 }, String, splice)
member("splice_repeated", "14_M_replace_auxEmmmc", { u64, u64, u64, u8 }, String, splice_repeated)
member("append", "9_M_appendEPKcm 6appendEPKcm", { Bytes, u64 }, String, function(s, text, count)
  return splice(s, s.length, u64(0), text, count)
end)
member("append_text", "6appendEPKc pLEPKc", { Bytes }, String, function(s, text)
  return splice(s, s.length, u64(0), text, length_of(text))
end)
member("push", "9push_backEc", { u8 }, nil, function(s, byte)
  splice_repeated(s, s.length, u64(0), u64(1), byte)
end)
member("assign", "9_M_assignERKS4_", { String }, nil, function(s, other)
  splice(s, u64(0), s.length, other.data, other.length)
end)
member("erase", "8_M_eraseEmm", { u64, u64 }, nil, function(s, position, count)
  move(at(s.data, position), at(s.data, position + count), s.length - position - count)
  set_length(s, s.length - count)
end)
member("construct", "12_M_constructEmc", { u64, u8 }, nil, function(s, count, byte)
  if count > SHORT then
    s.data, s.capacity = new(grown(count, u64(0)) + 1), count
  end
  fill(s.data, byte, count)
  set_length(s, count)
end)
member("copy", "C1ERKS4_ C2ERKS4_", { String }, nil, function(s, other)
  s.data, s.length = own_bytes(s), 0
  splice(s, u64(0), u64(0), other.data, other.length)
end)
member("move", "aSEOS4_", { String }, String, function(s, other)
  if is_short(other) then
    splice(s, u64(0), s.length, other.data, other.length)
  elseif q.bitcast(u64, s) ~= q.bitcast(u64, other) then
    dispose(s)
    s[0], other.data = other[0], own_bytes(other)
  end
  set_length(other, u64(0))
  return s
end)
member("pop", "8pop_backEv", {}, nil, function(s)
  set_length(s, s.length - 1)
end)
member("resize", "6resizeEmc", { u64, u8 }, nil, function(s, length, byte)
  if length > s.length then
    splice_repeated(s, s.length, u64(0), length - s.length, byte)
  end
  set_length(s, length)
end)
member("reserve", "7reserveEm", { u64 }, nil, function(s, wanted)
  if wanted > capacity_of(s) then
    set_capacity(s, grown(wanted, capacity_of(s)))
  end
end)
member("shrink", "7reserveEv", {}, nil, function(s)
  local data = s.data
  if is_short(s) then
    return
  elseif s.length <= SHORT then
    move(own_bytes(s), data, s.length + 1)
    delete(data)
    s.data = own_bytes(s)
  elseif s.length < s.capacity then
    set_capacity(s, s.length)
  end
end)
member("swap", "4swapERS4_", { String }, nil, function(s, other)
  local data = is_short(other) and own_bytes(s) or other.data
  local other_data = is_short(s) and own_bytes(other) or s.data
  s[0], other[0] = other[0], s[0]
  s.data, other.data = data, other_data
end)
member("compare", "K7compareEPKc", { Bytes }, q.i32, function(s, text)
  return compare(s.data, s.length, text, length_of(text))
end)

local function begins_with(here, text, count)
  return compare(here, count, text, count) == 0
end

local function is_among(here, text, count)
  local i = u64(0)
  while i < count and text[i] ~= here[0] do
    i = i + 1
  end
  return i < count
end

local function is_not_among(here, text, count)
  return not is_among(here, text, count)
end

local function is_byte(here, byte, wanted)
  return (here[0] == byte) == wanted
end

-- Its name, whether it goes up, its test of a text, and what it wants of a single character if it takes one.
for _, row in ipairs({
  { "find", true, begins_with, true },
  { "rfind", false, begins_with, true },
  { "find_first_of", true, is_among },
  { "find_last_of", false, is_among },
  { "find_first_not_of", true, is_not_among, false },
  { "find_last_not_of", false, is_not_among, false },
}) do
  local name, goes_up, test, wanted = row[1], row[2], row[3], row[4]
  local mangled, is_whole = "K" .. #name .. name, test == begins_with
  member(name, mangled .. "EPKcmm", { Bytes, u64, u64 }, u64, function(s, text, from, count)
    return seek(s, from, is_whole and count or 1, goes_up, test, text, count)
  end)
  if wanted ~= nil then
    member(name .. "_byte", mangled .. "Ecm", { u8, u64 }, u64, function(s, byte, from)
      return seek(s, from, u64(1), goes_up, is_byte, byte, wanted)
    end)
  end
end

-- Even from C++20 on, unoptimised code calls these for its std::allocator<char>, which holds nothing.
blocks.replace("cxx_allocator", "_ZNSaIcEC1Ev _ZNSaIcEC2Ev _ZNSaIcED1Ev _ZNSaIcED2Ev", q.fn({ Bytes }), function(_) end)
blocks.replace("cxx_allocator_copy", "_ZNSaIcEC1ERKS_ _ZNSaIcEC2ERKS_", q.fn({ Bytes, Bytes }), function(_, _) end)
