cmake_minimum_required(VERSION 3.18...4.0)
project(gluon LANGUAGES Fortran)

find_package(pdfreweight 0.1 REQUIRED)
add_library(pdfreweight_fortran STATIC ${pdfreweight_FORTRAN_SOURCE})
target_link_libraries(pdfreweight_fortran PUBLIC pdfreweight::pdfreweight)

add_executable(gluon gluon.f90)
target_link_libraries(gluon PRIVATE pdfreweight_fortran)
add_executable(features features.f90)
target_link_libraries(features PRIVATE pdfreweight_fortran)
