-- `check` of the shipped library with an empty cache, and then again.
local stopwatch = require("stopwatch")

local folder <close> = stopwatch.folder()
local line = ("%s check --json --cache %s"):format(stopwatch.quote(stopwatch.foible), stopwatch.quote(folder.path))
local times = {}
for i, name in ipairs({ "first", "second" }) do
  local wall, processor, report = stopwatch.time(line)
  local proved, tested = select(2, report:gsub('"proved"', "")), select(2, report:gsub('"tested"', ""))
  print(("%-6s %7.2f s (%.2f s of processor time): %d proved, %d tested"):format(name, wall, processor, proved, tested))
  times[i] = wall
end
print(("the second takes %.3f of the first's time"):format(times[2] / times[1]))
