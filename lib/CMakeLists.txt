include(cmake/dependencies.cmake)

# What the library's own sources, and the tests of its internals, compile and link with.
add_library(recsys_private INTERFACE)
target_include_directories(recsys_private INTERFACE . ../include)
set(headers cs lbfgs zlib jansson xxhash)
if(NOT RECSYS_CHOLMOD STREQUAL "off")
  list(APPEND headers cholmod)
endif()
foreach(header IN LISTS headers)
  find_path(RECSYS_${header}_INCLUDE ${header}.h PATH_SUFFIXES suitesparse REQUIRED)
  mark_as_advanced(RECSYS_${header}_INCLUDE)
  target_include_directories(recsys_private SYSTEM INTERFACE ${RECSYS_${header}_INCLUDE})
endforeach()
target_compile_definitions(recsys_private INTERFACE _GNU_SOURCE)
# An enclosing project may name no build type, or ask for -ffast-math, which would remove the checks for NaN.
target_compile_options(recsys_private INTERFACE $<$<CONFIG:>:-O3> -fno-fast-math -fno-math-errno)
target_link_libraries(recsys_private INTERFACE recsys::dependencies)

set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

file(GLOB sources CONFIGURE_DEPENDS */*.c elasticnet/*/*.c)
add_library(recsys_objects OBJECT ${sources})
target_link_libraries(recsys_objects PRIVATE recsys_private)
set(objects $<TARGET_OBJECTS:recsys_objects>)
set_source_files_properties(sparse/cholesky.c PROPERTIES COMPILE_DEFINITIONS RS_CHOLMOD_${RECSYS_CHOLMOD})

# Each kernel source is compiled once for each instruction set; core/cpu.c tests for these same features.
set(sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  list(APPEND sets avx2 avx512)
endif()
set(avx2_flags -mavx2 -mfma -mbmi -mbmi2)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/simd/*.c)
# On the sources, so that it follows -fno-fast-math, which in Clang undoes it.
set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
foreach(set IN LISTS sets)
  add_library(recsys_${set} OBJECT ${kernel_sources})
  target_link_libraries(recsys_${set} PRIVATE recsys_private)
  target_compile_definitions(recsys_${set} PRIVATE RS_SIMD_SET=${set})
  target_compile_options(recsys_${set} PRIVATE ${${set}_flags})
  list(APPEND objects $<TARGET_OBJECTS:recsys_${set}>)
endforeach()

set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/cmake/recsys.map)

add_library(recsys SHARED ${objects})
add_library(recsys::recsys ALIAS recsys)
target_include_directories(recsys INTERFACE ${public_headers})
target_link_libraries(recsys PRIVATE recsys::dependencies)
target_link_options(recsys PRIVATE LINKER:--as-needed LINKER:--version-script=${version_script})
set_target_properties(recsys PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${version_script}
                      INSTALL_RPATH_USE_LINK_PATH ON)

add_library(recsys_static STATIC ${objects})
add_library(recsys::static ALIAS recsys_static)
target_include_directories(recsys_static INTERFACE ${public_headers})
target_link_libraries(recsys_static PRIVATE recsys::dependencies)
set_target_properties(recsys_static PROPERTIES OUTPUT_NAME recsys EXPORT_NAME static
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${RECSYS_BUILD_STATIC}>>)
