# A project that includes the library with add_subdirectory. Its settings must not change.
cmake_minimum_required(VERSION 3.18...4.0)
project(parent LANGUAGES CXX)
enable_testing()

function(record_settings result)
  get_directory_property(all COMPILE_OPTIONS)
  foreach(name BUILD_TYPE CXX_FLAGS CXX_STANDARD CXX_VISIBILITY_PRESET POSITION_INDEPENDENT_CODE INSTALL_LIBDIR)
    list(APPEND all "${name}=${CMAKE_${name}}")
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

record_settings(before)
add_subdirectory(../.. pdfreweight)
record_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "The settings changed from ${before} to ${after}")
endif()

add_executable(caller caller.cpp)
target_link_libraries(caller PRIVATE pdfreweight::pdfreweight)
target_compile_options(caller PRIVATE -Werror)
add_test(NAME caller COMMAND caller)
