-- The heap, atomics, throws before a barrier and doubles in software, among many threads at once. Under `./dev gpu`
-- that is 16,384 on a real device. The simulator has too few to show a race, and only keeps the tests working.
local t = require("harness")

local HERE = t.root .. "/tests/cli/crowd/"
local THREADS = t.has_gpu and 1 << 14 or 512

-- Runs a kernel on `cuda`, or on the back end of spare.lua, and gives the report.
local function run(backend, source, kernel, arguments, ...)
  local flags = "-O2 -fno-math-errno -ffp-contract=off -S -emit-llvm -o k.ll"
  t.exits(0, t.sh(("%s %s %s"):format(t.need("clang-22"), flags, t.quote(source))))
  local words = { "--each", kernel, "--threads", THREADS, "--group-size", 128, "--timeout", 120, ... }
  for _, argument in ipairs(arguments) do
    table.move({ "--arg", argument }, 1, 2, #words + 1, words)
  end
  local report = t.run_on(backend .. "+", "k.ll", HERE .. "spare.lua", table.unpack(words))
  t.equal({}, report.diagnostics)
  return report
end

local function bits_of(real)
  return (string.unpack("I4", string.pack("f", real)))
end

-- How many terms a thread of `sum_by_halves` has added up, with its own, when another takes its sum.
local function gathered_by(thread)
  return thread >= 64 and 1 or 2 * gathered_by(2 * thread)
end

for _, backend in ipairs({ "cuda", "spare" }) do
  t.test("no block of the heap overlaps another on " .. backend, function()
    local source = t.root .. "/tests/cases/programs/heap_threads.c"
    local report = run(backend, source, "k", { "i32[2]" }, "--heap", THREADS * 4096)
    t.equal({ t.null, { 0, THREADS } }, { report.exception, report.buffers[1] })
  end)

  t.test("a swap hands over what was written before it on " .. backend, function()
    local rounds = 4
    local arguments = { "i32=" .. rounds, ("i32[%d]"):format(THREADS * rounds + 1), "i32[61]", "i32[2]" }
    local buffers = run(backend, HERE .. "kernels.c", "hand_over", arguments).buffers
    t.equal({ 0, THREADS * rounds - 61 }, buffers[#buffers])
  end)

  t.test("no update of a byte or a float is lost on " .. backend, function()
    local small = 100 | 100 << 8 | (-3 * THREADS & 0xffff) << 16
    local expected = { small, bits_of(THREADS), THREADS, bits_of(THREADS - 1) }
    t.equal(expected, run(backend, HERE .. "kernels.c", "contend", { "u32[4]" }).buffers[1])
  end)

  t.test("groups get through their barriers without the threads that threw on " .. backend, function()
    local terms, sums = {}, {}
    for group = 0, THREADS // 128 - 1 do
      -- In every other group an odd thread throws in the first round, and the terms that it would gather are left out.
      local thrower = group % 2 == 1 and group % 64
      for i = 0, 127 do
        terms[#terms + 1] = string.pack("i4", thrower and i == thrower + 64 and -1 or 1)
      end
      sums[group + 1] = thrower and 129 - gathered_by(thrower) or 128
    end
    local arguments = { "i32[]=@" .. t.write("terms", table.concat(terms)), ("i32[%d]"):format(#sums) }
    local report = run(backend, HERE .. "kernels.c", "sum_by_halves", arguments)
    t.equal(sums, report.buffers[2])
    local thread = report.exception.thread
    t.equal({ "AssertionError", 1, thread // 128 % 64 }, { report.exception.type, thread // 128 % 2, thread % 128 })
  end)
end

t.test("doubles in software give what the device's own do", function()
  local arguments = { "i32=" .. (t.has_gpu and 1 << 15 or 100), "i64[64]" }
  local own = run("cuda", HERE .. "kernels.c", "compute", arguments).buffers[1]
  assert(own[1] ~= own[2], "nothing was computed")
  t.equal(own, run("spare", HERE .. "kernels.c", "compute", arguments, "--emulate", "f64").buffers[1])
end)

t.test("a back end that only lacks i128 can compute with long doubles", function()
  t.write("k.c", "void k(long i, long *p) { if (!i) *p = (*p + 0.5L) * 2; }")
  t.equal({ (1 << 61) + 1 }, run("spare", "k.c", "k", { "i64[]=" .. (1 << 60) }).buffers[1])
end)

t.test("groups that PoCL runs side by side count their own barriers", function()
  t.write(
    "k.c",
    [[void abort(void), group_barrier(void);
    void k(long i, int *passed) {
      if (passed[1]) abort();
      for (long round = 0; round < 100 + i / 2 % 7; round++) group_barrier();
      __atomic_fetch_add(passed, 1, __ATOMIC_RELAXED);
    }]]
  )
  t.exits(0, t.sh({ t.need("clang-22"), "-O1", "-S", "-emit-llvm", "k.c" }))
  local launch = { "--threads", 1 << 16, "--group-size", 2, "--arg", "i32[2]" }
  t.equal({ { 1 << 16, 0 } }, t.run_on("pocl", "k.ll", "--each", "k", table.unpack(launch)).buffers)
end)
