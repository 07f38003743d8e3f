cmake_minimum_required(VERSION 3.22)
project(paulium VERSION 0.2.0 LANGUAGES CXX)

set(PAULIUM_MPI AUTO CACHE STRING "Build with MPI: ON, OFF or AUTO")
set(PAULIUM_WHEEL_INPUTS "" CACHE PATH "For the self-contained wheel: see packaging/")
set(PAULIUM_GPU OFF CACHE STRING "The GPU back end: OFF, CUDA, or TBB as a stand-in for tests")
option(PAULIUM_PYTHON "Build the Python module" OFF)
option(PAULIUM_TESTS "Build the tests" OFF)
option(PAULIUM_BENCH "Build the C++ benchmarks" OFF)
set(PAULIUM_SANITIZE "" CACHE STRING "For the tests: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Fused multiply-adds round differently, and results must be the same at every SIMD level.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-Wall;-Wextra>")
# -O3 takes half as long again to compile.
add_compile_options($<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O2>)

if(PAULIUM_SANITIZE)
  add_compile_options(-Og -g1 -fsanitize=${PAULIUM_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${PAULIUM_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/requirements.cmake)

# Each part sees only its own headers and those of the parts that it links. Sources compile in
# batches, which parse the standard headers once.
function(paulium_library name)
  add_library(paulium_${name} STATIC ${ARGN})
  target_include_directories(paulium_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(paulium_${name} PUBLIC cxx_std_20)
  set_target_properties(paulium_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
  install(TARGETS paulium_${name} EXPORT paulium ARCHIVE COMPONENT library)
  install(DIRECTORY include/ TYPE INCLUDE COMPONENT library)
endfunction()

add_subdirectory(algebra)
add_subdirectory(transport)
add_subdirectory(engine)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/paulium)
configure_file(cmake/paulium-config.cmake.in paulium-config.cmake @ONLY)
write_basic_package_version_file(paulium-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT paulium NAMESPACE paulium:: FILE paulium-targets.cmake
  DESTINATION ${package_folder} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/paulium-config.cmake
  ${PROJECT_BINARY_DIR}/paulium-config-version.cmake
  DESTINATION ${package_folder} COMPONENT library)

if(PAULIUM_PYTHON)
  add_subdirectory(python)
endif()
if(PAULIUM_WHEEL_INPUTS)
  add_subdirectory(packaging)
endif()
if(PAULIUM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PAULIUM_BENCH)
  add_subdirectory(bench)
endif()
