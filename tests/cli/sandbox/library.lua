-- Calls the functions that the sandbox replaces with seeded arguments, and prints what each gave. Stock Lua must print
-- the same.
local seed = 20240229
local function below(bound)
  seed = (seed * 1103515245 + 12345) % (1 << 31)
  return (seed >> 8) % bound
end

local function one_of(list)
  return list[below(#list) + 1]
end

local function joined(pieces, most)
  local text = ""
  for _ = 1, below(most + 1) do
    text = text .. one_of(pieces)
  end
  return text
end

local function spelled(ok, ...)
  local text = ok and "" or "error"
  for i = 1, ok and select("#", ...) or 0 do
    text = text .. " " .. ("%q"):format((select(i, ...)))
  end
  return text
end

local count = 0
local function show(text)
  count = count + 1
  print(count .. ":" .. text)
end

local function matches(subject, pattern, from)
  local text = ""
  for a, b in subject:gmatch(pattern, from) do
    text = text .. spelled(true, a, b)
  end
  return text
end

local letters = { "a", "a", "b", "b", "A", "1", " ", "(", ")", "-", "]", "^", "%", "\0", "z" }
-- stylua: ignore
local items = {
  "a", "a", "b", ".", ".", "%a", "%A", "%d", "%s", "%w", "%p", "%u", "%z", "%%", "%(", "[ab]", "[^a]", "[a-z]", "[]]",
  "[%a-]", "[^%s%]]", "[a-%%]", "*", "*", "+", "-", "?", "(", ")", "(.)", "(a*)", "()", "%1", "%2", "%b()", "%baa",
  "%f[%w]", "%f[^a]", "^", "$", "%", "[", "]", "%b", "%f", "\0",
}
local replacements = { "", "x", "%0", "<%1>", "%2", "%%", "%", 7, { a = "A", b = false, [1] = 2 }, string.upper }
for _ = 1, 6000 do
  local subject, pattern, from = joined(letters, 9), joined(items, 4), below(3) == 0 and below(16) - 5 or nil
  show(
    spelled(true, subject, pattern, from)
      .. spelled(pcall(string.find, subject, pattern, from, below(8) == 0))
      .. spelled(pcall(string.match, subject, pattern, from))
      .. spelled(pcall(matches, subject, pattern, from))
      .. spelled(pcall(string.gsub, subject, pattern, one_of(replacements), from))
  )
end

local function index()
  return below(9) - 2
end

-- stylua: ignore
local operations = {
  function(list) return table.insert(list, 9) end,
  function(list) return table.insert(list, index(), 9) end,
  function(list) return table.remove(list) end,
  function(list) return table.remove(list, index()) end,
  function(list) return table.move(list, index(), index(), index()) == list end,
  function(list) return table.move({ 7, 8, 9 }, index(), index(), index(), list) == list end,
  function(list) return table.concat(list, "-", index(), index()) end,
  function(list) return table.concat(list) end,
  function(list) return table.unpack(list, index(), index()) end,
  function(list) return table.unpack(list) end,
  function(list) return table.sort(list) end,
  function(list) return table.sort(list, function(a, b) return a > b end) end,
}
for _ = 1, 2000 do
  local list = {}
  for i = 1, below(8) do
    list[i] = below(5)
  end
  show(spelled(pcall(one_of(operations), list)) .. " |" .. spelled(true, table.unpack(list, -3, 14)))
end

local yielder = coroutine.wrap(function(first)
  show(spelled(pcall(coroutine.yield, first)))
  show(spelled(
    true,
    xpcall(function(...)
      error(coroutine.yield(...), 0)
    end, string.upper, 1, 2)
  ))
  return "done"
end)
show(spelled(true, yielder("a")) .. spelled(true, yielder("b", "c")) .. spelled(true, yielder("oops")))
local failing = coroutine.create(error)
show(spelled(true, coroutine.resume(failing, "why", 0)) .. coroutine.status(failing))
show(("%5s|%-5s|%%|%d|%.2s"):format(true, nil, 3, setmetatable({}, { __tostring = type })))
show(("ab"):rep(3, "-") .. (""):rep(3, "-") .. ("x"):rep(-1))
local pieces = { "return ", "4", "2" }
show(load(function()
  return table.remove(pieces, 1)
end)())
