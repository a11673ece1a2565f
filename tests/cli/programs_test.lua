-- Runs each program of tests/cases/programs as its comments say:
--
--   // compile: FLAGS    for clang or rustc, after -O2
--   // on: WAYS          as t.way takes them
--   // run: ARGUMENTS    of `foible run`. A word that starts with ./ is a file beside the program
--   // expect: OUTCOME   of the run above: the last array, `throws THREAD`, both, `prints TEXT` or `error[CODE]`.
--                        After an array, `within X` allows that relative difference
local t = require("harness")

local FOLDER = t.root .. "/tests/cases/programs/"
local WAYS = "host pocl intel cuda+ amdgpu+ metal+"

local function compile(name, flags)
  local module = name:gsub("%.%a+$", ".ll")
  local compiler = name:find("%.rs$") and t.need("rustc") .. " -O -C panic=abort --crate-type lib --emit llvm-ir"
    or t.need("clang-22") .. " -O2 -g -S -emit-llvm"
  t.exits(0, t.sh(("%s %s %s -o %s"):format(compiler, flags, t.quote(FOLDER .. name), module)))
  return module
end

local function arguments_of(line)
  local words = {}
  for word in line:gmatch("%S+") do
    local file = word:match("^%./(.*)")
    words[#words + 1] = not file and word or file:find("%.lua$") and FOLDER .. file or compile(file, "")
  end
  return table.unpack(words)
end

-- The numbers that were got, but each that is near enough to the expected one as that is written.
local function spell(numbers, expected)
  local tolerance, wanted, words = expected:match("within (%S+)"), expected:gmatch("[^, ]+"), {}
  for i, number in ipairs(numbers) do
    local word = wanted()
    local is_near = tonumber(word or "") and math.abs(number - word) <= (tolerance or 0) * math.abs(word + 0)
    words[i] = is_near and word or number
  end
  return table.concat(words, ",") .. (tolerance and " within " .. tolerance or "")
end

local function outcome_of(report, expected)
  for _, diagnostic in ipairs(report.diagnostics) do
    if diagnostic.severity == "error" then
      return "error[" .. diagnostic.code .. "]", diagnostic.message
    end
  end
  local text, parts = expected:match("^prints (.*)"), {}
  if text then
    parts[1] = "prints " .. (report.printed:find(text, 1, true) and text or report.printed)
  elseif not expected:find("^throws") then
    parts[1] = spell(report.buffers[#report.buffers], expected)
  end
  parts[#parts + 1] = report.exception ~= t.null and "throws " .. report.exception.thread or nil
  return table.concat(parts, " "), ""
end

for index, path in ipairs(t.glob("tests/cases/programs/*.[cr]*")) do
  local name, text = path:sub(#FOLDER + 1), t.read(path)
  -- A file with no run is one that another links.
  local ways = not text:find("// run: ") and "" or text:match("// on: ([^\n]*)") or WAYS
  -- A driver takes longer to start than all the other ways take to run, so the two have turns.
  if not t.thorough then
    ways = ways:gsub("pocl intel", index % 2 == 0 and "pocl" or "intel")
  end
  -- The sanitizers see Foible and not a driver, so one way is enough for them.
  for way in ways:gmatch(t.sanitized and "%S+$" or "%S+") do
    t.test(name .. " on " .. way, function()
      local module = compile(name, text:match("// compile: ([^\n]*)") or "")
      for line, expected in text:gmatch("// run: ([^\n]*)\n// expect: ([^\n]*)") do
        local outcome, why = outcome_of(t.run_on(way, module, arguments_of(line)), expected)
        t.equal(expected, outcome, why)
      end
    end)
  end
end
