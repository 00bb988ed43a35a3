gpuan_dependency(cmocka libcmocka-dev cmocka.h LIBRARIES cmocka SHARED_ONLY)
if(GPUAN_STATIC) # it may need a later glibc than the tarball is built against
  target_link_options(dep::cmocka INTERFACE LINKER:--allow-shlib-undefined)
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gpuan_importers gpuan_store gpuan_table gpuan_base gpuan_schema dep::cmocka)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# It stands in front of the sanitizer's allocator, so it must not need that to have started.
add_library(fault_shim MODULE faults/fault_shim.c)
target_compile_options(fault_shim PRIVATE -fno-sanitize=all)
target_link_options(fault_shim PRIVATE -fno-sanitize=all)
target_link_libraries(fault_shim PRIVATE ${CMAKE_DL_LIBS})

add_executable(simulate_large fixtures/simulate_large.c)
target_link_libraries(simulate_large PRIVATE gpuan_schema)

# The tests compile these themselves; the target gives clang-tidy their flags.
add_library(sampled_program OBJECT programs/sampled.c programs/old_kernel.c)

add_subdirectory(fuzz)

if(TARGET gpuan_recorder)
  add_subdirectory(cupti_double)
  add_subdirectory(nvml_double)

  # The tests compile these themselves; the target gives clang-tidy their flags.
  file(GLOB nvtx_programs CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/programs/nvtx/*.c)
  add_library(nvtx_programs OBJECT ${nvtx_programs})
  target_include_directories(nvtx_programs SYSTEM PRIVATE ${GPUAN_CUDA_INCLUDES})
  file(GLOB host_programs CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/programs/host/*.c)
  get_property(mpi_include GLOBAL PROPERTY GPUAN_MPI_INCLUDE)
  add_library(host_programs OBJECT EXCLUDE_FROM_ALL ${host_programs})
  target_include_directories(host_programs SYSTEM PRIVATE ${GPUAN_CUDA_INCLUDES} ${mpi_include})
endif()

# packaging/sysroot compiles this. The target only tells the linter how.
add_library(backports OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/packaging/backports/backports.c)

# The python3 first on PATH may be a private one that cannot see the distribution's packages.
find_program(python_on_path python3)
foreach(python IN ITEMS /usr/bin/python3 ${python_on_path})
  execute_process(COMMAND ${python} -c "import pytest" RESULT_VARIABLE lacks_pytest OUTPUT_QUIET ERROR_QUIET)
  if(NOT lacks_pytest)
    set(python_with_pytest ${python})
    set(pytest ${python} -m pytest -q -p no:cacheprovider)
    execute_process(COMMAND ${python} -c "import xdist" RESULT_VARIABLE lacks_xdist OUTPUT_QUIET ERROR_QUIET)
    if(NOT lacks_xdist)
      list(APPEND pytest --numprocesses auto --maxprocesses 8)
    endif()
    break()
  endif()
endforeach()
if(NOT pytest)
  message(FATAL_ERROR "No python3 with pytest was found. Run scripts/install-deps --dev")
endif()

add_test(NAME cli COMMAND ${pytest} tests/cli WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
string(REPLACE ";" ":" cuda_includes "${GPUAN_CUDA_INCLUDES}")
set_tests_properties(cli PROPERTIES ENVIRONMENT
  "GPUAN=${PROJECT_BINARY_DIR}/gpuan;GPUAN_CUDA_INCLUDES=${cuda_includes}")

# The GPU checks need a GPU to run, but only nvcc to compile.
list(TRANSFORM GPUAN_CUDA_INCLUDES APPEND /../bin OUTPUT_VARIABLE beside_headers)
find_program(GPUAN_NVCC nvcc HINTS ${beside_headers})
if(GPUAN_NVCC)
  add_test(NAME gpu_programs_compile COMMAND ${python_with_pytest} ${CMAKE_CURRENT_SOURCE_DIR}/gpu/run
    --nvcc ${GPUAN_NVCC} --compile-only ${CMAKE_CURRENT_BINARY_DIR}/gpu)
endif()
