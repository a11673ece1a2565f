cmake_minimum_required(VERSION 3.25)
project(Foible VERSION 0.1.0 DESCRIPTION "Proves GPU quirks consistent and lowers them to LLVM IR" LANGUAGES C)

option(FOIBLE_STATIC_LLVM "Link LLVM into the command, which then starts in a third of the time" ON)
option(FOIBLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FOIBLE_WERROR "Treat compiler warnings as errors" OFF)
set(FOIBLE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off $<$<BOOL:${FOIBLE_WERROR}>:-Werror>)
if(FOIBLE_SANITIZE)
  add_compile_options(-fsanitize=${FOIBLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FOIBLE_SANITIZE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c src/*/*.h)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
foible_embed(${PROJECT_BINARY_DIR}/embedded.c ${library_sources})

# Every symbol of the library, for the command and the unit tests.
add_library(foible_core STATIC ${library_sources} ${PROJECT_BINARY_DIR}/embedded.c)
target_include_directories(foible_core PUBLIC src)
target_link_libraries(foible_core PUBLIC foible_dependencies)

add_executable(foible ${command_sources})
target_link_libraries(foible PRIVATE foible_core $<IF:$<BOOL:${FOIBLE_STATIC_LLVM}>,foible_llvm_static,foible_llvm_shared>)

if(FOIBLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
