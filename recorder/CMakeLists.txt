gpuan_layer(spool FOLDERS recorder/spool LINKS gpuan_schema)

set(cuda_roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
set(cuda_folders include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include)
foreach(header IN ITEMS cupti.h cuda.h nvtx3/nvToolsExt.h)
  string(MAKE_C_IDENTIFIER GPUAN_${header} found)
  # The headers are the same on every processor, so a cross build may take them from outside its sysroot.
  find_path(${found} ${header} HINTS ${cuda_roots} PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES ${cuda_folders}
            CMAKE_FIND_ROOT_PATH_BOTH)
  if(${found})
    list(APPEND includes ${${found}})
  else()
    list(APPEND missing ${header})
  endif()
endforeach()

option(GPUAN_RECORDER "Build the recorder, if the CUDA headers are found" ON)
if(missing OR NOT GPUAN_RECORDER)
  list(JOIN missing ", " missing)
  message(STATUS "The recorder is left out, so `gpuan profile` will not work; analysis will. "
                 "It needs GPUAN_RECORDER=ON and CUDAToolkit_ROOT or CUDA_HOME. Missing headers: ${missing}")
  return()
endif()
list(REMOVE_DUPLICATES includes)
set(GPUAN_CUDA_INCLUDES ${includes} PARENT_SCOPE)

# Programs built without a sanitizer must be able to load the recorder, so it has a switch of its own,
# and its own copy of the code that it shares with gpuan.
set(GPUAN_RECORDER_SANITIZE "" CACHE STRING "Sanitizer for the recorder: address, thread or nothing")
file(GLOB sources CONFIGURE_DEPENDS inject/*.c spool/*.c ${PROJECT_SOURCE_DIR}/schema/*.c)
add_library(gpuan_recorder MODULE ${sources})
target_include_directories(gpuan_recorder SYSTEM PRIVATE ${includes})
target_include_directories(gpuan_recorder PRIVATE ${PROJECT_BINARY_DIR}/include/recorder)
gpuan_show(recorder recorder schema)
target_compile_options(gpuan_recorder PRIVATE -fno-sanitize=all -ffunction-sections -fdata-sections)
target_link_options(gpuan_recorder PRIVATE -fno-sanitize=all
  LINKER:--gc-sections,-z,nodelete,-z,now,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map)
if(GPUAN_RECORDER_SANITIZE)
  target_compile_options(gpuan_recorder PRIVATE -fsanitize=${GPUAN_RECORDER_SANITIZE})
  target_link_options(gpuan_recorder PRIVATE -fsanitize=${GPUAN_RECORDER_SANITIZE})
endif()

# An event crosses several files on its way, and the calls would cost as much as the work.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo)
if(has_ipo) # CMake's own switch adds a GCC flag that clang-tidy refuses
  target_compile_options(gpuan_recorder PRIVATE $<$<CONFIG:Release>:-flto>)
  target_link_options(gpuan_recorder PRIVATE $<$<CONFIG:Release>:$<IF:$<C_COMPILER_ID:GNU>,-flto=auto,-flto>>)
endif()
target_compile_options(gpuan_recorder PRIVATE -fno-plt)

# A private zstd cannot be confused with an older one in the program. Some systems' archives lack PIC.
find_library(GPUAN_zstd_ARCHIVE libzstd.a)
set(zstd dep::zstd)
if(GPUAN_zstd_ARCHIVE)
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared -Wl,--exclude-libs,ALL)
  set(CMAKE_REQUIRED_LIBRARIES ${GPUAN_zstd_ARCHIVE})
  set(CMAKE_REQUIRED_INCLUDES ${GPUAN_zstd_INCLUDE})
  check_c_source_compiles("#include <zstd.h>\nint main(void) { return !ZSTD_compress2(0, 0, 0, 0, 0); }" GPUAN_ZSTD_IS_PIC)
  if(GPUAN_ZSTD_IS_PIC)
    set(zstd ${GPUAN_zstd_ARCHIVE})
    target_include_directories(gpuan_recorder PRIVATE ${GPUAN_zstd_INCLUDE})
  endif()
endif()
target_link_libraries(gpuan_recorder PRIVATE ${zstd} dep::xxhash Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(gpuan_recorder PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} C_VISIBILITY_PRESET hidden)
