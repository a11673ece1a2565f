-- Every quirk of the library, as it is lowered, against its host side: on the host, on two OpenCL drivers, and in each
-- simulation. The program of tests/conformance does the running, and this decides what it must report.
local t = require("harness")

local SAMPLES = os.getenv("FOIBLE_SAMPLES") or 256
local RUNNER = t.command:match("^(.*)/") .. "/tests/conformance"
-- The sanitizers see Foible and not a driver, and these two take it through every rewrite that the others do.
local WAYS = t.sanitized and { "metal+", "amdgpu+" }
  or { "host", "cuda+", "amdgpu+", "metal+", "opencl+", "oneapi+", "pocl", "intel" }

-- These depend on the launch and so have no host side. "the grid's functions" below runs them.
local OF_THE_GRID = " local_id group_id group_size group_count global_id global_size thread_index group_barrier "
-- The prover has no meaning for these. maths_test.lua holds them to glibc's, on the same drivers.
local OF_COMPLEX =
  " cexp clog csqrt csin ccos ctan csinh ccosh ctanh casin cacos catan casinh cacosh catanh cproj carg cpow "

-- Gives a list of {outcome, name, details}, which is also a table of them by name and signature.
local function conform(way, pattern, script)
  t.write("script.lua", t.read(t.root .. "/tests/conformance/references.lua") .. (script or ""))
  -- The runner uses the inner stages, which are made for a worker process and free nothing.
  local words, setting = { "env", "ASAN_OPTIONS=detect_leaks=0" }, t.way(way)
  for _, part in ipairs({ setting.env, { RUNNER, "script.lua", SAMPLES, pattern }, setting.flags }) do
    table.move(part, 1, #part, #words + 1, words)
  end
  local lines = {}
  for line in t.exits(0, t.sh(words)).out:gmatch("[^\n]+") do
    local outcome, name, signature, details = line:match("^(%l+)\t(.-)\t(.-)\t(.*)")
    if outcome then -- a quirk may print
      lines[#lines + 1] = { outcome = outcome, name = name, key = name .. " " .. signature, details = details }
      lines[lines[#lines].key] = lines[#lines]
    end
  end
  return lines
end

-- The set of the library's quirks on a back end, by name and signature.
local function library(backend)
  local quirks = {}
  for _, quirk in ipairs(t.json("matrix", "-b", backend).quirks) do
    quirks[quirk.name .. " " .. quirk.signature] = true
  end
  return quirks
end

local function is_as_it_should_be(line, way, on_opencl)
  if line.outcome == "unknown" then
    return OF_THE_GRID:find(" " .. line.name .. " ", 1, true)
      or OF_COMPLEX:find(line.name:gsub("^libm_", " ") .. " ", 1, true)
  elseif line.outcome == "heap" then -- tests/cases/programs runs these, in the same ways
    return true
  elseif line.outcome == "vendor" then
    -- libdevice and OCML run only on their own devices. The same quirk is run with OpenCL's library.
    return (way == "cuda+" or way == "amdgpu+") and on_opencl[line.key]
  elseif line.name == "llvm_fmuladd" then
    -- In a host's module, as the runner's is, the intrinsic is split before any quirk sees it.
    return line.details == "the kernel does not reach it"
  end
  return line.outcome == "agrees"
end

for _, way in ipairs(WAYS) do
  t.test("the library's quirks on " .. way, function()
    local lines, on_opencl, problems = conform(way, "*"), library("opencl"), {}
    for key in pairs(library(t.way(way).flags[2])) do
      problems[#problems + 1] = not lines[key] and key .. ": it was not tried" or nil
    end
    for _, line in ipairs(lines) do
      if not is_as_it_should_be(line, way, on_opencl) then
        problems[#problems + 1] = ("%s: %s: %s"):format(line.key, line.outcome, line.details)
      end
    end
    assert(#problems == 0, "\n" .. table.concat(problems, "\n"))
    -- One input in 2^64 makes this throw, so the boundaries are among the inputs.
    assert(lines["checked_abs (i64) -> i64"].details:find("^[1-9]%d* returned, [1-9]%d* threw"))
  end)
end

local GRID = [[
unsigned local_id_u32(unsigned), group_id_u32(unsigned), group_size_u32(unsigned), group_count_u32(unsigned);
unsigned long global_id_u32(unsigned), global_size_u32(unsigned), thread_index(void);
void group_barrier(void);
void k(long *cells, long *out) {
  const long i = thread_index();
  for (unsigned d = 0; d < 3; d++) {
    long *row = out + i * 19 + d * 6;
    row[0] = local_id_u32(d), row[1] = group_id_u32(d), row[2] = group_size_u32(d);
    row[3] = group_count_u32(d), row[4] = global_id_u32(d), row[5] = global_size_u32(d);
  }
  cells[i] = i + 100;
  group_barrier();
  out[i * 19 + 18] = cells[i ^ 1];
}
]]

for _, way in ipairs(WAYS) do
  -- There each thread is a group of its own, which run_test.lua covers.
  if way ~= "host" then
    t.test("the grid's functions on " .. way, function()
      local sizes, group, expected = { 8, 3, 4 }, { 2, 3, 1 }, {}
      for i = 0, 95 do
        for d, id in ipairs({ i % 8, i // 8 % 3, i // 24 }) do
          local row = { id % group[d], id // group[d], group[d], sizes[d] // group[d], id, sizes[d] }
          table.move(row, 1, #row, #expected + 1, expected)
        end
        expected[#expected + 1] = (i ~ 1) + 100
      end
      t.exits(0, t.sh({ t.need("clang-22"), "-O1", "-c", "-emit-llvm", t.write("k.c", GRID) }))
      local launch = { "--threads", "8,3,4", "--group-size", "2,3,1", "--arg", "i64[96]", "--arg", "i64[1824]" }
      local report, result = t.run_on(way, "k.bc", "--kernel", "k", table.unpack(launch))
      t.exits(0, result)
      t.equal(expected, report.buffers[2])
    end)
  end
end

-- Each fault is put in a back end or beneath a quirk, where no proof of the library sees it.
for _, fault in ipairs({
  {
    "a device function that rounds the other way",
    script = 'q.backend("faulty", { extends = "metal", simulate = { ["air.floor.f32"] = "ceilf" } })',
    quirk = "libm_floor (f32) -> f32",
    details = "where its reference gives",
  },
  {
    "a check that never fails",
    script = [[q.backend("faulty", { extends = "metal" })
      q.override("zero", { sig = q.fn({ q.i32, q.i32 }, q.i32), instruction = "xor", trust = true,
        assume = function(a, b) return a == b end, device = function(_, _) return 0 end })]],
    quirk = "checked_add (i32, i32) -> i32",
    details = "it goes on where it should throw",
  },
  {
    "a throw that is not reported",
    script = [[q.protocol("mute", { layout = q.u32, read = { site = {} }, report = function(_, _, _, _, _) end })
      q.backend("faulty", { extends = "metal", protocol = "mute" })]],
    quirk = "checked_abs (i32) -> i32",
    details = "reports no exception",
  },
}) do
  t.test("a fault is found: " .. fault[1], function()
    local found = conform("faulty+", fault.quirk:match("%S+"), fault.script)[fault.quirk]
    t.equal("differs", found.outcome, found.details)
    t.contains(found.details, fault.details)
  end)
end
