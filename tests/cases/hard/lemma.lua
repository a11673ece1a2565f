-- A quirk that is proved stands for its host side in the claims that call it. One that is not proved does not.
local q = require("foible")
local u64 = q.u64
local two = q.fn({ u64, u64 }, u64)

local function by_adding(skips)
  return function(x, n)
    local total, i = u64(0), u64(0)
    while i < n do
      total, i = total + ((skips and i == 1099511627777) and 0 or x), i + 1
    end
    return total
  end
end

local function product(x, n) return x * n end

local function horner(times)
  return function(x, n)
    local total = u64(1)
    while n > 0 do
      total, n = times(total, x) + n, n - 1
    end
    return total
  end
end

local times = q.override("times", { sig = two, host = product, device = by_adding(false) })
local skipping = q.override("skipping", { sig = two, host = product, device = by_adding(true) })
q.override("horner", { sig = two, host = horner(product), device = horner(times) })
q.override("horner_skipping", { sig = two, host = horner(product), device = horner(skipping) })

-- Its own NaN has other bits than the host's, for one that no run is likely to try.
local same = q.override("same", { sig = q.fn({ q.f64, u64 }, q.f64), host = function(x) return x end, device = function(x, n)
  local i = u64(0)
  while i < n do
    i = i + 1
  end
  return (x ~= x and i == 1099511627777) and q.f64.nan or x
end })
q.override("bits", { sig = q.fn({ q.f64, u64 }, u64), host = function(x) return q.bitcast(u64, x) end, device = function(x, n)
  return q.bitcast(u64, same(x, n))
end })

-- Its host side ignores the poison that it is passed in a far pass, and its device side does not.
local one = q.fn({ u64 }, u64)
local zero = q.override("zero", { sig = one, host = function() return 0 end, device = function(x)
  local i = u64(0)
  while i < x do
    i = i + 1
  end
  return i - x
end })
local after = q.overlay("after", { sig = one, device = q.llvm("wrapping.ll", "next") })
q.override("poisoning", { sig = two, host = function() return 0 end, device = function(x, n)
  local i, total = u64(0), u64(0)
  while i < n do
    total, i = total + zero(after(i == 1099511627777 and ~u64(0) or x & 1023)), i + 1
  end
  return total
end })

-- Where its host side gives poison, which the caller ignores, its device side divides by zero.
local counted = q.override("counted", { sig = one, host = q.llvm("wrapping.ll", "next"), device = q.llvm("wrapping.ll", "next_or_trap") })
q.override("ignoring", { sig = two, host = function() return 0 end, device = function(x, n)
  local i = u64(0)
  while i < n do
    local _ = counted(i == 1099511627777 and ~u64(0) or x & 1023)
    i = i + 1
  end
  return 0
end })
