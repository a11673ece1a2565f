-- A kernel that makes each intrinsic and atomic which some tool lacks work on a pair of inputs, and stores the results.
local operations = {}

local lines, count, declared
local function add(text, ...)
  lines[#lines + 1] = text:format(...)
end

local WIDTHS = { half = 16, float = 32, double = 64 }
local SUFFIXES = { half = "f16", float = "f32", double = "f64" }

-- Stores %r, as two words. All NaNs are one.
local function keep(type)
  local value, width = "%r" .. count, WIDTHS[type] or tonumber(type:sub(2))
  if WIDTHS[type] then
    add("%%n%d = fcmp uno %s %s, 0.0\n%%f%d = bitcast %s %s to i%d", count, type, value, count, type, value, width)
    add("%%b%d = select i1 %%n%d, i%d -1, i%d %%f%d", count, count, width, width, count)
    value = "%b" .. count
  end
  add("%%w%d = %s i%d %s to i128", count, width == 128 and "bitcast" or "zext", width, value)
  add("%%p%d = getelementptr i128, ptr %%row, i64 %d\nstore i128 %%w%d, ptr %%p%d, align 8", count, count, count, count)
  count = count + 1
end

local function call(result, name, ...)
  local types, arguments = {}, {}
  for i, pair in ipairs({ ... }) do
    types[i], arguments[i] = pair:match("^%S+"), pair
  end
  declared[name] = ("declare %s @llvm.%s(%s)"):format(result, name, table.concat(types, ", "))
  operations.names[count + 1] = name
  return ("call %s @llvm.%s(%s)"):format(result, name, table.concat(arguments, ", "))
end

local function try(result, name, ...)
  add("%%r%d = %s", count, call(result, name, ...))
  keep(result)
end

local function try_pair(first, second, name, ...)
  local type, pair = ("{ %s, %s }"):format(first, second), count
  add("%%s%d = %s", pair, call(type, name, ...))
  for index, part in ipairs({ first, second }) do
    operations.names[count + 1] = name
    add("%%r%d = extractvalue %s %%s%d, %d", count, type, pair, index - 1)
    keep(part)
  end
end

local function integers(T)
  local x, y, zero = T .. " %x." .. T, T .. " %y." .. T, "i1 false"
  add("%%x.%s = trunc i256 %%x to %s\n%%y.%s = trunc i256 %%y to %s", T, T, T, T)
  for name in ("smin smax umin umax sadd.sat ssub.sat uadd.sat usub.sat"):gmatch("%S+") do
    try(T, name .. "." .. T, x, y)
  end
  for name in ("sadd ssub smul uadd usub umul"):gmatch("%S+") do
    try_pair(T, "i1", name .. ".with.overflow." .. T, x, y)
  end
  for name in ("abs ctlz cttz"):gmatch("%S+") do
    try(T, name .. "." .. T, x, zero)
  end
  for name in (T == "i8" and "ctpop bitreverse" or "ctpop bitreverse bswap"):gmatch("%S+") do
    try(T, name .. "." .. T, x)
  end
  add("%%by.%s = and %s, 7", T, y)
  for _, sign in ipairs({ "s", "u" }) do
    try("i8", sign .. "cmp.i8." .. T, x, y)
    try(T, sign .. "shl.sat." .. T, x, T .. " %by." .. T)
  end
  try(T, "fshl." .. T, x, y, y)
  try(T, "fshr." .. T, y, x, y)
end

local function floats(T, has_libm)
  local x, y, S, bits = T .. " %x." .. T, T .. " %y." .. T, SUFFIXES[T], "i" .. WIDTHS[T]
  for _, name in ipairs({ "x", "y" }) do -- from the top, where the inputs have their patterns
    add("%%%s.top.%s = lshr i64 %%%s.word, %d", name, T, name, 64 - WIDTHS[T])
    add("%%%s.bits.%s = %s i64 %%%s.top.%s to %s", name, T, T == "double" and "bitcast" or "trunc", name, T, bits)
    add("%%%s.%s = bitcast %s %%%s.bits.%s to %s", name, T, bits, name, T, T)
  end
  for name in ("minimum maximum minimumnum maximumnum copysign"):gmatch("%S+") do
    try(T, name .. "." .. S, x, y)
  end
  for name in ("fabs roundeven nearbyint round floor sqrt"):gmatch("%S+") do
    try(T, name .. "." .. S, x)
  end
  for class = 0, 9 do
    try("i1", "is.fpclass." .. S, x, "i32 " .. (1 << class))
  end
  for _, to in ipairs({ "i8", "i32", "i64" }) do
    try(to, ("fptosi.sat.%s.%s"):format(to, S), x)
    try(to, ("fptoui.sat.%s.%s"):format(to, S), x)
  end
  if T ~= "half" then -- which this LLVM cannot compile for the host
    try_pair(T, T, "modf." .. S, x)
    try(T, ("ldexp.%s.i32"):format(S), x, "i32 %y.small")
  end
  if has_libm then
    try(T, "atan." .. S, x)
  end
  add("%%r%d = fneg %s", count, x)
  operations.names[count + 1] = "fneg." .. S
  keep(T)
end

local function atomics(T, updates)
  for update in updates:gmatch("%S+") do
    operations.names[count + 1] = "atomicrmw " .. update .. " " .. T
    add("%%c%d = getelementptr i8, ptr %%row, i64 %d", count, count * 16 + (T == "i8" and 1 or 0))
    add("store %s %%x.%s, ptr %%c%d\natomicrmw %s ptr %%c%d, %s %%y.%s acq_rel", T, T, count, update, count, T, T)
    add("%%r%d = load atomic %s, ptr %%c%d acquire, align %d", count, T, count, T == "i8" and 1 or 4)
    keep(T)
  end
end

local INPUTS = {
  0,
  1,
  -1,
  math.mininteger,
  math.maxinteger,
  0x7f80000000000080,
  0x7ff0000000008000,
  0xfc00000080000000,
  0x7fc000007fffffff,
  0x4020000000007f7f,
  0xc004000100000003,
  0x4f00000000010000,
  0x0010000000000005,
  0x3e00123456789abc,
}
operations.threads = #INPUTS * #INPUTS

-- Gives the module's text, and the --arg flags of a run with --each k. It leaves out what `lacks` has as a key.
function operations.module(lacks)
  lines, count, declared, operations.names = {}, 0, {}, {}
  for _, T in ipairs({ "i8", "i16", "i32", "i64", not lacks.i128 and "i128" or nil }) do
    integers(T)
  end
  for _, T in ipairs({ "half", "float", not lacks.double and "double" or nil }) do
    floats(T, not lacks.libm)
  end
  for _, T in ipairs({ "i8", "i32" }) do
    atomics(T, "xchg add nand max umin uinc_wrap udec_wrap usub_cond usub_sat")
  end
  atomics("float", "fadd fsub fmaximum fminimum")
  local head = {}
  for _, declaration in pairs(declared) do
    head[#head + 1] = declaration
  end
  table.sort(head)
  local start = [[

define void @k(i64 %i, ptr %in, ptr %out) {
  %first = udiv i64 %i, INPUTS
  %second = urem i64 %i, INPUTS
  %x.at = getelementptr i64, ptr %in, i64 %first
  %y.at = getelementptr i64, ptr %in, i64 %second
  %x.word = load i64, ptr %x.at
  %y.word = load i64, ptr %y.at
  %x.low = sext i64 %x.word to i128
  %y.low = sext i64 %y.word to i128
  %x = mul i128 %x.low, 18446744073709551619
  %y = add i128 %y.low, 0
  %y.byte = trunc i64 %y.word to i8
  %y.small = sext i8 %y.byte to i32
  %row = getelementptr [RESULTS x i128], ptr %out, i64 %i
]]
  local body = table.concat(lines, "\n"):gsub("trunc i256 (%%%a) to i128", "add i128 %1, 0"):gsub("i256", "i128")
  local text = table.concat(head, "\n") .. start:gsub("%u%u+", { INPUTS = #INPUTS, RESULTS = count }) .. body
  local arguments =
    { "--arg", "i64[]=" .. table.concat(INPUTS, ","), "--arg", ("i64[%d]"):format(2 * count * operations.threads) }
  return text .. "\nret void\n}\n", arguments
end

return operations
