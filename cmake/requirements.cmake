# Finds the libraries, and checks their versions and the compiler's. Sets PAULIUM_HAS_MPI.

function(paulium_refuse needed found debian conda)
  if(found)
    set(found "found ${found}")
  else()
    set(found "did not find it")
  endif()
  message(FATAL_ERROR "Paulium needs ${needed}, but ${found}. Get it as ${debian} on Debian 12, "
    "Ubuntu 24.04 or later, or as ${conda} from conda-forge, which needs no root: environment.yml "
    "lists all that a build needs. " ${ARGN})
endfunction()

set(oldest_GNU 11)
set(oldest_Clang 14)
set(oldest_AppleClang 16)
set(oldest ${oldest_${CMAKE_CXX_COMPILER_ID}})
if(oldest AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS oldest)
  paulium_refuse("g++ ${oldest_GNU}, clang ${oldest_Clang}, Xcode ${oldest_AppleClang} or later"
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} in ${CMAKE_CXX_COMPILER}"
    g++ cxx-compiler "Set CXX to choose a compiler.")
endif()

# A new compiler may still use an old system's standard library.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <latch>\n#include <span>\nint main() { std::latch done(1); }"
  PAULIUM_HAS_CXX20_LIBRARY)
if(NOT PAULIUM_HAS_CXX20_LIBRARY)
  unset(PAULIUM_HAS_CXX20_LIBRARY CACHE)
  paulium_refuse("the C++20 library of g++ ${oldest_GNU} or clang ${oldest_Clang}"
    "an older one with ${CMAKE_CXX_COMPILER}" g++ cxx-compiler)
endif()

find_package(Threads REQUIRED)
find_package(TBB 2021 QUIET)
if(NOT TBB_FOUND)
  paulium_refuse("oneTBB 2021 or later" "${TBB_CONSIDERED_VERSIONS}" libtbb-dev tbb-devel)
endif()

# Debian's xsimd target asks for a library that does not exist, so only its headers are used.
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp)
set(xsimd_version 0)
set(xsimd_found "")
if(EXISTS ${XSIMD_INCLUDE_DIR}/xsimd/config/xsimd_config.hpp)
  file(STRINGS ${XSIMD_INCLUDE_DIR}/xsimd/config/xsimd_config.hpp lines
    REGEX "define XSIMD_VERSION_(MAJOR|MINOR)")
  string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
  list(JOIN numbers . xsimd_version)
  set(xsimd_found "version ${xsimd_version} in ${XSIMD_INCLUDE_DIR}")
endif()
if(xsimd_version VERSION_LESS 8.1)
  # The next attempt must look again.
  unset(XSIMD_INCLUDE_DIR CACHE)
  paulium_refuse("xsimd 8.1 or later" "${xsimd_found}" libxsimd-dev xsimd
    "It is only headers, so it is enough to clone https://github.com/xtensor-stack/xsimd and set "
    "the environment variable CMAKE_PREFIX_PATH to that folder.")
endif()

# These are only headers too.
find_path(EIGEN_INCLUDE_DIR Eigen/QR PATH_SUFFIXES eigen3)
if(NOT EIGEN_INCLUDE_DIR)
  paulium_refuse("Eigen 3.4 or later" "" libeigen3-dev eigen)
endif()
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h)
if(NOT FAST_FLOAT_INCLUDE_DIR)
  paulium_refuse("fast_float" "" libfast-float-dev fast_float)
endif()

find_path(NAUTY_INCLUDE_DIR nauty/nausparse.h)
find_library(NAUTY_LIBRARY nauty)
if(NOT NAUTY_INCLUDE_DIR OR NOT NAUTY_LIBRARY)
  paulium_refuse("nauty 2.8 or later" "" libnauty2-dev nauty)
endif()

set(PAULIUM_HAS_MPI OFF)
# The self-contained wheel loads its MPI at run time.
if(PAULIUM_MPI AND NOT PAULIUM_WHEEL_INPUTS)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3.0 QUIET COMPONENTS CXX)
  find_package(Boost 1.74 CONFIG QUIET COMPONENTS mpi)
  if(MPI_CXX_FOUND AND MPI_CXX_VERSION VERSION_GREATER_EQUAL 3 AND TARGET Boost::mpi)
    set(PAULIUM_HAS_MPI ON)
  elseif(PAULIUM_MPI STREQUAL "AUTO")
    message(WARNING "MPI 3 or Boost.MPI 1.74 was not found, so Paulium will run on one rank only.")
  elseif(NOT MPI_CXX_FOUND OR MPI_CXX_VERSION VERSION_LESS 3)
    paulium_refuse("MPI 3 or later" "${MPI_CXX_VERSION}" libopenmpi-dev mpich)
  else()
    paulium_refuse("Boost.MPI 1.74 or later" "" libboost-mpi-dev "libboost-mpi and libboost-devel")
  endif()
endif()

if(PAULIUM_GPU STREQUAL CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
    message(FATAL_ERROR "PAULIUM_GPU=CUDA needs nvcc from the CUDA toolkit, 13.0 or later. Put it "
      "on the PATH, or set CUDACXX.")
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  endif()
  enable_language(CUDA)
  # CMake knows this flag only from 3.25.2, and Debian 12 has 3.25.1.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
  find_package(CUDAToolkit 13.0 REQUIRED)
elseif(PAULIUM_GPU STREQUAL TBB)
  find_path(THRUST_INCLUDE_DIR cuda/atomic PATH_SUFFIXES cccl)
  if(NOT THRUST_INCLUDE_DIR)
    message(FATAL_ERROR "PAULIUM_GPU=TBB needs the headers of CCCL 3, such as nvidia-cuda-cccl "
      "from PyPI. Set THRUST_INCLUDE_DIR to their folder.")
  endif()
elseif(PAULIUM_GPU)
  message(FATAL_ERROR "PAULIUM_GPU must be OFF, CUDA or TBB, not ${PAULIUM_GPU}")
endif()
