-- The sandbox: its limits, what it keeps out, and that what it lets in is stock Lua that gives the same on every run.
local t = require("harness")

-- The sanitizers reserve terabytes of address space, and are several times slower.
local CAPS = t.sanitized and "" or "ulimit -v 1048576; ulimit -t 5; "

for _, path in ipairs(t.glob("tests/cases/limits/*.lua")) do
  t.test("limits/" .. path:match("[^/]*$"), function()
    local source = t.read(path)
    local line = "%s%s check --json %s %s"
    local result = t.sh(line:format(CAPS, t.quote(t.command), t.quote(path), source:match("%-%- flags:(.-)\n") or ""))
    local report = t.decode(t.exits(1, result).out)
    local expected = {}
    for code, text in source:gmatch("%-%- expect anywhere: error%[(%a+)%] ?(.-)\n") do
      expected[code] = t.diagnostic(report, code, text)
    end
    for _, diagnostic in ipairs(report.diagnostics) do
      assert(expected[diagnostic.code], diagnostic.message)
      assert(diagnostic.file == path and diagnostic.line > 1 and diagnostic.help, "no place or no help")
    end
  end)
end

local function printed_by(path, ...)
  local report, result = t.json("check", path, ...)
  t.exits(0, result)
  local lines = {}
  for i, diagnostic in ipairs(report.diagnostics) do
    lines[i] = diagnostic.message
  end
  return table.concat(lines, "\n")
end

local function printed(script, ...)
  return printed_by(t.write("s.lua", script), ...)
end

local function refused(code, part, script, ...)
  local report, result = t.json("check", t.write("in/s.lua", script), ...)
  t.exits(1, result)
  return t.diagnostic(report, code, part)
end

t.test("the replaced functions agree with stock Lua's", function()
  local path = t.root .. "/tests/cli/sandbox/library.lua"
  local ours = (printed_by(path) .. "\n"):gmatch("(.-)\n")
  local count = 0
  for line in t.exits(0, t.sh({ arg[-1], path })).out:gmatch("(.-)\n") do
    t.equal(line, ours())
    count = count + 1
  end
  assert(count > 8000)
end)

t.test("pairs and next have one order", function()
  local script = [[
    local first, second, third = {}, function() end, coroutine.create(print)
    local i8, i64 = require("foible").i8, require("foible").i64
    local all = { [third] = "third", [true] = "true", b = "b", [0.5] = ".5", [7] = "7", [second] = "second", "1", "2",
      [-3] = "-3", [i64] = "i64", ab = "ab", [false] = "false", [first] = "first", a = "a", [i8] = "i8", B = "B" }
    local seen = {}
    for key, value in pairs(all) do
      for _ in next, all do end
      all[key], seen[#seen + 1] = nil, value
    end
    print(table.concat(seen, " "), next(all))
  ]]
  t.equal("1 2 7 -3 .5 B a ab b false true i8 i64 first second third\tnil", printed(script))
  script = "local n = 1 << 60 for _, v in pairs({ [n + 2] = 3, [n] = 1, [n + 1] = 2, [2 ^ 63] = 4 }) do print(v) end"
  t.equal("1\n2\n3\n4", printed(script))
end)

t.test("nothing shows an address, the clock or a random pivot", function()
  local script = [[
    local a, list = {}, {}
    print(a, tostring(print), ("%s %s"):format({}, a), require("foible").i8 .. a)
    for i = 1, 300 do list[i] = i end
    table.sort(list, function(x, y) return x % 3 < y % 3 end)
    print(list[1], list[2], list[300])
    local before = math.random(1 << 40)
    math.randomseed()
    print(before, before == math.random(1 << 40))
  ]]
  local text = printed(script)
  t.contains(text, "table: #3\tfunction: #1\ttable: #2 table: #3\ti8table: #3\n3\t6\t299\n")
  t.contains(text, "\ttrue")
  t.equal(text, printed(script))
  refused("script", "shows an address", 'print(("%-8p"):format({}))')
  refused("script", "`__mode`", 'setmetatable({}, { __mode = "v" })')
end)

t.test("garbage is collected, and no table is weak", function()
  local script = [[
    local meta = {}
    local held = setmetatable({ {} }, meta)
    meta.__mode = "v"
    for i = 1, 2000 do local _ = ("x"):rep(50000) .. i end
    print(type(held[1]))
  ]]
  t.equal("table", printed(script, "--limit", "memory=1M"))
  t.equal("table", printed(script))
end)

t.test("there are no files, processes, environment or compiled chunks", function()
  local names = "io, os, debug, package, dofile, loadfile, collectgarbage, string.dump"
  t.equal(("nil\t"):rep(7) .. "nil", printed("print(" .. names .. ")"))
  t.contains(printed([[print(load("\27Lua", "x", "b"))]]), "attempt to load a binary chunk")
  t.contains(refused("script", "'os'", "os.getenv('HOME')").help, "sandbox")
end)

t.test("require and q.llvm stay inside the script's folder and -I", function()
  t.write("out/secret.lua", "return 7")
  t.write("out/host.ll", "")
  t.write("in/inner/near.lua", "return 5")
  t.exits(0, t.sh("ln -s ../out in/link && ln -s inner/near.lua in/alias.lua && mkfifo in/pipe.lua"))
  refused("script", "outside the script's folder", 'require("link.secret")')
  refused("script", "is not in the script's folder", 'require("../out/secret")')
  refused("script", "is not in the script's folder", ("require(%q)"):format(t.path("out/secret")))
  refused("script", "not a plain file", 'require("pipe")')
  refused("script", "outside the script's folder", 'require("foible").llvm("../out/host.ll", "f")')
  t.write("in/s.lua", 'require("foible").llvm("../out/host.ll", "f") print(require("alias"), require("link.secret"))')
  t.equal("5\t7", printed_by("in/s.lua", "-I", "out"))
  t.equal("5\t7", printed_by("in/s.lua", "--no-sandbox"))
end)

t.test("--no-sandbox gives io and os, but no way to end the process", function()
  t.write("data.txt", "forty-two")
  t.equal("forty-two\tnil", printed('print(io.open("data.txt"):read("a"), os.exit)', "--no-sandbox"))
end)

t.test("each limit can be set, and its help says how", function()
  local script = [[
    local q = require("foible")
    local kept = {}
    for i = 1, 1000 do -- their code takes several of the blocks that it is counted in
      kept[i] = ("x"):rep(15000) .. i
      q.overlay("f" .. i, { sig = q.fn({ q.i32 }, q.i32), device = function(x) return -(-(-(x + i))) end })
    end
  ]]
  t.exits(0, t.foible("check", t.write("s.lua", script), "--limit", "memory=max"))
  for setting, part in pairs({
    ["memory=1M"] = "too much memory",
    ["code=100000"] = "too much code",
    ["definitions=999"] = "too many definitions",
    ["instructions=5000"] = "too many instructions",
    ["nesting=3"] = "nests too deeply",
    ["body=1"] = "too large",
  }) do
    t.contains(refused("limit", part, script, "--limit", setting).help, "--limit " .. setting)
  end
  for setting, part in pairs({ ["memroy=1G"] = "did you mean `memory`", ["memory=1T"] = "cannot be `1T`" }) do
    t.contains(t.exits(2, t.foible("check", "s.lua", "--limit", setting)).err, part)
  end
end)

t.test("inlining that doubles the code at each step is a limit", function()
  local script = [[
    local q = require("foible")
    local last = function(x) return x * x + 1 end
    for i = 1, 40 do
      local inner = last
      last = q.overlay("f" .. i, { sig = q.fn({ q.i32 }, q.i32), inline = "always",
        device = function(x) return inner(inner(x)) end })
    end
  ]]
  local result = t.sh(CAPS .. t.quote(t.command) .. " lower --json -b cuda -o f.ll " .. t.write("s.lua", script))
  t.diagnostic(t.decode(t.exits(1, result).out), "limit", "inlining would make")
end)

t.test("a small stack is enough for a deep script", function()
  local body = "x" .. (" + x"):rep(4000)
  local script = "local q = require('foible') q.overlay('f', { sig = q.fn({ q.i8 }, q.i8), device = function(x) return "
  t.write("s.lua", script .. body .. " end })")
  t.exits(0, t.sh("ulimit -s 256; " .. t.quote(t.command) .. " check s.lua --limit nesting=max"))
end)
