# What find_package(Foible) gives: the targets Foible::foible (the shared library), Foible::static and Foible::command,
# and the functions of FoibleFunctions.cmake.
include("${CMAKE_CURRENT_LIST_DIR}/FoibleTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/FoibleFunctions.cmake")
