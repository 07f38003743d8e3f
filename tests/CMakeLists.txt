find_package(GTest REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC GTest::gtest)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

function(paulium_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
  target_compile_options(${name} PRIVATE -Og)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Older sanitizers cannot start where the kernel randomises addresses widely.
execute_process(COMMAND setarch -R true RESULT_VARIABLE no_setarch OUTPUT_QUIET ERROR_QUIET)
if(NOT no_setarch)
  set(fixed_addresses setarch -R)
endif()

add_library(test_reference STATIC support/reference.cpp)
target_link_libraries(test_reference PUBLIC test_main paulium::paulium)
target_include_directories(test_reference PUBLIC ${PROJECT_SOURCE_DIR}/engine/src)
target_compile_options(test_reference PRIVATE -Og)

if(PAULIUM_SANITIZE STREQUAL thread)
  paulium_test_program(engine_tests races/memory_test.cpp races/plain_threads.cpp)
  target_link_libraries(engine_tests PRIVATE test_reference)
  if(PAULIUM_GPU)
    target_sources(engine_tests PRIVATE races/device_test.cpp)
    target_compile_options(paulium_device PRIVATE
      -include ${CMAKE_CURRENT_SOURCE_DIR}/races/plain_launches.hpp)
  endif()
  add_custom_target(sanitized_tests DEPENDS engine_tests)
  add_test(NAME races_sanitized COMMAND ${fixed_addresses} $<TARGET_FILE:engine_tests>)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS algebra/*.cpp)
paulium_test_program(algebra_tests ${sources})
target_link_libraries(algebra_tests PRIVATE paulium_algebra)
add_test(NAME algebra COMMAND algebra_tests)

file(GLOB sources CONFIGURE_DEPENDS engine/*.cpp)
paulium_test_program(engine_tests ${sources})
target_link_libraries(engine_tests PRIVATE test_reference)

if(PAULIUM_GPU)
  # A program of their own, so that scripts/gpu.sh has little to build.
  file(GLOB sources CONFIGURE_DEPENDS device/*.cpp)
  paulium_test_program(device_tests ${sources})
  target_link_libraries(device_tests PRIVATE test_reference)
  if(PAULIUM_SANITIZE)
    add_test(NAME device_sanitized COMMAND ${fixed_addresses} $<TARGET_FILE:device_tests>)
  else()
    add_test(NAME device COMMAND device_tests)
  endif()
endif()

if(PAULIUM_SANITIZE)
  add_custom_target(sanitized_tests DEPENDS engine_tests $<TARGET_NAME_IF_EXISTS:device_tests>)
  # Two shards, for two cores.
  foreach(shard 0 1)
    add_test(NAME engine_sanitized_${shard} COMMAND ${fixed_addresses} $<TARGET_FILE:engine_tests>)
    set_tests_properties(engine_sanitized_${shard} PROPERTIES
      ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${shard}")
  endforeach()
  return()
endif()
add_test(NAME engine COMMAND engine_tests)

if(CMAKE_CROSSCOMPILING)
  return()
endif()

# An older CPU must never reach a newer one's instructions.
add_test(NAME kernel_symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/check_kernel_symbols.sh
  $<TARGET_FILE:paulium_engine>)
find_program(QEMU qemu-x86_64)
if(QEMU AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  foreach(cpu Nehalem Haswell)
    add_test(NAME engine_on_${cpu}
      COMMAND ${QEMU} -cpu ${cpu} $<TARGET_FILE:engine_tests> --gtest_filter=Kernels.*)
  endforeach()
endif()

paulium_test_program(transport_tests transport/conformance_test.cpp transport/host_test.cpp
  transport/loopback_test.cpp transport/pipeline_test.cpp)
target_link_libraries(transport_tests PRIVATE paulium_transport)
add_test(NAME transport COMMAND transport_tests)

# The same tests with the library's own sources under ThreadSanitizer.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/transport/src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/mpi_[a-z]*\\.cpp$")
get_target_property(tests transport_tests SOURCES)
paulium_test_program(transport_tsan_tests ${tests} ${sources})
target_include_directories(transport_tsan_tests PRIVATE ${PROJECT_SOURCE_DIR}/transport/include)
target_compile_options(transport_tsan_tests PRIVATE -fsanitize=thread -g1)
target_link_libraries(transport_tsan_tests PRIVATE ${CMAKE_DL_LIBS})
target_link_options(transport_tsan_tests PRIVATE -fsanitize=thread)
add_test(NAME transport_tsan
  COMMAND ${fixed_addresses} $<TARGET_FILE:transport_tsan_tests> --gtest_filter=-*PastTheIntLimit)

if(PAULIUM_HAS_MPI)
  paulium_test_program(transport_mpi_tests transport/conformance_test.cpp transport/mpi_test.cpp)
  target_link_libraries(transport_mpi_tests PRIVATE paulium_transport)
  # Open MPI refuses root and more ranks than cores. Other libraries ignore these.
  set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  function(mpi_test name ranks filter)
    add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks}
      $<TARGET_FILE:transport_mpi_tests> --gtest_brief=1 --gtest_filter=${filter})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${mpi_environment};${ARGN}" TIMEOUT 600)
  endfunction()
  foreach(ranks RANGE 1 5)
    mpi_test(transport_mpi_${ranks} ${ranks} *)
  endforeach()
  mpi_test(transport_mpi_short_messages 3 -*PastTheIntLimit PAULIUM_MAX_MESSAGE_BYTES=1000)

  add_test(NAME installed_library COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/installed_library.sh
    ${PROJECT_BINARY_DIR} ${MPIEXEC_EXECUTABLE})
  set_tests_properties(installed_library PROPERTIES ENVIRONMENT "${mpi_environment}")
endif()
