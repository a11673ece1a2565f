-- Real front ends' kernels go through `apply` to every back end, and on the host do what the originals do.
local common = require("cli.run.common")
local t = require("harness")

local CASES = t.root .. "/tests/cases/kernels/"
local INPUTS = "-9 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 13 14 17 21 27 33 40 64 255 299 2313 1234567 2147483647 -2147483648"

local TARGETS = {
  { "cuda", "out.ptx", "ptxas -arch sm_90 out.ptx -o /dev/null" },
  { "amdgpu", "out.hsaco", 'test -z "$(llvm-nm-22 --undefined-only out.hsaco)"' },
  { "opencl", "out.spv", "spirv-val out.spv" },
  { "metal", "out.ll", "llvm-as-22 out.ll -o /dev/null && grep -q air.kernel out.ll" },
}

local function each(names)
  return " --each " .. table.concat(names, " --each ")
end

local function apply(module, flags)
  return t.sh(("%s apply %s %s"):format(t.quote(t.command), module, flags))
end

local function sites(output)
  return t.decode(t.read(output .. ".manifest.json")).sites
end

-- Kernels named host_* need recursion, and generic_* an array of pointers into several spaces.
local function compile_everywhere(module, names)
  t.need("ptxas")
  for _, target in ipairs(TARGETS) do
    local backend, output, validate = table.unpack(target)
    local taken = {}
    for _, name in ipairs(names) do
      if not name:find("^host_") and not (backend == "metal" and name:find("^generic_")) then
        taken[#taken + 1] = name
      end
    end
    t.exits(0, apply(module, ("-b %s -o %s %s"):format(backend, output, each(taken))))
    t.exits(0, t.sh(validate))
  end
end

local function drive(names, objects)
  local list = "-DKERNELS=X(" .. table.concat(names, ") X(") .. ")"
  t.exits(0, t.sh(("clang-22 -w %s %s/tests/cli/apply/driver.c %s -lm"):format(t.quote(list), t.root, objects)))
  return t.exits(0, t.sh("./a.out " .. INPUTS)).out
end

-- What the applied kernels give, with the type of each throw. The object is optimised, so no check was lost to -O2.
local function run_applied(module, names)
  t.exits(0, apply(module, "-b host -o out.o" .. each(names)))
  local known = sites("out.o")
  return (
    drive(names, "-DAPPLIED out.o"):gsub("throws (%d+)", function(site)
      return "throws " .. known[tonumber(site)].type
    end)
  )
end

local function test_language(source, original, variants, expected_sites)
  t.test(source .. " compiles everywhere, and runs on the host as the original does", function()
    t.need(original:match("^%S+"))
    local names = {}
    for name in t.read(CASES .. source):gmatch("\n[Kk][%a!]+%(([%w_]+)") do
      names[#names + 1] = name
    end
    t.exits(0, t.sh(original:format(CASES .. source) .. " -o original.a"))
    local expected = drive(names, "original.a -lstdc++ -Wl,--gc-sections,--defsym=rust_eh_personality=0")
    t.contains(expected, "throws")
    for i = t.sanitized and #variants or 1, #variants do
      t.exits(0, t.sh(variants[i]:format(CASES .. source) .. " -o module.ll"))
      t.equal(expected, (run_applied("module.ll", names):gsub("throws [^\n]*", "throws")), variants[i])
      local found = {}
      for _, site in ipairs(sites("out.o")) do
        found[#found + 1] = ("%s: %s at %s\n"):format(site.type, site.reason, tostring(site.file):match("[^/]*$"))
      end
      for _, site in ipairs(expected_sites) do
        t.contains(table.concat(found), site)
      end
      compile_everywhere("module.ll", names)
    end
  end)
end

test_language(
  "more.c",
  "clang-22 -O1 -c %s",
  { "clang-22 -O0 -g -S -emit-llvm %s", "clang-22 -O2 -g -S -emit-llvm %s" },
  { "AssertionError: depth < 20 at more.c", "Abort: a trap was reached at more.c", "Abort: {} is over 30 at more.c" }
)

local cxx = "clang-22 -std=c++20 -D_GLIBCXX_ASSERTIONS %s "
test_language("more.cpp", cxx .. "-O1 -c", { cxx .. "-O0 -g -S -emit-llvm", cxx .. "-O2 -g -S -emit-llvm" }, {
  "std::invalid_argument: minus one at more.cpp",
  "\nint: ",
  "\nOdd: ",
  "std::out_of_range: value ",
  "std::bad_variant_access: ",
  "std::invalid_argument: is one at more.cpp",
  "std::invalid_argument: is two at more.cpp",
  "\nstd::underflow_error: ",
  "\nstd::overflow_error: ",
  "Quiet: told by what at more.cpp",
  "std::out_of_range: array::at: __n (which is {}) >= _Nm (which is 2) at more.cpp",
})

local rust = "rustc --edition 2021 -C overflow-checks=on %s "
test_language("more.rs", rust .. "-O -C panic=abort --cfg standalone --crate-type staticlib", {
  rust .. "-g --crate-type lib --emit llvm-ir",
  rust .. "-O -C panic=abort --crate-type lib --emit llvm-ir",
}, {
  "DivideError: attempt to divide by zero at more.rs",
  "Panic: a multiple of five at more.rs",
  "Panic: at least two at more.rs",
})

t.test("Julia's kernels, optimised and not, throw the types that Julia throws", function()
  t.exits(0, t.sh(("%s --startup-file=no %smore.jl . %s"):format(t.need("julia"), CASES, INPUTS)))
  for _, name in ipairs({ "inline_throws", "checked", "tuples", "rounding", "logarithm", "rationals" }) do
    for _, module in ipairs({ name .. "_true.ll", name .. "_false.ll" }) do
      t.equal(t.read(name .. ".txt"), run_applied(module, { name .. "_kernel" }), module)
    end
    if name ~= "logarithm" and name ~= "rationals" then -- the first needs a vendor's library
      compile_everywhere(name .. "_false.ll", { name .. "_kernel" })
    end
  end
end)

t.test("overlapping moves, tables of pointers and virtual calls run on PoCL and simulated Metal", function()
  for source, names in pairs({
    ["more.c"] = { "overlapping_moves", "string_table", "function_pointers", "pointer_of_three_spaces" },
    ["more.cpp"] = { "virtual_calls" },
  }) do
    local standard = source == "more.cpp" and "-std=c++20" or "-std=c17"
    t.exits(0, t.sh({ "clang-22", standard, "-O2", "-S", "-emit-llvm", CASES .. source, "-o", "module.ll" }))
    for _, name in ipairs(names) do
      local function run(backend)
        local line = "run module.ll --each %s --threads 4 --arg i32[]=1,2,4,13 --arg i32[4] %s"
        local report, result = common.json(line:format(name, common.on(backend)))
        t.exits(0, result)
        return report.buffers[2]
      end
      local expected = run("host")
      t.equal(expected, run("pocl"), name)
      t.equal(expected, run("metal"), name)
    end
  end
end)

t.test("--kernel takes structs, truth values and narrow integers", function()
  t.write(
    "k.c",
    [[
    typedef struct { int *p; long n; float a[6]; } S;
    void k(S s, _Bool f, short h, int *out, int n) {
      if (s.n <= h) __builtin_trap();
      __builtin_memset(out, 1, n);
      if (f) out[0] = s.p[h] + s.a[h & 3];
    }]]
  )
  t.exits(0, t.sh("clang-22 -O1 -S -emit-llvm k.c"))
  t.need("ptxas")
  for _, target in ipairs(TARGETS) do
    t.exits(0, apply("k.ll", ("-b %s -o %s --kernel k"):format(target[1], target[2])))
    t.exits(0, t.sh(target[3]))
  end
end)

t.test("the kernels of RUNS.tsv compile everywhere", function()
  t.need("rustc")
  t.need("julia")
  t.exits(0, t.sh({ "bash", CASES .. "emit", "." }))
  local by_module = {}
  for module, name in t.read(CASES .. "RUNS.tsv"):gmatch("\n([%w_]+)\t([%w_]+)") do
    by_module[module] = by_module[module] or {}
    table.insert(by_module[module], name)
  end
  for module, names in pairs(by_module) do
    compile_everywhere(module .. ".ll", names)
  end
end)
