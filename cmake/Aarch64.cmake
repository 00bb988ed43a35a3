# A toolchain file: builds for aarch64 with Debian's cross compiler, and runs the result under any qemu.
# CMAKE_SYSROOT names the folder that packaging/arm64-sysroot made.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

find_program(GPUAN_QEMU qemu-aarch64)
if(GPUAN_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${GPUAN_QEMU} -L ${CMAKE_SYSROOT})
endif()
