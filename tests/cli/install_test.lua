-- What is installed, packaged and fetched: the libraries, the manual page, completions and the CMake functions.
local installed = require("installed")
local t = require("harness")

t.test("the manual page names each command and flag, and groff has no complaint", function()
  t.write("foible.1", t.exits(0, t.foible("--generate", "man")).out)
  local page = t.exits(0, t.sh({ t.need("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", "foible.1" }))
  t.equal("", page.err)
  local help = t.foible("--help").out
  for command in help:gmatch("\n  (%l+) ") do
    t.contains(page.out, "foible " .. command .. " ")
    for flag in t.foible(command, "--help").out:gmatch("[\n,] +(%-%-[%l-]+)") do
      t.contains(page.out, flag)
    end
  end
  t.contains(t.exits(2, t.foible("--generate", "csh")).err, "not `csh`")
end)

t.test("bash completes commands, each one's flags, and back ends", function()
  t.write("complete.sh", t.exits(0, t.foible("--generate", "bash")).out .. [[
    COMP_WORDS=(foible "$@") COMP_CWORD=$#
    _foible foible "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
  ]])
  local function completed(...)
    return t.exits(0, t.sh({ "bash", "complete.sh", ... })).out
  end
  t.equal("lower\n", completed("lo"))
  t.equal("--shard\n", completed("check", "s.lua", "--sha"))
  t.equal("\n", completed("lower", "--sha"))
  local backends = t.exits(2, t.foible("check", "-b", "zzzzzzzzzzzz")).err:match("choose from (.-\n)")
  t.equal(backends:gsub(",", ""), completed("lower", "-b", ""))
end)

if not installed.possible then
  return
end

local function ok(command)
  return t.exits(0, t.sh(command)).out
end

local function library_folder(prefix)
  return ok("dirname " .. t.quote(prefix) .. "/lib*/libfoible.a"):match("[^\n]*")
end

t.test("the libraries export what the header declares, and nothing else", function()
  local prefix = installed.prefix()
  local declared = {}
  for name in t.read(prefix .. "/include/foible.h"):gmatch("\nFOIBLE_API [^(]-(foible_[%w_]+)%(") do
    declared[name] = true
  end
  for flag, file in pairs({ ["--dynamic"] = "/libfoible.so", ["--extern-only"] = "/libfoible.a" }) do
    local exported = {}
    for name in ok({ "nm", flag, "--defined-only", library_folder(prefix) .. file }):gmatch("%x %a (%S+)") do
      exported[name] = true
    end
    t.equal(declared, exported, file)
  end
  t.write("header.c", "#include <foible.h>\n")
  for _, language in ipairs({ "c -std=c99", "c++ -std=c++11" }) do
    ok("cc -x " .. language .. " -Wall -Wextra -pedantic -Werror -fsyntax-only header.c -I " .. prefix .. "/include")
  end
end)

t.test("the installed command reads nothing of the checkout", function()
  local prefix = installed.prefix()
  t.lacks(ok({ "readelf", "-d", prefix .. "/bin/foible", library_folder(prefix) .. "/libfoible.so" }), t.root)
  t.equal(1, t.sh({ "grep", "-rIlF", "-e", t.root, "-e", installed.build, prefix }).code)
  for _, file in ipairs({ "man/man1/foible.1", "bash-completion/completions/foible", "foible/quirks/exceptions.lua" }) do
    assert(t.read(prefix .. "/share/" .. file), file)
  end
end)

t.test("two threads use either library, in a program that exports a Lua of its own", function()
  local prefix = installed.prefix()
  local folder = library_folder(prefix)
  local own_llvm = not ok({ "readelf", "-d", folder .. "/libfoible.so" }):find("libLLVM")
  local build = "export PKG_CONFIG_PATH=%s/pkgconfig; cc -rdynamic -pthread %s/tests/embedding/*.c -o threads %s"
  for _, flags in ipairs({
    "$(pkg-config --cflags --libs foible) -Wl,-rpath," .. folder .. (own_llvm and " -DOTHER_LLVM" or ""),
    "$(pkg-config --cflags --libs --static foible | sed s/-lfoible/-l:libfoible.a/)",
  }) do
    ok(build:format(folder, t.quote(t.root), flags))
    t.equal("ok\nok\n", ok("./threads"))
  end
end)

t.test("the library works in Julia, beside Julia's LLVM", function()
  local library = library_folder(installed.prefix()) .. "/libfoible.so"
  local script = t.root .. "/tests/embedding/host.jl"
  t.contains(ok({ t.need("julia"), "--startup-file=no", "-O0", "--threads=2", script, library }), ": 420 true")
end)

local PROJECT = [[
cmake_minimum_required(VERSION 3.25)
project(Test NONE)
find_package(Foible REQUIRED)
foible_add_quirks(one SCRIPTS one.lua INCLUDE_DIRECTORIES "shared lib" DEFINITIONS step=5 BACKEND cuda OUTPUT one.ll)
foible_add_quirks(two SCRIPTS two.lua BACKENDS cuda FORMAT ll)
foible_apply(kernel MODULE kernel.ll QUIRKS one BACKEND cuda OUTPUT "deep/kernel.ll")
add_custom_command(OUTPUT copy.ll COMMAND cp one.ll copy.ll DEPENDS ${one_OUTPUTS} COMMENT "Making copy.ll ")
add_custom_target(copy ALL DEPENDS copy.ll)
add_dependencies(copy one)
enable_testing()
foible_add_tests(proofs QUIRKS one two SHARDS 2 REPORTS reports)
]]

local function quirk(name, host, device)
  local text = "local q, step = require('foible'), %s\nq.override('%s', { symbol = '%s', sig = q.fn({ q.i8 }, q.i8), "
    .. "host = function(x) return %s end, device = function(x) return %s end })\n"
  return text:format(name == "one" and "require('step')" or 1, name, name, host, device)
end

for _, generator in ipairs({ "Ninja", "Unix Makefiles" }) do
  t.test("the CMake functions remake just what an edit reaches, with " .. generator, function()
    t.write("my source/CMakeLists.txt", PROJECT)
    t.write("my source/one.lua", quirk("one", "step + x", "x + step"))
    t.write("my source/two.lua", quirk("two", "x", "x"))
    t.write(
      "my source/kernel.ll",
      "declare i8 @one(i8)\ndefine i8 @f(i8 %x) {\n%y = call i8 @one(i8 %x)\nret i8 %y\n}\n"
    )
    local step = "my source/shared lib/step.lua"
    t.write(step, "return tonumber(require('foible').definitions.step)")
    ok({ "cmake", "-S", "my source", "-B", "my build", "-G", generator, "-DCMAKE_PREFIX_PATH=" .. installed.prefix() })
    local function made()
      local names = {}
      for name in ok({ "cmake", "--build", "my build" }):gmatch("Making (%S+)") do
        names[#names + 1] = name
      end
      table.sort(names)
      ok("sleep 0.02") -- file times are coarse
      return table.concat(names, " ")
    end
    t.equal("copy.ll kernel.ll one.ll two.cuda.ll", made())
    t.equal("", made())
    t.write(step, "return 5 -- the same")
    t.equal("kernel.ll one.ll", made())
    t.equal("", made())
    t.write(step, "return 77")
    t.equal("copy.ll kernel.ll one.ll", made())
    t.contains(t.read("my build/copy.ll"), ", 77")
    t.contains(t.read("my build/deep/kernel.ll"), ", 77")
    os.remove(t.path("my build/two.cuda.ll"))
    made()
    assert(t.read("my build/two.cuda.ll"))

    t.contains(ok({ "ctest", "--test-dir", "my build", "-V", "-L", "foible-shard-1$" }), "cached]")
    t.write("my source/two.lua", quirk("two", "x", "x + 1"))
    t.contains(t.exits(8, t.sh({ "ctest", "--test-dir", "my build" })).out, "1 tests failed out of 2")
    t.contains(t.read("my build/reports/proofs.2.xml"), '<failure type="inconsistent"')
    local before, failed = t.read("my build/two.cuda.ll"), t.sh({ "cmake", "--build", "my build" })
    t.contains(failed.out .. failed.err, "error[inconsistent]")
    t.equal(before, t.read("my build/two.cuda.ll"))
  end)
end

t.test("the .deb's contents run the examples", function()
  t.need("dpkg-shlibdeps")
  ok({ "cpack", "--config", installed.build .. "/CPackConfig.cmake", "-B", t.path("package") })
  t.contains(ok("dpkg-deb --field package/foible_*.deb Depends"), "libz3")
  ok("dpkg-deb --extract package/foible_*.deb root")
  for _, name in ipairs({ "cmake", "compiler", "make", "scripts" }) do
    installed.run_example(
      t.path("root/usr/bin/foible"),
      t.path("root/usr/share/doc/foible/examples/" .. name .. "/run")
    )
  end
end)
