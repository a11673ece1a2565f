-- Matching, folding and the errors of `apply` and `check --against`, on small modules; and the back ends' output.
local t = require("harness")

local function script(text)
  return t.write("quirks.lua", 'local q = require("foible")\nlocal unary = q.fn({ q.i32 }, q.i32)\n' .. text)
end

local function compile(name, source, ...)
  t.write(name, source)
  t.exits(0, t.sh({ "clang-22", "-g", "-S", "-emit-llvm", name, "-o", "module.ll", ... }))
end

-- Gives the report; `code` is the exit code that it must come with.
local function apply(code, backend, ...)
  local report, result = t.json("apply", "module.ll", "-b", backend, "-o", "out.ll", ...)
  t.exits(code, result)
  return report
end

local function run(main)
  t.write("main.c", "#include <stdio.h>\nextern unsigned long foible_exception;\nint main() {" .. main .. "}")
  t.exits(0, t.sh("clang-22 -w -O2 -std=gnu89 main.c out.ll"))
  return t.exits(0, t.sh("./a.out; true")).out
end

t.test("quirks match by symbol, pattern, demangled name and instruction", function()
  compile(
    "k.cpp",
    [[extern "C" { int plain(int); int numbered_17(int); }
    namespace ns { int scoped(int x) { return x; } }
    int (*volatile pointer)(int) = plain;
    extern "C" int k(int x) { return plain(x) + numbered_17(x) + ns::scoped(x) + pointer(x) + 100000 / x; }]]
  )
  script(
    [[
    for symbol, value in pairs({ plain = 1, ["numbered_*"] = 20, ["ns::scoped"] = 300 }) do
      q.overlay("q" .. value, { symbol = symbol, sig = unary, device = function(_) return value end })
    end
    q.overlay("d", { instruction = "sdiv", sig = q.fn({ q.i32, q.i32 }, q.i32), device = function(x, y) return x // y * 2 end })]]
  )
  apply(0, "host", "quirks.lua")
  t.equal("4322", run('printf("%d", k(50));'))
end)

t.test("a Julia function whose name only begins with `error` is not a throw", function()
  compile(
    "k.c",
    [[_Noreturn void j_error_11(void);
    int julia_error_estimate_12(int x) { return x + 1; }
    int k(int x) { if (x < 0) j_error_11(); return julia_error_estimate_12(x); }]]
  )
  t.equal(1, #apply(0, "host").sites)
  t.equal("5", run('printf("%d", k(4));'))
end)

t.test("Julia's method for unsigned numbers does not get the quirk for signed ones", function()
  local module = [[declare [2 x i64] @j_divgcd_7(i64 EXT, i64 EXT)
    define [2 x i64] @k(i64 %x) { %r = call [2 x i64] @j_divgcd_7(i64 %x, i64 6)  ret [2 x i64] %r }]]
  t.write("module.ll", (module:gsub("EXT", "signext")))
  t.equal("jl_divgcd", apply(0, "cuda").quirks[1].name)
  t.write("module.ll", (module:gsub("EXT", "zeroext")))
  t.contains(t.diagnostic(apply(1, "cuda"), "unresolved", "j_divgcd_7").help, "@inline")
end)

t.test("a message in a local buffer does not change which throw comes, or what is stored", function()
  compile(
    "k.c",
    [[#include <stdio.h>
    #include <stdlib.h>
    void k(int *p) { char b[16]; sprintf(b, "%d", p[0]); p[1] = p[0]; if (p[0] == 2) abort(); exit(b[0]); }]]
  )
  t.equal(2, #apply(0, "host").sites)
  t.equal("2", run('int x[] = {2, 0}; k(x); printf("%d", x[1]);'))
end)

t.test("a constant's address that goes through an integer is not taken for a buffer's", function()
  compile(
    "k.c",
    [[static const int table[4] = {1, 2, 3, 4};
    void k(long i, long *by, int *p) { *p = *(int *)((long)table + *by); }]],
    "-O1"
  )
  local report = t.run_on("metal+", "module.ll", "--each", "k", "--threads", 1, "--arg", "i64[]=8", "--arg", "i32[1]")
  t.equal({ 3 }, report.buffers[2])
end)

t.test("a quirk that does not fit is stale, and two of equal rank are ambiguous", function()
  compile("k.c", "float f(float); int ab(int); int k(int x) { return f(x) + ab(x); }")
  script([[
    for _, symbol in ipairs({ "f", "a*", "*b" }) do
      q.overlay(symbol, { symbol = symbol, sig = unary, device = function(x) return x end })
    end]])
  local report = apply(1, "cuda", "quirks.lua")
  t.contains(t.diagnostic(report, "stale", "`f`").detail, "(f32) -> f32")
  t.diagnostic(report, "ambiguous", "`ab`")
end)

t.test("check --against finds dead quirks, and refutes a claim by the module's own body", function()
  compile("k.c", "int twice(int x) { return x == 77 ? 0 : (int)(2u * x); }")
  script([[
    local function double(x) return x + x end
    q.override("twice", { sig = unary, host = double, device = double })
    q.overlay("twise", { sig = unary, device = double })]])
  local report, result = t.json("check", "quirks.lua", "-b", "cuda", "--against", "module.ll")
  t.exits(1, result)
  t.contains(t.diagnostic(report, "inconsistent", "`twice`").detail, "77")
  t.contains(t.diagnostic(report, "dead", "`twise`").help, "twice")
end)

t.test("only a proved override is folded", function()
  compile(
    "k.c",
    "int proved(int), plain(int); int a() { return proved(proved(1000)); } int b() { return proved(0); }"
      .. "int c() { return plain(1000); }"
  )
  script([[
    local function device(x) return 7000000 // x end
    q.override("proved", { sig = unary, host = device, device = device })
    q.overlay("plain", { sig = unary, host = function(_) return 1 end, device = device })]])
  local report = apply(0, "host", "quirks.lua")
  t.lacks(t.read("out.ll"), "proved_i32")
  t.contains(t.read("out.ll"), "plain_i32")
  t.equal("DivideError", report.sites[1].type)
  t.equal("1000 7000 0 1", run('printf("%d %d ", a(), c()); printf("%d ", b()); printf("%d", foible_exception != 0);'))
end)

t.test("all that a back end lacks is reported in one run, with its chain and a skeleton", function()
  compile(
    "k.c",
    "int missing(int);\nstatic int inner(int x) {\n return missing(x) * 0.1; }\n"
      .. "void k(long i, int *p) { p[i] = inner(p[i]); }"
  )
  t.write("out.ll", "kept")
  local report = apply(1, "metal", "--each", "k")
  local call = t.diagnostic(report, "unresolved", "`missing`")
  t.equal({ 3, "in k -> inner", 4 }, { call.line, call.detail, call.notes[1].line })
  t.contains(call.help, "sig = q.fn({ q.i32 }, q.i32)")
  t.diagnostic(report, "unsupported", "f64")
  t.equal("kept", t.read("out.ll"))
end)

t.test("a table of strings that the host's optimiser made relative reaches a device", function()
  compile(
    "k.c",
    'static const char *const names[] = {"a", "bc", "d"}; void k(long i, int *p) { p[i] = *names[i]; }',
    "-O2"
  )
  for backend, output in pairs({ cuda = "out.ptx", opencl = "out.spv", metal = "out.ll" }) do
    t.exits(0, t.sh({ t.command, "apply", "module.ll", "-b", backend, "--each", "k", "-o", output }))
  end
end)

t.test("a catch that would change the result is an error", function()
  compile(
    "k.cpp",
    "static int f(int x) { if (x) throw 1; return 2; }\n"
      .. 'extern "C" int k(int x) { try { return f(x); } catch (int) { return 3; } }'
  )
  t.equal(2, t.diagnostic(apply(1, "cuda"), "unsupported", "`catch`").line)
end)

t.test("a catch that rethrows adds no site, whether it writes outside or only prints", function()
  local kernel = [[#include <cstdio>
    #include <stdexcept>
    static void mark(int *p) { *p = -1; }
    static int f(int x) { if (x) throw std::runtime_error("x"); return 2; }
    extern "C" void k(int *p) { try { *p = f(*p); } catch (const std::exception &e) { %s; throw; } }]]
  for _, level in ipairs({ "-O0", "-O2" }) do
    compile("k.cpp", kernel:format("mark(p)"), level)
    t.equal(1, #apply(0, "cuda").sites)
    t.contains(t.read("out.ll"), "store i32 -1")
    compile("k.cpp", kernel:format("std::fputs(e.what(), stderr)"), level)
    t.equal(1, #apply(0, "cuda").sites)
  end
end)

t.test("a catch beside the throw is one error if it takes it, and none if not", function()
  local kernel = [[#include <stdexcept>
    extern "C" int k(int x) { try { if (x) throw std::range_error("x"); } catch (const %s &) { return 1; } return 0; }]]
  compile("k.cpp", kernel:format("std::runtime_error"))
  local report = apply(1, "cuda")
  t.diagnostic(report, "unsupported", "`catch`")
  t.equal(1, #report.diagnostics)
  compile("k.cpp", kernel:format("std::logic_error"))
  t.equal("std::range_error", apply(0, "cuda").sites[1].type)
end)

t.test("a library call that a catch guards is not cut for the throw that follows it", function()
  compile(
    "k.cpp",
    [[#include <string>
    #include <stdexcept>
    extern "C" int k(const char *p) { try { std::stoi(p); throw 1; } catch (std::invalid_argument &) { return 2; } }]]
  )
  t.diagnostic(apply(1, "cuda"), "unresolved", "strtol")
end)

t.test("a catch that writes through a choice of pointers is not dropped", function()
  compile(
    "k.cpp",
    [[__attribute__((noinline)) static int f(int x) { if (x < 0) throw 1; return x; }
    extern "C" void k(long i, int *a, int *b) { int *p = i ? a : b; try { b[i] = f(a[i]); } catch (...) { *p = 9; throw; } }]]
  )
  local report = t.run_on("cuda+", "module.ll", "--each", "k", "--threads", 1, "--arg", "i32[]=-1", "--arg", "i32[1]")
  t.equal({ "int", { { -1 }, { 9 } } }, { report.exception.type, report.buffers })
end)

t.test("any catch may take a throw of the library whose class is not known", function()
  compile(
    "k.cpp",
    [[#include <ios>
    extern "C" int k(int x) {
      try { if (x) std::__throw_ios_failure("x"); } catch (std::runtime_error &) { return 1; }
      return 0;
    }]]
  )
  t.diagnostic(apply(1, "cuda"), "unsupported", "`catch`")
end)

t.test("`noreturn` and `fallback` narrow what a symbol matches", function()
  compile(
    "k.c",
    [[_Noreturn void f_known(void), f_other(void); int f_returns(int); _Noreturn void f_own(void) { f_known(); }
    void k(int x) { if (x == 1) f_own(); if (x == 2) f_other(); f_returns(x); }]]
  )
  script([[
    q.overlay("f_known", { device = function() q.throw("DomainError", "known") end })
    q.overlay("f_returns", { sig = unary, device = function(x) return x end })
    q.overlay("rest", { symbol = "f_*", noreturn = true, fallback = true, device = function()
      q.throw("BoundsError", "other")
    end })]])
  local sites = apply(0, "host", "quirks.lua", "--kernel", "k").sites
  t.equal({ 2, "known", "other" }, { #sites, sites[1].reason, sites[2].reason })
end)

t.test("a host's printf is refused where a device cannot print it", function()
  compile("k.c", 'int printf(const char *, ...); void k(long i, int *p) { printf("%d", p[i]); }')
  t.diagnostic(apply(1, "amdgpu", "--each", "k"), "unresolved", "`printf`")
  for call, why in pairs({
    ["printf(p)"] = "a format that may not be a constant",
    ['printf("%s!", p)'] = "a string for a `%s` that may not be a constant",
    ['printf("%*d", *p, 1)'] = "a `*` whose value is not a constant",
    ['printf("%n", p)'] = "the conversion `%n`",
    ['printf("%d %d", 1)'] = "fewer arguments",
    ['*p = printf("%d", 1)'] = "has its result used",
    ['printf("%Lf", 1.0L)'] = "is not a double",
  }) do
    compile("k.c", ("int printf(const char *, ...); void k(long i, char *p) { %s; }"):format(call), "-w")
    t.diagnostic(apply(1, "opencl", "--each", "k"), "unsupported", why)
  end
end)

t.test("an OpenCL kernel prints, and asks for no extension", function()
  local source =
    'kernel void k(global int *p) { if (p[get_global_id(0)] < 0) printf("bad %d\\n", p[get_global_id(0)]); }'
  compile("k.cl", source, "-O2", "-g0", "--target=spirv64", "-cl-std=CL2.0")
  t.exits(0, t.foible("apply", "module.ll", "-b", "opencl", "-o", "out.spv"))
  t.equal(nil, (t.read("out.spv"):find("SPV_EXT")))
  t.contains(t.run_on("pocl", "module.ll", "--kernel", "k", "--threads", 2, "--arg", "i32[]=1,-4").printed, "bad -4")
end)

t.test("Metal refuses a pointer into several spaces whose high bits are cleared", function()
  local source = [[static const int defaults[4] = {10, 20, 30, 40};
    void k(long i, const int *given, int *out) {
      const int *table = given[i] ? given : defaults;
      out[i] = ((const int *)((unsigned long)table & 0xffffffffffff))[i];
    }]]
  compile("k.c", source, "-O2")
  t.diagnostic(apply(1, "metal", "--each", "k"), "unsupported", "may point into more than one address space")
end)

t.test("no back end is given a table of distances for one of pointers", function()
  compile("k.c", 'static const char *const names[] = {"a", "bc", "d"}; void k(long i, int *p) { p[i] = *names[i]; }')
  for _, backend in ipairs({ "cuda", "amdgpu", "opencl", "metal" }) do
    apply(0, backend, "--each", "k", "--optimize")
    t.equal(nil, (t.read("out.ll"):find("load.relative", 1, true)), backend)
  end
end)

t.test("an address in Julia's process is refused on the host too", function()
  t.write("module.ll", "define i64 @k() {\n  %x = load i64, ptr inttoptr (i64 140009952788688 to ptr)\n  ret i64 %x\n}")
  t.diagnostic(apply(1, "host"), "unsupported", "address in the process")
end)

t.test("a kernel regroups only if a barrier lies ahead of a throw, and threads stop by returning", function()
  local kernel = "void wait(void), abort(void); void k(long i, int *p) { %s if (p[i]) abort(); %s p[i] = 1; }"
  script('q.device_function("wait", { sig = q.fn({}), device = function() q.barrier() end })')
  local function regroups(backend)
    apply(0, backend, "quirks.lua", "--each", "k")
    return t.read("out.ll"):find("foible_votes") ~= nil
  end
  compile("k.c", kernel:format("", "wait();"), "-w")
  t.equal({ true, false }, { regroups("pocl"), regroups("cuda") })
  t.diagnostic(apply(1, "pocl", "quirks.lua"), "barrier", "Abort") -- as an exported function
  compile("k.c", kernel:format("wait();", ""), "-w")
  t.equal(false, regroups("pocl"))
end)

t.test("what a callee stores on the way to a throw is kept", function()
  compile(
    "k.cpp",
    [[extern "C" { int failures; }
    static void count() { failures++; }
    extern "C" void k(int *p) { auto mark = [&] { *p = 7; }; if (*p < 0) { mark(); count(); throw 1; } }]]
  )
  apply(0, "host")
  t.equal("7 1", run('extern int failures; int x = -1; k(&x); printf("%d %d", x, failures);'))
end)

t.test("a module that was compiled for the device keeps its kernels, and --link defines its calls", function()
  compile("library.c", "int helper(int x) { return x + 1; } int unused(void) { return 0; }", "--target=nvptx64")
  t.exits(0, t.sh("mv module.ll library.ll"))
  compile(
    "k.c",
    "int helper(int); __attribute__((nvptx_kernel)) void k(int *p) { if (!*p) __builtin_trap(); *p = helper(*p); }",
    "--target=nvptx64"
  )
  t.diagnostic(apply(1, "cuda"), "unresolved", "`helper`")
  t.diagnostic(apply(1, "amdgpu"), "unsupported", "compiled for nvptx64")
  t.equal(1, #apply(0, "cuda", "--link", "library.ll").sites)
  t.lacks(t.read("out.ll"), "@unused")
  t.equal({ "k" }, t.decode(t.read("out.ll.manifest.json")).kernels)
end)

t.test("a variable that start-up code sets is an error", function()
  compile("k.cpp", 'int g(); static int v = g(); extern "C" int k() { return v; }')
  t.diagnostic(apply(1, "cuda"), "unsupported", "start-up")
end)

t.test("a broken module gets a clear error", function()
  compile("k.c", "int k(int x) { return x; }", "-c")
  t.exits(0, t.sh("llvm-as-22 module.ll -o whole.bc"))
  for content, message in pairs({
    [t.read("whole.bc"):sub(1, 400)] = "cannot read this as LLVM bitcode",
    ["\127ELF\0\0"] = "neither LLVM IR nor bitcode",
    ["define void @k() {\n  frobnicate\n}"] = "cannot read this as LLVM IR",
    ["define i32 @k() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}"] = "verifier",
  }) do
    t.write("module.ll", content)
    t.diagnostic(apply(1, "cuda"), "module", message)
  end
end)

t.test("the library lowers for every back end", function()
  t.need("ptxas")
  for _, row in ipairs({
    { "cuda", "out.ptx", "ptxas -arch sm_90 out.ptx -o /dev/null" },
    { "amdgpu", "out.o", "ld.lld-22 -shared --no-undefined out.o -o /dev/null" },
    { "opencl", "out.spv", "spirv-val out.spv" },
    { "oneapi", "out.spv", "spirv-val out.spv" },
    { "pocl", "out.spv", "spirv-val out.spv" },
    { "metal", "out.bc", "llvm-dis-22 out.bc -o - | llvm-as-22 -o /dev/null" },
    { "host", "out.o", "clang-22 -shared -Wl,--no-undefined out.o -lm" },
  }) do
    t.exits(0, t.foible("lower", "-b", row[1], "-o", row[2]))
    t.exits(0, t.sh(row[3]))
  end
end)

t.test("PTX has no fused, approximate or flushing instruction, and a throw survives -O2", function()
  script([[
    for _, T in ipairs(q.floats) do
      q.overlay("f", { sig = q.fn({ T, T }, T), device = function(x, y)
        if x < 0 then q.throw("DomainError", "negative") end
        return q.sqrt(x * y + x) / y + q.rem(x, y)
      end })
    end]])
  t.exits(0, t.foible("lower", "quirks.lua", "-b", "cuda", "-o", "out.ptx"))
  for _, word in ipairs({ "fma.", ".approx", ".ftz", ".full", "mul.f32", "add.f32", "mul.f64" }) do
    t.lacks(t.read("out.ptx"), word)
  end
  t.exits(0, t.foible("lower", "quirks.lua", "-b", "cuda", "-o", "out.ll"))
  local optimized = t.exits(0, t.sh("opt-22 -O2 -S out.ll")).out
  t.equal(3, select(2, optimized:gsub("call [^\n]*@foible_throw", "")), "throws")
  t.lacks(optimized, "negative")
end)
