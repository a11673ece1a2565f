-- What the tests of `run` and of the protocols share.
local t = require("harness")

local common = { folder = t.root .. "/tests/cli/run/" }
common.quirks = common.folder .. "quirks.lua"
common.simulated = { "cuda", "amdgpu", "metal", "opencl", "oneapi" }

local compiled
-- Puts kernels.ll in the test's folder.
function common.kernels()
  if not compiled then
    local flags = { "-O1", "-g", "-S", "-emit-llvm", "-o-" }
    compiled = t.exits(0, t.sh({ t.need("clang-22"), common.folder .. "kernels.c", table.unpack(flags) })).out
  end
  return t.write("kernels.ll", compiled)
end

-- The flags that run on a back end: for real where this machine can, and otherwise simulated.
function common.on(backend)
  return table.concat(t.way(backend .. ((backend == "host" or backend == "pocl") and "" or "+")).flags, " ")
end

-- Gives the report and the result of a command whose words have no spaces in them.
function common.json(line)
  local words = {}
  for word in line:gmatch("%S+") do
    words[#words + 1] = word == "QUIRKS" and common.quirks or word
  end
  return t.json(table.unpack(words))
end

-- Runs a kernel of kernels.c, expects an exit code, and gives the report.
function common.run(code, line)
  local report, result = common.json("run " .. common.kernels() .. " QUIRKS " .. line)
  t.exits(code, result)
  return report
end

return common
