-- What a thread leaves behind when it stops, what the others of its group go on to do, and calls through pointers.
local t = require("harness")

local WAYS = { "host", "pocl", "cuda+", "amdgpu+", "metal+" }

local function compile(name, source, ...)
  t.write(name, source)
  t.exits(0, t.sh({ t.need("clang-22"), "-O2", "-S", "-emit-llvm", "-o", "m.ll", name, ... }))
end

-- Runs `k` of m.ll over `input` and an array of zeros. Gives that array, the thread that threw, and the report.
local function run(way, input, ...)
  local threads = #input
  local args = { "--arg", "i32[]=" .. table.concat(input, ","), "--arg", "i32[" .. threads .. "]", ... }
  local report, result = t.run_on(way, "m.ll", "--each", "k", "--threads", threads, table.unpack(args))
  assert(report.buffers, way .. ": " .. result.out)
  return report.buffers[2], report.exception ~= t.null and report.exception.thread or nil, report
end

local function expect(input, output, thread, ways)
  for _, way in ipairs(ways or WAYS) do
    local got, thrower = run(way, input)
    t.equal({ output, thread }, { got, thrower }, way)
  end
end

t.test("a store through a restrict pointer stays before a throw", function()
  compile(
    "m.cpp",
    [[
    #include <stdexcept>
    extern "C" void k(long i, const int *__restrict in, int *__restrict out) {
      out[i] = -1;
      if (in[i] < 0)
        throw std::domain_error("negative");
      out[i] = in[i] * 2;
    }]]
  )
  expect({ 1, -3, 4 }, { 2, -1, 8 }, 1)
end)

-- Each is true of a `check` that ends the program, as far as a front end can tell, and not of one that stops a thread.
local PROMISES = {
  { what = "initializes", param = "initializes((0, 4))", outer = "noalias", attributes = "nounwind" },
  {
    what = "dead_on_unwind and writable",
    param = "dead_on_unwind writable dereferenceable(4) initializes((0, 4))",
    outer = "noalias",
  },
  { what = "memory effects", param = "writeonly", attributes = "memory(argmem: write) nounwind willreturn nosync" },
  { what = "noalias", outer = "noalias", attributes = "nounwind", other = true },
  { what = "alias scopes", store = ", !alias.scope !0", call = ", !noalias !0", other = true },
}
for _, promise in ipairs(PROMISES) do
  t.test("a throw voids a promise: " .. promise.what, function()
    local module = [[
      declare void @abort() noreturn
      define internal void @check(ptr $param %p, i32 %x) noinline $attributes {
        %bad = icmp slt i32 %x, 0
        br i1 %bad, label %fail, label %go
      fail:
        call void @abort()
        unreachable
      go:
        store i32 %x, ptr %p
        ret void
      }
      define void @k(i64 %i, ptr %in, ptr $outer %out) {
        %from = getelementptr i32, ptr %in, i64 %i
        %to = getelementptr i32, ptr %out, i64 %i
        %x = load i32, ptr %from
        store i32 7, ptr %to $store
        call void @check(ptr $param $target, i32 %x) $attributes $call
        store i32 %x, ptr %to $store
        ret void
      }
      !0 = !{!1}
      !1 = distinct !{!1, !2}
      !2 = distinct !{!2}
    ]]
    module = module:gsub("%$target", promise.other and "%%from" or "%%to"):gsub("%$(%a+)", function(key)
      return promise[key] or ""
    end)
    t.write("m.ll", module)
    expect({ 1, -3, 4 }, { 1, 7, 4 }, 1, { "host", "cuda+", "amdgpu+" })
  end)
end

t.test("a check whose result is unused stays, though it was pure", function()
  compile(
    "m.c",
    [[
    void abort(void);
    __attribute__((noinline, const)) int positive(int x) { if (x < 0) abort(); return x; }
    void k(long i, const int *in, int *out) { out[i] = 7; out[i] = positive(in[i]) * 0 + 1; }]],
    "-Xclang",
    "-disable-llvm-passes"
  )
  expect({ 1, -3 }, { 1, 7 }, 1)
end)

t.test("a lowered function that is inlined keeps its caller's restrict stores", function()
  t.write(
    "q.lua",
    [[local q = require("foible")
    q.overlay("check", { symbol = "check", sig = q.fn({ q.i32 }), device = function(x)
      if x < 0 then q.throw("DomainError", "negative") end
    end })]]
  )
  t.exits(0, t.foible("lower", "q.lua", "-b", "cuda", "-o", "q.bc"))
  local source = "void check(int); void k(int x, int *restrict out) { *out = 12345; check(x); *out = x; }"
  local link = { "-Xclang", "-mlink-builtin-bitcode", "-Xclang", "q.bc" }
  compile(
    "m.c",
    source,
    "--target=nvptx64-nvidia-cuda",
    "-march=sm_90",
    "-nogpulib",
    "-fno-builtin",
    table.unpack(link)
  )
  t.lacks(t.read("m.ll"), "@check(")
  t.contains(t.read("m.ll"), "store i32 12345")
end)

t.test("a lane of an AMD kernel stops without ending its wave", function()
  compile(
    "m.c",
    [[
    void abort(void);
    __attribute__((noinline)) int positive(int x) { if (x < 0) abort(); return x; }
    void k(long i, const int *in, int *out) { out[i] = positive(in[i]); }]]
  )
  t.exits(0, t.foible("apply", "m.ll", "-b", "amdgpu", "--each", "k", "--optimize", "-o", "kernel.ll"))
  t.contains(t.read("kernel.ll"), "cmpxchg")
  t.lacks(t.read("kernel.ll"), "endpgm")
  -- The caller of an exported function would go on as if nothing had happened.
  t.exits(0, t.foible("apply", "m.ll", "-b", "amdgpu", "--optimize", "-o", "exported.ll"))
  t.contains(t.read("exported.ll"), "endpgm")
end)

local CALLBACKS = [[
  void abort(void);
  typedef void (*callback)(int *, long);
  static void same(int *p, long x) { *p = x; }
  static int gives(int *p, long x) { return *p = x + 20; }
  static void fewer(int *p) { *p = 33; }
  static void narrower(int *p, int x) { *p = x + 40; }
  static void unread(int *p, long x, float y) { *p = x + 50; }
  static long throws(int *p) { *p = 66; abort(); }
  static void more(int *p, long x, long y) { *p = y; }
  void k(long i, const int *in, int *out) {
    const int n = in[i];
    volatile callback chosen = n == 0 ? same : n == 1 ? (callback)gives : n == 2 ? (callback)fewer
      : n == 3 ? (callback)narrower : n == 4 ? (callback)unread : n == 5 ? (callback)throws : (callback)more;
    chosen(out + i, i);
    out[i] += 100;
  }]]

for _, level in ipairs({ "-O0", "-O2" }) do
  t.test("a callback of a cast type is the one that is called, at " .. level, function()
    compile("m.c", CALLBACKS, level)
    expect({ 0, 1, 2, 3, 4, 5 }, { 100, 121, 133, 143, 154, 66 }, 5)
  end)
end

t.test("a callback that reads what it is not given throws, where calls are choices", function()
  compile("m.c", CALLBACKS)
  for _, way in ipairs({ "pocl", "metal+" }) do
    local output, thread, report = run(way, { 0, 6 })
    t.equal({ { 100, 0 }, 1, "ArgumentError" }, { output, thread, report.exception.type }, way)
  end
end)

t.test("a throw passes up through an alias, and through a direct call by another type", function()
  compile(
    "m.c",
    [[
    void abort(void);
    __attribute__((noinline)) int positive(int x) { if (x < 0) abort(); return x; }
    int alias(int) __attribute__((alias("positive")));
    void k(long i, const int *in, int *out) {
      out[i] = alias(in[i]);
      ((void (*)(long, int))positive)(in[i] - 2, 0);
      out[i] += 100;
    }]],
    "-O0"
  )
  expect({ 5, -1 }, { 105, 0 }, 1)
  expect({ 5, 1 }, { 105, 1 }, 1)
end)

t.test("a throw before any operation of a whole group or sub-group is refused", function()
  for call, refused in pairs({
    ["sub_group_reduce_add(x)"] = true,
    ["sub_group_broadcast(x, 0)"] = true,
    ["(sub_group_barrier(CLK_LOCAL_MEM_FENCE), x)"] = true,
    ["work_group_any(x)"] = true,
    ["get_sub_group_local_id()"] = false,
  }) do
    compile(
      "m.cl",
      "void abort(void); kernel void k(global int *p) { int x = p[get_global_id(0)]; if (x < 0) abort(); *p = "
        .. call
        .. "; }",
      "--target=spirv64",
      "-cl-std=CL2.0"
    )
    local report, result = t.json("apply", "m.ll", "-b", "pocl", "--kernel", "k", "-o", "k.spv")
    t.exits(refused and 1 or 0, result)
    if refused then
      t.diagnostic(report, "barrier", "a throw of Abort")
    end
  end
end)

t.test("a barrier behind a function pointer is passed after a throw", function()
  compile(
    "m.c",
    [[
    void abort(void), group_barrier(void);
    static void wait(void) { group_barrier(); }
    void k(long i, const int *in, int *out) { void (*volatile f)(void) = wait; if (in[i] < 0) abort(); f(); out[i] = 7; }]]
  )
  expect({ 1, -1, 1 }, { 7, 0, 7 }, 1)
end)

t.test("a barrier in a recursive function cannot be", function()
  compile(
    "m.c",
    [[
    void abort(void), group_barrier(void);
    static void wait(int n) { if (n) { wait(n - 1); group_barrier(); wait(n / 2); group_barrier(); } }
    void k(long i, const int *in, int *out) { if (in[i] < 0) abort(); wait(in[0]); }]]
  )
  t.diagnostic(t.json("apply", "m.ll", "-b", "metal", "--each", "k", "-o", "k.ll"), "barrier", "a throw of Abort")
  local report = t.json("apply", "m.ll", "-b", "metal", "--each", "k", "--bounded", "-o", "k.ll")
  t.diagnostic(report, "barrier", "the spare threads of the last group of `k`")
end)

t.test("a group that is not full does not lose its results at a barrier", function()
  compile(
    "m.c",
    "void group_barrier(void); void k(long i, const int *in, int *out) { out[i] = 1; group_barrier(); out[i] += in[i]; }"
  )
  for _, way in ipairs({ "cuda+", "amdgpu+", "metal+", "pocl" }) do
    t.equal({ 2, 3, 4 }, (run(way, { 1, 2, 3 }, "--group-size", 2)), way)
  end
end)
