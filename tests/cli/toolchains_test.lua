-- What other tools make of Foible's output: earlier LLVMs, libNVVM, SPIRV-Tools and Intel's compiler for its GPUs.
local common = require("cli.toolchains.common")
local operations = require("cli.toolchains.operations")
local t = require("harness")

local sh = common.sh
local VERSIONS = t.sanitized and { 14 } or { 14, 15, 16, 19 }

for _, backend in ipairs({ "host", "cuda", "amdgpu", "opencl" }) do
  local versions = { table.unpack(VERSIONS) }
  versions[#versions + 1] = backend == "cuda" and "nvvm" or nil
  for _, version in ipairs(versions) do
    t.test(("%s takes the library and the kernels for %s"):format(version, backend), function()
      for i, subject in ipairs(common.subjects()) do
        if not t.sanitized or i <= 2 then
          sh("FOIBLE %s -b %s --llvm %s -o out.ll %s", subject, backend, version, i % 2 == 0 and "--optimize" or "")
          common.compile(backend, version)
        end
      end
    end)
  end
end

t.test("each version has the data layout that its own generator has", function()
  for _, version in ipairs(VERSIONS) do
    for _, backend in ipairs({ "host", "cuda", "amdgpu" }) do
      local text = sh("FOIBLE lower --only checked_add -b %s --llvm %d -o -", backend, version).out
      t.write("bare.ll", text:match("target triple[^\n]*") .. "\ndefine void @f() {\nret void\n}\n")
      local own = sh("%s bare.ll -stop-after=finalize-isel -o -", t.need("llc-" .. version)).out
      t.equal(own:match("datalayout[^\n]*"), text:match("datalayout[^\n]*"), backend .. " " .. version)
    end
  end
end)

local C_TYPES = {
  i32 = "int32_t",
  u32 = "uint32_t",
  i64 = "int64_t",
  u64 = "uint64_t",
  f32 = "float",
  f64 = "double",
  u8 = "uint8_t",
  i8 = "int8_t",
}

-- A block of C that calls the kernel for each thread, and prints its last array or what it threw.
local function c_for(run, is_argument)
  local lines, types, names, last = {}, { "long" }, { "i" }, nil
  for arg in run.args:gmatch("%S+") do
    local name, type = "a" .. #names, C_TYPES[arg:match("^%w+")]
    local size, values =
      arg:match("%[(%d*)%]"), (arg:match("=(.*)") or "0"):gsub("%f[%d]%d+%f[,\0]", type == "uint64_t" and "%0u" or "%0")
    lines[#lines + 1] = (size and "%s %s[%s] = {%s};" or "%s %s%s = %s;"):format(type, name, size or "", values)
    types[#types + 1], names[#names + 1], last = type .. (size and " *" or ""), name, size and name or last
  end
  types[#types + 1], names[#names + 1] = is_argument and "void *" or nil, is_argument and "&mailbox" or nil
  return ([[{ %s void %s(%s); MAILBOX = 0; for (long i = 0; i < 4; i++) %s(%s);
    if (quirks_decode(&MAILBOX, NULL, &thrown)) printf("%%d %%s\n", (int)thrown.thread, thrown.type);
    else for (int i = 0; i < 4; i++) printf(i < 3 ? "%%.17g," : "%%.17g\n", (double)%s[i]); }]])
    :format(
      table.concat(lines, " "),
      run.kernel,
      table.concat(types, ", "),
      run.kernel,
      table.concat(names, ", "),
      last
    )
    :gsub("MAILBOX", is_argument and "mailbox" or "foible_exception")
end

t.test("the host's code that LLVM 14 compiles gives the listed answers, with either kind of mailbox", function()
  local subjects = common.subjects()
  for index = 2, #subjects do
    local is_argument, blocks, runs = index % 2 == 0, {}, {}
    sh("FOIBLE %s -b host --llvm 14 --mailbox %s -o out.ll", subjects[index], is_argument and "argument" or "global")
    sh("FOIBLE export --to c-header --manifest out.ll.manifest.json -o decode.h")
    common.compile("host", 14)
    for _, run in ipairs(common.runs) do
      if subjects[index]:find("/" .. run.module .. ".ll", 1, true) then
        runs[#runs + 1], blocks[#blocks + 1] = run, c_for(run, is_argument)
      end
    end
    local head = '#include "decode.h"\n#include <stdio.h>\nextern uint64_t foible_exception;\n'
    t.write(
      "main.c",
      head .. "int main(void) { uint64_t mailbox; quirks_exception thrown;\n" .. table.concat(blocks, "\n") .. "}"
    )
    local next_line = sh("clang-22 -w main.c out.o -lm && ./a.out").out:gmatch("[^\n]+")
    for _, run in ipairs(runs) do
      local line = next_line()
      if run.thread == "-" then
        t.equal(t.decode("[" .. run.last .. "]"), t.decode("[" .. line .. "]"), run.kernel)
      else
        assert(line:lower():find(run.thread .. " .*" .. (run.type == "any" and "." or run.type:lower())), line)
      end
    end
  end
end)

-- The results of operations.lua's kernel, as text.
local function results(lacks, way, ...)
  local text, arguments = operations.module(lacks)
  local words = { "run", t.write("k.ll", text), "--json", "--each", "k", "--threads", operations.threads, ... }
  table.move(arguments, 1, #arguments, #words + 1, words)
  local list = {}
  for number in
    t.exits(0, t.foible_on(way, table.unpack(words))).out:match('"buffers": %[%s*%b[],%s*(%b[])'):gmatch("[-%d]+")
  do
    list[#list + 1] = number
  end
  return list
end

for _, row in ipairs({
  { "host", 14, {} },
  { "cuda+", "nvvm", { libm = true } },
  { "amdgpu+", 14, { libm = true } },
  { "metal+", 14, { libm = true, double = true, i128 = true } },
}) do
  local way, version, lacks = table.unpack(row)
  t.test(("what is spelled out for %s on %s keeps its meaning"):format(version, way), function()
    local expected, actual = results(lacks, "host"), results(lacks, way, "--llvm", version)
    t.equal(2 * #operations.names * operations.threads, #actual)
    local wrong = {}
    for i = 1, #expected do
      local name = operations.names[(i - 1) // 2 % #operations.names + 1]
      if expected[i] ~= actual[i] and not wrong[name] then
        wrong[name] = ("thread %d: %s, not %s"):format((i - 1) // 2 // #operations.names, actual[i], expected[i])
      end
    end
    t.equal({}, wrong)
    local backend = way:match("%a+")
    for _, reader in ipairs(version == "nvvm" and { "nvvm", table.unpack(VERSIONS) } or VERSIONS) do
      sh("FOIBLE apply k.ll --each k -b %s --llvm %s -o out.ll", backend, reader)
      common.compile(backend, reader)
    end
  end)
end

local WIDE = [[
#include <stdio.h>
struct Mixed { char tag; __int128 wide; int last; } kept[2] = {{1, 2, 3}, {4, 5, 6}};
int sum(struct Mixed *m, long i) { struct Mixed copy = m[i]; return copy.tag + copy.wide + copy.last + kept[1].last; }
]]

t.test("structs keep their layout where an i128 is aligned otherwise", function()
  t.write(
    "main.c",
    WIDE:gsub(
      " kept.-;\n.*",
      [[;
    int sum(struct Mixed *, long);
    int main(void) { struct Mixed m[2] = {{0}, {100, 2000, 30000}}; printf("%%d", sum(m, 1)); }]]
    )
  )
  for _, level in ipairs({ "-O0", "-O2" }) do
    sh(
      "clang-22 %s -S -emit-llvm %s && FOIBLE apply wide.ll -b host --llvm 14 -o out.ll",
      level,
      t.write("wide.c", WIDE)
    )
    common.compile("host", 14)
    t.equal("32106", sh("clang-22 main.c out.o && ./a.out").out)
  end
end)

t.test("a module of LLVM 14 is read by its own layout, with the constant expressions of its time", function()
  t.write(
    "old.ll",
    [[
    target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
    target triple = "x86_64-pc-linux-gnu"
    @two = constant [2 x i64] zeroinitializer
    define void @k(i64 %i, i64* %p) {
      %record = bitcast i64* %p to { i64, i128, i64 }*
      %last = getelementptr { i64, i128, i64 }, { i64, i128, i64 }* %record, i64 0, i32 2
      store i64 select (i1 icmp ult (i64 ptrtoint ([2 x i64]* @two to i64), i64 8), i64 5, i64 7), i64* %last
      ret void
    }]]
  )
  sh("%s old.ll", t.need("llvm-as-14"))
  for _, module in ipairs({ "old.ll", "old.bc" }) do
    for _, way in ipairs({ "host", "cuda+" }) do
      t.equal({ { 0, 0, 0, 7, 0 } }, t.run_on(way, module, "--each", "k", "--threads", 1, "--arg", "i64[5]").buffers)
    end
  end
  local report = t.decode(t.sh(("PATH= %s apply old.ll -b host -o out.o --json"):format(t.quote(t.command))).out)
  t.contains(t.diagnostic(report, "module", "no longer supported").help, "llvm-as-N")
end)

t.test("the kernels that Julia 1.10 emits give the listed answers", function()
  local julia = os.getenv("JULIA_LTS") or t.skip("JULIA_LTS does not name Julia 1.10")
  sh("%s --startup-file=no %s/tests/cases/kernels/kernels.jl .", julia, t.root)
  for _, run in ipairs(common.runs) do
    for _, way in ipairs(run.module:find("^julia") and { "host", "cuda+" } or {}) do
      common.expect(run, way, run.module .. ".ll")
    end
  end
end)

t.test("bitcode is that version's own, and the error names the tool that is missing", function()
  for _, version in ipairs(VERSIONS) do
    sh("FOIBLE lower --only checked_add -b cuda --llvm %d -o out.bc", version)
    t.contains(sh("%s --dump out.bc", t.need("llvm-bcanalyzer-" .. version)).out, "'LLVM" .. version .. ".")
  end
  local result =
    t.sh(("PATH= %s lower --only checked_add -b cuda --llvm 14 -o none.bc --no-cache"):format(t.quote(t.command)))
  t.contains(t.exits(2, result).err, "needs `llvm-as-14`, which is not installed")
  t.equal(nil, t.read("none.bc"))
end)

t.test("--llvm is refused where it has no meaning, and a back end can have a default", function()
  for flags, message in pairs({
    ["-b cuda --llvm 13 -o out.ll"] = "from 14 to 22, or `nvvm`, not `13`",
    ["-b cuda --llvm 14 -o out.ptx"] = "has no say in a .ptx",
    ["-b amdgpu --llvm nvvm -o out.ll"] = "libNVVM cannot compile for back end `amdgpu`",
  }) do
    t.contains(t.exits(2, t.sh(t.quote(t.command) .. " lower " .. flags)).err, message)
  end
  t.write("old.lua", 'require("foible").backend("old", { extends = "cuda", llvm = 15 })')
  local line = "FOIBLE lower old.lua --with-std --only checked_add -b old %s"
  t.contains(sh(line, "-o -").out, "i64 addrspace(1)*")
  t.contains(sh(line, "-o - --llvm 17").out, "ptr addrspace(1)")
  sh(line, "-o out.ptx")
end)

t.test("an intrinsic that a version lacks is an error until the back end has a substitute", function()
  t.write("k.ll", "define i32 @f(i32 %x) {\n%y = call i32 @llvm.clmul.i32(i32 %x, i32 3)\nret i32 %y\n}")
  local function applied(substitute)
    t.write(
      "s.lua",
      ([[local q = require("foible")
      q.backend("mine", { extends = "host", substitutes = { { before = 22, %s } } })]]):format(substitute)
    )
    return t.json("apply", "k.ll", "s.lua", "-b", "mine", "--llvm", 19, "-o", "out.ll")
  end
  t.diagnostic(applied(""), "unsupported", "`f` calls `llvm.clmul.i32`, which LLVM 19 lacks")
  t.diagnostic(applied('["llvm.clmul.*"] = q.intrinsic("llvm.clmul")'), "unsupported", "leads back to it")
  t.equal({}, applied('["llvm.clmul.*"] = function(x, y) return x ~ y + 41 end').diagnostics)
  t.contains(t.read("out.ll"), "xor i32")
end)

t.test("names and strings stay text, and structs by value and tables keep their types", function()
  t.write(
    "k.ll",
    [[
    %"a \22b" = type { ptr, [2 x i8] }
    @"t\0Ax" = internal constant %"a \22b" { ptr getelementptr (%"a \22b", ptr @"t\0Ax", i64 0, i32 1, i64 1), [2 x i8] c"\22%" }
    define internal i8 @"0 %s"(ptr byval(%"a \22b") %.1, i8 %.2) noinline "k\22"="%v\0A" {
      %1 = load ptr, ptr %.1
      %"%o" = load i8, ptr %1
      %2 = add i8 %"%o", %.2
      ret i8 %2
    }
    define void @k(i64 %i, ptr %p) {
      %x = load i8, ptr %p
      %y = call i8 @"0 %s"(ptr byval(%"a \22b") @"t\0Ax", i8 %x)
      store i8 %y, ptr %p
      ret void
    }]]
  )
  for _, version in ipairs(VERSIONS) do
    sh("FOIBLE apply k.ll --each k -b host --llvm %d -o out.ll", version)
    common.compile("host", version)
    t.write("main.c", "void k(long, char *); int main(void) { char c = 5; k(0, &c); return c != '%' + 5; }")
    sh("clang-22 main.c out.o && ./a.out")
  end
end)

t.test("an earlier generator for NVIDIA gets orderings as barriers, and libNVVM fuses nothing", function()
  t.write(
    "k.ll",
    [[
    target triple = "nvptx64-nvidia-cuda"
    define ptx_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %f, float %x) "nvvm.maxntid"="32,2" {
      %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") release
      call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
      %seen = load atomic i32, ptr addrspace(1) %p syncscope("block") acquire, align 4
      %vote = icmp eq i32 %seen, %old
      %all = call i1 @llvm.nvvm.barrier.cta.red.and.aligned.all(i32 0, i1 %vote)
      %y = uitofp i1 %all to float
      %product = fmul float %x, %x
      %sum = fadd float %product, %y
      store float %sum, ptr addrspace(1) %f
      ret void
    }]]
  )
  for _, version in ipairs({ "nvvm", table.unpack(VERSIONS) }) do
    sh("FOIBLE apply k.ll -b cuda --llvm %s -o out.ll", version)
    common.compile("cuda", version)
    local ptx = t.read("out.ptx")
    assert(
      ptx:find("%.maxntid 32, 2.*membar%.gl.*atom%.global%.add.*bar%.sync.*ld%.volatile.*membar%.cta.*bar%.red%.and"),
      ptx
    )
    t.lacks(ptx, "fma.")
  end
end)

for _, backend in ipairs({ "opencl", "oneapi", "pocl" }) do
  t.test("an OpenCL 2.2 driver can take the library and the kernels for " .. backend, function()
    for i, subject in ipairs(common.subjects()) do
      local protocol = ({ "site", "packed", "record", "mailbox", "print" })[i % 5 + 1]
      if not t.sanitized or i <= 2 then
        sh(
          "FOIBLE %s -b %s --protocol %s -o out.spv && spirv-val --target-env opencl2.2 out.spv",
          subject,
          backend,
          protocol
        )
      end
      -- Skylake has doubles, and Tiger Lake has none.
      local gpu = not t.sanitized and ({ opencl = "skl", oneapi = "tgllp" })[backend]
      if gpu then
        local options = subject == "lower" and "-create-library" or "-cl-std=CL2.0"
        sh("%s compile -q -spirv_input -file out.spv -device %s -options %s", t.need("ocloc"), gpu, options)
      end
    end
  end)
end

local function opencl(source, ...)
  sh("clang-22 -cl-std=CL2.0 -target spirv64 -O2 -S -emit-llvm %s", t.write("k.cl", source))
  return t.json("apply", "k.ll", "-o", "out.spv", ...)
end

t.test("SPIR-V has the lowest version that the module needs, and only what the back end promises", function()
  local function version(source)
    t.equal({}, opencl(source, "-b", "opencl").diagnostics)
    return sh("spirv-val out.spv && spirv-dis out.spv").out:match("Version: (%S+)")
  end
  t.equal("1.0", version("kernel void k(global int *p) { p[get_global_id(0)] *= 3; }"))
  t.equal("1.3", version("kernel void k(global int *p) { p[get_global_id(0)] = sub_group_elect(); }"))
  t.write(
    "plain.lua",
    [[require("foible").backend("plain", {
    extends = "opencl", capabilities = { "Addresses", "Kernel", "Linkage", "Int8", "Int64" } })]]
  )
  local report = opencl("kernel void k(global double *p) { *p *= 3; }", "plain.lua", "-b", "plain")
  t.diagnostic(report, "unsupported", "needs SPIR-V's capability `Float64`, which plain does not promise")
end)

local function amd_module(flag)
  return t.write(
    "k.ll",
    [[
    target triple = "amdgcn-amd-amdhsa"
    define void @k(i64 %i, ptr addrspace(1) %p) {
      %at = getelementptr i64, ptr addrspace(1) %p, i64 %i
      store i64 %i, ptr addrspace(1) %at
      ret void
    }
  ]]
      .. (flag and '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdhsa_code_object_version", i32 ' .. flag .. "}" or "")
  )
end

t.test("AMD's code object has the module's version or else 5, and ids are read by that version's layout", function()
  for flag, abi in pairs({ [400] = 2, [500] = 3, [600] = 4, [false] = 3 }) do
    sh(
      "FOIBLE apply %s --each k -b amdgpu -o out.hsaco && FOIBLE apply k.ll --each k -b amdgpu -o out.ll",
      amd_module(flag)
    )
    t.equal(abi, t.read("out.hsaco"):byte(9))
    t.equal(flag ~= 400, t.read("out.ll"):find("implicitarg.ptr()", 1, true) ~= nil)
  end
  sh("FOIBLE lower --only checked_add -b amdgpu -o out.hsaco")
  t.equal(3, t.read("out.hsaco"):byte(9))
  t.lacks(sh("FOIBLE apply %s --each k -b amdgpu --llvm 16 -o -", amd_module(600)).out, "implicitarg.ptr")
  t.contains(sh("FOIBLE apply k.ll --each k -b amdgpu --llvm 18 -o -").out, '"amdgpu_code_object_version", i32 500')
  sh("FOIBLE apply k.ll --each k -b amdgpu --optimize -o fifth.ll")
  t.diagnostic(
    t.json("apply", "fifth.ll", "-b", "amdgpu", "--llvm", 14, "-o", "out.ll"),
    "unsupported",
    "hidden arguments"
  )
  -- Made for version 4, and then simulated as it is.
  sh("FOIBLE apply %s --each k -b amdgpu --optimize -o fourth.ll", amd_module(400))
  local report =
    t.run_on("amdgpu+", "fourth.ll", "--kernel", "k", "--threads", "2,3", "--group-size", "1,1", "--arg", "i64[6]")
  t.equal({ { 0, 1, 2, 3, 4, 5 } }, report.buffers)
end)

t.test("a group's barrier on AMD has a group's fences", function()
  local text = sh("FOIBLE lower --only group_barrier -b amdgpu -o -").out
  assert(text:find('fence syncscope%("workgroup"%) release.*s%.barrier.*fence syncscope%("workgroup"%) acquire'), text)
end)

t.test("PTX has a version that is high enough, and no higher", function()
  local function version(source)
    sh("clang-22 -O1 -S -emit-llvm %s", t.write("k.c", source))
    sh(
      "FOIBLE apply k.ll --each k -b cuda --cpu sm_80 -o out.ptx && %s -arch sm_80 out.ptx -o /dev/null",
      t.need("ptxas")
    )
    return t.read("out.ptx"):match("%.version (%S+)")
  end
  t.equal("7.0", version("void k(long i, int *p) { p[i] = 1; }"))
  t.equal("7.3", version("void k(long i, int *p) { volatile int a[*p]; a[i] = 1; p[i] = a[p[1]]; }"))
end)

t.test("what the vectoriser makes keeps its meaning under LLVM 14", function()
  t.write(
    "k.c",
    [[
    struct Mixed { char tag; __int128 wide; int last; };
    void addresses(struct Mixed *m, int **p) { for (int i = 0; i < 8; i++) p[i] = &m[i].last; }
    float largest(float *p, int n) { float m = 0; for (int i = 0; i < n; i++) m = __builtin_fmaxf(m, p[i]); return m; }
    void roots(double *p) { p[0] = __builtin_sqrt(p[0]); p[1] = __builtin_sqrt(p[1]); }
    const char *name(int i) { switch (i) { case 0: return "a"; case 1: return "b"; case 2: return "c"; } return ""; }]]
  )
  t.write(
    "main.c",
    [[
    struct Mixed { char tag; __int128 wide; int last; } m[8];
    void addresses(struct Mixed *, int **); float largest(float *, int); const char *name(int);
    int main(void) { int *p[8]; float f[40] = {[17] = 3, [30] = 2}; addresses(m, p);
      return p[7] != &m[7].last || largest(f, 40) != 3 || *name(2) != 'c'; }]]
  )
  sh("clang-22 -O2 -fPIC -fno-math-errno -S -emit-llvm k.c && FOIBLE apply k.ll -b host --llvm 14 -o out.ll")
  common.compile("host", 14)
  sh("clang-22 main.c out.o -lm && ./a.out")
  -- Its own root is a bare instruction, which is not correctly rounded.
  t.lacks(sh("FOIBLE apply k.ll --kernel roots -b amdgpu --llvm 14 -o -").out, "@llvm.sqrt")
end)

t.test("member functions and small structs reach NVIDIA's oldest generators, and what cannot is refused", function()
  t.write(
    "k.cpp",
    [=[
    struct Colour { char r, g, b; [[gnu::noinline]] Colour swapped() const { return {b, g, r}; } };
    extern "C" void k(long i, Colour *p) { p[i] = p[i].swapped(); }
    extern "C" void array(long i, int *p) { volatile int a[*p]; a[i] = 1; p[i] = a[p[1]]; }
    extern "C" void wide(long i, _BitInt(96) *p) { p[i] /= p[0]; }
    extern "C" void brain(long i, __bf16 *p) { p[i] *= p[0]; }
    extern "C" void atomic(long i, __int128 *p) { __sync_val_compare_and_swap(p, 1, 2); }]=]
  )
  sh("clang-22 -O1 -w -mcx16 -S -emit-llvm k.cpp")
  for _, version in ipairs({ "nvvm", 14 }) do
    sh("FOIBLE apply k.ll --each k -b cuda --llvm %s -o out.ll", version)
    common.compile("cuda", version)
  end
  for kernel, what in pairs({ array = "variable-length", wide = "division", brain = "bfloat", atomic = "128 bits" }) do
    t.diagnostic(
      t.json("apply", "k.ll", "--each", kernel, "-b", "cuda", "--llvm", 14, "-o", "out.ll"),
      "unsupported",
      what
    )
  end
  sh("FOIBLE apply k.ll --each atomic -b cuda -o out.ptx && ptxas -arch sm_90 out.ptx -o /dev/null")
end)
