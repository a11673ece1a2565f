-- Runs the examples of each page in one folder. A block marked file=NAME is written there. In a console block each line
-- that starts with "$ " is run, and must exit with 0 or with the N of a closing "# exit N". The lines under it must
-- appear in its output, in order; "..." stands for any text.
local t = require("harness")

local function expect_lines(output, expected, command)
  local position = 1
  for _, line in ipairs(expected) do
    for piece in (line .. "..."):gmatch("(.-)%.%.%.") do
      local _, stop = output:find(piece:match("^%s*(.-)%s*$"), position, true)
      assert(stop, ("`%s` did not print %q in:\n%s"):format(command, piece, output))
      position = stop + 1
    end
  end
end

local function need_tools(command)
  local program = command:find("^foible audit ") and "julia" or command:match("^%S+")
  if program == "julia" or program == "rustc" or program == "ptxas" then
    t.need(program)
  elseif command:find("^foible run .*%-b pocl") and not os.getenv("OCL_ICD_VENDORS") then
    t.skip("PoCL is not installed")
  end
end

-- The folder that one step changes to is where the next starts.
local function current_folder()
  return (t.read(t.dir .. ".pwd") or t.dir):match("[^\n]*")
end

local function run_console(block)
  local steps = {}
  for line in block:gmatch("(.-)\n") do
    local last = steps[#steps]
    if last and last.command:sub(-1) == "\\" then
      last.command = last.command .. "\n" .. line
    elseif line:sub(1, 2) == "$ " then
      steps[#steps + 1] = { command = line:sub(3) }
    else
      table.insert(assert(last, "a console block starts with a command"), line)
    end
  end
  for _, step in ipairs(steps) do
    need_tools(step.command)
    local line = "cd %s; PATH=%s:$PATH; { %s\n} 2>&1; status=$?; pwd >%s; exit $status"
    local bin = t.command:match("^(.*)/")
    local result = t.sh(line:format(t.quote(current_folder()), t.quote(bin), step.command, t.quote(t.dir .. ".pwd")))
    t.exits(tonumber(step.command:match("# exit (%d+)$") or 0), result)
    expect_lines(result.out, step, step.command)
  end
end

for _, path in ipairs(t.glob("README.md $(find " .. t.quote(t.root) .. "/docs -name '*.md')")) do
  local name = path:sub(#t.root + 2)
  t.test(name, function()
    local page = t.read(path)
    for info, block in page:gmatch("\n```([^\n]*)\n(.-\n)```") do
      if info:find("file=") then
        t.write(current_folder() .. "/" .. info:match("file=(%S+)"), block)
      elseif info == "console" then
        run_console(block)
      elseif info == "lua" then
        assert(load(block, "=a Lua block of " .. name))
      end
    end
    for target in page:gsub("\n```.-\n```", ""):gsub("`[^`\n]*`", ""):gmatch("%]%(([^):#]+)[^):]*%)") do
      assert(os.execute("test -e " .. t.quote(path:match("^(.*/)") .. target)), "a link to nothing: " .. target)
    end
  end)
end
