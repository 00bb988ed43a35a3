# Installs the notices of the libraries whose code is inside the binary or the recorder. They are those of
# the very packages that were linked. GPUAN_NOTICES_MISSING lists any that this machine lacks.

set(GPUAN_NOTICE_ROOT "${CMAKE_SYSROOT}/usr/share" CACHE PATH
  "Holds doc/PACKAGE/copyright for each linked library, under its Debian name")
set(notices ${CMAKE_INSTALL_DOCDIR}/third-party)
get_property(bundled GLOBAL PROPERTY GPUAN_BUNDLED)
list(REMOVE_DUPLICATES bundled)
list(SORT bundled)

set(rows "")
set(cited "")
set(lgpl_sources "")
foreach(package IN LISTS bundled)
  set(notice ${GPUAN_NOTICE_ROOT}/doc/${package}/copyright)
  if(NOT EXISTS ${notice})
    list(APPEND GPUAN_NOTICES_MISSING ${notice})
    continue()
  endif()
  get_filename_component(notice ${notice} REALPATH)
  string(REGEX REPLACE "-dev$" "" name ${package})
  install(FILES ${notice} DESTINATION ${notices} RENAME ${name}.txt)
  execute_process(COMMAND dpkg-query --admindir=${CMAKE_SYSROOT}/var/lib/dpkg --show
    "--showformat=\${source:Package}=\${source:Version}\n" ${package} OUTPUT_VARIABLE source ERROR_QUIET)
  string(REGEX MATCH "^[^\n]+" source "${source}")
  string(APPEND rows "| [${name}](${name}.txt) | ${source} |\n")
  if(name MATCHES "^lib(csv|iberty|dw|elf)$")
    string(APPEND lgpl_sources "${source}\n")
  endif()
  # Debian's notices leave the longer licences to a shared folder.
  file(READ ${notice} text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" found "${text}")
  list(APPEND cited ${found})
endforeach()

if(GPUAN_STATIC) # its machine may have no such folder
  list(APPEND cited /usr/share/common-licenses/LGPL-2.1 /usr/share/common-licenses/Apache-2.0)
  list(REMOVE_DUPLICATES cited)
  foreach(licence IN LISTS cited)
    get_filename_component(name ${licence} NAME)
    get_filename_component(licence ${licence} REALPATH)
    if(EXISTS ${licence})
      install(FILES ${licence} DESTINATION ${notices}/common-licenses RENAME ${name})
    endif()
  endforeach()
endif()

file(WRITE ${PROJECT_BINARY_DIR}/lgpl-sources "${lgpl_sources}") # for scripts/package to fetch
configure_file(packaging/third-party.md.in third-party.md @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/third-party.md DESTINATION ${notices} RENAME README.md)
