file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(gpuan ${sources})
target_include_directories(gpuan PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(gpuan PRIVATE GPUAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpuan PRIVATE gpuan_export gpuan_report gpuan_importers gpuan_spool dep::edit ${CMAKE_DL_LIBS})
set_target_properties(gpuan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS gpuan RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

file(RELATIVE_PATH recorder_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/gpuan)
set_property(SOURCE profile/recorder_path.c PROPERTY COMPILE_DEFINITIONS
  GPUAN_RECORDER_FOLDER="${recorder_folder}" GPUAN_RECORDER_NEEDS="${GPUAN_RECORDER_NEEDS}")
