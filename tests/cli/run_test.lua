-- `foible run`: arguments, grids, barriers, drivers, and what goes wrong.
local common = require("cli.run.common")
local t = require("harness")

local run, on = common.run, common.on

t.test("an exception reads like a host's", function()
  local result = t.sh(
    ("%s run %s %s -b host --each twice --threads 2 --arg 'i32[]=4,-1' --arg 'i32[2]'"):format(
      t.quote(t.command),
      common.kernels(),
      t.quote(common.quirks)
    )
  )
  t.exits(1, result)
  t.contains(result.out, "i32[2] = [8, 0]\nDomainError: a negative number\n  thrown by thread 1 at ")
  t.contains(result.out, "kernels.c:12\n   12 |     negative();\n")
end)

t.test("values of every type go in and come back", function()
  for given, shown in pairs({
    ["i8[]=-128,127,0x7f"] = "[-128, 127, 127]",
    ["u64[]=18446744073709551615"] = "[18446744073709551615]",
    ["i128[]=-170141183460469231731687303715884105728"] = "[-170141183460469231731687303715884105728]",
    ["bool[]=true,0"] = "[1, 0]",
    ["f16[]=0.1,65504,6e-8,2049,-0"] = "[0.1, 6.55e+04, 5.96e-08, 2048, -0.0]",
    ["f32[]=0.1,16777217,nan,-inf"] = '[0.1, 16777216, "nan", "-inf"]',
    ["f64[]=0.30000000000000004,1e300"] = "[0.30000000000000004, 1e+300]",
    ["u16[3]=7"] = "[7, 7, 7]",
    ["u8[]=@" .. t.write("bytes", "AB")] = "[65, 66]",
    ["i32[]="] = "[]",
  }) do
    local _, result = common.json("run " .. common.kernels() .. " -b host --each nothing --threads 1 --arg " .. given)
    t.contains(t.exits(0, result).out, '"buffers": [\n    ' .. shown .. "\n")
  end
end)

for _, backend in ipairs({ "host", "pocl", "cuda", "amdgpu" }) do
  t.test("scalars reach a kernel on " .. backend, function()
    local args = " --arg i8=-3 --arg u16=65535 --arg bool=true --arg f32=0.5 --arg f64=0.25 --arg f64[1]"
    t.equal({ { 65533.75 } }, run(0, on(backend) .. " --each scalars --threads 1" .. args).buffers)
  end)
end

t.test("a wrong --arg is named", function()
  for args, message in pairs({
    ["int=1"] = "it must start with a type",
    ["i32"] = "needs `=` and a value",
    ["i32[]=1,,2"] = "`` is no value of i32",
    ["i32[]=1.5"] = "`1.5` is no value of i32",
    ["u8[]=256"] = "256 does not fit in u8",
    ["u8[]=-1"] = "-1 does not fit in u8",
    ["f32[]=1e39"] = "1e39 does not fit in f32",
    ["i32[-1]"] = "an array needs its length",
    ["i32[99999999999999999999]"] = "at most 2^30 bytes",
    ["i32[2]=1,2"] = "takes one value",
    ["i32[2]"] = "`store` takes 2 arguments, but --arg gives 1",
    ["i32=1 --arg i64=0"] = "argument 1 of `store` is an array",
    ["i32[1] --arg i32=0"] = "argument 2 of `store` is i64",
    ["i32[1] --arg f64=0"] = "argument 2 of `store` is i64",
  }) do
    t.diagnostic(run(2, "-b host --each store --threads 1 --arg " .. args), "usage", message)
  end
end)

t.test("a wrong launch is named", function()
  for flags, message in pairs({
    ["--each twice"] = "--threads",
    ["--threads 4"] = "--kernel or --each",
    ["--each twice --threads 0"] = "--threads takes a whole number",
    ["--each twice --threads 1,2,3,4"] = "N, X,Y or X,Y,Z",
    ["--each twice --threads 4000000,4000000"] = "2^40 threads",
    ["--kernel number --threads 5 --group-size 2"] = "must divide",
    ["--kernel number --threads 4096,2 --group-size 4096,2"] = "at most 4096",
  }) do
    t.diagnostic(run(2, "-b host " .. flags), "usage", message)
  end
end)

for _, backend in ipairs({ "host", "pocl", "metal" }) do
  t.test("threads are counted across a grid on " .. backend, function()
    local all = {}
    for i = 1, 48 do
      all[i] = i - 1
    end
    t.equal({ all }, run(0, on(backend) .. " --kernel number --threads 4,6,2 --group-size 2,3,1 --arg u64[48]").buffers)
    local ragged = " --each twice --threads 5 --group-size 4 --arg i32[5]=3 --arg i32[6]"
    t.equal({ 6, 6, 6, 6, 6, 0 }, run(0, on(backend) .. ragged).buffers[2])
  end)
end

for _, backend in ipairs({ "host", "pocl", table.unpack(common.simulated) }) do
  t.test("barriers hold a group together on " .. backend, function()
    local report =
      run(0, on(backend) .. " --each mirror --threads 6 --group-size 3 --arg i32[]=10,20,30,40,50,60 --arg i32=3")
    t.equal({ { 36, 26, 16, 66, 56, 46 } }, report.buffers)
  end)
end

t.test("a simulation stops a thread as its back end does", function()
  local flags = " --each throw_then_wait --threads 3 --arg i32[3]"
  for _, backend in ipairs({ "cuda", "opencl" }) do
    local report = run(1, on(backend) .. flags)
    t.equal({ 1, { { 1, 0, 1 } } }, { report.exception.thread, report.buffers })
  end
end)

t.test("a simulation runs what is chosen for its back end", function()
  t.write(
    "own.lua",
    [[
    local q = require("foible")
    local lane = q.asm("mov.u32 $0, %laneid;", "=r", q.fn({}, q.u32))
    q.device_function("thread_index", { sig = q.fn({}, q.u64), when = { backend = "cuda" },
      device = function() return q.u64(lane()) ~ 1 end })
    q.backend("mine", { extends = "cuda", simulate = { ["*%laneid;"] = function() return q.local_id(0) % 32 end } })
  ]]
  )
  local flags = " own.lua --kernel throw_at --threads 2 --arg u64=0"
  t.diagnostic(run(1, on("cuda") .. flags), "unsupported", "%laneid;`, in `throw_at`, cannot be simulated")
  t.equal(1, run(1, on("mine") .. flags).exception.thread)
  t.equal(0, run(1, on("amdgpu") .. flags).exception.thread)
end)

t.test("a CUDA kernel is simulated with its ids, shared memory and printf", function()
  t.write(
    "flip.cu",
    [[
    extern "C" __attribute__((device)) int printf(const char *, ...);
    extern "C" __attribute__((global)) void flip(int *cells) {
      __attribute__((shared)) int tile[4];
      int t = __nvvm_read_ptx_sreg_tid_x(), i = __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + t;
      tile[t] = cells[i];
      __syncthreads();
      cells[i] = tile[3 - t];
      if (i == 5) printf("%d%% %s %.1f\n", i, "of", 2.5);
    }
  ]]
  )
  t.exits(
    0,
    t.sh(t.need("clang-22") .. " -O1 -S -emit-llvm --cuda-device-only -nocudainc -nocudalib flip.cu -o flip.ll")
  )
  local report =
    common.json("run flip.ll -b cuda --simulate --kernel flip --threads 8 --group-size 4 --arg i32[]=1,2,3,4,5,6,7,8")
  t.equal({ {}, { { 4, 3, 2, 1, 8, 7, 6, 5 } }, "5% of 2.5\n" }, { report.diagnostics, report.buffers, report.printed })
end)

t.test("an OpenCL C kernel gives the same on PoCL and simulated", function()
  t.write(
    "flip.cl",
    [[
    kernel void flip(global float *cells) {
      local float tile[4];
      tile[get_local_id(0)] = cells[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      cells[get_global_id(0)] = floor(tile[3 - get_local_id(0)]);
    }
  ]]
  )
  t.exits(0, t.sh(t.need("clang-22") .. " -O1 -S -emit-llvm -target spir64 flip.cl -o flip.ll"))
  for _, backend in ipairs({ "opencl", "pocl" }) do
    local report =
      common.json("run flip.ll --kernel flip --threads 8 --group-size 4 --arg f32[]=1.5,2,3,4,5,6,7,8 " .. on(backend))
    t.equal({ {}, { { 4, 3, 2, 1, 8, 7, 6, 5 } } }, { report.diagnostics, report.buffers })
  end
end)

for _, backend in ipairs({ "host", "pocl" }) do
  t.test("a kernel that crashes is an error on " .. backend, function()
    for at, message in pairs({
      [4] = "element 4 of argument 1, which is i32[4]",
      [-1] = "it wrote to element -1 of argument 1",
      [100000] = "SIGSEGV: it touched element 100000 of argument 1",
    }) do
      t.diagnostic(run(1, on(backend) .. " --each store --threads 1 --arg i32[4] --arg i64=" .. at), "crash", message)
    end
  end)

  t.test("a kernel that never ends is an error on " .. backend, function()
    local report = run(1, on(backend) .. " --each spin --threads 1 --arg i32[1] --timeout 0.5")
    t.diagnostic(report, "limit", "`spin` did not end within 0.5 s")
    t.equal({ {}, t.null }, { report.buffers, report.exception })
  end)
end

t.test("a crash names its thread", function()
  t.diagnostic(run(1, "-b host --each store --threads 3 --arg i32[0] --arg i64=0"), "crash", "in thread 0 with SIGSEGV")
  if t.sh("uname -m").out == "x86_64\n" then
    t.diagnostic(run(1, "-b host --each divide --threads 3 --arg i32[]=1,1,0"), "crash", "thread 2 with SIGFPE")
  end
end)

t.test("a refuted quirk is not run", function()
  t.write(
    "wrong.lua",
    [[
    local q = require("foible")
    q.override("negative", { sig = q.fn({}), host = q.always_throws, device = function() end })
  ]]
  )
  local report =
    common.json("run " .. common.kernels() .. " wrong.lua -b host --each twice --threads 1 --arg i32[1] --arg i32[1]")
  t.diagnostic(report, "inconsistent", "negative")
  t.equal({}, report.buffers)
end)

local TWICE = " --each twice --threads 4 --arg i32[]=1,2,-3,4 --arg i32[4]"

-- As `run`, with variables in the command's environment.
local function run_with(variables, code, flags)
  local line = "set -f; %s %s run %s %s %s --json"
  local result = t.sh(line:format(variables, t.quote(t.command), common.kernels(), t.quote(common.quirks), flags))
  return t.decode(t.exits(code, result).out)
end

t.test("throws that an earlier run numbered are never reported as others", function()
  local function json(code, line)
    local report, result = common.json(line)
    t.exits(code, result)
    return report
  end
  json(0, "apply " .. common.kernels() .. " QUIRKS -b cuda --each twice -o made.ll")
  t.equal(
    "warning",
    t.diagnostic(json(0, "apply made.ll -b cuda -o again.ptx"), "module", "only its manifest").severity
  )
  local again = json(1, "run made.ll -b cuda --simulate --kernel twice --threads 1 --arg i32[]=-1 --arg i32[1]")
  t.diagnostic(again, "module", "`twice")

  json(0, "lower QUIRKS -b cuda --only negative -o lowered.ll")
  t.write(
    "caller.ll",
    [[
    declare void @abort() noreturn
    declare void @negative()
    define void @f(i1 %c) {
      br i1 %c, label %a, label %b
      a: call void @abort() unreachable
      b: call void @negative() ret void
    }]]
  )
  t.diagnostic(json(1, "apply caller.ll --link lowered.ll -b cuda -o out.ll"), "module", "would be reported as others")
end)

t.test("a missing driver is an error that says what to do", function()
  t.contains(t.diagnostic(run(2, "-b metal" .. TWICE), "driver", "no driver for it").help, "--simulate")
  t.write("empty/libcuda.so.1", "not a library")
  t.diagnostic(run_with("LD_LIBRARY_PATH=empty", 2, "-b cuda" .. TWICE), "driver", "its driver cannot be loaded")
  t.diagnostic(
    run_with("OCL_ICD_VENDORS=empty OCL_ICD_FILENAMES=", 2, "-b pocl" .. TWICE),
    "driver",
    "cannot run on pocl"
  )
end)

t.test("an OpenCL device is chosen by platform, number or name", function()
  local device = run(1, on("pocl") .. TWICE).device
  t.contains(device, "Portable Computing Language")
  t.equal(device, run(1, "-b opencl --device 0" .. TWICE).device)
  t.equal(device, run(1, "-b oneapi --device portable" .. TWICE).device)
  t.contains(
    t.diagnostic(run(2, "-b oneapi" .. TWICE), "driver", "of the platform `Intel*`").detail,
    "device 0: " .. device
  )
end)

t.test("the CUDA driver is called as its reference says", function()
  local include = t.need_cuda("include/cuda.h"):match("^(.*)/")
  t.exits(
    0,
    t.sh({ t.need("clang-22"), "-shared", "-fPIC", "-I" .. include, common.folder .. "mock_cuda.c", "-olibcuda.so.1" })
  )
  local function mocked(code, flags, failure)
    return run_with("LD_LIBRARY_PATH=. MOCK_FAIL=" .. (failure or ""), code, "-b cuda " .. flags)
  end
  for _, protocol in ipairs({ "site", "record" }) do
    local report = mocked(1, "--repeat 2 --group-size 2 --protocol " .. protocol .. TWICE)
    local thrown = report.exception
    t.equal({ "DomainError", "a negative number", 2, 12 }, { thrown.type, thrown.reason, thrown.thread, thrown.line })
    t.equal(
      { "Mock Alpha", { 2, 4, 0, 8 }, t.null },
      { report.device, report.buffers[2], report.launches[2].exception }
    )
    t.lacks(t.read("loaded.ptx"), ".const")
    t.exits(0, t.sh({ t.need("ptxas"), "-arch=sm_90", "loaded.ptx", "-o", "loaded.cubin" }))
  end
  local report = mocked(0, "--device beta --group-size 2 --each twice --threads 3 --arg i32[3]=1 --arg i32[3]")
  t.equal({ "Mock Beta", { 2, 2, 2 } }, { report.device, report.buffers[2] })
  t.contains(t.read("loaded.ptx"), ".target sm_75")
  report = mocked(1, "--device beta --cpu sm_70 --mailbox argument --repeat 2 --group-size 3" .. TWICE)
  t.equal({ 2, t.null }, { report.exception.thread, report.launches[2].exception })
  t.contains(t.read("loaded.ptx"), ".target sm_70")
  t.contains(t.diagnostic(mocked(2, "--device 2" .. TWICE), "driver", "no such device").detail, "device 1: Mock Beta")
  t.diagnostic(mocked(2, TWICE, "cuInit:100"), "driver", "CUDA_ERROR_NO_DEVICE")
  t.diagnostic(mocked(1, TWICE, "cuMemAlloc_v2:2"), "driver", "CUDA_ERROR_OUT_OF_MEMORY")
  t.diagnostic(mocked(1, TWICE, "cuLaunchKernel:701"), "driver", "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES")
  t.contains(t.diagnostic(mocked(1, TWICE, "cuModuleLoadDataEx:218"), "driver", "INVALID_PTX").detail, "dislikes it")
  t.diagnostic(mocked(1, TWICE, "cuModuleLoadDataEx:crash"), "driver", "crashed with SIGSEGV before `twice` ran")
  t.diagnostic(mocked(1, "--each twice --threads 4 --arg i32[4] --arg i32[0]"), "crash", "CUDA_ERROR_ILLEGAL_ADDRESS")
end)
