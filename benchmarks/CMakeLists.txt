# cmake -S benchmarks -B build/linked -Dpdfreweight_DIR=$(pdfreweight --cmake-dir)
# cmake --build build/linked && build/linked/linked
cmake_minimum_required(VERSION 3.18...4.0)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(linked LANGUAGES CXX)

find_package(pdfreweight 0.1 REQUIRED)
add_executable(linked linked.cpp)
target_compile_options(linked PRIVATE -Wall -Wextra -Wpedantic)
target_link_libraries(linked PRIVATE pdfreweight::pdfreweight)
