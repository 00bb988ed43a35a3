gpuan_layer(base FOLDERS engine/base LINKS gpuan_schema rt Threads::Threads)
target_link_options(gpuan_base INTERFACE LINKER:--wrap=free,--undefined=__wrap_free) # see base/memory.h
gpuan_layer(io FOLDERS engine/io LINKS gpuan_base dep::zlib dep::sqlite)
gpuan_layer(names FOLDERS engine/names LINKS gpuan_base dep::iberty)
gpuan_layer(table FOLDERS engine/table LINKS gpuan_base m)
gpuan_layer(dependencies FOLDERS engine/dependencies LINKS gpuan_table)
gpuan_layer(nsys FOLDERS engine/nsys LINKS gpuan_table)
gpuan_layer(store FOLDERS engine/store LINKS gpuan_nsys gpuan_io gpuan_names dep::sqlite)
gpuan_layer(captures FOLDERS engine/captures LINKS gpuan_store gpuan_importers)
gpuan_layer(sql FOLDERS engine/sql LINKS gpuan_nsys gpuan_names dep::sqlite)
gpuan_layer(output FOLDERS engine/output LINKS gpuan_io gpuan_names dep::csv m)
set_property(SOURCE output/parquet/parquet.c PROPERTY COMPILE_DEFINITIONS GPUAN_VERSION="${PROJECT_VERSION}")
gpuan_layer(lua FOLDERS engine/lua LINKS gpuan_dependencies gpuan_store gpuan_sql gpuan_output dep::lua)
add_library(gpuan_stdlib INTERFACE) # all Lua
gpuan_layer(report FOLDERS engine/report LINKS gpuan_lua gpuan_stdlib)
gpuan_layer(present FOLDERS engine/present LINKS gpuan_report)
gpuan_layer(compare FOLDERS engine/compare LINKS gpuan_present)
gpuan_layer(export FOLDERS engine/export LINKS gpuan_present dep::zlib)

set(generated ${PROJECT_BINARY_DIR}/include/store/generated)
file(GLOB_RECURSE import_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/*.[ch]
  ${PROJECT_SOURCE_DIR}/importers/*.[ch] base/*.[ch] io/*.[ch] names/*.[ch] table/*.[ch] store/*.[ch])
string(REPLACE ";" "," import_list "${import_sources}")
add_custom_command(OUTPUT ${generated}/fingerprint.h
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${generated}/fingerprint.h -DFILES=${import_list}
          -P ${PROJECT_SOURCE_DIR}/cmake/Fingerprint.cmake
  DEPENDS ${import_sources} VERBATIM)
add_custom_target(gpuan_fingerprint DEPENDS ${generated}/fingerprint.h)
add_dependencies(gpuan_store gpuan_fingerprint)
target_sources(gpuan_store PRIVATE ${generated}/fingerprint.h)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/reports/*.lua
  lua/*.lua stdlib/*.lua report/*.lua present/*.lua compare/*.lua
  export/*.lua export/page/*)
string(REPLACE ";" "," script_list "${scripts}")
list(TRANSFORM scripts PREPEND ${PROJECT_SOURCE_DIR}/)
add_custom_command(OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded_files.c -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${script_list}
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${scripts} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake VERBATIM)
target_sources(gpuan_lua PRIVATE embedded_files.c)

string(REPLACE "," ";" lua_scripts "${script_list}")
list(FILTER lua_scripts INCLUDE REGEX "\\.lua$")

# The links between layers hold for their Lua as well.
set(lua_layers lua stdlib report present compare export)
set(uses "")
foreach(layer IN LISTS lua_layers)
  gpuan_layers_under(${layer} under)
  list(JOIN lua_layers "|" any_lua_layer)
  list(FILTER under INCLUDE REGEX "^(${any_lua_layer})$")
  list(JOIN under "," under)
  list(APPEND uses -DUSES_${layer}=${under})
endforeach()
list(JOIN lua_scripts "," lua_list)
add_custom_command(OUTPUT requires_checked
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${lua_list} ${uses}
          -P ${PROJECT_SOURCE_DIR}/cmake/CheckRequires.cmake
  COMMAND ${CMAKE_COMMAND} -E touch requires_checked
  DEPENDS ${scripts} ${PROJECT_SOURCE_DIR}/cmake/CheckRequires.cmake VERBATIM)
target_sources(gpuan_lua PRIVATE requires_checked)

# Parsing the scripts would be half of a small command. A cross build cannot run the compiler, and does without.
set(bytecode ${PROJECT_BINARY_DIR}/include/lua/generated/bytecode.inc)
get_filename_component(bytecode_folder ${bytecode} DIRECTORY)
file(MAKE_DIRECTORY ${bytecode_folder})
if(CMAKE_CROSSCOMPILING)
  file(GENERATE OUTPUT ${bytecode} CONTENT "")
else()
  add_executable(precompile_lua ${PROJECT_SOURCE_DIR}/cmake/precompile_lua.c)
  target_link_libraries(precompile_lua PRIVATE dep::lua m)
  add_custom_command(OUTPUT ${bytecode} COMMAND precompile_lua ${bytecode} ${PROJECT_SOURCE_DIR} ${lua_scripts}
    DEPENDS precompile_lua ${scripts} VERBATIM)
  add_custom_target(gpuan_bytecode DEPENDS ${bytecode})
  add_dependencies(gpuan_lua gpuan_bytecode)
  target_sources(gpuan_lua PRIVATE ${bytecode})
endif()

# The page's Content-Security-Policy names its style sheet and scripts by their hashes.
set(page_assets "")
foreach(asset page.css packing.js tables.js tiles.js tracks.js search.js details.js drawing.js viewer.js
    controls.js places.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/page/${asset})
  file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/export/page/${asset} digest)
  string(REGEX REPLACE "(..)" "0x\\1," digest ${digest})
  string(APPEND page_assets "{\"engine/export/page/${asset}\", {${digest}}},\n")
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/include/export/generated/page_assets.inc CONTENT "${page_assets}")
