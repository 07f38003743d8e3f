#pragma once

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#ifdef PAULIUM_HAS_MPI
#include <mpi.h>
#endif

#include "paulium/transport/backend.hpp"
#include "paulium/transport/errors.hpp"

namespace paulium {

/// A group of ranks. Copies are the same group. Its ranks must make the same collective calls in
/// the same order, one at a time, from any thread.
class Comm {
 public:
  /// This process alone.
  Comm() = default;
  explicit Comm(std::shared_ptr<transport::Backend> backend) : backend_(std::move(backend)) {}

  /// Every rank of the launch. The first call is collective, and starts MPI if nobody has.
  static Comm world();
#ifdef PAULIUM_HAS_MPI
  /// Collective. Works on a duplicate. MPI must run at MPI_THREAD_SERIALIZED or above.
  static Comm from_mpi(MPI_Comm comm);
#endif
  /// The same for the handle that MPI_Comm_c2f gives, as Fortran and mpi4py have it.
  static Comm from_fortran(int handle);

  int rank() const { return backend_ ? backend_->shape().rank : 0; }
  int size() const { return backend_ ? static_cast<int>(backend_->shape().hosts.size()) : 1; }
  int ranks_on_host() const {
    if (!backend_) return 1;
    const std::vector<int>& hosts = backend_->shape().hosts;
    return static_cast<int>(std::count(hosts.begin(), hosts.end(), hosts[rank()]));
  }
  /// Its place among those.
  int rank_on_host() const {
    if (!backend_) return 0;
    const std::vector<int>& hosts = backend_->shape().hosts;
    return static_cast<int>(std::count(hosts.begin(), hosts.begin() + rank(), hosts[rank()]));
  }
  /// How many threads this rank can run without crowding the others on its host.
  int cores() const;

  /// Collective, with the same list on every rank. Members are ranked as listed, and the others
  /// get nothing.
  std::optional<Comm> subgroup(std::span<const int> members) const;

  /// Stands in for this rank's next collective call, whichever that would have been, and makes it
  /// throw `error` on every rank with this rank's number in front.
  [[noreturn]] void fail(const std::exception_ptr& error) const;

  /// Runs `body`, which may make collective calls. If it throws on one rank, it throws on all.
  template <class Body>
  auto together(Body body) const {
    if constexpr (std::is_void_v<decltype(body())>) {
      together([&] { return body(), true; });
    } else {
      try {
        auto result = body();
        check_others();
        return result;
      } catch (...) {
        fail(std::current_exception());
      }
    }
  }

  /// Runs the user's code in the middle of a call. If that code makes a collective call which
  /// fails, the other ranks have left, so this throws their error whatever the code made of it.
  void call_back(const std::function<void()>& code) const;

  /// Collective. Throws if another rank has called `fail`.
  void check_others() const;

  /// Null for a process alone.
  transport::Backend* backend() const { return backend_.get(); }
  bool operator==(const Comm&) const = default;

 private:
  std::shared_ptr<transport::Backend> backend_;
};

/// The MPI library's name and version, or "none" in a build without MPI.
std::string mpi_library();

/// For a build that links no MPI, as the wheel's: uses the back end in `file` from now on. The MPI
/// library of its family must have been loaded, with RTLD_GLOBAL.
void load_mpi_back_end(const std::string& file);

/// Call before a rank exits. Ranks that still wait for it in `world()` get an error, not a hang.
/// It runs by itself at exit if the library started MPI.
void leave_world();

/// Ends every rank of the launch, without waiting for them.
[[noreturn]] void abort_world(int status);

}  // namespace paulium
