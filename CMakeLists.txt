cmake_minimum_required(VERSION 3.18)
project(gpuan VERSION 0.2.0 DESCRIPTION "Offline GPU trace analysis" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(GPUAN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GPUAN_WERROR "Treat warnings as errors" OFF)
option(GPUAN_TESTS "Build the tests, which need cmocka and pytest" OFF)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64) # a fused multiply-add would change the last digits of results
  add_compile_options(-ffp-contract=off)
endif()
if(GPUAN_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUAN_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=address,undefined)
endif()

# Only gpuan loads the recorder, so it needs no folder named for the processor.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "The recorder is installed in gpuan/ under this folder")
include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(schema)
add_subdirectory(engine)
add_subdirectory(importers)
add_subdirectory(recorder)
add_subdirectory(cli)

include(cmake/Install.cmake)
include(cmake/Notices.cmake)
include(cmake/Packages.cmake)

if(GPUAN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
