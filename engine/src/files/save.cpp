#include "files/archive.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

SumView engine::view_of(const PauliSum& sum) {
  const SumData& data = sum.data();
  return {data.width, data.layout, data.terms->shape, spans_of(data.terms->blocks)};
}

SumView engine::view_of(const RawSum& sum) {
  return {{kMaxQubits}, sum.layout, sum.terms.shape, spans_of(sum.terms.blocks)};
}

void PauliSum::save(const std::filesystem::path& path) const {
  comm().together([&] {
    Run run(comm());
    Agreement(run, "save")
        .add("operators", *this)
        .add("paths", std::string_view(path.native()))
        .check();
    const SumView view = view_of(*this);
    write_archive(run, path, ArchiveKind::sum, {&view, 1}, {});
  });
}

PauliSum load(const std::filesystem::path& path, const Comm& comm) {
  return comm.together([&] {
    Run run(comm);
    Agreement(run, "load").add("paths", std::string_view(path.native())).check();
    Archive archive = read_archive(run, path, ArchiveKind::sum);
    if (archive.sums.size() != 1) {
      throw std::invalid_argument("cannot load " + path.string() + ": it does not hold one sum");
    }
    LoadedSum& sum = archive.sums.front();
    // Another program may have written a string twice.
    Router router(run);
    return make_sum(run, sum.width, std::move(sum.layout),
                    merge_rows(router, std::move(sum.terms)));
  });
}

}  // namespace paulium
