# libfoible.so and libfoible.a. Both are made of one object, in which our code, Lua and libiberty are already linked and
# every name but foible_* is local, so nothing that an embedding program defines can stand in for any of them.
set(sealed ${PROJECT_BINARY_DIR}/foible.o)
set(parts $<TARGET_FILE:foible_core> ${FOIBLE_IBERTY})
if(FOIBLE_LUA_ARCHIVE)
  add_library(foible_lua_streams OBJECT EXCLUDE_FROM_ALL cmake/lua_streams.c)
  set(lua ${PROJECT_BINARY_DIR}/lua.a)
  add_custom_command(
    OUTPUT ${lua}
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym stdin=lua_stream_stdin --redefine-sym stdout=lua_stream_stdout
            --redefine-sym stderr=lua_stream_stderr ${FOIBLE_LUA_ARCHIVE} ${lua}
    DEPENDS ${FOIBLE_LUA_ARCHIVE}
    VERBATIM)
  list(APPEND parts ${lua} $<TARGET_OBJECTS:foible_lua_streams>)
endif()
add_custom_command(
  OUTPUT ${sealed}
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${sealed} --whole-archive $<TARGET_FILE:foible_core>
          --no-whole-archive ${parts}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=foible_* ${sealed}
  DEPENDS foible_core $<TARGET_NAME_IF_EXISTS:foible_lua_streams> ${parts}
  COMMENT "Sealing the library"
  VERBATIM)
add_custom_target(foible_sealed DEPENDS ${sealed})

add_library(foible_shared SHARED ${sealed})
add_library(foible_static STATIC ${sealed})
foreach(library foible_shared foible_static)
  add_dependencies(${library} foible_sealed)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME foible LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
# Its own folder keeps our other headers off a user's path.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/foible.h ${PROJECT_BINARY_DIR}/include/foible.h SYMBOLIC)

set_target_properties(foible_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                               EXPORT_NAME foible)
target_link_libraries(foible_shared PRIVATE ${foible_system_libraries} ${foible_llvm})
target_link_options(foible_shared PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

set(foible_static_needs ${foible_system_libraries} ${llvm_shared})
set_target_properties(foible_static PROPERTIES EXPORT_NAME static)
target_link_libraries(foible_static INTERFACE ${foible_static_needs})

add_library(Foible::foible ALIAS foible_shared)
add_library(Foible::static ALIAS foible_static)
