# Installs the headers, the libraries, the CMake package and librecsys.pc. All of it may be moved to another prefix.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/recsys)

install(DIRECTORY include/recsys TYPE INCLUDE)
# xxHash is compiled into the library, so its notice, the comment that opens its header, goes with it.
file(READ ${RECSYS_xxhash_INCLUDE}/xxhash.h xxhash_notice LIMIT 4096)
string(FIND "${xxhash_notice}" "*/" notice_end)
string(SUBSTRING "${xxhash_notice}" 0 ${notice_end} xxhash_notice)
file(WRITE ${PROJECT_BINARY_DIR}/LICENSE.xxHash "${xxhash_notice}*/\n")
install(FILES LICENSE ${PROJECT_BINARY_DIR}/LICENSE.xxHash DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/librecsys)
install(TARGETS recsys EXPORT recsys-shared INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT recsys-shared NAMESPACE recsys:: DESTINATION ${package_dir})
if(RECSYS_BUILD_STATIC)
  install(TARGETS recsys_static EXPORT recsys-static INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT recsys-static NAMESPACE recsys:: DESTINATION ${package_dir})
  install(FILES lib/cmake/dependencies.cmake DESTINATION ${package_dir})
endif()

write_basic_package_version_file(recsys-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(lib/cmake/recsys-config.cmake.in recsys-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/recsys-config.cmake ${PROJECT_BINARY_DIR}/recsys-config-version.cmake
        DESTINATION ${package_dir})

# The linker flags of the dependencies, with -L for those outside the linker's own folders.
function(recsys_private_flags out)
  include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dependencies.cmake)
  set(flags "")
  foreach(name IN LISTS recsys_dependency_names)
    cmake_path(GET RECSYS_${name}_LIBRARY PARENT_PATH folder)
    if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND flags -L${folder})
    endif()
    list(APPEND flags -l${name})
  endforeach()
  list(REMOVE_DUPLICATES flags)
  list(JOIN flags " " flags)
  set(${out} "${flags} -lm -ldl -pthread" PARENT_SCOPE)
endfunction()

recsys_private_flags(pc_libs_private)
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(librecsys.pc.in librecsys.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/librecsys.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
