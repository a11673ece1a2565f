-- Each examples/NAME/run must succeed: the installed copy of it, outside the checkout, against the installed Foible.
-- A build that cannot be installed runs those that need only the command.
local installed = require("installed")
local t = require("harness")

for _, path in ipairs(t.glob("examples/*/run")) do
  local name = path:match("(examples/[^/]*)/run$")
  if installed.possible then
    t.test(name, function()
      local prefix = installed.prefix()
      installed.run_example(prefix .. "/bin/foible", prefix .. "/share/doc/foible/" .. name .. "/run")
    end)
  elseif not t.read(path):find("CMAKE_PREFIX_PATH", 1, true) then
    t.test(name, function()
      installed.run_example(t.command, path)
    end)
  end
end
