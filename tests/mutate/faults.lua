-- The faults that can be put into the prover: each is one small edit to one line of its source.
local faults = {}

-- What a verdict rests on. The rest of src/prove shows, stores, shrinks or replays one, or only suggests inputs.
local SOURCES = [[
  src/prove/claim.c src/prove/algebra/*.c src/prove/compiled/{branching,filter,native}.c
  src/prove/execute/{attempts,calls,events,interpret,judge,leap,summary,unroll}.c
  src/prove/induction/{lasting,proof,query,rounds}.c
  src/prove/methods/!(aiming|climbing).c src/prove/sat/*.c
  src/prove/semantics/*.c src/prove/term/*.c src/prove/trial/{compare,question,try}.c]]

local SWAPS = {
  { " < ", " <= " },
  { " <= ", " < " },
  { " > ", " >= " },
  { " >= ", " > " },
  { " == ", " != " },
  { " != ", " == " },
  { " %+ 1%f[%W]", "" },
  { " %- 1%f[%W]", "" },
  { " %+ ", " - " },
  { " %- ", " + " },
  { "term_and%(", "term_or(" },
  { "term_or%(", "term_and(" },
  { "term_unless%(", "term_and(" },
  { "term_xor%(", "term_or(" },
  { "term_not%(", "(" },
  { "term_eq%(", "term_ne(" },
  { "term_ne%(", "term_eq(" },
  { "term_ult%(", "term_ule(" },
  { "term_ule%(", "term_ult(" },
  { "term_slt%(", "term_ult(" },
  { "term_add%(", "term_sub(" },
  { "term_sub%(", "term_add(" },
}

-- Strings, characters and comments become underscores, so that nothing in them is taken for code.
local function masked(text)
  local function blank(part)
    return (part:gsub("[^\n]", "_"))
  end
  return (text:gsub("/%*.-%*/", blank):gsub("'\\?.'", blank):gsub('"[^\n]-"', blank))
end

-- How far the operand of a `&&` or `||` reaches from `at`, in the direction `step`. Nil if it leaves the line.
local function end_of_operand(code, at, step)
  local depth = 0
  for i = at, step > 0 and #code or 1, step do
    local char, pair = code:sub(i, i), step > 0 and code:sub(i, i + 1) or code:sub(i - 1, i)
    depth = depth + (char:find("[([{]") and step or char:find("[])}]") and -step or 0)
    local starts = step < 0
      and (code:sub(1, i):find("[^=!<>]=$") and code:sub(i + 1, i + 1) ~= "=" or code:sub(1, i):find("return$"))
    if depth < 0 or (depth == 0 and (pair == "&&" or pair == "||" or char:find("[?:,;]") or starts)) then
      return i - step
    end
  end
end

-- Calls `edit(first, last, replacement)` for each fault in a line.
local function each_edit(code, next_line, edit)
  for _, swap in ipairs(SWAPS) do
    for first, after in code:gmatch("()" .. swap[1] .. "()") do
      edit(first, after - 1, swap[2])
    end
  end
  for at, operator in code:gmatch("()([&|][&|])") do
    local left, right = end_of_operand(code, at - 1, -1), end_of_operand(code, at + 2, 1)
    if right then
      edit(at, right, "")
    end
    if left and not code:sub(1, left - 1):find(operator .. "$") then
      edit(left, at + 1, " ")
    end
  end
  -- A guard that always holds is mostly an error that any run shows, so only one that leaves at once is made so.
  local first, after = code:match("^%s+if ()%b()()$")
  if first then
    edit(first, after - 1, "(0)")
    if next_line:find("^%s+return [%w_]*;") then
      edit(first, after - 1, "(1)")
    end
  end
  if code:find("^%s+[%w_]+%b();$") and not code:find("arena_free") and not code:find("Dispose") then
    edit(code:find("%S"), #code, ";")
  end
end

local function squeezed(line)
  return (line:gsub("%s+", " "):gsub("^ ", ""):gsub("%( ", "("):gsub(" ([);,])", "%1"))
end

local function add_faults(list, path)
  local file = assert(io.open(path))
  local text = file:read("a")
  file:close()
  local number, seen, name = 0, {}, nil
  for start, code in masked(text):gmatch("()([^\n]*)\n") do
    number = number + 1
    name = code:match("^%a[^(=]-([%w_]+)%(") or name
    local line = text:sub(start, start + #code - 1)
    each_edit(
      code:find("^#") and "" or code,
      text:match("[^\n]*", start + #code + 1),
      function(first, last, replacement)
        -- It goes by its function and its text, which outlast an edit elsewhere in the file.
        local key = ("%s %s: %s"):format(
          path:match("prove/(.*)"),
          name,
          squeezed(line:sub(1, first - 1) .. replacement .. line:sub(last + 1))
        )
        key = (replacement == ";" or replacement:find("^%(%d")) and key .. " for " .. squeezed(line) or key
        if not seen[key] then
          seen[key] = true
          list[#list + 1] = {
            key = key,
            path = path,
            line = number,
            original = squeezed(line),
            text = function()
              return text:sub(1, start + first - 2) .. replacement .. text:sub(start + last)
            end,
          }
        end
      end
    )
  end
end

--- Each is {key, path, line, original, text()}.
function faults.all()
  local list, paths = {}, assert(io.popen(("bash -O extglob -c 'LC_ALL=C ls %s'"):format(SOURCES:gsub("\n", " "))))
  for path in paths:lines() do
    add_faults(list, path)
  end
  paths:close()
  return list
end

--- A seed gives each fault a rank of its own, so an edit to the source leaves the rest of a sample as it was.
function faults.sample(list, count, seed)
  local ranks = {}
  for _, fault in ipairs(list) do
    local hash = seed
    for i = 1, #fault.key do
      hash = (hash ~ hash >> 29 ~ fault.key:byte(i)) * 0x100000001b3 + 0x9e3779b97f4a7c15
    end
    ranks[fault] = (hash ~ hash >> 32) * 0xbf58476d1ce4e5b9
  end
  table.sort(list, function(a, b)
    return ranks[a] < ranks[b]
  end)
  return table.move(list, 1, math.min(count, #list), 1, {})
end

return faults
