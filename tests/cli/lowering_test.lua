-- Lowers generated bodies for `host`, runs them on boundary values, and compares with independent references: C for
-- every type, and stock Lua for i64 and f64. FOIBLE_SEED and FOIBLE_BODIES choose other bodies, or more.
local t = require("harness")
local generate = require("lowering.generate")

local SEED = tonumber(os.getenv("FOIBLE_SEED") or 1)
local BODIES = tonumber(os.getenv("FOIBLE_BODIES") or (t.sanitized and 3 or 20)) -- for each type

local reals = { 0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 2.0, 3.0, 0.1, -7.25, 255.5, 65504.0, 1e22, -3e38 }
for _, real in ipairs({ 2 ^ -24, 2 ^ -149, 2 ^ -1074, 2 ^ 31, -2 ^ 63, 2 ^ 64, 2 ^ 127, 1.7e308, 1 / 0, -1 / 0, 0 / 0 }) do
  reals[#reals + 1] = real
end
reals[#reals + 1] = 0.5 - 2 ^ -25
reals[#reals + 1] = 0.5 - 2 ^ -54

local function whole_numbers(bits)
  local least = -1 << math.min(bits, 64) - 1
  local list = { 0, 1, 2, 3, 7, -1, -2, -7, 100, bits - 1, bits, bits + 1, -bits, least, least + 1, ~least, ~least - 1 }
  return table.move({ 1 << bits // 2, 0x5555555555555555, 0x0123456789abcdef, (1 << 24) + 1 }, 1, 4, #list + 1, list)
end

local function c_inputs(T)
  local items = {}
  for i, value in ipairs(T.float and reals or whole_numbers(T.bits)) do
    local bits = string.unpack("i8", string.pack(T.float and "d" or "i8", value))
    items[i] = (T.float and "(%s)__builtin_bit_cast(f64, 0x%016xUL)" or "(%s)(i64)0x%xUL"):format(T.name, bits)
  end
  if T.bits == 128 then
    items[#items + 1] = "WIDE(1UL << 63, 0), WIDE(~0UL >> 1, ~0UL), WIDE(1, 0), WIDE(0, ~0UL), WIDE(0x123456789, 77)"
  end
  return ("static const %s inputs_%s[] = {%s};"):format(T.name, T.name, table.concat(items, ", "))
end

-- Lowers the cases, links them with a driver that has a line for each, and gives what it prints.
local function run(cases, line_of)
  local script = { 'local q = require("foible")\nlocal function flag(_, overflowed) return overflowed end' }
  local driver, calls = { '#include "reference.h"' }, {}
  for _, T in ipairs(generate.types) do
    driver[#driver + 1] = c_inputs(T)
  end
  for i, case in ipairs(cases) do
    local names = { T = case.type.name, U = case.other.name, N = i, L = case.lua, C = case.c }
    local function spell(text)
      return (text:gsub("%$(%u)", names))
    end
    script[i + 1] = spell(
      'q.overlay("f$N", { symbol = "f$N_", sig = q.fn({ q.$T, q.$T, q.$U }, q.$T),\n'
        .. "device = function(a, b, c)\n$L\nend })"
    )
    driver[#driver + 1] = spell("$T f$N_($T, $T, $U);\n" .. line_of)
    calls[i] = spell("test$N();")
  end
  driver[#driver + 1] = "int main(void) {\n" .. table.concat(calls, "\n")
  driver[#driver + 1] = 'printf("%ld compared, %ld threw, %ld differ\\n", compared, throws, mismatches);\n}'
  t.write("bodies.lua", table.concat(script, "\n"))
  t.write("driver.c", table.concat(driver, "\n"))
  t.exits(0, t.foible("lower", "bodies.lua", "-b", "host", "-o", "bodies.o"))
  local include = "-I" .. t.root .. "/tests/cli/lowering"
  t.exits(0, t.sh({ "clang-22", "-w", "-fwrapv", "-ffp-contract=off", include, "driver.c", "bodies.o", "-lm" }))
  return t.exits(0, t.sh("./a.out")).out
end

local function compare_with_c(cases)
  local output =
    run(cases, "static $T r$N($T a, $T b, $U c) {\n$C\n}\nstatic void test$N(void) { COMPARE(f$N_, r$N, $T, $T, $U) }")
  local culprit = cases[tonumber(output:match("^f(%d+)_ differs"))]
  assert(not culprit, culprit and ("%s(%s, %s)\n%s"):format(output, culprit.type.name, culprit.other.name, culprit.lua))
  local compared, threw = output:match("^(%d+) compared, (%d+) threw, 0 differ")
  assert(tonumber(compared) > 400 * #cases and tonumber(threw) > 0 and 2 * tonumber(threw) < tonumber(compared), output)
end

local function case_of(T, other, stock, template)
  local lua, c = generate.body(T, other, stock, template)
  return { type = T, other = other, lua = lua, c = c }
end

t.test("each operation agrees with C at each width", function()
  math.randomseed(SEED)
  local cases = {}
  for _, T in ipairs(generate.types) do
    for _, template in ipairs(generate.operations(T)) do
      cases[#cases + 1] = case_of(T, T, false, template)
    end
    for _, other in ipairs(generate.types) do
      local c = other.float and not T.float and "saturate_T(c)" or "(T)c"
      cases[#cases + 1] = case_of(T, other, false, { "q.T(c)", c })
    end
  end
  compare_with_c(cases)
end)

t.test("random bodies agree with C", function()
  math.randomseed(SEED)
  local cases = {}
  for _, T in ipairs(generate.types) do
    for _ = 1, BODIES do
      cases[#cases + 1] = case_of(T, generate.types[math.random(#generate.types)])
    end
  end
  compare_with_c(cases)
end)

local stock_q = { rem = math.fmod, abs = math.abs, sqrt = math.sqrt }
function stock_q.lshr(x, count)
  return x >> count
end

local function stock_result(body, ...)
  local ok, result = pcall(body, ...)
  if not ok then
    assert(result:find("zero") or result:find("'n[/%%]+0'"), result)
    return "throws"
  end
  local format = math.type(result) == "float" and "d" or "i8"
  return result ~= result and "nan" or ("%016x"):format((string.unpack("i8", string.pack(format, result))))
end

t.test("random bodies of i64 and f64 agree with stock Lua", function()
  math.randomseed(SEED)
  local cases = {}
  for i = 1, 6 * BODIES do
    local T = generate.by_name[i % 2 == 0 and "i64" or "f64"]
    cases[i] = case_of(T, T, true)
  end
  local next_result = run(cases, "static void test$N(void) { PRINT(f$N_, $T) }"):gmatch("[^\n]+")
  for _, case in ipairs(cases) do
    local body = assert(load("local a, b, c = ...\n" .. case.lua, "=body", "t", { q = stock_q }))
    local inputs = case.type.float and reals or whole_numbers(64)
    for i, a in ipairs(inputs) do
      for j, b in ipairs(inputs) do
        local c = inputs[((i - 1) * 7 + (j - 1) * 3) % #inputs + 1]
        local expected, got = stock_result(body, a, b, c), next_result()
        if expected ~= got then
          error(("at %s, %s, %s Lua gives %s and the lowered code %s:\n%s"):format(a, b, c, expected, got, case.lua))
        end
      end
    end
  end
end)
