-- Foible as a part of another project, fetched from a git URL. A further build is dear, so this one is also the one
-- that is made with ThreadSanitizer.
local t = require("harness")

t.test("a project that fetches Foible builds the examples, and ThreadSanitizer finds nothing", function()
  local function ok(command)
    return t.exits(0, t.sh(command))
  end
  local copy = "mkdir origin && (cd %s && tar c CMakeLists.txt cmake docs lua quirks src) | tar x -C origin"
  ok(copy:format(t.quote(t.root)))
  ok("cd origin && git init -q -b main && git add . && git -c user.name=test -c user.email=test commit -qm all")
  t.write(
    "CMakeLists.txt",
    ([[
      cmake_minimum_required(VERSION 3.25)
      project(Outer C)
      add_subdirectory("ROOT/examples/cmake" cmake)
      add_subdirectory("ROOT/examples/compiler" compiler)
      add_executable(threads "ROOT/tests/embedding/threads.c")
      target_link_libraries(threads PRIVATE Foible::static)
    ]]):gsub("ROOT", t.root)
  )
  local compiler = t.read(t.command:match("^(.*)/") .. "/CMakeCache.txt"):match("\nCMAKE_C_COMPILER:%u+=([^\n]*)")
  ok({
    "cmake",
    "-GNinja",
    "-Bbuild",
    "-DCMAKE_C_COMPILER=" .. compiler,
    "-DCMAKE_C_FLAGS=-fsanitize=thread",
    "-DFOIBLE_STATIC_LLVM=OFF",
    "-DFOIBLE_URL=file://" .. t.path("origin"),
  })
  ok("cmake --build build --parallel 2")
  t.equal("4000000001\n", ok("build/cmake/average").out)
  t.contains(ok("ctest --test-dir build/cmake").out, "0 tests failed out of 2")
  t.contains(ok("build/compiler/rpn '9 x /' cuda").out, ".entry formula")
  local command = t.path("build/_deps/foible-build/foible")
  ok({ "env", "FOIBLE=" .. command, t.root .. "/examples/make/run" })
  local threads = ok("build/threads cache")
  t.equal({ "ok\nok\n", "" }, { threads.out, threads.err })
end)
