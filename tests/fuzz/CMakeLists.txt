# docs/development/fuzzing.md describes the targets. Each is listed with the mutations that its test makes.
set(targets qdz=120 kineto=200 csv=150 ncu=150 xplane=200 rocpd=30 rocprof=100 options=700 syntax=50 names=600
  nsys=40 payloads=3000 expression=3000 steps=40 table=300)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(libfuzzer|replay)\\.c$")
# The linker takes from the program's own objects only those that a target needs.
add_library(fuzz_targets STATIC ${sources} "$<FILTER:$<TARGET_OBJECTS:gpuan>,EXCLUDE,/main\\.c\\.>")
add_dependencies(fuzz_targets gpuan)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC gpuan_compare gpuan_launch)

set(wrapped sink_wants sink_text sink_event sink_batch sink_loss console_fail console_print console_notice
  console_warning command_file_read lua_newstate)
list(TRANSFORM wrapped REPLACE ".+" "LINKER:--wrap=\\0,--undefined=__wrap_\\0")
target_link_options(fuzz_targets INTERFACE ${wrapped})

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)

foreach(entry IN LISTS targets)
  string(REPLACE "=" ";" entry ${entry})
  list(POP_FRONT entry target mutations)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${target}/*)
  add_test(NAME fuzz_${target}
    COMMAND fuzz_replay ${target} ${mutations} ${CMAKE_CURRENT_SOURCE_DIR}/dictionaries/${target} ${seeds})

  # Only the build of scripts/fuzz can link these.
  add_executable(fuzz_${target} EXCLUDE_FROM_ALL libfuzzer.c)
  target_compile_definitions(fuzz_${target} PRIVATE FUZZ_TARGET=${target}_target)
  target_link_libraries(fuzz_${target} PRIVATE fuzz_targets -fsanitize=fuzzer)
endforeach()
