-- `foible prove`, and what the prover does for `check`: time-outs, the cache, interruption.
local t = require("harness")

local function verdict_of(...)
  local report, result = t.json("prove", ...)
  return assert(report.quirks[1], result.out), result, report
end

for _, path in ipairs(t.glob("tests/cases/pairs/*.ll")) do
  t.test(path:match("[^/]*$"), function()
    local expected = t.read(path):match("^; expect: ([^\n]*)")
    local entry, result = verdict_of(path, "--timeout", "200")
    if expected == "not proved" then
      assert(entry.verdict ~= "proved")
    else
      t.equal(expected, entry.verdict)
    end
    t.exits(entry.verdict == "refuted" and 1 or 0, result)
  end)
end

-- Without optimisation, so that each side stays as it is written.
t.test("the idioms of back ends are decided", function()
  t.need("clang-22")
  local source = t.glob("tests/cases/pairs/idioms.c")[1]
  t.exits(
    0,
    t.sh({ "clang-22", "-fno-math-errno", "-ffp-contract=off", "-S", "-emit-llvm", source, "-o", "idioms.ll" })
  )
  local count = 0
  for name in t.read("idioms.ll"):gmatch("@([%w_]+)_src%(") do
    local entry =
      verdict_of("idioms.ll", "--host", name .. "_src", "--device", name .. "_tgt", "-j1", "--timeout", "200")
    t.equal({ name, name:find("^wrong") and "refuted" or "proved" }, { name, entry.verdict })
    count = count + 1
  end
  assert(count > 25)
end)

-- True, but only because 2^127 - 1 is prime.
local HARD = [[
define i1 @src(i64 %a, i64 %b) {
  ret i1 false
}
define i1 @tgt(i64 %a, i64 %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %p = mul i128 %x, %y
  %r = icmp eq i128 %p, 170141183460469231731687303715884105727
  ret i1 %r
}
]]

local SHIFT = [[
define i32 @src(i32 %x) {
  %r = udiv i32 %x, 4
  ret i32 %r
}
define i32 @tgt(i32 %x) {
  %r = lshr i32 %x, 2
  ret i32 %r
}
]]

t.test("a counterexample is shrunk, and shown with its place", function()
  t.write("pair.ll", (SHIFT:gsub("udiv", "sdiv"):gsub("lshr", "ashr")))
  local entry, _, report = verdict_of("pair.ll")
  t.equal({ args = { "0xffffffff" }, host = "0x00000000", device = "0xffffffff" }, entry.counterexample)
  t.equal(5, t.diagnostic(report, "inconsistent").line)
  t.contains(t.foible("prove", "pair.ll").err, "x = -1 (0xffffffff)")
end)

t.test("the functions can be named, and a wrong name or type is an error", function()
  t.write("pair.ll", SHIFT:gsub("@src", "@divide") .. "declare i8 @narrow(i8)\n")
  t.equal("proved", verdict_of("pair.ll", "--host", "divide").verdict)
  t.diagnostic(t.json("prove", "pair.ll"), "unresolved", "no function `src`")
  t.diagnostic(t.json("prove", "pair.ll", "--host", "narrow"), "type", "(i8) -> i8")
  t.exits(2, t.foible("prove", "absent.ll"))
end)

t.test("a hard claim is tested at its time-out, and tried again when given longer", function()
  t.write("hard.ll", HARD)
  local entry, result = verdict_of("hard.ll", "--timeout", "0.4")
  t.exits(0, result)
  t.equal("tested", entry.verdict)
  t.contains(entry.reason, "within 0.4 s")
  assert(entry.inputs > 0)
  t.equal(true, verdict_of("hard.ll", "--timeout", "0.3").cached)
  assert(not verdict_of("hard.ll", "--timeout", "0.5").cached)
  t.diagnostic(t.json("prove", "hard.ll", "--timeout", "0.3", "--require", "proved"), "unverifiable", "tested")
end)

t.test("the cache follows the code, and ignores a damaged entry", function()
  local function prove(text)
    return verdict_of(t.write("pair.ll", text), "--cache", "kept")
  end
  assert(not prove(SHIFT).cached)
  t.equal(true, prove("; a comment\n" .. SHIFT:gsub("%%r", "%%result")).cached)
  local entry = t.sh("ls kept/verdicts-1/*").out:match("[^\n]*")
  local sound = t.read(entry)
  for _, damaged in ipairs({ "", sound:sub(1, -2), sound:sub(1, 40) .. "\2" .. sound:sub(42) }) do
    t.write(entry, damaged)
    local again = prove(SHIFT)
    t.equal("proved", again.verdict)
    assert(not again.cached)
  end
  t.equal("refuted", prove((SHIFT:gsub("lshr", "lshr exact"))).verdict)
end)

t.test("processes can share a cache", function()
  t.write("pair.ll", SHIFT)
  local result = t.sh(("for i in 1 2 3 4; do %s prove pair.ll --cache kept & done; wait"):format(t.quote(t.command)))
  t.equal(4, select(2, result.out:gsub("tgt", "")))
  t.equal("1\n", t.sh("ls -A kept/verdicts-1 | wc -l").out)
end)

t.test("an interrupt leaves no process", function()
  local count = ("grep -l %s /proc/[0-9]*/cmdline 2>/dev/null | wc -l"):format(t.quote(t.dir .. "/[h]ard.ll"))
  t.write("hard.ll", HARD)
  t.write(
    "interrupt.sh",
    ([[
set -m
%s prove %s --timeout 500 &
until [ "$(%s)" -ge 5 ]; do sleep 0.05; done
kill -INT $!
wait $!
for i in $(seq 100); do [ "$(%s)" = 0 ] && echo none && break; sleep 0.05; done
]]):format(t.quote(t.command), t.quote(t.path("hard.ll")), count, count)
  )
  t.contains(t.sh("timeout 100 bash interrupt.sh").out, "none")
end)
