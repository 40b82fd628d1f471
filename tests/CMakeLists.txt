find_library(RECSYS_cmocka_LIBRARY cmocka REQUIRED)
find_path(RECSYS_cmocka_INCLUDE cmocka.h REQUIRED)

# The static library lets tests reach the functions that the shared one hides.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_include_directories(test_support SYSTEM PUBLIC ${RECSYS_cmocka_INCLUDE})
target_compile_definitions(test_support PUBLIC TEST_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(test_support PUBLIC recsys::static recsys_private ${RECSYS_cmocka_LIBRARY} xxhash)

# Each test is labelled with its folder, for `ctest -L unit`.
foreach(folder IN ITEMS unit hardening data)
  file(GLOB test_sources CONFIGURE_DEPENDS ${folder}/test_*.c)
  foreach(source IN LISTS test_sources)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS ${folder})
  endforeach()
endforeach()
