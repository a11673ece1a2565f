# Each unit/NAME_test.c is a cmocka program, and each cli/NAME_test.lua drives the command.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(FOIBLE_LUA_PROGRAM NAMES lua5.4 lua REQUIRED)

# What the prover's tests compare it with.
file(GLOB prover_sources CONFIGURE_DEPENDS prover/*.c)
add_library(prover_support STATIC ${prover_sources})
target_link_libraries(prover_support PUBLIC foible_core PkgConfig::CMOCKA)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE prover_support foible_llvm_shared)
  string(REGEX REPLACE "_test$" "" short ${name})
  add_test(NAME unit/${short} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(unit/${short} PROPERTIES TIMEOUT 600 ENVIRONMENT "FOIBLE=$<TARGET_FILE:foible>")
endforeach()

# The device stage and the prover's compiled code are made for a worker process, and free nothing.
set_property(TEST unit/rewrite unit/prove_rule APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

# cli/conformance_test.lua runs this.
add_executable(conformance conformance/main.c conformance/kernel.c conformance/reference.c)
target_link_libraries(conformance PRIVATE foible_core foible_llvm_shared)

file(GLOB cli_tests CONFIGURE_DEPENDS cli/*_test.lua)
if(FOIBLE_SANITIZE) # these spend most of their time in other programs, and are left to the release build
  list(FILTER cli_tests EXCLUDE REGEX "/(fetch|examples|docs|maths|protocols|runs|vendors)_test")
endif()
foreach(source IN LISTS cli_tests)
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "_test$" "" short ${name})
  add_test(NAME cli/${short} COMMAND ${FOIBLE_LUA_PROGRAM} tests/run.lua ${source}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cli/${short} PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "SKIPPED, and nothing failed"
                       ENVIRONMENT "FOIBLE=$<TARGET_FILE:foible>;FOIBLE_SANITIZE=${FOIBLE_SANITIZE}")
endforeach()

# These are built by tests or only for fuzzing. Naming them here tells clang-tidy and editors how they are compiled.
file(GLOB other_sources CONFIGURE_DEPENDS embedding/*.c fuzz/*.c)
add_library(other_tests OBJECT EXCLUDE_FROM_ALL ${other_sources})
target_link_libraries(other_tests PRIVATE foible_core)

# What `./dev quick` runs: each stage once, with no driver, Julia or long proof.
get_directory_property(quick TESTS)
list(FILTER quick INCLUDE REGEX "^unit/|^cli/(apply|command|files|given|layout|lowering|scripts|shell|targets)$")
list(REMOVE_ITEM quick unit/embedding unit/prove_rule)
set_tests_properties(${quick} PROPERTIES LABELS quick)

# The longest start first, so that no core is left idle at the end.
foreach(name julia_audit examples runs fetch protocols docs verdicts hard cutting conformance toolchains vendors programs
             latitude)
  if(TEST cli/${name})
    set_tests_properties(cli/${name} PROPERTIES COST 100)
  endif()
endforeach()

# Each fuzzer runs briefly from a fixed seed here; `./dev fuzz` runs them for as long as it is asked to.
if(FOIBLE_FUZZ)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
  add_executable(fuzz ${fuzz_sources})
  target_link_libraries(fuzz PRIVATE foible_command foible_llvm_shared)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  foreach(pair script:100 body:1000 pattern:4000 wire:2000 flags:10000 argument:10000 manifest:3000
               words:5000 entry:500 value:1000 method:5000)
    string(REGEX MATCH "(.*):(.*)" pair ${pair})
    add_test(NAME fuzz/${CMAKE_MATCH_1} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run $<TARGET_FILE:fuzz>
                                                ${CMAKE_MATCH_1} -seed=1 -runs=${CMAKE_MATCH_2})
  endforeach()
endif()
