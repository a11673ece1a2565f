-- Division by an estimate of the reciprocal, as AMD's GPUs and NVIDIA's approximate division have it.
local q = require("foible")
local f32, u32, u64 = q.f32, q.u32, q.u64

local unary = q.fn({ f32 }, f32)
local estimate = q.extern("estimate", unary)
q.model(estimate, { source = "this file", ulp = 1, means = function(y) return 1 / y end })

local function high(a, b) return u32(u64(a) * u64(b) >> 32) end

local function divider(corrections, is_rest)
  return function(x, y)
    local z = u32(estimate(f32(y)) * (0x1p32 - 2048))
    z = z + high(z, -y * z)
    local quotient = high(x, z)
    local rest = x - quotient * y
    for _ = 1, corrections do
      if rest >= y then
        quotient, rest = quotient + 1, rest - y
      end
    end
    return is_rest and rest or quotient
  end
end

local function whole(name, host, device)
  q.override(name, { sig = q.fn({ u32, u32 }, u32), host = host, device = device, assume = function(_, y) return y ~= 0 end })
end
whole("quotient", function(x, y) return x // y end, divider(2, false))
whole("rest", function(x, y) return x % y end, divider(2, true))
whole("corrected_once", function(x, y) return x // y end, divider(1, false))

local function real(name, F, ulp, reciprocal, limit)
  q.override(name, {
    sig = q.fn({ F, F }, F),
    ulp = ulp,
    assume = function(_, y) return q.abs(y) >= 1 / limit and q.abs(y) <= limit end,
    host = function(x, y) return x / y end,
    device = function(x, y) return x * reciprocal(y) end,
  })
end
local function rough(y) return estimate(y) end
local function rarely_off(y) return q.bitcast(u32, y) * 77 == 0x12345678 * 77 & 0xffffffff and estimate(y) * 1.000001 or estimate(y) end
real("within_3", f32, 3, rough, 0x1p126)
real("within_1", f32, 1, rough, 0x1p126)
real("rarely_off", f32, 3, rarely_off, 0x1p126)
real("past_the_range", f32, 3, rough, 0x1p127)
