-- Installed copies of the build that is being tested.
local t = require("harness")

local installed = { build = t.command:match("^(.*)/") }

-- The sanitizers' libraries cannot be linked by an ordinary program.
installed.possible = not t.sanitized and os.execute("test -e " .. t.quote(installed.build .. "/libfoible.so"))

-- Installs into one folder and moves that, so that nothing can rest on the prefix. Gives the prefix.
function installed.prefix()
  local prefix = t.dir:match("^(.*)/") .. "/prefix"
  if not t.read(prefix .. "/include/foible.h") then
    t.exits(0, t.sh({ "cmake", "--install", installed.build, "--prefix", t.path("first") }))
    t.exits(0, t.sh({ "mv", "first", prefix }))
  end
  return prefix
end

-- An example that lacks a tool says which, and exits with 77.
function installed.run_example(command, path)
  if t.read(path):find("foible audit ", 1, true) then
    t.need("julia")
  end
  local result = t.sh({ "env", "FOIBLE=" .. command, path })
  if result.code == 77 then
    t.skip(result.out .. result.err)
  end
  t.exits(0, result)
end

return installed
