-- What the shipped library adds to each start, and how long `matrix` takes with the shipped verdicts.
local stopwatch = require("stopwatch")

local RUNS = 50

local folder <close> = stopwatch.folder()
local foible, script = stopwatch.quote(stopwatch.foible), stopwatch.quote(folder.path .. "/empty.lua")
stopwatch.output(": >" .. script)

local function milliseconds(words, runs)
  local _, processor = stopwatch.time(("for i in {1..%d}; do %s %s >/dev/null; done"):format(runs, foible, words))
  return processor * 1000 / runs
end

local with, without =
  milliseconds("check -b cuda " .. script, RUNS), milliseconds("check -b cuda --no-std " .. script, RUNS)
print(("an empty script: %.1f ms of processor time, and %.1f ms with --no-std"):format(with, without))
print(("matrix of the library: %.0f ms"):format(milliseconds("matrix --no-cache", 3)))
