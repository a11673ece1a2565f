cmake_minimum_required(VERSION 3.25)
project(Backend LANGUAGES C)

set(FOIBLE_URL "" CACHE STRING "A git repository to build Foible from; empty uses the installed one")
if(FOIBLE_URL)
  include(FetchContent)
  FetchContent_Declare(Foible GIT_REPOSITORY ${FOIBLE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Foible)
else()
  find_package(Foible 0.1 REQUIRED)
endif()

# The quirks as a library for each device: quirks.cuda.bc and quirks.amdgpu.bc.
foible_add_quirks(quirks SCRIPTS quirks.lua BACKENDS cuda amdgpu)

# The same as an object for this machine, which a program links.
foible_add_quirks(host_quirks QUIRKS quirks BACKEND host FORMAT o)
add_executable(average main.c ${host_quirks_OUTPUTS})

# A front end's module, with the quirks put into it.
foible_apply(kernel MODULE kernel.ll QUIRKS quirks BACKEND cuda EACH blend OUTPUT kernel.ptx)

enable_testing()
foible_add_tests(proofs QUIRKS quirks REQUIRE_PROVED SHARDS 2 REPORTS reports)
