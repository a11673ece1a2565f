-- For the prover's benchmarks: times a shell line, in a folder that goes when the benchmark ends.
local stopwatch = { foible = os.getenv("FOIBLE") or "build/foible" }

function stopwatch.quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

function stopwatch.output(line)
  local pipe <close> = assert(io.popen("bash -c " .. stopwatch.quote(line)))
  return pipe:read("a")
end

-- Gives the seconds on the clock, those of processor time, and what the line printed.
function stopwatch.time(line)
  local text = stopwatch.output(("TIMEFORMAT=$'\\n%%R %%U %%S'; { time { %s\n} } 2>&1"):format(line))
  local printed, wall, user, system = text:gsub("(%d),(%d%d%d%s)", "%1.%2"):match("^(.*)\n(%S+) (%S+) (%S+)\n$")
  return tonumber(wall), user + system, printed
end

function stopwatch.folder()
  return setmetatable({ path = stopwatch.output("mktemp -d"):match("[^\n]*") }, {
    __close = function(folder)
      os.execute("rm -rf " .. stopwatch.quote(folder.path))
    end,
  })
end

return stopwatch
