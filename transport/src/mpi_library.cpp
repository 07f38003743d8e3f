#include "mpi_library.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include <boost/mpi/environment.hpp>

#include "mpi_backend.hpp"
#include "paulium/transport/comm.hpp"

namespace paulium::transport {
namespace {

using boost::mpi::environment;

class BoostMpi final : public MpiLibrary {
 public:
  static BoostMpi& instance() {
    static BoostMpi library;
    return library;
  }

  std::string name() const override {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    std::string name = text.data();
    name.resize(std::min(name.size(), name.find_first_of(",\n")));
    std::erase(name, '\t');
    return name;
  }

  bool is_running() const override {
    return environment::initialized() && !environment::finalized();
  }

  bool start() override {
    if (environment::initialized()) return false;
    environment_.emplace(boost::mpi::threading::serialized, /*abort_on_exception=*/false);
    return true;
  }

  void stop() override { environment_.reset(); }
  void abort(int status) override { abort_job(status); }

  std::shared_ptr<Backend> world() override { return duplicate(MPI_COMM_WORLD); }

  std::shared_ptr<Backend> from_fortran(int handle) override {
    return duplicate(is_running() ? MPI_Comm_f2c(handle) : MPI_COMM_NULL);
  }

  std::shared_ptr<Backend> duplicate(MPI_Comm comm) const {
    if (!is_running()) throw std::runtime_error("MPI has not been started, or has been shut down");
    if (comm == MPI_COMM_NULL) throw std::invalid_argument("comm is MPI_COMM_NULL");
    if (environment::thread_level() < boost::mpi::threading::serialized) {
      throw std::runtime_error(
          "MPI was started without thread support: ask MPI_Init_thread for MPI_THREAD_SERIALIZED");
    }
    return make_mpi_backend(comm);
  }

 private:
  std::optional<environment> environment_;
};

}  // namespace
}  // namespace paulium::transport

paulium::transport::MpiLibrary* paulium_mpi_library() {
  return &paulium::transport::BoostMpi::instance();
}

#ifdef PAULIUM_HAS_MPI
paulium::Comm paulium::Comm::from_mpi(MPI_Comm comm) {
  return Comm(transport::BoostMpi::instance().duplicate(comm));
}
#endif
