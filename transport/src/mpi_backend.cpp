#include "mpi_backend.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#include <boost/mpi/collectives/all_gather.hpp>
#include <boost/mpi/collectives/all_to_all.hpp>
#include <boost/mpi/collectives/broadcast.hpp>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/exception.hpp>

#include "paulium/transport/host.hpp"

namespace paulium::transport {
namespace {

namespace mpi = boost::mpi;

/// MPI_THREAD_SERIALIZED allows one thread inside MPI, over all groups.
std::mutex inside_mpi;

/// Runs MPI calls. After a failure MPI may still be using buffers and other ranks cannot be told,
/// so the only safe way on is to end the job.
template <class Body>
auto call_mpi(Body body) {
  const std::lock_guard lock(inside_mpi);
  try {
    return body();
  } catch (const std::exception& error) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::fprintf(stderr, "paulium: rank %d: MPI failed: %s\n", rank, error.what());
    abort_job(1);
  }
}

void check(const char* routine, int code) {
  if (code != MPI_SUCCESS) throw mpi::exception(routine, code);
}

/// The one conversion to MPI's counts.
int mpi_count(std::size_t count) {
  if (count > static_cast<std::size_t>(std::numeric_limits<int>::max())) {
    throw std::length_error("a count of " + std::to_string(count) + " does not fit an int");
  }
  return static_cast<int>(count);
}

const char* chars(ConstBytes bytes) { return reinterpret_cast<const char*>(bytes.data()); }
char* chars(Bytes bytes) { return reinterpret_cast<char*>(bytes.data()); }

Backend::Shape survey(const mpi::communicator& comm) {
  MPI_Comm raw = MPI_COMM_NULL;
  check("MPI_Comm_split_type",
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &raw));
  const mpi::communicator host(raw, mpi::comm_take_ownership);
  Backend::Shape shape{.rank = comm.rank(), .hosts = {}};
  int leader = comm.rank();
  mpi::broadcast(host, leader, 0);
  mpi::all_gather(comm, leader, shape.hosts);

  constexpr int kMaxCpus = 4096;
  std::array<char, kMaxCpus> mask{};
  for (const int cpu : allowed_cpus()) mask.at(cpu) = 1;
  std::vector<char> masks(mask.size() * host.size());
  mpi::all_gather(host, mask.data(), kMaxCpus, masks.data());
  std::vector<std::vector<int>> on_host(host.size());
  for (std::size_t at = 0; at < masks.size(); ++at) {
    if (masks[at] != 0) on_host[at / kMaxCpus].push_back(static_cast<int>(at % kMaxCpus));
  }
  shape.cores = my_share_of_cores(on_host);

  // Lets tests reach the code for long messages with short ones.
  if (const char* limit = std::getenv("PAULIUM_MAX_MESSAGE_BYTES")) {
    shape.max_message_bytes =
        std::clamp<std::size_t>(std::strtoull(limit, nullptr, 10), 128, shape.max_message_bytes);
  }
  mpi::broadcast(comm, shape.max_message_bytes, 0);
  return shape;
}

class MpiBackend final : public Backend {
 public:
  MpiBackend(mpi::communicator comm, Shape shape)
      : Backend(std::move(shape)), comm_(std::move(comm)) {}
  MpiBackend(const MpiBackend&) = delete;
  MpiBackend& operator=(const MpiBackend&) = delete;
  ~MpiBackend() override {
    call_mpi([&] { comm_ = mpi::communicator(MPI_COMM_NULL, mpi::comm_attach); });
  }

  // On raw handles, because Boost.MPI's wait_some reports the wrong requests.
  void complete_some(bool block, std::vector<Ticket>& completed) override {
    call_mpi([&] {
      completed.clear();
      if (requests_.empty()) return;
      indices_.resize(requests_.size());
      statuses_.resize(requests_.size());
      int count = 0;
      check("MPI_Waitsome",
            (block ? MPI_Waitsome : MPI_Testsome)(mpi_count(requests_.size()), requests_.data(),
                                                  &count, indices_.data(), statuses_.data()));
      for (int k = 0; k < count; ++k) {
        const Posted& posted = posted_[indices_[k]];
        int bytes = 0;
        if (posted.expected > 0) MPI_Get_count(&statuses_[k], MPI_BYTE, &bytes);
        if (bytes != posted.expected) throw std::length_error("a message has the wrong length");
        completed.push_back(posted.ticket);
      }
      if (count > 0) forget_completed();
    });
  }

  std::shared_ptr<Backend> subgroup(std::span<const int> members) override {
    const auto me = std::find(members.begin(), members.end(), shape().rank);
    Shape part = shape();
    part.rank = static_cast<int>(me - members.begin());
    part.hosts.clear();
    for (const int member : members) part.hosts.push_back(shape().hosts[member]);
    return call_mpi([&]() -> std::shared_ptr<Backend> {
      mpi::communicator split = comm_.split(me == members.end() ? 1 : 0, part.rank);
      if (me == members.end()) return nullptr;
      return std::make_shared<MpiBackend>(std::move(split), std::move(part));
    });
  }

  bool native_all_reduce(Bytes data, Number number, Reduction reduction) override {
    // Some MPI libraries compare unsigned numbers as signed.
    const bool compares = reduction == Reduction::min || reduction == Reduction::max;
    if (number == Number::uint64 && compares) return false;
    const std::array<MPI_Datatype, 4> types{MPI_INT32_T, MPI_INT64_T, MPI_UINT64_T, MPI_DOUBLE};
    const std::array<MPI_Op, 5> operations{MPI_SUM, MPI_SUM, MPI_MIN, MPI_MAX, MPI_BOR};
    call_mpi([&] {
      check("MPI_Allreduce",
            MPI_Allreduce(MPI_IN_PLACE, data.data(),
                          mpi_count(data.size() / (number == Number::int32 ? 4 : 8)),
                          types.at(static_cast<std::size_t>(number)),
                          operations.at(static_cast<std::size_t>(reduction)), comm_));
    });
    return true;
  }

  bool native_broadcast(Bytes data, int root) override {
    call_mpi([&] { mpi::broadcast(comm_, chars(data), mpi_count(data.size()), root); });
    return true;
  }

  bool native_all_gather(ConstBytes mine, Bytes all) override {
    call_mpi([&] { mpi::all_gather(comm_, chars(mine), mpi_count(mine.size()), chars(all)); });
    return true;
  }

  bool native_all_to_all(ConstBytes outgoing, Bytes incoming) override {
    call_mpi([&] {
      mpi::all_to_all(comm_, chars(outgoing), mpi_count(outgoing.size() / comm_.size()),
                      chars(incoming));
    });
    return true;
  }

 private:
  struct Posted {
    Ticket ticket;
    /// The length of a receive; 0 for a send.
    int expected;
  };

  void post_send(int peer, int tag, ConstBytes data, Ticket ticket) override {
    call_mpi([&] {
      posted_.push_back({ticket, 0});
      check("MPI_Isend", MPI_Isend(data.data(), mpi_count(data.size()), MPI_BYTE, peer, tag, comm_,
                                   &requests_.emplace_back()));
    });
  }

  void post_receive(int peer, int tag, Bytes data, Ticket ticket) override {
    call_mpi([&] {
      posted_.push_back({ticket, mpi_count(data.size())});
      check("MPI_Irecv", MPI_Irecv(data.data(), mpi_count(data.size()), MPI_BYTE, peer, tag, comm_,
                                   &requests_.emplace_back()));
    });
  }

  void forget_completed() {
    std::size_t kept = 0;
    for (std::size_t k = 0; k < requests_.size(); ++k) {
      if (requests_[k] == MPI_REQUEST_NULL) continue;
      requests_[kept] = requests_[k];
      posted_[kept++] = posted_[k];
    }
    requests_.resize(kept);
    posted_.resize(kept);
  }

  mpi::communicator comm_;
  std::vector<MPI_Request> requests_;
  std::vector<Posted> posted_;
  std::vector<int> indices_;
  std::vector<MPI_Status> statuses_;
};

}  // namespace

void abort_job(int status) {
  // MPICH's launcher drops the output that it has not yet passed on when an abort reaches it.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  MPI_Abort(MPI_COMM_WORLD, status);
  std::abort();
}

std::shared_ptr<Backend> make_mpi_backend(MPI_Comm comm) {
  return call_mpi([&] {
    mpi::communicator duplicate(comm, mpi::comm_duplicate);
    check("MPI_Comm_set_errhandler", MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_RETURN));
    Backend::Shape shape = survey(duplicate);
    return std::make_shared<MpiBackend>(std::move(duplicate), std::move(shape));
  });
}

}  // namespace paulium::transport
