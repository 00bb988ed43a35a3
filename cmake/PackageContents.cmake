# CPack runs this on the staged files, before it packs them.

if(CPACK_GPUAN_NOTICES_MISSING)
  message(FATAL_ERROR "A package must carry its libraries' notices, and these are missing: "
                      "${CPACK_GPUAN_NOTICES_MISSING}. Gather them in a folder, and set GPUAN_NOTICE_ROOT")
endif()
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

# The rest is what Debian's policy and its shells expect.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(docs ${share}/doc/gpuan)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

file(READ ${docs}/LICENSE licence)
file(WRITE ${docs}/copyright "${licence}\nThe notices of the libraries that are linked in are in third-party/.\n"
  "libiberty is under the LGPL: see /usr/share/common-licenses/LGPL-2.1.\n")
file(REMOVE ${docs}/LICENSE)
file(CREATE_LINK copyright ${docs}/LICENSE SYMBOLIC)

execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C date -u -R -r ${docs}/README.md OUTPUT_VARIABLE date)
file(WRITE ${docs}/changelog "gpuan (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * Version ${CPACK_PACKAGE_VERSION}. The repository's log lists the changes.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}")

file(GLOB pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9 --no-name ${pages} ${docs}/changelog COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}/usr COMMAND_ERROR_IS_FATAL ANY)
