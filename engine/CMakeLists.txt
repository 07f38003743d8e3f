file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "kernels/targets/(scalar|avx2|avx512|neon)\\.cpp$")
if(PAULIUM_GPU)
  list(FILTER sources EXCLUDE REGEX "device/(absent|thrust/terms)\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "src/device/thrust/")
endif()
if(PAULIUM_SANITIZE STREQUAL thread)
  # See tests/races/plain_threads.cpp.
  list(FILTER sources EXCLUDE REGEX "runtime/threads\\.cpp$")
endif()
paulium_library(engine ${sources})
target_include_directories(paulium_engine PRIVATE src)
# oneTBB is public, because a program sets the limits and the arenas that the engine runs in.
target_link_libraries(paulium_engine PUBLIC paulium_algebra paulium_transport TBB::tbb)
target_compile_definitions(paulium_engine PRIVATE PAULIUM_VERSION="${PROJECT_VERSION}")
add_library(paulium::paulium ALIAS paulium_engine)
set_target_properties(paulium_engine PROPERTIES EXPORT_NAME paulium)

target_include_directories(paulium_engine SYSTEM PRIVATE ${XSIMD_INCLUDE_DIR} ${EIGEN_INCLUDE_DIR}
  ${NAUTY_INCLUDE_DIR})

# Kernels are optimised in every build type: their helpers must be inlined (see kernels.hpp). With
# sanitizers that takes too long, and one SIMD level stands for both.
if(PAULIUM_SANITIZE)
  target_compile_definitions(paulium_engine PRIVATE PAULIUM_NO_AVX512)
else()
  set(kernel_optimisation -O2)
endif()
function(paulium_kernels name)
  target_sources(paulium_engine PRIVATE src/kernels/targets/${name}.cpp)
  set_source_files_properties(src/kernels/targets/${name}.cpp PROPERTIES
    COMPILE_OPTIONS "${kernel_optimisation};$<$<CXX_COMPILER_ID:GNU>:-fpeel-loops>;-fno-tree-vectorize;-fno-math-errno;${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# At -O2 the compiler does not vectorise Eigen's loops. Its macros must not reach other files.
set_source_files_properties(src/sums/bond_matrix.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_UNITY_BUILD_INCLUSION ON)

# So must nauty's.
target_link_libraries(paulium_engine PRIVATE ${NAUTY_LIBRARY})
set_source_files_properties(src/methods/symmetry/coloured_graph.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

paulium_kernels(scalar)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  paulium_kernels(avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
  if(NOT PAULIUM_SANITIZE)
    # g++ 12 warns about its own AVX-512 intrinsics.
    paulium_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mavx512cd -mbmi -mbmi2
      -mpopcnt $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  paulium_kernels(neon)
endif()

if(PAULIUM_GPU)
  add_library(paulium_device OBJECT src/device/thrust/terms.cpp)
  target_include_directories(paulium_device PRIVATE src include
    ${PROJECT_SOURCE_DIR}/algebra/include ${PROJECT_SOURCE_DIR}/transport/include)
  target_link_libraries(paulium_device PRIVATE TBB::tbb)
  target_sources(paulium_engine PRIVATE $<TARGET_OBJECTS:paulium_device>)
endif()
if(PAULIUM_GPU STREQUAL CUDA)
  set_source_files_properties(src/device/thrust/terms.cpp PROPERTIES LANGUAGE CUDA)
  # Kernels call constexpr parts of the standard library, such as std::span. Diagnostic 1675 is
  # for the pragmas that are meant for g++.
  target_compile_options(paulium_device PRIVATE --fmad=false --expt-relaxed-constexpr
    -diag-suppress=1675 -Xcompiler=-ffp-contract=off,-fvisibility=hidden,-Wall,-Wextra)
  target_link_libraries(paulium_engine PRIVATE CUDA::cudart_static)
elseif(PAULIUM_GPU)
  target_include_directories(paulium_device SYSTEM PRIVATE ${THRUST_INCLUDE_DIR})
  target_compile_definitions(paulium_device PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_TBB)
endif()
