-- The runs of tests/cases/kernels/RUNS.tsv: on the host, on PoCL, and simulated for the other back ends.
local common = require("cli.toolchains.common")
local t = require("harness")

for index, way in ipairs({ "host", "pocl", "cuda+", "amdgpu+", "metal+", "opencl+", "oneapi+" }) do
  t.test("the listed runs on " .. way, function()
    assert(#common.runs >= 26, "the list has shrunk")
    for i, run in ipairs(common.runs) do
      if not t.sanitized or i % 7 == index % 7 then
        common.expect(run, way, common.module(run.module))
      end
    end
  end)
end
