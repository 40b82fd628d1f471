# Builds within the library's tree (RECSYS_BUILD_EXAMPLES), or alone against an installed librecsys.
cmake_minimum_required(VERSION 3.21)
project(recsys_examples LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

if(NOT TARGET recsys::recsys)
  find_package(recsys REQUIRED)
endif()
if(NOT TARGET recsys_command)
  add_subdirectory(cli)
endif()

foreach(source quickstart.c shop.cpp)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE recsys::recsys)
endforeach()

if(RECSYS_BUILD_TESTS)
  add_test(NAME example_quickstart COMMAND quickstart ${CMAKE_CURRENT_SOURCE_DIR}/groceries.csv)
  set_tests_properties(example_quickstart PROPERTIES LABELS examples PASS_REGULAR_EXPRESSION "^([0-9.]+  [a-z ]+\n)+$"
                       FAIL_REGULAR_EXPRESSION "Sanitizer")

  set(script ${CMAKE_CURRENT_SOURCE_DIR}/../tests/command/test_command.py)
  add_test(NAME command COMMAND python3 ${script} Commands)
  add_test(NAME command_on_real_data COMMAND sh -c [[test -n "$RECSYS_DATA" || exit 77; python3 "$0" RealData]] ${script})
  set_tests_properties(command command_on_real_data PROPERTIES ENVIRONMENT RECSYS_COMMAND=$<TARGET_FILE:recsys_command>)
  set_tests_properties(command PROPERTIES LABELS examples)
  set_tests_properties(command_on_real_data PROPERTIES LABELS data SKIP_RETURN_CODE 77)

  # The shop fails unless its model beats popularity and every request is answered.
  add_test(NAME example_shop COMMAND sh -c [[test -n "$RECSYS_DATA" || exit 77; "$0" "$RECSYS_DATA/ml-latest-small" shipped]]
                                     $<TARGET_FILE:shop>)
  set_tests_properties(example_shop PROPERTIES LABELS data SKIP_RETURN_CODE 77)
endif()
