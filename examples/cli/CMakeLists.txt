# The recsys command. Once installed, it finds the library beside it, wherever the two are moved.
include(GNUInstallDirs)

add_executable(recsys_command main.c flags.c terminal.c)
target_compile_definitions(recsys_command PRIVATE _GNU_SOURCE)
target_link_libraries(recsys_command PRIVATE recsys::recsys)
file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(recsys_command PROPERTIES OUTPUT_NAME recsys RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH "$ORIGIN/${to_library}")

if(RECSYS_INSTALL)
  install(TARGETS recsys_command)
  install(FILES recsys.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
