# Builds within the library's tree (RECSYS_BUILD_EXAMPLES), or alone against an installed librecsys.
cmake_minimum_required(VERSION 3.21)
project(recsys_examples LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

if(NOT TARGET recsys::recsys)
  find_package(recsys REQUIRED)
endif()

foreach(source quickstart.c recommend.c ratings.c shop.cpp)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE recsys::recsys)
endforeach()

if(RECSYS_BUILD_TESTS)
  foreach(name quickstart recommend ratings)
    add_test(NAME example_${name} COMMAND ${name} ${CMAKE_CURRENT_SOURCE_DIR}/groceries.csv)
  endforeach()
  set_tests_properties(example_quickstart PROPERTIES PASS_REGULAR_EXPRESSION "^([0-9.]+  [a-z ]+\n)+$")
  set_tests_properties(example_recommend PROPERTIES PASS_REGULAR_EXPRESSION "interval \\+.*might like: [a-z]")
  set_tests_properties(example_ratings PROPERTIES PASS_REGULAR_EXPRESSION "RMSE 0\\..*predicted")
  set_tests_properties(example_quickstart example_recommend example_ratings PROPERTIES LABELS examples
                       FAIL_REGULAR_EXPRESSION "Sanitizer")

  # The shop fails unless its model beats popularity and every worker answers.
  add_test(NAME example_shop COMMAND sh -c [[test -n "$RECSYS_DATA" || exit 77; "$0" "$RECSYS_DATA/ml-latest-small" shipped]]
                                     $<TARGET_FILE:shop>)
  set_tests_properties(example_shop PROPERTIES LABELS data SKIP_RETURN_CODE 77)
endif()
