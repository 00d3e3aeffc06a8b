# The xFitter minimizer "Reweight": a separate CMake project, see docs/xfitter-plugin.md.
cmake_minimum_required(VERSION 3.18)
project(pdfreweight_xfitter CXX)

set(XFITTER_SOURCE_DIR "" CACHE PATH "The source tree from which the xFitter in use was built")
if(NOT EXISTS "${XFITTER_SOURCE_DIR}/include/BaseMinimizer.h")
  message(FATAL_ERROR "xFitter installs no headers; give its source tree with -DXFITTER_SOURCE_DIR=...")
endif()

find_package(pdfreweight REQUIRED)
find_path(YAML_CPP_HEADERS yaml-cpp/yaml.h REQUIRED)
find_path(LHAPDF_HEADERS LHAPDF/Paths.h REQUIRED)

# xFitter, and the yaml-cpp and LHAPDF that it uses, are in the process that loads the module. None of
# them is linked, so that no second copy is loaded.
add_library(minimizerReweight MODULE minimizer.cpp)
target_compile_features(minimizerReweight PRIVATE cxx_std_17)
target_include_directories(minimizerReweight SYSTEM PRIVATE
  "${XFITTER_SOURCE_DIR}/include" "${YAML_CPP_HEADERS}" "${LHAPDF_HEADERS}")
target_link_libraries(minimizerReweight PRIVATE pdfreweight::pdfreweight)
target_link_options(minimizerReweight PRIVATE $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)
set_target_properties(minimizerReweight PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS minimizerReweight DESTINATION lib/xfitter)
