-- Loops over memory of any length.
local q = require("foible")
local u8, u32, u64 = q.u8, q.u32, q.u64
local Words, Bytes = q.ptr(u32), q.ptr(u8)

local function sum(p, n)
  local total = u32(0)
  for i = u64(1), n do
    total = total + p[i - 1]
  end
  return total
end
local function sum_by_twos(overreads)
  return function(p, n)
    local even, odd, i = u32(0), u32(0), u64(0)
    while n - i >= 2 do
      even, odd, i = even + p[i], odd + p[i + 1], i + 2
    end
    return even + odd + (overreads and p[i] * u32(n - i) or (i < n and p[i] or 0))
  end
end
q.override("sum", { sig = q.fn({ Words, u64 }, u32), host = sum, device = sum_by_twos(false) }) -- expect: proved
q.override("sum_overreads", { sig = q.fn({ Words, u64 }, u32), host = sum, device = sum_by_twos(true) }) -- expect: refuted

local copying = q.fn({ Words, Words, u64 })
local function copy(to, from, n)
  local i = u64(0)
  while i < n do
    to[i], i = from[i], i + 1
  end
end
local function copy_by_twos(reads_first)
  return function(to, from, n)
    local i = u64(0)
    while n - i >= 2 do
      if reads_first then
        to[i], to[i + 1] = from[i], from[i + 1]
      else
        to[i] = from[i]
        to[i + 1] = from[i + 1]
      end
      i = i + 2
    end
    if i < n then
      to[i] = from[i]
    end
  end
end
q.override("copy", { sig = copying, host = copy, device = copy_by_twos(false) }) -- expect: proved
q.override("copy_overlap", { sig = copying, host = copy, device = copy_by_twos(true) }) -- expect: refuted
q.override("copy_by_pointers", { sig = copying, host = copy, device = function(to, from, n) -- expect: proved
  while n > 0 do
    to[0] = from[0]
    to, from, n = q.address(to[1]), q.address(from[1]), n - 1
  end
end })
q.override("copy_backwards", { sig = copying, host = copy, device = function(to, from, n) -- expect: refuted
  while n > 0 do
    to[n - 1], n = from[n - 1], n - 1
  end
end })

local setting = q.fn({ Bytes, u8, u64 })
local function set(p, value, n)
  for i = u64(1), n do
    p[i - 1] = value
  end
end
local function set_by_words(aligns)
  return function(p, value, n)
    local i = u64(0)
    while aligns and i < n and q.bitcast(u64, p) + i & 3 ~= 0 do
      p[i], i = value, i + 1
    end
    while n - i >= 4 do
      q.bitcast(Words, q.address(p[i]))[0], i = u32(value) * 0x01010101, i + 4
    end
    while i < n do
      p[i], i = value, i + 1
    end
  end
end
q.override("set_by_words", { sig = setting, host = set, device = set_by_words(true) }) -- expect: proved
q.override("set_misaligned", { sig = setting, host = set, device = set_by_words(false) }) -- expect: refuted
q.override("set_by_words_if_aligned", { sig = setting, host = set, device = function(p, value, n) -- expect: proved
  local i = u64(0)
  while q.bitcast(u64, p) & 3 == 0 and n - i >= 4 do
    q.bitcast(Words, q.address(p[i]))[0], i = u32(value) * 0x01010101, i + 4
  end
  while i < n do
    p[i], i = value, i + 1
  end
end })
local function set_backwards(last)
  return function(p, value, n)
    while n > last do
      p[n - 1], n = value, n - 1
    end
  end
end
q.override("set_backwards", { sig = setting, host = set, device = set_backwards(0) })
q.override("set_backwards_short", { sig = setting, host = set, device = set_backwards(1) }) -- expect: refuted

local function find(p, n, wanted)
  for i = u32(1), n do
    if p[i - 1] == wanted then
      return i - 1
    end
  end
  return n
end
q.override("find", { sig = q.fn({ Words, u32, u32 }, u32), host = find, device = function(p, n, wanted) -- expect: proved
  local i = u32(0)
  while i < n and p[i] ~= wanted do
    i = i + 1
  end
  return i
end })

local Floats = q.ptr(q.f32)
q.override("axpy", { sig = q.fn({ Floats, Floats, q.f32, q.i32 }), -- expect: proved
  host = function(y, x, a, n)
    for i = 0, n - 1 do
      y[i] = a * x[i] + y[i]
    end
  end,
  device = function(y, x, a, n)
    local i = q.i32(0)
    while i <= n - 1 do
      y[i], i = y[i] + x[i] * a, i + 1
    end
  end,
  assume = function(_, _, _, n) return n >= 0 end,
})
