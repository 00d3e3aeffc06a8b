file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "kernels_isa.cpp$")

# The tests link the objects, to access the symbols that the shared library hides.
add_library(pdfreweight_objects OBJECT ${sources})
target_include_directories(pdfreweight_objects PUBLIC ../include .)
target_link_libraries(pdfreweight_objects PUBLIC pdfreweight_eigen Threads::Threads)
target_compile_options(pdfreweight_objects PRIVATE -fno-math-errno)

# Each directory is one translation unit, which instantiates Eigen's templates once and halves the build time.
set_target_properties(pdfreweight_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  get_filename_component(directory ${source} DIRECTORY)
  get_filename_component(directory ${directory} NAME)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${directory})
endforeach()

add_library(pdfreweight_kernels STATIC)
function(add_kernels name lanes)
  add_library(pdfreweight_${name} OBJECT numerics/kernels_isa.cpp)
  target_include_directories(pdfreweight_${name} PRIVATE .)
  target_compile_definitions(pdfreweight_${name} PRIVATE
    KERNEL_TABLE=${name}_kernels KERNEL_NAME="${name}" KERNEL_LANES=${lanes})
  target_compile_options(pdfreweight_${name} PRIVATE -O3 -ffp-contract=fast -fno-math-errno ${ARGN})
  target_sources(pdfreweight_kernels PRIVATE $<TARGET_OBJECTS:pdfreweight_${name}>)
endfunction()

add_kernels(generic 2)
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#ifndef __x86_64__\n#error\n#endif\nint main() {}" PDFREWEIGHT_IS_X86_64)
if(PDFREWEIGHT_IS_X86_64)
  add_kernels(avx2 4 -mavx2 -mfma)
  add_kernels(avx512 8 -mavx512f -mavx512dq -mfma)
  target_compile_definitions(pdfreweight_objects PRIVATE PDFREWEIGHT_X86_KERNELS)
endif()
target_link_libraries(pdfreweight_objects PUBLIC pdfreweight_kernels)

add_library(pdfreweight SHARED)
add_library(pdfreweight::pdfreweight ALIAS pdfreweight)
target_link_libraries(pdfreweight PRIVATE pdfreweight_objects)
# An installed package looks for Eigen, and asks for C++17, only in a project that uses C++.
target_link_libraries(pdfreweight PUBLIC $<BUILD_INTERFACE:pdfreweight_eigen>)
target_compile_features(pdfreweight PUBLIC $<BUILD_INTERFACE:cxx_std_17>)
target_include_directories(pdfreweight PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>)
target_link_options(pdfreweight INTERFACE ${sanitize_flag})

if(NOT APPLE)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(pdfreweight PRIVATE LINKER:--version-script=${exports})
  set_target_properties(pdfreweight PROPERTIES LINK_DEPENDS ${exports})
endif()
if(NOT is_wheel)  # a wheel cannot contain symbolic links
  set_target_properties(pdfreweight PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
set(pdfreweight_FORTRAN_SOURCE ${PROJECT_SOURCE_DIR}/cpp/fortran/pdfreweight.f90 CACHE INTERNAL "")
