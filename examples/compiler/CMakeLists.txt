cmake_minimum_required(VERSION 3.25)
project(Compiler LANGUAGES C)

if(NOT TARGET Foible::foible)
  find_package(Foible 0.1 REQUIRED)
endif()

add_executable(rpn rpn.c)
target_link_libraries(rpn PRIVATE Foible::foible)
