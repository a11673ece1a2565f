-- Tries one random program: makes it from its seed, runs it natively, and compares each way of running it with that.
local t = require("harness")
local csmith, kernel = require("random.csmith"), require("random.kernel")

local trial = {}
local here = t.root .. "/tests/random"
local SIMULATED = { "host", "cuda+", "amdgpu+", "metal+", "opencl+" }
-- A driver takes many times as long as a simulation to compile a kernel, and PoCL the longest.
local COSTLY = { "pocl", "intel", "intel", "spv", "spv", "spv", "ptx", "ptx", "hsaco", "hsaco" }
trial.WAYS = { "host", "cuda+", "amdgpu+", "metal+", "opencl+", "pocl", "intel", "ptx", "hsaco", "spv" }

-- The folder for what all programs share: the native runner and the precompiled headers.
trial.shared = nil

-- Builds a shared file once. Several processes may do so at once, and each moves a whole file into place.
local function shared(name, command)
  local path = trial.shared .. "/" .. name
  if not io.open(path) then
    t.exits(0, t.sh(("%s -o %s.$$ && mv %s.$$ %s"):format(command, t.quote(path), t.quote(path), t.quote(path))))
  end
  return t.quote(path)
end

local function compile(program, flags, output)
  local clang = "clang-22 -Wno-everything -Werror=return-type -ffp-contract=off -fno-math-errno " .. flags
  if program.file == "csmith.c" then -- it reads one member of a union through a pointer to another
    clang = clang .. " -I/usr/include/csmith -fno-strict-aliasing"
  else
    clang = clang .. " -I" .. t.quote(here)
  end
  if program.file == "kernel.cpp" then -- the standard headers take five times as long as the rest
    clang = clang .. " -std=c++17"
    local command = ("%s -fpch-instantiate-templates -x c++-header %s/prelude.h"):format(clang, t.quote(here))
    clang = clang .. " -include-pch " .. shared(flags:gsub("%W", "") .. ".pch", command)
  end
  return t.sh(("%s -c %s %s"):format(clang, program.file, output))
end

-- Gives the buffers and each thread's exception, or nil if the program does not end well.
local function run_native(program, group_size)
  local runner = shared("native", ("clang++-22 -std=c++20 -rdynamic %s/native.cpp"):format(t.quote(here)))
  local result =
    t.sh(("%s ./native.so %d %d %s"):format(runner, program.threads, group_size, table.concat(program.arrays, " ")))
  return result.code == 0 and t.decode(result.out:match("[^\n]*\n$")) or nil
end

-- Notes what the program does natively when it is compiled with these flags. Gives false and why if it cannot.
local function take_reference(program, flags)
  local result = compile(program, flags, "-o native.o")
  if result.code ~= 0 then
    return false, result.err
  end
  -- The linker alone is ten times as fast as clang calling it. The library is never unloaded, so it needs no handle.
  t.exits(0, t.sh("ld -shared --eh-frame-hdr --defsym=__dso_handle=0 native.o -o native.so"))
  -- On `host` each thread is a group of its own.
  program.native = run_native(program, program.group_size)
  program.native_alone = program.native
  if program.native and program.source:find("group_barrier") then
    program.native_alone = run_native(program, 1)
  end
  return program.native_alone ~= nil, "the native run does not end well"
end

-- Writes the program, compiles it for Foible, and runs it natively. Gives false and why if it cannot.
function trial.prepare(program)
  t.write(program.file, program.source)
  -- Our own generator must make no undefined behaviour, and the sanitizer holds it to that.
  local checks = program.file == "csmith.c" and ""
    or " -fsanitize=undefined -fno-sanitize=vptr,function -fsanitize-trap=all"
  local ready, why = take_reference(program, "-O0 -fPIC" .. checks)
  if ready then
    t.exits(0, compile(program, program.flags, "-emit-llvm -o module.bc"))
  end
  return ready, why
end

-- The program of a seed, prepared in the current folder. One in four is Csmith's.
function trial.program(seed)
  t.need("clang-22")
  math.randomseed(seed)
  local from_csmith = seed % 4 == 0
  local flags = ("-O%d%s"):format(math.random(0, 3), math.random(4) == 1 and " -g" or "")
  local first = math.random(#SIMULATED)
  local ways = { SIMULATED[first], SIMULATED[(first + math.random(0, #SIMULATED - 2)) % #SIMULATED + 1] }
  ways[3] = COSTLY[math.random(#COSTLY)]
  for _ = 1, 50 do -- about one of Csmith's programs in ten never ends
    local program = (from_csmith and csmith.random or kernel)()
    program.seed, program.flags, program.ways = seed, flags, ways
    local ready, why = trial.prepare(program)
    if ready then
      return program
    end
    assert(from_csmith, ("the generator is at fault in program %d: %s"):format(seed, why))
  end
  error("none of Csmith's programs runs natively")
end

-- These say that the program has something which the back end cannot do. Any other error is a fault of Foible's.
local REFUSALS = { unsupported = true, unresolved = true, barrier = true }

local function failure(result)
  if not result.out:find("^{") then
    return "crash", ("exit status %d: %s"):format(result.code, result.err)
  end
  local refusal, warned
  for _, diagnostic in ipairs(t.decode(result.out).diagnostics) do
    warned = warned or diagnostic.message:find("is recursive, which a driver")
    if diagnostic.severity == "error" then
      local said = diagnostic.code .. ": " .. diagnostic.message
      if warned and diagnostic.code == "driver" then
        return "refused", "after a warning of recursion, " .. said
      elseif not REFUSALS[diagnostic.code] then
        return diagnostic.code == "driver" and "invalid" or "crash", said
      end
      refusal = refusal or said
    end
  end
  return refusal and "refused", refusal
end

local function difference(native, report)
  for which, buffer in ipairs(native.buffers) do
    for index, value in ipairs(buffer) do
      local got = report.buffers[which][index]
      if got ~= value then
        return ("element %d of array %d is %s, not %d"):format(index - 1, which, got, value)
      end
    end
  end
  local exception = report.exception
  if exception == t.null then
    return table.concat(native.thrown) ~= "" and "a throw is lost" or nil
  end
  local thrown = native.thrown[exception.thread + 1] or ""
  if thrown ~= exception.type then
    return ("thread %d throws %s, not %s"):format(
      exception.thread,
      exception.type,
      thrown == "" and "nothing" or thrown
    )
  end
end

local function run(program, way)
  local words = { "run", "module.bc", "--each", "k", "--threads", program.threads, "-j", 1, "--timeout", 60, "--json" }
  local function add(flag, value)
    table.move({ flag, value }, 1, 2, #words + 1, words)
  end
  add("--group-size", way == "host" and 1 or program.group_size)
  for _, array in ipairs(program.arrays) do
    add("--arg", array)
  end
  local result = t.foible_on(way, table.unpack(words))
  local outcome, why = failure(result)
  if outcome then
    return outcome, why, result.command
  end
  local function compare(reference)
    return difference(way == "host" and reference.native_alone or reference.native, t.decode(result.out))
  end
  why = compare(program)
  -- clang itself may drop a store through a `restrict` pointer before an `exit`, and then the module lacks it.
  local optimised = setmetatable({}, { __index = program })
  if why and take_reference(optimised, program.flags .. " -fPIC") and not compare(optimised) then
    why = nil
  end
  return why and "wrong" or "same", why, result.command
end

-- For each format: the back end that writes it, the tool that judges it, and the rest of that tool's command.
local OUTPUTS = {
  ptx = { "cuda", "ptxas", "-O0 -arch=sm_90 out.ptx -o out.cubin" },
  spv = { "opencl", "spirv-val", "out.spv" },
  hsaco = {
    "amdgpu",
    "llvm-objdump-22",
    "-d -t out.hsaco >out.s && grep -q s_endpgm out.s && ! grep -E 'UND|unknown' out.s",
  },
}

local function write_output(format)
  local backend, tool, rest = table.unpack(OUTPUTS[format])
  local result = t.foible("apply", "module.bc", "--each", "k", "-b", backend, "-o", "out." .. format, "--json")
  local outcome, why = failure(result)
  if outcome then
    return outcome, why, result.command
  end
  local judged = t.sh(t.quote(t.need(tool)) .. " " .. rest)
  return judged.code == 0 and "valid" or "invalid", judged.err .. judged.out, result.command .. " && " .. judged.command
end

-- Gives "same", "valid", "refused", "wrong", "invalid" or "crash"; then why; then the command that showed it.
function trial.outcome(program, way)
  if OUTPUTS[way] then
    return write_output(way)
  end
  return run(program, way)
end

-- Those of the ways that suit the program: Metal has no `double`, and no global variables.
function trial.suitable(program, ways)
  local suitable = {}
  for _, way in ipairs(ways) do
    if way ~= "metal+" or not (program.needs_double or program.needs_variables) then
      suitable[#suitable + 1] = way
    end
  end
  return suitable
end

trial.FAULTS = { wrong = true, invalid = true, crash = true }
return trial
