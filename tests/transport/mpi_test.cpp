#include "transport/groups.hpp"

namespace paulium::test {

void on_each_group(const std::function<void(const Comm&)>& body) { body(Comm::world()); }

void on_a_pair(const std::function<void(const Comm&)>& body) {
  if (Comm::world().size() != 2) GTEST_SKIP() << "runs on two ranks";
  body(Comm::world());
}

TEST(Mpi, ACallersCommunicatorIsDuplicated) {
  const int rank = Comm::world().rank();
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  const Comm comm = Comm::from_mpi(half);
  MPI_Comm_free(&half);
  EXPECT_EQ(comm.rank(), rank / 2);
  EXPECT_EQ(transport::reduced(comm, rank, transport::Reduction::min), rank % 2);
}

}  // namespace paulium::test
