add_executable(bench_ranks ranks.cpp)
target_link_libraries(bench_ranks PRIVATE paulium::paulium)

add_executable(bench_live live.cpp)
target_link_libraries(bench_live PRIVATE paulium::paulium)

add_executable(bench_cores cores.cpp)
target_link_libraries(bench_cores PRIVATE paulium::paulium)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(bench_locks MODULE locks.cpp)
  target_link_libraries(bench_locks PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(bench_locks PROPERTIES CXX_VISIBILITY_PRESET default)
endif()

add_executable(bench_centered centered.cpp)
target_link_libraries(bench_centered PRIVATE paulium::paulium)
target_include_directories(bench_centered PRIVATE ${PROJECT_SOURCE_DIR}/engine/src)

if(PAULIUM_HAS_MPI)
  add_executable(bench_transport transport.cpp)
  target_link_libraries(bench_transport PRIVATE paulium::paulium)
endif()

if(PAULIUM_GPU)
  add_executable(bench_device device.cpp)
  target_link_libraries(bench_device PRIVATE paulium::paulium)
  target_include_directories(bench_device PRIVATE ${PROJECT_SOURCE_DIR}/engine/src)
endif()
