-- Claims that are hard to prove: what is decided, and what is said when next to nothing is known.
local t = require("harness")

t.test("an arm that samples miss is aimed at, and one that no test reaches draws a warning", function()
  t.write(
    "quirks.lua",
    [[local q = require("foible")
    q.override("unrun", { sig = q.fn({ q.u64 }, q.u64), host = function(n) return n end, device = function(n)
      local i = q.u64(0)
      while i < n do
        if i == 1099511627777 then
          return 0
        end
        i = i + 1
      end
      return i
    end })]]
  )
  local report, result = t.json("check", "quirks.lua", "-b", "cuda", "--timeout", t.sanitized and 12 or 4)
  t.exits(0, result)
  local warning = t.diagnostic(report, "unverifiable", "left an arm of this branch unrun")
  t.equal({ "tested", "warning", 5 }, { report.quirks[1].verdict, warning.severity, warning.line })

  t.write(
    "pair.ll",
    [[define double @src(double %x, i64 %n) {
      %r = call double @llvm.sin.f64(double %x)
      ret double %r
    }
    define double @tgt(double %x, i64 %n) {
      %m = mul i64 %n, 77
      %rare = icmp eq i64 %m, 123456789123
      br i1 %rare, label %wrong, label %right
    wrong:
      ret double 2.0
    right:
      %r = call double @llvm.sin.f64(double %x)
      ret double %r
    }]]
  )
  report = t.json("prove", "pair.ll", "--cross-check", "--timeout", 1)
  t.equal("refuted", report.quirks[1].verdict)
  t.contains(table.concat(report.quirks[1].decided_by, " "), "aiming")
end)

if t.sanitized then
  return
end

t.test("a claim that was tested on few inputs draws a warning", function()
  t.write(
    "quirks.lua",
    [[local q = require("foible")
    local function define(name, is_narrow)
      local function filler(first)
        return function(p, count)
          count = count | (is_narrow and 0 or 4096)
          for i = q.u64(0), count do p[i ~ first] = 1 end
          p[count], p[count ~ 1] = 1, 1
        end
      end
      q.override(name, { sig = q.fn({ q.ptr(q.u8), q.u64 }), host = filler(0), device = filler(1),
        assume = function(_, count) return count < 4 or not is_narrow end })
    end
    define("long", false)
    define("short", true)]]
  )
  local report, result = t.json("check", "quirks.lua", "-b", "cuda", "--timeout", 2)
  t.exits(0, result)
  t.equal({ "tested", "proved" }, { report.quirks[1].verdict, report.quirks[2].verdict })
  t.equal("warning", t.diagnostic(report, "unverifiable", "`long`").severity)
  t.equal(1, #report.diagnostics)
end)

local CASES = t.root .. "/tests/cases/hard/"

local function verdicts_of(file, names, timeout)
  local words, found = { "check", CASES .. file, "-b", "cuda", "--timeout", timeout }, {}
  for _, name in ipairs(names) do
    table.move({ "--only", name }, 1, 2, #words + 1, words)
  end
  local report = t.json(table.unpack(words))
  for _, diagnostic in ipairs(report.diagnostics) do
    found[diagnostic.message:match("^an invariant of `(.-)`") or ""] = "misled"
  end
  for _, quirk in ipairs(report.quirks) do
    found[quirk.name] = quirk.verdict
  end
  return found
end

-- `expected` has the names for "proved", "refuted" and "not proved". The last are false claims that no run shows.
local function hold_to(file, expected)
  for answer, names in pairs(expected) do
    local found = verdicts_of(file, names, answer == "not proved" and 3 or 120)
    for _, name in ipairs(names) do
      local is_right = found[name] == answer or answer == "not proved" and found[name] and found[name] ~= "proved"
      assert(is_right, ("%s should be %s, and is %s"):format(name, answer, found[name]))
    end
  end
end

for file in ("atomicity counting fill invariant memory nonrestoring"):gmatch("%S+") do
  t.test(file .. ".lua gets the verdicts that it expects", function()
    local expected = {}
    for line in io.lines(CASES .. file .. ".lua") do
      local name, answer = line:match('"([%w_]+)".* %-%- expect: (.*)$')
      if name then
        expected[answer] = expected[answer] or {}
        table.insert(expected[answer], name)
      end
    end
    assert(next(expected), "it expects nothing")
    hold_to(file .. ".lua", expected)
  end)
end

t.test("a proved quirk is a lemma, but for poison and the bits of its NaNs", function()
  local found, given = {}, {}
  for _, quirk in ipairs(t.json("check", CASES .. "lemma.lua", "-b", "cuda", "--timeout", 1).quirks) do
    found[quirk.name], given[quirk.name] = quirk.verdict, quirk.given
  end
  t.equal({
    times = "proved",
    horner = "proved",
    skipping = "tested",
    horner_skipping = "tested",
    same = "proved",
    bits = "tested",
    zero = "proved",
    after = "unclaimed",
    poisoning = "tested",
    counted = "proved",
    ignoring = "tested",
  }, found)
  t.equal({ { kind = "claim", name = "times" } }, given.horner)
end)

-- Only `./dev thorough` goes past the first of these proofs. The wrong claims beside them are always tried.
local function sample(names)
  return t.thorough and names or { names[1] }
end

t.test("multiplication in software is proved, and a wrong one is not", function()
  local proved = sample({ "mul32", "mul32_moved", "mul64" })
  hold_to("soft_mul.lua", { proved = proved, refuted = { "mul32_twice", "mul64_twice" } })
end)

t.test("floats in software are proved, and wrong ones are not", function()
  hold_to("soft_floats.lua", {
    proved = sample({
      "add32",
      "div32",
      "div_by_bits32",
      "sqrt32",
      "sqrt64",
      "from_i64_32",
      "from_i64_64",
      "narrow",
      "fma32",
    }),
    refuted = { "add_wrong32", "add_wrong64", "div_wrong32", "div_wrong64" },
    ["not proved"] = { "div_by_bits_wrong32", "fma_wrong32" },
  })
end)

t.test("floats in whole words are proved, in rare formats too, and wrong ones are not", function()
  hold_to("soft_rare.lua", {
    proved = sample({ "mul_f64", "mul_f80", "div", "fma" }),
    refuted = { "mul_wrong_f64", "mul_wrong_f80", "div_wrong", "fma_wrong", "fma_wrong_at_zero" },
  })
end)

t.test("a division by an estimate of the reciprocal is proved, and a wrong one is not", function()
  hold_to(
    "reciprocals.lua",
    { proved = { "quotient" }, refuted = { "corrected_once", "within_1", "rarely_off", "past_the_range" } }
  )
end)

t.test("long buffers are tested on compiled code, past the lengths that are interpreted", function()
  t.write(
    "quirks.lua",
    [[local q = require("foible")
    local function filler(mask)
      return function(p, n)
        for i = q.u32(1), n do p[n - i & mask] = 1 end
      end
    end
    q.override("fill", { sig = q.fn({ q.ptr(q.u8), q.u32 }), host = filler(0xffffffff), device = filler(0x1ffff) })]]
  )
  local report = t.json("check", "quirks.lua", "-b", "cuda", "--timeout", 60)
  assert(tonumber(report.quirks[1].counterexample.args[2]) > 0x20000, "the sides agree up to 2^17")
end)

t.test("an unknown function that both sides call is among what a proof is given", function()
  t.write(
    "quirks.lua",
    [[local q = require("foible")
    local sig = q.fn({ q.u32 }, q.u32)
    local hash = q.extern("hash", sig)
    q.override("twice", { sig = sig, host = function(x) return hash(x) * 2 end, device = function(x) return hash(x) << 1 end })]]
  )
  local quirk = t.json("check", "quirks.lua", "-b", "cuda").quirks[1]
  t.equal({ "proved", { { kind = "call", name = "hash" } } }, { quirk.verdict, quirk.given })
end)

t.test("no method proves the one that rounds twice", function()
  local report =
    t.json("check", CASES .. "soft_mul.lua", "-b", "cuda", "--only", "mul32_twice", "--cross-check", "--timeout", 2)
  t.equal({ "inconsistent", 1 }, { report.diagnostics[1].code, #report.diagnostics })
end)
