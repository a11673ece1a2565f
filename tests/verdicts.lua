-- Rewrites quirks/verdicts.txt; run it as `./dev verdicts [NAME]...`.
-- A claim whose content is unchanged keeps its line, unless it matches a NAME or * pattern. The others are decided.
-- A named claim gets half an hour, or FOIBLE_SECONDS. If it needs more than a few seconds it is marked slow,
-- and `check` then takes its verdict on trust.
package.path = "tests/?.lua;" .. package.path
local t = require("harness")

local function verdicts_of(words)
  for i, word in ipairs(words) do
    words[i] = t.quote(word)
  end
  local pipe <close> = assert(io.popen(t.quote(t.command) .. " --json --no-cache " .. table.concat(words, " ")))
  local report = t.decode(pipe:read("a"))
  for _, diagnostic in ipairs(report.diagnostics) do
    if diagnostic.severity == "error" then
      io.stderr:write(("The library has an error, which `foible check` shows: %s\n"):format(diagnostic.message))
      os.exit(1)
    end
  end
  return report.quirks
end

local by_key, slow = {}, {}
for key in t.read(t.root .. "/quirks/verdicts.txt"):gmatch("\n(%x+)\t[^\n]*\tslow%f[\n]") do
  slow[key] = true
end

local function record(verdicts)
  for _, verdict in ipairs(verdicts) do
    local known = by_key[verdict.key]
    -- What a claim rests on depends on the back end, so the file has the verdict on its own code.
    local method = (verdict.reason or ""):match("`(%l+)` proves the rest$")
    if method then
      verdict.verdict, verdict.method = "proved", method
    end
    if verdict.key and (not known or known.verdict ~= "proved") then
      by_key[verdict.key] = verdict
    end
  end
  return verdicts
end

record(verdicts_of({ "matrix" }))

local function check(names, seconds)
  local words = { "check", "--timeout", seconds }
  for _, name in ipairs(names) do
    table.move({ "--only", name }, 1, 2, #words + 1, words)
  end
  return #names > 0 and record(verdicts_of(words)) or {}
end

local left = {}
for _, verdict in ipairs(check(arg, "5")) do
  if verdict.key then
    by_key[verdict.key], slow[verdict.key] = verdict, verdict.verdict ~= "proved"
    left[#left + 1] = slow[verdict.key] and verdict.name or nil
  end
end
check(left, os.getenv("FOIBLE_SECONDS") or "1800")

local claims, tested = {}, 0
for _, verdict in pairs(by_key) do
  claims[#claims + 1] = verdict
  verdict.label = verdict.name .. " " .. verdict.signature
end
table.sort(claims, function(a, b)
  return a.label .. a.key < b.label .. b.key
end)

local file <close> = assert(io.open("quirks/verdicts.txt", "w"))
file:write("foible-verdicts 1\n# Written by `./dev verdicts`. Each key names the code of both sides of one claim.\n")
for _, claim in ipairs(claims) do
  local fields = { claim.key, claim.verdict, claim.label, claim.method }
  if claim.verdict == "tested" then
    table.move({ ("%d"):format(claim.inputs), (claim.reason:gsub("%s", " ")) }, 1, 2, #fields + 1, fields)
    tested = tested + 1
    print(("only tested: %s: %s"):format(claim.label, claim.reason))
  elseif slow[claim.key] then
    fields[#fields + 1] = "slow"
  end
  file:write(table.concat(fields, "\t"), "\n")
end
print(("quirks/verdicts.txt has %d proved claims and %d tested"):format(#claims - tested, tested))
