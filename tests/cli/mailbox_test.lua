-- The mailbox as a kernel's last parameter.
local common = require("cli.toolchains.common")
local t = require("harness")

local sh = common.sh

for _, way in ipairs(t.sanitized and { "cuda+" } or { "pocl", "intel" }) do
  t.test("the listed runs on " .. way, function()
    for i, run in ipairs(common.runs) do
      if not t.sanitized or i % 7 == 0 then
        common.expect(run, way, common.module(run.module), "--mailbox", "argument")
      end
    end
  end)
end

local THROUGH_POINTERS = [[
#include <stdlib.h>
__attribute__((noinline)) int halve(int x) { if (x & 1) abort(); return x / 2; }
__attribute__((noinline)) static int keep(int x) { return x; }
int (*const table[])(int) = {keep, halve};
void k(long i, int *p) { p[i] = table[p[i] > 0](p[i]); }
void quiet(long i, int *p) { p[i] = 1; }
]]

for _, way in ipairs(t.sanitized and { "host" } or { "host", "pocl", "cuda+", "amdgpu+" }) do
  t.test("each protocol reports through pointers to functions, launch after launch, on " .. way, function()
    sh("clang-22 -O1 -S -emit-llvm %s", t.write("k.c", THROUGH_POINTERS))
    for _, protocol in ipairs({ "site", "record", "packed", "mailbox", way ~= "amdgpu+" and "print" or nil }) do
      local report = t.run_on(
        way,
        "k.ll",
        "--each",
        "k",
        "--threads",
        3,
        "--group-size",
        2,
        "--repeat",
        2,
        "--mailbox",
        "argument",
        "--protocol",
        protocol,
        "--arg",
        "i32[]=-3,8,6"
      )
      t.equal({ { { -3, 2, 3 } }, t.null }, { report.buffers, report.launches[1].exception }, protocol)
      local thrown = report.launches[2].exception
      t.equal(protocol == "packed" and t.null or 2, thrown.thread, protocol)
    end
  end)
end

t.test("every kernel takes it, no global is left, and the manifest says so", function()
  sh("clang-22 -O1 -S -emit-llvm %s", t.write("k.c", THROUGH_POINTERS))
  sh("FOIBLE apply k.ll --each k --each quiet --bounded -b cuda --mailbox argument -o out.ll")
  t.lacks(t.read("out.ll"), "foible_exception")
  t.lacks(t.read("out.ll"), "foible_input")
  assert(t.read("out.ll"):find("@quiet%([^\n]*i64 %%threads, ptr addrspace%(1%) %%mailbox%)"))
  t.equal("argument", t.decode(t.read("out.ll.manifest.json")).mailbox)
  local report = t.json("apply", "k.ll", "-b", "cuda", "--mailbox", "argument", "-o", "out.ptx")
  t.diagnostic(report, "unsupported", "no kernel passes it the mailbox")
  t.contains(t.exits(2, t.foible("apply", "k.ll", "-b", "cuda", "--mailbox", "box", "-o", "out.ll")).err, "not `box`")
end)

t.test("an exported function asks the program that links it", function()
  t.write(
    "main.c",
    [[
    static unsigned long mailbox;
    void *foible_input_mailbox(void) { return &mailbox; }
    int checked_add_i32_i32(int, int);
    int main(void) { return checked_add_i32_i32(1, 2) != 3 || mailbox || checked_add_i32_i32(1 << 30, 1 << 30) || !mailbox; }]]
  )
  sh("FOIBLE lower --only checked_add -b host --mailbox argument -o out.o && clang-22 main.c out.o && ./a.out")
end)

t.test("an OpenCL kernel's descriptions of its arguments grow with it", function()
  t.write("k.cl", "kernel void k(global int *p) { if (*p) __builtin_trap(); }")
  sh("clang-22 -cl-std=CL2.0 -cl-kernel-arg-info -target spirv64 -O1 -S -emit-llvm k.cl")
  t.contains(sh("FOIBLE apply k.ll --kernel k -b pocl --mailbox argument -o -").out, '!{!"p", !"foible_mailbox"}')
  local report = t.run_on("pocl", "k.ll", "--kernel", "k", "--threads", 1, "--mailbox", "argument", "--arg", "i32[]=1")
  t.equal("Abort", report.exception.type)
end)
