-- Loops without memory: against a closed form, and two in step.
local q = require("foible")
local u32, u64 = q.u32, q.u64
local one, two = q.fn({ u64 }, u64), q.fn({ u64, u64 }, u64)

local function triangle(wrong_at)
  return function(n)
    local total = u64(0)
    for i = u64(1), u64(n) do
      total = total + (i == wrong_at and 0 or i)
    end
    return total
  end
end
local function gauss(n) return u64(n) * (u64(n) + 1) // 2 end
q.override("triangle", { sig = q.fn({ u32 }, u64), host = gauss, device = function(n) -- expect: proved
  local total, i = u64(0), u64(0)
  while i < u64(n) do
    i = i + 1
    total = total + i
  end
  return total
end })
q.override("triangle_gap", { sig = q.fn({ u32 }, u64), host = gauss, device = triangle(70000) }) -- expect: refuted

local function by_adding(x, n)
  local total = u64(0)
  while n > 0 do
    total, n = total + x, n - 1
  end
  return total
end
local function product(x, n) return x * n end
q.override("by_adding_down", { sig = two, host = product, device = by_adding }) -- expect: proved
q.override("host_adds", { sig = two, host = by_adding, device = product }) -- expect: proved
q.override("peasant", { sig = two, host = product, device = function(x, n) -- expect: proved
  local total = u64(0)
  while n ~= 0 do
    total, x, n = n & 1 == 1 and total + x or total, x << 1, n >> 1
  end
  return total
end })

local function subtracting(is_strict)
  return function(n, d)
    if d == 0 then
      q.throw("DivideError", "division by zero")
    end
    local whole = u64(0)
    while n > d or n == d and not is_strict do
      n, whole = n - d, whole + 1
    end
    return whole, n
  end
end
local function divide(n, d) return n // d, n % d end
q.override("subtracting", { sig = q.fn({ u64, u64 }, u64, u64), host = divide, device = subtracting(false) }) -- expect: proved
q.override("subtracting_short", { sig = q.fn({ u64, u64 }, u64, u64), host = divide, device = subtracting(true) }) -- expect: refuted

q.override("endless", { sig = one, host = function(n) return n end, device = function(n) -- expect: not proved
  local i = u64(0)
  while i ~= n do
    i = i + 2
  end
  return i
end })

local function mix(h, i) return (h ~ i) * 0x100000001b3 end
local function hash(h, n)
  local i = u64(0)
  while i < n do
    h, i = mix(h, i), i + 1
  end
  return h
end
q.override("hash_by_twos", { sig = two, host = hash, device = function(h, n) -- expect: proved
  local i = u64(0)
  while n - i >= 2 do
    h, i = mix(mix(h, i), i + 1), i + 2
  end
  return i < n and mix(h, i) or h
end })
q.override("hash_for", { sig = two, host = hash, device = function(h, n) -- expect: proved
  for i = u64(1), n do
    h = mix(h, i - 1)
  end
  return h
end })
q.override("hash_far_wrong", { sig = two, host = hash, device = function(h, n) -- expect: not proved
  for i = u64(1), n do
    h = mix(h, i - 1 & (1 << 40) - 1)
  end
  return h
end })

q.override("euclid", { sig = two, -- expect: proved
  host = function(a, b)
    while b ~= 0 do
      a, b = b, a % b
    end
    return a
  end,
  device = function(a, b)
    if b == 0 then
      return a
    end
    repeat
      a, b = b, a % b
    until b == 0
    return a
  end,
})

local function squares(hint)
  return { sig = one, host = function(n) return n * n * n end, device = function(n)
    local i, cube, step = u64(0), u64(0), u64(1)
    while i < n do
      q.invariant(cube == i * i * i and step == 3 * i * i + 3 * i + hint)
      cube, step, i = cube + step, step + 6 * i + 6, i + 1
    end
    return cube
  end }
end
q.override("cube_with_hint", squares(1)) -- expect: proved

-- The first loop is unrolled, and the second divides by long hand.
local function doubling(is_wrong)
  return { sig = q.fn({ u32, u32 }, u32), host = function(n, d) return n // d end, device = function(n, d)
    local bit, whole = u32(1), n // d & 0
    while d < n and d >> (is_wrong and 30 or 31) == 0 do
      d, bit = d << 1, bit << 1
    end
    while bit ~= 0 do
      if n >= d then
        n, whole = n - d, whole | bit
      end
      d, bit = d >> 1, bit >> 1
    end
    return whole
  end }
end
q.override("doubling", doubling(false)) -- expect: proved
q.override("doubling_short", doubling(true)) -- expect: refuted

-- The hint holds of all that `assume` is seen to admit, but not of what it admits after a long loop.
q.override("assumed", { sig = two, host = function(n) return n end, assume = function(n, m) -- expect: not proved
  if n < 1000 or n ~= 5000 or m * 1099511627777 ~= 77777777777777 then
    return n < 1000
  end
  local k = u64(0)
  while k < n do
    k = k + 1
  end
  return true
end, device = function(n)
  local i = u64(0)
  while i < n do
    q.invariant(n < 1000)
    i = i + 1
  end
  return i > 2000 and 0 or i
end })

-- The first hint is gone after one pass, and the second is false.
q.override("hints_within", { sig = one, host = function() return 0 end, device = function(n) -- expect: not proved
  local i, bad, first = u64(0), u64(0), true
  while i < n do
    if first then for _ = 1, 1 do q.invariant(i == 0) end end
    for _ = 1, 1 do q.invariant(bad == 0) end
    for _ = 1, 1 do q.invariant(i ~= n + bad * 0 or bad < i) end
    bad = (i == 1099511627777 and n - i > 10) and 1 or bad
    first, i = false, i + 1
  end
  return bad
end })
