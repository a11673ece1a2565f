-- `foible prove` on each pair, beside Alive2's alive-tv with the same time-out. ALIVE_TV is the path of that.
local stopwatch = require("stopwatch")

local SECONDS = 15
local alive = os.getenv("ALIVE_TV")
if not alive then
  print("ALIVE_TV is not set, so Alive2 is left out")
end

local tools = {
  {
    name = "foible",
    line = stopwatch.quote(stopwatch.foible) .. " prove %s --json --no-cache --timeout " .. SECONDS,
    verdict = function(text)
      return text:match('"verdict": *"(%a+)"') or "error"
    end,
  },
  alive and {
    name = "alive-tv",
    line = stopwatch.quote(alive)
      .. " %s --disable-undef-input --disable-poison-input --src-unroll=70 --tgt-unroll=70 --smt-to="
      .. SECONDS * 1000,
    verdict = function(text)
      local wrong = text:find("doesn't verify") and not text:find("ERROR: Timeout") and text:find("Example")
      return text:find("seems to be correct") and "proved" or wrong and "refuted" or "undecided"
    end,
  } or nil,
}

for path in stopwatch.output("ls tests/cases/pairs/*.ll"):gmatch("[^\n]+") do
  local file <close> = assert(io.open(path))
  local expected = file:read("l"):match("expect: (.*)"):gsub("not proved", "refuted")
  io.write(("%-24s"):format(path:match("([^/]*)%.ll")))
  for _, tool in ipairs(tools) do
    local wall, processor, text = stopwatch.time(tool.line:format(path))
    local verdict = tool.verdict(text)
    tool.wall, tool.processor = (tool.wall or 0) + wall, (tool.processor or 0) + processor
    tool.right = (tool.right or 0) + (verdict == expected and 1 or 0)
    io.write(("  %-8s %-9s %6.2f s"):format(tool.name, verdict, wall))
  end
  io.write("\n"):flush()
end
for _, tool in ipairs(tools) do
  print(
    ("%-8s decides %d in %.1f s (%.1f s of processor time)"):format(tool.name, tool.right, tool.wall, tool.processor)
  )
end
if alive then
  print(("foible takes %.3f of Alive2's time"):format(tools[1].wall / tools[2].wall))
end
