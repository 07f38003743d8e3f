add_executable(bench_ranks ranks.cpp)
target_link_libraries(bench_ranks PRIVATE paulium::paulium)

add_executable(bench_centered centered.cpp)
target_link_libraries(bench_centered PRIVATE paulium::paulium)
target_include_directories(bench_centered PRIVATE ${PROJECT_SOURCE_DIR}/engine/src)

if(PAULIUM_HAS_MPI)
  add_executable(bench_transport transport.cpp)
  target_link_libraries(bench_transport PRIVATE paulium::paulium)
endif()
