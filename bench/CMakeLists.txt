add_executable(bench_ranks ranks.cpp)
target_link_libraries(bench_ranks PRIVATE paulium::paulium)

if(PAULIUM_HAS_MPI)
  add_executable(bench_transport transport.cpp)
  target_link_libraries(bench_transport PRIVATE paulium::paulium)
endif()
