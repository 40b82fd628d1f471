# The package's extension module. It holds the library of this checkout, unless RECSYS_LIBRARY names one to share.
cmake_minimum_required(VERSION 3.21)
project(recsys_python LANGUAGES C)

set(RECSYS_LIBRARY "" CACHE FILEPATH "A librecsys.so of this checkout, already built")
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB headers ${root}/include/recsys/*.h)
add_custom_command(OUTPUT binding.c DEPENDS declare.py ${headers} VERBATIM
                   COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/declare.py ${root}/include binding.c)
python_add_library(_binding MODULE WITH_SOABI binding.c)
target_include_directories(_binding PRIVATE ${root}/include)
if(RECSYS_LIBRARY)
  target_link_libraries(_binding PRIVATE ${RECSYS_LIBRARY})
else()
  find_library(RECSYS_z_LIBRARY NAMES libz.a z) # auditwheel would leave a shared zlib to the system
  add_subdirectory(${root} librecsys EXCLUDE_FROM_ALL)
  target_link_libraries(_binding PRIVATE recsys::static)
  target_link_options(_binding PRIVATE LINKER:--exclude-libs=ALL)
endif()
set_target_properties(_binding PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS _binding DESTINATION recsys)
install(FILES ${root}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
