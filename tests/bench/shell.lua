-- How soon the shell's first prompt comes, beside `opt --version`; and what an edit to one quirk of 200 costs.
local t = require("harness")

local RUNS, QUIRKS = 101, 200

local function median(numbers)
  table.sort(numbers)
  return numbers[(#numbers + 1) // 2]
end

-- Gives the milliseconds on the clock and of processor time.
local function time_until(text, ...)
  local wall, processor = t.exits(0, t.sh({ "env", "TERM=xterm", "FOIBLE_HISTORY=history", "./until", text, ... })).out
    :match("(%S+) (%S+)")
  return tonumber(wall), tonumber(processor)
end

t.test("the first prompt", function()
  t.exits(0, t.sh({ "cc", "-O1", t.root .. "/tests/bench/shell/until.c", "-o", "until" }))
  local rivals = {
    { name = "foible", words = { "foible> ", t.command }, wall = {}, processor = {} },
    { name = "opt --version", words = { "LLVM version", t.need("opt-22"), "--version" }, wall = {}, processor = {} },
  }
  for run = 1, RUNS do
    for _, rival in ipairs(rivals) do
      rival.wall[run], rival.processor[run] = time_until(table.unpack(rival.words))
    end
  end
  for _, rival in ipairs(rivals) do
    print(
      ("%-14s %6.1f ms (%.1f ms of processor time)"):format(rival.name, median(rival.wall), median(rival.processor))
    )
  end
  print(("the first prompt takes %.2f times as long"):format(median(rivals[1].wall) / median(rivals[2].wall)))
end)

local function script(edited)
  local parts = { 'local q = require("foible")' }
  for i = 1, QUIRKS do
    local text = [[
q.override("step_%d", {
  sig = q.fn({ q.i64 }, q.i64),
  host = function(x) return (x + %d) // 8 end,
  device = function(x) return %s end,
})]]
    local device = i == edited and "q.ashr(q.ashr(x + %d, 1), 2)" or "q.ashr(x + %d, 3)"
    parts[#parts + 1] = text:format(i, i, device:format(i))
  end
  return table.concat(parts, "\n")
end

t.test("an edit", function()
  t.exits(0, t.sh({ "cc", "-O1", t.root .. "/tests/bench/shell/until.c", "-o", "until" }))
  for _, round in ipairs({ { "at first" }, { "after an edit", QUIRKS // 2 } }) do
    t.write("steps.lua", script(round[2]))
    local wall =
      time_until("finished", "sh", "-c", '"$0" check steps.lua --json >report 2>errors; echo finished', t.command)
    local proved, anew = 0, 0
    for _, entry in ipairs(t.decode(t.read("report")).quirks) do
      proved = proved + (entry.verdict == "proved" and 1 or 0)
      anew = anew + (entry.cached and 0 or 1)
    end
    print(("%-14s %6.0f ms: %d of %d proved, %d of them anew"):format(round[1], wall, proved, QUIRKS, anew))
  end
end)

os.exit(t.run_all())
