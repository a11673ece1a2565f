-- The runs of tests/cases/kernels/RUNS.tsv: on the host, on PoCL, and simulated for the other back ends.
local common = require("cli.run.common")
local t = require("harness")

local folder = t.root .. "/tests/cases/kernels/"
local emitted

local function modules()
  t.need("rustc")
  t.need("julia")
  emitted = emitted or t.exits(0, t.sh({ folder .. "emit", "." })) and t.dir
  return emitted
end

local function check(backend, module, kernel, args, last, thread, type)
  local line = "run %s/%s.ll --each %s --threads 4 %s%s"
  local flags = (" " .. args):gsub(" ", " --arg ")
  local report, result = common.json(line:format(modules(), module, kernel, common.on(backend), flags))
  t.exits(thread == "-" and 0 or 1, result)
  t.equal({}, report.diagnostics, result.command)
  if thread == "-" then
    t.equal(t.null, report.exception, result.command)
    t.equal(t.decode("[" .. last .. "]"), report.buffers[#report.buffers], result.command)
  else
    t.equal(tonumber(thread), report.exception.thread, result.command)
    assert(report.exception.type:lower():find(type == "any" and "." or type:lower()), report.exception.type)
  end
end

for _, backend in ipairs({ "host", "pocl", table.unpack(common.simulated) }) do
  t.test("the listed runs on " .. backend, function()
    local count = 0
    for row in t.read(folder .. "RUNS.tsv"):gmatch("[^\n]+") do
      count = count + (row:find("^#") and 0 or 1)
      if not row:find("^#") and (not t.sanitized or count % 7 == #backend % 7) then
        check(backend, row:match(("([^\t]+)\t"):rep(5) .. "([^\t]+)"))
      end
    end
    assert(count >= 26, "the list has shrunk")
  end)
end
