find_package(Threads REQUIRED)
find_path(RECSYS_SUITESPARSE_INCLUDE cs.h PATH_SUFFIXES suitesparse REQUIRED)

# What the library's own sources, and the tests of its internals, compile and link with.
add_library(recsys_private INTERFACE)
target_include_directories(recsys_private INTERFACE . ../include)
target_include_directories(recsys_private SYSTEM INTERFACE ${RECSYS_SUITESPARSE_INCLUDE})
target_compile_definitions(recsys_private INTERFACE _GNU_SOURCE)
target_compile_options(recsys_private INTERFACE -fno-math-errno)
target_link_libraries(recsys_private INTERFACE Threads::Threads m cxsparse cholmod suitesparseconfig lapacke openblas
                                               lbfgs csv z jansson xxhash)

set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(recsys_objects OBJECT ${sources})
target_link_libraries(recsys_objects PRIVATE recsys_private)
set(objects $<TARGET_OBJECTS:recsys_objects>)

# Each kernel source is compiled once for each instruction set; core/cpu.c tests for these same features.
set(sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  list(APPEND sets avx2 avx512)
endif()
set(avx2_flags -mavx2 -mfma -mbmi -mbmi2)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/simd/*.c)
foreach(set IN LISTS sets)
  add_library(recsys_${set} OBJECT ${kernel_sources})
  target_link_libraries(recsys_${set} PRIVATE recsys_private)
  target_compile_definitions(recsys_${set} PRIVATE RS_SIMD_SET=${set})
  target_compile_options(recsys_${set} PRIVATE -ffp-contract=fast ${${set}_flags})
  list(APPEND objects $<TARGET_OBJECTS:recsys_${set}>)
endforeach()

add_library(recsys SHARED ${objects})
target_link_libraries(recsys PRIVATE recsys_private)
set_target_properties(recsys PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_library(recsys_internals STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(recsys_internals PUBLIC recsys_private)
