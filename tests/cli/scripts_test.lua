-- Checks each script of tests/cases/scripts against its comments:
--
--   -- flags: WORDS                   more arguments for `foible check`
--   -- expect: VERDICT                on the line that starts a definition, for each of its signatures
--   -- expect: error[CODE] TEXT       on a line that the error or one of its notes points to; its message has TEXT
--   -- expect anywhere: error[CODE]
--
-- The same goes for warning[CODE] and note[CODE]. A refuted claim is also the error `inconsistent`. No other error or
-- warning may appear, and each must have a place and say what to do.
local t = require("harness")

local function points_at(diagnostic, path, line)
  for _, place in ipairs({ diagnostic, table.unpack(diagnostic.notes) }) do
    if not line or (place.file == path and place.line == line) then
      return true
    end
  end
  return false
end

local function expect_diagnostic(report, path, line, expectation)
  local severity, code, text = expectation:match("^(%a+)%[([%a-]+)%] ?(.*)$")
  local found = false
  for _, diagnostic in ipairs(report.diagnostics) do
    if diagnostic.severity == severity and diagnostic.code == code and points_at(diagnostic, path, line) then
      if diagnostic.message:find(text, 1, true) then
        diagnostic.expected, found = true, true
      end
    end
  end
  return found
end

local function expect_verdict(report, path, line, verdict)
  local count = 0
  for _, quirk in ipairs(report.quirks) do
    if quirk.file == path and quirk.line == line then
      count = count + 1
      if quirk.verdict ~= verdict or (verdict == "refuted" and not quirk.counterexample) then
        return false
      end
    end
  end
  return count > 0 and (verdict ~= "refuted" or expect_diagnostic(report, path, line, "error[inconsistent]"))
end

for _, path in ipairs(t.glob("tests/cases/scripts/*.lua")) do
  t.test(path:match("[^/]*$"), function()
    local source, arguments, problems = t.read(path), { "check", path }, {}
    for word in (source:match("%-%- flags:([^\n]*)") or ""):gmatch("%S+") do
      arguments[#arguments + 1] = word
    end
    local report, result = t.json(table.unpack(arguments))
    local line, expectations = 0, 0
    for text in source:gmatch("([^\n]*)\n") do
      line = line + 1
      local anywhere, expectation = text:match("%-%- expect( ?%a*): (.*)$")
      if expectation then
        expectations = expectations + 1
        local holds = expectation:find("[", 1, true) and expect_diagnostic or expect_verdict
        if not holds(report, path, anywhere == "" and line or nil, expectation) then
          problems[#problems + 1] = ("line %d: expected %s"):format(line, expectation)
        end
      end
    end
    local status = 0
    for _, diagnostic in ipairs(report.diagnostics) do
      status = diagnostic.severity == "error" and 1 or status
      local whole = diagnostic.expected and diagnostic.help and diagnostic.column ~= t.null
      if diagnostic.severity ~= "note" and not whole then
        local what = diagnostic.expected and "no help or column" or "not expected"
        problems[#problems + 1] = ("line %s: %s: %s"):format(diagnostic.line, what, diagnostic.message)
      end
    end
    assert(expectations > 0, "the script expects nothing")
    assert(#problems == 0, table.concat(problems, "\n"))
    t.exits(status, result)
  end)
end
