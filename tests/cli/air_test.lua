-- Metal's output, held against what GPUCompiler.jl hands to Apple's tools. Those have not run on it.
local common = require("cli.toolchains.common")
local operations = require("cli.toolchains.operations")
local t = require("harness")

local sh = common.sh

local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

local INSTRUCTIONS = set_of([[
  ret br switch fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem shl lshr ashr and or xor alloca load store
  getelementptr trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast icmp fcmp phi call
  tail select extractelement insertelement shufflevector extractvalue insertvalue freeze
]])
local MATHS = [[
  acos acosh asin asinh atan atan2 atanh ceil cos cosh exp exp2 exp10 fabs floor fma fmax fmin log log2 log10 nextafter
  pow rint round rsqrt sin sinh sqrt tan tanh trunc
]]
local FUNCTIONS = {
  "llvm%.memcpy%.[pi.%d]+",
  "llvm%.memmove%.[pi.%d]+",
  "llvm%.memset%.[pi.%d]+",
  "air%.wg%.barrier",
  "air%.atomic%.fence",
}
for name in MATHS:gmatch("%S+") do
  table.move(
    { "air%." .. name .. "%.f32", "air%." .. name .. "%.f16", "air%.fast_" .. name .. "%.f32" },
    1,
    3,
    #FUNCTIONS + 1,
    FUNCTIONS
  )
end
for name in ("min%.[su] max%.[su] clz ctz popcount reverse_bits"):gmatch("%S+") do
  FUNCTIONS[#FUNCTIONS + 1] = "air%." .. name .. "%.i%d+"
end
for name in ("load store xchg cmpxchg%.weak add%.s sub%.s and%.s or%.s xor%.s min%.[su] max%.[su]"):gmatch("%S+") do
  FUNCTIONS[#FUNCTIONS + 1] = "air%.atomic%.%l+%." .. name .. "%.i32"
end
local REQUIRED = [[
  !air.version !air.language_version !air.compile_options !llvm.ident air.compile.denorms_disable SDK%sVersion
  air.max_device_buffers air.max_constant_buffers air.max_threadgroup_buffers air.max_textures
  air.max_read_write_textures air.max_samplers
]]

local function is_accepted(name, is_linkable)
  for _, pattern in ipairs(FUNCTIONS) do
    if name:find("^" .. pattern .. "$") then
      return true
    end
  end
  return is_linkable and name:find("^foible_input_")
end

-- All that AIR would not take in the text.
local function objections(text, is_linkable)
  local found = {}
  local function object(is_wrong, what)
    found[#found + 1] = is_wrong and what or nil
  end
  for line in text:gmatch("[^\n]+") do
    local code = line:gsub('"[^"]*"', ""):gsub("[%%@!][%w_.$-]+", ""):gsub("^%S+:$", "")
    local opcode = line:find("^  %S") and line ~= "  ]" and (code:match("^%s*=%s*(%l+)") or code:match("^%s*(%l+)"))
    object(opcode and not INSTRUCTIONS[opcode], line)
    for word in code:gmatch("[%w_]+") do
      local bits = word:match("^i(%d+)$")
      object(bits and not set_of("1 8 16 32 64")[bits], line)
      object(set_of("double ptr atomic addrspacecast noreturn asm thread_local")[word], line)
    end
    object(line:find("^declare") and not is_accepted(line:match("@([^(]*)"), is_linkable), line)
    object(opcode and code:find("call ") and not line:find("@[^ ]*%(") and not line:find('@"'), line)
    object(
      line:find("^@") and not line:find("addrspace%(2%) constant") and not line:find("addrspace%(3%) global"),
      line
    )
  end
  for pattern in REQUIRED:gmatch("%S+") do
    object(not text:find(pattern), "no " .. pattern)
  end
  object(not is_linkable and not text:find("!air.kernel"), "no kernel")
  return found
end

local function expect_accepted(subject)
  sh("FOIBLE %s -b metal -o out.ll && %s out.ll", subject, t.need("llvm-as-14"))
  t.equal({}, objections(t.read("out.ll"), subject:find("^lower")), subject)
end

t.test("the list refuses what LLVM's own form has", function()
  t.write(
    "k.ll",
    "@g = global i32 0\ndefine void @k(i64 %i, ptr %p) {\natomicrmw add ptr %p, i32 1 monotonic\nret void\n}"
  )
  local found = table.concat(objections(t.read("k.ll")), "\n")
  for _, part in ipairs({ "@g = global", "atomicrmw", "no !air.version", "no kernel" }) do
    t.contains(found, part)
  end
end)

t.test("AIR takes the library and the kernels, under each protocol", function()
  for i, subject in ipairs(common.subjects()) do
    for j, protocol in ipairs({ "site", "packed", "record", "mailbox" }) do
      if i <= 2 or i % 4 + 1 == j then
        expect_accepted(subject .. " --protocol " .. protocol)
        t.contains(t.read("out.ll"), protocol == "record" and "macosx15" or "air64-apple-macosx13")
      end
    end
  end
end)

t.test("AIR takes every intrinsic and atomic, and a fence asks for Metal 3.2", function()
  expect_accepted(
    "apply --each k " .. t.write("k.ll", (operations.module({ double = true, i128 = true, libm = true })))
  )
  t.contains(t.read("out.ll"), 'triple = "air64_v27-apple-macosx15')
  t.contains(t.read("out.ll"), '!{!"Metal", i32 3, i32 2, i32 0}')
end)

t.test("AIR takes the programs that run on Metal", function()
  for _, path in ipairs(t.glob("tests/cases/programs/*.c*")) do
    local text = t.read(path)
    local flags, ways = text:match("// run: ([^\n]-) %-%-threads[^\n]*\n// expect: [^e]"), text:match("// on: ([^\n]*)")
    if flags and not text:find("// run:[^\n]* %./") and (not ways or ways:find("metal")) then
      sh("clang-22 -O2 -c -emit-llvm %s %s -o k.bc", text:match("// compile: ([^\n]*)") or "", path)
      expect_accepted("apply k.bc " .. flags)
    end
  end
end)

local function applied(source)
  sh("clang-22 -O2 -S -emit-llvm %s", t.write("k.c", source))
  return t.json("apply", "k.ll", "--each", "k", "-b", "metal", "-o", "out.ll")
end

t.test("what AIR has no way to do is refused by name", function()
  t.diagnostic(
    applied("int count; void k(long i, int *p) { p[i] = count++; }"),
    "unsupported",
    "may be written (`count`)"
  )
  local through_a_table = "int a[2], b[2], *both[] = {a, b}; void k(long i, int *p) { p[i] = both[p[i]][i]++; }"
  t.diagnostic(applied(through_a_table), "unsupported", "may be written")
  t.diagnostic(applied("void k(long i, _Atomic long *p) { *p += i; }"), "unsupported", "64-bit atomics")
  t.contains(
    t.exits(2, t.foible("lower", "-b", "metal", "--mailbox", "global", "-o", "out.ll")).err,
    "no global variables"
  )
end)

t.test("volatile accesses go to the space that their pointer is in", function()
  local source = [[static const int fixed[] = {7, 8};
    void k(long i, int *p) { int own = 5; const volatile int *v = p[i] == 0 ? &own : p[i] == 1 ? fixed : p + 3; p[i] = *v; }]]
  t.equal({}, applied(source).diagnostics)
  expect_accepted("apply k.ll --each k")
  t.equal(
    { { 5, 7, 9, 9 } },
    t.run_on("metal+", "k.ll", "--each", "k", "--threads", 3, "--arg", "i32[]=0,1,2,9").buffers
  )
end)

t.test("a kernel of Apple's own gains the mailbox and the ids that it lacks, and their descriptions", function()
  t.write(
    "k.ll",
    [[
    target triple = "air64-apple-macosx13.0.0"
    declare void @abort()
    define void @k(ptr addrspace(1) %p, <3 x i32> %own) {
      call void @abort()
      unreachable
    }
    !air.kernel = !{!0}
    !0 = !{ptr @k, !{}, !{!1, !2}}
    !1 = !{i32 0, !"air.buffer", !"air.location_index", i32 4, i32 1, !"air.read_write"}
    !2 = !{i32 1, !"air.thread_position_in_threadgroup"}]]
  )
  expect_accepted("apply k.ll")
  local text = t.read("out.ll")
  t.contains(text, '!{i32 2, !"air.buffer", !"air.location_index", i32 5,')
  t.contains(text, '!{i32 5, !"air.threadgroups_per_grid"')
  t.equal(1, select(2, text:gsub("air.thread_position_in_threadgroup", "")))
end)

t.test("the library's output becomes part of a kernel that apply finishes", function()
  t.write("k.c", "int checked_add_i32_i32(int, int); void k(long i, int *p) { p[i] = checked_add_i32_i32(p[i], 1); }")
  sh("FOIBLE lower --only checked_add -b metal -o quirks.ll --protocol packed && clang-22 -O2 -S -emit-llvm k.c")
  expect_accepted("apply k.ll --link quirks.ll --each k --protocol packed")
end)
