-- Claims that are hard to prove: what is decided, and what is said when next to nothing is known.
local t = require("harness")

t.test("a claim that was tested on few inputs draws a warning", function()
  t.write(
    "quirks.lua",
    [[local q = require("foible")
    local function define(name, is_narrow)
      local function filler(first)
        return function(p, count)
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
  local report, result = t.json("check", "quirks.lua", "-b", "cuda", "--timeout", 5)
  t.exits(0, result)
  t.equal({ "tested", "proved" }, { report.quirks[1].verdict, report.quirks[2].verdict })
  t.equal("warning", t.diagnostic(report, "unverifiable", "`long`").severity)
  t.equal(1, #report.diagnostics)
end)

if t.sanitized then
  return
end

local SOFT_MUL = t.root .. "/tests/cases/hard/soft_mul.lua"

t.test("multiplication in software is proved, and a wrong one is not", function()
  local found = {}
  for _, quirk in ipairs(t.json("check", SOFT_MUL, "-b", "cuda", "--timeout", 120).quirks) do
    found[quirk.name] = quirk.verdict
  end
  t.equal(
    { mul32 = "proved", mul32_moved = "proved", mul64 = "proved", mul32_twice = "refuted", mul64_twice = "refuted" },
    found
  )
end)

t.test("no method proves the one that rounds twice", function()
  local report = t.json("check", SOFT_MUL, "-b", "cuda", "--only", "mul32_twice", "--cross-check", "--timeout", 2)
  t.equal({ "inconsistent", 1 }, { report.diagnostics[1].code, #report.diagnostics })
end)
