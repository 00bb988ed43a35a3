# Builds for glibc 2.17 with Debian's compiler. packaging/sysroot copies this file into the root that it makes,
# and that copy is the one to give CMake. Programs for another processor run under qemu, if there is one.
set(CMAKE_SYSROOT ${CMAKE_CURRENT_LIST_DIR})
file(READ ${CMAKE_SYSROOT}/flags flags)
string(STRIP "${flags}" CMAKE_C_FLAGS_INIT)
string(REGEX MATCH "usr/include/([a-z0-9_]+)-linux-gnu " found "${flags}")
set(processor ${CMAKE_MATCH_1})

set(CMAKE_C_COMPILER ${processor}-linux-gnu-gcc)
set(CMAKE_C_STANDARD_LIBRARIES_INIT "-Wl,--as-needed -lrt -ldl") # parts of libc itself from glibc 2.34
set(CMAKE_LIBRARY_PATH /usr/lib/${processor}-linux-gnu)
set(CMAKE_INCLUDE_PATH /usr/include/${processor}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(GPUAN_STATIC ON CACHE BOOL "")

if(NOT processor STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${processor})
  find_program(GPUAN_QEMU qemu-${processor})
  if(GPUAN_QEMU)
    set(CMAKE_CROSSCOMPILING_EMULATOR "${GPUAN_QEMU};-L;${CMAKE_SYSROOT}" CACHE STRING "")
  endif()
endif()
