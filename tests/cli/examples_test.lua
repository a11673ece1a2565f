-- Each examples/NAME/run must succeed. One that lacks a tool says which, and exits with 77.
local t = require("harness")

for _, path in ipairs(t.glob("examples/*/run")) do
  t.test(path:match("examples/[^/]*"), function()
    local result = t.sh({ "env", "FOIBLE=" .. t.command, path })
    if result.code == 77 then
      t.skip(result.out .. result.err)
    end
    t.exits(0, result)
  end)
end
