# These share a process with the recorder, so they take its sanitizer and not the project's.
set(sanitizer -fno-sanitize=all)
if(GPUAN_RECORDER_SANITIZE)
  list(APPEND sanitizer -fsanitize=${GPUAN_RECORDER_SANITIZE})
endif()
add_compile_options(${sanitizer} -fno-semantic-interposition -ftls-model=initial-exec)
add_link_options(${sanitizer})
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
include_directories(SYSTEM ${GPUAN_CUDA_INCLUDES})
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})

# Writes `output`: a line [NUMBER] = "NAME", for each enumerator of `header` that is `prefix` and then a
# NAME that matches `pattern`.
function(gpuan_extract_names output header prefix pattern)
  find_file(GPUAN_DOUBLE_${output} ${header} PATHS ${GPUAN_CUDA_INCLUDES} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  set(enumerator "^ *${prefix}(${pattern}) *= *([0-9]+) *,")
  file(STRINGS ${GPUAN_DOUBLE_${output}} lines REGEX "${enumerator}")
  list(TRANSFORM lines REPLACE "${enumerator}.*" "[\\2] = \"\\1\",\n")
  list(JOIN lines "" text)
  file(CONFIGURE OUTPUT ${output}.inc CONTENT "${text}")
endfunction()
gpuan_extract_names(results cupti_result.h "" "CUPTI_[A-Z0-9_]+")
gpuan_extract_names(runtime_calls cupti_runtime_cbid.h CUPTI_RUNTIME_TRACE_CBID_ "_*cu[A-Za-z0-9_]+")
gpuan_extract_names(driver_calls cupti_driver_cbid.h CUPTI_DRIVER_TRACE_CBID_ "cu[A-Za-z0-9_]+")
add_library(double_names OBJECT names.c)

file(GLOB sources CONFIGURE_DEPENDS library/*.c)
add_library(double_objects OBJECT ${sources})

# The double twice: under a name of its own, for GPUAN_CUPTI, and under a real soname, as a program's copy.
foreach(target IN ITEMS double_cupti double_mapped)
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE double_objects double_names)
  target_link_options(${target} PRIVATE
    LINKER:-Bsymbolic,-z,nodelete,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
endforeach()
set_target_properties(double_mapped PROPERTIES OUTPUT_NAME cupti SUFFIX .so.12 LIBRARY_OUTPUT_DIRECTORY mapped)

file(GLOB sources CONFIGURE_DEPENDS host/*.c)
add_executable(cupti_host ${sources})
target_link_libraries(cupti_host PRIVATE double_names)

add_library(disk_shim MODULE disk_shim.c)
