# What is installed besides the binary and the recorder.

# gpuan writes its own manual pages, so a cross build needs an emulator, or a second gpuan that runs here.
set(manual_writer gpuan)
set(manual_needs gpuan)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  set(GPUAN_NATIVE_COMPILER cc CACHE STRING "A C compiler for the building machine, to make the manual pages")
  include(ExternalProject)
  set(manual_writer ${PROJECT_BINARY_DIR}/native/gpuan)
  ExternalProject_Add(gpuan_native SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${PROJECT_BINARY_DIR}/native
    CMAKE_ARGS -DCMAKE_TOOLCHAIN_FILE= -DCMAKE_C_COMPILER=${GPUAN_NATIVE_COMPILER} -DCMAKE_BUILD_TYPE=None
               -DCMAKE_C_FLAGS= -DCMAKE_EXE_LINKER_FLAGS= -DGPUAN_RECORDER=OFF
    BUILD_ALWAYS ON INSTALL_COMMAND "")
  list(APPEND manual_needs gpuan_native)
endif()
set(manual ${PROJECT_BINARY_DIR}/man1)
add_custom_command(OUTPUT ${manual}/gpuan.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
  COMMAND ${manual_writer} manual ${manual}
  DEPENDS ${manual_needs} COMMENT "Writing the manual pages" VERBATIM)
add_custom_target(gpuan_manual ALL DEPENDS ${manual}/gpuan.1)
install(DIRECTORY ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR})

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES packaging/completions/gpuan.bash DESTINATION ${data}/bash-completion/completions RENAME gpuan)
install(FILES packaging/completions/_gpuan DESTINATION ${data}/zsh/site-functions)
install(FILES packaging/completions/gpuan.fish DESTINATION ${data}/fish/vendor_completions.d)

# For editors. The reports that run are inside the binary.
install(DIRECTORY types DESTINATION ${data}/gpuan FILES_MATCHING PATTERN *.lua)
install(DIRECTORY reports/lib/ engine/stdlib/ DESTINATION ${data}/gpuan/reports/lib FILES_MATCHING PATTERN *.lua)

# The documents keep the source tree's layout, so that their links work.
set(docs ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md LICENSE DESTINATION ${docs})
install(DIRECTORY docs DESTINATION ${docs})
install(DIRECTORY engine/stdlib DESTINATION ${docs}/engine)
install(DIRECTORY examples DESTINATION ${docs} FILES_MATCHING PATTERN *.lua PATTERN *.py
  PATTERN Makefile PATTERN paper.tex PATTERN *.csv PATTERN *.json.gz PATTERN *.sqlite)
install(FILES tests/fixtures/small-v1.qdz DESTINATION ${docs}/examples RENAME simulated.qdz)
install(FILES bench/README.md DESTINATION ${docs}/bench)
install(FILES schema/database.sql DESTINATION ${docs}/schema)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/doc-links)
foreach(folder IN ITEMS types reports)
  file(RELATIVE_PATH target ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/gpuan/${folder})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/doc-links/${folder} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/doc-links/${folder} DESTINATION ${docs})
endforeach()
