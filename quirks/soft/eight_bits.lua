-- The two 8-bit floats of the Open Compute Project, each held in a u8. E5M2 is laid out as IEEE's formats are. E4M3 has
-- no infinity, and only the size with all bits set is NaN. The references compute in f64, where all of this is exact.
local conversions = require("quirks.soft.conversions")
local format = require("quirks.soft.format")
local q = require("foible")

local f64, u8, u32 = q.f64, q.u8, q.u32
local SIGN, NAN = 0x80, 0x7f

---Each is a table of quirks by the wider float's type.
local eight_bits = {}

---2^n
---@param n any an i32
---@return any
local function power_of_two(n)
  return q.bitcast(f64, q.u64(n + 1023) << 52)
end

---@type fun(name: string, F: foible.SoftFormat, largest: integer)
local define = q.macro("define", function(name, F, largest)
  local unit = 1 << F.fraction
  local beyond = largest + 1 -- infinity, or else NaN

  local function value_of(byte)
    local size = q.i32(byte & ~SIGN)
    local exponent = q.maximum(size // unit, 1)
    local value = f64(size - (exponent - 1) * unit) * power_of_two(exponent - F.bias - F.fraction)
    if size > largest then
      value = (size == beyond and beyond ~= NAN) and f64.inf or f64.nan
    end
    return byte & SIGN ~= 0 and -value or value
  end

  local function nearest(x, most)
    if q.isnan(x) then
      return u8(NAN)
    end
    local size = q.minimum(q.abs(x), 2.0 ^ 20)
    local exponent = q.maximum(q.i32(q.bitcast(q.u64, size) >> 52) - 1023 + F.bias, 1)
    local steps = q.i32(q.rint(size * power_of_two(F.bias + F.fraction - exponent)))
    return u8(q.minimum((exponent - 1) * unit + steps, most)) | (q.copysign(f64(1), x) < 0 and SIGN or 0)
  end

  for _, suffix in ipairs({ "_to", "_from", "_saturated_from" }) do
    eight_bits[name .. suffix] = {}
  end
  for _, T in ipairs({ q.f16, q.bf16, q.f32, q.f64 }) do
    local Wide = format.of[T]
    eight_bits[name .. "_to"][T] = q.override(name .. "_to_" .. T.name, {
      symbol = name .. "_to_" .. T.name,
      sig = q.fn({ u8 }, T),
      host = function(byte)
        return T(value_of(byte))
      end,
      device = function(byte)
        local size = u32(byte & ~SIGN)
        local is_nan = size == NAN
        return format.close(T, byte & SIGN ~= 0, is_nan and format.nan(Wide) or conversions.resize(Wide, F, size))
      end,
    })

    for _, way in ipairs({ { "_from", beyond }, { "_saturated_from", largest } }) do
      local suffix, most = way[1], way[2]
      eight_bits[name .. suffix][T] = q.override(name .. suffix .. "_" .. T.name, {
        symbol = name .. suffix .. "_" .. T.name,
        sig = q.fn({ T }, u8),
        host = function(x)
          return nearest(f64(x), most)
        end,
        device = function(x)
          local negative, size = format.open(x)
          if size > format.infinity(Wide) then
            return NAN
          end
          return u8(q.minimum(conversions.resize(F, Wide, size), most)) | (negative and SIGN or 0)
        end,
      })
    end
  end
end)

-- E4M3's last exponent holds numbers, so it is rounded as if infinity had the next.
local E4M3 = format.describe(u32, 4, 3)
E4M3.top = E4M3.top + 1

define("e4m3", E4M3, 0x7e)
define("e5m2", format.describe(u32, 5, 2), 0x7b)

return eight_bits
