-- An output fits the code that it meets: its callers, its module's processor, a vendor's library, and other outputs.
local t = require("harness")

local function script(name, text)
  return t.write(name, 'local q = require("foible")\n' .. text)
end

t.test("narrow parameters and results are widened as C widens them", function()
  script(
    "a.lua",
    [[q.overlay("f", { symbol = "f", sig = q.fn({ q.i8, q.u16, q.bool }, q.u8),
    device = function(a, b, c) return c and q.u8(a) or q.u8(b) end })]]
  )
  for _, backend in ipairs({ "cuda", "amdgpu", "host" }) do
    local head = t.exits(0, t.foible("lower", "a.lua", "-b", backend, "-o", "-")).out:match("define [^\n]*@f%([^\n]*")
    assert(head:find("zeroext i8 @f%(i8 signext .*, i16 zeroext .*, i1 zeroext "), head)
  end
end)

local HIP = [[
extern "C" __attribute__((device, noreturn)) void abort();
extern "C" __attribute__((global)) void k(int *p) { if (*p < 0) abort(); *p += __builtin_amdgcn_workitem_id_x(); }
]]

local function compile_hip(name, flags)
  local clang = "%s -O2 -S -emit-llvm --cuda-device-only -nogpuinc -nogpulib %s %s -o %s"
  t.exits(0, t.sh(clang:format(t.need("clang-22"), flags, t.write("k.hip", HIP), name)))
end

t.test("an AMD output is for the processor and the wave that its module was compiled for", function()
  for flags, wave in pairs({ ["--offload-arch=gfx1100"] = 32, ["--offload-arch=gfx1100 -mwavefrontsize64"] = 64 }) do
    compile_hip("k.ll", flags)
    t.exits(0, t.foible("apply", "k.ll", "-b", "amdgpu", "-o", "k.hsaco"))
    local notes = t.exits(0, t.sh({ t.need("llvm-readobj-22"), "--notes", "k.hsaco" })).out
    t.contains(notes, "amdgcn-amd-amdhsa--gfx1100")
    t.contains(notes, ".wavefront_size: " .. wave)
    t.lacks(t.exits(0, t.sh("llvm-objdump-22 -d k.hsaco")).out, "<unknown>")
  end
  local report = t.json("apply", "k.ll", "-b", "amdgpu", "--cpu", "gfx90a", "-o", "k.hsaco")
  t.diagnostic(report, "unsupported", "`k` was compiled for gfx1100, but the output is for gfx90a")
end)

t.test("libdevice's square root is the correctly rounded one", function()
  t.write("root.c", "float __nv_sqrtf(float); float root(float x) { return __nv_sqrtf(x); }")
  t.exits(0, t.sh({ t.need("clang-22"), "-O1", "-S", "-emit-llvm", "root.c" }))
  local libdevice = t.need_cuda("nvvm/libdevice/libdevice.10.bc")
  t.exits(0, t.foible("apply", "root.ll", "-b", "cuda", "--link", libdevice, "-o", "root.ptx"))
  t.contains(t.read("root.ptx"), "sqrt.rn.f32")
  t.lacks(t.read("root.ptx"), "approx")
end)

t.test("outputs whose site numbers overlap do not link", function()
  for _, name in ipairs({ "a", "b" }) do
    script(
      name .. ".lua",
      ('q.overlay("%s", { device = function() q.throw("DomainError", "%s") end })'):format(name, name)
    )
  end
  for backend, link in pairs({ host = "ld -shared", amdgpu = "ld.lld-22 -shared" }) do
    t.exits(0, t.foible("lower", "a.lua", "-b", backend, "-o", "a.o"))
    t.exits(0, t.foible("lower", "b.lua", "-b", backend, "-o", "b.o"))
    t.contains(t.exits(1, t.sh(link .. " a.o b.o -o both.so")).err, "foible_site_1")
    t.exits(0, t.foible("lower", "b.lua", "-b", backend, "--first-site", 2, "-o", "b.o"))
    t.exits(0, t.sh(link .. " a.o b.o -o both.so"))
  end
end)

t.test("atomic loads, stores and fences are SPIR-V's own, and order memory", function()
  t.write(
    "flag.c",
    [[
    void k(long i, int *p) {
      while (!__atomic_load_n(p, __ATOMIC_ACQUIRE)) {}
      __atomic_thread_fence(__ATOMIC_SEQ_CST);
      __atomic_store_n(p + 1, 1, __ATOMIC_RELEASE);
    }]]
  )
  t.exits(0, t.sh({ t.need("clang-22"), "-O2", "-S", "-emit-llvm", "flag.c" }))
  t.exits(0, t.foible("apply", "flag.ll", "-b", "pocl", "--each", "k", "-o", "flag.spv"))
  local text = t.exits(0, t.sh({ t.need("spirv-dis"), "flag.spv" })).out
  local GLOBAL_MEMORY = 0x200
  for name, order in pairs({ OpAtomicLoad = 0x2, OpAtomicStore = 0x4, OpMemoryBarrier = 0x10 }) do
    -- The last constant of two is the semantics; the first is the scope.
    local semantics = tonumber(text:match(name .. "[^\n]- %%uint_%d+ %%uint_(%d+)"))
    t.equal(order | GLOBAL_MEMORY, semantics and semantics & (0x1f | GLOBAL_MEMORY), name)
  end
end)

t.test("SPIR-V that is not valid is not written", function()
  -- The generator takes this built-in at its word, though its operands are of two types.
  t.write(
    "m.ll",
    [[
    target triple = "spirv64-unknown-unknown"
    declare spir_func i32 @_Z11__spirv_Dotif(i32, float)
    define spir_kernel void @k(ptr addrspace(1) %p, i32 %x, float %y) {
      %r = call spir_func i32 @_Z11__spirv_Dotif(i32 %x, float %y)
      store i32 %r, ptr addrspace(1) %p
      ret void
    }]]
  )
  local report, result = t.json("apply", "m.ll", "-b", "opencl", "-o", "m.spv")
  t.exits(1, result)
  t.diagnostic(report, "unsupported", "valid")
  t.equal(nil, t.read("m.spv"))
end)

local function ptx_of(module)
  t.write("k.ll", 'target triple = "nvptx64-nvidia-cuda"\n' .. module)
  t.exits(0, t.foible("apply", "k.ll", "-b", "cuda", "--kernel", "k", "-o", "k.ptx"))
  t.exits(0, t.sh({ t.need("ptxas"), "-arch", "sm_90", "k.ptx" }))
  return t.read("k.ptx")
end

t.test("PTX has no `abs.s16`, however the module writes it", function()
  for _, magnitude in ipairs({
    "%m = call <2 x i16> @llvm.abs(<2 x i16> %x, i1 false)",
    "%n = sub <2 x i16> zeroinitializer, %x\n%m = call <2 x i16> @llvm.smax(<2 x i16> %x, <2 x i16> %n)",
  }) do
    local body = "%x = load <2 x i16>, ptr %p\n" .. magnitude .. "\nstore <2 x i16> %m, ptr %p\nret void"
    t.lacks(ptx_of("define ptx_kernel void @k(ptr %p) {\n" .. body .. "\n}"), "abs.s16")
  end
end)

t.test("a stack variable in PTX's local space is not reached by its generic address", function()
  local ptx = ptx_of([[define ptx_kernel void @k(i32 %x) {
    %own = alloca i32, addrspace(5)
    call void @llvm.lifetime.start(ptr addrspace(5) %own)
    store volatile i32 %x, ptr addrspace(5) %own
    ret void
  }]])
  t.contains(ptx, "st.local")
  t.lacks(ptx, "[%SP]")
end)

t.test("PTX can have variables that point to each other", function()
  local ptx = ptx_of([[@a = global ptr @b
  @b = global ptr @a
  @c = global ptr @a
  define ptx_kernel void @k(ptr %p) {
    %at = load volatile ptr, ptr @c
    store ptr %at, ptr %p
    ret void
  }]])
  t.contains(ptx, "foible_relocated")
  t.contains(ptx, "c = generic(a)")
end)
