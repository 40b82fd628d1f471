# `cpack` in a build folder makes an archive of what is installed, and `cpack -G DEB` a Debian package.
set(CPACK_PACKAGE_NAME librecsys)
set(CPACK_PACKAGE_VENDOR "The librecsys project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION "The library, the recsys command, the headers, and its files for CMake and pkg-config.")
set(CPACK_PACKAGE_FILE_NAME librecsys-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build|[.]git)/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # also has the package run ldconfig
if(RECSYS_CHOLMOD STREQUAL "load") # so shlibdeps cannot see it
  file(STRINGS ${RECSYS_cholmod_INCLUDE}/cholmod.h cholmod_version REGEX "^#define CHOLMOD_MAIN_VERSION")
  if(NOT cholmod_version) # SuiteSparse 5 keeps it elsewhere
    file(STRINGS ${RECSYS_cholmod_INCLUDE}/cholmod_core.h cholmod_version REGEX "^#define CHOLMOD_MAIN_VERSION")
  endif()
  string(REGEX REPLACE "[^0-9]+" "libcholmod" CPACK_DEBIAN_PACKAGE_RECOMMENDS "${cholmod_version}")
endif()

include(CPack)
