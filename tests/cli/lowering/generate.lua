-- Makes random bodies, each as Lua and as C over reference.h. A template spells one operation in both: %1 and %2 are
-- operands of the type in hand, T is that type, and the other placeholders are listed in `fill`.
local generate = { types = {}, by_name = {} }
local integers, floats = {}, {}

for _, name in ipairs({ "i8", "i16", "i32", "i64", "i128", "u8", "u16", "u32", "u64", "u128", "f16", "f32", "f64" }) do
  local T = { name = name, bits = tonumber(name:sub(2)), signed = name:find("i"), float = name:find("f") }
  generate.by_name[name] = T
  table.insert(generate.types, T)
  table.insert(T.float and floats or integers, T)
end

local function pick(list)
  return list[math.random(#list)]
end

-- Those marked `stock` mean the same in stock Lua for i64 or f64.
local any_number = {
  { "(%1 + %2)", "add_T(%1, %2)", stock = true },
  { "(%1 - %2)", "sub_T(%1, %2)", stock = true },
  { "(%1 * %2)", "mul_T(%1, %2)", stock = true },
  { "(%1 // %2)", "floordiv_T(%1, %2)", stock = true },
  { "(%1 % %2)", "mod_T(%1, %2)", stock = true },
  { "(%1 + %L)", "add_T(%1, %L)", stock = true },
  { "(%L - %1)", "sub_T(%L, %1)", stock = true },
  { "(%1 // %L)", "floordiv_T(%1, %L)", stock = true },
  { "(%1 % %L)", "mod_T(%1, %L)", stock = true },
  { "(%B and %1 or %2)", "(%B ? %1 : %2)", stock = true },
  { "(%1 * (%B and %L or 3))", "mul_T(%1, %B ? %L : 3)", stock = true },
  { "q.rem(%1, %2)", "rem_T(%1, %2)", stock = true },
  { "q.abs(%1)", "abs_T(%1)", stock = true },
  { "q.div(%1, %2)", "div_T(%1, %2)" },
  { "q.minimum(%1, %2)", "minimum_T(%1, %2)" },
  { "q.maximum(%1, %2)", "maximum_T(%1, %2)" },
  { "q.T(%I)", "(T)%I" },
  { "q.T(%B)", "(T)%B" },
}
local integer_only = {
  { "(- %1)", "sub_T(0, %1)", stock = true },
  { "(~%1)", "(T)~%1", stock = true },
  { "(%1 & %2)", "(T)(%1 & %2)", stock = true },
  { "(%1 | %2)", "(T)(%1 | %2)", stock = true },
  { "(%1 ~ %2)", "(T)(%1 ~ %2)", stock = true },
  { "(%1 << %I)", "SHIFT(T, %1, %I, true, false)", stock = true },
  { "(%1 << %N)", "SHIFT(T, %1, %N, true, false)", stock = true },
  { "(%1 ~ (1 << %I))", "(T)(%1 ~ SHIFT(T, 1, %I, true, false))", stock = true },
  { "q.lshr(%1, %I)", "SHIFT(T, %1, %I, false, false)", stock = true },
  { "q.lshr(%1, %N)", "SHIFT(T, %1, %N, false, false)", stock = true },
  { "(%1 >> %I)", "SHIFT(T, %1, %I, false, false)", unsigned = true },
  { "q.ashr(%1, %I)", "SHIFT(T, %1, %I, false, true)" },
  { "q.ashr(%1, %N)", "SHIFT(T, %1, %N, false, true)" },
  { "q.clz(%1)", "zeros_T(%1, true)" },
  { "q.ctz(%1)", "zeros_T(%1, false)" },
  { "q.popcount(%1)", "popcount_T(%1)" },
  { "(%1 - q.T.max)", "sub_T(%1, max_T)" },
  { "(%1 | q.T.min)", "(T)(%1 | min_T)" },
  { "(q.mul_overflow(%1, %2))", "mul_T(%1, %2)" },
  { "q.T(%F)", "saturate_T(%F)" },
}
local float_only = {
  { "(- %1)", "(T)-%1", stock = true },
  { "(%1 / %2)", "divide_T(%1, %2)", stock = true },
  { "(%1 ^ 2)", "mul_T(%1, %1)", stock = true },
  { "q.sqrt(%1)", "(T)sqrt(%1)", stock = true },
  { "(%1 ^ %2)", stock = true },
  { "q.fma(%1, %2, %3)", "fma_T(%1, %2, %3)" },
  { "q.floor(%1)", "(T)floor(%1)" },
  { "q.ceil(%1)", "(T)ceil(%1)" },
  { "q.trunc(%1)", "(T)trunc(%1)" },
  { "q.rint(%1)", "(T)rint(%1)" },
  { "q.round(%1)", "(T)round(%1)" },
  { "q.minnum(%1, %2)", "minnum_T(%1, %2)" },
  { "q.maxnum(%1, %2)", "maxnum_T(%1, %2)" },
  { "q.copysign(%1, q.minnum(%2, 1))", "(T)copysign(%1, minnum_T(%2, 1))" },
  { "q.T(q.bitcast(q.uW, q.minnum(%1, 1)) % 1000)", "(T)(BITCAST(uW, T, minnum_T(%1, 1)) % 1000)" },
  { "q.bitcast(q.T, q.uW(%I))", "BITCAST(T, uW, (uW)%I)" },
  { "q.T(%F)", "(T)%F" },
}
local conditions = {
  { "(%1 < %2)", "(%1 < %2)", stock = true },
  { "(%1 <= %2)", "(%1 <= %2)", stock = true },
  { "(%1 > %L)", "(%1 > %L)", stock = true },
  { "(%1 >= %2)", "(%1 >= %2)", stock = true },
  { "(%1 == %2)", "(%1 == %2)", stock = true },
  { "(%1 ~= %2)", "(%1 != %2)", stock = true },
  { "(not %B)", "(!%B)", stock = true },
  { "(%B and %C or %D)", "((%B && %C) || %D)", stock = true },
  { "(%B ~= %C)", "(%B != %C)", stock = true },
  { "q.isnan(%1)", "(%1 != %1)", float = true },
  { "q.isinf(%1)", "(fabs(%1) == INFINITY)", float = true },
  { "flag(q.add_overflow(%1, %2))", "add_overflow_T(%1, %2)", integer = true },
  { "flag(q.sub_overflow(%1, %2))", "sub_overflow_T(%1, %2)", integer = true },
  { "flag(q.mul_overflow(%1, %2))", "mul_overflow_T(%1, %2)", integer = true },
}
-- %1 and %2 have the type of the local x; y has it too.
local statements = {
  { "x = %1", "x = %1;" },
  { "x, y = %1, x", "{ T t = %1; y = x; x = t; }" },
  {
    "if %B then x = %1 elseif %C then return %2 else y = %3 end",
    "if (%B) x = %1; else if (%C) return %2; else y = %3;",
  },
  { "for _ = 1, 3 do x = %1 if %B then break end end", "for (int n = 0; n < 3; n++) { x = %1; if (%B) break; }" },
  { "do local n = 0 while n < 4 and %B do y, n = %1, n + 1 end end", "for (int n = 0; n < 4 && %B; n++) y = %1;" },
  {
    "do local n = 0 repeat local t = %1 x, n = t, n + 1 until n == 3 or t < y end",
    "{ int n = 0; do x = %1; while (++n != 3 && !(x < y)); }",
  },
  { "do local t if %B then t = %1 else t = %2 end y = t end", "y = %B ? %1 : %2;" },
  {
    "do local n = 0 for i = x, y do x, n = x + i, n + 1 if n == 3 then break end end end",
    "if (x <= y) { T i = x; for (int n = 1;; n++, i++) { x = add_T(x, i); if (n == 3 || i == y) break; } }",
    integer = true,
  },
  {
    "do local n = 0 for i = x, y, -2 do x, n = x + i, n + 1 if n == 3 then break end end end",
    "if (x >= y) { T i = x; for (int n = 1;; n++, i -= 2) { x = add_T(x, i); if (n == 3 || i == y || i - 1 == y) break; } }",
    integer = true,
  },
  { "do local n = 0 for i = x, y, c do x, n = x + i, n + 1 if n == 3 then break end end end" },
}

local Scope = {}
Scope.__index = Scope

function Scope:choose(templates, T, everywhere)
  while true do
    local template = pick(templates)
    local suits = not (template.unsigned and T.signed or template.float and not T.float or template.integer and T.float)
    if suits and (self.stock and (template.stock or everywhere) or not self.stock and template[2]) then
      return template
    end
  end
end

local function literal(T)
  local text = pick(
    T.float and { "0.1", "2.5", "-0.0", "-7.0", "1e4" }
      or { "1", "2", "7", "127", T.signed and "-1" or "0", T.signed and "-128" or "255" }
  )
  return text, ("(%s)(%s)"):format(T.name, text)
end

function Scope:fill(template, T, depth)
  local parts = {}
  local function part(key)
    if key:find("%d") then
      return self:value(T, depth - 1)
    elseif key == "L" then
      return literal(T)
    elseif key == "N" then
      local count = tostring(pick({ 0, 1, T.bits - 1, T.bits, T.bits + 1, -1, -T.bits, 1000 }))
      return count, count
    elseif key == "I" or key == "F" then
      return self:value(self.stock and T or pick(key == "I" and integers or floats), depth - 1)
    end
    return self:condition(depth - 1)
  end
  local function spell(side)
    local text = template[side] or ""
    text = (side == 2 and text:gsub(" ~ ", " ^ ") or text):gsub("uW", "u" .. T.bits):gsub("%f[%u]T%f[%U]", T.name)
    return (
      text:gsub("%%(%w)", function(key)
        parts[key] = parts[key] or { part(key) }
        return parts[key][side]
      end)
    )
  end
  return spell(1), spell(2)
end

function Scope:value(T, depth)
  if depth > 0 then
    local templates = math.random(2) == 1 and any_number or T.float and float_only or integer_only
    return self:fill(self:choose(templates, T), T, depth)
  end
  local name = pick(self.names)
  local from = name == "c" and self.other or self.type
  if from == T then
    return name, name
  end
  local c = from.float and not T.float and "saturate_%s(%s)" or "((%s)%s)"
  return ("q.%s(%s)"):format(T.name, name), c:format(T.name, name)
end

function Scope:condition(depth)
  local T = (self.stock or math.random(2) == 1) and self.type or pick(generate.types)
  local template = self:choose(conditions, T)
  while depth <= 0 and template[1]:find("%%B") do
    template = self:choose(conditions, T)
  end
  return self:fill(template, T, depth)
end

-- A function of (a: T, b: T, c: other) that gives a T. With `template` it is that one operation on its arguments.
function generate.body(T, other, stock, template)
  local scope = setmetatable({ type = T, other = other, stock = stock, names = { "a", "b", "c" } }, Scope)
  local lua, c = {}, {}
  local function add(spelling, depth)
    lua[#lua + 1], c[#c + 1] = scope:fill(spelling, T, depth)
  end
  if template then
    local arguments = { ["1"] = "a", ["2"] = "b", ["3"] = "c" }
    local shape = template.condition and { "return q.T(%s)", "return (T)%s;" } or { "return %s", "return %s;" }
    add({
      shape[1]:format((template[1]:gsub("%%(%d)", arguments))),
      shape[2]:format((template[2]:gsub("%%(%d)", arguments))),
    }, 1)
  else
    add({ "local x, y = %1, %2", "T x = %1, y = %2;" }, 2)
    scope.names = { "a", "b", "c", "x", "x", "y" }
    for _ = 1, math.random(0, 3) do
      add(scope:choose(statements, T, true), 2)
    end
    add({ "return %1", "return %1;" }, 3)
  end
  return table.concat(lua, "\n"), table.concat(c, "\n")
end

-- Each operation that suits the type, for testing by itself.
function generate.operations(T)
  local list = {}
  for _, templates in ipairs({ any_number, T.float and float_only or integer_only, conditions }) do
    for _, template in ipairs(templates) do
      local suits = not (
        template.unsigned and T.signed
        or template.float and not T.float
        or template.integer and T.float
      )
      if suits and template[2] then
        list[#list + 1] = { template[1], template[2], condition = templates == conditions }
      end
    end
  end
  return list
end

return generate
