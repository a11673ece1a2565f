-- How time and memory grow from 1,000 definitions to 10,000. Each definition has its own text, code and throw site.
local t = require("harness")

local DEFINITION = [[
q.%s("f%d", {
  sig = q.fn({ q.i32, q.i32 }, q.i32),
  host = function(a, b) if b == %d then q.throw("DomainError", "b") end return a * 3 + b end,
  device = function(a, b) if b == %d then q.throw("DomainError", "b") end return %s end,
})]]

t.dir = assert(io.popen("mktemp -d")):read("l")

-- The least processor time of a few runs, and the largest resident set of any process.
local function measure(form, result, count, command)
  local lines = { 'local q = require("foible")' }
  for i = 1, count do
    lines[i + 1] = DEFINITION:format(form, i, i, i, result)
  end
  t.write("s.lua", table.concat(lines, "\n"))
  local least, megabytes = math.huge, 0
  for _ = 1, tonumber(os.getenv("RUNS") or 3) do
    t.exits(0, t.sh(("env time -o usage -f '%%U %%S %%M' %s %s s.lua --no-cache"):format(t.quote(t.command), command)))
    local user, system, kilobytes = t.read("usage"):match("(%S+) (%S+) (%S+)")
    least, megabytes = math.min(least, user + system), kilobytes / 1024
  end
  return least, megabytes
end

print(("%-38s %8s %8s %6s %8s %8s %6s"):format("", "1,000: s", "10,000", "ratio", "MB", "MB", "ratio"))
for _, case in ipairs({
  { "overlay", "check" },
  { "override", "check" },
  { "override", "check", "(a << 1) + a + b" },
  { "overlay", "lower -b cuda -o out.bc" },
  { "overlay", "lower -b cuda -o out.ptx" },
}) do
  local form, command, result = case[1], case[2], case[3] or "a * 3 + b"
  local label = form .. "s: " .. command .. (case[3] and ", by a solver" or "")
  local time, memory = measure(form, result, 1000, command)
  local more_time, more_memory = measure(form, result, 10000, command)
  local row = "%-38s %8.2f %8.2f %6.1f %8.0f %8.0f %6.1f"
  print(row:format(label, time, more_time, more_time / time, memory, more_memory, more_memory / memory))
end
t.sh({ "rm", "-rf", t.dir, t.dir .. ".out", t.dir .. ".err" })
