-- A few of the programs that `./dev fuzz programs` runs thousands of.
local t = require("harness")
local csmith, trial = require("random.csmith"), require("random.trial")

local function expect_agreement(program, ways)
  for _, way in ipairs(trial.suitable(program, ways)) do
    local outcome, why, command = trial.outcome(program, way)
    local agrees = outcome == "same" or outcome == "valid"
    assert(agrees, ("%s on %s: %s\n%s"):format(outcome, way, why, command))
  end
end

t.test("random programs do what their native runs do", function()
  trial.shared = t.dir
  for seed = 1, t.sanitized and 4 or 16 do
    local program = trial.program(seed)
    expect_agreement(program, program.ways)
  end
end)

t.test("a program of Csmith's with tables of pointers has its checksum on PoCL, at -O0", function()
  trial.shared = t.dir
  local program = csmith.program("--seed 7008 --max-funcs 4")
  program.flags = "-O0"
  assert(trial.prepare(program))
  expect_agreement(program, { "pocl", "spv" })
end)

t.test("a program with barriers that PoCL's default method compiles wrongly has its results there", function()
  trial.shared = t.dir
  local program = trial.program(25)
  t.contains(program.source, "group_barrier")
  expect_agreement(program, { "pocl" })
end)

t.test("a result that differs from the native run's is found", function()
  trial.shared = t.dir
  local program = trial.program(1)
  t.write("idle.c", "void k(long i, int *in, int *rows, int *spare, int *totals, int *cells) { in[0] ^= !i; }")
  t.exits(0, t.sh("clang-22 -c -emit-llvm idle.c -o module.bc"))
  local outcome, why = trial.outcome(program, "cuda+")
  t.equal("wrong", outcome)
  t.contains(why, "element 0 of array")
end)
