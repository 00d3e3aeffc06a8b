cmake_minimum_required(VERSION 3.18...4.0)
project(gluon LANGUAGES C)

find_package(pdfreweight 0.1 REQUIRED)
add_executable(gluon gluon.c)
target_link_libraries(gluon PRIVATE pdfreweight::pdfreweight)
add_executable(features features.c)
target_link_libraries(features PRIVATE pdfreweight::pdfreweight)
