# Finds what librecsys links with, as the target recsys::dependencies. It is installed, for users of the static library.
# Plain find_library serves for all: SuiteSparse 5 ships neither a CMake package nor a pkg-config file.
set(recsys_dependency_names cxsparse suitesparseconfig lbfgs z jansson)
if(RECSYS_CHOLMOD STREQUAL "link")
  list(PREPEND recsys_dependency_names cholmod)
endif()

if(NOT TARGET recsys::dependencies)
  find_package(Threads REQUIRED)
  add_library(recsys::dependencies INTERFACE IMPORTED)
  foreach(recsys_name IN LISTS recsys_dependency_names)
    find_library(RECSYS_${recsys_name}_LIBRARY ${recsys_name} REQUIRED)
    mark_as_advanced(RECSYS_${recsys_name}_LIBRARY)
    target_link_libraries(recsys::dependencies INTERFACE ${RECSYS_${recsys_name}_LIBRARY})
  endforeach()
  target_link_libraries(recsys::dependencies INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
endif()
