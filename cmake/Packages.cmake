# CPack makes a tarball of a GPUAN_STATIC build, and a .deb of any other. scripts/package does both.

set(GPUAN_MAINTAINER "The gpuan authors <gpuan@example.org>" CACHE STRING "The .deb's maintainer")
set(CPACK_PACKAGE_CONTACT "${GPUAN_MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "recorder and offline analyser of GPU traces")
set(CPACK_PACKAGE_FILE_NAME gpuan-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/PackageContents.cmake)
set(CPACK_GPUAN_NOTICES_MISSING "${GPUAN_NOTICES_MISSING}")
set(CPACK_SOURCE_GENERATOR "")
if(GPUAN_STATIC)
  set(CPACK_GENERATOR TGZ)
else()
  set(CPACK_GENERATOR DEB)
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "gpuan records the CUDA and NVTX activity of a program, and prints reports on
it: time by kernel, copy bandwidth, overlap and the causes of idle time. It
also reads files from Nsight Systems, nvprof and the PyTorch profiler.

Analysis needs no GPU. Recording CUDA needs NVIDIA's driver and a libcupti.")

if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.19) # the first with CPACK_PRE_BUILD_SCRIPTS
  include(CPack)
endif()
