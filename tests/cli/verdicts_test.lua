-- quirks/verdicts.txt must have exactly the library's claims, and a cold `check` must bear each of them out.
local t = require("harness")

local ADVICE = "; run `./dev verdicts`, and commit quirks/verdicts.txt"

local shipped = {}
for key, verdict, label, rest in t.read(t.root .. "/quirks/verdicts.txt"):gmatch("\n(%x+)\t(%a+)\t([^\t]*)([^\n]*)") do
  shipped[key] = { verdict = verdict, label = label, is_slow = rest:find("\tslow$") ~= nil }
end

local function label_of(verdict)
  return verdict.name .. " " .. verdict.signature
end

local function own_code_is_proved(verdict)
  return verdict.verdict == "proved" or (verdict.reason or ""):find("proves the rest$") ~= nil
end

-- With no time to prove anything, all that is known is what was shipped.
local function without_proving(...)
  return t.json("--no-cache", "--timeout", "0.001", ...)
end

t.test("each claim of the library has a shipped verdict, and each shipped verdict a claim", function()
  local report = without_proving("matrix")
  local met = {}
  for _, verdict in ipairs(report.quirks) do
    assert(not verdict.key or shipped[verdict.key], label_of(verdict) .. " is new or has changed" .. ADVICE)
    assert(not verdict.key or verdict.cached, label_of(verdict) .. " was proved again: is the build up to date?")
    met[verdict.key or ""] = true
  end
  t.equal({}, report.diagnostics, "diagnostics")
  for key, line in pairs(shipped) do
    assert(met[key], line.label .. " is no longer a claim of the library" .. ADVICE)
  end
end)

t.test("97% of the claims have a proof, not counting throws, and the docs say why any is only tested", function()
  local docs = t.read(t.root .. "/docs/library.md"):match("\n## What is only tested\n(.-)\n## ")
  local claims, proved = 0, 0
  for _, verdict in ipairs(without_proving("matrix").quirks) do
    assert(verdict.method ~= "identical", label_of(verdict) .. " is its own reference")
    assert(
      verdict.verdict ~= "tested" or docs:find("`" .. verdict.name .. "`", 1, true),
      label_of(verdict) .. " is only tested, which docs/library.md must say"
    )
    claims = claims + (verdict.key and 1 or 0)
    proved = proved + (verdict.key and own_code_is_proved(verdict) and 1 or 0)
  end
  assert(proved >= 0.97 * claims, ("only %d of %d claims are proved"):format(proved, claims))
end)

t.test("lower and apply take the shipped verdicts", function()
  t.write("in.ll", "define float @f(float %x, float %y) {\n %r = frem float %x, %y\n ret float %r\n}\n")
  local applied = without_proving("apply", "in.ll", "-b", "cuda", "-o", "out.ll").quirks[1]
  t.equal({ "fmod", "proved", true }, { applied.name, applied.verdict, applied.cached })
  local lowered = without_proving("lower", "--only", "mul128", "-b", "metal", "-o", "out.ll").quirks[1]
  t.equal({ "mul128", "proved", true }, { lowered.name, lowered.verdict, lowered.cached })
end)

t.test("a verdict does not outlive a change to the code that it is about", function()
  t.write("broken.lua", 'require("quirks.arithmetic.integer").high_product = function(x, y) return x & y end')
  local report, result = t.json("lower", "broken.lua", "--with-std", "--only", "mul128", "-b", "cuda", "-o", "out.ll")
  t.exits(1, result)
  t.diagnostic(report, "inconsistent", "`mul128`")
end)

t.test("with --timeout a slow claim is decided afresh too", function()
  local verdict = without_proving("check", "--only", "libm_cbrt", "-b", "metal").quirks[1]
  t.equal({ "tested", false }, { verdict.verdict, verdict.cached == true })
end)

-- The sanitizers see the same code in the tests above.
if not t.sanitized then
  t.test("a brief cold check refutes no claim, and proves most of them", function()
    local report, result = t.json("check", "--no-cache", "--timeout", 0.5)
    t.exits(0, result)
    local claims, proved = 0, 0
    for _, verdict in ipairs(report.quirks) do
      claims = claims + (verdict.key and 1 or 0)
      proved = proved + (verdict.key and not verdict.cached and own_code_is_proved(verdict) and 1 or 0)
    end
    assert(proved >= 0.6 * claims, ("only %d of %d claims are proved"):format(proved, claims))
  end)
end

if t.thorough and not t.sanitized then
  t.test("a cold check bears out the shipped verdicts", function()
    local report, result = t.json("check", "--no-cache")
    t.exits(0, result)
    for _, verdict in ipairs(report.quirks) do
      local is_slow = shipped[verdict.key] ~= nil and shipped[verdict.key].is_slow
      t.equal(is_slow, verdict.cached == true, label_of(verdict) .. " is taken on trust")
      -- On a slow machine a proof may run out of time, so that claim alone gets thirty times as long.
      if not own_code_is_proved(verdict) and shipped[verdict.key] and shipped[verdict.key].verdict == "proved" then
        for _, again in ipairs(t.json("check", "--no-cache", "--timeout", "600", "--only", verdict.name).quirks) do
          assert(
            again.key ~= verdict.key or own_code_is_proved(again),
            label_of(verdict) .. " is shipped as proved, but is " .. again.verdict
          )
        end
      end
    end
  end)
end
