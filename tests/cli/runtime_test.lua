-- What surrounds the floats in software and the heap. tests/cases/programs runs them.
local t = require("harness")

local function compile(name, source)
  t.exits(
    0,
    t.sh({ t.need("clang-22"), "-O1", "-fno-math-errno", "-S", "-emit-llvm", t.write(name, source), "-o", "k.ll" })
  )
end

local function apply(backend, ...)
  return t.json("apply", "k.ll", "--each", "k", "-b", backend, "-o", "out.ll", ...)
end

local function heap_of(backend, ...)
  t.equal({}, apply(backend, ...).diagnostics)
  return t.decode(t.read("out.ll.manifest.json")).heap
end

t.test("a missing f64 names the flag, and what software cannot compute is named", function()
  compile("k.c", "void k(long i, double *p) { p[i] *= 3; }")
  t.contains(t.diagnostic(apply("metal"), "unsupported", "f64").help, "--emulate f64")
  t.equal({}, apply("metal", "--emulate", "f64").diagnostics)
  t.lacks(t.read("out.ll"), " double")
  t.diagnostic(apply("metal", "--emulate", "f32"), "usage", "--emulate takes `f64`")
  compile("k.c", "void k(long i, double *p) { p[i] = __builtin_sin(p[i]); }")
  t.diagnostic(apply("metal", "--emulate", "f64"), "unsupported", "llvm.sin.f64")
  compile("k.c", "void k(long i, long double *p) { p[i] = __builtin_fmodl(p[i], 3); }")
  t.diagnostic(apply("cuda"), "unsupported", "`frem`, which nothing computes in software for f80")
end)

t.test("an error for what a back end lacks leads to the module's call", function()
  compile("k.c", "#include <complex.h>\nvoid k(long i, double complex *p) { p[i] = cexp(p[i]); }")
  local notes = t.diagnostic(apply("metal", "--emulate", "f64"), "unsupported", "`libm_exp`").notes
  t.contains(notes[#notes].message, "the module's `cexp`")
  compile("k.c", '#include <stdio.h>\nvoid k(long i) { printf("%ld", i); }')
  t.contains(t.diagnostic(apply("amdgpu"), "unresolved", "`printf`").help, "amdgpu cannot print")
end)

t.test("the flags change nothing in a module that has no use for them", function()
  compile("k.c", "void k(long i, float *p) { p[i] = p[i] / 3; }")
  for _, backend in ipairs({ "metal", "cuda" }) do
    t.equal(nil, heap_of(backend))
    local plain = t.read("out.ll")
    t.equal(nil, heap_of(backend, "--emulate", "f64", "--heap", 4096))
    t.equal(plain, t.read("out.ll"))
  end
end)

t.test("the manifest says where the heap is", function()
  compile("k.c", "void *malloc(unsigned long); void k(long i, long *p) { p[i] = (long)malloc(i); }")
  t.equal({ place = "device", size = 8 << 20 }, heap_of("cuda"))
  t.equal({ place = "global", size = 4096 }, heap_of("amdgpu", "--heap", 4096))
  t.equal({ place = "argument", size = 4096 }, heap_of("metal", "--heap", 4096))
  t.equal(nil, heap_of("host"))
  t.diagnostic(apply("metal", "--heap", 100), "usage", "from 1024 to 1073741824")
  t.equal("OutOfMemoryError", apply("amdgpu").sites[1].type)
end)

t.test("a module that only deletes has no heap, nor has one that allocates only a message", function()
  compile("k.cpp", 'extern "C" void k(long i, int **p) { delete p[i]; }')
  t.equal(nil, heap_of("amdgpu"))
  compile(
    "k.cpp",
    '#include <stdexcept>\nextern "C" void k(long i) { if (i) throw std::range_error(std::to_string(i)); }'
  )
  t.equal(nil, heap_of("amdgpu"))
end)

t.test("a module's own operator new stays, and strings use it", function()
  compile(
    "k.cpp",
    [[#include <string>
    alignas(16) static char room[256];
    static int calls;
    void *operator new(size_t) { return room + 100 * calls++; }
    void operator delete(void *) noexcept {}
    void operator delete(void *, size_t) noexcept {}
    extern "C" void k(long i, int *p) { std::string s(*p, 'a'); *p = calls + 10 * (s.data() == room); }]]
  )
  t.equal(nil, heap_of("amdgpu"))
  t.equal({ { 11 } }, t.run_on("amdgpu+", "k.ll", "--each", "k", "--threads", 1, "--arg", "i32[]=40").buffers)
end)

t.test("the 8-bit floats have the values that their specification lists", function()
  compile(
    "k.c",
    [[float e4m3_to_f32(unsigned char), e5m2_to_f32(unsigned char);
    void k(long i, unsigned char *in, float *out) { out[i] = i < 5 ? e4m3_to_f32(in[i]) : e5m2_to_f32(in[i]); }]]
  )
  local bytes = "u8[]=0x7e,0x08,0x01,0xb8,0x7f,0x7b,0x04,0x01,0xfc,0x7d"
  local report = t.run_on("metal+", "k.ll", "--each", "k", "--threads", 10, "--arg", bytes, "--arg", "f32[10]")
  local wanted = { 448, 2 ^ -6, 2 ^ -9, -1, "nan", 57344, 2 ^ -14, 2 ^ -16, "-inf", "nan" }
  for i, got in ipairs(report.buffers[2]) do
    t.equal(wanted[i], math.type(got) and string.unpack("f", string.pack("f", got)) or got)
  end
end)

-- The conformance test reaches the other parts' quirks by their symbols, so it fails if quirks/parts.lua misses one.
t.test("a part of the library is loaded for a script that asks for it, after definitions of its own", function()
  t.write(
    "a.lua",
    [[local q = require("foible")
    q.overlay("first", { sig = q.fn({}), device = function() end })
    local log1p = require("quirks.bindings").log1p[q.f32]
    local coarse = require("quirks.soft.eight_bits").e5m2_from[q.f32]
    q.overlay("second", { sig = q.fn({ q.f32 }, q.u8), device = function(x) return coarse(log1p(x)) end })]]
  )
  local names = {}
  for i, verdict in ipairs(t.json("check", "a.lua", "-b", "metal").quirks) do
    names[i] = verdict.name
  end
  t.equal({ "first", "second" }, names)
  t.exits(0, t.foible("lower", "a.lua", "-b", "metal", "-o", "out.ll"))
  t.lacks(t.read("out.ll"), "air.log1p")
end)

t.test("a device's own bfloats are used, but for what LLVM would round twice", function()
  compile("k.c", "void k(long i, __bf16 *p) { p[i] = __builtin_elementwise_fma(p[i], p[0], (__bf16)i); }")
  local function replaced(...)
    local names = {}
    for i, verdict in ipairs(apply(...).quirks) do
      names[i] = verdict.name
    end
    table.sort(names)
    return names
  end
  t.equal({ "bfloat_from" }, replaced("cuda"))
  t.equal({ "bfloat_fma", "bfloat_from" }, replaced("amdgpu"))
  t.contains(table.concat(replaced("cuda", "--cpu", "sm_75"), " "), "soft_fma")
end)

t.test("an atomic update keeps its order and its scope in PTX, unless it comes from a CUDA compiler", function()
  local function ptx_of(...)
    t.exits(0, t.foible("apply", "k.ll", "-b", "cuda", "-o", "out.ptx", ...))
    local found = {}
    for instruction in t.read("out.ptx"):gmatch("\t([fa][et][no][cm][%w_.]+)") do
      found[#found + 1] = instruction
    end
    return found
  end
  compile(
    "k.c",
    "void k(long i, int *p) { __atomic_fetch_sub(p, i, __ATOMIC_SEQ_CST); __atomic_fetch_or(p + 1, 1, __ATOMIC_RELAXED); }"
  )
  t.equal({ "fence.sc.sys", "atom.sys.add.u32", "fence.acq_rel.sys", "atom.sys.or.b32" }, ptx_of("--each", "k"))
  t.exits(0, t.sh({ t.need("ptxas"), "-arch=sm_90", "out.ptx", "-o", "out.cubin" }))
  t.write("k.c", "__attribute__((nvptx_kernel)) void k(int *p) { __nvvm_atom_add_gen_i(p, 2); }")
  t.exits(0, t.sh("clang-22 -O1 -S -emit-llvm --target=nvptx64 k.c"))
  t.equal({ "atom.global.add.u32" }, ptx_of())
end)

t.test("a kernel that regroups is still refused for what the back end lacks", function()
  compile(
    "k.c",
    [[void abort(void), group_barrier(void);
    void k(long i, int *p) { volatile int a[*p]; a[i] = 1; if (p[1]) abort(); group_barrier(); *p = a[0]; }]]
  )
  t.diagnostic(apply("metal"), "unsupported", "dynamic allocas")
end)
