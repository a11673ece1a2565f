-- What the tests of other tools share.
local t = require("harness")

local common = {}
local CASES = t.root .. "/tests/cases/kernels/"

-- The rows of RUNS.tsv.
common.runs = {}
for row in t.read(CASES .. "RUNS.tsv"):gmatch("\n([^#\n][^\n]*)") do
  local module, kernel, args, last, thread, type = row:match(("([^\t]+)\t"):rep(5) .. "([^\t]+)")
  table.insert(
    common.runs,
    { module = module, kernel = kernel, args = args, last = last, thread = thread, type = type }
  )
end

local folder
function common.module(name)
  t.need("rustc")
  t.need("julia")
  folder = folder or t.exits(0, t.sh({ CASES .. "emit", "." })) and t.dir
  return ("%s/%s.ll"):format(folder, name)
end

-- The commands that make the whole library, and each module of RUNS.tsv with all its kernels; without -b and -o.
function common.subjects()
  local is_sampled = t.sanitized and not t.thorough
  local subjects, by_module = { is_sampled and "lower --only 'checked_*'" or "lower" }, {}
  for _, run in ipairs(common.runs) do
    if not by_module[run.module] then
      subjects[#subjects + 1] = "apply " .. common.module(run.module)
      by_module[run.module] = #subjects
    end
    subjects[by_module[run.module]] = subjects[by_module[run.module]] .. " --each " .. run.kernel
  end
  return subjects
end

-- Runs a row of RUNS.tsv in one of t.way's ways, with more flags.
function common.expect(run, way, module, ...)
  local words = { module, "--each", run.kernel, "--threads", 4, ... }
  for arg in run.args:gmatch("%S+") do
    table.move({ "--arg", arg }, 1, 2, #words + 1, words)
  end
  local report, result = t.run_on(way, table.unpack(words))
  t.exits(run.thread == "-" and 0 or 1, result)
  t.equal({}, report.diagnostics, result.command)
  if run.thread == "-" then
    t.equal(t.decode("[" .. run.last .. "]"), report.buffers[#report.buffers], result.command)
  else
    t.equal(tonumber(run.thread), report.exception.thread, result.command)
    assert(report.exception.type:lower():find(run.type == "any" and "." or run.type:lower()), report.exception.type)
  end
end

-- A line of the shell that must succeed, in which FOIBLE is the command.
function common.sh(line, ...)
  return t.exits(0, t.sh((line:format(...):gsub("FOIBLE", t.quote(t.command)))))
end

local nvvm
-- A program that compiles its standard input with libNVVM.
function common.nvvm()
  if not nvvm then
    local header = t.need_cuda("include/nvvm.h", "nvvm/include/nvvm.h")
    local library = t.need_cuda("lib/libnvvm.so", "nvvm/lib64/libnvvm.so")
    local line = "clang-22 %s/tests/cli/toolchains/nvvm.c -I%s %s -Wl,-rpath,%s -o nvvm"
    common.sh(line, t.root, header:match("^(.*)/"), library, library:match("^(.*)/"))
    nvvm = t.path("nvvm")
  end
  return nvvm
end

-- Has the tools of that version compile out.ll to machine code in which nothing is undefined, or only read it.
function common.compile(backend, version)
  local ptxas = " && ptxas -arch sm_90 out.ptx -o /dev/null"
  if version == "nvvm" then
    return common.sh("%s <out.ll >out.ptx" .. ptxas, common.nvvm())
  end
  local llc = t.need("llc-" .. version) .. " out.bc "
  local lines = {
    cuda = llc .. "-mcpu=sm_80 -o out.ptx" .. ptxas,
    amdgpu = llc .. "-mcpu=gfx90a -filetype=obj -o out.o && ld.lld-22 -shared --no-undefined out.o -o /dev/null",
    host = llc .. "-relocation-model=pic -filetype=obj -o out.o",
  }
  t.equal("", common.sh("%s out.ll && %s", t.need("llvm-as-" .. version), lines[backend] or "true").err)
end

return common
