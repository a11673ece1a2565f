cmake_minimum_required(VERSION 3.25)
project(Older LANGUAGES C)

if(NOT TARGET Foible::command)
  find_package(Foible 0.1 REQUIRED)
endif()
find_program(LLVM_CONFIG llvm-config-14 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)

# The quirks as bitcode that LLVM 14 reads, and a header that decodes what they throw.
foible_add_quirks(quirks SCRIPTS quirks.lua BACKEND host OUTPUT quirks.bc LLVM 14 REQUIRE_PROVED)
add_custom_command(OUTPUT decode.h DEPENDS quirks ${quirks_OUTPUTS}.manifest.json
                   COMMAND Foible::command export --to c-header --manifest quirks.bc.manifest.json -o decode.h)

add_executable(calc calc.c decode.h)
target_include_directories(calc SYSTEM PRIVATE ${llvm}/include ${PROJECT_BINARY_DIR})
target_compile_definitions(calc PRIVATE QUIRKS="${quirks_OUTPUTS}")
target_link_libraries(calc PRIVATE ${llvm}/lib/libLLVM.so)
