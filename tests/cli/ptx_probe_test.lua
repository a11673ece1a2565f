-- Each model of an NVIDIA instruction against that instruction. This says something new only under `./dev gpu`, where
-- it takes 2^32 inputs of each. The simulator runs the models themselves, which only keeps the probes working.
local t = require("harness")

local THREADS, ROUNDS = table.unpack(t.has_gpu and { 1 << 20, 1 << 12 } or { 8, 32 })

-- Gives a line for each model that differs, and the number of models. `edit` may change the text of a file.
local function probe(file, edit)
  t.write("probing.lua", t.read(t.root .. "/tests/cli/ptx/probing.lua"))
  for _, name in ipairs({ "ptx", file }) do
    local text = t.read(name .. ".lua") or t.read(t.root .. "/quirks/models/" .. name .. ".lua")
    t.write(name .. ".lua", (edit(text):gsub('"foible"', '"probing"'):gsub('"quirks.models.ptx"', '"ptx"')))
  end
  local names, declarations, calls = {}, {}, {}
  for _, note in ipairs(t.json("check", file .. ".lua", "-b", "cuda").diagnostics) do
    local number, name = note.message:match("^(%d+) (.*)")
    names[#names + 1] = assert(name, note.message)
    declarations[#names] = ("declare void @probe_%d(i64, i64, ptr)\n"):format(number)
    calls[#names] = ("call void @probe_%d(i64 %%thread, i64 %d, ptr %%out)\n"):format(number, ROUNDS)
  end
  local kernel = "define void @k(i64 %thread, ptr %out) {\n" .. table.concat(calls) .. "ret void\n}\n"
  t.write("k.ll", table.concat(declarations) .. kernel)
  local link, out = t.need_cuda("nvvm/libdevice/libdevice.10.bc"), ("i64[%d]"):format(8 * #names)
  local flags = { "--link", link, "--each", "k", "--threads", THREADS, "--arg", out, "--timeout", 500 }
  local report, result = t.run_on("cuda+", "k.ll", file .. ".lua", table.unpack(flags))
  t.exits(0, result)
  local rows, problems = report.buffers[1], {}
  for i, name in ipairs(names) do
    local wrong, got, meant, a, b, c, ran = table.unpack(rows, 8 * i - 7)
    t.equal(1, ran, "whether " .. name .. " ran")
    local line = "%s: on %d inputs; of 0x%x, 0x%x, 0x%x it gives 0x%x, not 0x%x"
    problems[#problems + 1] = wrong > 0 and line:format(name, wrong, a, b, c, got, meant) or nil
  end
  return problems, #names
end

for file, least in pairs({ ptx_floats = 190, ptx_integers = 17, ptx_approximations = 21 }) do
  t.test("the instructions of " .. file .. " do as their models say", function()
    local problems, count = probe(file, tostring)
    assert(#problems == 0, "\n" .. table.concat(problems, "\n"))
    assert(count >= least, ("only %d models were probed"):format(count))
  end)
end

t.test("libdevice keeps within the bounds that were proved of it", function()
  local lines = { 'local q = require("foible")' }
  local line = 'q.model(q.linked("__nv_%sf", q.fn({ q.f32 }, q.f32)), { means = q.exact("%s"), ulp = %d })'
  for name, ulp in t.read(t.root .. "/docs/models.md"):gmatch("\n| `(%w+)` | %**(%d+)%** |") do
    lines[#lines + 1] = line:format(name, name, ulp)
  end
  t.write("bounds.lua", table.concat(lines, "\n"))
  local problems, count = probe("bounds", tostring)
  assert(#problems == 0, "\n" .. table.concat(problems, "\n"))
  t.equal(24, count)
end)

t.test("a wrong model is found", function()
  local problems = probe("ptx_integers", function(text)
    return (text:gsub("q.clz%(x%)", "q.clz(x | 1 << 30)"))
  end)
  t.equal(1, #problems)
  t.contains(problems[1], "bfind.shiftamt")
end)
