-- Makes a random kernel in C or C++, with its launch. Each has a random subset of the features, so that a feature which
-- a back end refuses does not hide the others, and so that rare ones meet often.
local expressions = require("random.expressions")
local statements = require("random.statements")

local random, pick, emit = math.random, expressions.pick, statements.emit
local MOST_THREADS = 16

-- In how many programs of 100 each is used.
local FEATURES = {
  { "cxx", 55 },
  { "throws", 80 },
  { "messages", 60 },
  { "cleanups", 50 },
  { "handlers", 25 },
  { "atomics", 35 },
  { "barriers", 25 },
  { "callbacks", 30 },
  { "pointers", 40 },
  { "bulk", 25 },
  { "records", 20 },
  { "restrict", 40 },
  { "narrow", 50 },
  { "odd", 25 },
  { "wide", 25 },
  { "builtins", 30 },
  { "float", 30 },
  { "double", 12 },
}

local function features()
  local uses = {}
  for _, row in ipairs(FEATURES) do
    uses[row[1]] = random(100) <= row[2]
  end
  uses.odd_and_wide = uses.odd and uses.wide
  uses.float = uses.float or uses.double
  return uses
end

local function function_scope(program)
  local u32 = expressions.types.u32
  local scope = setmetatable({
    indent = "  ",
    depth = 1,
    variables = { { name = "x", type = u32 }, { name = "y", type = u32 } },
    loads = { { name = "out", size = 8 }, { name = "p", size = 4 }, { name = "table", size = 8 } },
  }, { __index = program })
  table.insert(scope.loads, { name = "local", size = 4 })
  emit(scope, "u32 local[4] = {x, y, 1, 2};")
  return scope
end

local function restrict(program)
  return program.uses.restrict and random(3) > 1 and "__restrict " or ""
end

local function helper(program, name)
  local inlining = pick({ "", "", "__attribute__((noinline)) ", "__attribute__((always_inline)) inline " })
  local linkage = inlining:find("always") and "static " or pick({ "static ", "" })
  emit(
    program,
    "%s%su32 %s(u32 *%sout, u32 *p, u32 *totals, u32 x, u32 y) {",
    linkage,
    inlining,
    name,
    restrict(program)
  )
  local scope = function_scope(program)
  scope.gives, scope.may_leave, scope.may_throw = true, true, program.uses.throws and random(4) > 1
  statements.some(scope, 5)
  emit(scope, "return x ^ y ^ local[x & 3];")
  emit(program, "}")
  table.insert(program.helpers, name)
  if not scope.may_throw then
    table.insert(program.quiet_helpers, name)
  end
end

-- Each thread reads what another of its group wrote. It is one line, since it would race if a part were taken away.
local function exchange(scope)
  local other = ("i - local_id_u32(0) + (local_id_u32(0) + %d) %% group_size_u32(0)"):format(random(3))
  local line = ("cells[i] = x ^ y; group_barrier(); x += cells[%s]; group_barrier();"):format(other)
  emit(scope, pick({ "%s", "%s", "for (u32 round = 0; round < in[0] %% 3 + 1; round++) { %s }" }), line)
end

local function entry(program)
  local only = restrict(program)
  emit(program, "static u32 global[%d];", MOST_THREADS * 4)
  emit(
    program,
    "void k(long i, const u32 *%sin, u32 *%srows, u32 *%sspare, u32 *totals, u32 *cells) {",
    only,
    only,
    only
  )
  local own = "spare + i * 4"
  if program.uses.pointers and random(2) == 1 then
    program.uses.variables = true
    own = "x & 4 ? global + i * 4 : " .. own
  end
  emit(program, "  u32 x = in[i * 2], y = in[i * 2 + 1], *out = rows + i * 8, *p = %s;", own)
  local scope = function_scope(program)
  if program.uses.barriers then
    scope.may_throw = program.uses.throws
    for _ = 1, random(2) do
      statements.some(scope)
      exchange(scope)
    end
  end
  scope.may_throw, scope.may_leave = program.uses.throws, true
  for _ = 1, 2 do
    statements.some(scope)
    local last = table.remove(program.unused or {})
    if last then
      emit(scope, "y += %s(out, p, totals, x, y);", last)
    end
  end
  emit(scope, "out[0] += x, out[1] += y, out[2] += local[y & 3], out[3] += p[x & 3];")
  emit(program, "}")
end

local function array(length)
  local values = {}
  for i = 1, length do
    values[i] = pick({ random(-4, 20), random(-1 << 31, (1 << 31) - 1), pick({ -1 << 31, (1 << 31) - 1, 255, 65536 }) })
  end
  return "i32[]=" .. table.concat(values, ",")
end

return function()
  local uses = features()
  local program = { uses = uses, lines = { '#include "prelude.h"' }, indent = "", helpers = {}, quiet_helpers = {} }
  for i = 1, random(0, 3) do
    helper(program, "f" .. i)
  end
  program.unused = { table.unpack(program.helpers) }
  entry(program)
  local group_size = pick({ 1, 2, 4, 4, 8 })
  return {
    file = uses.cxx and "kernel.cpp" or "kernel.c",
    source = table.concat(program.lines, "\n") .. "\n",
    threads = random(5, MOST_THREADS),
    group_size = uses.barriers and math.max(group_size, 2) or group_size,
    arrays = {
      array(MOST_THREADS * 2),
      array(MOST_THREADS * 8),
      array(MOST_THREADS * 4),
      array(8),
      array(MOST_THREADS),
    },
    needs_double = uses.double,
    needs_variables = uses.variables,
  }
end
