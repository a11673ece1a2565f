-- The exported quirks.jl in the real packages: CUDA.jl compiles kernels with it, and KernelAbstractions.jl runs them.
--
--   JULIA_PACKAGES=PROJECT ./dev packages [PATTERN]
--
-- PROJECT is a Julia project in which CUDACore and KernelAbstractions 0.10 load. No GPU is needed. The exported file
-- goes into a copy of each package, and whatever Julia precompiles goes into a depot that is removed afterwards.
local t = require("harness")

local HERE = t.root .. "/tests/packages/"

-- The one exception: a comparison with a rational at run time. CUDA.jl rounds the rational to a float, and so holds
-- `0.1 <= 1//10`, which is false; the exported comparison is exact. And it leaves `Bool` of a float to Base, which
-- records no type or reason.
local function does_less_by_hand(name)
  return name == "conversion_bool" or name:find("^compare_with_rational") and not name:find("constant")
end

local function project()
  local path = os.getenv("JULIA_PACKAGES") or ""
  if path == "" then
    t.skip("set JULIA_PACKAGES to a Julia project in which CUDACore and KernelAbstractions 0.10 load")
  end
  return path:sub(1, 1) == "/" and path or t.root .. "/" .. path
end

-- Runs one of this folder's scripts in a project, and gives its output. The packages' own code is not optimised, which
-- saves minutes; GPUCompiler optimises the kernels regardless.
local function julia(folder, script, ...)
  local program = t.need(os.getenv("JULIA") or "julia")
  local depots = os.getenv("JULIA_DEPOT_PATH") or os.getenv("HOME") .. "/.julia:"
  depots = "JULIA_DEPOT_PATH=" .. t.path("depot") .. ":" .. depots
  local words = { "env", depots, program, "--startup-file=no", "-O0", "--project=" .. folder, HERE .. script, ... }
  return t.exits(0, t.sh(words)).out
end

-- Makes the project `exported`, in which a copy of a package has the exported file as `quirks`. Gives the copy's path.
local function copy_with_export(package, quirks, backend)
  local copy = t.path("exported/" .. package)
  julia(project(), "copy.jl", package, t.path("exported"))
  t.exits(0, t.sh({ "chmod", "-R", "u+w", copy }))
  t.exits(0, t.sh({ "rm", copy .. "/" .. quirks })) -- fails if the package has moved the file
  t.exits(0, t.foible("export", "--to", "julia", "-b", backend, "-o", copy .. "/" .. quirks))
  return copy
end

-- All the instructions of a module: those of its kernel, of what that calls, and of the paths that throw.
local function count_instructions(ptx)
  local count = 0
  for line in ptx:gsub("%s*//[^\n]*", ""):gmatch("[^\n]+") do
    if line:find("^%s+[@%l]") then -- not a directive, a label or a brace
      count = count + select(2, line:gsub(";", ""))
    end
  end
  assert(count > 0, "no instructions in\n" .. ptx)
  return count
end

-- The number of a kernel's instructions; or nil, and why it does not compile. Only ptxas notices a call of a routine
-- that the device lacks.
local function measure(folder, name)
  local ptx = folder .. "/" .. name .. ".ptx"
  if not t.read(ptx) then
    return nil, t.read(folder .. "/" .. name .. ".error")
  end
  local assembled = t.sh({ "ptxas", "-O0", "-arch=sm_75", "-o", "kernel.cubin", ptx })
  if assembled.code ~= 0 then
    return nil, assembled.err
  end
  return count_instructions(t.read(ptx))
end

t.test("CUDA.jl compiles each kernel with the exported file, to no more instructions", function()
  t.need("ptxas")
  local copy = copy_with_export("CUDACore", "src/device/quirks.jl", "cuda")
  local by_hand = julia(project(), "cuda.jl", "by_hand")
  t.contains(julia("exported", "cuda.jl", "generated"), "loaded " .. copy)

  local faults = {}
  print(by_hand:match("versions ([^\n]*)"))
  print(("%-36s %9s %9s"):format("PTX instructions", "hand-kept", "exported"))
  for name in by_hand:gmatch("kernel (%S+)") do
    local before = measure("by_hand", name)
    local after, problem = measure("generated", name)
    local remark = ""
    if before and not after then
      faults[#faults + 1] = name .. " does not compile: " .. problem
    elseif before and after > before and does_less_by_hand(name) then
      remark = "  allowed: the hand-kept one does less"
    elseif before and after > before then
      faults[#faults + 1] = ("%s grows from %d instructions to %d"):format(name, before, after)
    end
    print(("%-36s %9s %9s%s"):format(name, before or "fails", after or "fails", remark))
  end
  assert(measure("by_hand", "bounds_vector")) -- or a broken toolchain would pass, with nothing to compare
  assert(#faults == 0, table.concat(faults, "\n"))
end)

-- What each throwing kernel of pocl.jl reports.
local REPORTS = {
  bounds = "BoundsError: index outside the array",
  conversion = "InexactError: the value does not fit its new type",
  truth = "InexactError: only 0 and 1 are truth values",
  checked_add = "OverflowError: checked arithmetic overflows",
  checked_abs = "OverflowError: abs overflows",
  gcd = "OverflowError: the greatest common divisor overflows",
  power = "DomainError: an integer cannot be raised to a negative power",
  exponent = "DomainError: zero, infinity and NaN have no exponent",
  rational = "ArgumentError: a rational cannot be 0//0",
}

t.test("KernelAbstractions.jl runs kernels on PoCL with the exported file, and reports their exceptions", function()
  local copy = copy_with_export("KernelAbstractions", "src/pocl/device/quirks.jl", "pocl")
  local out = julia("exported", "pocl.jl")
  t.contains(out, "loaded " .. copy)
  print(out:match("versions ([^\n]*)"))

  local faults, reported = {}, {}
  for kind, name, text in out:gmatch("<(%a+) (%S+)>\n(.-)</>") do
    print(("%-8s %-22s %s"):format(kind, name, text:match("[^\n]*")))
    if kind == "throws" then
      reported[name] = text
    elseif text ~= "right\n" then
      faults[#faults + 1] = name .. ": " .. text
    end
  end
  for name, report in pairs(REPORTS) do
    if not (reported[name] or ""):find("ERROR: " .. report .. ".\n", 1, true) then
      faults[#faults + 1] = ("%s does not report %q:\n%s"):format(name, report, reported[name])
    end
  end
  assert(#faults == 0, table.concat(faults, "\n"))
end)

os.exit(t.run_all(arg[1]))
