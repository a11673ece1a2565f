-- What the tests of the command share. Each test gets an empty folder of its own, and commands run in it.
local json = require("dkjson")

local t = { null = json.null }
local tests = {}
local SKIP = {}

function t.quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

local function first_line(command)
  local pipe <close> = assert(io.popen(command))
  return pipe:read("l")
end

t.root = first_line("pwd")
t.command = os.getenv("FOIBLE") or t.root .. "/build/foible"
t.sanitized = (os.getenv("FOIBLE_SANITIZE") or "") ~= ""
-- `./dev thorough` sets this. Without it the longest tests take a sample, to keep CI in time.
t.thorough = os.getenv("FOIBLE_THOROUGH") ~= nil
-- `./dev gpu` sets this. What is simulated for `cuda` then runs on the device.
t.has_gpu = os.getenv("FOIBLE_GPU") ~= nil

function t.path(name)
  return name:sub(1, 1) == "/" and name or t.dir .. "/" .. name
end

-- Gives nil if there is no such file.
function t.read(name)
  local file <close> = io.open(t.path(name), "rb")
  return file and file:read("a")
end

function t.write(name, content)
  os.execute("mkdir -p " .. t.quote(t.path(name):match("^(.*)/")))
  local file <close> = assert(io.open(t.path(name), "wb"))
  file:write(content)
  return name
end

-- The absolute paths that a shell pattern matches, from the root of the checkout.
function t.glob(pattern)
  local paths = {}
  local pipe <close> = assert(io.popen("ls -d " .. t.quote(t.root) .. "/" .. pattern))
  for path in pipe:lines() do
    paths[#paths + 1] = path
  end
  assert(#paths > 0, "nothing matches " .. pattern)
  return paths
end

-- Runs a shell line, or a list of words. Gives {code, out, err}; a signal reads as 128 + its number.
function t.sh(command)
  if type(command) == "table" then
    local words = {}
    for i, word in ipairs(command) do
      words[i] = t.quote(word)
    end
    command = table.concat(words, " ")
  end
  local line = "cd %s && export XDG_CACHE_HOME=%s && { %s\n} </dev/null >%s 2>%s"
  local out, err = t.dir .. ".out", t.dir .. ".err"
  local _, how, code = os.execute(line:format(t.quote(t.dir), t.quote(t.dir .. ".cache"), command, out, err))
  return { command = command, code = how == "signal" and 128 + code or code, out = t.read(out), err = t.read(err) }
end

function t.foible(...)
  return t.sh({ t.command, ... })
end

function t.decode(text)
  local value, stop, problem = json.decode(text, 1, json.null)
  assert(value and not text:find("%S", stop), (problem or "text after the JSON") .. "\n" .. text)
  return value
end

-- Runs the command with --json. Gives the report, and the result as t.sh gives it.
function t.json(...)
  local words = { t.command, ... }
  words[#words + 1] = "--json"
  local result = t.sh(words)
  assert(result.out ~= "", "no report from " .. result.command .. "\n" .. result.err)
  return t.decode(result.out), result
end

function t.exits(code, result)
  if result.code ~= code then
    error(("%s\nexited with %d, not %d\n%s%s"):format(result.command, result.code, code, result.out, result.err), 2)
  end
  return result
end

local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if not same(value, b[key]) then
      return false
    end
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  return true
end

function t.equal(expected, actual, what)
  if not same(expected, actual) then
    error(("%s: expected %s, got %s"):format(what or "value", json.encode(expected), json.encode(actual)), 2)
  end
end

function t.contains(text, part)
  if not text:find(part, 1, true) then
    error(("%q is not in:\n%s"):format(part, text), 2)
  end
end

function t.lacks(text, part)
  if text:find(part, 1, true) then
    error(("%q is in:\n%s"):format(part, text), 2)
  end
end

-- The report's first diagnostic of this code whose message has `part`.
function t.diagnostic(report, code, part)
  for _, diagnostic in ipairs(report.diagnostics) do
    if diagnostic.code == code and diagnostic.message:find(part or "", 1, true) then
      return diagnostic
    end
  end
  error(("no %s diagnostic with %q in %s"):format(code, part or "", json.encode(report.diagnostics)), 2)
end

-- Skips the test, loudly. In CI nothing may be skipped.
function t.skip(reason)
  if os.getenv("CI") then
    error("cannot skip in CI: " .. reason, 2)
  end
  error({ [SKIP] = reason })
end

-- Gives the path of a program that a user may lack, or skips the test.
function t.need(program)
  if program == "julia" then -- what it precompiles for an audit takes a minute, so all tests share that
    local shared, cache = t.quote(t.command .. "-julia-cache"), t.quote(t.dir .. ".cache/foible")
    os.execute(("mkdir -p %s %s && ln -sfn %s %s/julia"):format(shared, cache, shared, cache))
  end
  return first_line("command -v " .. t.quote(program)) or t.skip(program .. " is not installed")
end

-- Gives the path of a file of the CUDA toolkit, by any of its names, or skips the test. `ptxas` may be a link or a
-- wrapper outside it.
function t.need_cuda(name, ...)
  local beside = (first_line('readlink -f "$(command -v ptxas)"') or ""):gsub("/bin/ptxas$", "")
  for _, root in ipairs({ os.getenv("CUDA_HOME") or "", beside, "/usr/local/cuda", "/usr/lib/cuda", "/usr" }) do
    for _, folder in ipairs({ "/", "/targets/x86_64-linux/" }) do
      if root ~= "" and t.read(root .. folder .. name) then
        return root .. folder .. name
      end
    end
  end
  return ... and t.need_cuda(...) or t.skip("the CUDA toolkit's " .. name .. " was not found: set CUDA_HOME")
end

-- The text of a kernel with the constant arguments of its calls made unknown to an optimiser, which would fold them.
function t.hide_constants(kernel)
  local count = 0
  local function hide(result, callee, arguments)
    local lines = {}
    arguments = arguments:gsub("(%w+) (%-?%w+)", function(type, value)
      count = count + 1
      local through = "%sN = alloca TYPE, addrspace(5)\nstore volatile TYPE VALUE, ptr addrspace(5) %sN\n"
        .. "%hN = load volatile TYPE, ptr addrspace(5) %sN\n"
      lines[#lines + 1] = through:gsub("%u+", { N = count, TYPE = type, VALUE = value })
      return type .. " %h" .. count
    end)
    return table.concat(lines) .. result .. callee .. arguments
  end
  return (kernel:gsub("(%%r%d+ = call )([^(\n]+)(%b())", hide))
end

-- The flags that link OCML for gfx90a, with its safest options; or skips the test.
function t.ocml()
  local folder = (os.getenv("ROCM_BITCODE") or t.root .. "/.tools/rocm/lib/amdgcn/bitcode") .. "/"
  if not t.read(folder .. "ocml.bc") then
    t.skip("AMD's device libraries were not found: set ROCM_BITCODE to the folder of ocml.bc")
  end
  local flags = {}
  local options = "isa_version_90a correctly_rounded_sqrt_on finite_only_off unsafe_math_off"
  for name in ("ocml " .. options:gsub("%S+", "oclc_%0")):gmatch("%S+") do
    table.move({ "--link", folder .. name .. ".bc" }, 1, 2, #flags + 1, flags)
  end
  return flags
end

-- What a command needs in its environment to find one of the two OpenCL drivers, or skips the test.
local function driver(name)
  if name == "pocl" then
    local vendors = os.getenv("OCL_ICD_VENDORS") or t.skip("OCL_ICD_VENDORS does not point at PoCL 7")
    return { "OCL_ICD_VENDORS=" .. vendors }
  end
  local prefix = os.getenv("INTEL_OPENCL") or t.root .. "/.tools/intel"
  if not t.read(prefix .. "/etc/OpenCL/vendors/intel-ocl-cpu.icd") then
    t.skip("Intel's OpenCL runtime was not found: set INTEL_OPENCL to where conda installed it")
  end
  -- It needs the libstdc++ that comes with it, and the command would load the system's first.
  return { "OCL_ICD_VENDORS=" .. prefix .. "/etc/OpenCL/vendors", "LD_LIBRARY_PATH=" .. prefix .. "/lib" }
end

local FOR_NVIDIA = { cuda = true, spare = true } -- tests/cli/crowd defines the second

-- The environment and the flags of a way to run a kernel: a back end, which `+` marks as simulated, or "intel".
function t.way(way)
  local backend, simulated = way:match("^(.-)(%+?)$")
  simulated = not (t.has_gpu and FOR_NVIDIA[backend]) and simulated
  return {
    env = (way == "pocl" or way == "intel") and driver(way) or {},
    flags = { "-b", way == "intel" and "opencl" or backend, simulated == "+" and "--simulate" or nil },
  }
end

-- As t.foible, in one of those ways.
function t.foible_on(way, ...)
  local words, setting = { "env" }, t.way(way)
  for _, part in ipairs({ setting.env, { t.command, ... }, setting.flags }) do
    table.move(part, 1, #part, #words + 1, words)
  end
  return t.sh(words)
end

-- As t.json, for `foible run` in one of those ways.
function t.run_on(way, ...)
  local result = t.foible_on(way, "run", "--json", ...)
  assert(result.out ~= "", "no report from " .. result.command .. "\n" .. result.err)
  return t.decode(result.out), result
end

function t.test(name, body)
  tests[#tests + 1] = { name = name, body = body }
end

function t.run_all(pattern)
  local scratch = first_line("mktemp -d")
  local passed, failed, skipped = 0, 0, 0
  for index, test in ipairs(tests) do
    if test.name:find(pattern or "") then
      t.dir = scratch .. "/" .. index
      os.execute("mkdir " .. t.quote(t.dir))
      local ok, problem = xpcall(test.body, debug.traceback)
      if ok then
        passed = passed + 1
      elseif type(problem) == "table" and problem[SKIP] then
        skipped = skipped + 1
        print("SKIP " .. test.name .. ": " .. problem[SKIP])
      else
        failed = failed + 1
        print("FAIL " .. test.name .. "\n" .. tostring(problem) .. "\n")
      end
    end
  end
  os.execute("rm -rf " .. t.quote(scratch))
  print(("%d passed, %d failed"):format(passed, failed))
  if skipped > 0 and failed == 0 then
    print(skipped .. " SKIPPED, and nothing failed")
  end
  return failed == 0 and passed + skipped > 0
end

return t
