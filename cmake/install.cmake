# One layout for a plain installation and for the wheel. Both are relocatable.
if(is_wheel)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pdfreweight)
set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/pdfreweight)

install(TARGETS pdfreweight EXPORT pdfreweight
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/pdfreweight/ DESTINATION ${header_dir})
# Installed as source, because a compiled Fortran module is specific to one compiler.
# Its parts are inlined, so that the installed file is self-contained and can be copied into a project.
file(READ ${pdfreweight_FORTRAN_SOURCE} fortran_text)
file(GLOB fortran_parts RELATIVE ${PROJECT_SOURCE_DIR}/cpp/fortran CONFIGURE_DEPENDS cpp/fortran/*.inc)
foreach(part ${fortran_parts})
  file(READ cpp/fortran/${part} part_text)
  string(REPLACE "  include '${part}'\n" "${part_text}" fortran_text "${fortran_text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cpp/fortran/${part})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pdfreweight_FORTRAN_SOURCE})
file(WRITE ${PROJECT_BINARY_DIR}/pdfreweight.f90 "${fortran_text}")
install(FILES ${PROJECT_BINARY_DIR}/pdfreweight.f90 DESTINATION ${header_dir})

if(is_wheel)
  # pip cannot install a system's Eigen, so the wheel includes the headers that it was built with.
  install(DIRECTORY ${eigen_headers}/Eigen DESTINATION ${header_dir}/eigen3 MESSAGE_NEVER)
  install(FILES cmake/eigen-licences.txt DESTINATION ${header_dir}/eigen3 RENAME LICENSE)
  set(pc_eigen "-I\${includedir}/pdfreweight/eigen3")
else()
  set(eigen_hint ${Eigen3_DIR})
endif()

install(EXPORT pdfreweight NAMESPACE pdfreweight:: FILE pdfreweight-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/pdfreweight-config.cmake.in package/pdfreweight-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS header_dir)
write_basic_package_version_file(package/pdfreweight-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})

file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/pdfreweight.pc.in pdfreweight.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pdfreweight.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
