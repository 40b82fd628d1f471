# find_package(recsys) gives recsys::recsys. With COMPONENTS static it also gives recsys::static, which alone needs the
# development packages of what librecsys links with.
include(${CMAKE_CURRENT_LIST_DIR}/recsys-shared.cmake)

foreach(recsys_component IN LISTS recsys_FIND_COMPONENTS)
  if(recsys_component STREQUAL "static" AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/recsys-static.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/recsys-static.cmake)
    set(recsys_static_FOUND TRUE)
  elseif(recsys_FIND_REQUIRED_${recsys_component})
    set(recsys_FOUND FALSE)
    set(recsys_NOT_FOUND_MESSAGE
        "No component '${recsys_component}' is installed. The only one is 'static', built with RECSYS_BUILD_STATIC=ON.")
  endif()
endforeach()
