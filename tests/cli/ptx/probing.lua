-- Stands in for `foible` in copies of the model files. Each model becomes `probe_N(thread, rounds, out)`, which runs
-- the instruction beside what the model says of it, and leaves in row N of `out` how often they differ, and where.
local q = require("foible")

local u64, f64 = q.u64, q.f64
local ROW, Row = 8, q.ptr(q.u64)
local WORDS = { [16] = q.u16, [32] = q.u32, [64] = u64 }
local probing, shapes, count = {}, {}, 0
for name, value in pairs(q) do
  probing[name] = value
end

function probing.fn(params, ...)
  local sig = q.fn(params, ...)
  shapes[sig] = { params = params, results = { ... } }
  return sig
end

local function described(code, name, sig)
  shapes[code] = { name = name, params = shapes[sig].params, results = shapes[sig].results }
  return code
end

function probing.intrinsic(name, sig)
  return described(q.intrinsic(name, sig), name, sig)
end

function probing.asm(text, constraints, sig)
  return described(q.asm(text, constraints, sig), text, sig)
end

function probing.linked(name, sig)
  return described(q.extern(name, sig), name, sig)
end

-- A device has no MPFR. libdevice's doubles are as good, for the bounds of a float.
function probing.exact(name)
  local wide = q.extern("__nv_" .. name, q.fn({ f64 }, f64))
  return function(x)
    return q.typeof(x)(wide(f64(x)))
  end
end

local function mixed(n)
  n = (n ~ n >> 30) * 0xbf58476d1ce4e5b9
  n = (n ~ n >> 27) * 0x94d049bb133111eb
  return n ~ n >> 31
end

-- The first operand of 32 bits takes each value once in 2^32 inputs. The others have runs of equal bits, and often the
-- leading bits of one another, which is where sums cancel and ties lie.
local function operand(T, n, place)
  local Word = WORDS[T.bits]
  if place == 1 and T.bits == 32 then
    return q.bitcast(T, Word(n * 0x9e3779b1))
  end
  local shape = mixed(n * 8 + place)
  local bits = Word(mixed(shape))
  if shape & 3 == 0 then
    local near = T.bits == 32 and Word(n * 0x9e3779b1) or Word(mixed(mixed(n * 8 + 1)))
    bits = near ~ bits >> (shape >> 8) % T.bits ~ Word(shape >> 2 & 1) << T.bits - 1
  end
  local low, high = Word.max >> (shape >> 16) % T.bits, Word.max << (shape >> 24) % T.bits >> 1
  bits = shape >> 4 & 3 == 0 and bits & ~low or shape >> 4 & 7 == 1 and bits | low or bits
  bits = shape >> 32 & 15 == 0 and bits & ~high or shape >> 32 & 15 == 1 and bits | high or bits
  if T == q.f32 and place == 2 and shape >> 40 & 7 == 0 then -- a product or quotient near the least normal number
    local first = q.bitcast(T, Word(n * 0x9e3779b1))
    bits = q.bitcast(Word, shape & 1 == 0 and 2 ^ -126 / first or first * 2 ^ 126) + Word(shape >> 44 & 3) - 1
  elseif T == f64 and shape >> 40 & 63 == 0 then -- the same for a conversion
    bits = q.bitcast(Word, f64(2 ^ -126)) - (shape >> 8 & 0x7fffffff)
  end
  return q.bitcast(T, bits)
end

local function bits_of(x)
  return u64(q.bitcast(WORDS[q.typeof(x).bits], x))
end

local function position(x)
  local size = q.i64(bits_of(q.abs(x)))
  return x < 0 and -size or size
end

local function is_same(x, y)
  return bits_of(x) == bits_of(y) or x ~= x and y ~= y
end

local function is_same_half(x, y)
  return x == y or x & 0x7fff > 0x7c00 and y & 0x7fff > 0x7c00
end

-- Gives function(n, result), which calls `f` on the operands of input `n`, after `result` if `with_result`.
local function on_input(f, params, with_result)
  local A, B, C, D = table.unpack(params)
  local arity = #params
  return function(n, result)
    if with_result and arity == 1 then
      return f(result, operand(A, n, 1))
    elseif with_result then
      return f(result, operand(A, n, 1), operand(B, n, 2))
    elseif arity == 1 then
      return f(operand(A, n, 1))
    elseif arity == 2 then
      return f(operand(A, n, 1), operand(B, n, 2))
    elseif arity == 3 then
      return f(operand(A, n, 1), operand(B, n, 2), operand(C, n, 3))
    else
      return f(operand(A, n, 1), operand(B, n, 2), operand(C, n, 3), operand(D, n, 4))
    end
  end
end

local function define_probe(code, model, shape)
  local A, B, C = table.unpack(shape.params)
  local R, has_two = shape.results[1], #shape.results == 2
  local run, means = on_input(code, shape.params, false), on_input(model.means, shape.params, false)
  local allows, ulp = model.allows and on_input(model.allows, shape.params, true) or false, model.ulp or 0
  local same = shape.name:find("f2h") and is_same_half or is_same
  B, C = B or A, C or A
  local function outcome(n)
    if has_two then
      local low, high = run(n, 0)
      local meant_low, meant_high = means(n, 0)
      return low == meant_low and high == meant_high, high, meant_high
    else
      local got, meant = run(n, 0), R(means(n, 0))
      local is_allowed = q.bool(ulp > 0)
      if allows then
        is_allowed = allows(n, got)
      end
      if ulp > 0 then
        is_allowed = is_allowed and got == got and q.abs(position(got) - position(meant)) <= ulp
      end
      return same(got, meant) or is_allowed, got, meant
    end
  end
  local first = count * ROW
  q.overlay("probe_" .. count, {
    sig = q.fn({ u64, u64, Row }),
    inline = "never",
    device = function(thread, rounds, out)
      for n = thread * rounds, (thread + 1) * rounds - 1 do
        local is_right, got, meant = outcome(n)
        if not is_right and q.atomic_add(q.address(out[first]), 1) == 0 then
          out[first + 1], out[first + 2] = bits_of(got), bits_of(meant)
          out[first + 3], out[first + 4] = bits_of(operand(A, n, 1)), bits_of(operand(B, n, 2))
          out[first + 5] = bits_of(operand(C, n, 3))
        end
      end
      out[first + 6] = 1
    end,
  })
  print(count .. " " .. shape.name)
  count = count + 1
end

function probing.model(code, model)
  if not shapes[code] then -- it names no instruction, only a choice that the manual leaves open
    return model.means
  end
  define_probe(code, model, shapes[code])
  return code
end

return probing
