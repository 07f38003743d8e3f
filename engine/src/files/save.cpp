#include "files/archive.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

SumView engine::view_of(const PauliSum& sum) {
  const SumData& data = sum.data();
  return {data.width, data.layout, data.terms->shape, {&data.terms->blocks, 1}};
}

void PauliSum::save(const std::filesystem::path& path) const {
  comm().together([&] {
    Run run(comm());
    Agreement(run, "save").add("paths", std::string_view(path.native())).check();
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
    auto& [width, layout, terms] = archive.sums.front();
    // Another program may have written a string twice.
    Crew crew(run);
    return make_sum(run, width, std::move(layout), merge_rows(crew, std::move(terms)));
  });
}

}  // namespace paulium
