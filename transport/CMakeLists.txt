paulium_library(transport
  src/all_reduce.cpp
  src/call.cpp
  src/chunk_pipeline.cpp
  src/collectives.cpp
  src/comm.cpp
  src/host.cpp
  src/launch.cpp
  src/loopback.cpp
  src/thread_limits.cpp
  src/world.cpp)
target_link_libraries(paulium_transport PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})

if(PAULIUM_HAS_MPI)
  target_sources(paulium_transport PRIVATE src/mpi_backend.cpp src/mpi_library.cpp)
  target_link_libraries(paulium_transport PUBLIC MPI::MPI_CXX PRIVATE Boost::mpi)
  target_compile_definitions(paulium_transport PUBLIC PAULIUM_HAS_MPI)
endif()
