-- What `./dev mutate` runs, from the root of the checkout. docs/testing.md describes it. The source is never changed:
-- an edited copy of one file is compiled, and linked into each test ahead of the library.
package.path = "tests/?.lua;" .. package.path
local faults, t = require("mutate.faults"), require("harness")

local USAGE = "usage: ./dev mutate [COUNT [SEED]] [--only TEXT]..."
local LEAST_SCORE = 95
local FLAGS = "-O1 -g0 -w -fsanitize=undefined -fsanitize-trap=undefined"
local SECONDS = 30 -- a test that takes longer hangs, which catches the fault

-- A test's program, and which of its tests to run.
local TESTS = {
  model = "prove_pair_test the_model*",
  random = "prove_pair_test no_method*",
  long = "prove_pair_test induction*",
  terms = "prove_term_test",
  searches = "prove_search_test",
  vectors = "prove_search_test vector*",
  identities = "prove_identity_test",
  evaluator = "prove_evaluate_test",
  methods = "prove_rule_test a_method*",
  limbs = "prove_wide_test",
  wide = "prove_rule_test rules_of_wide*",
  unknown = "prove_rule_test rules_of_unknown*",
  reciprocals = "prove_rule_test rules_of_reciprocals",
  ulp = "prove_rule_test an_ulp*",
}
for topic in ("instructions memory calls promises threads throws claims loops globals"):gmatch("%a+") do
  TESTS[topic] = "prove_rule_test rules_of_" .. topic
end

-- For a file or else its folder, the tests that cover it, with the likeliest and quickest first.
local COVERING = {
  ["claim.c"] = "evaluator",
  term = "identities terms evaluator searches model",
  sat = "identities searches terms methods",
  ["sat/smt.c"] = "searches instructions",
  algebra = "identities searches methods",
  compiled = "vectors ulp methods instructions throws",
  methods = "methods ulp claims searches instructions random",
  execute = "claims ulp memory promises threads unknown throws instructions calls model",
  ["execute/leap.c"] = "loops long",
  ["execute/attempts.c"] = "loops threads",
  ["execute/events.c"] = "loops threads",
  ["execute/calls.c"] = "unknown",
  ["execute/answer.c"] = "unknown",
  ["methods/reciprocal.c"] = "reciprocals",
  ["semantics/global.c"] = "globals",
  ["semantics/unknown.c"] = "unknown",
  ["semantics/wide.c"] = "limbs wide",
  induction = "loops long",
  trial = "claims ulp throws threads instructions methods memory",
  semantics = "instructions evaluator claims model calls memory",
  ["semantics/attribute.c"] = "calls promises unknown globals throws instructions",
  ["semantics/bulk.c"] = "calls threads",
  ["semantics/emit.c"] = "throws instructions model memory",
  ["semantics/flush.c"] = "claims",
  ["semantics/library.c"] = "evaluator claims instructions methods calls",
  ["semantics/loops.c"] = "claims threads model memory methods instructions",
  ["semantics/memory.c"] = "memory threads promises calls throws instructions",
  ["semantics/order.c"] = "threads unknown",
  ["semantics/promise.c"] = "promises unknown",
  ["semantics/throws.c"] = "throws calls",
  ["semantics/translate.c"] = "throws promises calls claims instructions memory threads",
}

local function succeeds(line)
  return os.execute(("exec >/dev/null 2>&1; %s"):format(line))
end

-- The command by which the build makes this target, from within its folder.
local function command_for(target)
  local pipe = assert(io.popen("ninja -C build -t commands -s " .. t.quote(target)))
  local command = pipe:read("a"):match("([^\n]+)\n$")
  assert(pipe:close() and command, "the build has no " .. target)
  return "cd build && " .. command
end

local function replaced(text, old, new)
  local first, last = text:find(old, 1, true)
  return text:sub(1, assert(first, old) - 1) .. new .. text:sub(last + 1)
end

-- "caught", "missed", or "invalid" for an edit that does not compile. With no text, it tries the source as it is.
local function try(fault, scratch)
  local object, source =
    "CMakeFiles/foible_core.dir/" .. fault.path .. ".o", assert(io.open(scratch .. "/fault.c", "w"))
  assert(source:write(fault.text()):close())
  local compile = command_for(object):match("^(.-) %-MD ")
  if not succeeds(("%s %s -c %s/fault.c -o %s/fault.o"):format(compile, FLAGS, scratch, scratch)) then
    return "invalid"
  end
  local file, linked = fault.path:match("prove/(.*)"), {}
  for test in (fault.tests or COVERING[file] or COVERING[file:match("%a+")]):gmatch("%a+") do
    local name, filter = TESTS[test]:match("^(%S+) ?(.*)")
    local program = scratch .. "/" .. name
    local link = replaced(command_for("tests/" .. name), "-o tests/" .. name, scratch .. "/fault.o -o " .. program)
    linked[name] = linked[name] or assert(succeeds(link), "cannot link " .. name)
    local run = ("CMOCKA_TEST_ABORT=1 timeout -s KILL %d %s %s"):format(
      SECONDS,
      program,
      filter ~= "" and t.quote(filter) or ""
    )
    if not succeeds("ulimit -c 0 -v 8000000; " .. run) then
      return "caught"
    end
  end
  return "missed"
end

-- Lines of harmless.txt are keys of faults, in paragraphs that each begin with the reason.
local function read_harmless(all)
  local exists, harmless = {}, {}
  for _, fault in ipairs(all) do
    exists[fault.key] = true
  end
  for line in io.lines("tests/mutate/harmless.txt") do
    if line:find("^[^#]") then
      harmless[line] = assert(exists[line], "tests/mutate/harmless.txt has a fault that cannot be made: " .. line)
    end
  end
  return harmless
end

local function parse(words)
  local options = { only = {} }
  while #words > 0 do
    local word = table.remove(words, 1)
    if word == "--worker" then
      options.worker = tonumber(table.remove(words, 1))
    elseif word == "--only" and words[1] then
      table.insert(options.only, table.remove(words, 1))
    elseif not word:find("^%d+$") or #options == 2 then
      io.stderr:write(USAGE, "\n")
      os.exit(2)
    else
      table.insert(options, math.tointeger(tonumber(word)))
    end
  end
  return options
end

local function choose(all, options)
  local wanted = {}
  for _, fault in ipairs(all) do
    local matches = #options.only == 0
    for _, text in ipairs(options.only) do
      matches = matches or fault.key:find(text, 1, true)
    end
    wanted[#wanted + 1] = matches and fault or nil
  end
  return faults.sample(wanted, options[1] or 200, options[2] or 1)
end

local function in_scratch(fault)
  local scratch = io.popen("mktemp -d"):read("l")
  local outcome = try(fault, scratch)
  os.execute("rm -rf " .. t.quote(scratch))
  return outcome
end

local quoted = {}
for i, word in ipairs(arg) do
  quoted[i] = t.quote(word)
end
local options, all = parse(table.move(arg, 1, #arg, 1, {})), faults.all()
local harmless, chosen = read_harmless(all), choose(all, options)
if options.worker then
  local fault = chosen[options.worker]
  print(options.worker, harmless[fault.key] and "harmless" or in_scratch(fault))
  return
end

-- Or every fault would count as caught.
local sound = {
  path = "src/prove/term/term.c",
  tests = "",
  text = function()
    return assert(io.open("src/prove/term/term.c")):read("a")
  end,
}
for name in pairs(TESTS) do
  sound.tests = sound.tests .. " " .. name
end
assert(in_scratch(sound) == "missed", "the tests fail with no fault in the prover")

local counts = { caught = 0, missed = 0, harmless = 0, invalid = 0 }
local workers = assert(
  io.popen(
    ("seq %d | xargs -r -P $(nproc) -n 1 lua5.4 %s %s --worker"):format(#chosen, arg[0], table.concat(quoted, " "))
  )
)
for line in workers:lines() do
  local index, outcome = line:match("^(%d+)\t(%a+)$")
  local fault = chosen[tonumber(index)]
  counts[outcome] = counts[outcome] + 1
  if outcome == "missed" then
    io.write(("%s:%d: no test notices\n  %s\n  for %s\n"):format(fault.path, fault.line, fault.key, fault.original))
      :flush()
  end
end
assert(workers:close(), "a fault could not be tried")
local harmful = counts.caught + counts.missed
print(
  ("%d of %d possible faults: %d caught, %d missed, %d listed as harmless, %d that do not compile"):format(
    #chosen,
    #all,
    counts.caught,
    counts.missed,
    counts.harmless,
    counts.invalid
  )
)
print(("%.1f%% of those that may change behaviour are caught"):format(100 * counts.caught / math.max(harmful, 1)))
os.exit(100 * counts.caught >= LEAST_SCORE * harmful)
