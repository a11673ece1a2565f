-- The basic instructions on each float that a back end may have to compute in software. The device stage spells any
-- other with these: a difference as a sum, a narrow integer as one of 64 bits, and so on.
local arithmetic = require("quirks.soft.arithmetic")
local conversions = require("quirks.soft.conversions")
local q = require("foible")

---Defines `instruction` where the back end lacks T. A lowered name has only the parameters' types, so a conversion's
---ends in its result's.
---@type fun(T: foible.Type, instruction: string, sig: foible.Signature, device: any, suffix?: string, symbol?: string)
local soft = q.macro("soft", function(T, instruction, sig, device, suffix, symbol)
  local name = "soft_" .. instruction:gsub("^llvm%.", ""):gsub(" ", "_") .. (suffix or "")
  q.override(
    name,
    { instruction = instruction, symbol = symbol, sig = sig, when = { lacks = T.name }, device = device }
  )
end)

local comparisons = {
  oeq = function(x, y)
    local unordered, a, b = conversions.compare(x, y)
    return not unordered and a == b
  end,
  olt = function(x, y)
    local unordered, a, b = conversions.compare(x, y)
    return not unordered and a < b
  end,
  ole = function(x, y)
    local unordered, a, b = conversions.compare(x, y)
    return not unordered and a <= b
  end,
  uno = function(x, y)
    return (conversions.compare(x, y))
  end,
}

-- A GPU would itself divide 128 bits one at a time, and in twice the width.
local dividers = {
  [q.f64] = { grid = arithmetic.divide_by_bits, default = arithmetic.divide_at_once },
  [q.bf16] = arithmetic.divide_at_once,
}
local libm_suffixes = { [q.f80] = "l", [q.f128] = "f128" }

-- The conversions between two floats belong to the later one, which a back end lacks if it lacks the other.
local earlier = { q.f16, q.f32 }

for _, T in ipairs({ q.f64, q.bf16, q.f80, q.f128 }) do
  local unary, binary, libm = q.fn({ T }, T), q.fn({ T, T }, T), libm_suffixes[T]
  soft(T, "fadd", binary, arithmetic.add)
  soft(T, "fmul", binary, arithmetic.multiply)
  soft(T, "fdiv", binary, dividers[T] or arithmetic.divide_by_bits)
  soft(T, "llvm.sqrt", unary, arithmetic.sqrt, nil, libm and "sqrt" .. libm)
  soft(T, "llvm.fma", q.fn({ T, T, T }, T), arithmetic.fma, nil, libm and "fma" .. libm)

  for _, predicate in ipairs({ "oeq", "olt", "ole", "uno" }) do
    soft(T, "fcmp " .. predicate, q.fn({ T, T }, q.bool), comparisons[predicate])
  end

  for _, mode in ipairs({ "floor", "ceil", "trunc", "round", "rint" }) do
    soft(T, "llvm." .. mode, unary, function(x)
      return conversions.to_whole(x, mode)
    end)
  end

  -- Those of f64 and 128 bits are written with these on any grid.
  for _, N in ipairs(T == q.f64 and { q.i64, q.u64 } or { q.i64, q.u64, q.i128, q.u128 }) do
    local letter = N.signed and "s" or "u"
    soft(T, letter .. "itofp", q.fn({ N }, T), function(n)
      return conversions.from_integer(T, n)
    end, "_to_" .. T.name)
    soft(T, "fpto" .. letter .. "i", q.fn({ T }, N), function(x)
      return conversions.to_integer(N, x)
    end, "_to_" .. N.name)
  end

  for _, Other in ipairs(earlier) do
    -- No instruction converts between two floats of one size.
    for _, pair in ipairs(Other.bits ~= T.bits and { { Other, T }, { T, Other } } or {}) do
      local From, To = pair[1], pair[2]
      soft(T, To.bits > From.bits and "fpext" or "fptrunc", q.fn({ From }, To), function(x)
        return conversions.from_float(To, x)
      end, "_to_" .. To.name)
    end
  end
  earlier[#earlier + 1] = T
end
