-- On the way to a throw, `apply` cuts what only serves the exception. Each other effect is kept, or is an error.
local t = require("harness")

local CASES = t.root .. "/tests/cases/cutting/"
local INPUTS = { -9, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 21, 24, 28, 31, 36, 44, 47 }

local function kernels_of(source)
  local names = {}
  for name in t.read(CASES .. source):gmatch("\n[Kk][%a!]+%(([%w_]+)") do
    names[#names + 1] = name
  end
  return names
end

-- What each kernel leaves for each input, and whether it throws.
local function drive(names, objects)
  local list = t.quote("-DKERNELS=X(" .. table.concat(names, ") X(") .. ")")
  t.exits(0, t.sh(("clang-22 -w %s %s/tests/cli/apply/driver.c %s -lm"):format(list, t.root, objects)))
  local lines = t.exits(0, t.sh("./a.out " .. table.concat(INPUTS, " "))).out:gmatch("[^\n]+")
  local results = {}
  for _, name in ipairs(names) do
    results[name] = {}
    for i = 1, #INPUTS do
      results[name][i] = lines():gsub("throws.*", "throws")
    end
  end
  return results
end

local function run_on(way, name, expected)
  local arguments = { "--arg", "i32[]=" .. table.concat(INPUTS, ","), "--arg", ("i32[%d]"):format(#INPUTS) }
  local report = t.run_on(way, "module.ll", "--each", name, "--threads", #INPUTS, table.unpack(arguments))
  local left = {}
  for i, line in ipairs(expected) do
    left[i] = tonumber(line:match("%S+"))
  end
  t.equal(left, report.buffers and report.buffers[2] or report.diagnostics, name .. " on " .. way)
  t.contains(expected[report.exception.thread + 1], "throws")
end

-- Kernels named host_* need what some devices lack.
local function test_source(source, native, variants, ways)
  t.test(source .. " leaves what the host leaves, and throws where it throws", function()
    t.need(native:match("^%S+"))
    local names = kernels_of(source)
    t.exits(0, t.sh(native:format(CASES .. source) .. " -o native.a"))
    local expected = drive(names, ("-DCAUGHT %s/tests/cli/apply/catcher.cpp native.a -lstdc++"):format(t.root))
    for i = t.sanitized and #variants or 1, #variants do
      t.exits(0, t.sh(variants[i]:format(CASES .. source) .. " -o module.ll"))
      local each = " --each " .. table.concat(names, " --each ")
      t.exits(0, t.sh(t.quote(t.command) .. " apply module.ll -b host -o out.o" .. each))
      local applied = drive(names, "-DAPPLIED out.o")
      for n, name in ipairs(names) do
        t.contains(table.concat(expected[name]), "throws")
        t.equal(expected[name], applied[name], name .. " by " .. variants[i])
        if not name:find("^host_") and not t.sanitized and (i + n) % 2 == 0 then
          run_on(ways[(i + n) // 2 % #ways + 1], name, expected[name])
        end
      end
    end
  end)
end

local WAYS = { "pocl", "cuda+", "metal+", "amdgpu+" }
local function by_clang(...)
  local variants = {}
  for i, flags in ipairs({ ... }) do
    variants[i] = "clang-22 -w -g -S -emit-llvm %s " .. flags
  end
  return variants
end

test_source("messages.c", "clang-22 -w -c %s", by_clang("-O0", "-O1", "-O2 -D_FORTIFY_SOURCE=2", "-O3"), WAYS)
local cxx = by_clang("-std=c++17 -O0", "-std=c++20 -O0", "-std=c++17 -O2", "-std=c++20 -O3 -D_GLIBCXX_ASSERTIONS")
test_source("messages.cpp", "clang-22 -std=c++17 -c %s", cxx, WAYS)
test_source("cleanups.cpp", "clang-22 -std=c++17 -c %s", cxx, WAYS)
local rust = "rustc --edition 2021 %s "
test_source("cleanups.rs", rust .. "--crate-type staticlib", {
  rust .. "-g --crate-type lib --emit llvm-ir",
  rust .. "-O --crate-type lib --emit llvm-ir",
}, WAYS)

local HEADERS = [[
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
]]

-- Gives the report of each level. `code` is the exit code that they must come with.
local function apply(code, source, ...)
  local reports = {}
  t.write("k.cpp", HEADERS .. source)
  for i, level in ipairs({ "-O0", "-O2" }) do
    t.exits(0, t.sh({ "clang-22", "-w", "-g", level, "-S", "-emit-llvm", "k.cpp", "-o", "module.ll" }))
    local report, result = t.json("apply", "module.ll", "-b", "cuda", "--each", "k", "-o", "out.ll", ...)
    t.exits(code, result)
    reports[i] = report
  end
  return reports
end

local function kernel(doomed, before)
  local text = '%s\nextern "C" void k(long i, int *in, int *out) { if (in[i] < 0) {\n%s\n} }'
  return text:format(before or "", doomed)
end

local function notes_of(diagnostic)
  local notes = {}
  for i, note in ipairs(diagnostic.notes) do
    notes[i] = note.message
  end
  return table.concat(notes, "\n")
end

for what, case in pairs({
  ["a call that nothing defines"] = { "scale(in[i]); abort();", "int scale(int);", "`scale`", "`q.runtime`" },
  ["a store of what printing gives"] = { 'out[i] = printf("%d", in[i]); abort();', "", "`printf`", "k.cpp:8 depends" },
  ["a store that a stream decides"] = { "if (std::cerr << in[i]) out[i] = 1; abort();", "", "operator<<", "an effect" },
  ["a message in the kernel's buffer"] = { 'sprintf((char *)out, "%d", in[i]); abort();', "", "`sprintf`", "outlives" },
  ["a count by %n"] = { 'printf("%d%n", in[i], out); abort();', "", "`printf`", "`%n`" },
  ["a count with a flag"] = { 'printf("%d%-n", in[i], out); abort();', "", "`printf`", "`%n`" },
  ["a count in one of two formats"] = { 'printf(in[i] & 1 ? "%p" : "a%n", out); abort();', "", "`printf`", "`%n`" },
  ["a format that is not known"] = { "printf((char *)in, out); abort();", "", "`printf`", "`%n`" },
  ["a count through a va_list"] = {
    'say("a%n", out); abort();',
    [[static void say(const char *format, ...) {
        __builtin_va_list list; __builtin_va_start(list, format); vfprintf(stderr, format, list); }]],
    "`vfprintf`",
    "`%n`",
  },
  ["a stream that is asked to throw"] = {
    "std::ostringstream s; s.exceptions(s.failbit); s.setstate(s.failbit); out[i] = 1; abort();",
    "#include <sstream>",
    "`std::basic_ios<",
  },
  ["an insertion that may be out of range"] = {
    'std::string s = std::to_string(i); s.insert(-in[i], "x"); out[i] = 1; abort();',
    "",
    "basic_string",
  },
  ["a buffer of the program's own that is printed"] = {
    "Source source; source.count = out; std::cerr << &source; abort();",
    [[#include <sstream>
      struct Source : std::stringbuf { int *count; int underflow() override { ++*count; return -1; } };]],
    "operator<<",
  },
  ["a choice of throws by the message"] = {
    'char b[9]; sprintf(b, "%d", in[i]); if (b[1] == 50) abort(); throw 1;',
    "",
    "`sprintf`",
    "the throw at",
  },
  ["a loop that waits for printing"] = {
    "while (out[0] < 4) { pad(&out); in[i]--; } abort();",
    '__attribute__((noinline)) void pad(int **at) { **at += printf("%d", 1); }',
    "`printf`",
    "an effect",
  },
  ["a manipulator that counts"] = {
    "put(std::cerr, bump); abort();",
    [[int count; static std::ostream &bump(std::ostream &s) { count++; return s; }
      static void put(std::ostream &s, std::ostream &(*volatile f)(std::ostream &)) { s << f; }]],
    "std::cerr",
  },
  ["a destructor that calls what nothing defines"] = { "Lock lock; throw 1;", "struct Lock { ~Lock(); };", "~Lock" },
}) do
  t.test(what .. " is an error on the way to a throw", function()
    for _, report in ipairs(apply(1, kernel(case[1], case[2]))) do
      t.contains(notes_of(t.diagnostic(report, "unresolved", case[3])), case[4] or "")
    end
  end)
end

t.test("a handler that reads the exception is an error", function()
  local thrower = "__attribute__((noinline)) static void f(int x) { if (x & 1) throw x; }"
  for _, report in ipairs(apply(1, kernel("try { f(in[i]); } catch (int code) { out[i] = code; throw; }", thrower))) do
    t.contains(notes_of(t.diagnostic(report, "unsupported", "a `catch` that reads the exception")), "an effect")
  end
end)

t.test("a handler that throws anew must not lose what the caught exception's destructor does", function()
  local before = [[struct E { int *p; ~E() { *p = 9; } };
    __attribute__((noinline)) static void f(int x, int *p) { if (x & 1) throw E{p}; }]]
  for _, tried in ipairs({ "f(in[i], out);", "throw E{out};" }) do
    local source = kernel("try { " .. tried .. " } catch (%s) { out[1] = 2; throw %s; }", before)
    for _, taken in ipairs({ "E &", "..." }) do
      for _, report in ipairs(apply(1, source:format(taken, "5"))) do
        t.diagnostic(report, "unsupported", "runs `E::~E`")
      end
    end
    apply(0, source:format("E &", ""))
    apply(0, source:format("int", "5"))
  end
end)

t.test("a message that is made beforehand is not cut if anything else needs it", function()
  local source = [[extern "C" void k(long i, int *in, int *out) {
    std::string message = std::to_string(in[i]) + " is a value that may be negative";
    if (in[i] < 0) throw std::runtime_error(message);
    %s; }]]
  for _, report in ipairs(apply(1, source:format("std::cerr << message"))) do
    t.diagnostic(report, "unresolved", "std::cerr")
  end
  for _, use in ipairs({ "out[i] = message[0]", "message.at(in[i])" }) do
    t.write("k.cpp", HEADERS .. source:format(use))
    t.exits(0, t.sh("clang-22 -w -O2 -S -emit-llvm k.cpp"))
    t.exits(0, t.foible("apply", "k.ll", "-b", "cuda", "--each", "k", "-o", "out.ll"))
    t.contains(t.read("out.ll"), "@malloc(")
  end
end)

t.test("an allocation that may exhaust the host is no message", function()
  local source = [[extern "C" void k(long i, long *sizes) {
    char *volatile block = new char[*sizes]; delete[] block; if (i > 9) throw 1; }]]
  apply(0, source)
  t.contains(t.read("out.ll"), "@malloc(")
end)

for what, case in pairs({
  ["stores"] = { "unsafe { *self.0 = 5 }", 'let m = format!("{}", D(p)); std::process::exit(1)' },
  ["panics"] = { "assert!(!self.0.is_null())", 'eprintln!("{}", D(p)); std::process::abort()' },
  ["unwraps"] = { "u8::try_from(self.0 as usize).unwrap()", 'eprintln!("{}", D(p)); std::process::abort()' },
  ["stores within a derived one"] = {
    "unsafe { *self.0 = 5 }",
    'eprintln!("{:?}", Outer(1, D(p))); std::process::abort()',
  },
  ["stores behind `dyn`"] = {
    "unsafe { *self.0 = 5 }",
    'eprintln!("{}", &D(p) as &dyn Display); std::process::abort()',
  },
  ["stores within nested arguments"] = { "unsafe { *self.0 = 5 }", 'die(format_args!("{}", D(p)))' },
}) do
  t.test("a Rust formatter that " .. what .. " is an error on the way to a throw", function()
    local source = [[use std::fmt::*;
      struct D(*mut i32);
      #[derive(Debug)] struct Outer(i32, D);
      impl Display for D { fn fmt(&self, f: &mut Formatter) -> Result { %s; f.write_str("d") } }
      impl Debug for D { fn fmt(&self, f: &mut Formatter) -> Result { Display::fmt(self, f) } }
      #[inline(never)] fn die(message: Arguments) -> ! { eprintln!("fatal: {message}"); std::process::abort() }
      #[no_mangle] pub extern "C-unwind" fn k(i: i64, p: *mut i32) { if i > 0 { %s } }]]
    t.write("k.rs", source:format(case[1], case[2]))
    for level = 0, 2, 2 do
      local flags = " -Awarnings --edition 2021 --crate-type lib --emit llvm-ir k.rs -Copt-level=" .. level
      t.exits(0, t.sh(t.need("rustc") .. flags))
      local report = t.json("apply", "k.ll", "-b", "cuda", "--each", "k", "-o", "out.ll")
      local call = t.diagnostic(report, "unresolved", case[2]:find("format!") and "format_inner`" or "_eprint`")
      t.contains(notes_of(call), "which may do more than write the message")
    end
  end)
end

t.test("a panic whose own message has a formatter that stores is an error", function()
  local source = [[use std::fmt::*;
    #[derive(PartialEq)] struct D(*mut i32);
    impl Display for D { fn fmt(&self, f: &mut Formatter) -> Result { %s; f.write_str("d") } }
    impl Debug for D { fn fmt(&self, f: &mut Formatter) -> Result { Display::fmt(self, f) } }
    #[no_mangle] pub extern "C-unwind" fn k(i: i64, p: *mut i32, q: *mut i32) { if i > 0 { %s; } }]]
  local panics =
    { 'panic!("{}", D(p))', 'panic!("at {}", D(p))', "assert_eq!(D(p), D(q))", "Err::<(), D>(D(p)).unwrap()" }
  for _, panic in ipairs(panics) do
    for level = 0, 2, 2 do
      local function report_with(statement)
        t.write("k.rs", source:format(statement, panic))
        local flags = " -Awarnings --edition 2021 --crate-type lib --emit llvm-ir k.rs -Copt-level=" .. level
        t.exits(0, t.sh(t.need("rustc") .. flags))
        return (t.json("apply", "k.ll", "-b", "cuda", "--each", "k", "-o", "out.ll"))
      end
      t.diagnostic(report_with("unsafe { *self.0 = 5 }"), "unsupported", "writes memory that outlives the panic")
      t.equal({}, report_with("assert!(!self.0.is_null())").diagnostics)
    end
  end
end)

t.test("a variable that loses a write must not be read", function()
  local source = [[static int column;
    extern "C" void k(long i, int *in, int *out) { if (in[i] < 0) { column += printf("%%d", in[i]); abort(); } %s }]]
  apply(0, source:format(""))
  for _, report in ipairs(apply(1, source:format("out[i] = column;"))) do
    t.diagnostic(report, "unsupported", "`column` is read")
  end
end)

t.test("a script says what a program's own function does", function()
  local source = kernel(
    "char b[9]; app::spell(b, in[i]); app::log(b); out[i] = 1; abort();",
    [[
    namespace app { void spell(char *, int); void log(const char *); }]]
  )
  t.write(
    "app.lua",
    [[local q = require("foible")
    q.runtime("app::spell", { writes = { 1 } })
    q.runtime("logging", { symbol = "app::log*", role = "print" })]]
  )
  apply(0, source, "app.lua")
  t.contains(t.read("out.ll"), "store i32 1")
  t.diagnostic(apply(1, (source:gsub("spell%(b", "spell((char *)out")), "app.lua")[1], "unresolved", "app::spell")
  t.write("app.lua", 'require("foible").runtime("f", { role = "prints", writes = { 0 } })')
  local report = t.json("check", "app.lua")
  t.contains(t.diagnostic(report, "type", "`role`").help, "print")
  t.diagnostic(report, "type", "`writes`")
  t.write("app.lua", 'require("foible").runtime("f", { count = 1 })')
  t.diagnostic(t.json("check", "app.lua"), "type", "`count` and `too_great`")
end)

t.test("throws that the optimiser has merged twice over keep their types", function()
  local source = [[struct Failure { int code; };
    extern "C" void k(long i, int *in, int *out) {
      struct Done { int *flag; ~Done() { *flag = 9; } } done{out + i};
      if (in[i] == 1) throw in[1];
      if (in[i] == 2) throw Failure{in[2]};
      throw std::overflow_error(in[3] ? "odd" : "even"); }]]
  apply(0, source)
  for input, type in ipairs({ "int", "Failure", "std::overflow_error" }) do
    local given = ("i32[]=%d,0,0,0"):format(input)
    local report = t.run_on("cuda+", "module.ll", "--each", "k", "--threads", 1, "--arg", given, "--arg", "i32[1]")
    t.equal({ type, { 9 } }, { report.exception.type, report.buffers[2] })
  end
end)

t.test("a handler's site is the exception that leaves the kernel", function()
  local source = [[__attribute__((noinline)) static void f(int x) { if (x == 1) throw 1; if (x == 2) throw 2.5f; }
    extern "C" void k(long i, int *in, int *out) {
      try { f(in[i]); } catch (int) { throw std::range_error("anew"); } catch (...) { out[i] = 9; throw; } }]]
  apply(0, source)
  for input, type in ipairs({ "std::range_error", "float" }) do
    local report =
      t.run_on("cuda+", "module.ll", "--each", "k", "--threads", 1, "--arg", "i32[]=" .. input, "--arg", "i32[1]")
    t.equal({ type, { (input - 1) * 9 } }, { report.exception.type, report.buffers[2] })
  end
end)

t.test("a `catch` with effects is an error if the module does not show what it takes", function()
  local source = [[struct A { int a; }; struct B { int b; }; struct C : A, private B {};
    __attribute__((noinline)) static void f(int x) { if (x) throw C(); }
    extern "C" void k(long i, int *in, int *out) { try { f(in[i]); } catch (%s &) { out[i] = 9; throw; } }]]
  apply(0, source:format("C"))
  t.diagnostic(apply(1, source:format("B"))[1], "unsupported", "does not show whether that takes C")
end)

t.test("a thread that throws runs its cleanups, and its group passes the barrier", function()
  t.write(
    "wait.lua",
    [[local q = require("foible")
    q.device_function("wait", { sig = q.fn({}), device = function() q.barrier() end })]]
  )
  apply(
    0,
    [[extern "C" void wait() noexcept; struct Mark { int *p; ~Mark() { *p = 1; } };
    __attribute__((noinline)) static void f(int x) { if (x) throw 1; wait(); }
    extern "C" void k(long i, int *in, int *out) { Mark mark{out + i}; f(in[i]); }]],
    "wait.lua"
  )
  local launch = { "--each", "k", "--threads", 2, "--arg", "i32[]=1,0", "--arg", "i32[2]" }
  local report = t.run_on("opencl+", "module.ll", "wait.lua", table.unpack(launch))
  t.equal({ { 1, 1 }, 0 }, { report.buffers[2], report.exception.thread })
end)
